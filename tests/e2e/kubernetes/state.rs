use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use serde_json::{Value, json};

use super::{kill, name_of, ready_pods_in};
use crate::support::{
    Backends, HELLO, Tenant, assert_contains,
    cluster::{helm_upgrade, host_address, kubectl, token, try_kubectl},
    eventually, request,
};

const CLIENTS: usize = 3;
/// Writes the key that the query names, or else increments `count`, and answers as the state API did.
const WRITER: &str = "module.exports = async ({ request: { query: { key } } }) => {
    const keys = `${process.env.FISSION_STATE_URL}/v1/state`;
    const answer = await (key
        ? fetch(`${keys}/${key}`, { method: 'PUT', body: key })
        : fetch(`${keys}/count/increment`, { method: 'POST' }));
    return { status: answer.ok ? 200 : answer.status, body: await answer.text() };
};";

/// What the platform told its clients.
#[derive(Default)]
struct Receipts {
    /// The keys that were written, or that an accepted call is to write.
    keys: BTreeSet<String>,
    /// The number that each acknowledged increment made.
    counts: Vec<u64>,
    /// A failed increment may or may not have happened.
    failed_increments: u64,
    failures: Vec<String>,
}

/// Clients that write, increment and call asynchronously.
struct Load<'t> {
    t: &'t Tenant,
    receipts: Mutex<Receipts>,
    is_stopped: AtomicBool,
}

impl<'t> Load<'t> {
    /// Runs `disturb` under load, and asserts that nothing acknowledged was lost.
    fn survives(t: &'t Tenant, disturb: impl FnOnce(&Self)) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, SeqCst);
            }
        }
        let retries = "--async-retry-max-attempts 100 --async-retry-backoff-cap 2s";
        t.deploy("f", WRITER, &format!("--state-max-keys 1000000 {retries}"));
        let load = &Self { t, receipts: Mutex::default(), is_stopped: AtomicBool::new(false) };
        std::thread::scope(|scope| {
            let _stop = Stop(&load.is_stopped);
            for client in 0..CLIENTS {
                scope.spawn(move || load.run_client(client));
            }
            load.await_progress();
            disturb(load);
            load.await_progress();
        });
        load.assert_nothing_lost();
    }

    fn run_client(&self, client: usize) {
        for round in (0..u64::MAX).take_while(|_| !self.is_stopped.load(SeqCst)) {
            for (mode, expected) in [("sync", 200), ("async", 202)] {
                let key = format!("{mode}-{client}-{round}");
                if self.send(&format!("/f?key={key}"), mode, expected).is_some() {
                    self.receipts.lock().unwrap().keys.insert(key);
                }
            }
            let written = self.send("/f", "sync", 200).map(|text| serde_json::from_str::<Value>(&text).unwrap());
            match written {
                Some(written) => self.receipts.lock().unwrap().counts.push(written["value"].as_u64().unwrap()),
                None => self.receipts.lock().unwrap().failed_increments += 1,
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn send(&self, path: &str, mode: &str, expected: u16) -> Option<String> {
        let headers: &[_] = if mode == "async" { &[("x-fission-invoke-mode", "async")] } else { &[] };
        match request("POST", &self.t.url(path), headers, "") {
            Ok(answer) if answer.status == expected => return Some(answer.text),
            Ok(answer) => self.receipts.lock().unwrap().failures.push(format!("{} {}", answer.status, answer.text)),
            Err(error) => self.receipts.lock().unwrap().failures.push(error.to_string()),
        }
        None
    }

    fn await_progress(&self) {
        let acknowledged = || self.receipts.lock().unwrap().counts.len();
        let before = acknowledged();
        eventually("more writes are acknowledged", || acknowledged() >= before + 10);
    }

    fn assert_nothing_lost(&self) {
        let Receipts { keys, counts, failed_increments, .. } = &*self.receipts.lock().unwrap();
        assert!(keys.iter().any(|key| key.starts_with("async")));
        eventually("every acknowledged write and call has left its key", || keys.is_subset(&keys_of(self.t, "f")));

        let total: u64 = self.t.run("fn state get --name f --key count").parse().unwrap();
        let acknowledged = counts.len() as u64;
        assert_eq!(counts.iter().collect::<BTreeSet<_>>().len(), counts.len(), "two increments made the same number");
        assert!(
            (acknowledged..=acknowledged + failed_increments).contains(&total),
            "the count is {total}, after {acknowledged} acknowledged increments and {failed_increments} failed ones"
        );
    }
}

fn keys_of(t: &Tenant, function: &str) -> BTreeSet<String> {
    let list = t.json(&format!("fn state list --name {function}"));
    list["items"].as_array().unwrap().iter().map(|item| item["key"].as_str().unwrap().into()).collect()
}

fn state_pods() -> Vec<Value> {
    ready_pods_in("scission", "state")
}

fn delete_and_await_replacement(pod: &Value) {
    let before = state_pods().len();
    kubectl(&format!("delete pod {} -n scission", name_of(pod)));
    eventually("the pod is replaced", || state_pods().len() == before);
}

fn kill_and_await_restart(pod: &Value) {
    let restarts = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"].as_u64();
    kill(pod);
    eventually("the pod has restarted", || {
        state_pods().iter().any(|now| name_of(now) == name_of(pod) && restarts(now) > restarts(pod))
    });
}

#[test]
#[ignore = "needs the cluster"]
fn the_embedded_pod_keeps_its_data_when_it_is_killed_or_deleted() {
    Load::survives(&Tenant::new(), |load| {
        kill_and_await_restart(&state_pods()[0]);
        load.await_progress();
        delete_and_await_replacement(&state_pods()[0]);
    });
}

#[test]
#[ignore = "needs the cluster"]
fn on_postgresql_replicas_come_and_go_and_nothing_acknowledged_is_lost() {
    let address = host_address();
    let server = Backends::postgres_at(&address);
    let url =
        format!("postgres://{}:{}@{address}:{}/postgres", Backends::USER, Backends::PASSWORD, server.port("postgres"));
    let authority = server.file("ca.pem");
    kubectl(&format!(
        "create secret generic database -n scission --from-literal=url={url} --from-file=ca.crt={}",
        authority.display()
    ));
    helm_upgrade("--set state.postgres.secretName=database,state.postgres.caSecretName=database");
    let scale_controller = |replicas: u8| {
        kubectl(&format!("scale -n scission --replicas {replicas} deployment scission-controller"));
        kubectl("rollout status -n scission deployment scission-controller");
    };
    scale_controller(2);
    assert_eq!(["state", "router", "controller"].map(|role| ready_pods_in("scission", role).len()), [2; 3]);
    kubectl("get poddisruptionbudget scission-state -n scission");

    let t = Tenant::new();
    Load::survives(&t, |load| {
        state_pods().iter().for_each(delete_and_await_replacement);
        assert_eq!(load.receipts.lock().unwrap().failures.clone(), [""; 0], "a deleted pod fails no request");
        state_pods().iter().for_each(kill_and_await_restart);
    });
    // Only the leader subscribes a trigger, so this shows that the Lease has moved.
    t.run("mqt create --name orders --function f --topic orders");
    let count = || t.run("fn state get --name f --key count");
    let before = count();
    t.run("topic publish --topic orders --data {}");
    eventually("the message arrives", || count() != before);

    drop(server);
    delete_and_await_replacement(&state_pods()[0]);
    assert_eq!(t.get("/f").status, 503);
    let check = t.attempt("check");
    assert!(check.code == Some(1) && check.stdout.contains("keys and queues"), "{}", check.stdout);
    assert!(!check.stdout.contains(Backends::PASSWORD));

    scale_controller(1);
    helm_upgrade("--set state.postgres.secretName=,state.postgres.caSecretName=");
    kubectl("delete secret database -n scission");
    assert_contains(&t.run("check"), "dead letters");
}

#[test]
#[ignore = "needs the cluster"]
fn switched_off_state_names_its_chart_value_and_comes_back_with_its_data() {
    let t = Tenant::new();
    t.deploy("f", WRITER, "--state --async");
    t.deploy("plain", HELLO, "");
    t.get("/f?key=kept").ok();

    helm_upgrade("--set state.type=none");
    assert_eq!(t.get("/plain").ok(), "hello");
    eventually("the worker knows", || t.get("/f").text.contains("state.type"));
    assert_eq!(t.send("POST", "/f", &[("x-fission-invoke-mode", "async")], "").status, 503);
    t.fail("fn state list --name f", "state.type");
    t.fail("mqt create --name orders --function f --topic orders", "state.type");
    assert_contains(&t.attempt("check").stdout, "state.type");

    helm_upgrade("--set state.type=");
    assert_eq!(t.run("fn state get --name f --key kept"), "kept");
    kubectl(&format!("wait -n {} --for=condition=Ready --timeout=120s smqt/orders", t.namespace));
}

#[test]
#[ignore = "needs the cluster"]
fn kubectl_makes_triggers_and_clears_keys_and_a_viewer_only_reads() {
    let t = Tenant::new();
    let own = &t.namespace;
    t.deploy("f", WRITER, "--state");
    let spec = json!({ "functionref": { "name": "f" }, "topic": "orders" });
    let trigger = json!({ "apiVersion": "scission.io/v1", "kind": "MessageQueueTrigger", "metadata": { "name": "m" }, "spec": spec });
    try_kubectl(&format!("create -n {own} -f -"), &trigger.to_string()).succeeded();
    kubectl(&format!("wait -n {own} --for=condition=Ready --timeout=120s smqt/m"));
    t.run("topic publish --topic orders --data {}");
    eventually("the message arrives", || keys_of(&t, "f").contains("count"));
    eventually("there is an event", || kubectl(&format!("get events -n {own}")).contains("messagequeuetrigger/m"));

    let viewer = format!("Bearer {}", token(own, "scission-viewer"));
    for (method, path, expected) in [
        ("GET", "functions/f/state/entry?key=count", 200),
        ("GET", "deadletters", 200),
        ("GET", "topics/orders/messages", 200),
        ("PUT", "functions/f/state/entry?key=count", 403),
        ("DELETE", "functions/f/state/entry?key=count", 403),
        ("POST", "topics/orders/messages", 403),
    ] {
        let url = t.api_url(&format!("/v2/namespaces/@/{path}"));
        assert_eq!(
            request(method, &url, &[("authorization", &viewer)], ()).unwrap().status,
            expected,
            "{method} {path}"
        );
    }

    t.deploy("other", WRITER, "--state");
    t.get("/other?key=kept").ok();
    // Only a function can show the keys, and one that is created again too soon keeps them.
    eventually("the keys are cleared", || {
        kubectl(&format!("delete sfn f -n {own}"));
        t.run("fn create --name f --code f.js --state");
        keys_of(&t, "f").is_empty()
    });
    assert!(keys_of(&t, "other").contains("kept"));
}
