//! The nodejs environment's loader: QuickJS, under Fission's Node contract. Rust supplies module
//! loading, the event loop and I/O; what users' code sees is built on those in `library/`.

mod codec;
mod crypto;
mod engine;
mod entry;
mod event_loop;
mod exchange;
mod files;
mod io;
mod load_error;
mod modules;
mod native;
mod outgoing;
mod package;
mod url;
mod values;
mod zlib;

use scission_runtime_sdk::{Diagnostic, Loader, export_loader};
use wasip2::http::types::{IncomingRequest, ResponseOutparam};

struct JavaScript;

impl Loader for JavaScript {
    fn warm_up() -> bool {
        engine::context().is_ok()
    }

    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>> {
        engine::load(entry_point).map_err(|diagnostic| vec![diagnostic])
    }

    fn handle(request: IncomingRequest, response: ResponseOutparam) {
        engine::serve(request, response);
    }
}

export_loader!(JavaScript);
