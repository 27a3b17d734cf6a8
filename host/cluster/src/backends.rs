//! How a router sends requests to pods. It relies only on what its watches have seen, so requests go on while
//! the control plane is down. A request is sent again only if no function can have seen it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::Body;
use futures::future::BoxFuture;
use http::{HeaderValue, Method, Request, Response, request::Parts};
use scission_api::{Backend, Backends, Relay, RelayError};
use scission_model::{Failure, Fault, FaultKind, Function, Key, PREPARATION_ALLOWANCE, Revision, RevisionSpec};
use scission_store::Table;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Cluster, Pods, Role, containers::scale_of, payload::Payload, pods::Pod};

/// How long a request waits for a pool that has no pod to reach.
const POD_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// This is added to the function's own timeout, to give up on a worker that has stopped answering.
const RESPONSE_MARGIN: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct RemoteBackends {
    cluster: Cluster,
    pods: Arc<Pods>,
    containers: Arc<Pods>,
    revisions: Table<RevisionSpec>,
    relay: Relay,
}

impl RemoteBackends {
    pub async fn watch(cluster: Cluster, revisions: Table<RevisionSpec>) -> Arc<Self> {
        let (pods, containers) =
            tokio::join!(Pods::watch(&cluster, Role::Worker), Pods::watch(&cluster, Role::Container));
        Arc::new(Self { cluster, pods, containers, revisions, relay: Relay::default() })
    }
}

impl Backends for RemoteBackends {
    fn backend(&self, function: &Function) -> Option<Arc<dyn Backend>> {
        let key = function.serving_key()?;
        let target = key.to_string().try_into().ok()?;
        let (revision, next_pod, waking) = Default::default();
        Some(Arc::new(Remote { shared: self.clone(), key, revision, target, next_pod, waking }))
    }
}

struct Remote {
    shared: RemoteBackends,
    key: Key,
    /// The revision, and the token that its pods accept.
    revision: tokio::sync::OnceCell<(Arc<Revision>, HeaderValue)>,
    target: HeaderValue,
    /// The round-robin index into the pods.
    next_pod: AtomicUsize,
    /// One request takes this lock and asks for a container, while the rest wait. It holds the last refusal and its
    /// time.
    waking: tokio::sync::Mutex<Option<(Instant, Fault)>>,
}

struct Call<'a> {
    revision: &'a Revision,
    token: &'a HeaderValue,
    head: &'a Parts,
    payload: &'a Payload,
}

impl Backend for Remote {
    fn call(self: Arc<Self>, request: Request<Body>) -> BoxFuture<'static, Result<Response<Body>, Fault>> {
        Box::pin(async move { self.deliver(request).await })
    }
}

impl Remote {
    async fn deliver(&self, request: Request<Body>) -> Result<Response<Body>, Fault> {
        let deadline = Instant::now() + POD_TIMEOUT;
        let (revision, token) = self.revision.get_or_try_init(|| self.find_revision(deadline)).await?;
        let (head, body) = request.into_parts();
        let payload = Payload::new(body).await?;
        let call = Call { revision, token, head: &head, payload: &payload };
        let Some(environment) = revision.worker_pool() else { return self.deliver_to_container(&call).await };
        loop {
            let mut refusal = None;
            for (pod, is_placed) in self.candidates(&environment, revision) {
                // A function's limit on requests would mean little if it could overflow anywhere.
                if refusal.is_some() && !is_placed {
                    break;
                }
                match self.attempt(&pod, &call).await {
                    Ok(response) => return Ok(response),
                    Err(RelayError::Undelivered(_)) => {}
                    Err(RelayError::Fault(fault)) if fault.kind == FaultKind::Busy && payload.is_kept() => {
                        refusal = Some(fault)
                    }
                    Err(RelayError::Fault(fault)) => return Err(fault),
                }
            }
            match refusal {
                Some(refusal) => return Err(refusal),
                None => self.await_worker(&environment, deadline).await?,
            }
        }
    }

    /// Waits for the revision, because the watch of revisions may be a moment behind the watch of functions.
    async fn find_revision(&self, deadline: Instant) -> Result<(Arc<Revision>, HeaderValue), Fault> {
        let revisions = &self.shared.revisions;
        let _ = timeout_at(deadline, revisions.until(|| revisions.get(&self.key).is_some())).await;
        let found = revisions.get(&self.key).and_then(|revision| {
            let role = if revision.container().is_some() { Role::Container } else { Role::Worker };
            Some((revision, self.shared.cluster.token_for(role, &self.key.namespace).try_into().ok()?))
        });
        found.ok_or_else(|| Fault::new(FaultKind::NotReady, format_args!("revision {} is missing", self.key)))
    }

    /// Returns the workers that the function is placed on, in round-robin order, and then the rest of its pool.
    fn candidates(&self, environment: &Key, revision: &Revision) -> Vec<(Arc<Pod>, bool)> {
        let ready = self.shared.pods.ready(environment).into_iter();
        let mut candidates: Vec<_> = ready
            .map(|pod| (pod.functions.contains(&revision.spec.function), pod))
            .map(|(placed, pod)| (pod, placed))
            .collect();
        candidates.sort_by_key(|(_, is_placed)| !is_placed);
        let placed = candidates.partition_point(|(_, is_placed)| *is_placed);
        if placed > 1 {
            candidates[..placed].rotate_left(self.next_pod.fetch_add(1, Relaxed) % placed);
        }
        candidates
    }

    async fn send(&self, pod: &Pod, call: &Call<'_>) -> Result<Response<Body>, RelayError> {
        let request = Request::from_parts(call.head.clone(), call.payload.body());
        let sent = self.shared.relay.send(&pod.authority, call.token, &self.target, request);
        let silent = |_| RelayError::Fault(Fault::new(FaultKind::Timeout, "the function's pod stopped answering"));
        let preparation = if call.revision.worker_pool().is_some() { PREPARATION_ALLOWANCE } else { Duration::ZERO };
        timeout(preparation + call.revision.spec.limits.timeout() + RESPONSE_MARGIN, sent).await.map_err(silent)?
    }

    async fn attempt(&self, pod: &Pod, call: &Call<'_>) -> Result<Response<Body>, RelayError> {
        // A worker is given a revision when it answers that it lacks it. A streamed body can be sent only once, so
        // in that case the worker is given the revision first.
        if call.payload.is_kept() {
            match self.send(pod, call).await {
                Err(RelayError::Fault(Fault { kind: FaultKind::NotReady, .. })) => {}
                answered => return answered,
            }
        }
        let worker = self.shared.cluster.at(&pod.authority, Role::Worker, &self.key.namespace);
        match timeout(CALL_TIMEOUT, worker.send(worker.request(Method::POST, "/revisions").json(call.revision))).await {
            Ok(Ok(_)) => self.send(pod, call).await,
            _ => Err(RelayError::Undelivered(format!("{} did not take the revision", pod.name))),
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
            timeout(CALL_TIMEOUT, poolmgr.send(poolmgr.request(Method::POST, &format!("/pools/{environment}")))).await;
        if let Ok(Err(error)) = woken
            && !error.is_transient()
        {
            return Err(Fault::new(FaultKind::NotReady, error));
        }
        let _ = timeout(CALL_TIMEOUT, pods.until_ready(environment)).await;
        Ok(())
    }

    async fn deliver_to_container(&self, call: &Call<'_>) -> Result<Response<Body>, Fault> {
        let (pods, arrived) = (&self.shared.containers, Instant::now());
        let deadline = arrived + scale_of(call.revision).start_timeout();
        while Instant::now() < deadline {
            let (mut serving, mut refusal) = (pods.serving(&self.key), None);
            if serving.is_empty() {
                timeout_at(deadline, self.wake_container(arrived)).await.unwrap_or(Ok(()))?;
                continue;
            }
            let first = self.next_pod.fetch_add(1, Relaxed) % serving.len();
            serving.rotate_left(first);
            for pod in serving {
                match self.send(&pod, call).await {
                    Ok(response) => return Ok(response),
                    Err(RelayError::Undelivered(_)) => {}
                    Err(RelayError::Fault(fault)) => match fault.kind {
                        FaultKind::NotReady if call.payload.is_kept() => {}
                        FaultKind::Busy if call.payload.is_kept() => refusal = Some(fault),
                        _ => return Err(fault),
                    },
                }
            }
            refusal.map_or(Ok(()), Err)?;
            sleep(RETRY_PAUSE).await;
        }
        Err(Fault::new(
            FaultKind::NotReady,
            format_args!("no pod can be reached: {}", pods.why_none_is_ready(&self.key)),
        ))
    }

    /// Returns when there may be a pod. A refusal applies to all the requests that were waiting for it.
    async fn wake_container(&self, arrived: Instant) -> Result<(), Fault> {
        let mut refused = self.waking.lock().await;
        if let Some((_, fault)) = refused.as_ref().filter(|(when, _)| *when > arrived) {
            return Err(fault.clone());
        }
        let poolmgr = self.shared.cluster.service("poolmgr");
        let ask = async {
            let request = poolmgr.request(Method::POST, &format!("/containers/{}", self.key));
            let cause = match poolmgr.json::<Result<(), Failure>>(request).await {
                Ok(Err(failure)) => failure.message,
                Err(error) if !error.is_transient() => error.message,
                _ => {
                    sleep(RETRY_PAUSE).await;
                    return Ok(());
                }
            };
            Err(Fault::new(FaultKind::NotReady, cause))
        };
        let served =
            self.shared.containers.until(&self.key, |pods| pods.iter().any(|pod| pod.is_serving).then_some(()));
        tokio::select! {
            biased;
            () = served => Ok(()),
            asked = ask => asked.inspect_err(|fault| *refused = Some((Instant::now(), fault.clone()))),
        }
    }
}
