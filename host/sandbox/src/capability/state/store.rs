//! The backend that the worker supplies for a function's state.

use async_trait::async_trait;
use scission_model::wire::{
    List,
    keys::{Change, Entry, KeyInfo, KeyResult, Written},
};

/// One keyspace, under one function's limits. Keys and values come from the guest, so the store must check them.
#[async_trait]
pub trait StateStore: Send + Sync {
    /// The keyspace's name.
    fn name(&self) -> &str;

    async fn get(&self, key: &str) -> KeyResult<Option<Entry>>;

    /// As `get`, but returns `None` if the answer would have to be waited for, or is an error.
    fn get_at_once(&self, key: &str) -> Option<Option<Entry>>;

    async fn write(&self, key: String, change: Change, if_version: Option<u64>) -> KeyResult<Written>;

    /// Returns one page of keys. The first page's cursor is empty.
    async fn list(&self, cursor: String) -> KeyResult<List<KeyInfo>>;
}
