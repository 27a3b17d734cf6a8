//! A message's life: it is queued, leased and settled, and perhaps redriven or purged.

use std::time::Duration;

use jiff::Timestamp;
use redb::{ReadTransaction, ReadableTable};
use scission_model::{
    Error, Name, Result,
    wire::queues::{Invocation, InvocationId, InvocationState, InvocationStatus, QueueName},
};

use super::{
    batch::Batch,
    layout::{
        Counter, DEAD, Encoded, Expiring, Io, MESSAGES, Raw, STATUSES, WAITING, dead_path, first_path, id_path,
        leading_time, path, paths, queue_path, read_status, split, time_bytes, trailing_id,
    },
};
use crate::{
    engine::{Lease, Queue},
    rules,
};

pub fn invocation(transaction: &ReadTransaction, namespace: &Name, id: InvocationId) -> Io<Option<Invocation>> {
    let Some(status) = read_status(&transaction.open_table(STATUSES)?, namespace, id)? else { return Ok(None) };
    let messages = transaction.open_table(MESSAGES)?;
    let message = messages.get(&*id_path(namespace, id))?.map(|stored| Encoded::from_stored(stored.value()).decode());
    Ok(Some(Invocation { status, message: message.transpose()? }))
}

pub fn dead_ids(
    dead: &impl ReadableTable<Raw, ()>,
    namespace: &Name,
    queue: Option<&QueueName>,
    after: Option<InvocationId>,
    limit: usize,
) -> Io<Vec<InvocationId>> {
    let prefix = dead_path(namespace, queue, &[]);
    let start = after.map_or_else(|| prefix.clone(), |id| dead_path(namespace, queue, &[&id.0.to_be_bytes(), &[0]]));
    paths(dead, &prefix, &start, limit)?.iter().map(|path| trailing_id(path)).collect()
}

pub fn dead_letters(
    transaction: &ReadTransaction,
    namespace: &Name,
    queue: Option<&QueueName>,
    after: Option<InvocationId>,
    limit: usize,
) -> Io<Vec<InvocationStatus>> {
    let statuses = transaction.open_table(STATUSES)?;
    let ids = dead_ids(&transaction.open_table(DEAD)?, namespace, queue, after, limit)?;
    ids.into_iter().filter_map(|id| read_status(&statuses, namespace, id).transpose()).collect()
}

/// Reads one row of each queue, however long the queue is.
pub fn waiting(transaction: &ReadTransaction) -> Io<Vec<(Queue, Timestamp)>> {
    let (table, mut start, mut queues) = (transaction.open_table(WAITING)?, Vec::new(), Vec::new());
    while let Some(first) = paths(&table, &[], &start, 1)?.pop() {
        let ([namespace, kind, name], rest) = split(&first)?;
        queues.push((
            Queue { namespace: namespace.parse()?, name: format!("{kind}/{name}").parse()? },
            leading_time(rest)?,
        ));
        start = path(&[namespace, kind, name], &[&[u8::MAX]]);
    }
    Ok(queues)
}

impl Batch<'_> {
    /// Refuses to add so many bytes to a namespace's queues, if its quota or the disk has no room for them.
    pub fn check_queues(&self, namespace: &Name, growth: u64, is_follow_up: bool) -> Io<Result<()>> {
        let quota = self.limits.check_queues(self.count(Counter::QueueBytes(namespace))? + growth, is_follow_up);
        // To wait for room would hold up the rest of the follow-up's queue.
        let disk =
            self.check_disk(growth)?.map_err(|error| if is_follow_up { Error::over_limit(error) } else { error });
        Ok(quota.and(disk))
    }

    /// Returns what a message counts against its quota.
    pub fn message_bytes(&self, namespace: &Name, id: InvocationId) -> Io<u64> {
        Ok(self.messages.get(&*id_path(namespace, id))?.map_or(0, |stored| stored.value().1))
    }

    /// Stores a new message, unless one that is not settled has its deduplication key.
    pub fn accept(
        &mut self,
        namespace: &Name,
        status: &InvocationStatus,
        message: &Encoded,
        is_follow_up: bool,
    ) -> Io<Result<InvocationId>> {
        if let Some(key) = &status.dedup_key
            && let Some(id) = self.deduplication.get(&*queue_path(namespace, &status.queue, &[key.as_bytes()]))?
        {
            return Ok(Ok(InvocationId(id.value())));
        }
        if let Err(refusal) = self.check_queues(namespace, message.bytes, is_follow_up)? {
            return Ok(Err(refusal));
        }
        self.insert_invocation(namespace, status, Some(message))?;
        Ok(Ok(status.id))
    }

    pub fn insert_invocation(
        &mut self,
        namespace: &Name,
        status: &InvocationStatus,
        message: Option<&Encoded>,
    ) -> Io<()> {
        if let Some(message) = message {
            self.messages.insert(&*id_path(namespace, status.id), message.stored())?;
            self.add(Counter::QueueBytes(namespace), message.bytes as i64)?;
        }
        self.store(namespace, status)
    }

    /// Writes a status, and adds it to the indexes of its state.
    fn store(&mut self, namespace: &Name, status: &InvocationStatus) -> Io<()> {
        self.statuses.insert(&*id_path(namespace, status.id), &*serde_json::to_vec(status)?)?;
        self.index(namespace, status, true)?;
        match status.state {
            InvocationState::Queued => {
                let queue = Queue { namespace: namespace.clone(), name: status.queue.clone() };
                self.wakes.entry(queue).and_modify(|due| *due = status.at.min(*due)).or_insert(status.at);
            }
            InvocationState::Succeeded | InvocationState::Failed => {
                self.remove_message(namespace, status.id)?;
                if self.count(Counter::Outcomes(namespace))? > self.limits.outcomes
                    && let Some(oldest) = first_path(&self.outcomes, &path(&[namespace], &[]))?
                {
                    self.remove_invocation(namespace, trailing_id(&oldest)?)?;
                }
            }
            InvocationState::Running | InvocationState::Dead => {}
        }
        Ok(())
    }

    /// Adds a status to the indexes of its state, or takes it out of them.
    fn index(&mut self, namespace: &Name, status: &InvocationStatus, is_added: bool) -> Io<()> {
        fn set<V: redb::Value>(
            table: &mut redb::Table<'_, Raw, V>,
            path: &[u8],
            to: Option<V::SelfType<'_>>,
        ) -> Io<()> {
            match to {
                Some(value) => table.insert(path, value)?,
                None => table.remove(path)?,
            };
            Ok(())
        }
        let (id, time, mark) = (status.id.0.to_be_bytes(), time_bytes(status.at), is_added.then_some(()));
        let expiry = |kind: Expiring| kind.path(status.at, &id_path(namespace, status.id));
        self.has_changed = true;
        match status.state {
            InvocationState::Queued | InvocationState::Running => {
                if let Some(key) = &status.dedup_key {
                    let path = queue_path(namespace, &status.queue, &[key.as_bytes()]);
                    set(&mut self.deduplication, &path, is_added.then_some(status.id.0))?;
                }
                let is_running = is_added.then_some(status.state == InvocationState::Running);
                set(&mut self.waiting, &queue_path(namespace, &status.queue, &[&time, &id]), is_running)
            }
            InvocationState::Dead => {
                set(&mut self.dead, &dead_path(namespace, Some(&status.queue), &[&id]), mark)?;
                set(&mut self.dead, &dead_path(namespace, None, &[&id]), mark)?;
                set(&mut self.expiries, &expiry(Expiring::DeadLetter), mark)
            }
            InvocationState::Succeeded | InvocationState::Failed => {
                self.add(Counter::Outcomes(namespace), if is_added { 1 } else { -1 })?;
                set(&mut self.outcomes, &path(&[namespace], &[&time, &id]), mark)?;
                set(&mut self.expiries, &expiry(Expiring::Outcome), mark)
            }
        }
    }

    pub fn change(
        &mut self,
        namespace: &Name,
        status: &mut InvocationStatus,
        change: impl FnOnce(&mut InvocationStatus),
    ) -> Io<()> {
        self.index(namespace, status, false)?;
        change(status);
        self.store(namespace, status)
    }

    fn remove_message(&mut self, namespace: &Name, id: InvocationId) -> Io<()> {
        let bytes = self.messages.remove(&*id_path(namespace, id))?.map_or(0, |stored| stored.value().1);
        self.add(Counter::QueueBytes(namespace), -(bytes as i64)).map(drop)
    }

    pub fn remove_invocation(&mut self, namespace: &Name, id: InvocationId) -> Io<()> {
        let json = self.statuses.remove(&*id_path(namespace, id))?;
        let status = json.map(|json| serde_json::from_slice::<InvocationStatus>(json.value())).transpose()?;
        let Some(status) = status else { return Ok(()) };
        self.index(namespace, &status, false)?;
        match status.state {
            InvocationState::Succeeded | InvocationState::Failed => Ok(()),
            _ => self.remove_message(namespace, id),
        }
    }

    pub fn status(&self, namespace: &Name, id: InvocationId) -> Io<Option<InvocationStatus>> {
        read_status(&self.statuses, namespace, id)
    }

    /// Returns the status, if the lease still holds.
    pub fn held(&self, lease: &Lease) -> Io<Option<InvocationStatus>> {
        let status = self.status(&lease.namespace, lease.id)?;
        Ok(status.filter(|status| status.state == InvocationState::Running && status.attempts == lease.attempt))
    }

    pub fn lease(&mut self, queue: &Queue, count: usize, term: Duration) -> Io<Vec<(InvocationStatus, Encoded)>> {
        let (prefix, now, mut leased) = (queue_path(&queue.namespace, &queue.name, &[]), rules::now(), Vec::new());
        for path in paths(&self.waiting, &prefix, &prefix, count)? {
            if leading_time(&path[prefix.len()..])? > now {
                break;
            }
            let id = trailing_id(&path)?;
            let mut status = self.status(&queue.namespace, id)?.ok_or("a queued message has no status")?;
            self.change(&queue.namespace, &mut status, |status| rules::begin_attempt(status, term))?;
            let message = self.messages.get(&*id_path(&queue.namespace, id))?.ok_or("a queued message is missing")?;
            leased.push((status, Encoded::from_stored(message.value())));
        }
        Ok(leased)
    }

    pub fn next_due(&self, queue: &Queue) -> Io<Option<Timestamp>> {
        let prefix = queue_path(&queue.namespace, &queue.name, &[]);
        first_path(&self.waiting, &prefix)?.map(|path| leading_time(&path[prefix.len()..])).transpose()
    }

    /// Puts back what was running when the last process stopped. No other can hold a lease on this file.
    pub fn end_leases(&mut self) -> Io<()> {
        let mut running = Vec::new();
        for row in self.waiting.iter()? {
            let (path, is_running) = row?;
            if is_running.value() {
                running.push((split::<1>(path.value())?.0[0].parse::<Name>()?, trailing_id(path.value())?));
            }
        }
        for (namespace, id) in running {
            if let Some(mut status) = self.status(&namespace, id)? {
                self.change(&namespace, &mut status, rules::interrupt)?;
            }
        }
        Ok(())
    }
}
