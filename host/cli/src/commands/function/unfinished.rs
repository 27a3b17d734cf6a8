//! The mark that lets an interrupted `create` or `rollback` be completed by running it again. The command's first write
//! puts the mark on the function, and its last write removes it.

use anyhow::Result;
use scission_model::{Function, FunctionSpec, Name};

use crate::api::Api;

/// Its value is the command, a space, and what that command was asked to do.
const ANNOTATION: &str = "scission.io/unfinished";

pub(super) fn mark(function: &mut Function, command: &str, request: &str) {
    function.metadata.annotations.insert(ANNOTATION.into(), format!("{command} {request}"));
}

/// Returns what this command was asked to do, if it began on the function and did not finish.
pub(super) fn request<'f>(function: &'f Function, command: &str) -> Option<&'f str> {
    function.metadata.annotations.get(ANNOTATION)?.strip_prefix(command)?.strip_prefix(' ')
}

pub(super) fn unmark(function: &mut Function) {
    function.metadata.annotations.remove(ANNOTATION);
}

pub async fn finish(api: &Api, name: &Name) -> Result<()> {
    api.modify::<FunctionSpec>(name, unmark).await.map(drop)
}
