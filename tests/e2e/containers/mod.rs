//! Functions as images, container environments and container builders, with the images that xtask
//! makes of tests/containers. `cargo xtask test containers` runs these.

mod builders;
mod configuration;
mod environments;
mod images;
mod route_policy;
mod state;

use crate::support::{
    Tenant,
    cluster::{kubectl, kubectl_json},
    eventually,
};

const RUNTIME: &str = "localhost/test/runtime:1";

fn tenant() -> Tenant {
    Tenant::for_containers(None)
}

/// The names of the pods of a role that are ready and staying.
fn pods(t: &Tenant, role: &str) -> Vec<String> {
    let pods = kubectl_json(&format!("get pods -n {} -l scission.io/role={role}", t.namespace));
    let is_ready = |pod: &&serde_json::Value| {
        let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
        pod["metadata"]["deletionTimestamp"].is_null()
            && conditions.any(|ready| ready["type"] == "Ready" && ready["status"] == "True")
    };
    pods["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_ready)
        .map(|pod| pod["metadata"]["name"].as_str().unwrap().into())
        .collect()
}

#[track_caller]
fn await_zero(t: &Tenant) {
    eventually("it has no pod", || {
        kubectl(&format!("get pods -n {} -l scission.io/role=function -o name", t.namespace)).is_empty()
    });
}

#[track_caller]
fn await_nothing_left(t: &Tenant) {
    let left = || kubectl(&format!("get pods,replicasets,deployments,services,revisions -n {} -o name", t.namespace));
    eventually("nothing is left", || left().is_empty());
}
