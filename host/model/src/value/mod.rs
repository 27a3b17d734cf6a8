//! The small values that resources are made of, such as names, digests and amounts, and their parsing.

pub(crate) mod archive;
pub(crate) mod container_image;
pub(crate) mod diagnostic;
pub(crate) mod digest;
pub(crate) mod format;
pub(crate) mod method;
pub(crate) mod name;
pub(crate) mod period;
pub(crate) mod ports;
pub(crate) mod quantity;
pub(crate) mod schedule;
pub(crate) mod strict;
pub(crate) mod template;
pub(crate) mod topic;
pub(crate) mod variable;
