//! The CLI's client: it finds a server, and makes typed calls to it in one namespace.

use std::{collections::BTreeSet, fmt::Display, time::Duration};

use anyhow::{Context, Result, bail};
use futures::TryStreamExt;
use reqwest::Method;
use scission_api::{Client, json_lines};
use scission_cluster::Kubeconfig;
use scission_model::{
    CanarySpec, EnvironmentSpec, Error, ErrorKind, Key, MqTriggerSpec, Name, Object, Package, PackageSpec,
    ResolvedEnvironment, Spec,
    wire::{List, PlatformInfo, WatchEvent},
};
use scission_server::Contact;
use scission_storage::StorageClient;
use serde::de::DeserializeOwned;

use crate::global::{Global, variable};

/// How many times in a row a watch tries to reconnect, so that it outlasts a restart of the server.
const RECONNECTS: u32 = 40;
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

/// Lists are read in pages, because a single package can be a megabyte.
const PAGE_SIZE: u32 = 200;
/// The most keys or dead letters that the server puts on a page.
const CURSOR_PAGE_SIZE: u32 = 1000;

/// Treats as empty what an older server does not have, and what a role that was written for one may not read.
pub fn if_offered<T: Default>(result: Result<T, Error>) -> Result<T, Error> {
    match result {
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => Ok(T::default()),
        other => other,
    }
}

#[derive(Clone)]
pub struct Api {
    pub client: Client,
    pub namespace: Name,
    /// Whether the namespace was chosen by the user or by their token, and is not just the default.
    pub namespace_given: bool,
    pub platform: PlatformInfo,
}

impl Api {
    /// Finds a server. The order is `--kube-context`, `SCISSION_SERVER`, a server on this machine, and then the
    /// kubeconfig's current context.
    pub async fn connect(global: &Global) -> Result<Self> {
        if global.kube_context.is_none() {
            if let Some(server) = variable("SCISSION_SERVER") {
                let token =
                    variable("SCISSION_TOKEN").context("SCISSION_SERVER is set, so SCISSION_TOKEN must be too")?;
                return Self::new(global, Client::new(&server, token.trim().into())?, Name::default_namespace()).await;
            }
            // If a data directory was named or has been used, commands go to its server even while that is stopped.
            // They must not fall back to a cluster by surprise.
            let data_dir = global.find_data_dir();
            let is_local =
                global.data_dir.is_some() || data_dir.as_ref().is_ok_and(|data_dir| data_dir.database().exists());
            if is_local || !Kubeconfig::exists() {
                return Self::at(global, data_dir?.await_contact().await?).await;
            }
        }
        let (client, namespace) = Kubeconfig::connect(global.kube_context.clone(), global.named_namespace()?).await?;
        Self::new(global, client, namespace).await
    }

    pub async fn at(global: &Global, contact: Contact) -> Result<Self> {
        Self::new(global, Client::new(&contact.server, contact.token)?, Name::default_namespace()).await
    }

    async fn new(global: &Global, client: Client, default_namespace: Name) -> Result<Self> {
        let named = global.named_namespace()?;
        let platform: PlatformInfo = client.get("/v2/platform").await.map_err(|error: Error| match error.kind {
            ErrorKind::Unavailable => anyhow::anyhow!("{error}; is the server running?"),
            _ => error.into(),
        })?;
        let named = named.or(platform.namespace.clone());
        Ok(Self { client, namespace_given: named.is_some(), namespace: named.unwrap_or(default_namespace), platform })
    }

    pub fn in_namespace(&self, namespace: Name) -> Self {
        Self { namespace, ..self.clone() }
    }

    pub fn key(&self, name: &Name) -> Key {
        Key::new(&self.namespace, name)
    }

    pub fn storage(&self) -> StorageClient {
        StorageClient(self.client.clone())
    }

    /// Returns the path of something in the namespace.
    pub fn path_to(&self, rest: impl Display) -> String {
        format!("/v2/namespaces/{}/{rest}", self.namespace)
    }

    fn collection<S: Spec>(&self) -> String {
        self.path_to(S::PLURAL)
    }

    pub fn path<S: Spec>(&self, name: &Name) -> String {
        format!("{}/{name}", self.collection::<S>())
    }

    pub async fn get<S: Spec>(&self, name: &Name) -> Result<Object<S>, Error> {
        self.client.get(&self.path::<S>(name)).await
    }

    pub async fn find<S: Spec>(&self, name: &Name) -> Result<Option<Object<S>>, Error> {
        match self.get(name).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn list<S: Spec>(&self, all_namespaces: bool) -> Result<Vec<Object<S>>, Error> {
        let path = if all_namespaces { format!("/v2/{}", S::PLURAL) } else { self.collection::<S>() };
        let (mut items, mut next) = (Vec::new(), None);
        loop {
            let request =
                self.client.request(Method::GET, &path).query(&[("limit", PAGE_SIZE)]).query(&[("continue", next)]);
            let page: List<_> = self.client.json(request).await?;
            items.extend(page.items);
            next = page.next;
            if next.is_none() {
                return Ok(items);
            }
        }
    }

    pub async fn list_in<S: Spec>(&self, namespaces: &BTreeSet<Name>) -> Result<Vec<Object<S>>, Error> {
        let mut items = Vec::new();
        for namespace in namespaces {
            let listed = self.in_namespace(namespace.clone()).list::<S>(false).await;
            let is_recent_kind = [MqTriggerSpec::KIND, CanarySpec::KIND].contains(&S::KIND);
            items.extend(if is_recent_kind { if_offered(listed)? } else { listed? });
        }
        Ok(items)
    }

    /// Reads up to `limit` items from an endpoint that takes a `cursor`. The result has a `next` if some are left.
    pub async fn pages<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: (&str, Option<String>),
        limit: u32,
    ) -> Result<List<T>, Error> {
        let mut all = List::whole(Vec::new());
        loop {
            let size = (limit as usize - all.items.len()).min(CURSOR_PAGE_SIZE as usize);
            let request = self.client.request(Method::GET, path).query(&[&filter, &("cursor", all.next.take())]);
            let page: List<T> = self.client.json(request.query(&[("limit", size)])).await?;
            all.items.extend(page.items);
            all.next = page.next;
            if all.next.is_none() || all.items.len() >= limit as usize {
                return Ok(all);
            }
        }
    }

    /// Asks the server to run every check of a write, without storing anything.
    pub async fn rehearse<S: Spec>(&self, object: &Object<S>, exists: bool) -> Result<(), Error> {
        let (method, path) =
            if exists { (Method::PUT, self.path::<S>(object.name())) } else { (Method::POST, self.collection::<S>()) };
        let request = self.client.request(method, &path).query(&[("checkOnly", true)]);
        self.client.send(request.json(&without_status(object)?)).await.map(drop)
    }

    pub async fn create<S: Spec>(&self, object: &Object<S>) -> Result<Object<S>, Error> {
        self.client.json(self.client.request(Method::POST, &self.collection::<S>()).json(object)).await
    }

    /// Creates the object, or returns the stored one if that has the same spec.
    pub async fn ensure<S: Spec>(&self, object: &Object<S>) -> Result<Object<S>, Error> {
        match self.create(object).await {
            Err(error) => self.get::<S>(object.name()).await.ok().filter(|old| old.spec == object.spec).ok_or(error),
            created => created,
        }
    }

    /// Reads the object, changes it and writes it back. Starts again if someone else wrote it in between.
    pub async fn modify<S: Spec>(&self, name: &Name, change: impl Fn(&mut Object<S>)) -> Result<Object<S>> {
        let infallible = |object: &mut Object<S>| {
            change(object);
            Ok(())
        };
        self.try_modify(name, infallible).await
    }

    /// As [`Self::modify`], but writes nothing if the change fails.
    pub async fn try_modify<S: Spec>(
        &self,
        name: &Name,
        change: impl Fn(&mut Object<S>) -> Result<()>,
    ) -> Result<Object<S>> {
        loop {
            let mut object = self.get(name).await?;
            change(&mut object)?;
            let request = self.client.request(Method::PUT, &self.path::<S>(name)).json(&without_status(&object)?);
            match self.client.json(request).await {
                Err(error) if error.kind == ErrorKind::Stale => {}
                written => return Ok(written?),
            }
        }
    }

    pub async fn rebuild(&self, package: &Name) -> Result<Package, Error> {
        self.client
            .json(self.client.request(Method::POST, &format!("{}/rebuild", self.path::<PackageSpec>(package))))
            .await
    }

    pub async fn delete<S: Spec>(&self, name: &Name, force: bool) -> Result<(), Error> {
        let request = self.client.request(Method::DELETE, &self.path::<S>(name)).query(&[("force", force)]);
        self.client.send(request).await.map(drop)
    }

    /// Returns the first state of the object, from `since` on, that satisfies the condition.
    pub async fn watch<S: Spec>(
        &self,
        since: &Object<S>,
        mut is_done: impl FnMut(&Object<S>) -> bool,
    ) -> Result<Object<S>> {
        let (name, mut failures) = (since.name(), 0);
        loop {
            let request = self.client.request(Method::GET, &self.path::<S>(name)).query(&[("watch", true)]);
            match self.client.send(request).await {
                Ok(response) => {
                    let mut events = json_lines::<WatchEvent<Object<S>>>(response);
                    while let Ok(Some(event)) = events.try_next().await {
                        let (WatchEvent::Added(object) | WatchEvent::Modified(object)) = event else {
                            bail!("{} \"{name}\" was deleted while this command waited for it", S::NOUN);
                        };
                        if object.metadata.version() >= since.metadata.version() && is_done(&object) {
                            return Ok(object);
                        }
                    }
                    failures = 0;
                }
                Err(error) if error.is_transient() && failures < RECONNECTS => failures += 1,
                Err(error) => return Err(error.into()),
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    pub async fn environment(&self, name: &Name) -> Result<ResolvedEnvironment, Error> {
        self.platform.builtins.lookup(&self.key(name), self.find::<EnvironmentSpec>(name).await?.as_ref())
    }

    /// Returns the stored environments, and the built-in ones whose names those have not taken.
    pub async fn environments(&self, all_namespaces: bool) -> Result<Vec<Object<EnvironmentSpec>>, Error> {
        Ok(self.platform.builtins.with_builtins(self.list(all_namespaces).await?, &self.namespace))
    }
}

/// The server takes an update with an empty status to come from an older CLI, which loses the fields that it lacks.
fn without_status<S: Spec>(object: &Object<S>) -> Result<serde_json::Value, Error> {
    let mut value = serde_json::to_value(object)?;
    value.as_object_mut().map(|fields| fields.remove("status"));
    Ok(value)
}
