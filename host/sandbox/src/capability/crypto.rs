//! `scission:runtime/crypto`: public keys, certificates and ciphers, which `scission_crypto` implements.
//!
//! A call that ends within about one time slice runs on the guest's thread, where the ticks count it as the guest's own
//! code. Any other is slow work.

mod ciphers;
mod convert;
mod key_cache;

use std::sync::Arc;

use scission_crypto::{self as crypto, Algorithm, Certificate, Half, Key};
use wasmtime::component::Linker;

pub use self::ciphers::HeldCipher;
use self::{key_cache::KeyCache, scission::runtime::crypto as wit};
use super::{Capability, Context, Has, Obstacle, View, ViewOf};

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    interfaces: "import scission:runtime/crypto@1.0.0;",
    imports: {
        "scission:runtime/crypto.[static]cipher.start": trappable,
        "scission:runtime/crypto.[method]cipher.set-padding": trappable,
        "scission:runtime/crypto.[method]cipher.authenticate": trappable,
        "scission:runtime/crypto.[method]cipher.update": trappable,
        "scission:runtime/crypto.[method]cipher.finish": trappable,
        "scission:runtime/crypto.[method]cipher.tag": trappable,
        "scission:runtime/crypto.[drop]cipher": trappable,
        default: async | trappable,
    },
    with: { "scission:runtime/crypto.cipher": HeldCipher },
});

/// The largest inputs that take about a time slice. A private RSA key of 2,048 bits has 1,700 bytes as PEM.
const QUICK_KEY_BYTES: usize = 2 << 10;
const QUICK_CERTIFICATE_BYTES: usize = 16 << 10;
const QUICK_MESSAGE_BYTES: usize = 256 << 10;
const QUICK_PRIVATE_RSA_BITS: u32 = 2048;
const QUICK_PUBLIC_RSA_BITS: u32 = 4096;

/// Parts may all be the same bytes in the guest, so its own memory limit does not bound the copy that waits for a thread.
const MAX_PARTS_BYTES: usize = 32 << 10;

/// The outer error ends the guest, and the inner one is the guest's to handle.
type Answer<T> = wasmtime::Result<Result<T, wit::Error>>;

pub struct Crypto {
    keys: KeyCache,
}

impl Capability for Crypto {
    type Grant = ();

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new((): &(), _: &mut Context<'_>) -> Self {
        Self { keys: KeyCache::default() }
    }

    /// The guest holds its keys' bytes, and the random generator is the host's.
    fn snapshot_obstacle(view: View<'_, Self>) -> Option<Obstacle> {
        let has_cipher = view.core.table.iter_mut().any(|handle| handle.is::<HeldCipher>());
        has_cipher.then_some(Obstacle("left a cipher unfinished"))
    }
}

impl View<'_, Crypto> {
    async fn run<T: Send + 'static>(
        &mut self,
        is_slow: bool,
        work: impl FnOnce() -> crypto::Result<T> + Send + 'static,
    ) -> Answer<T> {
        let outcome = if is_slow { self.core.slow_work.run(|_| work()).await? } else { work() };
        Ok(outcome.map_err(Into::into))
    }

    async fn parsed(&mut self, key: wit::Key) -> Answer<Arc<Key>> {
        if let Some(parsed) = self.state.keys.get(&key) {
            return Ok(Ok(parsed));
        }
        let is_slow = key.der().len() > QUICK_KEY_BYTES;
        let parse = move || Ok((Arc::new(Key::from_der(key.half(), key.der())?), key));
        Ok(self.run(is_slow, parse).await?.map(|(parsed, key)| {
            self.state.keys.insert(key, parsed.clone(), &self.core.limiter);
            parsed
        }))
    }

    async fn with_key<T: Send + 'static>(
        &mut self,
        key: wit::Key,
        is_slow: impl FnOnce(&Key) -> bool,
        work: impl FnOnce(&Key) -> crypto::Result<T> + Send + 'static,
    ) -> Answer<T> {
        match self.parsed(key).await? {
            Ok(key) => self.run(is_slow(&key), move || work(&key)).await,
            Err(error) => Ok(Err(error)),
        }
    }
}

/// Whether an operation with that half of the key is slow.
fn is_large(key: &Key, half: Half) -> bool {
    key.rsa_bits() > Some(if half == Half::Private { QUICK_PRIVATE_RSA_BITS } else { QUICK_PUBLIC_RSA_BITS })
}

impl wit::Host for View<'_, Crypto> {
    async fn import_key(
        &mut self,
        data: Vec<u8>,
        container: Option<wit::Container>,
        passphrase: Option<Vec<u8>>,
    ) -> Answer<wit::Key> {
        let is_slow = data.len() > QUICK_KEY_BYTES || passphrase.is_some();
        let import = move || wit::Key::of(&crypto::import(&data, container.map(Into::into), passphrase.as_deref())?);
        self.run(is_slow, import).await
    }

    async fn export_key(
        &mut self,
        key: wit::Key,
        container: wit::Container,
        as_pem: bool,
        protection: Option<wit::Protection>,
    ) -> Answer<Vec<u8>> {
        let (is_slow, protection) = (protection.is_some(), protection.map(Into::into));
        let export = move |key: &Key| crypto::export(key, container.into(), as_pem, protection.as_ref());
        self.with_key(key, |_| is_slow, export).await
    }

    async fn key_from_parts(&mut self, wit::KeyParts { algorithm, fields }: wit::KeyParts) -> Answer<wit::Key> {
        let bytes = algorithm.len()
            + fields.iter().map(|field| size_of_val(field) + field.0.len() + field.1.len()).sum::<usize>();
        if bytes > MAX_PARTS_BYTES {
            let message = "the key's parts are over the limit of 32 KiB".into();
            return Ok(Err(wit::Error { kind: wit::ErrorKind::InvalidKey, message }));
        }
        let is_slow = bytes > QUICK_KEY_BYTES;
        let build =
            move || wit::Key::of(&crypto::from_parts(&crypto::Parts { algorithm: algorithm.parse()?, fields })?);
        self.run(is_slow, build).await
    }

    async fn key_to_parts(&mut self, key: wit::Key) -> Answer<wit::KeyParts> {
        self.with_key(key, |_| false, |key| crypto::to_parts(key).map(Into::into)).await
    }

    async fn public_key(&mut self, key: wit::Key) -> Answer<wit::Key> {
        self.with_key(key, |_| false, |key| key.to_der(Half::Public).map(wit::Key::Public)).await
    }

    async fn generate_key(&mut self, algorithm: String, bits: u32, exponent: u32) -> Answer<wit::Key> {
        let is_slow = algorithm == Algorithm::Rsa.name();
        let generate = move |proceed: &mut dyn FnMut() -> bool| {
            wit::Key::of(&crypto::generate(algorithm.parse()?, bits, exponent, proceed)?)
        };
        let key = match is_slow {
            true => self.core.slow_work.run(move |pace| generate(&mut || pace.proceed())).await?,
            false => generate(&mut || true),
        };
        Ok(key.map_err(Into::into))
    }

    async fn sign(
        &mut self,
        key: wit::Key,
        scheme: wit::SignatureScheme,
        hash: String,
        input: Vec<u8>,
    ) -> Answer<Vec<u8>> {
        let is_long = input.len() > QUICK_MESSAGE_BYTES;
        let sign = move |key: &Key| crypto::sign(key, scheme.into(), &hash, &input);
        self.with_key(key, |key| is_long || is_large(key, Half::Private), sign).await
    }

    async fn verify(
        &mut self,
        key: wit::Key,
        scheme: wit::SignatureScheme,
        hash: String,
        input: Vec<u8>,
        signature: Vec<u8>,
    ) -> Answer<bool> {
        let is_long = input.len() > QUICK_MESSAGE_BYTES;
        let verify = move |key: &Key| crypto::verify(key, scheme.into(), &hash, &input, &signature);
        self.with_key(key, |key| is_long || is_large(key, Half::Public), verify).await
    }

    async fn rsa(
        &mut self,
        key: wit::Key,
        operation: wit::RsaOperation,
        padding: wit::RsaPadding,
        input: Vec<u8>,
    ) -> Answer<Vec<u8>> {
        let operation = crypto::RsaOperation::from(operation);
        let half = if operation.is_private() { Half::Private } else { Half::Public };
        let perform = move |key: &Key| crypto::rsa(key, operation, &padding.into(), &input);
        self.with_key(key, |key| is_large(key, half), perform).await
    }

    async fn agree(&mut self, own: wit::Key, peer: wit::Key) -> Answer<Vec<u8>> {
        match self.parsed(peer).await? {
            Ok(peer) => self.with_key(own, |_| false, move |own| crypto::agree(own, &peer)).await,
            Err(error) => Ok(Err(error)),
        }
    }

    async fn parse_certificate(&mut self, data: Vec<u8>) -> Answer<wit::Certificate> {
        self.run(data.len() > QUICK_CERTIFICATE_BYTES, move || Ok(Certificate::parse(&data)?.fields()?.into())).await
    }

    async fn is_signed_by(&mut self, certificate: Vec<u8>, key: wit::Key) -> Answer<bool> {
        let is_long = certificate.len() > QUICK_CERTIFICATE_BYTES;
        let check = move |key: &Key| Ok(crypto::is_signed_by(&Certificate::from_der(&certificate)?, key));
        self.with_key(key, |key| is_long || is_large(key, Half::Public), check).await
    }

    async fn may_be_issued_by(&mut self, certificate: Vec<u8>, issuer: Vec<u8>) -> Answer<bool> {
        let is_slow = certificate.len() + issuer.len() > QUICK_CERTIFICATE_BYTES;
        let check = move || Ok(Certificate::from_der(&certificate)?.may_be_issued_by(&Certificate::from_der(&issuer)?));
        self.run(is_slow, check).await
    }

    async fn aes_key_wrap(
        &mut self,
        is_wrapping: bool,
        key: Vec<u8>,
        iv: Option<Vec<u8>>,
        input: Vec<u8>,
    ) -> Answer<Vec<u8>> {
        let perform = if is_wrapping { crypto::wrap_key } else { crypto::unwrap_key };
        Ok(perform(&key, iv.as_deref(), &input).map_err(Into::into))
    }
}
