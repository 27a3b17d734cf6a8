//! `scission route`

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use scission_model::{FunctionReference, FunctionSpec, InvocationMode, Name, Route, RouteSpec, Spec};

use super::common::{Deleting, Get, Listing, Shown, announce, invocation_mode, spelling, unique_name};
use crate::{
    api::Api,
    global::Global,
    output::{self, Usage},
    specs::{Draft, Saving},
    wait,
};

#[derive(Subcommand)]
pub enum Command {
    /// Map a URL to a function, and wait until it is served
    Create {
        /// The route's name [default: the function's name]
        #[arg(long)]
        name: Option<Name>,
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change a route
    Update {
        /// The route's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        change: Change,
    },
    /// Show one route
    Get(Get),
    /// List routes
    List {
        /// List only the routes to this function
        #[arg(long, value_name = "NAME")]
        function: Option<Name>,
        #[command(flatten)]
        listing: Listing,
    },
    /// Delete a route
    Delete {
        /// The route's name
        #[arg(long, required_unless_present = "function")]
        name: Option<Name>,
        /// Delete all routes to this function
        #[arg(long, conflicts_with = "name", value_name = "NAME")]
        function: Option<Name>,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct Change {
    /// The function that answers; give several, each with a --weight, to split the requests
    #[arg(long, value_name = "NAME")]
    function: Vec<Name>,
    /// A function's share of the requests, relative to the sum of the weights
    #[arg(long)]
    weight: Vec<u16>,
    #[command(flatten)]
    path: PathFlags,
    /// Return without waiting for the routers
    #[arg(long)]
    no_wait: bool,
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

    fn new_spec(&self) -> Result<RouteSpec> {
        let (functionref, first) =
            self.reference()?.zip(self.function.first()).ok_or(Usage("name the function with --function"))?;
        Ok(RouteSpec { functionref, ..self.path.spec_for(first)?.ok_or(Usage("a route needs --url or --prefix"))? })
    }

    async fn require_functions(&self, api: &Api) -> Result<()> {
        for function in &self.function {
            api.get::<FunctionSpec>(function).await?;
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct PathFlags {
    /// The path, which may hold {var} and {var:regexp}
    #[arg(long, value_name = "PATH")]
    url: Option<String>,
    /// Serve this path and everything below it; overrides --url
    #[arg(long, value_name = "PATH")]
    prefix: Option<String>,
    /// Show the function the whole path, not only what follows the prefix
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    keepprefix: Option<bool>,
    /// A method to serve [default: GET]
    #[arg(long, value_delimiter = ',')]
    method: Vec<String>,
    /// Serve only requests for this host
    #[arg(long)]
    host: Option<String>,
    /// sync, or async to store each call, answer 202 and run the function later [default: sync]
    #[arg(long, value_parser = invocation_mode, value_name = "MODE")]
    invocation_mode: Option<InvocationMode>,
}

impl PathFlags {
    /// Returns a route to the function, or `None` if neither `--url` nor `--prefix` was given.
    pub fn spec_for(&self, function: &Name) -> Result<Option<RouteSpec>> {
        if self.url.is_none() && self.prefix.is_none() {
            let is_stray = !self.method.is_empty() || self.host.is_some() || self.invocation_mode.is_some();
            return if is_stray { Err(Usage("a route needs --url or --prefix").into()) } else { Ok(None) };
        }
        let mut spec = RouteSpec::to(function);
        self.apply(&mut spec);
        spec.validate(&Name::default_namespace())?;
        Ok(Some(spec))
    }

    fn apply(&self, spec: &mut RouteSpec) {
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
    }
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        if let Self::Create { name, change, saving } = &self
            && let Some(mut draft) = saving.draft(global)?
        {
            let name = add_to_draft(&mut draft, name.clone(), change.new_spec()?)?;
            return draft.finish::<RouteSpec>(&name);
        }
        let api = &Api::connect(global).await?;
        match self {
            Self::Create { name, change, .. } => {
                let spec = change.new_spec()?;
                change.require_functions(api).await?;
                conclude(api, &store(api, name, spec).await?, change.no_wait, "created").await
            }
            Self::Update { name, change } => {
                let reference = change.reference()?;
                change.require_functions(api).await?;
                let apply = |route: &mut Route| {
                    change.path.apply(&mut route.spec);
                    reference.iter().for_each(|reference| route.spec.functionref = reference.clone());
                };
                conclude(api, &api.modify(&name, apply).await?, change.no_wait, "updated").await
            }
            Self::Get(get) => get.print(&api.get::<RouteSpec>(&get.name).await?).map(drop),
            Self::List { function, listing } => {
                listing.print(&list(api, listing.all_namespaces, function.as_ref()).await?)
            }
            Self::Delete { name: Some(name), deleting, .. } => deleting.delete::<RouteSpec>(api, &name, false).await,
            Self::Delete { name: None, function, deleting } => {
                for route in list(api, false, function.as_ref()).await? {
                    deleting.delete::<RouteSpec>(api, route.name(), false).await?;
                }
                Ok(())
            }
        }
    }
}

pub async fn list(api: &Api, all_namespaces: bool, function: Option<&Name>) -> Result<Vec<Route>> {
    let mut routes = api.list::<RouteSpec>(all_namespaces).await?;
    routes.retain(|route| function.is_none_or(|only| route.spec.functionref.names().any(|name| name == only)));
    Ok(routes)
}

fn first_function(spec: &RouteSpec) -> Result<Name> {
    spec.functionref.names().next().cloned().context("the route has no function")
}

/// Adds the route to the draft, and returns its name, which is chosen as in [`store`].
pub fn add_to_draft(draft: &mut Draft, name: Option<Name>, spec: RouteSpec) -> Result<Name> {
    let function = first_function(&spec)?;
    let name = name.unwrap_or_else(|| if draft.has_route(&function) { unique_name(&function) } else { function });
    draft.add(&Route::new(draft.key(&name), spec)).map(|()| name)
}

/// Creates the route. The default name is the function's, with a random suffix if a route already has that name.
async fn store(api: &Api, name: Option<Name>, spec: RouteSpec) -> Result<Route> {
    let function = first_function(&spec)?;
    let mut route = Route::new(api.key(name.as_ref().unwrap_or(&function)), spec);
    if name.is_none() && api.find::<RouteSpec>(&function).await?.is_some() {
        route.metadata.name = unique_name(&function);
    }
    Ok(api.create(&route).await?)
}

/// Creates the route, or returns an existing one that has the same spec.
pub async fn ensure(api: &Api, spec: RouteSpec) -> Result<Route> {
    match store(api, None, spec.clone()).await {
        Err(error) => api.list::<RouteSpec>(false).await?.into_iter().find(|route| route.spec == spec).ok_or(error),
        stored => stored,
    }
}

pub async fn conclude(api: &Api, route: &Route, no_wait: bool, outcome: &str) -> Result<()> {
    if let Some(variable) = route.spec.relativeurl.split('/').find_map(|segment| segment.strip_prefix(':')) {
        output::note(format_args!("warning: :{variable} matches only itself; a variable is written {{{variable}}}"));
    }
    if !no_wait {
        wait::ready(api, route).await?;
    }
    announce::<RouteSpec>(route.name(), &format!("{outcome}: {}", describe(api, &route.spec)))
}

pub fn describe(api: &Api, spec: &RouteSpec) -> String {
    let host = if spec.host.is_empty() { String::new() } else { format!(" (Host: {})", spec.host) };
    let mode = if spec.invocation_mode.is_sync() { "" } else { " (async)" };
    format!("{} {}{}{host}{mode}", spec.all_methods().join(","), api.platform.router_url, spec.path())
}

impl Shown for RouteSpec {
    const NARROW: usize = 5;
    const HEADINGS: &[&str] = &["Methods", "URL", "Function", "State", "Host", "Mode", "Problem"];

    fn fields(Route { metadata, spec, status, .. }: &Route) -> Vec<String> {
        vec![
            spec.all_methods().join(","),
            if spec.prefix.is_empty() { spec.relativeurl.clone() } else { format!("{} (prefix)", spec.prefix) },
            spec.functionref.to_string(),
            output::state(&status.readiness, metadata),
            spec.host.clone(),
            spelling(&spec.invocation_mode),
            status.readiness.message().into(),
        ]
    }
}
