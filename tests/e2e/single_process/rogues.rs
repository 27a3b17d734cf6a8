//! Guests that misbehave. Each is stopped with a message that names the limit, and the server goes on.

use std::fs;

use crate::support::{HELLO, Loopback, Server, Tenant, assert_contains, at_once, eventually, guest, modules};

const LIMITS: &str = "--max-tmp-mib 8 --build-disk-mib 8 --build-memory-mib 32";
/// The order, and what it runs into.
const STOPPED: [(&str, &str); 9] = [
    ("recurse", "overflowed its stack"),
    ("memory", "memory limit of 32 MiB"),
    ("handles", "limit of 2048 open files"),
    ("files", "limit of 2048 open files"),
    ("fill", "disk limit of 8 MiB"),
    ("fill-nameless", "disk limit of 8 MiB"),
    ("fill-sparsely", "disk limit of 8 MiB"),
    ("litter", "disk limit of 8 MiB"),
    ("nest", "disk limit of 8 MiB"),
];
const LEADS_OUT: &str = "leads out of the directories";
/// From a directory in `cache/scratch`, and from one within that.
const WAYS_OUT: [&str; 2] = ["../../../admin-token", "../../../../admin-token"];

fn assert_unharmed(t: &Tenant) {
    t.deploy("bystander", HELLO, "");
    assert_eq!(t.get("/bystander").ok(), "hello");
    let scratch = t.server().data_dir().join("cache/scratch");
    eventually("only the bystander's files are left", || walkdir::WalkDir::new(&scratch).into_iter().count() <= 2);
}

#[test]
fn a_function_is_stopped_at_each_limit() {
    let t = Tenant::on(Server::start(LIMITS));
    t.publish("f", &format!("--code {} --maxmemory 32 --onceonly", guest("rogue")));
    let try_order = |order: &str| {
        let answer = t.get(&format!("/f?{order}"));
        (answer.status, t.run(&format!("fn log --name f --request-id {}", answer.header("x-fission-request-id"))))
    };
    for (order, limit) in STOPPED {
        let (status, log) = try_order(order);
        assert_eq!(status, 500, "{order}");
        assert_contains(&log, limit);
    }
    assert_eq!(try_order("churn").0, 200);
    for order in [format!("link={}", WAYS_OUT[0]), format!("read=/tmp/{}", WAYS_OUT[0])] {
        let log = try_order(&order).1;
        assert!(log.contains(LEADS_OUT) && !log.contains(&t.server().token), "{log}");
    }
    assert_contains(
        &try_order(&format!("call={}", Loopback::serving(Vec::new()).authority)).1,
        "grant it with --allow-host",
    );
    try_order("flood");
    let log = t.run("fn log --name f --recordcount 0");
    assert!(log.lines().next().unwrap().contains("keeps its newest 256 KiB") && log.len() < 512 * 1024);

    t.run("fn update --name f --fntimeout 1");
    for order in ["spin", "sleep", "poll"] {
        assert_contains(&try_order(order).1, "time limit of 1 s; raise it with --fntimeout");
    }
    t.write("table.wasm", modules::growing_its_table()).run("fn create --code table.wasm --onceonly");
    t.fail("fn test --name table", "limit of 500000 elements");
    assert_unharmed(&t);
}

fn with_rogue_builder(flags: &str) -> Tenant {
    let t = Tenant::on(Server::start(flags));
    t.run(&format!("env create --name rogue --runtime wasm --builder {}", guest("rogue")));
    t.write("a.txt", "a").fail("pkg create --name p --env rogue --code a.txt", "wrote no file");
    t
}

#[test]
fn a_builder_is_stopped_at_each_limit() {
    let t = with_rogue_builder(LIMITS);
    let try_order = |order: &str, part: &str| t.fail(&format!("pkg update --name p --buildcmd '{order}'"), part);
    STOPPED.iter().for_each(|(order, limit)| drop(try_order(order, limit)));
    try_order("churn", "unharmed");
    assert!(!try_order(&format!("link {}", WAYS_OUT[1]), "which is outside the package").contains(&t.server().token));
    assert!(!try_order(&format!("read /tmp/{}", WAYS_OUT[1]), LEADS_OUT).contains(&t.server().token));
    try_order(
        &format!("call {}", Loopback::serving(Vec::new()).authority),
        "a builder may only read from the operator's --registry",
    );
    try_order("flood", "--build-log-kib");
    t.write("table.wasm", modules::growing_its_table()).run("env update --name rogue --builder table.wasm");
    t.fail("pkg rebuild --name p", "limit of 500000 elements");
    assert_unharmed(&t);
}

#[test]
fn a_builder_that_never_ends_is_stopped_at_its_deadline() {
    let t = with_rogue_builder("--build-timeout 2");
    for order in ["spin", "sleep"] {
        t.fail(
            &format!("pkg update --name p --buildcmd {order}"),
            "time limit of 2 s; the operator sets this with --build-timeout",
        );
    }
}

#[test]
fn a_module_that_is_too_costly_to_compile_is_refused() {
    for limit in ["--compile-timeout 1", "--compile-memory-mib 256"] {
        let t = Tenant::on(Server::start(limit));
        t.write("costly.wasm", modules::costly_to_compile());
        t.fail("env create --name costly --runtime costly.wasm", limit.split(' ').next().unwrap());
        // Another compile may be in progress, with a temporary file of its own.
        eventually("no partial file is left", || {
            let mut files = fs::read_dir(t.server().data_dir().join("cache/code")).unwrap().flatten();
            files.all(|file| file.path().extension().is_some())
        });
    }
}

#[test]
fn memory_that_no_limit_counts_gets_load_shed_and_the_server_recovers() {
    let t = Tenant::on(Server::start("--max-memory-mib 300"));
    t.deploy("bystander", HELLO, "");
    t.publish("f", &format!("--code {}", guest("rogue")));
    // Together they would take 4 GiB.
    for answer in at_once(16, |_| t.get("/f?hoard")) {
        assert_eq!(answer.status, 429, "{}", answer.text);
        assert_contains(&answer.text, "--max-memory-mib");
    }
    assert!(t.server().peak_mib() < 1000, "{} MiB", t.server().peak_mib());
    eventually("it serves again", || t.get("/bystander").status == 200);
}
