use std::fs;

use serde_json::json;

use crate::support::{
    Tenant, assert_contains,
    canary::{CREATE, assert_all_go_to, await_end, await_end_under_load, functionref, status, version, with_versions},
    eventually,
};

#[test]
fn a_bad_canary_is_rolled_back_under_load_before_its_interval_ends() {
    let t = with_versions(500);
    assert_contains(&t.run(&format!("{CREATE} --increment-interval 1h")), "\"v2\" gets 20% of the requests");
    assert_eq!(functionref(&t)["functionweights"], json!({ "v1": 80, "v2": 20 }));
    let message = await_end_under_load(&t, "failed");
    assert_contains(&message, "at weight 20, over the threshold of 10%");
    assert_contains(&message, "got a 5xx");
    assert_all_go_to(&t, "v1");

    // Only a change starts it again. This time the new function refuses every caller.
    assert_contains(&t.run("canary update --name r --threshold 10"), "its status stays failed");
    t.write("v2.js", version("v2", 429)).run("fn update --code v2.js");
    t.run("canary update --name r --step 50 --interval 1s");
    assert_contains(&await_end_under_load(&t, "failed"), "got a 4xx, against");
    assert_all_go_to(&t, "v1");
}

#[test]
fn a_good_canary_waits_for_requests_and_then_succeeds_despite_a_scanner() {
    let t = with_versions(200);
    t.run("route update --name r --function v1 --weight 3 --function v2 --weight 1");
    t.run("canary-config create --name r --httptrigger r --oldfn v1 --newfn v2 --step 40 --internal 1s");
    eventually("the canary waits", || status(&t)["conditions"][0]["reason"] == "Waiting");
    assert_eq!(functionref(&t)["functionweights"], json!({ "v1": 75, "v2": 25 }));
    assert_contains(&t.run("canary list"), "pending");

    await_end_under_load(&t, "succeeded");
    assert_all_go_to(&t, "v2");
    // The route was written by its creation, the update, and the weights 25, 65 and 100.
    assert_eq!(t.json("route get --name r")["metadata"]["generation"], 5);
}

#[test]
fn a_canary_that_cannot_work_is_refused() {
    let t = with_versions(200);
    t.fail("canary create --route r --oldfn v1 --newfn v1", "are the same");
    t.fail("canary create --route absent --oldfn v1 --newfn v2", "there is no route \"absent\"");
    t.fail("canary create --route r --oldfn v1 --newfn absent", "there is no function \"absent\"");
    t.fail("canary create --route r --oldfn v3 --newfn v2", "make the route call no other function");
    t.fail(&format!("{CREATE} --step 0"), "from 1 to 100");
    t.fail(&format!("{CREATE} --threshold 101"), "from 0 to 100");
    t.fail(&format!("{CREATE} --interval 10ms"), "at least 1s");
    t.run("route create --name queued --url /@/queued --function v1 --invocation-mode async");
    t.fail("canary create --route queued --oldfn v1 --newfn v2", "is asynchronous");
    assert!(t.names("canary").is_empty());

    t.run(CREATE);
    t.fail(&format!("{CREATE} --name second"), "canary config \"r\" is running on route \"r\"");
    t.run("canary update --name r --step 5");
    assert_contains(&t.attempt("canary delete --name r").succeeded().stderr, "stays split");
    assert_eq!(functionref(&t)["functionweights"], json!({ "v1": 80, "v2": 20 }));
    t.run("canary delete --name r --ignorenotfound");
}

#[test]
fn a_canary_is_aborted_when_its_route_or_a_function_is_taken_away() {
    let t = with_versions(200);
    t.run(CREATE);
    t.run("route update --name r --method GET,POST");
    assert_eq!(status(&t)["status"], "pending");
    t.run("route update --name r --function v1");
    assert_contains(&await_end(&t, "aborted"), "was changed to call v1");
    assert_all_go_to(&t, "v1");

    for (step, deleted, survivor) in [(30, "v2", "v1"), (40, "v1", "v2")] {
        t.run(&format!("canary update --name r --step {step}"));
        t.run(&format!("fn delete --name {deleted}"));
        assert_contains(&await_end(&t, "aborted"), &format!("function \"{deleted}\" was deleted"));
        assert_all_go_to(&t, survivor);
        t.run(&format!("fn create --code {deleted}.js"));
    }

    t.run("route update --name r --function v1");
    t.run("canary update --name r --step 50");
    t.run("route delete --name r");
    assert_contains(&await_end(&t, "aborted"), "route \"r\" was deleted");
}

#[test]
fn applying_specs_again_neither_undoes_a_canary_nor_restarts_it() {
    let t = Tenant::new();
    t.run("spec init");
    t.write("v1.js", version("v1", 200)).run("fn create --code v1.js --spec");
    t.write("v2.js", version("v2", 500)).run("fn create --code v2.js --spec");
    t.run(&format!("{CREATE} --step 50 --interval 1s --spec"));
    t.fail("spec validate", "/r is not in the specs");
    t.run("route create --name r --url /@/r --function v1 --spec");
    t.run("spec apply --wait");
    let assert_is_up_to_date = || assert_eq!(t.run("spec apply"), "Everything is up to date.\n");
    assert_is_up_to_date();

    let route = fs::read_to_string(t.path("specs/route-r.yaml")).unwrap();
    t.write("specs/route-r.yaml", route.replace("\nspec:\n", "\nspec:\n  method: POST\n"));
    assert_contains(&t.run("spec apply --wait"), "1 route updated");
    assert_eq!(functionref(&t)["functionweights"], json!({ "v1": 50, "v2": 50 }));
    t.write("specs/route-r.yaml", route).run("spec apply --wait");

    await_end_under_load(&t, "failed");
    assert_is_up_to_date();
    t.fail("spec apply --wait", "over the threshold");

    // A changed spec, here in Fission's form, starts the canary again, once the mended function is ready.
    t.write("v2.js", version("v2", 200));
    let spec = json!({
        "trigger": "r", "oldfunction": "v1", "newfunction": "v2",
        "weightincrement": 60, "duration": "1s", "failurethreshold": 10, "failureType": "status-code",
    });
    let canary =
        json!({ "apiVersion": "fission.io/v1", "kind": "CanaryConfig", "metadata": { "name": "r" }, "spec": spec });
    t.write("specs/canary-config-r.yaml", canary.to_string()).run("spec apply --wait");
    await_end_under_load(&t, "succeeded");
    assert_is_up_to_date();
    assert_all_go_to(&t, "v2");

    fs::remove_file(t.path("specs/canary-config-r.yaml")).unwrap();
    t.run("spec apply --delete --wait");
    assert!(t.names("canary").is_empty());
    assert_all_go_to(&t, "v1");
}
