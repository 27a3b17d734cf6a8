//! Collects the errors and warnings about specs, so that one run shows all of them.

use std::fmt::Display;

use anyhow::{Result, ensure};

use crate::output;

#[derive(Default)]
pub struct Report {
    warnings: Vec<String>,
    errors: Vec<String>,
}

impl Report {
    pub fn warn(&mut self, place: impl Display, message: impl Display) {
        self.warnings.push(format!("{place}: warning: {message}"));
    }

    pub fn fail(&mut self, place: impl Display, message: impl Display) {
        self.errors.push(format!("{place}: error: {message:#}"));
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Prints and clears the messages so far. If any is an error, this fails with `consequence` as its message.
    pub fn conclude(&mut self, consequence: &str) -> Result<()> {
        let Self { warnings, errors } = std::mem::take(self);
        warnings.iter().for_each(output::note);
        errors.iter().for_each(output::to_stderr);
        ensure!(errors.is_empty(), "{consequence}");
        Ok(())
    }
}
