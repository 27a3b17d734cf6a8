//! Following a page of the manual, as its reader would.

use std::{fs, path::Path, process::Command};

use super::{Outcome, assert_contains, command::without_settings, repository};

/// Runs before a page's commands. It makes them use the project's WASI toolchain and lockfile, in place of rustup's
/// target and the newest crates. Cargo runs at the lowest priority, so that it does not slow the other tests. Any
/// process that the page starts in the background is killed when the script ends. A page sleeps only between polls, so
/// its sleeps are shortened, and counted so that a poll that never succeeds fails the test.
const PRELUDE: &str = r#"
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
sleep() { command sleep 0.1; (( ++sleeps < 600 )); }
rustc() { command rustc $CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS "$@"; }
cargo() { cp --no-clobber "$LOCKFILE" . 2>/dev/null || true; nice -n 19 cargo --quiet "$@"; }
"#;

pub struct Page {
    script: String,
}

impl Page {
    /// Collects the `sh` blocks of a Markdown file, from the heading `from` to the heading `until` or the end.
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

    /// Copies the examples into `directory` and runs the script there. The script must print each of its `# ` comments.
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
