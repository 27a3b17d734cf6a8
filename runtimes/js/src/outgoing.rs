//! Outgoing requests. The host decides which are allowed, and follows no redirect.

use rquickjs::{Ctx, Error, Exception, Result, convert::List};
use url::{Position, Url};
use wasip2::http::{
    outgoing_handler,
    types::{ErrorCode, Fields, Method, OutgoingRequest, Scheme},
};

use crate::{
    concurrent, headers,
    io::{self, Handle},
    values::{Text, throw},
};

/// Returns the handles of the response and, if there is to be one, of the request's body. The path
/// comes apart from the origin, since Node's clients send it as it is.
pub fn send(
    ctx: Ctx<'_>,
    method: String,
    Text(origin): Text,
    Text(path): Text,
    headers: Vec<Text>,
    has_body: bool,
) -> Result<Vec<u32>> {
    let invalid =
        || Exception::throw_type(&ctx, &format!("cannot send {method} {origin}{path}: the request is not valid HTTP"));
    let url = Url::parse(&origin).map_err(|_| invalid())?;
    let entries = headers::entries(headers);
    let request = OutgoingRequest::new(Fields::from_list(&entries).map_err(|_| headers::refusal(&ctx, &entries))?);
    request
        .set_method(&Method::Other(method.clone()))
        .and(request.set_scheme(Some(if url.scheme() == "https" { &Scheme::Https } else { &Scheme::Http })))
        .and(request.set_authority(Some(&url[Position::BeforeHost..Position::AfterPort])))
        .and(request.set_path_with_query(Some(&path)))
        .map_err(|()| invalid())?;
    let body = has_body.then(|| request.body().ok()).flatten();
    concurrent::attribute(&ctx);
    let response = outgoing_handler::handle(request, None).map_err(|code| failure(&ctx, &code))?;
    let body = body.and_then(|body| Some(Handle::Writable(body.write().ok()?, body)));
    Ok([Handle::Awaited(response)].into_iter().chain(body).map(io::open).collect())
}

/// The status, the headers and the body's handle, or nothing yet.
pub fn receive(ctx: Ctx<'_>, handle: u32) -> Result<Option<List<(u16, String, u32)>>> {
    let arrived = io::with(handle, |handle| match handle {
        Handle::Awaited(response) => Some(response.get().and_then(|result| result.ok())),
        _ => None,
    });
    let Some(response) = arrived.unwrap_or(Some(Err(ErrorCode::ConnectionTerminated))) else { return Ok(None) };
    io::close(handle);
    let response = response.map_err(|code| failure(&ctx, &code))?;
    let body = response.consume().ok().and_then(io::open_body).unwrap_or(0);
    Ok(Some(List((response.status(), headers::lines(&response.headers().entries()), body))))
}

fn failure(ctx: &Ctx<'_>, error: &ErrorCode) -> Error {
    let (code, message) = match error {
        ErrorCode::HttpRequestDenied => ("ERR_ACCESS_DENIED", "the destination is not an allowed host"),
        ErrorCode::DestinationIpProhibited => ("ERR_ACCESS_DENIED", "wildcards match public addresses only"),
        ErrorCode::DnsError(_) | ErrorCode::DnsTimeout => ("ENOTFOUND", "the host name was not found"),
        ErrorCode::ConnectionRefused => ("ECONNREFUSED", "the server refused the connection"),
        ErrorCode::ConnectionTimeout | ErrorCode::ConnectionReadTimeout => {
            ("ETIMEDOUT", "the server did not answer in time")
        }
        ErrorCode::TlsProtocolError | ErrorCode::TlsCertificateError => ("EPROTO", "TLS failed; the log says why"),
        ErrorCode::InternalError(Some(cause)) => ("ECONNRESET", cause.as_str()),
        _ => ("ECONNRESET", "the connection ended with no valid response"),
    };
    throw(ctx, code, message)
}
