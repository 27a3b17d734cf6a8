//! Keys and queues over HTTP, for the pods that do not hold the engine. Each call is a POST of its arguments in JSON.
//!
//! The platform's token reaches everything. A tenant's pod proves its namespace, and reaches only that one's keys.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use axum::{
    Json, Router,
    body::{Bytes, to_bytes},
    extract::{FromRequestParts, Request},
    http::{HeaderValue, Method},
    routing::post,
};
use jiff::Timestamp;
use scission_api::{ApiResult, CALLER_HEADER, Caller, Client, Keys, Queues, Throttle, transport_error};
use scission_model::{
    Error, ErrorKind, Key, MAX_VALUE_BYTES, Name, Result, Topic,
    wire::{
        keys::{
            Change, Entry, KeyError, KeyInfo, KeyRange, KeyResult, MAX_KEY_BYTES, MAX_METADATA_BYTES, MAX_PAGE_KEYS,
            Write, Written,
        },
        queues::{Invocation, InvocationId, InvocationStatus, Message, NewCall, QueueName, Selection, TopicMessage},
    },
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::{Instant, sleep};

use crate::engine::Engine;

/// The largest value fits, in base64.
const MAX_BODY_BYTES: usize = 2 * MAX_VALUE_BYTES as usize;
const TIMEOUT: Duration = Duration::from_secs(15);
/// For the calls that work through a whole keyspace, or all of a namespace's dead letters.
const LONG_TIMEOUT: Duration = Duration::from_secs(600);

/// A call that could not be sent is safe to send again. It waits this long for a pod that is being replaced.
const RESTART_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub struct RemoteState {
    client: Option<Client>,
    proof: Option<HeaderValue>,
}

impl RemoteState {
    /// Without a client, every call fails, and says that state is switched off.
    pub fn new(client: Option<Client>) -> Self {
        Self { client, proof: None }
    }

    pub fn for_tenant(client: Option<Client>, proof: HeaderValue) -> Self {
        Self { client, proof: Some(proof) }
    }

    async fn call<T: DeserializeOwned, E: DeserializeOwned + From<Error>>(
        &self,
        path: &str,
        timeout: Duration,
        arguments: impl Serialize + Send,
    ) -> Result<T, E> {
        static WARNINGS: std::sync::LazyLock<Throttle> = std::sync::LazyLock::new(Throttle::default);
        let client = self.client.as_ref().ok_or_else(|| {
            Error::conflict("state and queues are switched off; the operator turns them on with the chart's state.type")
        })?;
        let (body, began) = (Bytes::from(serde_json::to_vec(&arguments).map_err(Error::from)?), Instant::now());
        let answered = loop {
            let mut request = client.request(Method::POST, path).timeout(timeout).body(body.clone());
            if let Some(proof) = &self.proof {
                request = request.header(CALLER_HEADER, proof);
            }
            match client.send_if_reachable(request).await {
                Ok(Some(response)) => break response.json::<Result<T, E>>().await.map_err(transport_error),
                Ok(None) if began.elapsed() < RESTART_TIMEOUT => sleep(RETRY_PAUSE).await,
                Ok(None) => break Err(Error::unavailable("no connection could be made")),
                Err(error) => break Err(error),
            }
        };
        answered.map_err(|error| {
            if error.kind != ErrorKind::Unavailable {
                return error;
            }
            if WARNINGS.allows() {
                tracing::warn!("the state service did not answer: {error:#}");
            }
            Error::unavailable("the store of keys and queues cannot be reached; try again shortly")
        })?
    }
}

#[async_trait]
impl Keys for RemoteState {
    async fn get(&self, keyspace: &Key, key: &str) -> KeyResult<Option<Entry>> {
        self.call("/keys/get", TIMEOUT, (keyspace, key)).await
    }

    async fn write(&self, keyspace: &Key, write: Write) -> KeyResult<Written> {
        self.call("/keys/write", TIMEOUT, (keyspace, write)).await
    }

    async fn list(&self, keyspace: &Key, range: KeyRange) -> KeyResult<Vec<KeyInfo>> {
        self.call("/keys/list", TIMEOUT, (keyspace, range)).await
    }

    async fn clear(&self, keyspace: &Key) -> KeyResult<()> {
        self.call("/keys/clear", LONG_TIMEOUT, keyspace).await
    }
}

#[async_trait]
impl Queues for RemoteState {
    async fn enqueue(&self, namespace: &Name, call: NewCall) -> Result<InvocationId> {
        self.call("/queues/enqueue", TIMEOUT, (namespace, call)).await
    }

    async fn publish(&self, namespace: &Name, topic: &Topic, message: Message) -> Result<Vec<InvocationId>> {
        self.call("/queues/publish", TIMEOUT, (namespace, topic, message)).await
    }

    async fn history(&self, namespace: &Name, topic: &Topic, limit: u32) -> Result<Vec<TopicMessage>> {
        self.call("/queues/history", TIMEOUT, (namespace, topic, limit)).await
    }

    async fn invocation(&self, namespace: &Name, id: InvocationId) -> Result<Option<Invocation>> {
        self.call("/queues/invocation", TIMEOUT, (namespace, id)).await
    }

    async fn dead_letters(
        &self,
        namespace: &Name,
        queue: Option<QueueName>,
        after: Option<InvocationId>,
        limit: u32,
    ) -> Result<Vec<InvocationStatus>> {
        self.call("/queues/dead_letters", TIMEOUT, (namespace, queue, after, limit)).await
    }

    async fn redrive(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.call("/queues/redrive", LONG_TIMEOUT, (namespace, selection)).await
    }

    async fn purge(&self, namespace: &Name, selection: Selection) -> Result<u64> {
        self.call("/queues/purge", LONG_TIMEOUT, (namespace, selection)).await
    }
}

/// Serves a `RemoteState`. `namespace_of` checks a tenant's proof, and returns the namespace that it belongs to.
pub fn routes(
    engine: Arc<dyn Engine>,
    namespace_of: impl Fn(&str) -> Result<Name> + Clone + Send + Sync + 'static,
) -> Router {
    let mut router = Router::new();
    // `$keyspace` is what a tenant's call reaches. A call that has none is the platform's alone.
    macro_rules! serve {
        ($path:literal, |$engine:ident, $arguments:tt: $types:ty| $keyspace:expr, $call:expr) => {
            let (engine, namespace_of) = (engine.clone(), namespace_of.clone());
            let handler = async move |request: Request| -> ApiResult<_> {
                let (tenant, $arguments): (_, $types) = receive(request, namespace_of).await?;
                let keyspace: Option<&Key> = $keyspace;
                if tenant.is_some_and(|own| keyspace.is_none_or(|keyspace| keyspace.namespace != own)) {
                    return Err(Error::new(ErrorKind::Forbidden, "a pod reaches only its own namespace's keys").into());
                }
                let $engine = engine;
                Ok(Json($call))
            };
            router = router.route($path, post(handler));
        };
    }
    serve!("/keys/get", |to, (keyspace, key): (Key, String)| Some(&keyspace), to.get(&keyspace, &key).await);
    serve!(
        "/keys/write",
        |to, (keyspace, write): (Key, Write)| Some(&keyspace),
        if is_within_limits(&write) {
            to.write(&keyspace, write).await
        } else {
            Err(KeyError::bad_request("the key, its value, its metadata or its expiry is out of bounds"))
        }
    );
    serve!(
        "/keys/list",
        |to, (keyspace, range): (Key, KeyRange)| Some(&keyspace),
        to.list(&keyspace, KeyRange { limit: range.limit.min(MAX_PAGE_KEYS + 1), ..range }).await
    );
    serve!("/keys/clear", |to, keyspace: Key| None, to.clear(&keyspace).await);
    serve!("/queues/enqueue", |to, (namespace, call): (Name, NewCall)| None, to.enqueue(&namespace, call).await);
    serve!(
        "/queues/publish",
        |to, (namespace, topic, message): (Name, Topic, Message)| None,
        to.publish(&namespace, &topic, message).await
    );
    serve!(
        "/queues/history",
        |to, (namespace, topic, limit): (Name, Topic, u32)| None,
        to.history(&namespace, &topic, limit).await
    );
    serve!("/queues/invocation", |to, (namespace, id): (Name, InvocationId)| None, to.invocation(&namespace, id).await);
    serve!(
        "/queues/dead_letters",
        |to, (namespace, queue, after, limit): (Name, Option<QueueName>, Option<InvocationId>, u32)| None,
        to.dead_letters(&namespace, queue, after, limit).await
    );
    serve!("/queues/redrive", |to, (namespace, which): (Name, Selection)| None, to.redrive(&namespace, which).await);
    serve!("/queues/purge", |to, (namespace, which): (Name, Selection)| None, to.purge(&namespace, which).await);
    router
}

/// Authenticates a call, and then reads its arguments. Returns the caller's namespace, if it is a tenant's pod.
async fn receive<T: DeserializeOwned>(
    request: Request,
    namespace_of: impl Fn(&str) -> Result<Name>,
) -> ApiResult<(Option<Name>, T)> {
    let (mut head, body) = request.into_parts();
    let proof = head.headers.get(CALLER_HEADER).map(|proof| namespace_of(proof.to_str().unwrap_or_default()));
    let tenant = proof.transpose()?;
    if tenant.is_none() {
        Caller::from_request_parts(&mut head, &()).await?;
    }
    let body = to_bytes(body, MAX_BODY_BYTES).await.map_err(Error::wrap_invalid)?;
    Ok((tenant, serde_json::from_slice(&body).map_err(Error::wrap_invalid)?))
}

/// A tenant's pod has checked this already, but is not trusted to.
fn is_within_limits(write: &Write) -> bool {
    let is_small = match &write.change {
        Change::Put { value, metadata } => {
            value.len() <= MAX_VALUE_BYTES as usize && metadata.as_ref().map_or(0, String::len) <= MAX_METADATA_BYTES
        }
        Change::Delete | Change::Increment(_) => true,
    };
    let is_storable =
        |time: Timestamp| Timestamp::from_millisecond(time.as_millisecond()).is_ok_and(|stored| stored == time);
    is_small && write.key.len() <= MAX_KEY_BYTES && write.expires.is_none_or(is_storable)
}
