//! Chooses the package registries for each namespace's builds. In order of priority, they come from the operator's
//! flags, the operator's file, the server's environment variables, and the built-in bundles' defaults.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use async_trait::async_trait;
use clap::Args;
use scission_api::Builders;
use scission_model::{
    Catalog, Error, Name, Registry, RegistryKind, Result, from_json_strictly, refuse_newer_format,
    wire::{BuildOutcome, BuildRequest},
};
use serde::Deserialize;
use tokio::sync::watch;

use crate::yaml;

const FORMAT_VERSION: u64 = 1;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Package registries")]
pub struct RegistrySettings {
    /// Where builders get packages of a kind, such as npm=https://npm.example [default: the ecosystem's own]
    #[arg(long, value_name = "KIND=URL")]
    registry: Vec<String>,
    /// A YAML file of registries, with credentials, scopes and namespaces; the server rereads it for every build
    #[arg(long, value_name = "FILE")]
    registries: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    #[serde(default, rename = "formatVersion")]
    _format_version: u64,
    registries: Vec<Registry>,
}

struct WithRegistries {
    builders: Arc<dyn Builders>,
    flags: Vec<Registry>,
    file: Option<PathBuf>,
    defaults: Vec<Registry>,
    kinds: BTreeMap<Name, RegistryKind>,
}

impl RegistrySettings {
    /// Wraps the builders, so that every build gets its namespace's registries.
    pub fn apply(&self, builders: Arc<dyn Builders>, catalog: &Catalog) -> anyhow::Result<Arc<dyn Builders>> {
        let kinds = catalog.0.iter().flat_map(|builtin| &builtin.manifest.registries);
        let flags = self.registry.iter().map(|flag| {
            let (kind, url) = flag.split_once('=').context("write it as KIND=URL, such as npm=https://npm.example")?;
            Ok(Registry::new(kind.parse()?, url, Vec::new())?)
        });
        let flags = flags.collect::<anyhow::Result<_>>().context("--registry")?;
        // A mistake in the file should stop the server now, not fail the first build.
        self.registries.as_deref().map(read).transpose()?;
        let defaults = kinds.clone().filter_map(|(name, kind)| default_of(name, kind)).collect::<Result<_>>()?;
        let kinds = kinds.map(|(name, kind)| (name.clone(), kind.clone())).collect();
        Ok(Arc::new(WithRegistries { builders, flags, file: self.registries.clone(), defaults, kinds }))
    }
}

fn default_of(name: &Name, kind: &RegistryKind) -> Option<Result<Registry>> {
    let value_of = |variable| Some((variable, std::env::var(variable).ok().filter(|url| !url.is_empty())?));
    let registry = |url| Registry::new(name.clone(), url, Vec::new());
    let Some((variable, value)) = kind.variables.iter().find_map(value_of) else {
        return kind.default_url.as_deref().map(registry);
    };
    // If the variable is a list, only its first item counts, and a word such as `off` means no registry.
    let first = value.split(|letter| kind.separators.contains(letter)).next();
    let url = first.filter(|first| kind.separators.is_empty() || first.starts_with("http"))?;
    Some(registry(url).map_err(|error| error.about(variable)))
}

fn read(path: &Path) -> anyhow::Result<Vec<Registry>> {
    let read = || {
        let mut registries = Vec::new();
        for document in yaml::read_secret(path)? {
            refuse_newer_format("the file", document["formatVersion"].as_u64().unwrap_or(1), FORMAT_VERSION)?;
            for (registry, number) in from_json_strictly::<File>(document)?.registries.into_iter().zip(1..) {
                registries.push(registry.checked().with_context(|| format!("registry {number}"))?);
            }
        }
        anyhow::Ok(registries)
    };
    read().with_context(|| format!("--registries {}", path.display()))
}

#[async_trait]
impl Builders for WithRegistries {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        // The cause may quote the file, so it goes only to the operator's log.
        let in_file = self.file.as_deref().map(read).transpose().map_err(|error| {
            tracing::error!("{error:#}");
            Error::unavailable("the operator's --registries file cannot be read; the server's log says why")
        })?;
        let all = [self.flags.clone(), in_file.unwrap_or_default(), self.defaults.clone()].concat();
        let mut registries = Registry::choose(&all, &request.namespace);
        for registry in &mut registries {
            if let Some(kind) = self.kinds.get(&registry.kind) {
                registry.complete(kind)?;
            }
        }
        let request = BuildRequest { registries, ..request.clone() };
        self.builders.build(&request, progress).await
    }
}
