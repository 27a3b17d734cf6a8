//! `scission dev`: serve, create, route, and update on every save.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{FunctionSpec, InvocationMode, Name, Route, RouteSpec};
use scission_server::Addresses;

use super::{
    common::invocation_mode,
    function::{Definition, Log, Settings, unfinished},
    local_server, route,
};
use crate::{
    api::Api,
    code::{CodeFlags, DOTENV_FILE, Omissions, Selection, Watched, expand, expand_all, is_url, read_dotenv},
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
    /// sync, or async to store each call to the URL, answer 202 and run the function later
    #[arg(long, default_value = "sync", value_parser = invocation_mode, value_name = "MODE")]
    invocation_mode: InvocationMode,
    #[command(flatten)]
    addresses: Addresses,
    #[command(flatten)]
    settings: Settings,
}

impl Dev {
    pub async fn run(mut self, global: &Global) -> Result<()> {
        self.settings.marks.annotation.push((DEV_ANNOTATION.into(), "true".into()));
        self.settings.check()?;
        // A mistyped path is refused before a server is started for it.
        self.paths.iter().filter(|path| !is_url(path)).try_for_each(|path| expand(path).map(drop))?;
        let code = CodeFlags::of_files(self.paths, self.env);
        let definition = Definition { name: self.name, code, settings: self.settings, ..Definition::default() };

        let (mode, data_dir) = (self.invocation_mode, global.find_data_dir()?);
        if let Some(api) = local_server::find(global, &data_dir).await {
            output::note(format_args!("Using the server that is running at {}", api.client.base()));
            return develop(&api, definition, mode).await;
        }
        let work = async move |api: &Api| develop(api, definition, mode).await;
        local_server::start_for(global, &data_dir, self.addresses, "warn,scission_router=error", work).await.map(drop)
    }
}

async fn develop(api: &Api, definition: Definition, invocation_mode: InvocationMode) -> Result<()> {
    let mut project = Project::open(api, definition).await?;
    let name = project.name.clone();
    let existing = api.find::<FunctionSpec>(&name).await?;
    let is_ours = existing.is_none_or(|function| function.metadata.annotations.contains_key(DEV_ANNOTATION));
    ensure!(is_ours, "function \"{name}\" exists, and was not made by `scission dev`; choose another --name");

    let mut files = project.watch();
    let first = project.deploy(api).await?;
    let spec = RouteSpec {
        prefix: format!("/{name}"),
        methods: METHODS.map(Into::into).into(),
        invocation_mode,
        ..RouteSpec::to(&name)
    };
    let url = format!("{}{}", api.platform.router_url, spec.prefix);
    wait::ready(api, &ensure_route(api, &name, spec.clone()).await?).await?;
    let at_root = route_at_root(api, &name, spec).await;
    first.unwrap_or_else(|error| output::error(&error));
    output::line(&url)?;
    if let Some(at_root) = at_root {
        output::note(format_args!("For an app whose links start at /, it is also at {at_root}"));
    }
    output::note("Watching for changes; Ctrl-C stops.");

    let update_on_save = async {
        loop {
            files.changed().await;
            match project.deploy(api).await.flatten() {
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

/// Creates the route, or takes over the one that an earlier run made, which may have had the other invocation mode.
async fn ensure_route(api: &Api, function: &Name, spec: RouteSpec) -> Result<Route> {
    let invocation_mode = spec.invocation_mode;
    let is_earlier = |route: &&Route| RouteSpec { invocation_mode, ..route.spec.clone() } == spec;
    match route::list(api, false, Some(function)).await?.iter().find(is_earlier) {
        Some(earlier) if earlier.spec == spec => Ok(earlier.clone()),
        Some(earlier) => {
            api.modify(earlier.name(), |route: &mut Route| route.spec.invocation_mode = invocation_mode).await
        }
        None => route::ensure(api, spec).await,
    }
}

/// Gives the function a host of its own below `localhost`, if the server is on this machine and allows it. Returns the URL.
async fn route_at_root(api: &Api, name: &Name, below_prefix: RouteSpec) -> Option<String> {
    let (scheme, port) = api.platform.router_url.split_once("://127.0.0.1:")?;
    let host = format!("{name}.localhost");
    let route =
        ensure_route(api, name, RouteSpec { host: host.clone(), prefix: "/".into(), ..below_prefix }).await.ok()?;
    wait::ready(api, &route).await.ok().map(|_| format!("{scheme}://{host}:{port}/"))
}

/// The function under development, and its files.
struct Project {
    name: Name,
    definition: Definition,
    omissions: Omissions,
    /// Where the `.env` is, or may come to be. Code that is all at URLs has none.
    dotenv: Option<PathBuf>,
}

impl Project {
    async fn open(api: &Api, definition: Definition) -> Result<Self> {
        let environment = match &definition.code.env {
            Some(name) => Some(api.environment(name).await?),
            None => None,
        };
        let omissions = Omissions::for_development(&api.platform.builtins, environment.as_ref());
        let code = definition.code.gather_without(&omissions).await?;
        code.iter().for_each(|code| code.warn_of_dotenv());
        let name = definition.name(code.as_ref())?;
        let selection = Selection::new(&omissions, expand_all(&definition.code.code));
        for directory in selection.installed().filter_map(|path| path.file_name()) {
            output::note(format_args!(
                "Leaving out {0}, which the build installs; the line !{0} in .scissionignore uploads it",
                directory.display()
            ));
        }
        let dotenv = Some(selection.root.join(DOTENV_FILE)).filter(|path| path.is_absolute());
        if let Some(path) = dotenv.as_ref().filter(|path| path.is_file()) {
            output::note(format_args!("Loading variables from {}", path.display()));
        }
        Ok(Self { name, definition, omissions, dotenv })
    }

    fn watch(&self) -> Watched {
        // A directory of that name holds something else, such as an interpreter.
        let dotenv = self.dotenv.iter().filter(|path| !path.is_dir()).cloned().collect();
        Watched::new(vec![self.definition.code.code.clone()], self.omissions.clone(), dotenv)
    }

    /// Creates or updates the function. The inner error means that the code did not build or load, which the next save
    /// may fix.
    async fn deploy(&mut self, api: &Api) -> Result<Result<()>> {
        self.definition.settings.variables.dotenv = self.dotenv.as_deref().map(read_dotenv);
        let (definition, name) = (&self.definition, &self.name);
        let code = definition.code.gather_without(&self.omissions).await?;
        let (function, package) = if api.find::<FunctionSpec>(name).await?.is_some() {
            let (function, package, _) = definition.update(api, name, code, false).await?;
            (function, package)
        } else {
            let created = definition.create(api, name, code, None).await?;
            unfinished::finish(api, name).await?;
            created
        };
        let loaded = definition.wait(api, &function, package).await;
        Ok(loaded.map(drop).map_err(wait::without_advice))
    }
}
