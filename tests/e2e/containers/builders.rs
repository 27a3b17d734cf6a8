use super::{RUNTIME, await_nothing_left, pods, tenant};
use crate::support::{Tenant, assert_contains, at_once, eventually, guest};

const PLAIN: &str = "localhost/test/plain-builder:1";

fn build_log(t: &Tenant) -> String {
    t.run(&format!("pkg info --name {}", t.package_of("f")))
}

/// Returns the first build's log.
fn life_of_a_builder(t: &Tenant, image: &str) -> String {
    t.run(&format!(
        "env create --name text --image {RUNTIME} --builder {image} --builder-env NOTE=! --file-extensions txt"
    ));
    t.write("app/a.txt", "a").write("app/b.txt", "b").publish("f", "--source-files app --entrypoint b.txt");
    assert_eq!(t.get("/f").ok(), "B");
    let log = build_log(t);
    assert_contains(&log, &format!("building in {}!", pods(t, "container-builder")[0]));

    t.write("app/b.txt", "typo").fail("fn update --name f --source-files app", "b.txt:1: cannot compile this");
    t.write("app/b.txt", "broken").fail("fn update --name f --source-files app", "the code is broken");
    assert_eq!(t.get("/f").ok(), "B");
    eventually("the builder has no pod", || pods(t, "container-builder").is_empty());
    t.write("app/b.txt", "mended").run("fn update --name f --source-files app");
    assert_eq!(t.get("/f").ok(), "MENDED");

    t.run("fn delete --name f");
    t.run("env delete --name text");
    await_nothing_left(t);
    log
}

#[test]
#[ignore = "needs the cluster"]
fn a_plain_image_that_holds_only_the_command_builds() {
    life_of_a_builder(&tenant(), PLAIN);
}

#[test]
#[ignore = "needs the cluster"]
fn an_image_with_fissions_server_builds_through_it() {
    assert_contains(&life_of_a_builder(&tenant(), "localhost/test/fission-builder:1"), "through the server");
}

#[test]
#[ignore = "needs the cluster"]
fn namespaces_share_no_builder_and_a_wasi_runtime_can_serve_what_a_container_built() {
    let logs = at_once(2, |_| {
        let t = tenant();
        t.run(&format!("env create --name toy --runtime {} --builder {PLAIN}", guest("loader")));
        t.write("a.toy", "a").publish("f", "--env toy --code a.toy");
        assert_eq!(t.get("/f").ok(), "A");
        let own = pods(&t, "container-builder").remove(0);
        assert_contains(&build_log(&t), &own);
        own
    });
    assert_ne!(logs[0], logs[1]);
}

#[test]
#[ignore = "needs the cluster"]
fn a_builds_faults_are_named_and_it_cannot_publish_the_fetchers_token() {
    let t = tenant();
    t.run(&format!("env create --name text --image {RUNTIME} --builder {PLAIN}"));
    t.write("a.txt", "a").run("pkg create --name p --env text --code a.txt --buildcmd 'build forever' --no-wait");
    eventually("its log shows as it goes", || t.run("pkg info --name p").contains("building in"));
    t.fail("pkg update --name p --buildcmd 'build link'", "cannot read $DEPLOY_PKG");
    t.fail("pkg update --name p --buildcmd 'build nothing'", "wrote no file into $DEPLOY_PKG");
    t.fail("pkg update --name p --buildcmd 'make; id'", "cannot run \"make;\"");
    t.run("pkg update --name p --buildcmd 'build file'");
    assert_eq!(t.run("pkg getdeploy --name p"), "one file");
    t.run("env update --name text --builder localhost/test/absent:1");
    t.fail("pkg rebuild --name p", "cannot be pulled");
}
