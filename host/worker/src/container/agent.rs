//! The agent runs inside a builder's own container, which need hold nothing but the build command.
//! It has no credentials. Where the image has Fission's builder server, the agent builds through that.

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use axum::{Json, Router, response::Response, routing::post};
use http::Method;
use rustix::process::{Pid, Signal, kill_process_group};
use scission_api::{Client, json_lines_response, retrying};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    process::{Child, Command},
    sync::{Mutex, mpsc},
    time::timeout,
};

use super::volume::BUILD_VOLUME;

pub const AGENT_ADDRESS: &str = "127.0.0.1:8881";
const FISSION_SERVER: &str = "/builder";
const FISSION_URL: &str = "http://127.0.0.1:8001";
const SERVER_START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long to wait for the rest of the output, whose pipe a process that left the group may hold open.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 16 * 1024;

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    /// The name of the source's directory in the volume.
    pub source: String,
    pub command: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Printed(String),
    /// The output's name in the volume, or why there is none.
    Ended(Result<String, String>),
}

type Reports = mpsc::Sender<Report>;

/// Copies this program and its libraries, so that it runs in any image as
/// `DIRECTORY/loader --library-path DIRECTORY DIRECTORY/scission`.
pub fn install_agent(directory: &Path) -> io::Result<()> {
    let maps = fs::read_to_string("/proc/self/maps")?;
    let files: std::collections::BTreeSet<_> = maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).collect();
    for file in files {
        let name = file.rsplit('/').next().unwrap_or(file);
        fs::copy(file, directory.join(if name.starts_with("ld-") { "loader" } else { name }))?;
    }
    Ok(())
}

pub fn agent_routes() -> Router {
    Router::new().route("/", post(start))
}

/// The build stops when the caller goes.
async fn start(Json(job): Json<Job>) -> Response {
    let (reports, mut receiver) = mpsc::channel(8);
    tokio::spawn(async move {
        let build = async {
            match Path::new(FISSION_SERVER).is_file() {
                true => through_fissions_server(&job, &reports).await,
                false => directly(&job, &reports).await,
            }
        };
        let outcome = tokio::select! {
            outcome = build => outcome,
            () = reports.closed() => Err(String::new()),
        };
        files_of(&job.source).for_each(|path| open_to_all(&path));
        if reports.send(Report::Ended(outcome)).await.is_err() {
            remove_files_of(&job.source);
        }
    });
    json_lines_response(futures::stream::poll_fn(move |context| receiver.poll_recv(context)))
}

/// A child that leads a process group. Dropping this kills the whole group.
struct Group(Child, Option<Pid>);

impl Group {
    fn start(mut command: Command) -> io::Result<Self> {
        let child = command.stdin(Stdio::null()).process_group(0).spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok(Self(child, leader))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.1.map(|leader| kill_process_group(leader, Signal::KILL));
    }
}

async fn directly(job: &Job, reports: &Reports) -> Result<String, String> {
    let (program, arguments) = job.command.split_first().ok_or("the build command is empty")?;
    let (source, output) = (Path::new(BUILD_VOLUME).join(&job.source), format!("{}-deploy", job.source));
    let start = || {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&source).stdout(writer.try_clone()?).stderr(writer);
        command.env("SRC_PKG", &source).env("DEPLOY_PKG", Path::new(BUILD_VOLUME).join(&output));
        io::Result::Ok((Group::start(command)?, pipe::Receiver::from_owned_fd(reader.into())?))
    };
    let (mut group, printed) = start()
        .map_err(|error| format!("cannot run {program:?}: {error}; name the image's command with --buildcmd"))?;
    let copying = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(forward_output(printed, reports.clone())));
    let status = group.0.wait().await.map_err(|error| error.to_string())?;
    drop(group);
    let _ = timeout(LAST_OUTPUT_TIMEOUT, copying).await;
    if status.success() { Ok(output) } else { Err(format!("{program} ended with {status}")) }
}

async fn forward_output(mut printed: pipe::Receiver, reports: Reports) {
    let mut pending = Vec::with_capacity(CHUNK_BYTES);
    while printed.read_buf(&mut pending).await.is_ok_and(|count| count > 0) {
        // A character that the read cut in two waits for its other half.
        let cut = std::str::from_utf8(&pending).err().filter(|error| error.error_len().is_none());
        let whole: Vec<_> = pending.drain(..cut.map_or(pending.len(), |error| error.valid_up_to())).collect();
        let _ = reports.send(Report::Printed(String::from_utf8_lossy(&whole).into())).await;
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FissionAnswer {
    artifact_filename: String,
    build_logs: String,
}

/// The server cannot stop a build, so each build has a server of its own, and a lock guards its one port.
async fn through_fissions_server(job: &Job, reports: &Reports) -> Result<String, String> {
    static PORT: Mutex<()> = Mutex::const_new(());
    let _port = PORT.lock().await;
    let mut command = Command::new(FISSION_SERVER);
    command.arg(BUILD_VOLUME);
    let mut group = Group::start(command).map_err(|error| format!("cannot run {FISSION_SERVER}: {error}"))?;
    let build = async {
        let server = Client::new(FISSION_URL, String::new())?;
        retrying(SERVER_START_TIMEOUT, || server.exchange(server.request(Method::GET, "/healthz"))).await?;
        let order = json!({ "srcPkgFilename": job.source, "command": job.command.join(" ") });
        let response = server.exchange(server.request(Method::POST, "/").json(&order)).await?;
        Ok((response.status(), response.json::<FissionAnswer>().await.map_err(scission_api::transport_error)?))
    };
    let (status, answer) = build.await.map_err(|error: scission_model::Error| format!("{FISSION_SERVER}: {error}"))?;
    let _ = group.0.kill().await;
    for line in answer.build_logs.split_inclusive('\n') {
        let _ = reports.send(Report::Printed(line[..line.floor_char_boundary(CHUNK_BYTES)].into())).await;
    }
    if status.is_success() {
        Ok(answer.artifact_filename)
    } else {
        Err(format!("the image's builder server answered {status}"))
    }
}

fn files_of(source: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(BUILD_VOLUME).into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_name().to_string_lossy().starts_with(source)).map(|entry| entry.path())
}

/// Neither call follows a link.
pub(super) fn remove_files_of(source: &str) {
    files_of(source).for_each(|path| drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))));
}

/// The fetcher is another user, and must read and then delete all that the build wrote.
fn open_to_all(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let Some(metadata) = path.symlink_metadata().ok().filter(|metadata| !metadata.is_symlink()) else { continue };
        let granted = if metadata.is_dir() { 0o777 } else { 0o444 };
        let _ = fs::set_permissions(&path, fs::Permissions::from_mode(metadata.permissions().mode() | granted));
        pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
    }
}
