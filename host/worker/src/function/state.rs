//! What a WASI function with state is given: its keyspace, and the variables and the file by which clients find it.

use std::{fs, io, sync::Arc};

use async_trait::async_trait;
use scission_api::{Keyspace, PageRequest, WriteOptions};
use scission_model::{
    Key, Result, STATE_TOKEN_PATH_VARIABLE, STATE_URL, STATE_URL_VARIABLE, StateSpec, state_token_file,
    wire::{
        List,
        keys::{Change, Entry, KeyInfo, KeyResult, MAX_PAGE_KEYS, Written},
    },
};
use scission_sandbox::{Access, Mount, StateStore};

use super::resources::Resources;
use crate::cache::Workspace;

const TOKEN_DIRECTORY: &str = "/fission-state";
const TOKEN_FILE: &str = "token.json";

pub(super) struct FunctionState {
    pub keyspace: Arc<Keyspace>,
    directory: Workspace,
}

impl FunctionState {
    pub fn open(resources: &Resources, function: &Key, spec: &StateSpec) -> Result<Self> {
        let keyspace = Keyspace::new(resources.platform.get()?.keys(&function.namespace)?, function, spec);
        let directory = resources.private_reserve.lend(|| {
            let directory = resources.private.directory()?;
            fs::write(directory.path().join(TOKEN_FILE), state_token_file(keyspace.id()))?;
            io::Result::Ok(directory)
        })?;
        Ok(Self { keyspace: keyspace.into(), directory })
    }

    pub fn variables(&self) -> [(String, String); 2] {
        [
            (STATE_URL_VARIABLE.into(), STATE_URL.into()),
            (STATE_TOKEN_PATH_VARIABLE.into(), format!("{TOKEN_DIRECTORY}/{TOKEN_FILE}")),
        ]
    }

    pub fn mount(&self) -> Mount {
        Mount::new(self.directory.path(), TOKEN_DIRECTORY, Access::Read)
    }
}

#[async_trait]
impl StateStore for FunctionState {
    fn name(&self) -> &str {
        &self.keyspace.id().name
    }

    async fn get(&self, key: &str) -> KeyResult<Option<Entry>> {
        self.keyspace.get(key).await
    }

    fn get_at_once(&self, key: &str) -> Option<Option<Entry>> {
        self.keyspace.get_at_once(key)
    }

    async fn write(&self, key: String, change: Change, if_version: Option<u64>) -> KeyResult<Written> {
        self.keyspace.write(key, change, WriteOptions { if_version, ttl: None }).await
    }

    async fn list(&self, cursor: String) -> KeyResult<List<KeyInfo>> {
        self.keyspace.list(PageRequest { prefix: String::new(), cursor, limit: Some(MAX_PAGE_KEYS) }).await
    }
}
