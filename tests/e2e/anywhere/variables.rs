//! Variables that come from secrets and config maps.

use std::process::Command;

use serde_json::json;

use crate::support::{
    FILES, Tenant, assert_contains,
    cluster::{CLUSTER, kubectl, pod_data_directories},
    eventually, guest,
};

const READS_AT_LOAD: &str = "const url = process.env.DATABASE_URL;
console.log('loaded with', url);
if (url.startsWith('bad')) throw new Error(`cannot use ${url}`);
module.exports = ({ request }) => {
    if (request.query.fail) throw new Error(`refused ${url}`);
    return { status: 200, body: `${url} ${process.env.DATABASE_URL}` };
};";
/// Answers with the values of the variables that `?names=` lists.
const SHOWS: &str = "module.exports = ({ request }) =>
    ({ status: 200, body: request.query.names.split(',').map((name) => process.env[name] ?? '-').join() });";

fn keys(literals: &str) -> String {
    literals.replace(' ', " --from-literal ")
}

fn delete_secret(t: &Tenant, name: &str) {
    match CLUSTER.is_some() {
        true => kubectl(&format!("delete secret {name} -n {}", t.namespace)),
        false => t.run(&format!("secret delete --name {name} --force")),
    };
}

#[track_caller]
fn await_status(t: &Tenant, part: &str) {
    eventually(part, || t.run("fn get --name f").contains(part));
}

/// Returns the files of the tenant's workers that hold the text.
fn files_holding(t: &Tenant, text: &str) -> Vec<String> {
    let roots = match CLUSTER.is_some() {
        true => pod_data_directories(&t.namespace),
        false => vec![t.server().data_dir().join("cache")],
    };
    assert!(!roots.is_empty());
    let found = Command::new("grep").args(["-rlFs", text]).args(roots).output().unwrap();
    String::from_utf8(found.stdout).unwrap().lines().map(Into::into).collect()
}

#[test]
fn a_secrets_variable_is_refreshed_and_masked_and_is_in_no_revision_or_plain_snapshot() {
    let t = Tenant::new();
    t.store("secret", "db", "url=quillwort2");
    // Each request gets an instance of its own, from the snapshot.
    t.deploy("f", READS_AT_LOAD, "--env-from-secret db/url:DATABASE_URL --onceonly");
    assert_eq!(t.get("/f").ok(), "quillwort2 quillwort2");
    let holders = files_holding(&t, "quillwort");
    assert!(holders.iter().all(|path| path.contains("/private/") && path.contains("/snapshots/")), "{holders:?}");
    assert!(CLUSTER.is_some() || holders.len() == 1, "{holders:?}");

    t.store("secret", "db", "url=quillwort3");
    t.expect_answer("/f", "quillwort3 quillwort3");
    // On the cluster, a worker drops its snapshot only when a request of its own tells it of the change.
    eventually("nothing holds the old value", || CLUSTER.is_some() || files_holding(&t, "quillwort2").is_empty());
    assert_eq!(t.json("fn versions --name f")["items"].as_array().unwrap().len(), 1);

    assert_eq!(t.get("/f?fail=1").status, 500);
    let lines = ["fn log --name f", "fn describe --name f", "fn list -o yaml", "fn versions --name f -o json"];
    let shown = lines.map(|line| t.run(line)).concat() + &t.api("GET", "/v2/namespaces/@/functions/f", ()).ok();
    for part in ["loaded with ***", "refused ***", "DATABASE_URL from secret db/url"] {
        assert_contains(&shown, part);
    }
    assert!(!shown.contains("quillwort"), "{shown}");
}

#[test]
fn what_is_missing_or_unusable_is_named_and_the_function_loads_once_that_is_mended() {
    let t = Tenant::new();
    let create = "fn create --code f.js --env-from-secret db/url:DATABASE_URL --url /@/f";
    t.write("f.js", READS_AT_LOAD).fail(create, "there is no secret \"db\"");
    t.store("secret", "db", "other=quillwort1");
    await_status(&t, "secret \"db\" has no key \"url\", for the variable DATABASE_URL");

    let from_file = format!("other=1 --from-file url={}", t.path("url").display());
    let long = b"quillwort".repeat(8000);
    for (value, cause) in
        [(&long[..], "is over 32 KiB"), (b"quillwort\0", "has a NUL character"), (b"quillwort\xff", "is not UTF-8")]
    {
        t.write("url", value).store("secret", "db", &from_file);
        await_status(&t, cause);
        assert!(!t.run("fn get --name f -o json").contains("quillwort"));
    }
    t.store("secret", "db", "url=bad-quillwort");
    await_status(&t, "cannot use ***");
    assert!(!t.run("fn get --name f -o json").contains("quillwort"));
    t.store("secret", "db", "url=good");
    t.expect_answer("/f", "good good");

    delete_secret(&t, "db");
    await_status(&t, "there is no secret \"db\"");
    eventually("the old value is no longer used", || t.get("/f").status == 500);
    t.write("url", "saved\n").store("secret", "db", &from_file);
    t.expect_answer("/f", "saved\n saved\n");
    await_status(&t, "ends with a line break, and so does DATABASE_URL");
}

#[test]
fn flags_have_a_precedence_and_replace_their_lists_and_a_rollback_restores_them() {
    let t = Tenant::new();
    t.store("secret", "early", &keys("A=early B=early C=early D=early NODE_OPTIONS=--x"));
    t.store("secret", "late", &keys("A=late B=late C=late"));
    t.store("configmap", "app", "named=named");
    t.run("env create --name js --image nodejs --runtime-env D=all --runtime-env E=all");
    let flags = "-e A=literal --env-from-secret early --env-from-secret late --env-from-configmap app/named:B";
    let created = t.write("f.js", SHOWS).attempt(&format!("fn create --code f.js --env js --url /@/f {flags}"));
    assert_contains(&created.succeeded().stderr, "of secret \"early\" does not set NODE_OPTIONS");
    let shown = || t.get("/f?names=A,B,C,D,E,NODE_OPTIONS").ok();
    assert_eq!(shown(), "literal,named,late,early,all,-");
    t.store("configmap", "app", "named=changed");
    t.expect_answer("/f?names=B", "changed");

    t.run("fn update --name f --env-from-secret late/C:D");
    assert_eq!(shown(), "literal,changed,-,late,all,-");
    t.run("fn update --name f --env-from-secret '' --env-from-configmap ''");
    assert_eq!(t.json("fn get --name f")["spec"]["env"], json!([{ "name": "A", "value": "literal" }]));
    t.run("fn rollback --name f");
    assert_eq!(shown(), "literal,changed,-,late,all,-");

    t.fail("fn update --name f --env-from-secret late/A:LD_PRELOAD", "that name is reserved");
    t.fail("fn update --name f --env-from-secret late/A -e A=1", "two flags set the variable");
    if CLUSTER.is_none() {
        t.fail("secret delete --name late", "is used by these functions: f");
        let updated = t.attempt("secret update --name late --remove C").succeeded();
        assert_contains(&updated.stderr, "secret \"late\" has no key \"C\"");
    }
}

#[test]
fn a_secret_that_is_only_for_variables_gives_no_files() {
    let t = Tenant::new();
    ["files", "variables"].iter().for_each(|name| t.store("secret", name, &format!("key=of-{name}")));
    t.deploy("f", FILES, "--secret files --env-from-secret variables,files");
    assert_eq!(t.get(&format!("/f?path=/secrets/{}", t.namespace)).ok(), "files");
    assert_eq!(t.get(&format!("/f?path=/secrets/{}/files/key", t.namespace)).ok(), "of-files");
}

#[test]
fn python_go_and_a_stock_program_get_the_values_and_their_changes() {
    let t = Tenant::new();
    t.store("secret", "db", "GREETING=één");
    let python = "import os\nearly = os.environ['GREETING']\ndef main(): return early + os.environ['GREETING']";
    let go = r#"package main
import ("fmt"; "net/http"; "os")
var early = os.Getenv("GREETING")
func Handler(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, early, os.Getenv("GREETING")) }"#;
    t.write("f.py", python).write("f.go", go);
    for (name, code) in [("python", "f.py"), ("go", "f.go"), ("cgi", &guest("cgi"))] {
        t.publish(name, &format!("--code {code} --env-from-secret db"));
    }
    for value in ["één", "two"] {
        t.store("secret", "db", &format!("GREETING={value}"));
        ["/python", "/go"].iter().for_each(|path| t.expect_answer(path, &value.repeat(2)));
        t.expect_answer("/cgi/a", &format!("GET|/a||{value}"));
    }
}

#[test]
fn specs_have_kubernetes_forms_with_prefixes_and_optional_sources() {
    let t = Tenant::new();
    t.store("secret", "db", "URL=url");
    t.write("f.js", SHOWS).run("spec init");
    t.run("fn create --spec --code f.js --url /@/f --env-from-secret db,db/URL:A");
    t.run("spec apply --wait");
    assert_eq!(t.get("/f?names=A,URL").ok(), "url,url");

    let spec = &t.json("fn get --name f")["spec"];
    let fissions = json!({
        "apiVersion": "fission.io/v1",
        "kind": "Function",
        "metadata": { "name": "g" },
        "spec": {
            "environment": spec["environment"],
            "package": spec["package"],
            "env": [
                { "name": "A", "valueFrom": { "secretKeyRef": { "name": "db", "key": "URL" } } },
                { "name": "B", "valueFrom": { "configMapKeyRef": { "name": "later", "key": "B", "optional": true } } },
                { "name": "C", "valueFrom": { "fieldRef": { "fieldPath": "metadata.name" } } },
            ],
            "EnvFrom": [
                { "prefix": "DB_", "secretRef": { "name": "db" } },
                { "secretRef": { "name": "later", "optional": true } },
            ],
        },
    });
    t.write("specs/g.yaml", fissions.to_string());
    assert_contains(&t.attempt("spec apply --wait").succeeded().stderr, "so \"C\" is not set");
    assert_eq!(t.run("spec apply"), "Everything is up to date.\n");
    t.run("route create --function g --url /@/g");
    let path = "/g?names=A,B,C,D,DB_URL";
    assert_eq!(t.get(path).ok(), "url,-,-,-,url");
    t.store("configmap", "later", "B=b");
    t.store("secret", "later", "D=d");
    t.expect_answer(path, "url,b,-,d,url");
    delete_secret(&t, "later");
    eventually("it runs without the secret", || t.get(path).ok() == "url,b,-,-,url");
}
