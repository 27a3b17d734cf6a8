//! No acknowledged write, call or message is lost when the server is killed, its disk fills, or its database stops.

use std::{
    collections::HashSet,
    fs,
    io::Write,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    Answer, Backend, Backends, Database, Gate, HELLO, Server, SmallDisk, Tenant, assert_contains, eventually,
    on_each_engine_with,
    puppet::{ASYNC, Puppet, SOURCE, accepted, dead_letters, refused, topic_url},
    request,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Write,
    Increment,
    Call,
    Publish,
}

/// A client that repeats one operation, and remembers what was acknowledged.
struct Client {
    operation: Operation,
    name: String,
    sent: usize,
    /// The keys that must come to exist, or the sums that increments gave.
    acknowledged: Vec<String>,
}

impl Client {
    /// Returns `None` unless the operation was acknowledged.
    fn send(&mut self, f: &Puppet) -> Option<()> {
        self.sent += 1;
        let key = format!("{}-{}", self.name, self.sent);
        let orders = json!({ "mark": key }).to_string();
        let (answer, success) = match self.operation {
            Operation::Write => (f.try_fetch("PUT", &format!("/{key}"), &[], "done")?, 204),
            Operation::Increment => (f.try_fetch("POST", "/sum/increment", &[], "")?, 200),
            Operation::Call => (request("POST", &f.url, &[ASYNC], orders).ok()?, 202),
            Operation::Publish => (f.try_fetch("POST", &topic_url("jobs"), &[], orders)?, 202),
        };
        assert_eq!(answer.status, success, "{}", answer.text);
        let is_sum = self.operation == Operation::Increment;
        self.acknowledged.push(if is_sum { answer.json()["value"].to_string() } else { key });
        Some(())
    }
}

/// Runs the clients until each has had some answers, and kills the server while they are still sending.
fn kill_under_load(t: &Tenant, clients: &mut [Client], random: &mut fastrand::Rng) {
    let (f, is_dead, busy) = (Puppet::of(t, "f"), AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for client in clients {
            let (f, is_dead, busy, answers) = (&f, &is_dead, &busy, random.usize(1..4));
            threads.push(scope.spawn(move || {
                for _ in 0..answers {
                    client.send(f).expect("a live server answers");
                }
                busy.fetch_add(1, SeqCst);
                while !is_dead.load(SeqCst) && client.send(f).is_some() {}
            }));
        }
        // The other clients end only with the server, so it is killed even if one has failed.
        while busy.load(SeqCst) < threads.len() && !threads.iter().any(|thread| thread.is_finished()) {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
        t.server_mut().process.kill();
        is_dead.store(true, SeqCst);
    });
    t.server_mut().restart(|_| {});
}

fn assert_kills_lose_nothing(kills: usize) {
    use Operation::*;
    on_each_engine_with("", |t, _| {
        Puppet::deploy(t, "f", "--async --concurrency 16 --state-max-keys 10000000");
        t.run("mqt create --function f --name f --topic jobs --maxretries 2 --metadata concurrent=2");
        let client = |(index, operation)| Client {
            operation,
            name: format!("{operation:?}{index}"),
            sent: 0,
            acknowledged: Vec::new(),
        };
        let mut clients: Vec<_> =
            [Write, Increment, Increment, Call, Publish].into_iter().enumerate().map(client).collect();
        let mut random = fastrand::Rng::with_seed(22);
        (0..kills).for_each(|_| kill_under_load(t, &mut clients, &mut random));

        let f = Puppet::of(t, "f");
        let (adders, others): (Vec<_>, Vec<_>) = clients.iter().partition(|client| client.operation == Increment);
        let sums: Vec<usize> =
            adders.iter().flat_map(|client| &client.acknowledged).map(|sum| sum.parse().unwrap()).collect();
        assert_eq!(sums.iter().collect::<HashSet<_>>().len(), sums.len(), "a sum was given twice, so one was lost");
        let possible = *sums.iter().max().unwrap()..=adders.iter().map(|client| client.sent).sum();
        assert!(possible.contains(&f.get("sum").unwrap().parse().unwrap()));
        for client in others {
            eventually(&format!("all that {} was promised has happened", client.name), || {
                let keys: HashSet<_> = f.keys(&client.name).into_iter().collect();
                client.acknowledged.iter().all(|key| keys.contains(key))
            });
        }
        assert!(dead_letters(t, "").is_empty());
    });
}

#[test]
fn twenty_kills_under_load_lose_no_write_increment_call_or_message() {
    assert_kills_lose_nothing(20);
}

#[test]
#[ignore = "slow: restarts two servers 200 times"]
fn two_hundred_kills_under_load_lose_no_write_increment_call_or_message() {
    assert_kills_lose_nothing(200);
}

#[track_caller]
fn assert_store_is_unavailable(answer: &Answer) {
    assert_eq!((answer.status, &answer.json()["reason"]), (503, &json!("StoreUnavailable")), "{}", answer.text);
}

#[track_caller]
fn assert_nothing_can_be_stored(f: &Puppet) {
    refused(&f.fetch("PUT", "/refused", &[], "value"), 503, "capability_unavailable");
    assert_store_is_unavailable(&f.send(&[], &json!({ "mark": "refused" })));
    assert_store_is_unavailable(&f.fetch("POST", &topic_url("news"), &[], ""));
}

#[test]
fn a_full_disk_refuses_new_state_and_calls_and_keeps_the_rest_going() {
    const MIB: u64 = 1 << 20;
    let (disk, gate) = (SmallDisk::start("size=48m", "cache"), Gate::start());
    disk.write("f.js", SOURCE);
    disk.run(&format!(
        "fn create --code f.js --prefix /f --method GET,POST --state --async --fntimeout 600 {}",
        gate.flags()
    ))
    .succeeded();
    let contact: Value = serde_json::from_slice(&fs::read(disk.data.join("server.json")).unwrap()).unwrap();
    let f = Puppet { url: format!("{}/f", contact["router"].as_str().unwrap()) };
    f.put("kept", "value");
    f.put("doomed", "value");
    let held = f.queue(json!({ "hold": true, "unrecorded": true }));
    eventually("the call is at the gate", || gate.held() == 1);

    let mut ballast = fs::File::options().create(true).append(true).open(disk.data.join("ballast")).unwrap();
    assert!(ballast.write_all(&vec![0; 48 << 20]).is_err());
    assert_nothing_can_be_stored(&f);
    assert_eq!(f.get("kept").unwrap(), "value");

    // The engine leaves the last few MiB for deleting and draining.
    ballast.set_len(ballast.metadata().unwrap().len() - 4 * MIB).unwrap();
    assert_nothing_can_be_stored(&f);
    assert_eq!(f.fetch("DELETE", "/doomed", &[], "").status, 204);
    gate.open();
    f.await_state(&held, "succeeded");

    ballast.set_len(0).unwrap();
    eventually("there is room again", || f.fetch("PUT", "/later", &[], "").status == 204);
    f.await_state(&f.queue(json!({ "mark": "queued" })), "succeeded");
    assert_eq!(f.keys(""), ["kept", "later", "queued"]);
}

#[test]
fn while_postgresql_is_stopped_all_else_works_and_afterwards_nothing_is_missing() {
    let (mut postgres, gate) = (Backends::start(&[Backend::Postgres]), Gate::start());
    let t = Tenant::on(Server::start(&Database::main_of(&postgres).flag()));
    let f = Puppet::deploy(&t, "f", &format!("--async --fntimeout 600 {}", gate.flags()));
    t.run("mqt create --function f --name f --topic news");
    f.put("kept", "value");
    let held = f.queue(json!({ "hold": true, "unrecorded": true }));
    eventually("the call is at the gate", || gate.held() == 1);
    let assert_recovers = |f: &Puppet| {
        eventually("the server reconnects", || f.fetch("GET", "/kept", &[], "").text == "value");
        eventually("a call is accepted", || f.send(&[], &json!({})).status == 202);
        f.await_state(&accepted(&f.send(&[], &json!({}))), "succeeded");
        f.await_state(&f.publish("news", &[], "")[0], "succeeded");
    };

    postgres.without_postgres(|| {
        assert_nothing_can_be_stored(&f);
        refused(&f.fetch("GET", "/kept", &[], ""), 503, "capability_unavailable");
        t.deploy("hello", HELLO, "");
        assert_eq!(t.get("/hello").ok(), "hello");
        gate.open();
    });
    assert_recovers(&f);
    assert_eq!(f.await_state(&held, "succeeded")["failures"], 0);

    postgres.without_postgres(|| {
        t.server_mut().restart(|_| {});
        assert_eq!(t.get("/hello").ok(), "hello");
        t.run("mqt create --function f --name late --topic late --no-wait");
        eventually("the trigger says why it is not ready", || t.run("mqt list").contains("StoreUnavailable"));
    });
    assert_recovers(&Puppet::of(&t, "f"));
    eventually("the trigger is ready", || Puppet::of(&t, "f").publish("late", &[], "").len() == 1);
    let log = t.server().process.output();
    assert_contains(&log, "state database is unavailable");
    assert!(!log.contains(Backends::PASSWORD));
}
