//! A GET that the platform makes for a namespace. It takes the path that a guest's request would, so the network
//! guard, the operator's proxy and the trusted roots are the same.

use bytes::Bytes;
use http::{Request, Response, StatusCode, Uri, header, uri::Scheme};
use http_body_util::{BodyExt, Empty};
use hyper_util::rt::TokioIo;
use scission_model::AllowedHost;
use tokio_util::task::AbortOnDropHandle;

use super::{
    super::{
        connect::{Failure, secure, unbracketed},
        proxy::check_forwarded,
        tls::Trust,
    },
    path::{NoPath, Path},
};

/// The messages can describe a private network, so they are for the operator's log.
#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("the host is not known to be public")]
    Refused,
    #[error("{0}")]
    Unresolved(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Tls(String),
    #[error("the body is too long")]
    TooLong,
}

/// Follows no redirect, sets no deadline, and reads the body only of a 200.
pub async fn download(
    allowed: &[AllowedHost],
    url: &Uri,
    max_bytes: usize,
) -> Result<Response<Vec<u8>>, DownloadError> {
    let (Some(authority), Some(target)) = (url.authority(), url.path_and_query()) else {
        return Err(DownloadError::Refused);
    };
    let (host, is_secure) = (authority.host(), url.scheme() == Some(&Scheme::HTTPS));
    let port = url.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
    let request = Request::get(url)
        .header(header::HOST, authority.as_str())
        .header(header::USER_AGENT, concat!("scission/", env!("CARGO_PKG_VERSION")))
        .header(header::ACCEPT, "application/json, */*")
        .header(header::ACCEPT_ENCODING, "identity");
    let (mut head, ()) = request.body(()).map_err(|_| DownloadError::Refused)?.into_parts();

    let path = Path::find(allowed, &head, host, port).await.map_err(|no_path| match no_path {
        NoPath::Unresolved(failure) => DownloadError::Unresolved(failure.cause),
        NoPath::NotGranted | NoPath::Private | NoPath::NotKnownPublic => DownloadError::Refused,
    })?;
    let (mut stream, proxy) = path.open().await.map_err(failed)?;
    if is_secure {
        stream = secure(stream, &Trust::system(), unbracketed(host), false).await.map_err(failed)?.0;
    }
    match &proxy {
        Some(proxy) => proxy.authorize(&mut head.headers),
        None => head.uri = target.clone().into(),
    }

    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(failed)?;
    let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
    let response = sender.send_request(Request::from_parts(head, Empty::<Bytes>::new())).await.map_err(failed)?;
    if proxy.is_some() {
        check_forwarded(&response).map_err(failed)?;
    }
    let ((head, mut body), mut bytes) = (response.into_parts(), Vec::new());
    while head.status == StatusCode::OK
        && let Some(frame) = body.frame().await
    {
        bytes.extend_from_slice(&frame.map_err(failed)?.into_data().unwrap_or_default());
        if bytes.len() > max_bytes {
            return Err(DownloadError::TooLong);
        }
    }
    Ok(Response::from_parts(head, bytes))
}

fn failed(failure: impl Into<Failure>) -> DownloadError {
    let Failure { cause, tls, .. } = failure.into();
    if tls.is_some() { DownloadError::Tls(cause) } else { DownloadError::Unreachable(cause) }
}
