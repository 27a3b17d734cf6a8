use serde_json::{Value, json};

use crate::support::{
    HELLO, Tenant, assert_contains,
    cluster::{CLUSTER, POD_DATA, pod_data_directories},
    guest, request,
    zips::{self, FILE, LINK},
};

/// A directory outside every package, in which the process that unpacks and builds could create the file `marker`.
fn marker_directory(t: &Tenant) -> String {
    if CLUSTER.is_some() { POD_DATA.into() } else { t.path("").display().to_string().trim_end_matches('/').into() }
}

/// Call this right after each attempt, because an idle builder's pod is soon deleted, and its files with it.
#[track_caller]
fn assert_no_marker(t: &Tenant) {
    let directories = if CLUSTER.is_some() { pod_data_directories(&t.namespace) } else { vec![t.path("")] };
    assert!(!directories.is_empty(), "the namespace has no running pod in which to look for the marker");
    for directory in directories {
        assert!(!directory.join("marker").exists(), "the marker was created in {}", directory.display());
    }
}

#[test]
fn fault_7_an_artifact_that_the_runtime_cannot_run_is_refused_at_create() {
    let t = Tenant::new();
    t.write("plugin.so", b"\x7fELF\x02\x01\x01")
        .fail("fn create --env go --deploy plugin.so", "the file is not WebAssembly");
    t.fail(&format!("fn create --name js --env nodejs --deploy {}", guest("component")), "did not load");
    t.run(&format!("env create --name mismatched --runtime wasm --builder {}", guest("builder")));
    t.write("a.toy", "a").fail("fn create --env mismatched --code a.toy", "the file is not WebAssembly");
}

#[test]
fn fault_30_no_entry_of_a_zip_lands_outside_its_package() {
    let t = Tenant::new();
    let directory = marker_directory(&t);
    let marker = format!("{directory}/marker");
    let climbing = format!("{}{marker}", "../".repeat(20));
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
            assert_no_marker(&t);
        }
    }
}

#[test]
fn fault_31_a_build_command_runs_no_program() {
    let t = Tenant::new();
    t.add_toy_environment("");
    // The image has no `touch`, but the binary that runs the build can create a directory.
    let program = if CLUSTER.is_some() { "/proc/self/exe spec init --specdir" } else { "/usr/bin/touch" };
    let command = format!("--buildcmd '{program} {}/marker'", marker_directory(&t));
    let created = t.write("a.js", HELLO).attempt(&format!("fn create --code a.js {command}")).succeeded();
    assert_contains(&created.stderr, "the built-in builder has no shell");
    assert_no_marker(&t);
    t.write("b.toy", "b").run(&format!("fn create --code b.toy {command}"));
    assert_no_marker(&t);
    // The words reached the sandboxed builder, as its arguments.
    assert_contains(&t.run(&format!("pkg info --name {}", t.package_of("b"))), &format!("run 1 of {program}"));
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
