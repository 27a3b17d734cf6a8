//! Decides which workers of a pool run which functions, from the load that the workers report. A function costs a
//! worker nothing until it is called, so functions are packed onto few workers, and moved when load appears.

use std::collections::{BTreeMap, BTreeSet};

use scission_model::Name;

/// Above this share of its memory, instances or CPU, a worker is full.
const FULL: f64 = 0.7;
/// Below this load, a worker can take over part of a full worker's work.
const COOL: f64 = 0.5;
/// Work is consolidated onto fewer workers only if their load would stay below this, so that it does not move back
/// and forth.
const SPARSE: f64 = 0.35;
/// A worker's list of functions must fit in an annotation.
const MAX_FUNCTIONS: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct Worker {
    pub name: String,
    /// The share of its memory, instances or CPU that the worker is using, whichever is largest.
    pub load: f64,
    pub functions: BTreeSet<Name>,
    /// The time that each function recently spent on requests on this worker. Idle functions are left out.
    pub activity: BTreeMap<Name, u64>,
}

/// Whether a pool should grow or shrink.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pressure {
    /// Another worker is needed.
    High,
    Steady,
    /// One worker fewer would do.
    Low,
}

impl Worker {
    fn has_room(&self, below: f64) -> bool {
        self.load < below && self.functions.len() < MAX_FUNCTIONS
    }
}

fn by_load(one: &&mut Worker, other: &&mut Worker) -> std::cmp::Ordering {
    one.load.total_cmp(&other.load).then(one.functions.len().cmp(&other.functions.len()))
}

/// Returns the name of a worker that has the function. If none has it, the function is given to the worker that
/// routers already send its requests to, or else to the fullest worker with room, or else to the least loaded.
pub fn place(workers: &mut [Worker], function: &Name) -> Option<String> {
    let serving = |worker: &&mut Worker| worker.activity.contains_key(function);
    let chosen = match workers.iter().position(|worker| worker.functions.contains(function)) {
        Some(index) => &mut workers[index],
        None if workers.iter_mut().any(|worker| serving(&worker)) => workers.iter_mut().find(serving)?,
        None if workers.iter().any(|worker| worker.has_room(FULL)) => {
            workers.iter_mut().filter(|worker| worker.has_room(FULL)).max_by(by_load)?
        }
        None => workers.iter_mut().min_by(by_load)?,
    };
    chosen.functions.insert(function.clone());
    Some(chosen.name.clone())
}

/// Gives every function a worker, relieves full workers, and consolidates functions whose load has dropped.
pub fn balance(workers: &mut [Worker], functions: &BTreeSet<Name>) -> Pressure {
    workers.iter_mut().for_each(|worker| worker.functions.retain(|function| functions.contains(function)));
    for function in functions {
        place(workers, function);
        consolidate(workers, function);
    }
    let mut needs_worker = !workers.iter().any(|worker| worker.has_room(FULL));
    for full in 0..workers.len() {
        needs_worker |= workers[full].load >= FULL && !relieve(workers, full);
    }
    let total: f64 = workers.iter().map(|worker| worker.load).sum();
    let others = workers.len().saturating_sub(1);
    match () {
        () if needs_worker => Pressure::High,
        () if total <= SPARSE * others as f64 && (others == 0 || functions.len() <= others * MAX_FUNCTIONS) => {
            Pressure::Low
        }
        () => Pressure::Steady,
    }
}

/// Takes load off a full worker. If one function causes most of its work, a second worker gets that function too.
/// Otherwise half of its active functions move. Returns false if no other worker has room.
fn relieve(workers: &mut [Worker], full: usize) -> bool {
    let mut active: Vec<_> =
        workers[full].activity.clone().into_iter().filter(|(name, _)| workers[full].functions.contains(name)).collect();
    active.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
    // A worker with no active function holds only idle instances, which it evicts when it needs the room.
    let Some((hottest, time)) = active.first() else { return true };
    let is_dominant = time * 2 > active.iter().map(|(_, time)| time).sum();
    let candidates = workers
        .iter_mut()
        .filter(|worker| worker.has_room(COOL) && !(is_dominant && worker.functions.contains(hottest)));
    let Some(target) = candidates.min_by(by_load) else { return false };
    // This estimate keeps the target from taking over more work before it next reports its load.
    target.load = COOL;
    if is_dominant {
        target.functions.insert(hottest.clone());
    } else {
        let moved: Vec<_> = active.iter().skip(1).step_by(2).map(|(name, _)| name.clone()).collect();
        target.functions.extend(moved.iter().cloned());
        workers[full].functions.retain(|function| !moved.contains(function));
    }
    true
}

/// Takes a function off the least loaded of its workers, if the others can easily carry the load.
fn consolidate(workers: &mut [Worker], function: &Name) {
    let mut hosts: Vec<_> = workers.iter_mut().filter(|worker| worker.functions.contains(function)).collect();
    let (total, others) = (hosts.iter().map(|worker| worker.load).sum::<f64>(), hosts.len().saturating_sub(1));
    if others > 0 && total < SPARSE * others as f64 {
        hosts.sort_by(by_load);
        hosts[0].functions.remove(function);
    }
}

/// Removes the least loaded worker, and gives its functions to the others. Returns the removed worker's name.
pub fn vacate(workers: &mut Vec<Worker>) -> Option<String> {
    let name = workers.iter_mut().min_by(by_load)?.name.clone();
    let leaving = workers.remove(workers.iter().position(|worker| worker.name == name)?);
    leaving.functions.iter().for_each(|function| drop(place(workers, function)));
    Some(name)
}

#[cfg(test)]
mod tests;
