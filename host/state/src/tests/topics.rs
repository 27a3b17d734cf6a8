//! Subscriptions, and topics' histories.

use futures::future::join_all;

use super::fixture::*;

super::on_both_engines!(
    each_subscriber_gets_its_own_copy,
    a_topic_keeps_its_latest_messages,
    large_messages_reach_many_subscribers_in_order,
    histories_leave_half_of_the_quota_for_deliveries
);

async fn each_subscriber_gets_its_own_copy(kind: Kind) {
    let store = kind.open().await;
    assert!(store.announce("a", "news", "too early").await.is_empty());
    for (trigger, to) in
        [("a/one", "news"), ("a/two", "news"), ("a/two", "news"), ("a/loud", "News"), ("b/one", "news")]
    {
        store.subscribe(&key(trigger), Some(topic(to))).await.unwrap();
    }
    let store = store.restart();
    let ids = store.publish(&name("a"), &topic("news"), awkward_message()).await.unwrap();
    assert_eq!(store.waiting().await.unwrap().len(), 2);
    for (trigger, id) in ["a/one", "a/two"].into_iter().zip(<[_; 2]>::try_from(ids).unwrap()) {
        let [(status, copy)] = store.lease(&deliveries(trigger), 9, HOUR).await.unwrap().messages.try_into().unwrap();
        assert_eq!((status.id, copy), (id, awkward_message()));
    }

    store.subscribe(&key("a/one"), Some(topic("replies"))).await.unwrap();
    store.subscribe(&key("a/two"), None).await.unwrap();
    assert!(store.announce("a", "news", "too late").await.is_empty());
    let mut subscribers = store.subscribers().await.unwrap();
    subscribers.sort();
    assert_eq!(subscribers, ["a/loud", "a/one", "b/one"].map(key));

    let follow_up = Some(FollowUp::Publish(topic("replies"), message("reply")));
    let success = Settlement { follow_up, ..settlement(Verdict::Succeeded) };
    store.settle(store.running("a/f", "").await, success).await.unwrap();
    let [(_, copy)] = store.lease(&deliveries("a/one"), 9, HOUR).await.unwrap().messages.try_into().unwrap();
    assert_eq!((copy, store.peek("a", "replies", 9).await), (message("reply"), vec![message("reply")]));
}

async fn a_topic_keeps_its_latest_messages(kind: Kind) {
    // The history would stop taking messages if those that it drops still counted.
    let queue_bytes = crate::rules::message_bytes(&message("000")) * u64::from(TOPIC_HISTORY + 5) * 2;
    let store = kind.open_with(Limits { queue_bytes, ..Limits::DEFAULT }).await;
    store.publish(&name("a"), &topic("news.other"), awkward_message()).await.unwrap();
    join_all((0..150).map(|_| store.announce("a", "news", "old"))).await;
    for body in ["one", "two", "end"] {
        store.announce("a", "news", body).await;
    }
    assert_eq!(store.peek("a", "news", 1000).await.len(), TOPIC_HISTORY as usize);
    assert_eq!(store.peek("a", "news", 3).await, ["one", "two", "end"].map(message));
    assert_eq!(store.peek("a", "news.other", 3).await, [awkward_message()]);
}

async fn histories_leave_half_of_the_quota_for_deliveries(kind: Kind) {
    let queue_bytes = crate::rules::message_bytes(&message("0")) * 4;
    let store = kind.open_with(Limits { queue_bytes, ..Limits::DEFAULT }).await;
    for body in ["1", "2", "3"] {
        store.announce("a", "news", body).await;
    }
    store.subscribe(&key("a/t"), Some(topic("news"))).await.unwrap();
    for body in ["4", "5"] {
        assert_eq!(store.announce("a", "news", body).await.len(), 1);
    }
    assert_eq!(store.peek("a", "news", 9).await, ["1", "2"].map(message));
    assert_eq!(store.take(&deliveries("a/t"), HOUR).await.len(), 2);
}

/// Together, the messages are more than one of PostgreSQL's transactions stores, and more than it leases.
async fn large_messages_reach_many_subscribers_in_order(kind: Kind) {
    let (store, triggers) = (kind.open().await, ["a/one", "a/two"]);
    for trigger in triggers {
        store.subscribe(&key(trigger), Some(topic("news"))).await.unwrap();
    }
    let bodies: Vec<_> = ('a'..='r').map(|letter| letter.to_string().repeat(MAX_MESSAGE_BYTES)).collect();
    for burst in bodies.chunks(6) {
        join_all(burst.iter().map(|body| store.announce("a", "news", body))).await;
    }
    for trigger in triggers {
        let mut received = Vec::new();
        loop {
            let leased = store.lease(&deliveries(trigger), 99, HOUR).await.unwrap();
            received.extend(leased.messages.into_iter().map(|(_, message)| message.body));
            if leased.next > Some(now()) {
                break;
            }
            assert!(leased.next.is_some());
        }
        assert!(received == bodies, "{trigger} got {} messages, or got them out of order", received.len());
    }
}
