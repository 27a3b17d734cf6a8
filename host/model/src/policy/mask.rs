//! Masks a function's secrets in its output. This prevents accidental leaks, but not those of a function that encodes
//! the secrets first.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::{
    error::{Error, Result},
    value::diagnostic::Failure,
};

/// Shorter values are not masked: that would garble the log, and the masked positions would reveal the value.
const SHORTEST_BYTES: usize = 4;
const REPLACEMENT: &str = "***";
const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Default)]
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    /// Builds a mask for the values. Each line of a value is masked separately, because logs are stored line by line.
    /// A line is also masked without its invisible edges, which a function is likely to trim.
    pub fn of<'a>(values: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let texts: Vec<_> = values.flat_map(readings).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let visible = texts.iter().flat_map(|text| text.split(LINE_ENDS)).map(|line| line.trim_matches(is_invisible));
        let patterns: BTreeSet<_> = lines.chain(visible).filter(|line| line.len() >= SHORTEST_BYTES).collect();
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

/// Returns the texts that a function may read the value as: UTF-8, and UTF-16 or UTF-32 if it looks like those.
fn readings(value: &[u8]) -> Vec<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks::<2>().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let mut texts = vec![String::from_utf8_lossy(value).into_owned()];
    match value {
        [0xff, 0xfe, ..] | [_, 0, ..] => texts.push(utf16(value, u16::from_le_bytes)),
        [0xfe, 0xff, ..] | [0, ..] => texts.push(utf16(value, u16::from_be_bytes)),
        _ => {}
    }
    // Without its zero bytes, ASCII in any wide encoding is plain text.
    if value.iter().filter(|byte| **byte == 0).count() > value.len() / 4 {
        texts.push(texts[0].replace('\0', ""));
    }
    texts
}

/// Covers spaces, controls, byte order marks, zero-width and direction marks, and the stand-in for invalid UTF-8.
fn is_invisible(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}' | '\u{fffd}')
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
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

    #[test]
    fn a_value_is_masked_however_an_editor_saved_it() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        let utf32 = "\u{feff}hunter2\n".chars().flat_map(|character| u32::from(character).to_le_bytes()).collect();
        for (saved, printed) in [
            (Vec::from("\u{feff}hunter2\r\n"), "hunter2"),
            (Vec::from("\u{feff}hunter2\r\n"), "\u{feff}hunter2"),
            (Vec::from("\u{200b}\u{a0}hunter2\u{200e}\0\u{1a}"), "hunter2"),
            (Vec::from("first\rhunter2\r"), "hunter2"),
            (utf16("\u{feff}hünter2\r\n", u16::to_le_bytes), "hünter2"),
            (utf16("\u{feff}пароль\r\n", u16::to_be_bytes), "пароль"),
            (utf16("hünter2", u16::to_le_bytes), "hünter2"),
            (utf16("\u{feff}hunter2\r\n", u16::to_le_bytes), "h\0u\0n\0t\0e\0r\x002"),
            (utf32, "hunter2"),
        ] {
            let mut text = format!("<{printed}>");
            Mask::of([&saved[..]].into_iter()).unwrap().apply(&mut text);
            assert_eq!(text, "<***>", "{saved:?}");
        }
    }
}
