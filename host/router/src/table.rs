//! Matches a request to a route. Routes are kept in a tree, under the literal segments that their paths begin with,
//! so the cost of a match or a change does not grow with the number of routes.
//!
//! A route for the request's host wins over a route for any host. Then an exact path wins over a template, and a
//! template over a prefix. Among prefixes the longest wins. The oldest route wins a tie.

use std::{borrow::Cow, sync::Arc};

use http::Method;
use percent_encoding::percent_decode_str;
use scission_model::{FunctionReference, InvocationMode, Key, Name, PathPattern, Result, Route, RouteSpec};

use crate::policy::{Captures, Policy};

/// A route, compiled for the table.
pub(crate) struct Entry {
    key: Key,
    /// When two routes match equally well, the one that was created first wins.
    created: i128,
    host: String,
    methods: Vec<Method>,
    pattern: PathPattern,
    pub policy: Policy,
    pub mode: InvocationMode,
    functions: FunctionReference,
}

impl Entry {
    pub fn new(route: &Route, spec: &RouteSpec) -> Result<Self> {
        let pattern = spec.pattern()?;
        Ok(Self {
            key: route.key(),
            created: route.metadata.creation_timestamp.map_or(0, |created| created.as_nanosecond()),
            host: spec.host.to_ascii_lowercase(),
            methods: spec.all_methods().iter().filter_map(|method| method.parse().ok()).collect(),
            policy: Policy::compile(spec, &pattern),
            mode: spec.invocation_mode,
            pattern,
            functions: spec.functionref.clone(),
        })
    }

    pub fn begins_with(&self, segment: &str) -> bool {
        self.pattern.literal_segments().first().is_some_and(|first| first == segment)
    }

    /// Returns the route's function. If the route has several, one is drawn at random by weight.
    pub fn choose_function(&self) -> Option<Key> {
        self.functions.choose(|sum| fastrand::u32(..sum)).map(|name| self.key.sibling(name))
    }
}

#[derive(Clone, Default)]
struct Node {
    children: imbl::HashMap<String, Node>,
    entries: Vec<Arc<Entry>>,
}

impl Node {
    fn change(&mut self, segments: &[String], change: impl FnOnce(&mut Vec<Arc<Entry>>)) {
        let Some((first, rest)) = segments.split_first() else { return change(&mut self.entries) };
        let child = self.children.entry(first.clone()).or_default();
        child.change(rest, change);
        if child.entries.is_empty() && child.children.is_empty() {
            self.children.remove(first);
        }
    }

    /// Calls `visit` with each entry along a path, deepest first, and with the rest of the path after that entry.
    /// Stops at the first call that returns a value.
    fn descend<'t, 'p, T>(
        &'t self,
        rest: &'p str,
        visit: &mut impl FnMut(&'t Entry, &'p str) -> Option<T>,
    ) -> Option<T> {
        let deeper = rest.strip_prefix('/').and_then(|rest| {
            let (segment, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            self.children.get(&*percent_decode_str(segment).decode_utf8_lossy())?.descend(rest, visit)
        });
        deeper.or_else(|| self.entries.iter().find_map(|entry| visit(entry, rest)))
    }

    fn any_entry(&self) -> Option<&Entry> {
        self.entries.first().map(|entry| &**entry).or_else(|| self.children.values().next()?.any_entry())
    }
}

/// Cloning the table is cheap, because the clone shares every node that is not changed afterwards.
#[derive(Clone, Default)]
pub(crate) struct RouteTable {
    /// The routes that name no host.
    shared: Node,
    /// The routes that name a host. This node has one child for each host.
    hosts: Node,
}

/// The route that a request matched. The entry carries the route's policy.
pub(crate) struct MatchedRoute<'t, 'p> {
    pub entry: &'t Entry,
    pub captures: Captures<'p>,
}

impl RouteTable {
    pub fn insert(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.change(&entry, |entries| {
            entries.push(entry.clone());
            entries.sort_by_key(|entry| {
                (!matches!(entry.pattern, PathPattern::Exact(_)), entry.created, entry.key.clone())
            });
        });
    }

    pub fn remove(&mut self, entry: &Entry) {
        self.change(entry, |entries| entries.retain(|other| other.key != entry.key));
    }

    fn change(&mut self, entry: &Entry, change: impl FnOnce(&mut Vec<Arc<Entry>>)) {
        let segments = entry.pattern.literal_segments();
        if entry.host.is_empty() {
            self.shared.change(segments, change);
        } else {
            self.hosts.change(&[std::slice::from_ref(&entry.host), segments].concat(), change);
        }
    }

    /// Works like `find`, but searches only the routes of one namespace that name no host.
    pub fn find_within<'t, 'p>(
        &'t self,
        namespace: &Name,
        method: &Method,
        path: &'p str,
    ) -> Result<MatchedRoute<'t, 'p>, Vec<Method>> {
        let mut allowed = Vec::new();
        find_under(&self.shared, Some(namespace), method, path, &mut allowed).ok_or(allowed)
    }

    /// Finds the best route for a request. The error lists the methods with which the request would have matched.
    pub fn find<'t, 'p>(
        &'t self,
        host: &str,
        method: &Method,
        path: &'p str,
    ) -> Result<MatchedRoute<'t, 'p>, Vec<Method>> {
        let mut allowed = Vec::new();
        let host = (!self.hosts.children.is_empty()).then(|| host.trim_end_matches('.').to_ascii_lowercase());
        let own = host.and_then(|host| self.hosts.children.get(&host));
        // A host belongs to one namespace, so other namespaces' routes are not served on it.
        let owner = own.and_then(Node::any_entry).map(|entry| &entry.key.namespace);
        let found =
            own.into_iter().chain([&self.shared]).find_map(|root| find_under(root, owner, method, path, &mut allowed));
        found.ok_or(allowed)
    }
}

fn find_under<'t, 'p>(
    root: &'t Node,
    owner: Option<&Name>,
    method: &Method,
    path: &'p str,
    allowed: &mut Vec<Method>,
) -> Option<MatchedRoute<'t, 'p>> {
    let decoded = decode_keeping_slashes(path);
    [false, true].into_iter().find_map(|prefixes| {
        root.descend(path, &mut |entry: &'t Entry, rest: &'p str| {
            let values = match &entry.pattern {
                _ if owner.is_some_and(|owner| *owner != entry.key.namespace) => return None,
                PathPattern::Exact(_) if !prefixes && rest.is_empty() => Vec::new(),
                PathPattern::Template(template) if !prefixes => template.capture(&decoded)?,
                PathPattern::Prefix(_) if prefixes => Vec::new(),
                _ => return None,
            };
            if !entry.methods.contains(method) {
                allowed.extend(entry.methods.iter().cloned());
                return None;
            }
            let values = values.into_iter().map(|value| percent_decode_str(value).decode_utf8_lossy().into()).collect();
            Some(MatchedRoute { entry, captures: Captures { rest, values } })
        })
    })
}

/// Percent-decodes a path, except for `%2F`, which is part of a segment and does not end it. `%25` stays encoded too,
/// so that a captured value can safely be decoded afterwards.
fn decode_keeping_slashes(path: &str) -> Cow<'_, str> {
    if !path.contains('%') {
        return path.into();
    }
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().replace('%', "%25").replace('/', "%2F");
    path.split('/').map(decode).collect::<Vec<_>>().join("/").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parses `NAMESPACE METHOD HOST PATH`, where `-` is no host and a final `*` makes a prefix.
    fn entry(index: usize, description: &str) -> Entry {
        let [namespace, method, host, path] = description.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let name = format!("r{index}").parse().unwrap();
        let mut spec = RouteSpec { method: method.into(), host: host.replace('-', ""), ..RouteSpec::to(&name) };
        match path.strip_suffix('*') {
            Some(prefix) => spec.prefix = prefix.into(),
            None => spec.relativeurl = path.into(),
        }
        Entry::new(&Route::new(Key::new(&namespace.parse().unwrap(), &name), spec.clone()), &spec).unwrap()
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
            let routes: Vec<_> =
                (0..8)
                    .map(|index| {
                        if index % 3 == 0 {
                            (segments(&["a", "b"]), true)
                        } else {
                            (segments(&["a", "b", "{}"]), false)
                        }
                    })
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
                let best =
                    routes.iter().zip(0..).filter(|(route, _)| matches(route)).min_by_key(|(route, _)| rank(route));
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
            assert!(matched.entry.policy.apply(&mut head, &uri, &matched.captures).is_ok());
            assert_eq!(head.uri.to_string(), seen);
            assert_eq!(head.headers.get("x-fission-params-id").map(|id| id.to_str().unwrap()), id);
        }
    }

    #[test]
    fn removing_every_route_leaves_nothing() {
        let routes = ["a GET - /x/y/z", "a POST - /x/y/z", "a GET h.test /x/{v}"];
        let mut table = table(&routes);
        routes.iter().enumerate().for_each(|(index, route)| table.remove(&entry(index, route)));
        assert!(table.shared.children.is_empty() && table.hosts.children.is_empty());
    }
}
