//! The load check: starting one instance of a revision, so that a failure to load shows at upload.

use std::sync::Arc;

use scission_model::{Error, Failure, Result, text::head_and_tail};
use scission_sandbox::{GuestError, Shortage};
use tokio::time::timeout_at;

use super::{code::PACKAGE_PATH, hosted::HostedFunction, instance::FunctionInstance, invocation::Invocation};
use crate::quote::quote_sources;

const MAX_LOAD_LOG_BYTES: usize = 8 * 1024;

impl HostedFunction {
    /// The outer error is the platform's, and is worth a retry. The inner one is the function's own.
    pub(super) async fn check(self: &Arc<Self>) -> Result<Result<(), Failure>> {
        let began = jiff::Timestamp::now();
        let mut failure = match self.load_once().await {
            Ok(instance) => {
                self.release(instance);
                return Ok(Ok(()));
            }
            Err(GuestError::Platform(error)) if error.is_transient() => return Err(error),
            Err(error @ GuestError::NoRoom(Shortage::Instances | Shortage::Process)) => {
                return Err(Error::wrap_unavailable(error));
            }
            Err(GuestError::Platform(error)) => Failure::new(error),
            Err(GuestError::Rejected(mut diagnostics)) if !diagnostics.is_empty() => {
                quote_sources(&mut diagnostics, &[(&self.code.package, PACKAGE_PATH)]);
                Failure { message: diagnostics[0].headline(), diagnostics, log: String::new() }
            }
            Err(error) => Failure::new(format_args!("loading failed: {error}")),
        };
        let printed = self.log.lines().into_iter().filter(|line| line.time >= began && line.request_id.is_empty());
        failure.log =
            head_and_tail(&printed.map(|line| line.text + "\n").collect::<String>(), MAX_LOAD_LOG_BYTES).into();
        failure.texts().for_each(|text| self.log.conceal(text));
        Ok(Err(failure))
    }

    async fn load_once(self: &Arc<Self>) -> Result<Box<FunctionInstance>, GuestError> {
        // Compiling has a time limit of its own, so it happens before the function's limit starts.
        let _code = self.load_code().await?;
        self.reconfigure(0).await?;
        let instance = self.start_within_limit().await?;
        if !self.snapshots.exists_once_written().await {
            return Ok(instance);
        }
        // Resuming from the snapshot shows that the snapshot works, and such an instance takes less memory.
        drop(instance);
        self.start_within_limit().await
    }

    async fn start_within_limit(self: &Arc<Self>) -> Result<Box<FunctionInstance>, GuestError> {
        let prepared = self.prepare().await?;
        let limit = self.revision.spec.limits.timeout();
        let invocation = Invocation::begin_load_check(limit);
        timeout_at(invocation.deadline, self.start(prepared, &invocation)).await.unwrap_or_else(|_| {
            let seconds = limit.as_secs();
            let message = format!("the function took more than {seconds} s; raise the limit with --fntimeout");
            Err(GuestError::OverLimit("time", message))
        })
    }
}
