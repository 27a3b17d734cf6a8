//! The async context: what follows a piece of work through promises, timers and I/O. The engine carries it across promises
//! (see `engine/async-context.sed`), and the event loop across the rest.
//!
//! It holds the work's origin, and the stores of `AsyncLocalStorage`. The origin is undefined if loading started the work.
//! For a request it is the head, or in a concurrent instance an object with the head and the exchange's id. With no stores
//! the context is the origin itself, so that a serial request need allocate nothing; otherwise it is an array of the two.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use std::cell::RefCell;

use rquickjs::{Array, Ctx, Object, Persistent, Result, Value, atom::PredefinedAtom, qjs};

use crate::concurrent;

/// The keys of a concurrent origin. The engine need not look up these names.
const ID: PredefinedAtom = PredefinedAtom::Name;
const HEAD: PredefinedAtom = PredefinedAtom::Value;

thread_local! {
    /// The stores that the function entered while it loaded, if it did.
    static INITIAL_STORES: RefCell<Option<Persistent<Value<'static>>>> = const { RefCell::new(None) };
    /// The origin of the request being served, or of the last one. There is none while the function loads.
    static SERVED: RefCell<Option<Persistent<Value<'static>>>> = const { RefCell::new(None) };
}

unsafe extern "C" {
    /// Returns a new reference.
    fn scission_get_async_context(ctx: *mut qjs::JSContext) -> qjs::JSValue;
    /// Takes over the reference to `next`, and gives up its own to the value that it returns.
    fn scission_swap_async_context(next: qjs::JSValue) -> qjs::JSValue;
}

pub fn current(ctx: Ctx<'_>) -> Value<'_> {
    // SAFETY: an instance has one runtime, so the value is this context's; and the reference is ours.
    unsafe { Value::from_raw(ctx.clone(), scission_get_async_context(ctx.as_raw().as_ptr())) }
}

/// Makes `next` the current context, and returns the one that it replaces.
pub fn swap(next: Value<'_>) -> Value<'_> {
    let ctx = next.ctx().clone();
    // SAFETY: as above. The engine gets a reference of its own, since `next` drops ours.
    unsafe {
        let given = qjs::JS_DupValue(ctx.as_raw().as_ptr(), next.as_raw());
        Value::from_raw(ctx, scission_swap_async_context(given))
    }
}

fn join<'js>(origin: Value<'js>, stores: Value<'js>) -> Result<Value<'js>> {
    if stores.is_undefined() {
        return Ok(origin);
    }
    let pair = Array::new(origin.ctx().clone())?;
    pair.set(0, origin)?;
    pair.set(1, stores)?;
    Ok(pair.into_value())
}

/// Returns a context's origin and stores.
fn split<'js>(context: &Value<'js>) -> Result<(Value<'js>, Value<'js>)> {
    match context.as_array() {
        Some(pair) => Ok((pair.get(0)?, pair.get(1)?)),
        None => Ok((context.clone(), Value::new_undefined(context.ctx().clone()))),
    }
}

fn parts<'js>(ctx: &Ctx<'js>) -> Result<(Value<'js>, Value<'js>)> {
    split(&current(ctx.clone()))
}

pub fn origin<'js>(ctx: &Ctx<'js>) -> Result<Value<'js>> {
    Ok(parts(ctx)?.0)
}

pub fn stores(ctx: Ctx<'_>) -> Result<Value<'_>> {
    Ok(parts(&ctx)?.1)
}

/// Replaces the current context's stores, and returns the earlier ones.
pub fn swap_stores(next: Value<'_>) -> Result<Value<'_>> {
    let (origin, earlier) = parts(next.ctx())?;
    swap(join(origin, next)?);
    Ok(earlier)
}

/// Returns to a context that `current` gave, and returns the one that it replaces. The origin stays unless that context is a
/// concurrent exchange's, so that a callback that was bound while loading works for the request that calls it.
pub fn resume(context: Value<'_>) -> Result<Value<'_>> {
    if exchange_of(&context) != 0 {
        return Ok(swap(context));
    }
    Ok(swap(join(origin(context.ctx())?, split(&context)?.1)?))
}

/// As `swap_stores`, for stores that are entered for good. Those entered while loading are where every request starts.
pub fn enter_stores(next: Value<'_>) -> Result<()> {
    if SERVED.with_borrow(Option::is_none) && !concurrent::is_running() {
        INITIAL_STORES.set(Some(Persistent::save(next.ctx(), next.clone())));
    }
    swap_stores(next).map(drop)
}

/// Returns the context in which a request starts. It holds nothing of any earlier request.
pub fn begin_request(head: Value<'_>) -> Result<Value<'_>> {
    let ctx = head.ctx().clone();
    SERVED.set(Some(Persistent::save(&ctx, head.clone())));
    with_initial_stores(head)
}

/// Returns the context in which the request that is being served started.
pub fn of_served_request<'js>(ctx: &Ctx<'js>) -> Option<Value<'js>> {
    with_initial_stores(SERVED.with_borrow(Clone::clone)?.restore(ctx).ok()?).ok()
}

/// Returns the context in which a request with this origin starts.
pub fn with_initial_stores(origin: Value<'_>) -> Result<Value<'_>> {
    let ctx = origin.ctx().clone();
    match INITIAL_STORES.with_borrow(Clone::clone) {
        Some(stores) => join(origin, stores.restore(&ctx)?),
        None => Ok(origin),
    }
}

pub fn concurrent_origin<'js>(ctx: &Ctx<'js>, id: u32, head: Option<rquickjs::String<'js>>) -> Result<Value<'js>> {
    let origin = Object::new(ctx.clone())?;
    origin.set(ID, id)?;
    origin.set(HEAD, head)?;
    Ok(origin.into_value())
}

/// Returns the id of the concurrent exchange that a context belongs to, or 0.
pub fn exchange_of(context: &Value<'_>) -> u32 {
    split(context).ok().and_then(|(origin, _)| origin.as_object()?.get(ID).ok()).unwrap_or(0)
}

pub fn exchange(ctx: &Ctx<'_>) -> u32 {
    exchange_of(&current(ctx.clone()))
}

/// Returns the head of the request that the running code serves.
pub fn head(ctx: Ctx<'_>) -> Result<Option<Value<'_>>> {
    match concurrent::is_running() {
        true => origin(&ctx)?.as_object().map(|origin| origin.get(HEAD)).transpose(),
        false => SERVED.with_borrow(Clone::clone).map(|head| head.restore(&ctx)).transpose(),
    }
}

/// In a serial instance, returns the origin of the running work if that is left over, from an earlier request or from loading.
pub fn leftover_origin<'js>(ctx: &Ctx<'js>) -> Option<Value<'js>> {
    let served = SERVED.with_borrow(Clone::clone).filter(|_| !concurrent::is_running())?.restore(ctx).ok()?;
    origin(ctx).ok().filter(|origin| *origin != served)
}

/// Runs promises' jobs until none is left. `report` runs in the context of a job that has thrown.
pub fn run_jobs(ctx: &Ctx<'_>, report: impl Fn(Result<()>)) {
    // SAFETY: the context is alive, and so is its runtime.
    while unsafe { qjs::JS_IsJobPending(qjs::JS_GetRuntime(ctx.as_raw().as_ptr())) } {
        // A job that throws leaves its own context current, and `within` undoes that.
        within(current(ctx.clone()), || {
            if let Err(error) = ctx.drain_jobs() {
                report(error.into_value(ctx).and_then(|thrown| Err(ctx.throw(thrown))));
            }
        });
    }
}

/// Runs `work` in the context, and then restores the earlier one, whatever `work` has entered meanwhile.
pub fn within<T>(context: Value<'_>, work: impl FnOnce() -> T) -> T {
    let outer = swap(context);
    let result = work();
    swap(outer);
    result
}
