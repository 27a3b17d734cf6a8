//! Usage: scission-bare-hyper ADDRESS:PORT TEXT

use std::{convert::Infallible, env, io};

use hyper::{Response, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> io::Result<()> {
    let [address, text] = [1, 2].map(|place| &*env::args().nth(place).unwrap_or_default().leak());
    let listener = TcpListener::bind(address).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let answer = service_fn(move |_| async move { Ok::<_, Infallible>(Response::new(text.to_owned())) });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), answer));
    }
}
