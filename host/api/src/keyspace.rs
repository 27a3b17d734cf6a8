//! One function's use of its keyspace, under its own limits. Every door to state goes through this.

use std::sync::Arc;

use axum::body::Bytes;
use jiff::Timestamp;
use scission_model::{
    Key, Period, StateSpec,
    wire::{
        List,
        keys::{
            Change, DEFAULT_PAGE_KEYS, Entry, KeyError, KeyErrorCode, KeyInfo, KeyRange, KeyResult, MAX_KEY_BYTES,
            MAX_METADATA_BYTES, MAX_PAGE_KEYS, Write, Written,
        },
    },
};

use crate::durable::Keys;

#[derive(Clone)]
pub struct Keyspace {
    keys: Arc<dyn Keys>,
    id: Key,
    spec: StateSpec,
}

#[derive(Default)]
pub struct WriteOptions {
    /// The version that the key must have; 0 means that it must be missing.
    pub if_version: Option<u64>,
    /// Zero means for ever. Without one, the function's default applies.
    pub ttl: Option<Period>,
}

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct PageRequest {
    pub prefix: String,
    /// The cursor that the previous page gave.
    pub cursor: String,
    /// The default is 100. A page never has more than 1,000 keys.
    pub limit: Option<u32>,
}

impl Keyspace {
    pub fn new(keys: Arc<dyn Keys>, function: &Key, spec: &StateSpec) -> Self {
        Self { keys, id: spec.keyspace_of(function), spec: spec.clone() }
    }

    pub fn id(&self) -> &Key {
        &self.id
    }

    pub fn value_limit(&self) -> usize {
        self.spec.value_limit() as usize
    }

    pub fn value_too_large(&self) -> KeyError {
        let limit = self.value_limit();
        let message =
            format_args!("the value is larger than {limit} bytes; raise the limit with --state-max-value-bytes");
        KeyError::new(KeyErrorCode::QuotaValueBytes, message)
    }

    pub async fn get(&self, key: &str) -> KeyResult<Option<Entry>> {
        check_key(key)?;
        self.keys.get(&self.id, key).await
    }

    /// As `get`, but returns `None` if the answer would have to be waited for, or is an error.
    pub fn get_at_once(&self, key: &str) -> Option<Option<Entry>> {
        check_key(key).ok()?;
        self.keys.get_at_once(&self.id, key)
    }

    pub async fn put(&self, key: String, value: Bytes, options: WriteOptions) -> KeyResult<Written> {
        self.write(key, Change::Put { value, metadata: None }, options).await
    }

    pub async fn write(&self, key: String, change: Change, options: WriteOptions) -> KeyResult<Written> {
        check_key(&key)?;
        if let Change::Put { value, metadata } = &change {
            if value.len() > self.value_limit() {
                return Err(self.value_too_large());
            }
            if metadata.as_ref().is_some_and(|text| text.len() > MAX_METADATA_BYTES) {
                return Err(KeyError::bad_request(format_args!(
                    "a key's metadata may have at most {MAX_METADATA_BYTES} bytes; put the rest in its value"
                )));
            }
        }
        let ttl = options.ttl.or(self.spec.default_ttl).filter(|ttl| !ttl.is_zero());
        let expires =
            ttl.and_then(|ttl| Timestamp::from_millisecond((Timestamp::now() + ttl.duration()).as_millisecond()).ok());
        let write = Write { key, change, if_version: options.if_version, expires, max_keys: self.spec.key_limit() };
        self.keys.write(&self.id, write).await
    }

    pub async fn list(&self, PageRequest { prefix, cursor, limit }: PageRequest) -> KeyResult<List<KeyInfo>> {
        let limit = limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_PAGE_KEYS).min(MAX_PAGE_KEYS);
        let after = hex::decode(cursor).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let after = after.ok_or_else(|| KeyError::bad_request("the cursor is not one that a page gave"))?;
        if prefix.len().max(after.len()) > MAX_KEY_BYTES {
            return Ok(List::whole(Vec::new()));
        }
        // The extra key shows whether another page follows.
        let range = KeyRange { prefix, after: Some(after).filter(|key| !key.is_empty()), limit: limit + 1 };
        let mut items = self.keys.list(&self.id, range).await?;
        let has_more = items.len() > limit as usize;
        items.truncate(limit as usize);
        let next = items.last().filter(|_| has_more).map(|last| hex::encode(&last.key));
        Ok(List { items, next })
    }
}

fn check_key(key: &str) -> KeyResult<()> {
    // A URL cannot hold a segment of one or two dots.
    if (1..=MAX_KEY_BYTES).contains(&key.len()) && !matches!(key, "." | "..") {
        return Ok(());
    }
    Err(KeyError::bad_request(format_args!(
        "a key must have 1 to {MAX_KEY_BYTES} bytes, and cannot be \".\" or \"..\""
    )))
}
