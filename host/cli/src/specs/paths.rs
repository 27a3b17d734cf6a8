//! Paths in specs: relative to their root, and matched by patterns.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};

/// Returns `path` relative to `base`. Both must be absolute.
pub(super) fn relative(path: &Path, base: &Path) -> PathBuf {
    let from = |(steps, above): (usize, &Path)| {
        let climb = std::iter::repeat_n(Component::ParentDir, steps);
        Some(climb.chain(path.strip_prefix(above).ok()?.components()).collect())
    };
    base.ancestors().enumerate().find_map(from).unwrap_or_else(|| path.into())
}

/// Patterns that work as in .gitignore. A pattern with no inner slash matches at any depth, a directory matches with
/// all its contents, and a later pattern that starts with `!` makes an exception.
pub(super) struct Patterns(Vec<(Pattern, bool)>);

impl Patterns {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let parse = |text: &str| {
            let (glob, is_match) = text.strip_prefix('!').map_or((text, true), |rest| (rest, false));
            let glob = match glob.trim_end_matches('/') {
                anchored if anchored.contains('/') => {
                    anchored.strip_prefix("./").unwrap_or(anchored).trim_start_matches('/').into()
                }
                name => format!("**/{name}"),
            };
            Ok((Pattern::new(&glob).with_context(|| format!("{text:?} is not a pattern"))?, is_match))
        };
        texts.map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let named = || path.ancestors().filter(|above| above.file_name().is_some());
        let last = self.0.iter().rfind(|(pattern, _)| named().any(|above| pattern.matches_path_with(above, options)));
        last.is_some_and(|(_, is_match)| *is_match)
    }
}
