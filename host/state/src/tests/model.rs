//! Seeded, random operations under tight quotas, whose every answer is compared with a simple model's.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use fastrand::Rng;

use super::fixture::*;
use crate::rules::{entry_bytes, message_bytes};

super::on_both_engines!(keys_behave_as_a_map_does, queues_behave_as_a_list_does);

const STEPS: usize = 400;
const LIMITS: Limits = Limits { key_bytes: 700, queue_bytes: 6000, ..Limits::DEFAULT };
const MAX_KEYS: u32 = 4;

type Map = BTreeMap<(Key, String), Entry>;

/// Returns the key's new value, or `None` if it is deleted.
fn predict(map: &Map, keyspace: &Key, write: &Write) -> Result<Option<Vec<u8>>, KeyErrorCode> {
    let old = map.get(&(keyspace.clone(), write.key.clone()));
    if write.if_version.is_some_and(|version| version != old.map_or(0, |old| old.info.version)) {
        return Err(KeyErrorCode::VersionConflict);
    }
    let value = match &write.change {
        Change::Delete => return Ok(None),
        Change::Put { value, .. } => value.to_vec(),
        Change::Increment(step) => {
            let number = old.map_or(Ok(0), |old| str::from_utf8(&old.value).unwrap().parse::<i64>());
            (number.map_err(|_| KeyErrorCode::NotANumber)? + step).to_string().into()
        }
    };
    if old.is_none() && map.keys().filter(|(own, _)| own == keyspace).count() >= MAX_KEYS as usize {
        return Err(KeyErrorCode::QuotaKeys);
    }
    let neighbours = map.iter().filter(|((own, _), _)| own.namespace == keyspace.namespace);
    let others = neighbours.map(|(_, entry)| entry_bytes(entry)).sum::<u64>() - old.map_or(0, entry_bytes);
    let fits = others + entry_bytes(&entry(&write.key, 0, value.clone())) <= LIMITS.key_bytes;
    if fits { Ok(Some(value)) } else { Err(KeyErrorCode::QuotaNamespaceBytes) }
}

fn entry(key: &str, version: u64, value: Vec<u8>) -> Entry {
    Entry { info: KeyInfo { key: key.into(), version, expires: None, metadata: None }, value: value.into() }
}

async fn keys_behave_as_a_map_does(kind: Kind) {
    let (store, mut random, mut map) = (kind.open_with(LIMITS).await, Rng::with_seed(1), Map::new());
    let mut refusals = BTreeSet::new();
    for step in 0..STEPS {
        let keyspace = key(random.choice(["a/k", "a/j", "b/k"]).unwrap());
        let name = random.choice(["a", "a\0", "ab", "b", "c", "é"]).unwrap();
        let place = (keyspace.clone(), name.to_owned());
        let version = map.get(&place).map_or(0, |old| old.info.version);
        let write = match random.u8(..40) {
            0 => {
                store.clear(&keyspace).await.unwrap();
                map.retain(|(own, _), _| *own != keyspace);
                continue;
            }
            1..8 => change(name, Change::Delete),
            8..20 => change(name, Change::Increment(random.i64(-99..99))),
            _ => put(name, &"x".repeat(random.usize(..150))),
        };
        let if_version = random.choice([None, None, None, Some(0), Some(version), Some(version + 1)]).unwrap();
        let write = Write { if_version, max_keys: MAX_KEYS, ..write };
        match (predict(&map, &keyspace, &write), store.write(&keyspace, write).await) {
            (Ok(Some(value)), Ok(written)) if written.version > version => {
                map.insert(place, entry(name, written.version, value));
            }
            (Ok(None), Ok(Written { version: 0, value: None })) => drop(map.remove(&place)),
            (Err(code), Err(refusal)) if refusal.code == code => drop(refusals.insert(format!("{code:?}"))),
            (predicted, found) => panic!("step {step}: expected {predicted:?}, but found {found:?}"),
        }
        let own = map.iter().filter(|((own, _), _)| *own == keyspace).map(|(_, entry)| entry.info.clone());
        let listed = store.list(&keyspace, KeyRange { prefix: String::new(), after: None, limit: 99 }).await;
        assert_eq!(listed, Ok(own.collect()), "step {step}");
        let found = store.get(&keyspace, name).await.unwrap();
        assert_eq!(found.as_ref(), map.get(&(keyspace, name.into())), "step {step}");
    }
    assert_eq!(refusals.len(), 4, "the seed must meet every refusal: {refusals:?}");
}

struct Call {
    queue: Queue,
    state: InvocationState,
    attempts: u32,
    is_due: bool,
    dedup_key: Option<String>,
    message: Option<Message>,
}

async fn queues_behave_as_a_list_does(kind: Kind) {
    use InvocationState::*;
    let (store, mut random) = (kind.open_with(LIMITS).await, Rng::with_seed(1));
    let (mut all, mut leases, mut refusals) = (BTreeMap::<InvocationId, Call>::new(), Vec::<Lease>::new(), 0);
    for step in 0..STEPS {
        let function = random.choice(["a/f", "a/g", "b/f"]).unwrap();
        let queue = calls(function);
        let is_own = |call: &Call| call.queue == queue;
        match random.u8(..20) {
            0..7 => {
                let dedup_key = random.choice([None, None, Some("x"), Some("y")]).unwrap().map(String::from);
                let new = NewCall { dedup_key, ..call(&key(function).name, &"x".repeat(random.usize(..600))) };
                let twin = all.iter().find(|(_, call)| is_own(call) && call.dedup_key == new.dedup_key);
                let neighbours = all.values().filter(|call| call.queue.namespace == queue.namespace);
                let bytes: u64 =
                    neighbours.flat_map(|call| &call.message).chain([&new.message]).map(message_bytes).sum();
                let found = store.enqueue(&queue.namespace, new.clone()).await.map_err(|error| error.kind);
                if let Some((id, _)) = twin.filter(|_| new.dedup_key.is_some()) {
                    assert_eq!(found, Ok(*id), "step {step}");
                } else if bytes > LIMITS.queue_bytes {
                    assert_eq!(found, Err(ErrorKind::OverLimit), "step {step}");
                    refusals += 1;
                } else {
                    let (dedup_key, message) = (new.dedup_key, Some(new.message));
                    let call = Call { queue, state: Queued, attempts: 0, is_due: true, dedup_key, message };
                    assert!(all.insert(found.unwrap(), call).is_none(), "step {step}");
                }
            }
            7..10 => {
                let term = random.choice([Duration::ZERO, HOUR]).unwrap();
                let (mut found, known) = (store.take(&queue, term).await, leases.len());
                for (id, call) in all.iter_mut().filter(|(_, call)| is_own(call) && call.is_due) {
                    (call.state, call.attempts, call.is_due) = (Running, call.attempts + 1, term.is_zero());
                    leases.push(Lease { namespace: queue.namespace.clone(), id: *id, attempt: call.attempts });
                }
                found.sort_by_key(|lease| lease.id);
                assert_eq!(found, leases[known..], "step {step}");
            }
            10..18 if !leases.is_empty() => {
                let lease = leases.swap_remove(random.usize(..leases.len()));
                let verdicts = [(Verdict::Succeeded, Succeeded), (Verdict::Retry(now()), Queued), (dead(), Dead)];
                let (verdict, state) = random.choice(verdicts).unwrap();
                let held =
                    all.get_mut(&lease.id).filter(|call| call.state == Running && call.attempts == lease.attempt);
                if let Some(call) = held {
                    (call.state, call.is_due) = (state, state == Queued);
                    call.dedup_key.take_if(|_| state != Queued);
                    call.message.take_if(|_| state == Succeeded);
                }
                store.settle(lease, settlement(verdict)).await.unwrap();
            }
            choice => {
                let selection = Selection { queue: Some(queue.name.clone()), id: None };
                let is_selected = |call: &Call| is_own(call) && call.state == Dead;
                let count = all.values().filter(|call| is_selected(call)).count() as u64;
                if choice % 2 == 0 {
                    assert_eq!(store.purge(&queue.namespace, selection).await, Ok(count), "step {step}");
                    all.retain(|_, call| !is_selected(call));
                } else {
                    assert_eq!(store.redrive(&queue.namespace, selection).await, Ok(count), "step {step}");
                    for call in all.values_mut().filter(|call| is_selected(call)) {
                        (call.state, call.is_due) = (Queued, true);
                    }
                }
            }
        }
    }
    assert!(refusals > 0 && all.len() > 20, "the seed must both fill the queues and drain them");
    assert_eq!(store.records().await.len(), 1 + all.len());
    for (id, call) in all {
        let Invocation { status, message } = store.find(&call.queue.namespace, id).await.unwrap();
        assert_eq!((status.state, status.attempts, status.dedup_key), (call.state, call.attempts, call.dedup_key));
        assert_eq!(message, call.message);
    }
}
