//! Tells every replica when something is due, by NOTIFY. A signal is sent if and when its transaction commits.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use scission_model::{Error, Name, Result, wire::queues::QueueName};
use serde::{Deserialize, Serialize};
use tokio::{sync::broadcast, time::Instant};
use tokio_postgres::AsyncMessage;

use super::{
    address::Address,
    database::Database,
    session::{Session, Statement, TIMEOUT, before, sql},
};
use crate::engine::{Queue, Wake};

/// The wait before reconnecting doubles between these. Messages stay queued for up to the longer after an outage.
const SHORTEST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub enum Signal {
    Due(Name, QueueName, Timestamp),
    /// Something expires at this time, in Unix milliseconds.
    Expiry(i64),
    /// Anything may have changed.
    Missed,
}

impl Signal {
    pub fn send(&self) -> Result<Statement> {
        Ok(sql!("SELECT pg_notify('scission', $1)", serde_json::to_string(self)?))
    }
}

/// Commits, and sees that housekeeping runs by `expiry`, even if this replica has gone by then.
pub async fn commit_with_expiry(
    database: &Database,
    session: &mut Session,
    mut statements: Vec<Statement>,
    expiry: Option<i64>,
) -> Result<()> {
    if let Some(expiry) = expiry.filter(|expiry| *expiry < database.alarm.time()) {
        statements.push(Signal::Expiry(expiry).send()?);
    }
    let outcome = session.commit(statements).await;
    // The alarm may have rung since it was read, and even a commit that failed may have taken effect.
    expiry.into_iter().for_each(|expiry| database.alarm.ring_by(expiry));
    outcome.map(drop)
}

pub async fn listen(address: Address, database: Arc<Database>, wakes: broadcast::Sender<Wake>) {
    let hear = |signal| match signal {
        Signal::Due(namespace, name, at) => drop(wakes.send(Wake::Due(Queue { namespace, name }, at))),
        Signal::Expiry(time) => database.alarm.ring_by(time),
        Signal::Missed => {
            database.alarm.ring_by(0);
            drop(wakes.send(Wake::Missed));
        }
    };
    let mut wait = SHORTEST_WAIT;
    loop {
        let began = Instant::now();
        if let Err(error) = listen_once(&address, &hear).await {
            database.warn(&error);
        }
        wait = if began.elapsed() > LONGEST_WAIT { SHORTEST_WAIT } else { LONGEST_WAIT.min(wait * 2) };
        tokio::time::sleep(wait).await;
    }
}

/// Runs for as long as one connection lasts.
async fn listen_once(address: &Address, hear: &(impl Fn(Signal) + Sync)) -> Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    let connected = before(deadline, address.config.connect(address.tls.clone())).await?;
    let (client, mut connection) = connected.map_err(Error::wrap_unavailable)?;
    let subscribe = async {
        before(deadline, client.batch_execute("LISTEN scission")).await?.map_err(Error::wrap_unavailable)?;
        hear(Signal::Missed);
        Ok::<_, Error>(())
    };
    let receive = async {
        let mut messages = stream::poll_fn(|context| connection.poll_message(context));
        while let Some(message) = messages.next().await {
            if let AsyncMessage::Notification(notification) = message.map_err(Error::wrap_unavailable)? {
                hear(serde_json::from_str(notification.payload()).unwrap_or(Signal::Missed));
            }
        }
        Ok(())
    };
    tokio::try_join!(subscribe, receive).map(drop)
}
