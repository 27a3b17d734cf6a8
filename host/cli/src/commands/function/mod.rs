//! `scission function`

mod asynchronous;
mod call;
mod definition;
mod describe;
pub mod dlq;
mod image;
mod invocation;
mod keyspace;
mod log;
mod mounts;
mod rollback;
mod settings;
mod state;
mod streaming;
mod tool;
mod triggers;
pub mod unfinished;
mod variables;
mod write;

use anyhow::Result;
use call::Test;
use clap::Subcommand;
pub use definition::Definition;
pub use log::Log;
use scission_model::{Function, FunctionSpec, Name};
pub use settings::Settings;
use triggers::Triggers;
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
    /// Show a function's state, limits, triggers, dead letters, latency and recent errors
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
    /// Read and write the keys in a function's keyspace
    #[command(subcommand)]
    State(state::Command),
    /// Show what has become of an asynchronous call, or of a trigger's message
    Invocation(invocation::Inquiry),
    /// Manage dead letters: the asynchronous calls and the messages that were given up
    #[command(subcommand)]
    Dlq(dlq::Command),
    /// List the functions that are offered as MCP tools, and say where their endpoint is
    Tools(tool::Tools),
    /// List functions
    List(Listing),
    /// Delete a function, and its keys unless another function shares them; `storage gc` then removes its package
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
            Self::State(command) => command.run(api).await,
            Self::Invocation(inquiry) => inquiry.run(api).await,
            Self::Dlq(command) => command.run(api).await,
            Self::Tools(tools) => tools.run(api).await,
            Self::List(listing) => listing.print(&api.list::<FunctionSpec>(listing.all_namespaces).await?),
            Self::Delete { name, deleting } => delete(api, &name, &deleting).await,
        }
    }
}

async fn delete(api: &Api, name: &Name, deleting: &Deleting) -> Result<()> {
    deleting.delete::<FunctionSpec>(api, name, false).await?;
    // The function is gone, so a failure to list these must not fail the command.
    let left = Triggers::of(api, name).await.map(|triggers| triggers.names()).unwrap_or_default();
    if !left.is_empty() {
        output::note(format_args!("These still name the function; delete or update them: {}", left.join(", ")));
    }
    Ok(())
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
