//! `scission:runtime/replies`: a response with no handles, and a small one in one call, where `wasi:http` takes seven.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Poll, ready},
};

use axum::body::Body;
use bytes::Bytes;
use http::{HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_LENGTH};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use wasmtime::{StoreContextMut, component::Linker};

use crate::{Reply, egress::is_forbidden, guest::Guest};

/// What a `wasi:http` body buffers too. More would be memory that no limit counts.
const MAX_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "the response is larger than 1 MiB";

type Headers = Vec<(String, Vec<u8>)>;
type Context<'a> = StoreContextMut<'a, Guest>;

#[derive(Default)]
pub(crate) struct Replies {
    /// Whichever way the guest answers first takes the sender.
    pub owed: Arc<Mutex<Option<oneshot::Sender<Reply>>>>,
    /// The body that `begin` opened, and whether it was finished.
    open: Option<(mpsc::Sender<Bytes>, Arc<AtomicBool>)>,
}

impl Replies {
    fn give(&self, reply: Reply) -> Result<(), &'static str> {
        let _ = self.owed.lock().take().ok_or("no request is waiting for a response")?.send(reply);
        Ok(())
    }

    fn send(&self, status: u16, headers: Headers, body: Vec<u8>) -> Result<(), &'static str> {
        let head = head_of(status, headers, MAX_BYTES.checked_sub(body.len()).ok_or(TOO_LARGE)?)?;
        if head.headers().contains_key(CONTENT_LENGTH) {
            return Err("the host adds content-length");
        }
        self.give(Ok(head.map(|()| body.into())))
    }

    fn begin(&mut self, status: u16, headers: Headers) -> Result<(), &'static str> {
        let ((sender, mut chunks), is_finished) = (mpsc::channel(1), Arc::new(AtomicBool::new(false)));
        let open = (sender, is_finished.clone());
        let body = futures::stream::poll_fn(move |context| {
            Poll::Ready(match ready!(chunks.poll_recv(context)) {
                None if !is_finished.swap(true, SeqCst) => Some(Err(io::Error::other("the response was cut short"))),
                chunk => chunk.map(Ok),
            })
        });
        self.give(Ok(head_of(status, headers, MAX_BYTES)?.map(|()| Body::from_stream(body))))?;
        self.open = Some(open);
        Ok(())
    }

    /// Cuts short a body that is still open.
    pub fn end(&mut self) {
        self.owed.lock().take();
        self.open = None;
    }
}

pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    let mut replies = linker.instance("scission:runtime/replies@1.0.0")?;
    replies.func_wrap("send", |store: Context<'_>, (status, headers, body)| {
        Ok((store.data().replies.send(status, headers, body),))
    })?;
    replies.func_wrap("begin", |mut store: Context<'_>, (status, headers)| {
        Ok((store.data_mut().replies.begin(status, headers),))
    })?;
    replies.func_wrap_async("write", |store: Context<'_>, (chunk,): (Vec<u8>,)| {
        let open = store.data().replies.open.as_ref().filter(|_| chunk.len() <= MAX_BYTES);
        let sender = open.map(|(sender, _)| sender.clone());
        Box::new(async move {
            let Some(sender) = sender else { return Ok((false,)) };
            Ok((sender.send(chunk.into()).await.is_ok(),))
        })
    })?;
    replies.func_wrap("finish", |mut store: Context<'_>, ()| {
        store.data_mut().replies.open.take().inspect(|(_, is_finished)| is_finished.store(true, SeqCst));
        Ok(())
    })?;
    replies.func_wrap("fail", |mut store: Context<'_>, (cause,): (String,)| {
        let _ = store.data().replies.give(Err(cause));
        store.data_mut().replies.end();
        Ok(())
    })
}

fn head_of(status: u16, headers: Headers, room: usize) -> Result<Response<()>, &'static str> {
    if headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > room {
        return Err(TOO_LARGE);
    }
    let mut response = Response::new(());
    *response.status_mut() = StatusCode::from_u16(status).map_err(|_| "the status is invalid")?;
    for (name, value) in headers {
        let name = HeaderName::try_from(name).ok().filter(|name| !is_forbidden(name));
        let (name, value) = name.zip(HeaderValue::try_from(value).ok()).ok_or("a header is invalid or forbidden")?;
        response.headers_mut().try_append(name, value).map_err(|_| "there are too many headers")?;
    }
    Ok(response)
}
