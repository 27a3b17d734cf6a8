use serde_json::json;

use super::{name_of, ready_pods, workers_of};
use crate::support::{
    FILES, HELLO, Tenant, assert_contains,
    cluster::{create_claim, kubectl, kubectl_json},
    eventually,
};

#[test]
#[ignore = "needs the cluster"]
fn a_function_with_a_volume_gets_its_own_worker_and_its_files_outlast_that() {
    let t = Tenant::new();
    t.deploy("plain", FILES, "");
    t.write("f.js", FILES)
        .fail("fn create --code f.js --volume data:/data --prefix /@/f", "no PersistentVolumeClaim \"data\"");
    create_claim(&t.namespace, "data");
    eventually("its pod runs", || ready_pods(&t, "worker").len() == 2);
    t.run("fn update --name f");
    t.get("/f?path=/data/note&text=kept").ok();
    assert_eq!(t.get("/plain?path=/volumes/data/note").status, 404);
    let own = workers_of(&t, "f").remove(0);
    assert_ne!(name_of(&own), name_of(&workers_of(&t, "plain")[0]));

    t.run("fn update --name f --volume data:/data:ro");
    assert_eq!((t.get("/f?path=/data/note").ok(), t.get("/f?path=/data/note&text=x").status), ("kept".into(), 404));
    t.run("fn delete --name f");
    eventually("its workers have gone", || ready_pods(&t, "worker").len() == 1);
}

#[test]
#[ignore = "needs the cluster"]
fn a_log_has_the_lines_of_every_worker() {
    let t = Tenant::new();
    t.run("env create --name nodejs --image nodejs --poolsize 2");
    t.deploy(
        "f",
        "module.exports = ({ request }) => { console.log('asked', request.query.n); return { status: 200 }; }",
        "",
    );
    eventually("there are two workers", || ready_pods(&t, "worker").len() == 2);
    t.get("/f?n=first").ok();
    // Routers follow these annotations, and poolmgr soon puts them back.
    let placed = workers_of(&t, "f").remove(0);
    let other = ready_pods(&t, "worker").into_iter().find(|pod| name_of(pod) != name_of(&placed)).unwrap();
    eventually("the other worker has answered", || {
        kubectl(&format!("annotate pod {} -n {} --overwrite scission.io/functions=f", name_of(&other), t.namespace));
        (0..8).for_each(|_| drop(t.get("/f?n=later").ok()));
        let url = format!("http://{}:8880/metrics", other["status"]["podIP"].as_str().unwrap());
        !crate::support::request("GET", &url, &[], ()).unwrap().ok().contains("instance_starts_total 0")
    });
    let requests = t.json("fn describe --name f")["activity"]["requests"].clone();
    assert_eq!(json!(t.run("fn log --name f --recordcount 0").matches("asked").count()), requests);
}

#[test]
#[ignore = "needs the cluster"]
fn a_pod_that_cannot_prove_its_namespace_gets_no_secret_and_calls_no_function() {
    let t = Tenant::new();
    t.store("secret", "db", "password=hunter2");
    t.deploy("f", HELLO, "--secret db");
    t.fail("secret list", "kubectl create secret");
    assert_eq!(t.api("GET", "/v2/namespaces/@/secrets/db", ()).status, 404);
    for (role, path) in [("poolmgr", "/configuration"), ("router", "/fission-function/f")] {
        let pods = kubectl_json(&format!("get pods -n scission -l scission.io/role={role}"));
        let url = format!("http://{}:8880{path}", pods["items"][0]["status"]["podIP"].as_str().unwrap());
        let proof = format!("{}:guess", t.namespace);
        let answer = crate::support::request(
            "POST",
            &url,
            &[("x-scission-caller", &proof)],
            r#"{"secrets":["db"],"configmaps":[]}"#,
        );
        assert_eq!(answer.unwrap().status, 401);
    }
    assert_contains(&t.run("check"), "2 of 2 pods are ready");
}
