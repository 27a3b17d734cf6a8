//! `scission secret` and `scission configmap`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use scission_model::{DataSpec, Function, FunctionSpec, MIB, Name, Object, Spec};
use scission_server::yaml;

use super::common::{Deleting, Get, Listing, Marks, Shown, announce, key_and_value};
use crate::{
    api::Api,
    output::{self, Usage},
    wait,
};

#[derive(Subcommand)]
pub enum Command {
    /// Store keys and values, for functions to read as files or variables
    Create(Change),
    /// Set or remove keys; functions see the change on their next request
    Update {
        /// A key to remove
        #[arg(long, value_name = "KEY")]
        remove: Vec<String>,
        #[command(flatten)]
        change: Change,
    },
    /// Show one secret or config map; a secret's values are never shown
    Get(Get),
    /// List secrets or config maps
    List(Listing),
    /// Delete a secret or config map
    Delete {
        /// The name of the secret or config map
        #[arg(long)]
        name: Name,
        /// Delete it even though functions or routes use it
        #[arg(long, short)]
        force: bool,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct Change {
    /// The name of the secret or config map
    #[arg(long)]
    name: Name,
    /// A key and its value
    #[arg(long, value_parser = key_and_value, value_name = "KEY=VALUE")]
    from_literal: Vec<(String, String)>,
    /// A file that holds a value, or - for stdin; the key defaults to the file's name
    #[arg(long, value_name = "[KEY=]PATH")]
    from_file: Vec<String>,
    #[command(flatten)]
    marks: Marks,
}

impl Change {
    fn values<const IS_SECRET: bool>(&self) -> Result<DataSpec<IS_SECRET>> {
        let mut spec = DataSpec::default();
        self.from_literal.iter().for_each(|(key, value)| spec.set(key.clone(), value));
        for flag in &self.from_file {
            let own_name = Path::new(flag).file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let (key, path) = flag.split_once('=').unwrap_or((own_name, flag));
            ensure!(flag != "-", Usage("give stdin a key, as in --from-file KEY=-"));
            let bytes = yaml::read_up_to(path.as_ref(), MIB + 1).with_context(|| format!("cannot read {path}"))?;
            spec.set(key.into(), bytes);
        }
        spec.validate(&self.name)?;
        Ok(spec)
    }
}

impl Command {
    pub async fn run<const IS_SECRET: bool>(self, api: &Api) -> Result<()> {
        let kind = DataSpec::<IS_SECRET>::KIND.to_lowercase();
        ensure!(
            !api.platform.kubernetes,
            "on Kubernetes, functions read the cluster's own {kind}s; manage them with kubectl, as in `kubectl create {kind}`"
        );
        match self {
            Self::Create(change) => {
                let mut object = Object::new(api.key(&change.name), change.values::<IS_SECRET>()?);
                ensure!(
                    !object.spec.data.is_empty(),
                    Usage("give at least one value with --from-literal or --from-file")
                );
                change.marks.apply(&mut object.metadata);
                conclude(api, &api.create(&object).await?, "created").await
            }
            Self::Update { remove, change } => {
                let values = change.values::<IS_SECRET>()?;
                let apply = |object: &mut Object<DataSpec<IS_SECRET>>| {
                    object.spec.data.retain(|key, _| !remove.contains(key));
                    object.spec.data.extend(values.data.clone());
                    change.marks.apply(&mut object.metadata);
                };
                conclude(api, &api.modify(&change.name, apply).await?, "updated").await
            }
            Self::Get(get) => {
                let object = api.get::<DataSpec<IS_SECRET>>(&get.name).await?;
                if get.print(&object)? && !IS_SECRET {
                    for (key, bytes) in object.spec.files()? {
                        output::line(format_args!("\n{key}:\n{}", String::from_utf8_lossy(&bytes).trim_end()))?;
                    }
                }
                Ok(())
            }
            Self::List(listing) => listing.print(&api.list::<DataSpec<IS_SECRET>>(listing.all_namespaces).await?),
            Self::Delete { name, force, deleting } => deleting.delete::<DataSpec<IS_SECRET>>(api, &name, force).await,
        }
    }
}

/// Waits until the functions that declare this secret or config map have the change, and then prints the outcome.
async fn conclude<S: Spec>(api: &Api, object: &Object<S>, outcome: &str) -> Result<()> {
    let declares =
        |function: &Function| function.spec.declared().terms(&api.namespace).contains(&S::term(&object.key()));
    let has_it = |function: &Function| {
        !declares(function)
            || function.status.configuration.is_some_and(|state| state.version >= object.metadata.version())
    };
    for function in api.list::<FunctionSpec>(false).await?.iter().filter(|function| declares(function)) {
        let loaded = async { wait::function(api, &api.watch(function, has_it).await?, None).await };
        if let Err(error) = loaded.await {
            output::to_stderr(format_args!("warning: {}", wait::without_advice(error)));
        }
    }
    announce::<S>(object.name(), outcome)
}

impl<const IS_SECRET: bool> Shown for DataSpec<IS_SECRET> {
    const NARROW: usize = 1;
    const HEADINGS: &[&str] = &["Keys"];

    fn fields(object: &Object<Self>) -> Vec<String> {
        vec![object.spec.data.keys().cloned().collect::<Vec<_>>().join(", ")]
    }
}
