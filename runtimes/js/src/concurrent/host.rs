//! The host's `exchanges`, by the ids that JavaScript knows. Those continue from the last request that was served serially,
//! whose leftover code must not reach a later one.

pub use self::exchanges::{Event, Request, WriteState, subscribe};
use self::scission::concurrent::exchanges::{self, ReadEnd};
use crate::{JavaScript, exchange::last_serial_id, headers::Entries, io::ReadError};

#[allow(unsafe_code, reason = "generated bindings")]
mod bindings {
    wit_bindgen::generate!({
        world: "concurrent",
        path: "../sdk/wit-concurrent",
        with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
    });

    use super::JavaScript;
    export!(JavaScript);
}

pub use bindings::exports::scission::concurrent::server::Abilities;
use bindings::{exports::scission::concurrent::server, scission};

impl server::Guest for JavaScript {
    fn describe() -> Abilities {
        super::describe()
    }

    fn run() {
        super::run();
    }
}

fn to_host(id: u32) -> u32 {
    id.saturating_sub(last_serial_id())
}

pub fn take_events() -> Vec<Event> {
    let mut events = exchanges::take_events();
    for event in &mut events {
        let (Event::Request(Request { id, .. })
        | Event::Readable(id)
        | Event::Writable(id)
        | Event::Abandoned(id)
        | Event::Cancelled(id)) = event;
        *id += last_serial_id();
    }
    events
}

pub fn work_on(id: u32) {
    exchanges::work_on(to_host(id));
}

/// Returns `None` at the end of the input.
pub fn read(id: u32) -> Result<Option<Vec<u8>>, ReadError> {
    match exchanges::read(to_host(id)) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(ReadEnd::Finished) => Ok(None),
        Err(ReadEnd::Broken) => Err(ReadError::CutShort),
    }
}

pub fn respond(id: u32, status: u16, headers: &Entries, body: Option<&[u8]>) -> Result<(), String> {
    exchanges::respond(to_host(id), status, headers, body)
}

pub fn upgrade(id: u32, headers: &Entries) -> Result<(), String> {
    exchanges::upgrade(to_host(id), headers)
}

pub fn write(id: u32, bytes: &[u8]) -> WriteState {
    exchanges::write(to_host(id), bytes)
}

pub fn finish(id: u32) {
    exchanges::finish(to_host(id));
}

pub fn fail(id: u32, cause: &str) {
    exchanges::fail(to_host(id), cause);
}

pub fn release(id: u32) {
    exchanges::release(to_host(id));
}
