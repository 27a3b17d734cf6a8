//! Sees a package that needs building, has it built, and records the result, but only while the
//! build's inputs are still the package's. Nothing is kept in memory, so a restart resumes builds.

mod plan;

use std::{sync::Arc, time::Duration};

use plan::Plan;
use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use scission_api::{Builders, Durations};
use scission_model::{
    BuildStatus, Digest, EnvironmentSpec, ErrorKind, Key, Package, PackageStatus, Result, Spec, Truth,
    wire::{BuildOutcome, BuildRequest},
};
use scission_store::{Queue, Reconcile, Store};
use tokio::sync::watch;

/// The pauses between tries at a build that the platform, and not the source, made fail.
const RETRY_PAUSES: [Duration; 4] =
    [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(10)];

struct Buildmgr {
    store: Store,
    builders: Arc<dyn Builders>,
    builds: Family<[(&'static str, &'static str); 1], Counter>,
    durations: Durations,
}

/// Returns what starts the work, since on Kubernetes that waits for a lease.
pub fn prepare(store: Store, builders: Arc<dyn Builders>, metrics: &mut Registry) -> impl FnOnce() + use<> {
    let builds = Family::default();
    metrics.register("builds", "Builds that were run, by result", builds.clone());
    let durations =
        Durations::register(metrics, "build_duration", "How long builds took, with their wait for a builder");
    move || {
        let queue = Queue::new(Buildmgr { store: store.clone(), builders, builds, durations });
        let (packages, on_environment) = (store.packages.clone(), queue.clone());
        store.environments.listen(move |change| {
            packages
                .find(&EnvironmentSpec::term(change.key))
                .iter()
                .for_each(|package| on_environment.push(package.key()));
        });
        store.packages.listen(move |change| queue.push(change.key.clone()));
    }
}

impl Reconcile for Buildmgr {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Some(package) = self.store.packages.get(key) else { return Ok(()) };
        let (hash, request) = match Plan::of(&self.store, &package) {
            Ok(Plan::Build { hash, request }) => (hash, request),
            Ok(Plan::Prebuilt) => return self.record(&package, blank(BuildStatus::None, None), "").await,
            Err(error) => return self.record(&package, blank(BuildStatus::Failed, None), &error.message).await,
        };
        let same_inputs = package.status.content_hash == Some(hash);
        if same_inputs && package.status.buildstatus.is_finished() {
            let message = package.status.readiness.message();
            return self.record(&package, package.status.clone(), message).await;
        }
        // The same inputs in an unfinished state mean a rebuild, which must really run.
        if !same_inputs && let Some(twin) = self.store.packages.find_first(&Package::built_term(&key.namespace, hash)) {
            return self.record(&package, twin.status.clone(), "").await;
        }

        let running =
            PackageStatus { build_started: Some(jiff::Timestamp::now()), ..blank(BuildStatus::Running, Some(hash)) };
        self.record(&package, running.clone(), "").await?;
        let ((progress, log), began) = (watch::channel(String::new()), std::time::Instant::now());
        let outcome = tokio::select! {
            outcome = self.build(&request, progress) => outcome,
            () = self.show_progress(key, hash, log) => return Ok(()),
            () = self.outdated(key, hash) => return Ok(()),
        };
        self.durations.observe(began.elapsed());
        self.finish(key, hash, running, outcome).await
    }
}

fn blank(buildstatus: BuildStatus, content_hash: Option<Digest>) -> PackageStatus {
    PackageStatus { buildstatus, content_hash, ..PackageStatus::default() }
}

impl Buildmgr {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> BuildOutcome {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let error = match self.builders.build(request, progress.clone()).await {
                Ok(outcome) => return outcome,
                Err(error) => error,
            };
            tracing::warn!(namespace = %request.namespace, cause = ?error.message, "a build could not be run");
            match pauses.next() {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    return BuildOutcome::failed(format!(
                        "the build could not be run: {error}; try again with `pkg rebuild`"
                    ));
                }
            }
        }
    }

    /// The package, while it still wants this build.
    fn wanting(&self, key: &Key, hash: Digest) -> Option<Arc<Package>> {
        let wants = |package: &Arc<Package>| matches!(Plan::of(&self.store, package), Ok(Plan::Build { hash: wanted, .. }) if wanted == hash);
        self.store.packages.get(key).filter(wants)
    }

    async fn outdated(&self, key: &Key, hash: Digest) {
        let outdated = || self.wanting(key, hash).is_none();
        tokio::select! {
            () = self.store.packages.until(outdated) => {}
            () = self.store.environments.until(outdated) => {}
        }
    }

    async fn show_progress(&self, key: &Key, hash: Digest, mut log: watch::Receiver<String>) {
        while log.changed().await.is_ok() {
            let buildlog = log.borrow_and_update().clone();
            let Some(package) = self.wanting(key, hash) else { return };
            // A report that is lost is made up for by the next.
            let _ = self.record(&package, PackageStatus { buildlog, ..package.status.clone() }, "").await;
        }
        std::future::pending().await
    }

    async fn finish(&self, key: &Key, hash: Digest, running: PackageStatus, outcome: BuildOutcome) -> Result<()> {
        let BuildOutcome { result, diagnostics, log, full_log } = outcome;
        let (buildstatus, label) =
            if result.is_ok() { (BuildStatus::Succeeded, "succeeded") } else { (BuildStatus::Failed, "failed") };
        self.builds.get_or_create(&[("result", label)]).inc();
        tracing::info!(package = %key, "build {label}");
        let message = result.as_ref().err().cloned().unwrap_or_default();
        let status =
            PackageStatus { buildstatus, buildlog: log, full_log, diagnostics, deployment: result.ok(), ..running };
        // Losing a race with a new label, say, must not cost the build.
        while let Some(package) = self.wanting(key, hash) {
            match self.record(&package, status.clone(), &message).await {
                Err(error) if error.kind == ErrorKind::Stale => tokio::time::sleep(Duration::from_millis(10)).await,
                other => return other,
            }
        }
        Ok(())
    }

    async fn record(&self, package: &Package, mut status: PackageStatus, message: &str) -> Result<()> {
        let (ready, reason) = match status.buildstatus {
            BuildStatus::Pending | BuildStatus::Running => (Truth::Unknown, "Building"),
            BuildStatus::Succeeded => (Truth::True, "Built"),
            BuildStatus::None => (Truth::True, "NothingToBuild"),
            BuildStatus::Failed => (Truth::False, "BuildFailed"),
        };
        status.readiness = package.status.readiness.clone();
        status.readiness.set(package.metadata.generation, ready, reason, message);
        self.store.packages.set_status(package, status).await.map(drop)
    }
}
