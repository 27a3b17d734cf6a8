//! Reads, writes and deletes keys. A transaction that changes them holds their namespace's row of `key_usage`, which
//! makes versions and quotas exact, and leaves no other lock to wait for.

use std::collections::HashMap;

use async_trait::async_trait;
use jiff::Timestamp;
use scission_model::{
    Key, Name, Result,
    wire::keys::{Change, Entry, KeyErrorCode, KeyInfo, KeyRange, KeyResult, Write, Written},
};
use tokio_postgres::Row;

use super::{
    database::Database,
    groups::Job,
    rows::{self, CHUNK_ROWS, Columns, chunk, only},
    session::{Session, Statement, sql},
    signals,
};
use crate::rules::{self, Limits};

pub async fn get(database: &Database, keyspace: &Key, key: &str) -> Result<Option<Entry>> {
    let statement = sql!(
        "SELECT key, version, expires, metadata, value FROM entries WHERE namespace = $1 AND keyspace = $2 AND key = $3",
        keyspace.namespace.to_string(),
        keyspace.name.to_string(),
        key.as_bytes().to_vec(),
    );
    let entry = database.query(&keyspace.namespace, statement).await?.first().map(Row::entry).transpose()?;
    Ok(entry.filter(|entry| rules::is_live(&entry.info, rules::now())))
}

pub async fn list(database: &Database, keyspace: &Key, range: KeyRange) -> Result<Vec<KeyInfo>> {
    let after = range.after.map(|key| key + "\0").unwrap_or_default();
    let statement = sql!(
        "SELECT key, version, expires, metadata FROM entries
         WHERE namespace = $1 AND keyspace = $2 AND key >= $3 AND key < $4 AND (expires IS NULL OR expires > $5)
         ORDER BY key LIMIT $6",
        keyspace.namespace.to_string(),
        keyspace.name.to_string(),
        after.max(range.prefix.clone()).into_bytes(),
        // UTF-8 never has this byte.
        [range.prefix.as_bytes(), &[0xff]].concat(),
        rules::now().as_millisecond(),
        i64::from(range.limit),
    );
    database.query(&keyspace.namespace, statement).await?.iter().map(Row::info).collect()
}

pub async fn clear(database: &Database, keyspace: &Key) -> Result<()> {
    let mut after = Vec::new();
    loop {
        let select = sql!(
            "SELECT keyspace, key, bytes FROM entries WHERE namespace = $1 AND keyspace = $2 AND key > $3
             ORDER BY key LIMIT $4",
            keyspace.namespace.to_string(),
            keyspace.name.to_string(),
            after,
            CHUNK_ROWS,
        );
        let Some(last) = delete_chunk(database, &keyspace.namespace, select).await? else { return Ok(()) };
        after = last;
    }
}

/// Deletes some of the keys that had expired by then. Returns whether there were any.
pub async fn expire(database: &Database, namespace: &Name, now: Timestamp) -> Result<bool> {
    Ok(delete_chunk(database, namespace, expired(namespace, now)).await?.is_some())
}

/// Returns the last key that it deleted.
async fn delete_chunk(database: &Database, namespace: &Name, select: Statement) -> Result<Option<Vec<u8>>> {
    let mut session = database.session_for(namespace).await?;
    let [usage, selected] = session.begin([lock(namespace), select]).await?;
    let (mut ledger, selected) = (Ledger::new(namespace, &usage)?, chunk(&selected)?);
    selected.iter().try_for_each(|row| ledger.delete(row))?;
    ledger.commit(database, &mut session).await?;
    selected.last().map(|row| row.column("key")).transpose()
}

pub struct KeyWrite {
    pub keyspace: Name,
    pub write: Write,
}

#[async_trait]
impl Job for KeyWrite {
    type Outcome = KeyResult<Written>;

    fn bytes(&self) -> usize {
        if let Change::Put { value, .. } = &self.write.change { value.len() } else { 0 }
    }

    async fn commit(database: &Database, namespace: &Name, jobs: &[Self]) -> Result<Vec<Self::Outcome>> {
        let mut session = database.session().await?;
        loop {
            let statements = [lock(namespace), counts(namespace, jobs), entries(namespace, jobs)];
            let [usage, counts, entries] = session.begin(statements).await?;
            let (mut ledger, now) = (Ledger::new(namespace, &usage)?, rules::now());
            ledger.load(&counts, &entries, now)?;
            let outcomes: Vec<_> = jobs.iter().map(|job| ledger.apply(job, &database.limits, now)).collect();
            let is_over_quota = outcomes
                .iter()
                .filter_map(|outcome| outcome.as_ref().err())
                .any(|refusal| matches!(refusal.code, KeyErrorCode::QuotaKeys | KeyErrorCode::QuotaNamespaceBytes));
            let expired = if is_over_quota { session.query(expired(namespace, now)).await? } else { Vec::new() };
            if expired.is_empty() {
                ledger.commit(database, &mut session).await?;
                return Ok(outcomes);
            }
            // Expired keys must not count, so some are deleted, and the writes are tried again.
            let mut ledger = Ledger::new(namespace, &usage)?;
            chunk(&expired)?.iter().try_for_each(|row| ledger.delete(row))?;
            ledger.commit(database, &mut session).await?;
        }
    }
}

fn lock(namespace: &Name) -> Statement {
    sql!(
        "INSERT INTO key_usage (namespace) VALUES ($1) ON CONFLICT (namespace) DO UPDATE SET bytes = key_usage.bytes
         RETURNING bytes, greatest(last_version, (SELECT imported_version FROM format)) AS last_version",
        namespace.to_string(),
    )
}

fn expired(namespace: &Name, now: Timestamp) -> Statement {
    sql!(
        "SELECT keyspace, key, bytes FROM entries WHERE namespace = $1 AND expires <= $2 ORDER BY expires LIMIT $3",
        namespace.to_string(),
        now.as_millisecond(),
        CHUNK_ROWS,
    )
}

fn counts(namespace: &Name, jobs: &[KeyWrite]) -> Statement {
    sql!(
        "SELECT keyspace, keys FROM keyspaces WHERE namespace = $1 AND keyspace = ANY($2)",
        namespace.to_string(),
        jobs.iter().map(|job| job.keyspace.to_string()).collect::<Vec<_>>(),
    )
}

/// Only an increment needs the old value. A long one is no number, so it is read as empty.
fn entries(namespace: &Name, jobs: &[KeyWrite]) -> Statement {
    sql!(
        "SELECT entry.* FROM (SELECT DISTINCT * FROM unnest($2::text[], $3::bytea[])) AS wanted (keyspace, key),
         LATERAL (
             SELECT keyspace, key, version, expires, bytes, metadata,
                 CASE WHEN $4 AND length(value) <= 65536 THEN value ELSE '' END AS value
             FROM entries WHERE namespace = $1 AND keyspace = wanted.keyspace AND key = wanted.key LIMIT 1
         ) AS entry",
        namespace.to_string(),
        jobs.iter().map(|job| job.keyspace.to_string()).collect::<Vec<_>>(),
        jobs.iter().map(|job| job.write.key.clone().into_bytes()).collect::<Vec<_>>(),
        jobs.iter().any(|job| matches!(job.write.change, Change::Increment(_))),
    )
}

#[derive(Default)]
struct Slot {
    entry: Option<Entry>,
    /// What the key counts for in the quota, or 0 if it is missing.
    bytes: u64,
    is_changed: bool,
}

#[derive(Default)]
struct Count {
    stored: i64,
    added: i64,
}

/// A transaction's view of the keys that it touches, and of their namespace's usage.
struct Ledger<'a> {
    namespace: &'a Name,
    bytes: u64,
    last_version: u64,
    counts: HashMap<Name, Count>,
    slots: HashMap<(Name, String), Slot>,
}

impl<'a> Ledger<'a> {
    fn new(namespace: &'a Name, usage: &[Row]) -> Result<Self> {
        let (bytes, last_version) = (only(usage)?.number("bytes")?, only(usage)?.number("last_version")?);
        Ok(Self { namespace, bytes, last_version, counts: HashMap::new(), slots: HashMap::new() })
    }

    fn load(&mut self, counts: &[Row], entries: &[Row], now: Timestamp) -> Result<()> {
        for row in counts {
            self.counts.insert(row.parsed("keyspace")?, Count { stored: row.column("keys")?, added: 0 });
        }
        for row in entries {
            let entry = row.entry()?;
            if rules::is_live(&entry.info, now) {
                let place = (row.parsed("keyspace")?, entry.info.key.clone());
                self.slots.insert(place, Slot { entry: Some(entry), bytes: row.number("bytes")?, is_changed: false });
            } else {
                self.delete(row)?;
            }
        }
        Ok(())
    }

    fn delete(&mut self, row: &Row) -> Result<()> {
        let keyspace: Name = row.parsed("keyspace")?;
        self.bytes = self.bytes.saturating_sub(row.number("bytes")?);
        self.counts.entry(keyspace.clone()).or_default().added -= 1;
        let place = (keyspace, row.text("key")?.unwrap_or_default());
        self.slots.insert(place, Slot { is_changed: true, ..Slot::default() });
        Ok(())
    }

    fn apply(
        &mut self,
        KeyWrite { keyspace, write }: &KeyWrite,
        limits: &Limits,
        now: Timestamp,
    ) -> KeyResult<Written> {
        let slot = self.slots.entry((keyspace.clone(), write.key.clone())).or_default();
        let count = self.counts.entry(keyspace.clone()).or_default();
        let (entry, value) = rules::apply(write, slot.entry.as_ref(), self.last_version + 1)?;
        let version = entry.as_ref().map_or(0, |entry| entry.info.version);
        let entry = entry.filter(|entry| rules::is_live(&entry.info, now));
        let added = i64::from(entry.is_some()) - i64::from(slot.entry.is_some());
        if added > 0 && count.stored + count.added >= write.max_keys.into() {
            return Err(rules::too_many_keys(write.max_keys));
        }
        let bytes = entry.as_ref().map_or(0, rules::entry_bytes);
        let total = (self.bytes + bytes).saturating_sub(slot.bytes);
        if bytes > slot.bytes {
            limits.check_keys(self.namespace, total)?;
        }
        (self.bytes, self.last_version) = (total, self.last_version.max(version));
        count.added += added;
        *slot = Slot { entry, bytes, is_changed: true };
        Ok(Written { version, value })
    }

    async fn commit(self, database: &Database, session: &mut Session) -> Result<()> {
        let (mut statements, mut expiry) = (Vec::new(), None);
        for ((keyspace, key), slot) in self.slots.into_iter().filter(|(_, slot)| slot.is_changed) {
            let expires = slot.entry.as_ref().and_then(|entry| entry.info.expires);
            expiry = expiry.into_iter().chain(expires.map(Timestamp::as_millisecond)).min();
            statements.push(match slot.entry {
                Some(entry) => rows::put_entry(&Key::new(self.namespace, &keyspace), &entry),
                None => sql!(
                    "DELETE FROM entries WHERE namespace = $1 AND keyspace = $2 AND key = $3",
                    self.namespace.to_string(),
                    keyspace.to_string(),
                    key.into_bytes(),
                ),
            });
        }
        for (keyspace, count) in self.counts.iter().filter(|(_, count)| count.added != 0) {
            statements.push(sql!(
                "INSERT INTO keyspaces (namespace, keyspace, keys) VALUES ($1, $2, $3)
                 ON CONFLICT (namespace, keyspace) DO UPDATE SET keys = keyspaces.keys + $3",
                self.namespace.to_string(),
                keyspace.to_string(),
                count.added,
            ));
        }
        statements.push(sql!(
            "UPDATE key_usage SET bytes = $2, last_version = $3 WHERE namespace = $1",
            self.namespace.to_string(),
            self.bytes as i64,
            self.last_version as i64,
        ));
        signals::commit_with_expiry(database, session, statements, expiry).await
    }
}
