//! The messages that a connection holds. Their number and their bytes are bounded, whatever the broker sends.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use scission_model::{Error, Name, Result, wire::queues::Message};
use tokio::sync::{mpsc, watch};

use super::headers::Headers;

/// RabbitMQ's default limit. NATS's is lower.
pub(super) const MAX_BODY_BYTES: usize = 16 << 20;
/// What all of a namespace's triggers may hold together.
const NAMESPACE_BYTES: usize = 256 << 20;

static HELD_BYTES: Mutex<BTreeMap<Name, usize>> = Mutex::new(BTreeMap::new());

/// Some of a namespace's memory for messages, until it is dropped.
pub(super) struct Reservation {
    namespace: Name,
    bytes: usize,
}

impl Reservation {
    fn new(namespace: &Name, bytes: usize) -> Option<Self> {
        let mut all = HELD_BYTES.lock();
        let held = all.entry(namespace.clone()).or_default();
        if *held + bytes > NAMESPACE_BYTES {
            return None;
        }
        *held += bytes;
        Some(Self { namespace: namespace.clone(), bytes })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut all = HELD_BYTES.lock();
        if let Some(held) = all.get_mut(&self.namespace) {
            *held -= self.bytes;
            if *held == 0 {
                all.remove(&self.namespace);
            }
        }
    }
}

pub(super) enum Content {
    Kept {
        headers: Headers,
        body: Vec<u8>,
        reservation: Reservation,
    },
    TooLarge,
    /// The namespace holds too much just now.
    NoRoom,
}

impl Content {
    pub(super) fn extend(&mut self, piece: &[u8]) {
        if let Self::Kept { body, .. } = self {
            body.extend_from_slice(piece);
        }
    }

    pub(super) fn into_message(self) -> Option<(Message, Reservation)> {
        let Self::Kept { headers, body, reservation } = self else { return None };
        Some((headers.into_message(body.into()), reservation))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) arrived: u64,
    /// How many have arrived and are not yet settled.
    pub(super) held: u64,
}

/// Counts a message as held, until it is dropped.
pub(super) struct Held(Arc<watch::Sender<Tally>>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.send_modify(|tally| tally.held -= 1);
    }
}

pub(super) struct Delivery<Receipt> {
    /// Names the message to the broker.
    pub(super) receipt: Receipt,
    pub(super) content: Content,
    pub(super) held: Held,
}

pub(super) type Deliveries<Receipt> = mpsc::UnboundedReceiver<Delivery<Receipt>>;

pub(super) struct Inbox<Receipt> {
    namespace: Name,
    concurrency: u64,
    tally: Arc<watch::Sender<Tally>>,
    sender: mpsc::UnboundedSender<Delivery<Receipt>>,
}

impl<Receipt> Inbox<Receipt> {
    pub(super) fn new(namespace: &Name, concurrency: u16) -> (Self, Deliveries<Receipt>) {
        let (sender, deliveries) = mpsc::unbounded_channel();
        let tally = Arc::new(watch::Sender::new(Tally::default()));
        (Self { namespace: namespace.clone(), concurrency: concurrency.into(), tally, sender }, deliveries)
    }

    pub(super) fn tally(&self) -> watch::Receiver<Tally> {
        self.tally.subscribe()
    }

    /// Makes room for a message whose body is about to be read.
    pub(super) fn begin(&self, headers: Headers, body_bytes: usize) -> Content {
        if body_bytes > MAX_BODY_BYTES {
            return Content::TooLarge;
        }
        match Reservation::new(&self.namespace, headers.size() + body_bytes) {
            Some(reservation) => Content::Kept { headers, body: Vec::with_capacity(body_bytes), reservation },
            None => Content::NoRoom,
        }
    }

    pub(super) fn deliver(&self, receipt: Receipt, content: Content) -> Result<()> {
        // A message is still held for a moment after its acknowledgement, so an honest broker can be that far ahead.
        if self.tally.borrow().held >= 2 * self.concurrency {
            return Err(Error::unavailable("more messages came than were asked for"));
        }
        self.tally.send_modify(|tally| *tally = Tally { arrived: tally.arrived + 1, held: tally.held + 1 });
        let _ = self.sender.send(Delivery { receipt, content, held: Held(self.tally.clone()) });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespaces_connections_share_a_bound_that_leaves_its_neighbours_alone() {
        let inbox = |namespace: &str| Inbox::<()>::new(&namespace.parse().unwrap(), 1).0;
        let largest = |namespace| inbox(namespace).begin(Headers::default(), MAX_BODY_BYTES);
        let mut held: Vec<_> = (0..NAMESPACE_BYTES / MAX_BODY_BYTES).map(|_| largest("greedy")).collect();
        assert!(matches!(largest("greedy"), Content::NoRoom));
        assert!(matches!(largest("neighbour"), Content::Kept { .. }));
        held.pop();
        assert!(matches!(largest("greedy"), Content::Kept { .. }));
    }

    #[test]
    fn a_broker_that_ignores_the_prefetch_is_cut_off() {
        let (inbox, _deliveries) = Inbox::new(&Name::default_namespace(), 2);
        assert_eq!((0..10).take_while(|_| inbox.deliver((), Content::NoRoom).is_ok()).count(), 4);
    }
}
