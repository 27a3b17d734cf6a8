//! The tools that a namespace offers.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use scission_model::{Error, Function, Key, Name, Result, Revision, ToolSpec};
use scission_store::Store;
use serde_json::{Value, json};

use super::jsonrpc::{Code, RpcError};

/// Some clients read only the first page, so a page holds more than a model's prompt usually could.
const PAGE_BYTES: usize = 256 << 10;
const CURSOR_PREFIX: &str = "from:";

pub(super) struct Tool {
    pub function: Key,
    pub timeout: Duration,
    revision: Arc<Revision>,
}

/// Returns the tools by name. Each is as its serving revision describes it, so that a failed update cannot pair a new
/// schema with old code. A withdrawal counts at once.
pub(super) fn offered(store: &Store, namespace: &Name) -> BTreeMap<String, Tool> {
    let mut functions = store.functions.list(Some(namespace));
    functions.retain(|function| function.spec.tool.is_some());
    functions.sort_by(|one, other| one.tool_rank().cmp(&other.tool_rank()));
    let (mut tools, mut being_renamed) = (BTreeMap::new(), BTreeMap::new());
    for function in functions {
        let Some(revision) = function.serving_key().and_then(|key| store.revisions.get(&key)) else { continue };
        let Some(name) = revision.spec.function_spec.tool.as_ref().map(|tool| tool.name(&function.key())) else {
            continue;
        };
        let holders = if function.tool_name().as_ref() == Some(&name) { &mut tools } else { &mut being_renamed };
        holders.entry(name).or_insert(Tool {
            function: function.key(),
            timeout: revision.spec.limits.timeout(),
            revision,
        });
    }
    // A function that has given up its tool's name serves under it only until another takes it.
    being_renamed.append(&mut tools);
    being_renamed
}

/// Returns the result of `tools/list`.
pub(super) fn page(store: &Store, namespace: &Name, cursor: &Value) -> Result<Value, RpcError> {
    let first =
        if cursor.is_null() { Some("") } else { cursor.as_str().and_then(|text| text.strip_prefix(CURSOR_PREFIX)) };
    let first = first.ok_or_else(|| RpcError::failed(Code::InvalidParams, "`cursor` must be a page's `nextCursor`"))?;
    let (mut listed, mut bytes) = (Vec::new(), 0);
    for (name, tool) in offered(store, namespace).split_off(first) {
        if bytes >= PAGE_BYTES {
            return Ok(json!({ "tools": listed, "nextCursor": format!("{CURSOR_PREFIX}{name}") }));
        }
        let ToolSpec { description, input_schema, .. } =
            tool.revision.spec.function_spec.tool.clone().unwrap_or_default();
        let entry =
            json!({ "name": name, "description": description, "inputSchema": input_schema.unwrap_or_default() });
        bytes += entry.to_string().len();
        listed.push(entry);
    }
    Ok(json!({ "tools": listed }))
}

pub(super) fn find(store: &Store, namespace: &Name, name: &str) -> Result<Tool, RpcError> {
    offered(store, namespace).remove(name).ok_or_else(|| {
        let message = match store.functions.find_first(&ToolSpec::name_term(namespace, name)) {
            Some(function) => {
                format!("tool {name:?} is not ready; see `scission function describe --name {}`", function.name())
            }
            None => format!("there is no tool {name:?} in namespace {namespace}"),
        };
        RpcError::failed(Code::InvalidParams, message)
    })
}

/// Refuses a write that would give a function the name of another's tool.
pub(crate) fn check_tool_name(store: &Store, new: &Function, old: Option<&Function>) -> Result<()> {
    let Some(name) = new.tool_name().filter(|name| old.and_then(Function::tool_name).as_ref() != Some(name)) else {
        return Ok(());
    };
    let holders = store.functions.find(&ToolSpec::name_term(new.namespace(), &name));
    let Some(holder) = holders.iter().find(|holder| holder.name() != new.name()) else { return Ok(()) };
    Err(Error::conflict(format_args!(
        "function \"{}\" already has the tool name {name}; choose another with --tool-name, or first withdraw that tool",
        holder.name()
    )))
}
