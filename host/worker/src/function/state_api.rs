//! Fission's HTTP API for state, with increments and metadata added. The sandbox or the sidecar that a request comes
//! through says whose it is, so its token is not needed.

use axum::{Json, body::Body, extract::Query, response::IntoResponse};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use scission_api::{Keyspace, PageRequest, WriteOptions};
use scission_model::wire::keys::{Change, Entry, KeyError, KeyErrorCode, KeyResult, Swap, Written};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

pub(crate) const PATH: &str = "/v1/state";

const NAMESPACE: &str = "x-fission-state-namespace";
const KEYSPACE: &str = "x-fission-state-keyspace";
const VERSION: &str = "x-fission-state-version";
const TTL: &str = "x-fission-state-ttl";
const EXPIRES: &str = "x-fission-state-expires";
const METADATA: &str = "x-fission-state-metadata";
/// Room for a JSON body's fields other than its value.
const JSON_OVERHEAD_BYTES: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    by: Option<i64>,
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    details: bool,
}

pub(crate) async fn answer(keyspace: Option<&Keyspace>, request: Request<Body>) -> Response<Body> {
    let served = match keyspace {
        Some(keyspace) => serve(keyspace, request).await,
        None => Err(KeyError::no_keyspace()),
    };
    served.unwrap_or_else(|error| (status_of(error.code), Json(error)).into_response())
}

fn status_of(code: KeyErrorCode) -> StatusCode {
    match code {
        KeyErrorCode::BadRequest => StatusCode::BAD_REQUEST,
        KeyErrorCode::Forbidden => StatusCode::FORBIDDEN,
        KeyErrorCode::NotFound => StatusCode::NOT_FOUND,
        KeyErrorCode::NotANumber => StatusCode::CONFLICT,
        KeyErrorCode::VersionConflict => StatusCode::PRECONDITION_FAILED,
        KeyErrorCode::QuotaValueBytes => StatusCode::PAYLOAD_TOO_LARGE,
        KeyErrorCode::QuotaKeys | KeyErrorCode::QuotaNamespaceBytes => StatusCode::TOO_MANY_REQUESTS,
        KeyErrorCode::CapabilityUnavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

async fn serve(keyspace: &Keyspace, request: Request<Body>) -> KeyResult<Response<Body>> {
    let (head, body) = request.into_parts();
    let (id, headers) = (keyspace.id(), &head.headers);
    for (name, own) in [(NAMESPACE, &id.namespace), (KEYSPACE, &id.name)] {
        if headers.get_all(name).iter().any(|given| given.as_bytes() != own.as_bytes()) {
            let message =
                format_args!("the function reaches only the keyspace {id}; change that with --state-keyspace");
            return Err(KeyError::new(KeyErrorCode::Forbidden, message));
        }
    }
    let unknown = || {
        KeyError::bad_request(format_args!(
            "the state API has GET {PATH}; GET, PUT and DELETE {PATH}/KEY; and POST {PATH}/KEY/cas and {PATH}/KEY/increment"
        ))
    };
    let path = match head.uri.path().strip_prefix(PATH).ok_or_else(unknown)? {
        "" if head.method == Method::GET => return list(keyspace, &head.uri).await,
        rest => rest.strip_prefix('/').ok_or_else(unknown)?,
    };
    let changed =
        |written: Written| (StatusCode::NO_CONTENT, [(VERSION, HeaderValue::from(written.version))]).into_response();
    match (&head.method, path.rsplit_once('/')) {
        (&Method::GET | &Method::HEAD, _) => {
            let entry = keyspace.get(&decode(path, "key")?).await?.ok_or_else(KeyError::not_found)?;
            Ok(show(entry, head.method == Method::HEAD))
        }
        (&Method::PUT, _) => {
            let change = Change::Put {
                value: read(keyspace, body, keyspace.value_limit()).await?,
                metadata: metadata(headers)?,
            };
            keyspace.write(decode(path, "key")?, change, options(headers)?).await.map(changed)
        }
        (&Method::DELETE, _) => {
            keyspace.write(decode(path, "key")?, Change::Delete, options(headers)?).await?;
            Ok(StatusCode::NO_CONTENT.into_response())
        }
        (&Method::POST, Some((key, "cas"))) => {
            let body = read(keyspace, body, 2 * keyspace.value_limit() + JSON_OVERHEAD_BYTES).await?;
            let Swap { expect_version, value } = parse(&body, r#"{"expectVersion": 1, "value": "BASE64"}"#)?;
            let options = WriteOptions { if_version: Some(expect_version), ..options(headers)? };
            keyspace
                .write(decode(key, "key")?, Change::Put { value, metadata: metadata(headers)? }, options)
                .await
                .map(changed)
        }
        (&Method::POST, Some((key, "increment"))) => {
            let body = read(keyspace, body, JSON_OVERHEAD_BYTES).await?;
            let by = if body.is_empty() { None } else { parse::<Step>(&body, r#"{"by": 1}"#)?.by };
            let written =
                keyspace.write(decode(key, "key")?, Change::Increment(by.unwrap_or(1)), options(headers)?).await?;
            Ok(([(VERSION, HeaderValue::from(written.version))], Json(written)).into_response())
        }
        _ => Err(unknown()),
    }
}

async fn list(keyspace: &Keyspace, uri: &Uri) -> KeyResult<Response<Body>> {
    let refusal = |rejection: axum::extract::rejection::QueryRejection| KeyError::bad_request(rejection.body_text());
    let details = Query::<Listing>::try_from_uri(uri).map_err(refusal)?.0.details;
    let page = keyspace.list(Query::<PageRequest>::try_from_uri(uri).map_err(refusal)?.0).await?;
    let keys: Vec<_> = page.items.iter().map(|info| &info.key).collect();
    let mut body = json!({ "keys": keys, "cursor": page.next.as_deref().unwrap_or_default() });
    if details {
        body["entries"] = json!(page.items);
    }
    Ok(Json(body).into_response())
}

fn show(Entry { info, value }: Entry, is_head: bool) -> Response<Body> {
    let length = value.len();
    let mut response = if is_head { Bytes::new() } else { value }.into_response();
    let (headers, encode) =
        (response.headers_mut(), |text: String| utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string());
    headers.insert(header::CONTENT_LENGTH, length.into());
    headers.insert(VERSION, info.version.into());
    if let Some(expires) = info.expires {
        headers.insert(EXPIRES, expires.as_millisecond().into());
    }
    if let Some(metadata) = info.metadata.and_then(|text| encode(text).try_into().ok()) {
        headers.insert(METADATA, metadata);
    }
    response
}

fn decode(text: &str, what: &str) -> KeyResult<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded
        .map(String::from)
        .map_err(|_| KeyError::bad_request(format_args!("the {what} must be UTF-8, percent-encoded")))
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> KeyResult<Option<&'h str>> {
    let text = headers.get(name).map(|value| str::from_utf8(value.as_bytes())).transpose();
    text.map_err(|_| KeyError::bad_request(format_args!("the header {name} is not UTF-8")))
}

fn metadata(headers: &HeaderMap) -> KeyResult<Option<String>> {
    text(headers, METADATA)?.map(|text| decode(text, "metadata")).transpose()
}

fn options(headers: &HeaderMap) -> KeyResult<WriteOptions> {
    let if_version = text(headers, "if-match")?.map(|version| version.trim().trim_matches('"').parse()).transpose();
    let if_version = if_version
        .map_err(|_| KeyError::bad_request("If-Match must be a key's version, or 0 for a key that must be missing"))?;
    let ttl = text(headers, TTL)?.map(str::parse::<scission_model::Period>).transpose();
    Ok(WriteOptions { if_version, ttl: ttl.map_err(|error| error.about("X-Fission-State-TTL"))? })
}

async fn read(keyspace: &Keyspace, body: Body, limit: usize) -> KeyResult<Bytes> {
    match Limited::new(body, limit).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(keyspace.value_too_large()),
        Err(_) => Err(KeyError::bad_request("the request's body was cut short")),
    }
}

fn parse<T: DeserializeOwned>(body: &[u8], example: &str) -> KeyResult<T> {
    serde_json::from_slice(body)
        .map_err(|error| KeyError::bad_request(format_args!("the body must be like {example}: {error}")))
}
