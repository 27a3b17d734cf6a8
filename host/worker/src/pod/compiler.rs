//! The compiler's pod: its HTTP API, and the client that workers and builders call it with.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures::{StreamExt, TryStreamExt};
use scission_api::{ApiResult, Caller, Client, Query, Verb};
use scission_model::{Digest, Error, Hasher, Name, Result};
use scission_sandbox::{CodeCache, CompileOptions, Compiler, Source};
use scission_storage::stream_of;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use crate::cache::Scratch;

const SIGNATURE_HEADER: &str = "x-scission-signature";
const MAX_MODULE_BYTES: u64 = 1 << 30;

pub fn compiler_routes(code: Arc<CodeCache>, scratch: Scratch) -> Router {
    let key = Json(code.key().to_string());
    Router::new()
        .route("/code", post(compile))
        .route("/key", get(key))
        .layer(DefaultBodyLimit::disable())
        .with_state((code, scratch))
}

#[derive(Serialize, Deserialize)]
struct Owner {
    namespace: Name,
}

/// The module's digest is computed here, so a caller cannot get a signature for another's code.
async fn compile(
    caller: Caller,
    State((code, scratch)): State<(Arc<CodeCache>, Scratch)>,
    Query(Owner { namespace }): Query<Owner>,
    Query(options): Query<CompileOptions>,
    body: Body,
) -> ApiResult<Response> {
    caller.may(Verb::Create, "code", Some(&namespace)).await?;
    let directory = scratch.directory()?;
    let (path, mut hasher, mut size) = (directory.path().join("module.wasm"), Hasher::default(), 0);
    let (mut file, mut chunks) = (tokio::fs::File::create(&path).await?, body.into_data_stream());
    while let Some(chunk) = chunks.try_next().await.map_err(Error::wrap_unavailable)? {
        size += chunk.len() as u64;
        if size > MAX_MODULE_BYTES {
            return Err(Error::over_limit("a module has at most 1 GiB").into());
        }
        hasher.update(&chunk);
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    let (compiled, signature) = code
        .signed(&Source { namespace: Some(namespace), path, digest: hasher.finish(), options, progress: None })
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
        let owner = Owner { namespace: namespace.clone() };
        let send = || async {
            let module = reqwest::Body::wrap_stream(stream_of(tokio::fs::File::open(&source.path).await?));
            self.0
                .send(self.0.request(http::Method::POST, "/code").query(&owner).query(&source.options).body(module))
                .await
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
