//! Masks a function's secrets in its output. This prevents accidental leaks, but not those of a function that encodes
//! the secrets first.

use aho_corasick::{AhoCorasick, MatchKind};

use crate::{
    error::{Error, Result},
    value::diagnostic::Failure,
};

/// Shorter values are not masked: that would garble the log, and the masked positions would reveal the value.
const SHORTEST_BYTES: usize = 4;
const REPLACEMENT: &str = "***";

#[derive(Default)]
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    /// Builds a mask for the values. Each line of a value is masked separately, because logs are stored line by line.
    pub fn of<'a>(values: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let texts: Vec<_> = values.map(String::from_utf8_lossy).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let patterns = lines.filter(|line| line.len() >= SHORTEST_BYTES);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        Ok(Self(Some(finder.map_err(Error::wrap_internal)?)))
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
    /// Returns the texts that may include the function's output, so that the caller can mask them.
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
