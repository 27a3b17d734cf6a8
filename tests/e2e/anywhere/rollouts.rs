use std::collections::BTreeSet;

use crate::support::{Tenant, answering, assert_contains};

#[test]
fn a_rollback_restores_code_and_settings_and_later_changes_start_from_there() {
    let t = Tenant::new();
    let version = |text: &str| format!("module.exports = () => ({{ status: 200, body: '{text}' + process.env.V }});");
    t.deploy("f", &version("one"), "-e V=1");
    t.fail("fn rollback --name f", "no earlier revision");
    let first = t.json("fn get --name f")["status"]["serving"].as_str().unwrap().to_owned();
    t.write("f.js", version("two")).run("fn update --code f.js -e V=2");
    t.run(&format!("fn create --name sharer --pkg {} -e V=9", t.package_of("f")));

    assert_contains(&t.run("fn rollback --name f"), &first);
    assert_eq!((t.get("/f").ok(), t.run("fn test --name sharer")), ("one1".into(), "two9".into()));
    t.run("storage gc --grace 0");
    t.run("fn update --name f -e V=3");
    assert_eq!(t.get("/f").ok(), "one3");
    t.fail(&format!("fn rollback --name f --to {first}"), "not a kept revision");
    let oldest = t.json("fn versions --name f")["items"][2]["metadata"]["name"].as_str().unwrap().to_owned();
    t.run(&format!("fn rollback --name f --to {oldest}"));
    assert_eq!(t.get("/f").ok(), "two2");

    t.write("f.js", "(").fail("fn update --code f.js -e V=4", "did not build");
    t.run("fn rollback --name f");
    assert_eq!(t.get("/f").ok(), "two2");
    assert_contains(&t.run("fn describe --name f"), "Ready");
}

#[test]
fn a_route_splits_its_requests_by_weight() {
    let t = Tenant::new();
    for name in ["old", "new"] {
        t.write("f.js", answering(name)).run(&format!("fn create --name {name} --code f.js"));
    }
    let answers = || (0..60).map(|_| t.get("/r").ok()).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>();
    t.run("route create --name r --url /@/r --function old --weight 50 --function new --weight 50");
    assert_eq!(answers(), ["new", "old"]);
    assert_contains(&t.run("route list --function new"), "new:50,old:50");
    t.run("route update --name r --function old --weight 0 --function new --weight 100");
    assert_eq!(answers(), ["new"]);
    t.fail("route update --name r --function old --weight 0 --function new --weight 0", "not all 0");
    assert_eq!(t.attempt("route update --name r --function old --function new --weight 1").code, Some(2));
    t.run("route update --name r --function old");
    assert_eq!(answers(), ["old"]);
}
