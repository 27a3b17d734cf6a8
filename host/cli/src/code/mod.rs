//! From the files that a user names to a package's spec.

mod changes;
mod choose;
mod gather;
mod module;
mod oci;
mod recipe;
mod upload;

use anyhow::{Context, Result, bail};
pub use changes::Watched;
use choose::environment_for;
use clap::Args;
pub use gather::{Gathered, Layout, expand, is_url};
pub use module::locate_modules;
pub use oci::Artifact;
use scission_archive::Format;
use scission_model::{Digest, Name, Origin, PackageSpec, Reference, ResolvedEnvironment};

use crate::api::Api;

/// Each of these takes files, directories, quoted globs and URLs.
#[derive(Args, Default)]
#[command(next_help_heading = "Code")]
pub struct CodeFlags {
    /// A file or zip: source where the environment has a builder, else ready to run
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with_all = ["source_files", "sourcearchive", "deployment_package", "deployarchive"])]
    pub code: Vec<String>,
    /// Source to build: files, directories, quoted globs, URLs, or one zip
    #[arg(long, visible_alias = "source-package", num_args = 1.., value_name = "PATH", conflicts_with = "sourcearchive")]
    source_files: Vec<String>,
    /// What is ready to run, in the same forms
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "deployarchive")]
    pub deployment_package: Vec<String>,
    /// Fission's --source-files: each match goes to the top of the package
    #[arg(long, visible_aliases = ["source", "src"], num_args = 1.., value_name = "PATH")]
    sourcearchive: Vec<String>,
    /// Fission's --deployment-package: each match goes to the top of the package
    #[arg(long, visible_alias = "deploy", num_args = 1.., value_name = "PATH")]
    deployarchive: Vec<String>,
    /// The SHA-256 that the source file must have
    #[arg(long, value_name = "HEX")]
    srcchecksum: Option<Digest>,
    /// The SHA-256 that the deployment file must have
    #[arg(long, value_name = "HEX")]
    deploychecksum: Option<Digest>,
    /// The builder's arguments, in place of the environment's
    #[arg(long, value_name = "COMMAND")]
    pub buildcmd: Option<String>,
    /// The environment [default: chosen by the files' extensions]
    #[arg(long, value_name = "NAME")]
    pub env: Option<Name>,
}

/// What the flags named, read and packed.
pub struct Code {
    /// Source or deployment, as the environment decides.
    either: Option<Gathered>,
    source: Option<Gathered>,
    deployment: Option<Gathered>,
}

impl CodeFlags {
    pub fn of_files(code: Vec<String>, env: Option<Name>) -> Self {
        Self { code, env, ..Self::default() }
    }

    /// Returns nothing if no flag names a file.
    pub async fn gather(&self) -> Result<Option<Code>> {
        let gather = async |nested: &[String], flat: &[String], checksum: Option<Digest>| {
            let (values, layout) = if flat.is_empty() { (nested, Layout::Nested) } else { (flat, Layout::Flat) };
            if values.is_empty() {
                return anyhow::Ok(None);
            }
            let mut gathered = Gathered::from(values, layout).await?;
            gathered.require_digest(checksum).with_context(|| values.join(" "))?;
            Ok(Some(gathered))
        };
        let code = Code {
            either: gather(&self.code, &[], self.srcchecksum.or(self.deploychecksum)).await?,
            source: gather(&self.source_files, &self.sourcearchive, self.srcchecksum).await?,
            deployment: gather(&self.deployment_package, &self.deployarchive, self.deploychecksum).await?,
        };
        Ok(code.first().is_some().then_some(code))
    }
}

impl Code {
    fn first(&self) -> Option<&Gathered> {
        self.either.as_ref().or(self.source.as_ref()).or(self.deployment.as_ref())
    }

    fn files(&self) -> &[String] {
        self.first().map_or(&[], |first| &first.files)
    }

    /// From the file's stem, or the files' directory.
    pub fn name(&self) -> Result<Name> {
        let stem = self.first().map_or("", |first| &first.stem);
        Name::derive(stem).with_context(|| format!("cannot make a name from {stem:?}; give one with --name"))
    }

    /// The named environment, or the one that the files' extensions choose.
    pub async fn environment(&self, api: &Api, named: Option<&Name>) -> Result<ResolvedEnvironment> {
        let environment = match named {
            Some(name) => api.environment(name).await?,
            None => environment_for(&api.platform.builtins, &api.environments(false).await?, self.files())?,
        };
        match api.platform.builtins.origin_of(&environment) {
            Some(Origin::Missing(advice)) => bail!("{advice}"),
            _ => Ok(environment),
        }
    }

    /// Refuses what the environment cannot take before anything is sent.
    pub async fn upload(self, api: &Api, environment: &ResolvedEnvironment) -> Result<PackageSpec> {
        let (source, deployment) = match self.either {
            Some(code) if environment.builder.is_some() => (Some(code), None),
            Some(code) => (None, Some(code)),
            None => (self.source, self.deployment),
        };
        match &deployment {
            None => drop(environment.require_builder()?),
            Some(zip) if zip.format == Format::Zip && environment.version == 1 => bail!(
                "environment {} is version 1, which takes one file and no zip; give it one file with --code, or use an environment of version 2",
                environment.name
            ),
            Some(_) => {}
        }
        let upload = async |gathered: Option<Gathered>| match gathered {
            Some(gathered) => gathered.upload(api).await.map(Some),
            None => Ok(None),
        };
        Ok(PackageSpec {
            environment: Reference::to(&environment.name),
            source: upload(source).await?,
            deployment: upload(deployment).await?,
            buildcmd: String::new(),
        })
    }
}
