//! What only a cluster can show. `cargo xtask test kubernetes` runs these, one at a time.

mod access;
mod chart;
mod disruption;
mod operating;
mod pods;
mod registries;
mod resources;
mod state;
mod storage;

use serde_json::Value;

use crate::support::{
    Tenant,
    cluster::{kubectl_json, process_of},
};

/// The tenant's pods of a role that are ready and staying.
fn ready_pods(t: &Tenant, role: &str) -> Vec<Value> {
    ready_pods_in(&t.namespace, role)
}

fn ready_pods_in(namespace: &str, role: &str) -> Vec<Value> {
    let pods = kubectl_json(&format!("get pods -n {namespace} -l scission.io/role={role}"));
    let is_ready = |pod: &&Value| {
        pod["metadata"]["deletionTimestamp"].is_null() && pod["status"]["containerStatuses"][0]["ready"] == true
    };
    pods["items"].as_array().unwrap().iter().filter(is_ready).cloned().collect()
}

fn name_of(pod: &Value) -> &str {
    pod["metadata"]["name"].as_str().unwrap()
}

/// The workers that a function is placed on.
fn workers_of(t: &Tenant, function: &str) -> Vec<Value> {
    let has_it = |pod: &Value| {
        pod["metadata"]["annotations"]["scission.io/functions"]
            .as_str()
            .unwrap_or("")
            .split(',')
            .any(|name| name == function)
    };
    ready_pods(t, "worker").into_iter().filter(has_it).collect()
}

/// Kills a pod's process with no warning, as a crash would. This needs the node to be this machine.
fn kill(pod: &Value) {
    let process = process_of(pod).expect("the pod's process is on this machine");
    let id = process.file_name().unwrap();
    assert!(std::process::Command::new("kill").arg("-KILL").arg(id).status().unwrap().success());
}
