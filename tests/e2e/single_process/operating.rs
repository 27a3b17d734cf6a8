//! Secrets, volumes, timers, logs and metrics, where they need the server's own flags or a restart.

use std::{fs, process::Command, time::Duration};

use serde_json::Value;

use crate::support::{FILES, HELLO, Outcome, Server, Tenant, assert_contains, eventually, noise, request};

#[test]
fn a_secret_is_written_but_never_read_back() {
    let t = Tenant::new();
    t.write("ca.pem", "PEM\r\n")
        .run("secret create --name s --from-literal a=hunter2=x --from-literal gone=1 --from-file ca.pem");
    t.deploy("f", FILES, "--secret s:s");
    t.run("secret update --name s --from-file b=ca.pem --remove gone");
    t.server_mut().restart(|_| {});
    assert_eq!(
        ["a", "b", "ca.pem", "gone"].map(|key| t.get(&format!("/f?path=/secrets/s/{key}")).text),
        ["hunter2=x", "PEM\r\n", "PEM\r\n", "ENOENT"]
    );

    let stored = t.api("GET", "/v2/namespaces/@/secrets/s", ());
    assert_eq!(stored.json()["spec"]["data"], serde_json::json!({ "a": null, "b": null, "ca.pem": null }));
    let put_back = t.api("PUT", "/v2/namespaces/@/secrets/s", &*stored.text).ok();
    assert_eq!(t.get("/f?path=/secrets/s/a").ok(), "hunter2=x");
    t.fail("secret delete --name s", "is used by these functions: f");
    let listed = t.run("secret list -A -o yaml") + &t.run("secret get --name s");
    let deleted = t.api("DELETE", "/v2/namespaces/@/secrets/s?force=true", ()).ok();
    let shown = [listed, put_back, deleted, t.server().process.output()].concat();
    assert!(!shown.contains("hunter") && !shown.contains("aHVudGVy"), "{shown}");
    eventually("a deleted secret can no longer be read", || t.get("/f?path=/secrets/s/a").status == 500);

    t.fail("secret create --name t --from-literal ../a=1", "is not a key");
    t.write("large", noise(2 << 20, 1)).fail("secret create --name t --from-file large", "at most 1 MiB");
    t.run("configmap create --name c --from-literal mode=fast");
    assert_contains(&t.run("configmap get --name c"), "mode:\nfast");
}

#[test]
fn a_function_mounts_only_the_directories_that_the_operator_allows_its_namespace() {
    let outside = tempfile::tempdir().unwrap();
    let directory = outside.path().join("data");
    fs::create_dir(&directory).unwrap();
    fs::write(outside.path().join("private"), "private").unwrap();
    std::os::unix::fs::symlink("../private", directory.join("link")).unwrap();
    let mut t = Tenant::on(Server::start(&format!("--volume a/data={0} --volume a/fixed={0}:ro", directory.display())));
    t.write("f.js", FILES).fail("fn create --code f.js --volume data:/data", "serve --volume");

    t.namespace = "a".into();
    t.fail("fn create --code f.js --name refused --volume fixed:/data", "read-only; mount it with :ro");
    t.fail("fn create --code f.js --volume data:/tmp/a", "overlaps /tmp");
    t.deploy("f", FILES, "--onceonly --volume data:/mnt/data --volume fixed:/fixed:ro");
    t.get("/f?path=/mnt/data/note&text=kept").ok();
    assert_eq!([t.get("/f?path=/fixed/note").ok(), fs::read_to_string(directory.join("note")).unwrap()], ["kept"; 2]);
    for refused in ["/fixed/note&text=x", "/mnt/data/link", "/mnt/data/../private"] {
        assert_eq!(t.get(&format!("/f?path={refused}")).status, 404, "{refused}");
    }
    let server = t.server();
    Outcome::of(server.serve_command().arg(format!("--volume=all={}", server.data_dir().display())))
        .failed_with("overlaps the data directory");
}

#[test]
fn ticks_while_the_server_is_down_are_recorded_as_missed() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    t.run("timer create --function f --cron '@every 1s'");
    // Ticks must pass while the server is down. A longer pause only misses more of them.
    t.server_mut().restart(|_| std::thread::sleep(Duration::from_secs(4)));
    eventually("they are counted", || t.json("timer get --name f")["status"]["missed"].as_u64() >= Some(2));
    assert_contains(&t.run("timer list"), "missed");
}

#[test]
fn metrics_count_what_happens_and_name_no_tenant() {
    let t = Tenant::on(Server::start("--log-format json"));
    t.deploy("hog", "module.exports = ({ request }) => ({ status: 200, body: String(new Uint8Array(request.query.mib << 20).length) })", "--maxmemory 16");
    assert_eq!(["/hog?mib=1", "/hog?mib=64", "/absent"].map(|path| t.get(path).status), [200, 500, 404]);
    let server = t.server();
    for (name, expected) in [
        ("scission_responses_total", 3),
        ("scission_request_duration_seconds_bucket{le=\"+Inf\"}", 3),
        ("scission_faults_total{reason=\"NoRoute\"}", 1),
        ("scission_limits_hit_total{limit=\"memory\"}", 1),
        ("scission_cold_start_duration_seconds_count", 2),
        ("scission_snapshot_resumes_total", 1),
        ("scission_builds_total{result=\"succeeded\"}", 1),
        ("scission_build_duration_seconds_count", 1),
    ] {
        assert_eq!(server.metric(name), expected, "{name}");
    }
    t.get("/hog?mib=1").ok();
    eventually("its memory shows", || server.metric("scission_instance_memory_bytes") > 0);
    let metrics = request("GET", &format!("{}/metrics", server.api), &[], ()).unwrap().ok();
    assert!(!metrics.contains("hog") && !metrics.contains(&t.namespace));

    let log: Vec<Value> = server.process.output().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(log.iter().any(|line| line["status"] == 500 && line["function"] == format!("{}/hog", t.namespace)));
}

#[test]
fn check_fails_when_storage_is_broken_or_the_server_is_down() {
    let t = Tenant::new();
    let storage = t.server().data_dir().join("storage");
    fs::remove_dir_all(&storage).unwrap();
    fs::write(&storage, "").unwrap();
    assert_contains(&t.attempt("check").failed_with("does not work").stdout, "storage failed");
    t.server_mut().process.kill();
    assert_contains(&t.attempt("check").failed_with("does not work").stdout, "is the server running?");
}

#[test]
fn bash_completes_a_command() {
    let t = Tenant::new();
    t.write("completion", t.run("completion bash"));
    let script =
        "source completion; COMP_WORDS=(scission fn roll); COMP_CWORD=2; _scission scission roll fn; echo $COMPREPLY";
    assert_eq!(Outcome::of(Command::new("bash").args(["-c", script]).current_dir(t.path(""))).stdout, "rollback\n");
}
