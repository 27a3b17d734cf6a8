//! NATS JetStream: pulling from a durable consumer, and publishing to streams.

mod durable;
mod outlet;
mod screen;

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use async_nats::{
    Client, ConnectOptions, StatusCode, Subscriber,
    jetstream::{self, AckKind},
};
use async_trait::async_trait;
use futures::StreamExt;
use scission_model::{BrokerLogin, BrokerSettings, Error, Result};
use serde_json::json;
use tokio::{sync::watch, time::timeout};
use tokio_util::sync::CancellationToken;

use self::{
    durable::{Api, Durable},
    outlet::NatsOutlet,
    screen::Greeting,
};
use super::{
    inbox::Tally,
    link::{Link, STEP_TIMEOUT, Stream, step},
    pump::{Pump, Session, Verdict},
    relay::Relay,
    seam::Outlet,
    source::Source,
};

/// The library gives up at its third unanswered ping, which is just after `source` does.
const PING_INTERVAL: Duration = Duration::from_secs(6);
/// The server answers an idle pull after this long, which shows that the consumer still works.
const PULL_EXPIRY: Duration = Duration::from_secs(10);
/// The one subscription gets only the statuses that end pulls.
const SUBSCRIPTION_CAPACITY: usize = 4;

pub(super) async fn consume(link: &Link, settings: &BrokerSettings, pump: &Pump<'_>) -> Result<()> {
    let (broker, greeting) = pump.unless_stopped(greet(link)).await?;
    let (relay, (inbox, deliveries)) = (Relay::bind(&pump.client_name()).await?, pump.inbox());
    let open = NatsSession::open(relay.address, relay.client_name.clone(), link, settings, pump, inbox.tally());
    let work = async { pump.run(&pump.unless_stopped(open).await?, deliveries).await };
    tokio::select! {
        error = relay.run(broker, |from, to| screen::run(greeting, from, to, &inbox)) => Err(error),
        outcome = work => outcome,
    }
}

/// A NATS server speaks first, in plain text, and says whether TLS follows.
async fn greet(link: &Link) -> Result<(Box<dyn Stream>, Greeting)> {
    let mut stream = link.dial().await?;
    let greeting = step("read a greeting", Greeting::read(&mut Source::new(&mut stream))).await?;
    if !link.endpoint.requires_tls && !greeting.requires_tls {
        return Ok((Box::new(stream), greeting));
    }
    if !greeting.offers_tls {
        return Err(Error::unavailable("the settings ask for TLS, but the server has none; turn it on there"));
    }
    Ok((link.secure(stream).await?, greeting))
}

struct NatsSession {
    client: Client,
    api: Api,
    durable: Durable,
    concurrency: u64,
    tally: watch::Receiver<Tally>,
    outlet: Arc<NatsOutlet>,
}

impl NatsSession {
    async fn open(
        relay: SocketAddr,
        client_name: String,
        link: &Link,
        settings: &BrokerSettings,
        pump: &Pump<'_>,
        tally: watch::Receiver<Tally>,
    ) -> Result<Self> {
        let options = match &link.endpoint.login {
            BrokerLogin::Anonymous => ConnectOptions::new(),
            BrokerLogin::Password { username, password } => {
                ConnectOptions::with_user_and_password(username.clone(), password.clone())
            }
            BrokerLogin::Token(token) => ConnectOptions::with_token(token.clone()),
        };
        let options = options
            .name(client_name)
            .connection_timeout(STEP_TIMEOUT)
            .ping_interval(PING_INTERVAL)
            .subscription_capacity(SUBSCRIPTION_CAPACITY)
            .ignore_discovered_servers()
            // Zero would mean no limit. The relay refuses the one attempt.
            .max_reconnects(1);
        let client = step("log in", options.connect(format!("nats://{relay}"))).await?;
        let mut context = jetstream::new(client.clone());
        context.set_timeout(STEP_TIMEOUT);
        let api = Api(context.clone());
        // A message whose outcome could not be published would be delivered over and over.
        for output in pump.outputs() {
            api.stream_of(output).await?;
        }
        let durable = Durable::prepare(&api, &pump.trigger.spec.topic, settings, &pump.client_name()).await?;
        let concurrency = settings.concurrency().into();
        Ok(Self { client, api, durable, concurrency, tally, outlet: Arc::new(NatsOutlet(context)) })
    }

    /// Asks for as many messages as can be handled now, and waits until they have come or the request has expired.
    async fn pull(&self, reply_to: &str, statuses: &mut Subscriber) -> Result<()> {
        let mut tally = self.tally.clone();
        let before = *tally.wait_for(|now| now.held < self.concurrency).await.map_err(Error::wrap_unavailable)?;
        let batch = self.concurrency - before.held;
        let subject = format!("$JS.API.CONSUMER.MSG.NEXT.{}", self.durable.path);
        let request = json!({ "batch": batch, "expires": PULL_EXPIRY.as_nanos() as u64 }).to_string();
        step("ask for messages", self.client.publish_with_reply(subject, reply_to.to_owned(), request.into())).await?;
        let filled = async { tally.wait_for(|now| now.arrived >= before.arrived + batch).await.is_ok() };
        let answer = tokio::select! {
            _ = filled => return Ok(()),
            answer = timeout(PULL_EXPIRY + STEP_TIMEOUT, statuses.next()) => answer.ok().flatten(),
        };
        let reason = match answer {
            Some(answer) if answer.status == Some(StatusCode::TIMEOUT) => return Ok(()),
            answer => answer.and_then(|answer| answer.description).unwrap_or_else(|| "no answer came".into()),
        };
        Err(Error::unavailable(format_args!("cannot pull from the consumer {}: {reason}", self.durable.path)))
    }
}

#[async_trait]
impl Session for NatsSession {
    /// The subject that takes the message's acknowledgements.
    type Receipt = String;

    fn outlet(&self) -> Arc<dyn Outlet> {
        self.outlet.clone()
    }

    async fn supply(&self, stop: &CancellationToken) -> Result<()> {
        let reply_to = self.client.new_inbox();
        let mut statuses = step("subscribe", self.client.subscribe(reply_to.clone())).await?;
        while let Some(pulled) = stop.run_until_cancelled(self.pull(&reply_to, &mut statuses)).await {
            pulled?;
        }
        step("unsubscribe", statuses.unsubscribe()).await?;
        // The answer comes after every message that was already on its way.
        self.api.consumer_config(&self.durable.path).await.map(drop)
    }

    async fn keep_claim(&self, receipt: &String) -> Infallible {
        loop {
            // One report may be late without the claim being lost.
            tokio::time::sleep(self.durable.ack_wait / 3).await;
            let _ = self.client.publish(receipt.clone(), AckKind::Progress.into()).await;
        }
    }

    async fn settle(&self, receipt: &String, verdict: Verdict) -> Result<()> {
        let kind = match verdict {
            Verdict::Done => AckKind::Ack,
            Verdict::GiveBack => AckKind::Nak(None),
            Verdict::Reject => AckKind::Term,
        };
        step("acknowledge a message", self.client.request(receipt.clone(), kind.into())).await.map(drop)
    }
}
