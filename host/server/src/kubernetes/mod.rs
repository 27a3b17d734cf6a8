//! `scission internal pod ROLE`: one service in a pod, joined to the others through Kubernetes. The Helm chart
//! writes these command lines; they are not meant for people.

mod build_quota;
mod chart;
mod fair_backends;
mod flags;
mod guest_pods;
mod platform_pods;
mod run;
mod state_store;

pub use flags::Pod;
