//! Decides when the function has done with a concurrent exchange. Until then it counts against the function's limits, and an
//! update waits for it. Only exchanges that have made progress are looked at, so the quiet ones cost nothing.

use std::{cell::RefCell, collections::BTreeMap};

use rquickjs::Ctx;
use wasip2::clocks::monotonic_clock;

use super::{host, is_running};
use crate::{
    afterwork::REQUESTS_WORK,
    engine,
    event_loop::{self, MILLISECOND},
    exchange,
    net::connections,
};

/// A later timer holds no exchange open. It still runs on time, and is often only a time limit that nothing has cleared.
const NEXT_STEP: u64 = 100 * MILLISECOND;
/// How often to look again at the exchanges that wait for their work, since other code may have cancelled it.
const REVIEW_INTERVAL: u64 = 100 * MILLISECOND;

/// Why an exchange waits for its pending work.
#[derive(Clone, Copy)]
enum Wait {
    /// It has been answered, and a server often writes to its database afterwards.
    Afterwork { since: u64, last_io: u64 },
    /// A rejection that would have ended Node may have ended its handler. It fails if its work ends with no response.
    Rejected,
}

#[derive(Default)]
struct Reviews {
    due: Vec<u32>,
    waiting: BTreeMap<u32, Wait>,
    next_at: Option<u64>,
}

thread_local! {
    static REVIEWS: RefCell<Reviews> = RefCell::default();
}

pub fn note_progress(id: u32) {
    if is_running() {
        REVIEWS.with_borrow_mut(|Reviews { due, .. }| due.extend((due.last() != Some(&id)).then_some(id)));
    }
}

/// Notes that one of the exchange's tasks is running.
pub fn note_task(id: u32, is_io: bool) {
    REVIEWS.with_borrow_mut(|Reviews { due, waiting, .. }| {
        let Some(wait) = waiting.get_mut(&id) else { return };
        due.push(id);
        if let (Wait::Afterwork { last_io, .. }, true) = (wait, is_io) {
            *last_io = monotonic_clock::now();
        }
    });
}

pub fn note_rejection(id: u32) {
    if is_running() && !exchange::is_answered(id) {
        wait(id, Wait::Rejected);
        note_progress(id);
    }
}

/// When the event loop must wake for `review_waiting`, if at all.
pub fn next_review() -> Option<u64> {
    REVIEWS.with_borrow(|reviews| reviews.next_at.filter(|_| !reviews.waiting.is_empty()))
}

pub fn review_waiting(ctx: &Ctx<'_>) {
    if next_review().is_some_and(|time| time <= monotonic_clock::now()) {
        REVIEWS.with_borrow_mut(|Reviews { due, waiting, next_at }| {
            due.extend(waiting.keys());
            *next_at = Some(monotonic_clock::now() + REVIEW_INTERVAL);
        });
    }
    review(ctx);
}

/// Releases the exchanges that have made progress and are done.
pub fn review(ctx: &Ctx<'_>) {
    while let Some(id) = REVIEWS.with_borrow_mut(|reviews| reviews.due.pop()) {
        let waited = REVIEWS.with_borrow(|reviews| reviews.waiting.get(&id).copied());
        if exchange::is_live_websocket(id) {
            // It owes no response, and to look at it again would wake the instance for as long as it is connected.
            REVIEWS.with_borrow_mut(|reviews| reviews.waiting.remove(&id));
        } else if !exchange::is_over(id) {
            let is_suspect = matches!(waited, Some(Wait::Rejected)) && !exchange::is_answered(id);
            if is_suspect && !exchange::is_waiting(id) && !has_work(id, u64::MAX) {
                engine::fail_unanswered(ctx, id);
            }
        } else if exchange::is_open(id) && !waits_for_afterwork(id, waited) {
            now(id);
        }
    }
}

fn waits_for_afterwork(id: u32, waited: Option<Wait>) -> bool {
    if !exchange::finishes_work(id) || event_loop::is_empty() && !connections::any_awaits_reply(|_| true) {
        return false;
    }
    let time = monotonic_clock::now();
    let (since, last_io) = match waited {
        Some(Wait::Afterwork { since, last_io }) => (since, last_io),
        _ => (time, time),
    };
    let waits = time < REQUESTS_WORK.end(since, last_io) && has_work(id, time + NEXT_STEP);
    if waits {
        wait(id, Wait::Afterwork { since, last_io });
    }
    waits
}

/// Whether the exchange waits for I/O, or for a timer that is due by then.
fn has_work(id: u32, time: u64) -> bool {
    event_loop::has_task_by(time, |task, is_held| is_held && task.exchange() == id) || connections::awaits_reply_for(id)
}

fn wait(id: u32, wait: Wait) {
    REVIEWS.with_borrow_mut(|Reviews { waiting, next_at, .. }| {
        if waiting.is_empty() {
            *next_at = Some(monotonic_clock::now() + REVIEW_INTERVAL);
        }
        waiting.insert(id, wait);
    });
}

pub fn now(id: u32) {
    REVIEWS.with_borrow_mut(|reviews| reviews.waiting.remove(&id));
    exchange::end_concurrent(id);
    host::release(id);
}
