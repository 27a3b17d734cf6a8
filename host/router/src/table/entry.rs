//! A route, compiled for the table.

use http::Method;
use scission_model::{ANY_METHOD, FunctionReference, InvocationMode, Key, PathPattern, Result, Route, RouteSpec};

use super::spelling::LoosePattern;
use crate::{
    policy::{Policies, Policy},
    tally::Tally,
};

pub(crate) struct Entry {
    pub(super) key: Key,
    /// When two routes match equally well, the one that was created first wins.
    created: i128,
    pub(super) host: String,
    /// The methods that the route names.
    pub methods: Vec<Method>,
    serves_any_method: bool,
    pub(super) pattern: PathPattern,
    /// Only a guarded route has one.
    pub(super) loose_pattern: Option<LoosePattern>,
    pub policy: Policy,
    pub mode: InvocationMode,
    functions: FunctionReference,
    pub tally: Option<Tally>,
}

impl Entry {
    /// `earlier` is the entry that this one replaces.
    pub fn new(route: &Route, spec: &RouteSpec, policies: &Policies, earlier: Option<&Self>) -> Result<Self> {
        let (pattern, mut methods) = (spec.pattern()?, spec.all_methods());
        let serves_any_method = methods.extract_if(.., |method| method == ANY_METHOD).count() > 0;
        Ok(Self {
            key: route.key(),
            created: route.metadata.creation_timestamp.map_or(0, |created| created.as_nanosecond()),
            host: spec.host.to_ascii_lowercase(),
            methods: methods.iter().filter_map(|method| method.parse().ok()).collect(),
            serves_any_method,
            loose_pattern: spec.is_guarded().then(|| LoosePattern::of(&pattern)).transpose()?,
            policy: policies.compile(route, spec, &pattern)?,
            mode: spec.invocation_mode,
            pattern,
            functions: spec.functionref.clone(),
            tally: Tally::of(&spec.functionref, earlier.and_then(|earlier| earlier.tally.as_ref())),
        })
    }

    pub fn begins_with(&self, segment: &str) -> bool {
        self.pattern.literal_segments().first().is_some_and(|first| first == segment)
    }

    /// Whether the function expects this method. It may also get HEAD's requests, as GET.
    pub fn serves(&self, method: &Method) -> bool {
        self.methods.contains(method) || (self.serves_any_method && method != Method::CONNECT)
    }

    /// Returns the route's function. If the route has several, one is drawn at random by weight.
    pub fn choose_function(&self) -> Option<Key> {
        self.functions.choose(|sum| fastrand::u32(..sum)).map(|name| self.key.sibling(name))
    }

    pub(super) fn all_functions(&self) -> impl Iterator<Item = Key> {
        self.functions.names().map(|name| self.key.sibling(name))
    }

    /// Returns the functions that the route guards: all of its own, or none if it is open.
    pub(super) fn guarded_functions(&self) -> impl Iterator<Item = Key> {
        self.all_functions().filter(|_| self.policy.guard.is_some())
    }

    /// Among the routes that share their literal segments and match a request, the least wins.
    pub(super) fn rank(&self) -> (u8, bool, i128, &Key) {
        let kind = match self.pattern {
            PathPattern::Exact(_) => 0,
            PathPattern::Template(_) => 1,
            PathPattern::Prefix(_) => 2,
        };
        (kind, self.serves_any_method, self.created, &self.key)
    }
}
