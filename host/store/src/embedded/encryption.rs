//! Encrypts secrets with AES-256-GCM. The whole object is encrypted, since an annotation may repeat a value. Its path
//! is authenticated with it, so that it cannot be read under another name or in another namespace.

use std::{fmt, str::FromStr};

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    digest::{SHA256, digest},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use scission_model::{Error, ErrorKind, Result, SecretSpec, Spec, wire::Dump};
use serde_json::{Value, json};

const KEY_BYTES: usize = 32;
/// The only field of an encrypted object.
const ENVELOPE: &str = "encrypted";

/// Identifies a key, and reveals nothing of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyId(pub(super) u64);

impl KeyId {
    /// Returns the key that a stored object is encrypted with, if any.
    pub(super) fn of(stored: &Value) -> Option<Self> {
        stored[ENVELOPE]["keyId"].as_str()?.parse().ok()
    }

    /// Returns the key that a backup's secrets are encrypted with, if any.
    pub fn of_dump(dump: &Dump) -> Option<Self> {
        dump.objects.values().find_map(Self::of)
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for KeyId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = from_hex(text).and_then(|bytes| bytes.try_into().ok()).map(u64::from_be_bytes);
        id.map(Self).ok_or_else(|| {
            Error::invalid("a key's id is 16 hexadecimal digits, which the server prints if it lacks the key")
        })
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    text.as_bytes().chunks(2).map(|pair| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8)).collect()
}

pub struct SecretsKey {
    id: KeyId,
    cipher: RandomizedNonceKey,
}

impl FromStr for SecretsKey {
    type Err = Error;

    /// Parses 32 bytes in base64 or hexadecimal. The error never quotes the text.
    fn from_str(text: &str) -> Result<Self> {
        let decoded = from_hex(text.trim()).or_else(|| BASE64_STANDARD.decode(text.trim()).ok());
        let problem = match decoded {
            Some(bytes) if bytes.len() == KEY_BYTES => return Self::new(&bytes),
            Some(bytes) => format!("the key has {} bytes, and needs {KEY_BYTES}", bytes.len()),
            None => "the key is not one line of base64 or hexadecimal".into(),
        };
        Err(Error::invalid(format_args!("{problem}; make one with `openssl rand -base64 32`")))
    }
}

impl SecretsKey {
    fn new(bytes: &[u8]) -> Result<Self> {
        let hash = digest(&SHA256, &[b"scission secrets key id\0", bytes].concat());
        let id = hash.as_ref().iter().take(size_of::<u64>()).fold(0, |id, byte| id << 8 | u64::from(*byte));
        let cipher = RandomizedNonceKey::new(&AES_256_GCM, bytes).map_err(Error::wrap_internal)?;
        Ok(Self { id: KeyId(id), cipher })
    }

    pub fn id(&self) -> KeyId {
        self.id
    }

    /// Returns what to store for the secret at `path`.
    pub(super) fn encrypt(&self, path: &str, object: &Value) -> Result<Value> {
        let mut bytes = serde_json::to_vec(object)?;
        let nonce = self.cipher.seal_in_place_append_tag(Aad::from(path), &mut bytes).map_err(Error::wrap_internal)?;
        let nonce: &[u8; NONCE_LEN] = nonce.as_ref();
        let [nonce, ciphertext] = [&nonce[..], &bytes[..]].map(|bytes| BASE64_STANDARD.encode(bytes));
        Ok(json!({ ENVELOPE: { "keyId": self.id.to_string(), "nonce": nonce, "ciphertext": ciphertext } }))
    }

    /// Fails as `Corrupt` unless `stored` is what this key made for the same path.
    pub(super) fn decrypt(&self, path: &str, stored: &Value) -> Result<Value> {
        let field = |name: &str| BASE64_STANDARD.decode(stored[ENVELOPE][name].as_str()?).ok();
        let decrypted = field("nonce").zip(field("ciphertext")).and_then(|(nonce, mut bytes)| {
            let nonce = Nonce::try_assume_unique_for_key(&nonce).ok()?;
            serde_json::from_slice(self.cipher.open_in_place(nonce, Aad::from(path), &mut bytes).ok()?).ok()
        });
        decrypted.ok_or_else(|| {
            Error::new(ErrorKind::Corrupt, format_args!("{path} cannot be decrypted, because it has been altered"))
        })
    }
}

pub(super) fn is_secret(path: &str) -> bool {
    path.split('/').next() == Some(SecretSpec::PLURAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEX: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
    const BASE64: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

    #[test]
    fn each_spelling_of_a_key_is_the_same_key() {
        for text in [HEX, &HEX.to_uppercase(), BASE64, &format!(" {BASE64}\r\n")] {
            assert_eq!(text.parse::<SecretsKey>().unwrap().id(), "caed351dde8e18a5".parse().unwrap());
        }
    }

    #[test]
    fn what_is_no_key_is_refused_without_being_quoted() {
        for (text, cause) in [
            ("", "has 0 bytes"),
            (&HEX[..32], "has 16 bytes"),
            (&BASE64_STANDARD.encode([250; 48]), "has 48 bytes"),
            (&HEX[..63], "not one line"),
            (&format!("{BASE64}\n{BASE64}"), "not one line"),
            ("correct horse battery stäple", "not one line"),
        ] {
            let message = text.parse::<SecretsKey>().err().unwrap().message;
            assert!(message.contains(cause) && (text.is_empty() || !message.contains(text)), "{message}");
        }
    }

    /// Node's crypto module made this, so the test also holds the stored form still.
    #[test]
    fn a_stored_secret_opens_only_unaltered_and_at_its_own_path() {
        let key: SecretsKey = HEX.parse().unwrap();
        let mut stored =
            json!({ ENVELOPE: { "nonce": "OjXo8AkBqo6sJz9W", "ciphertext": "OgiHrnoucnCxoEknA/+ftEKVhLPoI7RIv3E=" } });
        assert_eq!(key.decrypt("secrets/a/db", &stored).unwrap(), json!({ "spec": 1 }));
        for path in ["secrets/b/db", "secrets/a/other"] {
            assert_eq!(key.decrypt(path, &stored).unwrap_err().kind, ErrorKind::Corrupt);
        }
        for nonce in ["AAAAAAAAAAAAAAAA", "AAAA", "?"] {
            stored[ENVELOPE]["nonce"] = nonce.into();
            assert_eq!(key.decrypt("secrets/a/db", &stored).unwrap_err().kind, ErrorKind::Corrupt);
        }
    }

    #[test]
    fn each_write_has_its_own_nonce() {
        let key: SecretsKey = HEX.parse().unwrap();
        let [first, second] = [(); 2].map(|()| key.encrypt("secrets/a/db", &json!({})).unwrap());
        assert_ne!(first[ENVELOPE]["nonce"], second[ENVELOPE]["nonce"]);
        assert_eq!(key.decrypt("secrets/a/db", &second).unwrap(), json!({}));
    }
}
