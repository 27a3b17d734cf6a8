//! The router's public port. It uses one handler and no web framework, to keep the cost of a request low.

use std::{net::SocketAddr, sync::Arc};

use scission_api::Listener;
use tokio_util::sync::CancellationToken;

use crate::{headers, request::Origin, router::Router};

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
