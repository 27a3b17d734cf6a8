//! A real browser calls a guarded route from other origins, with the page in tests/route-policy.

use std::{fs, os::unix::fs::MetadataExt, process::Command};

use serde_json::{Value, json};

use crate::support::{Running, Server, Tenant, assert_contains, eventually, provided};

const PAGE: &str = include_str!("../../route-policy/page.html");
const API: &str = "module.exports = ({ request: { method, headers } }) => ({
    status: 200,
    headers: { 'set-cookie': 'session=s1; HttpOnly', 'x-shown': 'yes', 'x-hidden': 'yes' },
    body: { method, cookie: headers.cookie ?? null, caller: headers['x-fission-auth-key'] },
});";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --enable-logging=stderr";
/// The test's hosts are the router, and the browser can reach no others.
const HOSTS: &str = "--host-resolver-rules=MAP *.shop.test 127.0.0.1, MAP * ~NOTFOUND";

fn open(t: &Tenant, url: &str) -> Running {
    let mut chromium = Command::new(provided("SCISSION_TEST_CHROMIUM"));
    chromium.args(FLAGS.split(' ')).arg(HOSTS).arg(format!("--user-data-dir={}", t.path("profile").display()));
    // Chromium does not start as root with its sandbox.
    chromium.args((fs::metadata(t.path("")).unwrap().uid() == 0).then_some("--no-sandbox"));
    Running::start(chromium.arg(url).env("HOME", t.path("")).env("TMPDIR", t.path("")), &t.path("browser.log"))
}

/// Waits for the results that the page logs on this host.
fn results(browser: &mut Running, host: &str) -> Value {
    let mut found = None;
    eventually("the page has made its calls", || {
        browser.assert_alive();
        let log = browser.output();
        let results = log.split_once(&format!("{host} got ")).and_then(|(_, rest)| rest.split_once(" in all"));
        found = results.map(|(json, _)| serde_json::from_str(json).unwrap());
        found.is_some()
    });
    found.unwrap()
}

#[test]
fn a_page_sends_its_cookie_and_key_and_reads_refusals_unless_its_origin_is_another() {
    let t = Tenant::on(Server::start(""));
    let origin = t.router().replace("127.0.0.1", "app.shop.test");
    let page = json!({ "status": 200, "headers": { "content-type": "text/html" }, "body": PAGE });
    t.deploy("page", &format!("module.exports = () => ({page});"), "");
    t.run("secret create --name keys --from-literal web=k1");
    let cors = format!("--cors-origin {origin} --cors-credentials --cors-expose-header X-Shown");
    t.deploy("api", API, &format!("{cors} --auth-keys keys --rate-limit 2/d --rate-limit-by key"));

    let mut browser = open(&t, &format!("{origin}/{}/page", t.namespace));
    let allowed = results(&mut browser, "app.shop.test");
    assert_eq!(
        allowed[0],
        json!({ "method": "POST", "cookie": null, "caller": "web", "shown": "yes", "hidden": null })
    );
    assert_eq!([&allowed[1]["method"], &allowed[1]["cookie"]], ["PUT", "session=s1"]);
    assert_eq!([&allowed[2]["status"], &allowed[3]["status"]], [401, 429]);
    assert_eq!([&allowed[2]["reason"], &allowed[3]["reason"]], ["Unauthorized", "RateLimited"]);
    assert_contains(allowed[2]["challenge"].as_str().unwrap(), "invalid_token");
    assert!(allowed[3]["wait"].as_str().unwrap().parse::<u32>().unwrap() > 0);

    assert_eq!(results(&mut browser, "other.shop.test"), json!(vec!["TypeError"; 4]));
    assert_contains(&browser.output(), "Response to preflight request doesn't pass access control check");
}
