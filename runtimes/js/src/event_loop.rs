//! The event loop. In a serial instance it runs only while the function is loading or handling a request, and timers and I/O
//! that are still pending continue when the next request arrives. In a concurrent one it never stops.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
    rc::Rc,
};

use rquickjs::{Ctx, Error, Function, Persistent, Result, Value, function::IntoArgs};
use wasip2::{clocks::monotonic_clock, io::poll::Pollable};

use crate::{
    async_context,
    concurrent::{self, release},
    engine::hook,
    exchange::{self, response},
    idle, io,
    net::connections::{self, Signal},
    task::Task,
};

/// How many reads of each connection may come before a request, so that a peer that never pauses cannot delay it for long.
const CATCH_UP_ROUNDS: usize = 32;
pub const MILLISECOND: u64 = 1_000_000;
/// How often a waiting request asks whether its caller has left.
const CALLER_CHECK_INTERVAL: u64 = 100 * MILLISECOND;

#[derive(Default)]
struct Pending {
    last_id: u32,
    /// Timers by deadline and id. The flag says whether the timer keeps the event loop running.
    timers: BTreeMap<(u64, u32), (Task, bool)>,
    deadlines: BTreeMap<u32, u64>,
    /// The timer of the latest `before_dialling`.
    dialling: Option<u32>,
    /// When loading ended, if the timers stand still until the first request.
    paused_at: Option<u64>,
    /// Whether the current request ended that pause.
    has_resumed: bool,
    /// Tasks that wait for I/O, each with its handle.
    waits: Vec<(u32, Task)>,
    ticks: VecDeque<Task>,
    /// Tasks that concurrent exchanges have woken. Each keeps its exchange open until it has run.
    woken: Vec<Task>,
    /// Unhandled rejections, each as the promise, its reason, and the async context in which it was rejected.
    rejections: Vec<[Persistent<Value<'static>>; 3]>,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
    static REJECTIONS_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

fn run<'js>(ctx: &Ctx<'js>, task: Task, arguments: impl IntoArgs<'js>) {
    task.run(ctx, arguments, |failure| report_uncaught(ctx, failure));
}

/// An exception fails only the request that started the running work.
fn report_uncaught(ctx: &Ctx<'_>, failure: Result<()>) {
    report_to("uncaughtException", ctx, exchange::of_running_work(ctx), failure);
}

/// Runs a task of a timer or of I/O, and all that it sets off at once.
fn run_whole<'js>(ctx: &Ctx<'js>, task: Task, arguments: impl IntoArgs<'js>, is_io: bool) {
    if concurrent::is_running() {
        release::note_task(task.exchange(), is_io);
    }
    run(ctx, task, arguments);
    end_task(ctx);
}

pub fn end_task(ctx: &Ctx<'_>) {
    run_microtasks(ctx);
    if concurrent::is_running() {
        release::review(ctx);
    }
}

pub fn start_timer(callback: Function<'_>, milliseconds: f64) -> u32 {
    let deadline = monotonic_clock::now().saturating_add((milliseconds * 1e6) as u64);
    PENDING.with_borrow_mut(|pending| {
        pending.last_id = pending.last_id.wrapping_add(1);
        pending.timers.insert((deadline, pending.last_id), (Task::new(callback), true));
        pending.deadlines.insert(pending.last_id, deadline);
        pending.last_id
    })
}

pub fn cancel_timer(id: u32) {
    take_timer(id);
}

fn take_timer(id: u32) -> Option<Task> {
    PENDING
        .with_borrow_mut(|pending| pending.timers.remove(&(pending.deadlines.remove(&id)?, id)))
        .map(|(task, _)| task)
}

pub fn hold_timer(id: u32, held: bool) {
    PENDING.with_borrow_mut(|pending| {
        if let Some(timer) = pending.deadlines.get(&id).and_then(|deadline| pending.timers.get_mut(&(*deadline, id))) {
            timer.1 = held;
        }
    });
}

/// Calls back in the event loop's next iteration, to open a connection. If loading does not wait for it, the connection is
/// thus not left half made until the first request.
pub fn before_dialling(callback: Function<'_>) {
    let id = start_timer(callback, 0.0);
    PENDING.with_borrow_mut(|pending| pending.dialling = Some(id));
}

/// Stops the timers until the first request, if loading left a connection to be opened. Its client's time limits would
/// otherwise pass before it had a chance.
pub fn end_loading() {
    PENDING.with_borrow_mut(|pending| {
        let is_dialling = pending.dialling.is_some_and(|id| pending.deadlines.contains_key(&id));
        pending.paused_at = is_dialling.then(monotonic_clock::now);
    });
}

fn resume_timers() {
    PENDING.with_borrow_mut(|Pending { timers, deadlines, paused_at, has_resumed, .. }| {
        let Some(paused_at) = paused_at.take() else { return };
        *has_resumed = true;
        let pause = monotonic_clock::now().saturating_sub(paused_at);
        deadlines.values_mut().for_each(|deadline| *deadline = deadline.saturating_add(pause));
        let paused = std::mem::take(timers).into_iter();
        *timers = paused.map(|((deadline, id), timer)| ((deadline.saturating_add(pause), id), timer)).collect();
    });
}

/// Calls back once, when the handle is ready or closed.
pub fn wait(handle: u32, callback: Function<'_>) {
    PENDING.with_borrow_mut(|pending| pending.waits.push((handle, Task::new(callback))));
}

/// As in Node, ticks run before promises' jobs, but never between them.
pub fn next_tick(callback: Function<'_>) {
    add_tick(Task::new(callback));
}

pub fn add_tick(task: Task) {
    PENDING.with_borrow_mut(|pending| pending.ticks.push_back(task));
}

pub fn wake(task: Task) {
    PENDING.with_borrow_mut(|pending| pending.woken.push(task));
}

pub fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let promise = Persistent::save(&ctx, promise);
    PENDING.with_borrow_mut(|pending| match is_handled {
        true => pending.rejections.retain(|[rejected, ..]| *rejected != promise),
        false => {
            let context = Persistent::save(&ctx, async_context::current(ctx.clone()));
            pending.rejections.push([promise, Persistent::save(&ctx, reason), context]);
        }
    });
}

/// Holds back unhandled rejections while `work` runs. If that fails they are dropped, because its caller reports the failure.
pub fn expect_rejections<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (was_expected, earlier) =
        (REJECTIONS_EXPECTED.replace(true), PENDING.with_borrow(|pending| pending.rejections.len()));
    let result = work();
    REJECTIONS_EXPECTED.set(was_expected);
    if result.is_err() {
        let dropped =
            PENDING.with_borrow_mut(|Pending { rejections, .. }| rejections.split_off(earlier.min(rejections.len())));
        drop(dropped);
    }
    result
}

/// Logs an exception that nothing caught, and fails the request that it belongs to.
pub fn report(ctx: &Ctx<'_>, exchange: u32, result: Result<()>) {
    report_to("fail", ctx, exchange, result);
}

fn report_to(hook_name: &str, ctx: &Ctx<'_>, exchange: u32, result: Result<()>) {
    let Err(error) = result else { return };
    let thrown = match error {
        Error::Exception => Ok(ctx.catch()),
        other => rquickjs::IntoJs::into_js(other.to_string(), ctx),
    };
    if thrown.and_then(|thrown| hook(ctx, hook_name)?.call::<_, ()>((exchange, thrown))).is_err() {
        ctx.catch();
    }
}

fn run_microtasks(ctx: &Ctx<'_>) {
    loop {
        while let Some(tick) = PENDING.with_borrow_mut(|pending| pending.ticks.pop_front()) {
            run(ctx, tick, ());
        }
        async_context::run_jobs(ctx, |failure| report_uncaught(ctx, failure));
        if PENDING.with_borrow(|pending| !pending.ticks.is_empty()) {
            continue;
        }
        if REJECTIONS_EXPECTED.get() {
            return;
        }
        let rejections = PENDING.with_borrow_mut(|pending| std::mem::take(&mut pending.rejections));
        if rejections.is_empty() {
            return;
        }
        for [promise, reason, context] in rejections {
            let log = || {
                let is_heard: bool =
                    hook(ctx, "unhandledRejection")?.call((reason.restore(ctx)?, promise.restore(ctx)?))?;
                if !is_heard {
                    release::note_rejection(async_context::exchange(ctx));
                }
                Ok(())
            };
            let logged = context.restore(ctx).and_then(|context| async_context::within(context, log));
            report(ctx, 0, logged);
        }
    }
}

/// Runs the event loop until `is_done` returns true, or until there is nothing left to wait for.
pub fn run_until(ctx: &Ctx<'_>, is_done: impl Fn() -> bool) {
    run_microtasks(ctx);
    loop {
        exchange::take_watchers_if_left().into_iter().for_each(|task| run_whole(ctx, task, (), true));
        connections::flush();
        if is_done() {
            return;
        }
        let Some(ready) = next_ready(Blocking::Yes) else { return };
        run_tasks(ctx, ready);
    }
}

/// Runs the timers that fell due, and the I/O that became ready, while the instance was idle. Connections come first, so that a
/// reply that came in time cancels its timeout, and a pool drops what the peer has closed.
pub fn catch_up(ctx: &Ctx<'_>) {
    resume_timers();
    for _ in 0..CATCH_UP_ROUNDS {
        if !deliver(ctx, connections::ready_now()) {
            break;
        }
    }
    if let Some(ready) = next_ready(Blocking::No) {
        run_tasks(ctx, ready);
    }
}

/// Returns, once, whether the current request ended the pause that `end_loading` began.
pub fn take_resumption() -> bool {
    PENDING.with_borrow_mut(|pending| std::mem::take(&mut pending.has_resumed))
}

/// Whether a task waits for I/O, or for a timer that is due by then. `is_wanted` gets each such task, and whether it keeps
/// the event loop running.
pub fn has_task_by(time: u64, is_wanted: impl Fn(&Task, bool) -> bool) -> bool {
    PENDING.with_borrow(|Pending { timers, waits, .. }| {
        let mut timers = timers.range(..(time, 0)).map(|(_, (task, is_held))| (task, *is_held));
        waits.iter().any(|(_, task)| is_wanted(task, true)) || timers.any(|(task, is_held)| is_wanted(task, is_held))
    })
}

pub fn is_empty() -> bool {
    PENDING.with_borrow(|Pending { timers, waits, .. }| timers.is_empty() && waits.is_empty())
}

/// Runs one iteration, which waits until `end` at the latest. Returns whether there was any I/O.
pub fn run_once(ctx: &Ctx<'_>, end: u64) -> bool {
    let Some(ready) = next_ready(Blocking::Until(end)) else { return false };
    let has_io = !(ready.1.is_empty() && ready.2.is_empty());
    run_tasks(ctx, ready);
    connections::flush();
    has_io
}

/// Runs one iteration of a concurrent instance, which also ends its wait when `has_events` is ready.
pub fn run_concurrently(ctx: &Ctx<'_>, has_events: &Rc<Pollable>) {
    for task in PENDING.with_borrow_mut(|pending| std::mem::take(&mut pending.woken)) {
        let id = task.exchange();
        response::end_burst(id);
        exchange::linger(id, -1);
        run_whole(ctx, task, (), true);
    }
    release::review_waiting(ctx);
    connections::flush();
    if let Some(ready) = next_ready(Blocking::ForEvents(has_events)) {
        run_tasks(ctx, ready);
    }
}

/// The ids of timers that are due, the tasks whose handles are ready, and the connections' signals.
type Ready = (Vec<u32>, Vec<Task>, Vec<Signal>);

fn run_tasks(ctx: &Ctx<'_>, (timers, waits, signals): Ready) {
    // A timer's callback may cancel another timer that is due in the same iteration.
    timers.into_iter().filter_map(take_timer).for_each(|task| run_whole(ctx, task, (), false));
    waits.into_iter().for_each(|task| run_whole(ctx, task, (), true));
    deliver(ctx, signals);
}

/// Gives connections' events to their listeners, and returns whether there were any.
fn deliver(ctx: &Ctx<'_>, signals: Vec<Signal>) -> bool {
    let mut has_delivered = false;
    for (listener, event) in signals.into_iter().filter_map(connections::take_event) {
        run_whole(ctx, listener, (event,), true);
        has_delivered = true;
    }
    has_delivered
}

#[derive(Clone, Copy)]
enum Blocking<'a> {
    Yes,
    No,
    Until(u64),
    /// Until a concurrent instance has anything to do. The pollable is the host's.
    ForEvents(&'a Rc<Pollable>),
}

/// Returns `None` if there is nothing to wait for.
fn next_ready(blocking: Blocking<'_>) -> Option<Ready> {
    PENDING.with_borrow_mut(|Pending { timers, waits, woken, .. }| {
        let due = || match timers.is_empty() {
            true => Vec::new(),
            false => timers.range(..=(monotonic_clock::now(), u32::MAX)).map(|((_, id), _)| *id).collect(),
        };
        let next_timer = timers.keys().next().map(|(deadline, _)| *deadline);
        let wake_at = match blocking {
            Blocking::No if waits.is_empty() => return (!timers.is_empty()).then(|| (due(), Vec::new(), Vec::new())),
            Blocking::No => Some(0),
            Blocking::Until(end) => Some(next_timer.map_or(end, |deadline| end.min(deadline))),
            Blocking::ForEvents(_) if !woken.is_empty() => Some(0),
            Blocking::ForEvents(_) => next_timer.into_iter().chain(release::next_review()).min(),
            Blocking::Yes
                if waits.is_empty() && !connections::keep_loop_running() && !timers.values().any(|(_, held)| *held) =>
            {
                return None;
            }
            Blocking::Yes => {
                let check =
                    exchange::is_serial_caller_watched().then(|| monotonic_clock::now() + CALLER_CHECK_INTERVAL);
                next_timer.into_iter().chain(check).min()
            }
        };
        let now = || monotonic_clock::subscribe_duration(0).into();
        let mut pollables: Vec<_> =
            waits.iter().map(|(handle, _)| io::subscribe(*handle).unwrap_or_else(now)).collect();
        pollables.extend(wake_at.map(|time| monotonic_clock::subscribe_instant(time).into()));
        if let Blocking::ForEvents(has_events) = blocking {
            pollables.push(has_events.clone());
        }
        idle::begin();
        let (ready, signals) = connections::poll_with(&pollables);
        idle::end();
        drop(pollables);

        let mut index = 0..;
        let ended = waits.extract_if(.., |_| index.next().is_some_and(|index| ready.binary_search(&index).is_ok()));
        Some((due(), ended.map(|(_, task)| task).collect(), signals))
    })
}
