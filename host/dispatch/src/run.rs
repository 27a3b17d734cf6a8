//! A dispatcher's life: it hears from the engine which queues have messages, and wakes their pumps.

use std::sync::Arc;

use scission_state::Wake;
use tokio_util::sync::CancellationToken;

use crate::{dispatcher::Dispatcher, pump::Pumps};

impl Dispatcher {
    /// Delivers messages until `shutdown`, then lets those in flight finish.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        shutdown.run_until_cancelled(self.follow_wakes()).await;
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.engine.checkpoint().await;
    }

    async fn follow_wakes(self: &Arc<Self>) {
        let (pumps, mut wakes) = (Pumps::new(self.clone()), self.engine.wakes());
        loop {
            match self.persist("cannot list the queues", || self.engine.waiting()).await {
                Ok(waiting) => waiting.into_iter().for_each(|(queue, due)| pumps.wake(queue, due)),
                Err(error) => tracing::error!("calls that were queued earlier may not be delivered: {error:#}"),
            }
            while let Ok(Wake::Due(queue, due)) = wakes.recv().await {
                pumps.wake(queue, due);
            }
        }
    }
}
