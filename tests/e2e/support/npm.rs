//! Real npm packages, for Node and for the builder, from one lockfile.

use std::{path::PathBuf, process::Command};

use tempfile::TempDir;

use super::{Outcome, Running, eventually, repository};

/// The version of Node that functions are compared with. It also comes first on its own `PATH`.
pub fn node() -> Command {
    let directory = std::env::var("SCISSION_TEST_NODE").expect("SCISSION_TEST_NODE is set by `cargo xtask test`");
    let mut node = Command::new(format!("{directory}/node"));
    node.env("PATH", format!("{directory}:{}", std::env::var("PATH").unwrap()));
    node
}

/// A copy of one of the repository's npm projects, with its packages installed.
pub struct NpmProject {
    cache: String,
    directory: TempDir,
}

impl NpmProject {
    pub fn install(source: &str) -> Self {
        let (directory, cache) = (tempfile::tempdir().unwrap(), format!("{}/npm-cache", env!("CARGO_TARGET_TMPDIR")));
        let files = repository().join(source).join(".");
        Outcome::of(Command::new("cp").arg("-R").arg(files).arg(directory.path())).succeeded();
        let install = ["ci", "--ignore-scripts", "--no-audit", "--prefer-offline", "--cache", &cache];
        Outcome::of(Command::new("npm").args(install).current_dir(&directory)).succeeded();
        Self { cache, directory }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs a script under Node, and returns the address that it prints.
    pub fn start_node(&self, arguments: &[&str]) -> (Running, String) {
        let (mut node, log) = (node(), self.path(&format!("{:08x}.log", fastrand::u32(..))));
        let mut node = Running::start(node.args(arguments).env("TZ", "UTC").current_dir(&self.directory), &log);
        eventually("Node listens", || {
            node.assert_alive();
            node.output().ends_with('\n')
        });
        let address = node.output().trim().into();
        (node, address)
    }

    /// Starts a registry that serves the locked packages, and returns its address.
    pub fn start_registry(&self) -> (Running, String) {
        self.start_node(&[repository().join("tests/npm/registry.mjs").to_str().unwrap(), &self.cache])
    }
}
