//! The bodies that services and the CLI exchange, other than resources.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Spec,
    error::Result,
    policy::{limits::ArchiveLimits, registry::Registry},
    resource::{
        catalog::{Builder, Catalog},
        mqtrigger::MqTriggerSpec,
        revision::Revision,
    },
    value::{
        archive::Archive,
        diagnostic::Diagnostic,
        digest::Digest,
        name::{Key, Name},
    },
};

/// Carries the function's own `Authorization` header through the API, which uses that header for its own token.
pub const FUNCTION_AUTHORIZATION_HEADER: &str = "x-scission-function-authorization";
/// Marks a response that came from the function or the router, rather than from the API in front of them.
pub const INVOKED_HEADER: &str = "x-scission-invoked";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlatformInfo {
    pub version: String,
    pub router_url: String,
    pub storage: bool,
    pub archive_limits: ArchiveLimits,
    #[schemars(with = "Vec<serde_json::Value>")]
    pub builtins: Catalog,
    #[serde(default)]
    pub kubernetes: bool,
    /// The namespace to which the caller's token is limited, if it is limited to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Name>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct List<T> {
    pub items: Vec<T>,
    /// Where the next page begins, if there is one.
    #[serde(rename = "continue", default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

impl<T> List<T> {
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}

/// A function's requests since the routers started.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub requests: u64,
    /// How many requests got status 429, or 500 and above.
    pub failures: u64,
    /// The time in microseconds until each of the latest responses began, in no particular order.
    pub recent_micros: Vec<u32>,
    /// The latest failed requests, oldest first.
    pub recent_failures: Vec<FailedRequest>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailedRequest {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub request_id: String,
    pub status: u16,
    pub cause: String,
}

/// What one router has counted on a route that splits its requests by weight. Requests that the route's policy
/// refused are left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RouteCounts {
    /// A random number. Counts that have the same series only grow.
    pub series: u64,
    pub functions: BTreeMap<Name, Outcomes>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcomes {
    pub requests: u64,
    /// How many got a status from 400 to 499.
    pub client_errors: u64,
    /// How many got a status of 500 or above.
    pub server_errors: u64,
}

/// A copy of every resource of a single-process server, taken at one moment.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dump {
    pub format_version: u64,
    /// The last resource version that was given out.
    pub version: u64,
    /// The objects as they are stored, keyed by `PLURAL/NAMESPACE/NAME`.
    pub objects: BTreeMap<String, serde_json::Value>,
}

impl Dump {
    /// Returns whether any resource asks for keys, queues or topics. A release without them would drop that request.
    pub fn needs_state(&self) -> bool {
        self.objects.iter().any(|(path, object)| {
            path.split('/').next() == Some(MqTriggerSpec::PLURAL)
                || ["state", "invocation", "invocationMode"].iter().any(|field| object["spec"].get(field).is_some())
        })
    }
}

/// The result of one check of an installation.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub subject: String,
    pub verdict: Verdict,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Finding {
    /// Makes a finding from a check's result. The verdict is `Ok` for a success, and `otherwise` for an error.
    pub fn new(subject: &str, otherwise: Verdict, found: Result<String, String>) -> Self {
        let (verdict, detail) = found.map_or_else(|detail| (otherwise, detail), |detail| (Verdict::Ok, detail));
        Self { subject: subject.into(), verdict, detail }
    }
}

/// One line of a watch.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", content = "object", rename_all = "UPPERCASE")]
pub enum WatchEvent<T> {
    Added(T),
    Modified(T),
    Deleted(T),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Uploaded {
    pub id: Digest,
    pub size: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Collected {
    pub packages: Vec<Key>,
    pub archives: u64,
    pub bytes: u64,
    /// How many unused archives were kept because they were uploaded within the grace period.
    pub spared_archives: u64,
}

/// Everything that a builder needs for one build.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildRequest {
    pub namespace: Name,
    pub environment: Name,
    pub builder: Builder,
    pub source: Archive,
    #[serde(default)]
    pub registries: Vec<Registry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildOutcome {
    /// The deployment archive, or why there is none.
    pub result: Result<Archive, String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The build's log, shortened to fit in a status.
    pub log: String,
    pub full_log: Option<Digest>,
}

impl BuildOutcome {
    /// Returns the outcome of a build that failed before it began.
    pub fn failed(cause: String) -> Self {
        Self { result: Err(cause), diagnostics: Vec::new(), log: String::new(), full_log: None }
    }
}

/// One line of a builder pod's streamed response.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum BuildEvent {
    Alive,
    /// The start of the log.
    Progress(String),
    Finished(Result<Box<BuildOutcome>>),
}

impl BuildEvent {
    /// The longest time that a builder pod goes without sending an event.
    pub const HEARTBEAT: Duration = Duration::from_secs(3);
}

/// The load that a worker reports. The times are totals since the worker started.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// The fraction of the worker's memory or of its instance slots that is in use, whichever is larger, from 0 to 1.
    pub fullness: f64,
    pub cpu_seconds_per_core: f64,
    /// Time spent on each function's requests.
    pub busy_micros: BTreeMap<Name, u64>,
}

/// A revision that a worker has, and is not using at the moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IdleRevision {
    pub name: Name,
    pub function: Name,
}

/// Tells a sidecar which revision its container is to serve.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub revision: Arc<Revision>,
    /// How often the pod's containers have restarted. Each start loads the function once.
    pub restarts: u32,
}

/// The load that a sidecar reports.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traffic {
    /// The number of requests in flight, including open WebSockets.
    pub in_flight: u32,
    /// The total time that requests have spent in flight since the sidecar started.
    pub request_seconds: f64,
}

/// The progress line that a build shows as its log while its builder is being compiled, which happens once on each
/// machine.
#[derive(Debug, Clone, Copy)]
pub struct Compiling {
    pub percent: u8,
}

impl Compiling {
    pub const ACTIVITY: &str = "Compiling the environment for this machine, once";

    pub fn parse(log: &str) -> Option<Self> {
        let percent = log.strip_prefix(Self::ACTIVITY)?.strip_prefix(": ")?.strip_suffix("%\n")?;
        Some(Self { percent: percent.parse().ok()? })
    }
}

impl std::fmt::Display for Compiling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}: {}%", Self::ACTIVITY, self.percent)
    }
}
