//! The Kubernetes implementations of the traits between services. The services' logic is the same as in one
//! process; this crate finds their pods, keeps those pods running, and carries calls to them.

mod access;
mod backends;
mod builders;
mod cluster;
mod configuration;
mod containers;
mod events;
mod installation;
mod kubeconfig;
mod labels;
mod lease;
mod listeners;
mod mounts;
mod payload;
mod pods;
mod pools;
mod role;
mod route_keys;
mod routers;
mod stateless;
mod workers;
mod workloads;

pub use access::{ClusterAccess, keep_client_accounts};
pub use backends::RemoteBackends;
pub use builders::{BuilderPods, ByKind};
pub use cluster::Cluster;
pub use configuration::configuration_routes;
pub use containers::{ContainerLogs, Containers};
pub use events::report_events;
pub use installation::ClusterInstallation;
pub use kubeconfig::Kubeconfig;
pub use lease::Leadership;
pub use pods::Pods;
pub use pools::{PoolSettings, Pools, wake_routes};
pub use role::Role;
pub use route_keys::{RemoteKeys, key_hash_routes};
pub use routers::RouterPods;
pub use stateless::start_refusing_triggers;
pub use workers::WorkerPods;
pub use workloads::Workloads;
