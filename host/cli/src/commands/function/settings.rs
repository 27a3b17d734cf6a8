//! The flags that set how a function runs.

use anyhow::Result;
use clap::Args;
use scission_model::{Function, Name, Variable};

use super::{
    asynchronous::AsyncFlags, image::ScaleFlags, keyspace::KeyspaceFlags, mounts::MountFlags,
    streaming::StreamingFlags, tool::ToolFlags,
};
use crate::commands::common::{Marks, OrNothing, ResourceFlags, key_and_value, value_or_nothing};

/// Names the variables that came from a `.env`, so that one that leaves the file also leaves the function.
const DOTENV_ANNOTATION: &str = "scission.io/dotenv";

#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// The entry point to call, such as FILE.EXPORT in JavaScript
    #[arg(long, visible_alias = "entry")]
    entrypoint: Option<String>,
    /// How to call the entry point, where its form leaves that open, such as lambda; '' removes it
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "NAME")]
    signature: Option<OrNothing<Name>>,
    /// An environment variable to set
    #[arg(long, short, value_parser = key_and_value, value_name = "KEY=VALUE")]
    env_var: Vec<(String, String)>,
    /// The variables that `dev` has read from a `.env`. The flags override them.
    #[arg(skip)]
    pub dotenv: Option<Vec<Variable>>,
    /// An environment variable to remove
    #[arg(long, value_name = "KEY")]
    unset_env_var: Vec<String>,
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
        self.streaming.check()?;
        self.keyspace.check()?;
        self.tool.check()?;
        self.asynchronous.check()
    }

    pub fn apply(&self, Function { metadata, spec, .. }: &mut Function) {
        if let (Some(entry_point), Some(package)) = (&self.entrypoint, &mut spec.package) {
            package.function_name.clone_from(entry_point);
        }
        if let Some(signature) = &self.signature {
            spec.signature.clone_from(signature);
        }
        if let Some(loaded) = &self.dotenv {
            let names: Vec<_> = loaded.iter().map(|variable| variable.name.as_str()).collect();
            let earlier = metadata.annotations.remove(DOTENV_ANNOTATION).unwrap_or_default();
            let gone: Vec<_> = earlier.split(' ').filter(|name| !names.contains(name)).collect();
            spec.env.retain(|variable| !gone.contains(&variable.name.as_str()));
            Variable::set_all(&mut spec.env, loaded.iter().cloned());
            if !names.is_empty() {
                metadata.annotations.insert(DOTENV_ANNOTATION.into(), names.join(" "));
            }
        }
        Variable::set_all(&mut spec.env, self.env_var.iter().cloned().map(|(name, value)| Variable { name, value }));
        spec.env.retain(|variable| !self.unset_env_var.contains(&variable.name));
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
