use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{
    HELLO, Outcome, Tenant, assert_contains,
    cluster::{kubectl, kubectl_json, try_kubectl},
    eventually,
};

fn apply(t: &Tenant, kind: &str, name: &str, spec: Value) -> Outcome {
    let object = json!({ "apiVersion": "scission.io/v1", "kind": kind, "metadata": { "name": name }, "spec": spec });
    try_kubectl(&format!("apply --server-side -n {} -f -", t.namespace), &object.to_string())
}

fn literal(text: &str) -> Value {
    json!({ "literal": BASE64_STANDARD.encode(text) })
}

fn function_of(package: &str) -> Value {
    json!({ "environment": { "name": "nodejs" }, "package": { "packageref": { "name": package } } })
}

#[test]
#[ignore = "needs the cluster"]
fn kubectl_and_the_cli_are_equals() {
    let t = Tenant::new();
    let own = &t.namespace;
    apply(&t, "HTTPTrigger", "r", json!({ "relativeurl": format!("/{own}/f"), "functionref": { "name": "f" } }))
        .succeeded();
    apply(&t, "Function", "f", function_of("p")).succeeded();
    apply(&t, "Package", "p", json!({ "environment": { "name": "nodejs" }, "source": literal(HELLO) })).succeeded();
    kubectl(&format!("wait -n {own} --for=condition=Ready --timeout=120s sfn/f sht/r"));
    assert_eq!(t.get("/f").ok(), "hello");
    assert_contains(&kubectl(&format!("get sfn -n {own}")), "SERVING");
    eventually("there are events", || kubectl(&format!("get events -n {own}")).contains("function/f"));

    kubectl(&format!(r#"patch sfn f -n {own} --type merge -p {{"metadata":{{"finalizers":["example.com/hold"]}}}}"#));
    t.run("fn update --name f --fntimeout 5");
    let function = kubectl_json(&format!("get sfn f -n {own}"));
    kubectl(&format!(r#"patch sfn f -n {own} --type merge -p {{"metadata":{{"finalizers":null}}}}"#));
    assert_eq!(
        (&function["metadata"]["finalizers"][0], &function["status"]["observedGeneration"]),
        (&json!("example.com/hold"), &json!(2))
    );
}

#[test]
#[ignore = "needs the cluster"]
fn a_bad_object_is_refused_or_gets_a_condition_that_says_why() {
    let t = Tenant::new();
    let with = |field: &str, value: Value| {
        let mut spec = function_of("p");
        spec[field] = value;
        spec
    };
    apply(&t, "Function", "a.b", function_of("p")).failed_with("metadata.name");
    apply(&t, "Function", "f", with("concurency", json!(1))).failed_with("concurency");
    apply(&t, "Function", "f", with("concurrency", json!(-1))).failed_with("spec.concurrency");
    for (kind, spec, cause) in [
        ("Function", with("environment", json!({ "name": "nodejs", "namespace": "other" })), "references must stay"),
        ("Package", json!({ "environment": { "name": "nodejs" }, "source": { "literal": "!" } }), "not base64"),
        ("HTTPTrigger", json!({ "relativeurl": "/{", "functionref": { "name": "f" } }), "never closed"),
        (
            "Environment",
            json!({ "runtime": { "image": "nodejs" }, "builder": { "image": "nodejs", "command": 5 } }),
            "needs a build command",
        ),
    ] {
        apply(&t, kind, "bad", spec).succeeded();
        let status = || kubectl_json(&format!("get {kind}.scission.io bad -n {}", t.namespace))["status"].clone();
        eventually(cause, || {
            status()["conditions"][0]["message"].as_str().is_some_and(|message| message.contains(cause))
        });
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_package_with_two_full_literals_fits_with_its_status() {
    let t = Tenant::new();
    let full = literal(&format!("{HELLO}{}", " ".repeat(512 * 1024 - HELLO.len())));
    apply(&t, "Package", "p", json!({ "environment": { "name": "nodejs" }, "source": full, "deployment": full }))
        .succeeded();
    t.run("fn create --name f --pkg p");
    assert_eq!(t.run("fn test --name f"), "hello");

    let diagnostic = json!({ "message": "m".repeat(2000), "file": "f".repeat(300), "sourceLine": "s".repeat(800) });
    let largest = json!({ "status": { "buildlog": "l".repeat(32 * 1024), "diagnostics": vec![diagnostic; 20] } });
    t.write("status.json", largest.to_string());
    kubectl(&format!(
        "patch spkg p -n {} --subresource status --type merge --patch-file {}",
        t.namespace,
        t.path("status.json").display()
    ));
}

#[test]
#[ignore = "needs the cluster"]
fn of_two_functions_with_one_tool_name_the_older_keeps_it() {
    let t = Tenant::new();
    apply(&t, "Package", "p", json!({ "environment": { "name": "nodejs" }, "source": literal(HELLO) })).succeeded();
    let schema = json!({ "type": "object", "properties": { "any": {}, "city": { "default": null } } });
    for name in ["f", "g"] {
        let mut function = function_of("p");
        function["tool"] = json!({ "toolName": "lookup", "description": name, "inputSchema": schema });
        apply(&t, "Function", name, function).succeeded();
    }
    kubectl(&format!("wait -n {} --for=condition=Ready --timeout=120s sfn/f sfn/g", t.namespace));
    let serves = |name: &str| {
        let listed = t.api("POST", "/mcp", r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#).json();
        listed["result"]["tools"] == json!([{ "name": "lookup", "description": name, "inputSchema": schema }])
    };
    eventually("the newer is told", || t.run("fn tools").contains("NameTaken (by f)"));
    eventually("the older serves", || serves("f"));
    t.run("fn delete --name f");
    eventually("the newer serves", || serves("g"));
}
