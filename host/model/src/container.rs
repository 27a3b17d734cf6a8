//! Code that runs as a container, and where that is allowed. Unlike WASI, a container is confined
//! only by the cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Error, ErrorKind, Key, Name, Resources, Result, Variable};

/// Where every pod of ours serves its API and probes, the sidecar beside a container too.
pub const PLATFORM_PORT: u16 = 8880;

/// Where one of the platform's Services is.
pub fn service_authority(name: &str, platform_namespace: &str) -> String {
    format!("scission-{name}.{platform_namespace}.svc:{PLATFORM_PORT}")
}
/// Where a container reaches its namespace's routes and functions, on loopback.
pub const NEIGHBOURS_PORT: u16 = 8879;
/// Where a container environment listens, and a function's image unless it names a port.
pub const RUNTIME_PORT: u16 = 8888;
const MAX_REFERENCE_BYTES: usize = 512;

/// The image that a function runs: the part of a Kubernetes PodSpec that is supported.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSpec {
    /// Exactly one.
    pub containers: Vec<Container>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<PullSecret>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Container {
    /// Only a label.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub image: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Requests go to the first, or to 8888.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// Only a label.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub container_port: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullSecret {
    pub name: String,
}

impl PodSpec {
    pub fn resolve(&self) -> Result<ContainerImage> {
        let [container] = &self.containers[..] else {
            return Err(Error::invalid("podspec.containers must hold exactly one container"));
        };
        let port = container.ports.first().map_or(RUNTIME_PORT, |port| port.container_port);
        if [0, NEIGHBOURS_PORT, PLATFORM_PORT].contains(&port) {
            return Err(Error::invalid(format_args!(
                "the port (--port) cannot be 0, or {NEIGHBOURS_PORT} or {PLATFORM_PORT}, which Scission's sidecar uses"
            )));
        }
        Ok(ContainerImage {
            port,
            command: container.command.clone(),
            args: container.args.clone(),
            pull_secrets: self.image_pull_secrets.iter().map(|secret| secret.name.clone()).collect(),
            ..ContainerImage::named(&container.image)?
        })
    }
}

/// All that decides what a user's container is when it starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerImage {
    pub image: String,
    pub port: u16,
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub variables: Vec<Variable>,
    pub resources: Resources,
    pub pull_secrets: Vec<String>,
}

impl ContainerImage {
    pub(crate) fn named(image: &str) -> Result<Self> {
        let is_reference = image.len() <= MAX_REFERENCE_BYTES
            && image.starts_with(|first: char| first.is_ascii_alphanumeric())
            && image.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte))
            && !image.contains("//");
        if !is_reference {
            return Err(Error::invalid(format_args!(
                "{image:?} is not the name of an image; write one such as registry.example/team/app:1.0"
            )));
        }
        Ok(Self {
            image: image.into(),
            port: RUNTIME_PORT,
            command: Vec::new(),
            args: Vec::new(),
            variables: Vec::new(),
            resources: Resources::default(),
            pull_secrets: Vec::new(),
        })
    }

    /// Names an environment's pods of exactly this container, so that none of another is taken for one.
    pub fn group(&self, environment: &Key) -> Result<Key> {
        Ok(environment.sibling(&environment.name.with_suffix(&Digest::of_value(self)?.short())))
    }
}

#[derive(Debug, Clone, Default)]
pub enum ContainerPolicy {
    #[default]
    SingleProcess,
    Cluster {
        by_default: bool,
        /// The namespaces for which the opposite holds.
        except: Vec<Name>,
    },
}

impl ContainerPolicy {
    pub fn check(&self, namespace: &Name, container: &ContainerImage) -> Result<()> {
        let image = &container.image;
        match self {
            Self::SingleProcess => Err(Error::invalid(format_args!(
                "{image:?} would run as a container, and containers need Kubernetes; one process runs only the built-in environments, .wasm files and bundles"
            ))),
            Self::Cluster { by_default, except } if *by_default == except.contains(namespace) => Err(Error::new(
                ErrorKind::Forbidden,
                format_args!(
                    "{image:?} would run as a container, and containers are switched off in namespace {namespace}; the operator sets this with the chart's `containers` values"
                ),
            )),
            Self::Cluster { .. } => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_listed_namespaces_get_the_opposite_of_the_default() {
        let ([listed, other], image) =
            (["a", "b"].map(|name| name.parse::<Name>().unwrap()), ContainerImage::named("x"));
        for by_default in [true, false] {
            let policy = ContainerPolicy::Cluster { by_default, except: vec![listed.clone()] };
            let allows = |namespace| policy.check(namespace, image.as_ref().unwrap()).is_ok();
            assert_eq!((allows(&listed), allows(&other)), (!by_default, by_default));
        }
    }

    #[test]
    fn only_an_images_name_is_taken_for_one() {
        for image in ["app", "r.example:5000/team/app:1.0", "app@sha256:ab"] {
            assert!(ContainerImage::named(image).is_ok(), "{image}");
        }
        for image in ["", "./app", "my app", "app\n", "https://r.example/app", "$(x)"] {
            assert!(ContainerImage::named(image).is_err(), "{image}");
        }
    }
}
