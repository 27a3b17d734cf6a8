//! Following a page of the manual, as its reader would.

use std::{fs, path::Path, process::Command};

use super::{Outcome, assert_contains, command::without_settings, repository};

/// The project's WASI toolchain stands in for rustup's target, and its lockfile for the newest versions.
/// A build gives way to the other tests. Whatever the page starts in the background ends with it.
const PRELUDE: &str = r#"
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
rustc() { command rustc $CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS "$@"; }
cargo() { cp --no-clobber "$LOCKFILE" . 2>/dev/null || true; nice -n 19 cargo --quiet "$@"; }
"#;

pub struct Page {
    script: String,
}

impl Page {
    /// Its `sh` blocks from one heading on, as far as another.
    pub fn of(path: &str, from: &str, until: Option<&str>) -> Self {
        let text = fs::read_to_string(repository().join(path)).unwrap();
        let text = text.split_once(from).unwrap().1;
        let text = until.map_or(text, |until| text.split_once(until).unwrap().0);
        Self { script: text.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect() }
    }

    pub fn replacing(self, from: &str, to: &str) -> Self {
        assert_contains(&self.script, from);
        Self { script: self.script.replace(from, to) }
    }

    /// Runs it in a directory that has the examples. A line that is a comment is what must be printed.
    pub fn follow(self, directory: &Path, variables: &[(&str, &Path)]) {
        Outcome::of(Command::new("cp").arg("-R").arg(repository().join("examples")).arg(directory)).succeeded();
        let programs = Path::new(env!("CARGO_BIN_EXE_scission")).parent().unwrap();
        let mut bash = without_settings(Command::new(repository().join("bundles/with-wasi.sh")));
        bash.args(["bash", "-ec", &format!("{PRELUDE}{}", self.script)]).current_dir(directory);
        bash.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        bash.env("LOCKFILE", repository().join("Cargo.lock")).env_remove("CARGO_TARGET_DIR");
        bash.env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages"));
        let printed = Outcome::of(bash.envs(variables.iter().copied())).succeeded().stdout;
        let expected: Vec<_> = self.script.lines().filter_map(|line| line.strip_prefix("# ")).collect();
        assert!(!expected.is_empty());
        expected.iter().for_each(|line| assert_contains(&printed, line));
    }
}
