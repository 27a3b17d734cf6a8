//! Translating specs from Fission's format, and from its V2 design, into Scission's. A Fission field that has no
//! counterpart gets a warning. The remaining fields are read strictly.

use serde_json::{Map, Value, json};

use super::{Document, Report, document::drop_empty};

pub(super) const API_VERSION: &str = "fission.io/v1";

/// Kinds that have no counterpart, with what to do instead.
pub(super) const LACKING_KINDS: [(&str, &str); 5] = [
    ("KubernetesWatchTrigger", "have a controller call the function's route"),
    ("FunctionAlias", "use a route's weights, or `function rollback`"),
    ("FunctionVersion", "Scission keeps revisions automatically"),
    ("Workflow", "have functions call each other"),
    ("WorkflowRun", "have functions call each other"),
];

/// Fields that are dropped without a warning: bookkeeping, and those that Fission itself no longer reads. Each row has
/// a kind, a parent's path, and that parent's fields.
const SILENTLY_DROPPED: [(&str, &str, &str); 8] = [
    ("*", "", "status"),
    (
        "*",
        "metadata",
        "creationTimestamp uid resourceVersion generation selfLink managedFields finalizers ownerReferences",
    ),
    ("Environment", "spec.runtime", "functionendpointport loadendpointpath loadendpointport"),
    ("Environment", "spec.runtime.container", "name"),
    ("Environment", "spec.builder.container", "name"),
    ("Function", "spec.InvokeStrategy", "StrategyType"),
    ("Function", "spec.package.packageref", "resourceversion"),
    // This field matters only together with `createingress`, which gets the warning.
    ("HTTPTrigger", "spec", "ingressconfig"),
];

const UNSUPPORTED: [(&str, &str, &str); 12] = [
    (
        "Environment",
        "spec",
        "terminationGracePeriod TerminationGracePeriod allowAccessToExternalNetwork allowedFunctionsPerContainer",
    ),
    ("Environment", "spec.runtime", "podspec"),
    ("Environment", "spec.builder", "podspec"),
    ("Function", "spec", "retainPods versioning provisionedConcurrency"),
    ("Function", "spec.state", "backend"),
    ("Function", "spec.tool", "alias"),
    ("Function", "spec.invocation.onSuccess.function", "alias version"),
    ("Function", "spec.invocation.onFailure.function", "alias version"),
    ("Function", "spec.InvokeStrategy.ExecutionStrategy", "TargetCPUPercent hpaMetrics hpaBehavior"),
    ("HTTPTrigger", "spec", "createingress routeConfig"),
    ("MessageQueueTrigger", "spec", "podspec"),
    ("*", "spec.functionref", "alias version"),
];

/// Parts of Kubernetes' own types, of which only these fields are supported.
const PARTLY_SUPPORTED: [(&str, &str, &str); 7] = [
    ("Environment", "spec.runtime.container", "env"),
    ("Environment", "spec.builder.container", "env"),
    ("Function", "spec.podspec", "containers imagePullSecrets"),
    ("Function", "spec.podspec.containers.0", "name image command args ports"),
    ("Function", "spec.podspec.containers.0.ports.0", "name containerPort"),
    ("*", "spec.resources.limits", "cpu memory"),
    ("*", "spec.resources.requests", "cpu memory"),
];

const ZERO_MEANS_UNSET: [(&str, &str, &str); 5] = [
    ("Function", "spec", "functionTimeout concurrency requestsPerPod"),
    ("Function", "spec.state", "defaultTTL maxValueBytes maxKeys"),
    ("Function", "spec.invocation.retry", "backoffBase backoffCap"),
    ("*", "spec.resources.limits", "cpu memory"),
    ("*", "spec.resources.requests", "cpu memory"),
];

/// The fields by which KEDA scales a trigger's pods, with the defaults that Fission's CLI writes.
const KEDA_DEFAULTS: [(&str, u32); 4] =
    [("pollingInterval", 30), ("cooldownPeriod", 300), ("minReplicaCount", 0), ("maxReplicaCount", 100)];

/// Each row has a list of variables, the forms of `valueFrom` that it supports, and what to do instead.
const VARIABLE_LISTS: [(&str, &[&str], &str); 3] = [
    ("spec.env", &["secretKeyRef", "configMapKeyRef"], "use value, secretKeyRef or configMapKeyRef"),
    ("spec.runtime.container.env", &[], "put the variable in each function's env"),
    ("spec.builder.container.env", &[], "a build can read no secret or config map, so give it a value"),
];

/// The V2 design's flat fields, and where each belongs.
const FLAT_FIELDS: [(&str, &str, &str); 3] = [
    ("runtimeImage", "runtime", "image"),
    ("builderImage", "builder", "image"),
    ("buildCommand", "builder", "command"),
];

fn paths_for<'a>(kind: &'a str, table: &'a [(&str, &str, &str)]) -> impl Iterator<Item = String> + 'a {
    let rows = table.iter().filter(move |(only, ..)| *only == kind || *only == "*");
    rows.flat_map(|(_, parent, fields)| fields.split(' ').map(move |field| format!("{parent}.{field}")))
}

pub(super) fn translate(document: &mut Document, kind: &str, is_fissions: bool, report: &mut Report) -> Option<()> {
    paths_for(kind, &SILENTLY_DROPPED).for_each(|path| drop(document.take(&path)));
    paths_for(kind, &UNSUPPORTED).for_each(|path| ignore(document, &path, report));
    if kind == "Function" {
        normalize_podspec(document, report);
        ignore_stickiness(document, report);
        refuse_brokers_as_destinations(document, report)?;
    }
    if kind == "MessageQueueTrigger" {
        ignore_keda(document, report);
    }
    for (_, parent, supported) in PARTLY_SUPPORTED
        .iter()
        .filter(|(only, ..)| is_fissions && (*only == kind || *only == "*") || *only == "Environment")
    {
        let fields: Vec<_> =
            document.at(parent).and_then(|value| value.as_object()).into_iter().flat_map(Map::keys).cloned().collect();
        for field in fields.iter().filter(|field| !supported.split(' ').any(|known| known == *field)) {
            let value = document.at(parent)?.as_object_mut()?.remove(field);
            warn_unless_default(document, &format!("{parent}.{field}"), value, report);
        }
    }
    VARIABLE_LISTS.into_iter().for_each(|list| ignore_indirect_variables(document, list, report));
    for path in paths_for(kind, &ZERO_MEANS_UNSET).filter(|_| is_fissions) {
        if document.at(&path).is_some_and(|value| *value == 0 || *value == "0" || *value == "0s") {
            document.take(&path);
        }
    }
    if kind == "Environment" {
        nest(document, report)?;
        if is_fissions {
            complete_builder(document);
        }
    }
    drop_empty(&mut document.value);
    Some(())
}

fn ignore(document: &mut Document, path: &str, report: &mut Report) {
    let value = document.take(path);
    warn_unless_default(document, path, value, report);
}

/// Warns of an ignored field, unless its value is a default that asks for nothing. Fission's CLI writes many of those.
fn warn_unless_default(document: &Document, path: &str, value: Option<Value>, report: &mut Report) {
    let names_only_its_container =
        |value: &Value| *value == json!({ "containers": [{ "name": value["containers"][0]["name"] }] });
    let defaults = [json!(false), json!(0), json!("single"), json!("TCP"), json!({ "containers": [{}] })];
    if value.is_some_and(|value| !defaults.contains(&value) && !names_only_its_container(&value)) {
        report.warn(document.place.of(path), format_args!("{path} is not supported, and is ignored"));
    }
}

/// Tidies a function that runs an image. Fission gives it empty references to an environment and a package, and may put
/// its variables and limits on its container.
fn normalize_podspec(document: &mut Document, report: &mut Report) {
    if document.at("spec.package.packageref.name").is_some() {
        return ignore(document, "spec.podspec", report);
    }
    if document.at("spec.podspec").is_none() {
        return;
    }
    if document.at("spec.environment.name").is_none() {
        ["spec.environment", "spec.package"].iter().for_each(|path| drop(document.take(path)));
    }
    for field in ["env", "envFrom", "resources"] {
        if document.value["spec"][field].is_null()
            && let Some(value) = document.take(&format!("spec.podspec.containers.0.{field}"))
        {
            document.value["spec"][field] = value;
        }
    }
}

fn ignore_stickiness(document: &mut Document, report: &mut Report) {
    const PATH: &str = "spec.state.sticky";
    if document.take(PATH).is_some() {
        let message = format_args!("{PATH} is ignored: any instance may get any request, and each sees every write");
        report.warn(document.place.of(PATH), message);
    }
}

/// Dropping such a destination would lose the outcomes that it is there to get.
fn refuse_brokers_as_destinations(document: &mut Document, report: &mut Report) -> Option<()> {
    for outcome in ["onSuccess", "onFailure"] {
        let path = format!("spec.invocation.{outcome}.topic.messageQueueType");
        if let Some(other) = document.take(&path).filter(|queue_type| *queue_type != "statestore") {
            let message = format_args!(
                "a destination cannot be a topic of {other}; use statestore, or a function that publishes to the broker"
            );
            report.fail(document.place.of(&path), message);
            return None;
        }
    }
    Some(())
}

fn ignore_keda(document: &mut Document, report: &mut Report) {
    if document.take("spec.mqtkind").is_some_and(|kind| kind == "keda") {
        let message = "the trigger runs without KEDA: its function gets the headers X-Fission-MQTrigger-*, and its \
                       error topic gets the message itself";
        report.warn(document.place.of("spec.mqtkind"), message);
    }
    for (field, default) in KEDA_DEFAULTS {
        let path = format!("spec.{field}");
        if document.take(&path).is_some_and(|value| value != default && value != 0) {
            let message = format_args!(
                "{path} is for KEDA, and is ignored; metadata.concurrent sets how many messages run at once"
            );
            report.warn(document.place.of(&path), message);
        }
    }
}

fn ignore_indirect_variables(
    document: &mut Document,
    (path, supported, advice): (&str, &[&str], &str),
    report: &mut Report,
) {
    let place = document.place.clone();
    let Some(Value::Array(variables)) = document.at(path) else { return };
    let is_ignored = |variable: &Value| {
        variable.get("valueFrom").is_some_and(|source| supported.iter().all(|form| source.get(form).is_none()))
    };
    for (index, variable) in variables.iter().enumerate().filter(|(_, variable)| is_ignored(variable)) {
        let message = format_args!("this valueFrom is not supported, so {} is not set; {advice}", variable["name"]);
        report.warn(place.of(&format!("{path}.{index}.valueFrom")), message);
    }
    variables.retain(|variable| !is_ignored(variable));
}

fn nest(document: &mut Document, report: &mut Report) -> Option<()> {
    for (flat, section, field) in FLAT_FIELDS {
        let Some(value) = document.take(&format!("spec.{flat}")) else { continue };
        let nested = document.value["spec"].as_object_mut()?.entry(section).or_insert(json!({})).as_object_mut();
        if nested.is_none_or(|nested| nested.insert(field.into(), value).is_some()) {
            report.fail(
                document.place.of(&format!("spec.{flat}")),
                format_args!("spec.{flat} and spec.{section} say the same thing; keep one"),
            );
            return None;
        }
    }
    Some(())
}

/// Applies two of Fission's rules: a builder's command defaults to `build`, and a command with no image is no builder.
fn complete_builder(document: &mut Document) {
    let Some(Value::Object(builder)) = document.at("spec.builder") else { return };
    if builder.keys().all(|field| field == "command" || field == "container") {
        document.take("spec.builder");
    } else {
        builder.entry("command").or_insert("build".into());
    }
}
