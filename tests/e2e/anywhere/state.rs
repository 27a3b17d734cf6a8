//! The state API, as a function reaches it over HTTP. Each test has several parts, which share a server.

use serde_json::{Value, json};

use crate::support::{
    Tenant, assert_contains, at_once, eventually, noise, on_each_engine,
    puppet::{Puppet, SOURCE, refused, written},
};

const TTL: &str = "x-fission-state-ttl";
const EXPIRES: &str = "x-fission-state-expires";
const METADATA: &str = "x-fission-state-metadata";
const VERSION: &str = "x-fission-state-version";

#[test]
fn a_function_reads_writes_lists_and_counts_in_its_keyspace() {
    on_each_engine(|t| {
        let f = Puppet::deploy(t, "f", "");
        any_bytes_are_kept_under_any_text(&f);
        a_conditional_write_needs_the_latest_version(&f);
        only_a_whole_number_is_incremented(&f);
        keys_are_listed_in_pages_in_the_order_of_their_bytes(&f);
        an_expired_key_is_missing(&f);
        bad_requests_are_refused_and_change_nothing(&f);
        fissions_credentials_are_accepted(t, &f);
        concurrent_increments_and_swaps_sum_exactly(&f);
    });
}

fn any_bytes_are_kept_under_any_text(f: &Puppet) {
    refused(&f.fetch("GET", "/bytes", &[], ""), 404, "not_found");
    let value = noise(100_000, 1);
    let version = written(&f.fetch("PUT", "/bytes", &[(METADATA, "Zo%C3%AB%0Ax")], &value));
    for (method, body) in [("GET", &value[..]), ("HEAD", &[][..])] {
        let read = f.fetch(method, "/bytes", &[], "");
        assert!(read.status == 200 && read.bytes == body, "{method} {}", read.status);
        assert_eq!(
            [VERSION, METADATA, EXPIRES].map(|name| read.header(name)),
            [&*version.to_string(), "Zo%C3%AB%0Ax", ""]
        );
    }
    assert!(f.put("bytes", "") > version);
    let read = f.fetch("GET", "/bytes", &[], "");
    assert_eq!((read.status, &*read.text, read.header(METADATA)), (200, "", ""));
    for _ in 0..2 {
        assert_eq!(f.fetch("DELETE", "/bytes", &[], "").status, 204);
        assert_eq!(f.get("bytes"), None);
    }

    let longest = "k".repeat(1024);
    let keys = [
        "a%2Fcas",
        "cas",
        "..%2Fup",
        "%252F",
        "a+b",
        "a%20b",
        "%00",
        "%27%3B--",
        "%F0%9F%94%91",
        "Key",
        "key",
        &longest,
    ];
    for key in keys {
        f.put(key, key);
    }
    keys.iter().for_each(|key| assert_eq!(f.get(key).as_deref(), Some(*key)));
    assert_eq!(f.keys("a"), ["a b", "a+b", "a/cas"]);
}

fn a_conditional_write_needs_the_latest_version(f: &Puppet) {
    let when = |method, version: u64, value| f.fetch(method, "/lock", &[("if-match", &version.to_string())], value);
    let swap = |version: u64, base64: &str| {
        f.fetch("POST", "/lock/cas", &[], json!({ "expectVersion": version, "value": base64 }).to_string())
    };
    let first = written(&when("PUT", 0, "one"));
    assert_contains(&refused(&when("PUT", 0, "again"), 412, "version_conflict"), "already exists");
    let second = written(&when("PUT", first, "two"));
    for stale in [when("PUT", first, "stale"), when("DELETE", first, ""), swap(first, "AA=="), swap(0, "AA==")] {
        refused(&stale, 412, "version_conflict");
    }
    assert_eq!(f.get("lock").unwrap(), "two");
    let third = written(&swap(second, "dGhyZWU="));
    assert_eq!(f.get("lock").unwrap(), "three");
    assert_eq!(when("DELETE", third, "").status, 204);
    refused(&when("PUT", third, "late"), 412, "version_conflict");
    // Otherwise a writer that read the old key could overwrite the new one.
    assert!(written(&swap(0, "")) > third);
}

fn only_a_whole_number_is_incremented(f: &Puppet) {
    let add = |body: &str| f.fetch("POST", "/number/increment", &[], body);
    assert_eq!(["", r#"{"by":41}"#, r#"{"by":-50}"#].map(|body| add(body).json()["value"].clone()), [1, 42, -8]);
    let (sum, read) = (add("").json(), f.fetch("GET", "/number", &[], ""));
    assert_eq!((&*read.text, read.header(VERSION)), ("-7", &*sum["version"].to_string()));
    f.put("number", (i64::MAX - 1).to_string());
    assert_eq!(add("").json()["value"], i64::MAX);
    assert_contains(&refused(&add(""), 409, "not_a_number"), "64 bits");
    for value in ["seven", "1.5", ""] {
        f.put("number", value);
        refused(&add(""), 409, "not_a_number");
        assert_eq!(f.get("number").unwrap(), value);
    }
}

fn keys_are_listed_in_pages_in_the_order_of_their_bytes(f: &Puppet) {
    // UTF-16 would put the last two of these the other way round, and most collations would mix the cases.
    for key in ["p_%F0%9F%94%91", "p_a", "p_%EF%BD%9E", "p_B", "p_", "p_%25", "p", "pXa", "q"] {
        f.put(key, "");
    }
    let page = |query: &str| f.fetch("GET", &format!("/?{query}"), &[], "").json();
    let after = |page: &Value| format!("prefix=p_&limit=3&cursor={}", page["cursor"].as_str().unwrap());
    let first = page("prefix=p_&limit=3");
    assert_eq!(first["keys"], json!(["p_", "p_%", "p_B"]));
    f.fetch("DELETE", "/p_B", &[], "");
    assert_eq!(page(&after(&first)), json!({ "keys": ["p_a", "p_～", "p_🔑"], "cursor": "" }));
    assert_eq!(f.keys("p_%25"), ["p_%"]);
    assert_eq!(page("prefix=nothing"), json!({ "keys": [], "cursor": "" }));

    let version = written(&f.fetch("PUT", "/detailed", &[(TTL, "7d"), (METADATA, "a%20note")], "value"));
    let entry = &page("prefix=detailed&details=true")["entries"][0];
    assert_eq!(
        [&entry["key"], &entry["version"], &entry["metadata"]],
        [&json!("detailed"), &json!(version), &json!("a note")]
    );
    let expires: jiff::Timestamp = entry["expires"].as_str().unwrap().parse().unwrap();
    assert_eq!(f.fetch("GET", "/detailed", &[], "").header(EXPIRES), expires.as_millisecond().to_string());
    assert!((6 * 24..=7 * 24).contains(&expires.duration_since(jiff::Timestamp::now()).as_hours()));
}

fn an_expired_key_is_missing(f: &Puppet) {
    let expiry = |key: &str| f.fetch("GET", key, &[], "").header(EXPIRES).to_owned();
    f.fetch("PUT", "/ttl-renewed", &[(TTL, "50ms")], "old");
    f.put("ttl-renewed", "new");
    f.fetch("POST", "/ttl-window/increment", &[(TTL, "1h")], "").ok();
    let window = expiry("/ttl-window");
    f.fetch("POST", "/ttl-window/increment", &[(TTL, "1ms")], "").ok();
    written(&f.fetch("POST", "/ttl-swapped/cas", &[(TTL, "50ms")], r#"{"expectVersion":0,"value":"NQ=="}"#));
    let version = written(&f.fetch("PUT", "/ttl-brief", &[(TTL, "50ms")], "value"));

    eventually("the key expires", || f.get("ttl-brief").is_none());
    assert_eq!(f.keys("ttl-"), ["ttl-renewed", "ttl-window"]);
    assert!(!window.is_empty() && expiry("/ttl-window") == window);
    refused(&f.fetch("PUT", "/ttl-brief", &[("if-match", &version.to_string())], ""), 412, "version_conflict");
    written(&f.fetch("PUT", "/ttl-brief", &[("if-match", "0")], ""));
    assert_eq!(f.fetch("POST", "/ttl-swapped/increment", &[], "").json()["value"], 1);
}

fn bad_requests_are_refused_and_change_nothing(f: &Puppet) {
    let (long_key, long_text) = (format!("/bad{}", "k".repeat(1022)), "m".repeat(1025));
    for (method, path, header, body) in [
        ("PUT", &*long_key, None, ""),
        ("PUT", "/bad%FF", None, ""),
        ("PUT", "/bad", Some((TTL, "soon")), ""),
        ("PUT", "/bad", Some((TTL, "-1s")), ""),
        ("PUT", "/bad", Some(("if-match", "latest")), ""),
        ("PUT", "/bad", Some((METADATA, &*long_text)), ""),
        ("POST", "/bad/cas", None, "{"),
        ("POST", "/bad/cas", None, r#"{"value":""}"#),
        ("POST", "/bad/cas", None, r#"{"expectVersion":0,"value":"?"}"#),
        ("POST", "/bad/increment", None, r#"{"by":1.5}"#),
        ("GET", "/?cursor=made-up", None, ""),
        ("GET", "/?limit=many", None, ""),
    ] {
        let answer = f.fetch(method, path, header.as_slice(), body);
        assert_eq!(answer.status, 400, "{method} {path} {header:?} {body}: {}", answer.text);
        assert_eq!(answer.json()["code"], "bad_request");
    }
    assert_contains(
        &refused(&f.fetch("PUT", "/bad", &[], vec![0; (256 << 10) + 1]), 413, "quota_value_bytes"),
        "262144",
    );
    assert!(f.keys("bad").is_empty());
}

fn fissions_credentials_are_accepted(t: &Tenant, f: &Puppet) {
    let file = &t.get("/f/variables").json()["file"];
    assert_eq!([&file["namespace"], &file["keyspace"]], [&*t.namespace, "f"]);
    let bearer = format!("Bearer {}", file["token"].as_str().unwrap());
    let put = |keyspace| {
        let names = [("x-fission-state-namespace", &*t.namespace), ("x-fission-state-keyspace", keyspace)];
        f.fetch("PUT", "/named", &[("authorization", &bearer), names[0], names[1]], keyspace)
    };
    written(&put("f"));
    refused(&put("another"), 403, "forbidden");
    assert_eq!(f.get("named").unwrap(), "f");
}

fn concurrent_increments_and_swaps_sum_exactly(f: &Puppet) {
    let add = |_| f.fetch("POST", "/sum/increment", &[], "").json()["value"].as_u64().unwrap();
    let mut sums = at_once(8, |_| (0..20).map(add).collect::<Vec<_>>()).concat();
    sums.sort_unstable();
    assert_eq!(sums, (1..=160).collect::<Vec<u64>>());
    assert_eq!(f.get("sum").unwrap(), "160");

    let try_adding = || {
        let read = f.fetch("GET", "/sum", &[], "");
        let next = read.text.parse::<u64>().unwrap() + 1;
        f.fetch("PUT", "/sum", &[("if-match", read.header(VERSION))], next.to_string()).status
    };
    at_once(4, |_| {
        (0..5).for_each(|_| assert_eq!(std::iter::repeat_with(try_adding).find(|status| *status != 412), Some(204)))
    });
    assert_eq!(f.get("sum").unwrap(), "180");
}

#[test]
fn a_keyspace_is_shared_by_name_has_quotas_and_goes_with_its_last_function() {
    on_each_engine(|t| {
        let limits = "--state-max-keys 5 --state-max-value-bytes 8 --state-ttl 1h";
        let small = Puppet::deploy(t, "small", &format!("--state-keyspace shared {limits}"));
        let shared = Puppet::deploy(t, "shared", "");
        each_function_writes_under_its_own_limits(&small, &shared);

        t.deploy("own", SOURCE, "");
        let own = Puppet::of(t, "own");
        let assert_has_no_state = || {
            assert_eq!(t.get("/own/variables").json(), json!({}));
            assert_contains(
                &refused(&own.fetch("GET", "http://state.fission/v1/state/k", &[], ""), 403, "forbidden"),
                "--state",
            );
        };
        assert_has_no_state();
        t.run("fn update --name own --state");
        assert!(own.keys("").is_empty());
        own.put("k", "own");
        t.run("fn update --name own --state=false");
        assert_has_no_state();
        t.run("fn update --name own --state");
        assert_eq!(own.get("k").unwrap(), "own");

        t.run("fn update --name own --annotation fission.io/state-retain=true");
        t.run("fn delete --name own");
        t.run("fn delete --name shared");
        let heir = Puppet::deploy(t, "heir", "--state-keyspace own");
        assert_eq!([heir.get("k").unwrap(), small.get("k").unwrap()], ["own", "shared"]);
        t.run("fn delete --name small");
        t.run("fn update --name heir --state-keyspace shared");
        assert!(heir.keys("").is_empty());
    });
}

fn each_function_writes_under_its_own_limits(small: &Puppet, shared: &Puppet) {
    let expires = |key| !shared.fetch("GET", key, &[], "").header(EXPIRES).is_empty();
    small.put("k", "12345678");
    assert_eq!(shared.get("k").unwrap(), "12345678");
    assert!(expires("/k"));
    written(&small.fetch("PUT", "/k", &[(TTL, "0")], "for ever"));
    assert!(!expires("/k"));
    for answer in [
        small.fetch("PUT", "/k", &[], "123456789"),
        small.fetch("POST", "/new/cas", &[], r#"{"expectVersion":0,"value":"MTIzNDU2Nzg5"}"#),
    ] {
        assert_contains(&refused(&answer, 413, "quota_value_bytes"), "--state-max-value-bytes");
    }

    let mut statuses = at_once(8, |index| small.fetch("PUT", &format!("/race{index}"), &[], "").status);
    statuses.sort_unstable();
    assert_eq!(statuses, [204, 204, 204, 204, 429, 429, 429, 429]);
    assert_contains(&refused(&small.fetch("POST", "/new/increment", &[], ""), 429, "quota_keys"), "--state-max-keys");
    let race = small.keys("race");
    small.fetch("DELETE", &format!("/{}", race[0]), &[], "");
    small.put("after-a-deletion", "");
    written(&small.fetch("PUT", &format!("/{}", race[1]), &[(TTL, "1ms")], ""));
    eventually("the key expires", || small.get(&race[1]).is_none());
    small.put("after-an-expiry", "");

    shared.put("sixth", "a longer value");
    shared.put("k", "shared");
    assert_eq!(small.get("sixth").unwrap(), "a longer value");
}
