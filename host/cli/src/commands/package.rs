//! `scission package`

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use futures::{StreamExt, TryStreamExt};
use reqwest::Method;
use scission_model::{
    Archive, BuildStatus, Content, Function, FunctionSpec, GENERATED_ANNOTATION, Name, Package, PackageSpec, Reference,
};
use scission_storage::Archives;

use super::common::{Deleting, Get, Listing, Shown, announce, unique_name};
use crate::{
    api::Api,
    code::{Code, CodeFlags},
    global::Global,
    output::{self, Usage},
    specs::Saving,
    wait,
};

const NO_CODE: Usage =
    Usage("give the package's code with --code, --source-files, --source-package or --deployment-package");

#[derive(Subcommand)]
pub enum Command {
    /// Upload code and build it, for functions to use with --pkg
    Create {
        /// The package's name; garbage collection keeps a package that you name [default: made from the file's name]
        #[arg(long)]
        name: Option<Name>,
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        saving: Saving,
    },
    /// Replace a package's code
    Update {
        /// The package's name
        #[arg(long)]
        name: Name,
        /// Change it even though several functions use it
        #[arg(long, short)]
        force: bool,
        #[command(flatten)]
        change: Change,
    },
    /// Show a package, with its build log
    #[command(visible_alias = "get")]
    Info(Get),
    /// List packages
    List {
        /// List only the packages with this build status
        #[arg(long, value_parser = ["pending", "running", "succeeded", "failed", "none"])]
        status: Option<String>,
        /// List only the packages that no function uses
        #[arg(long)]
        orphan: bool,
        #[command(flatten)]
        listing: Listing,
    },
    /// Download the source archive
    Getsrc(Download),
    /// Download the deployment archive
    Getdeploy(Download),
    /// Build a package again, even though nothing has changed
    Rebuild {
        /// The package's name
        #[arg(long)]
        name: Name,
        /// Return without waiting for the build
        #[arg(long)]
        no_wait: bool,
    },
    /// Delete a package
    Delete {
        /// The package's name
        #[arg(long, required_unless_present = "orphan")]
        name: Option<Name>,
        /// Delete all the packages that no function uses
        #[arg(long, conflicts_with = "name")]
        orphan: bool,
        /// Delete it even though functions use it
        #[arg(long, short)]
        force: bool,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct Change {
    /// Return without waiting for the build
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    code: CodeFlags,
}

#[derive(Args)]
pub struct Download {
    /// The package's name
    #[arg(long)]
    name: Name,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        if let Self::Create { name, change, saving } = &self
            && let Some(mut draft) = saving.draft(global)?
        {
            let code = change.code.gather(&draft.catalog).await?.ok_or(NO_CODE)?;
            let name = name.clone().map_or_else(|| code.name(), Ok)?;
            draft.add_package(&name, &change.code, &code)?;
            return draft.finish::<PackageSpec>(&name);
        }
        let api = &Api::connect(global).await?;
        match self {
            Self::Create { name, change, .. } => create(api, name, change).await,
            Self::Update { name, force, change } => {
                let old = api.get::<PackageSpec>(&name).await?;
                let code = change.code.gather(&api.platform.builtins).await?;
                let spec = changed_spec(api, Some(&old.spec), &old.spec.environment.name, &change.code, code).await?;
                let spec = spec.unwrap_or_else(|| old.spec.clone());
                require_force_for_others(api, &old, None, force).await?;
                let set_spec = |package: &mut Package| package.spec = spec.clone();
                conclude(api, &api.modify(&name, set_spec).await?, change.no_wait, "updated").await
            }
            Self::Info(get) => info(api, get).await,
            Self::List { status, orphan, listing } => {
                let mut packages = list(api, listing.all_namespaces, orphan).await?;
                packages.retain(|package| {
                    status.as_ref().is_none_or(|wanted| package.build_status().to_string() == *wanted)
                });
                listing.print(&packages)
            }
            Self::Getsrc(download) => download.run(api, "source", |package| package.spec.source.as_ref()).await,
            Self::Getdeploy(download) => download.run(api, "deployment", Package::deployment).await,
            Self::Rebuild { name, no_wait } => {
                conclude(api, &api.rebuild(&name).await?, no_wait, if no_wait { "is being rebuilt" } else { "rebuilt" })
                    .await
            }
            Self::Delete { name: Some(name), force, deleting, .. } => {
                deleting.delete::<PackageSpec>(api, &name, force).await
            }
            Self::Delete { name: None, deleting, .. } => {
                for package in list(api, false, true).await? {
                    deleting.delete::<PackageSpec>(api, package.name(), false).await?;
                }
                Ok(())
            }
        }
    }
}

async fn create(api: &Api, name: Option<Name>, change: Change) -> Result<()> {
    let code = change.code.gather(&api.platform.builtins).await?.ok_or(NO_CODE)?;
    let generated = name.is_none();
    let name = name.map_or_else(|| code.name().map(|stem| unique_name(&stem)), Ok)?;
    let environment = code.environment(api, change.code.env.as_ref()).await?;
    let spec =
        PackageSpec { buildcmd: change.code.buildcmd.unwrap_or_default(), ..code.upload(api, &environment).await? };
    let mut package = Package::new(api.key(&name), spec);
    package.metadata.annotations.extend(generated.then(|| (GENERATED_ANNOTATION.into(), String::new())));
    conclude(api, &api.create(&package).await?, change.no_wait, "created").await
}

/// Waits for the build, and then for the functions that run it.
async fn conclude(api: &Api, package: &Package, no_wait: bool, outcome: &str) -> Result<()> {
    if !no_wait {
        let built = wait::package(api, package).await?;
        for function in users(api, package).await? {
            if let Err(error) = wait::function(api, &function, Some(&built)).await {
                output::to_stderr(format_args!("warning: {error}"));
            }
        }
    }
    announce::<PackageSpec>(package.name(), outcome)
}

/// Returns a package's spec with the flags applied, or `None` if there is neither new code nor an old spec.
pub async fn changed_spec(
    api: &Api,
    old: Option<&PackageSpec>,
    default_environment: &Name,
    flags: &CodeFlags,
    code: Option<Code>,
) -> Result<Option<PackageSpec>> {
    let name = flags.env.as_ref().or(old.map(|old| &old.environment.name)).unwrap_or(default_environment);
    let environment = api.environment(name).await?;
    let spec = match (code, old) {
        (Some(code), _) => code.upload(api, &environment).await?,
        (None, Some(old)) if old.environment.name == *name => old.clone(),
        (None, Some(old)) => {
            if old.deployment.is_none() {
                environment.require_builder()?;
            }
            PackageSpec { environment: Reference::to(name), ..old.clone() }
        }
        (None, None) => return Ok(None),
    };
    let buildcmd = flags.buildcmd.as_ref().or(old.map(|old| &old.buildcmd)).cloned().unwrap_or_default();
    Ok(Some(PackageSpec { buildcmd, ..spec }))
}

async fn users(api: &Api, package: &Package) -> Result<Vec<Function>> {
    let request = api.client.request(Method::GET, &format!("{}/functions", api.path::<PackageSpec>(package.name())));
    Ok(api.client.json::<scission_model::wire::List<_>>(request).await?.items)
}

/// Fails if several functions use the package, unless `force` is set. Returns those functions, except `through`, which
/// is the one that the user is updating.
pub async fn require_force_for_others(
    api: &Api,
    package: &Package,
    through: Option<&Name>,
    force: bool,
) -> Result<Vec<Function>> {
    let mut others = users(api, package).await?;
    others.retain(|function| Some(function.name()) != through);
    if !force && others.len() + usize::from(through.is_some()) > 1 {
        let names: Vec<_> = others.iter().map(|function| &**function.name()).collect();
        bail!(
            "package \"{}\" is also the code of: {}; use --force to change it for all of them",
            package.name(),
            names.join(", ")
        );
    }
    Ok(others)
}

async fn list(api: &Api, all_namespaces: bool, only_orphans: bool) -> Result<Vec<Package>> {
    let mut packages = api.list::<PackageSpec>(all_namespaces).await?;
    if only_orphans {
        let used: std::collections::HashSet<_> =
            api.list::<FunctionSpec>(all_namespaces).await?.iter().filter_map(Function::package_key).collect();
        packages.retain(|package| !used.contains(&package.key()));
    }
    Ok(packages)
}

async fn info(api: &Api, get: Get) -> Result<()> {
    let package = api.get::<PackageSpec>(&get.name).await?;
    if get.print(&package)? {
        let log = wait::build_log(api, &package).await?;
        if !log.is_empty() {
            output::line(format_args!("Build log:\n{}", log.trim_end()))?;
        }
        package.status.diagnostics.iter().try_for_each(output::line)?;
    }
    Ok(())
}

impl Download {
    async fn run(self, api: &Api, role: &str, archive: fn(&Package) -> Option<&Archive>) -> Result<()> {
        let package = api.get(&self.name).await?;
        let absent = || {
            format!("package \"{}\" has no {role} archive; its build status is {}", self.name, package.build_status())
        };
        let mut chunks = match archive(&package).with_context(absent)?.content()? {
            Content::Literal(bytes) => futures::stream::iter([Ok(bytes)]).boxed(),
            Content::Stored(digest) => api.storage().download(&api.namespace, digest).await?,
        };
        let Some(path) = self.output else {
            while let Some(chunk) = chunks.try_next().await? {
                output::bytes(&chunk)?;
            }
            return Ok(());
        };
        // A failed download must not replace a good file.
        let cannot_write = || format!("cannot write {}", path.display());
        let directory = Path::new(".").join(path.parent().unwrap_or(&path));
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(directory).with_context(cannot_write)?;
        while let Some(chunk) = chunks.try_next().await? {
            file.write_all(&chunk).with_context(cannot_write)?;
        }
        file.persist(&path).map(drop).map_err(|failed| failed.error).with_context(cannot_write)
    }
}

impl Shown for PackageSpec {
    const NARROW: usize = 3;
    const HEADINGS: &[&str] = &["Env", "Status", "Created", "Command", "Problem"];

    fn fields(package: &Package) -> Vec<String> {
        let failed = package.build_status() == BuildStatus::Failed;
        vec![
            package.spec.environment.name.to_string(),
            package.build_status().to_string(),
            package.metadata.creation_timestamp.map(|time| format!("{time:.0}")).unwrap_or_default(),
            package.spec.buildcmd.clone(),
            if failed { package.status.readiness.message().into() } else { String::new() },
        ]
    }
}
