//! RabbitMQ: consuming from a queue with manual acknowledgements, and publishing to queues with confirms.

mod channel;
mod outlet;
mod properties;
mod screen;

use std::{convert::Infallible, net::SocketAddr, sync::Arc};

use amqprs::{
    channel::{
        BasicAckArguments, BasicCancelArguments, BasicConsumeArguments, BasicQosArguments, BasicRejectArguments,
        Channel,
    },
    connection::{Connection, OpenConnectionArguments},
};
use async_trait::async_trait;
use scission_model::{BrokerLogin, Error, Result};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use self::{
    channel::{Event, Events, ensure_queue, open_channel},
    outlet::RabbitOutlet,
};
use super::{
    link::{Link, Stream, step},
    pump::{Pump, Session, Verdict},
    relay::Relay,
    seam::Outlet,
};

pub(super) async fn consume(link: &Link, pump: &Pump<'_>) -> Result<()> {
    let broker = pump.unless_stopped(connect(link)).await?;
    let (relay, (inbox, deliveries)) = (Relay::bind(&pump.client_name()).await?, pump.inbox());
    let sent = relay.sent.clone();
    let open = RabbitSession::open(relay.address, relay.client_name.clone(), link, pump);
    let work = async {
        let session = pump.unless_stopped(open).await?;
        pump.run(&session, deliveries).await?;
        session.close().await
    };
    tokio::select! {
        error = relay.run(broker, |from, to| screen::run(from, to, &inbox, &sent)) => Err(error),
        outcome = work => outcome,
    }
}

async fn connect(link: &Link) -> Result<Box<dyn Stream>> {
    let stream = link.dial().await?;
    if link.endpoint.requires_tls { link.secure(stream).await } else { Ok(Box::new(stream)) }
}

struct RabbitSession {
    connection: Connection,
    channel: Channel,
    events: Mutex<Events>,
    consumer_tag: String,
    outlet: Arc<RabbitOutlet>,
}

impl RabbitSession {
    /// amqprs panics at a name of more than 255 bytes. The trigger's validation and its settings rule those out.
    async fn open(relay: SocketAddr, client_name: String, link: &Link, pump: &Pump<'_>) -> Result<Self> {
        let (username, password) = match &link.endpoint.login {
            BrokerLogin::Password { username, password } => (username.as_str(), password.as_str()),
            // AMQP always logs in, and every client defaults to this.
            BrokerLogin::Anonymous | BrokerLogin::Token(_) => ("guest", "guest"),
        };
        let (queue, name) = (&pump.trigger.spec.topic, pump.client_name());
        let mut arguments = OpenConnectionArguments::new(&relay.ip().to_string(), relay.port(), username, password);
        arguments.virtual_host(&link.endpoint.virtual_host).connection_name(&client_name);
        let connection = step("log in", Connection::open(&arguments)).await?;
        ensure_queue(&connection, queue).await?;
        for output in pump.outputs() {
            ensure_queue(&connection, output).await?;
        }
        let (channel, mut events) = open_channel(&connection).await?;
        let prefetch = BasicQosArguments::new(0, pump.trigger.spec.concurrency(), false);
        events.explain(step("set the prefetch", channel.basic_qos(prefetch)).await)?;
        // The messages go from the screen to the inbox, so the library's receiver is not needed.
        let subscription = BasicConsumeArguments::new(queue, &name).manual_ack(true).finish();
        let (consumer_tag, _) = events.explain(step("consume", channel.basic_consume_rx(subscription)).await)?;
        let outlet = Arc::new(RabbitOutlet::new(connection.clone()));
        Ok(Self { connection, channel, events: Mutex::new(events), consumer_tag, outlet })
    }

    /// The broker answers the channel's closing only after it has taken the acknowledgements.
    async fn close(self) -> Result<()> {
        step("close the channel", self.channel.close()).await?;
        step("close the connection", self.connection.close()).await
    }
}

#[async_trait]
impl Session for RabbitSession {
    /// The delivery tag.
    type Receipt = u64;

    fn outlet(&self) -> Arc<dyn Outlet> {
        self.outlet.clone()
    }

    async fn supply(&self, stop: &CancellationToken) -> Result<()> {
        let mut events = self.events.lock().await;
        tokio::select! {
            event = events.next() => Err(match event {
                Some(Event::Closed { reason, .. }) => Error::unavailable(format_args!("the server said {reason}")),
                _ => Error::unavailable("the channel has failed"),
            }),
            () = self.outlet.broken.cancelled() => Err(Error::unavailable("cannot open a channel to publish on")),
            () = stop.cancelled() => {
                let cancel = BasicCancelArguments::new(&self.consumer_tag);
                step("stop consuming", self.channel.basic_cancel(cancel)).await.map(drop)
            }
        }
    }

    /// A claim lasts as long as the connection, up to the broker's `consumer_timeout`.
    async fn keep_claim(&self, _: &u64) -> Infallible {
        std::future::pending().await
    }

    async fn settle(&self, tag: &u64, verdict: Verdict) -> Result<()> {
        if verdict == Verdict::Done {
            return step("acknowledge a message", self.channel.basic_ack(BasicAckArguments::new(*tag, false))).await;
        }
        let rejection = BasicRejectArguments::new(*tag, verdict == Verdict::GiveBack);
        step("reject a message", self.channel.basic_reject(rejection)).await
    }
}
