//! The plan that `plan/main.go` writes. Go encodes an empty list as null.

use std::fmt;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Plan {
    pub downloads: Option<Vec<Download>>,
    pub warnings: Option<Vec<Problem>>,
    pub notes: Option<Vec<String>>,
    pub programs: Vec<Program>,
    pub files: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Program {
    pub entry_points: Vec<String>,
    pub is_default: bool,
    pub problem: Option<Problem>,
    pub steps: Option<Vec<Step>>,
    pub linked: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Download {
    #[serde(rename = "URL")]
    pub url: String,
    pub path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Step {
    pub tool: String,
    pub arguments: Vec<String>,
    pub output: String,
    pub keep: String,
    pub package: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Problem {
    pub message: String,
    pub file: String,
    pub line: u32,
    /// The column in bytes, which is how Go counts.
    pub column: u32,
}

impl Problem {
    pub fn general(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { message, file, .. } if file.is_empty() => write!(formatter, "{message}"),
            Self { message, file, line: 0, .. } => write!(formatter, "{file}: {message}"),
            Self { message, file, line, .. } => write!(formatter, "{file}:{line}: {message}"),
        }
    }
}
