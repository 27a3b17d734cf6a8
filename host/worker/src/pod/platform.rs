//! How a tenant's pod calls the platform. The pod is configured with only the digest of its namespace's token.
//! It learns the token from the first call that it receives, and then presents it as its own credential.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use axum::body::Body;
use http::{HeaderValue, Method, Request, Response, header};
use scission_api::{
    Access, Action, AdminToken, CALLER_HEADER, Client, Keys, Platform, Proxy, retrying, strip_relay_headers,
};
use scission_model::{
    Configuration, Declared, Digest, Error, Name, POD_VOLUMES_PATH, Result, Volume, service_authority,
};

const KEEP_IDLE: Duration = Duration::from_secs(30);
const POOLMGR_TIMEOUT: Duration = Duration::from_secs(3);

/// Makes a client of the state service, which presents the given credential.
type KeysFor = Box<dyn Fn(HeaderValue) -> Arc<dyn Keys> + Send + Sync>;

pub struct RemotePlatform {
    access: AdminToken,
    token: OnceLock<String>,
    poolmgr: Client,
    router: String,
    proxy: Proxy,
    keys_for: KeysFor,
}

impl RemotePlatform {
    pub fn new(
        platform_namespace: &str,
        token: Digest,
        keys_for: impl Fn(HeaderValue) -> Arc<dyn Keys> + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        let authority = |service| service_authority(service, platform_namespace);
        Ok(Arc::new(Self {
            access: AdminToken::of_digest(token),
            token: OnceLock::new(),
            poolmgr: Client::new(&format!("http://{}", authority("poolmgr")), String::new())?,
            router: authority("router-internal"),
            proxy: Proxy::new(KEEP_IDLE),
            keys_for: Box::new(keys_for),
        }))
    }

    fn credential(&self, namespace: &Name) -> Result<HeaderValue> {
        let token = self.token.get().ok_or_else(|| Error::unavailable("the platform has not called this pod yet"))?;
        format!("{namespace}:{token}").try_into().map_err(Error::wrap_internal)
    }
}

#[async_trait]
impl Access for RemotePlatform {
    async fn authenticate(&self, token: &str) -> Result<()> {
        self.access.authenticate(token).await?;
        self.token.get_or_init(|| token.into());
        Ok(())
    }

    async fn authorize(&self, token: &str, action: Action) -> Result<()> {
        self.access.authorize(token, action).await
    }
}

#[async_trait]
impl Platform for RemotePlatform {
    async fn configuration(&self, namespace: &Name, declared: &Declared) -> Result<Configuration> {
        let credential = self.credential(namespace)?;
        let request =
            || self.poolmgr.request(Method::POST, "/configuration").header(CALLER_HEADER, &credential).json(declared);
        retrying(POOLMGR_TIMEOUT, || self.poolmgr.json(request().timeout(POOLMGR_TIMEOUT))).await
    }

    async fn call(&self, namespace: &Name, mut request: Request<Body>) -> Result<Response<Body>> {
        // The URL says which function is called, whatever Host the guest has set.
        if let Some(host) = request.uri().authority().and_then(|host| HeaderValue::from_str(host.as_str()).ok()) {
            request.headers_mut().insert(header::HOST, host);
        }
        strip_relay_headers(request.headers_mut());
        request.headers_mut().insert(CALLER_HEADER, self.credential(namespace)?);
        Ok(self.proxy.send(&self.router, request, ()).await?)
    }

    fn keys(&self, namespace: &Name) -> Result<Arc<dyn Keys>> {
        Ok((self.keys_for)(self.credential(namespace)?))
    }

    fn volume(&self, _: &Name, volume: &Volume) -> Result<PathBuf> {
        Ok(PathBuf::from(POD_VOLUMES_PATH).join(&*volume.name))
    }
}
