use crate::support::{Tenant, answering, assert_contains, at_once};

const CALLER: &str = "module.exports = async ({ request }) => {
    const init = request.method === 'POST' ? { method: 'POST', body: request.body } : {};
    const response = await fetch(request.query.url, { ...init, headers: { 'x-scission-target': 'other/f' } });
    return { status: response.status, body: await response.text() };
};";
const ECHO: &str =
    "module.exports = ({ request: { url, body, headers } }) => ({ status: 200, body: { url, body, headers } });";
const RECURSIVE: &str = "module.exports = async ({ request }) => {
    console.log('at depth', request.get('x-fission-call-depth') ?? 0);
    const response = await fetch('http://loop.function.internal', { headers: { 'x-fission-call-depth': '0' } });
    return { status: response.status, body: await response.text() };
};";
const TRACE: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

#[test]
fn a_function_calls_one_that_has_no_route_and_passes_on_its_trace_and_request_id() {
    let t = Tenant::new();
    t.deploy("f", CALLER, "");
    t.write("echo.js", ECHO).run("fn create --code echo.js");
    let headers = [
        ("content-type", "text/plain"),
        ("traceparent", TRACE),
        ("x-fission-request-id", "mine"),
        ("x-fission-call-depth", "7"),
    ];
    let seen = t.send("POST", "/f?url=http://echo.function.internal/a/b?c=d", &headers, "words").json();
    assert_eq!((&seen["url"], &seen["body"]), (&"/a/b?c=d".into(), &"words".into()));
    let inherited = ["traceparent", "x-fission-request-id", "x-fission-call-depth"].map(|name| &seen["headers"][name]);
    assert_eq!(inherited, [TRACE, "mine", "1"]);
    assert!(seen["headers"]["x-scission-caller"].is_null() && seen["headers"]["x-scission-token"].is_null());

    for path in ["/fission-function/echo", &format!("/fission-function/{}/echo", t.namespace)] {
        assert_eq!(t.get(&format!("/f?url=http://router.fission{path}/x")).json()["url"], "/x");
        let outside = |host| {
            crate::support::request("GET", &format!("{}{path}", t.router()), &[("host", host)], ()).unwrap().status
        };
        assert_eq!(["router.fission", "echo.function.internal"].map(outside), [404; 2]);
    }
    let python = "import requests\ndef main(): return requests.get('http://echo.function.internal/py').json()['url']";
    t.write("py.py", python).publish("py", "--code py.py");
    assert_eq!(t.get("/py").ok(), "/py");
}

#[test]
fn fissions_router_names_reach_only_the_callers_own_namespace() {
    let t = Tenant::new();
    let other = t.neighbour();
    t.deploy("f", CALLER, "");
    t.deploy("own", &answering("ours"), "");
    other.deploy("theirs", &answering("theirs"), "");
    let call = |url: String| t.get(&format!("/f?url=http://{url}"));
    for host in ["router.fission", "router.fission.svc", "router.fission.svc.cluster.local:80"] {
        assert_eq!(call(format!("{host}/{}/own", t.namespace)).ok(), "ours");
    }
    let theirs = &other.namespace;
    for url in [
        format!("router.fission/{theirs}/theirs"),
        format!("router.fission/fission-function/{theirs}/theirs"),
        "theirs.function.internal".into(),
    ] {
        assert_eq!(call(url).status, 404);
    }
}

#[test]
fn a_host_header_does_not_change_which_function_is_called() {
    let t = Tenant::new();
    let source = "module.exports = () => new Promise((resolve) => require('http').get(
        'http://a.function.internal', { headers: { host: 'b.function.internal' } },
        (response) => response.on('data', (body) => resolve({ status: 200, body }))));";
    t.deploy("f", source, "");
    for name in ["a", "b"] {
        t.deploy(name, &answering(name), "");
    }
    assert_eq!(t.get("/f").ok(), "a");
}

#[test]
fn a_request_that_is_refused_before_its_body_is_written_says_why() {
    let t = Tenant::new();
    let source = "module.exports = () => new Promise((resolve) => {
        const request = require('http').request('http://denied.test', { method: 'POST', headers: { 'content-length': 2 } });
        request.on('error', (error) => resolve({ status: 200, body: error.message }));
        request.write('a', () => {
            for (const until = Date.now() + 100; Date.now() < until;);
            request.end('b');
        });
    });";
    t.deploy("f", source, "");
    assert_contains(&t.get("/f").ok(), "--allow-host denied.test:80");
}

#[test]
fn a_loop_ends_at_the_greatest_depth_and_a_full_pool_refuses() {
    let t = Tenant::new();
    t.deploy("loop", RECURSIVE, "");
    let answer = t.get("/loop");
    assert_eq!(answer.status, 508);
    assert_contains(&answer.text, "8 deep");
    assert_eq!(t.run("fn log --name loop").matches("at depth").count(), 9);
    t.run("fn update --name loop --concurrency 2");
    assert_eq!(at_once(2, |_| t.get("/loop").status), [429; 2]);
}
