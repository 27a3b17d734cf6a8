//! The decisions that both engines make alike. Nothing here does I/O.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use jiff::Timestamp;
use scission_model::{
    Error, MIB, Name, Result,
    wire::{
        keys::{Change, Entry, KeyError, KeyErrorCode, KeyInfo, KeyResult, Write},
        queues::{InvocationId, InvocationState, InvocationStatus, Message, QueueName},
    },
};

use crate::engine::{Settlement, Verdict};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// What a key costs in indexes, besides its own bytes.
const ENTRY_OVERHEAD: u64 = 64;
/// What a message's status and indexes cost.
const MESSAGE_OVERHEAD: u64 = 512;

/// The limits of each namespace.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For keys, with their values and metadata.
    pub key_bytes: u64,
    /// For messages that are queued, running or dead, and for topics' histories.
    pub queue_bytes: u64,
    /// How many statuses of messages that succeeded or went to an error topic are kept; the oldest go first.
    pub outcomes: u64,
    pub keep_outcomes: Duration,
    pub keep_dead_letters: Duration,
    pub keep_history: Duration,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        key_bytes: 1024 * MIB,
        queue_bytes: 1024 * MIB,
        outcomes: 100_000,
        keep_outcomes: DAY,
        keep_dead_letters: DAY.saturating_mul(14),
        keep_history: DAY.saturating_mul(7),
    };

    /// Checks the size that a namespace's keys would have after a write that makes them larger.
    pub(crate) fn check_keys(&self, namespace: &Name, bytes: u64) -> KeyResult<()> {
        if bytes <= self.key_bytes {
            return Ok(());
        }
        let message = format_args!(
            "namespace {namespace} would have more than {} MiB of state; delete some keys, or ask the operator for a larger --namespace-state-mib",
            self.key_bytes / MIB
        );
        Err(KeyError::new(KeyErrorCode::QuotaNamespaceBytes, message))
    }

    /// Whether a message enters its topic's history, if the namespace's queues would then have this size. Nobody can
    /// purge a history, so it must never leave the queues without room.
    pub(crate) fn keeps_history(&self, bytes: u64) -> bool {
        bytes <= self.queue_bytes / 2
    }

    /// Checks the size that a namespace's queues would have. A follow-up has more room, so that full queues can drain.
    pub(crate) fn check_queues(&self, bytes: u64, is_follow_up: bool) -> Result<()> {
        if bytes <= self.queue_bytes.saturating_mul(if is_follow_up { 2 } else { 1 }) {
            return Ok(());
        }
        Err(Error::over_limit(format_args!(
            "the namespace's queues hold their limit of {} MiB; wait for them to drain, purge dead letters, or ask the operator for a larger --namespace-queue-mib",
            self.queue_bytes / MIB
        )))
    }
}

/// Returns the time in whole milliseconds, as it is stored.
pub fn now() -> Timestamp {
    whole_milliseconds(Timestamp::now())
}

pub(crate) fn whole_milliseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

/// Returns an id that sorts after this process's earlier ones: a time in microseconds, and 72 random bits.
pub fn new_id() -> InvocationId {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = Timestamp::now().as_microsecond() as u64;
    LAST.fetch_max(now, Relaxed);
    InvocationId((u128::from(LAST.fetch_add(1, Relaxed)) << 72) | fastrand::u128(..1 << 72))
}

/// Returns the status of a message that has just been accepted.
pub fn accepted(queue: QueueName, due: Option<Timestamp>, dedup_key: Option<String>) -> InvocationStatus {
    let accepted = now();
    let due = due.map_or(accepted, whole_milliseconds);
    InvocationStatus {
        id: new_id(),
        queue,
        state: InvocationState::Queued,
        accepted,
        since: due,
        at: due,
        attempts: 0,
        failures: 0,
        last_attempt: None,
        reason: None,
        dedup_key,
    }
}

pub(crate) fn begin_attempt(status: &mut InvocationStatus, term: Duration) {
    status.state = InvocationState::Running;
    status.at = whole_milliseconds(now() + term);
    status.attempts = status.attempts.saturating_add(1);
}

/// Records an attempt's outcome. A message that is settled gives up its deduplication key.
pub fn settle(status: &mut InvocationStatus, settlement: &Settlement) {
    (status.state, status.at, status.reason) = match &settlement.verdict {
        Verdict::Succeeded => (InvocationState::Succeeded, now(), None),
        Verdict::Retry(due) => (InvocationState::Queued, whole_milliseconds(*due), None),
        Verdict::Failed(reason) => (InvocationState::Failed, now(), Some(reason.clone())),
        Verdict::Dead(reason) => (InvocationState::Dead, now(), Some(reason.clone())),
    };
    status.failures = status.failures.saturating_add(settlement.is_failure.into());
    // A message that expired in its queue was leased but never tried. One that will be leased again keeps the number,
    // which fences this lease.
    status.attempts =
        status.attempts.saturating_sub((settlement.attempt.is_none() && status.state.is_settled()).into());
    status.last_attempt = settlement.attempt.clone().or(status.last_attempt.take());
    status.dedup_key.take_if(|_| status.state.is_settled());
}

/// Puts back a message whose attempt was cut short by a restart or a restore.
pub(crate) fn interrupt(status: &mut InvocationStatus) {
    if status.state == InvocationState::Running {
        (status.state, status.at) = (InvocationState::Queued, status.since.min(now()));
    }
}

pub(crate) fn redrive(status: &mut InvocationStatus) {
    let now = now();
    (status.state, status.since, status.at) = (InvocationState::Queued, now, now);
    (status.failures, status.reason) = (0, None);
}

pub(crate) fn message_bytes(message: &Message) -> u64 {
    let headers: usize = message.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    (message.uri.len() + headers + message.body.len()) as u64 + MESSAGE_OVERHEAD
}

pub(crate) fn entry_bytes(Entry { info, value }: &Entry) -> u64 {
    (info.key.len() + info.metadata.as_ref().map_or(0, String::len) + value.len()) as u64 + ENTRY_OVERHEAD
}

pub(crate) fn is_live(info: &KeyInfo, now: Timestamp) -> bool {
    info.expires.is_none_or(|expires| expires > now)
}

pub(crate) fn too_many_keys(max_keys: u32) -> KeyError {
    let message = format_args!("the keyspace has its limit of {max_keys} keys; delete some, or raise --state-max-keys");
    KeyError::new(KeyErrorCode::QuotaKeys, message)
}

/// Applies a write to a key's live entry. Returns the new entry, which has `version`, and an increment's number.
pub(crate) fn apply(write: &Write, old: Option<&Entry>, version: u64) -> KeyResult<(Option<Entry>, Option<i64>)> {
    let found = old.map_or(0, |old| old.info.version);
    if let Some(expected) = write.if_version.filter(|expected| *expected != found) {
        let message = match (expected, found) {
            (0, _) => format!("the key already exists, with version {found}"),
            (_, 0) => format!("the key has been deleted or has expired since version {expected}"),
            _ => format!("the key has version {found}, not {expected}; read it again"),
        };
        return Err(KeyError::new(KeyErrorCode::VersionConflict, message));
    }
    let info = |expires, metadata| KeyInfo { key: write.key.clone(), version, expires, metadata };
    match &write.change {
        Change::Delete => Ok((None, None)),
        Change::Put { value, metadata } => {
            Ok((Some(Entry { info: info(write.expires, metadata.clone()), value: value.clone() }), None))
        }
        Change::Increment(step) => {
            let refusal = |message| KeyError::new(KeyErrorCode::NotANumber, message);
            let before = old.map_or(Some(0_i64), |old| str::from_utf8(&old.value).ok()?.trim().parse().ok());
            let before = before.ok_or_else(|| refusal("the key's value is not a whole number in decimal digits"))?;
            let sum = before.checked_add(*step).ok_or_else(|| refusal("the sum would not fit in 64 bits"))?;
            let info = old.map_or_else(|| info(write.expires, None), |old| KeyInfo { version, ..old.info.clone() });
            Ok((Some(Entry { info, value: sum.to_string().into() }), Some(sum)))
        }
    }
}
