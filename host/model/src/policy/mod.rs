//! The rules for what a guest or a namespace may use, reach and reveal.

pub(crate) mod broker;
pub(crate) mod broker_settings;
pub(crate) mod broker_url;
pub(crate) mod caller;
pub(crate) mod container;
pub(crate) mod egress;
pub(crate) mod internal;
pub(crate) mod limits;
pub(crate) mod mask;
pub(crate) mod registry;
pub(crate) mod registry_links;
