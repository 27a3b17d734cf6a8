//! The rules that keep an entry, and a link's target, inside their package.

use scission_model::{Error, Result};

const MAX_DEPTH: usize = 64;
const MAX_SEGMENT_BYTES: usize = 255;

/// Checks a name and returns its segments, without `.` and empty ones. Windows' separators count too.
pub fn segments(name: &str) -> Result<Vec<String>> {
    let refuse = |why: &str| Err(Error::invalid(format_args!("the zip entry {name:?} {why}")));
    if name.starts_with(['/', '\\']) || matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..]) {
        return refuse("has an absolute path; zip the files from inside their directory");
    }
    let segments: Vec<_> = name.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | ".")).collect();
    if segments.contains(&"..") {
        return refuse("leads outside the package; zip the files from inside their directory");
    }
    if name.contains('\0') || segments.iter().any(|segment| segment.len() > MAX_SEGMENT_BYTES) {
        return refuse("is not a possible file name; rename it");
    }
    if segments.len() > MAX_DEPTH {
        return refuse(&format!("is more than {MAX_DEPTH} directories deep"));
    }
    Ok(segments.into_iter().map(Into::into).collect())
}

/// Returns whether this is one of the files that macOS adds to zips, and to disks of other systems.
pub fn is_macos_metadata(segments: &[String]) -> bool {
    segments.iter().any(|segment| segment == "__MACOSX" || segment == ".DS_Store")
        || segments.last().is_some_and(|name| name.starts_with("._"))
}

/// Returns whether a link in a `bin` directory names a program on its author's machine, as those of a virtual
/// environment do. Such a link is of no use anywhere else, so it is left out rather than refused.
pub fn is_link_to_local_program(link: &str, target: &str) -> bool {
    target.starts_with('/') && [link, target].iter().all(|path| path.rsplit('/').nth(1) == Some("bin"))
}

/// Refuses a link that could lead out of the package. `..` is allowed only at the start of a target, because after
/// a segment that is itself a link it would climb from wherever that link led.
pub fn check_link(link: &str, target: &str) -> Result<()> {
    let steps: Vec<_> = target.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    let climbs = steps.iter().take_while(|step| **step == "..").count();
    let inside = !target.is_empty()
        && !target.starts_with('/')
        && !target.contains('\0')
        && climbs <= link.matches('/').count()
        && !steps[climbs..].contains(&"..");
    if inside {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "{link:?} is a link to {target:?}, which is outside the package; put a copy of the file in its place"
    )))
}

#[cfg(test)]
mod tests {
    use std::path::{Component, PathBuf};

    use super::*;

    #[test]
    fn an_accepted_name_is_always_a_plain_relative_path() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let name: String =
                (0..rng.usize(0..8)).map(|_| rng.choice(["/", "\\", ".", "..", "a", "C:", "\0"]).unwrap()).collect();
            if let Ok(segments) = segments(&name) {
                let path: PathBuf = segments.iter().collect();
                assert!(path.components().all(|part| matches!(part, Component::Normal(_))), "{name:?}");
            }
        }
    }

    #[test]
    fn links_must_stay_inside() {
        check_link("node_modules/.bin/x", "../x/cli").unwrap();
        for (link, target) in [("a", "../b"), ("a/b", "../../c"), ("a", "/etc"), ("a/b", "c/../.."), ("a", "")] {
            assert!(check_link(link, target).is_err(), "{link} {target}");
        }
    }
}
