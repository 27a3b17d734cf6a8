//! The flags that name a package's code, and the way from those files to the package's spec.

use anyhow::{Context, Result, bail};
use clap::Args;
use scission_archive::Format;
use scission_model::{Catalog, Digest, Name, Origin, PackageSpec, Reference, ResolvedEnvironment};

use super::{Gathered, Layout, Omissions, dotenv_warning, environment_for};
use crate::{api::Api, output};

/// Each of these takes files, directories, quoted globs and URLs.
#[derive(Args, Default)]
#[command(next_help_heading = "Code")]
pub struct CodeFlags {
    /// A file or a zip; it is built if the environment has a builder, and otherwise run as it is
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with_all = ["source_files", "sourcearchive", "deployment_package", "deployarchive"])]
    pub code: Vec<String>,
    /// Source to build: files, directories, quoted globs, URLs, or one zip
    #[arg(long, visible_alias = "source-package", num_args = 1.., value_name = "PATH", conflicts_with = "sourcearchive")]
    pub source_files: Vec<String>,
    /// Code that is ready to run with no build, in the same forms as --source-files
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "deployarchive")]
    pub deployment_package: Vec<String>,
    /// Like --source-files, but each match goes to the top of the package, as in Fission
    #[arg(long, visible_aliases = ["source", "src"], num_args = 1.., value_name = "PATH")]
    pub sourcearchive: Vec<String>,
    /// Like --deployment-package, but each match goes to the top of the package, as in Fission
    #[arg(long, visible_alias = "deploy", num_args = 1.., value_name = "PATH")]
    pub deployarchive: Vec<String>,
    /// The SHA-256 that the source file must have
    #[arg(long, value_name = "HEX")]
    pub srcchecksum: Option<Digest>,
    /// The SHA-256 that the deployment file must have
    #[arg(long, value_name = "HEX")]
    pub deploychecksum: Option<Digest>,
    /// The builder's arguments, in place of the environment's
    #[arg(long, value_name = "COMMAND")]
    pub buildcmd: Option<String>,
    /// The environment [default: chosen by the files' extensions]
    #[arg(long, value_name = "NAME")]
    pub env: Option<Name>,
}

/// The files that the flags named, read and packed.
pub struct Code {
    /// The files of `--code`. They are source if the environment has a builder, and otherwise the deployment.
    either: Option<Gathered>,
    source: Option<Gathered>,
    deployment: Option<Gathered>,
}

impl CodeFlags {
    pub fn of_files(code: Vec<String>, env: Option<Name>) -> Self {
        Self { code, env, ..Self::default() }
    }

    /// Reads and packs the files, or returns `None` if no flag names any.
    pub async fn gather(&self, catalog: &Catalog) -> Result<Option<Code>> {
        let code = self.gather_without(&Omissions::of(catalog)).await?;
        code.iter().for_each(Code::warn_of_dotenv);
        Ok(code)
    }

    pub async fn gather_without(&self, omissions: &Omissions) -> Result<Option<Code>> {
        let gather = async |nested: &[String], flat: &[String], checksum: Option<Digest>| {
            let (values, layout) = if flat.is_empty() { (nested, Layout::Nested) } else { (flat, Layout::Flat) };
            if values.is_empty() {
                return anyhow::Ok(None);
            }
            let mut gathered = Gathered::except(values, layout, omissions, &|_| false).await?;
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
    pub fn warn_of_dotenv(&self) {
        let archives = [&self.either, &self.source, &self.deployment].into_iter().flatten();
        for warning in archives.filter_map(|gathered| dotenv_warning(&gathered.files)) {
            output::note(format_args!("warning: {warning}"));
        }
    }

    fn first(&self) -> Option<&Gathered> {
        self.either.as_ref().or(self.source.as_ref()).or(self.deployment.as_ref())
    }

    pub fn files(&self) -> &[String] {
        self.first().map_or(&[], |first| &first.files)
    }

    /// Makes a default name from the file's name without its extension, or from the files' directory.
    pub fn name(&self) -> Result<Name> {
        let stem = self.first().map_or("", |first| &first.stem);
        Name::derive(stem).with_context(|| format!("cannot make a name from {stem:?}; give one with --name"))
    }

    /// Returns the named environment, or else the one that suits the files' extensions.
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

    /// Uploads the code, and returns a package's spec for it. Code that the environment cannot take is refused before
    /// anything is sent.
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
