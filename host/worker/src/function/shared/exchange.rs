//! One request with its response, or its WebSocket: what the guest and the caller's side have told each other.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures::{channel::mpsc, stream, task::AtomicWaker};
use http::Response;
use parking_lot::Mutex;
use scission_model::{Fault, FaultKind};
use scission_sandbox::{Chunk, Content, Event, ReadEnd, WriteState};
use tokio::sync::Notify;

use super::{events::Notifier, outbox::Outbox};
use crate::function::invocation::Invocation;

const MAX_READ_BYTES: usize = 64 * 1024;

pub type InputSender = mpsc::Sender<Result<Bytes, axum::Error>>;

pub enum Answer {
    Whole(Response<Body>),
    /// `Exchange::body` has the rest.
    Streamed(Response<()>),
    /// Holds the 101 response, and where the peer's bytes go.
    Upgrade(Response<()>, InputSender),
    Failure(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Owed,
    Open,
    Finished,
    /// It has failed, or has nobody to go to.
    Broken,
}

pub struct Exchange {
    pub invocation: Invocation,
    pub is_handshake: bool,
    state: Mutex<State>,
    changed: Notify,
    /// Wakes whoever is in `poll_output`.
    sendable: AtomicWaker,
}

struct State {
    /// Set once the guest has taken the request.
    guest: Option<Arc<Notifier>>,
    input: Result<Body, ReadEnd>,
    /// The rest of a frame of the input that was too large for one read.
    unread: Bytes,
    answer: Option<Answer>,
    output: Output,
    outbox: Outbox,
    awaits_room: bool,
    /// Set once the guest has released it, or the host has ended it.
    outcome: Option<Result<(), Fault>>,
}

impl State {
    fn tell_guest(&self, event: fn(u32) -> Event) {
        self.guest.iter().filter(|_| self.outcome.is_none()).for_each(|guest| guest.send(event));
    }

    fn is_unfinished(&self) -> bool {
        matches!(self.output, Output::Owed | Output::Open)
    }

    fn drop_input(&mut self) {
        self.guest.iter().for_each(|guest| guest.stop_awaiting_input());
        (self.input, self.unread) = (Err(ReadEnd::Broken), Bytes::new());
    }

    fn stop_sending(&mut self) {
        self.awaits_room = false;
        if self.is_unfinished() {
            self.output = Output::Broken;
            self.outbox = Outbox::default();
        }
    }
}

impl Exchange {
    pub fn new(invocation: Invocation, body: Option<Body>, is_handshake: bool) -> Arc<Self> {
        let state = State {
            guest: None,
            input: body.ok_or(ReadEnd::Finished),
            unread: Bytes::new(),
            answer: None,
            output: Output::Owed,
            outbox: Outbox::default(),
            awaits_room: false,
            outcome: None,
        };
        Arc::new(Self {
            invocation,
            is_handshake,
            state: state.into(),
            changed: Notify::new(),
            sendable: AtomicWaker::new(),
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_one();
        self.sendable.wake();
        result
    }

    /// Only the request's own task may wait, and for one thing at a time.
    async fn until<T>(&self, find: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            if let Some(found) = find(&mut self.state.lock()) {
                return found;
            }
            self.changed.notified().await;
        }
    }

    pub fn id(&self) -> Option<u32> {
        self.state.lock().guest.as_ref().map(|guest| guest.id)
    }
}

/// The guest's side.
impl Exchange {
    pub fn begin(&self, guest: Arc<Notifier>) {
        self.change(|state| state.guest = Some(guest));
    }

    pub fn read(&self) -> Result<Vec<u8>, ReadEnd> {
        let State { guest, input, unread, .. } = &mut *self.state.lock();
        let guest = guest.as_ref().ok_or(ReadEnd::Broken)?;
        while unread.is_empty() {
            let body = Pin::new(input.as_mut().map_err(|end| *end)?);
            let Poll::Ready(frame) = body.poll_frame(&mut Context::from_waker(&guest.await_input())) else { break };
            guest.stop_awaiting_input();
            match frame {
                Some(Ok(frame)) => *unread = frame.into_data().unwrap_or_default(),
                Some(Err(_)) => *input = Err(ReadEnd::Broken),
                None => *input = Err(ReadEnd::Finished),
            }
        }
        let rest = Bytes::split_off(unread, unread.len().min(MAX_READ_BYTES));
        Ok(std::mem::replace(unread, rest).into())
    }

    /// Returns whether the exchange has become a WebSocket.
    pub fn respond(&self, head: Response<()>, content: Content) -> Result<bool, &'static str> {
        self.change(|state| {
            match state.output {
                Output::Owed => {}
                Output::Broken => return Ok(false),
                Output::Open | Output::Finished => return Err("the request has already been answered"),
            }
            let (answer, output) = match content {
                Content::Whole(bytes) => (Answer::Whole(head.map(|()| bytes.into())), Output::Finished),
                Content::Streamed => (Answer::Streamed(head), Output::Open),
                Content::Upgraded if !self.is_handshake => return Err("the request is not a WebSocket's handshake"),
                Content::Upgraded => {
                    let (sender, receiver) = mpsc::channel(0);
                    state.input = Ok(Body::from_stream(receiver));
                    (Answer::Upgrade(head, sender), Output::Open)
                }
            };
            let is_upgrade = matches!(answer, Answer::Upgrade(..));
            (state.answer, state.output) = (Some(answer), output);
            Ok(is_upgrade)
        })
    }

    /// Ends the exchange if the writer has not waited, and more than `room` bytes would be unsent.
    pub fn write(&self, chunk: Option<Chunk>, room: u64) -> WriteState {
        let mut state = self.state.lock();
        if state.output != Output::Open {
            return WriteState::Closed;
        }
        let fits = |chunk: &Chunk| !state.outbox.is_full() || state.outbox.bytes() + chunk.bytes.len() as u64 <= room;
        let Some(chunk) = chunk.filter(fits) else {
            drop(state);
            let cause = "the function wrote more than it has memory to hold for a caller that is not keeping up; wait for the caller to read, or raise --maxmemory";
            self.cancel(Err(Fault::new(FaultKind::FunctionFailed, cause)));
            return WriteState::Closed;
        };
        state.outbox.push(chunk);
        state.awaits_room = state.outbox.is_full();
        self.sendable.wake();
        if state.awaits_room { WriteState::Full } else { WriteState::Open }
    }

    pub fn finish(&self) {
        self.change(|state| {
            if state.output == Output::Open {
                state.output = Output::Finished;
            }
        });
    }

    /// Gives the cause back if no caller is waiting to be told. What was written is still sent.
    pub fn fail(&self, cause: String) -> Option<String> {
        self.change(|state| {
            let was_owed = state.output == Output::Owed;
            if state.is_unfinished() {
                state.output = Output::Broken;
            }
            if !was_owed {
                return Some(cause);
            }
            state.answer = Some(Answer::Failure(cause));
            None
        })
    }

    pub fn why_unfinished(&self) -> Option<&'static str> {
        let state = self.state.lock();
        state.is_unfinished().then_some(match state.input {
            Err(ReadEnd::Broken) => "the request's body was cut short",
            _ => "the function ended without finishing its response",
        })
    }

    pub fn release(&self) {
        self.change(|state| {
            state.drop_input();
            state.outcome.get_or_insert(Ok(()));
        });
    }
}

/// The caller's side.
impl Exchange {
    /// Returns once the guest has taken the request.
    pub async fn taken(&self) -> Result<(), Fault> {
        self.until(|state| state.guest.as_ref().map(|_| Ok(())).or_else(|| state.outcome.clone())).await
    }

    /// Returns `None` if the exchange is over with no answer.
    pub async fn answer(&self) -> Option<Answer> {
        self.until(|state| state.answer.take().map(Some).or_else(|| state.outcome.as_ref().map(|_| None))).await
    }

    pub async fn outcome(&self) -> Result<(), Fault> {
        self.until(|state| state.outcome.clone()).await
    }

    /// Takes what the guest has written. An error means that the output was cut short.
    pub fn poll_output(&self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, axum::Error>>> {
        let mut state = self.state.lock();
        if let Some(bytes) = state.outbox.take() {
            if !state.outbox.is_full() && std::mem::take(&mut state.awaits_room) {
                state.tell_guest(Event::Writable);
            }
            return Poll::Ready(Some(Ok(bytes)));
        }
        match state.output {
            Output::Finished => Poll::Ready(None),
            Output::Broken => Poll::Ready(Some(Err(axum::Error::new("the response was cut short")))),
            Output::Owed | Output::Open => {
                self.sendable.register(context.waker());
                Poll::Pending
            }
        }
    }

    /// The streamed response's body. Dropping it early abandons the exchange.
    pub fn body(self: &Arc<Self>) -> Body {
        let reader = Reader(self.clone());
        Body::from_stream(stream::poll_fn(move |context| reader.poll_output(context)))
    }

    /// Says that the caller has gone. The guest may finish its work.
    pub fn abandon(&self) {
        self.change(|state| {
            state.outbox = Outbox::default();
            if state.is_unfinished() || state.awaits_room {
                state.stop_sending();
                state.guest.iter().for_each(|guest| guest.stop_awaiting_input());
                state.tell_guest(Event::Abandoned);
            }
        });
    }

    /// Ends the exchange, unless it is over. A response that is complete is still sent.
    pub fn cancel(&self, outcome: Result<(), Fault>) {
        self.change(|state| {
            if state.outcome.is_none() {
                state.stop_sending();
                state.drop_input();
                state.tell_guest(Event::Cancelled);
                state.outcome = Some(outcome);
            }
        });
    }
}

struct Reader(Arc<Exchange>);

impl Reader {
    fn poll_output(&self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, axum::Error>>> {
        self.0.poll_output(context)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.abandon();
    }
}
