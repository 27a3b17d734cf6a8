//! An installation whose state is switched off has no dispatcher, so the controller tells each trigger why it is idle.

use scission_model::{Key, MqTriggerSpec, Result, Truth};
use scission_store::{Queue, Reconcile, Table};

const SWITCHED_OFF: &str = "state and queues are switched off; set the chart's state.type to turn them on";

struct IdleTriggers(Table<MqTriggerSpec>);

pub fn start_refusing_triggers(triggers: &Table<MqTriggerSpec>) {
    let queue = Queue::new(IdleTriggers(triggers.clone()));
    triggers.listen(move |change| {
        // A status is left as it is, since its writer may be the dispatcher of an upgrade that turns state on.
        let [before, after] = [change.old, change.new].map(|own| own.map(|own| own.metadata.generation));
        if before != after {
            queue.push(change.key.clone());
        }
    });
}

impl Reconcile for IdleTriggers {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Some(trigger) = self.0.get(key) else { return Ok(()) };
        let mut status = trigger.status.clone();
        status.readiness.set(trigger.metadata.generation, Truth::False, "StoreUnavailable", SWITCHED_OFF);
        self.0.set_status(&trigger, status).await.map(drop)
    }
}
