//! Topics: who subscribes to each, and its latest messages.

use jiff::Timestamp;
use redb::{ReadTransaction, ReadableTable};
use scission_model::{
    Key, Name, Result, Topic,
    wire::queues::{InvocationId, QueueName, TOPIC_HISTORY, TopicMessage},
};

use super::{
    batch::Batch,
    layout::{
        Counter, Encoded, Expiring, HISTORY, Io, SUBSCRIBERS, SUBSCRIPTIONS, first_path, key_of, path, paths, split,
    },
};
use crate::rules;

pub fn topic_message(encoded: Encoded) -> Io<TopicMessage> {
    Ok(TopicMessage { published: Timestamp::from_millisecond(encoded.time)?, message: encoded.decode()? })
}

pub fn history(transaction: &ReadTransaction, namespace: &Name, topic: &Topic, limit: usize) -> Io<Vec<TopicMessage>> {
    let (table, names) = (transaction.open_table(HISTORY)?, [&**namespace, &**topic]);
    let (start, end) = (path(&names, &[]), path(&names, &[&u128::MAX.to_be_bytes()]));
    let latest = table.range(&*start..=&*end)?.rev().take(limit);
    let mut messages = latest.map(|row| topic_message(Encoded::from_stored(row?.1.value()))).collect::<Io<Vec<_>>>()?;
    messages.reverse();
    Ok(messages)
}

pub fn count_subscribers(transaction: &ReadTransaction, namespace: &Name, topic: &Topic) -> Io<u64> {
    let prefix = path(&[namespace, topic], &[]);
    Ok(paths(&transaction.open_table(SUBSCRIBERS)?, &prefix, &prefix, usize::MAX)?.len() as u64)
}

pub fn subscriptions(transaction: &ReadTransaction) -> Io<Vec<(Key, Topic)>> {
    let (table, mut all) = (transaction.open_table(SUBSCRIPTIONS)?, Vec::new());
    for row in table.iter()? {
        let (trigger, topic) = row?;
        all.push((key_of(split(trigger.value())?.0)?, topic.value().parse()?));
    }
    Ok(all)
}

impl Batch<'_> {
    pub fn publish(
        &mut self,
        namespace: &Name,
        topic: &Topic,
        message: &Encoded,
        is_follow_up: bool,
    ) -> Io<Result<Vec<InvocationId>>> {
        let prefix = path(&[namespace, topic], &[]);
        let subscribers = paths(&self.subscribers, &prefix, &prefix, usize::MAX)?;
        let copies = message.bytes * subscribers.len() as u64;
        let is_kept = self.limits.keeps_history(self.count(Counter::QueueBytes(namespace))? + copies + message.bytes);
        let growth = if is_kept { copies + message.bytes } else { copies };
        if let Err(refusal) = self.check_queues(namespace, growth, is_follow_up)? {
            return Ok(Err(refusal));
        }
        if is_kept {
            self.insert_history(namespace, topic, rules::new_id(), message)?;
        }
        let mut ids = Vec::new();
        for subscriber in subscribers {
            let ([_, _, trigger], _) = split(&subscriber)?;
            let status = rules::accepted(QueueName::Mqtrigger(trigger.parse()?), None, None);
            self.insert_invocation(namespace, &status, Some(message))?;
            ids.push(status.id);
        }
        Ok(Ok(ids))
    }

    pub fn insert_history(&mut self, namespace: &Name, topic: &Topic, id: InvocationId, message: &Encoded) -> Io<()> {
        let prefix = path(&[namespace, topic], &[]);
        let own = path(&[], &[&prefix, &id.0.to_be_bytes()]);
        self.history.insert(&*own, message.stored())?;
        self.expiries.insert(&*Expiring::History.path(Timestamp::from_millisecond(message.time)?, &own), ())?;
        self.add(Counter::QueueBytes(namespace), message.bytes as i64)?;
        if self.add(Counter::History(&prefix), 1)? > TOPIC_HISTORY.into()
            && let Some(oldest) = first_path(&self.history, &prefix)?
        {
            self.remove_history(&oldest)?;
        }
        Ok(())
    }

    pub fn remove_history(&mut self, own: &[u8]) -> Io<()> {
        let removed = self.history.remove(own)?.map(|stored| (stored.value().0, stored.value().1));
        let Some((time, bytes)) = removed else { return Ok(()) };
        let ([namespace, topic], _) = split(own)?;
        self.expiries.remove(&*Expiring::History.path(Timestamp::from_millisecond(time)?, own))?;
        self.add(Counter::QueueBytes(namespace), -(bytes as i64))?;
        self.add(Counter::History(&path(&[namespace, topic], &[])), -1).map(drop)
    }

    pub fn subscribe(&mut self, trigger: &Key, topic: Option<&Topic>) -> Io<()> {
        let own = path(&[&trigger.namespace, &trigger.name], &[]);
        let old = self.subscriptions.get(&*own)?.map(|topic| topic.value().to_owned());
        if old.as_deref() == topic.map(|topic| &**topic) {
            return Ok(());
        }
        self.has_changed = true;
        if let Some(old) = old {
            self.subscriptions.remove(&*own)?;
            self.subscribers.remove(&*path(&[&trigger.namespace, &old, &trigger.name], &[]))?;
        }
        if let Some(topic) = topic {
            self.subscriptions.insert(&*own, &**topic)?;
            self.subscribers.insert(&*path(&[&trigger.namespace, topic, &trigger.name], &[]), ())?;
        }
        Ok(())
    }
}
