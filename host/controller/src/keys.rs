//! The API's operations on a function's keyspace, and clearing that keyspace once the function is gone.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::State,
    http::Method,
};
use schemars::JsonSchema;
use scission_api::{
    ApiResult, Caller, Endpoints, Keys, Keyspace, Operation, PageRequest, Path, Query, Verb, WriteOptions,
};
use scission_model::{
    Error, Function, FunctionSpec, Key, Period, RETAIN_STATE_ANNOTATION, Result,
    wire::{
        List,
        keys::{Change, Entry, KeyError, KeyInfo, Written},
    },
};
use scission_store::Store;
use serde::Deserialize;

use crate::{
    resources::member,
    state::{Controller, Shared},
};

const RETRY_PAUSE: Duration = Duration::from_secs(5);

#[derive(Deserialize, JsonSchema)]
struct Reading {
    key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Writing {
    key: String,
    /// The version that the key must have; 0 means that it must be missing.
    if_version: Option<u64>,
    /// How long the key lasts; 0 means for ever.
    ttl: Option<Period>,
}

pub(crate) fn add_to(endpoints: Endpoints<Arc<Controller>>) -> Endpoints<Arc<Controller>> {
    let keyspace = format!("{}/state", member::<FunctionSpec>());
    let entry = |method, summary| Operation::new(method, format!("{keyspace}/entry"), summary);
    let listing = Operation::new(Method::GET, &keyspace, "List the keys of a function's keyspace");
    endpoints
        .with(listing.query::<PageRequest>().gives::<List<KeyInfo>>(), list)
        .with(entry(Method::GET, "Read a key").query::<Reading>().gives::<Entry>(), get)
        .with(entry(Method::PUT, "Write a key").query::<Writing>().takes_bytes().gives::<Written>(), put)
        .with(entry(Method::DELETE, "Delete a key").query::<Writing>().gives::<Written>(), delete)
}

async fn open(controller: &Controller, caller: Caller, verb: Verb, function: &Key) -> Result<Keyspace> {
    caller.may(verb, "functions/state", Some(&function.namespace)).await?;
    let spec = controller.store.functions.fetch(function).await?.spec.state;
    let spec = spec.ok_or_else(|| Error::conflict(KeyError::no_keyspace()))?;
    Ok(Keyspace::new(controller.keys.clone(), function, &spec))
}

async fn list(
    caller: Caller,
    State(controller): Shared,
    Path(function): Path<Key>,
    Query(page): Query<PageRequest>,
) -> ApiResult<Json<List<KeyInfo>>> {
    Ok(Json(open(&controller, caller, Verb::Get, &function).await?.list(page).await?))
}

async fn get(
    caller: Caller,
    State(controller): Shared,
    Path(function): Path<Key>,
    Query(Reading { key }): Query<Reading>,
) -> ApiResult<Json<Entry>> {
    let keyspace = open(&controller, caller, Verb::Get, &function).await?;
    let missing = || Error::not_found(format_args!("keyspace \"{}\" has no key {key:?}", keyspace.id().name));
    Ok(Json(keyspace.get(&key).await?.ok_or_else(missing)?))
}

async fn put(
    caller: Caller,
    State(controller): Shared,
    Path(function): Path<Key>,
    Query(Writing { key, if_version, ttl }): Query<Writing>,
    body: Body,
) -> ApiResult<Json<Written>> {
    let keyspace = open(&controller, caller, Verb::Update, &function).await?;
    let value = to_bytes(body, keyspace.value_limit()).await.map_err(|_| keyspace.value_too_large())?;
    Ok(Json(keyspace.put(key, value, WriteOptions { if_version, ttl }).await?))
}

async fn delete(
    caller: Caller,
    State(controller): Shared,
    Path(function): Path<Key>,
    Query(Writing { key, if_version, ttl }): Query<Writing>,
) -> ApiResult<Json<Written>> {
    let keyspace = open(&controller, caller, Verb::Delete, &function).await?;
    Ok(Json(keyspace.write(key, Change::Delete, WriteOptions { if_version, ttl }).await?))
}

/// Clears the keyspace of each function that is deleted from now on, as by kubectl.
pub fn start_clearing_keyspaces(store: Store, keys: Arc<dyn Keys>) {
    store.functions.clone().listen(move |change| {
        let Some(old) = change.old.filter(|old| change.new.is_none() && old.spec.state.is_some()) else { return };
        let (store, keys, old) = (store.clone(), keys.clone(), old.clone());
        tokio::spawn(async move {
            while clear_if_unused(&store, &*keys, &old).await.is_err_and(|error| error.is_transient()) {
                tokio::time::sleep(RETRY_PAUSE).await;
            }
        });
    });
}

/// Clears a deleted function's keyspace, unless it is to be retained or another function has it.
pub(crate) async fn clear_if_unused(store: &Store, keys: &dyn Keys, deleted: &Function) -> Result<()> {
    let is_retained = deleted.metadata.annotations.get(RETAIN_STATE_ANNOTATION).is_some_and(|value| value == "true");
    // One that never served may be a failed create being undone, and the keys may be an earlier function's.
    let has_served = deleted.status.serving.is_some();
    let Some(keyspace) = deleted.keyspace().filter(|_| has_served && !is_retained) else { return Ok(()) };
    // A function whose update has failed still serves with its earlier keyspace.
    let is_user = |function: &Function| {
        let serving = function.serving_key().and_then(|key| store.revisions.get(&key));
        let served =
            serving.and_then(|revision| Some(revision.spec.function_spec.state.as_ref()?.keyspace_of(&function.key())));
        [function.keyspace(), served].iter().flatten().any(|used| *used == keyspace)
    };
    if store.functions.fetch_in(Some(deleted.namespace())).await?.iter().any(is_user) {
        return Ok(());
    }
    Ok(keys.clear(&keyspace).await?)
}
