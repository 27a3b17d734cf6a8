//! A user with a namespace and a working directory of their own.

use std::{
    fs,
    path::PathBuf,
    process::Command,
    sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use serde_json::Value;
use tempfile::TempDir;
use ureq::AsSendBody;

use super::{
    Answer, Outcome, Server,
    cluster::{self, CLUSTER},
    command::{scission, words},
    guest, request,
};

pub struct Tenant {
    pub namespace: String,
    directory: TempDir,
    /// This is `None` for a tenant of the cluster.
    server: Option<Arc<RwLock<Server>>>,
}

impl Drop for Tenant {
    fn drop(&mut self) {
        if self.server.is_none() {
            cluster::delete_namespace(&self.namespace);
        }
    }
}

impl Tenant {
    /// Creates a tenant of the cluster if one is being tested, and otherwise of a new server.
    pub fn new() -> Self {
        if CLUSTER.is_some() { Self::join(None) } else { Self::on(Server::start("")) }
    }

    pub fn on(server: Server) -> Self {
        Self::join(Some(Arc::new(RwLock::new(server))))
    }

    /// Creates a tenant of the cluster, in a namespace whose Pod Security level lets containers run as root.
    pub fn for_containers(namespace: Option<&str>) -> Self {
        let namespace = namespace.map_or_else(|| format!("c{:08x}", fastrand::u32(..)), Into::into);
        cluster::create_namespace(&namespace, "baseline");
        Self { namespace, directory: tempfile::tempdir().unwrap(), server: None }
    }

    /// Creates another tenant of the same platform.
    pub fn neighbour(&self) -> Self {
        Self::join(self.server.clone())
    }

    fn join(server: Option<Arc<RwLock<Server>>>) -> Self {
        let namespace = format!("t{:08x}", fastrand::u32(..));
        if server.is_none() {
            // Workers and builders must run even where only restricted pods may.
            cluster::create_namespace(&namespace, "restricted");
        }
        Self { namespace, directory: tempfile::tempdir().unwrap(), server }
    }

    pub fn server(&self) -> RwLockReadGuard<'_, Server> {
        self.server.as_ref().unwrap().read().unwrap()
    }

    pub fn server_mut(&self) -> RwLockWriteGuard<'_, Server> {
        self.server.as_ref().unwrap().write().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Prepares a CLI command. In `line`, `/@` stands for `/NAMESPACE`, with which this tenant's routes begin.
    pub fn command(&self, line: &str) -> Command {
        let mut command = if self.server.is_some() { self.server().command() } else { scission() };
        command.env("XDG_DATA_HOME", self.path(".data"));
        command.env("SCISSION_NAMESPACE", &self.namespace).current_dir(&self.directory);
        command.args(words(&line.replace("/@", &format!("/{}", self.namespace))));
        command
    }

    pub fn attempt(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.attempt(line).succeeded().stdout
    }

    /// Runs a command that must fail with `part` in its stderr, and returns that stderr.
    #[track_caller]
    pub fn fail(&self, line: &str, part: &str) -> String {
        self.attempt(line).failed_with(part).stderr
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} -o json"))).unwrap()
    }

    #[track_caller]
    pub fn names(&self, noun: &str) -> Vec<String> {
        let list = self.json(&format!("{noun} list"));
        list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn package_of(&self, function: &str) -> String {
        self.json(&format!("fn get --name {function}"))["spec"]["package"]["packageref"]["name"]
            .as_str()
            .unwrap()
            .into()
    }

    /// Creates a function that answers every usual method at `/@/NAME` and below.
    #[track_caller]
    pub fn publish(&self, name: &str, flags: &str) {
        self.run(&format!("fn create --name {name} --prefix /@/{name} --method GET,HEAD,POST,PUT {flags}"));
    }

    /// As `publish`, for one JavaScript file named after the function.
    #[track_caller]
    pub fn deploy(&self, name: &str, source: &str, flags: &str) {
        self.write(&format!("{name}.js"), source).publish(name, &format!("--code {name}.js {flags}"));
    }

    /// Creates or changes a `secret` or `configmap`: with the CLI in one process, and with kubectl on the cluster.
    #[track_caller]
    pub fn store(&self, kind: &str, name: &str, literal: &str) {
        if self.server.is_some() {
            let verb = if self.names(kind).contains(&name.into()) { "update" } else { "create" };
            self.run(&format!("{kind} {verb} --name {name} --from-literal {literal}"));
            return;
        }
        let kind = kind.replace("secret", "secret generic");
        let object = cluster::kubectl(&format!(
            "create {kind} {name} -n {} --from-literal {literal} --dry-run=client -o json",
            self.namespace
        ));
        cluster::try_kubectl("apply -f -", &object).succeeded();
    }

    /// Asserts the answer that follows a `store`. On the cluster this polls, because kubectl returns before the change
    /// has reached the function. In one process, the very next answer must be right.
    #[track_caller]
    pub fn expect_answer(&self, path: &str, text: &str) {
        match self.server {
            Some(_) => assert_eq!(self.get(path).ok(), text),
            None => super::eventually("the change arrives", || self.get(path).text == text),
        }
    }

    /// Creates the environment `toy`, from tests/guests.
    #[track_caller]
    pub fn add_toy_environment(&self, flags: &str) {
        self.run(&format!(
            "env create --name toy --runtime {} --builder {} --file-extensions toy {flags}",
            guest("loader"),
            guest("builder")
        ));
    }

    pub fn router(&self) -> String {
        CLUSTER.as_ref().map_or_else(|| self.server().router.clone(), |cluster| cluster.router.clone())
    }

    /// Returns the router's URL for `/NAMESPACE` followed by `path`.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{}{path}", self.router(), self.namespace)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], ())
    }

    #[track_caller]
    pub fn post(&self, path: &str, content_type: &str, body: impl AsSendBody) -> Answer {
        self.send("POST", path, &[("content-type", content_type)], body)
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl AsSendBody) -> Answer {
        request(method, &self.url(path), headers, body).unwrap()
    }

    /// Returns the URL of an API endpoint. In `path`, `@` stands for the namespace.
    pub fn api_url(&self, path: &str) -> String {
        let service = CLUSTER
            .as_ref()
            .map(|cluster| if path.starts_with("/v1/") { &cluster.storage } else { &cluster.controller });
        format!(
            "{}{}",
            service.cloned().unwrap_or_else(|| self.server().api.clone()),
            path.replace('@', &self.namespace)
        )
    }

    pub fn authorization(&self) -> String {
        let token = if self.server.is_some() {
            self.server().token.clone()
        } else {
            cluster::token(&self.namespace, "scission-editor")
        };
        format!("Bearer {token}")
    }

    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: impl AsSendBody) -> Answer {
        request(method, &self.api_url(path), &[("authorization", &self.authorization())], body).unwrap()
    }

    pub fn archives(&self) -> Vec<String> {
        serde_json::from_value(self.api("GET", "/v1/archive?namespace=@", ()).json()).unwrap()
    }
}
