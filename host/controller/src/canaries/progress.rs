//! Works out a canary's next status from its route, its functions and a verdict. Nothing here does I/O.

use std::sync::Arc;

use scission_model::{
    Canary, CanaryPhase, CanaryShift, CanarySpec, CanaryStatus, Function, FunctionReference, FunctionSpec, Name,
    Package, Route, RouteSpec, Spec, Truth,
};

use super::judge::{Sample, Verdict};

/// A canary and the objects that it names.
pub(super) struct Situation {
    pub canary: Arc<Canary>,
    pub route: Option<Arc<Route>>,
    pub old: Option<Arc<Function>>,
    pub new: Option<Arc<Function>>,
    pub new_package: Option<Arc<Package>>,
}

/// Returns the truth of the Ready condition in a phase. As in Fission, a canary is Ready once it has succeeded.
pub(super) fn truth_of(phase: CanaryPhase) -> Truth {
    match phase {
        CanaryPhase::Pending => Truth::Unknown,
        CanaryPhase::Succeeded => Truth::True,
        CanaryPhase::Failed | CanaryPhase::Aborted => Truth::False,
    }
}

impl Situation {
    /// Returns the first status for the canary's current spec. It carries on from the weights that the route has.
    /// `rival` is another canary that is under way on the route.
    pub fn start(&self, rival: Option<&Name>) -> CanaryStatus {
        let (spec, was_under_way) = (&self.canary.spec, self.canary.status.is_under_way());
        // Objects that are applied together arrive in any order, so a canary that has moved nothing waits for them.
        let Some(route) = &self.route else {
            return match was_under_way {
                true => self.abort_without_route(),
                false => {
                    self.hold(Truth::False, "RouteNotFound", RouteSpec::not_found(&self.canary.route_key()).message)
                }
            };
        };
        if let Some(rival) = rival {
            return self
                .abort("Conflict", format!("canary config \"{rival}\" is running on route \"{}\"", spec.trigger));
        }
        if let Err(error) = spec.check_route(&route.spec) {
            return self.abort("Conflict", error.message);
        }
        let weight = route.spec.functionref.percentage(&spec.newfunction);
        if route.spec.functionref.names().eq([&spec.newfunction]) {
            return self.succeed();
        }
        match self.wait_for_functions(weight) {
            Some(waiting) if !was_under_way || weight == 0 => waiting,
            _ => self.advance_to(if weight == 0 { spec.weightincrement } else { weight }),
        }
    }

    fn wait_for_functions(&self, weight: u16) -> Option<CanaryStatus> {
        let (Some(_), Some(new)) = (&self.old, &self.new) else {
            let missing = self.canary.spec.functions()[usize::from(self.old.is_some())];
            let error = FunctionSpec::not_found(&self.canary.key().sibling(missing));
            return Some(self.hold(Truth::False, "FunctionNotFound", error.message));
        };
        let message = format!("waiting until function \"{}\" is ready", new.name());
        // Until the function has caught up with its package, it serves the code that was there before.
        let is_loaded = |package: &Package| {
            package.build_status().is_finished() && new.status.package_version >= package.metadata.version()
        };
        match new.status.readiness.settled(&new.metadata).filter(|_| self.new_package.as_deref().is_none_or(is_loaded))
        {
            None => Some(self.hold(Truth::Unknown, "Waiting", message)),
            // A broken function that already gets requests is judged, so that it loses them.
            Some(ready) if ready.status == Truth::False && weight == 0 => {
                Some(self.hold(Truth::False, "FunctionNotReady", format!("{message}: {}", ready.message)))
            }
            Some(_) => None,
        }
    }

    /// Returns the status that aborts a running canary, if its route or a function has been changed under it.
    pub fn interruption(&self) -> Option<CanaryStatus> {
        let spec @ CanarySpec { trigger, oldfunction, newfunction, .. } = &self.canary.spec;
        let Some(route) = &self.route else { return Some(self.abort_without_route()) };
        let is_valid = route.spec.functionref.validate().is_ok();
        if is_valid && route.spec.functionref != spec.split(self.canary.status.weight) {
            let message = format!("route \"{trigger}\" was changed to call {}, and is left so", route.spec.functionref);
            return Some(self.abort("RouteChanged", message));
        }
        let (survivor, reason, cause) = match (&self.old, &self.new) {
            (None, None) => return Some(self.abort("FunctionDeleted", "both functions were deleted".into())),
            (None, Some(_)) => (newfunction, "FunctionDeleted", format!("function \"{oldfunction}\" was deleted")),
            (Some(_), None) => (oldfunction, "FunctionDeleted", format!("function \"{newfunction}\" was deleted")),
            // Kubectl merges a manifest's `name` with the canary's weights. That is refused, so the split would stay.
            _ if !is_valid => {
                (oldfunction, "RouteChanged", format!("route \"{trigger}\" was given a functionref that is not valid"))
            }
            _ if route.spec.invocation_mode.is_sync() => return None,
            _ => (oldfunction, "RouteChanged", format!("route \"{trigger}\" was made asynchronous")),
        };
        let message = format!("{cause}; all requests go to \"{survivor}\"");
        Some(self.shift(FunctionReference::to(survivor), CanaryPhase::Aborted, reason, message))
    }

    /// Returns the status that follows from a verdict on this sample.
    pub fn after(&self, verdict: Verdict, sample: &Sample) -> CanaryStatus {
        let (spec, weight) = (&self.canary.spec, self.canary.status.weight);
        let CanarySpec { oldfunction, newfunction, .. } = spec;
        let wait = |what: &str| {
            let message = format!("\"{newfunction}\" gets {weight}% of the requests; waiting for {what}");
            CanaryStatus { weight, ..self.hold(Truth::Unknown, "Waiting", message) }
        };
        match verdict {
            Verdict::Pass if weight.saturating_add(spec.weightincrement) >= 100 => self.succeed(),
            Verdict::Pass => self.advance_to(weight + spec.weightincrement),
            Verdict::NoRequests => wait("some to judge it by"),
            Verdict::TooFewRequests => wait("enough to compare its 4xx answers"),
            Verdict::Fail => {
                let message = format!("{}; all requests go to \"{oldfunction}\"", sample.describe(spec, weight));
                self.shift(FunctionReference::to(oldfunction), CanaryPhase::Failed, "RolledBack", message)
            }
        }
    }

    fn advance_to(&self, weight: u16) -> CanaryStatus {
        let spec = &self.canary.spec;
        let message = format!("\"{}\" gets {weight}% of the requests", spec.newfunction);
        self.shift(spec.split(weight), CanaryPhase::Pending, "Progressing", message)
    }

    fn succeed(&self) -> CanaryStatus {
        let new = &self.canary.spec.newfunction;
        self.shift(
            FunctionReference::to(new),
            CanaryPhase::Succeeded,
            "Succeeded",
            format!("all requests go to \"{new}\""),
        )
    }

    fn shift(&self, to: FunctionReference, then: CanaryPhase, reason: &str, message: String) -> CanaryStatus {
        let Some(route) = &self.route else { return self.abort_without_route() };
        let weight = to.percentage(&self.canary.spec.newfunction);
        let shift = CanaryShift { route: route.name().clone(), from: route.spec.functionref.clone(), to, then };
        CanaryStatus { weight, shift: Some(shift), ..self.hold(Truth::Unknown, reason, message) }
    }

    fn abort_without_route(&self) -> CanaryStatus {
        self.abort("RouteDeleted", format!("route \"{}\" was deleted", self.canary.spec.trigger))
    }

    /// Ends the canary, and leaves the route as it is.
    fn abort(&self, reason: &str, message: String) -> CanaryStatus {
        let weight = self.canary.status.weight;
        CanaryStatus { status: CanaryPhase::Aborted, weight, ..self.hold(Truth::False, reason, message) }
    }

    /// Returns the status of a canary that has not split its route.
    fn hold(&self, truth: Truth, reason: &str, message: String) -> CanaryStatus {
        let mut readiness = self.canary.status.readiness.clone();
        readiness.set(self.canary.metadata.generation, truth, reason, message);
        CanaryStatus { readiness, ..CanaryStatus::default() }
    }
}

#[cfg(test)]
mod tests {
    use scission_model::{Key, Object};
    use serde_json::{Value, from_value, json};

    use super::*;

    fn object<S: Spec>(name: &str, spec: S) -> Object<S> {
        Object::new(format!("default/{name}").parse::<Key>().unwrap(), spec)
    }

    /// A canary from `v1` to `v2` that is under way. Neither function has loaded.
    fn under_way(functionref: Value) -> Situation {
        let [route, old, new] = ["r", "v1", "v2"].map(|name| name.parse().unwrap());
        let mut canary = object("r", CanarySpec::new(route, old, new));
        canary.status.weight = 20;
        let route = from_value(json!({ "relativeurl": "/r", "functionref": functionref })).unwrap();
        let [old, new] = ["v1", "v2"].map(|name| Some(Arc::new(object(name, FunctionSpec::default()))));
        Situation { canary: canary.into(), route: Some(object("r", route).into()), old, new, new_package: None }
    }

    #[test]
    fn a_name_that_is_merged_with_the_weights_sends_all_requests_back() {
        let situation = under_way(json!({ "name": "v1", "functionweights": { "v1": 80, "v2": 20 } }));
        let CanaryShift { to, then, .. } = situation.interruption().unwrap().shift.unwrap();
        assert_eq!((to.to_string(), then), ("v1".into(), CanaryPhase::Aborted));
    }

    #[test]
    fn a_running_canary_that_is_given_another_function_waits_until_that_is_ready() {
        let status = under_way(json!({ "name": "v1" })).start(None);
        assert_eq!(
            (status.readiness.message(), status.is_under_way()),
            ("waiting until function \"v2\" is ready", false)
        );
    }
}
