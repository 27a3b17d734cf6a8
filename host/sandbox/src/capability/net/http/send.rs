//! Sends a request to a host outside: on a kept connection if there is one, and again if that proves to be closed.

use std::{sync::Arc, time::Duration};

use futures::TryFutureExt;
use http::{Method, Request, header::CONTENT_LENGTH, request::Parts, uri::Scheme};
use http_body_util::{BodyExt, Empty};
use scission_model::AllowedHost;
use tokio::time::{Instant, timeout};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::{
    super::{
        connect::{Failure, secure, unbracketed},
        fields::{Exchange, without_host},
        proxy,
        tls::Trust,
    },
    Egress,
    attempt::{Reach, Unanswered},
    http1::Http1,
    http2::{self, Http2},
    pool::{CONNECTION_BYTES, Connection, ConnectionPool, Key},
    replay::{MAX_REPLAY_BYTES, Replay},
};
use crate::limits::Charge;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

impl Connection {
    async fn send(
        self,
        request: Request<WasiBody>,
        pool: &Arc<ConnectionPool>,
        key: &Key,
    ) -> Result<Exchange, Unanswered> {
        match self {
            Self::Http1(connection) => connection.send(request, pool.clone(), key.clone()).await,
            Self::Http2(connection) => connection.send(request, &pool.budget).await,
        }
    }
}

impl Egress {
    fn trust(&self) -> Arc<Trust> {
        self.config.as_ref().map_or_else(Trust::system, |config| config.trust.clone())
    }

    fn key_of(&self, head: &Parts) -> Result<Key, Error> {
        let is_secure = head.uri.scheme() == Some(&Scheme::HTTPS);
        let host = head.uri.host().ok_or(Error::HttpRequestUriInvalid)?;
        let port = head.uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let name = self.server_name.as_deref().unwrap_or(unbracketed(host));
        Ok(Key {
            host: host.into(),
            port,
            tls: is_secure.then(|| (self.trust().id, name.into())),
            may_use_http2: is_secure && http2::authority_of(head).is_some(),
            may_be_forwarded: proxy::can_forward(head, host, port),
        })
    }

    pub(super) async fn send_to_host(
        &self,
        allowed: &[AllowedHost],
        pool: &Arc<ConnectionPool>,
        request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<Exchange, Error> {
        let (head, mut body) = request.into_parts();
        let key = self.key_of(&head)?;
        let length = head.headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        // HTTP/1 sends no body for these, and some servers refuse even an empty one over HTTP/2.
        if length == Some(0) || (length.is_none() && [Method::GET, Method::HEAD].contains(&head.method)) {
            body = Empty::new().map_err(|never| match never {}).boxed_unsync();
        }
        let attempt = |connection: Connection, body| {
            let answering = connection.send(Request::from_parts(head.clone(), body), pool, &key);
            timeout(options.first_byte_timeout.unwrap_or(Duration::MAX), answering)
                .map_err(|_| Error::ConnectionReadTimeout)
        };
        let finish = |answered: Result<Exchange, Unanswered>| match answered {
            Ok((response, completion)) => Ok((without_host(response), completion)),
            Err(Unanswered { failure, .. }) => Err(self.report(&key.host, failure)),
        };

        // HTTP/1 closes without warning, so a body that is too long to send twice gets a new connection.
        if let Some(kept) = pool.take(&key, length.is_none_or(|length| length <= MAX_REPLAY_BYTES)) {
            let replay = Replay::new(body, pool.budget.clone());
            let answered = attempt(kept, replay.attempt().ok_or(Error::ConnectionTerminated)?).await?;
            let may_repeat = answered.as_ref().err().is_some_and(|Unanswered { reach, .. }| {
                *reach == Reach::Unread || (*reach == Reach::Unknown && head.method.is_idempotent())
            });
            match may_repeat.then(|| replay.attempt()).flatten() {
                Some(again) => body = again,
                None => return finish(answered),
            }
        }
        let limit = options.connect_timeout.unwrap_or(CONNECT_TIMEOUT);
        let connection = timeout(limit, self.connect(allowed, pool, &head, &key)).await.map_err(|_| {
            self.report(
                &key.host,
                Failure::new(format!("no connection was made in {limit:?}"), Error::ConnectionTimeout),
            )
        })??;
        finish(attempt(connection, body).await?)
    }

    async fn connect(
        &self,
        allowed: &[AllowedHost],
        pool: &Arc<ConnectionPool>,
        head: &Parts,
        key: &Key,
    ) -> Result<Connection, Error> {
        let path = self.find_path(allowed, head, &key.host, key.port).await?;
        let opening = async {
            let (charge, began) = (Charge::to_budget(&pool.budget, CONNECTION_BYTES)?, Instant::now());
            let (mut stream, forwarder) = path.open().await?;
            let connect_time = began.elapsed();
            if let Some((_, name)) = &key.tls {
                let trust = self.trust();
                if trust.is_unverified() {
                    self.report_unverified(name);
                }
                let is_http2;
                (stream, is_http2) = secure(stream, &trust, name, key.may_use_http2).await?;
                if is_http2 {
                    let shared = Http2::start(stream, charge).await?;
                    pool.keep(key.clone(), Connection::Http2(shared.clone()));
                    return Ok(Connection::Http2(shared));
                }
            }
            Ok(Connection::Http1(Http1::start(stream, forwarder, connect_time, charge).await?))
        };
        opening.await.map_err(|failure| self.report(&key.host, failure))
    }
}
