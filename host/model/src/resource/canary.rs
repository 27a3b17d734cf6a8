//! Canaries (CanaryConfigs): a route's requests move to a new function step by step, and move back if it fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{
        function::FunctionSpec,
        function_reference::FunctionReference,
        object::{Object, Readiness, Spec},
        route::RouteSpec,
    },
    value::{
        name::{Key, Name},
        period::Period,
    },
};

pub type Canary = Object<CanarySpec>;

/// Every router is asked for its counts several times in an interval.
const SHORTEST_INTERVAL: Period = Period::from_secs(1);

/// Moves a route's requests from one function to another in steps, and moves them back if too many fail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanarySpec {
    /// The route's name.
    pub trigger: Name,
    pub newfunction: Name,
    pub oldfunction: Name,
    /// The percentage of the requests that each step moves. The default is 20.
    #[serde(default = "default_increment")]
    pub weightincrement: u16,
    /// How long each step is judged for. The default is 2m.
    #[serde(default = "default_interval")]
    pub duration: Period,
    /// The percentage of the new function's requests that may fail. The default is 10.
    #[serde(default = "default_threshold")]
    pub failurethreshold: u16,
    #[serde(default, rename = "failureType")]
    failure_type: FailureType,
}

fn default_increment() -> u16 {
    20
}

fn default_interval() -> Period {
    Period::from_secs(120)
}

fn default_threshold() -> u16 {
    10
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum FailureType {
    #[default]
    StatusCode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CanaryPhase {
    #[default]
    Pending,
    Succeeded,
    Failed,
    Aborted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CanaryStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    pub status: CanaryPhase,
    /// The percentage of the route's requests that the canary last gave to the new function.
    pub weight: u16,
    /// A change to the route that has been decided, and may not have been made yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shift: Option<CanaryShift>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanaryShift {
    pub route: Name,
    /// The route is changed only if it still has these functions.
    pub from: FunctionReference,
    pub to: FunctionReference,
    /// The canary's status once the route has been changed.
    pub then: CanaryPhase,
}

impl AsRef<Readiness> for CanaryStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

impl CanaryStatus {
    /// Returns whether the canary has split its route, and has not finished.
    pub fn is_under_way(&self) -> bool {
        self.shift.is_some() || self.status == CanaryPhase::Pending && self.weight > 0
    }
}

impl CanarySpec {
    pub fn new(trigger: Name, oldfunction: Name, newfunction: Name) -> Self {
        Self {
            trigger,
            newfunction,
            oldfunction,
            weightincrement: default_increment(),
            duration: default_interval(),
            failurethreshold: default_threshold(),
            failure_type: FailureType::StatusCode,
        }
    }

    pub fn functions(&self) -> [&Name; 2] {
        [&self.oldfunction, &self.newfunction]
    }

    /// Returns the weights that give the new function this percentage of the requests.
    pub fn split(&self, weight: u16) -> FunctionReference {
        let weights = [100_u16.saturating_sub(weight), weight];
        FunctionReference::weighted(self.functions().into_iter().cloned().zip(weights).collect())
    }

    /// Returns whether the reference names no function but the canary's two.
    pub fn covers(&self, reference: &FunctionReference) -> bool {
        reference.names().all(|name| self.functions().contains(&name))
    }

    /// Checks that the canary can split and judge this route.
    pub fn check_route(&self, route: &RouteSpec) -> Result<()> {
        let Self { trigger, oldfunction, newfunction, .. } = self;
        if !route.invocation_mode.is_sync() {
            return Err(Error::conflict(format_args!(
                "route \"{trigger}\" is asynchronous, so its answers do not show how a function fares; a canary needs a \
                 synchronous route"
            )));
        }
        if !self.covers(&route.functionref) {
            return Err(Error::conflict(format_args!(
                "route \"{trigger}\" calls {}, but the canary is from \"{oldfunction}\" to \"{newfunction}\"; make the \
                 route call no other function",
                route.functionref
            )));
        }
        Ok(())
    }
}

impl Spec for CanarySpec {
    type Status = CanaryStatus;

    const KIND: &str = "CanaryConfig";
    const PLURAL: &str = "canaryconfigs";
    const NOUN: &str = "canary config";

    fn validate(&self, _: &Name) -> Result<()> {
        let problem = if self.oldfunction == self.newfunction {
            "newfunction and oldfunction are the same; create the new version as a function of its own"
        } else if !(1..=100).contains(&self.weightincrement) {
            "weightincrement (--increment-step) must be a percentage from 1 to 100"
        } else if self.failurethreshold > 100 {
            "failurethreshold (--failure-threshold) must be a percentage from 0 to 100"
        } else if self.duration < SHORTEST_INTERVAL {
            "duration (--increment-interval) must be at least 1s"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    fn index_terms(canary: &Canary) -> Vec<String> {
        let functions = canary.spec.functions().map(|name| FunctionSpec::term(&canary.key().sibling(name)));
        functions.into_iter().chain([RouteSpec::term(&canary.route_key())]).collect()
    }
}

impl Canary {
    pub fn route_key(&self) -> Key {
        self.key().sibling(&self.spec.trigger)
    }

    /// Returns the phase of the current spec. A change to the spec starts a finished canary again.
    pub fn phase(&self) -> CanaryPhase {
        self.status.readiness.current(&self.metadata).map_or(CanaryPhase::Pending, |_| self.status.status)
    }
}
