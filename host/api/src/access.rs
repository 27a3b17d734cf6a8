//! Authentication and authorization. A handler gets a `Caller`, and must call `Caller::may` before it does anything.

use std::sync::Arc;

use async_trait::async_trait;
use aws_lc_rs::rand::{SecureRandom, SystemRandom};
use axum::{
    extract::FromRequestParts,
    http::{HeaderValue, header, request::Parts},
};
use scission_model::{Digest, Error, ErrorKind, Name, Result};

use crate::{ApiError, ApiResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Action {
    pub verb: Verb,
    /// The plural name of a kind, optionally followed by a slash and a subresource.
    pub resource: &'static str,
    /// `None` means all namespaces.
    pub namespace: Option<Name>,
}

/// Checks tokens, against either our own table or a cluster's RBAC. Services find it as an
/// `Extension<Arc<dyn Access>>`.
#[async_trait]
pub trait Access: Send + Sync {
    async fn authenticate(&self, token: &str) -> Result<()>;

    /// This is called only with a token that `authenticate` has accepted.
    async fn authorize(&self, token: &str, action: Action) -> Result<()>;

    async fn identity(&self, _token: &str) -> Identity {
        Identity { name: "admin".into(), namespace: None }
    }

    /// Returns the token's namespace, if it may act in no other. Unlike `Identity`, this covers a cluster's tokens.
    async fn only_namespace(&self, token: &str) -> Option<Name> {
        self.identity(token).await.namespace
    }
}

pub struct Identity {
    /// The name that the audit log records.
    pub name: String,
    /// The namespace that the token is limited to. Only a single-process server issues such tokens.
    pub namespace: Option<Name>,
}

impl Action {
    pub fn only_reads(&self) -> bool {
        matches!(self.verb, Verb::Get | Verb::List | Verb::Watch)
    }

    pub fn refusal(&self, advice: &str) -> Error {
        let (verb, resource) = (format!("{:?}", self.verb).to_lowercase(), self.resource);
        let scope =
            self.namespace.as_ref().map_or("all namespaces".into(), |namespace| format!("namespace {namespace}"));
        Error::new(ErrorKind::Forbidden, format_args!("you may not {verb} {resource} in {scope}; {advice}"))
    }
}

/// One token that may do everything.
pub struct AdminToken(Digest);

impl AdminToken {
    pub fn new(token: &str) -> Self {
        Self(Digest::of(token))
    }

    pub fn of_digest(digest: Digest) -> Self {
        Self(digest)
    }
}

#[async_trait]
impl Access for AdminToken {
    async fn authenticate(&self, token: &str) -> Result<()> {
        // Comparing digests, rather than the tokens, gives a timing attack nothing to learn.
        if Digest::of(token) == self.0 {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unauthorized, "the token is not valid for this server"))
    }

    async fn authorize(&self, _: &str, _: Action) -> Result<()> {
        Ok(())
    }
}

pub fn random_token() -> Result<String> {
    let mut bytes = [0; 32];
    SystemRandom::new().fill(&mut bytes).map_err(|_| Error::internal("the system gives no random numbers"))?;
    Ok(hex::encode(bytes))
}

/// Returns the token in an `Authorization` header, if its scheme is Bearer.
pub fn bearer_token(credentials: &HeaderValue) -> Option<&[u8]> {
    let (scheme, token) = credentials.as_bytes().split_at_checked("bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"bearer ").then(|| token.trim_ascii())
}

/// A client that has sent a valid token.
pub struct Caller {
    access: Arc<dyn Access>,
    token: String,
}

impl Caller {
    pub async fn identity(&self) -> Identity {
        self.access.identity(&self.token).await
    }

    pub async fn only_namespace(&self) -> Option<Name> {
        self.access.only_namespace(&self.token).await
    }

    /// Returns once the token is no longer valid.
    pub async fn revoked(self) {
        while self.access.authenticate(&self.token).await.err().is_none_or(|error| error.is_transient()) {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }

    pub async fn may(&self, verb: Verb, resource: &'static str, namespace: Option<&Name>) -> Result<()> {
        self.access.authorize(&self.token, Action { verb, resource, namespace: namespace.cloned() }).await
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let access = parts.extensions.get::<Arc<dyn Access>>().cloned();
        let access = access.ok_or_else(|| Error::internal("this service has no access control"))?;
        let bearer = parts.headers.get(header::AUTHORIZATION).and_then(bearer_token);
        let bearer = bearer.and_then(|token| str::from_utf8(token).ok());
        let token = parts
            .headers
            .get(crate::TOKEN_HEADER)
            .and_then(|token| token.to_str().ok())
            .or(bearer)
            .map(|token| token.trim().to_owned())
            .ok_or_else(|| Error::new(ErrorKind::Unauthorized, "send a token: Authorization: Bearer TOKEN"))?;
        access.authenticate(&token).await?;
        Ok(Self { access, token })
    }
}
