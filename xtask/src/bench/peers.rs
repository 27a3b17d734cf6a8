//! The servers that Scission is measured beside.

use std::{fmt::Write, fs, path::Path};

use anyhow::Result;

use super::{
    Bench, measure,
    process::{Process, free_address, on_server_core},
};
use crate::shell::{Run, command};

/// An idle Node and Express process, like a pod in Fission's pool. Like the other servers, it has
/// answered nothing yet, unless it is `probed`.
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

/// One workerd with a worker for each text, which is its answer. The process's address is the first's.
pub fn workerd(bench: &Bench, texts: &[String]) -> Result<(Process, Vec<String>)> {
    // All are held until all are chosen, so that no two are the same.
    let listeners = texts.iter().map(|_| std::net::TcpListener::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
    let addresses =
        listeners.into_iter().map(|listener| Ok(listener.local_addr()?.to_string())).collect::<Result<Vec<_>>>()?;
    let (mut services, mut sockets) = (String::new(), String::new());
    for (index, (text, address)) in texts.iter().zip(&addresses).enumerate() {
        let module = format!("export default {{ fetch: async () => new Response({text:?}) }}");
        writeln!(
            services,
            r#"(name = "w{index}", worker = (modules = [(name = "main", esModule = {module:?})], compatibilityDate = "2025-01-01")),"#
        )?;
        writeln!(sockets, r#"(name = "s{index}", address = "{address}", http = (), service = "w{index}"),"#)?;
    }
    let config = format!(
        "using Workerd = import \"/workerd/workerd.capnp\";\nconst config :Workerd.Config = (services = [{services}], sockets = [{sockets}]);\n"
    );
    fs::write(bench.project.join("workerd.capnp"), config)?;

    let binary = command("node --print require('workerd').default").current_dir(&bench.project).read()?;
    let mut workerd = on_server_core(binary);
    workerd.args(["serve", "workerd.capnp"]).stderr(std::process::Stdio::null()).current_dir(&bench.project);
    let all_listen = || addresses.iter().all(|address| std::net::TcpStream::connect(address).is_ok());
    Ok((Process::start(&mut workerd, addresses[0].clone(), all_listen)?, addresses))
}
