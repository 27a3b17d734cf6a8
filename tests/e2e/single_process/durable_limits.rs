//! What one namespace's state and queues can take from the others, and what the store costs when it is idle.

use std::time::Duration;

use serde_json::json;

use crate::support::{
    Database, GATED, Gate, Tenant, agent, assert_contains, at_once, eventually, noise, on_each_engine_with,
    puppet::{ASYNC, Puppet, accepted, dead_letters, refused, topic_url},
    within,
};

/// How many calls of one function a dispatcher runs at once.
const CALLS_AT_ONCE: usize = 64;

/// Queues calls over connections that are kept open, and returns their ids in order.
fn flood(url: &str, count: usize) -> Vec<String> {
    const CONNECTIONS: usize = 16;
    let lists = at_once(CONNECTIONS, |first| {
        let agent = agent();
        let call = |_| {
            let mut response = agent.get(url).header(ASYNC.0, ASYNC.1).call().unwrap();
            assert_eq!(response.status(), 202, "{:?}", response.body_mut().read_to_string());
            response.body_mut().read_to_vec().unwrap();
            response.headers()["x-fission-invocation-id"].to_str().unwrap().to_owned()
        };
        (first..count).step_by(CONNECTIONS).map(call).collect::<Vec<_>>()
    });
    let mut ids = lists.concat();
    ids.sort();
    ids
}

fn assert_a_backlog_holds_up_nobody_else(backlog: usize) {
    on_each_engine_with("", |noisy, _| {
        let (quiet, gate) = (noisy.neighbour(), Gate::start());
        let flags = format!("--async --fntimeout 3000 {}", gate.flags());
        noisy.deploy("f", GATED, &flags);
        let f = Puppet::deploy(&quiet, "f", &flags);
        quiet.run("mqt create --function f --name f --topic news");
        let status = |id: &String| noisy.api("GET", &format!("/v2/namespaces/@/invocations/{id}"), ()).json();

        flood(&noisy.url("/f?hold=1"), CALLS_AT_ONCE);
        eventually("the function has all the calls that it may", || gate.held() == CALLS_AT_ONCE);
        let ids = flood(&noisy.url("/f"), backlog);
        f.put("key", "value");
        f.await_state(&f.queue(json!({})), "succeeded");
        f.await_state(&f.publish("news", &[], "")[0], "succeeded");
        assert_eq!(status(&ids[0])["attempts"], 0);

        // This queues another call as the backlog begins to drain. If all shared one queue, that call would be last.
        let errand =
            json!({ "method": "POST", "url": "http://f.function.internal/late", "headers": [ASYNC], "body": "" });
        f.queue(json!({ "hold": true, "errand": errand }));
        eventually("the other namespace's call is at the gate", || gate.held() == CALLS_AT_ONCE + 1);
        gate.open();
        let late = f.await_job("the late call runs", |job| job.0["path"] == "/late");
        let late = f.await_state(late.header("x-fission-invocation-id").unwrap(), "succeeded");

        let last = ids.last().unwrap();
        within(Duration::from_secs(1800), "the backlog has drained", || status(last)["state"] == "succeeded");
        let ended =
            [&late, &status(last)].map(|status| status["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
        assert!(ended[0] < ended[1], "{ended:?}");
        for id in ids.iter().rev().step_by(backlog / 20) {
            eventually("every call has succeeded", || status(id)["state"] == "succeeded");
        }
        assert!(dead_letters(noisy, "").is_empty());
    });
}

#[test]
fn a_backlog_of_two_thousand_calls_holds_up_no_other_namespace() {
    assert_a_backlog_holds_up_nobody_else(2000);
}

#[test]
#[ignore = "slow: queues and runs 100,000 calls on each engine"]
fn a_backlog_of_a_hundred_thousand_calls_holds_up_no_other_namespace() {
    assert_a_backlog_holds_up_nobody_else(100_000);
}

#[test]
fn a_namespace_has_quotas_of_state_and_queues_and_an_idle_store_does_nothing() {
    on_each_engine_with("--namespace-state-mib 1 --namespace-queue-mib 1", |t, database| {
        let (f, other) = (Puppet::deploy(t, "f", "--async"), Puppet::deploy(&t.neighbour(), "f", "--async"));
        t.run("mqt create --function f --name f --topic news");
        state_is_refused_past_the_quota(t, &f, &other);
        calls_and_messages_are_refused_past_the_quota(t, &f, &other);

        // Things that are due much later must not cause polling either.
        f.fetch("PUT", "/expiring", &[("x-fission-state-ttl", "1h")], "");
        accepted(&f.fetch("POST", "http://f.function.internal", &[ASYNC, ("x-fission-invoke-delay", "1h")], ""));
        eventually("the store does nothing for a while", || {
            let before = last_activity(t, database);
            std::thread::sleep(Duration::from_secs(3));
            last_activity(t, database) == before
        });
    });
}

/// Returns text that changes with each write to the embedded engine's file, or each query to PostgreSQL.
fn last_activity(t: &Tenant, database: Option<&Database>) -> String {
    let Some(database) = database else {
        return format!("{:?}", t.server().data_dir().join("state.redb").metadata().unwrap().modified().unwrap());
    };
    let connections = database.query(
        "select pid, state_change from pg_stat_activity \
        where datname = current_database() and backend_type = 'client backend' and application_name <> 'psql' order by pid",
    );
    assert!(!connections.is_empty());
    connections
}

/// Five of these fit in a MiB.
const LARGE: usize = 200_000;

fn state_is_refused_past_the_quota(t: &Tenant, f: &Puppet, other: &Puppet) {
    let value = noise(LARGE, 1);
    let statuses = at_once(8, |index| f.fetch("PUT", &format!("/large{index}"), &[], &value).status);
    assert_eq!([204, 429].map(|wanted| statuses.iter().filter(|status| **status == wanted).count()), [5, 3]);
    let sibling = Puppet::deploy(t, "sibling", "");
    let refusal = refused(&sibling.fetch("PUT", "/large", &[], &value), 429, "quota_namespace_bytes");
    assert_contains(&refusal, "--namespace-state-mib");
    other.put("large", &value);

    let keys = f.keys("large");
    f.put(&keys[0], &value);
    f.put(&keys[0], "smaller");
    sibling.put("large", &value);
    t.run("fn delete --name sibling");
    f.put("again", &value);
}

fn calls_and_messages_are_refused_past_the_quota(t: &Tenant, f: &Puppet, other: &Puppet) {
    // Dead letters count, so the queues stay full.
    let orders = json!({ "status": 400, "unrecorded": true, "padding": " ".repeat(LARGE) });
    let answers = at_once(8, |_| f.send(&[], &orders));
    let (stored, mut refusals): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 202);
    assert_eq!(stored.len(), 5);
    for answer in &stored {
        f.await_state(&accepted(answer), "dead");
    }
    refusals.push(f.fetch("POST", &topic_url("news"), &[], orders.to_string()));
    for refusal in refusals {
        assert_eq!((refusal.status, &refusal.json()["reason"]), (429, &json!("QueueFull")));
    }
    other.await_state(&other.queue(orders.clone()), "dead");

    t.run("fn dlq purge --name f --all");
    let orders = json!({ "unrecorded": true, "padding": " ".repeat(LARGE) });
    for _ in 0..6 {
        f.await_state(&f.queue(orders.clone()), "succeeded");
    }
}
