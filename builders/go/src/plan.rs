//! The plan that `plan/main.go` writes. Go encodes an empty list as null.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Plan {
    pub downloads: Option<Vec<Download>>,
    pub problem: Option<Problem>,
    pub warnings: Option<Vec<Problem>>,
    pub notes: Option<Vec<String>>,
    pub steps: Option<Vec<Step>>,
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
}

#[derive(Default, Deserialize)]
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
