use std::{fs, io::Write, net::TcpStream};

use crate::support::{
    GATED, Gate, HELLO, Loopback, Server, Tenant, answering, assert_contains, eventually, guest, noise, request, zips,
};

#[test]
fn without_storage_small_functions_run_and_large_ones_name_storage() {
    let t = Tenant::on(Server::start("--no-storage"));
    t.deploy("f", HELLO, "");
    t.server_mut().restart(|data| fs::remove_dir_all(data.join("cache/packages")).unwrap());
    assert_eq!(t.get("/f").ok(), "hello");

    t.write("large.js", format!("//{}", "x".repeat(600_000))).fail("fn create --code large.js", "needs storage");
    // Its output holds it twice: as source, and within the bytecode.
    let digits: String = noise(400_000, 6).iter().map(|byte| char::from(b'0' + byte % 43)).collect();
    t.write("grows.js", format!("module.exports = () => '{digits}'"))
        .fail("fn create --code grows.js", "the build's output: the archive needs storage");
    t.run("fn delete --name grows");
    assert_contains(&t.run("storage gc"), "removed 1 packages");
}

#[test]
fn hosts_and_catch_alls_are_for_granted_namespaces() {
    let t = Tenant::on(Server::start("--grant-hosts trusted"));
    for (name, namespace, route) in
        [("rest", "default", "--prefix /"), ("host", "trusted", "--url /x --host API.example.com")]
    {
        t.write("f.js", answering(name)).run(&format!("fn create -n {namespace} --code f.js {route}"));
    }
    let get = |host: &str, path: &str| request("GET", &format!("{}{path}", t.router()), &[("host", host)], ()).unwrap();
    assert_eq!((get("api.example.com:8888", "/x").ok(), get("other", "/x").ok()), ("host".into(), "rest".into()));
    assert_eq!(get("api.example.com", "/y").status, 404);
    t.fail("route create -n default --function f --url /y --host api.example.com", "belongs to another namespace");
    assert_eq!(t.run("route list -A").lines().count(), 3);
}

#[test]
fn the_operators_limits_are_named_when_they_are_passed() {
    let t = Tenant::on(Server::start(
        "--max-archive-mib 1 --max-unzipped-mib 2 --max-archive-entries 3 --build-memory-mib 64 --default-maxmemory 1",
    ));
    t.write("large.js", noise(2 << 20, 7)).fail("fn create --code large.js", "--max-archive-mib");
    t.write("bomb.zip", zips::plain(&[("a.js", &vec![b' '; 3 << 20])]))
        .fail("fn create --code bomb.zip", "--max-unzipped-mib");
    t.write("many.zip", zips::plain(&["a.js", "b", "c", "d"].map(|name| (name, &b""[..]))))
        .fail("fn create --code many.zip", "--max-archive-entries");
    t.write("a.js", HELLO).fail("fn create --code a.js", "memory limit of 1 MiB");
    t.add_toy_environment("--buildcmd hog");
    t.write("b.toy", "").fail("fn create --code b.toy", "--build-memory-mib");
}

#[test]
fn a_full_worker_evicts_idle_instances_and_then_refuses() {
    let t = Tenant::on(Server::start("--max-instances 2"));
    let names = ["a", "b", "c", "d"];
    names.iter().for_each(|name| t.deploy(name, &answering(name), ""));
    assert_eq!(names.map(|name| t.get(&format!("/{name}")).ok()), names);

    let gate = Gate::start();
    t.deploy("slow", GATED, &gate.flags());
    let one_more = || assert_eq!(t.get("/slow").status, 429);
    assert_eq!(gate.hold(2, |_| t.get("/slow?hold=1").status, one_more), [200, 200]);
}

#[test]
fn fault_26_a_function_that_timed_out_no_longer_runs_and_the_servers_log_has_the_cause() {
    let t = Tenant::on(Server::start(""));
    t.deploy("f", "module.exports = () => { for (;;); }", "--fntimeout 1");
    let answer = t.get("/f");
    eventually("its instance is gone", || t.server().metric("scission_instances ") == 0);
    let log = t.server().process.output();
    assert_contains(
        log.lines().find(|line| line.contains(answer.header("x-fission-request-id"))).unwrap(),
        "time limit of 1 s",
    );
}

#[test]
fn the_servers_log_says_why_a_function_has_nothing_to_serve() {
    let t = Tenant::on(Server::start(""));
    t.write("f.js", "throw new Error('at load')").fail("fn create --code f.js --url /@/f", "at load");
    let (answer, log) = (t.get("/f"), t.server().process.output());
    assert_eq!((answer.status, answer.text.contains("at load")), (500, false));
    assert_contains(
        log.lines().find(|line| line.contains(answer.header("x-fission-request-id"))).unwrap(),
        "f.js:1:7: Error: at load",
    );
}

#[test]
fn a_function_reaches_only_the_hosts_that_it_was_granted() {
    let t = Tenant::on(Server::start(""));
    let authority = Loopback::serving(Vec::new()).authority;
    t.publish("f", &format!("--code {}", guest("component")));
    for (allowed, expected) in [
        ("''", "HttpRequestDenied"),
        ("127.0.0.1:1", "HttpRequestDenied"),
        ("*", "DestinationIpProhibited"),
        (&authority, "status 200"),
    ] {
        t.run(&format!("fn update --name f --allow-host {allowed}"));
        assert_contains(&t.get(&format!("/f?get={authority}")).ok(), expected);
    }
    assert_contains(&t.run("fn log --name f"), &format!("grant it with --allow-host {authority}"));
}

#[test]
fn fault_19_collection_spares_an_upload_in_progress() {
    let t = Tenant::on(Server::start(""));
    let mut upload = TcpStream::connect(t.api_url("").replace("http://", "")).unwrap();
    let head = format!(
        "POST /v1/archive?namespace={} HTTP/1.1\r\nHost: t\r\nAuthorization: {}\r\nContent-Length: 10",
        t.namespace,
        t.authorization()
    );
    write!(upload, "{head}\r\n\r\nfirst").unwrap();
    t.run("storage gc --grace 0");
    write!(upload, "other").unwrap();
    eventually("it arrives whole", || t.archives() == [scission_model::Digest::of("firstother").to_string()]);
}

#[test]
fn the_charts_definitions_are_those_of_the_types() {
    let generated = crate::support::Outcome::of(
        std::process::Command::new(env!("CARGO_BIN_EXE_scission")).args(["internal", "crds"]),
    )
    .succeeded()
    .stdout;
    let committed = fs::read_to_string(crate::support::repository().join("deploy/chart/crds/scission.yaml")).unwrap();
    assert!(generated == committed, "run `scission internal crds > deploy/chart/crds/scission.yaml`");
}

#[test]
fn containers_are_refused_at_create_since_they_need_kubernetes() {
    let t = Tenant::new();
    for line in [
        "fn run-container --image acme/app:1 --port 80",
        "fn create --name f --image acme/app:1",
        "env create --name e --image acme/ruby --version 1",
        "env create --name e --image fission/node-env --container",
        "env create --name e --image wasm --builder acme/rust",
    ] {
        t.fail(line, "containers need Kubernetes");
    }
    assert_eq!((t.names("fn").len(), t.names("env")), (0, t.neighbour().names("env")));
}
