use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::{HELLO, Tenant, assert_contains, eventually, request};

/// `module.exports=()=>({status:200,body:"raw"})`
const LITERAL: &str = "bW9kdWxlLmV4cG9ydHM9KCk9Pih7c3RhdHVzOjIwMCxib2R5OiJyYXcifSk=";
const PACKAGES: &str = "/v2/namespaces/@/packages";

fn package(name: &str) -> Value {
    json!({ "metadata": { "name": name }, "spec": { "environment": { "name": "nodejs" }, "source": { "literal": LITERAL } } })
}

#[test]
fn fault_11_a_package_posted_without_status_builds() {
    let t = Tenant::new();
    assert_eq!(t.api("POST", PACKAGES, package("raw").to_string()).status, 201);
    eventually("it builds", || t.json("pkg info --name raw")["status"]["buildstatus"] == "succeeded");
    t.run("fn create --name raw --pkg raw");
    assert_eq!(t.run("fn test --name raw"), "raw");
}

#[test]
fn fault_33_everything_but_the_probes_needs_a_token() {
    let t = Tenant::new();
    let id = "0".repeat(64);
    for (method, path) in [
        ("GET", "/v2/platform"),
        ("GET", "/v2/functions"),
        ("POST", PACKAGES),
        ("DELETE", "/v2/namespaces/@/httptriggers/x"),
        ("GET", "/v2/namespaces/@/functions/x/log"),
        ("GET", "/v2/namespaces/@/functions/x/invoke"),
        ("GET", "/v1/archive"),
        ("GET", &format!("/v1/archive?id={id}")),
        ("POST", "/v1/archive"),
        ("DELETE", &format!("/v1/archive?id={id}")),
        ("POST", "/v1/gc"),
    ] {
        for headers in [&[][..], &[("authorization", "Bearer wrong")]] {
            assert_eq!(request(method, &t.api_url(path), headers, ()).unwrap().status, 401, "{method} {path}");
        }
    }
    for path in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(request("GET", &t.api_url(path), &[], ()).unwrap().status, 200, "{path}");
    }
}

#[test]
fn an_older_clis_update_cannot_remove_what_it_does_not_know() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    t.run("route update --name f --rate-limit 5/m --cors-origin https://app.example");
    let path = "/v2/namespaces/@/httptriggers/f";
    let mut route = t.api("GET", path, ()).json();
    route["spec"].as_object_mut().unwrap().remove("rateLimit").unwrap();
    let status = std::mem::replace(&mut route["status"], json!({ "observedGeneration": 0, "conditions": [] }));
    let refused = t.api("PUT", path, route.to_string());
    assert_eq!(refused.status, 400);
    assert!(refused.json()["message"].as_str().unwrap().contains("remove the route's rateLimit"));

    route["status"] = status;
    assert_eq!(t.api("PUT", path, route.to_string()).json()["spec"].get("rateLimit"), None);
}

#[test]
fn a_write_from_a_stale_read_is_refused() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    let path = "/v2/namespaces/@/functions/f";
    let mut function = t.api("GET", path, ()).json();
    function["spec"]["functionTimeout"] = 5.into();
    assert_eq!(t.api("PUT", path, function.to_string()).json()["metadata"]["generation"], 2);

    function["spec"]["functionTimeout"] = 6.into();
    let stale = t.api("PUT", path, function.to_string());
    assert_eq!((stale.status, &stale.json()["reason"]), (409, &json!("Stale")));
    assert_eq!(t.api("GET", path, ()).json()["spec"]["functionTimeout"], 5);
}

#[test]
fn bad_objects_are_refused_by_field() {
    let t = Tenant::new();
    let changed = |pointer: &str, field: &str, value: Value| {
        let mut package = package("p");
        package.pointer_mut(pointer).unwrap()[field] = value;
        package.to_string()
    };
    for (body, status, part) in [
        ("{".into(), 400, "not JSON"),
        ("[]".into(), 400, "JSON object"),
        (changed("/spec", "buildcmdd", json!("x")), 400, "spec.buildcmdd"),
        (changed("/metadata", "name", json!("Bad_Name")), 400, "bad-name"),
        (changed("/metadata", "namespace", json!("other")), 400, "metadata.namespace"),
        (changed("/spec/environment", "namespace", json!("other")), 400, "references must stay"),
        (changed("/spec/environment", "name", json!("cobol")), 404, "cobol"),
        (changed("/spec/source", "literal", json!("A".repeat(700_000))), 413, "512 KiB"),
        (changed("/spec", "source", json!({ "url": format!("storage://{}", "0".repeat(64)) })), 404, "no archive"),
    ] {
        let answer = t.api("POST", PACKAGES, body);
        assert_eq!(answer.status, status, "{}", answer.text);
        assert_contains(&answer.text, part);
    }
    assert!(t.names("pkg").is_empty());
}

#[test]
fn a_watch_tells_of_each_change_in_its_namespace() {
    let (t, agent) = (Tenant::new(), ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build()));
    let watch = agent
        .get(t.api_url(&format!("{PACKAGES}?watch=true")))
        .header("authorization", t.authorization())
        .call()
        .unwrap();
    t.neighbour().api("POST", PACKAGES, package("theirs").to_string());
    t.api("POST", PACKAGES, package("ours").to_string());

    let mut seen = Vec::new();
    for line in BufReader::new(watch.into_body().into_reader()).lines() {
        let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        assert_eq!(event["object"]["metadata"]["name"], "ours");
        seen.push(event["type"].as_str().unwrap().to_owned());
        if event["type"] == "DELETED" {
            break;
        } else if event["object"]["status"]["buildstatus"] == "succeeded" {
            t.run("pkg delete --name ours");
        }
    }
    seen.dedup();
    assert_eq!(seen, ["ADDED", "MODIFIED", "DELETED"]);
}
