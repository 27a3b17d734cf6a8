//! The connections that a function's instances share. A pool serves one revision, and so one namespace and one grant.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{http1::Http1, http2::Http2};
use crate::limits::MemoryBudget;

/// Shorter than the time after which firewalls forget a connection without telling either end.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
const MAX_KEPT: usize = 256;
/// What a connection counts against the budget.
pub(super) const CONNECTION_BYTES: u64 = 64 << 10;

/// Requests with the same key may share a connection.
#[derive(Clone, PartialEq)]
pub(super) struct Key {
    pub host: String,
    pub port: u16,
    /// The id of the trust settings, and the name that the server proved.
    pub tls: Option<([u8; 32], String)>,
    pub may_use_http2: bool,
    pub may_be_forwarded: bool,
}

pub(super) enum Connection {
    Http1(Box<Http1>),
    Http2(Arc<Http2>),
}

struct Kept {
    key: Key,
    connection: Connection,
    last_used: Instant,
}

impl Kept {
    fn is_worth_keeping(&mut self) -> bool {
        let is_open = match &self.connection {
            Connection::Http1(connection) => connection.is_open(),
            Connection::Http2(connection) => {
                if Http2::requests(connection) > 0 {
                    self.last_used = Instant::now();
                }
                connection.is_open()
            }
        };
        is_open && self.last_used.elapsed() < IDLE_TIMEOUT
    }
}

#[derive(Default)]
struct State {
    /// The latest is last. Those of HTTP/1 are idle.
    kept: Vec<Kept>,
    is_swept: bool,
}

pub struct ConnectionPool {
    state: Mutex<State>,
    pub(super) budget: Arc<MemoryBudget>,
    has_reported_unverified: AtomicBool,
}

impl ConnectionPool {
    pub fn new(budget: Arc<MemoryBudget>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), budget, has_reported_unverified: false.into() })
    }

    /// Returns true only once, since the function's log should say only once that it does not verify a server.
    pub(super) fn is_first_unverified(&self) -> bool {
        !self.has_reported_unverified.swap(true, Relaxed)
    }

    pub(super) fn take(&self, key: &Key, may_use_http1: bool) -> Option<Connection> {
        let kept = &mut self.state.lock().kept;
        let at = kept.iter().rposition(|kept| {
            kept.key == *key
                && match &kept.connection {
                    Connection::Http1(connection) => may_use_http1 && connection.is_open(),
                    Connection::Http2(connection) => connection.is_open() && Http2::has_room(connection),
                }
        })?;
        kept[at].last_used = Instant::now();
        Some(match &kept[at].connection {
            Connection::Http1(_) => kept.remove(at).connection,
            Connection::Http2(shared) => Connection::Http2(shared.clone()),
        })
    }

    pub(super) fn keep(self: &Arc<Self>, key: Key, connection: Connection) {
        let mut state = self.state.lock();
        if state.kept.len() == MAX_KEPT {
            state.kept.remove(0);
        }
        state.kept.push(Kept { key, connection, last_used: Instant::now() });
        if !std::mem::replace(&mut state.is_swept, true) {
            tokio::spawn(Self::sweep(Arc::downgrade(self)));
        }
    }

    /// Runs until the pool is empty or gone.
    async fn sweep(pool: Weak<Self>) {
        loop {
            sleep(SWEEP_INTERVAL).await;
            let Some(pool) = pool.upgrade() else { return };
            let mut state = pool.state.lock();
            state.kept.retain_mut(Kept::is_worth_keeping);
            if state.kept.is_empty() {
                *state = State::default();
                return;
            }
        }
    }
}
