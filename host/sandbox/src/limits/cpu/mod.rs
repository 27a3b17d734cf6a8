//! Shares the CPU among namespaces.
//!
//! Tokio runs tasks in the order in which they wake, so a backlog in its run queue delays everyone. This moves a
//! namespace's backlog out of there, into a `queue` for CPU permits, of which there is one per core.
//!
//! - A guest that is still running at a tick needs a permit to continue.
//! - A request needs one only once its namespace has used up an allowance, which is renewed when its backlog has cleared.
//!
//! A permit lasts for one poll. Nothing holds one while it waits for I/O or for another function, so nothing can deadlock.
//! A waiter is handed its permit, so it must be polled when it is woken, or dropped. One that is set aside keeps a core.

mod queue;
#[cfg(test)]
mod tests;

use std::{
    cell::Cell,
    collections::HashMap,
    future::poll_fn,
    num::NonZero,
    pin::{Pin, pin},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use parking_lot::Mutex;
use scission_model::Name;
use tokio::{sync::oneshot, task::yield_now};

pub use self::queue::Stage;
use self::queue::{Queue, Usage};

/// For each core. With more, a flood would be noticed later; with less, more requests would pay for queueing.
const ALLOWANCE_MICROS: u64 = 5000;
/// After a permit's holders have run for this long, the next one first lets the runtime look for new requests.
const YIELD_AFTER_MICROS: u64 = 1000;
/// About what it costs to read a request and write its response. Without this, a flood of refusals would seem free.
const OVERHEAD_MICROS: u64 = 15;

thread_local! {
    /// The permit with which this thread's guest went on after a tick. A guest runs only inside a poll.
    static CONTINUED: Cell<Option<Permit>> = const { Cell::new(None) };
    /// Whether this thread is in the poll that an `Admission` is for.
    static IS_ADMITTED: Cell<bool> = const { Cell::new(false) };
}

pub struct CpuScheduler {
    allowance_micros: u64,
    accounts: Mutex<HashMap<Name, Weak<CpuAccount>>>,
    account_count: AtomicUsize,
    permits: Mutex<Permits>,
}

struct Permits {
    free: usize,
    queue: Queue<(Arc<CpuAccount>, oneshot::Sender<Permit>)>,
}

/// One namespace's use of the CPU.
pub struct CpuAccount {
    scheduler: Arc<CpuScheduler>,
    usage: Arc<Usage>,
    allowance_used_micros: AtomicU64,
}

/// Dropping a permit charges for its time, and passes it on.
struct Permit {
    account: Arc<CpuAccount>,
    stage: Stage,
    /// How long its earlier holders have run since one of them yielded.
    unyielded_micros: u64,
    began: Option<Instant>,
}

/// The right to one poll of a request. Call `run` before awaiting anything else.
pub struct Admission<'a>(Ticket<'a>);

enum Ticket<'a> {
    /// No other namespace is here, or the request has already been admitted in this poll.
    Unneeded,
    Allowance(&'a CpuAccount, Instant),
    Permit(#[expect(dead_code, reason = "dropping it passes it on")] Permit),
}

impl CpuScheduler {
    pub fn for_all_cores() -> Arc<Self> {
        Self::new(std::thread::available_parallelism().map_or(1, NonZero::get))
    }

    fn new(cores: usize) -> Arc<Self> {
        Arc::new(Self {
            allowance_micros: ALLOWANCE_MICROS * cores as u64,
            accounts: Mutex::default(),
            account_count: AtomicUsize::new(0),
            permits: Mutex::new(Permits { free: cores, queue: Queue::new() }),
        })
    }

    /// A namespace competes with the others for as long as its account is kept.
    pub fn account_of(self: &Arc<Self>, namespace: &Name) -> Arc<CpuAccount> {
        let mut accounts = self.accounts.lock();
        accounts.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let account = Arc::new(CpuAccount {
                scheduler: self.clone(),
                usage: Arc::default(),
                allowance_used_micros: 0.into(),
            });
            self.account_count.fetch_add(1, Relaxed);
            accounts.retain(|_, other| other.strong_count() > 0);
            accounts.insert(namespace.clone(), Arc::downgrade(&account));
            account
        })
    }

    fn is_shared(&self) -> bool {
        self.account_count.load(Relaxed) > 1
    }

    /// Changes the permits, and then gives a free one to the next waiter.
    fn update(&self, unyielded_micros: u64, change: impl FnOnce(&mut Permits)) {
        let mut permits = self.permits.lock();
        change(&mut permits);
        while permits.free > 0
            && let Some(((account, sender), stage)) = permits.queue.pop()
        {
            if !sender.is_closed() {
                permits.free -= 1;
                // If the waiter has just gone, sending drops the permit, which takes the lock.
                drop(permits);
                let _ = sender.send(Permit { account, stage, unyielded_micros, began: None });
                return;
            }
        }
    }
}

impl CpuAccount {
    /// Returns `None` if the request must wait. This takes no lock.
    pub fn try_admit(&self) -> Option<Admission<'_>> {
        if !self.scheduler.is_shared() || IS_ADMITTED.get() {
            return Some(Admission(Ticket::Unneeded));
        }
        let has_allowance = self.allowance_used_micros.load(Relaxed) < self.scheduler.allowance_micros;
        has_allowance.then(|| Admission(Ticket::Allowance(self, Instant::now())))
    }

    /// Waits in the queue if the namespace has used up its allowance.
    pub async fn admit(self: &Arc<Self>, stage: Stage) -> Admission<'_> {
        if let Some(admission) = self.try_admit() {
            return admission;
        }
        let permit = self.acquire(stage).await;
        // Requests that were in the run queue have had the time to line up behind this one.
        if !self.scheduler.permits.lock().queue.has_waiters(&self.usage, stage) {
            self.allowance_used_micros.store(0, Relaxed);
        }
        Admission(Ticket::Permit(permit))
    }

    /// Waits until a guest may go on after a tick. The permit is held until the end of the poll in which this returns.
    pub(super) async fn continue_guest(self: &Arc<Self>) {
        let permit = self.acquire(Stage::Begun).await;
        CONTINUED.set(Some(permit));
    }

    async fn acquire(self: &Arc<Self>, stage: Stage) -> Permit {
        let (sender, receiver) = oneshot::channel();
        let join = |permits: &mut Permits| permits.queue.push(&self.usage, stage, (self.clone(), sender));
        self.scheduler.update(YIELD_AFTER_MICROS, join);
        let mut permit = receiver.await.expect("a sender is dropped unused only once its receiver is");
        if permit.unyielded_micros >= YIELD_AFTER_MICROS {
            // A yield has tokio poll for I/O, but may return before the tasks that this woke. The second lets those run.
            yield_now().await;
            if self.scheduler.is_shared() {
                yield_now().await;
            }
            permit.unyielded_micros = 0;
        }
        permit.began = Some(Instant::now());
        permit
    }
}

impl Drop for CpuAccount {
    fn drop(&mut self) {
        self.scheduler.account_count.fetch_sub(1, Relaxed);
    }
}

fn cost_micros(began: Instant) -> u64 {
    began.elapsed().as_micros() as u64 + OVERHEAD_MICROS
}

impl Drop for Permit {
    fn drop(&mut self) {
        let micros = self.began.map_or(0, cost_micros);
        self.account.usage.add(micros, Some(self.stage));
        self.account.scheduler.update(self.unyielded_micros + micros, |permits| permits.free += 1);
    }
}

impl Admission<'_> {
    /// Runs a request, and charges for its first poll. It is pinned by the caller, so that this future stays small.
    pub fn run<F: Future + ?Sized>(self, mut request: Pin<&mut F>) -> impl Future<Output = F::Output> {
        let mut unused = Some(self).filter(|admission| !matches!(admission.0, Ticket::Unneeded));
        poll_fn(move |context| {
            let _admission = unused.take().inspect(|_| IS_ADMITTED.set(true));
            request.as_mut().poll(context)
        })
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        match self.0 {
            Ticket::Unneeded => return,
            Ticket::Allowance(account, began) => {
                let micros = cost_micros(began);
                account.usage.add(micros, None);
                account.allowance_used_micros.fetch_add(micros, Relaxed);
            }
            Ticket::Permit(_) => {}
        }
        IS_ADMITTED.set(false);
    }
}

/// Releases the permit of this thread's guest when it is dropped, so that a panic releases it too.
struct EndOfPoll;

impl Drop for EndOfPoll {
    fn drop(&mut self) {
        CONTINUED.set(None);
    }
}

/// Runs a function's code. Whenever the code pauses, for any reason, its CPU permit is released.
pub(crate) async fn governed<T>(guest: impl Future<Output = T>) -> T {
    let mut guest = pin!(guest);
    poll_fn(|context| {
        let _end = EndOfPoll;
        guest.as_mut().poll(context)
    })
    .await
}
