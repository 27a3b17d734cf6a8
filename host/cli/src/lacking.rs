//! Fission's commands and flags that Scission lacks. The error names each one, and says what to do instead.

use clap::error::{ContextKind, ContextValue};

/// Each entry has the spellings, separated by spaces, and the advice.
const LACKING: [(&str, &str); 19] = [
    ("mqtrigger mqt messagequeue", "have a consumer call the function's route"),
    ("watch w", "have a controller call the function's route"),
    ("canary canary-config", "split a route with --function and --weight, and change the weights yourself"),
    ("archive ar", "see the storage API in docs/api.md"),
    (
        "pods impact --pod --all-pods",
        "functions share their pods; see `function describe`, and `function log` reads every pod's log",
    ),
    ("wait", "create and update wait by themselves, and so does `spec apply --wait`"),
    ("run-local runl", "use `scission dev`"),
    ("publish gc-versions", "each change is a revision, and three are kept; see `function versions`"),
    ("tools dlq state", "there is no counterpart"),
    (
        "--createingress --ingressrule --ingressannotation --ingresstls",
        "the chart has one Ingress for all routes; use --host",
    ),
    ("--externalnetwork", "give each function --allow-host"),
    ("--graceperiod --period", "a pod always has a minute to finish its requests"),
    ("--retainpods", "use --idletimeout, or for a container --minscale"),
    ("--targetcpu", "containers scale by --requestsperpod"),
    ("--insecure", "a URL needs no checksum; the CLI fetches it"),
    ("--oci", "give files or a URL"),
    ("--validation", "specs are always validated"),
    ("--commitlabel", "put the label in the specs"),
    ("--fnNamespace --envNamespace --pkgNamespace --triggerNamespace", "use --namespace"),
];

/// Returns a better message than clap's, if clap refused a command or flag that only Fission has.
pub fn explain(error: &clap::Error) -> Option<String> {
    let refused =
        [ContextKind::InvalidArg, ContextKind::InvalidSubcommand].into_iter().find_map(|kind| error.get(kind));
    let Some(ContextValue::String(word)) = refused else { return None };
    let (_, advice) = LACKING.iter().find(|(words, _)| words.split(' ').any(|lacking| lacking == word))?;
    Some(format!("error: Scission does not have Fission's `{word}`: {advice}"))
}
