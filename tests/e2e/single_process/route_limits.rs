//! Rate limits, which are exact only with one router. Periods are so long that no allowance returns during a test.

use crate::support::{HEADERS, Server, Tenant, assert_contains, at_once, puppet::Puppet};

fn statuses<const COUNT: usize>(t: &Tenant, header: &str, values: [&str; COUNT]) -> [u16; COUNT] {
    values.map(|value| t.send("GET", "/f", &[(header, value)], ()).status)
}

#[test]
fn a_limit_counts_by_address_key_or_route_and_believes_no_forwarding_header() {
    let t = Tenant::on(Server::start(""));
    t.deploy("f", HEADERS, "--rate-limit 5/d --cors-origin *");
    let preflight =
        || t.send_raw("OPTIONS /@/f | Origin: https://app.example | Access-Control-Request-Method: GET").status;
    assert_eq!(preflight(), 204);
    let mut burst = at_once(12, |_| t.get("/f").status);
    burst.sort_unstable();
    assert_eq!(burst, [[200; 5].as_slice(), &[429; 7]].concat());
    let refused = t.get("/f");
    assert_eq!(refused.json()["reason"], "RateLimited");
    assert!((1..=86_400 / 5).contains(&refused.header("retry-after").parse::<u32>().unwrap()));
    assert_eq!(preflight(), 204);
    for header in ["x-forwarded-for", "x-real-ip", "forwarded"] {
        assert_eq!(statuses(&t, header, ["192.0.2.1", "for=192.0.2.2"]), [429; 2]);
    }

    // Another route has an allowance of its own, and only a change of the limit forgets the counts.
    t.run("route create --name g --function f --url /@/g --rate-limit 5/d");
    t.run("route update --name f --cors-origin ''");
    assert_eq!([t.get("/g").status, t.get("/f").status], [200, 429]);

    // By address, wrong keys count, so that guessing is limited. By key or route, they use up nobody's allowance.
    t.run("secret create --name keys --from-literal a=ka --from-literal b=kb");
    t.run("route update --name f --auth-keys keys --rate-limit 2/d");
    assert_eq!(statuses(&t, "x-api-key", ["x", "y", "z", "ka"]), [401, 401, 429, 429]);
    t.run("route update --name f --rate-limit-by key");
    assert_eq!(statuses(&t, "x-api-key", ["x", "x", "x", "ka", "ka", "ka", "kb"]), [401, 401, 401, 200, 200, 429, 200]);
    assert_eq!(statuses(&t, "authorization", ["Bearer ka", "Bearer kb", "Bearer kb"]), [429, 200, 429]);
    t.run("route update --name f --rate-limit-by route");
    assert_eq!(statuses(&t, "x-api-key", ["x", "x", "ka", "kb", "kb"]), [401, 401, 200, 200, 429]);
    t.run("route update --name f --rate-limit ''");
    assert_eq!(statuses(&t, "x-api-key", ["ka"; 3]), [200; 3]);

    t.run("route update --name g --rate-limit 1/d --invocation-mode async");
    assert_eq!([t.get("/g").status, t.get("/g").status], [202, 429]);
}

#[test]
fn behind_trusted_proxies_the_caller_is_the_last_address_that_is_not_a_proxy() {
    let t = Tenant::on(Server::start("--trusted-proxies 127.0.0.0/8,10.0.0.0/8"));
    t.deploy("f", HEADERS, "--rate-limit 1/d");
    for (forwarded, status) in [
        ("192.0.2.1", 200),
        ("192.0.2.1", 429),
        ("192.0.2.2", 200),
        ("198.51.100.1, 192.0.2.1", 429),
        ("198.51.100.1 | X-Forwarded-For: 192.0.2.1", 429),
        ("192.0.2.1, 10.1.1.1,10.2.2.2", 429),
        ("::ffff:192.0.2.1", 429),
        ("192.0.2.1:4711", 429),
        ("192.0.2.1, 192.0.2.3", 200),
        ("2001:db8:0:1::1", 200),
        ("2001:db8:0:1:ffff::2", 429),
        ("2001:db8:0:2::1", 200),
        // What is no address counts against the proxy, and nothing before it is believed.
        ("unknown", 200),
        ("198.51.100.2, nonsense", 429),
    ] {
        assert_eq!(t.send_raw(&format!("GET /@/f | X-Forwarded-For: {forwarded}")).status, status, "{forwarded}");
    }

    // A function is no proxy, though it calls from this machine.
    let caller = Puppet::deploy(&t, "caller", "");
    let url = format!("http://router.fission/{}/f", t.namespace);
    let call = |address| caller.fetch("GET", &url, &[("x-forwarded-for", address)], "").status;
    assert_eq!(["198.51.100.3", "198.51.100.4"].map(call), [200, 429]);
    assert_contains(&caller.fetch("GET", "http://f.function.internal", &[], "").ok(), "x-fission-function-name");
}
