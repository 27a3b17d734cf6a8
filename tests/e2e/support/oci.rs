//! A real OCI registry on loopback, which wants a password. `cargo xtask test` provides it.

use std::{fs, path::PathBuf, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use tempfile::TempDir;

use super::{Running, eventually, free_address, provided, request};

/// The registry's password is `secret`.
const USERS: &str = "user:$2b$04$IkuRWptjGr8MhK1kzvaG5eX/7j35w3KLNbYq9qUD6xaIBbQJv04iG\n";

pub struct OciRegistry {
    pub authority: String,
    _process: Running,
    directory: TempDir,
}

impl OciRegistry {
    pub fn start() -> Self {
        let (directory, authority) = (tempfile::tempdir().unwrap(), free_address());
        let config = json!({
            "version": "0.1",
            "storage": { "filesystem": { "rootdirectory": directory.path().join("data") } },
            "http": { "addr": authority },
            "auth": { "htpasswd": { "realm": "test", "path": directory.path().join("users") } },
        });
        fs::write(directory.path().join("users"), USERS).unwrap();
        fs::write(directory.path().join("config.yml"), config.to_string()).unwrap();
        let mut serve = Command::new(provided("SCISSION_TEST_REGISTRY"));
        let mut process =
            Running::start(serve.args(["serve", "config.yml"]).current_dir(&directory), &directory.path().join("log"));
        eventually("the registry listens", || {
            process.assert_alive();
            request("GET", &format!("http://{authority}/v2/"), &[], ()).is_ok()
        });
        Self { authority, _process: process, directory }
    }

    /// A directory for `DOCKER_CONFIG`, as `docker login` would leave it.
    pub fn login(&self, password: &str) -> PathBuf {
        let directory = self.directory.path().join(format!("docker-{password}"));
        let auths =
            json!({ "auths": { &self.authority: { "auth": BASE64_STANDARD.encode(format!("user:{password}")) } } });
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("config.json"), auths.to_string()).unwrap();
        directory
    }
}
