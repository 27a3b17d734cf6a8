//! The instance's one QuickJS context, and how it serves a request.

use std::cell::OnceCell;

use rquickjs::{Context, Ctx, Function, Object, Persistent, Runtime, Value, function::IntoArgs, promise::PromiseState};
use scission_js_modules::stack;

use crate::{
    afterwork, async_context, event_loop,
    exchange::{self, Content, response},
    idle, library, modules, native,
};

thread_local! {
    static CONTEXT: OnceCell<Context> = const { OnceCell::new() };
    /// The hooks `dispatch` and `conclude`, which every request calls.
    static SERVING: OnceCell<[Persistent<Function<'static>>; 2]> = const { OnceCell::new() };
    /// What `library/internal/boot.js` exports.
    static HOOKS: OnceCell<Persistent<Object<'static>>> = const { OnceCell::new() };
}

/// One of the library's functions, which `library/internal/boot.js` describes.
pub fn hook<'js>(ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    HOOKS.with(|hooks| hooks.get().cloned()).ok_or(rquickjs::Error::Unknown)?.restore(ctx)?.get(name)
}

/// Returns the QuickJS context, starting the engine on the first call.
pub fn context() -> rquickjs::Result<Context> {
    if let Some(context) = CONTEXT.with(|context| context.get().cloned()) {
        return Ok(context);
    }
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(stack::MAX_BYTES);
    runtime.set_loader(modules::EsModules, modules::EsModules);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(event_loop::track_rejection)));
    let context = Context::full(&runtime)?;
    context.with(|ctx| boot(&ctx))?;
    Ok(CONTEXT.with(|cell| cell.get_or_init(|| context).clone()))
}

fn boot(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    let module = Object::new(ctx.clone())?;
    library::module(ctx, "internal:boot")?.call::<_, ()>((rquickjs::Undefined, rquickjs::Undefined, module.clone()))?;
    let hooks: Object = module.get::<_, Function>("exports")?.call((native::core(ctx)?,))?;
    let serving = [hooks.get("dispatch")?, hooks.get("conclude")?].map(|hook: Function| Persistent::save(ctx, hook));
    SERVING.with(|cell| drop(cell.set(serving)));
    HOOKS.with(|cell| drop(cell.set(Persistent::save(ctx, hooks))));
    Ok(())
}

/// Loads the library modules that most requests need, so that they are part of the snapshot, and collects garbage.
pub fn load_ahead() {
    if let Ok(context) = context() {
        context.with(|ctx| event_loop::report(&ctx, 0, hook(&ctx, "loadAhead").and_then(|hook| hook.call(()))));
        // A collection writes to the whole heap, which an instance would then no longer share with the snapshot. This
        // one puts the next as far off as the engine itself would.
        let runtime = context.runtime();
        runtime.run_gc();
        runtime.set_gc_threshold(runtime.memory_usage().malloc_size as usize / 2 * 3);
    }
}

/// What `dispatch` is told of a request's body.
pub struct Body<'h, 'js> {
    media_type: Option<&'h str>,
    /// JSON is passed as a string, because making a byte array of it costs more than parsing it.
    json: Option<rquickjs::String<'js>>,
}

impl<'h, 'js> Body<'h, 'js> {
    pub fn of(ctx: &Ctx<'js>, head: &'h str, content: &Content) -> Self {
        let media_type = content.media_type(head);
        let json = media_type.filter(|it| *it == "application/json").and_then(|_| content.short_text());
        Self { media_type, json: json.and_then(|text| rquickjs::String::from_str(ctx.clone(), text).ok()) }
    }
}

/// Serves a request of an instance that takes one at a time.
pub fn serve(head: &str, content: Content) {
    idle::end();
    if let Ok(context) = context() {
        context.with(|ctx| {
            let body = Body::of(&ctx, head, &content);
            let id = exchange::begin_serial(content);
            let served = rquickjs::String::from_str(ctx.clone(), head).and_then(|head| {
                let context = async_context::begin_request(head.clone().into_value())?;
                event_loop::catch_up(&ctx);
                async_context::within(context, || {
                    dispatch(&ctx, id, head, body);
                    event_loop::run_until(&ctx, || exchange::is_over(id));
                    if !exchange::is_answered(id) {
                        fail_unanswered(&ctx, id);
                    }
                    afterwork::run(&ctx);
                });
                Ok(())
            });
            event_loop::report(&ctx, id, served);
        });
    }
    exchange::end_serial();
    idle::begin();
}

/// Gives a request to the function.
pub fn dispatch<'js>(ctx: &Ctx<'js>, id: u32, head: rquickjs::String<'js>, body: Body<'_, 'js>) {
    event_loop::report(ctx, id, call(ctx, (id, head, body.media_type, body.json)));
}

pub fn fail_unanswered(ctx: &Ctx<'_>, id: u32) {
    let advice = hook(ctx, "unanswered").and_then(|hook| hook.call(()));
    event_loop::report(ctx, id, advice.map(|cause| response::fail(id, cause)));
}

fn call<'js>(ctx: &Ctx<'js>, arguments: impl IntoArgs<'js>) -> rquickjs::Result<()> {
    let [dispatch, conclude] = SERVING.with(|hooks| hooks.get().cloned()).ok_or(rquickjs::Error::Unknown)?;
    let awaited: Value = dispatch.restore(ctx)?.call(arguments)?;
    if awaited.is_undefined() {
        return Ok(());
    }
    // Most handlers are async, and wait for nothing. `then` would cost as much as the rest of their request.
    match awaited.as_promise().filter(|promise| promise.state() == PromiseState::Resolved) {
        Some(promise) => {
            event_loop::run_until(ctx, || true);
            conclude.restore(ctx)?.call((promise.result::<Value>().transpose()?,))
        }
        None => hook(ctx, "follow")?.call((awaited,)),
    }
}
