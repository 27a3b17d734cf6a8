//! Wires the services together: all of them in one process, or one in each pod on Kubernetes.
//!
//! The services are written against traits. This crate chooses their implementations, and defines the server's flags.

mod audit;
mod bundles;
mod data_dir;
mod guest_services;
mod kubernetes;
mod listeners;
mod logging;
mod probes;
mod registries;
mod settings;
mod single_process;
mod state;
pub mod yaml;

pub use bundles::builtin_catalog;
pub use data_dir::{Contact, DataDir};
pub use guest_services::precompile;
pub use kubernetes::Pod;
pub use logging::{LogFormat, start_logging};
pub use single_process::{Addresses, Serve, Server};
pub use state::open_state;
