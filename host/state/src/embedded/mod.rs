//! The engine that keeps everything in one redb file. Reads use the file directly, and writes go through `writer`.

mod backup;
mod batch;
mod disk;
mod expiry;
mod file;
mod keys;
mod layout;
mod queues;
mod topics;
mod writer;

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;
use redb::ReadTransaction;
use scission_api::{Keys, Queues};
use scission_model::{
    Error, Key, Name, Result, Topic, refuse_newer_format,
    wire::{
        keys::{Change, Entry, KeyInfo, KeyRange, KeyResult, Write, Written},
        queues::{
            Invocation, InvocationId, InvocationState, InvocationStatus, Message, NewCall, QueueName, Selection,
            TopicMessage,
        },
    },
};
use tokio::sync::{broadcast, mpsc};

use self::{
    batch::Batch,
    file::File,
    layout::{Encoded, Io},
    writer::Writer,
};
use crate::{
    dump::{DUMP_VERSION, Record},
    engine::{Engine, FollowUp, Lease, Leased, Queue, Settlement, Verdict, Wake},
    rules::{self, Limits},
};

/// A job that has no bound of its own is done in parts of this many rows, between which others are served.
const PART_ROWS: usize = 256;
/// An import commits once it has this many bytes.
const IMPORT_BYTES: u64 = 8 << 20;
const MAX_UNREAD_WAKES: usize = 4096;

pub struct Embedded {
    file: Arc<File>,
    writer: Writer,
    wakes: broadcast::Sender<Wake>,
}

impl Embedded {
    /// Opens the file, or creates it. If the disk is full, this succeeds, and the file is opened once it can be.
    pub fn open(path: &Path, limits: Limits) -> Result<Self> {
        let (file, wakes) = (Arc::new(File::closed(path)), broadcast::Sender::new(MAX_UNREAD_WAKES));
        if let Some(error) = file.open().err().filter(|error| !error.is_transient()) {
            return Err(error.about(path.display()));
        }
        Ok(Self { writer: Writer::start(file.clone(), limits, wakes.clone())?, file, wakes })
    }

    /// Reads on a thread of its own, since the work may touch much of the file.
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ReadTransaction) -> Io<T> + Send + 'static,
    ) -> Result<T> {
        let file = self.file.clone();
        let read = move || file.begin_read().and_then(|reader| work(&reader)).map_err(|cause| file.failure(cause));
        tokio::task::spawn_blocking(read).await.map_err(Error::wrap_internal)?
    }

    /// Returns about how much a publication writes. If the file cannot be read, the write will say why.
    fn published_bytes(&self, namespace: &Name, topic: &Topic, message: &Encoded) -> u64 {
        let copies = self.file.begin_read().and_then(|reader| topics::count_subscribers(&reader, namespace, topic));
        message.bytes * (copies.unwrap_or(0) + 1)
    }

    /// Does something to each selected dead letter, once.
    async fn each_dead_letter(
        &self,
        namespace: &Name,
        selection: Selection,
        action: fn(&mut Batch<'_>, &Name, InvocationStatus) -> Io<()>,
    ) -> Result<u64> {
        let (mut after, mut count, newest) = (None, 0, rules::now());
        loop {
            let (own, Selection { queue, id }) = (namespace.clone(), selection.clone());
            let part = move |batch: &mut Batch<'_>| {
                let ids = match id {
                    Some(id) => vec![id],
                    None => queues::dead_ids(&batch.dead, &own, queue.as_ref(), after, PART_ROWS)?,
                };
                let mut count = 0;
                for id in &ids {
                    if let Some(status) = batch.status(&own, *id)?
                        && status.state == InvocationState::Dead
                        && status.at <= newest
                        && queue.as_ref().is_none_or(|queue| *queue == status.queue)
                    {
                        action(batch, &own, status)?;
                        count += 1;
                    }
                }
                Ok((count, ids.get(PART_ROWS - 1).copied()))
            };
            let (done, last) = self.writer.submit(namespace, 0, part).await?;
            (count, after) = (count + done, last);
            if after.is_none() {
                return Ok(count);
            }
        }
    }
}

#[async_trait]
impl Keys for Embedded {
    async fn get(&self, keyspace: &Key, key: &str) -> KeyResult<Option<Entry>> {
        let entry = self.file.begin_read().and_then(|reader| keys::get(&reader, keyspace, key));
        Ok(entry.map_err(|cause| self.file.failure(cause))?)
    }

    fn get_at_once(&self, keyspace: &Key, key: &str) -> Option<Option<Entry>> {
        keys::get(&self.file.begin_read().ok()?, keyspace, key).ok()
    }

    async fn write(&self, keyspace: &Key, write: Write) -> KeyResult<Written> {
        let bytes = if let Change::Put { value, .. } = &write.change { value.len() as u64 } else { 0 };
        let own = keyspace.clone();
        self.writer.submit(&keyspace.namespace, bytes, move |batch| batch.write(&own, &write)).await?
    }

    async fn list(&self, keyspace: &Key, range: KeyRange) -> KeyResult<Vec<KeyInfo>> {
        let keyspace = keyspace.clone();
        Ok(self.read(move |reader| keys::list(reader, &keyspace, &range)).await?)
    }

    async fn clear(&self, keyspace: &Key) -> KeyResult<()> {
        loop {
            let own = keyspace.clone();
            if self.writer.submit(&keyspace.namespace, 0, move |batch| batch.clear_some(&own, PART_ROWS)).await?
                < PART_ROWS
            {
                return Ok(());
            }
        }
    }
}

#[async_trait]
impl Queues for Embedded {
    async fn enqueue(&self, namespace: &Name, call: NewCall) -> Result<InvocationId> {
        let status = rules::accepted(QueueName::Function(call.function), call.due, call.dedup_key);
        let (own, message) = (namespace.clone(), Encoded::new(call.message, status.accepted)?);
        self.writer.submit(namespace, message.bytes, move |batch| batch.accept(&own, &status, &message, false)).await?
    }

    async fn publish(&self, namespace: &Name, topic: &Topic, message: Message) -> Result<Vec<InvocationId>> {
        let (own, topic, message) = (namespace.clone(), topic.clone(), Encoded::new(message, rules::now())?);
        let bytes = self.published_bytes(namespace, &topic, &message);
        self.writer.submit(namespace, bytes, move |batch| batch.publish(&own, &topic, &message, false)).await?
    }

    async fn history(&self, namespace: &Name, topic: &Topic, limit: u32) -> Result<Vec<TopicMessage>> {
        let (namespace, topic) = (namespace.clone(), topic.clone());
        self.read(move |reader| topics::history(reader, &namespace, &topic, limit as usize)).await
    }

    async fn invocation(&self, namespace: &Name, id: InvocationId) -> Result<Option<Invocation>> {
        let namespace = namespace.clone();
        self.read(move |reader| queues::invocation(reader, &namespace, id)).await
    }

    async fn dead_letters(
        &self,
        namespace: &Name,
        queue: Option<QueueName>,
        after: Option<InvocationId>,
        limit: u32,
    ) -> Result<Vec<InvocationStatus>> {
        let namespace = namespace.clone();
        self.read(move |reader| queues::dead_letters(reader, &namespace, queue.as_ref(), after, limit as usize)).await
    }

    async fn redrive(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.each_dead_letter(namespace, selection, |batch, namespace, mut status| {
            batch.change(namespace, &mut status, rules::redrive)
        })
        .await
    }

    async fn purge(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.each_dead_letter(namespace, selection, |batch, namespace, status| {
            batch.remove_invocation(namespace, status.id)
        })
        .await
    }
}

#[async_trait]
impl Engine for Embedded {
    fn wakes(&self) -> broadcast::Receiver<Wake> {
        self.wakes.subscribe()
    }

    async fn waiting(&self) -> Result<Vec<(Queue, Timestamp)>> {
        self.read(queues::waiting).await
    }

    async fn lease(&self, queue: &Queue, count: u32, term: Duration) -> Result<Leased> {
        let own = queue.clone();
        let lease = move |batch: &mut Batch<'_>| Ok((batch.lease(&own, count as usize, term)?, batch.next_due(&own)?));
        let (leased, next) = self.writer.submit(&queue.namespace, 0, lease).await?;
        let messages = leased.into_iter().map(|(status, message)| Ok((status, message.decode()?)));
        Ok(Leased { messages: messages.collect::<Result<_>>()?, next })
    }

    async fn renew(&self, leases: Vec<Lease>, term: Duration) -> Result<()> {
        let renew = move |batch: &mut Batch<'_>| {
            let until = rules::whole_milliseconds(rules::now() + term);
            for lease in &leases {
                if let Some(mut status) = batch.held(lease)? {
                    batch.change(&lease.namespace, &mut status, |status| status.at = until)?;
                }
            }
            Ok(())
        };
        self.writer.submit(&Name::least(), 0, renew).await
    }

    async fn settle(&self, lease: Lease, mut settlement: Settlement) -> Result<()> {
        enum Recipient {
            Function(Name),
            Topic(Topic),
        }
        let follow_up = match settlement.follow_up.take() {
            Some(FollowUp::Call(name, message)) => {
                Some((Recipient::Function(name), Encoded::new(message, rules::now())?))
            }
            Some(FollowUp::Publish(topic, message)) => {
                Some((Recipient::Topic(topic), Encoded::new(message, rules::now())?))
            }
            None => None,
        };
        let namespace = lease.namespace.clone();
        let bytes = follow_up.as_ref().map_or(0, |(recipient, message)| match recipient {
            Recipient::Function(_) => message.bytes,
            Recipient::Topic(topic) => self.published_bytes(&namespace, topic, message),
        });
        let settle = move |batch: &mut Batch<'_>| {
            let Some(mut status) = batch.held(&lease)? else { return Ok(Ok(())) };
            // A follow-up may have the room of the message that it replaces, so that a full disk can drain.
            let ceiling = batch.ceiling;
            if follow_up.is_some() && matches!(settlement.verdict, Verdict::Succeeded | Verdict::Failed(_)) {
                batch.ceiling = ceiling.saturating_add(batch.message_bytes(&lease.namespace, lease.id)?);
            }
            let followed = match follow_up {
                Some((Recipient::Function(name), message)) => {
                    let call = rules::accepted(QueueName::Function(name), None, None);
                    batch.accept(&lease.namespace, &call, &message, true)?.map(drop)
                }
                Some((Recipient::Topic(topic), message)) => {
                    batch.publish(&lease.namespace, &topic, &message, true)?.map(drop)
                }
                None => Ok(()),
            };
            batch.ceiling = ceiling;
            if followed.is_ok() {
                batch.change(&lease.namespace, &mut status, |status| rules::settle(status, &settlement))?;
            }
            Ok(followed)
        };
        self.writer.submit(&namespace, bytes, settle).await?
    }

    async fn bury(&self, namespace: &Name, status: InvocationStatus, message: Message) -> Result<()> {
        let (own, message) = (namespace.clone(), Encoded::new(message, status.accepted)?);
        let bytes = message.bytes;
        let bury = move |batch: &mut Batch<'_>| {
            // An earlier try may have been stored although it was reported to have failed.
            if batch.status(&own, status.id)?.is_some() {
                return Ok(Ok(()));
            }
            Ok(batch.accept(&own, &status, &message, false)?.map(drop))
        };
        self.writer.submit(namespace, bytes, bury).await?
    }

    async fn subscribe(&self, trigger: &Key, topic: Option<Topic>) -> Result<()> {
        let own = trigger.clone();
        self.writer.submit(&trigger.namespace, 0, move |batch| batch.subscribe(&own, topic.as_ref())).await
    }

    async fn subscribers(&self) -> Result<Vec<Key>> {
        Ok(self.read(topics::subscriptions).await?.into_iter().map(|(trigger, _)| trigger).collect())
    }

    async fn checkpoint(&self) {
        let mark = |batch: &mut Batch<'_>| {
            (batch.has_changed, batch.is_checkpoint) = (true, true);
            Ok(())
        };
        let _ = self.writer.submit(&Name::least(), 0, mark).await;
    }

    fn export(&self) -> BoxStream<'static, Result<Record>> {
        let (file, (sender, mut records)) = (self.file.clone(), mpsc::channel(8));
        let reader = file.begin_read();
        std::thread::spawn(move || {
            let send = |record| -> Io<()> { Ok(sender.blocking_send(Ok(record)).map_err(|_| "the reader has gone")?) };
            let exported = reader.and_then(|reader| backup::export(&reader, send));
            if let Some(cause) = exported.err().filter(|_| !sender.is_closed()) {
                let _ = sender.blocking_send(Err(file.failure(cause)));
            }
        });
        stream::poll_fn(move |context| records.poll_recv(context)).boxed()
    }

    async fn import(&self, mut records: BoxStream<'_, Result<Record>>) -> Result<()> {
        let Some(header @ Record::Header { format_version, .. }) = records.try_next().await? else {
            return Err(Error::invalid("the backup's state does not begin with its header"));
        };
        refuse_newer_format("the backup's state", format_version, DUMP_VERSION)?;
        let lane = Name::least();
        if !self.writer.submit(&lane, 0, |batch| batch.is_empty()).await? {
            return Err(Error::conflict("the store of keys and queues is not empty; restore into a new one"));
        }
        let (mut part, mut bytes) = (vec![header], 0);
        loop {
            let record = records.try_next().await?;
            let is_last = record.is_none();
            bytes += record.as_ref().map_or(0, record_bytes);
            part.extend(record);
            if is_last || bytes >= IMPORT_BYTES {
                let part = std::mem::take(&mut part);
                let import = move |batch: &mut Batch<'_>| part.into_iter().try_for_each(|record| batch.import(record));
                self.writer.submit(&lane, std::mem::take(&mut bytes), import).await?;
            }
            if is_last {
                return Ok(());
            }
        }
    }
}

/// Returns about how much memory a record takes.
fn record_bytes(record: &Record) -> u64 {
    let content = match record {
        Record::Entry { entry, .. } => rules::entry_bytes(entry),
        Record::Invocation { invocation, .. } => invocation.message.as_ref().map_or(0, rules::message_bytes),
        Record::History { message, .. } => rules::message_bytes(&message.message),
        Record::Header { .. } | Record::Subscription { .. } => 0,
    };
    content + size_of::<Record>() as u64
}
