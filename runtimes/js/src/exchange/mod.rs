//! The requests being served. JavaScript names one by its id in every call, so code left over from an earlier request can
//! neither read another nor answer it.

pub mod body;
mod outbox;
pub mod response;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use rquickjs::{Ctx, Function, Persistent, Result, Value};

pub use self::body::Content;
use self::outbox::Outbox;
use crate::{
    async_context,
    concurrent::{self, release},
    direct::replies,
    event_loop, io,
    task::Task,
    values::Text,
};

#[derive(Clone, Copy, Default, PartialEq)]
enum Answer {
    #[default]
    Owed,
    Streaming,
    Given,
}

#[derive(Default)]
struct Exchange {
    content: Content,
    answer: Answer,
    /// The number of promises and callbacks that keep the exchange open after its response.
    lingering: i32,
    /// Whether the work that the request leaves pending is finished after its response.
    finishes_work: bool,
    has_left: bool,
    /// What to call if the caller leaves.
    watchers: Vec<Task>,
    /// This and the fields below are used only while the instance is concurrent.
    origin: Option<Persistent<Value<'static>>>,
    outbox: Outbox,
    /// What to call when there is more to read.
    readers: Vec<Task>,
    /// What to call when there is room to write.
    writers: Vec<Task>,
}

thread_local! {
    static CONCURRENT: RefCell<BTreeMap<u32, Box<Exchange>>> = const { RefCell::new(BTreeMap::new()) };
    /// Kept apart, so that a serial request needs no allocation and no search.
    static SERIAL: RefCell<Option<Exchange>> = const { RefCell::new(None) };
    static LAST_SERIAL_ID: Cell<u32> = const { Cell::new(0) };
}

fn with<T>(id: u32, act: impl FnOnce(&mut Exchange) -> T) -> Option<T> {
    match id == last_serial_id() {
        true => SERIAL.with_borrow_mut(|serial| serial.as_mut().map(act)),
        false => CONCURRENT.with_borrow_mut(|open| open.get_mut(&id).map(|exchange| act(exchange))),
    }
}

/// Starts a request of an instance that takes one at a time, and returns its id.
pub fn begin_serial(content: Content) -> u32 {
    let id = LAST_SERIAL_ID.get().checked_add(1).unwrap_or(1);
    LAST_SERIAL_ID.set(id);
    SERIAL.set(Some(Exchange { content, ..Exchange::default() }));
    id
}

pub fn end_serial() {
    let id = last_serial_id();
    if !is_answered(id) {
        response::fail(id, Text("the function ended without finishing its response".into()));
    }
    if let Some(Exchange { content: Content::Opened(handle), .. }) = SERIAL.take() {
        io::close(handle);
    }
}

/// Returns the id of the one request that is being served. It is 0 while the function is loading, or concurrent.
pub fn serial_id() -> u32 {
    if SERIAL.with_borrow(Option::is_some) { last_serial_id() } else { 0 }
}

pub fn last_serial_id() -> u32 {
    LAST_SERIAL_ID.get()
}

pub fn begin_concurrent(id: u32, content: Content, origin: Value<'_>) {
    let origin = Some(Persistent::save(&origin.ctx().clone(), origin));
    CONCURRENT.with_borrow_mut(|open| open.insert(id, Box::new(Exchange { content, origin, ..Exchange::default() })));
}

pub fn end_concurrent(id: u32) {
    if let Some(exchange) = CONCURRENT.with_borrow_mut(|open| open.remove(&id)) {
        wake(id, exchange.readers);
    }
}

/// Returns the id of the request that the running code belongs to, or 0. One that is being served serially has no leftover
/// work of others to answer for.
pub fn of_running_work(ctx: &Ctx<'_>) -> u32 {
    match concurrent::is_running() {
        true => async_context::exchange(ctx),
        false if async_context::leftover_origin(ctx).is_some() => 0,
        false => serial_id(),
    }
}

/// Makes a task that runs as the exchange's work, even if another's code asks for it.
fn task_for(id: u32, callback: Function<'_>) -> Result<Task> {
    let ctx = callback.ctx().clone();
    let mut task = Task::new(callback);
    if concurrent::is_running() && task.exchange() != id {
        let origin = with(id, |exchange| exchange.origin.clone()).flatten();
        let origin = origin.map_or_else(|| async_context::concurrent_origin(&ctx, id, None), |it| it.restore(&ctx))?;
        task.move_to(async_context::with_initial_stores(origin)?);
    }
    Ok(task)
}

/// Runs the tasks in the event loop's next iteration, and keeps the exchange open for them.
fn wake(id: u32, tasks: Vec<Task>) {
    for task in tasks {
        linger(id, 1);
        event_loop::wake(task);
    }
}

pub fn later(id: u32, callback: Function<'_>) -> Result<()> {
    task_for(id, callback).map(|task| wake(id, vec![task]))
}

/// Returns a header's first value in a request's head.
pub fn header<'h>(head: &'h str, wanted: &str) -> Option<&'h str> {
    let mut lines = head.split('\n').skip(2);
    std::iter::from_fn(|| lines.next().zip(lines.next())).find_map(|(name, value)| (name == wanted).then_some(value))
}

pub fn linger(id: u32, change: i32) {
    with(id, |exchange| exchange.lingering += change);
    release::note_progress(id);
}

pub fn ask_to_finish_work(id: u32) {
    with(id, |exchange| exchange.finishes_work = true);
}

pub fn finishes_work(id: u32) -> bool {
    with(id, |exchange| exchange.finishes_work) == Some(true)
}

pub fn watch_caller(id: u32, callback: Function<'_>) -> Result<()> {
    let task = task_for(id, callback)?;
    let has_left = with(id, |exchange| {
        exchange.watchers.push(task);
        exchange.has_left
    });
    if concurrent::is_running() && has_left == Some(true) {
        wake(id, with(id, |exchange| std::mem::take(&mut exchange.watchers)).unwrap_or_default());
    }
    Ok(())
}

pub fn is_serial_caller_watched() -> bool {
    with(serial_id(), |exchange| !exchange.watchers.is_empty() && exchange.answer != Answer::Given) == Some(true)
}

/// Returns the watchers of the serial request's caller, once, if the caller has left.
pub fn take_watchers_if_left() -> Vec<Task> {
    let watchers = with(serial_id(), |Exchange { answer, has_left, watchers, .. }| {
        *has_left |= !watchers.is_empty() && *answer != Answer::Given && replies::has_caller_left();
        has_left.then(|| std::mem::take(watchers))
    });
    watchers.flatten().unwrap_or_default()
}

/// Notes that nothing more can pass between a concurrent exchange and its caller, and wakes all that wait on either. A
/// function that has yet to answer may still finish its work.
pub fn disconnect(id: u32) {
    let waiting = with(id, |exchange| {
        exchange.has_left |= exchange.answer != Answer::Given || !exchange.outbox.is_empty();
        exchange.outbox = Outbox::default();
        if exchange.answer == Answer::Streaming {
            exchange.answer = Answer::Given;
        }
        if matches!(exchange.content, Content::Arriving) {
            exchange.content = Content::Broken;
        }
        let watchers = if exchange.has_left { std::mem::take(&mut exchange.watchers) } else { Vec::new() };
        watchers.into_iter().chain(exchange.readers.drain(..)).chain(exchange.writers.drain(..)).collect()
    });
    wake(id, waiting.unwrap_or_default());
    release::note_progress(id);
}

pub fn is_open(id: u32) -> bool {
    with(id, |_| ()).is_some()
}

/// Whether the exchange is a WebSocket that has been accepted, and that neither side has closed.
pub fn is_live_websocket(id: u32) -> bool {
    with(id, |it| it.outbox.is_websocket && it.answer == Answer::Streaming) == Some(true)
}

/// Whether the function has nothing more to send, and nothing keeps the exchange open.
pub fn is_over(id: u32) -> bool {
    with(id, |it| it.answer == Answer::Given && it.lingering == 0 && it.outbox.is_empty()) != Some(false)
}

/// Whether the exchange waits for its caller to send or to read, or for one of its callbacks to run.
pub fn is_waiting(id: u32) -> bool {
    with(id, |it| it.lingering > 0 || !it.readers.is_empty() || !it.writers.is_empty()) == Some(true)
}

pub fn is_answered(id: u32) -> bool {
    with(id, |exchange| exchange.answer == Answer::Given) != Some(false)
}
