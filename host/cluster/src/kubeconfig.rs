//! How the CLI reaches a cluster. Requests go through the API server's service proxy, with the user's kubeconfig,
//! and carry a short-lived token of the client account for the namespace that each request is about.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use http::{HeaderValue, Request, Response, Uri, header};
use hyper_util::{client::legacy, rt::TokioExecutor};
use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount};
use kube::{Api, Config, api::PostParams, client::ConfigExt, config::KubeConfigOptions};
use reqwest::Body;
use scission_api::{Client, TOKEN_HEADER, Transport, retrying};
use scission_model::{Error, ErrorKind, Name, PLATFORM_PORT, Result};
use scission_store::from_kube;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tower::{ServiceBuilder, ServiceExt, util::BoxCloneService};

use crate::access::{AUDIENCE, EDITOR, VIEWER};

/// This is the shortest lifetime that Kubernetes allows.
const TOKEN_LIFETIME: Duration = Duration::from_secs(600);
/// How long to wait for a new namespace's accounts, which the controller creates within moments.
const ACCOUNT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Kubeconfig {
    kube: kube::Client,
    /// A connection to the API server. Unlike `kube`'s client, it streams request bodies.
    proxy: Mutex<BoxCloneService<Request<Body>, Response<Body>, tower::BoxError>>,
    platform: Name,
    namespace: Name,
    tokens: Mutex<HashMap<Name, (Instant, HeaderValue)>>,
}

impl Kubeconfig {
    pub fn exists() -> bool {
        kube::config::Kubeconfig::read()
            .is_ok_and(|config| config.current_context.is_some_and(|context| !context.is_empty()))
    }

    /// Returns a client, and the namespace: the one given, or the context's.
    pub async fn connect(context: Option<String>, namespace: Option<Name>) -> Result<(Client, Name)> {
        let config = Config::from_kubeconfig(&KubeConfigOptions { context, ..KubeConfigOptions::default() }).await;
        let config = config.map_err(|error| Error::invalid(format_args!("cannot use the kubeconfig: {error}")))?;
        let namespace = namespace.map_or_else(|| config.default_namespace.parse(), Ok)?;
        let connection =
            legacy::Client::builder(TokioExecutor::new()).build(config.rustls_https_connector().map_err(from_kube)?);
        let proxy = ServiceBuilder::new()
            .map_response(|response: Response<_>| response.map(Body::wrap))
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer().map_err(from_kube)?)
            .layer(config.extra_headers_layer().map_err(from_kube)?)
            .map_err(tower::BoxError::from)
            .service(connection);

        let url = config.cluster_url.to_string();
        let kube = kube::Client::try_from(config).map_err(from_kube)?;
        let locator =
            Api::<ConfigMap>::namespaced(kube.clone(), "kube-public").get("scission").await.map_err(from_kube);
        let locator = locator.map_err(|error| match error.kind {
            ErrorKind::NotFound | ErrorKind::Forbidden => Error::not_found(format_args!(
                "Scission is not installed in the cluster at {url}; install its chart, \
                 or run `scission serve` on this machine"
            )),
            _ => error.about(&url),
        })?;
        let platform = locator.data.unwrap_or_default().remove("namespace").unwrap_or_default().parse()?;
        let proxy = BoxCloneService::new(proxy).into();
        let transport = Self { kube, proxy, platform, namespace: namespace.clone(), tokens: Mutex::default() };
        Ok((Client::through(Arc::new(transport))?, namespace))
    }

    /// Returns the namespace whose account a request needs. A request that names none usually covers all namespaces,
    /// and so needs the platform's account.
    fn namespace_of(&self, uri: &Uri) -> Result<Name> {
        let in_path = uri.path().strip_prefix("/v2/namespaces/").and_then(|rest| rest.split('/').next());
        let in_query = || uri.query()?.split('&').find_map(|pair| pair.strip_prefix("namespace="));
        match in_path.or_else(in_query) {
            Some(namespace) => namespace.parse(),
            None if uri.path().starts_with("/v2/platform") => Ok(self.namespace.clone()),
            None => Ok(self.platform.clone()),
        }
    }

    async fn token(&self, namespace: Name) -> Result<HeaderValue> {
        let mut tokens = self.tokens.lock().await;
        if let Some((_, token)) = tokens.get(&namespace).filter(|(made, _)| made.elapsed() < TOKEN_LIFETIME / 2) {
            return Ok(token.clone());
        }
        let mint = || async {
            match self.mint(&namespace, EDITOR).await {
                Err(error) if error.kind == ErrorKind::Forbidden => self.mint(&namespace, VIEWER).await,
                minted => minted,
            }
        };
        let token = retrying(ACCOUNT_TIMEOUT, mint).await.map_err(|error| match error.kind {
            ErrorKind::Forbidden if namespace == self.platform => {
                Error::new(error.kind, "you may not act in all namespaces; name yours with --namespace")
            }
            ErrorKind::Forbidden => Error::new(
                error.kind,
                format_args!(
                    "you may not use Scission in namespace {namespace}; ask to be bound to the role {EDITOR} there"
                ),
            ),
            _ => error,
        })?;
        tokens.insert(namespace, (Instant::now(), token.clone()));
        Ok(token)
    }

    async fn mint(&self, namespace: &Name, account: &str) -> Result<HeaderValue> {
        let request = json!({ "spec": { "audiences": [AUDIENCE], "expirationSeconds": TOKEN_LIFETIME.as_secs() } });
        let accounts = Api::<ServiceAccount>::namespaced(self.kube.clone(), namespace);
        let minted: Result<Value> =
            accounts.create_subresource("token", account, &PostParams::default(), &request).await.map_err(from_kube);
        let minted = minted.map_err(|error| match error.kind {
            ErrorKind::NotFound => Error::unavailable(format_args!(
                "{error}; if the namespace is missing, run `kubectl create namespace {namespace}`"
            )),
            _ => error,
        })?;
        minted["status"]["token"].as_str().unwrap_or_default().parse().map_err(Error::wrap_internal)
    }
}

#[async_trait]
impl Transport for Kubeconfig {
    async fn send(&self, mut request: Request<Body>) -> Result<Response<Body>> {
        let token = self.token(self.namespace_of(request.uri())?).await?;
        request.headers_mut().remove(header::AUTHORIZATION);
        request.headers_mut().insert(TOKEN_HEADER, token);
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let service = if path.starts_with("/v1/") { "storage" } else { "controller" };
        let proxied =
            format!("/api/v1/namespaces/{}/services/scission-{service}:{PLATFORM_PORT}/proxy{path}", self.platform);
        *request.uri_mut() = proxied.parse().map_err(Error::wrap_invalid)?;
        let proxy = self.proxy.lock().await.clone();
        proxy.oneshot(request).await.map_err(Error::wrap_unavailable)
    }
}
