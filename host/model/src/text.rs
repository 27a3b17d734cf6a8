//! Makes text from users safe to print, and limits its length.

use std::{borrow::Cow, fmt::Write};

/// Escapes control characters, so that text cannot send commands to a terminal. Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if is_unsafe(character) {
            let _ = write!(safe, "{}", character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

/// Cuts text to a number of bytes, and marks the cut.
pub fn truncate(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8())));
        text.push('…');
    }
}

/// Shortens a text to at most `bytes` by leaving out its middle.
pub fn head_and_tail(text: &str, bytes: usize) -> Cow<'_, str> {
    const CUT: &str = "\n[… the middle is left out …]\n";
    if text.len() <= bytes {
        return text.into();
    }
    let half = bytes.saturating_sub(CUT.len()) / 2;
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}{CUT}{}", &text[..head], &text[tail..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_spelt_out() {
        assert_eq!(printable("a\u{1b}[2J\rb\r\n\tc"), "a\\u{1b}[2J\\rb\n\tc");
    }

    #[test]
    fn cuts_fall_between_characters_and_within_bounds() {
        let text = format!("start{}end", "é".repeat(500));
        for bytes in 60..80 {
            let cut = head_and_tail(&text, bytes);
            assert!(cut.len() <= bytes && cut.starts_with("start") && cut.ends_with("end"));
        }
    }
}
