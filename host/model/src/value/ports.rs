//! The ports and addresses that the platform uses on Kubernetes.

/// The port on which every Scission pod, and the sidecar of a user's container, serves its API and probes.
pub const PLATFORM_PORT: u16 = 8880;
/// The loopback port on which a container can call its namespace's routes and functions.
pub const INTERNAL_CALL_PORT: u16 = 8879;
/// The port on which a container environment listens. It is also the default for a function's own image.
pub const RUNTIME_PORT: u16 = 8888;
/// The variable that tells a function's own image its port.
pub const PORT_VARIABLE: &str = "PORT";

/// Returns the host and port of one of the platform's Kubernetes Services.
pub fn service_authority(name: &str, platform_namespace: &str) -> String {
    format!("scission-{name}.{platform_namespace}.svc:{PLATFORM_PORT}")
}
