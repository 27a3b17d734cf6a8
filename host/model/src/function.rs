//! Functions: an entry point in a package, with its limits and grants.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AllowedHost, Diagnostic, EnvironmentSpec, Error, FunctionLimits, Key, Name, Object, PackageSpec, Readiness,
    Reference, Resources, Result, Spec,
};

pub type Function = Object<FunctionSpec>;

pub const KEPT_REVISIONS: usize = 3;
/// Holds a function back while its package still has the spec that the value identifies.
/// It makes one change out of two writes, so that new settings never serve with old code.
pub const AWAITED_PACKAGE_ANNOTATION: &str = "scission.io/awaits-change-of-package";

/// An entry point in a package, with its limits and grants.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionSpec {
    pub environment: Reference,
    pub package: PackageUse,
    /// Environment variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Resources::is_empty")]
    pub resources: Resources,
    /// Seconds that a request may take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_timeout: Option<u32>,
    /// Seconds that an unused instance is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idletimeout: Option<u32>,
    /// Requests served at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<u32>,
    /// Gives every request a fresh instance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub once_only: bool,
    /// Where the function may connect: `HOST[:PORT]`, `*.example.com` or `*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_hosts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageUse {
    pub packageref: Reference,
    /// The entry point, in the environment's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub function_name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    pub name: String,
    #[serde(default)]
    pub value: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FunctionStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    /// The revision that answers requests: the last one that passed its load check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serving: Option<Name>,
    /// The kept revisions, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<Name>,
    /// The revision that failed its load check, if the latest did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<Name>,
    /// The resource version of the package that this status describes.
    pub package_version: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// What the code printed during a load check that failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub load_log: String,
}

impl FunctionSpec {
    pub fn new(environment: &Name, package: &Name) -> Self {
        Self {
            environment: Reference::to(environment),
            package: PackageUse { packageref: Reference::to(package), function_name: String::new() },
            env: Vec::new(),
            resources: Resources::default(),
            function_timeout: None,
            idletimeout: None,
            concurrency: None,
            once_only: false,
            allowed_hosts: Vec::new(),
        }
    }

    /// The function's own limits, then its environment's, then the operator's.
    pub fn limits(&self, environment: &Resources, defaults: FunctionLimits) -> Result<FunctionLimits> {
        let memory = self.resources.memory_bytes()?.or(environment.memory_bytes()?);
        Ok(FunctionLimits {
            memory_bytes: memory.unwrap_or(defaults.memory_bytes),
            millicores: self.resources.millicores()?.or(environment.millicores()?).or(defaults.millicores),
            timeout_seconds: self.function_timeout.unwrap_or(defaults.timeout_seconds),
            idle_seconds: self.idletimeout.unwrap_or(defaults.idle_seconds),
            concurrency: self.concurrency.unwrap_or(defaults.concurrency),
        })
    }

    pub fn parsed_allowed_hosts(&self) -> Result<Vec<AllowedHost>> {
        self.allowed_hosts.iter().map(|host| host.parse()).collect()
    }

    /// Refuses a package that was made for another environment.
    pub fn check_package(&self, package: &crate::Package) -> Result<()> {
        let (own, theirs) = (&self.environment.name, &package.spec.environment.name);
        if own == theirs {
            return Ok(());
        }
        Err(Error::conflict(format_args!(
            "the function's environment is {own}, but package {} is for {theirs}; make them the same",
            package.name()
        )))
    }
}

impl Function {
    pub fn package_key(&self) -> Key {
        self.key().sibling(&self.spec.package.packageref.name)
    }

    pub fn environment_key(&self) -> Key {
        self.key().sibling(&self.spec.environment.name)
    }

    pub fn awaits_change_of(&self, package: &crate::Package) -> bool {
        self.metadata.annotations.get(AWAITED_PACKAGE_ANNOTATION) == Some(&package.spec_identity())
    }

    pub fn serving_key(&self) -> Option<Key> {
        self.status.serving.as_ref().map(|name| self.key().sibling(name))
    }
}

impl Spec for FunctionSpec {
    type Status = FunctionStatus;

    const KIND: &str = "Function";
    const PLURAL: &str = "functions";
    const NOUN: &str = "function";

    fn validate(&self, namespace: &Name) -> Result<()> {
        self.environment.validate("environment", namespace)?;
        self.package.packageref.validate("package.packageref", namespace)?;
        self.resources.validate()?;
        self.parsed_allowed_hosts()?;
        for (value, field) in [
            (self.function_timeout, "functionTimeout (--fntimeout)"),
            (self.concurrency, "concurrency (--concurrency)"),
        ] {
            if value == Some(0) {
                return Err(Error::invalid(format_args!("{field} must be at least 1")));
            }
        }
        for Variable { name, value } in &self.env {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                return Err(Error::invalid(format_args!(
                    "variable {name:?} needs a name without `=`, and can hold no NUL character"
                )));
            }
        }
        Ok(())
    }

    fn index_terms(function: &Function) -> Vec<String> {
        vec![PackageSpec::term(&function.package_key()), EnvironmentSpec::term(&function.environment_key())]
    }
}
