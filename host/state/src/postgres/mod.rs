//! The engine that keeps everything in PostgreSQL, which any number of replicas may share. Times come from the
//! replicas' clocks, which must agree.

mod address;
mod database;
mod groups;
mod housekeeping;
mod keys;
mod ledger;
mod queue_writes;
mod queues;
mod rows;
mod schema;
mod session;
mod signals;
mod transfer;

use std::{env, ffi::OsStr, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{future::join_all, stream::BoxStream};
use jiff::Timestamp;
use scission_api::{Keys, Queues};
use scission_model::{
    Error, Key, Name, Result, Topic,
    wire::{
        keys::{Entry, KeyInfo, KeyRange, KeyResult, Write, Written},
        queues::{Invocation, InvocationId, InvocationStatus, Message, NewCall, QueueName, Selection, TopicMessage},
    },
};
use tokio::{sync::broadcast, task::JoinSet};

pub(crate) use self::address::Address;
use self::{database::Database, groups::Groups, keys::KeyWrite, queue_writes::QueueWrite};
use crate::{
    dump::Record,
    engine::{Engine, Lease, Leased, Queue, Settlement, Wake},
    rules::Limits,
};

/// A listener that falls further behind than this is told that it has lagged.
const WAKES: usize = 4096;

pub struct Postgres {
    database: Arc<Database>,
    key_writes: Arc<Groups<KeyWrite>>,
    queue_writes: Arc<Groups<QueueWrite>>,
    wakes: broadcast::Sender<Wake>,
    _tasks: JoinSet<()>,
}

impl Postgres {
    /// Waits for no connection, and must be called within a runtime. `PGPASSWORD` is used if the URL has no password.
    pub fn new(url: &str, limits: Limits) -> Result<Self> {
        let password = env::var_os("PGPASSWORD");
        let address = Address::parse(url, password.as_deref().map(OsStr::as_encoded_bytes));
        let address = address.map_err(|error| error.about("the state database"))?;
        let database = Arc::new(Database::new(address.clone(), limits)?);
        let (wakes, mut tasks) = (broadcast::Sender::new(WAKES), JoinSet::new());
        tasks.spawn(signals::listen(address, database.clone(), wakes.clone()));
        tasks.spawn(housekeeping::run(database.clone()));
        let (key_writes, queue_writes) = (Groups::new(database.clone()), Groups::new(database.clone()));
        Ok(Self { database, key_writes, queue_writes, wakes, _tasks: tasks })
    }

    /// Connects, and makes or checks the schema. The error names its cause, so it is for the operator alone. It is
    /// transient, unless the database has a newer format.
    pub async fn check(&self) -> Result<()> {
        self.database.check().await.map_err(explain)
    }

    fn for_tenant<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| self.database.conceal(error))
    }

    async fn submit(&self, namespace: &Name, job: QueueWrite) -> Result<Vec<InvocationId>> {
        self.for_tenant(self.queue_writes.submit(namespace, job).await.flatten())
    }
}

fn explain(error: Error) -> Error {
    if error.is_transient() {
        Error::unavailable(format_args!("cannot use the state database: {error:#}"))
    } else {
        error
    }
}

#[async_trait]
impl Keys for Postgres {
    async fn get(&self, keyspace: &Key, key: &str) -> KeyResult<Option<Entry>> {
        Ok(self.for_tenant(keys::get(&self.database, keyspace, key).await)?)
    }

    async fn write(&self, keyspace: &Key, write: Write) -> KeyResult<Written> {
        let job = KeyWrite { keyspace: keyspace.name.clone(), write };
        self.for_tenant(self.key_writes.submit(&keyspace.namespace, job).await)?
    }

    async fn list(&self, keyspace: &Key, range: KeyRange) -> KeyResult<Vec<KeyInfo>> {
        Ok(self.for_tenant(keys::list(&self.database, keyspace, range).await)?)
    }

    async fn clear(&self, keyspace: &Key) -> KeyResult<()> {
        Ok(self.for_tenant(keys::clear(&self.database, keyspace).await)?)
    }
}

#[async_trait]
impl Queues for Postgres {
    async fn enqueue(&self, namespace: &Name, call: NewCall) -> Result<InvocationId> {
        let mut ids = self.submit(namespace, QueueWrite::Enqueue(call)).await?;
        ids.pop().ok_or_else(|| Error::internal("the call was given no id"))
    }

    async fn publish(&self, namespace: &Name, topic: &Topic, message: Message) -> Result<Vec<InvocationId>> {
        self.submit(namespace, QueueWrite::Publish(topic.clone(), message)).await
    }

    async fn history(&self, namespace: &Name, topic: &Topic, limit: u32) -> Result<Vec<TopicMessage>> {
        self.for_tenant(queues::history(&self.database, namespace, topic, limit).await)
    }

    async fn invocation(&self, namespace: &Name, id: InvocationId) -> Result<Option<Invocation>> {
        self.for_tenant(queues::invocation(&self.database, namespace, id).await)
    }

    async fn dead_letters(
        &self,
        namespace: &Name,
        queue: Option<QueueName>,
        after: Option<InvocationId>,
        limit: u32,
    ) -> Result<Vec<InvocationStatus>> {
        self.for_tenant(queues::dead_letters(&self.database, namespace, queue, after, limit).await)
    }

    async fn redrive(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.for_tenant(queues::redrive(&self.database, namespace, &selection).await)
    }

    async fn purge(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.for_tenant(queues::purge(&self.database, namespace, &selection).await)
    }
}

#[async_trait]
impl Engine for Postgres {
    fn wakes(&self) -> broadcast::Receiver<Wake> {
        self.wakes.subscribe()
    }

    async fn waiting(&self) -> Result<Vec<(Queue, Timestamp)>> {
        self.for_tenant(queues::waiting(&self.database).await)
    }

    async fn lease(&self, queue: &Queue, count: u32, term: Duration) -> Result<Leased> {
        self.for_tenant(queues::lease(&self.database, queue, count, term).await)
    }

    async fn renew(&self, leases: Vec<Lease>, term: Duration) -> Result<()> {
        let mut renewals = Vec::new();
        for lease in &leases {
            renewals.push(self.submit(&lease.namespace, QueueWrite::Renew(lease.clone(), term)));
        }
        join_all(renewals).await.into_iter().try_for_each(|outcome| outcome.map(drop))
    }

    async fn settle(&self, lease: Lease, settlement: Settlement) -> Result<()> {
        let namespace = lease.namespace.clone();
        self.submit(&namespace, QueueWrite::Settle(lease, settlement)).await.map(drop)
    }

    async fn bury(&self, namespace: &Name, status: InvocationStatus, message: Message) -> Result<()> {
        self.submit(namespace, QueueWrite::Bury(status, message)).await.map(drop)
    }

    async fn subscribe(&self, trigger: &Key, topic: Option<Topic>) -> Result<()> {
        let statement = rows::put_subscription(trigger, topic.as_ref());
        self.for_tenant(self.database.query(&trigger.namespace, statement).await.map(drop))
    }

    async fn subscribers(&self) -> Result<Vec<Key>> {
        self.for_tenant(queues::subscribers(&self.database).await)
    }

    fn export(&self) -> BoxStream<'static, Result<Record>> {
        transfer::export(self.database.clone())
    }

    async fn import(&self, records: BoxStream<'_, Result<Record>>) -> Result<()> {
        transfer::import(&self.database, records).await.map_err(explain)
    }
}
