//! Which tokens a route admits, and what its function learns of them. jose signs them all.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::{
    Tenant, assert_contains,
    issuer::{Issuer, KEYS, assert_invalid, present},
};

fn guarded(flags: &str) -> (Tenant, Issuer) {
    let (t, issuer) = (Tenant::new(), Issuer::start());
    issuer.guard(&t, "r", flags);
    (t, issuer)
}

#[test]
fn tokens_of_every_algorithm_pass_unless_they_are_changed() {
    let (t, issuer) = guarded("");
    let mut set = issuer.key_set(&["rsa", "p256.other", "p256", "p384", "p521", "ed25519"]);
    let unusable = [json!(null), json!({ "kty": "AKP" }), json!({ "kty": "RSA", "kid": "rsa", "n": "?", "e": 3 })];
    set["keys"].as_array_mut().unwrap().splice(..0, unusable);
    issuer.answer(KEYS, json!({ "body": format!("\u{feff}{set}\r\n") }));

    let rsa = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"].map(|alg| ("rsa", alg));
    let curves =
        [("p256", "ES256"), ("p384", "ES384"), ("p521", "ES512"), ("ed25519", "EdDSA"), ("ed25519", "Ed25519")];
    let as_admin = issuer.token(json!({ "sub": "admin" }));
    for (key, alg) in rsa.into_iter().chain(curves) {
        present(&t, "r", &issuer.sign(key, json!({ "alg": alg, "kid": null }), json!({}))).ok();
        let token = issuer.sign(key, json!({ "alg": alg }), json!({}));
        present(&t, "r", &token).ok();

        let (message, signature) = token.rsplit_once('.').unwrap();
        let other_claims = token.replace(token.split('.').nth(1).unwrap(), as_admin.split('.').nth(1).unwrap());
        for changed in [other_claims, format!("{message}."), format!("{message}.{}", &signature[4..])] {
            assert_invalid(&present(&t, "r", &changed), "signature is wrong");
        }
    }
}

#[test]
fn a_token_needs_the_right_issuer_audience_time_and_scopes() {
    let (t, issuer) = guarded("--jwt-audience web");
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    for (claims, cause) in [
        (json!({ "exp": now - 6 }), "has expired"),
        (json!({ "exp": null }), "has no exp"),
        (json!({ "nbf": now + 600 }), "not valid yet"),
        (json!({ "aud": "apis" }), "aud is not"),
        (json!({ "aud": [] }), "aud is not"),
        (json!({ "aud": null }), "aud is not"),
        (json!({ "iss": format!("{}/", issuer.url) }), "iss is not"),
        (json!({ "iss": null }), "iss is not"),
        (json!({ "groups": "g".repeat(13_000) }), "16 KiB"),
    ] {
        assert_invalid(&present(&t, "r", &issuer.token(claims)), cause);
    }
    for garbage in ["a", "..", "a.b.c", "a.b.c.d.e"] {
        assert_invalid(&present(&t, "r", garbage), "not a signed JWT");
    }
    assert_eq!(issuer.count(KEYS), 0);
    present(&t, "r", &issuer.token(json!({ "aud": ["other", "web"], "nbf": now, "groups": "g".repeat(11_000) }))).ok();
    let anonymous = t.get("/r");
    assert_eq!((anonymous.status, anonymous.header("www-authenticate")), (401, r#"Bearer realm="scission""#));

    issuer.guard(&t, "scoped", "--jwt-scope read,write");
    for claims in
        [json!({ "scope": "write x read" }), json!({ "scp": "read write" }), json!({ "scp": ["read", "write"] })]
    {
        present(&t, "scoped", &issuer.token(claims)).ok();
    }
    for claims in [json!({}), json!({ "scope": "read" }), json!({ "scope": "read:write write" })] {
        let answer = present(&t, "scoped", &issuer.token(claims));
        assert_eq!(answer.status, 403);
        assert_contains(answer.header("www-authenticate"), r#"error="insufficient_scope", scope="read write""#);
    }
}

#[test]
fn the_issuers_key_decides_the_algorithm_and_a_token_cannot_bring_its_own() {
    let (t, issuer) = guarded("");
    let mut set = issuer.key_set(&["rsa", "p256.encrypts", "p256.derives", "p256"]);
    set["keys"][0]["alg"] = "RS256".into();
    set["keys"][1]["use"] = "enc".into();
    set["keys"][2]["key_ops"] = json!(["deriveKey"]);
    issuer.answer(KEYS, json!({ "body": set }));
    issuer.answer("/rogue", json!({ "body": issuer.key_set(&["p256.rogue"]) }));
    present(&t, "r", &issuer.sign("rsa", json!({ "alg": "RS256" }), json!({}))).ok();

    let rogue_url = format!("{}/rogue", issuer.origin);
    for (key, header, cause) in [
        ("rsa", json!({ "alg": "none" }), "algorithm is not accepted"),
        // The secret is the public key, in PEM.
        ("rsa", json!({ "alg": "HS256" }), "algorithm is not accepted"),
        ("rsa", json!({ "alg": "PS256" }), "not that of its key"),
        ("p256", json!({ "kid": "rsa" }), "not that of its key"),
        ("p384", json!({ "alg": "ES384", "kid": "p256" }), "not that of its key"),
        ("p256.rogue", json!({ "kid": "p256" }), "signature is wrong"),
        ("p256.rogue", json!({ "jwk": issuer.jwk("p256.rogue"), "kid": null }), "none of the issuer's keys"),
        ("p256.rogue", json!({ "jku": rogue_url, "x5u": rogue_url }), "none of the issuer's keys"),
        ("p256.encrypts", json!({}), "none of the issuer's keys"),
        ("p256.derives", json!({}), "none of the issuer's keys"),
        ("p256", json!({ "crit": ["novel"], "novel": 1 }), "crit"),
    ] {
        assert_invalid(&present(&t, "r", &issuer.sign(key, header, json!({}))), cause);
    }
    assert_eq!(issuer.count("/rogue"), 0);
}

#[test]
fn the_function_gets_the_verified_claims_and_no_forged_ones() {
    let (t, issuer) = guarded("");
    t.run("route create --name open --function f --url /@/open");
    let seen = |path: &str, claims: Value| {
        let authorization = format!("Bearer {}", issuer.token(claims));
        let headers = [
            ("authorization", &*authorization),
            ("x-fission-auth-subject", "forged"),
            ("X-Fission-Auth-Claims", r#"{"sub":"forged"}"#),
            ("x_fission_auth_subject", "forged"),
            ("connection", "x-fission-auth-subject, x-fission-auth-claims"),
        ];
        let seen = t.send("GET", path, &headers, ()).json();
        assert!(seen["authorization"] == authorization && !seen.to_string().contains("forged"), "{seen}");
        seen
    };

    let name = "Zoë 😀\r\nX-Admin: \"1\"";
    let headers = seen("/r", json!({ "sub": "auth0|zoë", "name": name, "roles": [{ "level": 1.5 }] }));
    assert_eq!(headers["x-fission-auth-subject"], "auth0|zo%C3%AB");
    let claims: Value = serde_json::from_str(headers["x-fission-auth-claims"].as_str().unwrap()).unwrap();
    assert_eq!([&claims["sub"], &claims["name"], &claims["iss"]], ["auth0|zoë", name, &issuer.url]);
    assert_eq!(claims["roles"], json!([{ "level": 1.5 }]));

    assert_eq!(seen("/r", json!({ "sub": null })).get("x-fission-auth-subject"), None);
    assert_eq!(seen("/open", json!({})).get("x-fission-auth-claims"), None);
}
