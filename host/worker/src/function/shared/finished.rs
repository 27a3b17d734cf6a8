//! The latest exchanges to have left an instance, kept for the log lines and the calls of the work that they left.

use std::collections::{HashMap, VecDeque};

use crate::function::invocation::Invocation;

const CAPACITY: usize = 4096;

#[derive(Default)]
pub struct Finished {
    invocations: HashMap<u32, Invocation>,
    /// The first to have finished is first.
    order: VecDeque<u32>,
}

impl Finished {
    pub fn add(&mut self, id: u32, invocation: Invocation) {
        if self.order.len() == CAPACITY {
            self.order.pop_front().and_then(|oldest| self.invocations.remove(&oldest));
        }
        self.order.push_back(id);
        self.invocations.insert(id, invocation);
    }

    pub fn get(&self, id: u32) -> Option<&Invocation> {
        self.invocations.get(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exchange_that_outlasts_many_others_is_remembered() {
        let mut finished = Finished::default();
        (2..2 + CAPACITY as u32).chain([1]).for_each(|id| finished.add(id, Invocation::outside_requests()));
        assert_eq!([1, 2, 3].map(|id| finished.get(id).is_some()), [true, false, true]);
    }
}
