//! Built-in topics and their triggers. The test has several parts, which share a server.

use serde_json::{Value, json};

use crate::support::{
    Gate, Tenant, assert_contains, eventually, noise, on_each_engine,
    puppet::{Job, Puppet, dead_letters, decoded, topic_url},
};

const TOPIC: &str = "x-fission-mqtrigger-topic";

fn jobs_from(f: &Puppet, topic: &str) -> Vec<Job> {
    f.jobs().into_iter().filter(|job| job.header(TOPIC) == Some(topic)).collect()
}

/// Returns a topic's latest messages, oldest first.
fn peek(t: &Tenant, topic: &str, limit: u32) -> Vec<Value> {
    let list = t.api("GET", &format!("/v2/namespaces/@/topics/{topic}/messages?limit={limit}"), ()).json();
    list["items"].as_array().unwrap().iter().map(|item| item["message"].clone()).collect()
}

#[track_caller]
fn publish_one(f: &Puppet, topic: &str, orders: &Value) -> String {
    let mut ids = f.publish(topic, &[("content-type", "application/x-orders")], orders.to_string());
    assert_eq!(ids.len(), 1);
    ids.remove(0)
}

#[test]
fn triggers_get_a_topics_messages_in_order_and_pass_on_their_outcomes() {
    on_each_engine(|t| {
        let gate = Gate::start();
        let (a, b) = (Puppet::deploy(t, "a", "--maxmemory 64"), Puppet::deploy(t, "b", &gate.flags()));
        each_trigger_gets_what_is_published_once_it_is_ready(t, &a, &b);
        a_function_publishes_bytes_and_its_own_headers(&a, &b);
        responses_and_failed_messages_go_to_their_topics(t, &a, &b);
        poisoned_messages_become_dead_letters_and_hold_up_no_others(t, &a, &b);
        a_loop_through_a_topic_is_stopped(&a, &b);
        a_trigger_has_as_many_messages_at_once_as_it_asks_for(t, &a, &gate);
        a_trigger_says_that_its_function_has_gone_and_stops_when_it_is_deleted(t, &a);
    });
}

fn each_trigger_gets_what_is_published_once_it_is_ready(t: &Tenant, a: &Puppet, b: &Puppet) {
    assert!(a.publish("news", &[], "too early").is_empty());
    t.run("mqt create --name a --function a --topic news");
    t.run("mqt create --name b --function b --topic news --contenttype text/x-fixed");
    t.run("topic publish --topic news --data 0");
    for number in 1..15 {
        assert_eq!(a.publish("news", &[], number.to_string()).len(), 2);
    }
    for (f, content_type) in [(a, "application/json"), (b, "text/x-fixed")] {
        f.await_job("the last message arrives", |job| job.text() == "14");
        let jobs = f.jobs();
        assert_eq!(jobs.iter().map(Job::json).collect::<Vec<_>>(), (0..15).collect::<Vec<u32>>());
        assert_eq!([&jobs[0].0["method"], &jobs[0].0["path"]], ["POST", "/"]);
        assert_eq!([jobs[0].header(TOPIC), jobs[0].header("content-type")], [Some("news"), Some(content_type)]);
        assert_eq!(jobs[0].header("x-fission-request-id").unwrap(), jobs[0].header("x-fission-invocation-id").unwrap());
    }
    assert_eq!(peek(t, "news", 2).iter().map(|message| decoded(&message["body"])).collect::<Vec<_>>(), [b"13", b"14"]);
    assert_contains(&t.run("topic peek --topic news --limit 100"), "too early");
    assert!(peek(t, "unused", 10).is_empty());
}

fn a_function_publishes_bytes_and_its_own_headers(a: &Puppet, b: &Puppet) {
    let sent = [
        ("content-type", "image/png"),
        ("x-tenant", "7"),
        ("authorization", "Bearer secret"),
        ("x-fission-params-admin", "yes"),
        ("x-fission-error-reason", "forged"),
        (TOPIC, "forged"),
    ];
    let body = noise(20_000, 3);
    b.publish("news", &sent, &body);
    let job = a.await_job("the message arrives", |job| job.body() == body);
    assert_eq!(sent.map(|(name, _)| job.header(name)), [Some("image/png"), Some("7"), None, None, None, Some("news")]);
    assert_eq!(b.fetch("POST", &topic_url("no%20spaces"), &[], "").status, 400);
    assert_eq!(b.fetch("POST", &topic_url("news"), &[], vec![b' '; (1 << 20) + 1]).status, 413);
}

fn responses_and_failed_messages_go_to_their_topics(t: &Tenant, a: &Puppet, b: &Puppet) {
    t.run("mqt create --name work --function a --topic work --resptopic done --errortopic errors --maxretries 1");
    t.run("mqt create --name done --function b --topic done");
    let failing = json!({ "status": 404 });
    let [silent, retried, failed, verbose] = [
        &json!({}),
        &json!({ "status": 400, "failures": 1, "reply": "result" }),
        &failing,
        &json!({ "reply": "ab", "repeat": 600_000 }),
    ]
    .map(|orders| publish_one(b, "work", orders));
    assert_eq!([&silent, &retried].map(|id| b.await_state(id, "succeeded")["attempts"].clone()), [1, 2]);
    let job = &a.attempts_at(&silent)[0];
    let outputs = ["x-fission-mqtrigger-resptopic", "x-fission-mqtrigger-errortopic"].map(|name| job.header(name));
    assert_eq!(outputs, [Some("done"), Some("errors")]);
    let response = b.await_job("the response arrives", |job| job.header(TOPIC) == Some("done"));
    assert_eq!((&*response.text(), response.header("content-type")), ("result", Some("text/x-reply")));

    assert_eq!(b.await_state(&failed, "failed")["attempts"], 2);
    assert_eq!(b.await_state(&verbose, "failed")["reason"], "response too large");
    let errors = peek(t, "errors", 10);
    let error = errors.iter().find(|message| decoded(&message["body"]) == failing.to_string().as_bytes()).unwrap();
    for header in [
        ["content-type", "application/x-orders"],
        ["x-fission-error-reason", "retries exhausted"],
        ["x-fission-error-status", "404"],
    ] {
        assert!(error["headers"].as_array().unwrap().contains(&json!(header)), "{error}");
    }
    assert_eq!([errors.len(), peek(t, "done", 10).len(), dead_letters(t, "").len()], [2, 1, 0]);
}

fn poisoned_messages_become_dead_letters_and_hold_up_no_others(t: &Tenant, a: &Puppet, b: &Puppet) {
    t.run("mqt create --name risky --function a --topic risky");
    let poisoned = ["throw", "exit", "memory"].map(|crash| {
        let pair = [json!({ "crash": crash }), json!({ "mark": format!("after-{crash}") })];
        let [poisoned, sound] = pair.map(|orders| publish_one(b, "risky", &orders));
        assert_eq!(b.await_state(&sound, "succeeded")["failures"], 0);
        assert_eq!(b.await_state(&poisoned, "dead")["lastAttempt"]["status"], 500);
        poisoned
    });
    assert_eq!(a.keys("after-").len(), 3);
    assert_eq!(dead_letters(t, "--mqtrigger risky"), poisoned);
    t.run("fn dlq purge --mqtrigger risky --all");

    let mendable = json!({ "status": 500, "until": "mended" });
    let dead = publish_one(b, "risky", &mendable);
    assert_eq!(b.await_state(&dead, "dead")["queue"], json!({ "mqtrigger": "risky" }));
    t.run("mqt update --name risky --maxretries 1000");
    t.run("fn dlq redrive --mqtrigger risky --all");
    b.await_state(&publish_one(b, "risky", &json!({})), "succeeded");
    assert_ne!(b.status(&dead)["state"], "dead");
    a.put("mended", "");
    b.await_state(&dead, "succeeded");
}

fn a_loop_through_a_topic_is_stopped(a: &Puppet, b: &Puppet) {
    publish_one(b, "work", &json!({ "errand": { "method": "POST", "url": topic_url("work") } }));
    let last = a.await_job("the chain is refused", |job| job.0["errand"]["status"] == 508);
    assert_eq!(last.header("x-fission-invocation-depth"), Some("8"));
    assert_eq!(jobs_from(a, "work").iter().filter(|job| job.0["errand"]["status"] == 202).count(), 7);
}

fn a_trigger_has_as_many_messages_at_once_as_it_asks_for(t: &Tenant, a: &Puppet, gate: &Gate) {
    t.run("mqt create --name wide --function b --topic wide --metadata concurrent=3");
    let ids = [(); 4].map(|()| publish_one(a, "wide", &json!({ "hold": true })));
    eventually("three messages are at the gate", || gate.held() >= 3);
    assert_eq!(ids.each_ref().map(|id| a.status(id)["attempts"].clone()), [1, 1, 1, 0]);
    gate.open();
    a.await_state(&ids[3], "succeeded");
}

fn a_trigger_says_that_its_function_has_gone_and_stops_when_it_is_deleted(t: &Tenant, a: &Puppet) {
    assert_contains(&t.json("mqt get --name b")["status"].to_string(), "Subscribed");
    t.run("fn delete --name b");
    eventually("the trigger says why it is not ready", || t.run("mqt list").contains("FunctionNotFound"));

    let orphan = publish_one(a, "risky", &json!({ "status": 500 }));
    t.run("mqt delete --name risky");
    assert_eq!(a.await_state(&orphan, "dead")["reason"], "mqtrigger deleted");
    eventually("the topic has no subscriber", || a.publish("risky", &[], "").is_empty());
}
