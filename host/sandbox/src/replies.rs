//! `scission:runtime/replies`: a small, whole response in one call, where `wasi:http` takes seven.

use std::sync::Arc;

use axum::body::Body;
use http::{HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_LENGTH};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use wasmtime::{StoreContextMut, component::Linker};

use crate::{Reply, egress::is_forbidden, guest::Guest};

/// What a `wasi:http` body buffers too. More would be memory that no limit counts.
const MAX_BYTES: usize = 1 << 20;

/// Whichever way the guest answers first takes the sender.
pub(crate) type Owed = Arc<Mutex<Option<oneshot::Sender<Reply>>>>;

type Headers = Vec<(String, Vec<u8>)>;

pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    let send = |store: StoreContextMut<'_, Guest>, (status, headers, body): (u16, Headers, Vec<u8>)| {
        let sent = response_of(status, headers, body).and_then(|response| {
            let reply = store.data().owed.lock().take().ok_or("no request is waiting for a response")?;
            let _ = reply.send(Ok(response));
            Ok(())
        });
        Ok((sent,))
    };
    linker.instance("scission:runtime/replies@1.0.0")?.func_wrap("send", send)
}

fn response_of(status: u16, headers: Headers, body: Vec<u8>) -> Result<Response<Body>, &'static str> {
    if body.len() + headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_BYTES {
        return Err("the response is larger than 1 MiB");
    }
    let mut response = Response::new(Body::from(body));
    *response.status_mut() = StatusCode::from_u16(status).map_err(|_| "the status is invalid")?;
    for (name, value) in headers {
        let name = HeaderName::try_from(name).ok().filter(|name| !is_forbidden(name) && name != CONTENT_LENGTH);
        let (name, value) = name.zip(HeaderValue::try_from(value).ok()).ok_or("a header is invalid or forbidden")?;
        response.headers_mut().try_append(name, value).map_err(|_| "there are too many headers")?;
    }
    Ok(response)
}
