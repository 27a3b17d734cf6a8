//! The nodejs environment's loader: QuickJS, under Fission's Node contract. Rust supplies module
//! loading, the event loop and I/O; what users' code sees is built on those in `library/`.

mod afterwork;
mod async_context;
mod codec;
mod compression;
mod concurrent;
mod crypto;
mod direct;
mod engine;
mod entry;
mod event_loop;
mod exchange;
mod files;
mod headers;
mod idle;
mod intl;
mod io;
mod library;
mod load;
mod load_error;
mod local_time;
mod modules;
mod native;
mod net;
mod outgoing;
mod output;
mod package;
mod passwords;
mod random;
mod ranges;
mod realms;
mod start_script;
mod state;
mod task;
mod types;
mod url;
mod values;
mod wasm;

use scission_runtime_sdk::{Diagnostic, Loader, Request, export_loader};
use wasip2::http::types::{IncomingRequest, ResponseOutparam};

struct JavaScript;

impl Loader for JavaScript {
    fn warm_up() -> bool {
        engine::context().is_ok()
    }

    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>> {
        random::watch_draws(|| load::load(entry_point)).map_err(|diagnostic| vec![diagnostic])
    }

    fn suspend() -> bool {
        if let Some(package) = random::drawn_by_dependency() {
            eprintln!(
                "the function has no snapshot, so each instance loads it afresh: {package} drew secure random bytes while loading, which all instances would share"
            );
            return false;
        }
        engine::load_ahead();
        package::close_files();
        random::forget_seed();
        true
    }

    /// Handles a request from `wasi:http`. The response is sent through `replies`, as it is on the fast path.
    fn handle(request: IncomingRequest, _unused: ResponseOutparam) {
        let mut lines = request.headers().entries();
        let target = request.path_with_query().unwrap_or_else(|| "/".into());
        let host = request.authority().unwrap_or_default();
        lines.insert(0, ("host".into(), host.into()));
        let head = format!("{}\n{target}\n{}", Request::method_of(&request), headers::lines(&lines));
        engine::serve(&head, exchange::Content::Streamed(request));
    }
}

export_loader!(JavaScript);
