//! Deletes what has expired. It sleeps until the next thing does, so an idle store sends no queries.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use scission_model::{Name, Result};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{
    database::Database,
    keys, queues,
    rows::{Columns, milliseconds},
    session::{TIMEOUT, sql},
};
use crate::rules;

/// When things expire all the time, this gathers them into fewer transactions.
const PAUSE: Duration = Duration::from_millis(500);
const NEVER: i64 = i64::MAX;

/// When housekeeping is next due, in Unix milliseconds.
pub struct Alarm(watch::Sender<i64>);

impl Alarm {
    pub fn new() -> Self {
        Self(watch::Sender::new(NEVER))
    }

    pub fn time(&self) -> i64 {
        *self.0.borrow()
    }

    pub fn ring_by(&self, time: i64) {
        self.0.send_if_modified(|set| time < std::mem::replace(set, time.min(*set)));
    }

    /// Waits until the alarm rings, and unsets it.
    async fn wait(&self) {
        let mut changes = self.0.subscribe();
        while let Ok(left @ 1..) = u64::try_from(self.time().saturating_sub(rules::now().as_millisecond())) {
            // Either a change or the timeout is a reason to look again.
            let _ = timeout(Duration::from_millis(left), changes.changed()).await;
        }
        self.0.send_replace(NEVER);
    }
}

pub async fn run(database: Arc<Database>) {
    loop {
        database.alarm.wait().await;
        if let Err(error) = delete_expired(&database).await {
            database.warn(&error);
            database.alarm.ring_by(rules::now().as_millisecond() + milliseconds(TIMEOUT));
        }
        sleep(PAUSE).await;
    }
}

async fn delete_expired(database: &Database) -> Result<()> {
    let statement = sql!(
        "SELECT namespace, true AS is_keys, (SELECT min(expires) FROM entries WHERE namespace = usage.namespace) AS due
         FROM key_usage AS usage
         UNION ALL
         SELECT namespace, false, least(
             (SELECT min(at) FROM invocations WHERE namespace = usage.namespace AND phase = 'outcome') + $1,
             (SELECT min(at) FROM invocations WHERE namespace = usage.namespace AND phase = 'dead') + $2,
             (SELECT min(published) FROM history WHERE namespace = usage.namespace AND published > 0) + $3
         ) FROM queue_usage AS usage",
        milliseconds(database.limits.keep_outcomes),
        milliseconds(database.limits.keep_dead_letters),
        milliseconds(database.limits.keep_history),
    );
    let rows = database.session().await?.query(statement).await?;
    let (now, mut turns) = (rules::now(), VecDeque::<(Name, bool)>::new());
    for row in rows {
        let due = row.column::<Option<i64>>("due")?.unwrap_or(NEVER);
        // A time that has passed brings one more round, which learns what expires next.
        database.alarm.ring_by(due);
        if due <= now.as_millisecond() {
            turns.push_back((row.parsed("namespace")?, row.column("is_keys")?));
        }
    }
    // Namespaces take turns, and one that fails does not stop the others.
    while let Some((namespace, is_keys)) = turns.pop_front() {
        let outcome = match is_keys {
            true => keys::expire(database, &namespace, now).await,
            false => queues::expire(database, &namespace, now).await,
        };
        if outcome.inspect_err(|error| database.warn(error)).unwrap_or(false) {
            turns.push_back((namespace, is_keys));
        }
    }
    Ok(())
}
