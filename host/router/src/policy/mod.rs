//! What a route does to a request before a function and a worker are chosen for it.
//!
//! Each rule is one file in this folder and one field of [`Policy`]. A rule is compiled when its route changes, so
//! applying it parses no settings, reads no store and takes no global lock.

mod path;

use http::{Uri, request::Parts};
pub(crate) use path::Captures;
use path::PathRewrite;
use scission_model::{PathPattern, RouteSpec};

use crate::refusal::Refusal;

pub(crate) struct Policy {
    path: PathRewrite,
}

impl Policy {
    pub fn compile(spec: &RouteSpec, pattern: &PathPattern) -> Self {
        Self { path: PathRewrite::compile(spec, pattern) }
    }

    /// Applies the rules to a request that was sent to `uri`. If a rule refuses the request, no function is called.
    pub fn apply(&self, head: &mut Parts, uri: &Uri, captures: &Captures<'_>) -> Result<(), Refusal> {
        // This pattern names every field, so that a rule which is compiled but never applied does not build.
        let Self { path } = self;
        path.apply(head, uri, captures)?;
        Ok(())
    }
}
