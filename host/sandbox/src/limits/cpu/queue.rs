//! Who gets the next CPU permit: the waiting namespace that has used the least CPU time. So a namespace gains nothing by
//! sending more requests, or longer ones.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU64, Ordering::Relaxed},
    },
};

/// How far one stage may get ahead of the other, or behind it: the longest that a guest runs without yielding.
const MAX_LEAD_MICROS: i64 = 4000;

/// Within a namespace, the two stages share its time equally. So busy loops do not hold up new requests, and a flood of
/// new requests does not keep others from finishing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// A request that has just arrived.
    New,
    /// Work for a request that has been admitted, such as its next time slice, or its call to another function.
    Begun,
}

/// One namespace's CPU time, in microseconds.
#[derive(Default)]
pub struct Usage {
    total: AtomicU64,
    /// How much more time new requests have had than begun ones.
    lead: AtomicI64,
}

impl Usage {
    /// The stage is `None` for work that did not wait in the queue.
    pub fn add(&self, micros: u64, stage: Option<Stage>) {
        self.total.fetch_add(micros, Relaxed);
        let Some(stage) = stage else { return };
        let change = if stage == Stage::New { micros as i64 } else { -(micros as i64) };
        let changed = |lead: i64| Some((lead + change).clamp(-MAX_LEAD_MICROS, MAX_LEAD_MICROS));
        let _ = self.lead.fetch_update(Relaxed, Relaxed, changed);
    }
}

pub struct Queue<W> {
    /// Only the namespaces that have waiters.
    lines: Vec<Line<W>>,
    /// The total of the namespace that was last served. One that starts to wait is raised to this, so that it cannot
    /// save up time while it is idle.
    floor: u64,
}

struct Line<W> {
    usage: Arc<Usage>,
    /// Indexed by stage.
    waiters: [VecDeque<W>; 2],
}

impl<W> Queue<W> {
    pub fn new() -> Self {
        Self { lines: Vec::new(), floor: 0 }
    }

    pub fn push(&mut self, usage: &Arc<Usage>, stage: Stage, waiter: W) {
        let index = self.lines.iter().position(|line| Arc::ptr_eq(&line.usage, usage)).unwrap_or_else(|| {
            usage.total.fetch_max(self.floor, Relaxed);
            self.lines.push(Line { usage: usage.clone(), waiters: Default::default() });
            self.lines.len() - 1
        });
        self.lines[index].waiters[stage as usize].push_back(waiter);
    }

    pub fn pop(&mut self) -> Option<(W, Stage)> {
        let (total, index) = self.lines.iter().map(|line| line.usage.total.load(Relaxed)).zip(0..).min()?;
        self.floor = self.floor.max(total);
        let Line { usage, waiters } = &mut self.lines[index];
        let order = if usage.lead.load(Relaxed) > 0 { [Stage::Begun, Stage::New] } else { [Stage::New, Stage::Begun] };
        let next = order.into_iter().find_map(|stage| Some((waiters[stage as usize].pop_front()?, stage)));
        if waiters.iter().all(VecDeque::is_empty) {
            self.lines.remove(index);
        }
        next
    }

    pub fn has_waiters(&self, usage: &Arc<Usage>, stage: Stage) -> bool {
        self.lines.iter().any(|line| Arc::ptr_eq(&line.usage, usage) && !line.waiters[stage as usize].is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A waiter is its namespace, and the time that it will take.
    type Job = (Arc<Usage>, u64);

    fn add(queue: &mut Queue<Job>, usage: &Arc<Usage>, stage: Stage, count: usize, micros: u64) {
        (0..count).for_each(|_| queue.push(usage, stage, (usage.clone(), micros)));
    }

    /// Serves so many waiters, and returns the time that each took.
    fn serve(queue: &mut Queue<Job>, count: usize) -> Vec<u64> {
        let next = || {
            let ((usage, micros), stage) = queue.pop()?;
            usage.add(micros, Some(stage));
            Some(micros)
        };
        std::iter::from_fn(next).take(count).collect()
    }

    fn count(served: &[u64], micros: u64) -> usize {
        served.iter().filter(|each| **each == micros).count()
    }

    #[test]
    fn a_request_goes_ahead_of_another_namespaces_backlog() {
        let (mut queue, [flooded, quiet]) = (Queue::new(), Default::default());
        add(&mut queue, &flooded, Stage::New, 1000, 2000);
        serve(&mut queue, 10);
        add(&mut queue, &quiet, Stage::New, 1, 50);
        assert_eq!(serve(&mut queue, 2), [50, 2000]);
    }

    #[test]
    fn namespaces_share_time_equally_whatever_their_requests_cost_and_however_long_they_were_idle() {
        let (mut queue, [slow, quick]) = (Queue::new(), Default::default());
        add(&mut queue, &slow, Stage::New, 1000, 2000);
        serve(&mut queue, 500);
        add(&mut queue, &quick, Stage::Begun, 1000, 50);
        let served = serve(&mut queue, 40 + 10 * 41);
        assert_eq!((count(&served, 2000), count(&served, 50)), (10, 440));
    }

    #[test]
    fn time_used_without_waiting_counts_too() {
        let (mut queue, [one, other]): (_, [Arc<Usage>; 2]) = (Queue::new(), Default::default());
        one.add(2500, None);
        add(&mut queue, &one, Stage::New, 1, 50);
        add(&mut queue, &other, Stage::New, 9, 1000);
        assert_eq!(serve(&mut queue, 4), [1000, 1000, 1000, 50]);
    }

    #[test]
    fn a_namespaces_busy_loops_and_its_new_requests_share_its_time() {
        let (mut queue, usage) = (Queue::new(), Arc::default());
        add(&mut queue, &usage, Stage::Begun, 1000, 2000);
        serve(&mut queue, 500);
        add(&mut queue, &usage, Stage::New, 1000, 50);
        assert_eq!(serve(&mut queue, 81), [50; 81]);
        assert_eq!(count(&serve(&mut queue, 10 * 41), 2000), 10);
    }
}
