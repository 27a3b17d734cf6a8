//! The findings that `scission check` reports about a server that runs in one process.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use indicatif::HumanBytes;
use scission_api::Installation;
use scission_model::wire::{Finding, Verdict};
use scission_sandbox::system;
use scission_state::Engine;
use scission_store::{KeyId, Store};

const LOW_DISK_BYTES: u64 = 1 << 30;
const LOW_OPEN_FILES: u64 = 4096;

pub struct LocalInstallation {
    pub data: PathBuf,
    pub store: Store,
    pub state: Arc<dyn Engine>,
    /// The key that encrypts secrets, and the directory in memory that holds the decrypted ones.
    pub encryption: Option<(KeyId, PathBuf)>,
    /// The flags that a server with tenants should have, and that this one was not given.
    pub missing_for_tenants: Vec<&'static str>,
}

#[async_trait]
impl Installation for LocalInstallation {
    async fn diagnose(&self) -> Vec<Finding> {
        let writable = tempfile::tempfile_in(&self.data)
            .map(|_| "the directory is writable".into())
            .map_err(|error| format!("cannot write to the directory: {error}"));
        let disk = match system::free_disk_bytes(&self.data) {
            Ok(free) if free < LOW_DISK_BYTES => {
                Err(format!("only {} is free; run `scission storage gc`", HumanBytes(free)))
            }
            Ok(free) => Ok(format!("{} is free", HumanBytes(free))),
            Err(error) => Err(error.to_string()),
        };
        let files = match system::open_file_limit() {
            limit if limit < LOW_OPEN_FILES => Err(format!(
                "the limit is only {limit}, which caps the number of instances; raise it with `ulimit -Hn`"
            )),
            limit => Ok(format!("up to {limit}")),
        };
        let state = self.state.subscribers().await.map(|_| "the store of keys and queues answers".into());
        let mut findings = vec![
            Finding::new("data directory", Verdict::Failed, writable),
            Finding::new("state", Verdict::Failed, state.map_err(|error| error.message)),
            Finding::new("disk", Verdict::Warning, disk),
            Finding::new("open files", Verdict::Warning, files),
        ];
        if let Some((key, memory)) = &self.encryption {
            let place = memory.display();
            let found = match tempfile::tempfile_in(memory) {
                Ok(_) => Ok(format!("encrypted with key {key}; functions read them from memory, in {place}")),
                Err(error) => Err(format!("cannot write functions' secrets to {place}: {error}; restart the server")),
            };
            findings.push(Finding::new("secrets", Verdict::Failed, found));
        }
        if !self.store.tokens.page(None, None, 1).is_empty() {
            let bounded = match &self.missing_for_tenants[..] {
                [] => Ok("tenants have quotas, and are kept off private addresses".into()),
                flags => Err(format!("before running strangers' code, give the server {}", flags.join(", "))),
            };
            findings.push(Finding::new("tenants", Verdict::Warning, bounded));
        }
        findings
    }
}
