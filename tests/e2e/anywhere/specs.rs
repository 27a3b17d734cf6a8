use std::fs;

use serde_json::json;

use crate::support::{
    HELLO, Loopback, Running, Tenant, answering, assert_contains, eventually, guest, noise, repository,
};

const APPLY: &str = "spec apply --force-namespace --wait";
const CART: &str = "specs/function-cart.yaml";
const DURABLE: &str = "specs/durable.yaml";

/// tests/fission-specs, which has the forms that Fission's CLI writes, with its URLs made the tenant's.
fn with_fissions_specs() -> Tenant {
    let (t, root) = (Tenant::new(), repository().join("tests/fission-specs"));
    for file in walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let text = fs::read_to_string(file.path()).unwrap().replace("/shop/", &format!("/{}/", t.namespace));
        t.write(file.path().strip_prefix(&root).unwrap().to_str().unwrap(), text);
    }
    t.write("cart/lib/price.test.js", "(").write("cart/index.test.js", "(").write("cart/lib/notes/a.js", "(");
    t
}

/// Returns the file and line of the change.
fn edit(t: &Tenant, file: &str, old: &str, new: &str) -> String {
    let text = fs::read_to_string(t.path(file)).unwrap();
    t.write(file, text.replacen(old, new, 1));
    format!("{file}:{}", text[..text.find(old).unwrap()].matches('\n').count() + 1)
}

fn versions(t: &Tenant) -> String {
    let of = |noun| {
        t.json(&format!("{noun} list"))["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["metadata"].to_string())
            .collect::<String>()
    };
    ["env", "pkg", "fn", "route", "timer"].map(of).concat()
}

#[test]
fn fissions_specs_apply_as_they_are_and_applying_twice_changes_nothing() {
    let t = with_fissions_specs();
    assert_contains(&t.run("spec validate"), "valid, with 7 objects");
    assert_contains(&t.run("spec apply --force-namespace --dry-run"), "2 functions would be created: cart, ping");
    assert!(t.names("fn").is_empty());

    let applied = t.attempt(APPLY).succeeded();
    for warning in [
        "env-node.yaml:16: warning: poolsize 3",
        "lowered to 4096Mi",
        "terminationGracePeriod is not supported",
        "\"./build.sh\"",
        "and 1 more have no network",
    ] {
        assert_contains(&applied.stderr, warning);
    }
    assert_eq!(applied.stderr.matches("warning").count(), 7, "{}", applied.stderr);
    assert_eq!(t.get("/cart").ok(), "total 12");
    let source = t.attempt(&format!("pkg getsrc --name {}", t.package_of("cart"))).bytes;
    let source = zip::ZipArchive::new(std::io::Cursor::new(source)).unwrap();
    assert_eq!(source.len(), 2);

    let before = versions(&t);
    assert_eq!(t.run(APPLY), "Everything is up to date.\n");
    assert_eq!(versions(&t), before);
    let granted = t.attempt(&format!("{APPLY} --allow-host api.example.com")).succeeded();
    assert!(!granted.stderr.contains("no network"));
    assert_eq!(t.json("fn get --name cart")["spec"]["allowedHosts"][0], "api.example.com");

    t.deploy("by-hand", HELLO, "");
    assert_eq!(t.run("spec list --force-namespace").matches("Ready").count(), 7);
    t.run("spec destroy --force-namespace");
    assert_eq!(
        (t.names("fn"), t.names("route"), t.names("timer").len()),
        (vec!["by-hand".into()], vec!["by-hand".into()], 0)
    );
}

#[test]
fn fissions_fields_are_read_in_any_case_and_force_moves_the_namespace() {
    let t = with_fissions_specs();
    for (old, new) in [
        ("concurrency: 500", "Concurrency: 7"),
        ("InvokeStrategy", "invokeStrategy"),
        ("MinScale", "minScale"),
        ("functionTimeout", "functiontimeout"),
        ("include:", "Include:"),
        ("url: archive", "URL: archive"),
    ] {
        edit(&t, CART, old, new);
    }
    t.run("spec validate --allowconflicts");
    t.run("spec apply --force --wait=true --dry-run=false --watch=false");
    assert_eq!(t.json("fn get --name cart")["spec"]["concurrency"], 7);
    assert_eq!(t.get("/cart").ok(), "total 12");
}

#[test]
fn fissions_state_invocation_and_message_queue_triggers_apply() {
    let t = with_fissions_specs();
    fs::rename(t.path("durable.yaml"), t.path(DURABLE)).unwrap();
    let warnings = t.attempt(APPLY).succeeded().stderr;
    assert_contains(&warnings, "spec.state.backend is not supported");
    assert_contains(&warnings, "spec.state.sticky is ignored");
    assert_eq!(warnings.matches("warning: spec.").count(), 3, "{warnings}");
    let [worker, plain] = ["worker", "plain"].map(|name| t.json(&format!("fn get --name {name}"))["spec"].clone());
    assert_eq!(worker["state"], json!({ "defaultTTL": "24h" }));
    assert_eq!(worker["invocation"]["retry"], json!({ "maxAttempts": 2 }));
    assert_eq!([&plain["state"], &plain["invocation"]], [&json!({}); 2]);
    assert_eq!(t.get("/later").status, 202);
    t.run("topic publish --topic orders --data {}");
    eventually("the trigger has answered", || t.run("topic peek --topic replies").contains("pong"));
    assert_eq!(t.run(APPLY), "Everything is up to date.\n");
    assert_contains(&t.run("spec list --force-namespace"), "\nmqtrigger ");
    assert_contains(&t.run("spec destroy --force-namespace"), "1 mqtrigger deleted: orders");
}

#[test]
fn sharers_of_a_keyspace_that_differ_in_retaining_it_get_a_warning() {
    let t = Tenant::new();
    t.write("f.js", HELLO).run("spec init");
    let warnings_with = |name: &str, flags: &str| {
        t.run(&format!("fn create --spec --name {name} --code f.js {flags}"));
        t.attempt("spec validate").succeeded().stderr
    };
    let retaining = "--state-keyspace shared --annotation fission.io/state-retain=true";
    for (name, flags) in [("a", retaining), ("b", retaining), ("apart", "--state")] {
        assert!(!warnings_with(name, flags).contains("warning"));
    }
    let warnings = warnings_with("c", "--state-keyspace shared");
    assert_contains(&warnings, "function-c.yaml");
    assert_contains(&warnings, "warning: function \"a\" retains keyspace \"shared\"");
}

#[test]
fn what_needs_keda_is_dropped_with_a_warning_and_kafka_is_refused() {
    let t = with_fissions_specs();
    let original = fs::read(t.path("durable.yaml")).unwrap();
    for (old, new, code, message) in [
        ("mqtkind: fission", "MqtKind: keda", 0, "warning: the trigger runs without KEDA"),
        ("maxReplicaCount: 100", "maxReplicaCount: 3", 0, "warning: spec.maxReplicaCount is for KEDA"),
        ("respTopic: replies", "respTopic: orders", 1, "error: mqtrigger \"orders\": respTopic"),
        ("        messageQueueType: statestore", "        messageQueueType: kafka", 1, "error: a destination cannot"),
        (
            "messageQueueType: statestore\n  metadata",
            "messageQueueType: kafka\n  metadata",
            1,
            "error: Scission has no",
        ),
    ] {
        let place = edit(t.write(DURABLE, &original), DURABLE, old, new);
        let outcome = t.attempt("spec validate");
        assert_eq!(outcome.code, Some(code), "{}", outcome.stderr);
        assert_contains(&outcome.stderr, &format!("{place}: {message}"));
    }
    assert_contains(&t.attempt("spec validate --skip-unsupported").succeeded().stderr, "the trigger is skipped");
}

#[test]
fn fault_4_a_spec_whose_include_matches_one_file_builds() {
    let t = with_fissions_specs();
    t.run(APPLY);
    assert_eq!(t.run("fn test --name ping"), "pong");
}

#[test]
fn fault_29_a_secret_of_another_namespace_does_not_validate() {
    let t = with_fissions_specs();
    let place = edit(&t, CART, "secrets: null", "secrets: [{ name: db, namespace: payments }]");
    assert_contains(&t.fail("spec validate", "secrets names namespace payments"), &place);
    t.fail(APPLY, "secrets names namespace payments");
}

#[test]
fn a_mistake_is_shown_at_its_line_and_nothing_is_applied() {
    let t = with_fissions_specs();
    let original = fs::read(t.path(CART)).unwrap();
    for (old, new, cause) in [
        ("functionTimeout", "functionTimeuot", "unknown field spec.functionTimeuot"),
        ("MinScale", "MinScales", "unknown field spec.InvokeStrategy.ExecutionStrategy.MinScales"),
        ("concurrency: 500", "Concurrency: many", "spec.concurrency: invalid type"),
        ("concurrency: 500", "concurrency: many", "spec.concurrency: invalid type"),
        ("exclude", "exlude", "unknown field exlude"),
        ("kind: Function", "kind: Funtion", "not \"Funtion\""),
        ("archive://cart-Xk2p", "archive://cart", "no ArchiveUploadSpec of this name"),
    ] {
        let place = edit(t.write(CART, &original), CART, old, new);
        assert_contains(&t.fail(APPLY, cause), &format!("{place}: error"));
    }
    t.write(CART, &original)
        .write("specs/watch.yaml", "apiVersion: fission.io/v1\nkind: KubernetesWatchTrigger\nmetadata: { name: q }");
    t.fail(APPLY, "watch.yaml:2: error: Scission has no KubernetesWatchTrigger");

    // What only the server can know.
    t.write("f.js", HELLO).run("fn create --name ping --code f.js --url /@/cart");
    let refused = t.fail(&format!("{APPLY} --skip-unsupported"), "--allowconflicts takes it over");
    assert_contains(&refused, "route \"ping\" already serves");
    assert_eq!((t.names("fn").len(), t.names("pkg").len(), t.names("env").contains(&"node".into())), (1, 1, false));
    t.run("route delete --name ping");
    t.run(&format!("{APPLY} --skip-unsupported --allowconflicts"));
    assert_eq!(t.run("fn test --name ping"), "pong");
    t.write("specs/.specignore", "# ours\nwatch.*\n").run("spec validate");
}

#[test]
fn create_writes_specs_that_apply_and_what_leaves_them_is_deleted_when_asked() {
    let t = Tenant::new();
    t.write("src/a.js", "module.exports = () => ({ status: 200, body: require('./deep/b') + process.env.X })");
    t.write("src/deep/b.js", "module.exports = 'b'").write("src/large.bin", noise(600_000, 2)).write("g.js", HELLO);
    assert_contains(&t.run("fn create --code g.js --dry"), "kind: ArchiveUploadSpec");
    t.fail("fn create --code g.js --spec", "scission spec init");
    t.run("spec init");
    t.fail("spec init", "already has a DeploymentConfig");
    for line in [
        "env create --name js --image nodejs",
        "pkg create --name p --env js --source-files src/a.js src/deep/*.js src/large.bin",
        "fn create --name f --pkg p --entrypoint a -e X=$(no):#yes --labels a=b",
        "route create --function f --url /@/f",
        "fn create --code g.js --url /@/g --state --async",
        "timer create --function g --cron @daily",
        "mqt create --function g --topic t --metadata concurrent=2",
    ] {
        t.run(&format!("{line} --spec"));
    }
    t.fail("timer create --function g --cron @daily --spec", "specs/timer-g.yaml exists");
    assert!(t.names("fn").is_empty());
    t.run("spec apply --wait");
    assert_eq!((t.get("/f").ok(), t.get("/g").ok()), ("b$(no):#yes".into(), "hello".into()));
    assert_eq!(t.run("spec apply"), "Everything is up to date.\n");
    let spec = &t.json("fn get --name g")["spec"];
    assert_eq!([&spec["state"], &spec["invocation"]], [&json!({}); 2]);
    assert_eq!(t.json("mqt get --name g")["spec"]["metadata"]["concurrent"], "2");

    ["function-g", "timer-g", "mqtrigger-g"]
        .iter()
        .for_each(|file| fs::remove_file(t.path(&format!("specs/{file}.yaml"))).unwrap());
    edit(&t, "specs/route-f.yaml", "name: f", "name: renamed");
    t.fail("spec apply", "route \"f\" already serves");
    assert_contains(&t.run("spec apply --delete --dry-run"), "1 function would be deleted: g");
    t.run("spec apply --delete --wait");
    assert_eq!([t.names("fn"), t.names("pkg"), t.names("route"), t.names("mqt")].concat(), ["f", "p", "renamed"]);
    assert_eq!(t.get("/f").status, 200);
}

#[test]
fn fault_14_unchanged_source_builds_once_its_environment_is_repaired() {
    let t = Tenant::new();
    t.write("f.toy", "fine").run("spec init");
    t.run(&format!(
        "env create --spec --name toy --runtime {} --builder {} --buildcmd nothing",
        guest("loader"),
        guest("builder")
    ));
    t.run("fn create --spec --env toy --code f.toy --url /@/f");
    t.fail("spec apply --wait", "did not build");
    assert_contains(&t.attempt("spec apply --wait").failed_with("did not build").stdout, "being built again: f");
    edit(&t, "specs/environment-toy.yaml", "nothing", "build");
    t.run("spec apply --wait");
    assert_eq!(t.get("/f").status, 200);
}

#[test]
fn watch_applies_each_save_and_outlives_a_mistake() {
    let t = Tenant::new();
    t.write("f.js", answering("one")).run("spec init");
    t.run("fn create --spec --code f.js --url /@/f");
    let watcher = Running::start(&mut t.command("spec apply --watch"), &t.path("log"));
    eventually("it is applied", || t.get("/f").text == "one");
    edit(&t, "specs/function-f.yaml", "relativeurl", "relativeulr");
    eventually("the mistake is shown", || watcher.output().contains("unknown field spec.relativeulr"));
    edit(t.write("f.js", answering("two")), "specs/function-f.yaml", "relativeulr", "relativeurl");
    eventually("the save is applied", || t.get("/f").text == "two");
}

#[test]
fn a_packages_url_is_fetched_and_checked() {
    let (t, server) = (Tenant::new(), Loopback::serving(HELLO.into()));
    let package = |sum: &str| {
        let source = format!(
            "{{ type: url, url: 'http://{}/f.js', checksum: {{ type: sha256, sum: '{sum}' }} }}",
            server.authority
        );
        format!("kind: Package\nmetadata: {{ name: p }}\nspec: {{ environment: {{ name: nodejs }}, source: {source} }}")
    };
    t.run("spec init");
    t.write("specs/p.yaml", package(&"0".repeat(64))).fail("spec apply", "the file has the SHA-256");
    t.write("specs/p.yaml", package(&scission_model::Digest::of(HELLO).to_string())).run("spec apply --wait");
    assert_eq!(t.run("pkg getsrc --name p"), HELLO);
}
