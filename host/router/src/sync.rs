//! Keeps the router's tables current. Each change is applied before the store's mirror announces its version, so a
//! router that has confirmed a version is already serving it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use http::{HeaderName, HeaderValue};
use scission_api::{Backend, Backends};
use scission_model::{FunctionSpec, Key, Route, RouteSpec};
use scission_store::Mirror;

use crate::{
    activity::Recorder,
    headers,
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
#[derive(Default)]
pub(crate) struct Routing {
    pub routes: ArcSwap<RouteTable>,
    pub functions: ArcSwap<imbl::HashMap<Key, Arc<Serving>>>,
}

impl Routing {
    pub fn follow(
        functions: &Mirror<FunctionSpec>,
        routes: &Mirror<RouteSpec>,
        backends: Arc<dyn Backends>,
    ) -> Arc<Self> {
        let routing = Arc::new(Self::default());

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
            let admitted = |route: Option<&Arc<Route>>| Entry::new(route?, route?.status.admitted.as_ref()?).ok();
            let mut table = RouteTable::clone(&view.routes.load());
            admitted(change.old).iter().for_each(|entry| table.remove(entry));
            admitted(change.new).into_iter().for_each(|entry| table.insert(entry));
            view.routes.store(table.into());
        });
        routing
    }
}
