//! The time zone that `Date` uses. The engine asks for its offsets through `engine/local-time.sed`.
#![allow(unsafe_code, reason = "a function that QuickJS calls")]

use std::cell::RefCell;

use scission_runtime_sdk::zones;

const DAY_SECONDS: i64 = 24 * 60 * 60;

thread_local! {
    /// The value of `TZ`. It is read on first use, because a spare instance has no variables yet.
    static ZONE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Follows an assignment to `process.env.TZ`.
pub fn set_zone(value: Option<String>) {
    ZONE.set(Some(value.unwrap_or_default()));
}

fn with_zone<T>(act: impl FnOnce(&str) -> T) -> T {
    ZONE.with_borrow_mut(|zone| act(zone.get_or_insert_with(|| std::env::var("TZ").unwrap_or_default())))
}

pub fn zone() -> String {
    with_zone(|zone| zone.into())
}

/// Returns the seconds east of UTC at a time in milliseconds, which is either UTC or what the zone's clocks show.
#[unsafe(no_mangle)]
extern "C" fn scission_utc_offset(time: i64, is_local: bool) -> i32 {
    with_zone(|zone| {
        if zone.is_empty() {
            return 0;
        }
        // As in Node, an unknown zone is UTC.
        let offset_at = |seconds| zones::offset_at(zone, seconds).map_or(0, |offset| offset.seconds);
        let seconds = time.div_euclid(1000);
        if !is_local {
            return offset_at(seconds);
        }
        // ECMAScript reads a time that the clocks skip, or show twice, with the offset from before the change.
        let (before, after) = (offset_at(seconds - DAY_SECONDS), offset_at(seconds + DAY_SECONDS));
        let fits = |offset: i32| offset_at(seconds - i64::from(offset)) == offset;
        if before != after && !fits(before) && fits(after) { after } else { before }
    })
}
