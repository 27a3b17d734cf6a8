use std::process::Command;

use serde_json::json;

use crate::support::{
    Outcome, Tenant,
    cluster::{kubectl, try_kubectl},
    eventually, repository,
};

fn render(settings: &str) -> Outcome {
    let arguments = ["template", "scission", "deploy/chart", "--set", settings];
    Outcome::of(Command::new("helm").args(arguments).current_dir(repository()))
}

#[test]
#[ignore = "needs the cluster"]
fn state_asks_for_a_volume_by_default_only_where_storage_does() {
    const CLAIM: &str = "kind: PersistentVolumeClaim\nmetadata:\n  name: scission-state";
    const SIGNS: [&str; 4] = [CLAIM, "mountPath: /state ", "SCISSION_STATE_DATABASE", "--no-state"];
    let [claim, file, database, off] = SIGNS;
    for (settings, expected) in [
        ("storage.type=volume", &[claim, file][..]),
        // An upgrade with --reuse-values has no values for state.
        ("state=null", &[claim, file]),
        ("storage.type=none", &[off]),
        ("storage.type=s3,storage.s3.url=s3://bucket", &[off]),
        ("storage.volume.existingClaim=archives", &[off]),
        ("storage.type=none,state.type=embedded", &[claim, file]),
        ("storage.type=none,state.volume.storageClassName=fast", &[claim, file]),
        ("storage.type=none,state.volume.existingClaim=keys", &[file]),
        ("state.postgres.secretName=db", &[database]),
        ("state.postgres.secretName=db,state.type=none", &[off]),
    ] {
        let rendered = render(settings).succeeded().stdout;
        let found: Vec<_> = SIGNS.into_iter().filter(|sign| rendered.contains(sign)).collect();
        assert_eq!(found, expected, "{settings}");
    }
    render("state.type=postgres").failed_with("state.postgres.secretName is required");
    render("state.type=redis").failed_with("state.type must be embedded, postgres or none");
}

#[test]
#[ignore = "needs the cluster"]
fn only_routers_get_the_proxy_and_authority_for_issuers() {
    let settings = "router.caSecretName=corp-ca,router.env[0].name=HTTPS_PROXY,router.env[0].value=http://proxy";
    let rendered = render(settings).succeeded().stdout;
    for sign in ["corp-ca", "HTTPS_PROXY", "SSL_CERT_FILE", "mountPath: /etc/scission-issuers"] {
        let holders: Vec<_> = rendered.split("\n---\n").filter(|object| object.contains(sign)).collect();
        assert!(matches!(holders[..], [only] if only.contains("scission.io/role: router")), "{sign}: {holders:?}");
    }
}

#[test]
#[ignore = "needs the cluster"]
fn state_is_off_by_default_where_volumes_are_made_by_hand() {
    let t = Tenant::new();
    let has_state = |class: &str| {
        let mut helm = Command::new("helm");
        helm.args(["template", "scission", "deploy/chart", "--dry-run=server", "--take-ownership", "-n", &t.namespace]);
        helm.arg(format!("--set=storage.volume.storageClassName={class}")).current_dir(repository());
        !Outcome::of(&mut helm).succeeded().stdout.contains("--no-state")
    };
    let create = |object: serde_json::Value| {
        try_kubectl(&format!("create -n {} -f -", t.namespace), &object.to_string()).succeeded();
    };
    let [missing, manual, dynamic] = ["missing", "manual", "dynamic"].map(|name| format!("{}-{name}", t.namespace));
    for (name, provisioner) in [(&manual, "kubernetes.io/no-provisioner"), (&dynamic, "disks.example")] {
        let metadata = json!({ "name": name });
        create(
            json!({ "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "provisioner": provisioner }),
        );
    }
    assert_eq!([&missing, &manual, &dynamic].map(|class| has_state(class)), [false, false, true]);

    // In an upgrade, storage's claim decides.
    for (class, expected) in [(&manual, false), (&dynamic, true)] {
        let size = json!({ "requests": { "storage": "1Gi" } });
        let spec = json!({ "storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": size });
        let metadata = json!({ "name": "scission-archives" });
        create(json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec }));
        eventually("the claim decides", || has_state(if expected { &manual } else { &dynamic }) == expected);
        kubectl(&format!("delete pvc scission-archives -n {}", t.namespace));
    }
    kubectl(&format!("delete storageclass {manual} {dynamic}"));
}
