//! The event loop, which serves many requests in one instance. Scripts run one at a time, but none holds up the others
//! while it waits for a timer or for its caller.

use std::collections::BTreeMap;

use rhai::FnPtr;
use scission_runtime_sdk::{
    Request, Response,
    concurrent::{
        Abilities, Server,
        exchanges::{self, Event, Exchange, ReadEnd, WriteState},
    },
    export_server,
    wasip2::{
        clocks::monotonic_clock::{self, Instant},
        io::poll::poll,
    },
};

use crate::script::{self, Outcome};

/// A longer body is streamed, in pieces of this size.
const CHUNK: usize = 64 << 10;

/// The exchanges that have not been released, by what they wait for.
#[derive(Default)]
struct EventLoop {
    reading: BTreeMap<Exchange, Request>,
    sleeping: BTreeMap<(Instant, Exchange), FnPtr>,
    /// Each body, and how much of it has been written.
    writing: BTreeMap<Exchange, (Vec<u8>, usize)>,
}

impl Server for EventLoop {
    /// Requests share a script's top-level variables, so they overlap only if the user asks for that.
    fn describe() -> Abilities {
        Abilities { default_requests: 1, serial_reason: None, websockets: false }
    }

    fn run() {
        let (events, mut this) = (exchanges::subscribe(), Self::default());
        loop {
            let timer = this.sleeping.keys().next().map(|(due, _)| monotonic_clock::subscribe_instant(*due));
            poll(&timer.iter().chain([&events]).collect::<Vec<_>>());
            exchanges::take_events().into_iter().for_each(|event| this.receive(event));
            let later = this.sleeping.split_off(&(monotonic_clock::now(), Exchange::MAX));
            for ((_, id), then) in std::mem::replace(&mut this.sleeping, later) {
                this.advance(id, || script::resume(&then));
            }
        }
    }
}

impl EventLoop {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Request(request) if request.body.is_some() => {
                self.advance(request.id, || script::start(request.into()));
            }
            Event::Request(request) => self.read(request.id, request.into()),
            Event::Readable(id) => {
                if let Some(request) = self.reading.remove(&id) {
                    self.read(id, request);
                }
            }
            Event::Writable(id) => {
                if let Some((body, written)) = self.writing.remove(&id) {
                    self.write(id, body, written);
                }
            }
            Event::Abandoned(id) | Event::Cancelled(id) => {
                self.reading.remove(&id);
                self.sleeping.retain(|(_, sleeper), _| *sleeper != id);
                self.writing.remove(&id);
                exchanges::release(id);
            }
        }
    }

    /// Reads what has come of the body, and starts the script once that is all of it.
    fn read(&mut self, id: Exchange, mut request: Request) {
        loop {
            match exchanges::read(id) {
                Ok(bytes) if bytes.is_empty() => return drop(self.reading.insert(id, request)),
                Ok(bytes) => request.body.extend(bytes),
                Err(ReadEnd::Finished) => return self.advance(id, || script::start(request)),
                Err(ReadEnd::Broken) => return fail(id, "the request's body was cut short"),
            }
        }
    }

    /// Runs a request's code until it answers, waits or fails.
    fn advance(&mut self, id: Exchange, code: impl FnOnce() -> Result<Outcome, String>) {
        exchanges::work_on(id);
        match code() {
            Ok(Outcome::Answer(response)) => self.respond(id, response),
            Ok(Outcome::Wait(delay, then)) => {
                self.sleeping.insert((monotonic_clock::now() + delay.as_nanos() as u64, id), then);
            }
            Err(cause) => fail(id, &cause),
        }
    }

    fn respond(&mut self, id: Exchange, Response { status, headers, body, .. }: Response) {
        let is_whole = body.len() <= CHUNK;
        match exchanges::respond(id, status, &headers, is_whole.then_some(&body)) {
            Ok(()) if is_whole => exchanges::release(id),
            Ok(()) => self.write(id, body, 0),
            Err(cause) => fail(id, &cause),
        }
    }

    /// Writes as much of the body as the host has room for.
    fn write(&mut self, id: Exchange, body: Vec<u8>, mut written: usize) {
        while let Some(chunk) = body[written..].chunks(CHUNK).next() {
            written += chunk.len();
            match exchanges::write(id, chunk) {
                WriteState::Open => {}
                WriteState::Full => return drop(self.writing.insert(id, (body, written))),
                WriteState::Closed => break,
            }
        }
        exchanges::finish(id);
        exchanges::release(id);
    }
}

fn fail(id: Exchange, cause: &str) {
    exchanges::fail(id, cause);
    exchanges::release(id);
}

export_server!(EventLoop);
