//! The kinds of pod that the platform watches.

use crate::labels::{ENVIRONMENT_LABEL, GROUP_LABEL, ROLE_LABEL};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Worker,
    Builder,
    Router,
    /// A pod that waits in a container environment's pool and has no function yet.
    Spare,
    /// A container that runs one revision.
    Container,
    ContainerBuilder,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Builder => "builder",
            Self::Router => "router",
            Self::Spare => "spare",
            Self::Container => "function",
            Self::ContainerBuilder => "container-builder",
        }
    }

    /// Returns the label whose value says which group a pod of this role belongs to.
    pub(crate) fn group_label(self) -> &'static str {
        match self {
            Self::Worker | Self::Builder => ENVIRONMENT_LABEL,
            Self::Router => ROLE_LABEL,
            Self::Spare | Self::Container | Self::ContainerBuilder => GROUP_LABEL,
        }
    }
}
