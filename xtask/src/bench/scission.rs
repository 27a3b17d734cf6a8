//! Driving Scission as a user would.

use std::{fs, path::PathBuf, process::Command};

use anyhow::Result;
use tempfile::TempDir;

use super::{
    Bench,
    process::{Process, free_address, on_server_core},
};
use crate::shell::{Run, target};

pub struct Scission {
    binary: PathBuf,
    pub directory: TempDir,
}

impl Scission {
    pub fn new(bench: &Bench) -> Result<Self> {
        // Not in /tmp, which may be in memory.
        Ok(Self { binary: bench.binary.clone(), directory: tempfile::tempdir_in(target()?)? })
    }

    /// The process's address is the router's.
    pub fn serve(&self) -> Result<Process> {
        let (router, contact) = (free_address()?, self.directory.path().join("data/server.json"));
        let _ = fs::remove_file(&contact);
        let mut serve = on_server_core(&self.binary);
        serve
            .args(["serve", "-v0", "--data-dir=data", "--api-addr=127.0.0.1:0", "--router-addr", &router])
            .current_dir(&self.directory);
        Process::start(&mut serve, router, || contact.exists())
    }

    pub fn run(&self, line: &str) -> Result<String> {
        let mut cli = Command::new(&self.binary);
        cli.args(["-v0", "--data-dir=data"])
            .args(line.split_whitespace())
            .env_remove("SCISSION_SERVER")
            .current_dir(&self.directory)
            .read()
    }

    /// Serves it at `/NAME`.
    pub fn deploy(&self, name: &str, source: &str) -> Result<()> {
        fs::write(self.directory.path().join(format!("{name}.js")), source)?;
        self.run(&format!("function create --code {name}.js --url /{name}")).map(drop)
    }
}
