//! Decides which namespace may serve which URLs. A claim stays with the namespace that holds it, and a refusal does not
//! reveal which namespace that is.

use scission_model::{Error, ErrorKind, Name, Result, Route, RouteSpec};
use scission_store::Mirror;

#[derive(Debug, Clone)]
pub struct Claims {
    /// The namespaces that may claim hosts and the catch-all.
    pub granted: Vec<Name>,
}

impl Claims {
    pub(crate) fn check(&self, routes: &Mirror<RouteSpec>, route: &Route) -> Result<()> {
        let (claim, namespace) = (route.spec.claim()?, route.namespace());
        if claim.needs_grant() && !self.granted.contains(namespace) {
            return Err(Error::new(
                ErrorKind::Forbidden,
                format_args!(
                    "namespace {namespace} may not claim {claim}; start the URL with a literal segment, or ask the operator for --grant-hosts {namespace}"
                ),
            ));
        }
        if routes.find_first(&claim.term()).is_some_and(|holder| holder.namespace() != namespace) {
            return Err(Error::conflict(format_args!("{claim} belongs to another namespace; choose a different one")));
        }
        let methods = route.spec.all_methods();
        for other in routes.find(&route.spec.urls_term()?).iter().filter(|other| other.key() != route.key()) {
            let theirs = other.status.admitted.as_ref().map(RouteSpec::all_methods).unwrap_or_default();
            if let Some(method) = methods.iter().find(|method| theirs.contains(method)) {
                let (path, name) = (route.spec.path(), other.name());
                return Err(Error::conflict(format_args!(
                    "route \"{name}\" already serves {method} {path}; update or delete it"
                )));
            }
        }
        Ok(())
    }
}
