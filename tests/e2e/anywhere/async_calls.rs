//! Asynchronous calls. Each test has several parts, which share a server.

use serde_json::{Value, json};

use crate::support::{
    GATED, Gate, Tenant, agent, assert_contains, at_once, eventually, noise, on_each_engine,
    puppet::{ASYNC, Job, Puppet, QUICK_RETRIES, accepted, dead_letters, decoded, status_url},
};

const DELAY: &str = "x-fission-invoke-delay";
const DEPTH: &str = "x-fission-invocation-depth";
const ATTEMPT: &str = "x-fission-invocation-attempt";

fn time(value: &Value) -> jiff::Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

/// Returns the one attempt at a call, once it has succeeded.
#[track_caller]
fn run_once(f: &Puppet, id: &str) -> Job {
    assert_eq!(f.await_state(id, "succeeded")["attempts"], 1);
    f.attempts_at(id).remove(0)
}

#[test]
fn routes_headers_functions_and_timers_queue_calls_that_run_later() {
    on_each_engine(|t| {
        let gate = Gate::start();
        let opted = Puppet::deploy(t, "opted", &format!("--async --fntimeout 600 {}", gate.flags()));
        let plain = Puppet::deploy(t, "plain", "");
        t.run("timer create --function plain --cron '@every 1s' --subpath /tick --invocation-mode async");
        a_route_replays_the_request_without_credentials_or_forgeries(t, &plain);
        the_header_works_only_for_a_function_that_has_opted_in(t, &opted, &plain);
        a_function_calls_another_now_or_later(&plain, &opted);
        a_key_deduplicates_one_functions_calls_until_they_end(t, &opted, &gate);
        a_function_that_calls_itself_is_stopped(&opted);

        let tick = plain.await_job("the timer's call runs", |job| job.0["path"] == "/tick");
        assert_eq!(tick.header("x-fission-timer-name"), Some("plain"));
        plain.await_state(tick.header("x-fission-invocation-id").unwrap(), "succeeded");
    });
}

fn a_route_replays_the_request_without_credentials_or_forgeries(t: &Tenant, plain: &Puppet) {
    let route = "route create --function plain --method PUT,GET --invocation-mode async";
    t.run(&format!("{route} --name users --url /@/users/{{id}}"));
    t.run(&format!("{route} --name later --prefix /@/later"));
    let sent = [
        ("content-type", "application/x-mine"),
        ("x-signature", "abc"),
        ("stripe-signature", "def"),
        ("authorization", "Bearer secret"),
        ("proxy-authorization", "Basic secret"),
        ("cookie", "session=secret"),
        ("x-fission-params-admin", "yes"),
        ("x-fission-invocation-id", "forged"),
        ("x-fission-mqtrigger-topic", "forged"),
        ("x-fission-invoke-mode", "sync"),
        ("x-scission-queued", "true"),
        (ATTEMPT, "9"),
        (DEPTH, "7"),
    ];
    let body = noise(50_000, 2);
    let answer = t.send("PUT", "/users/42?a=b%20c", &sent, &body);
    let id = accepted(&answer);
    let job = run_once(plain, &id);
    assert_eq!([&job.0["method"], &job.0["path"]], ["PUT", "/?a=b%20c"]);
    assert!(job.body() == body);
    let full_url = format!("/{}/users/42?a=b%20c", t.namespace);
    let added = [
        ("x-fission-params-id", "42"),
        ("x-fission-full-url", &*full_url),
        ("x-fission-request-id", answer.header("x-fission-request-id")),
        (ATTEMPT, "1"),
        (DEPTH, "0"),
    ];
    sent[..3].iter().chain(&added).for_each(|(name, value)| assert_eq!(job.header(name), Some(*value), "{name}"));
    let dropped =
        ["authorization", "proxy-authorization", "cookie", "x-fission-params-admin", "x-fission-mqtrigger-topic"];
    dropped.iter().for_each(|name| assert_eq!(job.header(name), None, "{name}"));

    let status = t.api("GET", &format!("/v2/namespaces/@/invocations/{id}"), ()).json();
    assert_eq!(
        [&status["queue"], &status["lastAttempt"]],
        [&json!({ "function": "plain" }), &json!({ "status": 200 })]
    );
    assert_eq!(status, plain.status(&id));
    assert_contains(&t.run(&format!("fn invocation --id {id}")), "succeeded");
    let unknown = "0".repeat(32);
    assert_eq!(t.api("GET", &format!("/v2/namespaces/@/invocations/{unknown}"), ()).status, 404);
    assert_eq!(plain.fetch("GET", &status_url(&unknown), &[], "").status, 404);

    let below = run_once(plain, &accepted(&t.get("/later/a%2Fb/c?d")));
    assert_eq!([&below.0["method"], &below.0["path"]], ["GET", "/a%2Fb/c?d"]);
    let mut largest = br#"{"mark":"largest"}"#.to_vec();
    largest.resize(1 << 20, b' ');
    plain.await_state(&accepted(&t.send("PUT", "/later", &[], &largest)), "succeeded");
    assert_eq!(plain.keys("largest"), ["largest"]);
    largest.push(b' ');
    assert_eq!(t.send("PUT", "/later", &[], &largest).status, 413);
    let handshake = [("connection", "upgrade"), ("upgrade", "websocket"), ("sec-websocket-version", "13")];
    assert_eq!(t.send("GET", "/later", &handshake, ()).status, 400);
    assert_eq!(agent().get(t.url("/later")).header("x-name", &b"Zo\xeb"[..]).call().unwrap().status(), 400);

    // A function that trusts these headers must not get them from a stranger's synchronous call either.
    t.send("POST", "/plain/forged", &sent, "").ok();
    let forged = plain.await_job("the call is recorded", |job| job.0["path"] == "/forged");
    assert_eq!(["x-fission-invocation-id", ATTEMPT, DEPTH].map(|name| forged.header(name)), [None; 3]);
}

fn the_header_works_only_for_a_function_that_has_opted_in(t: &Tenant, opted: &Puppet, plain: &Puppet) {
    let orders = json!({ "reply": "at once" });
    assert_eq!(run_once(opted, &opted.queue(orders.clone())).json(), orders);
    assert_eq!(t.send("POST", "/opted", &[], orders.to_string()).ok(), "at once");
    assert_eq!(plain.send(&[], &orders).ok(), "at once");
    assert_eq!([opted, plain].map(|f| f.send(&[(DELAY, "1h")], &orders).status), [400, 200]);
    assert_eq!(opted.send(&[("x-fission-dedup-key", &"k".repeat(257))], &orders).status, 400);
}

fn a_function_calls_another_now_or_later(caller: &Puppet, callee: &Puppet) {
    let call = |name: &str, delay: Option<&str>| {
        let headers: Vec<_> = [ASYNC].into_iter().chain(delay.map(|delay| (DELAY, delay))).collect();
        caller.fetch("POST", &format!("http://{name}.function.internal/a/b?c=d"), &headers, "words")
    };
    let [distant, soon, now] = [Some("30d"), Some("1s"), None].map(|delay| accepted(&call("opted", delay)));
    let job = run_once(callee, &now);
    assert_eq!((&job.0["path"], job.text(), job.header(DEPTH)), (&json!("/a/b?c=d"), "words".into(), Some("1")));

    // A delay begins a new chain, so that a function can schedule itself for ever.
    let job = run_once(callee, &soon);
    assert_eq!([job.header(DEPTH), job.header(DELAY)], [Some("0"), None]);
    let status = caller.status(&soon);
    assert!(time(&status["accepted"]) < time(&status["since"]) && time(&status["since"]) <= time(&status["at"]));
    let status = caller.status(&distant);
    assert_eq!([&status["state"], &status["attempts"]], [&json!("queued"), &json!(0)]);
    assert!(time(&status["at"]).duration_since(time(&status["accepted"])).as_hours() >= 29 * 24);

    let refusals = [("opted", Some("31d")), ("opted", Some("soon")), ("plain", Some("1s")), ("absent", None)];
    assert_eq!(refusals.map(|(name, delay)| call(name, delay).status), [400, 400, 400, 404]);
}

fn a_key_deduplicates_one_functions_calls_until_they_end(t: &Tenant, opted: &Puppet, gate: &Gate) {
    let key = [("x-fission-dedup-key", "order-7")];
    let send = || accepted(&opted.send(&key, &json!({ "hold": true })));
    let ids = at_once(6, |_| send());
    eventually("the call is at the gate", || gate.held() == 1);
    assert_eq!(opted.status(&ids[0])["state"], "running");
    assert_eq!(ids, vec![send(); 6]);
    assert_ne!(accepted(&t.send("GET", "/later", &key, ())), ids[0]);
    gate.open();
    run_once(opted, &ids[0]);
    let again = send();
    assert_ne!(again, ids[0]);
    run_once(opted, &again);
}

fn a_function_that_calls_itself_is_stopped(f: &Puppet) {
    let headers = [ASYNC, (DEPTH, "0"), ("x-fission-call-depth", "0")];
    f.queue(
        json!({ "errand": { "method": "POST", "url": "http://opted.function.internal/loop", "headers": headers } }),
    );
    let last = f.await_job("the chain is refused", |job| job.0["errand"]["status"] == 508);
    assert_eq!(last.header(DEPTH), Some("8"));
    eventually("each link is recorded", || f.jobs().iter().filter(|job| job.0["errand"]["status"] == 202).count() == 8);
}

#[test]
fn a_failing_call_is_retried_forwarded_and_kept_as_a_dead_letter() {
    on_each_engine(|t| {
        let told = Puppet::deploy(t, "told", "");
        let destinations = "--async-on-success-topic done --async-on-failure told";
        let f = Puppet::deploy(t, "f", &format!("--async-retry-max-attempts 5 {QUICK_RETRIES} {destinations}"));
        a_success_on_the_fifth_attempt_is_published(t, &f);
        let dead = failures_are_forwarded_with_their_conditions(&f, &told);
        dead_letters_are_listed_shown_redriven_and_purged(t, &f, &dead);
        a_call_expires_and_one_whose_function_has_gone_is_dead(t, &told);
        a_function_that_is_its_own_destination_is_stopped(t, &f);
        a_timeout_is_a_failure_and_a_busy_function_is_not(t, &told);
    });
}

fn a_success_on_the_fifth_attempt_is_published(t: &Tenant, f: &Puppet) {
    let orders = json!({ "status": 503, "failures": 4, "reply": "at last" });
    let answer = f.send(&[], &orders);
    let id = accepted(&answer);
    let status = f.await_state(&id, "succeeded");
    assert_eq!([&status["attempts"], &status["failures"]], [5, 4]);
    let attempts = f.attempts_at(&id);
    assert_eq!(attempts.iter().map(|job| job.header(ATTEMPT).unwrap()).collect::<String>(), "12345");
    assert!(
        attempts.iter().all(|job| job.header("x-fission-request-id") == Some(answer.header("x-fission-request-id")))
    );

    // The envelope is stored with the outcome, so there is nothing to wait for.
    let published = t.api("GET", "/v2/namespaces/@/topics/done/messages", ()).json();
    assert_eq!(published["items"].as_array().unwrap().len(), 1);
    let envelope: Value = serde_json::from_slice(&decoded(&published["items"][0]["message"]["body"])).unwrap();
    let context = &envelope["requestContext"];
    assert_eq!([&envelope["version"], &context["invocationId"], &context["condition"]], ["1.0", &*id, "Success"]);
    assert_eq!([&context["attempts"], &envelope["responseContext"]["statusCode"]], [5, 200]);
    assert_eq!(decoded(&envelope["requestPayload"]), orders.to_string().as_bytes());
    assert_eq!(decoded(&envelope["responsePayload"]), b"at last");
}

#[track_caller]
fn await_envelope(destination: &Puppet, id: &str) -> Value {
    destination.await_job("the destination is told", |job| job.json()["requestContext"]["invocationId"] == id).json()
}

/// Returns the ids of calls that succeed once the key `mended` exists.
fn failures_are_forwarded_with_their_conditions(f: &Puppet, told: &Puppet) -> Vec<String> {
    let fail = |(status, attempts, reason, condition): (u16, usize, &str, &str)| {
        let id = f.queue(json!({ "status": status, "until": "mended", "reply": "the cause" }));
        let dead = f.await_state(&id, "dead");
        assert_eq!((&dead["reason"], f.attempts_at(&id).len()), (&json!(reason), attempts), "{status}");
        assert_eq!(dead["lastAttempt"], json!({ "status": status, "detail": "the cause" }));
        let envelope = await_envelope(told, &id);
        assert_eq!(envelope["requestContext"]["condition"], condition);
        assert_eq!(envelope["responseContext"]["statusCode"], status);
        id
    };
    let exhausted = [500, 408, 429].map(|status| (status, 5, "retries exhausted", "RetriesExhausted"));
    let ids = exhausted.into_iter().chain([(422, 1, "http_4xx", "Http4xx")]).map(fail).collect();
    assert_eq!(told.jobs().len(), 4);
    ids
}

fn dead_letters_are_listed_shown_redriven_and_purged(t: &Tenant, f: &Puppet, ids: &[String]) {
    // On a cluster, different routers made the ids, so they need not be in the order of the calls.
    let mut ids = ids.to_vec();
    ids.sort();
    assert_eq!(dead_letters(t, "--name f"), ids);
    assert!(dead_letters(t, "--name told").is_empty());
    let page = |query: &str| t.api("GET", &format!("/v2/namespaces/@/deadletters?limit=3{query}"), ()).json();
    let last = page(&format!("&cursor={}", page("")["continue"].as_str().unwrap()));
    assert_eq!((last["items"].as_array().unwrap().len(), &last["items"][0]["id"]), (1, &json!(ids[3])));
    let shown = t.json(&format!("fn dlq show --id {}", ids[0]));
    assert_contains(&String::from_utf8(decoded(&shown["message"]["body"])).unwrap(), "mended");

    // A call that is redriven gets all of its attempts again.
    let before = f.status(&ids[0])["attempts"].as_u64().unwrap();
    t.run(&format!("fn dlq redrive --id {}", ids[0]));
    assert_eq!(f.await_state(&ids[0], "dead")["attempts"], 2 * before);
    t.run(&format!("fn dlq purge --id {}", ids[0]));
    assert_eq!(f.fetch("GET", &status_url(&ids[0]), &[], "").status, 404);
    assert_eq!(dead_letters(t, ""), ids[1..]);

    f.put("mended", "");
    t.run("fn dlq redrive --name f --all");
    for id in &ids[1..] {
        f.await_state(id, "succeeded");
    }
    assert!(dead_letters(t, "").is_empty());
}

fn a_call_expires_and_one_whose_function_has_gone_is_dead(t: &Tenant, told: &Puppet) {
    let flags = "--async-retry-max-attempts 1000000 --async-retry-backoff-base 20ms --async-retry-jitter=false";
    let aging = Puppet::deploy(t, "aging", &format!("{flags} --async-max-age 300ms --async-on-failure told"));
    let id = aging.queue(json!({ "status": 500 }));
    assert_eq!(told.await_state(&id, "dead")["reason"], "expired");
    assert_eq!(await_envelope(told, &id)["requestContext"]["condition"], "EventAgeExceeded");

    t.run("fn update --name aging --async-max-age 1h --async-retry-backoff-cap 100ms");
    let orphan = aging.queue(json!({ "status": 500 }));
    t.run("fn delete --name aging");
    assert_eq!(told.await_state(&orphan, "dead")["reason"], "function deleted");
    assert_eq!(dead_letters(t, "--queue function/aging"), [id, orphan]);
    t.run("fn dlq purge --name aging --all");
    assert!(dead_letters(t, "").is_empty());
}

fn a_function_that_is_its_own_destination_is_stopped(t: &Tenant, f: &Puppet) {
    t.run("fn update --name f --async-on-success-topic '' --async-on-success f --async-on-failure ''");
    f.queue(json!({}));
    eventually("the chain ends", || !dead_letters(t, "--name f").is_empty());
    assert_eq!(f.status(&dead_letters(t, "--name f")[0])["reason"], "too deep");
    let envelopes = f.jobs().into_iter().filter(|job| job.json()["version"] == "1.0");
    assert_eq!(envelopes.map(|job| job.header(DEPTH).unwrap().to_owned()).collect::<String>(), "12345678");
}

fn a_timeout_is_a_failure_and_a_busy_function_is_not(t: &Tenant, observer: &Puppet) {
    let (gate, once) = (Gate::start(), "--async-retry-max-attempts 1");
    let hung = Puppet::deploy(t, "hung", &format!("{once} --fntimeout 1")).queue(json!({ "crash": "hang" }));
    t.deploy("busy", GATED, &format!("{once} --concurrency 1 {}", gate.flags()));
    let mut id = String::new();
    let queue_another = || {
        id = accepted(&t.send("GET", "/busy", &[ASYNC], ()));
        eventually("the call is turned away", || observer.status(&id)["lastAttempt"]["status"] == 429);
    };
    gate.hold(1, |_| t.get("/busy?hold=1").ok(), queue_another);
    assert_eq!(observer.await_state(&id, "succeeded")["failures"], 0);
    assert_eq!(observer.await_state(&hung, "dead")["lastAttempt"]["status"], 504);
}
