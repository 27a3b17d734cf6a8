//! What is wrong with the source, and where.

use std::io;

use scission_builder_sdk::{Diagnostic, Severity, report};

#[derive(Debug, Default)]
pub struct Problem {
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Default)]
pub struct Problems(pub Vec<Problem>);

impl Problem {
    pub fn general(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    pub fn at(file: &str, (line, column): (u32, u32), message: String) -> Self {
        Self { message, file: file.into(), line, column }
    }

    pub fn report_error(&self) {
        self.report(Severity::Error);
    }

    pub fn report_warning(&self) {
        self.report(Severity::Warning);
    }

    fn report(&self, severity: Severity) {
        let Self { message, file, line, column } = self;
        report(&Diagnostic { severity, message: message.clone(), file: file.clone(), line: *line, column: *column });
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::general(error.to_string())
    }
}

impl From<io::Error> for Problems {
    fn from(error: io::Error) -> Self {
        Problem::from(error).into()
    }
}

/// Converts byte offsets to lines and columns. Both start at 1, and columns count characters.
pub struct Lines<'s> {
    text: &'s str,
    starts: Vec<usize>,
}

impl<'s> Lines<'s> {
    pub fn new(text: &'s str) -> Self {
        Self { text, starts: std::iter::once(0).chain(text.match_indices('\n').map(|(index, _)| index + 1)).collect() }
    }

    /// The inverse of `place`, for text that is mostly ASCII.
    pub fn offset(&self, (line, column): (u32, u32)) -> usize {
        let start = self.starts.get((line as usize).saturating_sub(1)).map_or(self.text.len(), |start| *start);
        self.text.floor_char_boundary(start + (column as usize).saturating_sub(1))
    }

    pub fn place(&self, offset: usize) -> (u32, u32) {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|start| *start <= offset);
        (line as u32, self.text[self.starts[line - 1]..offset].chars().count() as u32 + 1)
    }
}
