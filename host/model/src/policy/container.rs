//! Where containers are allowed. Unlike a WASI function, a container is confined only by the cluster.

use crate::{
    error::{Error, ErrorKind, Result},
    value::{container_image::ContainerImage, name::Name},
};

#[derive(Debug, Clone, Default)]
pub enum ContainerPolicy {
    #[default]
    SingleProcess,
    Cluster {
        by_default: bool,
        /// The namespaces that get the opposite of `by_default`.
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
}
