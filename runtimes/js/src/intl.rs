//! The host's part of `Intl`, and its time zones.

use rquickjs::{Ctx, Exception, Function, Result, convert::List};
use scission_runtime_sdk::{intl, zones};

use crate::values::Text;

/// The fields of `intl::Date`, in their order.
type DateFields = List<(String, i32, i32, String, u8, u8)>;

fn refused(ctx: &Ctx<'_>) -> impl FnOnce(String) -> rquickjs::Error {
    move |why| Exception::throw_range(ctx, &why)
}

pub fn transform_locale(Text(tag): Text, how: String) -> Option<String> {
    let how = match how.as_str() {
        "maximize" => intl::LocaleForm::Maximal,
        "minimize" => intl::LocaleForm::Minimal,
        _ => intl::LocaleForm::Canonical,
    };
    intl::transform_locale(&tag, how)
}

pub fn collator<'js>(
    ctx: Ctx<'js>,
    locale: String,
    strength: u8,
    has_case_level: bool,
    ignores_punctuation: Option<bool>,
) -> Result<Function<'js>> {
    let collation = intl::Collation { locale, strength, has_case_level, ignores_punctuation };
    Function::new(ctx, move |ctx: Ctx<'js>, Text(one): Text, Text(other): Text| {
        intl::compare(&collation, &one, &other).map_err(refused(&ctx))
    })
}

pub fn segment(ctx: Ctx<'_>, locale: String, Text(text): Text, granularity: String) -> Result<Vec<u32>> {
    let granularity = match granularity.as_str() {
        "word" => intl::Granularity::Word,
        "sentence" => intl::Granularity::Sentence,
        _ => intl::Granularity::Grapheme,
    };
    let segments = intl::split(&locale, &text, granularity).map_err(refused(&ctx))?;
    let (mut start, mut units) = (0, 0);
    let ends = segments.into_iter().map(|intl::Segment { end, is_word }| {
        units += text[start..end as usize].encode_utf16().count() as u32;
        start = end as usize;
        units * 2 + u32::from(is_word)
    });
    Ok(ends.collect())
}

pub fn change_case(ctx: Ctx<'_>, locale: String, Text(text): Text, is_upper: bool) -> Result<String> {
    intl::change_case(&locale, &text, is_upper).map_err(refused(&ctx))
}

pub fn calendar_date(calendar: String, days: i32) -> Option<DateFields> {
    let intl::Date { era, year, related_year, month_code, month, day } = intl::date_in(&calendar, days)?;
    Some(List((era, year, related_year, month_code, month, day)))
}

pub fn zone_offset(Text(zone): Text, seconds: f64) -> Option<List<(i32, bool)>> {
    zones::offset_at(&zone, seconds.floor() as i64).map(|offset| List((offset.seconds, offset.is_daylight_saving)))
}
