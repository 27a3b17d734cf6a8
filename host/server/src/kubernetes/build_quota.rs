//! Limits how many builds a namespace runs at once on Kubernetes, where each namespace has its own builder pods.

use std::sync::Arc;

use async_trait::async_trait;
use scission_api::Builders;
use scission_model::{
    Result,
    wire::{BuildOutcome, BuildRequest},
};
use scission_sandbox::FairQueue;
use tokio::sync::watch;

pub struct BuildQuota {
    builders: Arc<dyn Builders>,
    slots: FairQueue,
}

impl BuildQuota {
    pub fn around(builders: impl Builders + 'static, max_per_namespace: Option<u16>) -> Arc<Self> {
        Arc::new(Self {
            builders: Arc::new(builders),
            slots: FairQueue::new(usize::MAX, max_per_namespace.map_or(usize::MAX, usize::from)),
        })
    }
}

#[async_trait]
impl Builders for BuildQuota {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let _slot = self.slots.acquire(&request.namespace).await;
        self.builders.build(request, progress).await
    }
}
