//! Stores and settles messages. A group reads all that its jobs need in one round trip, and writes in another.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use async_trait::async_trait;
use scission_model::{
    Name, Result, Topic,
    wire::queues::{InvocationId, InvocationState, InvocationStatus, Message, NewCall, QueueName, TOPIC_HISTORY},
};

use super::{
    database::Database,
    groups::{GROUP_BYTES, Job},
    ledger::Ledger,
    rows::{Columns, id_bytes},
    session::{Statement, sql},
};
use crate::{
    engine::{FollowUp, Lease, Settlement},
    rules,
};

pub enum QueueWrite {
    Enqueue(NewCall),
    Publish(Topic, Message),
    Renew(Lease, Duration),
    Settle(Lease, Settlement),
    Bury(InvocationStatus, Message),
}

#[async_trait]
impl Job for QueueWrite {
    /// The ids of the messages that the job queued.
    type Outcome = Result<Vec<InvocationId>>;

    fn bytes(&self) -> usize {
        match self {
            Self::Enqueue(NewCall { message, .. })
            | Self::Publish(_, message)
            | Self::Bury(_, message)
            | Self::Settle(
                _,
                Settlement { follow_up: Some(FollowUp::Call(_, message) | FollowUp::Publish(_, message)), .. },
            ) => message.body.len(),
            Self::Renew(..) | Self::Settle(..) => 0,
        }
    }

    async fn commit(database: &Database, namespace: &Name, jobs: &[Self]) -> Result<Vec<Self::Outcome>> {
        let mut session = database.session().await?;
        let [usage, held, duplicates, subscriptions, histories] = session.begin(reads(namespace, jobs)).await?;
        let mut group = Group {
            ledger: Ledger::new(database, namespace, &usage)?,
            held: HashMap::new(),
            dedup_keys: HashMap::new(),
            topics: HashMap::new(),
        };
        for row in &held {
            let status = row.status()?;
            group.held.insert(status.id, (status, row.number("bytes")?));
        }
        for row in &duplicates {
            group.dedup_keys.insert((row.parsed("queue")?, row.text("dedup_key")?.unwrap_or_default()), row.id()?);
        }
        for row in &subscriptions {
            group.topics.entry(row.parsed("topic")?).or_default().triggers.push(row.parsed("mqtrigger")?);
        }
        for row in &histories {
            group.topics.entry(row.parsed("topic")?).or_default().history.insert(row.id()?, row.number("bytes")?);
        }
        // Only now is it known how many copies each publication makes.
        let has_room = |group: &Group<'_>| group.ledger.stored < GROUP_BYTES as u64;
        let outcomes = jobs.iter().map_while(|job| has_room(&group).then(|| group.apply(job))).collect();
        group.ledger.commit(&mut session).await?;
        Ok(outcomes)
    }
}

/// Each lookup is a subquery of its own. With `= ANY`, the planner may read all of the namespace's rows and filter them.
fn reads(namespace: &Name, jobs: &[QueueWrite]) -> [Statement; 5] {
    let (mut ids, mut dedup_keys, mut topics) = (Vec::new(), Vec::new(), Vec::new());
    for job in jobs {
        match job {
            QueueWrite::Enqueue(call) => dedup_keys.extend(call.dedup_key.clone().map(String::into_bytes)),
            QueueWrite::Publish(topic, _) => topics.push(topic.to_string()),
            QueueWrite::Renew(lease, _) => ids.push(id_bytes(lease.id)),
            QueueWrite::Bury(status, _) => ids.push(id_bytes(status.id)),
            QueueWrite::Settle(lease, settlement) => {
                ids.push(id_bytes(lease.id));
                if let Some(FollowUp::Publish(topic, _)) = &settlement.follow_up {
                    topics.push(topic.to_string());
                }
            }
        }
    }
    topics.sort();
    topics.dedup();
    [
        Ledger::lock(namespace),
        sql!(
            "SELECT found.* FROM unnest($2::bytea[]) AS wanted, LATERAL (
                 SELECT status, bytes FROM invocations WHERE namespace = $1 AND id = wanted FOR UPDATE
             ) AS found",
            namespace.to_string(),
            ids,
        ),
        sql!(
            "SELECT found.* FROM unnest($2::bytea[]) AS wanted, LATERAL (
                 SELECT queue, dedup_key, id FROM invocations WHERE namespace = $1 AND dedup_key = wanted ORDER BY queue
             ) AS found",
            namespace.to_string(),
            dedup_keys,
        ),
        sql!(
            "SELECT topic, mqtrigger FROM subscriptions WHERE namespace = $1 AND topic = ANY($2) ORDER BY mqtrigger",
            namespace.to_string(),
            topics.clone(),
        ),
        sql!(
            "SELECT found.* FROM unnest($2::text[]) AS wanted, LATERAL (
                 SELECT topic, id, bytes FROM history WHERE namespace = $1 AND topic = wanted ORDER BY id
             ) AS found",
            namespace.to_string(),
            topics,
        ),
    ]
}

#[derive(Default)]
struct TopicState {
    triggers: Vec<Name>,
    /// The size of each message.
    history: BTreeMap<InvocationId, u64>,
}

/// A job that is refused changes nothing here.
struct Group<'a> {
    ledger: Ledger<'a>,
    /// The statuses that the jobs name, with the sizes of their messages.
    held: HashMap<InvocationId, (InvocationStatus, u64)>,
    dedup_keys: HashMap<(QueueName, String), InvocationId>,
    topics: HashMap<Topic, TopicState>,
}

impl Group<'_> {
    fn apply(&mut self, job: &QueueWrite) -> Result<Vec<InvocationId>> {
        match job {
            QueueWrite::Enqueue(call) => return Ok(vec![self.enqueue(call, false)?]),
            QueueWrite::Publish(topic, message) => return self.publish(topic, message, false),
            QueueWrite::Renew(lease, term) => self.renew(lease, *term)?,
            QueueWrite::Settle(lease, settlement) => self.settle(lease, settlement)?,
            QueueWrite::Bury(status, message) => self.bury(status, message)?,
        }
        Ok(Vec::new())
    }

    fn enqueue(&mut self, call: &NewCall, is_follow_up: bool) -> Result<InvocationId> {
        let queue = QueueName::Function(call.function.clone());
        let dedup_key = call.dedup_key.clone().map(|key| (queue.clone(), key));
        if let Some(id) = dedup_key.as_ref().and_then(|key| self.dedup_keys.get(key)) {
            return Ok(*id);
        }
        self.ledger.check_room(rules::message_bytes(&call.message), is_follow_up)?;
        let status = rules::accepted(queue, call.due, call.dedup_key.clone());
        self.ledger.insert(&status, &call.message)?;
        self.dedup_keys.extend(dedup_key.map(|key| (key, status.id)));
        Ok(status.id)
    }

    fn publish(&mut self, topic: &Topic, message: &Message, is_follow_up: bool) -> Result<Vec<InvocationId>> {
        let TopicState { triggers, history } = self.topics.entry(topic.clone()).or_default();
        let bytes = rules::message_bytes(message);
        let copies = bytes * triggers.len() as u64;
        self.ledger.check_room(copies, is_follow_up)?;
        if self.ledger.keeps_history(copies + bytes) {
            if history.len() >= TOPIC_HISTORY as usize
                && let Some((id, bytes)) = history.pop_first()
            {
                self.ledger.delete_history(topic, id, bytes);
            }
            let id = rules::new_id();
            history.insert(id, bytes);
            self.ledger.insert_history(topic, id, message)?;
        }
        let mut ids = Vec::new();
        for trigger in triggers {
            let status = rules::accepted(QueueName::Mqtrigger(trigger.clone()), None, None);
            match ids.first() {
                None => self.ledger.insert(&status, message)?,
                Some(original) => self.ledger.copy(&status, *original, bytes)?,
            }
            ids.push(status.id);
        }
        Ok(ids)
    }

    fn renew(&mut self, lease: &Lease, term: Duration) -> Result<()> {
        let Some((mut status, bytes)) = self.leased(lease) else { return Ok(()) };
        status.at = rules::whole_milliseconds(rules::now() + term);
        self.update(status, bytes)
    }

    fn settle(&mut self, lease: &Lease, settlement: &Settlement) -> Result<()> {
        let Some((mut status, bytes)) = self.leased(lease) else { return Ok(()) };
        let dedup_key = status.dedup_key.clone();
        rules::settle(&mut status, settlement);
        match settlement.follow_up.clone() {
            Some(FollowUp::Call(function, message)) => {
                self.enqueue(&NewCall { function, message, due: None, dedup_key: None }, true)?;
            }
            Some(FollowUp::Publish(topic, message)) => drop(self.publish(&topic, &message, true)?),
            None => {}
        }
        if let Some(key) = dedup_key.filter(|_| status.dedup_key.is_none()) {
            self.dedup_keys.remove(&(status.queue.clone(), key));
        }
        self.update(status, bytes)
    }

    fn bury(&mut self, status: &InvocationStatus, message: &Message) -> Result<()> {
        // The caller may be trying again after an answer was lost.
        if self.held.contains_key(&status.id) {
            return Ok(());
        }
        let status = InvocationStatus { state: InvocationState::Dead, dedup_key: None, ..status.clone() };
        let bytes = rules::message_bytes(message);
        self.ledger.check_room(bytes, false)?;
        self.ledger.insert(&status, message)?;
        self.held.insert(status.id, (status, bytes));
        Ok(())
    }

    fn leased(&self, lease: &Lease) -> Option<(InvocationStatus, u64)> {
        let (status, bytes) = self.held.get(&lease.id)?;
        (status.state == InvocationState::Running && status.attempts == lease.attempt).then(|| (status.clone(), *bytes))
    }

    fn update(&mut self, status: InvocationStatus, bytes: u64) -> Result<()> {
        self.ledger.update(&status, bytes)?;
        self.held.insert(status.id, (status, bytes));
        Ok(())
    }
}
