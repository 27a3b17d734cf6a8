//! Two namespaces use the same names for their keys, functions and topics, and neither reaches the other's.

use serde_json::json;

use crate::support::{
    Tenant,
    cluster::{self, CLUSTER},
    on_each_engine,
    puppet::{ASYNC, Puppet, accepted, dead_letters, refused, status_url},
    request,
};

#[test]
fn no_namespace_reaches_anothers_keys_topics_calls_or_dead_letters() {
    on_each_engine(|victim| {
        let intruder = victim.neighbour();
        let [theirs, own] = [victim, &intruder].map(|t| Puppet::deploy(t, "f", "--async"));
        victim.run("mqt create --function f --name f --topic news");
        theirs.put("key", "secret");
        theirs.await_state(&theirs.publish("news", &[], "secret")[0], "succeeded");
        let dead = theirs.queue(json!({ "status": 400 }));
        let before = theirs.await_state(&dead, "dead");

        a_function_stays_in_its_namespace(victim, &own, &theirs, &dead);
        a_token_stays_in_its_namespace(victim, &intruder, &dead);
        intruder.run("fn delete --name f");

        assert_eq!(theirs.get("key").unwrap(), "secret");
        assert_eq!(theirs.status(&dead), before);
        assert_eq!(dead_letters(victim, ""), [dead]);
        assert_eq!(theirs.jobs().len(), 2);
        assert!(!victim.run("topic peek --topic news").contains("intrusion"));
    });
}

fn a_function_stays_in_its_namespace(victim: &Tenant, own: &Puppet, theirs: &Puppet, dead: &str) {
    let namespace = &*victim.namespace;
    assert!(own.keys("").is_empty());
    assert_eq!([own.get("key"), own.get(&format!("..%2F..%2F{namespace}%2Ff%2Fkey"))], [None, None]);
    own.put("key", "intrusion");

    // Even the contents of the victim's token file are of no use elsewhere.
    let bearer = format!("Bearer {}", victim.get("/f/variables").json()["file"]["token"].as_str().unwrap());
    let claims =
        [("authorization", &*bearer), ("x-fission-state-namespace", namespace), ("x-fission-state-keyspace", "f")];
    for (method, path) in [("GET", "/key"), ("PUT", "/key"), ("DELETE", "/key"), ("GET", "/")] {
        refused(&own.fetch(method, path, &claims, ""), 403, "forbidden");
    }
    assert_ne!(own.fetch("GET", "/key", &claims[..1], "").text, "secret");

    assert!(own.publish("news", &[("x-fission-function-namespace", namespace)], "intrusion").is_empty());
    assert_eq!(own.fetch("GET", &status_url(dead), &[], "").status, 404);
    for path in [format!("{namespace}/f"), format!("fission-function/{namespace}/f")] {
        assert_eq!(own.fetch("POST", &format!("http://router.fission/{path}"), &[ASYNC], "intrusion").status, 404);
    }

    let headers = [ASYNC, ("x-fission-dedup-key", "same"), ("x-fission-invoke-delay", "1h")];
    let ids = [theirs, own].map(|f| accepted(&f.fetch("POST", "http://f.function.internal", &headers, "")));
    assert_ne!(ids[0], ids[1]);

    // The paths that functions use do not exist for the public.
    for (method, path) in
        [("POST", "fission-topic/news"), ("GET", &*format!("fission-invocation/{dead}")), ("GET", "v1/state/key")]
    {
        for host in ["router.fission", "state.fission"] {
            assert_eq!(
                request(method, &format!("{}/{path}", victim.router()), &[("host", host)], ()).unwrap().status,
                404
            );
        }
    }
}

/// Returns the Authorization header of a namespace's `editor` or `viewer`.
fn bearer(t: &Tenant, role: &str) -> String {
    if CLUSTER.is_none() {
        return format!(
            "Bearer {}",
            t.run(&format!("token create --name {role} --read-only={}", role == "viewer")).trim()
        );
    }
    format!("Bearer {}", cluster::token(&t.namespace, &format!("scission-{role}")))
}

fn a_token_stays_in_its_namespace(victim: &Tenant, intruder: &Tenant, dead: &str) {
    let (editor, viewer) = (bearer(intruder, "editor"), bearer(victim, "viewer"));
    let ask = |t: &Tenant, token: &str, method: &str, path: &str, body: &str| {
        let (url, headers) = (t.api_url(&format!("/v2/namespaces/@/{path}")), [("authorization", token)]);
        if method == "GET" { request(method, &url, &headers, ()) } else { request(method, &url, &headers, body) }
            .unwrap()
    };
    let by_id = [format!("invocations/{dead}"), format!("deadletters/{dead}")];
    let reads = ["functions/f/state", "functions/f/state/entry?key=key", "topics/news/messages", "deadletters"];
    for path in reads.into_iter().chain(by_id.iter().map(String::as_str)) {
        assert_eq!([&editor, &viewer].map(|token| ask(victim, token, "GET", path, "").status), [403, 200], "{path}");
    }
    for (method, path) in [
        ("PUT", "functions/f/state/entry?key=key"),
        ("DELETE", "functions/f/state/entry?key=key"),
        ("POST", "topics/news/messages"),
        ("POST", "deadletters/redrive"),
        ("POST", "deadletters/purge"),
    ] {
        assert_eq!([&editor, &viewer].map(|token| ask(victim, token, method, path, "{}").status), [403; 2], "{path}");
    }

    // Within the token's own namespace, knowing an id is of no use.
    by_id.iter().for_each(|path| assert_eq!(ask(intruder, &editor, "GET", path, "").status, 404, "{path}"));
    assert_eq!(ask(intruder, &editor, "GET", "deadletters", "").json()["items"], json!([]));
    assert_eq!(ask(intruder, &editor, "GET", "topics/news/messages", "").json()["items"].as_array().unwrap().len(), 1);
    for path in ["deadletters/redrive", "deadletters/purge"] {
        for selection in [json!({}), json!({ "id": dead }), json!({ "queue": { "function": "f" } })] {
            assert_eq!(ask(intruder, &editor, "POST", path, &selection.to_string()).json(), json!({ "count": 0 }));
        }
    }
}
