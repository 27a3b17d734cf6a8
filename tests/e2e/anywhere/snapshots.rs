use crate::support::{Tenant, assert_contains};

const DRAWING: &str = "const loaded = Math.random(), began = performance.now(), dated = Date.now();
const timer = new Promise((resolve) => setTimeout(resolve, 1));
let count = 0;
module.exports = async () => (await timer, { status: 200, body: {
  loaded, count: ++count, random: Math.random(), uuid: crypto.randomUUID(),
  goesOn: performance.now() >= began, age: Date.now() - dated, late: require('./late.js'),
} });";

#[test]
fn instances_share_what_loading_computed_and_nothing_later() {
    let t = Tenant::new();
    t.write("f/index.js", DRAWING).write("f/late.js", "module.exports = 'read after resuming'");
    t.publish("f", "--source-files f --onceonly");
    let [first, second] = [(); 2].map(|()| t.get("/f").json());
    assert_eq!(first["loaded"], second["loaded"]);
    assert!(first["random"] != second["random"] && first["uuid"] != second["uuid"]);
    assert!(second["age"].as_u64() > first["age"].as_u64());
    for answer in [first, second] {
        assert!(
            answer["count"] == 1 && answer["goesOn"] == true && answer["late"] == "read after resuming",
            "{answer}"
        );
    }

    t.run("fn update --name f --no-snapshot");
    assert_ne!(t.get("/f").json()["loaded"], t.get("/f").json()["loaded"]);
}

#[test]
fn the_time_that_an_instance_is_frozen_is_neither_lost_nor_called_a_delay() {
    let t = Tenant::new();
    let source = "const delay = require('perf_hooks').monitorEventLoopDelay();
const first = performance.timeOrigin;
module.exports = async () => {
  delay.enable();
  await new Promise((resolve) => setTimeout(resolve, 30));
  const skew = Math.abs(performance.timeOrigin + performance.now() - Date.now());
  return { status: 200, body: [performance.timeOrigin >= first, skew < 500, delay.max < 1e9].join() };
};";
    t.deploy("f", source, "");
    for _ in 0..2 {
        std::thread::sleep(std::time::Duration::from_millis(1200));
        assert_eq!(t.get("/f").ok(), "true,true,true");
    }
}

#[test]
fn python_is_resumed_with_its_imports_and_a_fresh_generator() {
    let t = Tenant::new();
    let source = "import random, requests, time\nloaded, began = random.random(), time.monotonic()\ndef main():\n    import colorsys\n    print('printed', colorsys.__name__)\n    return [loaded, random.random(), time.monotonic() >= began]\n";
    t.write("f.py", source).publish("f", "--code f.py --onceonly");
    let [first, second] = [(); 2].map(|()| t.get("/f").json());
    assert!(first[0] == second[0] && first[1] != second[1] && second[2] == true, "{first} {second}");
    assert_contains(&t.run("fn log --name f"), "printed colorsys");
}

#[test]
fn a_changed_variable_or_secret_discards_the_snapshot() {
    let t = Tenant::new();
    t.store("secret", "db", "password=first-one");
    let source = "const seen = process.env.MODE + ' ' + require('fs').readFileSync('/secrets/db/password', 'utf8');
module.exports = () => ({ status: 200, body: seen });";
    t.deploy("f", source, "--onceonly --secret db:db -e MODE=a");
    assert_eq!([t.get("/f").ok(), t.get("/f").ok()], ["a first-one"; 2]);
    t.store("secret", "db", "password=second-one");
    t.expect_answer("/f", "a second-one");
    (0..5).for_each(|_| assert_eq!(t.get("/f").ok(), "a second-one"));
    t.run("fn update --name f -e MODE=b");
    assert_eq!(t.get("/f").ok(), "b second-one");
}

#[test]
fn loading_that_a_snapshot_cannot_carry_is_done_by_each_instance() {
    let t = Tenant::new();
    t.deploy("neighbour", crate::support::HELLO, "");
    for (name, loading, serving, why) in [
        ("open", "const fd = fs.openSync('open.mjs')", "fs.fstatSync(fd).isFile()", "left a file or a socket open"),
        ("wrote", "fs.writeFileSync('/tmp/a', '')", "fs.existsSync('/tmp/a')", "wrote a file"),
        ("asked", "const { ok } = await fetch('http://neighbour.function.internal')", "ok", "used the network"),
    ] {
        let source = format!(
            "import fs from 'fs'; {loading}; const loaded = Math.random();
export default () => ({{ status: {serving} ? 200 : 500, body: `${{loaded}}` }});"
        );
        t.write(&format!("{name}.mjs"), source).publish(name, &format!("--code {name}.mjs --onceonly"));
        assert_ne!(t.get(&format!("/{name}")).ok(), t.get(&format!("/{name}")).ok());
        assert_contains(&t.run(&format!("fn log --name {name}")), why);
    }
}

#[test]
fn random_bytes_that_a_dependency_drew_rule_out_a_snapshot_and_the_functions_own_do_not() {
    let t = Tenant::new();
    let pool = "let pool; exports.id = () => (pool ??= require('crypto').randomBytes(16)).toString('hex')";
    t.write("js/node_modules/@acme/ids/index.js", pool).write("js/own.js", pool);
    let pool = "import functools, secrets\nid = functools.cache(lambda: secrets.token_hex(16))";
    t.write("py/.scission/site-packages/acme_ids/__init__.py", pool).write("py/own.py", pool);
    t.write("py/vendored.py", pool).write("py/vendored-1.0.dist-info/RECORD", "vendored.py,,\n");
    for (module, is_dependency) in [("@acme/ids", true), ("./own.js", false)] {
        let source = format!(
            "const {{ id }} = require('{module}'); id(); module.exports = () => ({{ status: 200, body: id() }})"
        );
        t.write("js/index.js", source);
        assert_shared_unless(&t, "--env nodejs --source-files js --entrypoint index", is_dependency.then_some(module));
    }
    for (module, is_dependency) in [("acme_ids", true), ("vendored", true), ("own", false)] {
        t.write("py/main.py", format!("from {module} import id\nid()\ndef main(): return id()"));
        assert_shared_unless(&t, "--env python --deploy py --entrypoint main.main", is_dependency.then_some(module));
    }
}

#[track_caller]
fn assert_shared_unless(t: &Tenant, code: &str, dependency: Option<&str>) {
    t.publish("f", &format!("{code} --onceonly"));
    assert_eq!(t.get("/f").ok() == t.get("/f").ok(), dependency.is_none(), "{code}");
    if let Some(package) = dependency {
        assert_contains(&t.run("fn log --name f"), &format!("{package} drew secure random bytes"));
    }
    t.run("route delete --name f");
    t.run("fn delete --name f");
}
