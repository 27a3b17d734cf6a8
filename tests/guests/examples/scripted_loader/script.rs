//! Runs one request's steps. A call's error is printed under the request's id, and the script goes on. After its last
//! step a script releases its exchange.

use std::{collections::VecDeque, env, mem};

use scission_runtime_sdk::{
    Request,
    concurrent::exchanges::{self, Exchange, Headers, ReadEnd, WriteState},
};
use wasip2::{
    clocks::monotonic_clock,
    http::{
        outgoing_handler,
        types::{Fields, FutureIncomingResponse, OutgoingRequest, Scheme},
    },
    io::poll::Pollable,
};

use crate::frames;

const CHUNK: usize = 64 << 10;
/// The answer to RFC 6455's example of a key, which the tests' client always sends.
const ACCEPT: &str = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=";

#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Readable,
    Writable,
    Abandoned,
    Pollable,
    ReturnFromRun,
}

pub struct Script {
    pub wait: Option<Wait>,
    id: Exchange,
    /// The exchange that calls name. It is the script's own, until the step `as`.
    target: Exchange,
    steps: VecDeque<String>,
    head: Vec<u8>,
    /// What has been read of the request, which `respond` and `echo` send back.
    body: Vec<u8>,
    is_body_whole: bool,
    headers: Headers,
    /// This comes before `call`, because a pollable must be dropped before its parent.
    pollable: Option<Pollable>,
    call: Option<FutureIncomingResponse>,
}

impl Script {
    pub fn new(request: exchanges::Request) -> Self {
        let (id, head, is_body_whole) = (request.id, request.head.clone(), request.body.is_some());
        let facts = [
            ("x-instance", crate::instance()),
            ("x-exchange", id.to_string()),
            ("x-whole-body", is_body_whole.to_string()),
            ("x-websocket", request.is_websocket.to_string()),
        ];
        let headers = facts.map(|(name, value)| (name.into(), value.into())).into();
        let Request { path, body, .. } = request.into();
        let steps = path.split_once('?').map_or("read&respond", |(_, query)| query).split('&');
        let steps = steps.map(Into::into).collect();
        Self { wait: None, id, target: id, steps, head, body, is_body_whole, headers, pollable: None, call: None }
    }

    pub fn pollable(&self) -> Option<&Pollable> {
        self.pollable.as_ref()
    }

    /// Notes that the caller has gone, and returns whether that ends the script's wait.
    pub fn abandon(&mut self) -> bool {
        self.steps.retain(|step| step != "await-abandoned");
        self.wait != Some(Wait::Pollable)
    }

    /// Runs steps until one has to wait. Returns none once the script has ended.
    pub fn advance(&mut self) -> Option<Wait> {
        exchanges::work_on(self.id);
        self.pollable = None;
        if let Some(Some(Ok(Err(error)))) = self.call.take().map(|call| call.get()) {
            println!("gate: {error:?}");
        }
        while let Some(step) = self.steps.pop_front() {
            if step == "keep" {
                return None;
            }
            self.wait = self.perform(&step);
            if self.wait.is_some() {
                return self.wait;
            }
        }
        exchanges::release(self.id);
        None
    }

    fn perform(&mut self, step: &str) -> Option<Wait> {
        let (verb, text) = step.split_once('=').unwrap_or((step, ""));
        let (id, number) = (self.target, || text.parse::<usize>().expect("a number"));
        let status = text.parse().unwrap_or(200);
        let report = |result: Result<(), String>| result.unwrap_or_else(|error| println!("{verb}: {error}"));
        match verb {
            "print" => println!("{text}"),
            "work-on" => exchanges::work_on(number() as Exchange),
            "as" => self.target = number() as Exchange,
            "head" => self.body = self.head.clone(),
            "body" => self.body = vec![b'x'; number()],
            "header" => {
                let (name, value) = text.split_once(':').expect("NAME:VALUE");
                self.headers.push((name.into(), value.replace("%0A", "\n").into()));
            }
            "respond" => report(exchanges::respond(id, status, &self.headers, Some(&self.body))),
            "begin" => report(exchanges::respond(id, status, &self.headers, None)),
            "upgrade" => {
                let headers = [&self.headers[..], &[("sec-websocket-accept".into(), ACCEPT.into())]].concat();
                report(exchanges::upgrade(id, &headers));
            }
            "message" => return self.write(&[&[0x81, text.len() as u8], text.as_bytes()].concat()),
            "write" => return self.write(text.as_bytes()),
            "write-body" => return self.write(&self.body),
            "read" => return self.read(step),
            "echo" => return self.echo(step, mem::take),
            "echo-frames" => return self.echo(step, frames::take_unmasked),
            "pour" => return self.pour(number()),
            // This writes so many chunks without waiting for `writable`.
            "flood" => (0..number()).for_each(|_| _ = exchanges::write(id, &[b'x'; CHUNK])),
            "finish" => exchanges::finish(id),
            "fail" => exchanges::fail(id, text),
            "release" => exchanges::release(id),
            "sleep" => return self.wait_for(monotonic_clock::subscribe_duration(number() as u64 * 1_000_000)),
            "gate" => return self.call_gate(),
            "await-abandoned" => return self.repeat(step, Some(Wait::Abandoned)),
            "spin" => {
                let end = text.parse().map_or(u64::MAX, |millis: u64| monotonic_clock::now() + millis * 1_000_000);
                while monotonic_clock::now() < end {}
            }
            "allocate" => mem::forget(std::hint::black_box(vec![1_u8; number() << 20])),
            "trap" => std::process::abort(),
            "exit" => std::process::exit(3),
            "return" => return Some(Wait::ReturnFromRun),
            _ => exchanges::fail(id, &format!("there is no step {verb}")),
        }
        None
    }

    fn repeat(&mut self, step: &str, after: Option<Wait>) -> Option<Wait> {
        self.steps.push_front(step.into());
        after
    }

    fn wait_for(&mut self, pollable: Pollable) -> Option<Wait> {
        self.pollable = Some(pollable);
        Some(Wait::Pollable)
    }

    /// Reads the rest of the body.
    fn read(&mut self, step: &str) -> Option<Wait> {
        while !self.is_body_whole || self.target != self.id {
            match exchanges::read(self.target) {
                Ok(bytes) if bytes.is_empty() => return self.repeat(step, Some(Wait::Readable)),
                Ok(bytes) => self.body.extend(bytes),
                Err(ReadEnd::Finished) => break,
                Err(ReadEnd::Broken) => {
                    println!("read: broken");
                    break;
                }
            }
        }
        None
    }

    /// Writes back a streamed body, or a connection's bytes, as they come. `take` chooses what is ready to be sent.
    fn echo(&mut self, step: &str, take: fn(&mut Vec<u8>) -> Vec<u8>) -> Option<Wait> {
        match exchanges::read(self.target) {
            Ok(bytes) if bytes.is_empty() => self.repeat(step, Some(Wait::Readable)),
            Ok(bytes) => {
                self.body.extend(bytes);
                let ready = take(&mut self.body);
                self.repeat(step, ready.chunks(CHUNK).map(|chunk| self.write(chunk)).fold(None, Option::or))
            }
            Err(end) => {
                println!("echo: {}", if end == ReadEnd::Finished { "finished" } else { "broken" });
                None
            }
        }
    }

    /// Writes so many chunks, as fast as the caller reads them.
    fn pour(&mut self, chunks: usize) -> Option<Wait> {
        let rest = format!("pour={}", chunks.checked_sub(1)?);
        self.repeat(&rest, self.write(&[b'x'; CHUNK]))
    }

    fn write(&self, bytes: &[u8]) -> Option<Wait> {
        let state = exchanges::write(self.target, bytes);
        if state == WriteState::Closed {
            println!("write: closed");
        }
        (state == WriteState::Full).then_some(Wait::Writable)
    }

    /// Calls the URL in the variable `GATE`, and waits for the response.
    fn call_gate(&mut self) -> Option<Wait> {
        let (request, url) = (OutgoingRequest::new(Fields::new()), env::var("GATE").expect("a URL"));
        let _ = (
            request.set_scheme(Some(&Scheme::Http)),
            request.set_authority(url.strip_prefix("http://")),
            request.set_path_with_query(Some("/")),
        );
        let pollable = self.call.insert(outgoing_handler::handle(request, None).expect("a valid request")).subscribe();
        self.wait_for(pollable)
    }
}
