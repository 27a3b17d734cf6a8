//! Access control. Each namespace has two client ServiceAccounts, which have no permissions of their
//! own; the cluster's RBAC decides who may get their tokens, and the account decides what a token
//! may do here.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use k8s_openapi::api::{
    authentication::v1::TokenReview,
    core::v1::{Namespace, ServiceAccount},
};
use kube::{Api, ResourceExt, api::PostParams};
use parking_lot::Mutex;
use scission_api::{Access, Action, Verb, retrying};
use scission_model::{Digest, Error, ErrorKind, Name, Result};
use scission_store::{Event, follow, from_kube};
use serde_json::json;

use crate::{Cluster, labels::MANAGED_BY};

/// The audience that tokens must have, so that a token stolen from the platform is valid nowhere else.
pub(crate) const AUDIENCE: &str = "scission";
pub(crate) const EDITOR: &str = "scission-editor";
pub(crate) const VIEWER: &str = "scission-viewer";
pub(crate) const WORKER: &str = "scission-worker";
/// How long a revoked token may go on working.
const REVIEW_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, PartialEq)]
enum Identity {
    Platform,
    Account { namespace: Name, name: String },
}

pub struct ClusterAccess {
    cluster: Cluster,
    reviewed: Mutex<HashMap<Digest, (Instant, Identity)>>,
}

impl ClusterAccess {
    pub fn new(cluster: Cluster) -> Self {
        Self { cluster, reviewed: Mutex::default() }
    }

    async fn identify(&self, token: &str) -> Result<Identity> {
        let digest = Digest::of(token);
        if digest == Digest::of(&*self.cluster.token) {
            return Ok(Identity::Platform);
        }
        if let Some((_, identity)) =
            self.reviewed.lock().get(&digest).filter(|(when, _)| when.elapsed() < REVIEW_LIFETIME)
        {
            return Ok(identity.clone());
        }
        let review = serde_json::from_value(json!({ "spec": { "token": token, "audiences": [AUDIENCE] } }))?;
        let review = Api::<TokenReview>::all(self.cluster.kube.clone()).create(&PostParams::default(), &review).await;
        let status = review.map_err(from_kube)?.status.unwrap_or_default();
        let is_valid = status.authenticated == Some(true)
            && status.audiences.iter().flatten().any(|audience| audience == AUDIENCE);
        let user = status.user.and_then(|user| user.username).filter(|_| is_valid).unwrap_or_default();
        let Some((namespace, name)) =
            user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'))
        else {
            let message = format_args!(
                "the token is not valid; get one with `kubectl create token {EDITOR} --audience {AUDIENCE}`"
            );
            return Err(Error::new(ErrorKind::Unauthorized, message));
        };
        let identity = Identity::Account { namespace: namespace.parse()?, name: name.into() };
        let mut reviewed = self.reviewed.lock();
        reviewed.retain(|_, (when, _)| when.elapsed() < REVIEW_LIFETIME);
        reviewed.insert(digest, (Instant::now(), identity.clone()));
        Ok(identity)
    }
}

/// Decides whether an identity may act. The client accounts of the platform's own namespace may act in all namespaces.
fn permits(identity: &Identity, action: &Action, platform: &Name) -> bool {
    let Identity::Account { namespace, name } = identity else { return true };
    let is_own = action.namespace.as_ref() == Some(namespace);
    match name.as_str() {
        EDITOR => is_own || namespace == platform,
        VIEWER => (is_own || namespace == platform) && action.only_reads(),
        WORKER => {
            is_own
                && matches!(
                    (action.verb, action.resource),
                    (Verb::Get | Verb::Create, "archives") | (Verb::Create, "code")
                )
        }
        _ => false,
    }
}

#[async_trait]
impl Access for ClusterAccess {
    async fn authenticate(&self, token: &str) -> Result<()> {
        self.identify(token).await.map(drop)
    }

    async fn authorize(&self, token: &str, action: Action) -> Result<()> {
        if permits(&self.identify(token).await?, &action, &self.cluster.namespace) {
            return Ok(());
        }
        Err(action.refusal(&format!("ask to be bound to the role {EDITOR} there")))
    }

    async fn identity(&self, token: &str) -> scission_api::Identity {
        let name = match self.identify(token).await {
            Ok(Identity::Account { namespace, name }) => format!("{namespace}/{name}"),
            Ok(Identity::Platform) => "platform".into(),
            Err(_) => "unknown".into(),
        };
        scission_api::Identity { name, namespace: None }
    }

    async fn only_namespace(&self, token: &str) -> Option<Name> {
        match self.identify(token).await {
            Ok(Identity::Account { namespace, .. }) if namespace != self.cluster.namespace => Some(namespace),
            _ => None,
        }
    }
}

pub(crate) async fn create_account(cluster: &Cluster, namespace: &str, name: &str) -> Result<()> {
    let account = json!({
        "metadata": { "name": name, "labels": { MANAGED_BY.0: MANAGED_BY.1 } },
        "automountServiceAccountToken": false,
    });
    let accounts = Api::<ServiceAccount>::namespaced(cluster.kube.clone(), namespace);
    match accounts.create(&PostParams::default(), &serde_json::from_value(account)?).await.map_err(from_kube) {
        Err(error) if error.kind != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Gives every namespace its client accounts, now and as namespaces appear.
pub async fn keep_client_accounts(cluster: Cluster) {
    let namespaces = follow(Api::<Namespace>::all(cluster.kube.clone()), None).flat_map(|event| match event {
        Event::Listed(namespaces) => stream::iter(namespaces),
        Event::Applied(namespace) => stream::iter(vec![namespace]),
        Event::Deleted(_) => stream::iter(Vec::new()),
    });
    let cluster = &cluster;
    let provide = |namespace: Namespace| async move {
        for account in [EDITOR, VIEWER].into_iter().filter(|_| namespace.metadata.deletion_timestamp.is_none()) {
            let name = namespace.name_any();
            if let Err(error) = retrying(Duration::from_secs(60), || create_account(cluster, &name, account)).await {
                tracing::warn!("cannot create {account} in {name}: {error:#}");
            }
        }
    };
    namespaces.for_each_concurrent(8, provide).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_acts_only_as_its_name_and_namespace_allow() {
        for (account, home, verb, resource, scope, expected) in [
            (EDITOR, "a", Verb::Delete, "functions", Some("a"), true),
            (EDITOR, "a", Verb::Get, "functions", Some("b"), false),
            (EDITOR, "a", Verb::List, "functions", None, false),
            (EDITOR, "platform", Verb::Delete, "archives", None, true),
            (VIEWER, "a", Verb::Get, "functions/log", Some("a"), true),
            (VIEWER, "a", Verb::Create, "functions/invoke", Some("a"), false),
            (WORKER, "a", Verb::Create, "archives", Some("a"), true),
            (WORKER, "a", Verb::Delete, "archives", Some("a"), false),
            (WORKER, "a", Verb::Get, "functions", Some("a"), false),
            (WORKER, "platform", Verb::Get, "archives", Some("a"), false),
            ("default", "a", Verb::Get, "functions", Some("a"), false),
        ] {
            let identity = Identity::Account { namespace: home.parse().unwrap(), name: account.into() };
            let action = Action { verb, resource, namespace: scope.map(|scope| scope.parse().unwrap()) };
            assert_eq!(permits(&identity, &action, &"platform".parse().unwrap()), expected, "{identity:?} {action:?}");
        }
    }
}
