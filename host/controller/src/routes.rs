//! Admits routes, one at a time so that two cannot take the same URL. Routers serve only what
//! was admitted, and a route is Ready only once they all have it.

use std::sync::Arc;

use scission_api::{Routers, Watched};
use scission_model::{FunctionSpec, Key, Result, Route, SecretSpec, Spec, Truth};
use scission_store::{Queue, Reconcile, Store};
use tokio::sync::Mutex;

use crate::claims::Claims;

struct Routes {
    store: Store,
    claims: Claims,
    routers: Arc<dyn Routers>,
    admitting: Mutex<()>,
}

pub fn start_admitting_routes(store: Store, claims: Claims, routers: Arc<dyn Routers>) {
    let queue = Queue::new(Routes { store: store.clone(), claims, routers, admitting: Mutex::default() });
    let push_all = {
        let (routes, queue) = (store.routes.clone(), queue.clone());
        move |term: &str| {
            let mut found = routes.find(term);
            found.sort_by_key(|route| route.metadata.creation_timestamp);
            found.iter().for_each(|route| queue.push(route.key()));
        }
    };
    let push_routes_to = push_all.clone();
    store.functions.listen(move |change| {
        if change.old.is_none() || change.new.is_none() {
            push_routes_to(&FunctionSpec::term(change.key));
        }
    });
    store.routes.listen(move |change| {
        queue.push(change.key.clone());
        let [before, after] = [change.old, change.new].map(|route| route?.status.admitted.as_ref());
        if before.is_some() && before != after {
            push_all(Route::WAITING_TERM);
        }
    });
}

impl Reconcile for Routes {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Some(route) = self.admit(key).await? else { return Ok(()) };
        let (mut status, mut functions) =
            (route.status.clone(), route.spec.functionref.names().map(|name| key.sibling(name)));
        let generation = route.metadata.generation;
        let missing_secret = match (route.keys_secret(), &route.status.keys) {
            (None, _) => None,
            (Some(secret), Some(keys)) if keys.secret == secret.name => (keys.version == 0).then_some(secret),
            // Poolmgr has yet to look for the secret. Its answer causes another pass.
            (Some(_), _) => return Ok(()),
        };
        if let Some(function) = functions.find(|function| self.store.functions.get(function).is_none()) {
            let message = FunctionSpec::not_found(&function).message;
            status.readiness.set(generation, Truth::False, "FunctionNotFound", message);
        } else if let Some(secret) = missing_secret {
            let message = format!("{}; the route accepts no key until it is created", SecretSpec::not_found(&secret));
            status.readiness.set(generation, Truth::False, "SecretNotFound", message);
        } else {
            status.readiness.set(generation, Truth::True, "Serving", "");
        }
        if status != route.status {
            self.routers.confirm(Watched::Routes, route.metadata.version()).await?;
            self.store.routes.set_status(&route, status).await?;
        }
        Ok(())
    }
}

impl Routes {
    /// Tries to admit the route's current spec, and returns the route if that spec is admitted.
    async fn admit(&self, key: &Key) -> Result<Option<Route>> {
        let _guard = self.admitting.lock().await;
        let Some(route) = self.store.routes.get(key) else { return Ok(None) };
        let (mut status, generation) = (route.status.clone(), route.metadata.generation);
        if status.admitted.as_ref() == Some(&route.spec) {
            return Ok(Some((*route).clone()));
        }
        let verdict = route.validate().and_then(|()| self.claims.check(&self.store.routes, &route));
        match &verdict {
            Ok(()) => {
                status.admitted = Some(route.spec.clone());
                status.readiness.set(generation, Truth::Unknown, "Publishing", "routers are loading the route");
            }
            Err(error) => status.readiness.set(generation, Truth::False, &format!("{:?}", error.kind), &error.message),
        }
        let route = self.store.routes.set_status(&route, status).await?;
        Ok(verdict.is_ok().then_some(route))
    }
}
