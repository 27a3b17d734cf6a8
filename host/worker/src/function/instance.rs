//! A function's instance, with all that must last as long as it does.

use std::sync::Arc;

use scission_sandbox::{Instance, ServerProgram};

use super::{
    configuration::Files, invocation::CurrentInvocation, logs::InstanceLog, pool::Reusable, share::Slot,
    sharing::Sharing,
};
use crate::{
    cache::{Lease, Workspace},
    program::ProgramHandle,
};

/// The fields are dropped in this order, so the guest goes before its directories and its slot.
pub struct FunctionInstance {
    pub guest: Instance,
    pub sharing: Sharing,
    pub log: Arc<InstanceLog>,
    pub invocation: CurrentInvocation,
    pub files: Option<Arc<Files>>,
    pub _tmp: Workspace,
    pub _package: Lease,
    pub program: Arc<ProgramHandle<ServerProgram>>,
    pub _slot: Slot,
}

impl Reusable for Box<FunctionInstance> {
    fn is_outdated(&self) -> bool {
        self.program.is_superseded() || self.files.as_ref().is_some_and(|files| files.is_superseded())
    }
}
