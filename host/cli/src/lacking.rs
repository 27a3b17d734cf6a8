//! Fission's commands and flags that Scission lacks. The error names each one, and says what to do instead.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue};
use scission_model::QueueType;

/// Each entry has the spellings, separated by spaces, and the advice. A final `*` matches any ending, and a spelling
/// written as `COMMAND/WORD` counts only after that command.
const LACKING: &[(&str, &str)] = &[
    ("watch w", "have a controller call the function's route"),
    ("archive ar", "see the storage API in docs/api.md"),
    (
        "pods pod po impact --pod --all-pods --pod-namespace",
        "functions share their pods; see `function describe`, and `function log` reads every pod's log",
    ),
    ("wait", "create and update wait by themselves, and so does `spec apply --wait`"),
    ("run-local runl", "use `scission dev`"),
    (
        "publish gc-versions alias --versioning --retain-versions",
        "each change is a revision, and three are kept; see `function versions`",
    ),
    ("workflow", "there is no counterpart"),
    ("--state-sticky-*", "leave it out; every instance sees every write to a keyspace"),
    (
        "--pollinginterval --cooldownperiod --minreplicacount --maxreplicacount",
        "a trigger has no pods for KEDA to scale; set how many messages run at once with --metadata concurrent=N",
    ),
    ("--mqtkind", "leave it out; every --mqtype works without KEDA"),
    ("version", "use `scission --version`"),
    ("support --pre", "use `scission check`"),
    ("tenant", "a namespace needs no setting up; choose one with --namespace"),
    ("--server", "set SCISSION_SERVER and SCISSION_TOKEN"),
    (
        "token/--username token/--password token/--authuri",
        "routes have no login; guard one with --auth-keys or --jwt-issuer",
    ),
    ("--dbtype", "leave it out; the log is read from the workers"),
    ("--trace-id --level", "use --request-id, or filter the output"),
    (
        "update/--spec update/--dry update-container/--spec updatec/--spec",
        "edit the spec's file, or delete it and run `create --spec` again; then run `spec apply`",
    ),
    ("destroy/--force", "it deletes what the specs own in the namespaces that they name; add another with --namespace"),
    (
        "spec/--all-namespaces spec/-A specs/--all-namespaces specs/-A",
        "it lists what the specs own in the namespaces that they name; add another with --namespace",
    ),
    ("list/--deployid list/--id", "name the specs that have this id with --specdir"),
    (
        "--createingress --ingressrule --ingressannotation --ingresstls --route-* --gateway",
        "the chart has one Ingress for all routes; use --host",
    ),
    ("--externalnetwork", "give each function --allow-host"),
    ("--graceperiod --period", "leave it out; a pod always has a minute to finish its requests"),
    ("--retainpods --provisioned-*", "use --idletimeout, or for a container --minscale"),
    ("--targetcpu", "containers scale by --requestsperpod"),
    ("--insecure", "leave it out; a URL needs no checksum; the CLI fetches it"),
    ("--oci", "give files or a URL"),
    ("--validation", "leave it out; specs are always validated"),
    ("--commitlabel", "put the label in the specs"),
    (
        "--fnNamespace --envNamespace --pkgNamespace --triggerNamespace --fns --envns --pkgns --triggerns",
        "use --namespace",
    ),
];

/// Returns a better message than clap's, if clap refused a command or flag that only Fission has.
pub fn explain(error: &clap::Error, line: &[OsString]) -> Option<String> {
    let refused =
        [ContextKind::InvalidArg, ContextKind::InvalidSubcommand].into_iter().find_map(|kind| error.get(kind));
    let Some(ContextValue::String(word)) = refused else { return None };
    let is_match = |spelling: &str| match (spelling.split_once('/'), spelling.strip_suffix('*')) {
        (Some((command, lacking)), _) => lacking == word && line.iter().any(|given| given == command),
        (None, Some(start)) => word.starts_with(start),
        (None, None) => spelling == word,
    };
    let (_, advice) = LACKING.iter().find(|(spellings, _)| spellings.split(' ').any(is_match))?;
    Some(format!("error: Scission does not have Fission's `{word}`: {advice}"))
}

/// Parses a type of message queue. The error is for Fission's other types, such as kafka, and for misspellings.
pub fn queue_type(text: &str) -> Result<QueueType, String> {
    serde_json::from_value(text.into()).map_err(|_| {
        format!(
            "Scission has no message queue of type {text:?}: use statestore (built in), nats-jetstream or rabbitmq, \
             or have a consumer call the function's route"
        )
    })
}
