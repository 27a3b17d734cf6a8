//! The cluster in `KUBECONFIG`, where `cargo xtask test kubernetes` has installed the chart.

use std::{
    fs,
    io::Write,
    path::PathBuf,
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

/// Upgrades the chart, and waits until the platform's old pods have gone.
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

/// The writable directory that the chart gives to each worker's and builder's pod.
pub const POD_DATA: &str = "/var/lib/scission";

/// Returns the directory in /proc of a pod's process, if the pod is running and its node is this machine.
pub fn process_of(pod: &Value) -> Option<PathBuf> {
    let id = pod["status"]["containerStatuses"][0]["containerID"].as_str()?.rsplit('/').next()?;
    let mut processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes.find(|process| fs::read_to_string(process.join("cgroup")).is_ok_and(|groups| groups.contains(id)))
}

/// Returns the paths at which this machine sees the [`POD_DATA`] of each running pod of a namespace.
pub fn pod_data_directories(namespace: &str) -> Vec<PathBuf> {
    let pods = kubectl_json(&format!("get pods -n {namespace}"));
    let processes = pods["items"].as_array().unwrap().iter().filter_map(process_of);
    processes.map(|process| process.join(format!("root{POD_DATA}"))).filter(|path| path.is_dir()).collect()
}

/// Creates a PersistentVolumeClaim. All claims share one directory, which tests/kubernetes/setup.yaml makes.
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
