//! What a namespace may hold, and how room is released.

use std::time::Duration;

use futures::future::join_all;

use super::fixture::*;
use crate::rules::message_bytes;

super::on_both_engines!(
    a_full_keyspace_or_namespace_refuses_only_growth,
    expired_keys_do_not_count,
    full_queues_refuse_messages_until_some_have_gone,
    a_follow_up_has_twice_the_room_and_is_stored_with_its_outcome_or_not_at_all,
    only_the_newest_outcomes_are_kept,
    what_has_been_kept_long_enough_goes_by_itself,
);

/// Returns limits with room for so many empty messages.
fn room_for(messages: u64) -> Limits {
    Limits { queue_bytes: messages * message_bytes(&message("")), ..Limits::DEFAULT }
}

async fn assert_full(store: &Store) {
    let error = store.enqueue(&name("a"), call("f", "")).await.unwrap_err();
    assert!(error.kind == ErrorKind::OverLimit && error.message.contains("--namespace-queue-mib"), "{error}");
}

async fn a_full_keyspace_or_namespace_refuses_only_growth(kind: Kind) {
    let store = kind.open_with(Limits { key_bytes: 2500, ..Limits::DEFAULT }).await;
    let (large, two) = ("x".repeat(1000), |write| Write { max_keys: 2, ..write });
    for name in ["1", "2", "2"] {
        store.write(&key("a/k"), two(put(name, &large))).await.unwrap();
    }
    let store = store.restart();
    assert_eq!(store.refusal("a/k", two(put("3", ""))).await, KeyErrorCode::QuotaKeys);
    assert_eq!(store.refusal("a/k", two(change("3", Change::Increment(1)))).await, KeyErrorCode::QuotaKeys);
    assert_eq!(store.refusal("a/j", two(put("1", &large))).await, KeyErrorCode::QuotaNamespaceBytes);
    assert_eq!(store.refusal("a/k", put("1", &large.repeat(2))).await, KeyErrorCode::QuotaNamespaceBytes);
    assert_eq!((store.value("a/k", "1").await.unwrap(), store.value("a/k", "3").await), (large.clone(), None));
    store.write(&key("b/k"), two(put("3", &large.repeat(2)))).await.unwrap();

    store.write(&key("a/k"), Write { max_keys: 1, ..put("1", "smaller") }).await.unwrap();
    store.put("a/j", "1", &large).await;
    store.write(&key("a/k"), two(change("2", Change::Delete))).await.unwrap();
    store.write(&key("a/k"), two(put("3", &large))).await.unwrap();
    store.clear(&key("a/k")).await.unwrap();
    store.put("a/j", "2", &large).await;
}

async fn expired_keys_do_not_count(kind: Kind) {
    let store = kind.open_with(Limits { key_bytes: 2500, ..Limits::DEFAULT }).await;
    let large = "x".repeat(2000);
    for next in ["a/k", "a/j"] {
        let expires = now() + Duration::from_millis(30);
        store.write(&key("a/k"), Write { expires: Some(expires), ..put("brief", &large) }).await.unwrap();
        until(expires).await;
        store.write(&key(next), Write { max_keys: 1, ..put("next", &large) }).await.unwrap();
        assert_eq!(store.refusal(next, Write { max_keys: 1, ..put("more", "") }).await, KeyErrorCode::QuotaKeys);
        store.clear(&key(next)).await.unwrap();
    }
}

async fn full_queues_refuse_messages_until_some_have_gone(kind: Kind) {
    let (store, a) = (kind.open_with(room_for(3)).await, name("a"));
    let once = NewCall { dedup_key: Some("once".into()), ..call("g", "") };
    store.ended("a/f", "", dead()).await;
    let id = store.enqueue(&a, once.clone()).await.unwrap();
    for trigger in ["a/t", "a/u"] {
        store.subscribe(&key(trigger), Some(topic("news"))).await.unwrap();
    }
    // There is room for one trigger's copy, but not for both.
    assert_eq!(store.publish(&a, &topic("news"), message("")).await.unwrap_err().kind, ErrorKind::OverLimit);
    assert_eq!(store.waiting().await.unwrap().len(), 1);
    store.call("a/f", "").await;
    let store = store.restart();
    assert_full(&store).await;
    assert_eq!(store.bury(&a, failed_delivery("t"), message("")).await.unwrap_err().kind, ErrorKind::OverLimit);
    assert_eq!(store.enqueue(&a, once).await, Ok(id));
    store.call("b/f", "").await;

    for verdict in [Verdict::Succeeded, Verdict::Failed("no".into())] {
        let [lease] = store.take(&calls("a/f"), HOUR).await.try_into().unwrap();
        assert_full(&store).await;
        store.settle(lease, settlement(verdict)).await.unwrap();
        store.call("a/f", "").await;
    }
    assert_eq!(store.purge(&a, Selection::default()).await, Ok(1));
    store.bury(&a, failed_delivery("t"), message("")).await.unwrap();
    assert_eq!(store.redrive(&a, Selection::default()).await, Ok(1));
    assert_full(&store).await;
}

async fn a_follow_up_has_twice_the_room_and_is_stored_with_its_outcome_or_not_at_all(kind: Kind) {
    let store = kind.open_with(room_for(1)).await;
    store.subscribe(&key("a/t"), Some(topic("news"))).await.unwrap();
    let lease = store.running("a/f", "").await;
    let before = store.records().await;
    let with = |follow_up| Settlement { follow_up: Some(follow_up), ..settlement(dead()) };
    for too_large in [FollowUp::Call(name("next"), message("x")), FollowUp::Publish(topic("news"), message("x"))] {
        assert_eq!(store.settle(lease.clone(), with(too_large)).await.unwrap_err().kind, ErrorKind::OverLimit);
        assert_eq!(store.records().await, before);
    }
    store.settle(lease.clone(), with(FollowUp::Call(name("next"), message("")))).await.unwrap();
    assert_eq!(store.dead("a").await, [lease.id]);
    assert_eq!(store.take(&calls("a/next"), HOUR).await.len(), 1);
}

async fn only_the_newest_outcomes_are_kept(kind: Kind) {
    let store = kind.open_with(Limits { outcomes: 2, ..Limits::DEFAULT }).await;
    let (letter, others) = (store.ended("a/f", "", dead()).await, store.ended("b/f", "", Verdict::Succeeded).await);
    let mut ids = Vec::new();
    for verdict in [Verdict::Failed("no".into()), Verdict::Succeeded, Verdict::Succeeded, Verdict::Succeeded] {
        ids.push(store.ended("a/f", "", verdict).await);
    }
    let is_kept = join_all(ids.iter().map(async |id| store.find("a", *id).await.is_some())).await;
    assert_eq!(is_kept, [false, false, true, true]);
    assert!(store.find("a", letter).await.is_some() && store.find("b", others).await.is_some());
}

async fn what_has_been_kept_long_enough_goes_by_itself(kind: Kind) {
    let brief = Duration::from_millis(100);
    let limits = Limits { keep_outcomes: brief, keep_dead_letters: brief, keep_history: brief, ..room_for(6) };
    let store = kind.open_with(limits).await;
    let other = store.replica();
    other.listen().await;
    let queued = store.call("a/waits", "").await;
    store.ended("a/f", "", Verdict::Succeeded).await;
    store.ended("a/f", "", dead()).await;
    store.announce("a", "news", "").await;
    // The replica that stored them need not be the one that deletes them.
    drop(store);
    let is_settled = |record: &Record| match record {
        Record::Invocation { invocation, .. } => invocation.status.state.is_settled(),
        other => matches!(other, Record::History { .. }),
    };
    eventually("they have gone", async || !other.records().await.iter().any(is_settled)).await;
    assert!(other.find("a", queued).await.is_some());
    join_all((0..5).map(|_| other.call("a/f", ""))).await;
    assert_full(&other).await;
}
