use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::{name_of, ready_pods, workers_of};
use crate::support::{
    HELLO, Tenant, answering,
    cluster::{delete_namespace, kubectl},
    eventually,
};

fn workloads(t: &Tenant) -> String {
    kubectl(&format!("get pods,services,deployments -n {} -o name", t.namespace))
}

#[test]
#[ignore = "needs the cluster"]
fn new_functions_share_a_worker_and_idle_builders_scale_to_zero() {
    let t = Tenant::new();
    t.deploy("first", HELLO, "");
    let worker = name_of(&ready_pods(&t, "worker")[0]).to_owned();
    ["a", "b", "c"].iter().for_each(|name| t.deploy(name, &answering(name), ""));
    assert_eq!(ready_pods(&t, "worker").iter().map(name_of).collect::<Vec<_>>(), [worker]);

    eventually("the builder's pod has gone", || !workloads(&t).contains("pod/scission-builder"));
    assert!(workloads(&t).contains("service/scission-builder-nodejs"));
    t.deploy("late", &answering("late"), "");
    assert_eq!(t.get("/late").ok(), "late");
}

#[test]
#[ignore = "needs the cluster"]
fn a_hot_function_gets_more_pods_and_gives_them_back() {
    let t = Tenant::new();
    t.deploy("hot", "module.exports = ({ request }) => { for (let i = Number(request.query.n); i > 0; i--); return { status: 200 }; }", "");
    let spread = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let load =
            scope.spawn(|| (0..5000).take_while(|_| !spread.load(SeqCst)).all(|_| t.get("/hot?n=1e6").status == 200));
        eventually("it is spread", || workers_of(&t, "hot").len() >= 2);
        spread.store(true, SeqCst);
        assert!(load.join().unwrap());
    });
    eventually("the pool shrinks", || t.get("/hot").ok().is_empty() && ready_pods(&t, "worker").len() == 1);
}

#[test]
#[ignore = "needs the cluster"]
fn a_pool_of_size_zero_empties_and_a_request_wakes_it() {
    let t = Tenant::new();
    t.run("env create --name nodejs --image nodejs --poolsize 0");
    t.deploy("f", HELLO, "--idletimeout 1");
    eventually("the pool is empty", || ready_pods(&t, "worker").is_empty());
    assert_eq!(t.get("/f").ok(), "hello");
}

#[test]
#[ignore = "needs the cluster"]
fn deleting_an_environment_or_a_namespace_leaves_nothing_behind() {
    let t = Tenant::new();
    t.add_toy_environment("");
    t.write("a.toy", "a").publish("a", "--code a.toy");
    assert!(
        ["pod/scission-worker-toy", "service/scission-builder-toy"].iter().all(|name| workloads(&t).contains(name))
    );
    t.run("env delete --name toy --force");
    eventually("its pods and Service have gone", || workloads(&t).is_empty());

    t.deploy("f", HELLO, "");
    delete_namespace(&t.namespace);
    eventually("the namespace has gone", || !kubectl("get namespaces -o name").contains(&t.namespace));
    assert_eq!((workloads(&t), t.get("/f").status), (String::new(), 404));
}
