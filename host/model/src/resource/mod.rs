//! The kinds of resource, the parts of their specs, and the catalog and bundles that environments resolve to.

pub(crate) mod auth;
pub(crate) mod bundle;
pub(crate) mod canary;
pub(crate) mod catalog;
pub(crate) mod configuration;
pub(crate) mod cors;
pub(crate) mod environment;
pub(crate) mod function;
pub(crate) mod function_reference;
pub(crate) mod invocation;
pub(crate) mod jwt;
pub(crate) mod mqtrigger;
pub(crate) mod object;
pub(crate) mod package;
pub(crate) mod pod_spec;
pub(crate) mod rate_limit;
pub(crate) mod revision;
pub(crate) mod route;
pub(crate) mod scale;
pub(crate) mod state;
pub(crate) mod streaming;
pub(crate) mod timer;
pub(crate) mod token;
pub(crate) mod tool;
pub(crate) mod volume;
