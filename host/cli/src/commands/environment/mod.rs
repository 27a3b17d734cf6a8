//! `scission environment`

mod bundle;
mod concurrency;
mod conformance;
mod definition;
mod trial;
mod verify;

use anyhow::Result;
use bundle::{Init, Pack, Push};
use clap::Subcommand;
use definition::{Definition, refuse_builtin};
use scission_model::{Environment, EnvironmentSpec, Name, Spec};
use verify::Verify;

use super::common::{Deleting, Get, Listing, Shown, describe_resources};
use crate::{api::Api, global::Global, output, specs::Saving};

#[derive(Subcommand)]
pub enum Command {
    /// Add a language, or another name for a built-in one
    Create {
        #[command(flatten)]
        definition: Definition,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change an environment; its functions are rebuilt and reloaded
    Update(Definition),
    /// Start a language of your own: a Rust project with a builder, a loader and samples
    Init(Init),
    /// Zip a directory that has a bundle.json
    Pack(Pack),
    /// Run the conformance suite against a bundle
    Verify(Verify),
    /// Publish a bundle in an OCI registry
    Push(Push),
    /// Show one environment
    Get(Get),
    /// List environments, the built-in ones too
    List(Listing),
    /// Delete an environment
    Delete {
        /// The environment's name
        #[arg(long)]
        name: Name,
        /// Delete it even though functions use it
        #[arg(long, short)]
        force: bool,
        #[command(flatten)]
        deleting: Deleting,
    },
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        if let Self::Create { definition, saving } = &self
            && let Some(draft) = saving.draft(global)?
        {
            return definition.save(draft);
        }
        let connect = || Api::connect(global);
        match self {
            Self::Init(init) => init.run(),
            Self::Pack(pack) => pack.run().await,
            Self::Verify(verify) => verify.run(global).await,
            Self::Push(push) => push.run().await,
            Self::Create { definition, .. } => definition.write(&connect().await?, false).await,
            Self::Update(definition) => definition.write(&connect().await?, true).await,
            Self::Get(get) => {
                let api = connect().await?;
                let builtin = api.platform.builtins.named(&get.name).map(|builtin| builtin.environment(&api.namespace));
                let found = api.find(&get.name).await?.or(builtin);
                get.print(&found.ok_or_else(|| EnvironmentSpec::not_found(&api.key(&get.name)))?).map(drop)
            }
            Self::List(listing) => listing.print(&connect().await?.environments(listing.all_namespaces).await?),
            Self::Delete { name, force, deleting } => {
                let api = &connect().await?;
                refuse_builtin(api, &name).await?;
                deleting.delete::<EnvironmentSpec>(api, &name, force).await
            }
        }
    }
}

impl Shown for EnvironmentSpec {
    const NARROW: usize = 5;
    const HEADINGS: &[&str] = &["Runtime", "Builder", "Version", "Extensions", "State", "Command", "Limits", "Problem"];

    fn fields(Environment { metadata, spec, status, .. }: &Environment) -> Vec<String> {
        let builder = spec.builder.as_ref();
        vec![
            spec.runtime.image.clone(),
            builder.map_or("-".into(), |builder| builder.image.clone()),
            spec.version.map_or("-".into(), |version| version.to_string()),
            spec.file_extensions.join(","),
            if metadata.uid.is_empty() { "Built-in".into() } else { output::state(&status.readiness, metadata) },
            builder.and_then(|builder| builder.command.as_ref()).map(ToString::to_string).unwrap_or_default(),
            describe_resources(&spec.resources),
            status.readiness.message().into(),
        ]
    }
}
