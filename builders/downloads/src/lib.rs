//! Downloads many files concurrently over `wasi:http`, and retries transient failures.

use std::{io::Read, time::Duration};

use flate2::read::GzDecoder;
use wasip2::{
    clocks::monotonic_clock::{self, Instant},
    http::{
        outgoing_handler,
        types::{ErrorCode, Fields, FutureIncomingResponse, IncomingBody, IncomingResponse, OutgoingRequest, Scheme},
    },
    io::{
        poll::{Pollable, poll},
        streams::{InputStream, StreamError},
    },
};

/// The number of concurrent downloads, which is about the same as npm's.
const CONCURRENCY: usize = 16;
const RETRY_PAUSES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(3)];
/// The longest wait before a retry, even if `Retry-After` asks for more.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const READ_BYTES: u64 = 1 << 20;

/// Validates a completed download. The error says what is wrong with it.
pub type Check = Box<dyn Fn(&[u8]) -> Result<(), String>>;

pub struct Request {
    /// The URLs to try, in order. The next one is used only if the file is missing from the previous one.
    pub urls: Vec<String>,
    pub accept: &'static str,
    /// The listing that links to the file. The host needs it to allow a file that lies beside a registry's URL.
    pub referer: Option<String>,
    pub is_compressible: bool,
    pub check: Option<Check>,
}

#[derive(Clone)]
pub struct Fault {
    /// Whether the file does not exist, as opposed to the download having failed.
    pub is_missing: bool,
    pub message: String,
}

/// Lets a caller report a missing file with its own explanation.
impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { is_missing: true, message }
    }
}

enum Failure {
    Missing(String),
    Transient(String, Option<Duration>),
    Permanent(String),
}

enum Stage {
    Waiting(Instant),
    Sent(FutureIncomingResponse),
    /// A stream must be dropped before its body.
    Reading {
        stream: InputStream,
        _body: IncomingBody,
        is_gzipped: bool,
    },
}

struct Transfer<K> {
    key: K,
    request: Request,
    url: usize,
    retries: usize,
    stage: Stage,
    bytes: Vec<u8>,
}

/// Runs all the requests, and calls `finished` as each one ends, in any order. Stops when `finished` returns an error.
pub fn all<K, E>(
    requests: Vec<(K, Request)>,
    mut finished: impl FnMut(K, Result<Vec<u8>, Fault>) -> Result<(), E>,
) -> Result<(), E> {
    let start =
        |(key, request)| Transfer { key, request, url: 0, retries: 0, stage: Stage::Waiting(0), bytes: Vec::new() };
    let (mut queued, mut active) = (requests.into_iter().map(start), Vec::new());
    loop {
        active.extend(queued.by_ref().take(CONCURRENCY - active.len()));
        if active.is_empty() {
            return Ok(());
        }
        let pollables: Vec<_> = active.iter().map(Transfer::subscribe).collect();
        let mut ready = poll(&pollables.iter().collect::<Vec<_>>());
        drop(pollables);
        ready.sort_unstable();
        for index in ready.into_iter().rev().map(|index| index as usize) {
            if let Some(result) = active[index].advance() {
                finished(active.swap_remove(index).key, result)?;
            }
        }
    }
}

impl<K> Transfer<K> {
    fn subscribe(&self) -> Pollable {
        match &self.stage {
            Stage::Waiting(until) => monotonic_clock::subscribe_instant(*until),
            Stage::Sent(response) => response.subscribe(),
            Stage::Reading { stream, .. } => stream.subscribe(),
        }
    }

    fn advance(&mut self) -> Option<Result<Vec<u8>, Fault>> {
        let failure = match self.step() {
            Ok(bytes) => return bytes.map(Ok),
            Err(failure) => failure,
        };
        let (url, tries) = (&self.request.urls[self.url], self.retries + 1);
        let failed = |is_missing, why| Some(Err(Fault { is_missing, message: format!("{url}: {why}") }));
        let pause = match (failure, RETRY_PAUSES.get(self.retries)) {
            (Failure::Missing(_), _) if self.url + 1 < self.request.urls.len() => {
                self.url += 1;
                Duration::ZERO
            }
            (Failure::Transient(why, asked), Some(usual)) => {
                println!("Trying {url} again: {why}");
                self.retries += 1;
                asked.unwrap_or(*usual).min(LONGEST_PAUSE)
            }
            (Failure::Transient(why, _), None) => return failed(false, format!("{why} (tried {tries} times)")),
            (Failure::Missing(why), _) => return failed(true, why),
            (Failure::Permanent(why), _) => return failed(false, why),
        };
        self.bytes.clear();
        self.stage = Stage::Waiting(monotonic_clock::now() + pause.as_nanos() as u64);
        None
    }

    /// Makes as much progress as it can without blocking. Returns the body once it is complete.
    fn step(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        match &self.stage {
            Stage::Waiting(_) => self.stage = Stage::Sent(self.send()?),
            Stage::Sent(response) => {
                if let Some(Ok(response)) = response.get() {
                    self.stage = start_reading(&response.map_err(unanswered)?)?;
                }
            }
            Stage::Reading { stream, is_gzipped, .. } => loop {
                match stream.read(READ_BYTES) {
                    Ok(chunk) if chunk.is_empty() => break,
                    Ok(chunk) => self.bytes.extend(chunk),
                    Err(StreamError::Closed) => return self.finish(*is_gzipped).map(Some),
                    Err(StreamError::LastOperationFailed(_)) => return Err(cut_short()),
                }
            },
        }
        Ok(None)
    }

    fn send(&self) -> Result<FutureIncomingResponse, Failure> {
        let invalid = || Failure::Permanent("the URL is not valid".into());
        let (scheme, rest) = self.request.urls[self.url].split_once("://").ok_or_else(invalid)?;
        let (authority, path) = rest.split_at(rest.find('/').ok_or_else(invalid)?);
        let encoding = if self.request.is_compressible { "gzip" } else { "identity" };
        let headers = [("accept", self.request.accept), ("accept-encoding", encoding), ("user-agent", "scission")];
        let referer = self.request.referer.as_deref().map(|listing| ("referer", listing));
        let headers: Vec<(String, Vec<u8>)> =
            headers.into_iter().chain(referer).map(|(name, value)| (name.into(), value.into())).collect();
        let headers = Fields::from_list(&headers);
        let request = OutgoingRequest::new(headers.map_err(|_| invalid())?);
        request
            .set_scheme(Some(if scheme == "http" { &Scheme::Http } else { &Scheme::Https }))
            .and(request.set_authority(Some(authority)))
            .and(request.set_path_with_query(path.split('#').next()))
            .map_err(|()| invalid())?;
        outgoing_handler::handle(request, None).map_err(unanswered)
    }

    fn finish(&mut self, is_gzipped: bool) -> Result<Vec<u8>, Failure> {
        let mut bytes = std::mem::take(&mut self.bytes);
        // Some servers label a .tgz as gzip-encoded, so decode only if compression was requested.
        if is_gzipped && self.request.is_compressible {
            let mut inflated = Vec::new();
            GzDecoder::new(&bytes[..]).read_to_end(&mut inflated).map_err(|_| cut_short())?;
            bytes = inflated;
        }
        match self.request.check.as_ref().map(|check| check(&bytes)) {
            // Retry once, because a download with no Content-Length can be truncated without an error.
            Some(Err(why)) if self.retries == 0 => Err(Failure::Transient(why, None)),
            Some(Err(why)) => Err(Failure::Permanent(why)),
            _ => Ok(bytes),
        }
    }
}

fn cut_short() -> Failure {
    Failure::Transient("the download was cut short".into(), None)
}

fn unanswered(error: ErrorCode) -> Failure {
    match error {
        ErrorCode::HttpRequestDenied => Failure::Missing("the URL is outside the operator's registries".into()),
        ErrorCode::InternalError(Some(why)) => Failure::Transient(why, None),
        other => Failure::Transient(other.to_string(), None),
    }
}

fn start_reading(response: &IncomingResponse) -> Result<Stage, Failure> {
    let header = |name| String::from_utf8(response.headers().get(name).pop()?).ok();
    let answered = format!("the registry answered {}", response.status());
    match response.status() {
        200 => {}
        404 | 410 => return Err(Failure::Missing(answered)),
        408 | 429 | 500.. => {
            let asked = header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
            return Err(Failure::Transient(answered, asked));
        }
        401 | 403 => {
            return Err(Failure::Permanent(format!("{answered}; the operator sets its credentials with --registries")));
        }
        _ => return Err(Failure::Permanent(answered)),
    }
    let is_gzipped = header("content-encoding").is_some_and(|encoding| encoding == "gzip");
    let body = response.consume().map_err(|()| cut_short())?;
    Ok(Stage::Reading { stream: body.stream().map_err(|()| cut_short())?, _body: body, is_gzipped })
}
