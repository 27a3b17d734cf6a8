//! The built-in environments, and the resolution of an environment's images to the programs that they name.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{
        bundle::{Manifest, OCI_SCHEME},
        environment::{BuildCommand, Environment, EnvironmentSpec, Image},
    },
    value::{
        archive::Archive,
        container_image::ContainerImage,
        digest::Digest,
        name::{Key, Name},
        quantity::Resources,
        variable::Variable,
    },
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Builtin {
    pub manifest: Manifest,
    pub digest: Digest,
    #[serde(default)]
    pub origin: Origin,
}

/// Where the server gets a built-in environment's bundle.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    #[default]
    Embedded,
    Installed,
    /// The bundle is not installed. The text tells the user how to get it.
    Missing(String),
}

impl Builtin {
    fn program(&self) -> Program {
        Program::Builtin { name: self.manifest.name.clone(), digest: self.digest }
    }

    /// Returns the built-in as an Environment, as it appears in a namespace that has none of the same name.
    pub fn environment(&self, namespace: &Name) -> Environment {
        let runtime = Image { image: self.manifest.name.to_string(), ..Image::default() };
        let builder = Image { command: Some(BuildCommand::default()), ..runtime.clone() };
        let spec = EnvironmentSpec {
            version: Some(3),
            runtime,
            builder: self.manifest.builder.is_some().then_some(builder),
            file_extensions: self.manifest.file_extensions.clone(),
            ..EnvironmentSpec::default()
        };
        Environment::new(Key::new(namespace, &self.manifest.name), spec)
    }
}

/// A loader or a builder. Every kind but a container is pinned by its digest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Program {
    Builtin { name: Name, digest: Digest },
    Uploaded(Archive),
    Container(Box<ContainerImage>),
}

impl Program {
    pub fn digest(&self) -> Result<Digest> {
        match self {
            Self::Builtin { digest, .. } => Ok(*digest),
            Self::Uploaded(archive) => Ok(archive.content()?.digest()),
            Self::Container(container) => Digest::of_value(container),
        }
    }

    pub fn container(&self) -> Option<&ContainerImage> {
        match self {
            Self::Container(container) => Some(container),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Builder {
    pub program: Program,
    pub command: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResolvedEnvironment {
    pub name: Name,
    pub version: u8,
    /// The built-in environment that supplies the runtime, if one does.
    pub language: Option<Name>,
    /// The loader. Without one, each package is itself a WebAssembly module.
    pub runtime: Option<Program>,
    pub builder: Option<Builder>,
    /// The extensions are in lower case, without the leading dot.
    pub file_extensions: Vec<String>,
    pub resources: Resources,
    pub poolsize: Option<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_archive: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog(pub Vec<Builtin>);

impl Catalog {
    pub fn named(&self, name: &Name) -> Option<&Builtin> {
        self.0.iter().find(|builtin| builtin.manifest.name == *name)
    }

    pub fn for_image(&self, image: &str) -> Option<&Builtin> {
        self.0.iter().find(|builtin| builtin.manifest.answers_to(image))
    }

    /// Adds each built-in environment, unless the namespace has its own of the same name.
    pub fn with_builtins(&self, mut environments: Vec<Environment>, namespace: &Name) -> Vec<Environment> {
        for builtin in self.0.iter().map(|builtin| builtin.environment(namespace)) {
            if !environments.iter().any(|own| own.key() == builtin.key()) {
                environments.push(builtin);
            }
        }
        environments
    }

    /// Returns where the environment's runtime comes from, if the runtime is built in.
    pub fn origin_of(&self, environment: &ResolvedEnvironment) -> Option<&Origin> {
        self.named(environment.language.as_ref()?).map(|builtin| &builtin.origin)
    }

    fn names(&self) -> String {
        self.0.iter().map(|builtin| &*builtin.manifest.name).collect::<Vec<_>>().join(", ")
    }

    /// Resolves an environment by name. `own`, the namespace's environment of that name, wins over a built-in.
    pub fn lookup(&self, key: &Key, own: Option<&Environment>) -> Result<ResolvedEnvironment> {
        match (own, self.named(&key.name)) {
            (Some(environment), _) => self.resolve(environment),
            (None, Some(builtin)) => self.resolve(&builtin.environment(&key.namespace)),
            (None, None) => Err(Error::not_found(format_args!(
                "there is no environment \"{}\" in namespace {}; create it, or use a built-in one ({})",
                key.name,
                key.namespace,
                self.names()
            ))),
        }
    }

    pub fn resolve(&self, environment: &Environment) -> Result<ResolvedEnvironment> {
        environment.validate()?;
        let spec = &environment.spec;
        let builtin = self.builtin_for(&spec.runtime, spec.as_containers);
        let runtime = match builtin {
            Some(builtin) => builtin.manifest.runtime.as_ref().map(|_| builtin.program()),
            None => Some(own_program(&spec.runtime, spec, spec.resources.clone())?),
        };
        // A built-in builder leaves native code out, so its output suits only WASI, not a container.
        let is_container = runtime.as_ref().is_some_and(|runtime| runtime.container().is_some());
        if !is_container {
            spec.resources.validate_for_wasi()?;
        }
        let builder = match &spec.builder {
            Some(image) => Some(self.builder(image, spec, is_container || spec.as_containers)?),
            None if spec.version == Some(1) => None,
            None => builtin.filter(|builtin| builtin.manifest.builder.is_some()).map(|builtin| Builder {
                program: builtin.program(),
                command: BuildCommand::default().arguments(),
                variables: Vec::new(),
            }),
        };
        let extensions = match builtin {
            Some(builtin) if spec.file_extensions.is_empty() => &builtin.manifest.file_extensions,
            _ => &spec.file_extensions,
        };
        Ok(ResolvedEnvironment {
            name: environment.name().clone(),
            version: spec.version.unwrap_or(if builder.is_some() { 2 } else { 1 }),
            language: builtin.map(|builtin| builtin.manifest.name.clone()),
            runtime,
            builder,
            file_extensions: extensions.iter().map(|e| e.trim_start_matches('.').to_lowercase()).collect(),
            resources: spec.resources.clone(),
            poolsize: spec.poolsize,
            variables: spec.runtime.container.env.clone(),
            keep_archive: spec.keeparchive,
        })
    }

    /// Returns the built-in that an image selects. When containers are preferred, aliases select nothing, but a
    /// built-in's exact name still does, because the `wasm` runtime is useful with a container builder.
    fn builtin_for(&self, image: &Image, prefers_containers: bool) -> Option<&Builtin> {
        let builtin = self.for_image(&image.image).filter(|_| image.archive.is_none());
        builtin.filter(|builtin| !prefers_containers || *builtin.manifest.name == image.image)
    }

    fn builder(&self, image: &Image, spec: &EnvironmentSpec, prefers_containers: bool) -> Result<Builder> {
        let program = match self.builtin_for(image, prefers_containers) {
            Some(builtin) if builtin.manifest.builder.is_some() => builtin.program(),
            Some(builtin) => {
                let name = &builtin.manifest.name;
                return Err(Error::invalid(format_args!("the built-in environment {name} has no builder")));
            }
            None => own_program(image, spec, Resources::default())?,
        };
        let command = image.command.clone().unwrap_or_default().arguments();
        Ok(Builder { program, command, variables: image.container.env.clone() })
    }
}

fn own_program(image: &Image, spec: &EnvironmentSpec, resources: Resources) -> Result<Program> {
    let name = &image.image;
    match &image.archive {
        Some(archive) => Ok(Program::Uploaded(archive.clone())),
        None if name.starts_with(OCI_SCHEME) => Err(Error::invalid(format_args!(
            "{name:?} is in a registry, and the server does not fetch from registries; create the environment with the CLI, which fetches it"
        ))),
        None if name.ends_with(".wasm") || name.ends_with(".zip") => Err(Error::invalid(format_args!(
            "{name:?} names a file, which the server cannot read; upload it with the CLI, or give it as `archive`"
        ))),
        None => Ok(Program::Container(Box::new(ContainerImage {
            variables: image.container.env.clone(),
            resources,
            pull_secrets: Some(spec.imagepullsecret.clone()).into_iter().filter(|name| !name.is_empty()).collect(),
            ..ContainerImage::named(name)?
        }))),
    }
}

impl ResolvedEnvironment {
    pub fn runtime_container(&self) -> Option<&ContainerImage> {
        self.runtime.as_ref()?.container()
    }

    pub fn builder_container(&self) -> Option<&ContainerImage> {
        self.builder.as_ref()?.program.container()
    }

    /// Returns the builder, or an error that explains why this environment cannot build source.
    pub fn require_builder(&self) -> Result<&Builder> {
        self.builder.as_ref().ok_or_else(|| {
            let fix = if self.version == 1 {
                "a version 1 environment takes one file, so give that with --code"
            } else {
                "give it one with `env update --builder`, or upload built files with --deployment-package"
            };
            Error::invalid(format_args!("environment {} has no builder for source: {fix}", self.name))
        })
    }

    /// Returns the name for a single file whose archive has no `filename`.
    pub fn default_filename(&self) -> String {
        match self.file_extensions.first() {
            Some(extension) => format!("function.{extension}"),
            None => "function".into(),
        }
    }
}
