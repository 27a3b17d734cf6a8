//! A router's way to workers. It needs only what its watches have told it, so requests go on while
//! the control plane is down. A request is sent again only if no function can have seen it.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{HeaderValue, Method, Request, Response, request::Parts};
use parking_lot::Mutex;
use scission_api::{Backend, Backends, Relay, Undone};
use scission_model::{Fault, FaultKind, Function, Key, Revision, RevisionSpec};
use scission_store::Table;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Cluster, Pods, pods::Pod};

/// A body up to this size is kept, so that a refused request can go elsewhere.
const KEPT_BODY_BYTES: u64 = 64 * 1024;
/// How long a request waits for a pool that has no pod to reach.
const POD_PATIENCE: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
const CALL_PATIENCE: Duration = Duration::from_secs(2);
/// On top of the function's own timeout, for a worker that has gone silent.
const SILENCE_ALLOWED: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct RemoteBackends {
    cluster: Cluster,
    pods: Arc<Pods>,
    revisions: Table<RevisionSpec>,
    relay: Relay,
}

impl RemoteBackends {
    pub fn new(cluster: Cluster, pods: Arc<Pods>, revisions: Table<RevisionSpec>) -> Arc<Self> {
        Arc::new(Self { cluster, pods, revisions, relay: Relay::default() })
    }
}

impl Backends for RemoteBackends {
    fn backend(&self, function: &Function) -> Option<Arc<dyn Backend>> {
        let key = function.serving_key()?;
        let (token, target) =
            (self.cluster.tenant_token(&key.namespace).try_into().ok()?, key.to_string().try_into().ok()?);
        Some(Arc::new(Remote {
            shared: self.clone(),
            key,
            revision: Default::default(),
            token,
            target,
            turn: AtomicUsize::new(0),
        }))
    }
}

struct Remote {
    shared: RemoteBackends,
    key: Key,
    revision: tokio::sync::OnceCell<Arc<Revision>>,
    token: HeaderValue,
    target: HeaderValue,
    turn: AtomicUsize,
}

impl Backend for Remote {
    fn call(self: Arc<Self>, request: Request<Body>) -> BoxFuture<'static, Result<Response<Body>, Fault>> {
        Box::pin(async move { self.deliver(request).await })
    }
}

impl Remote {
    async fn deliver(&self, request: Request<Body>) -> Result<Response<Body>, Fault> {
        let deadline = Instant::now() + POD_PATIENCE;
        let revision = self.revision.get_or_try_init(|| self.find_revision(deadline)).await?;
        let (environment, (head, body)) = (revision.environment_key(), request.into_parts());
        let payload = Payload::new(body).await?;
        loop {
            let mut refusal = None;
            for (pod, is_placed) in self.candidates(&environment, revision) {
                // A function's limit on requests would mean little if it could overflow anywhere.
                if refusal.is_some() && !is_placed {
                    break;
                }
                match self.attempt(&pod, revision, &head, &payload).await {
                    Ok(response) => return Ok(response),
                    Err(Undone::Undelivered(_)) => {}
                    Err(Undone::Fault(fault)) if fault.kind == FaultKind::Busy && payload.is_kept() => {
                        refusal = Some(fault)
                    }
                    Err(Undone::Fault(fault)) => return Err(fault),
                }
            }
            match refusal {
                Some(refusal) => return Err(refusal),
                None => self.await_worker(&environment, deadline).await?,
            }
        }
    }

    /// Its watch may be a moment behind that of functions.
    async fn find_revision(&self, deadline: Instant) -> Result<Arc<Revision>, Fault> {
        let revisions = &self.shared.revisions;
        let _ = timeout_at(deadline, revisions.until(|| revisions.get(&self.key).is_some())).await;
        revisions
            .get(&self.key)
            .ok_or_else(|| Fault::new(FaultKind::NotReady, format_args!("revision {} is missing", self.key)))
    }

    /// The workers that the function is placed on, by turns, and then the rest of its pool.
    fn candidates(&self, environment: &Key, revision: &Revision) -> Vec<(Arc<Pod>, bool)> {
        let ready = self.shared.pods.ready(environment).into_iter();
        let mut candidates: Vec<_> = ready
            .map(|pod| (pod.functions.contains(&revision.spec.function), pod))
            .map(|(placed, pod)| (pod, placed))
            .collect();
        candidates.sort_by_key(|(_, is_placed)| !is_placed);
        let placed = candidates.partition_point(|(_, is_placed)| *is_placed);
        if placed > 1 {
            candidates[..placed].rotate_left(self.turn.fetch_add(1, Relaxed) % placed);
        }
        candidates
    }

    async fn attempt(
        &self,
        pod: &Pod,
        revision: &Revision,
        head: &Parts,
        payload: &Payload,
    ) -> Result<Response<Body>, Undone> {
        let send = async || {
            let sent = self.shared.relay.send(
                &pod.authority,
                &self.token,
                &self.target,
                Request::from_parts(head.clone(), payload.body()),
            );
            let silent = |_| Undone::Fault(Fault::new(FaultKind::Timeout, "its worker stopped answering"));
            timeout(revision.spec.limits.timeout() + SILENCE_ALLOWED, sent).await.map_err(silent)?
        };
        // A worker learns of a revision when it first needs it. A stream can be sent only once, so it is told beforehand.
        if payload.is_kept() {
            match send().await {
                Err(Undone::Fault(Fault { kind: FaultKind::NotReady, .. })) => {}
                answered => return answered,
            }
        }
        let worker = self.shared.cluster.at(&pod.authority, Some(&self.key.namespace));
        match timeout(CALL_PATIENCE, worker.send(worker.request(Method::POST, "/revisions").json(revision))).await {
            Ok(Ok(_)) => send().await,
            _ => Err(Undone::Undelivered(format!("{} did not take the revision", pod.name))),
        }
    }

    async fn await_worker(&self, environment: &Key, deadline: Instant) -> Result<(), Fault> {
        let (pods, poolmgr) = (&self.shared.pods, self.shared.cluster.service("poolmgr"));
        if Instant::now() > deadline {
            return Err(Fault::new(
                FaultKind::NotReady,
                format_args!("no worker pod can be reached: {}", pods.why_none_is_ready(environment)),
            ));
        }
        if !pods.ready(environment).is_empty() {
            sleep(RETRY_PAUSE).await;
            return Ok(());
        }
        let woken =
            timeout(CALL_PATIENCE, poolmgr.send(poolmgr.request(Method::POST, &format!("/pools/{environment}")))).await;
        if let Ok(Err(error)) = woken
            && !error.is_transient()
        {
            return Err(Fault::new(FaultKind::NotReady, error));
        }
        let _ = timeout(CALL_PATIENCE, pods.until_ready(environment)).await;
        Ok(())
    }
}

enum Payload {
    Kept(Bytes),
    /// Whoever first reads it takes it, so a failure to connect leaves it for the next try.
    Streamed(Arc<Mutex<Body>>),
}

impl Payload {
    async fn new(body: Body) -> Result<Self, Fault> {
        if body.size_hint().exact().is_none_or(|length| length > KEPT_BODY_BYTES) {
            return Ok(Self::Streamed(Arc::new(Mutex::new(body))));
        }
        axum::body::to_bytes(body, usize::MAX)
            .await
            .map(Self::Kept)
            .map_err(|error| Fault::new(FaultKind::BadRequest, error))
    }

    fn is_kept(&self) -> bool {
        matches!(self, Self::Kept(_))
    }

    fn body(&self) -> Body {
        match self {
            Self::Kept(bytes) => bytes.clone().into(),
            Self::Streamed(shared) => Body::new(Shared(shared.clone())),
        }
    }
}

struct Shared(Arc<Mutex<Body>>);

impl HttpBody for Shared {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<http_body::Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut *self.0.lock()).poll_frame(context)
    }

    fn size_hint(&self) -> http_body::SizeHint {
        self.0.lock().size_hint()
    }
}
