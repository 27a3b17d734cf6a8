//! These tests use a real store in a temporary directory, and a fake builder. A build stays open until the test ends
//! it, so the test decides the order of events.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use prometheus_client::{metrics::family::Family, registry::Registry};
use scission_api::{Builders, Durations};
use scission_model::{
    Archive, BuildCommand, BuildStatus, Catalog, ContainerPolicy, Content, Environment, EnvironmentSpec, Error, Image,
    Key, Package, PackageSpec, Reference, Result,
    wire::{BuildOutcome, BuildRequest},
};
use scission_store::{Backend, Embedded, Reconcile, Store};
use tempfile::TempDir;
use tokio::{
    sync::{Mutex, mpsc, oneshot, watch},
    task::JoinHandle,
};

use crate::{Buildmgr, RETRY_DELAYS, prepare};

/// Only a test that is failing waits this long.
const TIMEOUT: Duration = Duration::from_secs(30);
const PACKAGE: &str = "default/hello";
const ENVIRONMENT: &str = "default/language";

async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future).await.expect("the test timed out")
}

fn key(text: &str) -> Key {
    text.parse().unwrap()
}

fn archive(text: &'static str) -> Archive {
    Archive::new(Content::Literal(text.into()), Some("file".into()))
}

fn success(deployment: &'static str) -> BuildOutcome {
    BuildOutcome { result: Ok(archive(deployment)), diagnostics: Vec::new(), log: "done".into(), full_log: None }
}

/// A call to the fake builder that is waiting for its outcome.
struct Build {
    request: BuildRequest,
    progress: watch::Sender<String>,
    reply: oneshot::Sender<Result<BuildOutcome>>,
}

impl Build {
    fn end(self, outcome: Result<BuildOutcome>) {
        assert!(self.reply.send(outcome).is_ok(), "the build was cancelled");
    }

    fn is_cancelled(&self) -> bool {
        self.reply.is_closed()
    }
}

struct FakeBuilders(mpsc::UnboundedSender<Build>);

#[async_trait]
impl Builders for FakeBuilders {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let (reply, outcome) = oneshot::channel();
        assert!(self.0.send(Build { request: request.clone(), progress, reply }).is_ok());
        outcome.await.expect("the test dropped a build without ending it")
    }
}

/// One pass of the reconciler, running in the background.
struct Pass(JoinHandle<Result<()>>);

impl Pass {
    /// Waits for the pass to succeed. This times out if the pass starts a build that the test does not end.
    async fn end(self) {
        in_time(self.0).await.unwrap().unwrap();
    }
}

struct Fixture {
    store: Store,
    buildmgr: Arc<Buildmgr>,
    builds: Mutex<mpsc::UnboundedReceiver<Build>>,
    _directory: TempDir,
}

impl Fixture {
    async fn empty() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let backend: Arc<dyn Backend> = Arc::new(Embedded::open(&directory.path().join("db")).unwrap());
        let store = Store::open(&backend, Catalog::default(), ContainerPolicy::SingleProcess).await.unwrap();
        let (sender, builds) = mpsc::unbounded_channel();
        let buildmgr = Arc::new(Buildmgr {
            store: store.clone(),
            builders: Arc::new(FakeBuilders(sender)),
            retry_delays: &[Duration::ZERO; RETRY_DELAYS.len()],
            builds: Family::default(),
            durations: Durations::register(&mut Registry::default(), "build_duration", "How long builds took"),
        });
        Self { store, buildmgr, builds: Mutex::new(builds), _directory: directory }
    }

    /// Stores an environment, and a source package that has not been reconciled.
    async fn new() -> Self {
        let fixture = Self::empty().await;
        fixture.create_environment(ENVIRONMENT).await;
        fixture.create_package(PACKAGE).await;
        fixture
    }

    async fn create_environment(&self, name: &str) {
        let runtime = Image { archive: Some(archive("loader")), ..Image::default() };
        let builder =
            Image { archive: Some(archive("builder")), command: Some(BuildCommand::default()), ..Image::default() };
        let spec = EnvironmentSpec { runtime, builder: Some(builder), ..EnvironmentSpec::default() };
        self.store.environments.create(&Environment::new(key(name), spec)).await.unwrap();
    }

    async fn create_package(&self, name: &str) {
        let spec = PackageSpec {
            environment: Reference::to(&key(ENVIRONMENT).name),
            source: Some(archive("first")),
            deployment: None,
            buildcmd: String::new(),
        };
        self.store.packages.create(&Package::new(key(name), spec)).await.unwrap();
    }

    async fn change_package(&self, change: impl FnOnce(&mut Package)) {
        let mut package = self.store.packages.fetch(&key(PACKAGE)).await.unwrap();
        change(&mut package);
        self.store.packages.replace(&package).await.unwrap();
    }

    fn package(&self, name: &str) -> Arc<Package> {
        self.store.packages.get(&key(name)).unwrap()
    }

    async fn wait_for(&self, condition: impl Fn(&Package) -> bool) {
        in_time(self.store.packages.until(|| condition(&self.package(PACKAGE)))).await;
    }

    fn reconcile(&self, name: &str) -> Pass {
        let (buildmgr, key) = (self.buildmgr.clone(), key(name));
        Pass(tokio::spawn(async move { buildmgr.reconcile(&key).await }))
    }

    async fn next_build(&self) -> Build {
        let mut builds = self.builds.lock().await;
        in_time(builds.recv()).await.unwrap()
    }

    /// Runs a pass in which a build has this outcome.
    async fn build(&self, name: &str, outcome: BuildOutcome) {
        let pass = self.reconcile(name);
        self.next_build().await.end(Ok(outcome));
        pass.end().await;
    }

    #[track_caller]
    fn assert_built(&self, name: &str, deployment: &'static str) {
        assert_eq!(self.package(name).deployment(), Some(&archive(deployment)));
    }
}

#[tokio::test]
async fn a_build_shows_its_log_while_it_runs_and_then_records_its_result() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let build = t.next_build().await;
    assert_eq!(t.package(PACKAGE).build_status(), BuildStatus::Running);
    build.progress.send_replace("compiling".into());
    t.wait_for(|package| package.status.buildlog == "compiling").await;

    build.end(Ok(success("built")));
    pass.end().await;
    t.assert_built(PACKAGE, "built");
    assert_eq!(t.package(PACKAGE).status.buildlog, "done");
}

#[tokio::test]
async fn a_package_with_a_deployment_archive_is_not_built() {
    let t = Fixture::new().await;
    t.change_package(|package| package.spec.deployment = Some(archive("prebuilt"))).await;
    t.reconcile(PACKAGE).end().await;
    assert_eq!(t.package(PACKAGE).build_status(), BuildStatus::None);
}

#[tokio::test]
async fn a_failed_build_is_not_repeated_for_the_same_inputs() {
    let t = Fixture::new().await;
    t.build(PACKAGE, BuildOutcome::failed("syntax error".into())).await;
    t.reconcile(PACKAGE).end().await;
    let package = t.package(PACKAGE);
    assert_eq!((package.build_status(), package.status.readiness.message()), (BuildStatus::Failed, "syntax error"));
}

#[tokio::test]
async fn newer_source_cancels_a_build_and_is_built_next() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let outdated = t.next_build().await;
    t.change_package(|package| package.spec.source = Some(archive("second"))).await;
    pass.end().await;
    assert!(outdated.is_cancelled());

    let _pass = t.reconcile(PACKAGE);
    let build = t.next_build().await;
    assert_eq!(build.request.source, archive("second"));
}

#[tokio::test]
async fn a_newer_builder_cancels_a_build() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let build = t.next_build().await;
    let mut environment = t.store.environments.fetch(&key(ENVIRONMENT)).await.unwrap();
    environment.spec.builder.as_mut().unwrap().archive = Some(archive("newer builder"));
    t.store.environments.replace(&environment).await.unwrap();
    pass.end().await;
    assert!(build.is_cancelled());
}

#[tokio::test]
async fn deleting_a_package_cancels_its_build() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let build = t.next_build().await;
    t.store.packages.delete(&t.package(PACKAGE)).await.unwrap();
    pass.end().await;
    assert!(build.is_cancelled());
}

#[tokio::test]
async fn a_result_is_not_recorded_if_the_source_changed_as_the_build_ended() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let _build = t.next_build().await;
    let running = t.package(PACKAGE).status.clone();
    t.change_package(|package| package.spec.source = Some(archive("second"))).await;
    pass.end().await;

    // A pass gets here only if the result wins a race with the cancellation, so the test makes the call itself.
    let hash = running.content_hash.unwrap();
    t.buildmgr.finish(&key(PACKAGE), hash, running, success("outdated")).await.unwrap();
    let package = t.package(PACKAGE);
    assert_eq!((package.build_status(), package.status.deployment.as_ref()), (BuildStatus::Pending, None));
}

#[tokio::test]
async fn a_new_label_does_not_cancel_a_build() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    let build = t.next_build().await;
    t.change_package(|package| package.metadata.labels = [("team".into(), "web".into())].into()).await;
    build.end(Ok(success("built")));
    pass.end().await;
    t.assert_built(PACKAGE, "built");
}

#[tokio::test]
async fn a_result_is_reused_for_the_same_inputs_but_only_within_a_namespace() {
    let t = Fixture::new().await;
    t.build(PACKAGE, success("built")).await;
    t.create_package("default/copy").await;
    t.reconcile("default/copy").end().await;
    t.assert_built("default/copy", "built");

    t.create_environment("other/language").await;
    t.create_package("other/copy").await;
    t.build("other/copy", success("built again")).await;
    t.assert_built("other/copy", "built again");
}

#[tokio::test]
async fn a_rebuild_runs_even_if_another_package_has_a_result_for_the_same_inputs() {
    let t = Fixture::new().await;
    t.build(PACKAGE, success("built")).await;
    t.create_package("default/copy").await;
    t.reconcile("default/copy").end().await;

    let package = t.package(PACKAGE);
    let mut status = package.status.clone();
    status.buildstatus = BuildStatus::Pending;
    t.store.packages.set_status(&package, status).await.unwrap();
    t.build(PACKAGE, success("rebuilt")).await;
    t.assert_built(PACKAGE, "rebuilt");
}

#[tokio::test]
async fn a_build_that_a_restart_interrupted_is_run_again() {
    let t = Fixture::new().await;
    let Pass(interrupted) = t.reconcile(PACKAGE);
    let _build = t.next_build().await;
    interrupted.abort();
    assert!(interrupted.await.unwrap_err().is_cancelled());

    t.build(PACKAGE, success("built")).await;
    t.assert_built(PACKAGE, "built");
}

#[tokio::test]
async fn a_platform_error_is_retried() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    t.next_build().await.end(Err(Error::unavailable("no builder")));
    t.next_build().await.end(Ok(success("built")));
    pass.end().await;
    t.assert_built(PACKAGE, "built");
}

#[tokio::test]
async fn a_platform_error_that_outlasts_the_retries_fails_the_build_with_its_cause() {
    let t = Fixture::new().await;
    let pass = t.reconcile(PACKAGE);
    for _ in 0..=RETRY_DELAYS.len() {
        t.next_build().await.end(Err(Error::unavailable("no builder")));
    }
    pass.end().await;
    let package = t.package(PACKAGE);
    assert_eq!(package.build_status(), BuildStatus::Failed);
    assert!(package.status.readiness.message().contains("no builder"));
}

#[tokio::test]
async fn a_package_is_built_as_soon_as_its_missing_environment_is_created() {
    let t = Fixture::empty().await;
    let start = prepare(t.store.clone(), t.buildmgr.builders.clone(), &mut Registry::default());
    start();
    t.create_package(PACKAGE).await;
    t.wait_for(|package| package.build_status() == BuildStatus::Failed).await;

    t.create_environment(ENVIRONMENT).await;
    t.next_build().await.end(Ok(success("built")));
    t.wait_for(|package| package.build_status() == BuildStatus::Succeeded).await;
}
