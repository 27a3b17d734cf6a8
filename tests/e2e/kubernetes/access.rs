use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::ready_pods;
use crate::support::{
    HELLO, Outcome, Tenant,
    cluster::{kubectl, kubectl_json, token, try_kubectl},
    eventually, request,
};

/// Writes a kubeconfig for the same cluster, with other credentials and the tenant's namespace.
fn kubeconfig(t: &Tenant, user: Value) {
    let mut config = kubectl_json("config view --raw --minify --flatten");
    config["users"][0]["user"] = user;
    config["contexts"][0]["context"]["namespace"] = t.namespace.clone().into();
    t.write("kubeconfig", config.to_string());
}

fn as_user(t: &Tenant, line: &str) -> Outcome {
    Outcome::of(t.command(line).env("KUBECONFIG", t.path("kubeconfig")).env_remove("SCISSION_NAMESPACE"))
}

fn certificate(t: &Tenant, user: &str) -> Value {
    let mut openssl = Command::new("openssl");
    openssl.args("req -new -newkey rsa:2048 -nodes -keyout key.pem -subj".split(' ')).arg(format!("/CN={user}"));
    let pem = Outcome::of(openssl.current_dir(t.path(""))).succeeded().bytes;
    let spec = json!({ "request": BASE64_STANDARD.encode(pem), "signerName": "kubernetes.io/kube-apiserver-client", "usages": ["client auth"] });
    let signing = json!({ "apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": { "name": user }, "spec": spec });
    try_kubectl("create -f -", &signing.to_string()).succeeded();
    kubectl(&format!("certificate approve {user}"));
    let issued = || kubectl_json(&format!("get csr {user}"))["status"]["certificate"].clone();
    eventually("the certificate is issued", || issued().is_string());
    json!({ "client-certificate-data": issued(), "client-key-data": BASE64_STANDARD.encode(fs::read(t.path("key.pem")).unwrap()) })
}

#[test]
#[ignore = "needs the cluster"]
fn a_user_bound_to_one_namespace_is_refused_in_another() {
    let t = Tenant::new();
    let (own, other) = (&t.namespace, t.neighbour());
    kubectl(&format!("create rolebinding editor -n {own} --clusterrole scission-editor --user {own}"));
    kubeconfig(&t, certificate(&t, own));
    as_user(t.write("f.js", HELLO), "fn create --code f.js --url /@/f").succeeded();
    assert_eq!(as_user(&t, "fn test --name f").succeeded().stdout, "hello");

    for line in ["fn list", "fn create --code f.js", "storage gc"] {
        as_user(&t, &format!("{line} -n {}", other.namespace)).failed_with("you may not use Scission in namespace");
    }
    as_user(&t, "fn list -A").failed_with("all namespaces");
    for path in ["/v2/namespaces/@/functions", "/v1/archive?namespace=@", "/v2/functions"] {
        assert_eq!(
            request("GET", &other.api_url(path), &[("authorization", &t.authorization())], ()).unwrap().status,
            403,
            "{path}"
        );
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_viewer_with_a_token_can_look_but_not_change() {
    let t = Tenant::new();
    let own = &t.namespace;
    t.deploy("f", HELLO, "");
    kubectl(&format!("create serviceaccount reader -n {own}"));
    kubectl(&format!("create rolebinding viewer -n {own} --clusterrole scission-viewer --serviceaccount {own}:reader"));
    let for_kubernetes = kubectl(&format!("create token reader -n {own}"));
    kubeconfig(&t, json!({ "token": for_kubernetes }));
    assert!(as_user(&t, "fn list").succeeded().stdout.contains("Ready"));
    as_user(&t, "fn delete --name f").failed_with("you may not delete functions");

    let direct =
        request("GET", &t.api_url("/v2/platform"), &[("authorization", &format!("Bearer {for_kubernetes}"))], ());
    assert_eq!(direct.unwrap().status, 401, "a token for another audience");
}

#[test]
#[ignore = "needs the cluster"]
fn a_tenants_pods_have_nothing_that_reaches_further() {
    let t = Tenant::new();
    let (own, other) = (&t.namespace, t.neighbour());
    t.deploy("f", HELLO, "");
    for pod in [ready_pods(&t, "worker"), ready_pods(&t, "builder")].concat() {
        assert_eq!(
            (&pod["spec"]["serviceAccountName"], &pod["spec"]["automountServiceAccountToken"]),
            (&json!("scission-worker"), &json!(false))
        );
        assert!(!pod["spec"].to_string().to_lowercase().contains("secret"));
    }
    for action in
        ["get secrets", "list pods", "list functions.scission.io", "create serviceaccounts --subresource token"]
    {
        assert_eq!(
            try_kubectl(&format!("auth can-i {action} -n {own} --as system:serviceaccount:{own}:scission-worker"), "")
                .stdout,
            "no\n"
        );
    }
    let authorization = format!("Bearer {}", token(own, "scission-worker"));
    let status = |method, url: String| request(method, &url, &[("authorization", &authorization)], "x").unwrap().status;
    assert_eq!(status("POST", t.api_url("/v1/archive?namespace=@")), 200);
    assert_eq!(status("POST", other.api_url("/v1/archive?namespace=@")), 403);
    assert_eq!(status("POST", t.api_url("/v2/namespaces/@/functions")), 403);
}
