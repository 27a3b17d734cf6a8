use super::{RUNTIME, tenant};
use crate::support::{FILES, HELLO, assert_contains, cluster::create_claim, eventually};

#[test]
#[ignore = "needs the cluster"]
fn a_container_has_its_secrets_config_maps_and_volumes_and_restarts_when_one_changes() {
    let t = tenant();
    t.store("secret", "other", "key=1");
    t.store("configmap", "settings", "mode=fast");
    create_claim(&t.namespace, "data");
    // The writer goes first, because the kubelet makes a local volume writable only when it is first mounted.
    // The file is named for the namespace, since all claims share a directory.
    let note = format!("/data/{}", t.namespace);
    t.deploy("writer", FILES, "--volume data:/data");
    t.get(&format!("/writer?path={note}&text=kept")).ok();
    let flags = "--image localhost/test/app:1 --secret db:db --configmap settings --volume data:/data:ro";
    t.fail(&format!("fn create --name f --prefix /@/f {flags}"), "there is no secret \"db\"");
    t.store("secret", "db", "password=hunter2");
    t.expect_answer("/f/password", "hunter2");
    assert_eq!(t.get(&format!("/f/file?path=/configs/{}/settings/mode", t.namespace)).ok(), "fast");
    assert_eq!(t.get(&format!("/f/file?path=/secrets/{}/other/key", t.namespace)).status, 404);
    assert_eq!(t.get(&format!("/f/file?path={note}")).ok(), "kept");

    t.store("secret", "db", "password=hunter3");
    eventually("it has restarted", || t.get("/f/password").ok() == "hunter3");
    eventually("both starts are logged", || {
        t.run("fn log --name f --recordcount 0").matches("starting with ***").count() == 2
    });
}

#[test]
#[ignore = "needs the cluster"]
fn a_container_calls_its_neighbours_to_a_bounded_depth() {
    let t = tenant();
    t.write("hello.js", HELLO).run("fn create --code hello.js");
    t.publish("f", "--image localhost/test/app:1 --maxscale 1");
    assert_eq!(t.get("/f/call?name=hello").ok(), "hello");
    let looping = "module.exports = async () => { const r = await fetch('http://f.function.internal/call?name=back'); return { status: r.status }; }";
    t.write("back.js", looping).run("fn create --code back.js");
    assert_eq!(t.get("/f/call?name=back").status, 508);
}

#[test]
#[ignore = "needs the cluster"]
fn fissions_specs_for_containers_apply_and_keep_their_pool_and_limits() {
    let t = tenant();
    let specs = format!(
        "{{ apiVersion: fission.io/v1, kind: Environment, metadata: {{ name: text }}, spec: {{ version: 1, poolsize: 2, builder: {{}}, runtime: {{ image: '{RUNTIME}' }} }} }}
---
apiVersion: fission.io/v1
kind: Function
metadata: {{ name: f }}
spec:
  InvokeStrategy: {{ ExecutionStrategy: {{ ExecutorType: container, MinScale: 1, MaxScale: 1 }}, StrategyType: execution }}
  environment: {{ name: '', namespace: '' }}
  package: {{ packageref: {{ name: '', namespace: '' }} }}
  resources: {{ limits: {{ cpu: 200m }} }}
  podspec:
    containers: [{{ name: f, image: 'localhost/test/app:1', ports: [{{ containerPort: 8080, name: http-env }}], resources: {{}} }}]
    terminationGracePeriodSeconds: 360"
    );
    t.write("specs/all.yaml", specs).run("spec init");
    assert_contains(
        &t.attempt("spec apply --wait").succeeded().stderr,
        "terminationGracePeriodSeconds is not supported",
    );
    assert_contains(&t.run("fn test --name f"), "\"function\":\"f\"");
    assert_eq!(t.json("env get --name text")["spec"]["poolsize"], 2);
    assert_eq!(t.json("fn get --name f")["spec"]["resources"]["limits"]["cpu"], "200m");
    assert_eq!(t.run("spec apply"), "Everything is up to date.\n");
}
