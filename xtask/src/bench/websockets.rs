//! Holds many WebSockets open on a server that echoes, and measures what they cost while they are idle.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use super::{
    measure::{expect, milliseconds},
    process::Process,
};

pub const CONNECTIONS: usize = 5000;
/// Handshakes count as requests, and this many fit in one instance.
const BATCH: usize = 100;
/// The server has this long to finish with the last handshakes.
const SETTLING: Duration = Duration::from_secs(1);
const IDLE: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// The example in section 1.3 of RFC 6455.
const KEY: &str = "dGhlIHNhbXBsZSBub25jZQ==";
const ACCEPT: &str = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=";
const WHOLE_TEXT_MESSAGE: u8 = 0x81;
const MASKED: u8 = 0x80;
const MASK: [u8; 4] = *b"mask";

pub struct IdleConnections {
    pub opening_ms: f64,
    /// How far the server's memory rose above what it used after one plain request.
    pub added_mib: f64,
    /// The server's CPU time while nothing was sent, as a percentage of one core.
    pub cpu_percent: f64,
    /// The time to get an echo on every connection afterwards.
    pub echoing_ms: f64,
}

pub fn measure(server: &Process, path: &str) -> Result<IdleConnections> {
    expect(&server.address, path, "ready")?;
    server.await_idleness()?;
    let (before, mut connections) = (server.memory_mib()?, Vec::new());
    let opening_ms = milliseconds(|| {
        while connections.len() < CONNECTIONS {
            let batch = (0..BATCH).map(|_| begin_handshake(&server.address, path)).collect::<Result<Vec<_>>>()?;
            batch.iter().try_for_each(end_handshake).with_context(|| format!("{} are open", connections.len()))?;
            connections.extend(batch);
        }
        Ok(())
    })?;
    sleep(SETTLING);
    let ticks = server.cpu_ticks()?;
    sleep(IDLE);
    // A tick is a hundredth of a second, so ticks in a second are a percentage.
    let cpu_percent = (server.cpu_ticks()? - ticks) as f64 / IDLE.as_secs_f64();
    let added_mib = server.memory_mib()? - before;

    let messages: Vec<_> = connections.iter().zip((0..).map(|number| format!("message {number}"))).collect();
    let echoing_ms = milliseconds(|| {
        messages.chunks(BATCH).try_for_each(|batch| {
            batch.iter().try_for_each(|(connection, text)| send_text(connection, text))?;
            batch.iter().try_for_each(|(connection, text)| expect_text(connection, text))
        })
    })?;
    Ok(IdleConnections { opening_ms, added_mib, cpu_percent, echoing_ms })
}

fn begin_handshake(address: &str, path: &str) -> Result<TcpStream> {
    let mut connection = TcpStream::connect(address)?;
    connection.set_read_timeout(Some(READ_TIMEOUT))?;
    let headers =
        format!("Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {KEY}");
    connection.write_all(format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\n\r\n").as_bytes())?;
    Ok(connection)
}

/// The server sends no frame until it gets one, so this cannot read past the response's head.
fn end_handshake(mut connection: &TcpStream) -> Result<()> {
    let (mut answer, mut buffer) = (String::new(), [0; 1024]);
    while !answer.contains("\r\n\r\n") {
        let length = connection.read(&mut buffer)?;
        ensure!(length > 0, "a connection was closed during its handshake");
        answer += &String::from_utf8_lossy(&buffer[..length]);
    }
    ensure!(answer.starts_with("HTTP/1.1 101") && answer.contains(ACCEPT), "a handshake was answered with {answer}");
    Ok(())
}

/// The text must be shorter than 126 bytes, so that its length fits in the frame's second byte.
fn send_text(mut connection: &TcpStream, text: &str) -> Result<()> {
    let mut frame = vec![WHOLE_TEXT_MESSAGE, MASKED | text.len() as u8];
    frame.extend(MASK);
    frame.extend(text.bytes().zip(MASK.iter().cycle()).map(|(byte, mask)| byte ^ mask));
    Ok(connection.write_all(&frame)?)
}

fn expect_text(mut connection: &TcpStream, text: &str) -> Result<()> {
    let expected = [&[WHOLE_TEXT_MESSAGE, text.len() as u8], text.as_bytes()].concat();
    let mut frame = vec![0; expected.len()];
    connection.read_exact(&mut frame).with_context(|| format!("{text:?} got no echo"))?;
    ensure!(frame == expected, "{text:?} was answered with {}", frame.escape_ascii());
    Ok(())
}
