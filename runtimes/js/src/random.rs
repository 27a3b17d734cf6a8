//! Replaces `Math.random`. Each instance of a snapshot must reseed it, and QuickJS's own cannot be reseeded.

use std::cell::RefCell;

use fastrand::Rng;

thread_local! {
    static GENERATOR: RefCell<Option<Rng>> = const { RefCell::new(None) };
}

pub fn next() -> f64 {
    let seeded = || Rng::with_seed(wasip2::random::random::get_random_u64());
    GENERATOR.with_borrow_mut(|generator| generator.get_or_insert_with(seeded).f64())
}

pub fn forget_seed() {
    GENERATOR.take();
}
