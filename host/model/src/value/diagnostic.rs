//! The errors and warnings that a builder or loader reports about a user's code.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::truncate;

/// Diagnostics are stored in a resource's status, which must stay small.
const MAX_DIAGNOSTICS: usize = 20;
const MAX_MESSAGE_BYTES: usize = 2000;
const MAX_FILE_BYTES: usize = 300;
/// How many characters of a long source line are shown on each side of the column.
const CONTEXT_CHARACTERS: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Error,
    Warning,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The file's path, relative to the package. It is empty when the problem has no location.
    pub file: String,
    /// The line number, counted from 1, or 0 when unknown.
    pub line: u32,
    /// The column in characters, counted from 1, or 0 when unknown.
    pub column: u32,
    /// The source line, or the part of it around the column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_line: Option<String>,
    /// How many characters of the line come before `sourceLine`.
    pub source_offset: u32,
}

impl Diagnostic {
    /// Adds a guest's diagnostic to a list, truncating long text. If the list is full, an error replaces the last
    /// warning, and anything else is dropped.
    pub fn add_to(mut self, list: &mut Vec<Self>) {
        truncate(&mut self.message, MAX_MESSAGE_BYTES);
        truncate(&mut self.file, MAX_FILE_BYTES);
        if list.len() == MAX_DIAGNOSTICS {
            let warning = list.iter().rposition(|other| other.severity == Severity::Warning);
            let Some(index) = warning.filter(|_| self.severity == Severity::Error) else { return };
            list.remove(index);
        }
        list.push(self);
    }

    /// Returns the location and the first line of the message.
    pub fn headline(&self) -> String {
        format!("{}{}", self.place(), self.message.lines().next().unwrap_or_default())
    }

    fn place(&self) -> String {
        let Self { file, line, column, .. } = self;
        match (file.is_empty(), line, column) {
            (true, ..) => String::new(),
            (_, 0, _) => format!("{file}: "),
            (_, _, 0) => format!("{file}:{line}: "),
            _ => format!("{file}:{line}:{column}: "),
        }
    }

    /// Fills in `source_line` from the text of the file.
    pub fn quote(&mut self, source: &str) {
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let Some(line) = (self.line as usize).checked_sub(1).and_then(|index| source.split('\n').nth(index)) else {
            return;
        };
        let skipped = (self.column as usize).saturating_sub(CONTEXT_CHARACTERS);
        self.source_offset = skipped as u32;
        self.source_line = Some(line.trim_end().chars().skip(skipped).take(2 * CONTEXT_CHARACTERS).collect());
    }
}

/// Writes `file:line:column: error: message`, the source line, a caret, then the rest of the message.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, .. } = self;
        let mut lines = self.message.lines();
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{}{severity}: {}", self.place(), lines.next().unwrap_or_default())?;
        if let Some(source) = &self.source_line {
            write!(f, "\n{line:>5} | {source}")?;
            if let Some(before) = column.saturating_sub(self.source_offset).checked_sub(1) {
                let indent: String = source.chars().take(before as usize).flat_map(blank_of_same_width).collect();
                write!(f, "\n      | {indent}^")?;
            }
        }
        lines.try_for_each(|line| write!(f, "\n{line}"))
    }
}

fn blank_of_same_width(character: char) -> impl Iterator<Item = char> {
    let (blank, width) = match character {
        '\t' => ('\t', 1),
        other => (' ', unicode_width::UnicodeWidthChar::width(other).unwrap_or(1)),
    };
    std::iter::repeat_n(blank, width)
}

/// Why a user's code did not build or load.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
    /// What the guest printed.
    pub log: String,
}

impl Failure {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: u32, column: u32, source: &str) -> String {
        let mut diagnostic =
            Diagnostic { file: "a.x".into(), line, column, message: "bad".into(), ..Diagnostic::default() };
        diagnostic.quote(source);
        diagnostic.to_string()
    }

    #[test]
    fn the_caret_sits_under_the_column() {
        assert_eq!(at(2, 4, "\u{feff}one\r\n\t日 x\r\n"), "a.x:2:4: error: bad\n    2 | \t日 x\n      | \t   ^");
    }

    #[test]
    fn a_long_line_is_cut_around_the_column() {
        let text = at(1, 5001, &format!("{}X{}", "a".repeat(5000), "b".repeat(5000)));
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[1].find('X'), lines[2].find('^'));
        assert!(text.len() < 400);
    }

    #[test]
    fn a_place_outside_the_file_has_no_quote() {
        assert_eq!(at(9, 1, "one"), "a.x:9:1: error: bad");
    }
}
