//! Running the binary.

use std::{
    ffi::OsString,
    fs::{self, DirEntry, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use super::assert_contains;

pub struct Outcome {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

/// A command that runs the binary without the developer's own settings from the environment.
pub fn scission() -> Command {
    without_settings(Command::new(env!("CARGO_BIN_EXE_scission")))
}

pub fn without_settings(mut command: Command) -> Command {
    let is_setting = |name: &str| {
        ["SCISSION_", "FISSION_", "AWS_", "npm_config_", "NPM_CONFIG_", "PIP_", "GOPROXY"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name) && name != "SCISSION_TOOLCHAIN_DIR") {
        command.env_remove(name);
    }
    command.env("SCISSION_BUNDLES", super::provided("SCISSION_TEST_BUNDLES")).stdin(Stdio::null());
    command
}

/// Splits on spaces, except inside single quotes.
pub fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code: output.status.code(), bytes: output.stdout, stdout, stderr }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn failed_with(self, part: &str) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        assert_contains(&self.stderr, part);
        self
    }
}

/// A process in the background, killed when this is dropped.
pub struct Running {
    pub child: Child,
    log: PathBuf,
}

impl Running {
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let file = File::options().create(true).append(true).open(log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")), log: log.into() }
    }

    /// Returns what the process has printed so far, on stdout and stderr.
    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn assert_alive(&mut self) {
        assert!(self.child.try_wait().unwrap().is_none(), "it exited:\n{}", self.output());
    }

    /// Waits until the process uses next to no CPU.
    #[track_caller]
    pub fn await_rest(&self) {
        let ticks = || {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
            // These are the hundredths of a second spent in user mode and in the kernel.
            let times = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
            times.map(|time| time.parse::<u64>().unwrap()).sum::<u64>()
        };
        super::eventually("the process rests", || {
            let before = ticks();
            std::thread::sleep(std::time::Duration::from_secs(2));
            ticks() - before <= 1
        });
    }

    pub fn terminate(&self) {
        self.signal("TERM");
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("kill").args(["-s", name, &self.child.id().to_string()]).status().unwrap().success());
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Returns the ids of the processes that this one has started and that are still its children.
    pub fn children(&mut self) -> Vec<OsString> {
        // Once the process has been reaped, its id may belong to another.
        if !matches!(self.child.try_wait(), Ok(None)) {
            return Vec::new();
        }
        let line = format!("\nPPid:\t{}\n", self.child.id());
        let is_child = |process: &DirEntry| {
            fs::read_to_string(process.path().join("status")).is_ok_and(|status| status.contains(&line))
        };
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes.filter(is_child).map(|process| process.file_name()).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A server that is killed cannot stop its compilers, which would take CPU from later tests for minutes.
        let children = self.children();
        self.kill();
        if !children.is_empty() {
            let _ = Command::new("kill").arg("-KILL").args(children).stderr(Stdio::null()).status();
        }
        if std::thread::panicking() {
            eprintln!("--- {} ---\n{}", self.log.display(), fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}
