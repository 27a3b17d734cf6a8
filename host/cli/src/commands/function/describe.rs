//! `scission function describe`: everything that is known about one function, on one page.

use anyhow::Result;
use scission_model::{
    CONFIG_MAPS_PATH, DataUse, Function, FunctionLimits, FunctionSpec, MIB, RevisionSpec, SECRETS_PATH, Streaming,
    TimerSpec,
    wire::{Activity, FailedRequest},
};
use serde_json::json;

use crate::{
    api::Api,
    commands::{common::Get, route},
    output,
};

pub async fn describe(api: &Api, Get { name, format }: Get) -> Result<()> {
    let function = api.get::<FunctionSpec>(&name).await?;
    let revision = match &function.status.serving {
        Some(serving) => api.find::<RevisionSpec>(serving).await?,
        None => None,
    };
    let (limits, routes) = (revision.map(|revision| revision.spec.limits), route::list(api, false, Some(&name)).await?);
    let mut timers = api.list::<TimerSpec>(false).await?;
    timers.retain(|timer| timer.spec.functionref.names().any(|called| *called == name));
    let activity: Activity = api.client.get(&format!("{}/activity", api.path::<FunctionSpec>(&name))).await?;
    if format.print(
        &json!({ "function": function, "limits": limits, "routes": routes, "timers": timers, "activity": activity }),
    )? {
        return Ok(());
    }

    let mut sections = of_function(&function);
    sections.extend([
        ("Limits", limits.map(describe_limits).into_iter().collect()),
        ("Routes", routes.iter().map(|route| route::describe(api, &route.spec)).collect()),
        ("Timers", timers.iter().map(|timer| format!("{} ({})", timer.name(), timer.spec.cron)).collect()),
        ("Requests", vec![format!("{}, of which {} failed", activity.requests, activity.failures)]),
        ("Latency", describe_latency(activity.recent_micros).into_iter().collect()),
        ("Recent errors", activity.recent_failures.iter().map(describe_failure).collect()),
    ]);
    let rows = sections.into_iter().flat_map(|(heading, lines): (_, Vec<String>)| {
        let lines = lines.into_iter().filter(|line| !line.is_empty()).enumerate();
        lines.map(move |(index, line)| vec![if index == 0 { format!("{heading}:") } else { String::new() }, line])
    });
    output::table(&rows.collect::<Vec<_>>())?;
    function.status.diagnostics.iter().try_for_each(output::line)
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
        (
            "Image",
            spec.podspec.iter().flat_map(|pod| &pod.containers).map(|container| container.image.clone()).collect(),
        ),
        ("Variables", vec![spec.env.iter().map(|variable| &*variable.name).collect::<Vec<_>>().join(", ")]),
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

fn describe_latency(mut micros: Vec<u32>) -> Option<String> {
    micros.sort_unstable();
    let percentile =
        |percent: usize| Some(f64::from(*micros.get((micros.len() * percent).div_ceil(100).checked_sub(1)?)?) / 1000.0);
    Some(format!("p50 {:.2} ms, p99 {:.2} ms, over the last {}", percentile(50)?, percentile(99)?, micros.len()))
}

fn describe_failure(FailedRequest { time, request_id, status, cause }: &FailedRequest) -> String {
    format!("{time:.0} [{request_id}] {status} {cause}")
}
