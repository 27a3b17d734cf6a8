//! The one thread that writes. All the requests that arrive during a commit share the next one, and its wait for the disk.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::Duration,
};

use jiff::Timestamp;
use scission_model::{Error, Name, Result};
use tokio::sync::{Semaphore, broadcast, oneshot};

use super::{
    batch::Batch,
    disk::Disk,
    file::File,
    layout::{Counter, Io},
};
use crate::{
    engine::Wake,
    rules::{self, Limits},
};

/// Namespaces share a fixed number of lanes, chosen by the hash of their names.
const LANES: usize = 256;
/// How many bytes of one lane may wait for a commit. This bounds how long a busy namespace delays the others.
const LANE_BYTES: u64 = 16 << 20;
const LEAST_JOB_BYTES: u64 = 16 << 10;
const MAX_BATCH_JOBS: usize = 4096;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// Answers a request, once its batch is on the disk or has failed.
type Reply = Box<dyn FnOnce(Result<()>) + Send>;
/// With no batch, a job only prepares to report the failure.
type Job = Box<dyn FnOnce(Option<&mut Batch<'_>>) -> (Io<()>, Reply) + Send>;

pub struct Writer {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
    lanes: Vec<Arc<Semaphore>>,
    hasher: RandomState,
}

struct Thread {
    file: Arc<File>,
    limits: Limits,
    wakes: broadcast::Sender<Wake>,
    disk: Disk,
    has_ended_leases: bool,
    /// When to commit even if nobody asks.
    alarm: Option<Timestamp>,
}

impl Writer {
    pub fn start(file: Arc<File>, limits: Limits, wakes: broadcast::Sender<Wake>) -> Result<Self> {
        let (jobs, received) = mpsc::channel();
        let mut thread =
            Thread { file, limits, wakes, disk: Disk::default(), has_ended_leases: false, alarm: Some(rules::now()) };
        // Nobody may see the last process's leases.
        thread.serve(Vec::new());
        Ok(Self {
            jobs: Some(jobs),
            thread: Some(std::thread::Builder::new().name("state-writer".into()).spawn(move || thread.run(&received))?),
            lanes: (0..LANES).map(|_| Arc::new(Semaphore::new(LANE_BYTES as usize))).collect(),
            hasher: RandomState::new(),
        })
    }

    /// Does some work in the next batch, and returns once that is on the disk. `bytes` is about how much it writes.
    pub async fn submit<T: Send + 'static>(
        &self,
        namespace: &Name,
        bytes: u64,
        work: impl FnOnce(&mut Batch<'_>) -> Io<T> + Send + 'static,
    ) -> Result<T> {
        let lane = self.lanes[self.hasher.hash_one(namespace) as usize % LANES].clone();
        let place = lane
            .acquire_many_owned(bytes.clamp(LEAST_JOB_BYTES, LANE_BYTES) as u32)
            .await
            .map_err(Error::wrap_internal)?;
        let (answer, answered) = oneshot::channel();
        let job: Job = Box::new(move |batch| {
            let (done, value) = match batch.map(work).transpose() {
                Ok(value) => (Ok(()), value),
                Err(error) => (Err(error), None),
            };
            let reply: Reply = Box::new(move |committed| {
                let _ = answer.send(committed.map(|()| value));
                drop(place);
            });
            (done, reply)
        });
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
        let stopped = || Error::unavailable("the store of keys and queues has stopped; restart the server");
        answered.await.map_err(|_| stopped())??.ok_or_else(stopped)
    }
}

/// Waits for the thread, so that the file can be opened again at once.
impl Drop for Writer {
    fn drop(&mut self) {
        self.jobs.take();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Thread {
    fn run(mut self, jobs: &mpsc::Receiver<Job>) {
        loop {
            let until_alarm =
                self.alarm.map(|time| time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            let first = match jobs.recv_timeout(until_alarm.unwrap_or(Duration::MAX)) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return self.file.close(),
                received => received.ok(),
            };
            self.serve(first.into_iter().chain(jobs.try_iter()).take(MAX_BATCH_JOBS).collect());
        }
    }

    fn serve(&mut self, jobs: Vec<Job>) {
        let (mut jobs, mut replies) = (jobs.into_iter(), Vec::new());
        let free = Disk::free_bytes(&self.file.path);
        if Disk::is_exhausted(free) {
            self.file.reserve.release();
        }
        let committed = self.commit(free, &mut jobs, &mut replies).map_err(|cause| self.file.failure(cause));
        if committed.is_err() {
            // The batch is not tried again, because it may have reached the disk after all.
            self.file.close();
            if self.file.open().is_ok() {
                let _ = self.wakes.send(Wake::Missed);
            }
            self.alarm = Some(rules::now() + PAUSE_AFTER_FAILURE);
        }
        if Disk::is_exhausted(free) {
            self.file.reserve.refill();
        }
        replies.into_iter().chain(jobs.map(|job| job(None).1)).for_each(|reply| reply(committed.clone()));
    }

    fn commit(&mut self, free: u64, jobs: &mut impl Iterator<Item = Job>, replies: &mut Vec<Reply>) -> Io<()> {
        let mut transaction = self.file.begin_write()?;
        let mut batch = Batch::open(&transaction, self.limits)?;
        if !self.has_ended_leases {
            batch.end_leases()?;
        }
        if self.alarm.is_some_and(|time| time <= Timestamp::now()) {
            batch.expire_some()?;
        }
        batch.ceiling = self.disk.ceiling(&self.file.path, free, batch.count(Counter::AllBytes)?);
        for job in jobs {
            let (done, reply) = job(Some(&mut batch));
            replies.push(reply);
            done?;
        }
        self.alarm = batch.next_expiry()?;
        let is_checkpoint = batch.is_checkpoint;
        if let Some(wakes) = batch.finish()? {
            transaction.set_quick_repair(is_checkpoint);
            transaction.commit()?;
            wakes.into_iter().for_each(|(queue, due)| drop(self.wakes.send(Wake::Due(queue, due))));
        }
        self.has_ended_leases = true;
        Ok(())
    }
}
