//! The router's port. It has one handler and no framework, since every microsecond shows.

use std::{net::SocketAddr, sync::Arc};

use scission_api::Listener;
use tokio_util::sync::CancellationToken;

use crate::{Router, headers, target::Origin};

impl Router {
    /// Serves until `shutdown`, then lets requests in flight finish.
    pub async fn serve(self: Arc<Self>, listener: Listener, shutdown: CancellationToken) {
        let connect = |address: SocketAddr| {
            let context = Arc::new((self.clone(), headers::peer(address.ip())));
            move |request| {
                let context = context.clone();
                async move { context.0.answer(request, Origin::Outside(context.1.as_ref())).await }
            }
        };
        listener.serve(connect, shutdown).await;
    }
}
