//! Matches a request to a route. Routes are kept in a tree, under the literal segments that their paths begin with,
//! so the cost of a match or a change does not grow with the number of routes.
//!
//! A route for the request's host wins over a route for any host. Then an exact path wins over a template, and a
//! template over a prefix. Among prefixes the longest wins. Then a route that names its methods wins over ANY, and
//! the oldest route wins a tie.

mod entry;
mod spelling;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, sync::Arc};

pub(crate) use entry::Entry;
use http::{Method, request::Parts};
use percent_encoding::percent_decode_str;
use scission_model::{Fault, Key, Name, PathPattern};

use crate::policy::{Captures, Cors, Guard};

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
        visit: &mut impl FnMut(&'t Arc<Entry>, &'p str) -> Option<T>,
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
    by_key: imbl::HashMap<Key, Arc<Entry>>,
    /// The guarded routes of each function that has any.
    guarded: imbl::HashMap<Key, Vec<Arc<Entry>>>,
}

/// The route that a request matched. The entry carries the route's policy.
pub(crate) struct MatchedRoute<'t, 'p> {
    pub entry: &'t Arc<Entry>,
    pub captures: Captures<'p>,
}

/// The routes that match a request's URL, but not its method.
#[derive(Default)]
pub(crate) struct Misses<'t>(Vec<&'t Entry>);

impl<'t> Misses<'t> {
    /// Returns the methods with which the request would have matched.
    pub fn methods(&self) -> Vec<Method> {
        let mut methods: Vec<_> = self.0.iter().flat_map(|entry| entry.methods.iter().cloned()).collect();
        methods.extend(methods.contains(&Method::GET).then_some(Method::HEAD));
        methods
    }

    pub fn cors(&self) -> Option<&'t Arc<Cors>> {
        self.0.iter().find_map(|entry| entry.policy.cors.as_ref())
    }
}

pub(crate) type Found<'t, 'p> = Result<MatchedRoute<'t, 'p>, Misses<'t>>;

impl RouteTable {
    pub fn get(&self, route: &Key) -> Option<&Arc<Entry>> {
        self.by_key.get(route)
    }

    pub fn insert(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.change(&entry, |entries| {
            entries.push(entry.clone());
            entries.sort_by(|a, b| a.rank().cmp(&b.rank()));
        });
        entry.guarded_functions().for_each(|function| self.guarded.entry(function).or_default().push(entry.clone()));
        self.by_key.insert(entry.key.clone(), entry);
    }

    pub fn remove(&mut self, route: &Key) -> Option<Arc<Entry>> {
        let entry = self.by_key.remove(route)?;
        self.change(&entry, |entries| entries.retain(|other| other.key != *route));
        for function in entry.guarded_functions() {
            let mut others = self.guarded.remove(&function).unwrap_or_default();
            others.retain(|other| other.key != *route);
            self.guarded.extend((!others.is_empty()).then_some((function, others)));
        }
        Some(entry)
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
    pub fn find_within<'t, 'p>(&'t self, namespace: &Name, method: &Method, path: &'p str) -> Found<'t, 'p> {
        find_among([None, Some(&self.shared)], Some(namespace), method, path)
    }

    /// Finds the best route for a request.
    pub fn find<'t, 'p>(&'t self, host: &str, method: &Method, path: &'p str) -> Found<'t, 'p> {
        let host = (!self.hosts.children.is_empty()).then(|| canonical_host(host));
        let own = host.and_then(|host| self.hosts.children.get(&host));
        // A host belongs to one namespace, so other namespaces' routes are not served on it.
        let owner = own.and_then(Node::any_entry).map(|entry| &entry.key.namespace);
        find_among([own, Some(&self.shared)], owner, method, path)
    }

    /// Returns the guards that a request must pass: that of the route which it matched, and those of the routes that it
    /// may be another spelling of. A split route's functions are versions of one app, so a guard on any counts for all.
    pub fn guards(&self, matched: &Entry, head: &Parts, host: &str, path: &str) -> Result<Vec<Arc<Guard>>, Fault> {
        if self.guarded.is_empty() {
            return Ok(Vec::new());
        }
        let guarded = matched.all_functions().filter_map(|function| self.guarded.get(&function)).flatten();
        let mut rivals: Vec<_> = guarded.map(Arc::as_ref).filter(|rival| rival.key != matched.key).collect();
        rivals.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        rivals.dedup_by(|a, b| a.key == b.key);
        let mut guards = spelling::guards_of_lookalikes(&rivals, matched, head, host, path)?;
        guards.extend(matched.policy.guard.clone());
        Ok(guards)
    }
}

fn canonical_host(host: &str) -> String {
    host.trim_end_matches('.').to_ascii_lowercase()
}

/// HEAD goes to a route that names it, or else wherever GET would.
fn find_among<'t, 'p>(
    roots: [Option<&'t Node>; 2],
    owner: Option<&Name>,
    method: &Method,
    path: &'p str,
) -> Found<'t, 'p> {
    let search = |serves: &dyn Fn(&Entry) -> bool| {
        let mut misses = Misses::default();
        roots.into_iter().flatten().find_map(|root| find_under(root, owner, serves, path, &mut misses)).ok_or(misses)
    };
    if method == Method::HEAD {
        return search(&|entry| entry.methods.contains(method))
            .or_else(|_| search(&|entry| entry.serves(&Method::GET)));
    }
    search(&|entry| entry.serves(method))
}

fn find_under<'t, 'p>(
    root: &'t Node,
    owner: Option<&Name>,
    serves: &dyn Fn(&Entry) -> bool,
    path: &'p str,
    misses: &mut Misses<'t>,
) -> Option<MatchedRoute<'t, 'p>> {
    let decoded = decode_keeping_slashes(path);
    [false, true].into_iter().find_map(|prefixes| {
        root.descend(path, &mut |entry: &'t Arc<Entry>, rest: &'p str| {
            let values = match &entry.pattern {
                _ if owner.is_some_and(|owner| *owner != entry.key.namespace) => return None,
                PathPattern::Exact(_) if !prefixes && rest.is_empty() => Vec::new(),
                PathPattern::Template(template) if !prefixes => template.capture(&decoded)?,
                PathPattern::Prefix(_) if prefixes => Vec::new(),
                _ => return None,
            };
            if !serves(entry) {
                misses.0.push(entry);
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
