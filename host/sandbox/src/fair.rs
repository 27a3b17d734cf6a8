//! A semaphore that is fair to namespaces. The next permit goes to the waiting namespace that holds the fewest, and
//! among equals to the one that has waited longest. So a namespace gains nothing by queueing more work.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use scission_model::Name;
use tokio::sync::oneshot;

#[derive(Clone)]
pub struct FairQueue(Arc<Mutex<State>>);

struct State {
    free: usize,
    max_per_namespace: usize,
    held: HashMap<Name, usize>,
    waiting: VecDeque<(Name, VecDeque<oneshot::Sender<FairPermit>>)>,
}

/// Dropping a permit passes it to the next waiter.
pub struct FairPermit {
    queue: FairQueue,
    namespace: Name,
}

impl FairQueue {
    pub fn new(permits: usize, max_per_namespace: usize) -> Self {
        Self(Arc::new(Mutex::new(State {
            free: permits,
            max_per_namespace,
            held: HashMap::new(),
            waiting: VecDeque::new(),
        })))
    }

    pub async fn acquire(&self, namespace: &Name) -> FairPermit {
        let (sender, receiver) = oneshot::channel();
        {
            let waiting = &mut self.0.lock().waiting;
            match waiting.iter_mut().find(|(other, _)| other == namespace) {
                Some((_, line)) => line.push_back(sender),
                None => waiting.push_back((namespace.clone(), [sender].into())),
            }
        }
        self.pass_on();
        receiver.await.expect("a sender is dropped unused only once its receiver is")
    }

    fn pass_on(&self) {
        let next = self.0.lock().next();
        // Outside the lock: if the waiter has just gone, this drops the permit, which takes the lock.
        if let Some((namespace, sender)) = next {
            let _ = sender.send(FairPermit { queue: self.clone(), namespace });
        }
    }
}

impl State {
    fn next(&mut self) -> Option<(Name, oneshot::Sender<FairPermit>)> {
        while self.free > 0 {
            let held = self.waiting.iter().map(|(namespace, _)| self.held.get(namespace).copied().unwrap_or(0));
            let (_, index) = held.zip(0..).filter(|(count, _)| *count < self.max_per_namespace).min()?;
            let (namespace, mut line) = self.waiting.remove(index)?;
            let first = std::iter::from_fn(|| line.pop_front()).find(|sender| !sender.is_closed());
            if !line.is_empty() {
                self.waiting.push_back((namespace.clone(), line));
            }
            if let Some(sender) = first {
                self.free -= 1;
                *self.held.entry(namespace.clone()).or_default() += 1;
                return Some((namespace, sender));
            }
        }
        None
    }
}

impl Drop for FairPermit {
    fn drop(&mut self) {
        {
            let mut state = self.queue.0.lock();
            state.free += 1;
            if let Some(count) = state.held.remove(&self.namespace).filter(|count| *count > 1) {
                state.held.insert(self.namespace.clone(), count - 1);
            }
        }
        self.queue.pass_on();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_namespace_that_queues_much_does_not_keep_another_waiting() {
        let (queue, [greedy, modest]) = (FairQueue::new(2, 2), ["a", "b"].map(|name| name.parse::<Name>().unwrap()));
        let mut held: Vec<_> = (0..2).map(|_| queue.acquire(&greedy).now_or_never().unwrap()).collect();
        let mut waiting = [&greedy, &greedy, &greedy, &modest].map(|namespace| queue.acquire(namespace).boxed());
        assert!(waiting.iter_mut().all(|permit| permit.now_or_never().is_none()));
        let [cancelled, mut second, _, mut other] = waiting;
        drop(cancelled);

        held.pop();
        assert!((&mut second).now_or_never().is_none());
        drop((&mut other).now_or_never().unwrap());
        assert!(second.now_or_never().is_some());
    }

    #[test]
    fn a_namespace_at_its_own_limit_leaves_permits_free_for_others() {
        let (queue, [one, other]) = (FairQueue::new(2, 1), ["a", "b"].map(|name| name.parse::<Name>().unwrap()));
        let _held = queue.acquire(&one).now_or_never().unwrap();
        assert!(queue.acquire(&one).now_or_never().is_none());
        assert!(queue.acquire(&other).now_or_never().is_some());
    }
}
