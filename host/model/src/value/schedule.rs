//! The schedule of a timer: a cron expression in any form that Fission accepts, in any time zone.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{SignedDuration, Timestamp};
use jiff_zones::tz::TimeZone;

use crate::{
    error::{Error, Result},
    value::period::go_duration,
};

const MAX_CRON_BYTES: usize = 500;
/// No field has more values than this, so every longer step selects only the first.
const LONGEST_STEP: u64 = 60;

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
            let period = go_duration(period.trim()).or_else(|| period.trim().parse().ok());
            let seconds = period.as_ref().map(SignedDuration::as_secs);
            let seconds = seconds.filter(|seconds| *seconds > 0).ok_or("the period must be a second or more")?;
            return Ok(Self::Every { seconds, anchor: anchor.as_second() });
        }
        let fields: Vec<_> = expression.split_whitespace().collect();
        let fields = fields.iter().enumerate().map(|(index, field)| for_croner(field, index + 1 == fields.len()));
        let expression = fields.collect::<Vec<_>>().join(" ");
        if !expression.is_ascii() {
            return Err("the expression has a character that is not ASCII".into());
        }
        let parser =
            CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed).sloppy_ranges(true).build();
        let cron = parser.parse(if expression == "@midnight" { "@daily" } else { expression.as_str() });
        cron.map(|cron| Self::Cron(cron.into())).map_err(|error| error.to_string().trim_end_matches('.').into())
    }
}

/// Rewrites a field so that croner reads it as Fission's parser, robfig/cron 3, does. Croner's own additions, such as
/// `L` and `5#2`, pass through.
fn for_croner(field: &str, is_weekday: bool) -> String {
    let mut items: Vec<_> =
        field.split(',').filter(|item| !item.is_empty()).map(|item| item_for_croner(item, is_weekday)).collect();
    // A `*` anywhere in a day's list leaves the choice to the other day field, but croner looks only at the first item.
    items.sort_by_key(|item| item != "*");
    // An empty field would shift the others, so croner gets the commas, and refuses them.
    if items.is_empty() { field.into() } else { items.join(",") }
}

fn item_for_croner(item: &str, is_weekday: bool) -> String {
    let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
    let range = if matches!(range.split('-').next(), Some("*" | "?")) { "*" } else { range };
    let is_name = range.ends_with(char::is_alphabetic) && !range.contains('-');
    match step.map(|step| step.parse::<u64>().map(|step| step.min(LONGEST_STEP))) {
        None => range.into(),
        Some(Ok(1)) if range == "*" => range.into(),
        // An open range ends on Saturday. Croner would go on to 7, which is Sunday again.
        Some(Ok(step)) if is_weekday && range.parse::<u8>().map_or(is_name, |day| day < 7) => {
            format!("{range}-6/{step}")
        }
        Some(Ok(step)) => format!("{range}/{step}"),
        Some(Err(_)) => item.into(),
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

    /// The expected ticks are those of robfig/cron 3.0.1.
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
            ("0 0 */1 * mon", ["01-04 00:00:00", "01-11 00:00:00"]),
            ("0 0 1 * */1", ["02-01 00:00:00", "03-01 00:00:00"]),
            ("0 0 ?/1 * mon", ["01-04 00:00:00", "01-11 00:00:00"]),
            ("0 0 5,* * mon", ["01-04 00:00:00", "01-11 00:00:00"]),
            ("0 0 1 * 3,?", ["02-01 00:00:00", "03-01 00:00:00"]),
            ("0 0 */2 * mon", ["01-03 00:00:00", "01-04 00:00:00"]),
            ("0 0 1-31 * mon", ["01-02 00:00:00", "01-03 00:00:00"]),
            ("0 0 1/1 * mon", ["01-02 00:00:00", "01-03 00:00:00"]),
            ("0 0 * * 1/2", ["01-04 00:00:00", "01-06 00:00:00"]),
            ("0 0 * * Mon/3", ["01-04 00:00:00", "01-07 00:00:00"]),
            ("0 0 * * 5/1", ["01-02 00:00:00", "01-08 00:00:00"]),
            ("0 0 * * */3", ["01-02 00:00:00", "01-03 00:00:00"]),
            ("? ? ? ? ?", ["01-01 10:01:00", "01-01 10:02:00"]),
            ("?/20 ? * * *", ["01-01 10:20:00", "01-01 10:40:00"]),
            ("0 0 1 feb/5 ?", ["02-01 00:00:00", "07-01 00:00:00"]),
            (",5,,10, * * * *", ["01-01 10:05:00", "01-01 10:10:00"]),
            ("*/99999 * * * *", ["01-01 11:00:00", "01-01 12:00:00"]),
            ("*-5 * * * *", ["01-01 10:01:00", "01-01 10:02:00"]),
            ("0\u{a0}12 * * *", ["01-01 12:00:00", "01-02 12:00:00"]),
            ("@annually", ["01-01 00:00:00", "01-01 00:00:00"]),
            ("@every 30m1h", ["01-01 11:30:00", "01-01 13:00:00"]),
            ("@every 1m1m", ["01-01 10:02:00", "01-01 10:04:00"]),
            ("@every 1.1h30s", ["01-01 11:06:30", "01-01 12:13:00"]),
            ("@every +.5m", ["01-01 10:00:30", "01-01 10:01:00"]),
            ("@every 1500ms2500000µs", ["01-01 10:00:04", "01-01 10:00:08"]),
            ("@every 2.9s", ["01-01 10:00:02", "01-01 10:00:04"]),
        ] {
            assert_eq!(ticks(cron, "", "2027-01-01T10:00:00Z"), expected, "{cron}");
        }
    }

    #[test]
    fn forms_that_fission_lacks_are_accepted_too() {
        for (cron, expected) in [
            ("0 0 L * *", ["01-31 00:00:00", "02-28 00:00:00"]),
            ("0 0 * * 7/2", ["01-03 00:00:00", "01-10 00:00:00"]),
            ("0 0 * * sat-sun", ["01-02 00:00:00", "01-03 00:00:00"]),
            ("0 0 * * 5#2", ["01-08 00:00:00", "02-12 00:00:00"]),
            ("0 0 1 * +mon", ["02-01 00:00:00", "03-01 00:00:00"]),
            ("/20 * * * *", ["01-01 10:20:00", "01-01 10:40:00"]),
            ("@every 1 hour 30 minutes", ["01-01 11:30:00", "01-01 13:00:00"]),
        ] {
            assert_eq!(ticks(cron, "", "2027-01-01T10:00:00Z"), expected, "{cron}");
        }
    }

    #[test]
    fn mistakes_are_refused() {
        for cron in [", * * * * *", "*,60 * * * *", "*/0 * * * *", "0 0 * * 8/2", "@every 5", "@every -1h", "@every .s"]
        {
            assert!(Schedule::parse(cron, "", Timestamp::UNIX_EPOCH).is_err(), "{cron}");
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
