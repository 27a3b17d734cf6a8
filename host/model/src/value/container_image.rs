//! The image and settings of a user's container.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::{digest::Digest, name::Key, ports::RUNTIME_PORT, quantity::Resources, variable::Variable},
};

const MAX_REFERENCE_BYTES: usize = 512;

/// The image and all the settings with which a user's container starts.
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

    /// Returns the key of the environment's pods that run exactly this container. The key includes a digest of the
    /// settings, so a pod with other settings is never mistaken for one of these.
    pub fn group(&self, environment: &Key) -> Result<Key> {
        Ok(environment.sibling(&environment.name.with_suffix(&Digest::of_value(self)?.short())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
