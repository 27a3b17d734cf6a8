//! Create, read, watch, replace and delete, the same for every kind.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use futures::StreamExt;
use scission_api::{ApiResult, Caller, JsonBody, Path, Query, Verb, json_lines_response};
use scission_model::{
    API_VERSION, Error, Key, Name, Object, Result, from_json_strictly,
    wire::{List, WatchEvent},
};
use scission_store::Stored;
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::{Controller, Shared, admission::Admit};

/// A watcher that falls this far behind is cut off, and must watch again.
const WATCH_BACKLOG: usize = 100_000;

fn collection<S: Stored>() -> String {
    format!("/v2/namespaces/{{namespace}}/{}", S::PLURAL)
}

fn member<S: Stored>() -> String {
    format!("{}/{{name}}", collection::<S>())
}

pub(crate) fn readable<S: Stored>() -> Router<Arc<Controller>> {
    Router::new()
        .route(&format!("/v2/{}", S::PLURAL), get(list::<S>))
        .route(&collection::<S>(), get(list::<S>))
        .route(&member::<S>(), get(read::<S>))
}

pub(crate) fn writable<S: Admit>() -> Router<Arc<Controller>> {
    readable::<S>()
        .route(&collection::<S>(), post(create::<S>))
        .route(&member::<S>(), put(replace::<S>).delete(delete::<S>))
}

#[derive(Deserialize)]
struct Scope {
    namespace: Option<Name>,
}

#[derive(Deserialize)]
struct Options {
    #[serde(default)]
    watch: bool,
    /// Deletes an object that is in use.
    #[serde(default)]
    force: bool,
}

async fn list<S: Stored>(
    caller: Caller,
    State(controller): Shared,
    Path(Scope { namespace }): Path<Scope>,
    Query(options): Query<Options>,
) -> ApiResult<Response> {
    caller.may(if options.watch { Verb::Watch } else { Verb::List }, S::PLURAL, namespace.as_ref()).await?;
    if options.watch {
        return Ok(watch::<S>(&controller, move |key| namespace.as_ref().is_none_or(|only| key.namespace == *only)));
    }
    Ok(Json(List { items: S::table(&controller.store).list(namespace.as_ref()) }).into_response())
}

async fn read<S: Stored>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(options): Query<Options>,
) -> ApiResult<Response> {
    caller.may(if options.watch { Verb::Watch } else { Verb::Get }, S::PLURAL, Some(&key.namespace)).await?;
    let object = S::table(&controller.store).fetch(&key).await?;
    if options.watch {
        return Ok(watch::<S>(&controller, move |changed| *changed == key));
    }
    Ok(Json(object).into_response())
}

/// Starts with what there is, as ADDED events.
fn watch<S: Stored>(controller: &Controller, wanted: impl Fn(&Key) -> bool + Send + 'static) -> Response {
    let (sender, mut receiver) = mpsc::channel(WATCH_BACKLOG);
    S::table(&controller.store).listen_while(move |change| {
        let event = match (change.old, change.new) {
            (None, Some(new)) if wanted(change.key) => WatchEvent::Added(new.clone()),
            (Some(_), Some(new)) if wanted(change.key) => WatchEvent::Modified(new.clone()),
            (Some(old), None) if wanted(change.key) => WatchEvent::Deleted(old.clone()),
            _ => return !sender.is_closed(),
        };
        sender.try_send(event).is_ok()
    });
    let events = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
    json_lines_response(events.take_until(controller.shutdown.clone().cancelled_owned()))
}

fn parse<S: Admit>(body: &JsonBody, namespace: &Name) -> Result<Object<S>> {
    let mut value = body.value()?;
    let fields = value.as_object_mut().ok_or_else(|| Error::invalid("the body must be a JSON object"))?;
    // Only reconcilers write a status.
    fields.remove("status");
    for (field, expected) in [("apiVersion", API_VERSION), ("kind", S::KIND)] {
        if *fields.entry(field).or_insert(expected.into()) != *expected {
            return Err(Error::invalid(format_args!("{field} must be {expected} at this path")));
        }
    }
    if let Some(metadata) = fields.get_mut("metadata").and_then(|metadata| metadata.as_object_mut())
        && *metadata.entry("namespace").or_insert(namespace.to_string().into()) != **namespace
    {
        return Err(Error::invalid(format_args!("metadata.namespace must be {namespace}, as in the path")));
    }
    let object: Object<S> = from_json_strictly(value)?;
    object.validate().map(|()| object)
}

async fn create<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(namespace): Path<Name>,
    body: JsonBody,
) -> ApiResult<(StatusCode, Json<Object<S>>)> {
    caller.may(Verb::Create, S::PLURAL, Some(&namespace)).await?;
    let mut object = parse::<S>(&body, &namespace)?;
    object.metadata.resource_version.clear();
    object.metadata.uid.clear();
    S::admit(&controller, &object, None).await?;
    Ok((StatusCode::CREATED, Json(S::table(&controller.store).create(&object).await?)))
}

async fn replace<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    body: JsonBody,
) -> ApiResult<Json<Object<S>>> {
    caller.may(Verb::Update, S::PLURAL, Some(&key.namespace)).await?;
    let object = parse::<S>(&body, &key.namespace)?;
    if *object.name() != key.name {
        return Err(Error::invalid(format_args!("metadata.name must be {}, as in the path", key.name)).into());
    }
    if object.metadata.resource_version.is_empty() {
        return Err(
            Error::invalid("metadata.resourceVersion is required; get the object, change it, and put it back").into()
        );
    }
    let table = S::table(&controller.store);
    S::admit(&controller, &object, Some(&table.fetch(&key).await?)).await?;
    Ok(Json(table.replace(&object).await?))
}

async fn delete<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(options): Query<Options>,
) -> ApiResult<Json<Object<S>>> {
    caller.may(Verb::Delete, S::PLURAL, Some(&key.namespace)).await?;
    let table = S::table(&controller.store);
    let mut object = table.fetch(&key).await?;
    let users = S::users(&controller.store, &key);
    if !users.is_empty() && !options.force {
        let (noun, name, users) = (S::NOUN, &key.name, users.join(", "));
        let message =
            format_args!("{noun} \"{name}\" is used by these functions: {users}; delete them first, or use --force");
        return Err(Error::conflict(message).into());
    }
    // Whatever its status has become meanwhile.
    object.metadata.resource_version.clear();
    table.delete(&object).await?;
    Ok(Json(object))
}
