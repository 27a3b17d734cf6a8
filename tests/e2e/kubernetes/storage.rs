use crate::{
    anywhere::storage::{archives_round_trip, collection_spares_what_is_needed},
    support::{
        HELLO, Minio, Tenant,
        cluster::{helm_upgrade, host_address, kubectl},
    },
};

#[test]
#[ignore = "needs the cluster"]
fn storage_can_be_s3_or_switched_off() {
    let minio = Minio::start(&host_address());
    let variables: String =
        minio.variables().iter().map(|(name, value)| format!(" --from-literal={name}={value}")).collect();
    kubectl(&format!("create secret generic s3 -n scission{variables}"));
    minio.put("foreign");
    helm_upgrade(&format!("--set storage.type=s3,storage.s3.url=s3://{},storage.s3.secretName=s3", Minio::BUCKET));
    archives_round_trip(&Tenant::new());
    collection_spares_what_is_needed(&Tenant::new());
    assert!(minio.keys().contains(&"foreign".into()) && minio.keys().len() > 4);

    helm_upgrade("--set storage.type=none");
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    assert_eq!(t.get("/f").ok(), "hello");
    t.write("large.js", " ".repeat(600_000)).fail("fn create --code large.js", "needs storage");

    helm_upgrade("--set storage.type=volume");
    kubectl("delete secret s3 -n scission");
}
