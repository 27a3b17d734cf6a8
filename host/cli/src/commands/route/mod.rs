//! `scission route`

mod flags;
mod policy;

use anyhow::{Context, Result};
use clap::Subcommand;
use flags::Change;
pub use flags::RouteFlags;
use scission_model::{Name, Route, RouteSpec};

use super::common::{Deleting, Get, Listing, Shown, announce, spelling, unique_name};
use crate::{
    api::Api,
    global::Global,
    output,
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
        change: Box<Change>,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change a route
    Update {
        /// The route's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        change: Box<Change>,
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
                change.require_references(api).await?;
                conclude(api, &store(api, name, spec).await?, change.no_wait, "created").await
            }
            Self::Update { name, change } => {
                change.require_references(api).await?;
                let route = api.try_modify(&name, |route: &mut Route| change.apply(&mut route.spec)).await?;
                conclude(api, &route, change.no_wait, "updated").await
            }
            Self::Get(get) => get.print(&api.get::<RouteSpec>(&get.name).await?).map(drop),
            Self::List { function, listing } => {
                listing.print(&list(api, listing.all_namespaces, function.as_ref()).await?)
            }
            Self::Delete { name: Some(name), deleting, .. } => deleting.delete::<RouteSpec>(api, &name, false).await,
            Self::Delete { name: None, function, deleting } => {
                let mut routes = list(api, false, function.as_ref()).await?;
                // An open route would serve the URLs of a guarded one that went before it.
                routes.sort_by_key(|route| route.spec.is_guarded());
                for route in routes {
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
    note_ways_around_auth(api, route).await;
    if !no_wait {
        wait::ready(api, route).await?;
    }
    announce::<RouteSpec>(route.name(), &format!("{outcome}: {}", describe(api, &route.spec)))
}

/// Policy belongs to a route, which surprises those who think that they have guarded its function.
async fn note_ways_around_auth(api: &Api, route: &Route) {
    // The route is stored, so a failure to list the others must not fail the command.
    let others = list(api, false, None).await.unwrap_or_default();
    for other in others.iter().filter(|other| other.name() != route.name()) {
        let (guarded, open) = match (&route.spec.auth, &other.spec.auth) {
            (Some(_), None) => (route, other),
            (None, Some(_)) => (other, route),
            _ => continue,
        };
        let is_shared = |function: &&Name| open.spec.functionref.names().any(|name| name == *function);
        if let Some(function) = guarded.spec.functionref.names().find(is_shared) {
            output::note(format_args!(
                "note: route \"{}\" needs a key or token, but anyone can call function \"{function}\" by route \"{}\" ({})",
                guarded.name(),
                open.name(),
                open.spec.path()
            ));
        }
    }
}

pub fn describe(api: &Api, spec: &RouteSpec) -> String {
    let host = if spec.host.is_empty() { String::new() } else { format!(" (Host: {})", spec.host) };
    let mode = if spec.invocation_mode.is_sync() { "" } else { " (async)" };
    let policy = policy::summary(spec);
    let policy = if policy.is_empty() { policy } else { format!(" ({policy})") };
    format!("{} {}{}{host}{mode}{policy}", spec.all_methods().join(","), api.platform.router_url, spec.path())
}

impl Shown for RouteSpec {
    const NARROW: usize = 6;
    const HEADINGS: &[&str] =
        &["Methods", "URL", "Function", "State", "Host", "Policy", "Mode", "Admits", "Origins", "Problem"];

    fn fields(Route { metadata, spec, status, .. }: &Route) -> Vec<String> {
        vec![
            spec.all_methods().join(","),
            if spec.prefix.is_empty() { spec.relativeurl.clone() } else { format!("{} (prefix)", spec.prefix) },
            spec.functionref.to_string(),
            output::state(&status.readiness, metadata),
            spec.host.clone(),
            policy::summary(spec),
            spelling(&spec.invocation_mode),
            spec.auth.as_ref().map(policy::describe_auth).unwrap_or_default(),
            spec.cors_config.as_ref().map(policy::describe_origins).unwrap_or_default(),
            status.readiness.message().into(),
        ]
    }
}
