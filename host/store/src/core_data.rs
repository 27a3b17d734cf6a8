//! The cluster's own Secrets and ConfigMaps, converted to our own resources. A watch carries only their names
//! and versions; a value is read when a function needs it.

use futures::{StreamExt, future::ready, stream::BoxStream};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, Client, Resource,
    api::{ObjectMeta, PartialObjectMeta},
};
use scission_model::{ConfigMapSpec, Key, Name, Result, SecretSpec};
use serde_json::{Value, json};

use crate::{Event, Kind, follow, from_kube};

const SECRET: Kind = Kind::of::<SecretSpec>();

pub(crate) fn holds(kind: Kind) -> bool {
    kind == SECRET || kind == Kind::of::<ConfigMapSpec>()
}

/// Converts an object to our JSON, or returns `None` if no function could declare its name. Annotations are left out,
/// because kubectl copies the secret values into one of them.
fn to_resource(metadata: ObjectMeta, spec: ConfigMapSpec) -> Option<Value> {
    let name: Name = metadata.name?.parse().ok()?;
    let metadata =
        json!({ "name": name, "namespace": metadata.namespace?, "resourceVersion": metadata.resource_version? });
    Some(json!({ "metadata": metadata, "spec": spec }))
}

pub(crate) async fn get(client: &Client, kind: Kind, key: &Key) -> Result<Option<Value>> {
    let found = if kind == SECRET {
        let secret = Api::<Secret>::namespaced(client.clone(), &key.namespace).get_opt(&key.name).await;
        secret.map_err(from_kube)?.map(|secret| (secret.metadata, None, secret.data))
    } else {
        let map = Api::<ConfigMap>::namespaced(client.clone(), &key.namespace).get_opt(&key.name).await;
        map.map_err(from_kube)?.map(|map| (map.metadata, map.data, map.binary_data))
    };
    Ok(found.and_then(|(metadata, texts, binaries)| {
        let mut spec = ConfigMapSpec::default();
        texts.into_iter().flatten().for_each(|(key, text)| spec.set(key, text));
        binaries.into_iter().flatten().for_each(|(key, bytes)| spec.set(key, bytes.0));
        to_resource(metadata, spec)
    }))
}

pub(crate) fn watch(client: &Client, kind: Kind) -> BoxStream<'static, Event> {
    if kind == SECRET { watch_versions::<Secret>(client) } else { watch_versions::<ConfigMap>(client) }
}

fn watch_versions<K>(client: &Client) -> BoxStream<'static, Event>
where
    K: Resource<DynamicType = ()> + Clone + std::fmt::Debug + Send + 'static,
{
    let bare = |object: PartialObjectMeta<K>| to_resource(object.metadata, ConfigMapSpec::default());
    let events = follow(Api::<PartialObjectMeta<K>>::all(client.clone()), None)
        .filter_map(move |event| ready(event.filter_map(bare)));
    events.boxed()
}
