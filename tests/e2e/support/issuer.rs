//! An issuer of tokens that the real jose package signs: tests/jwt/issuer.js, under Node.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    Answer, HEADERS, NpmProject, Running, Tenant,
    cluster::{CLUSTER, host_address},
    request,
};

pub const DISCOVERY: &str = "/realm/.well-known/openid-configuration";
pub const KEYS: &str = "/keys";

/// A key's name is `rsa`, `p256`, `p384`, `p521` or `ed25519`, perhaps with a dot and more. It is also its `kid`.
pub struct Issuer {
    pub origin: String,
    /// The issuer's name, which is `/realm` on its origin.
    pub url: String,
    pub process: Running,
    control: String,
    _project: NpmProject,
}

impl Issuer {
    /// Starts an issuer that has a discovery document, and publishes the key `p256`.
    pub fn start() -> Self {
        Self::launch(&[&if CLUSTER.is_some() { host_address() } else { "127.0.0.1".into() }])
    }

    /// The directory has what tests/servers/certificates.sh wrote.
    pub fn start_with_tls(certificates: &Path) -> Self {
        Self::launch(&["127.0.0.1", certificates.to_str().unwrap()])
    }

    fn launch(arguments: &[&str]) -> Self {
        let project = NpmProject::install("tests/jwt");
        let (process, origins) = project.start_node(&[&["issuer.js"], arguments].concat());
        let (origin, control) = origins.split_once(' ').unwrap();
        let url = format!("{origin}/realm");
        let issuer = Self { origin: origin.into(), url, process, control: control.into(), _project: project };
        issuer.answer(DISCOVERY, json!({ "body": { "issuer": issuer.url, "jwks_uri": format!("{origin}{KEYS}") } }));
        issuer.publish(&["p256"]);
        issuer
    }

    fn order(&self, name: &str, argument: Value) -> Value {
        request("POST", &format!("{}/{name}", self.control), &[], argument.to_string()).unwrap().json()
    }

    /// Sets the answer at a path: any of `status`, `headers`, `body`, `padding` in bytes, and `hangs`.
    pub fn answer(&self, path: &str, mut answer: Value) {
        answer["path"] = path.into();
        self.order("answer", answer);
    }

    pub fn jwk(&self, key: &str) -> Value {
        self.order("jwk", key.into())
    }

    pub fn key_set(&self, keys: &[&str]) -> Value {
        json!({ "keys": keys.iter().map(|key| self.jwk(key)).collect::<Value>() })
    }

    pub fn publish(&self, keys: &[&str]) {
        self.answer(KEYS, json!({ "body": self.key_set(keys) }));
    }

    /// How often the path was asked for.
    pub fn count(&self, path: &str) -> usize {
        self.order("asked", Value::Null).as_array().unwrap().iter().filter(|asked| *asked == path).count()
    }

    /// By default a token is ES256, for the subject `alice` and the audience `api`. A null removes a default.
    pub fn sign(&self, key: &str, header: Value, claims: Value) -> String {
        self.order("sign", json!({ "key": key, "header": header, "claims": claims })).as_str().unwrap().into()
    }

    pub fn token(&self, claims: Value) -> String {
        self.sign("p256", json!({}), claims)
    }

    pub fn token_of(&self, key: &str) -> String {
        self.sign(key, json!({}), json!({}))
    }

    /// Creates the route `/@/NAME` for this issuer's tokens. Its function, `f`, answers with the request's headers.
    #[track_caller]
    pub fn guard(&self, t: &Tenant, name: &str, flags: &str) {
        guard(t, name, &format!("--jwt-issuer {} {flags}", self.url));
    }
}

/// As `Issuer::guard`, where the flags name the issuer.
#[track_caller]
pub fn guard(t: &Tenant, name: &str, flags: &str) {
    if !t.path("f.js").exists() {
        t.write("f.js", HEADERS).run("fn create --name f --code f.js");
    }
    t.run(&format!("route create --name {name} --function f --url /@/{name} --jwt-audience api {flags}"));
}

#[track_caller]
pub fn present(t: &Tenant, route: &str, token: &str) -> Answer {
    t.send("GET", &format!("/{route}"), &[("authorization", &format!("Bearer {token}"))], ())
}

#[track_caller]
pub fn assert_invalid(answer: &Answer, cause: &str) {
    let challenge = answer.header("www-authenticate");
    let is_explained = challenge.contains(r#"error="invalid_token""#) && challenge.contains(cause);
    assert!(answer.status == 401 && is_explained, "expected {cause:?}: {} {challenge} {}", answer.status, answer.text);
}
