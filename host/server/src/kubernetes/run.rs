//! The life of a pod: it starts its role's service, serves until a signal arrives, and then drains.

use std::time::Duration;

use anyhow::{Result, bail};
use prometheus_client::registry::Registry;
use scission_cluster::{Cluster, Leadership};
use scission_model::{INTERNAL_CALL_PORT, PLATFORM_PORT};
use scission_worker::container::{AGENT_ADDRESS, agent_routes};

use super::{
    chart::variable,
    flags::{Pod, PodRole},
    guest_pods,
    platform_pods::Service,
};
use crate::{
    listeners::{Running, listen, listen_everywhere},
    logging::start_logging,
};

/// Kubernetes goes on sending requests for a moment after it has told a pod to stop.
const LINGER: Duration = Duration::from_secs(3);
/// This equals a function's default timeout, and is within the pod's grace period.
const WIND_DOWN_TIMEOUT: Duration = Duration::from_secs(60);

impl Pod {
    /// Serves until a signal arrives. Fails if this replica was the leader and loses its Lease.
    pub async fn run(self, verbosity: u8) -> Result<()> {
        start_logging("info", self.log_format, verbosity);
        let (mut running, metrics) = (Running::new()?, Registry::with_prefix("scission"));
        match self.role {
            PodRole::Worker | PodRole::Builder => {
                let port = listen_everywhere(PLATFORM_PORT).await?;
                let routes = guest_pods::routes(&self, &mut running, metrics).await?;
                running.serve(port, routes);
            }
            PodRole::BuildFetcher => {
                running
                    .serve(listen_everywhere(PLATFORM_PORT).await?, guest_pods::build_fetcher_routes(&self, metrics)?);
            }
            PodRole::BuildAgent => running.serve(listen(AGENT_ADDRESS).await?, agent_routes()),
            PodRole::Sidecar => {
                let (sidecar, routes, neighbours) = guest_pods::sidecar(&self, metrics)?;
                running.serve(listen(&format!("127.0.0.1:{INTERNAL_CALL_PORT}")).await?, neighbours);
                running.serve(listen_everywhere(PLATFORM_PORT).await?, routes);
                // An upgraded WebSocket is no longer a request, so the listeners' own drain would not wait for it.
                serve_until_stopped(running, sidecar.drained()).await;
                return Ok(());
            }
            _ => return self.run_in_platform(running, metrics).await,
        }
        serve_until_stopped(running, linger()).await;
        Ok(())
    }

    /// Runs one of the platform's own roles, which have access to Kubernetes and may elect a leader.
    async fn run_in_platform(&self, mut running: Running, metrics: Registry) -> Result<()> {
        let cluster = Cluster::join(&variable("SCISSION_PLATFORM_TOKEN")?).await?;
        let Service { routes, leader, wind_down } = self.platform_service(&cluster, &mut running, metrics).await?;
        running.serve(listen_everywhere(PLATFORM_PORT).await?, routes);

        let mut leadership = leader.map(|(name, lead)| (Leadership::new(&cluster, name), Some(lead)));
        let lead = async {
            match &mut leadership {
                Some((leadership, lead)) => leadership.hold(|| lead.take().into_iter().for_each(|lead| lead())).await,
                None => std::future::pending().await,
            }
        };
        let before_drain = async move {
            let finish = async move {
                if let Some(work) = wind_down {
                    let _ = tokio::time::timeout(WIND_DOWN_TIMEOUT, work).await;
                }
            };
            tokio::join!(linger(), finish);
        };
        tokio::select! {
            () = lead => bail!("the Lease was lost, so another replica may be leading"),
            () = serve_until_stopped(running, before_drain) => {}
        }
        if let Some((leadership, _)) = leadership {
            leadership.release().await;
        }
        Ok(())
    }
}

/// Waits for a signal, keeps serving until `before_drain` is done, and then drains the listeners.
async fn serve_until_stopped(mut running: Running, before_drain: impl Future<Output = ()>) {
    running.interrupted().await;
    before_drain.await;
    running.drain().await;
}

/// Unlike a bare `sleep`, this starts to count only when it is first polled.
async fn linger() {
    tokio::time::sleep(LINGER).await;
}
