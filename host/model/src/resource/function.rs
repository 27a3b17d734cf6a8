//! Functions: an entry point in a package, or an image, with its limits and grants.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::{egress::AllowedHost, limits::FunctionLimits},
    resource::{
        configuration::{ConfigurationState, DataUse, Declared},
        environment::EnvironmentSpec,
        function_variable::{FunctionVariable, VariableSource},
        invocation::InvocationSpec,
        object::{Object, Readiness, Reference, Spec},
        package::{Package, PackageSpec},
        pod_spec::PodSpec,
        scale::{ExecutionStrategy, InvokeStrategy},
        state::StateSpec,
        streaming::Streaming,
        tool::ToolSpec,
        volume::Volume,
    },
    value::{
        diagnostic::Diagnostic,
        digest::Digest,
        name::{Key, Name},
        quantity::Resources,
        variable::Variable,
    },
};

pub type Function = Object<FunctionSpec>;

pub const KEPT_REVISIONS: usize = 3;
/// Delays a function's update for as long as its package has the spec that the annotation's value identifies. Updating
/// both settings and code takes two writes, and this keeps the new settings from serving with the old code.
pub const AWAITED_PACKAGE_ANNOTATION: &str = "scission.io/awaits-change-of-package";

/// An entry point in a package, or an image, with its limits and grants.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionSpec {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Reference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<PackageUse>,
    /// An image to run, in place of an environment and a package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub podspec: Option<PodSpec>,
    /// How the loader calls the entry point, such as `lambda`. Without one, it goes by the entry point's form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Name>,
    /// Environment variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<FunctionVariable>,
    /// Secrets and config maps whose keys become variables. `env` overrides them, and a later one overrides an earlier.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_from: Vec<VariableSource>,
    /// The secrets that the function can read, as files below /secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<DataUse>,
    /// The config maps that the function can read, as files below /configs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub configmaps: Vec<DataUse>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<Volume>,
    #[serde(default, skip_serializing_if = "Resources::is_empty")]
    pub resources: Resources,
    /// The timeout of a request, in seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_timeout: Option<u32>,
    /// How many seconds an idle instance is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idletimeout: Option<u32>,
    /// The maximum number of requests that the function serves at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<u32>,
    /// How many requests one instance of a WASI function serves at once. The default is 100 for a program that listens,
    /// and otherwise 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests_per_instance: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub streaming: Option<Streaming>,
    /// Gives the function a keyspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<StateSpec>,
    /// How asynchronous calls are retried. With this, even if it is empty, any caller may ask for one by a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocation: Option<InvocationSpec>,
    /// Offers the function to MCP clients, as a tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolSpec>,
    /// Gives every request a fresh instance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub once_only: bool,
    /// Turns snapshots off, so that every instance loads the function itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_snapshot: bool,
    /// Where the function may connect: `HOST[:PORT]`, `*.example.com` or `*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_hosts: Vec<String>,
    #[serde(default, rename = "InvokeStrategy", skip_serializing_if = "InvokeStrategy::is_empty")]
    pub invoke_strategy: InvokeStrategy,
    /// The number of concurrent requests for which a container function gets one pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests_per_pod: Option<u32>,
    /// Changing this makes a new revision, even if nothing else has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub restarted_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageUse {
    pub packageref: Reference,
    /// The entry point, in the environment's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub function_name: String,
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
    /// The latest revision, if it failed its load check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<Name>,
    /// The resource version of the package that this status describes.
    pub package_version: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// What the code printed during a load check that failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub load_log: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<ConfigurationState>,
}

impl AsRef<Readiness> for FunctionStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

impl FunctionSpec {
    /// The settings that say how the function's pods start and scale.
    pub fn scale(&self) -> &ExecutionStrategy {
        &self.invoke_strategy.execution_strategy
    }

    pub fn new(environment: &Name, package: &Name) -> Self {
        Self {
            environment: Some(Reference::to(environment)),
            package: Some(PackageUse { packageref: Reference::to(package), function_name: String::new() }),
            ..Self::default()
        }
    }

    pub fn environment_name(&self) -> Option<&Name> {
        self.environment.as_ref().map(|environment| &environment.name)
    }

    pub fn package_name(&self) -> Option<&Name> {
        self.package.as_ref().map(|package| &package.packageref.name)
    }

    pub fn entry_point(&self) -> &str {
        self.package.as_ref().map_or("", |package| &package.function_name)
    }

    pub fn literal_variables(&self) -> impl Iterator<Item = Variable> {
        self.env.iter().filter_map(FunctionVariable::literal)
    }

    /// Whether any variable comes from a secret or config map.
    pub fn has_sourced_variables(&self) -> bool {
        !self.env_from.is_empty() || self.env.iter().any(|variable| variable.value_from.is_some())
    }

    /// Returns the secrets and config maps that the function reads. Those that it reads as files come first, in order.
    pub fn declared(&self) -> Declared {
        let names = |uses: &[DataUse]| uses.iter().map(|used| used.name.clone()).collect();
        let mut declared =
            Declared { secrets: names(&self.secrets), configmaps: names(&self.configmaps), ..Declared::default() };
        for (kind, key) in self.env.iter().filter_map(FunctionVariable::selector) {
            declared.add(kind, &key.name, key.optional);
        }
        for (kind, object) in self.env_from.iter().filter_map(VariableSource::selector) {
            declared.add(kind, &object.name, object.optional);
        }
        declared
    }

    /// Returns the function's pool of WASI workers: its environment's pool, or a dedicated one if it has volumes.
    pub fn worker_pool(&self, function: &Key) -> Option<Key> {
        let environment = self.environment_name()?;
        if self.volumes.is_empty() {
            return Some(function.sibling(environment));
        }
        let digest = Digest::of_value(&(&function.name, environment, &self.volumes)).ok()?;
        Some(function.sibling(&function.name.with_suffix(&digest.short())))
    }

    /// Returns the index term of the function, and its revisions, to which this pool is dedicated.
    pub fn own_pool_term(pool: &Key) -> String {
        format!("pool:{pool}")
    }

    /// Returns the index terms that a function shares with its revisions.
    pub(crate) fn shared_terms(&self, function: &Key) -> Vec<String> {
        let mut terms = self.declared().terms(&function.namespace);
        terms.extend(self.worker_pool(function).filter(|_| !self.volumes.is_empty()).as_ref().map(Self::own_pool_term));
        terms
    }

    /// Refuses the settings that the runtime, a container or WASI, cannot enforce.
    pub fn validate_for(&self, is_container: bool) -> Result<()> {
        match is_container {
            false => self.resources.validate_for_wasi(),
            true if self.once_only => {
                Err(Error::invalid("a container serves many requests; turn onceOnly off with --onceonly=false"))
            }
            true if self.requests_per_instance.is_some() => Err(Error::invalid(
                "a container takes as many requests as it is sent; remove requestsPerInstance with --requests-per-instance '', and scale with --requestsperpod",
            )),
            true if self.signature.is_some() => Err(Error::invalid(
                "a container decides for itself how to call its code; remove the signature with --signature ''",
            )),
            true if !self.allowed_hosts.is_empty() => Err(Error::invalid(
                "allowedHosts cannot confine a container, which has the cluster's network; empty it with --allow-host '', and use a NetworkPolicy",
            )),
            true => Ok(()),
        }
    }

    /// Returns the effective limits. Each comes from the function, or else its environment, or else the defaults.
    pub fn limits(&self, environment: &Resources, defaults: FunctionLimits) -> Result<FunctionLimits> {
        let resources = self.resources.or(environment);
        Ok(FunctionLimits {
            memory_bytes: resources.memory_bytes()?.unwrap_or(defaults.memory_bytes),
            millicores: resources.millicores()?.or(defaults.millicores),
            timeout_seconds: self.function_timeout.unwrap_or(defaults.timeout_seconds),
            idle_seconds: self.idletimeout.unwrap_or(defaults.idle_seconds),
            concurrency: self.concurrency.unwrap_or(defaults.concurrency),
        })
    }

    pub fn parsed_allowed_hosts(&self) -> Result<Vec<AllowedHost>> {
        self.allowed_hosts.iter().map(|host| host.parse()).collect()
    }

    /// Refuses a package that was made for another environment.
    pub fn check_package(&self, package: &Package) -> Result<()> {
        let theirs = &package.spec.environment.name;
        let Some(own) = self.environment_name().filter(|own| *own != theirs) else { return Ok(()) };
        Err(Error::conflict(format_args!(
            "the function's environment is {own}, but package {} is for {theirs}; make them the same",
            package.name()
        )))
    }
}

impl Function {
    pub fn package_key(&self) -> Option<Key> {
        self.spec.package_name().map(|name| self.key().sibling(name))
    }

    pub fn environment_key(&self) -> Option<Key> {
        self.spec.environment_name().map(|name| self.key().sibling(name))
    }

    pub fn awaits_change_of(&self, package: &Package) -> bool {
        self.metadata.annotations.get(AWAITED_PACKAGE_ANNOTATION) == Some(&package.spec_identity())
    }

    pub fn keyspace(&self) -> Option<Key> {
        self.spec.state.as_ref().map(|state| state.keyspace_of(&self.key()))
    }

    pub fn tool_name(&self) -> Option<String> {
        self.spec.tool.as_ref().map(|tool| tool.name(&self.key()))
    }

    /// If kubectl gives two functions the same tool name, the lower rank keeps it. That is the older function.
    pub fn tool_rank(&self) -> (Option<Timestamp>, &Name) {
        (self.metadata.creation_timestamp, self.name())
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
        match (&self.environment, &self.package, &self.podspec) {
            (Some(environment), Some(package), None) => {
                environment.validate("environment", namespace)?;
                package.packageref.validate("package.packageref", namespace)?;
            }
            (None, None, Some(podspec)) => drop(podspec.resolve()?),
            _ => {
                return Err(Error::invalid(
                    "a function needs `environment` and `package`, or else a `podspec` with an image",
                ));
            }
        }
        self.invoke_strategy.execution_strategy.validate()?;
        self.resources.validate()?;
        self.parsed_allowed_hosts()?;
        DataUse::validate_all(&self.secrets, "secrets", namespace)?;
        DataUse::validate_all(&self.configmaps, "configmaps", namespace)?;
        Volume::validate_all(&self.volumes)?;
        self.state.iter().try_for_each(StateSpec::validate)?;
        self.invocation.iter().try_for_each(InvocationSpec::validate)?;
        self.tool.iter().try_for_each(ToolSpec::validate)?;
        for (value, field) in [
            (self.function_timeout, "functionTimeout (--fntimeout)"),
            (self.concurrency, "concurrency (--concurrency)"),
            (self.requests_per_instance, "requestsPerInstance (--requests-per-instance)"),
            (self.requests_per_pod, "requestsPerPod (--requestsperpod)"),
        ] {
            if value == Some(0) {
                return Err(Error::invalid(format_args!("{field} must be at least 1")));
            }
        }
        if self.once_only && self.requests_per_instance.is_some_and(|requests| requests > 1) {
            return Err(Error::invalid(
                "onceOnly gives every request its own instance; set --requests-per-instance 1, or --onceonly=false",
            ));
        }
        FunctionVariable::validate_all(&self.env)?;
        VariableSource::validate_all(&self.env_from)
    }

    fn index_terms(function: &Function) -> Vec<String> {
        let package = function.package_key().map(|key| PackageSpec::term(&key));
        let environment = function.environment_key().map(|key| EnvironmentSpec::term(&key));
        let tool = function.tool_name().map(|tool| ToolSpec::name_term(function.namespace(), &tool));
        package.into_iter().chain(environment).chain(tool).chain(function.spec.shared_terms(&function.key())).collect()
    }
}
