//! Watches and errors of the Kubernetes client, in our own types.

use std::fmt::Debug;

use futures::{Stream, StreamExt, future::ready};
use kube::{
    Api, Resource,
    runtime::{WatchStreamExt, watcher},
};
use scission_model::{Error, ErrorKind};
use serde::de::DeserializeOwned;

use crate::Event;

/// Lists come in pages of this many objects, because a package can be a megabyte.
const PAGE_SIZE: u32 = 200;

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

/// Lists the objects and then watches them. It lists them again whenever the watch may have missed events.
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
                tracing::warn!("a watch failed, and will be retried: {error:#}");
                None
            }
        })
    })
}
