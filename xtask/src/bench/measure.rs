//! Times requests. A wrong or failed response fails the measurement.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::ScopedJoinHandle,
    time::Instant,
};

use anyhow::{Context, Result, ensure};

use super::process::Process;
use crate::shell::{Run, command};

pub const CONNECTIONS: u32 = 32;

/// Sends one request on a new connection and returns the response body. Fails unless the status is 2xx.
pub fn request(address: &str, method: &str, path: &str, body: &str) -> Result<String> {
    let (status, answer) = send(address, method, path, body)?;
    ensure!((200..300).contains(&status), "{method} {path} was answered with {status} {answer}");
    Ok(answer)
}

/// As `request`, but returns any status with its body.
pub fn send(address: &str, method: &str, path: &str, body: &str) -> Result<(u16, String)> {
    let mut stream = TcpStream::connect(address)?;
    let head = format!(
        "Host: {address}\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
        body.len()
    );
    stream.write_all(format!("{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    let (head, body) = answer.split_once("\r\n\r\n").with_context(|| format!("{method} {path} got no answer"))?;
    let status = head.split(' ').nth(1).context("the answer has no status")?.parse()?;
    let is_chunked = head.to_lowercase().contains("transfer-encoding: chunked");
    // Splitting at CRLF is enough to decode the chunks, because the bodies that are compared contain no CRLF.
    Ok((status, if is_chunked { body.split("\r\n").skip(1).step_by(2).collect() } else { body.into() }))
}

pub fn expect(address: &str, path: &str, expected: &str) -> Result<()> {
    let body = request(address, "GET", path, "")?;
    ensure!(body == expected, "{path} answered {body:?}, not {expected:?}");
    Ok(())
}

/// Waits for a thread's result, and passes on its panic.
pub fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1000.0)
}

pub fn median(runs: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut samples = (0..runs).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[runs / 2])
}

pub struct Load {
    pub per_second: f64,
    pub p99_ms: f64,
}

pub fn under_load(address: &str, path: &str) -> Result<Load> {
    load(address, path, "")
}

pub fn under_posts(address: &str, path: &str, json: &str) -> Result<Load> {
    load(
        address,
        path,
        &format!("wrk.method = 'POST'; wrk.headers['Content-Type'] = 'application/json'; wrk.body = {json:?}"),
    )
}

/// Returns the server's CPU time for each request, which does not depend on how much of a core it gets.
pub fn cpu_micros_per_request(server: &Process, path: &str) -> Result<f64> {
    count_answers(&server.address, path, CONNECTIONS, 1)?;
    let (before, requests) = (server.cpu_ticks()?, count_answers(&server.address, path, CONNECTIONS, 8)?);
    Ok((server.cpu_ticks()? - before) as f64 * 10_000.0 / requests)
}

/// Returns how many requests were answered in so many seconds.
pub fn count_answers(address: &str, path: &str, connections: u32, seconds: u32) -> Result<f64> {
    let report = wrk(address, path, "", &[], connections, seconds)?;
    let requests = report.lines().find_map(|line| line.trim().split_once(" requests in")?.0.parse().ok());
    requests.context("wrk's report is incomplete")
}

/// Returns the requests per second of one run, with no warm-up. `flags` are for wrk.
pub fn rate(address: &str, path: &str, flags: &[&str], connections: u32, seconds: u32) -> Result<f64> {
    Ok(field(&wrk(address, path, "", flags, connections, seconds)?, "Requests/sec:")?.parse()?)
}

fn field<'a>(report: &'a str, label: &str) -> Result<&'a str> {
    report.lines().find_map(|line| line.trim().strip_prefix(label)).map(str::trim).context("wrk's report is incomplete")
}

/// Returns wrk's report. `setup` is a Lua script for it.
fn wrk(address: &str, path: &str, setup: &str, flags: &[&str], connections: u32, seconds: u32) -> Result<String> {
    let script = tempfile::NamedTempFile::new()?;
    std::fs::write(&script, setup)?;
    let line = format!(
        "wrk --threads 1 --connections {connections} --latency --duration {seconds}s http://{address}{path} --script"
    );
    let report = command(&line).arg(script.path()).args(flags).read()?;
    ensure!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "some requests failed:\n{report}");
    Ok(report)
}

/// Measures after a shorter run that warms up JIT compilers.
fn load(address: &str, path: &str, setup: &str) -> Result<Load> {
    let run = |seconds| wrk(address, path, setup, &[], CONNECTIONS, seconds);
    let report = run(3).and_then(|_| run(10))?;
    let p99 = field(&report, "99%")?;
    let digits = p99.trim_end_matches(char::is_alphabetic);
    let scale = match &p99[digits.len()..] {
        "us" => 0.001,
        "ms" => 1.0,
        _ => 1000.0,
    };
    Ok(Load { per_second: field(&report, "Requests/sec:")?.parse()?, p99_ms: digits.parse::<f64>()? * scale })
}

pub fn print_ratio(what: &str, ratio: f64, target: &str, is_met: bool) {
    println!("{what}: {ratio:.2}× (target: {target}; {})", if is_met { "met" } else { "MISSED" });
}
