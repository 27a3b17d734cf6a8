//! The flags of functions that run as containers.

use anyhow::{Context, Result};
use clap::Args;
use scission_model::{Container, Executor, FunctionSpec, Name, PodSpec, Port, PullSecret};

#[derive(Clone)]
struct Words(Vec<String>);

fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is not closed")
}

#[derive(Args, Default)]
#[command(next_help_heading = "Image (containers need Kubernetes)")]
pub struct ImageFlags {
    /// An image to run instead of code: a container image that serves HTTP, or oci://… for a WebAssembly artifact
    #[arg(long, conflicts_with_all = ["code", "source_files", "sourcearchive", "deployment_package", "deployarchive", "pkg", "env", "buildcmd", "entrypoint"])]
    pub image: Option<String>,
    /// The port that the container listens on, which it gets as $PORT [default: 8888]
    #[arg(long)]
    port: Option<u16>,
    /// A command that replaces the image's entry point; quotes keep words together
    #[arg(long, value_parser = words, allow_hyphen_values = true, value_name = "WORDS")]
    command: Option<Words>,
    /// Arguments that replace the image's own
    #[arg(long, value_parser = words, allow_hyphen_values = true, value_name = "WORDS")]
    args: Option<Words>,
    /// The Secret with which the image is pulled; '' removes it
    #[arg(long, value_name = "NAME")]
    imagepullsecret: Option<String>,
}

impl ImageFlags {
    pub fn is_given(&self) -> bool {
        self.image.is_some()
            || self.port.is_some()
            || self.command.is_some()
            || self.args.is_some()
            || self.imagepullsecret.is_some()
    }

    /// Makes a default name from the image's last path segment, without its tag or digest.
    pub fn name(&self) -> Option<Result<Name>> {
        let stem = self.image.as_ref()?.rsplit('/').next()?.split([':', '@']).next()?;
        Some(Name::derive(stem).with_context(|| format!("cannot make a name from {stem:?}; give one with --name")))
    }

    pub fn apply(&self, spec: &mut FunctionSpec) {
        let pod = spec
            .podspec
            .get_or_insert_with(|| PodSpec { containers: vec![Container::default()], ..PodSpec::default() });
        if let Some(name) = &self.imagepullsecret {
            pod.image_pull_secrets = Vec::from_iter((!name.is_empty()).then(|| PullSecret { name: name.clone() }));
        }
        let Some(container) = pod.containers.first_mut() else { return };
        self.image.iter().for_each(|image| container.image.clone_from(image));
        self.command.iter().for_each(|words| container.command.clone_from(&words.0));
        self.args.iter().for_each(|words| container.args.clone_from(&words.0));
        if let Some(container_port) = self.port {
            container.ports = vec![Port { container_port, ..Port::default() }];
        }
    }
}

fn executor(text: &str) -> Result<Executor, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "write poolmgr, newdeploy or container")
}

#[derive(Args, Default)]
#[command(next_help_heading = "Scaling of containers (WASI functions ignore these)")]
pub struct ScaleFlags {
    /// The minimum number of pods, kept even when idle [default: 0]
    #[arg(long, value_name = "PODS")]
    minscale: Option<u16>,
    /// The maximum number of pods [default: 10]
    #[arg(long, value_name = "PODS")]
    maxscale: Option<u16>,
    /// How many concurrent requests each pod takes before another pod is added [default: 10]
    #[arg(long, visible_alias = "rpp", value_name = "REQUESTS")]
    requestsperpod: Option<u32>,
    /// How long a pod may take to start, listen and load [default: 120]
    #[arg(long, visible_alias = "st", value_name = "SECONDS")]
    specializationtimeout: Option<u32>,
    /// The executor: poolmgr, newdeploy or container; newdeploy never takes a pod from the environment's pool [default:
    /// poolmgr]
    #[arg(long, value_parser = executor, value_name = "TYPE")]
    executortype: Option<Executor>,
}

impl ScaleFlags {
    pub fn apply(&self, spec: &mut FunctionSpec) {
        spec.requests_per_pod = self.requestsperpod.or(spec.requests_per_pod);
        let scale = &mut spec.invoke_strategy.execution_strategy;
        scale.min_scale = self.minscale.or(scale.min_scale);
        scale.max_scale = self.maxscale.or(scale.max_scale);
        scale.specialization_timeout = self.specializationtimeout.or(scale.specialization_timeout);
        scale.executor_type = self.executortype.or(scale.executor_type);
    }
}
