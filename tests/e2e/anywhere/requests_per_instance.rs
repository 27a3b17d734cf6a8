//! `--requests-per-instance` and the `--streaming` flags as settings, and how requests are placed on instances.

use std::{collections::BTreeMap, fs};

use serde_json::json;

use crate::support::{
    Answer, GATED, Gate, HELLO, Tenant, WebSocket, assert_contains, guest,
    probe::{self, instance_of},
};

fn count_by_instance(answers: &[Answer]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    answers.iter().for_each(|answer| *counts.entry(instance_of(answer)).or_default() += 1);
    counts
}

#[test]
fn the_flags_set_and_clear_their_fields_and_refuse_what_cannot_work() {
    let t = Tenant::new();
    let update = |flags: &str| {
        t.run(&format!("fn update --name f {flags}"));
        let spec = &t.json("fn get --name f")["spec"];
        json!([spec["requestsPerInstance"], spec["streaming"]])
    };
    t.deploy("f", HELLO, "--requests-per-instance 37 --streamingidletimeout 41");
    let described = t.run("fn describe --name f");
    ["37 ", "41 s"].iter().for_each(|part| assert_contains(&described, part));
    assert_eq!(
        update("--streamingprotocol sse --streamingmaxduration 300"),
        json!([37, { "protocol": "sse", "idleTimeoutSeconds": 41, "maxDurationSeconds": 300 }])
    );
    t.fail("fn update --name f --requests-per-instance 0", "must be at least 1");
    t.fail("fn update --name f --onceonly", "--requests-per-instance 1");
    t.fail("fn create --name g --code f.js --onceonly --requests-per-instance 2", "--onceonly=false");
    assert_contains(&t.attempt("fn update --name f --streaming=false --streamingidletimeout 10").stderr, "leave out");
    for flags in ["--requests-per-instance many", "--streamingprotocol grpc", "--streamingidletimeout=-1"] {
        assert_eq!(t.attempt(&format!("fn update --name f {flags}")).code, Some(2), "{flags}");
    }
    assert_eq!(update("--requests-per-instance '' --streaming=false"), json!([null, null]));
    assert_eq!(update("--requests-per-instance 1 --onceonly --streaming"), json!([1, {}]));
    assert_contains(&t.run("fn describe --name f"), "--onceonly");
    assert_eq!(t.get("/f").ok(), "hello");
}

#[test]
fn specs_hold_the_limit_and_fissions_streaming() {
    let t = Tenant::new();
    t.write("f.js", HELLO).run("spec init");
    t.run("fn create --spec --name f --env nodejs --code f.js --requests-per-instance 8");
    let written = fs::read_to_string(t.path("specs/function-f.yaml")).unwrap();
    assert_contains(&written, "  requestsPerInstance: 8\n");
    let streaming = "  streaming: { protocol: chunked, idleTimeoutSeconds: 30, maxDurationSeconds: 0 }\n";
    t.write(
        "specs/function-f.yaml",
        written.replace("  requestsPerInstance", &format!("{streaming}  requestsPerInstance")),
    );

    let applied = t.attempt("spec apply --force-namespace --wait").succeeded();
    assert!(!applied.stderr.contains("streaming"), "{}", applied.stderr);
    let spec = &t.json("fn get --name f")["spec"];
    let fields =
        [&spec["requestsPerInstance"], &spec["streaming"]["protocol"], &spec["streaming"]["idleTimeoutSeconds"]];
    assert_eq!(json!(fields), json!([8, "chunked", 30]));
    assert_eq!(t.run("spec apply --force-namespace --wait"), "Everything is up to date.\n");
}

#[test]
fn a_program_without_the_contract_says_at_upload_that_it_takes_one_request() {
    let t = Tenant::new();
    for name in ["cgi", "component"] {
        let create = format!("fn create --name {name} --code {} --requests-per-instance 2", guest(name));
        assert_contains(&t.fail(&create, "one request at a time"), "--requests-per-instance");
        t.run(&format!("fn update --name {name} --requests-per-instance 1"));
        t.run(&format!("fn test --name {name}"));
    }
}

#[test]
fn handlers_share_an_instance_only_when_asked_to() {
    let worker = "let count = 0;
    export default { fetch: async () => (await fetch(process.env.GATE), new Response(String(++count))) };";
    let t = Tenant::new();
    for (name, source) in [("fission", GATED), ("worker", worker)] {
        let counts = |gate: Gate| gate.hold(12, |_| t.get(&format!("/{name}?hold=1")).ok(), || {});
        let gate = Gate::start();
        t.deploy(name, source, &gate.flags());
        assert_eq!(counts(gate), ["1"; 12], "{name}");

        let gate = Gate::start();
        t.run(&format!("fn update --name {name} --requests-per-instance 12 {}", gate.flags()));
        assert!(counts(gate).contains(&"2".into()), "{name}");
    }
}

#[test]
fn an_instance_of_a_program_that_listens_takes_a_hundred_requests_and_no_more() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = probe::deploy_and_connect(&t, &gate.flags());
    let counts = count_by_instance(&gate.hold(101, |_| t.get("/f?do=hold"), || {}));
    assert_eq!((counts[&socket.ask("instance")], counts.len()), (100, 2));
}

#[test]
fn waiting_requests_fill_instances_before_more_are_started() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", probe::SOURCE, &format!("--requests-per-instance 10 {}", gate.flags()));
    let counts = count_by_instance(&gate.hold(40, |_| t.get("/f?do=hold"), || {}));
    // Four are enough, but on a loaded machine an instance may seem to be computing.
    assert!(counts.len() <= 8 && counts.values().all(|count| *count <= 10), "{counts:?}");
}

#[test]
fn a_program_that_listens_can_be_held_to_one_request_or_to_a_fresh_instance_for_each() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", probe::SOURCE, &format!("--requests-per-instance 1 {}", gate.flags()));
    assert_eq!(count_by_instance(&gate.hold(3, |_| t.get("/f?do=hold"), || {})).len(), 3);
    t.run("fn update --name f --requests-per-instance '' --onceonly");
    assert_eq!(count_by_instance(&[(); 3].map(|()| t.get("/f"))).len(), 3);
    let _socket = probe::connect(&t);
    assert_eq!(count_by_instance(&[(); 3].map(|()| t.get("/f"))).len(), 3);
}

#[test]
fn concurrency_counts_requests_and_handshakes_but_not_connections() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = probe::deploy_and_connect(&t, &format!("--concurrency 3 {}", gate.flags()));
    let _others = [(); 4].map(|()| probe::connect(&t));
    let one_more = || {
        for answer in [t.get("/f"), *WebSocket::handshake(&t.url("/f"), &[]).unwrap_err()] {
            assert_eq!(answer.status, 429);
            assert_contains(&answer.text, "--concurrency");
        }
    };
    let counts = count_by_instance(&gate.hold(3, |_| t.get("/f?do=hold"), one_more));
    assert_eq!(counts, [(socket.ask("instance"), 3)].into());
}

#[test]
fn an_instance_that_is_near_its_memory_limit_takes_nothing_new() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "--maxmemory 128");
    let full = instance_of(&t.get("/f?do=keep:100"));
    assert_ne!(instance_of(&t.get("/f")), full);
    assert_eq!(socket.ask("instance"), full);
}
