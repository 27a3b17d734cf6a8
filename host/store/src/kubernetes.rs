//! Resources as custom resources in `scission.io/v1`.

use std::fmt::Debug;

use async_trait::async_trait;
use futures::{Stream, StreamExt, future::ready, stream::BoxStream};
use kube::{
    Api, Client, Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, PostParams,
        Preconditions,
    },
    runtime::{WatchStreamExt, watcher},
};
use scission_model::{API_VERSION, Error, ErrorKind, Key, Result, TokenSpec};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Backend, Event, Kind, Part, core_data};

/// Packages can be a megabyte each.
const PAGE_SIZE: u32 = 200;

pub struct CustomResources {
    pub client: Client,
    /// Without it, there seem to be no secrets or config maps.
    pub reads_configuration: bool,
}

pub fn from_kube(error: kube::Error) -> Error {
    let kube::Error::Api(status) = error else {
        return Error::unavailable(format_args!("cannot reach Kubernetes: {error}"));
    };
    let kind = match status.code {
        400 | 422 => ErrorKind::Invalid,
        401 => ErrorKind::Unauthorized,
        403 => ErrorKind::Forbidden,
        404 => ErrorKind::NotFound,
        409 if status.is_already_exists() => ErrorKind::AlreadyExists,
        409 => ErrorKind::Stale,
        413 => ErrorKind::OverLimit,
        _ => ErrorKind::Unavailable,
    };
    Error::new(kind, &status.message)
}

/// Lists, then watches, and lists again after any gap.
pub fn follow<K>(api: Api<K>, labels: Option<&str>) -> impl Stream<Item = Event<K>> + Send + use<K>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let config = watcher::Config { label_selector: labels.map(Into::into), ..watcher::Config::default() };
    let mut listed = Vec::new();
    watcher(api, config.page_size(PAGE_SIZE)).default_backoff().filter_map(move |event| {
        ready(match event {
            Ok(watcher::Event::Init) => {
                listed.clear();
                None
            }
            Ok(watcher::Event::InitApply(object)) => {
                listed.push(object);
                None
            }
            Ok(watcher::Event::InitDone) => Some(Event::Listed(std::mem::take(&mut listed))),
            Ok(watcher::Event::Apply(object)) => Some(Event::Applied(object)),
            Ok(watcher::Event::Delete(object)) => Some(Event::Deleted(object)),
            Err(error) => {
                tracing::warn!("a watch failed, and will be retried: {error}");
                None
            }
        })
    })
}

fn to_value(object: DynamicObject) -> Value {
    json!(object)
}

impl CustomResources {
    fn api(&self, kind: Kind, key: Option<&Key>) -> Api<DynamicObject> {
        let (group, version) = API_VERSION.split_once('/').unwrap_or_default();
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind.name), kind.plural);
        match key {
            Some(key) => Api::namespaced_with(self.client.clone(), &key.namespace, &resource),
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
        Ok(self.api(kind, Some(key)).get_opt(&key.name).await.map_err(from_kube)?.map(to_value))
    }

    async fn list(&self, kind: Kind) -> Result<Vec<Value>> {
        Ok(self
            .api(kind, None)
            .list(&ListParams::default())
            .await
            .map_err(from_kube)?
            .into_iter()
            .map(to_value)
            .collect())
    }

    async fn create(&self, kind: Kind, key: &Key, object: Value) -> Result<Value> {
        let created = self.api(kind, Some(key)).create(&PostParams::default(), &serde_json::from_value(object)?).await;
        created.map(to_value).map_err(|error| match from_kube(error) {
            error if error.kind == ErrorKind::NotFound => Error::invalid(error),
            error => error,
        })
    }

    /// A patch, so that the finalizers and owners that other tools have added stay.
    async fn replace(&self, kind: Kind, key: &Key, part: Part, object: Value) -> Result<Value> {
        let paths: &[_] = match part {
            Part::Spec => &["/metadata/resourceVersion", "/metadata/labels", "/metadata/annotations", "/spec"],
            Part::Status => &["/metadata/resourceVersion", "/status"],
        };
        let set =
            |path: &&str| json!({ "op": "add", "path": path, "value": object.pointer(path).unwrap_or(&json!({})) });
        let patch = Patch::<()>::Json(serde_json::from_value(paths.iter().map(set).collect())?);
        let (api, parameters) = (self.api(kind, Some(key)), PatchParams::default());
        let patched = match part {
            Part::Spec => api.patch(&key.name, &parameters, &patch).await,
            Part::Status => api.patch_status(&key.name, &parameters, &patch).await,
        };
        patched.map(to_value).map_err(from_kube)
    }

    async fn delete(&self, kind: Kind, key: &Key, version: Option<&str>) -> Result<()> {
        let only = Preconditions { resource_version: version.map(Into::into), uid: None };
        self.api(kind, Some(key))
            .delete(&key.name, &DeleteParams::default().preconditions(only))
            .await
            .map(drop)
            .map_err(from_kube)
    }

    async fn watch(&self, kind: Kind) -> Result<BoxStream<'static, Event>> {
        if core_data::holds(kind) && self.reads_configuration {
            return Ok(core_data::watch(&self.client, kind));
        }
        // The cluster has tokens of its own.
        if core_data::holds(kind) || kind == Kind::of::<TokenSpec>() {
            return Ok(futures::stream::iter([Event::Listed(Vec::new())]).boxed());
        }
        let events = follow(self.api(kind, None), None)
            .filter_map(|event| ready(event.filter_map(|object| Some(to_value(object)))));
        Ok(events.boxed())
    }
}
