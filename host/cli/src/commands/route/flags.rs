//! The flags that say what a route matches, and which functions answer it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{FunctionReference, FunctionSpec, InvocationMode, Name, RouteSpec, SecretSpec, Spec};

use super::policy::PolicyFlags;
use crate::{api::Api, commands::common::invocation_mode, output::Usage};

#[derive(Args)]
pub struct Change {
    /// The function that answers; give several, each with a --weight, to split the requests
    #[arg(long, value_name = "NAME")]
    function: Vec<Name>,
    /// A function's share of the requests, relative to the sum of the weights
    #[arg(long)]
    weight: Vec<u16>,
    /// Return without waiting for the routers
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    route: RouteFlags,
}

impl Change {
    fn reference(&self) -> Result<Option<FunctionReference>> {
        let weights: BTreeMap<_, _> = self.function.iter().cloned().zip(self.weight.iter().copied()).collect();
        match (&self.function[..], self.weight.len()) {
            ([], 0) => Ok(None),
            ([only], 0) => Ok(Some(FunctionReference::to(only))),
            (all, count) if all.len() == count && weights.len() == count => {
                Ok(Some(FunctionReference::weighted(weights)))
            }
            _ => Err(Usage("name each --function once, and give each a --weight").into()),
        }
    }

    pub fn new_spec(&self) -> Result<RouteSpec> {
        let (functionref, first) =
            self.reference()?.zip(self.function.first()).ok_or(Usage("name the function with --function"))?;
        Ok(RouteSpec { functionref, ..self.route.spec_for(first)?.ok_or(Usage("a route needs --url or --prefix"))? })
    }

    pub fn apply(&self, spec: &mut RouteSpec) -> Result<()> {
        if let Some(reference) = self.reference()? {
            spec.functionref = reference;
        }
        self.route.apply(spec)
    }

    /// Fails unless the functions and the secret that the flags name exist.
    pub async fn require_references(&self, api: &Api) -> Result<()> {
        for function in &self.function {
            api.get::<FunctionSpec>(function).await?;
        }
        self.route.require_secret(api).await
    }
}

#[derive(Args)]
pub struct RouteFlags {
    /// The path, which may hold {var} and {var:regexp}
    #[arg(long, value_name = "PATH")]
    url: Option<String>,
    /// Serve this path and everything below it; overrides --url
    #[arg(long, value_name = "PATH")]
    prefix: Option<String>,
    /// Show the function the whole path, not only what follows the prefix
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    keepprefix: Option<bool>,
    /// A method to serve, or ANY for all; GET also serves HEAD [default: GET]
    #[arg(long, value_delimiter = ',')]
    method: Vec<String>,
    /// Serve only requests for this host
    #[arg(long)]
    host: Option<String>,
    /// sync, or async to store each call, answer 202 and run the function later [default: sync]
    #[arg(long, value_parser = invocation_mode, value_name = "MODE")]
    invocation_mode: Option<InvocationMode>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl RouteFlags {
    /// Returns a route to the function, or `None` if neither `--url` nor `--prefix` was given.
    pub fn spec_for(&self, function: &Name) -> Result<Option<RouteSpec>> {
        if self.url.is_none() && self.prefix.is_none() {
            let is_stray = !self.method.is_empty()
                || self.host.is_some()
                || self.invocation_mode.is_some()
                || self.policy.is_given();
            return if is_stray { Err(Usage("a route needs --url or --prefix").into()) } else { Ok(None) };
        }
        // A new route has nothing to clear, so this is a script's unset variable, which must not leave the route open.
        ensure!(
            !self.policy.clears_a_guard(),
            Usage(
                "on a new route, --auth-keys, --jwt-issuer and --rate-limit cannot be empty; give a value, or leave the flag out"
            )
        );
        let mut spec = RouteSpec::to(function);
        self.apply(&mut spec)?;
        spec.validate(&Name::default_namespace())?;
        Ok(Some(spec))
    }

    /// On Kubernetes the API has no secrets, so there only the route's status tells of a missing one.
    pub async fn require_secret(&self, api: &Api) -> Result<()> {
        if let Some(secret) = self.policy.secret().filter(|_| !api.platform.kubernetes) {
            api.get::<SecretSpec>(secret).await?;
        }
        Ok(())
    }

    fn apply(&self, spec: &mut RouteSpec) -> Result<()> {
        if self.url.is_some() || self.prefix.is_some() {
            let rooted = |path: &String| {
                if path.starts_with('/') || path.contains("://") { path.clone() } else { format!("/{path}") }
            };
            spec.relativeurl = self.url.as_ref().map(rooted).unwrap_or_default();
            spec.prefix = self.prefix.as_ref().map(rooted).unwrap_or_default();
        }
        spec.keep_prefix = self.keepprefix.unwrap_or(spec.keep_prefix);
        spec.invocation_mode = self.invocation_mode.unwrap_or(spec.invocation_mode);
        if !self.method.is_empty() {
            spec.methods.clone_from(&self.method);
            spec.method.clear();
        }
        (spec.methods, spec.method) = (spec.all_methods(), String::new());
        if let Some(host) = &self.host {
            spec.host.clone_from(host);
        }
        self.policy.apply(spec)
    }
}
