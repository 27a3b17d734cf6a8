//! Random numbers, which the instances of one snapshot must not have in common.

use std::cell::{Cell, RefCell};

use fastrand::Rng;
use rquickjs::Ctx;

use crate::values::Bytes;

/// The most random bytes that the host returns from one call.
const RANDOM_BYTES_AT_ONCE: usize = 1 << 20;
/// More than the frames of the library that can lie between a caller and `secure_bytes`.
const SEARCHED_FRAMES: isize = 32;

thread_local! {
    static GENERATOR: RefCell<Option<Rng>> = const { RefCell::new(None) };
    static IS_LOADING: Cell<bool> = const { Cell::new(false) };
    static FIRST_DEPENDENCY: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Replaces `Math.random`, because QuickJS's own generator cannot be reseeded.
pub fn next() -> f64 {
    let seeded = || Rng::with_seed(wasip2::random::random::get_random_u64());
    GENERATOR.with_borrow_mut(|generator| generator.get_or_insert_with(seeded).f64())
}

pub fn forget_seed() {
    GENERATOR.take();
}

/// Records that the calling code gets secret randomness, for `drawn_by_dependency`.
pub fn note_draw(ctx: &Ctx<'_>) {
    if IS_LOADING.get() && drawn_by_dependency().is_none() {
        FIRST_DEPENDENCY.set(calling_dependency(ctx));
    }
}

pub fn secure_bytes(ctx: Ctx<'_>, length: usize) -> Bytes {
    note_draw(&ctx);
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        bytes.extend(wasip2::random::random::get_random_bytes((length - bytes.len()).min(RANDOM_BYTES_AT_ONCE) as u64));
    }
    Bytes(bytes)
}

/// Runs the function's loading, and notes whether a dependency draws secure bytes meanwhile.
pub fn watch_draws<T>(load: impl FnOnce() -> T) -> T {
    IS_LOADING.set(true);
    let result = load();
    IS_LOADING.set(false);
    result
}

/// Returns the first package that drew secure bytes during loading. It may have kept them, to make ids from later.
pub fn drawn_by_dependency() -> Option<String> {
    FIRST_DEPENDENCY.with_borrow(Clone::clone)
}

/// Returns the package whose code is calling, unless the caller is one of the function's own files.
fn calling_dependency(ctx: &Ctx<'_>) -> Option<String> {
    // The library's frames have no file.
    let file = (0..SEARCHED_FRAMES).find_map(|level| ctx.script_or_module_name(level))?.to_string().ok()?;
    let (_, inside) = file.rsplit_once("node_modules/")?;
    Some(inside.split('/').take(if inside.starts_with('@') { 2 } else { 1 }).collect::<Vec<_>>().join("/"))
}
