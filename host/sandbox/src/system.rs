//! The calls that differ between one Unix and another. The rest of the host needs only Unix's modes, links
//! and signals; `worker::container` runs only in Linux pods.

use std::{
    fs::File,
    io,
    os::{fd::AsRawFd, unix::fs::FileExt},
    time::Duration,
};

use rustix::{
    process::{Resource, Rlimit, getrlimit, nice, setrlimit},
    time::{ClockId, clock_gettime},
};

/// Builds and compiles get the CPU that requests leave over.
const BACKGROUND_NICENESS: i32 = 10;

/// On Linux this affects the calling thread, and those that it starts.
pub fn lower_priority() {
    if cfg!(target_os = "linux") {
        let _ = nice(BACKGROUND_NICENESS);
    }
}

/// How long the calling thread has run.
pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Each instance holds its preopened directories open, and the usual soft limit is 1,024.
pub fn raise_open_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

pub fn open_file_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// How many memory mappings a process may have, where the system bounds that.
pub fn mapping_limit() -> Option<u64> {
    std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok()
}

pub fn free_disk_bytes(path: &std::path::Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Returns whether the path is on a file system that keeps its files in memory. Only Linux can say so.
pub fn is_in_memory(path: &std::path::Path) -> bool {
    const TMPFS_MAGIC: u32 = 0x0102_1994;
    const RAMFS_MAGIC: u32 = 0x8584_58f6;
    let kind = rustix::fs::statfs(path).map(|file_system| file_system.f_type as u32);
    cfg!(target_os = "linux") && matches!(kind, Ok(TMPFS_MAGIC | RAMFS_MAGIC))
}

pub(crate) fn limit_own_memory(bytes: u64) -> io::Result<()> {
    let bytes = getrlimit(Resource::Data).maximum.map_or(bytes, |maximum| maximum.min(bytes));
    setrlimit(Resource::Data, Rlimit { current: Some(bytes), maximum: Some(bytes) })?;
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

/// The memory of the machine, or of the container if that is less.
pub fn memory_bytes() -> Option<u64> {
    let read = |path| std::fs::read_to_string(path).ok();
    let machine = read("/proc/meminfo").and_then(|text| text.split_whitespace().nth(1)?.parse::<u64>().ok());
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .into_iter()
        .filter_map(|path| read(path)?.trim().parse().ok());
    container.chain(machine.map(|kib| kib * 1024)).min()
}

/// Returns this process's anonymous resident memory, and about how many descriptors it has open.
/// Returns `None` if it can open no more.
pub(crate) fn resource_usage() -> Option<(u64, u64)> {
    let file = match File::open("/proc/self/statm") {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Some((0, 0)),
        opened => opened.ok()?,
    };
    let pages: Vec<u64> =
        io::read_to_string(&file).ok()?.split(' ').take(3).filter_map(|count| count.parse().ok()).collect();
    let [_, resident, of_files] = pages[..] else { return None };
    // A new descriptor gets the lowest free number, which approximates the count.
    Some((
        resident.saturating_sub(of_files) * rustix::param::page_size() as u64,
        file.as_raw_fd().unsigned_abs().into(),
    ))
}

/// Linux's table of this process's pages.
pub(crate) struct PageMap(File);

impl PageMap {
    const ENTRY_BYTES: usize = 8;
    const OF_FILE: u64 = 1 << 61;
    const MAPPED_ONLY_HERE: u64 = 1 << 56;
    const SWAPPED: u64 = 1 << 62;

    pub fn open() -> Option<Self> {
        File::open("/proc/self/pagemap").ok().map(Self)
    }

    /// Returns how much of a range is this process's own: written, rather than untouched or shared with a file.
    pub fn private_bytes(&self, address: usize, length: u64) -> io::Result<u64> {
        let page_bytes = rustix::param::page_size();
        let mut entries = vec![0; length as usize / page_bytes * Self::ENTRY_BYTES];
        self.0.read_exact_at(&mut entries, (address / page_bytes * Self::ENTRY_BYTES) as u64)?;
        let is_private =
            |entry: &u64| entry & Self::OF_FILE == 0 && entry & (Self::MAPPED_ONLY_HERE | Self::SWAPPED) != 0;
        let entries = entries.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        Ok((entries.filter(is_private).count() * page_bytes) as u64)
    }
}

/// Makes this the process that Linux kills first when memory runs out.
pub(crate) fn volunteer_to_be_killed() {
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

/// On Linux this path names the running program even after an upgrade has replaced its file.
pub fn own_executable() -> io::Result<std::path::PathBuf> {
    let running = std::path::Path::new("/proc/self/exe");
    if running.exists() { Ok(running.into()) } else { std::env::current_exe() }
}

/// The CPU time that this process has used, divided by the cores that it may use.
pub fn cpu_seconds_per_core() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    let read = |name: &str| std::fs::read_to_string(format!("/sys/fs/cgroup/{name}")).ok();
    let quota = read("cpu.max").or_else(|| Some(read("cpu/cpu.cfs_quota_us")? + &read("cpu/cpu.cfs_period_us")?));
    let share = quota.and_then(|text| {
        let mut numbers = text.split_whitespace().map(|number| number.parse::<u32>().ok().map(f64::from));
        Some(numbers.next()?? / numbers.next()??)
    });
    let cores = share.unwrap_or_else(|| std::thread::available_parallelism().map_or(1.0, |cores| cores.get() as f64));
    (time.tv_sec as f64 + time.tv_nsec as f64 / 1e9) / cores
}

/// Flushes the whole file system that holds the path. Returns false where that cannot be done.
pub fn sync_file_system(path: &std::path::Path) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(File::open(path)?)?;
    Ok(cfg!(target_os = "linux"))
}
