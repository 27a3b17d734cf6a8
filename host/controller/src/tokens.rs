//! Access control for a single-process server. The admin token works everywhere, and any other token only in its own
//! namespace.

use std::sync::Arc;

use async_trait::async_trait;
use scission_api::{Access, Action, AdminToken, Identity};
use scission_model::{Digest, Result, Spec, Token, TokenSpec};
use scission_store::Table;

pub struct Tokens {
    pub admin: AdminToken,
    pub table: Table<TokenSpec>,
}

impl Tokens {
    fn find(&self, token: &str) -> Option<Arc<Token>> {
        self.table.find_first(&TokenSpec::digest_term(Digest::of(token)))
    }
}

#[async_trait]
impl Access for Tokens {
    async fn authenticate(&self, token: &str) -> Result<()> {
        self.admin.authenticate(token).await.or_else(|error| self.find(token).map(drop).ok_or(error))
    }

    async fn authorize(&self, token: &str, action: Action) -> Result<()> {
        // A token that is not in the table may have just been revoked, so it must be checked against the admin token.
        let Some(own) = self.find(token) else { return self.admin.authenticate(token).await };
        let advice = match () {
            () if action.resource == TokenSpec::PLURAL => "only the admin token may do that".into(),
            () if action.namespace.as_ref() != Some(own.namespace()) => {
                format!("this token is for namespace {}", own.namespace())
            }
            () if own.spec.read_only && !action.only_reads() => "this token may only read".into(),
            () => return Ok(()),
        };
        Err(action.refusal(&advice))
    }

    async fn identity(&self, token: &str) -> Identity {
        match self.find(token) {
            Some(own) => Identity { name: own.key().to_string(), namespace: Some(own.namespace().clone()) },
            None if self.admin.authenticate(token).await.is_ok() => self.admin.identity(token).await,
            None => Identity { name: "revoked".into(), namespace: None },
        }
    }
}
