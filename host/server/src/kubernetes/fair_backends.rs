//! Shares a router pod's CPU among namespaces. Each has its own workers, so only the router needs this.

use std::{pin::Pin, sync::Arc};

use axum::{
    body::Body,
    http::{Request, Response},
};
use scission_api::{Backend, Backends};
use scission_model::{Fault, Function};
use scission_sandbox::{CpuAccount, CpuScheduler, Stage};

type Answering = Pin<Box<dyn Future<Output = Result<Response<Body>, Fault>> + Send>>;

pub struct FairBackends {
    backends: Arc<dyn Backends>,
    scheduler: Arc<CpuScheduler>,
}

struct FairBackend {
    backend: Arc<dyn Backend>,
    cpu: Arc<CpuAccount>,
}

impl FairBackends {
    pub fn new(backends: Arc<dyn Backends>) -> Arc<Self> {
        Arc::new(Self { backends, scheduler: CpuScheduler::for_all_cores() })
    }
}

impl Backends for FairBackends {
    fn backend(&self, function: &Function) -> Option<Arc<dyn Backend>> {
        let cpu = self.scheduler.account_of(function.namespace());
        Some(Arc::new(FairBackend { backend: self.backends.backend(function)?, cpu }))
    }
}

impl Backend for FairBackend {
    fn call(self: Arc<Self>, request: Request<Body>) -> Answering {
        Box::pin(async move {
            let admission = self.cpu.admit(Stage::New).await;
            admission.run(self.backend.clone().call(request).as_mut()).await
        })
    }
}
