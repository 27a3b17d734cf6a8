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
    manifest::{OciDescriptor, OciManifest, WASM_LAYER_MEDIA_TYPE},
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
/// An upload in one request gets another `TIMEOUT` for each of these, since no answer comes until it has all been sent.
const BYTES_PER_TIMEOUT: usize = 4 << 20;
/// How many manifests are read in the search for an index's artifact.
const MAX_MANIFESTS: usize = 64;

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

fn config_for(reference: &Reference) -> ClientConfig {
    ClientConfig {
        protocol: if is_loopback(reference.resolve_registry()) { ClientProtocol::Http } else { ClientProtocol::Https },
        connect_timeout: Some(TIMEOUT),
        read_timeout: Some(TIMEOUT),
        ..ClientConfig::default()
    }
}

fn extension_of(layer: &OciDescriptor) -> Option<&'static str> {
    EXTENSIONS.iter().find(|(known, _)| *known == layer.media_type).map(|(_, extension)| *extension)
}

/// Returns whether a push may have failed only because it was sent in chunks. A registry that takes none answers with
/// an error of its own choosing, or hangs up.
fn may_dislike_chunks(error: &OciDistributionError) -> bool {
    match error {
        OciDistributionError::ServerError { code, .. } => !matches!(code, 401 | 403),
        OciDistributionError::RequestError(error) => !error.is_connect() && !error.is_timeout(),
        OciDistributionError::RegistryNoLocationError => true,
        _ => false,
    }
}

impl Artifact {
    pub fn at(url: &str) -> Result<Self> {
        let form = || format!("write the reference as {OCI_SCHEME}REGISTRY/NAME:TAG, in lower case");
        let name = url.strip_prefix(OCI_SCHEME).with_context(form)?;
        let reference: Reference = name.parse().ok().with_context(form)?;
        // A short name would mean Docker's own registry.
        ensure!(name.strip_prefix(reference.registry()).is_some_and(|rest| rest.starts_with('/')), form());
        let client = Client::try_from(config_for(&reference))?;
        let found = credentials(reference.resolve_registry());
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

    /// Returns the digest that the reference resolves to, and the layers below it that are a module or a bundle. An
    /// index may list a module for each version of WASI, and then only those for WASI 0.2 are returned.
    async fn usable_layers(&self) -> Result<(String, Vec<OciDescriptor>)> {
        let pulled = self.client.pull_manifest(&self.reference, &self.credentials).await;
        let (top, digest) = pulled.map_err(|error| self.explain(error))?;
        let (mut pending, mut count) = (vec![(top, false)], 0);
        let mut found: Vec<(OciDescriptor, bool)> = Vec::new();
        while let Some((manifest, is_preferred)) = pending.pop() {
            match manifest {
                OciManifest::Image(image) => {
                    let usable = image.layers.into_iter().filter(|layer| extension_of(layer).is_some());
                    found.extend(usable.map(|layer| (layer, is_preferred)));
                }
                OciManifest::ImageIndex(index) => {
                    count += index.manifests.len();
                    ensure!(count <= MAX_MANIFESTS, "the index lists too many manifests; name one by its digest");
                    for entry in index.manifests {
                        let reference = self.reference.clone_with_digest(entry.digest);
                        let pulled = self.client.pull_manifest(&reference, &self.credentials).await;
                        let os = entry.platform.map(|platform| platform.os.to_string());
                        pending.push((pulled.map_err(|error| self.explain(error))?.0, os.as_deref() == Some("wasip2")));
                    }
                }
            }
        }
        let has_preferred = found.iter().any(|(_, is_preferred)| *is_preferred);
        found.retain(|(_, is_preferred)| *is_preferred == has_preferred);
        let mut layers: Vec<_> = found.into_iter().map(|(layer, _)| layer).collect();
        layers.dedup_by(|one, other| one.digest == other.digest);
        ensure!(count == 0 || layers.len() < 2, "the index lists several modules or bundles; name one by its digest");
        Ok((digest, layers))
    }

    /// Downloads the artifact, and checks it against its digest. Returns the file, and a reference pinned to the
    /// digest.
    pub async fn pull(&self, directory: &Path) -> Result<(PathBuf, String)> {
        let (digest, layers) = self.usable_layers().await?;
        let ([layer], Some(extension)) = (&layers[..], layers.first().and_then(extension_of)) else {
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
        let timeout = TIMEOUT * (1 + bundle.len() / BYTES_PER_TIMEOUT) as u32;
        let layers = [ImageLayer::new(bundle, BUNDLE_LAYER.into(), None)];
        let config = || Config::new(manifest.clone(), BUNDLE_CONFIG.into(), None);
        let push = async {
            // Some registries limit the size of a request, and so need chunks. Others take a blob only in one request.
            let pushed = match self.client.push(&self.reference, &layers, config(), &self.credentials, None).await {
                Err(error) if may_dislike_chunks(&error) => {
                    let whole = ClientConfig {
                        use_monolithic_push: true,
                        read_timeout: Some(timeout),
                        ..config_for(&self.reference)
                    };
                    let client = Client::try_from(whole)?;
                    client.push(&self.reference, &layers, config(), &self.credentials, None).await?
                }
                pushed => pushed?,
            };
            // The tag could have moved by now, but the manifest's own address has its digest.
            match pushed.manifest_url.rsplit('/').next().filter(|last| last.starts_with("sha256:")) {
                Some(digest) => Ok(digest.into()),
                None => self.client.fetch_manifest_digest(&self.reference, &self.credentials).await,
            }
        };
        Ok(self.pinned(&push.await.map_err(|error| self.explain(error))?))
    }
}
