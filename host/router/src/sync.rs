//! Keeps the router's tables current. Each change is applied before the store's mirror announces its version, so a
//! router that has confirmed a version is already serving it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use http::{HeaderName, HeaderValue};
use scission_api::{Backend, Backends};
use scission_model::{FunctionSpec, Key, RouteSpec};
use scission_store::Mirror;

use crate::{
    activity::Recorder,
    headers,
    policy::Policies,
    table::{Entry, RouteTable},
};

/// What the router needs in order to call the revision that a function is serving.
pub(crate) struct Serving {
    revision: Option<Key>,
    pub backend: Arc<dyn Backend>,
    pub headers: Vec<(HeaderName, HeaderValue)>,
    pub recorder: Arc<Recorder>,
}

/// Requests read these tables without a lock. Each table has only one writer, the listener on its mirror, so no
/// update can be lost.
pub(crate) struct Routing {
    pub policies: Policies,
    pub routes: ArcSwap<RouteTable>,
    pub functions: ArcSwap<imbl::HashMap<Key, Arc<Serving>>>,
}

impl Routing {
    pub fn follow(
        functions: &Mirror<FunctionSpec>,
        routes: &Mirror<RouteSpec>,
        backends: Arc<dyn Backends>,
        policies: Policies,
    ) -> Arc<Self> {
        let routing = Arc::new(Self { policies, routes: ArcSwap::default(), functions: ArcSwap::default() });

        let view = routing.clone();
        functions.listen(move |change| {
            let mut serving = imbl::HashMap::clone(&view.functions.load());
            let before = serving.remove(change.key);
            if let Some(function) = change.new {
                let revision = function.serving_key();
                let recorder = before.as_ref().map(|before| before.recorder.clone()).unwrap_or_default();
                let unchanged =
                    before.filter(|before| before.revision == revision).map(|before| before.backend.clone());
                if let Some(backend) = unchanged.or_else(|| backends.backend(function)) {
                    serving.insert(
                        function.key(),
                        Arc::new(Serving { revision, backend, headers: headers::identity(function), recorder }),
                    );
                }
            }
            view.functions.store(serving.into());
        });

        let view = routing.clone();
        routes.listen(move |change| {
            let [old_keys, new_keys] = [change.old, change.new].map(|route| route?.status.keys.as_ref());
            if let Some(keys) = new_keys.filter(|_| old_keys != new_keys) {
                view.policies.keyrings.forget(&change.key.sibling(&keys.secret));
            }
            let mut table = RouteTable::clone(&view.routes.load());
            let earlier = table.remove(change.key);
            let compiled = change.new.and_then(|route| {
                Entry::new(route, route.status.admitted.as_ref()?, &view.policies, earlier.as_deref()).ok()
            });
            compiled.into_iter().for_each(|entry| table.insert(entry));
            view.routes.store(table.into());
        });
        routing
    }
}
