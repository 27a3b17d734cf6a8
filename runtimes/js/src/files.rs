//! File system calls on the preopened directories. Paths are absolute. An error carries only Node's error code, and the
//! library adds the message.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::{self, File, FileType, Metadata, OpenOptions},
    io::{self, Read, Seek, SeekFrom, Write},
    time::{Duration, SystemTime},
};

use rquickjs::{Ctx, Result, convert::List};

use crate::{
    concurrent,
    values::{Bytes, Text, throw},
};

/// WASI's error numbers.
const CODES: [(i32, &str); 16] = [
    (2, "EACCES"),
    (8, "EBADF"),
    (19, "EDQUOT"),
    (20, "EEXIST"),
    (28, "EINVAL"),
    (31, "EISDIR"),
    (32, "ELOOP"),
    (37, "ENAMETOOLONG"),
    (44, "ENOENT"),
    (51, "ENOSPC"),
    (54, "ENOTDIR"),
    (55, "ENOTEMPTY"),
    (63, "EPERM"),
    (69, "EROFS"),
    (75, "EXDEV"),
    (76, "ENOENT"),
];
const BAD_DESCRIPTOR: i32 = 8;
const IS_DIRECTORY: i32 = 31;
/// Descriptors start after those of stdin, stdout and stderr.
const FIRST_DESCRIPTOR: u32 = 3;

// Linux's flags, as `fs.constants` has them.
const ACCESS_MODE: u32 = 3;
const READ_ONLY: u32 = 0;
const WRITE_ONLY: u32 = 1;
const CREATE: u32 = 0o100;
const EXCLUSIVE: u32 = 0o200;
const TRUNCATE: u32 = 0o1000;
const APPEND: u32 = 0o2000;

thread_local! {
    static OPEN: RefCell<BTreeMap<u32, File>> = RefCell::default();
}

fn coded<T>(ctx: &Ctx<'_>, result: io::Result<T>) -> Result<T> {
    result.map_err(|error| {
        let known = CODES.iter().find(|(number, _)| Some(*number) == error.raw_os_error());
        throw(ctx, known.map_or("EINVAL", |(_, code)| code), error.to_string())
    })
}

fn with_file<T>(ctx: &Ctx<'_>, descriptor: u32, act: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
    let absent = || Err(io::Error::from_raw_os_error(BAD_DESCRIPTOR));
    coded(ctx, OPEN.with_borrow(|open| open.get(&descriptor).map_or_else(absent, act)))
}

/// Runs `act` at `position`, if one is given. Like `pread` and `pwrite`, that leaves the file's offset unchanged.
fn at<T>(mut file: &File, position: Option<f64>, act: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
    let Some(position) = position else { return act(file) };
    let before = file.stream_position()?;
    file.seek(SeekFrom::Start(position as u64))?;
    let result = act(file);
    file.seek(SeekFrom::Start(before)).and(result)
}

pub fn open(ctx: Ctx<'_>, Text(path): Text, flags: u32) -> Result<u32> {
    concurrent::attribute(&ctx);
    let has = |flag| flags & flag != 0;
    let mut options = OpenOptions::new();
    options.read(flags & ACCESS_MODE != WRITE_ONLY).write(flags & ACCESS_MODE != READ_ONLY).append(has(APPEND));
    options.create(has(CREATE)).create_new(has(CREATE) && has(EXCLUSIVE)).truncate(has(TRUNCATE));
    let file = coded(&ctx, options.open(path))?;
    Ok(OPEN.with_borrow_mut(|open| {
        let descriptor = open.last_key_value().map_or(FIRST_DESCRIPTOR, |(last, _)| last + 1);
        open.insert(descriptor, file);
        descriptor
    }))
}

pub fn close(ctx: Ctx<'_>, descriptor: u32) -> Result<()> {
    with_file(&ctx, descriptor, |_| Ok(()))?;
    OPEN.with_borrow_mut(|open| open.remove(&descriptor));
    Ok(())
}

pub fn read(ctx: Ctx<'_>, descriptor: u32, length: f64, position: Option<f64>) -> Result<Bytes> {
    with_file(&ctx, descriptor, |file| {
        if file.metadata()?.is_dir() {
            return Err(io::Error::from_raw_os_error(IS_DIRECTORY));
        }
        let mut bytes = Vec::new();
        at(file, position, |file| file.take(length as u64).read_to_end(&mut bytes)).map(|_| Bytes(bytes))
    })
}

pub fn write(ctx: Ctx<'_>, descriptor: u32, Bytes(bytes): Bytes, position: Option<f64>) -> Result<()> {
    concurrent::attribute(&ctx);
    with_file(&ctx, descriptor, |file| at(file, position, |mut file| file.write_all(&bytes)))
}

pub fn sync(ctx: Ctx<'_>, descriptor: u32) -> Result<()> {
    with_file(&ctx, descriptor, File::sync_all)
}

pub fn truncate(ctx: Ctx<'_>, descriptor: u32, length: f64) -> Result<()> {
    concurrent::attribute(&ctx);
    with_file(&ctx, descriptor, |file| file.set_len(length as u64))
}

pub fn set_times(ctx: Ctx<'_>, descriptor: u32, accessed: f64, modified: f64) -> Result<()> {
    let time = |milliseconds: f64| SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds as u64);
    let times = fs::FileTimes::new().set_accessed(time(accessed)).set_modified(time(modified));
    with_file(&ctx, descriptor, |file| file.set_times(times))
}

fn mode(kind: FileType) -> u32 {
    match kind {
        _ if kind.is_dir() => 0o040_755,
        _ if kind.is_symlink() => 0o120_777,
        _ => 0o100_644,
    }
}

/// The mode, the size, and when it was last read and written.
fn describe(metadata: Metadata) -> Vec<f64> {
    let milliseconds = |time: io::Result<SystemTime>| {
        let elapsed = time.ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        elapsed.unwrap_or_default().as_secs_f64() * 1000.0
    };
    let times = [metadata.accessed(), metadata.modified()].map(milliseconds);
    [[mode(metadata.file_type()).into(), metadata.len() as f64], times].concat()
}

pub fn stat(ctx: Ctx<'_>, Text(path): Text, follow: bool) -> Result<Vec<f64>> {
    coded(&ctx, if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }).map(describe)
}

pub fn stat_open(ctx: Ctx<'_>, descriptor: u32) -> Result<Vec<f64>> {
    with_file(&ctx, descriptor, File::metadata).map(describe)
}

/// Lists a directory's entries, each with its mode.
pub fn list(ctx: Ctx<'_>, Text(path): Text) -> Result<Vec<List<(String, u32)>>> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok(List((entry.file_name().to_string_lossy().into_owned(), mode(entry.file_type()?))))
    };
    coded(&ctx, fs::read_dir(path).and_then(|entries| entries.map(describe).collect()))
}

pub fn read_link(ctx: Ctx<'_>, Text(path): Text) -> Result<String> {
    coded(&ctx, fs::read_link(path)).map(|target| target.to_string_lossy().into_owned())
}

/// Runs one of the calls that only change directory entries, selected by Node's name for it.
#[expect(deprecated, reason = "the replacement of soft_link for WASI is unstable")]
pub fn change(ctx: Ctx<'_>, call: String, Text(path): Text, Text(other): Text) -> Result<()> {
    concurrent::attribute(&ctx);
    let changed = match call.as_str() {
        "mkdir" => fs::create_dir(path),
        "rmdir" => fs::remove_dir(path),
        "unlink" => fs::remove_file(path),
        "rename" => fs::rename(path, other),
        "link" => fs::hard_link(path, other),
        _ => fs::soft_link(path, other),
    };
    coded(&ctx, changed)
}
