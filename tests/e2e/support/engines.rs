//! Running one test on each engine of the state store: the embedded one, and PostgreSQL over TLS.

use std::{
    process::{Child, Command, Stdio},
    sync::{Arc, LazyLock},
    thread,
};

use super::{Backend, Backends, Outcome, Server, Tenant, cluster::CLUSTER};

/// The PostgreSQL server that tests share, and the process that stops it when they have all ended.
static SHARED: LazyLock<(Arc<Backends>, Child)> = LazyLock::new(|| {
    let server = Backends::start(&[Backend::Postgres]);
    // A static is never dropped, but this pipe closes when the tests' process exits.
    let mut janitor = Command::new("sh");
    janitor.args(["-c", r#"read -r line; kill -s QUIT "$0"; sleep 1; rm -rf "$1""#]);
    janitor.arg(server.process_id(Backend::Postgres).to_string()).arg(server.file(""));
    let janitor = janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    (Arc::new(server), janitor)
});

/// An empty PostgreSQL database of the test's own.
pub struct Database {
    pub url: String,
}

impl Database {
    /// Creates a database on the server that tests share.
    pub fn create() -> Self {
        let name = format!("d{:016x}", fastrand::u64(..));
        Self::main_of(&SHARED.0).query(&format!("create database {name}"));
        Self::named(&SHARED.0, &name)
    }

    /// Returns the database that a new server has. This is for a test that needs a whole server, to stop it.
    pub fn main_of(server: &Backends) -> Self {
        Self::named(server, "postgres")
    }

    fn named(server: &Backends, name: &str) -> Self {
        let (user, password, port) = (Backends::USER, Backends::PASSWORD, server.port("postgres"));
        let authority = server.file("ca.pem");
        Self {
            url: format!("postgres://{user}:{password}@localhost:{port}/{name}?sslrootcert={}", authority.display()),
        }
    }

    /// Returns the flag that has `scission serve` keep its state here.
    pub fn flag(&self) -> String {
        format!("--state-database {}", self.url)
    }

    /// Runs SQL, and returns each row on a line, with `|` between its columns.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        let mut psql = Command::new("psql");
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", sql, &self.url]);
        Outcome::of(&mut psql).succeeded().stdout.trim().into()
    }
}

/// Runs a test with a tenant of a new server on each engine. If a cluster is being tested, it runs once, there.
pub fn on_each_engine(test: impl Fn(&Tenant) + Sync) {
    if CLUSTER.is_some() { test(&Tenant::new()) } else { on_each_engine_with("", |t, _| test(t)) }
}

/// Starts a server with these flags on each engine, and runs the test on both at once. On PostgreSQL, the test also
/// gets the database. A failure's thread is named after its engine.
pub fn on_each_engine_with(flags: &str, test: impl Fn(&Tenant, Option<&Database>) + Sync) {
    let embedded = || test(&Tenant::on(Server::start(flags)), None);
    let postgres = || {
        let database = Database::create();
        test(&Tenant::on(Server::start(&format!("{flags} {}", database.flag()))), Some(&database));
    };
    thread::scope(|scope| {
        let named = |name: &str| thread::Builder::new().name(name.into());
        named("the embedded engine").spawn_scoped(scope, embedded).unwrap();
        named("PostgreSQL").spawn_scoped(scope, postgres).unwrap();
    });
}
