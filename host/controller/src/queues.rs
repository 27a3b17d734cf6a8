//! The API's operations on invocations, dead letters and built-in topics.

use std::sync::Arc;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::State,
    http::{HeaderMap, Method, header},
};
use schemars::JsonSchema;
use scission_api::{ApiResult, Caller, Endpoints, JsonBody, Operation, Path, Query, Verb};
use scission_model::{
    Error, MIB, Name, Result, Topic,
    wire::{
        List,
        queues::{
            Affected, Invocation, InvocationId, InvocationState, InvocationStatus, MAX_MESSAGE_BYTES, Message,
            Published, Selection, TOPIC_HISTORY, TopicMessage,
        },
    },
};
use serde::Deserialize;

use crate::state::{Controller, Shared};

const DEAD_LETTERS: &str = "deadletters";
const DEFAULT_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;
const DEFAULT_PEEK: u32 = 10;

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// `function/NAME` or `mqtrigger/NAME`. The default is every queue of the namespace.
    queue: Option<String>,
    /// Where the previous page said to continue.
    cursor: Option<InvocationId>,
    /// The default is 100. A page never has more than 1,000.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Peeking {
    /// How many of the latest messages to return. The default is 10, and a topic keeps 100.
    limit: Option<u32>,
}

pub(crate) fn add_to(endpoints: Endpoints<Arc<Controller>>) -> Endpoints<Arc<Controller>> {
    let at = |method, path, summary| Operation::new(method, format!("/v2/namespaces/{{namespace}}/{path}"), summary);
    let bulk = |path, summary| at(Method::POST, path, summary).takes::<Selection>().gives::<Affected>();
    let topic = |method, summary| at(method, "topics/{topic}/messages", summary).variable::<Topic>("topic");
    let by_id = |path, summary| at(Method::GET, path, summary).variable::<InvocationId>("id");
    endpoints
        .with(by_id("invocations/{id}", "Say what became of a call or a message").gives::<InvocationStatus>(), status)
        .with(
            at(Method::GET, DEAD_LETTERS, "List dead letters").query::<Listing>().gives::<List<InvocationStatus>>(),
            list,
        )
        .with(by_id("deadletters/{id}", "Read a dead letter, with its message").gives::<Invocation>(), show)
        .with(bulk("deadletters/redrive", "Queue dead letters again"), redrive)
        .with(bulk("deadletters/purge", "Delete dead letters"), purge)
        .with(topic(Method::POST, "Publish a message").takes_bytes().gives::<Published>(), publish)
        .with(
            topic(Method::GET, "Read a topic's latest messages").query::<Peeking>().gives::<List<TopicMessage>>(),
            peek,
        )
}

async fn find(controller: &Controller, namespace: &Name, id: InvocationId) -> Result<Invocation> {
    controller.queues.invocation(namespace, id).await?.ok_or_else(|| {
        Error::not_found(format_args!(
            "namespace {namespace} has no invocation {id}; a success is remembered for at most a day, and a dead letter for 14"
        ))
    })
}

async fn status(
    caller: Caller,
    State(controller): Shared,
    Path((namespace, id)): Path<(Name, InvocationId)>,
) -> ApiResult<Json<InvocationStatus>> {
    caller.may(Verb::Get, "invocations", Some(&namespace)).await?;
    Ok(Json(find(&controller, &namespace, id).await?.status))
}

async fn list(
    caller: Caller,
    State(controller): Shared,
    Path(namespace): Path<Name>,
    Query(Listing { queue, cursor, limit }): Query<Listing>,
) -> ApiResult<Json<List<InvocationStatus>>> {
    caller.may(Verb::List, DEAD_LETTERS, Some(&namespace)).await?;
    let queue = queue.map(|queue| queue.parse()).transpose().map_err(|error: Error| error.about("queue"))?;
    let limit = limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
    // The extra one shows whether another page follows.
    let mut items = controller.queues.dead_letters(&namespace, queue, cursor, limit + 1).await?;
    let has_more = items.len() > limit as usize;
    items.truncate(limit as usize);
    let next = items.last().filter(|_| has_more).map(|last| last.id.to_string());
    Ok(Json(List { items, next }))
}

async fn show(
    caller: Caller,
    State(controller): Shared,
    Path((namespace, id)): Path<(Name, InvocationId)>,
) -> ApiResult<Json<Invocation>> {
    caller.may(Verb::Get, DEAD_LETTERS, Some(&namespace)).await?;
    let invocation = find(&controller, &namespace, id).await?;
    if invocation.status.state != InvocationState::Dead {
        let message = format_args!("invocation {id} is not a dead letter; see it with `scission function invocation`");
        return Err(Error::not_found(message).into());
    }
    Ok(Json(invocation))
}

async fn redrive(
    caller: Caller,
    State(controller): Shared,
    Path(namespace): Path<Name>,
    body: JsonBody,
) -> ApiResult<Json<Affected>> {
    caller.may(Verb::Update, DEAD_LETTERS, Some(&namespace)).await?;
    Ok(Json(Affected { count: controller.queues.redrive(&namespace, body.parse()?).await? }))
}

async fn purge(
    caller: Caller,
    State(controller): Shared,
    Path(namespace): Path<Name>,
    body: JsonBody,
) -> ApiResult<Json<Affected>> {
    caller.may(Verb::Delete, DEAD_LETTERS, Some(&namespace)).await?;
    Ok(Json(Affected { count: controller.queues.purge(&namespace, body.parse()?).await? }))
}

async fn publish(
    caller: Caller,
    State(controller): Shared,
    Path((namespace, topic)): Path<(Name, Topic)>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<Published>> {
    caller.may(Verb::Create, "topics", Some(&namespace)).await?;
    let content_type = headers.get(header::CONTENT_TYPE).map(|value| value.to_str()).transpose();
    let content_type =
        content_type.map_err(|_| Error::invalid("the content type must be ASCII, such as text/plain"))?;
    let body = to_bytes(body, MAX_MESSAGE_BYTES).await.map_err(|_| {
        let limit = MAX_MESSAGE_BYTES as u64 / MIB;
        Error::over_limit(format_args!("a message may have at most {limit} MiB; store it elsewhere, and send its key"))
    })?;
    let invocations = controller.queues.publish(&namespace, &topic, Message::post(content_type, body, 0)).await?;
    Ok(Json(Published { invocations }))
}

async fn peek(
    caller: Caller,
    State(controller): Shared,
    Path((namespace, topic)): Path<(Name, Topic)>,
    Query(Peeking { limit }): Query<Peeking>,
) -> ApiResult<Json<List<TopicMessage>>> {
    caller.may(Verb::Get, "topics", Some(&namespace)).await?;
    let limit = limit.unwrap_or(DEFAULT_PEEK).min(TOPIC_HISTORY);
    Ok(Json(List::whole(controller.queues.history(&namespace, &topic, limit).await?)))
}
