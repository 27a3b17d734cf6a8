//! One shared instance's exchanges: those that wait for its guest, those that it has taken, and the guest's calls about them.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    num::NonZero,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use http::Response;
use parking_lot::Mutex;
use scission_model::{Fault, FaultKind, LogStream};
use scission_sandbox::{Arrival, Chunk, Content, Event, Inbox, ReadEnd, WriteState};
use tokio::time::Instant;

use super::{
    events::{Events, Notifier},
    exchange::Exchange,
    finished::Finished,
    load::Load,
    placement::Standing,
};
use crate::function::{
    invocation::{Invocation, NO_REQUEST_ID},
    logs::{FunctionLog, InstanceLog},
};

const MAX_CONNECTIONS: usize = 1000;
/// An instance that has not come back for events, or taken a request, for this long is not waited for.
const PATIENCE: Duration = Duration::from_secs(1);

/// What one instance may hold.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub requests: usize,
    pub memory_bytes: u64,
}

impl Allowance {
    /// The most in one incoming message, and the most that may be unsent to one caller.
    pub fn buffer_bytes(self) -> u64 {
        self.memory_bytes / 8
    }
}

pub struct InstanceInbox {
    allowance: Allowance,
    /// The most memory that any of the revision's instances had free before its first exchange, or 0 if that is not known.
    free_at_start: Arc<AtomicU64>,
    log: Arc<FunctionLog>,
    /// Set when the guest starts to run.
    output: OnceLock<Arc<InstanceLog>>,
    events: Arc<Events>,
    state: Mutex<State>,
}

struct State {
    queue: VecDeque<(Arrival, Arc<Exchange>)>,
    taken: HashMap<u32, Arc<Exchange>>,
    /// The ids in `taken` that have become WebSockets.
    connections: HashSet<u32>,
    finished: Finished,
    last_id: u32,
    working_on: u32,
    has_upgraded: bool,
    is_closed: bool,
    free_bytes: u64,
    load: Load,
    /// When the guest last woke or took its events.
    seen_at: Instant,
    /// When it last took a request. There is none until it runs.
    advanced_at: Option<Instant>,
    /// When an exchange last left.
    used_at: Instant,
}

impl State {
    fn requests_taken(&self) -> usize {
        self.taken.len() - self.connections.len()
    }

    fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.taken.is_empty()
    }

    fn absence(&self, now: Instant) -> Duration {
        if self.load.is_busy() { now - self.seen_at } else { Duration::ZERO }
    }

    fn forget(&mut self, id: u32) -> Option<Arc<Exchange>> {
        let exchange = self.taken.remove(&id)?;
        self.connections.remove(&id);
        self.finished.add(id, exchange.invocation.abridged());
        self.used_at = Instant::now();
        Some(exchange)
    }
}

/// The host's side.
impl InstanceInbox {
    pub fn new(allowance: Allowance, free_at_start: Arc<AtomicU64>, log: Arc<FunctionLog>) -> Arc<Self> {
        let now = Instant::now();
        let state = State {
            queue: VecDeque::new(),
            taken: HashMap::new(),
            connections: HashSet::new(),
            finished: Finished::default(),
            last_id: 0,
            working_on: 0,
            has_upgraded: false,
            is_closed: false,
            free_bytes: NonZero::new(free_at_start.load(Relaxed)).map_or(allowance.memory_bytes, NonZero::get),
            load: Load::idle(now),
            seen_at: now,
            advanced_at: None,
            used_at: now,
        };
        Arc::new(Self {
            allowance,
            free_at_start,
            log,
            output: OnceLock::new(),
            events: Arc::default(),
            state: state.into(),
        })
    }

    /// Call this just before the guest starts to run.
    pub fn attach(&self, output: Arc<InstanceLog>) {
        output.turn_to(Invocation::outside_requests());
        self.output.get_or_init(|| output);
        let (mut state, now) = (self.state.lock(), Instant::now());
        (state.seen_at, state.advanced_at) = (now, Some(now));
        state.load.set_busy(true, now);
    }

    /// `is_current` says that the request that is being placed is in this inbox's queue.
    pub fn standing(&self, is_current: bool, now: Instant) -> Standing {
        let state = self.state.lock();
        let queued = state.queue.len().saturating_sub(is_current.into());
        let (requests, exchanges) = (state.requests_taken() + queued, state.taken.len() + queued);
        // The rest of the id's range is for the requests that are queued.
        let has_ids = state.last_id < u32::MAX / 2;
        // Whatever delays its first request would delay a new instance too.
        let is_responsive = state.absence(now) < PATIENCE || state.last_id == 0;
        Standing {
            is_available: !state.is_closed && self.has_memory(&state, exchanges) && has_ids && is_responsive,
            has_request_slot: requests < self.allowance.requests,
            has_connection_slot: exchanges < MAX_CONNECTIONS.max(self.allowance.requests),
            is_advancing: state.advanced_at.is_none_or(|then| now - then < PATIENCE),
            has_connections: !state.connections.is_empty(),
            is_computing: (state.load.is_busy() || queued > 0) && state.load.is_high(now),
            requests,
            is_current,
        }
    }

    /// Gives the request back if the instance has stopped.
    pub fn offer(&self, arrival: Arrival, exchange: &Arc<Exchange>) -> Result<(), Arrival> {
        let mut state = self.state.lock();
        if state.is_closed {
            return Err(arrival);
        }
        state.queue.push_back((arrival, exchange.clone()));
        drop(state);
        self.events.guest.wake();
        Ok(())
    }

    /// Takes a request back, unless the guest has taken it.
    pub fn withdraw(&self, exchange: &Arc<Exchange>) -> Option<Arrival> {
        let mut state = self.state.lock();
        let place = state.queue.iter().position(|(_, queued)| Arc::ptr_eq(queued, exchange))?;
        state.queue.remove(place).map(|(arrival, _)| arrival)
    }

    /// Frees the exchange's slot, whether or not the guest has taken it.
    pub fn remove(&self, exchange: &Arc<Exchange>) {
        if exchange.id().is_none() && self.withdraw(exchange).is_some() {
            return;
        }
        if exchange.id().and_then(|id| self.state.lock().forget(id)).is_some() {
            self.events.guest.wake();
        }
    }

    /// Handshakes count too.
    pub fn has_websockets(&self) -> bool {
        let state = self.state.lock();
        state.taken.values().chain(state.queue.iter().map(|(_, queued)| queued)).any(|exchange| exchange.is_handshake)
    }

    pub fn has_upgraded(&self) -> bool {
        self.state.lock().has_upgraded
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    /// For how long the guest has kept from its event loop.
    pub fn absence(&self, now: Instant) -> Duration {
        self.state.lock().absence(now)
    }

    /// This is never zero while there are exchanges, so that quiet WebSockets keep their function on this worker.
    pub fn take_busy_time(&self, now: Instant) -> Duration {
        let mut state = self.state.lock();
        state.load.take_busy_time(now).max(Duration::from_micros((!state.is_empty()).into()))
    }

    pub fn idle_since(&self) -> Option<Instant> {
        let state = self.state.lock();
        (state.is_empty() && !state.is_closed).then_some(state.used_at)
    }

    /// Closes the inbox if it has been empty since then or longer, and returns whether it did.
    pub fn close_if_idle(&self, since: Instant) -> bool {
        let mut state = self.state.lock();
        let is_idle = state.is_empty() && state.used_at <= since;
        state.is_closed |= is_idle;
        is_idle
    }

    /// Fails the exchanges that the guest has taken. Those in the queue go to another instance, unless this one failed before
    /// it took any, since the next would fare no better. Each has its own time limit.
    pub fn close(&self, fault: &Fault) {
        self.output.get().inspect(|output| output.flush());
        let mut state = self.state.lock();
        state.is_closed = true;
        let is_hopeless = state.last_id == 0 && fault.kind != FaultKind::Timeout;
        let queued = state.queue.iter().map(|(_, exchange)| exchange).filter(|_| is_hopeless);
        let failed: Vec<_> = state.taken.values().chain(queued).cloned().collect();
        drop(state);
        if failed.is_empty() {
            let what = if self.output.get().is_some() { "stopped between requests" } else { "did not start" };
            let note = format!("an instance {what}: {}", fault.cause);
            self.log.push(LogStream::Platform, &NO_REQUEST_ID, note.as_bytes());
        }
        failed.iter().for_each(|exchange| exchange.cancel(Err(fault.clone())));
    }

    /// Running out of memory would fail all of the exchanges, so the last quarter is for those that are here.
    fn has_memory(&self, state: &State, exchanges: usize) -> bool {
        state.free_bytes >= self.allowance.memory_bytes / 4 || exchanges == 0
    }

    fn has_request_to_take(&self, state: &State) -> bool {
        let has_room = state.requests_taken() < self.allowance.requests && self.has_memory(state, state.taken.len());
        !state.queue.is_empty() && has_room && !state.is_closed
    }

    fn find(&self, id: u32) -> Option<Arc<Exchange>> {
        self.state.lock().taken.get(&id).cloned()
    }

    fn report(&self, exchange: &Exchange, cause: String) {
        if let Some(untold) = exchange.fail(cause) {
            self.log.failed(Fault::new(FaultKind::FunctionFailed, untold), &exchange.invocation.id);
        }
    }
}

impl Inbox for InstanceInbox {
    fn poll_events(&self, context: &mut Context<'_>) -> Poll<()> {
        self.events.guest.register(context.waker());
        let mut state = self.state.lock();
        if self.has_request_to_take(&state) || !self.events.is_empty() {
            return Poll::Ready(());
        }
        state.load.set_busy(false, Instant::now());
        Poll::Pending
    }

    fn end_wait(&self) {
        let mut state = self.state.lock();
        if !state.load.is_busy() {
            let now = Instant::now();
            state.seen_at = now;
            state.load.set_busy(true, now);
        }
    }

    fn take_events(&self, free_bytes: u64) -> Vec<Event> {
        let (mut state, now) = (self.state.lock(), Instant::now());
        (state.seen_at, state.free_bytes) = (now, free_bytes);
        if state.last_id == 0 {
            self.free_at_start.fetch_max(free_bytes, Relaxed);
        }
        let mut events = self.events.take();
        if self.has_request_to_take(&state)
            && let Some((arrival, exchange)) = state.queue.pop_front()
        {
            let id = state.last_id + 1;
            (state.last_id, state.advanced_at) = (id, Some(now));
            exchange.begin(Notifier::new(id, self.events.clone()));
            state.taken.insert(id, exchange);
            events.push(Event::Request(Arrival { id, ..arrival }));
        }
        events
    }

    fn work_on(&self, id: u32) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.working_on, id) != id {
            let known = state.taken.get(&id).map(|exchange| &exchange.invocation).or_else(|| state.finished.get(id));
            let invocation = known.cloned().unwrap_or_else(Invocation::outside_requests);
            drop(state);
            if let Some(output) = self.output.get() {
                output.turn_to(invocation);
            }
        }
    }

    fn read(&self, id: u32) -> Result<Vec<u8>, ReadEnd> {
        self.find(id).ok_or(ReadEnd::Broken)?.read()
    }

    fn respond(&self, id: u32, head: Response<()>, content: Content) -> Result<(), &'static str> {
        let mut state = self.state.lock();
        if state.taken.get(&id).map(|exchange| exchange.respond(head, content)).transpose()? == Some(true) {
            state.connections.insert(id);
            state.has_upgraded = true;
        }
        Ok(())
    }

    fn write(&self, id: u32, chunk: Option<Chunk>, free_bytes: u64) -> WriteState {
        let room = self.allowance.buffer_bytes().min(free_bytes);
        self.find(id).map_or(WriteState::Closed, |exchange| exchange.write(chunk, room))
    }

    fn finish(&self, id: u32) {
        self.find(id).inspect(|exchange| exchange.finish());
    }

    fn fail(&self, id: u32, cause: String) {
        if let Some(exchange) = self.find(id) {
            self.report(&exchange, cause);
        }
    }

    fn release(&self, id: u32) {
        let mut state = self.state.lock();
        let (released, is_current) = (state.forget(id), state.working_on == id);
        drop(state);
        let Some(exchange) = released else { return };
        self.output.get().filter(|_| is_current).inspect(|output| output.flush());
        if let Some(cause) = exchange.why_unfinished() {
            self.report(&exchange, cause.into());
        }
        exchange.release();
    }
}
