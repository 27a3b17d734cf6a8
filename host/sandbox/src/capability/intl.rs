//! `scission:runtime/intl`: collation, segmentation, case and calendars, by ICU4X.

use icu_calendar::{AnyCalendar, AnyCalendarKind, Date, types::RataDie};
use icu_casemap::CaseMapper;
use icu_collator::{
    Collator, CollatorBorrowed,
    options::{AlternateHandling, CaseLevel, CollatorOptions, Strength},
};
use icu_locale::{Locale, LocaleCanonicalizer, LocaleExpander};
use icu_segmenter::{
    GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter,
    options::{SentenceBreakOptions, WordBreakOptions},
};
use wasmtime::component::Linker;

use self::scission::runtime::intl as wit;
use super::{Capability, Context, Has, Obstacle, View, ViewOf};

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    interfaces: "import scission:runtime/intl@1.0.0;",
    imports: {
        "scission:runtime/intl.compare": async | trappable,
        "scission:runtime/intl.split": async | trappable,
        "scission:runtime/intl.change-case": async | trappable,
    },
    additional_derives: [PartialEq],
});

/// The segments of such a text take up to eight times its size, which no limit counts.
const MAX_TEXT_BYTES: usize = 4 << 20;
/// Splitting this much by a dictionary takes about a time slice.
const QUICK_TEXT_BYTES: usize = 8 << 10;
const MAX_TAG_BYTES: usize = 1 << 10;
/// 1970-01-01, in days since the start of year 1.
const UNIX_EPOCH: i64 = 719_163;
/// The range of ECMAScript's dates, and a day for a time zone's offset.
const MAX_DAYS: u32 = 100_000_001;

/// The outer error ends the guest, and the inner one is the guest's to handle.
type Answer<T> = wasmtime::Result<Result<T, String>>;

pub struct Intl {
    /// A sort makes many comparisons with one collation.
    last: Option<Box<(wit::Collation, CollatorBorrowed<'static>)>>,
}

impl Capability for Intl {
    type Grant = ();

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new((): &(), _: &mut Context<'_>) -> Self {
        Self { last: None }
    }

    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

impl View<'_, Intl> {
    /// Runs work on a text of this length, on a thread of its own if that is long.
    async fn run<T: Send + 'static>(
        &mut self,
        length: usize,
        work: impl FnOnce() -> Result<T, String> + Send + 'static,
    ) -> Answer<T> {
        if length > MAX_TEXT_BYTES {
            return Ok(Err(format!("the text is longer than {} MiB; pass it in parts", MAX_TEXT_BYTES >> 20)));
        }
        Ok(if length > QUICK_TEXT_BYTES { self.core.slow_work.run(|_| work()).await? } else { work() })
    }
}

impl wit::Host for View<'_, Intl> {
    fn transform_locale(&mut self, tag: String, form: wit::LocaleForm) -> Option<String> {
        let mut locale = parse(&tag).ok()?;
        LocaleCanonicalizer::new_extended().canonicalize(&mut locale);
        match form {
            wit::LocaleForm::Canonical => {}
            wit::LocaleForm::Maximal => _ = LocaleExpander::new_extended().maximize(&mut locale.id),
            wit::LocaleForm::Minimal => _ = LocaleExpander::new_extended().minimize(&mut locale.id),
        }
        Some(locale.to_string())
    }

    async fn compare(&mut self, collation: wit::Collation, one: String, other: String) -> Answer<i8> {
        let length = one.len().max(other.len());
        if length > QUICK_TEXT_BYTES {
            return self.run(length, move || Ok(collator(&collation)?.compare(&one, &other) as i8)).await;
        }
        let kept = match self.state.last.take().filter(|last| last.0 == collation) {
            Some(last) => Ok(last),
            None => collator(&collation).map(|collator| Box::new((collation, collator))),
        };
        Ok(kept.map(|kept| self.state.last.insert(kept).1.compare(&one, &other) as i8))
    }

    async fn split(
        &mut self,
        locale: String,
        text: String,
        granularity: wit::Granularity,
    ) -> Answer<Vec<wit::Segment>> {
        self.run(text.len(), move || split(&parse(&locale)?, &text, granularity)).await
    }

    async fn change_case(&mut self, locale: String, text: String, to_upper: bool) -> Answer<String> {
        self.run(text.len(), move || {
            let (mapper, language) = (CaseMapper::new(), parse(&locale)?.id);
            let changed = match to_upper {
                true => mapper.uppercase_to_string(&text, &language),
                false => mapper.lowercase_to_string(&text, &language),
            };
            Ok(changed.into_owned())
        })
        .await
    }

    fn date_in(&mut self, calendar: String, days: i32) -> Option<wit::Date> {
        let kind = calendar_named(&calendar).filter(|_| days.unsigned_abs() <= MAX_DAYS)?;
        let date = Date::from_rata_die(RataDie::new(UNIX_EPOCH + i64::from(days)), AnyCalendar::new(kind));
        let (year, month) = (date.year(), date.month());
        Some(wit::Date {
            era: year.era().map(|year| year.era.to_string()).unwrap_or_default(),
            year: year.cyclic().map_or(year.era_year_or_related_iso(), |year| year.year.into()),
            related_year: year.extended_year(),
            month_code: month.to_input().code().to_string(),
            month: month.ordinal,
            day: date.day_of_month().0,
        })
    }
}

fn parse(tag: &str) -> Result<Locale, String> {
    let parsed = Some(tag).filter(|tag| tag.len() <= MAX_TAG_BYTES).and_then(|tag| tag.parse().ok());
    parsed.ok_or_else(|| "the locale is not a BCP 47 tag".into())
}

fn collator(collation: &wit::Collation) -> Result<CollatorBorrowed<'static>, String> {
    let mut options = CollatorOptions::default();
    options.strength = Some(match collation.strength {
        ..=1 => Strength::Primary,
        2 => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = collation.has_case_level.then_some(CaseLevel::On);
    options.alternate_handling = (collation.ignores_punctuation)
        .map(|ignores| if ignores { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
    Collator::try_new(parse(&collation.locale)?.into(), options).map_err(|error| error.to_string())
}

fn split(locale: &Locale, text: &str, granularity: wit::Granularity) -> Result<Vec<wit::Segment>, String> {
    let segment = |end: usize, is_word| wit::Segment { end: end as u32, is_word };
    // Each segmenter first gives the start of the text.
    let segments = match granularity {
        wit::Granularity::Grapheme => {
            Ok(GraphemeClusterSegmenter::new().segment_str(text).skip(1).map(|end| segment(end, false)).collect())
        }
        wit::Granularity::Word => {
            let mut options = WordBreakOptions::default();
            options.content_locale = Some(&locale.id);
            WordSegmenter::try_new_dictionary(options).map(|segmenter| {
                let ends = segmenter.as_borrowed().segment_str(text).iter_with_word_type().skip(1);
                ends.map(|(end, kind)| segment(end, kind.is_word_like())).collect()
            })
        }
        wit::Granularity::Sentence => {
            let mut options = SentenceBreakOptions::default();
            options.content_locale = Some(&locale.id);
            SentenceSegmenter::try_new(options).map(|segmenter| {
                segmenter.as_borrowed().segment_str(text).skip(1).map(|end| segment(end, false)).collect()
            })
        }
    };
    segments.map_err(|error| error.to_string())
}

fn calendar_named(name: &str) -> Option<AnyCalendarKind> {
    Some(match name {
        "buddhist" => AnyCalendarKind::Buddhist,
        "chinese" => AnyCalendarKind::Chinese,
        "coptic" => AnyCalendarKind::Coptic,
        "dangi" => AnyCalendarKind::Dangi,
        "ethioaa" => AnyCalendarKind::EthiopianAmeteAlem,
        "ethiopic" => AnyCalendarKind::Ethiopian,
        "gregory" => AnyCalendarKind::Gregorian,
        "hebrew" => AnyCalendarKind::Hebrew,
        "indian" => AnyCalendarKind::Indian,
        "islamic-civil" => AnyCalendarKind::HijriTabularTypeIIFriday,
        "islamic-tbla" => AnyCalendarKind::HijriTabularTypeIIThursday,
        "islamic-umalqura" => AnyCalendarKind::HijriUmmAlQura,
        "iso8601" => AnyCalendarKind::Iso,
        "japanese" => AnyCalendarKind::Japanese,
        "persian" => AnyCalendarKind::Persian,
        "roc" => AnyCalendarKind::Roc,
        _ => return None,
    })
}
