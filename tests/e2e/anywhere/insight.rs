use serde_json::{Value, json};

use crate::support::{HELLO, Running, Tenant, assert_contains, at_once, eventually, request};

const TALKS: &str = "module.exports = ({ request }) => {
    console.log('asked', request.query.n);
    if (request.query.fail) throw new Error('no such order');
    return { status: 200 };
};";

#[test]
fn describe_gives_state_revision_limits_routes_errors_and_latency() {
    let t = Tenant::new();
    t.deploy("f", TALKS, "--maxmemory 64");
    t.run("timer create --name nightly --function f --cron @yearly");
    (0..5).for_each(|_| drop(t.get("/f").ok()));
    let failed =
        t.send("GET", "/f?fail=1", &[("traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")], ());
    assert_eq!(failed.json()["traceId"], "0af7651916cd43dd8448eb211c80319c");
    let (described, serving) = (t.run("fn describe --name f"), t.json("fn get --name f")["status"]["serving"].clone());
    let (id, route) = (failed.header("x-fission-request-id"), format!("/{}/f", t.namespace));
    for part in [
        "Ready",
        serving.as_str().unwrap(),
        "64 MiB, timeout 60 s",
        &route,
        "nightly",
        "6, of which 1 failed",
        "over the last 6",
        id,
        "no such order",
    ] {
        assert_contains(&described, part);
    }
    assert_eq!(t.json("fn describe --name f")["activity"]["failures"], 1);
}

#[test]
fn following_a_log_shows_each_line_once_as_json() {
    let t = Tenant::new();
    t.deploy("f", TALKS, "");
    ["0", "1"].iter().for_each(|n| drop(t.get(&format!("/f?n=early{n}"))));
    let follower = Running::start(&mut t.command("fn log --name f --follow --recordcount 1 -o json"), &t.path("log"));
    eventually("it has begun", || follower.output().contains("early1"));
    let ids = at_once(20, |n| t.get(&format!("/f?n={n}")).header("x-fission-request-id").to_owned());
    eventually("all have come", || ids.iter().all(|id| follower.output().contains(id)));
    t.get("/f?n=last");
    eventually("the last has come", || follower.output().ends_with("last\"}\n"));
    let lines: Vec<Value> = follower.output().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 22);
    assert!(lines.iter().all(|line| line["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
}

#[test]
fn check_passes_and_names_what_is_not_ready() {
    let t = Tenant::new();
    t.write("broken.js", "(").fail("fn create --code broken.js", "did not build");
    let checked = t.run("check");
    ["written, read and deleted", "0 of 1", "broken (BuildFailed)"]
        .iter()
        .for_each(|part| assert_contains(&checked, part));
    assert!(t.json("check")["items"].as_array().unwrap().iter().all(|finding| finding["verdict"] != "failed"));
}

#[test]
fn lists_are_paged() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    t.neighbour().deploy("f", HELLO, "");
    let path = "/v2/namespaces/@/timetriggers";
    for name in ["a", "b", "c", "d", "e"] {
        let timer =
            json!({ "metadata": { "name": name }, "spec": { "cron": "@yearly", "functionref": { "name": "f" } } });
        assert_eq!(t.api("POST", path, timer.to_string()).status, 201);
    }
    let (mut pages, mut next) = (Vec::new(), Some(String::new()));
    while let Some(from) = next {
        let page = t.api("GET", &format!("{path}?limit=2{from}"), ()).json();
        pages.push(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item["metadata"]["name"].as_str().unwrap())
                .collect::<String>(),
        );
        next = page["continue"].as_str().map(|from| format!("&continue={from}"));
    }
    assert_eq!(pages, ["ab", "cd", "e"]);
    assert_eq!(
        t.api("GET", "/v2/namespaces/@/functions?continue=0/0", ()).json()["items"].as_array().unwrap().len(),
        1
    );
    assert_eq!(t.api("GET", &format!("{path}?continue=junk"), ()).status, 400);
}

#[test]
fn the_served_openapi_document_is_the_committed_one() {
    let t = Tenant::new();
    let served = request("GET", &t.api_url("/v2/openapi.json"), &[], ()).unwrap().json();
    let committed: Value =
        serde_json::from_slice(&std::fs::read(crate::support::repository().join("docs/openapi.json")).unwrap())
            .unwrap();
    assert!(served == committed, "run `scission internal openapi > docs/openapi.json`");
}

#[test]
fn what_fission_has_and_we_lack_fails_by_name() {
    let t = Tenant::new();
    for (line, word) in [
        ("mqt create --pollinginterval 5", "--pollinginterval"),
        ("fn pods", "pods"),
        ("route create --createingress", "--createingress"),
        ("fn create --targetcpu=80", "--targetcpu"),
    ] {
        let refused = t.attempt(line);
        assert_eq!(refused.code, Some(2));
        assert_contains(&refused.stderr, &format!("does not have Fission's `{word}`"));
    }
}
