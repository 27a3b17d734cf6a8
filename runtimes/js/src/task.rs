//! A callback that the event loop holds, with the async context in which it will run.

use rquickjs::{Ctx, Function, Persistent, Result, Value, function::IntoArgs};

use crate::{async_context, concurrent};

#[derive(Clone)]
pub struct Task {
    callback: Persistent<Function<'static>>,
    context: Persistent<Value<'static>>,
    /// The concurrent exchange that the context belongs to, or 0.
    exchange: u32,
}

impl Task {
    /// The task takes the current context.
    pub fn new(callback: Function<'_>) -> Self {
        let ctx = callback.ctx().clone();
        let context = async_context::current(ctx.clone());
        let exchange = if concurrent::is_running() { async_context::exchange_of(&context) } else { 0 };
        Self { callback: Persistent::save(&ctx, callback), context: Persistent::save(&ctx, context), exchange }
    }

    pub fn move_to(&mut self, context: Value<'_>) {
        self.exchange = async_context::exchange_of(&context);
        self.context = Persistent::save(&context.ctx().clone(), context);
    }

    pub fn exchange(&self) -> u32 {
        self.exchange
    }

    pub fn is_of_current_request(&self, ctx: &Ctx<'_>) -> bool {
        let context = self.context.clone().restore(ctx);
        context.is_ok_and(|context| async_context::within(context, || async_context::leftover_origin(ctx).is_none()))
    }

    /// Calls the callback. If that fails, calls `on_failure` in the same context.
    pub fn run<'js>(self, ctx: &Ctx<'js>, arguments: impl IntoArgs<'js>, on_failure: impl FnOnce(Result<()>)) {
        let Ok(context) = self.context.restore(ctx) else { return };
        async_context::within(context, || {
            let result = self.callback.restore(ctx).and_then(|callback| callback.call(arguments));
            if result.is_err() {
                on_failure(result);
            }
        });
    }
}
