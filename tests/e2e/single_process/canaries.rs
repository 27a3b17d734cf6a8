use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Server, Tenant,
    canary::{CREATE, assert_all_go_to, await_end, await_end_under_load, functionref, status, with_versions},
    eventually, zips,
};

#[test]
fn a_canary_survives_being_killed_and_skips_no_step() {
    let t = with_versions(200);
    t.run(&format!("{CREATE} --step 34 --interval 1s"));
    t.server_mut().restart(|_| {});
    eventually("the canary waits", || status(&t)["conditions"][0]["reason"] == "Waiting");
    assert_eq!(functionref(&t)["functionweights"], json!({ "v1": 66, "v2": 34 }));

    await_end_under_load(&t, "succeeded");
    // The route was written by its creation, and the weights 34, 68 and 100.
    assert_eq!(t.json("route get --name r")["metadata"]["generation"], 4);
    let finished = t.json("canary get --name r");
    t.server_mut().restart(|_| {});
    assert_all_go_to(&t, "v2");
    assert_eq!(t.json("canary get --name r"), finished);
}

/// Starts another server from `all.zip`, as if the first had stopped with this shift in the canary's status.
fn restored_with(t: &Tenant, weight: u16, shift: Value) -> Tenant {
    let backup = fs::read(t.path("all.zip")).unwrap();
    let mut resources: Value = serde_json::from_slice(&zips::read(&backup, "resources.json")).unwrap();
    let status = &mut resources["objects"][format!("canaryconfigs/{}/r", t.namespace)]["status"];
    (status["weight"], status["shift"]) = (weight.into(), shift);
    let archive = zip::ZipArchive::new(std::io::Cursor::new(&backup)).unwrap();
    let names = archive.file_names().flatten().filter(|name| name != "resources.json");
    let mut files: Vec<_> = names.map(|name| (name.to_string(), zips::read(&backup, &name))).collect();
    files.push(("resources.json".into(), resources.to_string().into_bytes()));
    t.write("edited.zip", zips::plain(&files.iter().map(|(name, bytes)| (&**name, &bytes[..])).collect::<Vec<_>>()));

    let directory = Server::warm_directory();
    t.run(&format!("restore edited.zip --data-dir {}", directory.path().join("data").display()));
    let mut restored = Tenant::on(Server::start_in(directory));
    restored.namespace.clone_from(&t.namespace);
    restored
}

#[test]
fn a_canary_that_was_stopped_between_its_writes_completes_them_once() {
    let t = with_versions(200);
    t.run(&format!("{CREATE} --step 40 --interval 1h"));
    t.run("backup all.zip");
    let split = |new: u16| json!({ "type": "function-weights", "functionweights": { "v1": 100 - new, "v2": new } });

    // The first of these steps has not reached the route, and the second has.
    for (from, to) in [(40, 80), (20, 40)] {
        let t = restored_with(&t, to, json!({ "route": "r", "from": split(from), "to": split(to), "then": "pending" }));
        eventually("the step is complete", || status(&t)["shift"].is_null());
        assert_eq!((functionref(&t), &status(&t)["status"]), (split(to), &json!("pending")));
    }
    let t = restored_with(&t, 0, json!({ "route": "r", "from": split(40), "to": { "name": "v1" }, "then": "failed" }));
    await_end(&t, "failed");
    assert_all_go_to(&t, "v1");
}
