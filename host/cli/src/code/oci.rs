//! Bundles and WebAssembly modules in an OCI registry. Only the CLI talks to one, with the user's Docker credentials.

use std::{
    fs::File,
    io::Write,
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::{
    Client, Reference,
    client::{ClientConfig, ClientProtocol, Config, ImageLayer},
    errors::{OciDistributionError, OciErrorCode},
    manifest::{OciManifest, WASM_LAYER_MEDIA_TYPE},
    secrets::RegistryAuth,
};
use scission_model::OCI_SCHEME;

use crate::output;

const BUNDLE_LAYER: &str = "application/vnd.scission.bundle.v1+zip";
const BUNDLE_CONFIG: &str = "application/vnd.scission.bundle.config.v1+json";
/// The file extension for each layer media type: Scission's bundle, the CNCF's layout as `wkg` writes it, and the older
/// layout for WebAssembly.
const EXTENSIONS: [(&str, &str); 3] =
    [(BUNDLE_LAYER, "zip"), ("application/wasm", "wasm"), (WASM_LAYER_MEDIA_TYPE, "wasm")];
/// How long a registry may take to accept a connection, or to send more data.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Artifact {
    reference: Reference,
    client: Client,
    credentials: RegistryAuth,
    /// Why no credentials were found, if none were.
    why_anonymous: Option<String>,
}

/// As in Docker, only a registry on this machine may do without TLS.
fn is_loopback(registry: &str) -> bool {
    let host = registry.rsplit_once(':').map_or(registry, |(host, _)| host);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn credentials(registry: &str) -> Result<RegistryAuth, String> {
    match docker_credential::get_credential(registry) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(_)) => {
            Err("Docker has only an identity token, where a password is needed".into())
        }
        Err(CredentialRetrievalError::NoCredentialConfigured) => Err("Docker's config.json has none for it".into()),
        // The error itself is not shown, because it quotes the credential helper's output.
        Err(CredentialRetrievalError::HelperFailure { helper, .. }) => Err(format!("{helper} gave none")),
        Err(_) => Err("Docker's config.json is missing or unreadable, or so is its helper".into()),
    }
}

impl Artifact {
    pub fn at(url: &str) -> Result<Self> {
        let form = || format!("write the reference as {OCI_SCHEME}REGISTRY/NAME:TAG, in lower case");
        let name = url.strip_prefix(OCI_SCHEME).with_context(form)?;
        let reference: Reference = name.parse().ok().with_context(form)?;
        // A short name would mean Docker's own registry.
        ensure!(name.strip_prefix(reference.registry()).is_some_and(|rest| rest.starts_with('/')), form());
        let registry = reference.resolve_registry();
        let client = Client::try_from(ClientConfig {
            protocol: if is_loopback(registry) { ClientProtocol::Http } else { ClientProtocol::Https },
            connect_timeout: Some(TIMEOUT),
            read_timeout: Some(TIMEOUT),
            ..ClientConfig::default()
        })?;
        let found = credentials(registry);
        let why_anonymous = found.as_ref().err().cloned();
        Ok(Self { reference, client, credentials: found.unwrap_or(RegistryAuth::Anonymous), why_anonymous })
    }

    fn explain(&self, error: OciDistributionError) -> anyhow::Error {
        use OciDistributionError::*;
        let (registry, text) = (self.reference.registry(), error.to_string());
        let has = |code| matches!(&error, RegistryError { envelope, .. } if envelope.errors.iter().any(|one| one.code == code));
        let is_refused =
            matches!(error, UnauthorizedError { .. } | AuthenticationFailure(_) | ServerError { code: 401 | 403, .. });
        match &self.why_anonymous {
            _ if has(OciErrorCode::ManifestUnknown) || has(OciErrorCode::NameUnknown) => {
                anyhow!("the registry has no such name or tag")
            }
            _ if !is_refused && !has(OciErrorCode::Unauthorized) && !has(OciErrorCode::Denied) => match error {
                RequestError(error) => scission_api::transport_error(error).into(),
                _ => anyhow!(text),
            },
            Some(why) => anyhow!("the registry wants credentials, and {why}; run `docker login {registry}`"),
            None => {
                anyhow!("the registry refused Docker's credentials; check the name, or run `docker login {registry}`")
            }
        }
    }

    fn pinned(&self, digest: &str) -> String {
        let (registry, repository) = (self.reference.registry(), self.reference.repository());
        let tag = self.reference.tag().map(|tag| format!(":{tag}")).unwrap_or_default();
        format!("{OCI_SCHEME}{registry}/{repository}{tag}@{digest}")
    }

    /// Downloads the artifact, and checks it against its digest. Returns the file, and a reference pinned to the
    /// digest.
    pub async fn pull(&self, directory: &Path) -> Result<(PathBuf, String)> {
        let pulled = self.client.pull_manifest(&self.reference, &self.credentials).await;
        let (manifest, digest) = pulled.map_err(|error| self.explain(error))?;
        let layers = if let OciManifest::Image(image) = manifest { image.layers } else { Vec::new() };
        let extension_of =
            |media_type| EXTENSIONS.iter().find(|(known, _)| *known == media_type).map(|(_, extension)| extension);
        let usable: Vec<_> =
            layers.iter().filter_map(|layer| Some((layer, extension_of(&layer.media_type)?))).collect();
        let [(layer, extension)] = usable[..] else {
            bail!(
                "the artifact is not one WebAssembly module or bundle; for a container image, leave out {OCI_SCHEME}"
            );
        };
        let stem = self.reference.repository().rsplit('/').next().unwrap_or_default();
        let path = directory.join(format!("{stem}.{extension}"));
        let mut chunks =
            self.client.pull_blob_stream(&self.reference, layer).await.map_err(|error| self.explain(error))?;
        let (mut file, size) = (File::create_new(&path)?, layer.size.unsigned_abs());
        let bar = output::transfer("Fetching", size);
        while let Some(chunk) = chunks.try_next().await? {
            file.write_all(&chunk)?;
            bar.inc(chunk.len() as u64);
            ensure!(file.metadata()?.len() <= size, "the registry sends more than its manifest says");
        }
        Ok((path, self.pinned(&digest)))
    }

    /// Pushes the bundle, and returns a reference pinned to its digest.
    pub async fn push(&self, bundle: Vec<u8>, manifest: String) -> Result<String> {
        ensure!(self.reference.digest().is_none(), "give a tag, and no digest; the digest is computed by the push");
        let (layer, config) =
            (ImageLayer::new(bundle, BUNDLE_LAYER.into(), None), Config::new(manifest, BUNDLE_CONFIG.into(), None));
        let push = async {
            let pushed = self.client.push(&self.reference, &[layer], config, &self.credentials, None).await?;
            // The tag could have moved by now, but the manifest's own address has its digest.
            match pushed.manifest_url.rsplit('/').next().filter(|last| last.starts_with("sha256:")) {
                Some(digest) => Ok(digest.into()),
                None => self.client.fetch_manifest_digest(&self.reference, &self.credentials).await,
            }
        };
        Ok(self.pinned(&push.await.map_err(|error| self.explain(error))?))
    }
}
