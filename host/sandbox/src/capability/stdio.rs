//! What a guest has as a process: its arguments, variables, stdout and stderr. Writes go straight to a callback, so
//! none is lost when the guest is stopped.

use std::{
    any::Any,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use scission_model::LogStream;
use tokio::io::AsyncWrite;
use wasmtime::component::Linker;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{DynInputStream, DynOutputStream, OutputStream, Pollable, StreamResult},
};

use super::{Capability, Context as InstanceContext, Has, Obstacle, Output, View};

const WRITE_BYTES: usize = 64 * 1024;
/// stdin, stdout and stderr, which a preview 1 adapter keeps open.
const STANDARD_STREAMS: usize = 3;

#[derive(Clone)]
pub struct StdioGrant {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub working_directory: &'static str,
}

impl Default for StdioGrant {
    fn default() -> Self {
        Self { arguments: Vec::new(), variables: Vec::new(), working_directory: "/" }
    }
}

pub struct Stdio;

impl Capability for Stdio {
    type Grant = StdioGrant;

    /// wasmtime's own `wasi:cli` serves as it is.
    fn link<T: Has<Self>>(_: &mut Linker<T>) -> wasmtime::Result<()> {
        Ok(())
    }

    fn new(grant: &StdioGrant, InstanceContext { wasi, output }: &mut InstanceContext<'_>) -> Self {
        wasi.args(&grant.arguments)
            .envs(&grant.variables)
            .initial_cwd(grant.working_directory)
            .stdout(Sink(output.clone(), LogStream::Stdout))
            .stderr(Sink(output.clone(), LogStream::Stderr));
        Self
    }

    fn snapshot_obstacle(view: View<'_, Self>) -> Option<Obstacle> {
        let streams = view.core.table.iter_mut().filter(|handle| Self::is_reopened(&**handle)).count();
        (streams > STANDARD_STREAMS).then_some(Obstacle::OPEN_HANDLE)
    }

    fn is_reopened(handle: &dyn Any) -> bool {
        handle.is::<DynInputStream>() || handle.is::<DynOutputStream>()
    }
}

#[derive(Clone)]
struct Sink(Output, LogStream);

impl IsTerminal for Sink {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Sink {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Sink {
    async fn ready(&mut self) {}
}

impl OutputStream for Sink {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0(self.1, &bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

impl AsyncWrite for Sink {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0(self.1, bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
