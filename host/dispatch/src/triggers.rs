//! Keeps each trigger subscribed to its built-in topic, or connected to its broker, and says so in its status.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::OptionFuture;
use parking_lot::Mutex;
use scission_api::retrying;
use scission_model::{Declared, Error, ErrorKind, FunctionSpec, Key, MqTrigger, Result, SecretSpec, Spec, Truth};
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::{brokers, consumer::TriggerConsumer, dispatcher::Dispatcher};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
const STATUS_TIMEOUT: Duration = Duration::from_secs(30);

struct Triggers {
    dispatcher: Arc<Dispatcher>,
    /// Each trigger has a task. Cancelling its token here makes the task start again, from the trigger as it is now.
    sessions: Mutex<HashMap<Key, CancellationToken>>,
}

/// Why a trigger does not work: the `reason` of its Ready condition, and the cause.
struct Trouble(&'static str, Error);

impl Trouble {
    fn from_store(error: Error) -> Self {
        Self("StoreUnavailable", error)
    }

    fn from_broker(error: Error) -> Self {
        match error.kind {
            ErrorKind::Forbidden => Self("BrokerForbidden", error),
            ErrorKind::Invalid => Self("Invalid", error),
            _ => Self("BrokerUnavailable", error),
        }
    }
}

impl Dispatcher {
    /// Starts to serve triggers. Only one replica may.
    pub fn lead(self: &Arc<Self>) {
        self.leads.send_replace(true);
        let triggers = Arc::new(Triggers { dispatcher: self.clone(), sessions: Mutex::default() });
        let own = triggers.clone();
        self.store.mqtriggers.listen(move |change| {
            let [old, new] =
                [change.old, change.new].map(|found| found.map(|it| (&it.metadata.uid, it.metadata.generation)));
            if old != new {
                own.restart(change.key);
            }
        });
        let own = triggers.clone();
        self.store.functions.listen(move |change| {
            if change.old.is_none() || change.new.is_none() {
                own.restart_users_of(&FunctionSpec::term(change.key));
            }
        });
        let own = triggers.clone();
        self.store.secrets.listen(move |change| own.restart_users_of(&SecretSpec::term(change.key)));
        // A trigger may have been deleted while no replica led.
        self.tasks.spawn(async move {
            let dispatcher = &triggers.dispatcher;
            let subscribers =
                dispatcher.persist("cannot list the topics' subscribers", || dispatcher.engine.subscribers());
            let gone =
                subscribers.await.into_iter().flatten().filter(|key| dispatcher.store.mqtriggers.get(key).is_none());
            gone.for_each(|key| triggers.restart(&key));
        });
    }
}

impl Triggers {
    fn restart_users_of(self: &Arc<Self>, term: &str) {
        self.dispatcher.store.mqtriggers.find(term).iter().for_each(|trigger| self.restart(&trigger.key()));
    }

    fn restart(self: &Arc<Self>, key: &Key) {
        let start = || {
            self.dispatcher.tasks.spawn(self.clone().follow(key.clone()));
            CancellationToken::new()
        };
        self.sessions.lock().entry(key.clone()).or_insert_with(start).cancel();
    }

    /// Serves one trigger, until it is deleted or the dispatcher stops.
    async fn follow(self: Arc<Self>, key: Key) {
        let dispatcher = &self.dispatcher;
        while !dispatcher.stopping.is_cancelled() {
            let stop = dispatcher.stopping.child_token();
            self.sessions.lock().insert(key.clone(), stop.clone());
            if let Some(trigger) = dispatcher.store.mqtriggers.get(&key) {
                // It may have had a built-in topic. A broker's trigger does not wait for a store that is away.
                let earlier = (!trigger.spec.is_built_in()).then(|| self.unsubscribe(&key, &stop));
                tokio::join!(self.keep_serving(&trigger, &stop), OptionFuture::from(earlier));
                continue;
            }
            self.unsubscribe(&key, &stop).await;
            let mut sessions = self.sessions.lock();
            if !stop.is_cancelled() {
                sessions.remove(&key);
                return;
            }
        }
    }

    /// An attempt that has begun is never abandoned, since it could then take effect after a later subscription.
    async fn unsubscribe(&self, key: &Key, stop: &CancellationToken) {
        while let Err(error) = self.dispatcher.engine.subscribe(key, None).await {
            self.dispatcher.warn("cannot end a subscription", &error);
            if !error.is_transient() || stop.run_until_cancelled(sleep(LONGEST_RETRY)).await.is_none() {
                return;
            }
        }
    }

    async fn keep_serving(&self, trigger: &Arc<MqTrigger>, stop: &CancellationToken) {
        let mut pause = FIRST_RETRY;
        while !stop.is_cancelled() {
            let began = Instant::now();
            let Err(Trouble(reason, error)) = self.serve(trigger, stop).await else { return };
            if stop.is_cancelled() {
                return;
            }
            self.report(trigger, Truth::False, reason, &error.message).await;
            pause = if began.elapsed() > LONGEST_RETRY { FIRST_RETRY } else { LONGEST_RETRY.min(pause * 2) };
            // Only a change to a resource mends these, and that cancels `stop`.
            let is_lasting =
                matches!(reason, "Invalid" | "FunctionNotFound" | "SecretMissing") && !error.is_transient();
            stop.run_until_cancelled(sleep(if is_lasting { Duration::MAX } else { pause })).await;
        }
    }

    /// Returns once `stop` is cancelled, or the trigger stops working.
    async fn serve(&self, trigger: &Arc<MqTrigger>, stop: &CancellationToken) -> Result<(), Trouble> {
        let (Dispatcher { store, engine, .. }, key, spec) = (&*self.dispatcher, trigger.key(), &trigger.spec);
        trigger.validate().map_err(|error| Trouble("Invalid", error))?;
        if spec.is_built_in() {
            engine.subscribe(&key, spec.topic.parse().ok()).await.map_err(Trouble::from_store)?;
        }
        let mut functions = spec.functionref.names().map(|name| key.sibling(name));
        if let Some(missing) = functions.find(|function| store.functions.get(function).is_none()) {
            return Err(Trouble("FunctionNotFound", FunctionSpec::not_found(&missing)));
        }
        if spec.is_built_in() {
            self.report(trigger, Truth::True, "Subscribed", "").await;
            stop.cancelled().await;
            return Ok(());
        }
        let declared = Declared { secrets: spec.secret.iter().cloned().collect(), ..Declared::default() };
        let secrets = store.configuration(&key.namespace, &declared).await;
        let secret = secrets.map_err(|error| Trouble("SecretMissing", error))?.secrets.pop();
        self.consume(trigger, secret, stop).await.map_err(Trouble::from_broker)
    }

    async fn consume(
        &self,
        trigger: &Arc<MqTrigger>,
        secret: Option<SecretSpec>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let (dispatcher, key) = (&self.dispatcher, trigger.key());
        let present = dispatcher.store.mqtriggers.get(&key);
        if present.is_some_and(|present| present.status.readiness.current(&trigger.metadata).is_none()) {
            self.report(trigger, Truth::Unknown, "Connecting", "").await;
        }
        let may_reach_private = dispatcher.private_hosts.as_ref().is_none_or(|free| free.contains(&key.namespace));
        let consumer = Arc::new(TriggerConsumer {
            dispatcher: dispatcher.clone(),
            trigger: trigger.clone(),
            connected: Notify::new(),
            stop: stop.clone(),
        });
        let announce = async {
            consumer.connected.notified().await;
            self.report(trigger, Truth::True, "Connected", "").await;
            std::future::pending().await
        };
        let ended = tokio::select! {
            ended = brokers::consume(trigger, secret, may_reach_private, consumer.clone(), stop.clone()) => ended,
            never = announce => never,
        };
        dispatcher.outlets.lock().remove(&key);
        ended
    }

    /// Writes the Ready condition, unless the trigger has changed since.
    async fn report(&self, trigger: &MqTrigger, truth: Truth, reason: &str, message: &str) {
        let (table, generation) = (&self.dispatcher.store.mqtriggers, trigger.metadata.generation);
        let write = || async {
            let present = table.fetch(&trigger.key()).await?;
            let mut status = present.status.clone();
            if (&present.metadata.uid, present.metadata.generation) == (&trigger.metadata.uid, generation) {
                status.readiness.set(generation, truth, reason, message);
            }
            table.set_status(&present, status).await
        };
        let written = self.dispatcher.stopping.run_until_cancelled(retrying(STATUS_TIMEOUT, write)).await;
        if let Some(error) = written.and_then(Result::err).filter(|error| error.kind != ErrorKind::NotFound) {
            self.dispatcher.warn("cannot write a trigger's status", &error);
        }
    }
}
