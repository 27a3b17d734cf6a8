//! Setting a route's policy with flags and specs, and managing the secret of its keys.

use serde_json::json;

use crate::support::{HEADERS, Server, Tenant, assert_contains, eventually};

/// No token is sent, so the issuer is never asked for its keys.
const EVERYTHING: &str = "--method ANY --auth-keys keys --jwt-issuer https://id.example --jwt-audience a,b \
    --jwt-jwks https://id.example/jwks --jwt-scope read --jwt-scope write --rate-limit 100/minute --rate-limit-by subject \
    --cors-origin https://app.example --cors-method GET,PUT --cors-header X-A --cors-expose-header X-B --cors-credentials \
    --cors-max-age 600";

fn with_function() -> Tenant {
    let t = Tenant::on(Server::start(""));
    t.write("f.js", HEADERS).run("secret create --name keys --from-literal a=ka");
    t.run("fn create --code f.js");
    t
}

#[test]
fn flags_set_show_and_clear_each_part_of_a_policy() {
    let t = with_function();
    let policy = || {
        let spec = &t.json("route get --name f")["spec"];
        json!({ "auth": spec["auth"], "limit": spec["rateLimit"], "cors": spec["corsConfig"] })
    };
    let created = t.run(&format!("route create --function f --url /@/f {EVERYTHING}"));
    let mut expected = json!({
        "auth": { "keys": "keys", "jwt": {
            "issuer": "https://id.example", "audiences": ["a", "b"], "jwksUri": "https://id.example/jwks", "scopes": ["read", "write"],
        } },
        "limit": { "rate": "100/m", "by": "subject" },
        "cors": {
            "allowOrigins": ["https://app.example"], "allowMethods": ["GET", "PUT"], "allowHeaders": ["X-A"],
            "exposeHeaders": ["X-B"], "allowCredentials": true, "maxAge": "10m",
        },
    });
    assert_eq!(policy(), expected);
    for shown in [created, t.run("route list"), t.run("route get --name f"), t.run("fn describe --name f")] {
        assert_contains(&shown, "keys or JWT, 100/m by subject, CORS");
    }
    assert_contains(&t.run("route get --name f"), "a key in secret keys, or a token from https://id.example for a,b");

    for (line, code, message) in [
        ("update --name f --cors-origin '' --cors-header X-A", 2, "need --cors-origin"),
        ("update --name f --jwt-issuer '' --jwt-scope read", 2, "need --jwt-issuer"),
        ("update --name f --rate-limit '' --rate-limit-by key", 2, "needs --rate-limit"),
        ("update --name f --rate-limit 100", 2, "such as 100/m"),
        ("update --name f --rate-limit-by user", 2, "address, key, subject or route"),
        ("update --name f --jwt-issuer ''", 1, "change --rate-limit-by"),
        ("update --name f --cors-origin *", 1, "--cors-credentials"),
        ("update --name f --cors-origin app.example", 1, "is not an origin"),
        ("update --name f --auth-keys typo", 1, "there is no secret \"typo\""),
        ("create --function f --url /@/g --auth-keys typo", 1, "there is no secret \"typo\""),
        ("create --function f --url /@/g --auth-keys ''", 2, "cannot be empty"),
        ("create --function f --url /@/g --jwt-issuer ''", 2, "cannot be empty"),
        ("create --function f --url /@/g --jwt-audience a", 2, "need --jwt-issuer"),
        ("create --function f --url /@/g --cors-credentials", 2, "need --cors-origin"),
        ("create --function f --url /@/g --rate-limit-by address", 2, "needs --rate-limit"),
    ] {
        let outcome = t.attempt(&format!("route {line}"));
        assert_eq!(outcome.code, Some(code), "{line}: {}", outcome.stderr);
        assert_contains(&outcome.stderr, message);
    }
    assert_contains(&t.attempt("fn create --name g --code f.js --auth-keys keys").stderr, "a route needs --url");
    t.fail("fn create --name g --code f.js --url /@/g --auth-keys typo", "there is no secret \"typo\"");
    assert_eq!([t.names("fn"), t.names("route")], [["f"]; 2]);
    assert_eq!(policy(), expected);

    t.run(
        "route update --name f --jwt-audience c --rate-limit 5/s --cors-method '' --cors-header '' --cors-expose-header '' \
         --cors-credentials=false --cors-max-age ''",
    );
    (expected["auth"]["jwt"]["audiences"], expected["limit"]["rate"]) = (json!(["c"]), json!("5/s"));
    expected["cors"] = json!({ "allowOrigins": ["https://app.example"] });
    assert_eq!(policy(), expected);
    t.run("route update --name f --jwt-issuer '' --rate-limit-by '' --cors-origin ''");
    assert_eq!(
        policy(),
        json!({ "auth": { "keys": "keys" }, "limit": { "rate": "5/s", "by": "address" }, "cors": null })
    );

    let note = format!(
        "route \"f\" needs a key or token, but anyone can call function \"f\" by route \"open\" (/{}/o)",
        t.namespace
    );
    for line in ["route create --name open --function f --url /@/o", "route update --name f --rate-limit ''"] {
        assert_contains(&t.attempt(line).succeeded().stderr, &note);
    }
    assert!(!t.attempt("route update --name f --auth-keys ''").succeeded().stderr.contains("note"));
    assert_eq!(policy(), json!({ "auth": null, "limit": null, "cors": null }));
    t.get("/f").ok();
}

#[test]
fn keys_come_from_files_as_people_save_them_and_a_route_without_its_secret_admits_nobody() {
    let t = with_function();
    t.run("route create --function f --url /@/f --auth-keys keys");
    let status = |key| t.send("GET", "/f", &[("x-api-key", key)], ()).status;
    t.write("windows", "\u{feff}kw\r\n").write("empty", "\n");
    t.run("secret update --name keys --from-file windows --from-file empty --remove a");
    assert_eq!(["kw", "ka", ""].map(status), [200, 401, 401]);
    t.server_mut().restart(|_| ());
    assert_eq!(["kw", "ka"].map(status), [200, 401]);

    t.fail("secret delete --name keys", "route");
    t.run("secret delete --name keys --force");
    assert_eq!(status("kw"), 401);
    eventually("the route says why it fails", || t.run("route list").contains("SecretNotFound"));
    t.fail("route update --name f --method GET,PUT", "there is no secret \"keys\"");
    t.run("secret create --name keys --from-literal b=kb");
    assert_eq!(["kb", "kw"].map(status), [200, 401]);
    eventually("the route is ready", || t.run("route list").contains("Ready"));
}

#[test]
fn specs_hold_a_policy_and_no_slip_in_one_leaves_a_route_open() {
    let t = Tenant::on(Server::start(""));
    t.write("f.js", HEADERS).run("spec init");
    t.run(&format!("fn create --spec --code f.js --url /@/f {EVERYTHING}"));
    t.fail("spec apply --wait", "there is no secret \"keys\"");
    assert_eq!(t.get("/f").status, 401);
    t.run("secret create --name keys --from-literal a=ka");
    t.send("PUT", "/f", &[("x-api-key", "ka")], "").ok();
    assert_contains(&t.run("route list"), "keys or JWT, 100/m by subject, CORS");
    assert_eq!(t.run("spec apply"), "Everything is up to date.\n");

    let write = |version: &str, field: &str| {
        let start = format!("apiVersion: {version}\nkind: HTTPTrigger\nmetadata: {{ name: r }}\nspec:\n");
        let target = format!("  relativeurl: /{}/f\n  functionref: {{ type: name, name: f }}\n", t.namespace);
        t.write("specs/r.yaml", format!("{start}{target}  {field}\n"))
    };
    for version in ["fission.io/v1", "scission.io/v1"] {
        for (field, message) in [
            ("auth:", "spec.auth is empty"),
            ("auth: {}", "spec.auth is empty"),
            ("auth: { keys: '' }", "spec.auth is empty"),
            ("auth: { jwt: { issuer: '', audiences: [] } }", "spec.auth is empty"),
            ("rateLimit: { rate: '' }", "spec.rateLimit is empty"),
            ("auht: { keys: keys }", "unknown field spec.auht"),
            ("auth: { key: keys }", "unknown field spec.auth.key"),
            (
                "auth: { jwt: { issuer: 'https://id.example', audiences: [a], scope: [b] } }",
                "unknown field spec.auth.jwt.scope",
            ),
            ("ratelimit: { rate: 1/s }", "unknown field spec.ratelimit"),
            ("rateLimit: { rate: 1/s, per: key }", "unknown field spec.rateLimit.per"),
            ("corsConfig: { allowOrigin: ['*'] }", "unknown field spec.corsConfig.allowOrigin"),
        ] {
            write(version, field).fail("spec apply", &format!("r.yaml:7: error: {message}"));
        }
    }
    write("fission.io/v1", "methods: [any]").fail("spec validate", "also serves ANY");
    assert_eq!(t.names("route"), ["f"]);

    // This route names GET, so it does not conflict with ANY.
    write("fission.io/v1", "CorsConfig: { AllowOrigins: ['https://old.example'], allowMethods: [], maxAge: 10m0s }");
    assert!(!t.attempt("spec apply --wait").succeeded().stderr.contains("r.yaml"));
    let answer = t.send_raw("OPTIONS /@/f | Origin: https://old.example | Access-Control-Request-Method: GET");
    assert_eq!((answer.status, answer.header("access-control-max-age")), (204, "600"));
}
