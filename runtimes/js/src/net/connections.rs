//! Open TCP connections, which last from one request to the next. Each has a listener, to which the event loop gives its
//! events.
//!
//! Small writes wait until the event loop next pauses, and then go out together, which saves system calls and packets.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
    rc::Rc,
};

use rquickjs::{Ctx, Function, IntoJs, Result, Value};
use wasip2::{
    io::{
        poll::{self, Pollable},
        streams::{InputStream, OutputStream, StreamError},
    },
    sockets::tcp::{ShutdownType, TcpSocket},
};

use crate::{async_context, concurrent, exchange, task::Task, values::Bytes};

const READ_BYTES: u64 = 64 * 1024;
/// An outbox that grew for one large write shrinks back to this.
const KEPT_OUTBOX_BYTES: usize = 16 * 1024;

/// The fields are in the order in which they must be dropped.
struct Handles {
    readable: Pollable,
    writable: Pollable,
    input: InputStream,
    output: OutputStream,
    socket: TcpSocket,
}

struct Connection {
    handles: Handles,
    listener: Task,
    /// The request that opened it or last wrote to it, or 0 if none has.
    exchange: u32,
    outbox: VecDeque<u8>,
    /// How many bytes the host has agreed to take. While this is 0, the connection waits for room.
    permit: usize,
    is_reading: bool,
    is_writing: bool,
    is_held: bool,
    /// Whether nothing has been read since it was opened or last written to.
    awaits_reply: bool,
    /// Whether concurrent requests have had questions open on it at once, so that a reply may be for any of them.
    is_shared: bool,
}

/// One direction of a connection, which may have an event.
#[derive(Clone, Copy)]
pub enum Signal {
    Readable(u32),
    Writable(u32),
}

pub enum Event {
    Data(Vec<u8>),
    End,
    Drained,
    /// Holds Node's error code.
    Failed(&'static str),
}

thread_local! {
    static OPEN: RefCell<BTreeMap<u32, Connection>> = const { RefCell::new(BTreeMap::new()) };
    /// Closed connections whose last write is still under way. Dropping one would block until the peer reads.
    static CLOSING: RefCell<Vec<Handles>> = const { RefCell::new(Vec::new()) };
    static LAST_SIGNALLED: Cell<u32> = const { Cell::new(0) };
}

impl<'js> IntoJs<'js> for Event {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        match self {
            Self::Data(bytes) => Bytes(bytes).into_js(ctx),
            Self::End => Ok(Value::new_null(ctx.clone())),
            Self::Drained => true.into_js(ctx),
            Self::Failed(code) => code.into_js(ctx),
        }
    }
}

impl Connection {
    /// Gives the host as much of the outbox as it will take. After an error the connection waits for room, and so the event
    /// loop meets the error again.
    fn flush(&mut self) -> std::result::Result<(), StreamError> {
        loop {
            if self.permit == 0 {
                self.permit = self.handles.output.check_write()?.try_into().unwrap_or(usize::MAX);
            }
            let (bytes, _) = self.outbox.as_slices();
            let length = bytes.len().min(self.permit);
            if length == 0 {
                return Ok(());
            }
            self.permit = 0;
            self.handles.output.write(&bytes[..length])?;
            self.outbox.drain(..length);
            if self.outbox.is_empty() {
                self.outbox.shrink_to(KEPT_OUTBOX_BYTES);
            }
        }
    }

    fn is_congested(&self) -> bool {
        self.is_writing && self.permit == 0
    }

    fn watched(&self, id: u32) -> impl Iterator<Item = (Signal, &Pollable)> {
        let readable = self.is_reading.then_some((Signal::Readable(id), &self.handles.readable));
        readable.into_iter().chain(self.is_congested().then_some((Signal::Writable(id), &self.handles.writable)))
    }

    fn read(&mut self) -> Option<Event> {
        self.awaits_reply = false;
        let last = match self.handles.input.read(READ_BYTES) {
            Ok(bytes) => return (!bytes.is_empty()).then_some(Event::Data(bytes)),
            Err(StreamError::Closed) => Event::End,
            Err(StreamError::LastOperationFailed(error)) if error.to_debug_string().contains("timeout") => {
                Event::Failed("ETIMEDOUT")
            }
            Err(StreamError::LastOperationFailed(_)) => Event::Failed("ECONNRESET"),
        };
        self.is_reading = false;
        Some(last)
    }

    fn drain(&mut self) -> Option<Event> {
        let Err(error) = self.flush() else { return (self.permit > 0).then_some(Event::Drained) };
        self.is_writing = false;
        Some(Event::Failed(if matches!(error, StreamError::Closed) { "EPIPE" } else { "ECONNRESET" }))
    }

    /// Moves the listener to the context of the request that is writing, since the reply will be for that request.
    /// Leftover work counts as the request's if loading began it and no request has used the connection. Other leftover work
    /// may be writing for anyone, so the reply gets no request's stores.
    fn follow_writer(&mut self, ctx: &Ctx<'_>) {
        if concurrent::is_running() {
            return self.follow_concurrent_writer(ctx);
        }
        let exchange = exchange::serial_id();
        if self.exchange == exchange {
            return;
        }
        let context = match async_context::leftover_origin(ctx) {
            None => Some(async_context::current(ctx.clone())),
            Some(origin) if origin.is_undefined() && self.exchange == 0 => async_context::of_served_request(ctx),
            Some(origin) => {
                async_context::with_initial_stores(origin).into_iter().for_each(|bare| self.listener.move_to(bare));
                None
            }
        };
        if let Some(context) = context {
            self.exchange = exchange;
            self.listener.move_to(context);
        }
    }

    /// The listener of a shared connection belongs to no request, so that none is blamed for another's reply.
    fn follow_concurrent_writer(&mut self, ctx: &Ctx<'_>) {
        let writer = async_context::exchange(ctx);
        let previous = std::mem::replace(&mut self.exchange, writer);
        if previous == writer || self.is_shared {
            return;
        }
        self.is_shared = self.awaits_reply && exchange::is_open(previous) && exchange::is_open(writer);
        let context = match exchange::is_open(writer) {
            _ if self.is_shared => async_context::with_initial_stores(Value::new_undefined(ctx.clone())),
            true => Ok(async_context::current(ctx.clone())),
            false => async_context::origin(ctx).and_then(async_context::with_initial_stores),
        };
        context.into_iter().for_each(|context| self.listener.move_to(context));
    }
}

fn with<T>(id: u32, act: impl FnOnce(&mut Connection) -> Option<T>) -> Option<T> {
    OPEN.with_borrow_mut(|open| act(open.get_mut(&id)?))
}

fn change(id: u32, act: impl FnOnce(&mut Connection)) {
    OPEN.with_borrow_mut(|open| open.get_mut(&id).map(act));
}

pub fn open(id: u32, socket: TcpSocket, (input, output): (InputStream, OutputStream), listener: Function<'_>) {
    let exchange = exchange::of_running_work(listener.ctx());
    let mut connection = Connection {
        handles: Handles { readable: input.subscribe(), writable: output.subscribe(), input, output, socket },
        listener: Task::new(listener),
        exchange,
        outbox: VecDeque::new(),
        permit: 0,
        is_reading: false,
        is_writing: true,
        is_held: true,
        awaits_reply: true,
        is_shared: false,
    };
    let _ = connection.flush();
    OPEN.with_borrow_mut(|open| open.insert(id, connection));
}

/// Returns false if the caller should wait for `Event::Drained` before it writes more.
pub fn write(ctx: Ctx<'_>, id: u32, Bytes(bytes): Bytes) -> bool {
    let has_room = with(id, |connection| {
        connection.follow_writer(&ctx);
        connection.outbox.extend(&bytes);
        connection.awaits_reply = true;
        if connection.permit > 0 && connection.outbox.len() >= connection.permit {
            let _ = connection.flush();
        }
        Some(connection.permit > 0)
    });
    has_room.unwrap_or(false)
}

/// Tells the peer that nothing more will be written. Returns false, and does nothing, while earlier bytes wait for room.
pub fn end(id: u32) -> bool {
    let has_ended = with(id, |connection| {
        if !connection.outbox.is_empty() && (connection.permit == 0 || connection.flush().is_err()) {
            return Some(false);
        }
        connection.is_writing = false;
        let _ = connection.handles.socket.shutdown(ShutdownType::Send);
        Some(true)
    });
    has_ended.unwrap_or(true)
}

pub fn close(id: u32) {
    let Some(mut connection) = OPEN.with_borrow_mut(|open| open.remove(&id)) else { return };
    if !connection.outbox.is_empty() {
        let _ = connection.flush();
    }
    let _ = connection.handles.socket.shutdown(ShutdownType::Both);
    CLOSING.with_borrow_mut(|closing| {
        closing.push(connection.handles);
        closing.retain(|handles| !handles.writable.ready());
    });
}

pub fn set_reading(id: u32, is_reading: bool) {
    change(id, |connection| connection.is_reading = is_reading);
}

pub fn hold(id: u32, is_held: bool) {
    change(id, |connection| connection.is_held = is_held);
}

/// With 0 seconds, the system's idle time stays. The probes are as frequent and as many as Node's.
pub fn keep_alive(id: u32, is_enabled: bool, idle_seconds: u32) {
    const SECOND: u64 = 1_000_000_000;
    const PROBES: u32 = 10;
    change(id, |Connection { handles: Handles { socket, .. }, .. }| {
        let _ = socket.set_keep_alive_enabled(is_enabled);
        if is_enabled && idle_seconds > 0 {
            let _ = socket.set_keep_alive_idle_time(u64::from(idle_seconds) * SECOND);
            let _ = socket.set_keep_alive_interval(SECOND);
            let _ = socket.set_keep_alive_count(PROBES);
        }
    });
}

/// Sends the small writes that are waiting.
pub fn flush() {
    OPEN.with_borrow_mut(|open| {
        for connection in open.values_mut().filter(|connection| connection.permit > 0 && !connection.outbox.is_empty())
        {
            let _ = connection.flush();
        }
    });
}

/// Whether an event may still come that the request could be waiting for. Under Node, the server keeps the event loop
/// running, so a request can wait for a connection that it has used even after `unref`.
pub fn keep_loop_running() -> bool {
    let exchange = exchange::serial_id();
    OPEN.with_borrow(|open| {
        open.values().any(|it| it.is_congested() || it.is_reading && (it.is_held || it.exchange == exchange))
    })
}

/// Notes that the data being delivered was no reply, but only TLS's own, such as a session ticket.
pub fn keep_awaiting_reply() {
    change(LAST_SIGNALLED.get(), |connection| connection.awaits_reply = true);
}

/// `is_wanted` gets the listener of each connection that awaits a reply.
pub fn any_awaits_reply(is_wanted: impl Fn(&Task) -> bool) -> bool {
    OPEN.with_borrow(|open| open.values().any(|it| it.is_reading && it.awaits_reply && is_wanted(&it.listener)))
}

pub fn awaits_reply_for(exchange: u32) -> bool {
    OPEN.with_borrow(|open| open.values().any(|it| it.is_reading && it.awaits_reply && it.exchange == exchange))
}

/// Waits for the connections and the other pollables. Returns the indices of the others that are ready, in order, and the signals.
pub fn poll_with(others: &[Rc<Pollable>]) -> (Vec<u32>, Vec<Signal>) {
    OPEN.with_borrow(|open| {
        let (mut signals, mut pollables) = (Vec::new(), Vec::from_iter(others.iter().map(Rc::as_ref)));
        for (signal, pollable) in open.iter().flat_map(|(id, connection)| connection.watched(*id)) {
            signals.push(signal);
            pollables.push(pollable);
        }
        let mut ready = poll::poll(&pollables);
        // A connection's last data must come before its failure to write.
        ready.sort_unstable();
        let ours = ready.split_off(ready.partition_point(|index| (*index as usize) < others.len()));
        (ready, ours.into_iter().filter_map(|index| signals.get(index as usize - others.len()).copied()).collect())
    })
}

/// Returns the signals without waiting.
pub fn ready_now() -> Vec<Signal> {
    OPEN.with_borrow(|open| {
        let watched = open.iter().flat_map(|(id, connection)| connection.watched(*id));
        watched.filter(|(_, pollable)| pollable.ready()).map(|(signal, _)| signal).collect()
    })
}

/// Returns the event behind a signal, and its listener. An earlier event's listener may have paused or closed the connection.
pub fn take_event(signal: Signal) -> Option<(Task, Event)> {
    let (Signal::Readable(id) | Signal::Writable(id)) = signal;
    LAST_SIGNALLED.set(id);
    with(id, |connection| {
        let event = match signal {
            Signal::Readable(_) if connection.is_reading => connection.read(),
            Signal::Writable(_) if connection.is_congested() => connection.drain(),
            _ => None,
        };
        event.map(|event| (connection.listener.clone(), event))
    })
}
