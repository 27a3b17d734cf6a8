//! Collects a transaction's changes to a namespace's messages, and accounts for them. The transaction holds the
//! namespace's row of `queue_usage`, which makes quotas and deduplication exact. Only leasing goes without that lock,
//! and it waits for no row, so there can be no deadlock.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use scission_model::{
    Name, Result, Topic,
    wire::queues::{InvocationId, InvocationState, InvocationStatus, Message, QueueName, TopicMessage},
};
use tokio_postgres::Row;

use super::{
    database::Database,
    rows::{self, CHUNK_BYTES, CHUNK_ROWS, Columns, id_bytes, milliseconds, only},
    session::{Session, Statement, TIMEOUT, sql},
    signals::{self, Signal},
};
use crate::rules;

pub struct Ledger<'a> {
    database: &'a Database,
    namespace: &'a Name,
    bytes: u64,
    outcomes: u64,
    /// The size of the messages that this transaction queues or buries.
    pub stored: u64,
    statements: Vec<Statement>,
    due: HashMap<QueueName, Timestamp>,
    /// When the first thing that this transaction stores will expire.
    expiry: Option<i64>,
}

impl<'a> Ledger<'a> {
    /// Must be the transaction's first statement.
    pub fn lock(namespace: &Name) -> Statement {
        sql!(
            "INSERT INTO queue_usage (namespace) VALUES ($1)
             ON CONFLICT (namespace) DO UPDATE SET bytes = queue_usage.bytes RETURNING bytes, outcomes",
            namespace.to_string(),
        )
    }

    /// `usage` is what `lock` returned.
    pub fn new(database: &'a Database, namespace: &'a Name, usage: &[Row]) -> Result<Self> {
        let (bytes, outcomes) = (only(usage)?.number("bytes")?, only(usage)?.number("outcomes")?);
        Ok(Self {
            database,
            namespace,
            bytes,
            outcomes,
            stored: 0,
            statements: Vec::new(),
            due: HashMap::new(),
            expiry: None,
        })
    }

    pub fn check_room(&self, added: u64, is_follow_up: bool) -> Result<()> {
        self.database.limits.check_queues(self.bytes + added, is_follow_up)
    }

    pub fn keeps_history(&self, added: u64) -> bool {
        self.database.limits.keeps_history(self.bytes + added)
    }

    pub fn insert(&mut self, status: &InvocationStatus, message: &Message) -> Result<()> {
        self.statements.push(rows::insert_invocation(self.namespace, status, Some(message))?);
        self.account(status, rules::message_bytes(message));
        Ok(())
    }

    /// Stores another copy of a message, whose size is `bytes`, without sending it again.
    pub fn copy(&mut self, status: &InvocationStatus, original: InvocationId, bytes: u64) -> Result<()> {
        self.statements.push(rows::copy_invocation(self.namespace, status, original)?);
        self.account(status, bytes);
        Ok(())
    }

    /// Changes the status of a message, whose size is `bytes`.
    pub fn update(&mut self, status: &InvocationStatus, bytes: u64) -> Result<()> {
        self.statements.push(rows::update_status(self.namespace, status)?);
        if rows::is_outcome(status) {
            (self.bytes, self.outcomes) = (self.bytes.saturating_sub(bytes), self.outcomes + 1);
        }
        self.schedule(status);
        Ok(())
    }

    /// Deletes settled messages. Each row has their `id` and `bytes`.
    pub fn delete(&mut self, rows: &[Row]) -> Result<()> {
        for row in rows {
            let (namespace, id) = (self.namespace.to_string(), id_bytes(row.id()?));
            self.statements.push(sql!("DELETE FROM invocations WHERE namespace = $1 AND id = $2", namespace, id));
            // Only an outcome has no size.
            match row.number("bytes")? {
                0 => self.outcomes = self.outcomes.saturating_sub(1),
                bytes => self.bytes = self.bytes.saturating_sub(bytes),
            }
        }
        Ok(())
    }

    pub fn insert_history(&mut self, topic: &Topic, id: InvocationId, message: &Message) -> Result<()> {
        let kept = TopicMessage { published: rules::now(), message: message.clone() };
        self.statements.push(rows::insert_history(self.namespace, topic, id, &kept)?);
        self.bytes += rules::message_bytes(message);
        self.expire(kept.published, self.database.limits.keep_history);
        Ok(())
    }

    pub fn delete_history(&mut self, topic: &Topic, id: InvocationId, bytes: u64) {
        self.bytes = self.bytes.saturating_sub(bytes);
        self.statements.push(sql!(
            "DELETE FROM history WHERE namespace = $1 AND topic = $2 AND id = $3",
            self.namespace.to_string(),
            topic.to_string(),
            id_bytes(id),
        ));
    }

    pub async fn commit(mut self, session: &mut Session) -> Result<()> {
        let excess = self.outcomes.saturating_sub(self.database.limits.outcomes).min(CHUNK_ROWS as u64);
        if excess > 0 {
            self.statements.push(sql!(
                "DELETE FROM invocations WHERE ctid = ANY(ARRAY(
                     SELECT ctid FROM invocations WHERE namespace = $1 AND phase = 'outcome' ORDER BY at, id LIMIT $2
                 ))",
                self.namespace.to_string(),
                excess as i64,
            ));
        }
        self.statements.push(sql!(
            "UPDATE queue_usage SET bytes = $2, outcomes = $3 WHERE namespace = $1",
            self.namespace.to_string(),
            self.bytes as i64,
            (self.outcomes - excess) as i64,
        ));
        for (queue, due) in self.due {
            self.statements.push(Signal::Due(self.namespace.clone(), queue, due).send()?);
        }
        // One message for very many triggers cannot be split, so it gets more time. Otherwise it might never be stored.
        if self.stored > CHUNK_BYTES {
            session.extend(TIMEOUT.mul_f64(self.stored as f64 / CHUNK_BYTES as f64));
        }
        signals::commit_with_expiry(self.database, session, self.statements, self.expiry).await
    }

    fn account(&mut self, status: &InvocationStatus, bytes: u64) {
        (self.bytes, self.stored) = (self.bytes + bytes, self.stored + bytes);
        self.schedule(status);
    }

    /// Notes when the message next needs attention.
    fn schedule(&mut self, status: &InvocationStatus) {
        let limits = self.database.limits;
        match status.state {
            InvocationState::Queued => {
                let due = self.due.entry(status.queue.clone()).or_insert(status.at);
                *due = status.at.min(*due);
            }
            InvocationState::Running => {}
            InvocationState::Succeeded | InvocationState::Failed => self.expire(status.at, limits.keep_outcomes),
            InvocationState::Dead => self.expire(status.at, limits.keep_dead_letters),
        }
    }

    fn expire(&mut self, from: Timestamp, kept: Duration) {
        self.expiry = Some((from.as_millisecond() + milliseconds(kept)).min(self.expiry.unwrap_or(i64::MAX)));
    }
}
