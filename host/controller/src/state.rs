//! The state that all of the API's handlers share.

use std::sync::Arc;

use axum::extract::State;
use scission_api::{Installation, Keys, Logs, Queues, Routers};
use scission_model::ArchiveLimits;
use scission_storage::Archives;
use scission_store::{Embedded, Store};
use tokio_util::sync::CancellationToken;

use crate::{claims::Claims, quotas::Quotas};

pub struct Controller {
    pub store: Store,
    pub storage: Option<Arc<dyn Archives>>,
    pub archive_limits: ArchiveLimits,
    pub claims: Claims,
    pub quotas: Quotas,
    /// The embedded database. It is `None` on Kubernetes.
    pub database: Option<Arc<Embedded>>,
    pub keys: Arc<dyn Keys>,
    pub queues: Arc<dyn Queues>,
    pub routers: Arc<dyn Routers>,
    pub logs: Arc<dyn Logs>,
    pub installation: Arc<dyn Installation>,
    /// The base URL at which users reach their routes.
    pub router_url: String,
    /// Ends watches, which would otherwise hold up a shutdown.
    pub shutdown: CancellationToken,
}

pub(crate) type Shared = State<Arc<Controller>>;
