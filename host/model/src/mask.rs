//! Keeping a function's secrets out of what it prints. This stops slips, not a function that encodes them.

use aho_corasick::{AhoCorasick, MatchKind};

use crate::{Error, Failure, Result};

/// Masking anything shorter would garble a log, and give the value away by where it did.
const SHORTEST_BYTES: usize = 4;
const REPLACEMENT: &str = "***";

#[derive(Default)]
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    /// Each line of a value is masked, since logs are kept by the line.
    pub fn of<'a>(values: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let texts: Vec<_> = values.map(String::from_utf8_lossy).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let patterns = lines.filter(|line| line.len() >= SHORTEST_BYTES);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        Ok(Self(Some(finder.map_err(Error::internal)?)))
    }

    pub fn apply(&self, text: &mut String) {
        let Some(finder) = self.0.as_ref().filter(|finder| finder.is_match(text.as_str())) else { return };
        let mut masked = String::new();
        finder.replace_all_with(text, &mut masked, |_, _, masked| {
            masked.push_str(REPLACEMENT);
            true
        });
        *text = masked;
    }
}

impl Failure {
    /// All that may hold the function's own words.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let diagnostics =
            self.diagnostics.iter_mut().flat_map(|diagnostic| [&mut diagnostic.message, &mut diagnostic.file]);
        [&mut self.message, &mut self.log].into_iter().chain(diagnostics)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_every_value_is_masked_unless_it_is_very_short() {
        let mask = Mask::of([&b"hunter2\n"[..], b"hunter22", b"first line\r\n  second", b"on"].into_iter()).unwrap();
        let mut text = "hunter22, hunter2 and second on".to_owned();
        mask.apply(&mut text);
        assert_eq!(text, "***, *** and *** on");
    }
}
