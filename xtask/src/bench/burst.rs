//! Sends many requests at once, each of which waits for a second, and watches the server meanwhile.

use std::{
    collections::HashSet,
    sync::Barrier,
    thread::{scope, sleep},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    measure::{join, send},
    process::Process,
};

pub const REQUESTS: usize = 500;
const WAIT_MS: u32 = 1000;
/// Reading a server's memory use delays it a little. Ten samples in each wait still find the peak.
const SAMPLING: Duration = Duration::from_millis(100);

pub struct Burst {
    /// How far the server's memory rose above what it used after one request.
    pub added_mib: f64,
    pub refused: usize,
    /// How many instances answered.
    pub instances: usize,
    /// The latencies of the requests that were not refused.
    pub p50_ms: f64,
    pub p99_ms: f64,
}

struct Answer {
    instance: String,
    latency_ms: f64,
}

/// Measures the first burst that the server gets, so its latencies include the starting of instances. `observe` is
/// called whenever the memory is sampled.
pub fn measure(server: &Process, path: &str, mut observe: impl FnMut() -> Result<()>) -> Result<Burst> {
    ask(&server.address, path, REQUESTS, 0)?.context("the first request was refused")?;
    server.await_idleness()?;
    let (before, start) = (server.memory_mib()?, &Barrier::new(REQUESTS));
    let mut peak = before;
    let answers = scope(|scope| {
        let caller = |number| {
            scope.spawn(move || {
                start.wait();
                ask(&server.address, path, number, WAIT_MS)
            })
        };
        let callers: Vec<_> = (0..REQUESTS).map(caller).collect();
        while !callers.iter().all(|caller| caller.is_finished()) {
            sleep(SAMPLING);
            peak = peak.max(server.memory_mib()?);
            observe()?;
        }
        callers.into_iter().map(join).filter_map(Result::transpose).collect::<Result<Vec<_>>>()
    })?;
    ensure!(!answers.is_empty(), "every request to {path} was refused");
    let mut latencies: Vec<_> = answers.iter().map(|answer| answer.latency_ms).collect();
    latencies.sort_by(f64::total_cmp);
    Ok(Burst {
        added_mib: peak - before,
        refused: REQUESTS - answers.len(),
        instances: answers.iter().map(|answer| &answer.instance).collect::<HashSet<_>>().len(),
        p50_ms: latencies[latencies.len() / 2],
        p99_ms: latencies[latencies.len() * 99 / 100],
    })
}

/// Returns nothing if the request is refused. Any other failure, or another request's answer, is an error.
fn ask(address: &str, path: &str, number: usize, wait_ms: u32) -> Result<Option<Answer>> {
    let (began, path) = (Instant::now(), format!("{path}?number={number}&ms={wait_ms}"));
    let (status, body) = send(address, "GET", &path, "")?;
    let latency_ms = began.elapsed().as_secs_f64() * 1000.0;
    if status == 429 {
        return Ok(None);
    }
    let fields: Value = serde_json::from_str(&body).unwrap_or_default();
    let instance = fields["instance"].as_str().filter(|_| status == 200 && fields["number"] == number);
    let instance = instance.with_context(|| format!("{path} was answered with {status} {body}"))?.into();
    Ok(Some(Answer { instance, latency_ms }))
}
