//! Holding work open until the test releases it, so that no test has to race against a clock.

use std::{
    fs,
    net::TcpStream,
    path::Path,
    sync::{Arc, Mutex},
};

use super::{
    Loopback,
    cluster::{CLUSTER, host_address},
    eventually, respond,
};

/// A function that answers with the number of requests that its instance has served. With `?hold=1` it first waits at
/// the gate, so deploy it with [`Gate::flags`].
pub const GATED: &str = "let count = 0;
module.exports = async ({ request }) => {
    if (request.query.hold) await fetch(process.env.GATE);
    return { status: 200, body: String(++count) };
};";

/// A server that answers no request until the test opens it. A function that calls the gate stays in flight until then.
pub struct Gate {
    authority: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    is_open: bool,
    held: Vec<TcpStream>,
}

/// Opens the gate when dropped, so that a test that fails does not wait for its held requests to time out.
struct OpenOnDrop<'a>(&'a Gate);

impl Drop for OpenOnDrop<'_> {
    fn drop(&mut self) {
        self.0.open();
    }
}

impl Gate {
    /// Listens on loopback or, when a cluster is being tested, at the address where pods reach this machine.
    pub fn start() -> Self {
        let address = if CLUSTER.is_some() { host_address() } else { "127.0.0.1".into() };
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Loopback::start_at(&address, move |_, stream| {
            let mut state = shared.lock().unwrap();
            if state.is_open {
                respond(stream, 200, "", b"");
            } else {
                state.held.push(stream.try_clone().unwrap());
            }
        });
        Self { authority: server.authority, state }
    }

    /// The flags that let a function call the gate, and put the gate's URL in its variable `GATE`.
    pub fn flags(&self) -> String {
        format!("--allow-host {0} --env-var GATE=http://{0}", self.authority)
    }

    /// The number of requests that are waiting at the gate.
    pub fn held(&self) -> usize {
        self.state.lock().unwrap().held.len()
    }

    /// Answers the requests that are waiting. The gate stays open, so it answers later requests at once.
    pub fn open(&self) {
        let mut state = self.state.lock().unwrap();
        state.is_open = true;
        state.held.drain(..).for_each(|mut stream| respond(&mut stream, 200, "", b""));
    }

    /// Runs `request` on `count` threads. Once all of them are waiting at the gate, this runs `meanwhile`, opens the
    /// gate, and returns the threads' results.
    pub fn hold<T: Send>(&self, count: usize, request: impl Fn(usize) -> T + Sync, meanwhile: impl FnOnce()) -> Vec<T> {
        std::thread::scope(|scope| {
            let (request, opener) = (&request, OpenOnDrop(self));
            let callers: Vec<_> = (0..count).map(|index| scope.spawn(move || request(index))).collect();
            eventually("every request is at the gate", || {
                assert!(!callers.iter().any(|caller| caller.is_finished()), "a request ended before the gate opened");
                self.held() >= count
            });
            meanwhile();
            drop(opener);
            callers.into_iter().map(|caller| caller.join().unwrap()).collect()
        })
    }
}

/// Lets the toy builder's `held` command finish, in every builder's cache under `directory`. A builder cannot call a
/// [`Gate`], so it waits for a file instead.
pub fn release_builds(directory: &Path) {
    for entry in walkdir::WalkDir::new(directory).into_iter().flatten().filter(|entry| entry.file_name() == "runs") {
        // The platform may be deleting this cache, so callers try again until the build has ended.
        let _ = fs::write(entry.path().with_file_name("released"), "");
    }
}
