//! Symmetric ciphers, over one message that arrives in pieces.

use std::{
    ffi::c_int,
    ptr::{null, null_mut},
};

use aws_lc_sys as sys;

use crate::{
    error::{
        ErrorKind::{DecryptionFailed, InvalidInput, InvalidKey},
        Result, check_length, unknown,
    },
    ffi::{Owned, check},
};

/// About a millisecond of work.
const MAX_PIECE_BYTES: usize = 1 << 20;
/// GCM takes an IV of any length, and keeps a copy of it.
const MAX_GCM_IV_BYTES: usize = 1024;
const BLOCK_BYTES: usize = 16;
const TAG_BYTES: usize = 16;
const MIN_TAG_BYTES: usize = 4;

/// One of AWS-LC's functions that return the static description of a cipher.
pub(crate) type Describe = unsafe extern "C" fn() -> *const sys::EVP_CIPHER;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Started,
    Updated,
    Finished,
    Failed,
}

pub struct Cipher {
    context: Owned<sys::EVP_CIPHER_CTX>,
    direction: Direction,
    is_authenticated: bool,
    stage: Stage,
}

fn describe(name: &str) -> Result<Describe> {
    Ok(match name {
        "aes-128-gcm" => sys::EVP_aes_128_gcm,
        "aes-192-gcm" => sys::EVP_aes_192_gcm,
        "aes-256-gcm" => sys::EVP_aes_256_gcm,
        "aes-128-cbc" => sys::EVP_aes_128_cbc,
        "aes-192-cbc" => sys::EVP_aes_192_cbc,
        "aes-256-cbc" => sys::EVP_aes_256_cbc,
        "aes-128-ctr" => sys::EVP_aes_128_ctr,
        "aes-192-ctr" => sys::EVP_aes_192_ctr,
        "aes-256-ctr" => sys::EVP_aes_256_ctr,
        "aes-128-ecb" => sys::EVP_aes_128_ecb,
        "aes-192-ecb" => sys::EVP_aes_192_ecb,
        "aes-256-ecb" => sys::EVP_aes_256_ecb,
        "chacha20-poly1305" => sys::EVP_chacha20_poly1305,
        _ => return Err(unknown("cipher", name, "chacha20-poly1305, or AES in the mode gcm, cbc, ctr or ecb")),
    })
}

/// The bytes in a cipher's key, and in its usual IV.
pub(crate) fn key_and_iv_lengths(describe: Describe) -> (usize, usize) {
    // SAFETY: the description is static.
    unsafe { (sys::EVP_CIPHER_key_length(describe()) as usize, sys::EVP_CIPHER_iv_length(describe()) as usize) }
}

impl Cipher {
    /// The most memory that a cipher holds.
    pub const BYTES: usize = 2048 + MAX_GCM_IV_BYTES;

    pub fn start(name: &str, direction: Direction, key: &[u8], iv: &[u8]) -> Result<Self> {
        Self::start_described(describe(name)?, direction, key, iv)
    }

    pub(crate) fn start_described(describe: Describe, direction: Direction, key: &[u8], iv: &[u8]) -> Result<Self> {
        // SAFETY: the description is static.
        let (mode, flags) = unsafe { (sys::EVP_CIPHER_mode(describe()), sys::EVP_CIPHER_flags(describe())) };
        let is_gcm = mode == sys::EVP_CIPH_GCM_MODE as u32;
        let (key_bytes, iv_bytes) = key_and_iv_lengths(describe);
        if key.len() != key_bytes {
            return Err(InvalidKey.because(format!("the cipher's key must have {key_bytes} bytes, not {}", key.len())));
        }
        if is_gcm && !(1..=MAX_GCM_IV_BYTES).contains(&iv.len()) {
            return Err(InvalidInput.because(format!("the IV must have 1 to {MAX_GCM_IV_BYTES} bytes; 12 is usual")));
        }
        if !is_gcm && iv.len() != iv_bytes {
            return Err(InvalidInput.because(format!("the IV must have {iv_bytes} bytes, not {}", iv.len())));
        }
        let encrypts = c_int::from(direction == Direction::Encrypt);
        // SAFETY: the key and the IV have the lengths that the context expects when it reads them.
        let context = unsafe {
            let owned = Owned::new(sys::EVP_CIPHER_CTX_new())?;
            let context = owned.as_ptr();
            check(sys::EVP_CipherInit_ex(context, describe(), null_mut(), null(), null(), encrypts))?;
            if is_gcm {
                check(sys::EVP_CIPHER_CTX_ctrl(context, sys::EVP_CTRL_AEAD_SET_IVLEN, iv.len() as c_int, null_mut()))?;
            }
            let iv = if iv.is_empty() { null() } else { iv.as_ptr() };
            check(sys::EVP_CipherInit_ex(context, null(), null_mut(), key.as_ptr(), iv, encrypts))?;
            owned
        };
        let is_authenticated = flags & sys::EVP_CIPH_FLAG_AEAD_CIPHER as u32 != 0;
        Ok(Self { context, direction, is_authenticated, stage: Stage::Started })
    }

    /// Turns the PKCS#7 padding of CBC and ECB on or off. It starts on.
    pub fn set_padding(&mut self, is_padded: bool) {
        // SAFETY: the context is live. This only sets a flag, and cannot fail.
        unsafe { sys::EVP_CIPHER_CTX_set_padding(self.context.as_ptr(), is_padded.into()) };
    }

    /// Adds data that is authenticated but not encrypted.
    pub fn authenticate(&mut self, data: &[u8]) -> Result<()> {
        self.require_authenticated()?;
        if self.stage != Stage::Started {
            return Err(InvalidInput.because("additional data must come before the message"));
        }
        self.feed(data, None).map(drop)
    }

    pub fn update(&mut self, input: &[u8]) -> Result<Vec<u8>> {
        self.require_unfinished()?;
        let mut output = Vec::new();
        let length = self.feed(input, Some(&mut output))?;
        output.truncate(length);
        if !input.is_empty() {
            self.stage = Stage::Updated;
        }
        Ok(output)
    }

    /// Returns the last of the output. Decrypting with authentication needs the tag.
    pub fn finish(&mut self, tag: Option<&[u8]>) -> Result<Vec<u8>> {
        self.require_unfinished()?;
        self.stage = Stage::Failed;
        match (tag, self.is_authenticated && self.direction == Direction::Decrypt) {
            (Some(tag), true) => self.expect_tag(tag)?,
            (None, true) => return Err(DecryptionFailed.because("the message cannot be authenticated without its tag")),
            (Some(_), false) => return Err(InvalidInput.because("only decryption with authentication takes a tag")),
            (None, false) => {}
        }
        let (mut output, mut length) = ([0; BLOCK_BYTES], 0);
        // SAFETY: it writes at most one block.
        let status = unsafe { sys::EVP_CipherFinal_ex(self.context.as_ptr(), output.as_mut_ptr(), &mut length) };
        check(status).map_err(|failure| match self.direction {
            Direction::Encrypt => failure.explain(InvalidInput, "the message cannot be encrypted"),
            Direction::Decrypt if self.is_authenticated => {
                DecryptionFailed.because("the tag does not match the key, the IV and the data")
            }
            Direction::Decrypt => failure.explain(DecryptionFailed, "the key or the ciphertext is wrong"),
        })?;
        self.stage = Stage::Finished;
        Ok(output[..length as usize].into())
    }

    pub fn tag(&self) -> Result<Vec<u8>> {
        self.require_authenticated()?;
        if (self.direction, self.stage) != (Direction::Encrypt, Stage::Finished) {
            return Err(InvalidInput.because("there is a tag only once an encryption has finished"));
        }
        let mut tag = vec![0; TAG_BYTES];
        self.exchange_tag(sys::EVP_CTRL_AEAD_GET_TAG, &mut tag)?;
        Ok(tag)
    }

    fn expect_tag(&mut self, tag: &[u8]) -> Result<()> {
        if !(MIN_TAG_BYTES..=TAG_BYTES).contains(&tag.len()) {
            let message = format!("the tag must have {MIN_TAG_BYTES} to {TAG_BYTES} bytes, not {}", tag.len());
            return Err(InvalidInput.because(message));
        }
        self.exchange_tag(sys::EVP_CTRL_AEAD_SET_TAG, &mut tag.to_vec())
    }

    fn exchange_tag(&self, command: c_int, tag: &mut [u8]) -> Result<()> {
        let (context, length) = (self.context.as_ptr(), tag.len() as c_int);
        // SAFETY: both commands on tags touch only `length` bytes.
        Ok(check(unsafe { sys::EVP_CIPHER_CTX_ctrl(context, command, length, tag.as_mut_ptr().cast()) })?)
    }

    /// With no output, the input is additional data. Returns how many bytes of the output it wrote.
    fn feed(&mut self, input: &[u8], output: Option<&mut Vec<u8>>) -> Result<usize> {
        check_length("one piece of a message", input, MAX_PIECE_BYTES)?;
        if input.is_empty() {
            return Ok(0);
        }
        let output = output.map_or(null_mut(), |output| {
            output.resize(input.len() + BLOCK_BYTES, 0);
            output.as_mut_ptr()
        });
        let (context, mut written) = (self.context.as_ptr(), 0);
        // SAFETY: it writes at most one block more than it reads. Only authenticated ciphers are given no output.
        check(unsafe { sys::EVP_CipherUpdate(context, output, &mut written, input.as_ptr(), input.len() as c_int) })?;
        Ok(written as usize)
    }

    fn require_authenticated(&self) -> Result<()> {
        match self.is_authenticated {
            true => Ok(()),
            false => Err(InvalidInput.because("this cipher does not authenticate; use GCM or chacha20-poly1305")),
        }
    }

    fn require_unfinished(&self) -> Result<()> {
        match self.stage {
            Stage::Started | Stage::Updated => Ok(()),
            Stage::Finished | Stage::Failed => Err(InvalidInput.because("the cipher has finished; start another")),
        }
    }
}
