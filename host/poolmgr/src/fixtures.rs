//! What the reconcilers' tests share: a real store in a temporary directory, and fake workers and routers.
//! A call to a fake stays open until the test answers it, so the test decides the order of events.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{Request, Response},
};
use parking_lot::Mutex;
use scission_api::{Routers, Watched, Workers};
use scission_model::{
    Archive, BuildStatus, Catalog, ContainerPolicy, Content, Environment, EnvironmentSpec, Error, Failure, Function,
    FunctionSpec, Image, Key, Name, Package, PackageSpec, PackageStatus, Reference, ResolvedEnvironment, Result,
    Revision, Spec, Truth, Variable,
    wire::{Activity, RouteCounts},
};
use scission_store::{Backend, Embedded, Reconcile, Store, Table};
use tempfile::TempDir;
use tokio::{
    runtime::Builder,
    sync::{mpsc, oneshot},
    task::JoinHandle,
};

/// Only a test that is failing waits this long.
const TIMEOUT: Duration = Duration::from_secs(30);

pub async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future).await.expect("the test timed out")
}

/// The key of the fixture's environment, of its package and of its function.
pub fn key() -> Key {
    "default/hello".parse().unwrap()
}

fn archive(text: &'static str) -> Archive {
    Archive::new(Content::Literal(text.into()), None)
}

/// One pass of a reconciler, running in the background.
pub struct Pass(JoinHandle<Result<()>>);

impl Pass {
    pub fn start(reconciler: impl Reconcile) -> Self {
        Self(tokio::spawn(async move { reconciler.reconcile(&key()).await }))
    }

    /// Waits for the pass to end. This times out if the pass makes a call that the test does not answer.
    pub async fn end(self) -> Result<()> {
        in_time(self.0).await.unwrap()
    }
}

/// A call to a fake that is waiting for its answer.
pub struct Call<Q, A> {
    pub argument: Q,
    reply: oneshot::Sender<A>,
}

impl<Q, A> Call<Q, A> {
    /// Answers the call, and returns its argument.
    pub fn answer(self, answer: A) -> Q {
        assert!(self.reply.send(answer).is_ok(), "the call was cancelled");
        self.argument
    }

    pub fn is_cancelled(&self) -> bool {
        self.reply.is_closed()
    }
}

/// The calls to one method of a fake.
pub struct Calls<Q, A> {
    sender: mpsc::UnboundedSender<Call<Q, A>>,
    receiver: tokio::sync::Mutex<mpsc::UnboundedReceiver<Call<Q, A>>>,
}

impl<Q, A> Default for Calls<Q, A> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: tokio::sync::Mutex::new(receiver) }
    }
}

impl<Q, A> Calls<Q, A> {
    async fn make(&self, argument: Q) -> A {
        let (reply, answer) = oneshot::channel();
        assert!(self.sender.send(Call { argument, reply }).is_ok());
        answer.await.expect("the test dropped a call without answering it")
    }

    pub async fn next(&self) -> Call<Q, A> {
        let mut receiver = self.receiver.lock().await;
        in_time(receiver.recv()).await.unwrap()
    }
}

/// What `Workers::check` returns.
pub type Verdict = Result<Result<(), Failure>>;

#[derive(Default)]
pub struct FakeWorkers {
    pub environment_checks: Calls<(), Result<()>>,
    /// Each call's argument is the name of the revision.
    pub checks: Calls<Name, Verdict>,
    pub retired: Mutex<Vec<Name>>,
    pub failure: Mutex<Option<Failure>>,
}

#[async_trait]
impl Workers for FakeWorkers {
    async fn check_environment(&self, _: &Name, _: &ResolvedEnvironment) -> Result<()> {
        self.environment_checks.make(()).await
    }

    async fn check(&self, revision: &Arc<Revision>) -> Verdict {
        self.checks.make(revision.name().clone()).await
    }

    async fn retire(&self, revision: &Key) {
        self.retired.lock().push(revision.name.clone());
    }

    fn trouble(&self, _: &Key) -> Option<Failure> {
        self.failure.lock().clone()
    }
}

#[derive(Default)]
pub struct FakeRouters {
    /// Each call's argument is the resource version to confirm.
    pub confirmations: Calls<u64, Result<()>>,
}

#[async_trait]
impl Routers for FakeRouters {
    async fn confirm(&self, _: Watched, version: u64) -> Result<()> {
        self.confirmations.make(version).await
    }

    async fn invoke(&self, _: &Key, _: Request<Body>) -> Result<Response<Body>> {
        Err(Error::internal("poolmgr never calls a function"))
    }

    async fn deliver(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>> {
        self.invoke(function, request).await
    }

    async fn activity(&self, _: &Key) -> Result<Activity> {
        Err(Error::internal("poolmgr never asks for a function's activity"))
    }

    async fn route_counts(&self, _: &Key) -> Result<Vec<RouteCounts>> {
        Err(Error::internal("poolmgr never asks for a route's counts"))
    }
}

pub struct Fixture {
    pub store: Store,
    pub workers: Arc<FakeWorkers>,
    pub routers: Arc<FakeRouters>,
    backend: Arc<dyn Backend>,
    _directory: TempDir,
}

impl Fixture {
    /// Stores an environment, a package that needs no build, and a function that has not been reconciled.
    pub async fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let backend: Arc<dyn Backend> = Arc::new(Embedded::open(&directory.path().join("db")).unwrap());
        let store = Store::open(&backend, Catalog::default(), ContainerPolicy::SingleProcess).await.unwrap();
        let name = key().name;

        let runtime = Image { archive: Some(archive("loader")), ..Image::default() };
        let environment = EnvironmentSpec { runtime, ..EnvironmentSpec::default() };
        store.environments.create(&Environment::new(key(), environment)).await.unwrap();
        let package = PackageSpec {
            environment: Reference::to(&name),
            source: None,
            deployment: Some(archive("first")),
            buildcmd: String::new(),
        };
        store.packages.create(&Package::new(key(), package)).await.unwrap();
        store.functions.create(&Function::new(key(), FunctionSpec::new(&name, &name))).await.unwrap();

        let fixture = Self { store, workers: Arc::default(), routers: Arc::default(), backend, _directory: directory };
        fixture.set_build_status(BuildStatus::None, Truth::True).await;
        fixture
    }

    pub fn function(&self) -> Arc<Function> {
        self.store.functions.get(&key()).unwrap()
    }

    /// Returns a table of the same store whose watch has stalled: its mirror keeps what is stored now.
    pub async fn stalled<S: Spec>(&self) -> Table<S> {
        let backend = self.backend.clone();
        // The watch is a task of the runtime that opens the table, so it stops when that runtime is dropped.
        let open = move || Builder::new_current_thread().build().unwrap().block_on(Table::<S>::open(&backend));
        tokio::task::spawn_blocking(open).await.unwrap().unwrap()
    }

    /// Deletes a revision behind poolmgr's back.
    pub async fn lose_revision(&self, name: &Name) {
        let revision = self.store.revisions.get(&key().sibling(name)).unwrap();
        self.store.revisions.delete(&revision).await.unwrap();
    }

    /// Writes the package's status, as buildmgr would.
    pub async fn set_build_status(&self, buildstatus: BuildStatus, ready: Truth) {
        let package = self.store.packages.get(&key()).unwrap();
        let mut status = PackageStatus { buildstatus, ..PackageStatus::default() };
        status.readiness.set(package.metadata.generation, ready, "Test", "");
        self.store.packages.set_status(&package, status).await.unwrap();
    }

    pub async fn change_code(&self, code: &'static str) {
        let mut package = self.store.packages.fetch(&key()).await.unwrap();
        package.spec.deployment = Some(archive(code));
        self.store.packages.replace(&package).await.unwrap();
        self.set_build_status(BuildStatus::None, Truth::True).await;
    }

    pub async fn change_environment(&self) {
        let mut environment = self.store.environments.fetch(&key()).await.unwrap();
        environment.spec.runtime.container.env.push(Variable { name: "CHANGED".into(), value: "1".into() });
        self.store.environments.replace(&environment).await.unwrap();
    }

    /// Lets the next revision pass its load check, has the routers confirm it, and returns its name.
    pub async fn accept_revision(&self) -> Name {
        let revision = self.workers.checks.next().await.answer(Ok(Ok(())));
        self.routers.confirmations.next().await.answer(Ok(()));
        revision
    }
}
