//! What functions' containers print. Kubernetes forgets a pod's log with the pod, so each replica of
//! poolmgr follows them all, and keeps the newest lines for as long as the function exists.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{Json, Router, routing::get};
use futures::{AsyncBufReadExt, AsyncReadExt, future::join_all};
use jiff::Timestamp;
use kube::api::LogParams;
use parking_lot::Mutex;
use scission_api::{Caller, Path};
use scission_model::{FunctionSpec, Key, LogBuffer, LogLine, LogStream, Mask, Result, Spec};
use scission_store::from_kube;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{Containers, tail::of_user_container};

const SIDECAR_TIMEOUT: Duration = Duration::from_secs(2);
/// How long to wait before reopening a log that has ended, as it does when the container restarts.
const REOPEN_PAUSE: Duration = Duration::from_secs(1);

pub struct ContainerLogs {
    containers: Arc<Containers>,
    /// The newest lines of each function.
    kept: Mutex<HashMap<Key, LogBuffer>>,
}

impl ContainerLogs {
    pub fn routes(containers: Arc<Containers>) -> Router {
        let logs = Arc::new(Self { containers, kept: Mutex::default() });
        let forgetting = logs.clone();
        logs.containers.store.functions.listen(move |change| {
            if change.new.is_none() {
                forgetting.kept.lock().remove(change.key);
            }
        });
        tokio::spawn(logs.clone().follow_all());
        Router::new().route(
            "/logs/{namespace}/{name}",
            get(async move |_: Caller, Path(key): Path<Key>| Json(logs.read(&key).await)),
        )
    }

    /// Returns the function's kept lines, together with its sidecars' reports of failed requests.
    async fn read(&self, function: &Key) -> Vec<LogLine> {
        let Containers { store, pods, deployments, .. } = &*self.containers;
        let serving = store.functions.get(function).and_then(|function| function.serving_key());
        let sidecars = serving.iter().flat_map(|revision| pods.ready(revision));
        let sidecars: Vec<_> = sidecars.map(|pod| deployments.client(&pod.authority, &function.namespace)).collect();
        let faults =
            join_all(sidecars.iter().map(|sidecar| timeout(SIDECAR_TIMEOUT, sidecar.get::<Vec<LogLine>>("/log"))))
                .await;
        let printed = self.kept.lock().get(function).map(LogBuffer::lines).unwrap_or_default();
        faults.into_iter().flatten().flatten().flatten().chain(printed).collect()
    }

    async fn follow_all(self: Arc<Self>) {
        let pods = &self.containers.pods;
        let (mut changes, mut followed) = (pods.changes(), HashMap::new());
        loop {
            let mut before = std::mem::take(&mut followed);
            for revision in pods.keys() {
                for pod in pods.of(&revision).iter().filter(|pod| pod.has_run) {
                    let Some(function) = pod.function.as_ref().map(|name| revision.sibling(name)) else { continue };
                    let id = (function.clone(), pod.name.clone());
                    let start =
                        || AbortOnDropHandle::new(tokio::spawn(self.clone().follow(function, pod.name.clone())));
                    let task = before.remove(&id).unwrap_or_else(start);
                    followed.insert(id, task);
                }
            }
            drop(before);
            let _ = changes.changed().await;
        }
    }

    /// Returns a mask for the secrets of both the function and its serving revision, since a pod may have either set.
    async fn mask(&self, function: &Key) -> Result<Mask> {
        let store = &self.containers.store;
        let function = store.functions.get(function).ok_or_else(|| FunctionSpec::not_found(function))?;
        let mut declared = store.declared_by(&function);
        declared.secrets.retain(|name| store.secrets.get(&function.key().sibling(name)).is_some());
        self.containers.mask(function.namespace(), declared).await
    }

    async fn follow(self: Arc<Self>, function: Key, pod: String) {
        let mut since = Timestamp::UNIX_EPOCH;
        loop {
            if let Err(error) = self.copy(&function, &pod, &mut since).await {
                tracing::debug!(pod, "cannot read the pod's log: {error:#}");
            }
            sleep(REOPEN_PAUSE).await;
        }
    }

    async fn copy(&self, function: &Key, pod: &str, since: &mut Timestamp) -> Result<()> {
        let parameters = LogParams { follow: true, timestamps: true, since_time: Some(*since), ..of_user_container() };
        let (pods, mask) = (self.containers.cluster.pods_in(&function.namespace), self.mask(function).await?);
        let mut stream = std::pin::pin!(pods.log_stream(pod, &parameters).await.map_err(from_kube)?);
        // Kubernetes rounds `since_time` down to a whole second, so it repeats some lines.
        let (seen, mut time, mut starts_line, mut piece) = (*since, *since, true, Vec::new());
        while stream.as_mut().take(LogBuffer::MAX_LINE_BYTES as u64).read_until(b'\n', &mut piece).await? > 0 {
            let whole = String::from_utf8_lossy(&piece);
            let stamped = whole.split_once(' ').and_then(|(stamp, text)| Some((stamp.parse().ok()?, text)));
            let text;
            (time, text) = stamped.filter(|_| starts_line).unwrap_or((time, &whole));
            if time > seen && self.containers.store.functions.get(function).is_some() {
                let mut text = text.trim_end_matches(['\r', '\n']).into();
                mask.apply(&mut text);
                let line = LogLine { time, stream: LogStream::Stdout, request_id: "-".into(), text };
                self.kept.lock().entry(function.clone()).or_default().push(line);
                *since = time.max(*since);
            }
            starts_line = piece.ends_with(b"\n");
            piece.clear();
        }
        Ok(())
    }
}
