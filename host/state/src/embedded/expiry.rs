//! Deletes keys, dead letters, statuses and topics' messages once their time is up.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    batch::Batch,
    layout::{Expiring, Io, first_path, key_of, leading_time, split, trailing_id},
};
use crate::rules;

/// How many of each kind one batch deletes, so that the writes which share it do not wait long.
const MOST_AT_ONCE: usize = 500;
/// The bytes of an expiry's path that hold its kind and its time.
const HEAD_BYTES: usize = 9;

impl Batch<'_> {
    /// Returns when the oldest thing of this kind is to be deleted, and its path among the expiries.
    fn oldest(&self, kind: Expiring) -> Io<Option<(Timestamp, Vec<u8>)>> {
        let kept_for = match kind {
            Expiring::Entry => Duration::ZERO,
            Expiring::DeadLetter => self.limits.keep_dead_letters,
            Expiring::Outcome => self.limits.keep_outcomes,
            Expiring::History => self.limits.keep_history,
        };
        let Some(path) = first_path(&self.expiries, &[kind as u8])? else { return Ok(None) };
        Ok(Some((leading_time(&path[1..])?.saturating_add(kept_for)?, path)))
    }

    pub fn next_expiry(&self) -> Io<Option<Timestamp>> {
        let oldest = Expiring::ALL.into_iter().map(|kind| self.oldest(kind)).collect::<Io<Vec<_>>>()?;
        Ok(oldest.into_iter().flatten().map(|(time, _)| time).min())
    }

    pub fn expire_some(&mut self) -> Io<()> {
        let now = rules::now();
        for kind in Expiring::ALL {
            for _ in 0..MOST_AT_ONCE {
                let Some((_, path)) = self.oldest(kind)?.filter(|(time, _)| *time <= now) else { break };
                self.expiries.remove(&*path)?;
                self.has_changed = true;
                self.expire(kind, &path[HEAD_BYTES..])?;
            }
        }
        Ok(())
    }

    fn expire(&mut self, kind: Expiring, subject: &[u8]) -> Io<()> {
        match kind {
            Expiring::Entry => {
                let (keyspace, key) = split(subject)?;
                self.remove_entry(&key_of(keyspace)?, str::from_utf8(key)?)
            }
            Expiring::DeadLetter | Expiring::Outcome => {
                let ([namespace], _) = split(subject)?;
                self.remove_invocation(&namespace.parse()?, trailing_id(subject)?)
            }
            Expiring::History => self.remove_history(subject),
        }
    }
}
