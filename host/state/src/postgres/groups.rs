//! Commits a namespace's writes in groups. Those that arrive during one transaction share the next, so a busy
//! namespace needs one connection, and a hot key is written once for many increments.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use scission_model::{Error, Name, Result};
use tokio::{sync::oneshot, time::Instant};

use super::{
    database::Database,
    session::{TIMEOUT, before},
};

/// These keep a transaction, and so another replica's wait for its lock, to tens of milliseconds.
const GROUP_JOBS: usize = 256;
pub const GROUP_BYTES: usize = 4 << 20;

#[async_trait]
pub trait Job: Sized + Send + Sync + 'static {
    type Outcome: Send;

    fn bytes(&self) -> usize;

    /// Does at least the first of the jobs, in order and in one transaction, and returns the outcomes of those.
    async fn commit(database: &Database, namespace: &Name, jobs: &[Self]) -> Result<Vec<Self::Outcome>>;
}

type Waiter<J> = (J, oneshot::Sender<Result<<J as Job>::Outcome>>);

pub struct Groups<J: Job> {
    database: Arc<Database>,
    /// A namespace is here for as long as a task is committing its jobs.
    waiting: Mutex<HashMap<Name, VecDeque<Waiter<J>>>>,
}

impl<J: Job> Groups<J> {
    pub fn new(database: Arc<Database>) -> Arc<Self> {
        Arc::new(Self { database, waiting: Mutex::default() })
    }

    pub async fn submit(self: &Arc<Self>, namespace: &Name, job: J) -> Result<J::Outcome> {
        let (reply, outcome) = oneshot::channel();
        let start = || {
            tokio::spawn(self.clone().drain(namespace.clone()));
            VecDeque::new()
        };
        self.waiting.lock().entry(namespace.clone()).or_insert_with(start).push_back((job, reply));
        before(Instant::now() + TIMEOUT, outcome).await?.map_err(Error::wrap_internal)?
    }

    async fn drain(self: Arc<Self>, namespace: Name) {
        while let Some(group) = self.next_group(&namespace) {
            let (jobs, mut replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            match J::commit(&self.database, &namespace, &jobs).await {
                Ok(outcomes) => {
                    let done = outcomes.len();
                    replies.drain(..done).zip(outcomes).for_each(|(reply, own)| drop(reply.send(Ok(own))));
                    if let Some(queue) = self.waiting.lock().get_mut(&namespace) {
                        jobs.into_iter().skip(done).zip(replies).rev().for_each(|left| queue.push_front(left));
                    }
                }
                Err(error) => replies.into_iter().for_each(|reply| drop(reply.send(Err(error.clone())))),
            }
        }
    }

    fn next_group(&self, namespace: &Name) -> Option<Vec<Waiter<J>>> {
        let mut waiting = self.waiting.lock();
        let (queue, mut group, mut bytes) = (waiting.get_mut(namespace)?, Vec::new(), 0);
        while group.len() < GROUP_JOBS
            && bytes < GROUP_BYTES
            && let Some((job, reply)) = queue.pop_front()
        {
            // A job whose caller has given up must not take effect long afterwards.
            if !reply.is_closed() {
                bytes += job.bytes();
                group.push((job, reply));
            }
        }
        if group.is_empty() {
            waiting.remove(namespace);
            return None;
        }
        Some(group)
    }
}
