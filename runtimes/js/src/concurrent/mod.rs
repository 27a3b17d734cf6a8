//! Serving many requests at once, through `scission:concurrent`. Once `run` has begun, the instance is concurrent for good,
//! and its event loop never stops.

pub mod host;
pub mod release;

use std::{cell::Cell, collections::BTreeMap};

use rquickjs::{Ctx, Result, convert::List};

use self::host::{Abilities, Event, Request};
use crate::{
    async_context,
    engine::{self, hook},
    event_loop,
    exchange::{self, Content, body, response},
    headers, idle,
};

/// What the library says of the function's form.
#[derive(Clone, Copy)]
struct Form {
    default_requests: u32,
    takes_websockets: bool,
    /// If not, the function may ask for a whole body at once, which must not block the other requests.
    streams_bodies: bool,
}

thread_local! {
    static FORM: Cell<Form> =
        const { Cell::new(Form { default_requests: 1, takes_websockets: false, streams_bodies: false }) };
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    /// The exchange that the host was last told of.
    static WORKED_ON: Cell<u32> = const { Cell::new(0) };
}

pub fn is_running() -> bool {
    IS_RUNNING.get()
}

/// Asks once the function has loaded, so that an instance that resumes from a snapshot need run no JavaScript to answer.
pub fn learn_form(ctx: &Ctx<'_>) -> Result<()> {
    let List((default_requests, takes_websockets, streams_bodies)) = hook(ctx, "abilities")?.call(())?;
    FORM.set(Form { default_requests, takes_websockets, streams_bodies });
    Ok(())
}

fn describe() -> Abilities {
    let form = FORM.get();
    Abilities { default_requests: form.default_requests, serial_reason: None, websockets: form.takes_websockets }
}

/// Tells the host whose code is running. Call it before anything that the host may log or trace.
pub fn attribute(ctx: &Ctx<'_>) {
    if is_running() {
        let id = async_context::exchange(ctx);
        if WORKED_ON.replace(id) != id {
            host::work_on(id);
        }
    }
}

fn run() {
    let Ok(context) = engine::context() else { return };
    IS_RUNNING.set(true);
    idle::end();
    let has_events = host::subscribe().into();
    context.with(|ctx| {
        let mut server = Server { ctx: &ctx, uploads: BTreeMap::new() };
        event_loop::catch_up(&ctx);
        loop {
            for event in host::take_events() {
                server.handle(event);
                event_loop::end_task(&ctx);
            }
            event_loop::run_concurrently(&ctx, &has_events);
        }
    });
}

struct Server<'a, 'js> {
    ctx: &'a Ctx<'js>,
    /// The head and the body so far of each request that the function will get once its body is complete.
    uploads: BTreeMap<u32, (Vec<u8>, Vec<u8>)>,
}

impl Server<'_, '_> {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Request(Request { id, head, body, is_websocket }) => match body {
                Some(bytes) => self.start(id, &head, Content::whole(bytes), is_websocket),
                None if is_websocket || FORM.get().streams_bodies => {
                    self.start(id, &head, Content::Arriving, is_websocket);
                }
                None => self.collect(id, head, Vec::new()),
            },
            Event::Readable(id) => match self.uploads.remove(&id) {
                Some((head, bytes)) => self.collect(id, head, bytes),
                None => body::note_readable(id),
            },
            Event::Writable(id) => response::note_writable(id),
            Event::Abandoned(id) | Event::Cancelled(id) if self.uploads.remove(&id).is_some() => host::release(id),
            Event::Abandoned(id) => exchange::disconnect(id),
            Event::Cancelled(id) => {
                exchange::disconnect(id);
                release::now(id);
            }
        }
    }

    fn collect(&mut self, id: u32, head: Vec<u8>, mut bytes: Vec<u8>) {
        loop {
            match host::read(id) {
                Ok(Some(chunk)) if chunk.is_empty() => return drop(self.uploads.insert(id, (head, bytes))),
                Ok(Some(chunk)) => bytes.extend(chunk),
                Ok(None) => return self.start(id, &head, Content::whole(bytes), false),
                Err(_) => {
                    host::fail(id, "the request's body was cut short");
                    return host::release(id);
                }
            }
        }
    }

    fn start(&self, id: u32, head: &[u8], content: Content, is_websocket: bool) {
        let (ctx, head) = (self.ctx, headers::as_latin1(head));
        let body = engine::Body::of(ctx, &head, &content);
        let started = rquickjs::String::from_str(ctx.clone(), &head).and_then(|head| {
            let origin = async_context::concurrent_origin(ctx, id, Some(head.clone()))?;
            exchange::begin_concurrent(id, content, origin.clone());
            async_context::within(async_context::with_initial_stores(origin)?, || match is_websocket {
                true => event_loop::report(ctx, id, hook(ctx, "upgrade").and_then(|hook| hook.call((id, head)))),
                false => engine::dispatch(ctx, id, head, body),
            });
            Ok(())
        });
        if started.is_err() {
            event_loop::report(ctx, id, started);
            release::now(id);
        }
    }
}
