//! Token buckets for any number of callers, in bounded memory.
//!
//! A bucket is stored as the time at which it will be full again, as in the generic cell rate algorithm. A full bucket
//! is the same as none, so its place is reused. When no place is free, the bucket that lacks the fewest tokens is
//! forgotten, so a crowd of one-time callers cannot free a caller who is at the limit.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scission_model::Rate;

/// With no callers these take 32 KiB. With all 131,072 places in use they take 3 MiB.
const SHARDS: usize = 1024;
const BUCKETS_PER_SHARD: usize = 128;

pub(super) struct Buckets {
    /// Times are in nanoseconds since this one.
    start: Instant,
    shards: Box<[Mutex<Vec<Bucket>>]>,
}

struct Bucket {
    id: u64,
    full_at: u64,
    /// The time that it takes to regain one token.
    interval: u64,
}

impl Buckets {
    pub fn new() -> Self {
        Self { start: Instant::now(), shards: (0..SHARDS).map(|_| Mutex::default()).collect() }
    }

    /// Takes a token from the bucket with this id, which is a hash. The error is the time until there will be one.
    pub fn take(&self, id: u64, rate: Rate, now: Instant) -> Result<(), Duration> {
        let (now, requests) = (now.duration_since(self.start).as_nanos() as u64, u64::from(rate.requests()));
        let interval = (rate.period().as_nanos() as u64 / requests).max(1);
        let mut shard = self.shards[id as usize % SHARDS].lock();
        if let Some(bucket) = shard.iter_mut().find(|bucket| bucket.id == id) {
            let full_at = bucket.full_at.max(now) + interval;
            return match (full_at - now).saturating_sub(interval * requests) {
                0 => {
                    bucket.full_at = full_at;
                    Ok(())
                }
                wait => Err(Duration::from_nanos(wait)),
            };
        }
        let (new, has_room) = (Bucket { id, full_at: now + interval, interval }, shard.len() < BUCKETS_PER_SHARD);
        let lacking = |bucket: &Bucket| bucket.full_at.saturating_sub(now).div_ceil(bucket.interval);
        match shard.iter_mut().min_by_key(|bucket| (lacking(bucket), bucket.full_at)) {
            Some(fullest) if fullest.full_at <= now || !has_room => *fullest = new,
            _ => shard.push(new),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_one_request_in_each_interval() {
        let (buckets, rate) = (Buckets::new(), "3/m".parse().unwrap());
        let at =
            |second| buckets.take(7, rate, buckets.start + Duration::from_secs(second)).map_err(|wait| wait.as_secs());
        let seconds = [0, 0, 0, 0, 19, 20, 20, 1000, 1000, 1000, 1000];
        let expected = [Ok(()), Ok(()), Ok(()), Err(20), Err(1), Ok(()), Err(20), Ok(()), Ok(()), Ok(()), Err(20)];
        assert_eq!(seconds.map(at), expected);
    }

    #[test]
    fn a_million_callers_fit_in_bounded_memory_and_free_nobody_who_is_at_the_limit() {
        let (buckets, mut random) = (Buckets::new(), fastrand::Rng::with_seed(1));
        let (now, short, long) = (buckets.start, "2/m".parse().unwrap(), "100/d".parse().unwrap());
        assert_eq!([(); 3].map(|()| buckets.take(7, short, now).is_ok()), [true, true, false]);
        assert!((0..1_000_000).all(|_| buckets.take(random.u64(..), long, now).is_ok()));
        assert!(buckets.take(7, short, now).is_err());
        let places: usize = buckets.shards.iter().map(|shard| shard.lock().capacity()).sum();
        assert_eq!(places * size_of::<Bucket>(), 3 << 20);
    }

    #[test]
    fn callers_who_have_left_take_no_room() {
        let (buckets, rate) = (Buckets::new(), "1/s".parse().unwrap());
        for second in 0..1000 {
            assert!(buckets.take(second * SHARDS as u64, rate, buckets.start + Duration::from_secs(second)).is_ok());
        }
        assert_eq!(buckets.shards[0].lock().len(), 1);
    }
}
