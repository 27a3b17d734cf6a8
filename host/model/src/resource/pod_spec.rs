//! The `podspec` of a function that runs its own container image.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::{
        container_image::ContainerImage,
        ports::{INTERNAL_CALL_PORT, PLATFORM_PORT, RUNTIME_PORT},
    },
};

/// The image that a function runs: the part of a Kubernetes PodSpec that is supported.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSpec {
    /// The container to run. The list must have exactly one.
    pub containers: Vec<Container>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<PullSecret>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Container {
    /// A label, which has no effect.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub image: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Requests go to the first port in the list, or to 8888 if the list is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// A label, which has no effect.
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
        if [0, INTERNAL_CALL_PORT, PLATFORM_PORT].contains(&port) {
            return Err(Error::invalid(format_args!(
                "the port (--port) cannot be 0, or {INTERNAL_CALL_PORT} or {PLATFORM_PORT}, which Scission's sidecar uses"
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
