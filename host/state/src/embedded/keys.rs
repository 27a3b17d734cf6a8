//! Reading and writing keys.

use redb::{ReadTransaction, ReadableTable};
use scission_model::{
    Key,
    wire::keys::{Entry, KeyInfo, KeyRange, KeyResult, Write, Written},
};

use super::{
    batch::Batch,
    layout::{Counter, ENTRIES, Expiring, Io, Raw, StoredEntry, decode_entry, decode_info, entry_path, paths, split},
};
use crate::rules;

/// The entry may have expired.
fn read_entry(entries: &impl ReadableTable<Raw, StoredEntry>, keyspace: &Key, key: &str) -> Io<Option<Entry>> {
    entries.get(&*entry_path(keyspace, key))?.map(|stored| decode_entry(key, stored.value())).transpose()
}

pub fn get(transaction: &ReadTransaction, keyspace: &Key, key: &str) -> Io<Option<Entry>> {
    let entry = read_entry(&transaction.open_table(ENTRIES)?, keyspace, key)?;
    Ok(entry.filter(|entry| rules::is_live(&entry.info, rules::now())))
}

pub fn list(transaction: &ReadTransaction, keyspace: &Key, range: &KeyRange) -> Io<Vec<KeyInfo>> {
    let (entries, prefix) = (transaction.open_table(ENTRIES)?, entry_path(keyspace, &range.prefix));
    let successor = range.after.as_ref().map(|after| entry_path(keyspace, &format!("{after}\0")));
    let start = successor.filter(|successor| *successor > prefix).unwrap_or_else(|| prefix.clone());
    let (now, mut page) = (rules::now(), Vec::new());
    for row in entries.range(&*start..)? {
        let (path, stored) = row?;
        if page.len() >= range.limit as usize || !path.value().starts_with(&prefix) {
            break;
        }
        let info = decode_info(str::from_utf8(split::<2>(path.value())?.1)?, stored.value())?;
        page.extend(Some(info).filter(|info| rules::is_live(info, now)));
    }
    Ok(page)
}

impl Batch<'_> {
    pub fn write(&mut self, keyspace: &Key, write: &Write) -> Io<KeyResult<Written>> {
        let old = read_entry(&self.entries, keyspace, &write.key)?;
        let live = old.as_ref().filter(|old| rules::is_live(&old.info, rules::now()));
        let version = self.count(Counter::LastVersion)? + 1;
        let (new, value) = match rules::apply(write, live, version) {
            Ok(applied) => applied,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let Some(new) = new else {
            self.remove_entry(keyspace, &write.key)?;
            return Ok(Ok(Written::default()));
        };
        if old.is_none() && self.count(Counter::Keys(keyspace))? >= write.max_keys.into() {
            return Ok(Err(rules::too_many_keys(write.max_keys)));
        }
        let growth = rules::entry_bytes(&new).saturating_sub(old.as_ref().map_or(0, rules::entry_bytes));
        if growth > 0 {
            let bytes = self.count(Counter::KeyBytes(&keyspace.namespace))? + growth;
            let room = self.check_disk(growth)?;
            if let Err(refusal) = self.limits.check_keys(&keyspace.namespace, bytes).and(room.map_err(Into::into)) {
                return Ok(Err(refusal));
            }
        }
        self.add(Counter::LastVersion, 1)?;
        old.iter().try_for_each(|old| self.account(keyspace, old, false))?;
        self.insert_entry(keyspace, &new)?;
        Ok(Ok(Written { version, value }))
    }

    pub fn insert_entry(&mut self, keyspace: &Key, entry: &Entry) -> Io<()> {
        let KeyInfo { key, version, expires, metadata } = &entry.info;
        let stored = (*version, expires.map(|time| time.as_millisecond()), metadata.as_deref(), &*entry.value);
        self.entries.insert(&*entry_path(keyspace, key), stored)?;
        self.account(keyspace, entry, true)
    }

    pub fn remove_entry(&mut self, keyspace: &Key, key: &str) -> Io<()> {
        let old = self.entries.remove(&*entry_path(keyspace, key))?.map(|stored| decode_entry(key, stored.value()));
        old.transpose()?.iter().try_for_each(|old| self.account(keyspace, old, false))
    }

    /// Adds an entry to the counters and the expiries, or takes it out of them.
    fn account(&mut self, keyspace: &Key, entry: &Entry, is_added: bool) -> Io<()> {
        let sign = if is_added { 1 } else { -1 };
        self.add(Counter::Keys(keyspace), sign)?;
        self.add(Counter::KeyBytes(&keyspace.namespace), sign * rules::entry_bytes(entry) as i64)?;
        if let Some(expires) = entry.info.expires {
            let path = Expiring::Entry.path(expires, &entry_path(keyspace, &entry.info.key));
            match is_added {
                true => self.expiries.insert(&*path, ())?,
                false => self.expiries.remove(&*path)?,
            };
        }
        Ok(())
    }

    /// Deletes up to `limit` keys, and returns how many.
    pub fn clear_some(&mut self, keyspace: &Key, limit: usize) -> Io<usize> {
        let prefix = entry_path(keyspace, "");
        let found = paths(&self.entries, &prefix, &prefix, limit)?;
        for path in &found {
            self.remove_entry(keyspace, str::from_utf8(&path[prefix.len()..])?)?;
        }
        Ok(found.len())
    }
}
