//! `scission:runtime/replies`: answering without handles. A small response takes one host call, where `wasi:http`
//! takes seven.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::Response;
use http_body_util::StreamBody;
use hyper::body::Frame;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use wasmtime::component::Linker;

use self::scission::runtime::replies as wit;
use super::{
    Capability, Context, Has, Obstacle, View, ViewOf,
    response::{Headers, MAX_BYTES, head_of, head_of_whole},
};
use crate::abort::AbortFlag;

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    interfaces: "import scission:runtime/replies@1.0.0;",
    imports: { "scission:runtime/replies.write": async },
});

/// The start of a response, or the guest's reason for giving none.
pub type Reply = Result<Response<Body>, String>;

#[derive(Default)]
pub struct Replies {
    /// Where the current request's reply goes. A guest that answers through `wasi:http` takes it from here too.
    pub pending: Arc<Mutex<Option<oneshot::Sender<Reply>>>>,
    /// The body that `begin` opened. It counts as aborted until `finish` is called.
    open: Option<(mpsc::Sender<Bytes>, AbortFlag)>,
}

impl Capability for Replies {
    type Grant = ();

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new((): &(), _: &mut Context<'_>) -> Self {
        Self::default()
    }

    /// No request is in progress while a function loads.
    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

impl Replies {
    fn give(&self, reply: Reply) -> Result<(), &'static str> {
        let _ = self.pending.lock().take().ok_or("no request is waiting for a response")?.send(reply);
        Ok(())
    }

    /// Ends the current request, and cuts short a body that is still open.
    pub fn end(&mut self) {
        self.pending.lock().take();
        self.open = None;
    }
}

impl wit::Host for View<'_, Replies> {
    fn send(&mut self, status: u16, headers: Headers, body: Vec<u8>) -> Result<(), String> {
        let head = head_of_whole(status, headers, &body)?;
        Ok(self.state.give(Ok(head.map(|()| body.into())))?)
    }

    fn begin(&mut self, status: u16, headers: Headers) -> Result<(), String> {
        let ((sender, mut chunks), abort) = (mpsc::channel(1), AbortFlag::default());
        abort.set(true);
        let chunks = futures::stream::poll_fn(move |context| {
            chunks.poll_recv(context).map(|chunk| chunk.map(|chunk| Ok(Frame::data(chunk))))
        });
        let body = abort.clone().guard(StreamBody::new(chunks));
        self.state.give(Ok(head_of(status, headers)?.map(|()| body)))?;
        self.state.open = Some((sender, abort));
        Ok(())
    }

    async fn write(&mut self, chunk: Vec<u8>) -> bool {
        let Some((sender, _)) = self.state.open.as_ref().filter(|_| chunk.len() <= MAX_BYTES) else { return false };
        sender.send(chunk.into()).await.is_ok()
    }

    fn finish(&mut self) {
        // The flag is cleared before the sender is dropped, which ends the body.
        self.state.open.take().inspect(|(_, abort)| abort.set(false));
    }

    fn fail(&mut self, cause: String) {
        let _ = self.state.give(Err(cause));
        self.state.end();
    }

    fn has_caller_left(&mut self) -> bool {
        let is_unawaited = self.state.pending.lock().as_ref().is_some_and(oneshot::Sender::is_closed);
        is_unawaited || self.state.open.as_ref().is_some_and(|(sender, _)| sender.is_closed())
    }
}
