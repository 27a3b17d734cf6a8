//! Timers (TimeTriggers). The status is also the lock by which routers agree who fires a tick.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{
        function_reference::FunctionReference,
        invocation::InvocationMode,
        object::{Object, Readiness, Spec},
    },
    value::{method::check_method, name::Name, schedule::Schedule},
};

pub type Timer = Object<TimerSpec>;

const MAX_SUBPATH_BYTES: usize = 2048;

/// Calls a function on a schedule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimerSpec {
    /// The schedule: five cron fields, six with seconds first, a shortcut such as `@hourly`, or `@every 1m`.
    pub cron: String,
    /// The schedule's time zone, such as Europe/Paris. The default is UTC.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub time_zone: String,
    pub functionref: FunctionReference,
    /// The HTTP method of the call. The default is POST.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub method: String,
    /// The path, and perhaps a query, that the function sees.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subpath: String,
    /// With `async`, each tick is stored as an asynchronous call, which is retried if it fails.
    #[serde(default, skip_serializing_if = "InvocationMode::is_sync")]
    pub invocation_mode: InvocationMode,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TimerStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub next_run: Option<Timestamp>,
    /// When a user asked for a run that no router has started yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub requested: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<TimerLease>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<TimerRun>,
    /// How many ticks were skipped because a run was still under way.
    pub overlapped: u64,
    /// How many ticks were skipped because no router was running.
    pub missed: u64,
    /// The time of the latest tick that overlapped or was missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_skipped: Option<Timestamp>,
}

impl AsRef<Readiness> for TimerStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimerLease {
    #[schemars(with = "String")]
    pub tick: Timestamp,
    /// When the lease expires. The router that fired the tick renews it; if it expires, the run counts as lost.
    #[schemars(with = "String")]
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimerRun {
    #[schemars(with = "String")]
    pub tick: Timestamp,
    /// The HTTP status of the response. It is absent if the run was lost or the response was cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default)]
    pub request_id: String,
    #[serde(default)]
    pub milliseconds: u64,
}

impl TimerSpec {
    pub fn method(&self) -> String {
        if self.method.is_empty() { "POST".into() } else { self.method.to_ascii_uppercase() }
    }

    pub fn path(&self) -> String {
        format!("/{}", self.subpath.trim_start_matches('/'))
    }

    /// Parses the schedule. An `@every` period is counted from `anchor`.
    pub fn schedule(&self, anchor: Timestamp) -> Result<Schedule> {
        Schedule::parse(&self.cron, &self.time_zone, anchor)
    }
}

impl Timer {
    pub fn schedule(&self) -> Result<Schedule> {
        self.spec.schedule(self.metadata.creation_timestamp.unwrap_or_default())
    }
}

impl Spec for TimerSpec {
    type Status = TimerStatus;

    const KIND: &str = "TimeTrigger";
    const PLURAL: &str = "timetriggers";
    const NOUN: &str = "timer";

    fn validate(&self, _: &Name) -> Result<()> {
        let now = Timestamp::now();
        if self.schedule(now)?.after(now).is_none() {
            return Err(Error::invalid(format_args!("cron {:?} never comes; check its day and month", self.cron)));
        }
        self.functionref.validate()?;
        check_method(&self.method())?;
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"#<>`\"".contains(&byte);
        if self.subpath.len() > MAX_SUBPATH_BYTES || !self.subpath.bytes().all(is_plain) {
            return Err(Error::invalid("subpath must be a short path such as /a?b=c, percent-encoded"));
        }
        Ok(())
    }

    fn index_terms(timer: &Timer) -> Vec<String> {
        timer.spec.functionref.terms(timer.namespace())
    }
}
