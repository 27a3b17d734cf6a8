//! Which workers of a pool run which functions, from the use that they report. Placing a function
//! costs a worker nothing until it is called, so functions are packed and then moved as load shows.

use std::collections::{BTreeMap, BTreeSet};

use scission_model::Name;

/// Above this share of its memory, instances or CPU, a worker is full.
const FULL: f64 = 0.7;
/// Below this, a worker can take over part of a full one's work.
const COOL: f64 = 0.5;
/// Work is gathered onto fewer workers only if they would stay below this, so that it does not flap.
const SPARSE: f64 = 0.35;
/// A worker's list of functions must fit in an annotation.
const MOST_FUNCTIONS: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct Worker {
    pub name: String,
    /// The largest of its shares of memory, instances and CPU.
    pub load: f64,
    pub functions: BTreeSet<Name>,
    /// The time that each function lately spent on requests here, for those that spent any.
    pub activity: BTreeMap<Name, u64>,
}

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
        self.load < below && self.functions.len() < MOST_FUNCTIONS
    }
}

fn by_load(one: &&mut Worker, other: &&mut Worker) -> std::cmp::Ordering {
    one.load.total_cmp(&other.load).then(one.functions.len().cmp(&other.functions.len()))
}

/// Returns the name of a worker that has the function, giving it to one if none has: the one that
/// routers already fall back on, or the fullest with room, or the least full.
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

/// Gives every function a worker, relieves full workers, and gathers functions that have cooled.
pub fn balance(workers: &mut [Worker], functions: &BTreeSet<Name>) -> Pressure {
    workers.iter_mut().for_each(|worker| worker.functions.retain(|function| functions.contains(function)));
    for function in functions {
        place(workers, function);
        gather(workers, function);
    }
    let mut is_short = !workers.iter().any(|worker| worker.has_room(FULL));
    for full in 0..workers.len() {
        is_short |= workers[full].load >= FULL && !relieve(workers, full);
    }
    let total: f64 = workers.iter().map(|worker| worker.load).sum();
    let others = workers.len().saturating_sub(1);
    match () {
        () if is_short => Pressure::High,
        () if total <= SPARSE * others as f64 && (others == 0 || functions.len() <= others * MOST_FUNCTIONS) => {
            Pressure::Low
        }
        () => Pressure::Steady,
    }
}

/// A function that is most of a worker's work is shared with another. Otherwise half of the
/// functions move. Returns false if no worker can help.
fn relieve(workers: &mut [Worker], full: usize) -> bool {
    let mut active: Vec<_> =
        workers[full].activity.clone().into_iter().filter(|(name, _)| workers[full].functions.contains(name)).collect();
    active.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
    // It holds only idle instances, which it evicts when it needs the room.
    let Some((hottest, time)) = active.first() else { return true };
    let is_dominant = time * 2 > active.iter().map(|(_, time)| time).sum();
    let helpers = workers
        .iter_mut()
        .filter(|worker| worker.has_room(COOL) && !(is_dominant && worker.functions.contains(hottest)));
    let Some(helper) = helpers.min_by(by_load) else { return false };
    // Until it reports again.
    helper.load = COOL;
    if is_dominant {
        helper.functions.insert(hottest.clone());
    } else {
        let moved: Vec<_> = active.iter().skip(1).step_by(2).map(|(name, _)| name.clone()).collect();
        helper.functions.extend(moved.iter().cloned());
        workers[full].functions.retain(|function| !moved.contains(function));
    }
    true
}

fn gather(workers: &mut [Worker], function: &Name) {
    let mut hosts: Vec<_> = workers.iter_mut().filter(|worker| worker.functions.contains(function)).collect();
    let (total, others) = (hosts.iter().map(|worker| worker.load).sum::<f64>(), hosts.len().saturating_sub(1));
    if others > 0 && total < SPARSE * others as f64 {
        hosts.sort_by(by_load);
        hosts[0].functions.remove(function);
    }
}

/// Takes the least used worker out, and gives its functions to the others. Returns its name.
pub fn vacate(workers: &mut Vec<Worker>) -> Option<String> {
    let name = workers.iter_mut().min_by(by_load)?.name.clone();
    let leaving = workers.remove(workers.iter().position(|worker| worker.name == name)?);
    leaving.functions.iter().for_each(|function| drop(place(workers, function)));
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Name {
        text.parse().unwrap()
    }

    fn worker(id: &str, load: f64, functions: &[(&str, u64)]) -> Worker {
        let activity =
            functions.iter().filter(|(_, time)| *time > 0).map(|(function, time)| (name(function), *time)).collect();
        Worker {
            name: id.into(),
            load,
            functions: functions.iter().map(|(function, _)| name(function)).collect(),
            activity,
        }
    }

    /// Balances the functions that the workers have, and lists each worker's.
    fn balanced(mut workers: Vec<Worker>) -> (Pressure, Vec<String>) {
        let functions = workers.iter().flat_map(|worker| worker.functions.clone()).collect();
        let pressure = balance(&mut workers, &functions);
        (pressure, workers.iter().map(|worker| worker.functions.iter().map(|name| &**name).collect()).collect())
    }

    #[test]
    fn a_new_function_goes_to_the_fullest_worker_that_has_room() {
        let mut workers = [worker("empty", 0.0, &[]), worker("used", 0.5, &[]), worker("full", 0.9, &[])];
        assert_eq!(place(&mut workers, &name("f")).unwrap(), "used");
    }

    #[test]
    fn a_hot_function_asks_for_a_worker_is_spread_and_is_gathered_when_it_cools() {
        let hot = worker("1", 0.9, &[("a", 90), ("b", 1)]);
        assert_eq!(balanced(vec![hot.clone()]).0, Pressure::High);
        assert_eq!(balanced(vec![hot, worker("2", 0.0, &[])]), (Pressure::Steady, vec!["ab".into(), "a".into()]));
        let cooled = vec![worker("1", 0.1, &[("a", 1), ("b", 0)]), worker("2", 0.05, &[("a", 1)])];
        assert_eq!(balanced(cooled), (Pressure::Low, vec!["ab".into(), String::new()]));
    }

    #[test]
    fn many_busy_functions_are_divided() {
        let workers = vec![worker("1", 0.9, &[("a", 4), ("b", 3), ("c", 2), ("d", 1)]), worker("2", 0.1, &[])];
        assert_eq!(balanced(workers).1, ["ac", "bd"]);
    }

    #[test]
    fn a_vacated_workers_functions_go_to_the_others() {
        let mut workers = vec![worker("1", 0.2, &[("a", 0)]), worker("2", 0.1, &[("b", 0)])];
        assert_eq!(vacate(&mut workers).unwrap(), "2");
        assert_eq!(balanced(workers).1, ["ab"]);
    }
}
