use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use super::{kill, name_of, ready_pods, workers_of};
use crate::support::{
    HELLO, Tenant, answering,
    cluster::{helm_upgrade, kubectl, pod_data_directories},
    eventually, release_builds, request,
};

const CLIENTS: usize = 3;

/// Runs `disturb` while clients each make one GET after another. Returns the failures.
fn failures_under_load(t: &Tenant, disturb: impl FnOnce()) -> Vec<String> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let stopped = AtomicBool::new(false);
    let client = || {
        let (mut failures, mut answered) = (Vec::new(), 0);
        while !stopped.load(SeqCst) || answered == 0 && failures.is_empty() {
            match request("GET", &t.url("/f"), &[], ()) {
                Ok(answer) if answer.status == 200 => answered += 1,
                other => failures.push(format!("{other:?}")),
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        failures
    };
    std::thread::scope(|scope| {
        let (clients, stop) = ([(); CLIENTS].map(|()| scope.spawn(client)), Stop(&stopped));
        disturb();
        drop(stop);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

fn with_two_workers(source: &str) -> Tenant {
    let t = Tenant::new();
    t.run("env create --name nodejs --image nodejs --poolsize 2");
    t.deploy("f", source, "");
    eventually("there are two workers", || ready_pods(&t, "worker").len() == 2);
    t
}

#[test]
#[ignore = "needs the cluster"]
fn an_update_a_deleted_worker_and_an_upgrade_fail_no_request() {
    let t = with_two_workers(HELLO);
    let pods = || {
        kubectl(&format!(
            "get pods -n {} -l scission.io/role=worker -o jsonpath={{.items[*].spec.containers[0].image}}",
            t.namespace
        ))
    };
    let failures = failures_under_load(&t, || {
        t.write("f.js", answering("updated")).run("fn update --code f.js");
        (0..10).for_each(|_| assert_eq!(t.get("/f").ok(), "updated"));

        kubectl(&format!("delete pod {} -n {}", name_of(&workers_of(&t, "f")[0]), t.namespace));
        eventually("it is replaced", || ready_pods(&t, "worker").len() == 2);

        helm_upgrade("--set image.tag=test-upgraded");
        eventually("the workers are upgraded", || {
            pods().matches("scission:test").count() == 2 && pods().matches("test-upgraded").count() == 2
        });
    });
    assert_eq!(failures, [""; 0]);
    assert_eq!(t.get("/f").ok(), "updated");
}

#[test]
#[ignore = "needs the cluster"]
fn a_killed_worker_fails_only_the_requests_in_flight_on_it() {
    let t = with_two_workers("module.exports = (_, callback) => setTimeout(callback, 200, 200, 'slow')");
    let failures = failures_under_load(&t, || {
        kill(&workers_of(&t, "f")[0]);
        let restarted = |pod: &serde_json::Value| pod["status"]["containerStatuses"][0]["restartCount"] == 1;
        eventually("it has restarted", || ready_pods(&t, "worker").iter().any(restarted));
        (0..5).for_each(|_| assert_eq!(t.get("/f").ok(), "slow"));
    });
    assert!(failures.len() <= CLIENTS, "{failures:?}");
}

#[test]
#[ignore = "needs the cluster"]
fn functions_answer_with_the_control_plane_scaled_to_zero() {
    let t = with_two_workers(HELLO);
    let scale = |replicas| {
        kubectl(&format!(
            "scale -n scission --replicas {replicas} deployment scission-controller scission-buildmgr scission-poolmgr"
        ))
    };
    let failures = failures_under_load(&t, || {
        scale(0);
        eventually("they have gone", || {
            kubectl("get pods -n scission -o name -l 'scission.io/role in (controller,buildmgr,poolmgr)'").is_empty()
        });
        kubectl(&format!("delete pod {} -n {}", name_of(&workers_of(&t, "f")[0]), t.namespace));
        kubectl("rollout restart -n scission deployment scission-router");
        kubectl("rollout status -n scission deployment scission-router");
    });
    // With two of each, one leads and one stands by.
    scale(2);
    eventually("the platform is back", || t.attempt("fn list").code == Some(0));
    t.write("f.js", answering("back")).run("fn update --code f.js");
    scale(1);
    eventually("one of each is left", || !kubectl("get pods -n scission").contains("Terminating"));
    t.write("f.js", answering("again")).run("fn update --code f.js");
    assert_eq!((failures, t.get("/f").ok()), (Vec::new(), "again".into()));
}

#[test]
#[ignore = "needs the cluster"]
fn a_builder_killed_mid_build_ends_in_a_finished_build() {
    let t = Tenant::new();
    t.add_toy_environment("--buildcmd held");
    t.write("a.toy", "a").run("fn create --code a.toy --no-wait");
    let package = format!("pkg info --name {}", t.package_of("a"));
    eventually("the builder runs", || t.run(&package).contains("run 1 of held"));
    kill(&ready_pods(&t, "builder")[0]);
    eventually("the builder is back", || {
        ready_pods(&t, "builder").iter().any(|pod| pod["status"]["containerStatuses"][0]["restartCount"] == 1)
    });
    eventually("the function is ready", || {
        pod_data_directories(&t.namespace).iter().for_each(|directory| release_builds(directory));
        t.run("fn list").contains("Ready")
    });
    assert!(t.run(&package).contains("run 1 of held"), "the cache of a build that never ended was used");
    assert_eq!(t.run("fn test --name a"), "A");
}

#[test]
#[ignore = "needs the cluster"]
fn a_worker_that_was_never_told_of_a_retirement_gives_up_the_secrets() {
    let t = Tenant::new();
    t.run("env create --name nodejs --image nodejs --poolsize 1");
    t.store("secret", "db", "password=swordfish");
    t.deploy("f", HELLO, "--secret db:db");
    t.deploy("kept", HELLO, "--secret db:db");
    let worker = name_of(&workers_of(&t, "f")[0]).to_owned();
    let copies = || {
        let files = pod_data_directories(&t.namespace).into_iter().flat_map(walkdir::WalkDir::new).flatten();
        files.filter(|file| file.file_name() == "password").count()
    };
    assert_eq!(copies(), 2);

    let scale = |replicas| kubectl(&format!("scale -n scission --replicas {replicas} deployment scission-poolmgr"));
    scale(0);
    eventually("poolmgr has gone", || kubectl("get pods -n scission -o name -l scission.io/role=poolmgr").is_empty());
    let revision = t.json("fn get --name f")["status"]["serving"].as_str().unwrap().to_owned();
    kubectl(&format!("delete -n {} functions.scission.io/f revisions.scission.io/{revision}", t.namespace));
    scale(1);
    eventually("only the other function's copy is left", || copies() == 1);
    assert_eq!((name_of(&workers_of(&t, "kept")[0]), t.get("/kept").ok()), (&*worker, "hello".into()));
}
