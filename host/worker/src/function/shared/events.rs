//! The events that a shared instance's guest has yet to take.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Wake, Waker},
};

use futures::task::AtomicWaker;
use parking_lot::Mutex;
use scission_sandbox::Event;

#[derive(Default)]
pub struct Events {
    queue: Mutex<Vec<Event>>,
    pub guest: AtomicWaker,
}

impl Events {
    pub fn is_empty(&self) -> bool {
        self.queue.lock().is_empty()
    }

    pub fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.queue.lock())
    }
}

/// Tells the guest about one exchange.
pub struct Notifier {
    pub id: u32,
    events: Arc<Events>,
    awaits_input: AtomicBool,
}

impl Notifier {
    pub fn new(id: u32, events: Arc<Events>) -> Arc<Self> {
        Arc::new(Self { id, events, awaits_input: false.into() })
    }

    pub fn send(&self, event: fn(u32) -> Event) {
        self.events.queue.lock().push(event(self.id));
        self.events.guest.wake();
    }

    /// Returns a waker that sends one `readable`.
    pub fn await_input(self: &Arc<Self>) -> Waker {
        self.awaits_input.store(true, SeqCst);
        self.clone().into()
    }

    pub fn stop_awaiting_input(&self) {
        self.awaits_input.store(false, SeqCst);
    }
}

impl Wake for Notifier {
    fn wake(self: Arc<Self>) {
        if self.awaits_input.swap(false, SeqCst) {
            self.send(Event::Readable);
        }
    }
}
