//! Sends a request to a host outside: on a kept connection if there is one, and again if that proves to be closed.

use std::{sync::Arc, time::Duration};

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
const MAX_ATTEMPTS: u32 = 3;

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
        let mut key = self.key_of(&head)?;
        let length = head.headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        // HTTP/1 sends no body for these, and some servers refuse even an empty one over HTTP/2.
        if length == Some(0) || (length.is_none() && [Method::GET, Method::HEAD].contains(&head.method)) {
            body = Empty::new().map_err(|never| match never {}).boxed_unsync();
        }
        let (replay, mut attempts) = (Replay::new(body, pool.budget.clone()), 0);
        let mut body = replay.attempt().ok_or(Error::ConnectionTerminated)?;
        // HTTP/1 closes without warning, so a body that is too long to send twice gets a new connection.
        let mut kept = pool.take(&key, length.is_none_or(|length| length <= MAX_REPLAY_BYTES));
        loop {
            let was_kept = kept.is_some();
            let connection = match kept.take() {
                Some(kept) => kept,
                None => self.connect_in_time(allowed, pool, &head, &key, options.connect_timeout).await?,
            };
            let is_http2 = matches!(connection, Connection::Http2(_));
            let answering = connection.send(Request::from_parts(head.clone(), body), pool, &key);
            let answered = timeout(options.first_byte_timeout.unwrap_or(Duration::MAX), answering).await;
            let Unanswered { reach, failure } = match answered.map_err(|_| Error::ConnectionReadTimeout)? {
                Ok((response, completion)) => return Ok((without_host(response), completion)),
                Err(unanswered) => unanswered,
            };
            let may_repeat = match reach {
                Reach::Unread => was_kept || is_http2,
                Reach::Unknown => was_kept && head.method.is_idempotent(),
                Reach::NeedsHttp1 => std::mem::take(&mut key.may_use_http2),
                Reach::Final => false,
            };
            attempts += 1;
            let again = (may_repeat && attempts < MAX_ATTEMPTS).then(|| replay.attempt()).flatten();
            body = again.ok_or_else(|| self.report(&key.host, failure))?;
        }
    }

    async fn connect_in_time(
        &self,
        allowed: &[AllowedHost],
        pool: &Arc<ConnectionPool>,
        head: &Parts,
        key: &Key,
        limit: Option<Duration>,
    ) -> Result<Connection, Error> {
        let limit = limit.unwrap_or(CONNECT_TIMEOUT);
        let late = || Failure::new(format!("no connection was made in {limit:?}"), Error::ConnectionTimeout);
        timeout(limit, self.connect(allowed, pool, head, key)).await.map_err(|_| self.report(&key.host, late()))?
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
            // A connection keeps its trust settings after the instance that chose them has gone.
            let trust = self.trust();
            let bytes = CONNECTION_BYTES + key.tls.as_ref().map_or(0, |_| trust.bytes as u64);
            let (charge, began) = (Charge::to_budget(&pool.budget, bytes)?, Instant::now());
            let (mut stream, forwarder) = path.open().await?;
            let connect_time = began.elapsed();
            if let Some((_, name)) = &key.tls {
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
            Ok(Connection::Http1(Http1::start(stream, forwarder, connect_time, charge).await?.into()))
        };
        opening.await.map_err(|failure| self.report(&key.host, failure))
    }
}
