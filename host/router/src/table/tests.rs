use scission_api::RouteKeys;
use scission_model::{AuthSpec, KeyHashes, Route, RouteSpec};

use super::*;
use crate::policy::Policies;

struct NoKeys;

#[async_trait::async_trait]
impl RouteKeys for NoKeys {
    async fn hashes(&self, _: &Key) -> scission_model::Result<KeyHashes> {
        Ok(KeyHashes::default())
    }
}

/// Parses `NAMESPACE METHOD HOST PATH`, where `-` is no host and a final `*` makes a prefix.
/// With a leading `!`, the route needs a key.
fn entry(index: usize, description: &str) -> Entry {
    let [namespace, method, host, path] = description.trim_start_matches('!').split(' ').collect::<Vec<_>>()[..] else {
        panic!()
    };
    let name = format!("r{index}").parse().unwrap();
    let mut spec =
        RouteSpec { method: method.into(), host: host.replace('-', ""), ..RouteSpec::to(&"f".parse().unwrap()) };
    spec.auth = description.starts_with('!').then(|| AuthSpec { keys: "keys".parse().ok(), jwt: None });
    match path.strip_suffix('*') {
        Some(prefix) => spec.prefix = prefix.into(),
        None => spec.relativeurl = path.into(),
    }
    let route = Route::new(Key::new(&namespace.parse().unwrap(), &name), spec.clone());
    Entry::new(&route, &spec, &Policies::new(Arc::new(NoKeys), None), None).unwrap()
}

fn table(routes: &[&str]) -> RouteTable {
    let mut table = RouteTable::default();
    routes.iter().enumerate().for_each(|(index, route)| table.insert(entry(index, route)));
    table
}

fn winner(table: &RouteTable, host: &str, path: &str) -> String {
    table.find(host, &Method::GET, path).map_or("none".into(), |found| found.entry.key.name.to_string())
}

#[test]
fn hosts_beat_exact_paths_which_beat_templates_which_beat_prefixes() {
    let table = table(&["a GET - /*", "a GET - /x/y*", "a GET - /x/{v}", "a GET - /x/z", "a GET h.test /x*"]);
    for (host, path, expected) in [
        ("any", "/other", "r0"),
        ("any", "/x/y/deep", "r1"),
        ("any", "/x/yy/deep", "r0"),
        ("any", "/x/y", "r2"),
        ("any", "/x/%7A", "r3"),
        ("H.test", "/x/z", "r4"),
        ("h.test", "/other", "r0"),
    ] {
        assert_eq!(winner(&table, host, path), expected, "{host} {path}");
    }
}

/// Compares the tree with a linear search that applies the rules to every route.
#[test]
fn the_tree_finds_the_route_that_a_search_of_all_would() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut segments = |choices: &[&'static str]| {
        (0..random.usize(1..4)).filter_map(|_| random.choice(choices).copied()).collect::<Vec<_>>()
    };
    for _ in 0..300 {
        let routes: Vec<_> = (0..8)
            .map(
                |index| {
                    if index % 3 == 0 { (segments(&["a", "b"]), true) } else { (segments(&["a", "b", "{}"]), false) }
                },
            )
            .collect();
        let describe = |(parts, is_prefix): &(Vec<&str>, bool)| {
            let parts: Vec<_> =
                parts.iter().zip(0..).map(|(part, index)| part.replace("{}", &format!("{{v{index}}}"))).collect();
            format!("n GET - /{}{}", parts.join("/"), if *is_prefix { "*" } else { "" })
        };
        let described: Vec<_> = routes.iter().map(describe).collect();
        let table = table(&described.iter().map(String::as_str).collect::<Vec<_>>());
        for path in [(); 20].map(|()| segments(&["a", "b", "ab"])) {
            let matches = |(parts, is_prefix): &(Vec<&str>, bool)| {
                (parts.len() == path.len() || *is_prefix && parts.len() < path.len())
                    && parts.iter().zip(&path).all(|(part, sent)| part == sent || *part == "{}")
            };
            let rank = |(parts, is_prefix): &(Vec<&str>, bool)| {
                (*is_prefix, std::cmp::Reverse(parts.iter().take_while(|part| **part != "{}").count()))
            };
            let best = routes.iter().zip(0..).filter(|(route, _)| matches(route)).min_by_key(|(route, _)| rank(route));
            let expected = best.map_or("none".into(), |(_, index)| format!("r{index}"));
            assert_eq!(
                winner(&table, "any", &format!("/{}", path.join("/"))),
                expected,
                "{path:?} among {described:?}"
            );
        }
    }
}

#[test]
fn another_namespace_is_not_served_on_an_owned_host() {
    let table = table(&["a GET h.test /x", "b GET - /y"]);
    assert_eq!((winner(&table, "h.test", "/y"), winner(&table, "other", "/y")), ("none".into(), "r1".into()));
}

#[test]
fn an_encoded_slash_stays_within_its_variable() {
    let table = table(&["a GET - /f/{name}"]);
    assert_eq!(table.find("", &Method::GET, "/f/a%2Fb%2541%20").ok().unwrap().captures.values, ["a/b%41 "]);
}

#[test]
fn a_routes_policy_decides_which_path_its_function_sees() {
    let table = table(&["a GET - /exact", "a GET - /prefix*", "a GET - /items/{id}"]);
    for (sent, seen, id) in [
        ("/exact?q=1", "/?q=1", None),
        ("/prefix", "/", None),
        ("/prefix/a%20b?q=1", "/a%20b?q=1", None),
        ("/items/a%20b%0A", "/", Some("a b%0A")),
    ] {
        let (uri, (mut head, ())) = (http::Uri::from_static(sent), http::Request::new(()).into_parts());
        let matched = table.find("", &Method::GET, uri.path()).ok().unwrap();
        assert!(matched.entry.policy.path.apply(&mut head, &uri, &matched.captures).is_ok());
        assert_eq!(head.uri.to_string(), seen);
        assert_eq!(head.headers.get("x-fission-params-id").map(|id| id.to_str().unwrap()), id);
    }
}

#[test]
fn removing_every_route_leaves_nothing() {
    let routes = ["a GET - /x/y/z", "!a POST - /x/y/z", "a GET h.test /x/{v}"];
    let mut table = table(&routes);
    routes.iter().enumerate().for_each(|(index, route)| assert!(table.remove(&entry(index, route).key).is_some()));
    assert!(table.by_key.is_empty() && table.guarded.is_empty());
    assert!(table.shared.children.is_empty() && table.hosts.children.is_empty());
}

#[test]
fn a_named_method_beats_any_and_head_follows_get() {
    let table = table(&["a ANY - /x", "a GET - /x", "a GET - /y", "a HEAD - /y*", "a POST - /z"]);
    for (method, path, expected) in [
        ("GET", "/x", Some("r1")),
        ("HEAD", "/x", Some("r1")),
        ("PROPFIND", "/x", Some("r0")),
        ("CONNECT", "/x", None),
        ("HEAD", "/y", Some("r3")),
        ("HEAD", "/z", None),
    ] {
        let found = table.find("", &method.parse().unwrap(), path).ok();
        assert_eq!(found.map(|found| &*found.entry.key.name), expected, "{method} {path}");
    }
}

/// Whether the request, `METHOD HOST PATH [OVERRIDE]`, reaches the function without meeting a guard.
fn is_open(table: &RouteTable, request: &str) -> bool {
    let [method, host, path, rest @ ..] = &request.split(' ').collect::<Vec<_>>()[..] else { panic!() };
    let overridden = rest.iter().fold(http::Request::builder(), |all, one| all.header("x_http_method_override", *one));
    let (head, ()) = overridden.method(*method).body(()).unwrap().into_parts();
    let entry = table.find(host, &head.method, path).ok().unwrap().entry;
    table.guards(entry, &head, host, path).is_ok_and(|guards| guards.is_empty())
}

#[test]
fn no_spelling_of_a_guarded_url_is_open() {
    let guarded = ["!a GET - /admin*", "!a DELETE - /Stats", "!a GET - /u/{id}/Secret", "!a GET h.test /own"];
    for catch_all in ["a ANY - /*", "a ANY - /{rest:(?s).*}", "a ANY h.test /*"] {
        let table =
            table(&[&guarded[..], &["!a GET - /maß/{id}", catch_all, "a HEAD - /*", "a GET - /admin/open*"]].concat());
        for path in [
            "/admin",
            "/ADMIN/x",
            "//admin",
            "/./admin",
            "/%2e/admin",
            "/%2561dmin",
            "/admin%2Fx",
            "/%2Fadmin",
            "/admin;x",
            "/admin\\x",
            "/admin%0A",
            "/admin%20/x",
            "/admin%3F",
            "//host/admin",
            "/;/admin",
            "/x/..%2Fadmin",
            "/x/..;/admin",
            "/admin/open/..%5Cx",
            "/u/1/secret/",
            "/U/a%2Fb/Secret",
            "/U/;/secret",
            "/u/./SECRET",
            "/u/1/%C5%BFecret",
            "/OWN",
            "/MA%C3%9F/1/",
        ] {
            for method in ["GET", "HEAD", "get"] {
                assert!(!is_open(&table, &format!("{method} H.test. {path}")), "{method} {path} beside {catch_all}");
            }
        }
        for request in ["DELETE h.test /stats/", "delete h.test /Stats", "POST h.test /Stats delete"] {
            assert!(!is_open(&table, request), "{request} beside {catch_all}");
        }
    }
}

#[test]
fn an_asterisk_may_be_read_as_the_root() {
    assert!(!is_open(&table(&["a ANY - /*", "!a GET - /"]), "GET - *"));
}

#[test]
fn what_is_not_guarded_stays_open() {
    let table =
        table(&["!a ANY - /api*", "a GET - /api/health", "!a POST - /items", "a ANY - /*", "!a GET h.test /own"]);
    for request in
        ["GET - /api/health", "HEAD - /api/health", "GET - /apiary", "GET - /items", "GET - /own", "GET - /a%2Fb;c"]
    {
        assert!(is_open(&table, request), "{request}");
    }
}

#[test]
fn a_variables_pattern_opens_nothing_unless_it_tells_two_templates_apart() {
    let table = table(&["!a GET - /o/{id:[0-9]+}", "a GET - /o/{slug:[a-z]+}", "a GET - /*"]);
    assert_eq!(
        ["1", "+1", "1x", "new"].map(|id| is_open(&table, &format!("GET - /o/{id}"))),
        [false, false, false, true]
    );
}
