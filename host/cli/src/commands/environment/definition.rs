//! `scission environment create` and `update`: the flags that define an environment, and how it is written.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use scission_model::{BuildCommand, Catalog, Environment, EnvironmentSpec, Image, Key, Name, Variable};

use crate::{
    api::Api,
    code::locate_modules,
    commands::common::{Marks, ResourceFlags, announce, key_and_value},
    output::{self, Usage},
    specs::{Document, Draft, Report},
    wait,
};

/// The version that Fission's CLI gives a new environment.
const DEFAULT_VERSION: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Writing {
    Create,
    /// Create the environment unless it is there with the same spec, as an interrupted create may have left it.
    Ensure,
    Update,
}

#[derive(Args)]
pub struct Definition {
    /// A YAML or JSON file that defines the environment, or - for stdin; other flags override the file
    #[arg(long, short)]
    file: Option<PathBuf>,
    /// The environment's name
    #[arg(long, required_unless_present = "file")]
    name: Option<Name>,
    /// What loads functions: a .wasm file or a bundle (local, or at oci://REGISTRY/NAME:TAG), a built-in name, or a
    /// container image
    #[arg(long, visible_alias = "image")]
    runtime: Option<String>,
    /// What builds packages, in the same forms as --runtime
    #[arg(long)]
    builder: Option<String>,
    /// The builder's arguments [default: build]
    #[arg(long, value_name = "COMMAND")]
    buildcmd: Option<String>,
    /// The environment's version: 1 serves one file with no build; 2 and 3 have builds and packages [default: 3]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=3))]
    version: Option<u8>,
    /// The file extensions that select this environment, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "EXTENSIONS")]
    file_extensions: Vec<String>,
    /// Run a Fission image as a container, even if a built-in environment could replace it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    container: Option<bool>,
    /// Give a container the deployment archive as it is, not unzipped
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    keeparchive: Option<bool>,
    /// The Secret with which container images are pulled
    #[arg(long, value_name = "NAME")]
    imagepullsecret: Option<String>,
    /// An environment variable for every function
    #[arg(long, value_parser = key_and_value, value_name = "KEY=VALUE")]
    runtime_env: Vec<(String, String)>,
    /// An environment variable for every build
    #[arg(long, value_parser = key_and_value, value_name = "KEY=VALUE")]
    builder_env: Vec<(String, String)>,
    /// How many worker pods, or generic containers, to keep warm on Kubernetes
    #[arg(long, value_name = "PODS")]
    poolsize: Option<u16>,
    #[command(flatten)]
    resources: ResourceFlags,
    #[command(flatten)]
    marks: Marks,
    /// Return without waiting for the runtime and builder to be checked
    #[arg(long)]
    no_wait: bool,
}

pub async fn refuse_builtin(api: &Api, name: &Name) -> Result<()> {
    if api.platform.builtins.named(name).is_some() && api.find::<EnvironmentSpec>(name).await?.is_none() {
        bail!(
            "environment {name} is built in, and cannot be changed; `env create --name {name}` makes one that shadows it"
        );
    }
    Ok(())
}

impl Definition {
    fn blank(&self, key: impl Fn(&Name) -> Key) -> Result<Environment> {
        let name = self.name.as_ref().ok_or(Usage("name the environment with --name"))?;
        ensure!(self.runtime.is_some(), Usage("an environment needs a runtime; give it with --runtime or --image"));
        Ok(Environment::new(
            key(name),
            EnvironmentSpec { version: Some(DEFAULT_VERSION), ..EnvironmentSpec::default() },
        ))
    }

    pub fn save(&self, mut draft: Draft) -> Result<()> {
        ensure!(self.file.is_none(), Usage("the file is a spec already; copy it into the specs directory"));
        let mut environment = self.blank(|name| draft.key(name))?;
        self.apply(&draft.catalog, &mut environment)?;
        let EnvironmentSpec { runtime, builder, .. } = &mut environment.spec;
        for image in
            [Some(runtime), builder.as_mut()].into_iter().flatten().filter(|image| Path::new(&image.image).is_file())
        {
            image.image = draft.relative_to_root(&image.image)?;
        }
        draft.add(&environment)?;
        draft.finish::<EnvironmentSpec>(environment.name())
    }

    pub async fn write(&self, api: &Api, is_update: bool) -> Result<()> {
        let mut writing = if is_update { Writing::Update } else { Writing::Create };
        let file = match (&self.file, &self.name) {
            (Some(file), _) => file,
            (None, Some(name)) if is_update => {
                refuse_builtin(api, name).await?;
                return self.store(api, api.get(name).await?, writing).await;
            }
            (None, _) => return self.store(api, self.blank(|name| api.key(name))?, writing).await,
        };
        let report = &mut Report::default();
        let documents = Document::all_in(file, report).into_iter();
        let environments: Vec<Environment> =
            documents.filter_map(|document| document.into_object(&api.namespace, report)).collect();
        report.conclude(&format!("{} cannot be used", file.display()))?;
        ensure!(!environments.is_empty(), "{} defines no environment", file.display());
        if !is_update && self.name.is_none() {
            for environment in &environments {
                let api = api.in_namespace(environment.namespace().clone());
                if api.find::<EnvironmentSpec>(environment.name()).await.is_ok_and(|found| found.is_none()) {
                    writing = Writing::Ensure;
                }
            }
        }
        for mut environment in environments {
            let namespace = environment.namespace().clone();
            if api.namespace_given && namespace != api.namespace {
                bail!(
                    "{} names namespace {namespace}, but the command names {}; remove one of them",
                    file.display(),
                    api.namespace
                );
            }
            let api = &api.in_namespace(namespace);
            upload_modules(api, &mut environment.spec, file.parent().unwrap_or(file)).await?;
            environment.metadata.name = self.name.clone().unwrap_or(environment.metadata.name);
            self.store(api, environment, writing).await?;
        }
        Ok(())
    }

    async fn store(&self, api: &Api, mut environment: Environment, writing: Writing) -> Result<()> {
        self.apply(&api.platform.builtins, &mut environment)?;
        upload_modules(api, &mut environment.spec, Path::new("")).await?;
        let resolved = api.platform.builtins.resolve(&environment)?;
        if let Some(language) = resolved.language.filter(|language| **language != environment.spec.runtime.image) {
            let builder = if resolved.builder.is_some()
                && environment.spec.builder.as_ref().is_none_or(|own| own.archive.is_none())
            {
                ", with its builder"
            } else {
                ""
            };
            output::note(format_args!(
                "{} means the built-in {language} environment{builder}; --container runs the image itself",
                environment.spec.runtime.image
            ));
        }
        let replace = |stored: &mut Environment| {
            stored.spec = environment.spec.clone();
            stored.metadata.labels.extend(environment.metadata.labels.clone());
            stored.metadata.annotations.extend(environment.metadata.annotations.clone());
        };
        let stored = match writing {
            Writing::Create => api.create(&environment).await?,
            Writing::Ensure => api.ensure(&environment).await?,
            Writing::Update => api.modify(environment.name(), replace).await?,
        };
        if !self.no_wait {
            wait::ready(api, &stored).await?;
        }
        announce::<EnvironmentSpec>(stored.name(), if writing == Writing::Update { "updated" } else { "created" })
    }

    fn apply(&self, catalog: &Catalog, Environment { metadata, spec, .. }: &mut Environment) -> Result<()> {
        let renamed = |name: &String, old: Image| Image { image: name.clone(), archive: None, ..old };
        let variables = |flags: &[(String, String)]| {
            flags.iter().cloned().map(|(name, value)| Variable { name, value }).collect::<Vec<_>>()
        };
        if let Some(runtime) = &self.runtime {
            spec.runtime = renamed(runtime, spec.runtime.clone());
        }
        if let Some(builder) = &self.builder {
            spec.builder = Some(renamed(builder, spec.builder.take().unwrap_or_default()));
        }
        spec.as_containers = self.container.unwrap_or(spec.as_containers);
        if spec.builder.is_none() && (self.buildcmd.is_some() || !self.builder_env.is_empty()) {
            // The image of a built-in runtime also stands for its builder.
            let is_builtin = spec.runtime.archive.is_none()
                && !spec.as_containers
                && catalog.for_image(&spec.runtime.image).is_some();
            ensure!(is_builtin, Usage("--buildcmd and --builder-env need a --builder"));
            spec.builder = Some(Image { image: spec.runtime.image.clone(), ..Image::default() });
        }
        if let Some(builder) = &mut spec.builder {
            builder.command =
                Some(self.buildcmd.clone().map(BuildCommand::Line).or(builder.command.take()).unwrap_or_default());
            Variable::set_all(&mut builder.container.env, variables(&self.builder_env));
        }
        Variable::set_all(&mut spec.runtime.container.env, variables(&self.runtime_env));
        spec.keeparchive = self.keeparchive.unwrap_or(spec.keeparchive);
        self.imagepullsecret.iter().for_each(|name| spec.imagepullsecret.clone_from(name));
        if !self.file_extensions.is_empty() {
            spec.file_extensions.clone_from(&self.file_extensions);
        }
        spec.version = self.version.or(spec.version);
        spec.poolsize = self.poolsize.or(spec.poolsize);
        self.resources.apply(&mut spec.resources);
        self.marks.apply(metadata);
        Ok(())
    }
}

async fn upload_modules(api: &Api, spec: &mut EnvironmentSpec, directory: &Path) -> Result<()> {
    for file in locate_modules(&api.platform.builtins, spec, directory).await? {
        file.upload(api).await?;
    }
    Ok(())
}
