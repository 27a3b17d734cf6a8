//! The hashes behind the `bcrypt` and `argon2` addons. They run in the guest, so they can be interrupted, and their
//! memory counts against the function's limit.

use argon2::{Algorithm, Argon2, AssociatedData, ParamsBuilder, Version};
use rquickjs::{Ctx, Error, Exception, Result};

use crate::values::Bytes;

/// `key` is exactly the bytes that Blowfish repeats, so any final NUL is part of it.
pub fn bcrypt(cost: u32, Bytes(salt): Bytes, Bytes(key): Bytes) -> Result<Bytes> {
    let salt = salt.try_into().ok().filter(|_| cost < 32 && (1..=72).contains(&key.len())).ok_or(Error::Unknown)?;
    Ok(Bytes(bcrypt::bcrypt(cost, salt, &key).into()))
}

/// `numbers` are the type, the version, the memory in KiB, the passes, the lanes and the length of the hash.
pub fn argon2(
    ctx: Ctx<'_>,
    Bytes(password): Bytes,
    Bytes(salt): Bytes,
    Bytes(secret): Bytes,
    Bytes(data): Bytes,
    numbers: Vec<u32>,
) -> Result<Bytes> {
    let [kind, version, memory, passes, lanes, length] = numbers.try_into().map_err(|_| Error::Unknown)?;
    let hash = || {
        let algorithms = [Algorithm::Argon2d, Algorithm::Argon2i, Algorithm::Argon2id];
        let algorithm = *algorithms.get(kind as usize).ok_or(argon2::Error::AlgorithmInvalid)?;
        let mut params = ParamsBuilder::new();
        params.m_cost(memory).t_cost(passes).p_cost(lanes).output_len(length as usize);
        let params = params.data(AssociatedData::new(&data)?).build()?;
        let hasher = Argon2::new_with_secret(&secret, algorithm, Version::try_from(version)?, params)?;
        let mut hash = Vec::new();
        hash.try_reserve_exact(length as usize).map_err(|_| argon2::Error::OutOfMemory)?;
        hash.resize(length as usize, 0);
        hasher.hash_password_into(&password, &salt, &mut hash).map(|()| Bytes(hash))
    };
    hash().map_err(|error| Exception::throw_message(&ctx, &format!("argon2: {error}")))
}
