//! Replacements in a text. They keep every line where it was, so that positions stay meaningful.

use oxc::span::Span;
use scission_js_modules::Mapping;

use crate::problem::Lines;

#[derive(Default)]
pub struct Edits(Vec<(Span, String)>);

impl Edits {
    /// The spans must not overlap. Insertions at one position are made in the order of their calls.
    pub fn replace(&mut self, start: u32, end: u32, text: impl Into<String>) {
        self.0.push((Span::new(start, end), text.into()));
    }

    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.replace(at, at, text);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the edited text, and moves the mappings' generated positions with it.
    pub fn apply(mut self, text: &str, mappings: &mut [Mapping]) -> String {
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut edited, mut copied, mut shifts) = (String::new(), 0, vec![(0, 0)]);
        for (span, replacement) in &self.0 {
            edited += &text[copied..span.start as usize];
            edited += replacement;
            edited.extend(span.source_text(text).matches('\n'));
            copied = span.end as usize;
            shifts.push((copied, edited.len()));
        }
        edited += &text[copied..];
        let (before, after) = (Lines::new(text), Lines::new(&edited));
        for (generated, _) in mappings.iter_mut() {
            let offset = before.offset(*generated);
            let next = shifts.partition_point(|(old, _)| *old <= offset);
            let (old, new) = shifts[next - 1];
            // A position inside a replaced span stays before the text that follows it.
            let limit = shifts.get(next).map_or(usize::MAX, |(_, new)| *new);
            *generated = after.place((new + offset - old).min(limit));
        }
        edited
    }
}

/// A string as a JavaScript literal.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
