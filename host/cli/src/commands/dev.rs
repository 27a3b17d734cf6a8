//! `scission dev`: serve, create, route, and update on every save.

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{FunctionSpec, Name, RouteSpec};
use scission_server::Addresses;

use super::{
    function::{Definition, Log, Settings},
    local_server, route,
};
use crate::{
    api::Api,
    code::{CodeFlags, Watched},
    global::Global,
    output, wait,
};

/// Marks the functions that `dev` may overwrite.
const DEV_ANNOTATION: &str = "scission.io/dev";

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

#[derive(Args)]
pub struct Dev {
    /// The function's files, directories or quoted globs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// The function's name [default: the file's name without its extension, or the files' directory]
    #[arg(long)]
    name: Option<Name>,
    /// The environment [default: chosen by the files' extensions]
    #[arg(long, value_name = "NAME")]
    env: Option<Name>,
    #[command(flatten)]
    addresses: Addresses,
    #[command(flatten)]
    settings: Settings,
}

impl Dev {
    pub async fn run(mut self, global: &Global) -> Result<()> {
        self.settings.marks.annotation.push((DEV_ANNOTATION.into(), "true".into()));
        let code = CodeFlags::of_files(self.paths, self.env);
        let definition = Definition { name: self.name, code, settings: self.settings, ..Definition::default() };
        let name = definition.name(definition.code.gather().await?.as_ref())?;

        let data_dir = global.find_data_dir()?;
        if let Some(api) = local_server::find(global, &data_dir).await {
            output::note(format_args!("Using the server that is running at {}", api.client.base()));
            return develop(&api, &definition, name).await;
        }
        let work = async |api: &Api| develop(api, &definition, name).await;
        local_server::start_for(global, &data_dir, self.addresses, "warn,scission_router=error", work).await.map(drop)
    }
}

async fn develop(api: &Api, definition: &Definition, name: Name) -> Result<()> {
    let existing = api.find::<FunctionSpec>(&name).await?;
    let is_ours = existing.is_none_or(|function| function.metadata.annotations.contains_key(DEV_ANNOTATION));
    ensure!(is_ours, "function \"{name}\" exists, and was not made by `scission dev`; choose another --name");

    let mut files = Watched::new(definition.code.code.clone());
    let first = deploy(api, definition, &name).await?;
    let spec =
        RouteSpec { prefix: format!("/{name}"), methods: METHODS.map(Into::into).into(), ..RouteSpec::to(&name) };
    let url = format!("{}{}", api.platform.router_url, spec.prefix);
    if !route::list(api, false, Some(&name)).await?.iter().any(|route| route.spec == spec) {
        wait::ready(api, &route::store(api, None, spec).await?).await?;
    }
    first.unwrap_or_else(|error| output::error(&error));
    output::line(&url)?;
    output::note("Watching for changes; Ctrl-C stops.");

    let update_on_save = async {
        loop {
            files.changed().await;
            match deploy(api, definition, &name).await.flatten() {
                Ok(()) => output::note(format_args!("Updated {url}")),
                Err(error) => output::error(&error),
            }
        }
    };
    tokio::select! {
        result = Log::following(name.clone()).run(api) => result,
        never = update_on_save => never,
    }
}

/// Creates or updates the function. The inner error means that the code did not build or load, which the next save may
/// fix.
async fn deploy(api: &Api, definition: &Definition, name: &Name) -> Result<Result<()>> {
    let code = definition.code.gather().await?;
    let (function, package) = match api.find::<FunctionSpec>(name).await? {
        Some(_) => definition.update(api, name, code, false).await.map(|(function, package, _)| (function, package))?,
        None => definition.create(api, name, code).await?,
    };
    let loaded = definition.wait(api, &function, package).await;
    Ok(loaded.map(drop).map_err(wait::without_advice))
}
