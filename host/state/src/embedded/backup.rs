//! Exporting the whole file as records, and importing them.

use redb::{ReadTransaction, ReadableTable, ReadableTableMetadata};
use scission_model::Name;

use super::{
    batch::Batch,
    layout::{COUNTERS, Counter, ENTRIES, Encoded, HISTORY, Io, STATUSES, decode_entry, key_of, split, trailing_id},
    queues, topics,
};
use crate::{
    dump::{DUMP_VERSION, Record},
    rules,
};

pub fn export(transaction: &ReadTransaction, mut send: impl FnMut(Record) -> Io<()>) -> Io<()> {
    let counters = transaction.open_table(COUNTERS)?;
    let last_version = counters.get(&*Counter::LastVersion.path())?.map_or(0, |last| last.value());
    send(Record::Header { format_version: DUMP_VERSION, last_version })?;
    let (entries, now) = (transaction.open_table(ENTRIES)?, rules::now());
    for row in entries.iter()? {
        let (path, stored) = row?;
        let (keyspace, key) = split(path.value())?;
        let entry = decode_entry(str::from_utf8(key)?, stored.value())?;
        if rules::is_live(&entry.info, now) {
            send(Record::Entry { keyspace: key_of(keyspace)?, entry })?;
        }
    }
    let statuses = transaction.open_table(STATUSES)?;
    for row in statuses.iter()? {
        let path = row?.0;
        let namespace: Name = split::<1>(path.value())?.0[0].parse()?;
        if let Some(invocation) = queues::invocation(transaction, &namespace, trailing_id(path.value())?)? {
            send(Record::Invocation { namespace, invocation })?;
        }
    }
    let history = transaction.open_table(HISTORY)?;
    for row in history.iter()? {
        let (path, stored) = row?;
        let ([namespace, topic], id) = split(path.value())?;
        let message = topics::topic_message(Encoded::from_stored(stored.value()))?;
        send(Record::History { namespace: namespace.parse()?, topic: topic.parse()?, id: trailing_id(id)?, message })?;
    }
    topics::subscriptions(transaction)?
        .into_iter()
        .try_for_each(|(trigger, topic)| send(Record::Subscription { trigger, topic }))
}

impl Batch<'_> {
    pub fn is_empty(&self) -> Io<bool> {
        Ok(self.entries.len()? + self.statuses.len()? + self.history.len()? + self.subscriptions.len()? == 0)
    }

    pub fn import(&mut self, record: Record) -> Io<()> {
        match record {
            Record::Header { last_version, .. } => {
                let raise = last_version.saturating_sub(self.count(Counter::LastVersion)?);
                self.add(Counter::LastVersion, raise as i64).map(drop)
            }
            Record::Entry { keyspace, entry } => self.insert_entry(&keyspace, &entry),
            Record::Invocation { namespace, invocation } => {
                let mut status = invocation.status;
                rules::interrupt(&mut status);
                let message = invocation.message.map(|message| Encoded::new(message, status.accepted)).transpose()?;
                self.insert_invocation(&namespace, &status, message.as_ref())
            }
            Record::History { namespace, topic, id, message } => {
                self.insert_history(&namespace, &topic, id, &Encoded::new(message.message, message.published)?)
            }
            Record::Subscription { trigger, topic } => self.subscribe(&trigger, Some(&topic)),
        }
    }
}
