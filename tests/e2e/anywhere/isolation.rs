use serde_json::{Value, json};

use crate::support::{
    HELLO, Tenant, assert_contains, guest, request,
    zips::{self, FILE, LINK},
};

#[test]
fn fault_7_an_artifact_that_the_runtime_cannot_run_is_refused_at_create() {
    let t = Tenant::new();
    t.write("plugin.so", b"\x7fELF\x02\x01\x01").fail("fn create --env go --deploy plugin.so", "it is not WebAssembly");
    t.fail(&format!("fn create --name js --env nodejs --deploy {}", guest("component")), "did not load");
    t.run(&format!("env create --name mismatched --runtime wasm --builder {}", guest("builder")));
    t.write("a.toy", "a").fail("fn create --env mismatched --code a.toy", "it is not WebAssembly");
}

#[test]
fn fault_30_no_entry_of_a_zip_lands_outside_its_package() {
    let t = Tenant::new();
    let marker = t.path("marker").display().to_string();
    let (climbing, directory) = (format!("{}{marker}", "../".repeat(20)), t.path("").display().to_string());
    let cases: [(&[zips::Entry], _); 4] = [
        (&[(climbing.as_bytes(), FILE, b"x")], "leads outside"),
        (&[(marker.as_bytes(), FILE, b"x")], "absolute path"),
        (&[(b"link", LINK, directory.as_bytes())], "outside the package"),
        (&[(b"link", LINK, directory.as_bytes()), (b"link/marker", FILE, b"x")], "outside the package"),
    ];
    for (index, (entries, cause)) in cases.into_iter().enumerate() {
        // Past the CLI, which would refuse some of these by itself.
        let zip = zips::raw(&[&[(&b"index.js"[..], FILE, HELLO.as_bytes())], entries].concat(), 0);
        let id = t.api("POST", "/v1/archive?namespace=@", &zip).json()["id"].as_str().unwrap().to_owned();
        for role in ["source", "deployment"] {
            let spec = json!({ "environment": { "name": "nodejs" }, role: { "url": format!("storage://{id}") } });
            t.api(
                "POST",
                "/v2/namespaces/@/packages",
                json!({ "metadata": { "name": format!("{role}{index}") }, "spec": spec }).to_string(),
            );
            t.fail(&format!("fn create --name {role}{index} --pkg {role}{index}"), cause);
        }
    }
    assert!(!t.path("marker").exists());
}

#[test]
fn fault_31_a_build_command_runs_no_program() {
    let t = Tenant::new();
    t.add_toy_environment("");
    let command = format!("--buildcmd '/usr/bin/touch {}'", t.path("marker").display());
    t.write("a.js", HELLO).fail(&format!("fn create --code a.js {command}"), "this builder has no command");
    t.write("b.toy", "b").run(&format!("fn create --code b.toy {command}"));
    assert!(!t.path("marker").exists());
}

#[test]
fn fault_32_no_reference_crosses_a_namespace_on_create_or_update() {
    let t = Tenant::new();
    let other = t.neighbour();
    [&t, &other].iter().for_each(|tenant| tenant.deploy("f", HELLO, "--pkg f"));
    let foreign = |name: &str| json!({ "name": name, "namespace": other.namespace });
    for (kind, field, value) in [
        ("packages", "environment", foreign("nodejs")),
        ("functions", "environment", foreign("nodejs")),
        ("functions", "package", json!({ "packageref": foreign("f") })),
        ("functions", "secrets", json!([foreign("s")])),
        ("functions", "configmaps", json!([foreign("c")])),
        ("httptriggers", "functionref", foreign("f")),
    ] {
        let path = format!("/v2/namespaces/@/{kind}");
        let mut object: Value = t.api("GET", &format!("{path}/f"), ()).json();
        object["spec"][field] = value;
        let updated = t.api("PUT", &format!("{path}/f"), object.to_string());
        object["metadata"] = json!({ "name": "new" });
        for answer in [updated, t.api("POST", &path, object.to_string())] {
            assert_eq!(answer.status, 400, "{kind} {field}");
            assert_contains(&answer.text, "namespace");
        }
    }
}

#[test]
fn fault_34_a_function_without_a_route_is_not_on_the_public_port() {
    let t = Tenant::new();
    t.write("f.js", HELLO).run("fn create --code f.js");
    let (namespace, revision) =
        (&t.namespace, t.json("fn get --name f")["status"]["serving"].as_str().unwrap().to_owned());
    let (authorization, target) = (t.authorization(), format!("{namespace}/{revision}"));
    for path in [
        format!("/fission-function/{namespace}/f"),
        "/fission-function/f".into(),
        format!("/v2/namespaces/{namespace}/functions/f/invoke"),
        format!("/{namespace}/f"),
    ] {
        let answer = request(
            "GET",
            &format!("{}{path}", t.router()),
            &[("authorization", &authorization), ("x-scission-target", &target)],
            (),
        );
        assert_eq!(answer.unwrap().status, 404, "{path}");
    }
}
