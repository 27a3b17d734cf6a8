//! What one namespace can take from the others.

use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use serde_json::json;

use crate::support::{Gate, HELLO, Server, Tenant, answering, assert_contains, at_once, eventually, noise};

fn count(statuses: &[u16], wanted: u16) -> usize {
    statuses.iter().filter(|status| **status == wanted).count()
}

#[test]
fn quotas_of_functions_and_bytes_hold_under_requests_at_once() {
    let t = Tenant::on(Server::start("--namespace-functions 3 --namespace-storage-mib 2"));
    let create = |t: &Tenant, index: usize| {
        let spec = json!({ "environment": { "name": "nodejs" }, "package": { "packageref": { "name": "p" } } });
        t.api(
            "POST",
            "/v2/namespaces/@/functions",
            json!({ "metadata": { "name": format!("f{index}") }, "spec": spec }).to_string(),
        )
    };
    let statuses = at_once(20, |index| create(&t, index).status);
    assert_eq!((count(&statuses, 201), count(&statuses, 413)), (3, 17));
    assert_contains(&create(&t, 99).text, "--namespace-functions");
    assert_eq!(create(&t.neighbour(), 0).status, 201);
    t.run(&format!("fn delete --name {}", t.names("fn")[0]));
    assert_eq!(create(&t, 99).status, 201);

    let upload = |seed: usize| t.api("POST", "/v1/archive?namespace=@", &noise(100_000, seed as u64));
    let statuses = at_once(40, |seed| upload(seed).status);
    assert!(count(&statuses, 200) <= 20, "{statuses:?}");
    (40..70).for_each(|seed| drop(upload(seed)));
    assert_contains(&upload(70).text, "--namespace-storage-mib");
    assert_eq!(t.archives().len(), 20);

    t.write("large", noise(600_000, 1));
    let codes = at_once(6, |index| t.attempt(&format!("secret create --name s{index} --from-file large")).code);
    assert_eq!(codes.iter().filter(|code| **code == Some(0)).count(), 2);
}

#[test]
fn a_namespace_at_its_memory_evicts_its_own_instances_and_then_gets_429() {
    let (t, gate) = (Tenant::on(Server::start("--namespace-memory-mib 100")), Gate::start());
    let holding = "let count = 0; module.exports = async ({ request }) => {
        globalThis.held ??= new Uint8Array(60 << 20);
        if (request.query.hold) await fetch(process.env.GATE);
        return { status: 200, body: String(++count) };
    }";
    let other = t.neighbour();
    [(&other, "a"), (&t, "a"), (&t, "b")].iter().for_each(|(tenant, name)| tenant.deploy(name, holding, &gate.flags()));
    // An instance can be reused or evicted only once its guest has returned, which may be just after its response.
    let get = |tenant: &Tenant, path: &str| {
        let mut answer = None;
        eventually("there is room", || answer.insert(tenant.get(path)).status != 429);
        answer.unwrap().ok()
    };
    let calls = [(&other, "/a"), (&t, "/a"), (&t, "/b"), (&t, "/a"), (&other, "/a")];
    assert_eq!(calls.map(|(tenant, path)| get(tenant, path)), ["1", "1", "1", "1", "2"]);
    let one_more = || {
        let answer = t.get("/a");
        assert_eq!(answer.status, 429);
        assert_contains(&answer.text, "--namespace-memory-mib");
    };
    gate.hold(1, |_| get(&t, "/a?hold=1"), one_more);
}

#[test]
fn a_running_instance_grows_at_the_cost_of_idle_ones() {
    let t = Tenant::on(Server::start("--instance-memory-mib 128"));
    let holding = |mib: u32| {
        format!(
            "module.exports = () => ({{ status: 200, body: String((globalThis.held ??= new Uint8Array({mib} << 20)).length >> 20) }})"
        )
    };
    t.deploy("small", &holding(50), "");
    t.deploy("large", &holding(100), "");
    assert_eq!(["/small", "/large", "/small"].map(|path| t.get(path).ok()), ["50", "100", "50"]);
}

#[test]
fn one_namespaces_endless_builds_and_functions_keep_no_other_waiting() {
    let greedy = Tenant::on(Server::start("--max-builds 2"));
    greedy.add_toy_environment("--buildcmd spin");
    greedy.deploy("spin", "module.exports = () => { console.log('spinning'); for (;;); }", "--fntimeout 600");
    for index in 0..5 {
        greedy.write("a.toy", index.to_string()).run(&format!("pkg create --name p{index} --code a.toy --no-wait"));
    }
    let _callers: Vec<_> = (0..16)
        .map(|_| {
            let mut caller = std::net::TcpStream::connect(greedy.router().trim_start_matches("http://")).unwrap();
            std::io::Write::write_all(
                &mut caller,
                format!("GET /{}/spin HTTP/1.1\r\nHost: a\r\n\r\n", greedy.namespace).as_bytes(),
            )
            .unwrap();
            caller
        })
        .collect();
    eventually("all are spinning", || greedy.run("fn log --name spin").lines().count() == 16);

    let modest = greedy.neighbour();
    modest.deploy("f", HELLO, "");
    (0..50).for_each(|_| assert_eq!(modest.get("/f").ok(), "hello"));
    assert_eq!((0..5).filter(|index| greedy.run(&format!("pkg info --name p{index}")).contains("of spin")).count(), 1);
}

/// All the requests start to compute together, and the modest namespace's has twice the work of any other. If requests
/// shared the CPU equally it would finish last. Since namespaces do, it runs at least eight times as fast as the rest.
#[test]
fn a_namespace_gains_no_cpu_by_running_more_requests() {
    let (greedy, gate) = (Tenant::on(Server::start("")), Gate::start());
    let (modest, crowd) = (greedy.neighbour(), 8 * std::thread::available_parallelism().unwrap().get());
    let source = "module.exports = async ({ request }) => {
        await fetch(process.env.GATE);
        for (let left = Number(request.query.work); left > 0; left--);
        return { status: 200 };
    }";
    for tenant in [&greedy, &modest] {
        tenant.deploy("f", source, &format!("--concurrency {crowd} {}", gate.flags()));
    }
    let finished = AtomicUsize::new(0);
    let race = |index: usize| {
        let answer = if index == 0 { modest.get("/f?work=8000000") } else { greedy.get("/f?work=4000000") };
        answer.ok();
        finished.fetch_add(1, SeqCst)
    };
    let ahead = gate.hold(1 + crowd, race, || {})[0];
    assert!(ahead < crowd / 2, "{ahead} of the greedy namespace's {crowd} requests finished before the modest one");
}

#[test]
fn unpacked_packages_stay_within_the_caches_bound_and_come_back_when_called() {
    let t = Tenant::on(Server::start("--max-cache-mib 1"));
    let unpacked = || {
        fs::read_dir(t.server().data_dir().join("cache/packages").join(&t.namespace))
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .count()
    };
    for name in ["a", "b", "c"] {
        t.write("app/index.js", answering(name))
            .write("app/data", noise(700_000, 1))
            .publish(name, "--source-files app --idletimeout 0");
    }
    eventually("those not in use have gone", || unpacked() == 0);
    assert_eq!(["/a", "/b", "/c"].map(|path| t.get(path).ok()), ["a", "b", "c"]);
}
