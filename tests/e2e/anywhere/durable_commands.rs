//! The commands for state, asynchronous calls, topics and triggers: their flags, what they print, and their errors.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{HELLO, Outcome, Tenant, assert_contains, eventually, noise};

const REFUSES: &str = "module.exports = () => ({ status: 400, body: 'no \\x1b[2J' });";
const UNKNOWN_ID: &str = "0123456789abcdef0123456789abcdef";

#[test]
fn wrong_usage_of_state_calls_and_topics_exits_with_2() {
    let t = Tenant::new();
    for (line, part) in [
        ("fn create --code a.js --state=false --state-ttl 1m", "either them or --state=false"),
        ("dev a.js --async=false --async-max-age 1m", "either them or --async=false"),
        ("fn update --name a --async-on-failure b --async-on-failure-topic c", "one destination"),
        ("fn create --code a.js --state-ttl 60", "such as 500ms, 90s"),
        ("fn test --name a --delay 1m", "--async"),
        ("fn state set --name a --key k", "--value"),
        ("fn invocation --id 12", "32 hexadecimal digits"),
        ("fn dlq purge --name a", "--id <ID>|--all"),
        ("fn dlq redrive --all=false", "--id <ID>|--all"),
        ("fn dlq list --name a --mqtrigger b", "cannot be used with"),
        ("fn dlq list --queue a", "function/NAME or mqtrigger/NAME"),
        ("route create --function a --url /a --invocation-mode later", "write sync or async"),
        ("mqt create --function a", "--topic"),
        ("mqt create --function a --topic t --mqtype kafka", "no message queue of type \"kafka\""),
        ("mqt create --function a --topic t --maxreplicacount 3", "--metadata concurrent=N"),
        ("topic publish --topic a/b --data x", "is not a topic's name"),
        ("topic publish --topic a --data x --mqtype rabbitmq", "the broker's own client"),
    ] {
        let outcome = t.attempt(line);
        assert_eq!((outcome.code, &*outcome.stdout), (Some(2), ""), "{line}: {}", outcome.stderr);
        assert_contains(&outcome.stderr, part);
    }
}

#[test]
fn an_update_changes_only_the_state_and_async_settings_that_it_names() {
    let t = Tenant::new();
    let update = |flags: &str| {
        t.run(&format!("fn update --name f --no-wait {flags}"));
        let spec = &t.json("fn get --name f")["spec"];
        [spec["state"].clone(), spec["invocation"].clone()]
    };
    t.deploy("f", HELLO, "");
    t.fail("fn state list --name f", "--state");
    t.fail("fn test --name f --async", "scission function update --name f --async");
    assert_eq!(update("--async-on-success ''"), [Value::Null, Value::Null]);
    assert_eq!(update("--state --async"), [json!({}), json!({})]);
    update("--state-keyspace k --state-ttl 7d --state-max-keys 5 --async-retry-jitter=false --async-on-success f");
    let [state, invocation] = update("--state-ttl 0 --async-retry-max-attempts 9 --async-on-success-topic done");
    assert_eq!(state, json!({ "keyspace": "k", "maxKeys": 5 }));
    let on_success = json!({ "topic": { "messageQueueType": "statestore", "topic": "done" } });
    assert_eq!(invocation, json!({ "retry": { "maxAttempts": 9, "jitter": false }, "onSuccess": on_success }));
    let described = t.run("fn describe --name f");
    for part in ["k: up to 5 keys of 262144 bytes", "up to 9 attempts within 6h", "on success, publishes to done"] {
        assert_contains(&described, part);
    }

    t.fail("fn update --name f --async-max-age 31d", "must be from 1ms to 30d");
    let warned = t.attempt("fn update --name f --no-wait --async-on-failure absent").succeeded();
    assert_contains(&warned.stderr, "the destination \"absent\" does not exist");
    assert_eq!(update("--state=false --async=false"), [Value::Null, Value::Null]);
}

#[test]
fn keys_are_set_printed_raw_listed_as_text_and_deleted() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "--state-max-value-bytes 2000");
    let (key, bytes) = ("a/../b?c=%41&d+\x1b[2J", noise(2000, 1));
    t.write("value", &bytes).write("large", noise(2001, 1));
    let mut set = t.command(&format!("fn state set --name f --key {key} --file -"));
    assert!(!Outcome::of(set.stdin(File::open(t.path("value")).unwrap())).succeeded().stdout.contains('\x1b'));
    assert_eq!(t.attempt(&format!("fn state get --name f --key {key}")).succeeded().bytes, bytes);
    t.fail("fn state set --name f --key k --file large", "--state-max-value-bytes");

    t.run("fn state set --name f --key k --value -1 --ttl 1h --if-version 0");
    t.fail("fn state set --name f --key k --value 2 --if-version 0", "already exists");
    assert_eq!(t.run("fn state get --name f --key k"), "-1");
    let entry = t.json("fn state get --name f --key k");
    assert!(entry["expires"].is_string(), "{entry}");
    assert_contains(&t.run("fn state list --name f"), "\na/../b?c=%41&d+\\u{1b}[2J ");
    assert_eq!(t.json("fn state list --name f --prefix k")["items"][0]["version"], entry["version"]);
    let first = t.attempt("fn state list --name f --limit 1").succeeded();
    assert_eq!((first.stdout.lines().count(), first.stderr.contains("raise --limit")), (2, true));

    let version = entry["version"].as_u64().unwrap();
    t.fail(&format!("fn state delete --name f --key k --if-version {}", version + 1), "read it again");
    t.run(&format!("fn state delete --name f --key k --if-version {version}"));
    t.fail("fn state get --name f --key k", "has no key \"k\"");
}

#[test]
fn triggers_and_dead_letters_are_reported_and_their_contents_stay_text() {
    let t = Tenant::new();
    t.deploy("f", REFUSES, "--async");
    t.fail("mqt create --function absent --topic in", "there is no function");
    t.fail("mqt create --function f --topic in --resptopic in", "would feed the trigger itself");
    let unready = t.fail("mqt create --name far --function f --topic in --mqtype rabbitmq --secret absent", "absent");
    assert_contains(&unready, "scission mqtrigger update --name far");
    assert_contains(&t.run("check"), "far (SecretMissing)");
    t.run("mqt delete --name far");
    assert_contains(&t.run("mqt create --function f --topic in --metadata concurrent=2"), "listening to topic 'in'");
    t.run("mqt update --name f -c text/plain --metadata concurrent=");
    let spec = &t.json("mqt get --name f")["spec"];
    assert_eq!((&spec["contentType"], &spec["metadata"]), (&json!("text/plain"), &Value::Null));

    let id = t.run("fn test --name f --async --subpath /a -b first\x1b[2J").trim().to_owned();
    // A format string cannot pad to a width like this.
    t.write("long", format!("\x1b[2J{}", "x".repeat(70_000)));
    let published = t.attempt("topic publish --topic in --file long").succeeded();
    assert_contains(&published.stderr, "the body is not JSON");
    let delivery = published.stdout.split_whitespace().last().unwrap();
    eventually("both are dead", || t.run("fn dlq list").lines().count() == 3);
    for line in [
        format!("fn dlq show --id {id}"),
        format!("fn dlq show --id {delivery} --mqtrigger f"),
        format!("fn invocation --id {id}"),
        "fn dlq list -o wide".into(),
        "topic peek --topic in -o wide".into(),
    ] {
        let shown = t.run(&line);
        assert!(shown.contains("\\u{1b}[2J") && !shown.contains('\x1b'), "{line}: {shown}");
    }
    let described = t.run("fn describe --name f");
    for part in ["f (topic 'in'): Ready", "1; see `scission function dlq list --queue mqtrigger/f`"] {
        assert_contains(&described, part);
    }
    assert_contains(&t.run("check"), "has 2; see `scission function dlq list`");

    t.fail(&format!("fn invocation --id {UNKNOWN_ID}"), UNKNOWN_ID);
    t.fail(&format!("fn dlq purge --id {id} --mqtrigger f"), "no dead letter with this id");
    assert_eq!(t.run("fn dlq purge --name f --all"), "1 dead letter deleted\n");
    assert_contains(&t.attempt("fn delete --name f").succeeded().stderr, "route 'f', mqtrigger 'f'");
}
