//! Python's and Go's modules for state and queues. The functions in tests/clients take the same orders, and must give
//! the same answers.

use serde_json::{Value, json};

use crate::support::{Gate, Tenant, assert_contains, at_once, eventually};

const PYTHON: &str = include_str!("../../clients/function.py");
const STATE: &str = "--state-keyspace shared --state-max-value-bytes 100 --async";

/// A function of tests/clients, and the path at which it takes orders.
struct Client<'t> {
    t: &'t Tenant,
    function: &'t str,
    path: &'t str,
}

impl Client<'_> {
    /// `more` has the order's other fields.
    #[track_caller]
    fn answer(&self, action: &str, name: &str, mut more: Value) -> Value {
        (more["do"], more["name"]) = (action.into(), name.into());
        self.t.post(&format!("/{}{}", self.function, self.path), "application/json", more.to_string()).json()
    }

    #[track_caller]
    fn run(&self, action: &str, name: &str, more: Value) -> Value {
        let answer = self.answer(action, name, more);
        answer.get("result").unwrap_or_else(|| panic!("{action} {name} failed: {answer}")).clone()
    }

    /// Returns the error's message.
    #[track_caller]
    fn fail(&self, action: &str, name: &str, more: Value, kind: &str) -> String {
        let answer = self.answer(action, name, more);
        assert_eq!(answer["error"], kind, "{action} {name}: {answer}");
        answer["message"].as_str().unwrap().into()
    }

    #[track_caller]
    fn get(&self, key: &str) -> Value {
        self.run("get", key, json!({}))
    }

    /// Waits until the invocation has this state. Returns its status, and the request that the function saw.
    #[track_caller]
    fn outcome(&self, id: &Value, state: &str) -> (Value, Value) {
        let id = id.as_str().unwrap();
        let status = || self.run("status", id, json!({}));
        eventually(state, || status()["state"] == state);
        (status(), self.get(&format!("job/{id}"))["value"].clone())
    }
}

/// The flags that name the gate as a proxy. The function may not reach it, so any use of the proxy fails.
fn proxied_by(gate: &Gate) -> String {
    let url = gate.flags().rsplit_once('=').unwrap().1.to_owned();
    format!("--env-var HTTP_PROXY={url} --env-var http_proxy={url}")
}

fn keys_are_read_and_written(f: &Client) {
    let prefix = format!("{}{} é+%2F&?#/", f.function, f.path);
    let [key, empty, counter] = ["a/cas", "b", "c"].map(|name| format!("{prefix}{name}"));
    assert_eq!(f.get(&key), Value::Null);
    let first = f.run("put", &key, json!({ "value": "é", "if_version": 0, "ttl": 3600.5, "metadata": "ü +%\n" }));
    assert_eq!(f.get(&key), json!({ "value": "é", "version": first, "expires": true, "metadata": "ü +%\n" }));
    f.fail("put", &key, json!({ "value": "", "if_version": 0 }), "VersionConflict");
    assert_eq!(f.run("update", &key, json!({ "value": "!" })), "é!");
    let updated = f.get(&key);
    assert_eq!([&updated["metadata"], &updated["expires"]], [&json!("ü +%\n"), &json!(false)]);
    f.fail("delete", &key, json!({ "if_version": first }), "VersionConflict");

    f.run("put", &empty, json!({ "value": "" }));
    assert_eq!(f.run("update", &empty, json!({ "value": "+", "ttl": 60 })), "+");
    assert_eq!(f.get(&empty)["expires"], true);
    assert_eq!(f.run("increment", &counter, json!({ "by": i64::MAX, "ttl": 60 })), i64::MAX);
    assert_eq!(f.run("increment", &counter, json!({ "by": -2 })), i64::MAX - 2);
    assert_eq!(f.run("keys", &prefix, json!({})), json!([key, empty, counter]));

    f.fail("increment", &key, json!({ "by": 1 }), "NotANumber");
    let too_large = f.answer("put", &key, json!({ "value": "x".repeat(101) }));
    assert_eq!([&too_large["error"], &too_large["code"]], ["Quota", "quota_value_bytes"]);
    f.fail("put", &key, json!({ "value": "", "ttl": -1 }), "Invalid");
    for invalid in ["", "..", &"k".repeat(1025)] {
        f.fail("get", invalid, json!({}), "Invalid");
    }

    f.run("delete", &key, json!({ "if_version": updated["version"] }));
    f.run("delete", &key, json!({}));
    assert_eq!(f.run("update", &key, json!({ "value": "!" })), "new!");
    f.run("put", &key, json!({ "value": "brief", "ttl": 0.0001 }));
    eventually("a key with a very short life expires", || f.get(&key).is_null());
}

/// The function has a trigger for the topic of its own name, and `bare` lacks --async.
fn calls_and_messages_are_queued(f: &Client) {
    let headers = json!({ "Content-Type": "text/x-job", "X-Tag": "7" });
    let call = json!({ "body": "é", "method": "PUT", "path": "/a/b?c=d%20e", "headers": headers });
    let id = f.run("call", f.function, call);
    let (status, seen) = f.outcome(&id, "succeeded");
    assert_eq!(seen, "PUT|/a/b?c=d%20e|text/x-job|7|é");
    assert_eq!([&status["id"], &status["attempts"], &status["failures"]], [&id, &json!(1), &json!(0)]);

    let (status, seen) = f.outcome(&f.run("call", f.function, json!({ "body": "bad" })), "dead");
    assert_eq!(seen, "POST|/?|||bad");
    let fields = ["reason", "last_status", "last_detail"].map(|name| &status[name]);
    assert_eq!(json!(fields), json!(["http_4xx", 400, "{}"]));

    let later = json!({ "delay": 3600, "dedup_key": format!("é{}", f.path) });
    let id = f.run("call", f.function, later.clone());
    assert_eq!(f.run("call", f.function, later), id);
    assert_eq!(f.outcome(&id, "queued").1, Value::Null);
    assert_eq!(f.run("status", &"0".repeat(32), json!({})), Value::Null);

    let ids = f.run("publish", f.function, json!({ "body": "news", "headers": headers }));
    assert_eq!(f.outcome(&ids[0], "succeeded").1, "POST|/?|text/x-job|7|news");
    assert_eq!(f.run("publish", "unheard", json!({})), json!([]));

    assert_contains(&f.fail("call", "bare", json!({}), "NotAccepted"), "--async");
    f.fail("call", "missing", json!({}), "NotAccepted");
    f.fail("call", f.function, json!({ "body": "x".repeat((1 << 20) + 1) }), "Quota");
    for (action, name, more) in [
        ("call", "a.b/c", json!({})),
        ("call", f.function, json!({ "path": "x" })),
        ("call", f.function, json!({ "delay": -1 })),
        ("call", f.function, json!({ "dedup_key": "a\r\nx-injected: 1" })),
        ("call", f.function, json!({ "headers": { "a b": "1" } })),
        ("publish", "..", json!({})),
        ("publish", "news", json!({ "headers": { "Accept": "*/*" } })),
        ("status", "../x", json!({})),
    ] {
        f.fail(action, name, more, "Invalid");
    }
}

/// Adds the function's trigger, and the function `bare`, which has the same package and no flags.
fn add_trigger_and_bare<'t>(f: &Client<'t>) -> Client<'t> {
    f.t.run(&format!("mqt create --name {0} --function {0} --topic {0}", f.function));
    f.t.publish("bare", &format!("--pkg {}", f.t.package_of(f.function)));
    Client { t: f.t, function: "bare", path: "" }
}

fn fissions_requests_work_once_there_is_a_keyspace(bare: &Client, f: &Client) {
    assert_contains(&bare.fail("get", "raw", json!({}), "NoKeyspace"), "--state");
    bare.t.run("fn update --name bare --state-keyspace shared");
    assert_eq!(bare.run("raw", "raw", json!({ "value": "plain" })), json!([204, 412, "plain"]));
    assert_eq!(f.get("raw")["value"], "plain");
}

#[test]
fn python_has_state_and_queues_with_and_without_asyncio() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.write("py.py", PYTHON).publish("py", &format!("--code py.py {STATE} {}", proxied_by(&gate)));
    let [blocking, aio] = ["", "/aio"].map(|path| Client { t: &t, function: "py", path });
    let bare = add_trigger_and_bare(&blocking);
    for f in [&blocking, &aio] {
        keys_are_read_and_written(f);
        calls_and_messages_are_queued(f);
        let id = f.run("call", "py", json!({ "json": [1, null] }));
        assert_eq!(f.outcome(&id, "succeeded").1, "POST|/?|application/json||[1, null]");
    }
    fissions_requests_work_once_there_is_a_keyspace(&bare, &aio);
}

#[test]
fn pythons_tasks_wait_for_state_together() {
    let (t, gate) = (Tenant::new(), Gate::start());
    // The gate stands in for a slow store.
    let flags = gate.flags().replace("GATE=", "FISSION_STATE_URL=");
    t.write("py.py", PYTHON).publish("py", &format!("--code py.py --requests-per-instance 100 {flags}"));
    let f = Client { t: &t, function: "py", path: "/aio" };
    let count_waiting = || f.run("count_waiting", "", json!({}));
    assert_eq!(count_waiting(), 0);
    // An instance that answers while it has requests at the gate is not held up by them.
    let meanwhile = || eventually("an instance with waiting requests answers", || count_waiting() != 0);
    assert_eq!(gate.hold(20, |_| f.run("delete", "key", json!({})), meanwhile), vec![Value::Null; 20]);
}

#[test]
fn a_python_functions_own_module_wins_and_mistakes_show_at_upload() {
    let t = Tenant::new();
    t.write("app/main.py", "from scission import stat\ndef main():\n    return stat");
    let printed = t.fail("fn create --name f --url /@/f --source-files app", "cannot import name 'stat'");
    assert_contains(&printed, "main.py:1:");
    // A directory with no `__init__.py` would lose to a package anywhere on the path.
    t.write("app/scission/stat/__init__.py", "")
        .write("app/main.py", "from scission import stat\nmain = lambda: stat.__file__");
    t.run("fn update --name f --source-files app");
    assert_contains(&t.get("/f").ok(), "/deployarchive/scission/stat/");
}

#[test]
fn go_has_state_and_queues_and_shares_a_keyspace_with_python() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.write("app/main.go", include_str!("../../clients/go/main.go"));
    t.write("app/go.mod", include_str!("../../clients/go/go.mod"));
    t.publish("go", &format!("--source-files app {STATE} {}", proxied_by(&gate)));
    let go = Client { t: &t, function: "go", path: "" };
    let bare = add_trigger_and_bare(&go);
    keys_are_read_and_written(&go);
    calls_and_messages_are_queued(&go);
    fissions_requests_work_once_there_is_a_keyspace(&bare, &go);

    t.write("py.py", PYTHON).publish("py", &format!("--code py.py {STATE} --requests-per-instance 100"));
    let [blocking, aio] = ["", "/aio"].map(|path| Client { t: &t, function: "py", path });
    let all = [&go, &blocking, &aio];
    at_once(9, |index| (0..5).for_each(|_| drop(all[index % 3].run("update", "both", json!({ "value": "+" })))));
    assert_eq!(go.get("both")["value"], format!("new{}", "+".repeat(45)));
    // This is more than one page.
    go.run("fill", "many/", json!({ "by": 1001 }));
    let many: Vec<_> = (0..1001).map(|number| format!("many/{number:04}")).collect();
    for f in all {
        assert_eq!(f.run("keys", "many/", json!({})), json!(many));
    }
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn gos_module_needs_no_line_in_go_mod_and_an_uploaded_copy_wins() {
    let t = Tenant::new();
    let source = "package main
import (\"fmt\"; \"net/http\"; \"scission.io/client/state\")
func Handler(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, state.ErrNoKeyspace) }";
    t.write("app/main.go", source.replace("/state", "/stat"));
    t.fail("fn create --name f --url /@/f --source-files app", "main.go:2:28: error: there is no package");
    t.write("app/main.go", source);
    let required = "module app\ngo 1.16\nrequire scission.io/client v0.1.0\n";
    for go_mod in [None, Some("module app\ngo 1.26\n"), Some(required)] {
        if let Some(text) = go_mod {
            t.write("app/go.mod", text);
        }
        t.run("fn update --name f --source-files app");
        assert_eq!(t.get("/f").ok(), "the function has no keyspace");
    }
    t.write("app/go.mod", format!("{required}replace scission.io/client => ./own\n"));
    t.write("app/own/go.mod", "module scission.io/client\n");
    t.write("app/own/state/state.go", "package state\nconst ErrNoKeyspace = \"own\"");
    t.run("fn update --name f --source-files app");
    assert_eq!(t.get("/f").ok(), "own");
}
