//! Driving tests/fixtures/probe.js, a program that listens and does what it is told, as the function `f`.

use std::{
    io::{BufRead, BufReader},
    time::Duration,
};

use serde_json::Value;

use super::{Answer, Message, Tenant, WebSocket, eventually, http::agent};

pub const SOURCE: &str = include_str!("../../fixtures/probe.js");

/// Deploys the probe and opens a WebSocket to it. On a loaded machine, requests may spread over several instances,
/// but they stay on one that holds a WebSocket.
#[track_caller]
pub fn deploy_and_connect(t: &Tenant, flags: &str) -> WebSocket {
    t.deploy("f", SOURCE, flags);
    connect(t)
}

#[track_caller]
pub fn connect(t: &Tenant) -> WebSocket {
    WebSocket::connect(&t.url("/f"))
}

/// Has the probe follow some steps, in a request with the given id.
#[track_caller]
pub fn send(t: &Tenant, id: &str, steps: &str) -> Answer {
    t.send("GET", &format!("/f?do={steps}"), &[("x-fission-request-id", id)], ())
}

/// Returns the id of the instance that gave a successful answer.
#[track_caller]
pub fn instance_of(answer: &Answer) -> String {
    assert_eq!(answer.status, 200, "{}", answer.text);
    answer.json()["instance"].as_str().unwrap().into()
}

/// Starts a streamed response, and returns the rest of it once its first line has come.
#[track_caller]
pub fn begin_stream(t: &Tenant, id: &str, steps: &str) -> impl BufRead + use<> {
    let response = agent().get(t.url(&format!("/f?do=begin,{steps}"))).header("x-fission-request-id", id).call();
    let mut body = BufReader::new(response.unwrap().into_body().into_reader());
    assert_eq!((&mut body).lines().next().unwrap().unwrap(), "begun");
    body
}

/// Reads the answer that ends a streamed response.
#[track_caller]
pub fn finish_stream(stream: impl BufRead) -> Value {
    serde_json::from_reader(stream).unwrap()
}

/// Reads a streamed response, which the server must end in a way that shows it to be incomplete.
#[track_caller]
pub fn assert_is_cut_short(stream: impl BufRead) {
    let error = ureq::Error::from(std::io::read_to_string(stream).expect_err("the response ended as if complete"));
    assert!(!matches!(error, ureq::Error::Timeout(_)), "the response never ended");
}

/// Keeps a WebSocket busy until it is closed, and returns the code.
#[track_caller]
pub fn chat_until_closed(socket: &mut WebSocket) -> u16 {
    let mut code = None;
    eventually("the WebSocket is closed", || {
        // This fails if the connection has just been closed.
        let _ = socket.send_frame(0x81, b"busy");
        match socket.receive() {
            Message::Close(given, _) => code = Some(given),
            echo => assert_eq!(echo, Message::Text("busy".into())),
        }
        code.is_some()
    });
    code.unwrap()
}

/// Waits until the probe has stopped writing for want of room, and returns how many bytes it has written.
#[track_caller]
pub fn await_backpressure(t: &Tenant) -> u64 {
    let mut last = 0;
    eventually("the writer waits", || {
        std::thread::sleep(Duration::from_millis(200));
        let blocks = t.get("/f?do=blocksWritten").json()["blocksWritten"].as_u64().unwrap();
        std::mem::replace(&mut last, blocks) == blocks && blocks > 0
    });
    last * 60_000
}

/// Returns the request id and the text of each line in the log.
#[track_caller]
pub fn log(t: &Tenant) -> Vec<(String, String)> {
    let parse = |line| {
        let line: Value = serde_json::from_str(line).unwrap();
        ["requestId", "text"].map(|field| line[field].as_str().unwrap().to_owned()).into()
    };
    t.run("fn log --name f --recordcount 0 -o json").lines().map(parse).collect()
}

/// Returns what has been logged under a request's id.
#[track_caller]
pub fn log_of(t: &Tenant, id: &str) -> String {
    log(t).into_iter().filter(|line| line.0 == id).map(|line| line.1).collect::<Vec<_>>().join("\n")
}

#[track_caller]
pub fn await_log(t: &Tenant, id: &str, part: &str) {
    eventually(&format!("{part:?} is logged under {id:?}"), || log_of(t, id).contains(part));
}
