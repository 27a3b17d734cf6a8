//! `scission function describe`: everything that is known about one function, on one page.

use anyhow::Result;
use scission_model::{
    CONFIG_MAPS_PATH, DataUse, Destination, Function, FunctionLimits, FunctionSpec, InvocationSpec, Key, MIB,
    MqTrigger, Name, Period, RetryPolicy, RevisionSpec, SECRETS_PATH, StateSpec, Streaming, Timer,
    wire::{Activity, FailedRequest, queues::QueueName},
};
use serde_json::json;

use super::{dlq, triggers::Triggers, variables::describe_variables};
use crate::{
    api::{Api, if_offered},
    commands::{common::Get, mqtrigger, route},
    output,
};

pub async fn describe(api: &Api, Get { name, format }: Get) -> Result<()> {
    let function = api.get::<FunctionSpec>(&name).await?;
    let revision = match &function.status.serving {
        Some(serving) => api.find::<RevisionSpec>(serving).await?,
        None => None,
    };
    let limits = revision.map(|revision| revision.spec.limits);
    let Triggers { routes, timers, mqtriggers } = Triggers::of(api, &name).await?;
    let activity: Activity = api.client.get(&format!("{}/activity", api.path::<FunctionSpec>(&name))).await?;
    let everything = json!({
        "function": function,
        "limits": limits,
        "routes": routes,
        "timers": timers,
        "mqtriggers": mqtriggers,
        "activity": activity,
    });
    if format.print(&everything)? {
        return Ok(());
    }

    let is_queued = function.spec.invocation.is_some()
        || !mqtriggers.is_empty()
        || routes.iter().any(|route| !route.spec.invocation_mode.is_sync())
        || timers.iter().any(|timer| !timer.spec.invocation_mode.is_sync());
    // A store that is away is worth a line only if the function depends on its queues.
    let dead_letters = dead_letters(api, &name, &mqtriggers)
        .await
        .unwrap_or_else(|error| Vec::from_iter(is_queued.then(|| format!("unknown: {error}"))));
    let mut sections = of_function(&function);
    sections.extend([
        ("Limits", limits.map(describe_limits).into_iter().collect()),
        ("Routes", routes.iter().map(|route| route::describe(api, &route.spec)).collect()),
        ("Timers", timers.iter().map(describe_timer).collect()),
        ("Triggers", mqtriggers.iter().map(describe_mqtrigger).collect()),
        ("Dead letters", dead_letters),
        ("Requests", vec![format!("{}, of which {} failed", activity.requests, activity.failures)]),
        ("Latency", describe_latency(activity.recent_micros).into_iter().collect()),
        ("Recent errors", activity.recent_failures.iter().map(describe_failure).collect()),
    ]);
    output::sections(sections)?;
    function.status.diagnostics.iter().try_for_each(output::line)
}

async fn dead_letters(api: &Api, function: &Name, mqtriggers: &[MqTrigger]) -> Result<Vec<String>> {
    let of_triggers = mqtriggers.iter().map(|trigger| QueueName::Mqtrigger(trigger.name().clone()));
    let mut lines = Vec::new();
    for queue in [QueueName::Function(function.clone())].into_iter().chain(of_triggers) {
        lines.extend(if_offered(dlq::summary(api, Some(queue)).await)?);
    }
    Ok(lines)
}

fn of_function(Function { metadata, spec, status, .. }: &Function) -> Vec<(&'static str, Vec<String>)> {
    let mounted = |uses: &[DataUse], root: &str| {
        uses.iter().map(|used| format!("{} at {root}/{}", used.name, used.directory(&metadata.namespace))).collect()
    };
    let access = |is_read_only| if is_read_only { "read-only" } else { "writable" };
    vec![
        ("Name", vec![metadata.key().to_string()]),
        ("State", vec![output::state(&status.readiness, metadata), status.readiness.message().into()]),
        ("Revision", vec![status.serving.as_deref().unwrap_or("none is serving").into()]),
        ("Environment", spec.environment_name().iter().map(ToString::to_string).collect()),
        ("Package", spec.package_name().iter().map(ToString::to_string).collect()),
        ("Entry point", vec![spec.entry_point().into()]),
        ("Signature", spec.signature.iter().map(ToString::to_string).collect()),
        ("Per instance", describe_instance(spec).into_iter().collect()),
        ("Streaming", spec.streaming.iter().map(describe_streaming).collect()),
        ("Keyspace", spec.state.iter().map(|state| describe_keyspace(state, &metadata.key())).collect()),
        ("Async calls", spec.invocation.iter().flat_map(describe_invocation).collect()),
        (
            "MCP tool",
            spec.tool.iter().flat_map(|tool| [tool.name(&metadata.key()), tool.description.clone()]).collect(),
        ),
        (
            "Image",
            spec.podspec.iter().flat_map(|pod| &pod.containers).map(|container| container.image.clone()).collect(),
        ),
        ("Variables", describe_variables(spec)),
        ("Secrets", mounted(&spec.secrets, SECRETS_PATH)),
        ("Config maps", mounted(&spec.configmaps, CONFIG_MAPS_PATH)),
        (
            "Volumes",
            spec.volumes
                .iter()
                .map(|volume| format!("{} at {}, {}", volume.name, volume.mount_path, access(volume.read_only)))
                .collect(),
        ),
        ("Allowed hosts", vec![spec.allowed_hosts.join(", ")]),
    ]
}

fn describe_limits(limits: FunctionLimits) -> String {
    let FunctionLimits { memory_bytes, timeout_seconds, idle_seconds, concurrency, millicores } = limits;
    let cpu = millicores.map(|millicores| format!(", {millicores} millicores")).unwrap_or_default();
    format!(
        "{} MiB{cpu}, timeout {timeout_seconds} s, idle {idle_seconds} s, {concurrency} at once",
        memory_bytes / MIB
    )
}

fn describe_instance(spec: &FunctionSpec) -> Option<String> {
    match spec.once_only {
        true => Some("one request in all (--onceonly)".into()),
        false => spec.requests_per_instance.map(|requests| format!("{requests} at once")),
    }
}

fn describe_streaming(streaming: &Streaming) -> String {
    let longest = streaming.max_duration().map(|limit| format!(", at most {} s", limit.as_secs()));
    format!("idle {} s{}", streaming.idle_timeout().as_secs(), longest.unwrap_or_default())
}

fn describe_keyspace(state: &StateSpec, function: &Key) -> String {
    let ttl = state.default_ttl.filter(|ttl| !ttl.is_zero()).map(|ttl| format!(", which last {ttl} by default"));
    format!(
        "{}: up to {} of {} bytes{}",
        state.keyspace_of(function).name,
        output::counted(state.key_limit().into(), "key"),
        state.value_limit(),
        ttl.unwrap_or_default()
    )
}

fn describe_invocation(invocation: &InvocationSpec) -> Vec<String> {
    let RetryPolicy { max_attempts, base, cap, has_jitter, max_age } = invocation.retry_policy();
    let [base, cap, max_age] = [base, cap, max_age].map(|duration| Period::from_millis(duration.as_millis() as u64));
    let attempts = output::counted(max_attempts.into(), "attempt");
    let jitter = if has_jitter { ", with jitter" } else { "" };
    let destination = |outcome: &str, destination: &Option<Destination>| match destination {
        Some(Destination { function: Some(function), .. }) => format!("on {outcome}, calls {function}"),
        Some(Destination { topic: Some(to), .. }) => format!("on {outcome}, publishes to {}", to.topic),
        _ => String::new(),
    };
    vec![
        format!("up to {attempts} within {max_age}; backoff from {base} to {cap}{jitter}"),
        destination("success", &invocation.on_success),
        destination("failure", &invocation.on_failure),
    ]
}

fn describe_timer(timer: &Timer) -> String {
    let mode = if timer.spec.invocation_mode.is_sync() { "" } else { ", async" };
    format!("{} ({}{mode})", timer.name(), timer.spec.cron)
}

fn describe_mqtrigger(MqTrigger { metadata, spec, status, .. }: &MqTrigger) -> String {
    format!("{} ({}): {}", metadata.name, mqtrigger::source(spec), output::state(&status.readiness, metadata))
}

fn describe_latency(mut micros: Vec<u32>) -> Option<String> {
    micros.sort_unstable();
    let percentile =
        |percent: usize| Some(f64::from(*micros.get((micros.len() * percent).div_ceil(100).checked_sub(1)?)?) / 1000.0);
    Some(format!("p50 {:.2} ms, p99 {:.2} ms, over the last {}", percentile(50)?, percentile(99)?, micros.len()))
}

fn describe_failure(FailedRequest { time, request_id, status, cause }: &FailedRequest) -> String {
    format!("{time:.0} [{request_id}] {status} {cause}")
}
