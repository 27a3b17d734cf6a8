//! Revisions: all that a worker needs to run one version of a function. They never change, and
//! are named for their content.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::limits::FunctionLimits,
    resource::{
        catalog::Program,
        function::FunctionSpec,
        object::{NoStatus, Object, Spec},
    },
    value::{
        archive::Archive,
        container_image::ContainerImage,
        digest::Digest,
        name::{Key, Name},
        variable::Variable,
    },
};

pub type Revision = Object<RevisionSpec>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionSpec {
    pub function: Name,
    pub function_uid: String,
    pub function_spec: FunctionSpec,
    /// The code to run. It is absent for a function that runs its own image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Archive>,
    /// The loader or container that runs the code. Without one, the deployment is itself a WebAssembly module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub runtime: Option<Program>,
    /// True for a version 1 environment, which takes one file and no zip.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub single_file: bool,
    pub limits: FunctionLimits,
    /// How to load the function into a generic container. It is set only for a container environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub specialization: Option<Specialization>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment_variables: Vec<Variable>,
}

/// How a generic container is given its function.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Specialization {
    pub version: u8,
    pub keep_archive: bool,
}

impl Revision {
    /// The index term of the revisions that run as containers.
    pub const CONTAINER_TERM: &str = "container";

    pub fn from_spec(namespace: &Name, spec: RevisionSpec) -> Result<Self> {
        let name = spec.function.with_suffix(&Digest::of_value(&spec)?.short());
        Ok(Self::new(Key::new(namespace, &name), spec))
    }

    pub fn function_key(&self) -> Key {
        self.key().sibling(&self.spec.function)
    }

    pub fn environment_key(&self) -> Option<Key> {
        self.spec.function_spec.environment_name().map(|name| self.key().sibling(name))
    }

    pub fn container(&self) -> Option<&ContainerImage> {
        self.spec.runtime.as_ref()?.container()
    }

    pub fn require_container(&self) -> Result<&ContainerImage> {
        self.container().ok_or_else(|| Error::invalid("the revision does not run as a container"))
    }

    /// Returns the pool of WASI workers that runs the revision, or `None` if it runs as a container.
    pub fn worker_pool(&self) -> Option<Key> {
        self.spec.function_spec.worker_pool(&self.function_key()).filter(|_| self.container().is_none())
    }

    /// Returns the environment's variables merged with the function's literals, which take precedence.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = self.spec.environment_variables.clone();
        Variable::set_all(&mut variables, self.spec.function_spec.literal_variables());
        variables
    }

    /// Returns the digests of all the stored archives that the revision needs.
    pub fn stored_archives(&self) -> impl Iterator<Item = Digest> {
        let runtime = match &self.spec.runtime {
            Some(Program::Uploaded(archive)) => archive.stored(),
            _ => None,
        };
        self.spec.deployment.as_ref().and_then(Archive::stored).into_iter().chain(runtime)
    }
}

impl Spec for RevisionSpec {
    type Status = NoStatus;

    const KIND: &str = "Revision";
    const PLURAL: &str = "revisions";
    const NOUN: &str = "revision";

    fn validate(&self, namespace: &Name) -> Result<()> {
        self.function_spec.validate(namespace)?;
        self.deployment.iter().try_for_each(|archive| archive.validate("deployment"))
    }

    fn index_terms(revision: &Revision) -> Vec<String> {
        let container = revision.container().map(|_| Revision::CONTAINER_TERM.into());
        let function = revision.function_key();
        container
            .into_iter()
            .chain([FunctionSpec::term(&function)])
            .chain(revision.spec.function_spec.shared_terms(&function))
            .collect()
    }
}
