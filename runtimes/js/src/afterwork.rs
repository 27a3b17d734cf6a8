//! What a serial instance still does after a response, before it is frozen.

use rquickjs::Ctx;
use wasip2::clocks::monotonic_clock::now;

use crate::{
    event_loop::{self, MILLISECOND},
    exchange,
    net::connections,
    task::Task,
};

pub struct Bounds {
    /// How long the work may go on in all.
    total: u64,
    /// How long it may go on without any I/O. Some replies, as to a long poll, never come.
    silence: u64,
    /// A timer that is due within this is taken for its next step.
    step: u64,
}

impl Bounds {
    pub fn end(&self, start: u64, last_io: u64) -> u64 {
        (start + self.total).min(last_io + self.silence)
    }
}

const HANDSHAKES: Bounds = Bounds { total: 3000 * MILLISECOND, silence: 300 * MILLISECOND, step: 5 * MILLISECOND };
pub const REQUESTS_WORK: Bounds =
    Bounds { total: 10_000 * MILLISECOND, silence: 3000 * MILLISECOND, step: 1000 * MILLISECOND };

pub fn run(ctx: &Ctx<'_>) {
    // Frozen halfway, the connections that loading began would time out, and many clients never try again.
    if event_loop::take_resumption() {
        run_within(ctx, &HANDSHAKES, |_, _| true);
    }
    // A server often answers first, and then writes to its database.
    if exchange::finishes_work(exchange::serial_id())
        && (!event_loop::is_empty() || connections::any_awaits_reply(|_| true))
    {
        run_within(ctx, &REQUESTS_WORK, |task, is_held| is_held && task.is_of_current_request(ctx));
    }
}

fn run_within(ctx: &Ctx<'_>, bounds: &Bounds, is_wanted: impl Fn(&Task, bool) -> bool) {
    let start = now();
    let mut last_io = start;
    loop {
        let (time, end) = (now(), bounds.end(start, last_io));
        let has_work = event_loop::has_task_by(time + bounds.step, &is_wanted)
            || connections::any_awaits_reply(|listener| is_wanted(listener, true));
        if time >= end || !has_work {
            return;
        }
        if event_loop::run_once(ctx, end) {
            last_io = now();
        }
    }
}
