//! Exporting a store, and importing it into either engine.

use futures::{StreamExt, TryStreamExt, future::join_all, stream};
use scission_model::Error;

use super::fixture::*;
use crate::DUMP_VERSION;

super::on_both_engines!(
    an_export_fills_either_engine_whatever_its_quotas,
    an_export_shows_one_moment,
    an_import_refuses_a_store_in_use_and_a_backup_that_it_cannot_read,
);

fn header(format_version: u64) -> Record {
    Record::Header { format_version, last_version: 9 }
}

async fn an_export_fills_either_engine_whatever_its_quotas(kind: Kind) {
    let (source, a) = (kind.open().await, name("a"));
    let awkward = change(AWKWARD, Change::Put { value: (0..=255).collect(), metadata: Some(AWKWARD.into()) });
    source.write(&key("a/k"), Write { expires: Some(now() + HOUR), ..awkward }).await.unwrap();
    join_all((0..600).map(async |number| source.put("b/k", &number.to_string(), "").await)).await;
    let last_version = source.put("b/k", "deleted", "").await.max(source.put("c/k", "deleted", "").await);
    source.write(&key("b/k"), change("deleted", Change::Delete)).await.unwrap();
    source.clear(&key("c/k")).await.unwrap();
    let succeeded = source.ended("a/f", "", Verdict::Succeeded).await;
    let (letter, running) = (source.ended("a/f", "dead", dead()).await, source.running("a/f", "").await);
    let once = NewCall { message: awkward_message(), dedup_key: Some(AWKWARD.into()), ..call("g", "") };
    let queued = source.enqueue(&a, once.clone()).await.unwrap();
    source.subscribe(&key("a/t"), Some(topic("news"))).await.unwrap();
    source.publish(&a, &topic("news"), awkward_message()).await.unwrap();
    let mut expected = source.records().await;
    let mut queue_bytes = 0;
    for record in &mut expected {
        if let Record::Invocation { invocation: Invocation { status, message }, .. } = record {
            queue_bytes += message.as_ref().map_or(0, crate::rules::message_bytes);
            if status.id == running.id {
                (status.state, status.at) = (InvocationState::Queued, status.since);
            }
        }
    }
    assert_eq!(expected.len(), 1 + 601 + 5 + 1 + 1);

    for kind in [Kind::Embedded, Kind::Postgres] {
        // The topic's history takes the queues past this limit.
        let copy = kind.open_with(Limits { key_bytes: 1000, queue_bytes, outcomes: 1, ..Limits::DEFAULT }).await;
        copy.import(source.export()).await.unwrap();
        assert_eq!(copy.records().await, expected);
        assert_eq!(copy.refusal("b/k", put("more", "")).await, KeyErrorCode::QuotaNamespaceBytes);
        assert_eq!(copy.refusal("a/k", Write { max_keys: 1, ..put("more", "") }).await, KeyErrorCode::QuotaKeys);
        assert!(copy.put("b/k", "0", "").await.min(copy.put("c/k", "deleted", "").await) > last_version);
        assert_eq!(copy.enqueue(&a, once.clone()).await, Ok(queued));
        assert_eq!(copy.dead("a").await, [letter]);
        assert_eq!(copy.waiting().await.unwrap().len(), 3);

        let [lease] = copy.take(&calls("a/f"), HOUR).await.try_into().unwrap();
        assert_eq!(lease, Lease { attempt: 2, ..running.clone() });
        copy.settle(lease, settlement(Verdict::Succeeded)).await.unwrap();
        assert_eq!(copy.find("a", succeeded).await, None);
        assert_eq!(copy.enqueue(&a, call("f", "")).await.unwrap_err().kind, ErrorKind::OverLimit);
        let [lease] = copy.take(&calls("a/g"), HOUR).await.try_into().unwrap();
        copy.settle(lease, settlement(Verdict::Succeeded)).await.unwrap();
        copy.call("a/f", "").await;
    }
}

async fn an_export_shows_one_moment(kind: Kind) {
    let store = kind.open().await;
    join_all((0..50).map(async |number| store.put("a/k", &number.to_string(), "before").await)).await;
    store.call("a/f", "").await;
    let before: Vec<_> = store.export().try_collect().await.unwrap();
    let (mut export, mut abandoned) = (store.export(), store.export());
    assert_eq!(export.try_next().await.unwrap().as_ref(), before.first());
    abandoned.try_next().await.unwrap();
    drop(abandoned);
    store.put("a/k", "9", "after").await;
    store.take(&calls("a/f"), HOUR).await;
    store.announce("a", "news", "").await;
    assert_eq!(export.try_collect::<Vec<_>>().await.unwrap(), before[1..]);
}

async fn an_import_refuses_a_store_in_use_and_a_backup_that_it_cannot_read(kind: Kind) {
    let store = kind.open().await;
    let subscription = Record::Subscription { trigger: key("a/t"), topic: topic("news") };
    for unreadable in [vec![], vec![subscription.clone()], vec![header(DUMP_VERSION + 1), subscription.clone()]] {
        assert_eq!(store.fill(unreadable).await.unwrap_err().kind, ErrorKind::Invalid);
    }
    let cut_short = [Ok(header(DUMP_VERSION)), Ok(subscription.clone()), Err(Error::invalid("cut short"))];
    assert_eq!(store.import(stream::iter(cut_short).boxed()).await, Err(Error::invalid("cut short")));
    assert!(store.subscribers().await.unwrap().is_empty());

    let backup = vec![header(DUMP_VERSION), subscription];
    store.put("a/k", "x", "").await;
    assert_eq!(store.fill(backup.clone()).await.unwrap_err().kind, ErrorKind::Conflict);
    store.clear(&key("a/k")).await.unwrap();
    store.fill(backup.clone()).await.unwrap();
    assert_eq!(store.records().await, backup);
    assert_eq!(store.fill(backup).await.unwrap_err().kind, ErrorKind::Conflict);
}
