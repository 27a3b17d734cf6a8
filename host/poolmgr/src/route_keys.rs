//! Notes in each route's status the version of the secret that holds its keys. That is how routers, which cannot watch
//! secrets, learn of a change.

use scission_model::{Key, KeysState, Result, RouteStatus, SecretSpec, Spec};
use scission_store::{Queue, Reconcile, Store};

struct KeyVersions(Store);

pub(crate) fn start(store: &Store) {
    let queue = Queue::new(KeyVersions(store.clone()));
    let (routes, users) = (store.routes.clone(), queue.clone());
    store.secrets.listen(move |change| {
        routes.find(&SecretSpec::term(change.key)).iter().for_each(|route| users.push(route.key()));
    });
    store.routes.listen(move |change| {
        if change.new.is_some_and(|route| route.keys_secret().is_some() || route.status.keys.is_some()) {
            queue.push(change.key.clone());
        }
    });
}

impl Reconcile for KeyVersions {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Self(store) = self;
        let Some(route) = store.routes.get(key) else { return Ok(()) };
        let keys = route.keys_secret().map(|secret| KeysState {
            version: store.secrets.get(&secret).map_or(0, |found| found.metadata.version()),
            secret: secret.name,
        });
        store.routes.set_status(&route, RouteStatus { keys, ..route.status.clone() }).await.map(drop)
    }
}
