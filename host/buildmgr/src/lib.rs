//! Has each package built when it needs to be. A result is recorded only if the build's inputs are still the
//! package's. All state is in the store, so unfinished builds run again after a restart.

mod plan;

use std::{sync::Arc, time::Duration};

use plan::Plan;
use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use scission_api::{Builders, Durations};
use scission_model::{
    BuildStatus, Diagnostic, Digest, EnvironmentSpec, ErrorKind, Key, Package, PackageStatus, Result, Severity, Spec,
    Truth,
    wire::{BuildOutcome, BuildRequest},
};
use scission_store::{Queue, Reconcile, Store};
use tokio::sync::watch;

/// The delays before each retry of a build that failed because of the platform, and not because of its source.
const RETRY_DELAYS: [Duration; 4] =
    [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(10)];

struct Buildmgr {
    store: Store,
    builders: Arc<dyn Builders>,
    retry_delays: &'static [Duration],
    builds: Family<[(&'static str, &'static str); 1], Counter>,
    durations: Durations,
}

/// Registers the metrics, and returns a function that starts the reconciler. The two steps are separate because on
/// Kubernetes the reconciler must wait for a lease.
pub fn prepare(store: Store, builders: Arc<dyn Builders>, metrics: &mut Registry) -> impl FnOnce() + use<> {
    let builds = Family::default();
    metrics.register("builds", "Builds that were run, by result", builds.clone());
    let durations =
        Durations::register(metrics, "build_duration", "How long builds took, with their wait for a builder");
    move || {
        let queue =
            Queue::new(Buildmgr { store: store.clone(), builders, retry_delays: &RETRY_DELAYS, builds, durations });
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
        let (hash, request, warning) = match Plan::of(&self.store, &package) {
            Ok(Plan::Build { hash, request, warning }) => (hash, request, warning),
            Ok(Plan::Prebuilt) => return self.record(&package, new_status(BuildStatus::None, None), "").await,
            Err(error) => return self.record(&package, new_status(BuildStatus::Failed, None), &error.message).await,
        };
        let same_inputs = package.status.content_hash == Some(hash);
        if same_inputs && package.status.buildstatus.is_finished() {
            let message = package.status.readiness.message();
            return self.record(&package, package.status.clone(), message).await;
        }
        // Another package's result for these inputs is reused. But if the inputs are unchanged and the status is
        // unfinished, this is a rebuild, which must really run.
        if !same_inputs && let Some(built) = self.store.packages.find_first(&Package::built_term(&key.namespace, hash))
        {
            return self.record(&package, built.status.clone(), "").await;
        }

        let running = PackageStatus {
            build_started: Some(jiff::Timestamp::now()),
            ..new_status(BuildStatus::Running, Some(hash))
        };
        self.record(&package, running.clone(), "").await?;
        let ((progress, log), began) = (watch::channel(String::new()), std::time::Instant::now());
        let mut outcome = tokio::select! {
            outcome = self.build(&request, progress) => outcome,
            () = self.show_progress(key, hash, log) => return Ok(()),
            () = self.until_outdated(key, hash) => return Ok(()),
        };
        self.durations.observe(began.elapsed());
        if let Some(message) = warning {
            Diagnostic { severity: Severity::Warning, message, ..Diagnostic::default() }
                .add_to(&mut outcome.diagnostics);
        }
        self.finish(key, hash, running, outcome).await
    }
}

fn new_status(buildstatus: BuildStatus, content_hash: Option<Digest>) -> PackageStatus {
    PackageStatus { buildstatus, content_hash, ..PackageStatus::default() }
}

impl Buildmgr {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> BuildOutcome {
        let mut delays = self.retry_delays.iter();
        loop {
            let error = match self.builders.build(request, progress.clone()).await {
                Ok(outcome) => return outcome,
                Err(error) => error,
            };
            tracing::warn!(namespace = %request.namespace, cause = ?format!("{error:#}"), "a build could not be run");
            match delays.next() {
                Some(delay) => tokio::time::sleep(*delay).await,
                None => {
                    return BuildOutcome::failed(format!(
                        "the build could not be run: {error}; try again with `pkg rebuild`"
                    ));
                }
            }
        }
    }

    /// Returns the package, unless it was deleted or its inputs no longer have this hash.
    fn if_current(&self, key: &Key, hash: Digest) -> Option<Arc<Package>> {
        let package = self.store.packages.get(key)?;
        match Plan::of(&self.store, &package) {
            Ok(Plan::Build { hash: current, .. }) if current == hash => Some(package),
            _ => None,
        }
    }

    /// Returns once the build's inputs are no longer the package's.
    async fn until_outdated(&self, key: &Key, hash: Digest) {
        let outdated = || self.if_current(key, hash).is_none();
        tokio::select! {
            () = self.store.packages.until(outdated) => {}
            () = self.store.environments.until(outdated) => {}
        }
    }

    /// Copies the log into the package's status as it grows. Returns only if the build is outdated.
    async fn show_progress(&self, key: &Key, hash: Digest, mut log: watch::Receiver<String>) {
        while log.changed().await.is_ok() {
            let buildlog = log.borrow_and_update().clone();
            let Some(package) = self.if_current(key, hash) else { return };
            // A failed write does no harm, because the next write holds the log from its start.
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
        // The write is retried if it loses a race with an unrelated change, such as a new label, so that the result
        // is not lost.
        while let Some(package) = self.if_current(key, hash) {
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

#[cfg(test)]
mod tests;
