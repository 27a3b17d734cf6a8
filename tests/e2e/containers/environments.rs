use super::{RUNTIME, await_nothing_left, await_zero, pods, tenant};
use crate::support::{Tenant, assert_contains, at_once, cluster::kubectl, eventually, noise, zips};

fn await_spare(t: &Tenant) -> String {
    eventually("the pool is full", || pods(t, "spare").len() == 1);
    pods(t, "spare").remove(0)
}

fn own_deployments(t: &Tenant) -> String {
    kubectl(&format!("get deployments -n {} -l scission.io/role=function -o name", t.namespace))
}

#[test]
#[ignore = "needs the cluster"]
fn version_1_takes_a_pod_from_its_pool_which_refills() {
    let t = tenant();
    t.run(&format!("env create --name text --image {RUNTIME} --version 1 --file-extensions txt"));
    t.write("f.txt", "one").publish("f", "--code f.txt --idletimeout 2");
    assert_eq!(t.get("/f").ok(), "one");

    await_zero(&t);
    let spare = await_spare(&t);
    let answers = at_once(50, |_| t.get("/f"));
    assert!(
        answers.iter().all(|answer| answer.text == "one")
            && answers.iter().any(|answer| answer.header("x-pod") == spare)
    );
    assert_ne!(await_spare(&t), spare);
    assert_eq!(t.post("/f/specialize", "text/plain", "").status, 404);
    eventually("its log is read", || t.run("fn log --name f").contains("loaded /userfunc/user"));

    t.write("f.txt", "two").run("fn update --code f.txt");
    assert_eq!(t.get("/f").ok(), "two");
    let printed = t.write("f.txt", "broken").fail("fn update --code f.txt", "the code is broken");
    assert_contains(&printed, "traceback: line 1");
    assert_eq!(t.get("/f").ok(), "two");
    // A container that restarts has lost its function.
    assert_eq!(t.get("/f/exit").status, 500);
    assert_eq!(t.get("/f").ok(), "two");

    t.run("fn delete --name f");
    t.run("env delete --name text");
    await_nothing_left(&t);
}

#[test]
#[ignore = "needs the cluster"]
fn version_2_gets_its_package_unzipped_and_own_limits_get_a_deployment() {
    let t = tenant();
    t.run(&format!("env create --name text --image {RUNTIME} --version 2 --runtime-env GREETING=all"));
    t.write("app/a.txt", "a").write("app/deep/b.txt", "b").write("app/large", noise(700_000, 1));
    t.run("pkg create --name app --env text --deployment-package app");
    let spare = await_spare(&t);
    t.publish("pooled", "--pkg app --entrypoint a.txt --idletimeout 2");
    let answer = t.get("/pooled");
    assert_eq!((&*answer.text, answer.header("x-greeting"), &*own_deployments(&t)), ("a", "all", ""));
    assert_eq!(answer.header("x-pod"), spare);

    t.publish("own", "--pkg app --entrypoint deep/b.txt --maxmemory 48 -e GREETING=own --idletimeout 2");
    let answer = t.get("/own");
    assert_eq!((&*answer.text, answer.header("x-greeting")), ("b", "own"));
    assert_contains(&own_deployments(&t), "scission-function-own-");
    assert_eq!(t.get("/own/exit").status, 500);
    assert_eq!(t.get("/own").ok(), "b");
    t.run("fn update --name own --entrypoint a.txt");
    assert_eq!(t.get("/own").ok(), "a");
    t.fail("fn update --name own --entrypoint absent.txt", "/userfunc/deployarchive/absent.txt: no such file");

    await_zero(&t);
    assert_eq!((t.get("/own").ok(), t.get("/pooled").ok()), ("a".into(), "a".into()));
    ["fn delete --name own", "fn delete --name pooled", "env delete --name text"]
        .iter()
        .for_each(|line| drop(t.run(line)));
    await_nothing_left(&t);
}

#[test]
#[ignore = "needs the cluster"]
fn fault_5_with_keeparchive_the_runtime_sees_identical_bytes() {
    let t = tenant();
    t.run(&format!("env create --name jvm --image {RUNTIME} --keeparchive"));
    let jar = zips::plain(&[("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\n"), ("A.class", &noise(1000, 1))]);
    t.write("app.jar", &jar).publish("f", "--env jvm --deploy app.jar");
    assert_eq!(t.get("/f").bytes, jar);
}

#[test]
#[ignore = "needs the cluster"]
fn a_bad_image_fails_the_environment_and_its_functions_keep_the_last_good_one() {
    let t = tenant();
    t.run("env create --name node --image localhost/fission/node-env:1 --container");
    t.write("f.js", "not run as JavaScript").publish("f", "--env node --code f.js --idletimeout 1");
    t.fail("env update --name node --image localhost/test/absent:1", "cannot be pulled");
    await_zero(&t);
    assert_eq!(t.get("/f").ok(), "not run as JavaScript");
    t.fail(
        "env create --name app --image localhost/test/app:1 --runtime-env LISTEN=3000",
        "listens on port 3000, not 8888",
    );
}
