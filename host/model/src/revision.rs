//! Revisions: all that a worker needs to run one version of a function. They never change, and
//! are named for their content.

use serde::{Deserialize, Serialize};

use crate::{Archive, Digest, FunctionLimits, FunctionSpec, Key, Name, Object, Program, Result, Spec};

pub type Revision = Object<RevisionSpec>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RevisionSpec {
    pub function: Name,
    pub function_uid: String,
    pub function_spec: FunctionSpec,
    pub deployment: Archive,
    /// With none, the deployment is its own module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Program>,
    /// Set for a version 1 environment, which takes no zip.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub single_file: bool,
    pub limits: FunctionLimits,
}

impl Revision {
    pub fn from_spec(namespace: &Name, spec: RevisionSpec) -> Result<Self> {
        let name = spec.function.with_suffix(&Digest::of_value(&spec)?.short());
        Ok(Self::new(Key::new(namespace, &name), spec))
    }

    pub fn function_key(&self) -> Key {
        self.key().sibling(&self.spec.function)
    }

    pub fn environment_key(&self) -> Key {
        self.key().sibling(&self.spec.function_spec.environment.name)
    }

    /// Everything in storage that the revision needs.
    pub fn stored_archives(&self) -> impl Iterator<Item = Digest> {
        let runtime = match &self.spec.runtime {
            Some(Program::Uploaded(archive)) => archive.stored(),
            _ => None,
        };
        self.spec.deployment.stored().into_iter().chain(runtime)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NoStatus {}

impl Spec for RevisionSpec {
    type Status = NoStatus;

    const KIND: &str = "Revision";
    const PLURAL: &str = "revisions";
    const NOUN: &str = "revision";

    fn validate(&self, namespace: &Name) -> Result<()> {
        self.function_spec.validate(namespace)?;
        self.deployment.validate("deployment")
    }

    fn index_terms(revision: &Revision) -> Vec<String> {
        vec![FunctionSpec::term(&revision.function_key())]
    }
}
