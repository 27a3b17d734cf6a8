//! Each queue that has messages has a task, which sleeps until one is due, leases it, and sees it settled.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use scission_model::{
    ErrorKind, Key,
    wire::queues::{InvocationStatus, Message, QueueName},
};
use scission_state::{Lease, Queue, Settlement, Verdict, now};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{dispatcher::Dispatcher, slots::Slot};

/// If a replica is lost, another tries its messages again after this long.
const LEASE_TERM: Duration = Duration::from_secs(15);
const RENEW_INTERVAL: Duration = Duration::from_secs(4);
const MAX_CALLS_PER_FUNCTION: usize = 64;
/// A sleeping task rereads the wall clock this often, because the clock can jump, as when a laptop wakes.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);
/// This slows the walk through a backlog whose function takes no calls, and the retries of a store that is away.
const PAUSE: Duration = Duration::from_millis(500);

pub struct Pumps {
    dispatcher: Arc<Dispatcher>,
    running: Mutex<HashMap<Queue, Arc<Pump>>>,
}

struct Pump {
    queue: Queue,
    /// The earliest time at which a lease may find something.
    due: Mutex<Option<Timestamp>>,
    /// How many messages the function has now.
    in_flight: AtomicUsize,
    /// Those, and the ones whose verdicts are being stored.
    unsettled: AtomicUsize,
    changed: Notify,
}

impl Pump {
    fn wake_at(&self, time: Timestamp) {
        let mut due = self.due.lock();
        if due.is_none_or(|due| time < due) {
            *due = Some(time);
            self.changed.notify_one();
        }
    }
}

impl Pumps {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Arc<Self> {
        Arc::new(Self { dispatcher, running: Mutex::default() })
    }

    pub fn wake(self: &Arc<Self>, queue: Queue, time: Timestamp) {
        let start = |queue: &Queue| {
            let pump = Arc::new(Pump {
                queue: queue.clone(),
                due: Mutex::default(),
                in_flight: AtomicUsize::new(0),
                unsettled: AtomicUsize::new(0),
                changed: Notify::new(),
            });
            self.dispatcher.tasks.spawn(self.clone().run(pump.clone()));
            pump
        };
        self.running.lock().entry(queue).or_insert_with_key(start).wake_at(time);
    }

    async fn run(self: Arc<Self>, pump: Arc<Pump>) {
        let (dispatcher, queue) = (&self.dispatcher, &pump.queue);
        while let Some(mut slots) = dispatcher.stopping.run_until_cancelled(self.ready(&pump)).await.flatten() {
            pump.due.lock().take();
            let leased = match dispatcher.engine.lease(queue, slots.len() as u32, LEASE_TERM).await {
                Ok(leased) => leased,
                Err(error) => {
                    dispatcher.warn("cannot take messages from their queue", &error);
                    drop(slots);
                    sleep(PAUSE).await;
                    pump.wake_at(now());
                    continue;
                }
            };
            leased.next.into_iter().for_each(|next| pump.wake_at(next));
            pump.in_flight.fetch_add(leased.messages.len(), SeqCst);
            pump.unsettled.fetch_add(leased.messages.len(), SeqCst);
            for (status, message) in leased.messages {
                dispatcher.tasks.spawn(dispatcher.clone().deliver(pump.clone(), status, message, slots.pop()));
            }
        }
    }

    /// Waits until a message may be due and has room to run. Returns `None`, and forgets the pump, if there is none.
    async fn ready(&self, pump: &Pump) -> Option<Vec<Slot>> {
        if matches!(pump.queue.name, QueueName::Mqtrigger(_)) {
            self.dispatcher.leads.subscribe().wait_for(|leads| *leads).await.ok()?;
        }
        loop {
            let due = {
                // A wake holds this lock too, so it finds either this pump still running, or none.
                let mut running = self.running.lock();
                let (is_busy, due) = (pump.unsettled.load(SeqCst) > 0, *pump.due.lock());
                if due.is_none() && !is_busy {
                    running.remove(&pump.queue);
                    return None;
                }
                due
            };
            let wait = due.map(|due| due.duration_since(Timestamp::now()).try_into().unwrap_or(Duration::ZERO));
            let room = self.dispatcher.concurrency_of(&pump.queue).saturating_sub(pump.in_flight.load(SeqCst));
            match wait.filter(|_| room > 0) {
                Some(Duration::ZERO) => return Some(self.dispatcher.slots.take(&pump.queue.namespace, room).await),
                Some(wait) => drop(timeout(wait.min(LONGEST_SLEEP), pump.changed.notified()).await),
                None => pump.changed.notified().await,
            }
        }
    }
}

impl Dispatcher {
    fn concurrency_of(&self, queue: &Queue) -> usize {
        let most = match &queue.name {
            QueueName::Function(name) => {
                let revision = self.serving_revision(&Key::new(&queue.namespace, name));
                // The other half is left for callers who wait for their answers.
                revision.map(|it| MAX_CALLS_PER_FUNCTION.min(it.spec.limits.concurrency as usize / 2))
            }
            QueueName::Mqtrigger(name) => {
                self.store.mqtriggers.get(&Key::new(&queue.namespace, name)).map(|it| it.spec.concurrency().into())
            }
        };
        most.unwrap_or(MAX_CALLS_PER_FUNCTION).max(1)
    }

    async fn deliver(
        self: Arc<Self>,
        pump: Arc<Pump>,
        status: InvocationStatus,
        message: Message,
        _slot: Option<Slot>,
    ) {
        let namespace = &pump.queue.namespace;
        let lease = Lease { namespace: namespace.clone(), id: status.id, attempt: status.attempts };
        let work = async {
            let settlement = match &pump.queue.name {
                QueueName::Function(name) => self.deliver_call(&Key::new(namespace, name), &status, &message).await,
                QueueName::Mqtrigger(name) => {
                    Box::pin(self.deliver_message(&Key::new(namespace, name), &status, &message)).await
                }
            };
            if matches!(settlement.verdict, Verdict::Retry(_)) && !settlement.is_failure {
                self.stopping.run_until_cancelled(sleep(PAUSE)).await;
            }
            // The next lease can then share a commit with this settlement.
            pump.in_flight.fetch_sub(1, SeqCst);
            pump.changed.notify_one();
            let verdict = self.settle(&lease, settlement).await;
            self.record(namespace, &status, &verdict);
        };
        let renew = async {
            loop {
                sleep(RENEW_INTERVAL).await;
                if let Err(error) = self.engine.renew(vec![lease.clone()], LEASE_TERM).await {
                    self.warn("cannot renew a lease, so its message may be delivered twice", &error);
                }
            }
        };
        tokio::select! {
            biased;
            () = work => {}
            () = renew => {}
        }
        // The pump still expects this lease to run out. One more look lets it end now, if the queue is empty.
        if pump.unsettled.fetch_sub(1, SeqCst) == 1 {
            pump.wake_at(now());
            pump.changed.notify_one();
        }
    }

    /// Returns the verdict, which changes if its follow-up has no room.
    async fn settle(&self, lease: &Lease, mut settlement: Settlement) -> Verdict {
        let what = "cannot store an outcome, so its message may be delivered twice";
        let settled = self.persist(what, || self.engine.settle(lease.clone(), settlement.clone())).await;
        if settled.is_err_and(|error| error.kind == ErrorKind::OverLimit) {
            (settlement.verdict, settlement.follow_up) = (Verdict::Dead("queues full".into()), None);
            let _ = self.persist(what, || self.engine.settle(lease.clone(), settlement.clone())).await;
        }
        settlement.verdict
    }
}
