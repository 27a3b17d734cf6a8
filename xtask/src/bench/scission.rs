//! Runs Scission through its command line, as a user would.

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::{
    Bench,
    process::{Process, free_address, on_server_core},
};
use crate::{
    bundle,
    shell::{Run, target},
};

pub const HELLO: &str = "Hello, world!";
/// This handler works for up to a millisecond, so that the load generator has little to do.
pub const BUSY: &str = "module.exports = () => { let sum = 0; for (let i = 0; i < 1e4; i++) sum += i; return { status: 200, body: `${sum}` }; };";

/// Returns the source of a Fission-style JavaScript function that responds with `text`.
pub fn function(text: &str) -> String {
    format!("module.exports = async () => ({{ status: 200, body: {text:?} }});")
}

/// Brings Python's bundle up to date, unless the server is told to use other bundles.
pub fn provide_python() -> Result<()> {
    if std::env::var_os("SCISSION_BUNDLES").is_none() {
        bundle::make(Some("python"))?;
    }
    Ok(())
}

pub struct Scission {
    binary: PathBuf,
    pub directory: TempDir,
}

impl Scission {
    pub fn new(bench: &Bench) -> Result<Self> {
        // The data directory must be on a disk, and /tmp may be in memory.
        Ok(Self { binary: bench.binary.clone(), directory: tempfile::tempdir_in(target()?)? })
    }

    /// Starts the server on one core. The returned process has the router's address.
    pub fn serve(&self) -> Result<Process> {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, flags: &[&str]) -> Result<Process> {
        self.start(on_server_core(&self.binary), flags)
    }

    /// Starts the server on every core. Builds are measured this way, because `npm` and `go` use every core too.
    pub fn serve_on_all_cores(&self, flags: &[&str]) -> Result<Process> {
        self.start(Command::new(&self.binary), flags)
    }

    fn start(&self, mut serve: Command, flags: &[&str]) -> Result<Process> {
        let (router, contact) = (free_address()?, self.directory.path().join("data/server.json"));
        let _ = fs::remove_file(&contact);
        serve
            .args(["serve", "-v0", "--data-dir=data", "--api-addr=127.0.0.1:0", "--router-addr", &router])
            .args(flags)
            .current_dir(&self.directory);
        Process::start(&mut serve, router, || contact.exists())
    }

    fn command(&self, line: &str) -> Command {
        let mut cli = Command::new(&self.binary);
        cli.args(["-v0", "--data-dir=data"]).args(line.split_whitespace());
        cli.env_remove("SCISSION_SERVER").current_dir(&self.directory);
        cli
    }

    pub fn run(&self, line: &str) -> Result<String> {
        self.command(line).read()
    }

    /// Runs a command that is expected to fail, and checks that it prints `message`.
    pub fn refuse(&self, line: &str, message: &str) -> Result<()> {
        let printed = String::from_utf8(self.command(line).output()?.stderr)?;
        ensure!(printed.contains(message), "`scission {line}` should have printed {message:?}, but printed: {printed}");
        Ok(())
    }

    /// Creates a JavaScript function from `source`, with a route at `/NAME`.
    pub fn deploy(&self, name: &str, source: &str) -> Result<()> {
        self.deploy_in("default", name, source)
    }

    pub fn deploy_in(&self, namespace: &str, name: &str, source: &str) -> Result<()> {
        fs::write(self.directory.path().join(format!("{name}.js")), source)?;
        self.run(&format!("function create -n {namespace} --code {name}.js --url /{name}")).map(drop)
    }
}
