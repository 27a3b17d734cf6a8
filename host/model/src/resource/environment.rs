//! Environments: the loader and builder of a language.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::object::{Object, Readiness, Spec},
    value::{archive::Archive, digest::Digest, name::Name, quantity::Resources, variable::Variable},
};

pub type Environment = Object<EnvironmentSpec>;

/// A language: how its source is built, and how the result is served.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentSpec {
    /// Version 1 serves one file with no build; 2 and 3 have builds and packages. With a builder, the default is 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 3))]
    pub version: Option<u8>,
    pub runtime: Image,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builder: Option<Image>,
    /// This environment is chosen for files that have one of these extensions.
    #[serde(default, alias = "fileExtentions", skip_serializing_if = "Vec::is_empty")]
    pub file_extensions: Vec<String>,
    /// The default CPU and memory limits of the environment's functions.
    #[serde(default, skip_serializing_if = "Resources::is_empty")]
    pub resources: Resources,
    /// How many worker pods, or generic containers, are kept warm on Kubernetes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub poolsize: Option<u16>,
    /// Runs the images as containers, even if their names are aliases of a built-in environment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_containers: bool,
    /// Gives a container the deployment archive as it is, not unzipped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeparchive: bool,
    /// The Secret with which container images are pulled.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub imagepullsecret: String,
}

/// A runtime or a builder.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Image {
    /// A built-in environment's name, Fission's image name for one, or a container image. Only a label with `archive`.
    pub image: String,
    /// A `.wasm` file or a bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive: Option<Archive>,
    /// A builder's arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<BuildCommand>,
    #[serde(skip_serializing_if = "ImageSettings::is_empty")]
    pub container: ImageSettings,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ImageSettings {
    /// Environment variables for every function or build, whether it runs in a container or in WASI.
    pub env: Vec<Variable>,
}

impl ImageSettings {
    fn is_empty(&self) -> bool {
        self.env.is_empty()
    }
}

impl Image {
    fn validate(&self, field: &str) -> Result<()> {
        self.container.env.iter().try_for_each(Variable::validate)?;
        match &self.archive {
            Some(archive) => archive.validate(&format!("{field}.archive")),
            None if self.image.is_empty() => Err(Error::invalid(format_args!(
                "{field}.image is required: a built-in name, or a .wasm file or bundle"
            ))),
            None => Ok(()),
        }
    }
}

/// A builder's arguments: a list, or a string to split on white space. No shell reads them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum BuildCommand {
    Line(String),
    Arguments(Vec<String>),
    /// Any other value. The CRD's schema cannot make Kubernetes refuse it, so it must parse for validation to do so.
    Malformed(serde_json::Value),
}

impl BuildCommand {
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::Line(line) => line.split_whitespace().map(Into::into).collect(),
            Self::Arguments(arguments) => arguments.clone(),
            Self::Malformed(_) => Vec::new(),
        }
    }

    /// Returns the warning for giving this command to a built-in builder that stands in for an image, or `None` if the
    /// command asks for the usual build anyway.
    pub fn shell_warning(&self) -> Option<String> {
        let command = self.to_string();
        (!["", "build", "/build", "/build.sh"].contains(&command.as_str())).then(|| {
            format!(
                "the built-in builder has no shell to run {command:?}, so it does its usual build, which installs dependencies"
            )
        })
    }
}

impl Default for BuildCommand {
    fn default() -> Self {
        Self::Line("build".into())
    }
}

impl fmt::Display for BuildCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.arguments().join(" "))
    }
}

impl JsonSchema for BuildCommand {
    fn schema_name() -> Cow<'static, str> {
        "BuildCommand".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // A structural schema cannot say "a string or a list".
        json_schema!({ "x-kubernetes-preserve-unknown-fields": true })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EnvironmentStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
}

impl AsRef<Readiness> for EnvironmentStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

impl EnvironmentSpec {
    pub fn archives(&self) -> impl Iterator<Item = &Archive> {
        [Some(&self.runtime), self.builder.as_ref()].into_iter().filter_map(|image| image?.archive.as_ref())
    }
}

impl Environment {
    pub fn stored_archives(&self) -> impl Iterator<Item = Digest> {
        self.spec.archives().filter_map(Archive::stored)
    }
}

impl Spec for EnvironmentSpec {
    type Status = EnvironmentStatus;

    const KIND: &str = "Environment";
    const PLURAL: &str = "environments";
    const NOUN: &str = "environment";

    fn validate(&self, _: &Name) -> Result<()> {
        if let Some(version) = self.version.filter(|version| !(1..=3).contains(version)) {
            return Err(Error::invalid(format_args!("version must be 1, 2 or 3, not {version}")));
        }
        self.runtime.validate("runtime")?;
        if self.runtime.command.is_some() {
            return Err(Error::invalid("a runtime takes no command; move it to builder.command"));
        }
        if let Some(builder) = &self.builder {
            builder.validate("builder")?;
            if self.version == Some(1) {
                return Err(Error::invalid("a version 1 environment has no builder; use version 2"));
            }
            if builder.command.as_ref().is_none_or(|command| command.arguments().is_empty()) {
                return Err(Error::invalid(
                    "a builder needs a build command, as a string or a list of strings; `build` is the usual one",
                ));
            }
        }
        let is_extension = |text: &str| {
            let text = text.strip_prefix('.').unwrap_or(text);
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-+".contains(c))
        };
        if let Some(bad) = self.file_extensions.iter().find(|text| !is_extension(text)) {
            return Err(Error::invalid(format_args!(
                "{bad:?} is not a file extension; list each on its own, such as [js, mjs]"
            )));
        }
        self.resources.validate()
    }
}
