//! A port on loopback that stands for the broker. It takes one connection, so a library cannot reconnect by itself.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use scission_model::{Error, Result};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf},
    net::{TcpListener, TcpStream, tcp::OwnedWriteHalf},
    sync::oneshot,
};
use tokio_util::{
    io::InspectReader,
    sync::{CancellationToken, DropGuard},
};

use super::{link::Stream, source::Source};

/// async-nats always tries once to reconnect. The port is kept this much longer, so that no stranger gets that attempt.
const LINGER: Duration = Duration::from_secs(10);
/// An AMQP client sends this many bytes, and waits for an answer, before it logs in.
const PREAMBLE_BYTES: u64 = 8;
const MAX_LOGIN_BYTES: u64 = 64 * 1024;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) type FromBroker = Source<ReadHalf<Box<dyn Stream>>>;

pub(super) struct Relay {
    pub(super) address: SocketAddr,
    /// The name that the library must log in with. It has a random part, which no stranger on this machine knows.
    pub(super) client_name: String,
    /// Counts the bytes that the library sends.
    pub(super) sent: Arc<AtomicUsize>,
    library: oneshot::Receiver<TcpStream>,
    in_use: DropGuard,
}

impl Relay {
    pub(super) async fn bind(name: &str) -> Result<Self> {
        let client_name = format!("{name}_{:.16}", scission_api::random_token()?);
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(Error::wrap_unavailable)?;
        let address = listener.local_addr().map_err(Error::wrap_unavailable)?;
        let ((sender, library), ended) = (oneshot::channel(), CancellationToken::new());
        tokio::spawn(accept_once(listener, sender, ended.clone()));
        Ok(Self { address, client_name, sent: Arc::default(), library, in_use: ended.drop_guard() })
    }

    /// Copies the library's bytes to the broker, and has `screen` carry the broker's back, until either side fails.
    pub(super) async fn run<F: Future<Output = Result<Infallible>>>(
        self,
        broker: Box<dyn Stream>,
        screen: impl FnOnce(FromBroker, OwnedWriteHalf) -> F,
    ) -> Error {
        let _in_use = self.in_use;
        let Ok(library) = self.library.await else { return Error::unavailable("cannot accept a local connection") };
        let _ = library.set_nodelay(true);
        let (from_library, to_library) = library.into_split();
        let sent = self.sent;
        let from_library = InspectReader::new(from_library, move |bytes| {
            sent.fetch_add(bytes.len(), Relaxed);
        });
        let (from_broker, to_broker) = tokio::io::split(broker);
        tokio::select! {
            // The broker's last words say more than a failed write does.
            biased;
            Err(error) = screen(Source::new(from_broker), to_library) => error,
            copied = copy_once_named(from_library, to_broker, &self.client_name) => match copied {
                Ok(_) => Error::unavailable("its answers were late or malformed"),
                Err(error) => Error::unavailable(format_args!("the connection failed: {error}")),
            },
        }
    }
}

/// Holds the login back until it shows the name, because TLS may already have told the broker who the tenant is.
async fn copy_once_named(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    name: &str,
) -> io::Result<u64> {
    tokio::io::copy(&mut (&mut from).take(PREAMBLE_BYTES), &mut to).await?;
    let (mut login, mut start) = (Vec::new(), (&mut from).take(MAX_LOGIN_BYTES));
    while !login.windows(name.len()).any(|part| part == name.as_bytes()) {
        if start.read_buf(&mut login).await? == 0 {
            return Err(io::Error::other("the local client did not log in"));
        }
    }
    tokio::io::copy(&mut login.as_slice().chain(from), &mut to).await
}

pub(super) async fn pass_on(library: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> Result<()> {
    library.write_all(bytes).await.map_err(|_| Error::unavailable("its answers were late or malformed"))
}

async fn accept_once(listener: TcpListener, sender: oneshot::Sender<TcpStream>, ended: CancellationToken) {
    let accept = async {
        let mut sender = Some(sender);
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(sender.take().map(|sender| sender.send(stream))),
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    };
    let linger = async {
        ended.cancelled().await;
        tokio::time::sleep(LINGER).await;
    };
    tokio::select! {
        () = accept => {}
        () = linger => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_client_that_knows_the_name_reaches_the_broker() {
        let (login, mut passed) = (b"CONNECT {name: ours_1234}\r\nPUB a", Vec::new());
        copy_once_named(&login[..], &mut passed, "ours_1234").await.unwrap();
        assert_eq!(std::mem::take(&mut passed), login);
        copy_once_named(&login[..], &mut passed, "ours_5678").await.unwrap_err();
        assert_eq!(passed, b"CONNECT ");
    }
}
