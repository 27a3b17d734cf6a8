//! The flags that set how a function runs.

use anyhow::Result;
use clap::Args;
use scission_model::{Function, Name};

use super::{
    asynchronous::AsyncFlags, image::ScaleFlags, keyspace::KeyspaceFlags, mounts::MountFlags,
    streaming::StreamingFlags, tool::ToolFlags, variables::VariableFlags,
};
use crate::commands::common::{Marks, OrNothing, ResourceFlags, value_or_nothing};

#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// The entry point to call, such as FILE.EXPORT in JavaScript
    #[arg(long, visible_alias = "entry")]
    entrypoint: Option<String>,
    /// How to call the entry point, where its form leaves that open, such as lambda; '' removes it
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "NAME")]
    signature: Option<OrNothing<Name>>,
    /// The hosts that the function may connect to; this replaces the list, and '' empties it
    #[arg(long, value_delimiter = ',', value_name = "HOST[:PORT]")]
    allow_host: Vec<String>,
    #[command(flatten)]
    resources: ResourceFlags,
    /// The timeout of each request [default: 60]
    #[arg(long, visible_alias = "ft", value_name = "SECONDS")]
    fntimeout: Option<u32>,
    /// How long an unused instance is kept [default: 120]
    #[arg(long, value_name = "SECONDS")]
    idletimeout: Option<u32>,
    /// The maximum number of concurrent requests [default: 500]
    #[arg(long, visible_alias = "con", value_name = "REQUESTS")]
    concurrency: Option<u32>,
    /// How many requests one instance serves at once; '' restores the default [default: 100 for a program that listens,
    /// and otherwise 1]
    #[arg(long, value_parser = value_or_nothing::<u32>, value_name = "REQUESTS")]
    requests_per_instance: Option<OrNothing<u32>>,
    /// Give every request a fresh instance; --onceonly=false undoes it
    #[arg(long, visible_alias = "yolo", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    onceonly: Option<bool>,
    /// Have every instance load the code itself, and not start from a snapshot; --no-snapshot=false undoes it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    no_snapshot: Option<bool>,
    #[command(flatten)]
    pub marks: Marks,
    #[command(flatten)]
    pub variables: VariableFlags,
    #[command(flatten)]
    mounts: MountFlags,
    #[command(flatten)]
    streaming: StreamingFlags,
    #[command(flatten)]
    keyspace: KeyspaceFlags,
    #[command(flatten)]
    asynchronous: AsyncFlags,
    #[command(flatten)]
    tool: ToolFlags,
    #[command(flatten)]
    scale: ScaleFlags,
}

impl Settings {
    /// Refuses flags that contradict each other.
    pub fn check(&self) -> Result<()> {
        self.variables.check()?;
        self.streaming.check()?;
        self.keyspace.check()?;
        self.tool.check()?;
        self.asynchronous.check()
    }

    pub fn apply(&self, function: &mut Function) {
        self.variables.apply(function);
        let Function { metadata, spec, .. } = function;
        if let (Some(entry_point), Some(package)) = (&self.entrypoint, &mut spec.package) {
            package.function_name.clone_from(entry_point);
        }
        if let Some(signature) = &self.signature {
            spec.signature.clone_from(signature);
        }
        if !self.allow_host.is_empty() {
            spec.allowed_hosts = self.allow_host.iter().filter(|host| !host.is_empty()).cloned().collect();
        }
        self.resources.apply(&mut spec.resources);
        spec.function_timeout = self.fntimeout.or(spec.function_timeout);
        spec.idletimeout = self.idletimeout.or(spec.idletimeout);
        spec.concurrency = self.concurrency.or(spec.concurrency);
        spec.requests_per_instance = self.requests_per_instance.unwrap_or(spec.requests_per_instance);
        spec.once_only = self.onceonly.unwrap_or(spec.once_only);
        spec.no_snapshot = self.no_snapshot.unwrap_or(spec.no_snapshot);
        self.mounts.apply(spec);
        self.streaming.apply(&mut spec.streaming);
        self.keyspace.apply(&mut spec.state);
        self.asynchronous.apply(&mut spec.invocation);
        self.tool.apply(&mut spec.tool);
        self.scale.apply(spec);
        self.marks.apply(metadata);
    }
}
