use serde_json::json;

use crate::{
    single_process::npm::write_app,
    support::{
        Tenant,
        cluster::{helm_upgrade, host_address, kubectl},
        python::Index,
        registry::Registry,
        repository,
    },
};

#[test]
#[ignore = "needs the cluster"]
fn builder_pods_get_the_operators_registries() {
    let [general, scoped] = [(); 2].map(|()| Registry::start_at(&host_address()));
    general.publish_all(&[("a@1.0.0", json!({ "@corp/b": "1" }))]);
    scoped.publish_all(&[("@corp/b@1.0.0", json!({}))]);
    let file = json!({ "registries": [{ "kind": "npm", "url": scoped.url, "scope": "@corp", "token": "secret" }] });
    kubectl(&format!("create secret generic registries -n scission --from-literal=registries.yaml={file}"));
    let index = Index::of_real_wheels(&host_address());
    let urls = format!("registries.urls.npm={},registries.urls.pypi={}", general.url, index.server.url);
    helm_upgrade(&format!("--set registries.secretName=registries,{urls}"));

    let t = Tenant::new();
    write_app(&t, json!({ "dependencies": { "a": "1" } })).publish("app", "--source-files app");
    assert_eq!(t.get("/app").ok(), "a@1.0.0[@corp/b@1.0.0]");
    assert_eq!(scoped.take_requests()[0].authorization, "Bearer secret");

    t.publish(
        "schema",
        &format!("--source-files {}", repository().join("tests/python/functions/jsonschema").display()),
    );
    assert_eq!(t.get("/schema").json()[2], "2 is greater than the maximum of 1");
}
