//! The sidecar of a function's container: it fetches the code, has the container load it, and
//! passes requests in under the function's limits.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    http::{Method, Response, header},
    routing::{get, post},
};
use http_body_util::BodyExt;
use parking_lot::RwLock;
use percent_encoding::percent_decode_str;
use scission_api::{Access, ApiResult, Caller, JsonBody, Keyspace, Platform, Proxy, RelayError, receiving_relayed};
use scission_archive::{Format, open_dir};
use scission_model::{
    CALL_DEPTH_HEADER, Error, Failure, Fault, FaultKind, InternalHost, Key, RUNTIME_PORT, Result, Revision,
    Specialization, text::truncate, wire::Assignment,
};
use serde_json::json;
use tokio::{
    sync::watch,
    time::{sleep, timeout, timeout_at},
};

use super::{
    ports::await_port,
    traffic::Meter,
    volume::{FUNCTION_VOLUME, share_new_directories},
};
use crate::{
    fetcher::Fetcher,
    function::{
        concurrency::ConcurrencyLimit,
        invocation::{Invocation, request_id, timed_out},
        logs::FunctionLog,
        state_api,
        time_limit::cut_at_limits,
    },
};

/// Less than any common server keeps an idle connection.
const KEEP_IDLE: Duration = Duration::from_secs(1);
/// How long a container may listen only on other ports before that is taken for a mistake.
const WRONG_PORT_GRACE: Duration = Duration::from_secs(5);
/// Routers go on sending for a moment after a pod has been told to stop.
const LINGER: Duration = Duration::from_secs(1);
/// A container may ask for its state as it starts, which is a moment before poolmgr says what it runs.
const ASSIGNMENT_WAIT: Duration = Duration::from_secs(30);
const MAX_REFUSAL_BYTES: usize = 2000;

pub struct Sidecar {
    fetcher: Fetcher,
    proxy: Proxy,
    meter: Meter,
    log: FunctionLog,
    /// The container's restart count at the last assignment, and the outcome of that assignment.
    loaded: tokio::sync::Mutex<Option<(u32, Result<(), Failure>)>>,
    /// The revision, from the moment that it begins to load.
    assigned: watch::Sender<Option<Arc<Revision>>>,
    serving: RwLock<Option<Arc<Serving>>>,
}

struct Serving {
    revision: Arc<Revision>,
    authority: String,
    concurrency: ConcurrencyLimit,
}

type Shared = State<Arc<Sidecar>>;

impl Sidecar {
    pub fn new(fetcher: Fetcher) -> Arc<Self> {
        share_new_directories();
        Arc::new(Self {
            fetcher,
            proxy: Proxy::new(KEEP_IDLE),
            meter: Meter::new(),
            log: FunctionLog::default(),
            loaded: Default::default(),
            assigned: watch::Sender::new(None),
            serving: RwLock::default(),
        })
    }

    pub fn routes(self: Arc<Self>, access: Arc<dyn Access>, others: Router) -> Router {
        let routes = Router::new()
            .route("/assignment", post(assign))
            .route(
                "/listening",
                get(async |_: Caller| Json(listening(RUNTIME_PORT, WRONG_PORT_GRACE, false).await.map(drop))),
            )
            .route("/traffic", get(async |_: Caller, State(sidecar): Shared| Json(sidecar.meter.read())))
            .route("/log", get(async |_: Caller, State(sidecar): Shared| Json(sidecar.log.lines())))
            // Kubernetes calls this before it stops the container. It only waits.
            .route("/drained", get(async |State(sidecar): Shared| sidecar.drained().await))
            .with_state(self.clone());
        receiving_relayed(routes.merge(others), access, move |revision, request| self.clone().answer(revision, request))
    }

    /// Serves the container's calls to its state, and to the routes, functions and topics of its namespace.
    pub fn neighbour_routes(self: Arc<Self>, platform: Arc<dyn Platform>) -> Router {
        Router::new().fallback(async move |mut request: Request| -> ApiResult<_> {
            if is_for_state(&request)
                && let Some(keyspace) = self.keyspace(platform.as_ref()).await?
            {
                return Ok(state_api::answer(Some(&keyspace), request).await);
            }
            let revision = self.serving.read().as_ref().map(|serving| serving.revision.key());
            let revision = revision.ok_or_else(|| Error::unavailable("the function has not loaded yet"))?;
            // Nothing says which request this call is for, so it gets the depth of the deepest one in flight.
            request.headers_mut().insert(CALL_DEPTH_HEADER, (self.meter.deepest() + 1).into());
            Ok(platform.call(&revision.namespace, request).await?)
        })
    }

    /// Returns the function's keyspace, if it has one.
    async fn keyspace(&self, platform: &dyn Platform) -> Result<Option<Keyspace>> {
        let mut changes = self.assigned.subscribe();
        let _ = timeout(ASSIGNMENT_WAIT, changes.wait_for(Option::is_some)).await;
        let Some(revision) = changes.borrow().clone() else { return Ok(None) };
        let Some(spec) = &revision.spec.function_spec.state else { return Ok(None) };
        Ok(Some(Keyspace::new(platform.keys(revision.namespace())?, &revision.function_key(), spec)))
    }

    pub async fn drained(&self) {
        if self.serving.read().is_some() {
            sleep(LINGER).await;
            self.meter.until_idle().await;
        }
    }

    async fn assign(&self, Assignment { revision, restarts }: Assignment) -> Result<Result<(), Failure>> {
        let mut loaded = self.loaded.lock().await;
        if let Some((_, outcome)) = loaded.as_ref().filter(|(at, _)| *at >= restarts) {
            return Ok(outcome.clone());
        }
        self.serving.write().take();
        self.assigned.send_replace(Some(revision.clone()));
        let limit = revision.spec.function_spec.scale().start_timeout();
        let outcome = match timeout(limit, self.load(&revision)).await {
            Ok(Ok(authority)) => {
                let concurrency = ConcurrencyLimit::new(revision.spec.limits.concurrency);
                *self.serving.write() = Some(Arc::new(Serving { revision, authority, concurrency }));
                Ok(())
            }
            Ok(Err(error)) if error.is_transient() => return Err(error),
            Ok(Err(error)) => Err(Failure::new(error)),
            Err(_) => Err(Failure::new(format_args!(
                "the container did not listen on port {} and load within {} s; raise the limit with --specializationtimeout",
                revision.container().map_or(RUNTIME_PORT, |container| container.port),
                limit.as_secs()
            ))),
        };
        Ok(loaded.insert((restarts, outcome)).1.clone())
    }

    /// Returns where the container listens.
    async fn load(&self, revision: &Revision) -> Result<String> {
        let container = revision.require_container()?;
        let Some(specialization) = revision.spec.specialization else {
            let is_slow = revision.spec.function_spec.scale().specialization_timeout.is_some();
            return listening(container.port, if is_slow { Duration::MAX } else { WRONG_PORT_GRACE }, true).await;
        };
        let (path, authority) = tokio::try_join!(
            self.place_code(revision, specialization),
            listening(container.port, WRONG_PORT_GRACE, false)
        )?;
        let request = Request::builder().method(Method::POST);
        let request = match specialization.version {
            1 => request.uri("/specialize").header(header::CONTENT_LENGTH, 0).body(Body::empty()),
            version => {
                let spec = &revision.spec;
                let body = json!({
                    "filepath": path,
                    "functionName": spec.function_spec.entry_point(),
                    "url": "",
                    "FunctionMetadata": { "name": spec.function, "namespace": revision.namespace(), "uid": spec.function_uid },
                    "envVersion": version,
                });
                request
                    .uri("/v2/specialize")
                    .header(header::CONTENT_TYPE, "application/json")
                    .body(body.to_string().into())
            }
        };
        let response = self.proxy.send(&authority, request.map_err(Error::wrap_internal)?, ()).await;
        let response =
            response.map_err(|_| Error::invalid("the container stopped while it was loading the function"))?;
        let status = response.status();
        if status.as_u16() < 300 {
            return Ok(authority);
        }
        let body = axum::body::to_bytes(response.into_body(), 1 << 20).await.unwrap_or_default();
        let mut text = String::from_utf8_lossy(&body).trim().to_owned();
        truncate(&mut text, MAX_REFUSAL_BYTES);
        Err(Error::invalid(format_args!("the container answered {status}: {text}")))
    }

    /// Returns the code's path.
    async fn place_code(&self, revision: &Revision, specialization: Specialization) -> Result<String> {
        let name = if specialization.version == 1 { "user" } else { "deployarchive" };
        let (volume, fetched) = (open_dir(FUNCTION_VOLUME.as_ref())?, self.fetcher.fetch_deployment(revision).await?);
        // Delete the code that the container was given before it restarted.
        let _ = volume.remove_file(name).or_else(|_| volume.remove_dir_all(name));
        if fetched.format == Format::Zip && !specialization.keep_archive {
            volume.create_dir_all(name)?;
            fetched.unpack(volume.open_dir(name)?).await?;
        } else {
            fetched.copy(volume, name.into()).await?;
        }
        Ok(format!("{FUNCTION_VOLUME}/{name}"))
    }

    async fn answer(self: Arc<Self>, revision: Key, request: Request) -> Result<Response<Body>, Fault> {
        let serving = self.serving.read().clone().filter(|serving| serving.revision.key() == revision);
        let serving = serving.ok_or_else(|| Fault::new(FaultKind::NotReady, "this pod does not have the revision"))?;
        if serving.revision.spec.specialization.is_some() && is_specialize(request.uri().path()) {
            return Err(Fault::new(FaultKind::NoRoute, "this path belongs to the environment, not to the function"));
        }
        let id = request_id(request.headers());
        self.pass(&serving, request).await.map_err(|fault| self.log.failed(fault, &id))
    }

    async fn pass(&self, serving: &Serving, mut request: Request) -> Result<Response<Body>, Fault> {
        let streaming = serving.revision.spec.function_spec.streaming;
        if let Some(limits) = streaming {
            request.extensions_mut().insert(limits);
        }
        let (permit, limit) = (serving.concurrency.acquire().await?, serving.revision.spec.limits.timeout());
        let Invocation { depth, deadline, .. } = Invocation::begin(request.headers(), limit);
        let in_flight = self.meter.begin(permit, depth);
        let sent = timeout_at(deadline, self.proxy.send(&serving.authority, request, in_flight.clone())).await;
        let response = sent.map_err(|_| timed_out(limit))?.map_err(|error| match error {
            RelayError::Undelivered(_) => Fault::new(FaultKind::NotReady, "the function's container is not listening"),
            RelayError::Fault(fault) => fault,
        })?;
        // The body owns the closure, so the request counts until its body has been sent.
        let hold = move |error| {
            let _ = &in_flight;
            error
        };
        let response = response.map(|body| Body::new(body.map_err(hold)));
        Ok(match streaming {
            Some(limits) => response.map(|body| cut_at_limits(body, limits)),
            None => response,
        })
    }
}

/// Runs on a task of its own, which outlasts the caller, since a container can be told to load only once.
async fn assign(_: Caller, State(sidecar): Shared, body: JsonBody) -> ApiResult<Json<Result<(), Failure>>> {
    let assignment = body.parse()?;
    Ok(Json(tokio::spawn(async move { sidecar.assign(assignment).await }).await.map_err(Error::wrap_internal)??))
}

async fn listening(port: u16, grace: Duration, is_image: bool) -> Result<String> {
    await_port(port, grace).await.map_err(|others| {
        let others = others.iter().map(u16::to_string).collect::<Vec<_>>().join(" and ");
        let fix = match is_image {
            true => "give the right one with --port, or, if it opens later, a --specializationtimeout",
            false => "an environment's image must serve Fission's protocol there",
        };
        Error::invalid(format_args!("the container listens on port {others}, not {port}; {fix}"))
    })
}

/// Whether the request is for the state API. One whose host is a function or the router never is.
fn is_for_state(request: &Request) -> bool {
    let named = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()?.split(':').next());
    let host = request.uri().host().or(named).and_then(InternalHost::of);
    let rest = request.uri().path().strip_prefix(state_api::PATH);
    matches!(host, None | Some(InternalHost::State))
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a server might route this path to its own specialize call, however it tidies paths.
fn is_specialize(path: &str) -> bool {
    let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let segments = path.split(['/', '\\']).map(|segment| segment.split(';').next().unwrap_or_default());
    let mut tidy = Vec::new();
    for segment in segments {
        match segment {
            "" | "." => {}
            ".." => drop(tidy.pop()),
            name => tidy.push(name),
        }
    }
    matches!(tidy[..], ["specialize"] | ["v2", "specialize"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbours_paths_are_not_taken_for_the_state_api() {
        for (host, target, expected) in [
            ("127.0.0.1:8879", "/v1/state?prefix=a", true),
            ("127.0.0.1:8879", "/v1/state/a/cas", true),
            ("127.0.0.1:8879", "/v1/statement", false),
            ("cart.function.internal:80", "/v1/state/a", false),
            ("router.fission", "/v1/state", false),
            ("127.0.0.1:8879", "http://cart.function.internal/v1/state", false),
        ] {
            let request = Request::builder().uri(target).header(header::HOST, host).body(Body::empty()).unwrap();
            assert_eq!(is_for_state(&request), expected, "{host} {target}");
        }
    }

    #[test]
    fn every_spelling_of_the_specialize_call_is_kept_from_callers() {
        for path in ["/specialize", "/v2/specialize/", "//V2/./%73pecialize", "/specialize;x", "/a%2F..%2Fspecialize"] {
            assert!(is_specialize(path), "{path}");
        }
        for path in ["/", "/specializer", "/shop/specialize"] {
            assert!(!is_specialize(path), "{path}");
        }
    }
}
