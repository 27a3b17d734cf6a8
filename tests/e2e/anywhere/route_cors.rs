//! What the router tells browsers. `single_process::browser` checks that a real one agrees.

use crate::support::{Answer, Tenant, assert_contains};

/// Has opinions of its own on CORS, and fails on request.
const SOURCE: &str = "module.exports = ({ request: { method, query } }) => {
    if (query.fail) throw new Error('failed');
    const headers = { 'x-method': method, vary: 'Accept', 'access-control-allow-origin': 'https://own.example', 'access-control-allow-credentials': 'true' };
    return { status: 200, headers, body: 'hello' };
};";
const APP: &str = "https://app.example";
const OTHER: &str = "https://other.example";

fn preflight(t: &Tenant, origin: &str, method: &str) -> Answer {
    let asked =
        [("origin", origin), ("access-control-request-method", method), ("access-control-request-headers", "x-tenant")];
    t.send("OPTIONS", "/f", &asked, ())
}

fn allowed_origin(answer: &Answer) -> (u16, &str) {
    assert!(answer.headers.get_all("access-control-allow-origin").iter().count() <= 1, "{answer:?}");
    (answer.status, answer.header("access-control-allow-origin"))
}

#[track_caller]
fn assert_lists(answer: &Answer, header: &str, wanted: &[&str]) {
    let lines = answer.headers.get_all(header).iter().map(|line| line.to_str().unwrap());
    let items: Vec<_> = lines.flat_map(|line| line.split(',')).map(str::trim).collect();
    for item in wanted {
        assert!(items.iter().any(|listed| listed.eq_ignore_ascii_case(item)), "{header} lacks {item}: {answer:?}");
    }
}

#[test]
fn the_router_answers_preflights_and_marks_answers_for_the_allowed_origins_alone() {
    let t = Tenant::new();
    t.write("f.js", SOURCE).run("fn create --code f.js --url /@/f --method GET,PUT,OPTIONS");
    let get = |origin| t.send("GET", "/f", &[("origin", origin)], ());
    assert_eq!(allowed_origin(&preflight(&t, APP, "PUT")), (200, "https://own.example"));

    t.run("route update --name f --cors-origin 'HTTPS://App.example:443/, http://localhost:5173' --cors-max-age 10m");
    let answer = preflight(&t, APP, "PUT");
    assert_eq!(allowed_origin(&answer), (204, APP));
    assert_eq!(
        ["access-control-max-age", "access-control-allow-credentials"].map(|name| answer.header(name)),
        ["600", ""]
    );
    assert_lists(&answer, "access-control-allow-methods", &["PUT"]);
    assert_lists(&answer, "access-control-allow-headers", &["x-tenant"]);
    assert_lists(&answer, "vary", &["Origin"]);
    assert_eq!(allowed_origin(&get("http://localhost:5173")), (200, "http://localhost:5173"));
    assert_eq!(get(APP).header("access-control-allow-credentials"), "");
    assert_eq!(t.send("OPTIONS", "/f", &[("origin", APP)], ()).header("x-method"), "OPTIONS");
    for origin in [OTHER, "null", "http://app.example", "https://app.example:444", "https://app.example.other.example"]
    {
        let (asked, sent) = (preflight(&t, origin, "PUT"), get(origin));
        assert_eq!([allowed_origin(&asked), allowed_origin(&sent)], [(403, ""), (200, "")], "{origin}");
        assert_eq!(asked.json()["reason"], "Forbidden");
        assert_lists(&sent, "vary", &["Accept", "Origin"]);
    }
    assert_lists(&t.get("/f"), "vary", &["Origin"]);

    t.run("route update --name f --method GET,PUT --cors-origin * --cors-method GET");
    assert_eq!(allowed_origin(&preflight(&t, OTHER, "GET")), (204, "*"));
    assert_eq!(preflight(&t, OTHER, "PUT").status, 403);
    let answer = get(OTHER);
    assert_eq!(allowed_origin(&answer), (200, "*"));
    assert!(answer.headers.get_all("vary").iter().eq(["Accept"]), "{answer:?}");

    t.run("route update --name f --cors-origin ''");
    assert_eq!(allowed_origin(&preflight(&t, APP, "GET")), (405, ""));
}

#[test]
fn a_preflight_needs_no_key_and_a_page_may_read_the_routers_refusals() {
    let t = Tenant::new();
    t.store("secret", "keys", "web=k1");
    t.write("f.js", SOURCE).run(&format!(
        "fn create --code f.js --url /@/f --method GET,PUT --auth-keys keys --cors-origin {APP} --cors-credentials \
         --cors-header X-Tenant --cors-expose-header X-Method"
    ));
    let answer = preflight(&t, APP, "PUT");
    assert_eq!((allowed_origin(&answer), answer.header("access-control-allow-credentials")), ((204, APP), "true"));
    assert_lists(&answer, "access-control-allow-headers", &["X-Tenant", "Authorization", "X-API-Key"]);
    let sent = t.send("GET", "/f", &[("origin", APP), ("x-api-key", "k1")], ());
    assert_lists(&sent, "access-control-expose-headers", &["X-Method"]);

    // The headers of a preflight do not let another method past the key.
    let asking = "Access-Control-Request-Method: PUT";
    for (request, status) in [
        ("GET /@/f", 401),
        (&format!("PUT /@/f | {asking}"), 401),
        ("DELETE /@/f", 405),
        ("PUT /@/f | X-API-Key: k1 | Content-Length: 999999999 | Expect: 100-continue", 413),
        ("GET /@/f?fail=1 | X-API-Key: k1", 500),
    ] {
        let answer = t.send_raw(&format!("{request} | Origin: {APP}"));
        assert_eq!(allowed_origin(&answer), (status, APP), "{request}");
        assert_eq!(answer.header("access-control-allow-credentials"), "true");
        assert_lists(
            &answer,
            "access-control-expose-headers",
            &["Retry-After", "WWW-Authenticate", "X-Fission-Request-Id"],
        );
        assert_contains(&answer.text, "requestId");
    }
    assert_eq!(allowed_origin(&t.send("GET", "/f", &[("origin", OTHER)], ())), (401, ""));

    // A preflight is answered by the route of the method that it asks about.
    t.run(&format!("route create --function f --url /@/f --method POST --cors-origin {OTHER}"));
    let statuses =
        [(OTHER, "POST"), (OTHER, "PUT"), (APP, "POST")].map(|(origin, method)| preflight(&t, origin, method).status);
    assert_eq!(statuses, [204, 403, 403]);
}
