//! The handlers that create, read, watch, replace and delete objects. They are the same for every kind.

use std::{num::NonZeroU32, sync::Arc};

use axum::{
    Json,
    extract::State,
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use schemars::JsonSchema;
use scission_api::{ApiResult, Caller, Endpoints, JsonBody, Operation, Path, Query, Verb, json_lines_response};
use scission_model::{
    API_VERSION, Error, Key, Name, Object, Result, from_json_strictly,
    wire::{List, WatchEvent},
};
use scission_store::Stored;
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::{
    admission::Admit,
    older_clients::refuse_lost_fields,
    state::{Controller, Shared},
};

/// A watcher that falls this far behind is cut off, and must watch again.
const WATCH_BACKLOG: usize = 100_000;

fn collection<S: Stored>() -> String {
    format!("/v2/namespaces/{{namespace}}/{}", S::PLURAL)
}

pub(crate) fn member<S: Stored>() -> String {
    format!("{}/{{name}}", collection::<S>())
}

type Api = Endpoints<Arc<Controller>>;

pub(crate) fn readable<S: Stored<Status: JsonSchema> + JsonSchema>(endpoints: Api) -> Api {
    let listing = |path, summary| {
        Operation::new(Method::GET, path, summary).query::<Listing>().gives::<List<Object<S>>>().gives_lines()
    };
    let reading = Operation::new(Method::GET, member::<S>(), format!("Read one {}", S::NOUN));
    endpoints
        .with(listing(format!("/v2/{}", S::PLURAL), format!("List every namespace's {}s", S::NOUN)), list::<S>)
        .with(listing(collection::<S>(), format!("List a namespace's {}s", S::NOUN)), list::<S>)
        .with(reading.query::<Reading>().gives::<Object<S>>().gives_lines(), read::<S>)
}

pub(crate) fn writable<S: Admit<Status: JsonSchema> + JsonSchema>(endpoints: Api) -> Api {
    let operation =
        |method, path, verb| Operation::new(method, path, format!("{verb} one {}", S::NOUN)).gives::<Object<S>>();
    let writing = |method, path, verb| operation(method, path, verb).query::<Writing>().takes::<Object<S>>();
    readable::<S>(endpoints)
        .with(writing(Method::POST, collection::<S>(), "Create").creates(), create::<S>)
        .with(writing(Method::PUT, member::<S>(), "Replace"), replace::<S>)
        .with(operation(Method::DELETE, member::<S>(), "Delete").query::<Deleting>(), delete::<S>)
}

#[derive(Deserialize)]
pub(crate) struct Scope {
    pub namespace: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Streams changes, as lines of {"type", "object"}.
    #[serde(default)]
    watch: bool,
    /// The maximum number of items on a page. Without a limit, all items are returned.
    limit: Option<NonZeroU32>,
    /// The `continue` value of the previous page.
    #[serde(rename = "continue")]
    from: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    /// Streams changes, as lines of {"type", "object"}.
    #[serde(default)]
    watch: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Writing {
    /// Runs every check, but stores nothing (a dry run).
    // Kubernetes' proxy, which the CLI comes through, refuses the name `dryRun`.
    #[serde(default)]
    check_only: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Deleting {
    /// Deletes the object even if functions use it.
    #[serde(default)]
    force: bool,
}

async fn list<S: Stored>(
    caller: Caller,
    State(controller): Shared,
    Path(Scope { namespace }): Path<Scope>,
    Query(options): Query<Listing>,
) -> ApiResult<Response> {
    caller.may(if options.watch { Verb::Watch } else { Verb::List }, S::PLURAL, namespace.as_ref()).await?;
    if options.watch {
        return Ok(watch::<S>(&controller, caller, move |key| {
            namespace.as_ref().is_none_or(|only| key.namespace == *only)
        }));
    }
    let from = options.from.map(|key| key.parse()).transpose();
    let from = from.map_err(|_| Error::invalid("`continue` must be the value that the previous page returned"))?;
    let limit = options.limit.map_or(usize::MAX, |limit| limit.get() as usize);
    let mut items = S::table(&controller.store).page(namespace.as_ref(), from, limit.saturating_add(1));
    let next = (items.len() > limit).then(|| items.pop()).flatten().map(|first| first.key().to_string());
    Ok(Json(List { items: items.into_iter().map(Object::shown).collect(), next }).into_response())
}

async fn read<S: Stored>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(options): Query<Reading>,
) -> ApiResult<Response> {
    caller.may(if options.watch { Verb::Watch } else { Verb::Get }, S::PLURAL, Some(&key.namespace)).await?;
    let object = S::table(&controller.store).fetch(&key).await?;
    if options.watch {
        return Ok(watch::<S>(&controller, caller, move |changed| *changed == key));
    }
    Ok(shown(object).into_response())
}

type Shown<S> = Json<Arc<Object<S>>>;

fn shown<S: Stored>(object: Object<S>) -> Shown<S> {
    Json(Arc::new(object).shown())
}

/// Streams changes to the wanted objects, starting with an ADDED event for each one that already exists.
fn watch<S: Stored>(
    controller: &Controller,
    caller: Caller,
    wanted: impl Fn(&Key) -> bool + Send + 'static,
) -> Response {
    let (sender, mut receiver) = mpsc::channel(WATCH_BACKLOG);
    S::table(&controller.store).listen_while(move |change| {
        let event = match (change.old, change.new) {
            (None, Some(new)) if wanted(change.key) => WatchEvent::Added(new.clone().shown()),
            (Some(_), Some(new)) if wanted(change.key) => WatchEvent::Modified(new.clone().shown()),
            (Some(old), None) if wanted(change.key) => WatchEvent::Deleted(old.clone().shown()),
            _ => return !sender.is_closed(),
        };
        sender.try_send(event).is_ok()
    });
    let events = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
    json_lines_response(events.take_until(controller.shutdown.clone().cancelled_owned()).take_until(caller.revoked()))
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
    from_json_strictly(value)
}

async fn create<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(namespace): Path<Name>,
    Query(options): Query<Writing>,
    body: JsonBody,
) -> ApiResult<Response> {
    caller.may(Verb::Create, S::PLURAL, Some(&namespace)).await?;
    let mut object = parse::<S>(&body, &namespace)?;
    object.metadata.resource_version.clear();
    object.metadata.uid.clear();
    object.validate()?;
    if !options.check_only {
        S::repair(&controller, &mut object).await?;
    }
    let _quota_guard = controller.quotas.reserve(&controller.store, &object).await?;
    let _admitting = controller.store.admissions.read().await;
    S::admit(&controller, &object, None).await?;
    if !options.check_only {
        object = S::table(&controller.store).create(&object).await?;
    }
    let location = (!options.check_only)
        .then(|| [(header::LOCATION, format!("/v2/namespaces/{namespace}/{}/{}", S::PLURAL, object.name()))]);
    Ok((StatusCode::CREATED, location, shown(object)).into_response())
}

async fn replace<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(options): Query<Writing>,
    body: JsonBody,
) -> ApiResult<Shown<S>> {
    caller.may(Verb::Update, S::PLURAL, Some(&key.namespace)).await?;
    let mut object = parse::<S>(&body, &key.namespace)?;
    if *object.name() != key.name {
        return Err(Error::invalid(format_args!("metadata.name must be {}, as in the path", key.name)).into());
    }
    if object.metadata.resource_version.is_empty() {
        return Err(
            Error::invalid("metadata.resourceVersion is required; get the object, change it, and put it back").into()
        );
    }
    let table = S::table(&controller.store);
    let stored = table.fetch(&key).await?;
    refuse_lost_fields(&body.value()?, &stored)?;
    object.spec.restore_redacted(&stored.spec);
    object.validate()?;
    if !options.check_only {
        S::repair(&controller, &mut object).await?;
    }
    let _quota_guard = controller.quotas.reserve(&controller.store, &object).await?;
    let _admitting = controller.store.admissions.read().await;
    S::admit(&controller, &object, Some(&stored)).await?;
    Ok(shown(if options.check_only { object } else { table.replace(&object).await? }))
}

async fn delete<S: Admit>(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(options): Query<Deleting>,
) -> ApiResult<Shown<S>> {
    caller.may(Verb::Delete, S::PLURAL, Some(&key.namespace)).await?;
    let table = S::table(&controller.store);
    let mut object = table.fetch(&key).await?;
    let users =
        [("functions", S::users(&controller.store, &key)), ("routes", S::routes_using(&controller.store, &key))];
    if let Some((kinds, users)) = users.iter().find(|(_, users)| !users.is_empty() && !options.force) {
        let (noun, name, users) = (S::NOUN, &key.name, users.join(", "));
        let message =
            format_args!("{noun} \"{name}\" is used by these {kinds}: {users}; delete them first, or use --force");
        return Err(Error::conflict(message).into());
    }
    // With no resource version, the delete succeeds even if the status has changed since the object was read.
    object.metadata.resource_version.clear();
    table.delete(&object).await?;
    S::clean_up(&controller, &object).await;
    Ok(shown(object))
}
