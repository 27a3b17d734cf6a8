//! A message's life, from its acceptance to its end.

use std::{collections::HashMap, time::Duration};

use futures::future::join_all;

use super::fixture::*;

super::on_both_engines!(
    a_call_is_kept_whole_until_it_succeeds,
    messages_are_leased_once_they_are_due_and_in_that_order,
    a_lease_holds_until_another_attempt_begins,
    a_message_that_was_leased_but_not_tried_counts_no_attempt,
    a_deduplication_key_holds_for_one_function_until_its_call_is_settled,
    dead_letters_are_listed_redriven_and_purged_by_selection,
    a_namespace_cannot_reach_anothers_messages,
    every_way_of_queuing_a_message_wakes_every_replica,
);

async fn a_call_is_kept_whole_until_it_succeeds(kind: Kind) {
    let (store, queue) = (kind.open().await, calls("a/f"));
    let new = NewCall { message: awkward_message(), dedup_key: Some(AWKWARD.into()), ..call("f", "") };
    let id = store.enqueue(&name("a"), new).await.unwrap();
    let store = store.restart();
    let Invocation { status: queued, message } = store.find("a", id).await.unwrap();
    assert_eq!((queued.state, queued.attempts, message), (InvocationState::Queued, 0, Some(awkward_message())));
    assert_eq!((&queued.queue, queued.dedup_key.as_deref()), (&queue.name, Some(AWKWARD)));

    let [(running, message)] = store.lease(&queue, 9, HOUR).await.unwrap().messages.try_into().unwrap();
    assert_eq!(running, InvocationStatus { state: InvocationState::Running, attempts: 1, at: running.at, ..queued });
    assert_eq!(message, awkward_message());
    assert_eq!(store.find("a", id).await, Some(Invocation { status: running.clone(), message: Some(message) }));

    let (attempt, due) = (Some(Attempt { status: Some(500), detail: AWKWARD.into() }), now());
    let failure = Settlement { attempt: attempt.clone(), ..settlement(Verdict::Retry(due)) };
    store.settle(lease_of(&queue.namespace, &running), failure).await.unwrap();
    let again =
        InvocationStatus { state: InvocationState::Queued, at: due, failures: 1, last_attempt: attempt, ..running };
    assert_eq!(store.status("a", id).await, again);

    let [lease] = store.take(&queue, HOUR).await.try_into().unwrap();
    store.settle(lease, settlement(Verdict::Succeeded)).await.unwrap();
    let Invocation { status, message } = store.find("a", id).await.unwrap();
    assert_eq!((status.state, status.attempts, status.failures, message), (InvocationState::Succeeded, 2, 1, None));

    let failed = store.ended("a/f", "", Verdict::Failed(AWKWARD.into())).await;
    let Invocation { status, message } = store.find("a", failed).await.unwrap();
    assert_eq!((status.state, status.reason.as_deref(), message), (InvocationState::Failed, Some(AWKWARD), None));
    assert!(store.waiting().await.unwrap().is_empty() && store.dead("a").await.is_empty());
}

async fn messages_are_leased_once_they_are_due_and_in_that_order(kind: Kind) {
    let (store, queue, start) = (kind.open().await, calls("a/f"), now());
    let mut ids = Vec::new();
    for due in [start - HOUR, start + HOUR, start - 2 * HOUR, start - HOUR, start - HOUR] {
        ids.push(store.enqueue(&name("a"), NewCall { due: Some(due), ..call("f", "") }).await.unwrap());
    }
    assert!(ids.is_sorted());
    let mut heads = HashMap::from([(queue.clone(), start - 2 * HOUR)]);
    for function in ["a/f-2", "a/f0", "a/e", "a-b/f", "b/f"] {
        heads.insert(calls(function), store.status(&key(function).namespace, store.call(function, "").await).await.at);
        store.call(function, "").await;
    }
    let waiting = store.waiting().await.unwrap();
    assert_eq!((waiting.len(), HashMap::from_iter(waiting)), (heads.len(), heads));

    let lease = async |count| {
        let leased = store.lease(&queue, count, 2 * HOUR).await.unwrap();
        (leased.messages.iter().map(|(status, _)| status.id).collect::<Vec<_>>(), leased.next)
    };
    assert_eq!(lease(0).await, (vec![], Some(start - 2 * HOUR)));
    assert_eq!(lease(3).await, (vec![ids[2], ids[0], ids[3]], Some(start - HOUR)));
    assert_eq!(lease(9).await, (vec![ids[4]], Some(start + HOUR)));
    assert_eq!(lease(9).await, (vec![], Some(start + HOUR)));
    let empty = store.lease(&deliveries("a/f"), 9, HOUR).await.unwrap();
    assert_eq!((empty.messages, empty.next), (vec![], None));
}

async fn a_lease_holds_until_another_attempt_begins(kind: Kind) {
    let (store, queue) = (kind.open().await, calls("a/f"));
    let id = store.call("a/f", "").await;
    let [first] = store.take(&queue, Duration::ZERO).await.try_into().unwrap();
    store.renew(vec![first.clone(), store.running("b/f", "").await], HOUR).await.unwrap();
    let (renewed, leased) = (store.status("a", id).await, store.lease(&queue, 9, HOUR).await.unwrap());
    assert_eq!((leased.messages, leased.next), (vec![], Some(renewed.at)));
    assert!(store.waiting().await.unwrap().contains(&(queue.clone(), renewed.at)));

    store.renew(vec![first.clone()], Duration::ZERO).await.unwrap();
    let [second] = store.take(&queue, Duration::ZERO).await.try_into().unwrap();
    let running = store.status("a", id).await;
    assert_eq!((second.attempt, running.failures), (2, 0));
    let follow_up = Some(FollowUp::Call(name("next"), message("")));
    let success = Settlement { follow_up, ..settlement(Verdict::Succeeded) };
    store.renew(vec![first.clone()], HOUR).await.unwrap();
    store.settle(first, success.clone()).await.unwrap();
    assert_eq!(store.status("a", id).await, running);

    // This lease has run out, but no other attempt has begun. Only its first settlement counts.
    store.settle(second.clone(), success.clone()).await.unwrap();
    let succeeded = store.status("a", id).await;
    store.settle(second.clone(), success).await.unwrap();
    store.settle(second.clone(), settlement(dead())).await.unwrap();
    store.renew(vec![second], HOUR).await.unwrap();
    assert_eq!((succeeded.state, &succeeded), (InvocationState::Succeeded, &store.status("a", id).await));
    assert_eq!(store.take(&calls("a/next"), HOUR).await.len(), 1);
}

async fn a_message_that_was_leased_but_not_tried_counts_no_attempt(kind: Kind) {
    let store = kind.open().await;
    let id = store.ended("a/f", "", Verdict::Retry(now())).await;
    let tried = store.status("a", id).await;
    let [lease] = store.take(&calls("a/f"), HOUR).await.try_into().unwrap();
    store.settle(lease, Settlement { attempt: None, is_failure: false, ..settlement(dead()) }).await.unwrap();
    let InvocationStatus { state, attempts, failures, last_attempt, .. } = store.status("a", id).await;
    assert_eq!((state, attempts, failures, last_attempt), (InvocationState::Dead, 1, 1, tried.last_attempt));
}

async fn a_deduplication_key_holds_for_one_function_until_its_call_is_settled(kind: Kind) {
    let (store, queue) = (kind.open().await, calls("a/f"));
    let send = async |namespace, function, key: &str| {
        store.enqueue(&name(namespace), NewCall { dedup_key: Some(key.into()), ..call(function, "") }).await.unwrap()
    };
    let id = send("a", "f", AWKWARD).await;
    assert_eq!(send("a", "f", AWKWARD).await, id);
    let [lease] = store.take(&queue, HOUR).await.try_into().unwrap();
    assert_eq!(send("a", "f", AWKWARD).await, id);
    store.settle(lease, settlement(Verdict::Retry(now()))).await.unwrap();
    assert_eq!(send("a", "f", AWKWARD).await, id);
    let [lease] = store.take(&queue, HOUR).await.try_into().unwrap();
    assert!(![send("a", "g", AWKWARD).await, send("b", "f", AWKWARD).await, send("a", "f", "\0").await].contains(&id));

    store.settle(lease, settlement(dead())).await.unwrap();
    let successor = send("a", "f", AWKWARD).await;
    assert_ne!(successor, id);
    assert_eq!(store.redrive(&name("a"), Selection::default()).await, Ok(1));
    assert_eq!(send("a", "f", AWKWARD).await, successor);
}

async fn dead_letters_are_listed_redriven_and_purged_by_selection(kind: Kind) {
    let (store, a) = (kind.open().await, name("a"));
    let (f, g, t) = (calls("a/f").name, calls("a/g").name, deliveries("a/f").name);
    let mut ids = Vec::new();
    for function in ["a/f", "a/g", "a/f", "a/g"] {
        ids.push(store.ended(function, function, dead()).await);
    }
    // These are more than either engine changes at once.
    let buried: Vec<_> = (0..600).map(|_| failed_delivery("f")).collect();
    let bury = async |status: &InvocationStatus| store.bury(&a, status.clone(), awkward_message()).await.unwrap();
    join_all(buried.iter().chain(&buried[599..]).chain(&buried[..1]).map(bury)).await;
    let letter = Invocation { status: buried[0].clone(), message: Some(awkward_message()) };
    assert_eq!(store.find("a", buried[0].id).await, Some(letter));
    let page = async |queue: Option<&QueueName>, after, limit| {
        let letters = store.dead_letters(&a, queue.cloned(), after, limit).await.unwrap();
        letters.iter().map(|status| status.id).collect::<Vec<_>>()
    };
    assert_eq!(page(None, None, 3).await, ids[..3]);
    assert_eq!(page(None, Some(ids[2]), 2).await, [ids[3], buried[0].id]);
    assert_eq!(page(Some(&f), None, 9).await, [ids[0], ids[2]]);
    assert_eq!(page(Some(&g), Some(ids[1]), 9).await, [ids[3]]);

    let select = |queue: Option<&QueueName>, id| Selection { queue: queue.cloned(), id };
    assert_eq!(store.redrive(&a, select(Some(&g), Some(ids[0]))).await, Ok(0));
    assert_eq!(store.redrive(&a, select(None, Some(ids[0]))).await, Ok(1));
    assert_eq!(store.redrive(&a, select(None, Some(ids[0]))).await, Ok(0));
    assert_eq!(store.purge(&a, select(None, Some(ids[0]))).await, Ok(0));
    let [(status, body)] = store.lease(&calls("a/f"), 9, HOUR).await.unwrap().messages.try_into().unwrap();
    assert_eq!(
        (status.id, status.attempts, status.failures, status.reason, body),
        (ids[0], 2, 0, None, message("a/f"))
    );

    assert_eq!(store.purge(&a, select(Some(&g), None)).await, Ok(2));
    assert_eq!(store.find("a", ids[1]).await, None);
    assert_eq!(store.redrive(&a, select(Some(&t), None)).await, Ok(600));
    assert_eq!(store.dead("a").await, [ids[2]]);
    let leases = store.take(&deliveries("a/f"), HOUR).await;
    join_all(leases.into_iter().map(async |lease| store.settle(lease, settlement(dead())).await.unwrap())).await;
    assert_eq!(store.purge(&a, Selection::default()).await, Ok(601));
    assert!(store.dead("a").await.is_empty());
}

async fn a_namespace_cannot_reach_anothers_messages(kind: Kind) {
    let store = kind.open().await;
    let (letter, lease) = (store.ended("a/f", "", dead()).await, store.running("a/f", "").await);
    store.call("a/f", "").await;
    store.subscribe(&key("a/t"), Some(topic("news"))).await.unwrap();
    store.announce("a", "news", "").await;
    let before = store.records().await;
    for other in ["b", "a-b", "aa"] {
        assert_eq!((store.find(other, letter).await, store.find(other, lease.id).await), (None, None));
        assert!(store.dead(other).await.is_empty() && store.peek(other, "news", 9).await.is_empty());
        assert!(store.take(&calls(&format!("{other}/f")), HOUR).await.is_empty());
        for selection in [Selection::default(), Selection { queue: None, id: Some(letter) }] {
            assert_eq!(store.redrive(&name(other), selection.clone()).await, Ok(0));
            assert_eq!(store.purge(&name(other), selection).await, Ok(0));
        }
        let stolen = Lease { namespace: name(other), ..lease.clone() };
        store.renew(vec![stolen.clone()], Duration::ZERO).await.unwrap();
        store.settle(stolen, settlement(Verdict::Succeeded)).await.unwrap();
        store.subscribe(&key(&format!("{other}/t")), None).await.unwrap();
    }
    assert_eq!(store.records().await, before);
    assert!(store.announce("b", "news", "").await.is_empty());
}

async fn every_way_of_queuing_a_message_wakes_every_replica(kind: Kind) {
    let store = kind.open().await;
    let (other, later) = (store.replica(), now() + HOUR);
    let wakes = &mut other.listen().await;
    store.enqueue(&name("a"), NewCall { due: Some(later), ..call("delayed", "") }).await.unwrap();
    assert_eq!(wake_of(wakes, &calls("a/delayed")).await, later);

    let lease = store.running("a/retried", "").await;
    assert!(wake_of(wakes, &calls("a/retried")).await <= now());
    store.settle(lease, settlement(Verdict::Retry(later))).await.unwrap();
    assert_eq!(wake_of(wakes, &calls("a/retried")).await, later);

    let follow_up = Some(FollowUp::Call(name("next"), message("")));
    store.settle(store.running("a/f", "").await, Settlement { follow_up, ..settlement(dead()) }).await.unwrap();
    wake_of(wakes, &calls("a/next")).await;
    assert_eq!(other.take(&calls("a/next"), HOUR).await.len(), 1);

    store.subscribe(&key("a/t"), Some(topic("news"))).await.unwrap();
    store.announce("a", "news", "").await;
    wake_of(wakes, &deliveries("a/t")).await;
    assert_eq!(other.take(&deliveries("a/t"), HOUR).await.len(), 1);

    store.redrive(&name("a"), Selection::default()).await.unwrap();
    wake_of(wakes, &calls("a/f")).await;
    assert_eq!(other.take(&calls("a/f"), HOUR).await.len(), 1);
}
