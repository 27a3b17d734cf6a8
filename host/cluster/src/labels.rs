//! The labels, annotations and names that the platform puts on Kubernetes objects.

pub(crate) const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "scission");
pub(crate) const ROLE_LABEL: &str = "scission.io/role";
pub(crate) const ENVIRONMENT_LABEL: &str = "scission.io/environment";
/// Groups container pods. The value is the revision's name, or the environment's name with a digest of its container.
pub(crate) const GROUP_LABEL: &str = "scission.io/group";
pub(crate) const FUNCTION_LABEL: &str = "scission.io/function";
/// Marks a pod whose sidecar has loaded its function. The value is the pod's restart count at that time.
pub(crate) const ASSIGNED_ANNOTATION: &str = "scission.io/assigned";
/// Holds the content of the state token's file, for a container that has state.
pub(crate) const STATE_TOKEN_ANNOTATION: &str = "scission.io/state-token";
/// When a ReplicaSet shrinks, it removes the pod with the lowest cost first.
pub(crate) const DELETION_COST_ANNOTATION: &str = "controller.kubernetes.io/pod-deletion-cost";
/// The name of the user's container, in a pod that has one.
pub(crate) const USER_CONTAINER: &str = "user";
/// Lists the functions that are placed on a worker. The list is kept on the worker's pod, so that routers learn it
/// from their watch and it is deleted with the pod.
pub(crate) const FUNCTIONS_ANNOTATION: &str = "scission.io/functions";
