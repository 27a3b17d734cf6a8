//! A loader with the contract for many requests. Each request's query is a script of calls to make, such as
//! `?print=a&sleep=50&respond`; `script.rs` has the steps. The function's variables say what `describe` answers.

mod frames;
mod script;

use std::{cell::OnceCell, collections::BTreeMap, env};

use scission_runtime_sdk::{
    Diagnostic, Loader, Request, Response,
    concurrent::{
        Abilities, Server,
        exchanges::{self, Event, Exchange},
    },
    export_loader, export_server,
};
use script::{Script, Wait};
use wasip2::{
    http::types::{IncomingRequest, ResponseOutparam},
    io::poll::poll,
    random::random::get_random_u64,
};

thread_local! {
    static INSTANCE: OnceCell<u64> = const { OnceCell::new() };
}

/// Returns a name for this instance. It is drawn on first use, so that instances from one snapshot differ.
fn instance() -> String {
    INSTANCE.with(|name| name.get_or_init(get_random_u64).to_string())
}

struct Scripted;

impl Loader for Scripted {
    fn specialize(_: &str) -> Result<(), Vec<Diagnostic>> {
        Ok(())
    }

    fn suspend() -> bool {
        true
    }

    fn handle(request: IncomingRequest, outparam: ResponseOutparam) {
        Request::serve(request, outparam, |_| Ok(Response::new(200, "serial").with_header("x-instance", instance())));
    }
}

impl Server for Scripted {
    fn describe() -> Abilities {
        Abilities {
            default_requests: env::var("DEFAULT_REQUESTS").map_or(100, |count| count.parse().expect("a number")),
            serial_reason: env::var("SERIAL_REASON").ok(),
            websockets: env::var("NO_WEBSOCKETS").is_err(),
        }
    }

    fn run() {
        let (events, mut scripts) = (exchanges::subscribe(), BTreeMap::<Exchange, Script>::new());
        loop {
            let others = scripts.iter().filter_map(|(id, script)| Some((*id, script.pollable()?)));
            let (ids, pollables): (Vec<_>, Vec<_>) = [(0, &events)].into_iter().chain(others).unzip();
            let mut woken: Vec<_> = poll(&pollables).into_iter().map(|index| ids[index as usize]).collect();
            woken.extend(exchanges::take_events().into_iter().filter_map(|event| receive(&mut scripts, event)));
            woken.sort_unstable();
            woken.dedup();
            for id in woken {
                let Some(script) = scripts.get_mut(&id) else { continue };
                match script.advance() {
                    None => drop(scripts.remove(&id)),
                    Some(Wait::ReturnFromRun) => return,
                    Some(_) => {}
                }
            }
        }
    }
}

/// Records an event, and returns the exchange whose script can continue because of it.
fn receive(scripts: &mut BTreeMap<Exchange, Script>, event: Event) -> Option<Exchange> {
    let (id, awaited) = match event {
        Event::Request(request) => {
            let id = request.id;
            scripts.insert(id, Script::new(request));
            return Some(id);
        }
        Event::Readable(id) => (id, Wait::Readable),
        Event::Writable(id) => (id, Wait::Writable),
        Event::Abandoned(id) => {
            exchanges::work_on(id);
            println!("abandoned");
            return scripts.get_mut(&id)?.abandon().then_some(id);
        }
        Event::Cancelled(id) => {
            exchanges::work_on(id);
            println!("cancelled");
            scripts.remove(&id);
            exchanges::release(id);
            return None;
        }
    };
    (scripts.get(&id)?.wait == Some(awaited)).then_some(id)
}

export_loader!(Scripted);
export_server!(Scripted);
