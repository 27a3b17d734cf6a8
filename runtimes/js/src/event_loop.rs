//! The event loop. It runs only while the function is loading or handling a request. Timers and I/O that are still
//! pending continue when the next request arrives.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
};

use rquickjs::{Ctx, Error, Function, Persistent, Result, Value};
use wasip2::{clocks::monotonic_clock, io::poll::poll};

use crate::{async_context, engine::hook, exchange, io};

struct Task {
    callback: Persistent<Function<'static>>,
    context: Persistent<Value<'static>>,
}

impl Task {
    fn run(self, ctx: &Ctx<'_>) {
        let Ok(context) = self.context.restore(ctx) else { return };
        async_context::within(context, || {
            // An exception fails the current request only if that request started the task.
            let exchange = if async_context::leftover_origin(ctx).is_some() { 0 } else { exchange::current_id() };
            report_to(
                "uncaughtException",
                ctx,
                exchange,
                self.callback.restore(ctx).and_then(|callback| callback.call(())),
            );
        });
    }
}

#[derive(Default)]
struct Pending {
    last_id: u32,
    /// Timers by deadline and id. The flag says whether the timer keeps the event loop running.
    timers: BTreeMap<(u64, u32), (Task, bool)>,
    deadlines: BTreeMap<u32, u64>,
    /// Tasks that wait for I/O, each with its handle.
    waits: Vec<(u32, Task)>,
    ticks: VecDeque<Task>,
    /// Unhandled rejections, each as the promise, its reason, and the async context in which it was rejected.
    rejections: Vec<[Persistent<Value<'static>>; 3]>,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
    static REJECTIONS_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

fn task(callback: Function<'_>) -> Task {
    let ctx = callback.ctx().clone();
    let context = Persistent::save(&ctx, async_context::current(ctx.clone()));
    Task { callback: Persistent::save(&ctx, callback), context }
}

pub fn start_timer(callback: Function<'_>, milliseconds: f64) -> u32 {
    let deadline = monotonic_clock::now().saturating_add((milliseconds * 1e6) as u64);
    PENDING.with_borrow_mut(|pending| {
        pending.last_id = pending.last_id.wrapping_add(1);
        pending.timers.insert((deadline, pending.last_id), (task(callback), true));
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

/// Calls back once, when the handle is ready or closed.
pub fn wait(handle: u32, callback: Function<'_>) {
    PENDING.with_borrow_mut(|pending| pending.waits.push((handle, task(callback))));
}

/// As in Node, ticks run before promises' jobs, but never between them.
pub fn next_tick(callback: Function<'_>) {
    PENDING.with_borrow_mut(|pending| pending.ticks.push_back(task(callback)));
}

pub fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let promise = Persistent::save(&ctx, promise);
    PENDING.with_borrow_mut(|pending| match is_handled {
        true => pending.rejections.retain(|[rejected, ..]| *rejected != promise),
        false if REJECTIONS_EXPECTED.get() => {}
        false => {
            let context = Persistent::save(&ctx, async_context::current(ctx.clone()));
            pending.rejections.push([promise, Persistent::save(&ctx, reason), context]);
        }
    });
}

/// Runs `work` without logging unhandled rejections, because the caller reports the failure itself.
pub fn expect_rejections<T>(work: impl FnOnce() -> T) -> T {
    let before = REJECTIONS_EXPECTED.replace(true);
    let result = work();
    REJECTIONS_EXPECTED.set(before);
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
            tick.run(ctx);
        }
        while ctx.drain_jobs().is_err() {
            report_to("uncaughtException", ctx, exchange::current_id(), Err(Error::Exception));
        }
        if PENDING.with_borrow(|pending| !pending.ticks.is_empty()) {
            continue;
        }
        let rejections = PENDING.with_borrow_mut(|pending| std::mem::take(&mut pending.rejections));
        if rejections.is_empty() {
            return;
        }
        for [promise, reason, context] in rejections {
            let log = || hook(ctx, "unhandledRejection")?.call((reason.restore(ctx)?, promise.restore(ctx)?));
            let logged = context.restore(ctx).and_then(|context| async_context::within(context, log));
            report(ctx, 0, logged);
        }
    }
}

/// Runs the event loop until `is_done` returns true, or until there is nothing left to wait for.
pub fn run_until(ctx: &Ctx<'_>, is_done: impl Fn() -> bool) {
    run_microtasks(ctx);
    while !is_done() {
        let Some(ready) = next_ready(Blocking::Yes) else { return };
        run_tasks(ctx, ready);
    }
}

/// Runs the timers that fell due, and the I/O that became ready, while the instance was idle.
pub fn catch_up(ctx: &Ctx<'_>) {
    if let Some(ready) = next_ready(Blocking::No) {
        run_tasks(ctx, ready);
    }
}

/// The ids of timers that are due, and the tasks whose handles are ready.
type Ready = (Vec<u32>, Vec<Task>);

fn run_tasks(ctx: &Ctx<'_>, (timers, waits): Ready) {
    // A timer's callback may cancel another timer that is due in the same iteration.
    for task in timers.into_iter().filter_map(take_timer).chain(waits) {
        task.run(ctx);
        run_microtasks(ctx);
    }
}

#[derive(Clone, Copy)]
enum Blocking {
    Yes,
    No,
}

/// Returns `None` if there is nothing to wait for.
fn next_ready(blocking: Blocking) -> Option<Ready> {
    PENDING.with_borrow_mut(|Pending { timers, waits, .. }| {
        let due = || timers.range(..=(monotonic_clock::now(), u32::MAX)).map(|((_, id), _)| *id).collect();
        let wake_at = match blocking {
            Blocking::No if waits.is_empty() => return (!timers.is_empty()).then(|| (due(), Vec::new())),
            Blocking::No => Some(0),
            Blocking::Yes if waits.is_empty() && !timers.values().any(|(_, held)| *held) => return None,
            Blocking::Yes => timers.keys().next().map(|(deadline, _)| *deadline),
        };
        let now = || monotonic_clock::subscribe_duration(0);
        let mut pollables: Vec<_> =
            waits.iter().map(|(handle, _)| io::subscribe(*handle).unwrap_or_else(now)).collect();
        pollables.extend(wake_at.map(monotonic_clock::subscribe_instant));
        let ready = poll(&pollables.iter().collect::<Vec<_>>());
        drop(pollables);

        let mut index = 0..;
        let woken = waits.extract_if(.., |_| index.next().is_some_and(|index| ready.contains(&index)));
        Some((due(), woken.map(|(_, task)| task).collect()))
    })
}
