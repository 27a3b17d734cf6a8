//! The fetcher beside a container builder: one request fetches, has the agent build, zips and uploads.

use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt;
use http::Method;
use scission_api::{Builders, Client, json_lines, retrying};
use scission_archive::{Dir, open_dir};
use scission_model::{
    Archive, BuildLimits, Error, Name, Result,
    wire::{BuildOutcome, BuildRequest},
};
use tokio::{
    sync::{Semaphore, watch},
    time::timeout,
};

use super::{
    agent::{AGENT_ADDRESS, Job, Report, remove_files_of},
    volume::{BUILD_VOLUME, share_new_directories},
};
use crate::{
    build::{
        NO_OUTPUT,
        log::{BuildLog, SharedLog, logged},
    },
    fetcher::Fetcher,
};

/// The agent's container starts after ours.
const AGENT_START_TIMEOUT: Duration = Duration::from_secs(10);

pub struct ContainerBuilder {
    fetcher: Fetcher,
    agent: Client,
    limits: BuildLimits,
    permits: Semaphore,
}

/// Holds the prefix of the names of all of a build's files. Dropping this deletes them.
struct Files(String);

impl Drop for Files {
    fn drop(&mut self) {
        let source = std::mem::take(&mut self.0);
        tokio::task::spawn_blocking(move || remove_files_of(&source));
    }
}

impl ContainerBuilder {
    pub fn new(fetcher: Fetcher, limits: BuildLimits, at_once: usize) -> Result<Self> {
        share_new_directories();
        let agent = Client::new(&format!("http://{AGENT_ADDRESS}"), String::new())?;
        Ok(Self { fetcher, agent, limits, permits: Semaphore::new(at_once) })
    }

    async fn run(&self, request: &BuildRequest, log: &SharedLog) -> Result<Archive> {
        let (volume, files) = (open_dir(BUILD_VOLUME.as_ref())?, Files(format!("{:016x}", fastrand::u64(..))));
        volume.create_dir(&files.0)?;
        self.fetcher.fetch(&request.namespace, &request.source).await?.unpack(volume.open_dir(&files.0)?).await?;

        let job = Job { source: files.0.clone(), command: request.builder.command.clone() };
        let seconds = self.limits.timeout_seconds;
        let output = timeout(Duration::from_secs(seconds.into()), self.follow(&job, log)).await.map_err(|_| {
            Error::invalid(format_args!(
                "the builder failed: the command ran for more than {seconds} s; the operator sets this with --build-timeout"
            ))
        })??;
        let published = self.publish(&request.namespace, &volume, &output).await;
        published.map_err(|error| error.about("the build's output"))?.ok_or_else(|| Error::invalid(NO_OUTPUT))
    }

    /// Returns the name of the output in the volume.
    async fn follow(&self, job: &Job, log: &SharedLog) -> Result<String> {
        let start = || self.agent.send(self.agent.request(Method::POST, "/").json(job));
        let mut reports = json_lines(retrying(AGENT_START_TIMEOUT, start).await?);
        loop {
            match reports.try_next().await {
                Ok(Some(Report::Printed(text))) => log.lock().write(text.as_bytes()),
                Ok(Some(Report::Ended(outcome))) => {
                    return outcome.map_err(|cause| Error::invalid(format_args!("the builder failed: {cause}")));
                }
                _ => return Err(Error::invalid("the builder's container stopped; it may have run out of memory")),
            }
        }
    }

    /// Reads through cap-std, so that no link in the output can lead to this container's token.
    async fn publish(&self, namespace: &Name, volume: &Dir, output: &str) -> Result<Option<Archive>> {
        let unreadable = |error| Error::invalid(format_args!("cannot read $DEPLOY_PKG: {error}"));
        match volume.metadata(output) {
            Ok(kind) if kind.is_dir() => {
                self.fetcher.publish(namespace, volume.open_dir(output).map_err(unreadable)?).await
            }
            Ok(kind) if kind.is_file() => self
                .fetcher
                .publish_file(namespace, volume.open(output).map_err(unreadable)?.into_std())
                .await
                .map(Some),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(unreadable(error)),
            _ => Ok(None),
        }
    }
}

#[async_trait]
impl Builders for ContainerBuilder {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let _permit = self.permits.acquire().await.map_err(Error::wrap_internal)?;
        let log = BuildLog::shared(self.limits.log_bytes);
        logged(&self.fetcher, &request.namespace, &log, progress, self.run(request, &log)).await
    }
}
