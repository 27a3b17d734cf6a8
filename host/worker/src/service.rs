//! The HTTP faces of worker, builder and compiler pods.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use futures::{StreamExt, TryStreamExt, stream};
use scission_api::{
    Access, ApiResult, Backend, Builders, Caller, Client, JsonBody, Path, Query, Verb, json_lines_response,
    receiving_relayed,
};
use scission_model::{
    Digest, Error, Failure, Fault, FaultKind, Hasher, Key, LogLine, Name, ResolvedEnvironment, Result,
    wire::{BuildEvent, BuildRequest, Usage},
};
use scission_sandbox::{CodeCache, Compiler, Source, Tier};
use scission_storage::stream_of;
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncWriteExt, sync::watch};

use crate::{FunctionHost, Scratch};

const SIGNATURE_HEADER: &str = "x-scission-signature";
const MAX_MODULE_BYTES: u64 = 1 << 30;

type Host = State<Arc<FunctionHost>>;

/// Whoever has the pod's token may do all of this, so these handlers only take a `Caller`.
pub fn worker_routes(host: Arc<FunctionHost>, access: Arc<dyn Access>, others: Router) -> Router {
    let routes = Router::new()
        .route("/revisions", post(take_on))
        .route(
            "/revisions/{namespace}/{name}",
            delete(async |_: Caller, State(host): Host, Path(key): Path<Key>| host.retire(&key)),
        )
        .route("/checks", post(check))
        .route("/environments/{namespace}", post(prepare))
        .route(
            "/logs/{uid}",
            get(async |_: Caller, State(host): Host, Path(uid): Path<String>| Json::<Vec<LogLine>>(host.logs(&uid))),
        )
        .route("/usage", get(async |_: Caller, State(host): Host| Json::<Usage>(host.usage())))
        .with_state(host.clone());
    receiving_relayed(routes.merge(others), access, move |revision, request| {
        let function = host.find(&revision);
        async move {
            function
                .ok_or_else(|| Fault::new(FaultKind::NotReady, "this worker does not have the revision"))?
                .call(request)
                .await
        }
    })
}

async fn take_on(_: Caller, State(host): Host, body: JsonBody) -> ApiResult<()> {
    host.host(&body.parse()?);
    Ok(())
}

async fn check(_: Caller, State(host): Host, body: JsonBody) -> ApiResult<Json<Result<(), Failure>>> {
    Ok(Json(host.check(&body.parse()?).await?))
}

async fn prepare(_: Caller, State(host): Host, Path(namespace): Path<Name>, body: JsonBody) -> ApiResult<()> {
    Ok(host.programs.prepare_environment(&namespace, &body.parse::<ResolvedEnvironment>()?).await?)
}

pub fn builder_routes(runner: Arc<dyn Builders>) -> Router {
    Router::new().route("/builds", post(build)).with_state(runner)
}

/// The build lives in the response's stream, so it stops when the caller goes.
async fn build(_: Caller, State(runner): State<Arc<dyn Builders>>, body: JsonBody) -> ApiResult<Response> {
    let request: BuildRequest = body.parse()?;
    let (progress, log) = watch::channel(String::new());
    let finished =
        stream::once(async move { BuildEvent::Finished(runner.build(&request, progress).await.map(Box::new)) });
    let reports = stream::unfold(log, async |mut log| {
        let event = match tokio::time::timeout(BuildEvent::HEARTBEAT, log.changed()).await {
            Ok(changed) => changed.map(|()| BuildEvent::Progress(log.borrow_and_update().clone())).ok()?,
            Err(_) => BuildEvent::Alive,
        };
        Some((event, log))
    });
    Ok(json_lines_response(stream::select(reports, finished)))
}

pub fn compiler_routes(code: Arc<CodeCache>, scratch: Scratch) -> Router {
    let key = Json(code.key().to_string());
    Router::new()
        .route("/code", post(compile))
        .route("/key", get(key))
        .layer(DefaultBodyLimit::disable())
        .with_state((code, scratch))
}

#[derive(Serialize, Deserialize)]
struct Order {
    namespace: Name,
    #[serde(default)]
    tier: Tier,
    #[serde(default)]
    background: bool,
}

/// The module's digest is computed here, so a caller cannot get a signature for another's code.
async fn compile(
    caller: Caller,
    State((code, scratch)): State<(Arc<CodeCache>, Scratch)>,
    Query(Order { namespace, tier, background }): Query<Order>,
    body: Body,
) -> ApiResult<Response> {
    caller.may(Verb::Create, "code", Some(&namespace)).await?;
    let directory = scratch.directory()?;
    let (path, mut hasher, mut size) = (directory.path().join("module.wasm"), Hasher::default(), 0);
    let (mut file, mut chunks) = (tokio::fs::File::create(&path).await?, body.into_data_stream());
    while let Some(chunk) = chunks.try_next().await.map_err(Error::unavailable)? {
        size += chunk.len() as u64;
        if size > MAX_MODULE_BYTES {
            return Err(Error::over_limit("a module has at most 1 GiB").into());
        }
        hasher.update(&chunk);
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    let (compiled, signature) = code
        .signed(&Source {
            namespace: Some(namespace),
            path,
            digest: hasher.finish(),
            tier,
            is_background: background,
            progress: None,
        })
        .await?;
    let content = Body::from_stream(stream_of(tokio::fs::File::open(compiled).await?));
    Ok(([(SIGNATURE_HEADER, hex::encode(signature))], content).into_response())
}

/// Has modules compiled in the compiler's pod.
pub struct RemoteCompiler(pub Client);

#[async_trait::async_trait]
impl Compiler for RemoteCompiler {
    async fn compile(&self, source: &Source, _: Digest, _: bool, output: &std::path::Path) -> Result<Vec<u8>> {
        let namespace = source
            .namespace
            .as_ref()
            .ok_or_else(|| Error::internal("this image has no compiled code for a built-in environment"))?;
        let order = Order { namespace: namespace.clone(), tier: source.tier, background: source.is_background };
        let send = || async {
            let module = reqwest::Body::wrap_stream(stream_of(tokio::fs::File::open(&source.path).await?));
            self.0.send(self.0.request(http::Method::POST, "/code").query(&order).body(module)).await
        };
        let response = scission_api::retrying(Duration::from_secs(30), send).await?;
        let signature = response.headers().get(SIGNATURE_HEADER).and_then(|signature| hex::decode(signature).ok());
        let (mut file, mut chunks) = (tokio::fs::File::create(output).await?, response.bytes_stream());
        while let Some(chunk) = chunks.next().await {
            file.write_all(&chunk.map_err(scission_api::transport_error)?).await?;
        }
        file.flush().await?;
        signature.ok_or_else(|| Error::internal("the compiler sent no signature"))
    }
}
