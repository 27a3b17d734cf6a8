//! The schedule of a timer: a cron expression in any form that Fission accepts, in any time zone.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{SignedDuration, Timestamp};
use jiff_zones::tz::TimeZone;

use crate::error::{Error, Result};

const MAX_CRON_BYTES: usize = 500;

pub struct Schedule {
    rule: Rule,
    zone: TimeZone,
}

enum Rule {
    Cron(Box<Cron>),
    /// A fixed period. It is counted from the anchor, a Unix time, so that every router computes the same ticks.
    Every {
        seconds: i64,
        anchor: i64,
    },
}

impl Schedule {
    /// Parses a schedule. The time zone comes from `zone` or from a `TZ=` prefix in `cron`, and defaults to UTC.
    pub fn parse(cron: &str, zone: &str, anchor: Timestamp) -> Result<Self> {
        if cron.len() > MAX_CRON_BYTES {
            return Err(Error::invalid(format_args!("cron may have at most {MAX_CRON_BYTES} bytes")));
        }
        let prefixed = ["TZ=", "CRON_TZ="].iter().find_map(|prefix| cron.trim().strip_prefix(prefix)?.split_once(' '));
        let (zone, expression) = match prefixed {
            Some((own, _)) if !zone.is_empty() && own != zone => {
                return Err(Error::invalid("cron and timeZone (--timezone) name different zones; keep one"));
            }
            Some(prefixed) => prefixed,
            None => (zone, cron),
        };
        let zone = match zone {
            "" => TimeZone::UTC,
            name => TimeZone::get(name).map_err(|_| {
                Error::invalid(format_args!("{name:?} is not a time zone; name one such as Europe/Paris"))
            })?,
        };
        let rule = Rule::parse(expression.trim(), anchor).map_err(|cause| {
            Error::invalid(format_args!(
                "cron {cron:?}: {cause}; write five fields such as '*/5 * * * *', six with seconds first, @hourly or '@every 90s'"
            ))
        })?;
        Ok(Self { rule, zone })
    }

    /// Returns the first tick after `time`.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        let second = match &self.rule {
            Rule::Every { seconds, anchor } => {
                anchor.checked_add(((time.as_second() - anchor).div_euclid(*seconds) + 1).checked_mul(*seconds)?)?
            }
            Rule::Cron(cron) => cron.find_next_occurrence(&self.zoned(time)?, false).ok()?.timestamp().as_second(),
        };
        Timestamp::from_second(second).ok()
    }

    /// Formats a time in the schedule's time zone.
    pub fn show(&self, time: Timestamp) -> String {
        self.zoned(time).map(|zoned| zoned.strftime("%a %F %T %Z").to_string()).unwrap_or_default()
    }

    fn zoned(&self, time: Timestamp) -> Option<jiff_zones::ZonedDateTime> {
        Some(jiff_zones::ZonedDateTime::new(
            jiff_zones::Timestamp::from_second(time.as_second()).ok()?,
            self.zone.clone(),
        ))
    }
}

impl Rule {
    fn parse(expression: &str, anchor: Timestamp) -> Result<Self, String> {
        if let Some(period) = expression.strip_prefix("@every ") {
            let seconds = period.trim().parse().ok().as_ref().map(SignedDuration::as_secs);
            let seconds = seconds.filter(|seconds| *seconds > 0).ok_or("the period must be a second or more")?;
            return Ok(Self::Every { seconds, anchor: anchor.as_second() });
        }
        if !expression.is_ascii() {
            return Err("the expression has a character that is not ASCII".into());
        }
        let parser =
            CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed).sloppy_ranges(true).build();
        let cron = parser.parse(if expression == "@midnight" { "@daily" } else { expression });
        cron.map(|cron| Self::Cron(cron.into())).map_err(|error| error.to_string().trim_end_matches('.').into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(cron: &str, zone: &str, from: &str) -> Vec<String> {
        let from = from.parse().unwrap();
        let schedule = Schedule::parse(cron, zone, from).unwrap();
        let ticks = std::iter::successors(schedule.after(from), |last| schedule.after(*last));
        ticks.take(2).map(|tick| tick.strftime("%m-%d %T").to_string()).collect()
    }

    #[test]
    fn fissions_forms_tick_when_they_do_there() {
        for (cron, expected) in [
            ("*/20 * * * *", ["01-01 10:20:00", "01-01 10:40:00"]),
            ("0 30 * * * *", ["01-01 10:30:00", "01-01 11:30:00"]),
            ("5/30 * * * * ?", ["01-01 10:00:05", "01-01 10:00:35"]),
            ("0 0 3 * mon", ["01-03 00:00:00", "01-04 00:00:00"]),
            ("@hourly", ["01-01 11:00:00", "01-01 12:00:00"]),
            ("@midnight", ["01-02 00:00:00", "01-03 00:00:00"]),
            ("@every 1h30m", ["01-01 11:30:00", "01-01 13:00:00"]),
            ("CRON_TZ=Asia/Tokyo 0 9 * * *", ["01-02 00:00:00", "01-03 00:00:00"]),
        ] {
            assert_eq!(ticks(cron, "", "2027-01-01T10:00:00Z"), expected, "{cron}");
        }
    }

    #[test]
    fn a_daily_tick_comes_once_on_the_days_that_clocks_change() {
        assert_eq!(ticks("30 2 * * *", "Europe/Paris", "2027-03-27T12:00:00Z"), ["03-28 01:00:00", "03-29 00:30:00"]);
        assert_eq!(ticks("30 2 * * *", "Europe/Paris", "2027-10-30T12:00:00Z"), ["10-31 00:30:00", "11-01 01:30:00"]);
    }

    #[test]
    fn no_expression_panics() {
        let mut random = fastrand::Rng::with_seed(8);
        let pieces =
            ["*", "/", "-", ",", "0", "7", "31", "255", "99999", "L", "W", "#", "?", "+", "MON", "@every ", "é"];
        for _ in 0..3000 {
            let mut field = || match random.bool() {
                true => "*".to_owned(),
                false => (0..random.usize(1..4)).filter_map(|_| random.choice(pieces)).collect(),
            };
            let cron = [(); 5].map(|()| field()).join(" ");
            if let Ok(schedule) = Schedule::parse(&cron, "", Timestamp::UNIX_EPOCH) {
                assert!(
                    schedule.after(Timestamp::UNIX_EPOCH).is_none_or(|tick| tick > Timestamp::UNIX_EPOCH),
                    "{cron}"
                );
            }
        }
    }
}
