//! Keys, one write at a time.

use std::time::Duration;

use futures::future::join_all;

use super::fixture::*;

super::on_both_engines!(
    any_bytes_come_back_unchanged_after_a_restart,
    a_version_guards_a_write_and_is_never_given_again,
    an_increment_counts_from_zero_and_keeps_the_rest_of_its_key,
    keys_are_listed_in_the_order_of_their_bytes,
    an_expired_key_is_missing_for_every_purpose,
    clearing_empties_one_keyspace_and_no_other,
);

async fn any_bytes_come_back_unchanged_after_a_restart(kind: Kind) {
    let (store, keyspace, mut random) = (kind.open().await, key("a/k"), fastrand::Rng::with_seed(1));
    let longest: String = (0..MAX_KEY_BYTES).map(|_| random.alphanumeric()).collect();
    let cases = [(AWKWARD, 300, Some(AWKWARD)), (&*longest, 1 << 20, None), ("empty", 0, Some(""))];
    let mut expected = Vec::new();
    for (name, length, metadata) in cases {
        let value: bytes::Bytes = (0..length).map(|_| random.u8(..)).collect();
        let (metadata, expires) = (metadata.map(String::from), Some(now() + HOUR));
        let write = Write { expires, ..change(name, Change::Put { value: value.clone(), metadata: metadata.clone() }) };
        let version = store.write(&keyspace, write).await.unwrap().version;
        expected.push(Entry { info: KeyInfo { key: name.into(), version, expires, metadata }, value });
    }
    let store = store.restart();
    for entry in &expected {
        assert_eq!(store.get(&keyspace, &entry.info.key).await.unwrap().as_ref(), Some(entry));
        assert!(store.get_at_once(&keyspace, &entry.info.key).is_none_or(|found| found.as_ref() == Some(entry)));
        let range = KeyRange { prefix: entry.info.key.clone(), after: None, limit: 9 };
        assert_eq!(store.list(&keyspace, range).await.unwrap(), std::slice::from_ref(&entry.info));
    }
    let version = store.put("a/k", AWKWARD, "plain").await;
    let info = store.get(&keyspace, AWKWARD).await.unwrap().unwrap().info;
    assert_eq!(info, KeyInfo { key: AWKWARD.into(), version, expires: None, metadata: None });
}

async fn a_version_guards_a_write_and_is_never_given_again(kind: Kind) {
    let (store, keyspace) = (kind.open().await, key("a/k"));
    let guarded = |version, write| Write { if_version: Some(version), ..write };
    assert_eq!(store.refusal("a/k", guarded(1, put("x", "no"))).await, KeyErrorCode::VersionConflict);
    let first = store.write(&keyspace, guarded(0, put("x", "one"))).await.unwrap().version;
    let second = store.write(&keyspace, guarded(first, put("x", "two"))).await.unwrap().version;
    assert!(0 < first && first < second && second < 1 << 53);
    for stale in [0, first, u64::MAX] {
        for write in [put("x", "no"), change("x", Change::Delete), change("x", Change::Increment(1))] {
            assert_eq!(store.refusal("a/k", guarded(stale, write)).await, KeyErrorCode::VersionConflict);
        }
    }
    assert_eq!(store.value("a/k", "x").await.unwrap(), "two");
    for delete in [guarded(second, change("x", Change::Delete)), change("x", Change::Delete)] {
        assert_eq!(store.write(&keyspace, delete).await, Ok(Written::default()));
        assert_eq!(store.value("a/k", "x").await, None);
    }
    let third = store.put("a/k", "x", "three").await;
    store.clear(&keyspace).await.unwrap();
    assert!(second < third && third < store.restart().put("a/k", "x", "four").await);
}

async fn an_increment_counts_from_zero_and_keeps_the_rest_of_its_key(kind: Kind) {
    let (store, keyspace, expires) = (kind.open().await, key("a/k"), Some(now() + HOUR));
    let add = |name, step| Write { expires, ..change(name, Change::Increment(step)) };
    assert_eq!(store.write(&keyspace, add("new", -2)).await.unwrap().value, Some(-2));
    assert_eq!(store.get(&keyspace, "new").await.unwrap().unwrap().info.expires, expires);

    let metadata = Some("kept".to_owned());
    let old = change("old", Change::Put { value: "40\n".into(), metadata: metadata.clone() });
    store.write(&keyspace, old).await.unwrap();
    let Written { version, value } = store.write(&keyspace, add("old", 2)).await.unwrap();
    let expected = Entry { info: KeyInfo { key: "old".into(), version, expires: None, metadata }, value: "42".into() };
    assert_eq!((value, store.get(&keyspace, "old").await.unwrap()), (Some(42), Some(expected)));

    for text in ["", "1.5", "one", &i64::MAX.to_string(), &"1".repeat(100_000)] {
        store.put("a/k", "odd", text).await;
        assert_eq!(store.refusal("a/k", add("odd", 1)).await, KeyErrorCode::NotANumber);
        assert_eq!(store.value("a/k", "odd").await.unwrap(), text);
    }
}

async fn keys_are_listed_in_the_order_of_their_bytes(kind: Kind) {
    let store = kind.open().await;
    let all = ["\0", "%", "B", "_", "a", "a\0", "a\0b", "a b", "a/b", "ab", "a\u{10ffff}", "b", "é", "\u{10ffff}"];
    for name in all.iter().rev() {
        store.put("a/k", name, "").await;
    }
    for prefix in ["", "a", "a\0", "%", "_", "c", "\u{10ffff}"] {
        for after in [None, Some("A"), Some("a"), Some("a\0"), Some("az"), Some("\u{10ffff}")] {
            let wanted = all.into_iter().filter(|name| name.starts_with(prefix) && Some(*name) > after);
            assert_eq!(store.keys("a/k", prefix, after, 99).await, wanted.collect::<Vec<_>>(), "{prefix:?} {after:?}");
        }
    }
    assert_eq!(store.keys("a/k", "a", Some("a"), 2).await, ["a\0", "a\0b"]);
}

async fn an_expired_key_is_missing_for_every_purpose(kind: Kind) {
    let (store, keyspace) = (kind.open().await, key("a/k"));
    store.put("a/k", "z", "stays").await;
    let (expires, mut version) = (now() + Duration::from_millis(50), 0);
    for name in ["counted", "created", "swapped"] {
        version = store.write(&keyspace, Write { expires: Some(expires), ..put(name, "7") }).await.unwrap().version;
    }
    until(expires).await;
    assert_eq!(store.value("a/k", "counted").await, None);
    assert_eq!(store.keys("a/k", "", None, 1).await, ["z"]);
    assert_eq!(store.records().await.len(), 2);
    let swap = Write { if_version: Some(version), ..put("swapped", "8") };
    assert_eq!(store.refusal("a/k", swap).await, KeyErrorCode::VersionConflict);
    assert!(
        store.write(&keyspace, Write { if_version: Some(0), ..put("created", "") }).await.unwrap().version > version
    );
    assert_eq!(store.write(&keyspace, change("counted", Change::Increment(1))).await.unwrap().value, Some(1));
    assert_eq!(store.keys("a/k", "", None, 9).await, ["counted", "created", "z"]);
}

async fn clearing_empties_one_keyspace_and_no_other(kind: Kind) {
    let (store, others) = (kind.open().await, ["a/k-2", "a/j", "a-k/k", "b/k"]);
    for keyspace in others {
        store.put(keyspace, "1", keyspace).await;
    }
    // These are more than either engine deletes at once.
    join_all((0..1100).map(async |number| store.put("a/k", &number.to_string(), "").await)).await;
    assert_eq!(store.keys("a/k", "", None, 2000).await.len(), 1100);
    store.clear(&key("a/k")).await.unwrap();
    assert!(store.keys("a/k", "", None, 9).await.is_empty());
    store.write(&key("a/k"), Write { max_keys: 1, ..put("first", "") }).await.unwrap();
    for keyspace in others {
        assert_eq!(store.keys(keyspace, "", None, 9).await, ["1"]);
        assert_eq!(store.value(keyspace, "1").await.unwrap(), keyspace);
    }
}
