//! One write transaction, which many requests share. A request that is refused must have changed nothing, since it
//! cannot be rolled back alone.

use std::collections::HashMap;

use jiff::Timestamp;
use redb::{ReadableTable, Table, WriteTransaction};
use scission_model::{Error, Result};

use super::layout::{self, Counter, Io, Raw, StoredEntry, StoredMessage};
use crate::{engine::Queue, rules::Limits};

pub struct Batch<'t> {
    pub entries: Table<'t, Raw, StoredEntry>,
    pub statuses: Table<'t, Raw, Raw>,
    pub messages: Table<'t, Raw, StoredMessage>,
    pub waiting: Table<'t, Raw, bool>,
    pub deduplication: Table<'t, Raw, u128>,
    pub dead: Table<'t, Raw, ()>,
    pub outcomes: Table<'t, Raw, ()>,
    pub history: Table<'t, Raw, StoredMessage>,
    pub subscriptions: Table<'t, Raw, &'static str>,
    pub subscribers: Table<'t, Raw, ()>,
    pub expiries: Table<'t, Raw, ()>,
    counters: Table<'t, Raw, u64>,
    /// The counters that have changed. Each is written once, at the end.
    changed_counters: HashMap<Vec<u8>, u64>,
    pub limits: Limits,
    /// The most that all namespaces together may hold, given the room on the disk.
    pub ceiling: u64,
    pub has_changed: bool,
    /// Whether the commit also saves which pages are free. That is slow, but spares the next start a walk of the file.
    pub is_checkpoint: bool,
    /// When the earliest message that each queue has gained is due.
    pub wakes: HashMap<Queue, Timestamp>,
}

impl<'t> Batch<'t> {
    pub fn open(transaction: &'t WriteTransaction, limits: Limits) -> Io<Self> {
        Ok(Self {
            entries: transaction.open_table(layout::ENTRIES)?,
            statuses: transaction.open_table(layout::STATUSES)?,
            messages: transaction.open_table(layout::MESSAGES)?,
            waiting: transaction.open_table(layout::WAITING)?,
            deduplication: transaction.open_table(layout::DEDUPLICATION)?,
            dead: transaction.open_table(layout::DEAD)?,
            outcomes: transaction.open_table(layout::OUTCOMES)?,
            history: transaction.open_table(layout::HISTORY)?,
            subscriptions: transaction.open_table(layout::SUBSCRIPTIONS)?,
            subscribers: transaction.open_table(layout::SUBSCRIBERS)?,
            expiries: transaction.open_table(layout::EXPIRIES)?,
            counters: transaction.open_table(layout::COUNTERS)?,
            changed_counters: HashMap::new(),
            limits,
            ceiling: u64::MAX,
            has_changed: false,
            is_checkpoint: false,
            wakes: HashMap::new(),
        })
    }

    pub fn count(&self, counter: Counter<'_>) -> Io<u64> {
        self.count_at(&counter.path())
    }

    fn count_at(&self, path: &[u8]) -> Io<u64> {
        match self.changed_counters.get(path) {
            Some(count) => Ok(*count),
            None => Ok(self.counters.get(path)?.map_or(0, |count| count.value())),
        }
    }

    /// Returns the new count.
    pub fn add(&mut self, counter: Counter<'_>, change: i64) -> Io<u64> {
        if matches!(counter, Counter::KeyBytes(_) | Counter::QueueBytes(_)) {
            self.add(Counter::AllBytes, change)?;
        }
        let path = counter.path();
        let count = self.count_at(&path)?.saturating_add_signed(change);
        self.changed_counters.insert(path, count);
        self.has_changed = true;
        Ok(count)
    }

    /// Refuses to store so many more bytes, if the disk has no room for them.
    pub fn check_disk(&self, growth: u64) -> Io<Result<()>> {
        if self.count(Counter::AllBytes)? + growth <= self.ceiling {
            return Ok(Ok(()));
        }
        Ok(Err(Error::unavailable("the server's disk is full; delete some state, or ask the operator to make room")))
    }

    /// Closes the tables. Returns the wakes to announce after the commit, or `None` if there is nothing to commit.
    pub fn finish(mut self) -> Io<Option<HashMap<Queue, Timestamp>>> {
        for (path, count) in &self.changed_counters {
            match count {
                0 => drop(self.counters.remove(&**path)?),
                _ => drop(self.counters.insert(&**path, count)?),
            }
        }
        Ok(self.has_changed.then_some(self.wakes))
    }
}
