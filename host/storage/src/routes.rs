//! The storage service's HTTP API.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State},
    http::{Method, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use scission_api::{ApiResult, Caller, Endpoints, Operation, Query, Verb};
use scission_model::{
    Digest, Error, Name, Result,
    wire::{Collected, Finding, List, Uploaded},
};
use serde::Deserialize;

use crate::{Archives, Collector, Storage, check::check, switched_off};

const RESOURCE: &str = "archives";
/// The multipart field that Fission's clients send.
const UPLOAD_FIELD: &str = "uploadfile";
/// An archive up to this size is verified before the response begins, so corruption gets an error status. If a larger
/// one is corrupt, its download is cut short instead.
const CHECKED_FIRST_BYTES: usize = 1 << 20;

pub fn routes(collector: Arc<Collector>) -> Router {
    endpoints().router.layer(DefaultBodyLimit::disable()).with_state(collector)
}

pub fn endpoints() -> Endpoints<Arc<Collector>> {
    let archive = |method, summary| Operation::new(method, "/v1/archive", summary).query::<Target>();
    Endpoints::default()
        .with(
            archive(Method::GET, "Download an archive, or with no id list them").gives_bytes().gives::<Vec<Digest>>(),
            download,
        )
        .with(archive(Method::HEAD, "Check for an archive, and renew its grace period"), renew)
        .with(
            archive(Method::POST, "Store the body, or the form field uploadfile").takes_bytes().gives::<Uploaded>(),
            upload,
        )
        .with(archive(Method::DELETE, "Delete an archive"), delete)
        .with(
            Operation::new(Method::GET, "/v1/archive/verify", "Check an archive against its checksum")
                .query::<Target>(),
            verify,
        )
        .with(
            Operation::new(Method::GET, "/v1/checks", "Check every archive that is in use")
                .query::<Within>()
                .gives::<List<Finding>>(),
            check_all,
        )
        .with(Operation::new(Method::POST, "/v1/gc", "Collect garbage").query::<Scope>().gives::<Collected>(), collect)
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    #[serde(default = "Name::default_namespace")]
    namespace: Name,
    id: Option<Digest>,
}

impl Target {
    fn id(&self) -> Result<Digest> {
        self.id.ok_or_else(|| Error::invalid("name the archive with ?id="))
    }

    async fn authorize<'a>(&self, caller: &Caller, verb: Verb, collector: &'a Collector) -> Result<&'a Storage> {
        caller.may(verb, RESOURCE, Some(&self.namespace)).await?;
        collector.storage.as_deref().ok_or_else(switched_off)
    }
}

async fn upload(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(target): Query<Target>,
    request: Request,
) -> ApiResult<Json<Uploaded>> {
    let storage = target.authorize(&caller, Verb::Create, &collector).await?;
    let cut = |error: &dyn std::error::Error| Error::invalid(format_args!("the upload was cut short: {error}"));
    let content_type = request.headers().get(header::CONTENT_TYPE);
    if !content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
        let content = request.into_body().into_data_stream().map_err(|error| cut(&error));
        return Ok(Json(storage.put(&target.namespace, content).await?));
    }
    let mut form = Multipart::from_request(request, &()).await.map_err(Error::wrap_invalid)?;
    while let Some(field) = form.next_field().await.map_err(Error::wrap_invalid)? {
        if field.name() == Some(UPLOAD_FIELD) {
            return Ok(Json(storage.put(&target.namespace, field.map_err(|error| cut(&error))).await?));
        }
    }
    Err(Error::invalid(format_args!("the form has no field named {UPLOAD_FIELD}")).into())
}

async fn download(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(target): Query<Target>,
) -> ApiResult<Response> {
    let Some(id) = target.id else {
        let stored = target.authorize(&caller, Verb::List, &collector).await?.list(Some(&target.namespace)).await?;
        return Ok(Json(stored.iter().map(|archive| archive.digest).collect::<Vec<_>>()).into_response());
    };
    let (size, mut content) =
        target.authorize(&caller, Verb::Get, &collector).await?.get(&target.namespace, id).await?;
    let mut start = Vec::new();
    while start.len() <= CHECKED_FIRST_BYTES {
        match content.try_next().await? {
            Some(chunk) => start.extend_from_slice(&chunk),
            None => return Ok(start.into_response()),
        }
    }
    let rest = content.inspect_err(|error| tracing::error!(cause = ?format!("{error:#}"), "a download was cut short"));
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".into()), (header::CONTENT_LENGTH, size.to_string())];
    Ok((headers, Body::from_stream(stream::iter([Ok(start.into())]).chain(rest))).into_response())
}

async fn renew(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(target): Query<Target>,
) -> ApiResult<Response> {
    let storage = target.authorize(&caller, Verb::Get, &collector).await?;
    storage.renew(&target.namespace, target.id()?).await?;
    let size = storage.head(&target.namespace, target.id()?).await?.size;
    Ok([(header::CONTENT_LENGTH, size.to_string())].into_response())
}

async fn delete(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(target): Query<Target>,
) -> ApiResult<()> {
    let storage = target.authorize(&caller, Verb::Delete, &collector).await?;
    // S3 reports success when it deletes a missing object, so check first.
    storage.head(&target.namespace, target.id()?).await?;
    Ok(storage.delete(&target.namespace, target.id()?).await?)
}

async fn verify(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(target): Query<Target>,
) -> ApiResult<()> {
    let storage = target.authorize(&caller, Verb::Get, &collector).await?;
    Ok(storage.verify(&target.namespace, target.id()?).await?)
}

#[derive(Deserialize, JsonSchema)]
struct Within {
    namespace: Option<Name>,
}

async fn check_all(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(Within { namespace }): Query<Within>,
) -> ApiResult<Json<List<Finding>>> {
    caller.may(Verb::List, RESOURCE, namespace.as_ref()).await?;
    let storage = collector.storage.as_deref().ok_or_else(switched_off)?;
    Ok(Json(List::whole(check(&collector.store, storage, namespace.as_ref()).await?)))
}

#[derive(Deserialize, JsonSchema)]
struct Scope {
    namespace: Option<Name>,
    /// The grace period, in seconds.
    grace: Option<u64>,
}

async fn collect(
    caller: Caller,
    State(collector): State<Arc<Collector>>,
    Query(scope): Query<Scope>,
) -> ApiResult<Json<Collected>> {
    caller.may(Verb::Delete, RESOURCE, scope.namespace.as_ref()).await?;
    let grace = scope.grace.map_or(Collector::DEFAULT_GRACE, Duration::from_secs);
    Ok(Json(collector.collect(scope.namespace.as_ref(), grace).await?))
}
