//! The servers that Scission is compared with.

use std::{fs, path::Path};

use anyhow::Result;

use super::{
    Bench, measure,
    process::{Process, free_address, on_server_core},
};
use crate::shell::{Run, command};

/// Starts an idle Node and Express process, like a pod in Fission's pool. If `probed` is true, the process has
/// answered one health check; otherwise it has answered nothing yet, like the other servers.
pub fn express(bench: &Bench, probed: bool) -> Result<Process> {
    let address = free_address()?;
    let mut node = on_server_core("node");
    node.arg("express-server.mjs").arg(&address).env("NODE_ENV", "production").current_dir(&bench.project);
    Process::start(&mut node, address.clone(), || !probed || measure::request(&address, "GET", "/healthz", "").is_ok())
}

pub fn specialize(express: &Process, file: &Path) -> Result<()> {
    measure::request(&express.address, "POST", "/v2/specialize", &serde_json::json!({ "filepath": file }).to_string())
        .map(drop)
}

/// Starts workerd with one worker. `handler` is the body of its `fetch` arrow function, whose parameter is `request`.
pub fn workerd(bench: &Bench, handler: &str) -> Result<Process> {
    let (address, module) = (free_address()?, format!("export default {{ fetch: async (request) => {handler} }}"));
    let config = format!(
        r#"using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "w", worker = (modules = [(name = "main", esModule = {module:?})], compatibilityDate = "2025-01-01"))],
  sockets = [(name = "s", address = "{address}", http = (), service = "w")],
);"#
    );
    fs::write(bench.project.join("workerd.capnp"), config)?;
    let binary = command("node --print require('workerd').default").current_dir(&bench.project).read()?;
    let mut workerd = on_server_core(binary);
    workerd.args(["serve", "workerd.capnp"]).stderr(std::process::Stdio::null()).current_dir(&bench.project);
    Process::start(&mut workerd, address, || true)
}
