//! A WASI command as a CGI program (RFC 3875): the request in variables and on stdin, the
//! response on stdout, both streamed.

use std::{error::Error, io};

use axum::body::{Body, HttpBody};
use bytes::{Buf, BytesMut};
use futures::{SinkExt, StreamExt, TryStreamExt, channel::mpsc};
use http::{HeaderName, HeaderValue, Request, Response, StatusCode, header, request::Parts};
use percent_encoding::percent_decode_str;
use tokio::{
    io::{AsyncReadExt, DuplexStream},
    sync::oneshot,
};
use tokio_util::io::StreamReader;
use wasmtime_wasi::cli::{AsyncStdinStream, AsyncStdoutStream};
use wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS;

use super::command::Command;
use crate::{
    capability::replies::Reply,
    error::GuestError,
    monotonic_clock::GuestClock,
    sandbox::{Sandbox, Setup},
};

const PIPE_BYTES: usize = 64 * 1024;
const MAX_HEADERS: usize = 128;

pub(crate) async fn serve(
    sandbox: &Sandbox,
    command: &Command,
    setup: &Setup,
    request: Request<Body>,
    reply: oneshot::Sender<Reply>,
) -> Result<(), GuestError> {
    let (head, mut body) = request.into_parts();
    let mut buffered = setup.limits.limiter();
    if body.size_hint().exact().is_none() {
        // CGI promises CONTENT_LENGTH, so a body of unknown length is read whole first.
        let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await.map_err(|error| GuestError::RequestCutShort(error.into()))? {
            buffered.charge(chunk.len())?;
            whole.extend_from_slice(&chunk);
        }
        body = whole.into();
    }
    let (stdout, written) = tokio::io::duplex(PIPE_BYTES);
    let (mut fed, stdin) = mpsc::channel(0);
    let mut store = sandbox.store_with(setup, GuestClock::at(0), |wasi| {
        wasi.envs(&variables(&head, body.size_hint().lower()))
            .stdin(AsyncStdinStream::new(StreamReader::new(stdin)))
            .stdout(AsyncStdoutStream::new(PIPE_BYTES, stdout));
    });
    let _feeding = wasmtime_wasi::runtime::spawn(async move {
        let _ = fed.send_all(&mut body.into_data_stream().map_err(io::Error::other).map(Ok)).await;
    });

    // Dropping the store ends the output.
    let running = async move { command.run(&mut store).await };
    let (ran, forwarded) = tokio::join!(running, forward(written, reply));
    match (ran, forwarded) {
        (Err(error), Ok(mut body)) => {
            body.clone().try_send(Err(io::Error::other("the program failed"))).ok();
            body.close_channel();
            Err(error)
        }
        (ran, forwarded) => ran.and(forwarded.map(drop)),
    }
}

fn variables(head: &Parts, length: u64) -> Vec<(String, String)> {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let authority =
        head.headers.get(header::HOST).and_then(|host| http::uri::Authority::try_from(host.as_bytes()).ok());
    let mut variables: Vec<(String, String)> = [
        ("GATEWAY_INTERFACE", "CGI/1.1".into()),
        ("SERVER_PROTOCOL", "HTTP/1.1".into()),
        ("SERVER_SOFTWARE", "Scission".into()),
        ("SERVER_NAME", authority.as_ref().map_or("", |authority| authority.host()).into()),
        ("SERVER_PORT", authority.as_ref().and_then(|authority| authority.port_u16()).unwrap_or(80).to_string()),
        ("REQUEST_METHOD", head.method.to_string()),
        ("REQUEST_URI", head.uri.to_string()),
        ("SCRIPT_NAME", String::new()),
        ("PATH_INFO", percent_decode_str(head.uri.path()).decode_utf8_lossy().replace('\0', "")),
        ("QUERY_STRING", head.uri.query().unwrap_or_default().into()),
        ("CONTENT_LENGTH", length.to_string()),
        ("CONTENT_TYPE", head.headers.get(header::CONTENT_TYPE).map(text).unwrap_or_default()),
    ]
    .map(|(name, value)| (name.into(), value))
    .into();
    // `Proxy` would become HTTP_PROXY, and a name with `_` could pose as one that the router sets.
    for name in head.headers.keys().filter(|name| *name != "proxy" && !name.as_str().contains('_')) {
        let values: Vec<_> = head.headers.get_all(name).iter().map(text).collect();
        let separator = if name == header::COOKIE { "; " } else { ", " };
        variables.push((format!("HTTP_{}", name.as_str().to_uppercase().replace('-', "_")), values.join(separator)));
    }
    variables
}

/// Returns the body's sender, so that the body ends only once it is known whether the program succeeded.
async fn forward(
    mut output: DuplexStream,
    reply: oneshot::Sender<Reply>,
) -> Result<mpsc::Sender<io::Result<bytes::Bytes>>, GuestError> {
    let mut buffer = BytesMut::new();
    let head = loop {
        let read = output.read_buf(&mut buffer).await.unwrap_or(0);
        match parse_head(&mut buffer)? {
            Some(head) => break head,
            None if read == 0 || buffer.len() > PIPE_BYTES => return Err(not_cgi("no blank line ends the headers")),
            None => {}
        }
    };
    let (mut sender, chunks) = mpsc::channel(1);
    let _ = reply.send(Ok(head.map(|()| Body::from_stream(chunks))));
    while buffer.is_empty() || sender.send(Ok(buffer.split().freeze())).await.is_ok() {
        buffer.reserve(PIPE_BYTES);
        if output.read_buf(&mut buffer).await.unwrap_or(0) == 0 {
            break;
        }
    }
    Ok(sender)
}

/// Takes the headers from the buffer, once they are all there.
fn parse_head(buffer: &mut BytesMut) -> Result<Option<Response<()>>, GuestError> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let httparse::Status::Complete((length, headers)) =
        httparse::parse_headers(buffer, &mut headers).map_err(not_cgi)?
    else {
        return Ok(None);
    };
    let (mut response, mut status) = (Response::new(()), None);
    for httparse::Header { name, value } in headers {
        let name = HeaderName::try_from(*name).map_err(not_cgi)?;
        if name == "status" {
            status = Some(StatusCode::from_bytes(value.get(..3).unwrap_or(value)).map_err(not_cgi)?);
        } else if !DEFAULT_FORBIDDEN_HEADERS.contains(&name) {
            response.headers_mut().append(name, HeaderValue::from_bytes(value).map_err(not_cgi)?);
        }
    }
    let redirect = response.headers().contains_key(header::LOCATION).then_some(StatusCode::FOUND);
    *response.status_mut() = status.or(redirect).unwrap_or(StatusCode::OK);
    buffer.advance(length);
    Ok(Some(response))
}

fn not_cgi(cause: impl Into<Box<dyn Error + Send + Sync>>) -> GuestError {
    GuestError::NotCgi(cause.into().into())
}
