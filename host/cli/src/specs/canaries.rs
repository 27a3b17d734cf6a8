//! Canaries in specs. A canary changes its route's functions, and applying the route's spec must not undo that.

use std::collections::HashMap;

use scission_model::{Canary, CanaryPhase, CanarySpec, FunctionReference, Route};

use super::{Entry, Report, Specs};

impl Specs {
    pub(super) fn check_canaries(&self, report: &mut Report) {
        let mut by_route = HashMap::new();
        for Entry { object: canary, place, .. } in &self.canaries {
            let route_key = canary.route_key();
            match self.routes.iter().find(|route| route.object.key() == route_key) {
                None => report.fail(place.of("spec.trigger"), format_args!("route {route_key} is not in the specs")),
                Some(route) => {
                    if let Err(error) = canary.spec.check_route(&route.object.spec) {
                        report.fail(place.of("spec.trigger"), error);
                    }
                }
            }
            for (field, name) in ["spec.oldfunction", "spec.newfunction"].into_iter().zip(canary.spec.functions()) {
                let key = canary.key().sibling(name);
                if !self.has_function(&key) {
                    report.fail(place.of(field), format_args!("function {key} is not in the specs"));
                }
            }
            if let Some(other) = by_route.insert(route_key, canary.name()) {
                let message = format_args!("canary config \"{other}\" is also for this route; keep one");
                report.fail(place.of("spec.trigger"), message);
            }
        }
    }
}

/// Returns whether two specs are for the same move, whatever their pace.
pub(super) fn is_same_move(one: &CanarySpec, other: &CanarySpec) -> bool {
    one.trigger == other.trigger && one.functions() == other.functions()
}

/// Returns whether the stored route's functions are the canary's doing, and the route's spec only says where the canary
/// began. A spec that gives the old function no requests, or names a third function, overrules the canary.
pub(super) fn governs(canary: &Canary, stored: &Route, wanted: &FunctionReference) -> bool {
    let (spec, present) = (&canary.spec, &stored.spec.functionref);
    let is_its_doing = match canary.status.status {
        CanaryPhase::Pending => spec.covers(present),
        CanaryPhase::Succeeded => *present == FunctionReference::to(&spec.newfunction),
        CanaryPhase::Failed => *present == FunctionReference::to(&spec.oldfunction),
        CanaryPhase::Aborted => false,
    };
    canary.route_key() == stored.key()
        && is_its_doing
        && spec.covers(wanted)
        && wanted.percentage(&spec.oldfunction) > 0
}
