//! `scission:concurrent/exchanges`: the requests of an instance that serves many at once. This checks what the guest
//! gives, and the worker's `Inbox` does the rest.

use std::{
    sync::Arc,
    task::{Context as TaskContext, Poll},
};

use bytes::Bytes;
use http::{Response, StatusCode};
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::{DynPollable, Pollable, subscribe};

use self::scission::concurrent::exchanges as wit;
pub use self::wit::{Event, ReadEnd, Request as Arrival, WriteState};
use super::{
    Capability, Context, Has, Obstacle, View, ViewOf,
    response::{Headers, MAX_BYTES, head_of, head_of_whole},
};
use crate::limits::Charge;

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit-concurrent",
    interfaces: "import scission:concurrent/exchanges@1.0.0;",
    imports: { "scission:concurrent/exchanges.subscribe": trappable },
    with: { "wasi:io/poll": wasmtime_wasi::p2::bindings::io::poll },
});

/// One instance's exchanges. The ids come from the guest, so they may be any numbers. The WIT describes the calls.
pub trait Inbox: Send + Sync {
    /// Is ready while there are events. The guest is waiting from when this is pending until `end_wait`.
    fn poll_events(&self, context: &mut TaskContext<'_>) -> Poll<()>;
    fn end_wait(&self);
    /// `free_bytes` is how far the instance is from its memory limit.
    fn take_events(&self, free_bytes: u64) -> Vec<Event>;
    fn work_on(&self, id: u32);
    fn read(&self, id: u32) -> Result<Vec<u8>, ReadEnd>;
    fn respond(&self, id: u32, head: Response<()>, content: Content) -> Result<(), &'static str>;
    /// There is no chunk if the instance has no memory left for it.
    fn write(&self, id: u32, chunk: Option<Chunk>, free_bytes: u64) -> WriteState;
    fn finish(&self, id: u32);
    fn fail(&self, id: u32, cause: String);
    fn release(&self, id: u32);
}

/// What follows a response's head.
pub enum Content {
    Whole(Bytes),
    Streamed,
    Upgraded,
}

/// Bytes that count against an instance's memory until they have been sent.
pub struct Chunk {
    pub bytes: Bytes,
    _charge: Charge,
}

/// What the host needs to keep a chunk, apart from its bytes.
const CHUNK_OVERHEAD_BYTES: usize = 2 * size_of::<Chunk>();

/// It has an inbox once the instance is in `run`.
#[derive(Default)]
pub struct Exchanges(pub Option<Arc<dyn Inbox>>);

impl Capability for Exchanges {
    type Grant = ();

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new((): &(), _: &mut Context<'_>) -> Self {
        Self::default()
    }

    /// Snapshots are taken before `run`.
    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

struct Events(Arc<dyn Inbox>);

impl Drop for Events {
    fn drop(&mut self) {
        self.0.end_wait();
    }
}

#[async_trait::async_trait]
impl Pollable for Events {
    async fn ready(&mut self) {
        // This future is dropped if another pollable ends the wait.
        let waiting = Self(self.0.clone());
        std::future::poll_fn(|context| waiting.0.poll_events(context)).await;
    }
}

impl View<'_, Exchanges> {
    fn answer(&self, id: u32, head: Response<()>, content: Content) -> Result<(), String> {
        Ok(self.state.0.as_ref().map_or(Ok(()), |inbox| inbox.respond(id, head, content))?)
    }
}

impl wit::Host for View<'_, Exchanges> {
    fn subscribe(&mut self) -> wasmtime::Result<Resource<DynPollable>> {
        let Some(inbox) = self.state.0.clone() else { wasmtime::bail!("the loader called `subscribe` outside `run`") };
        let events = self.core.table.push(Events(inbox))?;
        subscribe(&mut self.core.table, events)
    }

    fn take_events(&mut self) -> Vec<Event> {
        self.state.0.as_ref().map(|inbox| inbox.take_events(self.core.limiter.free_bytes())).unwrap_or_default()
    }

    fn work_on(&mut self, id: u32) {
        self.state.0.iter().for_each(|inbox| inbox.work_on(id));
    }

    fn read(&mut self, id: u32) -> Result<Vec<u8>, ReadEnd> {
        self.state.0.as_ref().ok_or(ReadEnd::Broken)?.read(id)
    }

    fn respond(&mut self, id: u32, status: u16, headers: Headers, body: Option<Vec<u8>>) -> Result<(), String> {
        let (head, content) = match body {
            Some(body) => (head_of_whole(status, headers, &body)?, Content::Whole(body.into())),
            None => (head_of(status, headers)?, Content::Streamed),
        };
        if head.status().is_informational() {
            return Err("a response cannot have a 1xx status".into());
        }
        self.answer(id, head, content)
    }

    fn upgrade(&mut self, id: u32, mut headers: Headers) -> Result<(), String> {
        headers.retain(|(name, _)| !["connection", "upgrade"].iter().any(|added| name.eq_ignore_ascii_case(added)));
        self.answer(id, head_of(StatusCode::SWITCHING_PROTOCOLS.as_u16(), headers)?, Content::Upgraded)
    }

    fn write(&mut self, id: u32, bytes: Vec<u8>) -> WriteState {
        let (Some(inbox), limiter) = (&self.state.0, &self.core.limiter) else { return WriteState::Closed };
        if bytes.len() > MAX_BYTES {
            inbox.fail(id, "the loader wrote more than 1 MiB at once".into());
            return WriteState::Closed;
        }
        let charge = limiter.hold(bytes.len() + CHUNK_OVERHEAD_BYTES).ok();
        inbox.write(id, charge.map(|charge| Chunk { bytes: bytes.into(), _charge: charge }), limiter.free_bytes())
    }

    fn finish(&mut self, id: u32) {
        self.state.0.iter().for_each(|inbox| inbox.finish(id));
    }

    fn fail(&mut self, id: u32, cause: String) {
        if let Some(inbox) = &self.state.0 {
            inbox.fail(id, cause);
        }
    }

    fn release(&mut self, id: u32) {
        self.state.0.iter().for_each(|inbox| inbox.release(id));
    }
}
