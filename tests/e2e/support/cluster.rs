//! The cluster in `KUBECONFIG`, where `cargo xtask test kubernetes` has installed the chart.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::LazyLock,
};

use serde_json::{Value, json};

use super::{Outcome, command::words, eventually};

pub struct Cluster {
    pub node: String,
    pub router: String,
    pub controller: String,
    pub storage: String,
}

pub static CLUSTER: LazyLock<Option<Cluster>> = LazyLock::new(|| {
    std::env::var_os("SCISSION_TEST_ON_KUBERNETES")?;
    let node = kubectl("get nodes -o jsonpath={.items[0].status.addresses[0].address}");
    let url = |service| {
        format!(
            "http://{node}:{}",
            kubectl(&format!("get service {service} -n scission -o jsonpath={{.spec.ports[0].nodePort}}"))
        )
    };
    Some(Cluster {
        router: url("scission-router"),
        controller: url("test-controller"),
        storage: url("test-storage"),
        node,
    })
});

pub fn try_kubectl(line: &str, input: &str) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    Outcome::of(Command::new("kubectl").args(words(line)).stdin(file))
}

#[track_caller]
pub fn kubectl(line: &str) -> String {
    try_kubectl(line, "").succeeded().stdout.trim().into()
}

#[track_caller]
pub fn kubectl_json(line: &str) -> Value {
    serde_json::from_str(&kubectl(&format!("{line} -o json"))).unwrap()
}

pub fn create_namespace(name: &str, pod_security: &str) {
    let labels = json!({ "pod-security.kubernetes.io/enforce": pod_security });
    let namespace = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name, "labels": labels } });
    try_kubectl("create -f -", &namespace.to_string()).succeeded();
}

pub fn delete_namespace(name: &str) {
    let _ = Command::new("kubectl")
        .args(["delete", "namespace", name, "--wait=false"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

pub fn token(namespace: &str, account: &str) -> String {
    let create = || try_kubectl(&format!("create token {account} -n {namespace} --audience scission"), "");
    eventually("the account exists", || create().code == Some(0));
    create().stdout.trim().into()
}

/// Waits until every one of the platform's pods is of the new release.
pub fn helm_upgrade(flags: &str) {
    let mut helm = Command::new("helm");
    helm.args(words("upgrade scission deploy/chart -n scission --reuse-values --wait")).args(words(flags));
    Outcome::of(helm.current_dir(super::repository())).succeeded();
    eventually("the old pods have gone", || !kubectl("get pods -n scission").contains("Terminating"));
}

/// Pods reach this machine at the node's address, unless the node is elsewhere.
pub fn host_address() -> String {
    std::env::var("SCISSION_TEST_HOST_ADDRESS").unwrap_or_else(|_| CLUSTER.as_ref().unwrap().node.clone())
}

/// Its volume is a directory that tests/kubernetes/setup.yaml makes.
pub fn create_claim(namespace: &str, name: &str) {
    let volume = format!("{namespace}-{name}");
    let anywhere = json!([{ "matchExpressions": [{ "key": "kubernetes.io/hostname", "operator": "Exists" }] }]);
    let objects = json!({ "apiVersion": "v1", "kind": "List", "items": [
        { "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": volume }, "spec": {
            "capacity": { "storage": "1Gi" },
            "accessModes": ["ReadWriteOnce"],
            "local": { "path": "/var/lib/scission-test-claims" },
            "nodeAffinity": { "required": { "nodeSelectorTerms": anywhere } },
        } },
        { "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": name, "namespace": namespace }, "spec": {
            "storageClassName": "",
            "volumeName": volume,
            "accessModes": ["ReadWriteOnce"],
            "resources": { "requests": { "storage": "1Gi" } },
        } },
    ] });
    try_kubectl("create -f -", &objects.to_string()).succeeded();
}
