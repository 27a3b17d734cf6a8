//! Stores resources on Kubernetes, as custom resources in `scission.io/v1`.

use async_trait::async_trait;
use futures::{StreamExt, future::ready, stream::BoxStream};
use kube::{
    Api, Client,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, PostParams,
        Preconditions,
    },
};
use scission_model::{API_VERSION, Error, ErrorKind, Key, Name, Result, TokenSpec};
use serde_json::{Value, json};

use crate::{Backend, Event, Kind, Part, core_data, follow, from_kube};

pub struct CustomResources {
    pub client: Client,
    /// Which of the cluster's Secrets and ConfigMaps to watch. The mirror of a kind that is left out stays empty.
    pub watched_configuration: Vec<Kind>,
}

fn to_value(object: DynamicObject) -> Value {
    json!(object)
}

impl CustomResources {
    fn api(&self, kind: Kind, namespace: Option<&Name>) -> Api<DynamicObject> {
        let (group, version) = API_VERSION.split_once('/').unwrap_or_default();
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind.name), kind.plural);
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        }
    }
}

#[async_trait]
impl Backend for CustomResources {
    async fn get(&self, kind: Kind, key: &Key) -> Result<Option<Value>> {
        if core_data::holds(kind) {
            return core_data::get(&self.client, kind, key).await;
        }
        Ok(self.api(kind, Some(&key.namespace)).get_opt(&key.name).await.map_err(from_kube)?.map(to_value))
    }

    async fn list(&self, kind: Kind, namespace: Option<&Name>) -> Result<Vec<Value>> {
        Ok(self
            .api(kind, namespace)
            .list(&ListParams::default())
            .await
            .map_err(from_kube)?
            .into_iter()
            .map(to_value)
            .collect())
    }

    async fn create(&self, kind: Kind, key: &Key, object: Value) -> Result<Value> {
        let created =
            self.api(kind, Some(&key.namespace)).create(&PostParams::default(), &serde_json::from_value(object)?).await;
        created.map(to_value).map_err(|error| match from_kube(error) {
            error if error.kind == ErrorKind::NotFound => Error::wrap_invalid(error),
            error => error,
        })
    }

    /// Sends a patch rather than the whole object, to keep the finalizers and owners that other tools have added.
    async fn replace(&self, kind: Kind, key: &Key, part: Part, object: Value) -> Result<Value> {
        let paths: &[_] = match part {
            Part::Spec => &["/metadata/resourceVersion", "/metadata/labels", "/metadata/annotations", "/spec"],
            Part::Status => &["/metadata/resourceVersion", "/status"],
        };
        let set =
            |path: &&str| json!({ "op": "add", "path": path, "value": object.pointer(path).unwrap_or(&json!({})) });
        let patch = Patch::<()>::Json(serde_json::from_value(paths.iter().map(set).collect())?);
        let (api, parameters) = (self.api(kind, Some(&key.namespace)), PatchParams::default());
        let patched = match part {
            Part::Spec => api.patch(&key.name, &parameters, &patch).await,
            Part::Status => api.patch_status(&key.name, &parameters, &patch).await,
        };
        patched.map(to_value).map_err(from_kube)
    }

    async fn delete(&self, kind: Kind, key: &Key, version: Option<&str>) -> Result<()> {
        let only = Preconditions { resource_version: version.map(Into::into), uid: None };
        self.api(kind, Some(&key.namespace))
            .delete(&key.name, &DeleteParams::default().preconditions(only))
            .await
            .map(drop)
            .map_err(from_kube)
    }

    async fn watch(&self, kind: Kind) -> Result<BoxStream<'static, Event>> {
        if self.watched_configuration.contains(&kind) {
            return Ok(core_data::watch(&self.client, kind));
        }
        // Kubernetes issues the tokens on a cluster, so we have none to watch.
        if core_data::holds(kind) || kind == Kind::of::<TokenSpec>() {
            return Ok(futures::stream::iter([Event::Listed(Vec::new())]).boxed());
        }
        let events = follow(self.api(kind, None), None)
            .filter_map(|event| ready(event.filter_map(|object| Some(to_value(object)))));
        Ok(events.boxed())
    }
}
