//! A port on loopback that stands for the broker. It takes one connection, so a library cannot reconnect by itself.

use std::{convert::Infallible, net::SocketAddr, time::Duration};

use scission_model::{Error, Result};
use tokio::{
    io::{AsyncWrite, AsyncWriteExt, ReadHalf},
    net::{TcpListener, TcpStream, tcp::OwnedWriteHalf},
    sync::oneshot,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{link::Stream, source::Source};

/// async-nats always tries once to reconnect. The port is kept this much longer, so that no stranger gets that attempt.
const LINGER: Duration = Duration::from_secs(10);

pub(super) type FromBroker = Source<ReadHalf<Box<dyn Stream>>>;

pub(super) struct Relay {
    pub(super) address: SocketAddr,
    library: oneshot::Receiver<TcpStream>,
    in_use: DropGuard,
}

impl Relay {
    pub(super) async fn bind() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(Error::wrap_unavailable)?;
        let address = listener.local_addr().map_err(Error::wrap_unavailable)?;
        let ((sender, library), ended) = (oneshot::channel(), CancellationToken::new());
        tokio::spawn(accept_once(listener, sender, ended.clone()));
        Ok(Self { address, library, in_use: ended.drop_guard() })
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
        let (mut from_library, to_library) = library.into_split();
        let (from_broker, mut to_broker) = tokio::io::split(broker);
        tokio::select! {
            // The broker's last words say more than a failed write does.
            biased;
            Err(error) = screen(Source::new(from_broker), to_library) => error,
            copied = tokio::io::copy(&mut from_library, &mut to_broker) => match copied {
                Ok(_) => Error::unavailable("its answers were late or malformed"),
                Err(error) => Error::unavailable(format_args!("the connection failed: {error}")),
            },
        }
    }
}

pub(super) async fn pass_on(library: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> Result<()> {
    library.write_all(bytes).await.map_err(|_| Error::unavailable("its answers were late or malformed"))
}

async fn accept_once(listener: TcpListener, sender: oneshot::Sender<TcpStream>, ended: CancellationToken) {
    let accept = async {
        let mut sender = Some(sender);
        while let Ok((stream, _)) = listener.accept().await {
            if let Some(sender) = sender.take() {
                let _ = sender.send(stream);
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
