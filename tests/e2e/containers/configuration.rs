use super::{RUNTIME, tenant};
use crate::support::{
    FILES, HELLO, assert_contains,
    cluster::{create_claim, kubectl},
    eventually,
};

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
fn an_images_variables_come_from_a_secret_whose_change_replaces_its_pods() {
    let t = tenant();
    t.store("secret", "db", "GREETING=hunter2 --from-literal PORT=1");
    t.store("configmap", "app", "other=1");
    let flags = "--image localhost/test/app:1 --env-from-secret db --env-from-configmap app/version:VERSION";
    t.fail(&format!("fn run-container --name f --prefix /@/f {flags}"), "config map \"app\" has no key \"version\"");
    t.store("configmap", "app", "version=$(GREETING)");
    eventually("it loads by itself", || t.get("/f").status == 200);
    let answer = t.get("/f/hunter2").json();
    assert_eq!([&answer["greeting"], &answer["version"]], ["hunter2", "$(GREETING)"]);
    eventually("PORT gets a warning", || t.run("fn get --name f").contains("does not set PORT"));
    eventually("its log is masked", || t.run("fn log --name f").contains("asked for /***"));

    t.store("secret", "db", "GREETING=hunter3");
    eventually("a new pod answers, and no request fails meanwhile", || t.get("/f").ok().contains("hunter3"));
    let objects = kubectl(&format!("get deployments,pods,revisions,functions -n {} -o json", t.namespace));
    assert!(objects.contains("secretKeyRef") && !objects.contains("hunter"), "{objects}");

    let printed = t.fail("fn update --name f --env-from-secret db/GREETING:CRASH", "keeps exiting");
    assert!(printed.contains("***") && !printed.contains("hunter"), "{printed}");
}

#[test]
#[ignore = "needs the cluster"]
fn a_secrets_variable_overrides_that_of_a_container_environment() {
    let t = tenant();
    t.run(&format!("env create --name text --image {RUNTIME} --version 1 --runtime-env GREETING=all"));
    t.store("secret", "db", "GREETING=hunter2");
    t.write("f.txt", "one").publish("f", "--env text --code f.txt --env-from-secret db");
    assert_eq!(t.get("/f").header("x-greeting"), "hunter2");
    t.store("secret", "db", "GREETING=hunter3");
    eventually("a new pod answers, and no request fails meanwhile", || {
        let answer = t.get("/f");
        assert_eq!(answer.text, "one");
        answer.header("x-greeting") == "hunter3"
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
