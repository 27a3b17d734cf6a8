//! A namespace's limit on builds at once, where each has builder pods of its own.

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
    turns: FairQueue,
}

impl BuildQuota {
    pub fn around(builders: impl Builders + 'static, most_each: Option<u16>) -> Arc<Self> {
        Arc::new(Self {
            builders: Arc::new(builders),
            turns: FairQueue::new(usize::MAX, most_each.map_or(usize::MAX, usize::from)),
        })
    }
}

#[async_trait]
impl Builders for BuildQuota {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let _turn = self.turns.take(&request.namespace).await;
        self.builders.build(request, progress).await
    }
}
