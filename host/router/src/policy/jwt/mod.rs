//! Verifies JSON Web Tokens against their issuer's published keys.

mod cached;
mod claims;
mod fetch;
mod key;
mod key_set;
mod rejection;
mod token;

use std::sync::Arc;

pub(crate) use claims::Claims;
use claims::KnownClaims;
use fetch::Source;
use jiff::Timestamp;
use key_set::KeySet;
pub(crate) use rejection::Rejection;
use scission_model::{JwtSpec, Name};
use scission_store::WeakMap;
use token::Token;

/// The key sets that routes use. A namespace's routes share them, but two namespaces never do.
pub(crate) struct Issuers {
    private_hosts: Option<Vec<Name>>,
    sets: WeakMap<Source, KeySet>,
}

impl Issuers {
    /// Without a list, every namespace may reach private addresses.
    pub fn new(private_hosts: Option<Vec<Name>>) -> Self {
        Self { private_hosts, sets: WeakMap::default() }
    }

    /// Fetches nothing; the first token does.
    pub fn verifier(&self, namespace: &Name, spec: &JwtSpec) -> Verifier {
        let source = Source {
            namespace: namespace.clone(),
            is_confined: self.private_hosts.as_ref().is_some_and(|free| !free.contains(namespace)),
            issuer: spec.issuer.clone(),
            jwks_uri: spec.jwks_uri.clone(),
        };
        Verifier { spec: spec.clone(), keys: self.sets.get_or_create(source.clone(), || KeySet::new(source)) }
    }
}

pub(crate) struct Verifier {
    spec: JwtSpec,
    keys: Arc<KeySet>,
}

impl Verifier {
    pub async fn verify(&self, token: &str) -> Result<Claims, Rejection> {
        let token = Token::parse(token)?;
        let claims = KnownClaims::parse(&token.payload)?;
        // This comes before the signature, so that an old token, or another issuer's, causes no fetch.
        claims.check(&self.spec, Timestamp::now().as_duration().as_secs_f64())?;
        self.keys.check_signature(&token).await?;
        if !self.spec.scopes.iter().all(|scope| claims.has_scope(scope)) {
            return Err(Rejection::Scope);
        }
        claims.into_headers(&token.payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_set_is_shared_within_a_namespace_for_as_long_as_it_is_used() {
        let issuers = Issuers::new(None);
        let keys = |namespace: &str, audience: &str| {
            let spec = JwtSpec { issuer: "me".into(), audiences: vec![audience.into()], ..JwtSpec::default() };
            issuers.verifier(&namespace.parse().unwrap(), &spec).keys
        };
        let first = keys("a", "one");
        assert!(Arc::ptr_eq(&first, &keys("a", "two")) && !Arc::ptr_eq(&first, &keys("b", "one")));
        assert_eq!(Arc::strong_count(&first), 1);
    }
}
