//! Flags and verbs that are the same for every kind.

use std::{path::Path, str::FromStr, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::SignedDuration;
use scission_model::{ErrorKind, InvocationMode, Metadata, Name, Object, Quantity, Resources, Spec, wire::List};
use scission_server::yaml;
use serde::Serialize;

use crate::{
    api::Api,
    output::{self, Format, FormatFlag},
};

/// How a kind of resource is shown in `get` and `list`.
pub trait Shown: Spec {
    /// How many of the fields a table has without `-o wide`.
    const NARROW: usize;
    const HEADINGS: &[&str];

    fn fields(object: &Object<Self>) -> Vec<String>;
}

#[derive(Args)]
pub struct Get {
    /// The resource's name
    #[arg(long)]
    pub name: Name,
    #[command(flatten)]
    pub format: FormatFlag,
}

impl Get {
    /// Prints the object. Returns true if it was printed as a table, to which the caller may add, and false for JSON or
    /// YAML.
    pub fn print<S: Shown>(&self, object: &Object<S>) -> Result<bool> {
        if self.format.print(object)? {
            return Ok(false);
        }
        let fields = S::HEADINGS.iter().zip(S::fields(object)).filter(|(_, value)| !value.is_empty());
        let rows = [(&"Name", object.name().to_string())].into_iter().chain(fields);
        output::table(&rows.map(|(heading, value)| vec![format!("{heading}:"), value]).collect::<Vec<_>>())
            .map(|()| true)
    }
}

#[derive(Args)]
pub struct Listing {
    /// List across all namespaces
    #[arg(long, short = 'A')]
    pub all_namespaces: bool,
    #[command(flatten)]
    format: FormatFlag,
}

impl Listing {
    pub fn print<S: Shown>(&self, items: &[Object<S>]) -> Result<()> {
        if self.format.print(&List::whole(items.iter().collect()))? {
            return Ok(());
        }
        let columns = if self.format.output == Some(Format::Wide) { S::HEADINGS.len() } else { S::NARROW };
        let row = |namespace: &str, name: &str, fields: Vec<String>| {
            let start = self.all_namespaces.then(|| namespace.to_owned()).into_iter().chain([name.to_owned()]);
            start.chain(fields.into_iter().take(columns)).collect()
        };
        let headings = row(
            "NAMESPACE",
            "NAME",
            S::HEADINGS.iter().map(|heading| heading.to_uppercase().replace(' ', "-")).collect(),
        );
        let rows = items.iter().map(|item| row(item.namespace(), item.name(), S::fields(item)));
        output::table(&[headings].into_iter().chain(rows).collect::<Vec<_>>())
    }
}

#[derive(Args)]
pub struct Deleting {
    /// Succeed even if there is nothing to delete
    #[arg(long)]
    ignorenotfound: bool,
}

impl Deleting {
    pub async fn delete<S: Spec>(&self, api: &Api, name: &Name, force: bool) -> Result<()> {
        match api.delete::<S>(name, force).await {
            Ok(()) => announce::<S>(name, "deleted"),
            Err(error) if error.kind == ErrorKind::NotFound && self.ignorenotfound => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn announce<S: Spec>(name: &Name, outcome: &str) -> Result<()> {
    output::line(format_args!("{} '{name}' {outcome}", S::NOUN))
}

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write KEY=VALUE")
}

/// The alias keeps clap from taking the flag's value to be optional.
pub type OrNothing<T> = Option<T>;

pub fn value_or_nothing<T: FromStr>(text: &str) -> Result<OrNothing<T>, T::Err> {
    Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose()
}

/// As in Fission, an empty mode is the default one.
pub fn invocation_mode(text: &str) -> Result<InvocationMode, &'static str> {
    match text {
        "" | "sync" => Ok(InvocationMode::Sync),
        "async" => Ok(InvocationMode::Async),
        _ => Err("write sync or async"),
    }
}

/// Returns the word by which specs and the API name a variant of an enum.
pub fn spelling(variant: &impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|word| word.as_str().map(Into::into)).unwrap_or_default()
}

/// Returns the bytes of `file`, which may be `-` for stdin, or else those of `text`. `what` names them in an error.
pub fn text_or_file(text: Option<String>, file: Option<&Path>, max_bytes: usize, what: &str) -> Result<Vec<u8>> {
    let bytes = match file {
        Some(path) => {
            yaml::read_up_to(path, max_bytes as u64 + 1).with_context(|| format!("cannot read {}", path.display()))?
        }
        None => text.unwrap_or_default().into_bytes(),
    };
    ensure!(
        bytes.len() <= max_bytes,
        "{what} may have at most {} MiB; split it, or keep it elsewhere",
        max_bytes >> 20
    );
    Ok(bytes)
}

#[derive(Args, Default)]
pub struct Marks {
    /// Labels to set, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = key_and_value, value_name = "KEY=VALUE")]
    labels: Vec<(String, String)>,
    /// An annotation to set
    #[arg(long, value_parser = key_and_value, value_name = "KEY=VALUE")]
    pub annotation: Vec<(String, String)>,
}

impl Marks {
    pub fn apply(&self, metadata: &mut Metadata) {
        metadata.labels.extend(self.labels.iter().cloned());
        metadata.annotations.extend(self.annotation.iter().cloned());
    }
}

#[derive(Args, Default)]
pub struct ResourceFlags {
    /// The memory limit of each instance [default: 128]
    #[arg(long, value_name = "MIB")]
    maxmemory: Option<u64>,
    /// The CPU limit of all instances together; 0 removes the limit [default: no limit]
    #[arg(long, value_name = "MILLICORES")]
    maxcpu: Option<u64>,
    /// The memory reserved for each container; 0 removes the reservation
    #[arg(long, value_name = "MIB")]
    minmemory: Option<u64>,
    /// The CPU reserved for each container; 0 removes the reservation
    #[arg(long, value_name = "MILLICORES")]
    mincpu: Option<u64>,
}

impl ResourceFlags {
    pub fn apply(&self, resources: &mut Resources) {
        if let Some(mebibytes) = self.maxmemory {
            resources.limits.memory = Some(Quantity::mebibytes(mebibytes));
        }
        if let Some(millicores) = self.maxcpu {
            resources.limits.cpu = (millicores > 0).then(|| Quantity::millicores(millicores));
        }
        if let Some(mebibytes) = self.minmemory {
            resources.requests.memory = (mebibytes > 0).then(|| Quantity::mebibytes(mebibytes));
        }
        if let Some(millicores) = self.mincpu {
            resources.requests.cpu = (millicores > 0).then(|| Quantity::millicores(millicores));
        }
    }
}

pub fn describe_resources(resources: &Resources) -> String {
    let memory = resources.memory_bytes().ok().flatten().map(|bytes| format!("{} MiB", bytes / scission_model::MIB));
    let cpu = resources.millicores().ok().flatten().map(|millicores| format!("{millicores} millicores"));
    memory.into_iter().chain(cpu).collect::<Vec<_>>().join(", ")
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().map(Duration::from_secs);
    let parsed = seconds.or_else(|| text.parse::<SignedDuration>().ok()?.try_into().ok());
    parsed.ok_or_else(|| "write a duration such as 30s, 10m or 1h".into())
}

pub fn unique_name(stem: &Name) -> Name {
    stem.with_suffix(&format!("{:08x}", fastrand::u32(..)))
}
