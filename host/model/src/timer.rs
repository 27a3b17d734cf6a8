//! Timers (TimeTriggers). The status is also the lock by which routers agree who fires a tick.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, FunctionReference, Name, Object, Readiness, Result, Schedule, Spec, route::check_method};

pub type Timer = Object<TimerSpec>;

const MAX_SUBPATH_BYTES: usize = 2048;

/// Calls a function on a schedule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimerSpec {
    /// Five fields, six with seconds first, `@hourly` and its kin, or `@every 1m`.
    pub cron: String,
    /// Such as Europe/Paris; UTC when none is given.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub time_zone: String,
    pub functionref: FunctionReference,
    /// POST when none is given.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub method: String,
    /// The path, and perhaps a query, that the function sees.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subpath: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TimerStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub next_run: Option<Timestamp>,
    /// A run that a user has asked for, and no router has begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub requested: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<TimerLease>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<TimerRun>,
    /// Ticks that came while a run was under way.
    pub overlapped: u64,
    /// Ticks that came while no router was running.
    pub missed: u64,
    /// The latest tick of either kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_skipped: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimerLease {
    #[schemars(with = "String")]
    pub tick: Timestamp,
    /// Its router renews this. Past it, the run counts as lost.
    #[schemars(with = "String")]
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimerRun {
    #[schemars(with = "String")]
    pub tick: Timestamp,
    /// The answer's; none if the run was lost, or its answer cut short.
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

    /// `@every` counts from the anchor.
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
