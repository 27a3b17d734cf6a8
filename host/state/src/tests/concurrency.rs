//! Many callers at once, on two replicas where the engine allows that.

use std::{cell::RefCell, collections::HashSet};

use futures::future::join_all;

use super::fixture::*;

super::on_both_engines!(
    increments_and_swaps_lose_nothing,
    only_one_caller_creates_a_key_or_a_deduplicated_call,
    quotas_are_exact,
    each_message_is_leased_and_followed_up_once,
);

/// Runs so many callers, which alternate between two replicas.
async fn together<T>(store: &Store, callers: usize, work: impl AsyncFn(&Store, usize) -> T) -> Vec<T> {
    let replicas = [store.clone(), store.replica()];
    join_all((0..callers).map(|caller| work(&replicas[caller % 2], caller))).await
}

async fn increments_and_swaps_lose_nothing(kind: Kind) {
    let (store, keyspace) = (kind.open().await, key("a/k"));
    let counted = together(&store, 40, async |store, _| {
        let mut seen = Vec::new();
        for _ in 0..10 {
            seen.push(store.write(&keyspace, change("count", Change::Increment(1))).await.unwrap());
        }
        seen
    });
    let swapped = together(&store, 12, async |store, _| {
        loop {
            let old = store.get(&keyspace, "tally").await.unwrap();
            let (version, length) = old.map_or((0, 0), |old| (old.info.version, old.value.len()));
            let swap = Write { if_version: Some(version), ..put("tally", &"|".repeat(length + 1)) };
            let Err(refusal) = store.write(&keyspace, swap).await else { break };
            assert_eq!(refusal.code, KeyErrorCode::VersionConflict);
        }
    });
    let mut seen = tokio::join!(counted, swapped).0.concat();
    seen.sort_by_key(|written| written.version);
    assert!(seen.iter().map(|written| written.value.unwrap()).eq(1..=400));
    assert_eq!(store.value("a/k", "count").await.unwrap(), "400");
    assert_eq!(store.value("a/k", "tally").await.unwrap().len(), 12);
}

async fn only_one_caller_creates_a_key_or_a_deduplicated_call(kind: Kind) {
    let store = kind.open().await;
    let results = together(&store, 200, async |store, caller| {
        let round = (caller / 20).to_string();
        let created = store.write(&key("a/k"), Write { if_version: Some(0), ..put(&round, "") }).await;
        assert!(created.as_ref().err().is_none_or(|refusal| refusal.code == KeyErrorCode::VersionConflict));
        let id = store.enqueue(&name("a"), NewCall { dedup_key: Some(round), ..call("f", "") }).await.unwrap();
        (created.is_ok(), id)
    });
    for round in results.await.chunks(20) {
        assert_eq!(round.iter().filter(|(has_created, _)| *has_created).count(), 1);
        assert!(round.iter().all(|(_, id)| *id == round[0].1));
    }
    assert_eq!(store.take(&calls("a/f"), HOUR).await.len(), 10);
}

async fn quotas_are_exact(kind: Kind) {
    let queue_bytes = 7 * crate::rules::message_bytes(&message(""));
    let store = kind.open_with(Limits { key_bytes: 55_000, queue_bytes, ..Limits::DEFAULT }).await;
    let results = together(&store, 60, async |store, caller| {
        let own = caller.to_string();
        [
            store.write(&key("a/k"), Write { max_keys: 9, ..put(&own, "") }).await.is_ok(),
            store.write(&key(&format!("b/{own}")), put("x", &"x".repeat(10_000))).await.is_ok(),
            store.enqueue(&name("a"), call(&own, "")).await.is_ok(),
        ]
    });
    let results = results.await;
    assert_eq!([0, 1, 2].map(|quota| results.iter().filter(|stored| stored[quota]).count()), [9, 5, 7]);
    assert_eq!(store.records().await.len(), 1 + 9 + 5 + 7);
}

async fn each_message_is_leased_and_followed_up_once(kind: Kind) {
    let (store, queue, attempts) = (kind.open().await, calls("a/f"), RefCell::new(HashSet::new()));
    together(&store, 8, async |store, _| {
        join_all((0..25).map(|_| store.call("a/f", ""))).await;
        loop {
            let leased = store.lease(&queue, 7, HOUR).await.unwrap();
            let leases: Vec<_> = leased.messages.iter().map(|(status, _)| lease_of(&queue.namespace, status)).collect();
            assert!(leases.iter().all(|lease| attempts.borrow_mut().insert(lease.clone())));
            // Each message dies once and is redriven, while renewals race with its settlement.
            let settled = join_all(leases.iter().map(async |lease| {
                let follow_up = Some(FollowUp::Call(name("next"), message("")));
                let success = Settlement { follow_up, ..settlement(Verdict::Succeeded) };
                store
                    .settle(lease.clone(), if lease.attempt == 1 { settlement(dead()) } else { success })
                    .await
                    .unwrap()
            }));
            tokio::join!(settled, store.renew(leases.iter().rev().cloned().collect(), HOUR)).1.unwrap();
            if store.redrive(&queue.namespace, Selection::default()).await.unwrap() == 0 && leases.is_empty() {
                break;
            }
        }
    })
    .await;
    assert_eq!(attempts.borrow().len(), 400);
    assert_eq!(store.take(&calls("a/next"), HOUR).await.len(), 200);
}
