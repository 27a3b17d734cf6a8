//! `scission function`

mod call;
mod definition;
mod describe;
mod image;
mod log;
mod mounts;
mod rollback;
mod settings;
mod streaming;
pub mod unfinished;
mod write;

use anyhow::Result;
use call::Test;
use clap::Subcommand;
pub use definition::Definition;
pub use log::Log;
use scission_model::{Function, FunctionSpec, Name};
pub use settings::Settings;
use write::{Create, Update};

use super::common::{Deleting, Get, Listing, Shown, describe_resources};
use crate::{api::Api, global::Global, output};

#[derive(Subcommand)]
pub enum Command {
    /// Upload code and build it, or name an image, and wait until it is ready to serve
    #[command(visible_aliases = ["run-container", "runc"])]
    Create(Box<Create>),
    /// Change a function's code or settings; the old code serves until the new is ready
    #[command(visible_aliases = ["update-container", "updatec"])]
    Update(Box<Update>),
    /// Call a function, and print the body of its response
    Test(Test),
    /// Print what a function has logged
    #[command(visible_alias = "logs")]
    Log(Log),
    /// Show one function
    #[command(visible_alias = "getmeta")]
    Get(Get),
    /// Show a function's state, limits, routes, latency and recent errors
    Describe(Get),
    /// List the revisions that a function can be rolled back to
    Versions(Get),
    /// Go back to an earlier revision's code and settings
    Rollback {
        /// The function's name
        #[arg(long)]
        name: Name,
        /// The revision to go back to [default: the one before the last update]
        #[arg(long, value_name = "REVISION")]
        to: Option<Name>,
    },
    /// List functions
    List(Listing),
    /// Delete a function; `storage gc` then removes its package
    Delete {
        /// The function's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        deleting: Deleting,
    },
}

impl Command {
    pub async fn run(mut self, global: &Global) -> Result<()> {
        if let Self::Create(create) = &mut self
            && let Some(draft) = create.saving.draft(global)?
        {
            return create.save(draft).await;
        }
        let api = &Api::connect(global).await?;
        match self {
            Self::Create(create) => create.run(api).await,
            Self::Update(update) => update.run(api).await,
            Self::Test(test) => test.run(api).await,
            Self::Log(log) => log.run(api).await,
            Self::Get(get) => {
                let function = api.get::<FunctionSpec>(&get.name).await?;
                if get.print(&function)? {
                    function.status.diagnostics.iter().try_for_each(output::line)?;
                }
                Ok(())
            }
            Self::Describe(get) => describe::describe(api, get).await,
            Self::Versions(get) => rollback::versions(api, get).await,
            Self::Rollback { name, to } => rollback::rollback(api, &name, to).await,
            Self::List(listing) => listing.print(&api.list::<FunctionSpec>(listing.all_namespaces).await?),
            Self::Delete { name, deleting } => deleting.delete::<FunctionSpec>(api, &name, false).await,
        }
    }
}

impl Shown for FunctionSpec {
    const NARROW: usize = 4;
    const HEADINGS: &[&str] = &["Env", "State", "Serving", "Package", "Entrypoint", "Limits", "Hosts", "Problem"];

    fn fields(Function { metadata, spec, status, .. }: &Function) -> Vec<String> {
        let limits = [
            Some(describe_resources(&spec.resources)).filter(|text| !text.is_empty()),
            spec.function_timeout.map(|seconds| format!("timeout {seconds} s")),
            spec.idletimeout.map(|seconds| format!("idle {seconds} s")),
            spec.concurrency.map(|requests| format!("{requests} at once")),
            spec.once_only.then(|| "once only".into()),
            spec.no_snapshot.then(|| "no snapshot".into()),
        ];
        let image = spec.podspec.as_ref().and_then(|pod| Some(pod.containers.first()?.image.clone()));
        vec![
            spec.environment_name().map_or("(image)", |name| name).into(),
            output::state(&status.readiness, metadata),
            status.serving.as_deref().unwrap_or("-").into(),
            spec.package_name().map(Name::to_string).or(image).unwrap_or_default(),
            spec.entry_point().into(),
            limits.into_iter().flatten().collect::<Vec<_>>().join(", "),
            spec.allowed_hosts.join(", "),
            status.readiness.message().into(),
        ]
    }
}
