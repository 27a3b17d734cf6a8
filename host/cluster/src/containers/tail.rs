//! Reading the end of a container's log, to explain why the container failed.

use std::time::Duration;

use kube::api::LogParams;
use scission_model::{Name, text::head_and_tail};
use tokio::time::timeout;

use crate::{Cluster, labels::USER_CONTAINER, pods::Pod};

const TAIL_LINES: i64 = 40;
const MAX_TAIL_BYTES: usize = 8 * 1024;
const READ_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) fn of_user_container() -> LogParams {
    LogParams { container: Some(USER_CONTAINER.into()), ..LogParams::default() }
}

/// Returns the last lines that the user's container printed. If it has printed none, its previous run is read.
pub(super) async fn tail(cluster: &Cluster, namespace: &Name, pod: &Pod) -> String {
    for previous in [false, true] {
        let parameters =
            LogParams { previous, tail_lines: Some(TAIL_LINES), limit_bytes: Some(1 << 20), ..of_user_container() };
        if let Ok(Ok(text)) = timeout(READ_TIMEOUT, cluster.pods_in(namespace).logs(&pod.name, &parameters)).await
            && !text.is_empty()
        {
            return head_and_tail(&text, MAX_TAIL_BYTES).into();
        }
    }
    String::new()
}
