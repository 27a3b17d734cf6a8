use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::support::{HEADERS, HELLO, Tenant, answering, assert_contains, eventually, guest, request};

const ECHO: &str = "module.exports = ({ request: { url, headers } }) => ({ status: 200, body: { url, ...headers } })";

#[test]
fn a_function_sees_the_path_and_headers_that_fission_gives_it() {
    let t = Tenant::new();
    t.write("echo.js", ECHO).run("fn create --code echo.js --url /@/users/{id:[0-9]+}/{Name}");
    let forged =
        [("x-fission-params-admin", "yes"), ("x-fission-function-name", "other"), ("x-fission-request-id", "mine-1")];
    let answer = t.send("GET", "/users/42/Zo%C3%AB%0D%0Ax?a=b", &forged, ());
    let (seen, authority) = (answer.json(), t.router().replace("http://", ""));
    for (name, value) in [
        ("url", json!("/?a=b")),
        ("x-fission-params-id", json!("42")),
        ("x-fission-params-name", json!("Zoë%0D%0Ax")),
        ("x-fission-params-admin", json!(null)),
        ("x-fission-full-url", json!(format!("/{}/users/42/Zo%C3%AB%0D%0Ax?a=b", t.namespace))),
        ("x-fission-function-name", json!("echo")),
        ("x-fission-function-namespace", json!(t.namespace)),
        ("x-fission-function-uid", t.json("fn get --name echo")["metadata"]["uid"].clone()),
        ("x-fission-request-id", json!("mine-1")),
        ("x-forwarded-host", json!(authority)),
        ("forwarded", json!(format!("host=\"{authority}\""))),
        ("host", json!(authority)),
    ] {
        assert_eq!(seen[name], value, "{name}");
    }
    assert!(seen["x-fission-function-resourceversion"].is_string());
    assert_eq!(answer.header("x-fission-request-id"), "mine-1");
    assert_eq!(t.get("/users/x/y").status, 404);
}

#[test]
fn forwarded_addresses_are_one_line_and_headers_for_one_connection_are_removed() {
    let t = Tenant::new();
    // This shows a header's first line alone, as Go's `Header.Get` does.
    let source = "module.exports = ({ request: { headers, rawHeaders } }) => ({ status: 200, body: {
        ...headers, first: rawHeaders[rawHeaders.findIndex((name) => /^x-forwarded-for$/i.test(name)) + 1] } })";
    t.deploy("f", source, "");
    let sent = [
        ("x-forwarded-for", "192.0.2.1"),
        ("x-forwarded-for", "192.0.2.2, 192.0.2.3"),
        ("connection", "X-Hop , x-fission-function-name,X-Forwarded-For, x-forwarded-proto, host"),
        ("x-forwarded-proto", "https"),
        ("x-hop", "1"),
        ("x-other", "2"),
    ];
    let (seen, peer) = (t.send("GET", "/f", &sent, ()).json(), t.get("/f").json()["first"].clone());
    assert_eq!(seen["first"], format!("192.0.2.1, 192.0.2.2, 192.0.2.3, {}", peer.as_str().unwrap()));
    let kept = ["x-other", "x-fission-function-name", "x-forwarded-proto"].map(|name| &seen[name]);
    assert_eq!(kept, ["2", "f", "https"]);
    assert!(seen["x-hop"].is_null() && seen["host"].is_string());
}

#[test]
fn a_timers_call_names_its_schedule_and_its_tick() {
    let t = Tenant::new();
    let source = "module.exports = ({ request }) => {
        console.log(['name', 'cron', 'time'].map((part) => request.get(`x-fission-timer-${part}`)).join('|'));
        return { status: 200 };
    }";
    t.write("f.js", source).run("fn create --code f.js");
    t.run("timer create --name yearly --function f --cron '0 0 1 1 *'");
    t.run("timer run --name yearly");
    let timer = t.json("timer get --name yearly");
    let tick: jiff::Timestamp = timer["status"]["lastRun"]["tick"].as_str().unwrap().parse().unwrap();
    assert_contains(&t.run("fn log --name f"), &format!("yearly|0 0 1 1 *|{}", tick.as_millisecond()));
}

#[test]
fn a_prefix_matches_whole_segments_and_is_cut_off_unless_kept() {
    let t = Tenant::new();
    t.write("echo.js", ECHO).run("fn create --code echo.js --prefix /@/api");
    t.run("route create --function echo --prefix /@/api/kept/ --keepprefix");
    assert_eq!(t.get("/api").json()["url"], "/");
    assert_eq!(t.get("/api/a%2Fb/c?d").json()["url"], "/a%2Fb/c?d");
    assert_eq!(t.get("/api/kept/x").json()["url"], format!("/{}/api/kept/x", t.namespace));
    let prefix =
        |path: &str| t.send("GET", path, &[("x-fission-prefix", "/forged")], ()).json()["x-fission-prefix"].clone();
    for (path, sent) in [("/api", "api"), ("/api/", "api"), ("/%61pi/x", "%61pi")] {
        assert_eq!(prefix(path), format!("/{}/{sent}", t.namespace));
    }
    assert!(prefix("/api/kept/x").is_null());
    assert_eq!((t.get("/apix").status, t.get("/api/%2e%2e/x").status), (404, 400));
}

#[test]
fn refusals_say_what_would_have_worked() {
    let t = Tenant::new();
    t.write("f.js", HELLO).run("fn create --code f.js --url /@/f --method get --method POST");
    let wrong = t.send("DELETE", "/f", &[], ());
    assert_eq!((wrong.status, wrong.header("allow")), (405, "GET, HEAD, POST"));
    let missing = t.get("/nothing");
    assert_eq!((missing.status, &missing.json()["reason"]), (404, &json!("NoRoute")));
    assert_eq!(missing.json()["requestId"], missing.header("x-fission-request-id"));
    for path in ["/healthz".into(), "/v2/platform".into(), format!("/fission-function/{}/f", t.namespace)] {
        assert_eq!(request("GET", &format!("{}{path}", t.router()), &[], ()).unwrap().status, 404, "{path}");
    }
}

#[test]
fn any_takes_the_methods_that_no_route_names_and_head_goes_where_get_would() {
    let t = Tenant::new();
    t.write("f.js", HEADERS).run("fn create --name any --code f.js --url /@/a --method any");
    t.run("fn create --name named --code f.js --url /@/get");
    // An answer to HEAD has no body, so a header shows which route took the request.
    t.run("route update --name any --cors-origin *");
    let served = |request: &str| {
        let answer = t.send_raw(&format!("{request} | Origin: https://app.example"));
        assert_eq!(answer.status, 200, "{request}: {}", answer.text);
        assert_eq!(answer.bytes.is_empty(), request.starts_with("HEAD"), "{request}");
        let function = if answer.header("access-control-allow-origin") == "*" { "any" } else { "named" };
        format!("{function} {}", answer.header("x-method"))
    };
    for method in ["GET", "HEAD", "POST", "DELETE", "OPTIONS", "PROPFIND"] {
        assert_eq!(served(&format!("{method} /@/a")), format!("any {method}"));
    }
    assert_eq!(served("HEAD /@/get"), "named GET");
    t.fail("route create --function named --url /@/a --method ANY", "route \"any\" already serves ANY");
    t.fail("route create --function named --url /@/a --method ALL", "ANY");

    t.run("route create --function named --url /@/a --method GET,POST");
    assert_eq!(["POST /@/a", "HEAD /@/a", "PUT /@/a"].map(served), ["named POST", "named GET", "any PUT"]);
    t.run("route update --name any --url /@/get --method HEAD");
    assert_eq!(["HEAD /@/get", "GET /@/get"].map(served), ["any HEAD", "named GET"]);
}

#[test]
fn a_changed_route_is_served_by_the_very_next_request() {
    let t = Tenant::new();
    for name in ["a", "b"] {
        t.write(&format!("{name}.js"), answering(name)).run(&format!("fn create --code {name}.js"));
    }
    t.fail("route create --function nobody --url /@/x", "there is no function \"nobody\"");
    t.fail("route create --function a --url /@/{x", "never closed");
    t.run("route create --name r --function a --url /@/0");
    for (turn, function) in (1..10).zip(["b", "a"].iter().cycle()) {
        t.run(&format!("route update --name r --function {function} --url /@/{turn}"));
        assert_eq!((&*t.get(&format!("/{turn}")).ok(), t.get(&format!("/{}", turn - 1)).status), (*function, 404));
    }
    t.run("fn delete --name b");
    eventually("the route says why it fails", || {
        t.run("route list").contains("FunctionNotFound") && t.get("/9").status == 500
    });
    t.run("route delete --function b");
    eventually("the route is gone", || t.get("/9").status == 404);
}

#[test]
fn a_url_belongs_to_whoever_claimed_it_first() {
    let t = Tenant::new();
    let rival = t.neighbour();
    t.write("f.js", HELLO).run("fn create --code f.js --url /@/{a}");
    rival.write("f.js", HELLO).run("fn create --code f.js");
    t.fail("route create --function f --url /@/{other}", "route \"f\" already serves GET");
    t.run("route create --function f --url /@/{other} --method POST");
    let claim = format!("route create --function f --url /{}/mine", t.namespace);
    rival.fail(&claim, "belongs to another namespace");
    for flags in ["--url /{x}", "--prefix /", "--url /@ --host a.example"] {
        rival.fail(&format!("route create --function f {flags}"), "--grant-hosts");
    }
    t.run("route delete --function f");
    eventually("the claim is free", || rival.attempt(&claim).code == Some(0));
}

/// Sends a request's head, and returns the connection.
fn begin_post(t: &Tenant, path: &str, header: &str) -> TcpStream {
    let mut stream = TcpStream::connect(t.router().replace("http://", "")).unwrap();
    write!(stream, "POST /{}{path} HTTP/1.1\r\nHost: test\r\n{header}\r\n\r\n", t.namespace).unwrap();
    stream
}

fn read_until(stream: &mut TcpStream, wanted: &str) -> String {
    let (mut text, mut buffer) = (String::new(), [0; 4096]);
    while !text.contains(wanted) {
        let count = stream.read(&mut buffer).unwrap();
        assert!(count > 0, "it ended before {wanted:?}: {text}");
        text += &String::from_utf8_lossy(&buffer[..count]);
    }
    text
}

#[test]
fn bodies_stream_both_ways() {
    let t = Tenant::new();
    t.publish("component", &format!("--code {}", guest("component")));
    t.deploy("js", "module.exports = ({ request }) => ({ status: 200, body: request })", "");
    for path in ["/component?echo", "/js"] {
        let mut stream = begin_post(&t, path, "Transfer-Encoding: chunked");
        for word in ["first", "other"] {
            write!(stream, "5\r\n{word}\r\n").unwrap();
            read_until(&mut stream, word);
        }
        write!(stream, "0\r\n\r\n").unwrap();
        read_until(&mut stream, "0\r\n\r\n");
    }
}

#[test]
fn a_body_past_the_limit_gets_413() {
    let t = Tenant::new();
    t.deploy(
        "f",
        "module.exports = ({ request }) => ({ status: 200, body: String(request.rawBody.length) })",
        "--maxmemory 512",
    );
    assert_eq!(t.post("/f", "image/png", &vec![0; 32 << 20][..]).ok(), (32 << 20).to_string());

    let mut declared = begin_post(&t, "/f", &format!("Content-Length: {}", (32 << 20) + 1));
    assert_contains(&read_until(&mut declared, "--max-body-mib"), "413");
    let mut chunked = begin_post(&t, "/f", "Transfer-Encoding: chunked");
    write!(chunked, "{:x}\r\n{}", (32 << 20) + 1, "x".repeat((32 << 20) + 1)).unwrap();
    assert_contains(&read_until(&mut chunked, "--max-body-mib"), "413");
}
