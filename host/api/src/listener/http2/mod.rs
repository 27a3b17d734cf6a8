//! Serves an HTTP/2 connection, with a task for each stream. Each stream is held to the pace of an HTTP/1 connection.
//!
//! This uses h2 directly, because hyper waits without limit for a client that withholds a stream's window.

mod head;
mod stream;
mod upload;

use std::{
    convert::Infallible,
    future::{pending, poll_fn},
    io::Cursor,
    pin::pin,
    sync::Arc,
};

use axum::{
    body::{Body, Bytes},
    http::{Request, Response},
};
use h2::{
    Ping, PingPong, Reason,
    server::{Builder, Connection},
};
use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite},
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep},
};

use super::{
    client::{Client, GRACE},
    linger::discard_input,
};

/// The least that RFC 9113 recommends, and what clients assume until they are told.
const MAX_STREAMS: u32 = 100;
/// A connection can always have this many streams. More come out of the port's spare ones.
const OWN_STREAMS: usize = 8;
/// The most of a request's body that waits here for its reader.
const STREAM_WINDOW: u32 = 128 * 1024;
const MAX_HEADER_BYTES: u32 = 64 * 1024;
/// A stream that is reset no longer counts against `MAX_STREAMS`, although it has caused work. After this many, the
/// client is asked to reconnect, and after twice as many its streams are refused.
const MAX_RESETS: u32 = 500;

/// `received` is what has been read from the socket already.
pub(super) async fn serve<F: Future<Output = Response<Body>> + Send + 'static>(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    received: Bytes,
    handler: impl Fn(Request<Body>) -> F,
    client: &Arc<Client>,
) {
    let (reader, writer) = io::split(socket);
    let mut socket = io::join(Cursor::new(received).chain(reader), writer);
    let handshake = Builder::new()
        .max_concurrent_streams(MAX_STREAMS)
        .max_pending_accept_reset_streams(MAX_STREAMS as usize)
        .max_header_list_size(MAX_HEADER_BYTES)
        .initial_window_size(STREAM_WINDOW)
        // With less, the bodies of requests that wait for a function could block the one that it is reading.
        .initial_connection_window_size(MAX_STREAMS * STREAM_WINDOW)
        .handshake(&mut socket);
    let Ok(connection) = handshake.await else { return };
    // A client acknowledges data as it reads. If that met a closed socket, the reset could destroy the rest of the data.
    match serve_streams(connection, handler, client).await {
        Ending::AfterLastAnswer => discard_input(socket).await,
        Ending::Other => drop(client.until_dismissed(discard_input(socket)).await),
    }
}

enum Ending {
    /// A stream ended after the client was asked to leave, so its answer may still be on the way.
    AfterLastAnswer,
    Other,
}

async fn serve_streams<F: Future<Output = Response<Body>> + Send + 'static>(
    mut connection: Connection<impl AsyncRead + AsyncWrite + Unpin, Bytes>,
    handler: impl Fn(Request<Body>) -> F,
    client: &Arc<Client>,
) -> Ending {
    let (mut streams, mut resets, mut ending) = (JoinSet::new(), 0, Ending::Other);
    let (mut dismissed, mut idle) = (pin!(client.dismissed.cancelled()), pin!(sleep(client.limits.timeout)));
    let mut asked_to_leave: Option<Instant> = None;
    let early_answers = Notify::new();
    let mut waking = pin!(wake_client(connection.ping_pong(), &early_answers));
    loop {
        let should_leave = tokio::select! {
            accepted = connection.accept() => {
                let Some(Ok((request, mut reply))) = accepted else { return ending };
                // h2 accepts streams until the client acknowledges the GOAWAY, which it may never do.
                let is_late = asked_to_leave.is_some_and(|when| when.elapsed() > GRACE);
                let take_spare = || client.port.spare_streams.clone().try_acquire_owned();
                match (streams.len() >= OWN_STREAMS).then(take_spare).transpose() {
                    Ok(spare) if !is_late && resets < 2 * MAX_RESETS => {
                        streams.spawn(stream::serve(request, reply, &handler, client, spare));
                    }
                    _ => reply.send_reset(Reason::REFUSED_STREAM),
                }
                false
            }
            Some(ended) = streams.join_next() => {
                match ended {
                    Ok(Ok(_)) if asked_to_leave.is_some() => ending = Ending::AfterLastAnswer,
                    Ok(Ok(answered)) if answered.was_early => early_answers.notify_one(),
                    Ok(Ok(_)) => {}
                    _ => resets += 1,
                }
                if streams.is_empty() {
                    let wait = if asked_to_leave.is_some() { GRACE } else { client.limits.timeout };
                    idle.as_mut().reset(Instant::now() + wait);
                }
                resets >= MAX_RESETS
            }
            never = &mut waking => match never {},
            () = &mut dismissed, if asked_to_leave.is_none() => true,
            () = &mut idle, if streams.is_empty() => {
                // A stream that outlives its task has only a head left to write, and the socket limits that wait.
                if asked_to_leave.is_some() && !connection.has_streams() {
                    break;
                }
                idle.as_mut().reset(Instant::now() + GRACE);
                true
            }
        };
        if should_leave && asked_to_leave.is_none() {
            connection.graceful_shutdown();
            asked_to_leave = Some(Instant::now());
            idle.as_mut().reset(Instant::now() + GRACE);
        }
    }
    connection.abrupt_shutdown(Reason::NO_ERROR);
    let _ = poll_fn(|context| connection.poll_closed(context)).await;
    ending
}

/// If an upload ends after its answer, some versions of curl notice only when another frame arrives.
async fn wake_client(pings: Option<PingPong>, early_answers: &Notify) -> Infallible {
    let Some(mut pings) = pings else { return pending().await };
    loop {
        early_answers.notified().await;
        let _ = pings.ping(Ping::opaque()).await;
    }
}
