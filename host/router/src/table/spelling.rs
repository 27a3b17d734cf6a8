//! Keeps another spelling of a guarded URL from reaching its function through a more open route.
//!
//! The router matches strictly, but frameworks take `/ADMIN`, `//admin` or `/admin;x` for `/admin`. We cannot know which
//! liberties a function takes, so every combination of them is tried. That costs nothing unless the function has a
//! guarded route other than the one that matched.

use std::{borrow::Cow, sync::Arc};

use http::{Method, request::Parts};
use percent_encoding::percent_decode_str;
use scission_model::{Fault, FaultKind, PathPattern, Result, Template};

use super::{Entry, canonical_host, decode_keeping_slashes};
use crate::{
    headers::{list_items, reads_as},
    policy::Guard,
};

/// A long path that can be read in every way would otherwise take milliseconds.
const MAX_BYTES_OF_READINGS: usize = 256 * 1024;
const METHOD_OVERRIDES: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];

/// What servers and URL parsers do to a path, in the order in which they do it.
const LIBERTIES: [fn(&str) -> Cow<'_, str>; 6] = [
    |path| percent_decode_str(path).decode_utf8_lossy(),
    // The first round has left `%25`, and some decode twice.
    |path| percent_decode_str(path).decode_utf8_lossy(),
    |path| if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() },
    without_authority,
    without_parameters,
    without_empty_segments,
];

/// Resolved against a base, as by `new URL(path, base)`, `//a/b` has the host `a`. Appended to a host, the target `*`
/// becomes part of it.
fn without_authority(path: &str) -> Cow<'_, str> {
    if path == "*" {
        return "/".into();
    }
    let Some(rest) = path.strip_prefix("//").map(|rest| rest.trim_start_matches('/')) else { return path.into() };
    rest.find('/').map_or("/", |start| &rest[start..]).into()
}

fn without_parameters(path: &str) -> Cow<'_, str> {
    let is_blank = |c: char| c.is_whitespace() || c.is_control();
    let ends = [';', '?', '#', '\0'];
    if !path.contains(|c| ends.contains(&c) || is_blank(c)) {
        return path.into();
    }
    let bare = path.split('/').map(|segment| segment.split(ends).next().unwrap_or_default().trim_matches(is_blank));
    bare.collect::<Vec<_>>().join("/").into()
}

fn without_empty_segments(path: &str) -> Cow<'_, str> {
    if !path.contains("//") && !path.contains("/.") {
        return path.into();
    }
    path.split('/').filter(|segment| !matches!(*segment, "" | ".")).flat_map(|segment| ["/", segment]).collect()
}

fn fold_case(text: &str) -> String {
    text.to_uppercase().to_lowercase()
}

/// Returns each way to read the path, both in its own case and in lower case. A template needs the first, because it
/// does not take `ss` for `ß`.
fn readings(path: &str) -> Result<Vec<String>, Fault> {
    let mut all = vec![decode_keeping_slashes(path).into_owned()];
    for liberty in LIBERTIES {
        for index in 0..all.len() {
            if let Some(reading) = Some(liberty(&all[index])).filter(|new| !all.iter().any(|old| old == new)) {
                let reading = reading.into_owned();
                all.push(reading);
            }
        }
        if all.len() * path.len() > MAX_BYTES_OF_READINGS {
            return Err(Fault::new(
                FaultKind::BadRequest,
                "the path is too long and ambiguous; move data to the query",
            ));
        }
    }
    if all.iter().any(|reading| reading.split('/').any(|segment| segment == "..")) {
        return Err(Fault::new(FaultKind::BadRequest, "a path cannot hold a .. segment, however it is written"));
    }
    let folded: Vec<_> = all.iter().map(|reading| fold_case(reading)).filter(|new| !all.contains(new)).collect();
    all.extend(folded);
    Ok(all)
}

/// Matches the readings of a path, without regard to case or a final slash.
pub(super) enum LoosePattern {
    Exact(String),
    Prefix(String),
    Template { loosened: Template, widened: Template },
}

impl LoosePattern {
    pub fn of(pattern: &PathPattern) -> Result<Self> {
        let literal = || fold_case(format!("/{}", pattern.literal_segments().join("/")).trim_end_matches('/'));
        Ok(match pattern {
            PathPattern::Exact(_) => Self::Exact(literal()),
            PathPattern::Prefix(_) => Self::Prefix(literal()),
            PathPattern::Template(template) => {
                Self::Template { loosened: template.loosened()?, widened: template.widened()? }
            }
        })
    }

    /// An app may read `+1` or `1x` as the number that `{id:[0-9]+}` asks for. So variables' patterns are ignored, unless
    /// they are all that `tells_apart` two routes.
    fn matches(&self, reading: &str, tells_apart: bool) -> bool {
        let bare = reading.trim_end_matches('/');
        match self {
            Self::Exact(path) => bare == path,
            Self::Prefix(path) => bare.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
            Self::Template { loosened, widened } => {
                let template = if tells_apart { loosened } else { widened };
                [reading, bare, &format!("{bare}/")].iter().any(|path| template.capture(path).is_some())
            }
        }
    }
}

/// Returns the guards of those `rivals` that the request may be meant for, though it matched another route.
pub(super) fn guards_of_lookalikes(
    rivals: &[&Entry],
    matched: &Entry,
    head: &Parts,
    host: &str,
    path: &str,
) -> Result<Vec<Arc<Guard>>, Fault> {
    if rivals.is_empty() {
        return Ok(Vec::new());
    }
    let (readings, other_methods) = (readings(path)?, other_methods(head));
    let is_meant = |rival: &&Entry| {
        let is_by_method = other_methods.iter().any(|method| takes(rival, method));
        let is_by_host = !rival.host.is_empty() && rival.host != matched.host;
        let tells_apart = !matches!(matched.pattern, PathPattern::Prefix(_)) && depth(matched) >= depth(rival);
        (rival.host.is_empty() || may_be_for(&rival.host, head, host))
            && (is_by_method || (takes(rival, &head.method) && (is_by_host || is_more_specific(rival, matched))))
            && rival
                .loose_pattern
                .as_ref()
                .is_some_and(|pattern| readings.iter().any(|path| pattern.matches(path, tells_apart)))
    };
    Ok(rivals.iter().copied().filter(is_meant).filter_map(|rival| rival.policy.guard.clone()).collect())
}

/// Whether a function may take the request to be for the host `wanted`. Many believe the forwarding headers.
fn may_be_for(wanted: &str, head: &Parts, host: &str) -> bool {
    let is_forwarding = |name: &str| name == "forwarded" || reads_as(name, "x-forwarded-host");
    let lines = head.headers.iter().filter(|(name, _)| is_forwarding(name.as_str()));
    let words = lines
        .flat_map(|(_, line)| line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"-.".contains(byte)));
    words.filter_map(|word| str::from_utf8(word).ok()).chain([host]).any(|host| canonical_host(host) == wanted)
}

/// Frameworks answer HEAD with their handler for GET.
fn takes(entry: &Entry, method: &Method) -> bool {
    entry.serves(method) || (method == Method::HEAD && entry.serves(&Method::GET))
}

/// Returns the methods, other than its own, that a function may take the request to have.
fn other_methods(head: &Parts) -> Vec<Method> {
    let is_override = |name: &str| METHOD_OVERRIDES.iter().any(|known| reads_as(name, known));
    let overrides = head.headers.iter().filter(|(name, _)| is_override(name.as_str()));
    let names = overrides.flat_map(|(_, value)| list_items(value)).chain([head.method.as_str().as_bytes()]);
    let mut methods: Vec<_> = names.filter_map(|name| Method::from_bytes(&name.to_ascii_uppercase()).ok()).collect();
    methods.retain(|method| *method != head.method);
    methods.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
    methods.dedup();
    methods
}

fn depth(entry: &Entry) -> usize {
    entry.pattern.literal_segments().len()
}

/// Whether `rival` would win if both routes matched, or has the longer literal path. An open route that is neither is
/// an exception that its owner has made.
fn is_more_specific(rival: &Entry, matched: &Entry) -> bool {
    let order = |entry: &Entry| {
        let (kind, serves_any_method, created, _) = entry.rank();
        // Two exact URLs or prefixes of one depth differ in spelling, and the one that is spelt as sent wins.
        let age = matches!(entry.pattern, PathPattern::Template(_)).then_some(created);
        let is_prefix = matches!(entry.pattern, PathPattern::Prefix(_));
        (entry.host.is_empty(), is_prefix, std::cmp::Reverse(depth(entry)), kind, serves_any_method, age)
    };
    let is_tie_of_templates = matches!(rival.pattern, PathPattern::Template(_)) && order(rival) == order(matched);
    depth(rival) > depth(matched) || order(rival) < order(matched) || (is_tie_of_templates && rival.key < matched.key)
}
