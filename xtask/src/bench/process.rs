//! Starts and observes the servers that are measured, and keeps them on a different core from the load generator.

use std::{
    ffi::OsStr,
    fs,
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, command};

const LOAD_CORE: &str = "1";
const SERVER_CORE: &str = "0";
/// This pause lets start-up work finish, so that the server is idle at its first request.
const SETTLING: Duration = Duration::from_millis(400);

pub struct Process {
    child: Child,
    pub address: String,
    /// How long the server took to become ready.
    pub start_ms: f64,
}

pub fn free_address() -> Result<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string())
}

/// Sets the soft limit of this process, and so of the servers that it starts.
pub fn raise_open_file_limit(files: usize) -> Result<()> {
    command(&format!("prlimit --pid {} --nofile={files}:", std::process::id()))
        .run()
        .with_context(|| format!("the benchmark needs a hard limit of at least {files} open files"))
}

pub fn on_server_core(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", SERVER_CORE]).arg(program).stdout(Stdio::null());
    command
}

impl Process {
    pub fn adopt(child: Child, address: String) -> Self {
        Self { child, address, start_ms: 0.0 }
    }

    /// Starts a server, and returns once it accepts connections and `is_ready` returns true.
    pub fn start(command: &mut Command, address: String, is_ready: impl Fn() -> bool) -> Result<Self> {
        let began = Instant::now();
        let mut process = Self::adopt(command.spawn()?, address);
        let deadline = began + Duration::from_secs(120);
        while TcpStream::connect(&process.address).is_err() || !is_ready() {
            ensure!(process.child.try_wait()?.is_none() && Instant::now() < deadline, "{command:?} did not start");
            sleep(Duration::from_millis(1));
        }
        process.start_ms = began.elapsed().as_secs_f64() * 1000.0;
        sleep(SETTLING);
        Ok(process)
    }

    /// Returns the CPU time that the server has used, without its children, in hundredths of a second.
    pub fn cpu_ticks(&self) -> Result<u64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        Ok(stat.split(' ').skip(13).take(2).filter_map(|count| count.parse::<u64>().ok()).sum())
    }

    /// Returns how many times the server's present threads have gone to sleep, and so have had to be woken.
    pub fn wake_ups(&self) -> Result<u64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()))?.flatten();
        let statuses = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
        let count = |line: &str| line.strip_prefix("voluntary_ctxt_switches:")?.trim().parse::<u64>().ok();
        Ok(statuses.filter_map(|status| status.lines().find_map(count)).sum())
    }

    /// Waits until the server's background work is done: it uses almost no CPU and has no child process.
    pub fn await_idleness(&self) -> Result<()> {
        let id = self.child.id();
        loop {
            let before = self.cpu_ticks()?;
            sleep(SETTLING);
            if self.cpu_ticks()? <= before + 1 && command(&format!("pgrep --parent {id}")).output()?.stdout.is_empty() {
                return Ok(());
            }
        }
    }

    /// Sends SIGQUIT, and waits for the server to exit.
    pub fn quit(mut self) -> Result<()> {
        command(&format!("kill -s QUIT {}", self.child.id())).run()?;
        Ok(self.child.wait().map(drop)?)
    }

    pub fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.child.id()))?.count())
    }

    /// Returns the proportional set size, which divides each shared page among the processes that map it.
    pub fn memory_mib(&self) -> Result<f64> {
        let rollup = fs::read_to_string(format!("/proc/{}/smaps_rollup", self.child.id()))?;
        let kib =
            rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse::<f64>().ok());
        Ok(kib.context("the server's smaps_rollup has no Pss line")? / 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Pins this process, and the processes that it starts, to the load generator's core.
/// Dropping the guard restores the earlier list of cores, which it holds.
pub struct OnLoadCore(String);

impl OnLoadCore {
    pub fn enter() -> Result<Self> {
        let before = Self::taskset("")?.rsplit(' ').next().unwrap_or_default().into();
        Self::taskset(LOAD_CORE).map(|_| Self(before))
    }

    fn taskset(cores: &str) -> Result<String> {
        command(&format!("taskset --cpu-list --pid {cores} {}", std::process::id())).read()
    }
}

impl Drop for OnLoadCore {
    fn drop(&mut self) {
        let _ = Self::taskset(&self.0);
    }
}
