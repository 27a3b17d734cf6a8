//! Reconciles functions. A function serves its last good revision until a newer one has passed its load check, and
//! is Ready only once every router has the newer one.

use std::sync::Arc;

use scission_api::{Routers, Watched, Workers};
use scission_model::{
    Diagnostic, ErrorKind, Failure, Function, FunctionLimits, FunctionSpec, FunctionStatus, KEPT_REVISIONS, Key,
    Result, Revision, SourcedVariables, Spec, Truth,
};
use scission_store::{Reconcile, Store};

use crate::desired::{self, Obstacle};

pub(crate) struct Functions {
    pub store: Store,
    pub workers: Arc<dyn Workers>,
    pub routers: Arc<dyn Routers>,
    pub defaults: FunctionLimits,
}

impl Reconcile for Functions {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        if let Some(function) = self.store.functions.get(key) {
            self.advance(&self.record_configuration(&function).await?).await?;
        }
        self.prune(key).await
    }
}

/// Returns a status with a new Ready condition. It keeps what is being served, and drops the last failure's details.
fn new_status(function: &Function, package_version: u64, ready: Truth, reason: &str, message: &str) -> FunctionStatus {
    let FunctionStatus { mut readiness, serving, revisions, configuration, .. } = function.status.clone();
    readiness.set(function.metadata.generation, ready, reason, message);
    FunctionStatus { readiness, serving, revisions, package_version, configuration, ..FunctionStatus::default() }
}

fn failed(function: &Function, package_version: u64, reason: &str, failure: Failure) -> FunctionStatus {
    let status = new_status(function, package_version, Truth::False, reason, &failure.message);
    FunctionStatus { diagnostics: failure.diagnostics, load_log: failure.log, ..status }
}

impl Functions {
    /// Raises the configuration version in the status if a secret or config map has changed. Routers pass the version
    /// on to workers, which then drop the instances that have the old values.
    async fn record_configuration(&self, function: &Function) -> Result<Function> {
        let (declared, mut status) = (self.store.declared_by(function), function.status.clone());
        status.configuration = self.store.configuration_state(function.namespace(), &declared, status.configuration)?;
        // A change may mend a failure, and may take away a key that a variable needs.
        let is_in_doubt = status
            .readiness
            .settled(&function.metadata)
            .is_some_and(|ready| ready.status == Truth::False || function.spec.has_sourced_variables());
        if is_in_doubt && status.configuration != function.status.configuration {
            status.readiness.set(
                function.metadata.generation,
                Truth::Unknown,
                "Retrying",
                "the function's secrets or config maps have changed",
            );
        }
        self.store.functions.set_status(function, status).await
    }

    /// Returns the revision that the function should run, and the version of the package that it came from.
    fn desired(&self, function: &Function) -> (Result<Revision, Obstacle>, u64) {
        let package = function.package_key().and_then(|key| self.store.packages.get(&key));
        let version = package.as_ref().map_or(0, |package| package.metadata.version());
        (desired::revision(&self.store, function, package.as_deref(), self.defaults), version)
    }

    async fn advance(&self, function: &Function) -> Result<()> {
        let (desired, package_version) = self.desired(function);
        let status = match desired {
            Err(Obstacle::Waiting(reason, message)) => {
                new_status(function, function.status.package_version, Truth::Unknown, reason, message)
            }
            Err(Obstacle::Failed(reason, failure)) => failed(function, package_version, reason, failure),
            Ok(revision) => match self.store.sourced_variables(function.namespace(), &function.spec).await {
                Ok(SourcedVariables { warnings, .. }) => {
                    return self.roll_out(function, revision.into(), package_version, warnings).await;
                }
                Err(error) if error.kind == ErrorKind::NotFound => {
                    failed(function, package_version, "ConfigurationMissing", Failure::new(error))
                }
                Err(error) if error.kind == ErrorKind::Invalid => {
                    failed(function, package_version, "ConfigurationInvalid", Failure::new(error))
                }
                Err(error) => return Err(error),
            },
        };
        self.store.functions.set_status(function, status).await.map(drop)
    }

    /// Has a worker check the revision, and serves it if it passes and is still the one that the function should run.
    async fn roll_out(
        &self,
        function: &Function,
        revision: Arc<Revision>,
        package_version: u64,
        warnings: Vec<Diagnostic>,
    ) -> Result<()> {
        let (status, name) = (&function.status, revision.name());
        if status.serving.as_ref() == Some(name) {
            if self.is_missing(&revision.key()).await? {
                // It is named for its content, so it needs no second check. Publishing writes the status too, which
                // makes a router that has dropped the function look again.
                let function = self.publish(function, &revision, package_version).await?;
                return self.confirm(&function, package_version, warnings).await;
            }
            return self.confirm(function, package_version, warnings).await;
        }
        let was_settled = status.readiness.settled(&function.metadata).is_some();
        if was_settled && status.rejected.as_ref() == Some(name) && status.package_version == package_version {
            return Ok(());
        }
        let checked = tokio::select! {
            checked = self.workers.check(&revision) => checked.map(Some),
            () = self.until_outdated(function, package_version) => Ok(None),
        };
        let published = match checked {
            Ok(Some(Ok(()))) if self.desired(function).0.is_ok_and(|still| still.name() == name) => {
                self.publish(function, &revision, package_version).await.map(Some)
            }
            Ok(Some(Err(failure))) => {
                let status = FunctionStatus {
                    rejected: Some(name.clone()),
                    ..failed(function, package_version, "LoadFailed", failure)
                };
                self.store.functions.set_status(function, status).await.map(|_| None)
            }
            other => other.map(|_| None),
        };
        match published {
            Ok(Some(function)) => self.confirm(&function, package_version, warnings).await,
            unpublished => {
                // An earlier pass may have published this revision, without the mirror showing it yet.
                let stored = self.store.functions.try_fetch(&function.key()).await?;
                if stored.is_none_or(|stored| stored.status.serving.as_ref() != Some(name)) {
                    self.workers.retire(&revision.key()).await;
                }
                unpublished.map(drop)
            }
        }
    }

    /// Trusts the mirror if it has the revision, because news of a deletion causes another pass.
    async fn is_missing(&self, revision: &Key) -> Result<bool> {
        let revisions = &self.store.revisions;
        Ok(revisions.get(revision).is_none() && revisions.try_fetch(revision).await?.is_none())
    }

    /// Returns once the function or its package has changed. This cancels a load check, which may run for as long as
    /// a request and must not delay a newer change.
    async fn until_outdated(&self, function: &Function, package_version: u64) {
        let Store { functions, packages, .. } = &self.store;
        let function_changed =
            || functions.get(&function.key()).is_none_or(|now| now.metadata.version() != function.metadata.version());
        let has_changed = |key: Key| packages.get(&key).is_none_or(|now| now.metadata.version() != package_version);
        let package_changed = || function.package_key().is_some_and(has_changed);
        tokio::select! {
            () = functions.until(function_changed) => {}
            () = packages.until(package_changed) => {}
        }
    }

    /// Stores the revision, and names it in the function's status as the one to serve.
    async fn publish(&self, function: &Function, revision: &Revision, package_version: u64) -> Result<Function> {
        match self.store.revisions.create(revision).await {
            Err(error) if error.kind != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let mut status = new_status(
            function,
            package_version,
            Truth::Unknown,
            "Publishing",
            "routers are switching to the new revision",
        );
        status.serving = Some(revision.name().clone());
        status.revisions.retain(|kept| kept != revision.name());
        status.revisions.insert(0, revision.name().clone());
        status.revisions.truncate(KEPT_REVISIONS);
        self.store.functions.set_status(function, status).await
    }

    /// Waits until every router has the served revision, and then records whether that revision is working.
    async fn confirm(&self, function: &Function, package_version: u64, warnings: Vec<Diagnostic>) -> Result<()> {
        let status = match function.serving_key().and_then(|revision| self.workers.trouble(&revision)) {
            Some(trouble) => failed(function, package_version, "Failing", trouble),
            None => FunctionStatus {
                diagnostics: warnings,
                ..new_status(function, package_version, Truth::True, "Serving", "")
            },
        };
        if status != function.status {
            self.routers.confirm(Watched::Functions, function.metadata.version()).await?;
            self.store.functions.set_status(function, status).await?;
        }
        Ok(())
    }

    /// Retires the revisions that are not served, and deletes those that are not kept.
    async fn prune(&self, key: &Key) -> Result<()> {
        let revisions = self.store.revisions.find(&FunctionSpec::term(key));
        let mirrored = self.store.functions.get(key);
        let serving = mirrored.as_ref().and_then(|function| function.status.serving.as_ref());
        if revisions.iter().all(|revision| Some(revision.name()) == serving) {
            return Ok(());
        }
        // A mirror whose watch has stalled lacks even our own writes, so it must not decide that a revision is unused.
        let function = self.store.functions.try_fetch(key).await?;
        let status = function.as_ref().map(|function| &function.status);
        for revision in revisions {
            if status.is_none_or(|status| status.serving.as_ref() != Some(revision.name())) {
                self.workers.retire(&revision.key()).await;
            }
            if status.is_none_or(|status| !status.revisions.contains(revision.name())) {
                self.store.revisions.delete(&revision).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
