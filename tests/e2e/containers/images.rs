use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use serde_json::json;

use super::{await_nothing_left, await_zero, pods, tenant};
use crate::support::{HELLO, Tenant, WebSocket, assert_contains, at_once, cluster::kubectl_json, eventually, noise};

const APP: &str = "--image localhost/test/app:1";

#[test]
#[ignore = "needs the cluster"]
fn an_image_is_created_routed_updated_scaled_to_zero_and_deleted() {
    let t = tenant();
    t.run(&format!("fn run-container {APP} --port 8080 --args '-a \"b $(PORT)\"' -e GREETING=$(PORT)$$ --maxmemory 64 --maxcpu 200 --mincpu 5"));
    t.run("route create --function app --prefix /@/app --method GET,POST");
    let answer = t.post("/app/a/b", "text/plain", noise(300_000, 1)).json();
    let seen = ["version", "greeting", "args", "path", "bytes", "function", "token"].map(|field| answer[field].clone());
    assert_eq!(json!(seen), json!(["1", "$(PORT)$$", ["-a", "b $(PORT)"], "/a/b", 300_000, "app", ""]));
    let pod = kubectl_json(&format!("get pod {} -n {}", answer["pod"].as_str().unwrap(), t.namespace));
    assert_eq!(pod["spec"]["containers"][1]["resources"]["limits"], json!({ "cpu": "200m", "memory": "64Mi" }));
    assert_eq!(t.get("/app/file?path=/var/run/scission/token").status, 404);
    assert_eq!(t.get("/app/file?path=/var/run/secrets").status, 404);

    let updated = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let load = scope
            .spawn(|| (0..).take_while(|_| !updated.load(SeqCst)).all(|_| t.get("/app?sleep=300ms").status == 200));
        let update = t.attempt("fn update-container --name app --image localhost/test/app:2 --idletimeout 2");
        let version = t.get("/app").json()["version"].clone();
        updated.store(true, SeqCst);
        update.succeeded();
        assert_eq!((version, load.join().unwrap()), (json!("2"), true));
    });

    await_zero(&t);
    assert_contains(&t.run("fn log --name app --recordcount 0"), "asked for /a/b");
    assert_eq!(at_once(50, |_| t.get("/app").status), [200; 50]);
    t.run("fn delete --name app");
    await_nothing_left(&t);
}

#[test]
#[ignore = "needs the cluster"]
fn pods_follow_the_requests_between_minscale_and_maxscale() {
    let t = tenant();
    t.publish("f", &format!("{APP} --minscale 1 --maxscale 3 --requestsperpod 2 --idletimeout 2"));
    let spread = AtomicBool::new(false);
    let keep_asking = |_| {
        let mut seen = HashSet::new();
        for _ in (0..300).take_while(|_| !spread.load(SeqCst)) {
            seen.insert(t.get("/f?sleep=300ms").json()["pod"].as_str().unwrap().to_owned());
            spread.fetch_or(seen.len() == 3, SeqCst);
        }
    };
    at_once(12, keep_asking);
    assert_eq!((spread.load(SeqCst), pods(&t, "function").len()), (true, 3));
    eventually("one pod is left", || t.get("/f").status == 200 && pods(&t, "function").len() == 1);
    let last = pods(&t, "function");
    // The last pod must outlast its idle timeout. There is no event to wait for, and a longer pause does no harm.
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!(pods(&t, "function"), last);
}

#[test]
#[ignore = "needs the cluster"]
fn a_websocket_passes_through_and_keeps_its_pod() {
    let t = tenant();
    t.publish("f", &format!("{APP} --idletimeout 1 --fntimeout 1"));
    await_zero(&t);
    let mut socket = WebSocket::connect(&t.url("/f/socket"));
    let before = pods(&t, "function");
    // The socket must outlast both timeouts. There is no event to wait for, and a longer pause does no harm.
    for pause in [0, 5] {
        std::thread::sleep(std::time::Duration::from_secs(pause));
        assert_eq!(socket.ask("hi"), "hi");
    }
    assert_eq!(pods(&t, "function"), before);
    assert_eq!(t.get("/f?sleep=20s").status, 504);
    drop(socket);
    await_zero(&t);
}

#[test]
#[ignore = "needs the cluster"]
fn a_failed_pull_a_crash_loop_and_a_wrong_port_are_named_and_the_last_good_image_serves() {
    let t = tenant();
    t.fail(
        "fn create --name f --image localhost/test/absent:1 --prefix /@/f",
        "localhost/test/absent:1 cannot be pulled",
    );
    assert_contains(&t.run("fn get --name f"), "cannot be pulled");
    assert_eq!(t.get("/f").status, 500);
    t.run(&format!("fn update --name f {APP}"));
    let printed = t.fail("fn update --name f -e CRASH=no-database", "keeps exiting, with code 1");
    assert_contains(&printed, "no-database");
    t.fail("fn update --name f --unset-env-var CRASH -e LISTEN=3000", "listens on port 3000, not 8888");
    t.fail("fn update --name f --unset-env-var LISTEN --command /absent", "cannot start; check its command");
    assert_eq!(t.get("/f").json()["version"], "1");

    t.fail("fn update --name f --port 8880", "sidecar");
    t.fail("fn update --name f --allow-host example.com", "NetworkPolicy");
    t.write("f.js", HELLO).fail("fn update --code f.js", "is an image, and takes no code");
    t.run("fn delete --name f");
    await_nothing_left(&t);
}

#[test]
#[ignore = "needs the cluster"]
fn a_container_that_starts_to_crash_later_shows_in_the_status_until_it_recovers() {
    let t = tenant();
    t.publish("f", APP);
    assert_eq!(t.get("/f/exit").status, 500);
    assert_eq!(t.get("/f").status, 200);
    assert_eq!(t.get("/f/exit").status, 500);
    eventually("the status says so", || t.run("fn get --name f").contains("keeps exiting, with code 3"));
    eventually("it recovers", || t.json("fn get --name f")["status"]["conditions"][0]["status"] == "True");
    assert_eq!(t.get("/f").status, 200);
}

#[test]
#[ignore = "needs the cluster"]
fn the_operator_and_pod_security_can_each_keep_containers_out_of_a_namespace() {
    let t = Tenant::for_containers(Some("no-containers"));
    for line in [
        &format!("fn create {APP}"),
        "env create --name e --image localhost/test/runtime:1",
        "env create --name e --image wasm --builder localhost/test/plain-builder:1",
    ] {
        t.fail(line, "containers are switched off in namespace no-containers");
    }
    let function = json!({
        "apiVersion": "scission.io/v1", "kind": "Function", "metadata": { "name": "f", "namespace": t.namespace },
        "spec": { "podspec": { "containers": [{ "image": "localhost/test/app:1" }] } },
    });
    crate::support::cluster::try_kubectl("create -f -", &function.to_string()).succeeded();
    eventually("it is refused", || t.run("fn get --name f").contains("switched off"));
    await_nothing_left(&t);

    Tenant::new().fail(&format!("fn create {APP}"), "violates PodSecurity");
}
