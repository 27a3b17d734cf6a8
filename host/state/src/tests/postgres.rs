//! What only PostgreSQL has: TLS, a shared schema, locks, and outages.

use std::time::Duration;

use futures::future::join_all;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
};
use tokio_postgres::Client;

use super::{fixture::*, server};
use crate::Postgres;

async fn check(url: &str) -> Result<()> {
    Postgres::new(url, Limits::DEFAULT)?.check().await
}

async fn number(client: &Client, query: &str) -> i64 {
    client.query_one(query, &[]).await.unwrap().get(0)
}

/// Returns a store, and the tests' own connection to its database.
async fn store_and_client() -> (Store, Client) {
    let database = server::new_database().await;
    (Store::at(server::url(server::port(), &database)), server::connect(&database).await)
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Up,
    /// Connections stay open, but nothing crosses them.
    Frozen,
    Down,
}

/// Stands between an engine and the server, and returns its own port.
async fn relay(link: watch::Receiver<Link>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let serve = async |mut near: TcpStream, mut link: watch::Receiver<Link>| {
        let mut far = TcpStream::connect(("127.0.0.1", server::port())).await.unwrap();
        near.set_nodelay(true).and(far.set_nodelay(true)).unwrap();
        tokio::select! {
            biased;
            _ = link.wait_for(|link| *link != Link::Up) => {}
            _ = tokio::io::copy_bidirectional(&mut near, &mut far) => return,
        }
        let _ = link.wait_for(|link| *link == Link::Down).await;
    };
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            tokio::spawn(serve(near, link.clone()));
        }
    });
    port
}

async fn assert_unavailable(store: &Store) {
    let (keyspace, a, queue) = (key("a/k"), name("a"), calls("a/f"));
    let (read, written, queued, leased) = tokio::join!(
        store.get(&keyspace, "x"),
        store.write(&keyspace, put("x", "lost")),
        store.enqueue(&a, call("f", "")),
        store.lease(&queue, 1, HOUR),
    );
    for error in [read.unwrap_err().into(), written.unwrap_err().into(), queued.unwrap_err(), leased.err().unwrap()] {
        assert_eq!(error.kind, ErrorKind::Unavailable);
        let expected = "the state database is unavailable; try again soon; the server's log has the cause";
        assert_eq!(format!("{error:#}"), expected);
    }
}

#[tokio::test]
async fn a_server_that_is_away_or_frozen_is_unavailable_until_it_is_back() {
    let _turn = server::turn().await;
    let (database, link) = (server::new_database().await, watch::Sender::new(Link::Down));
    let url = server::url(relay(link.subscribe()).await, &database);
    let store = Store::at(url.clone());
    assert!(check(&url).await.unwrap_err().is_transient());
    assert_unavailable(&store).await;

    link.send_replace(Link::Up);
    store.put("a/k", "x", "kept").await;
    let mut wakes = store.listen().await;
    link.send_replace(Link::Frozen);
    assert_unavailable(&store).await;
    link.send_replace(Link::Down);
    assert_unavailable(&store).await;

    link.send_replace(Link::Up);
    while next_wake(&mut wakes).await != Wake::Missed {}
    eventually("it recovers", async || store.get(&key("a/k"), "x").await.is_ok()).await;
    assert_eq!(store.value("a/k", "x").await.unwrap(), "kept");
    store.call("a/g", "").await;
    wake_of(&mut wakes, &calls("a/g")).await;
}

#[tokio::test]
async fn the_servers_certificate_and_name_are_verified() {
    let _turn = server::turn().await;
    let url = server::url(server::port(), &server::new_database().await);
    let without_authority = url.split_once("&sslrootcert").unwrap().0;
    for mode in ["", "&sslmode=require", "&sslmode=verify-full&channel_binding=require"] {
        assert_eq!(check(&format!("{url}{mode}")).await, Ok(()));
    }
    for (wrong, cause) in [
        (url.replace("ca.pem", "other-ca.pem"), "UnknownIssuer"),
        (url.replace("ca.pem", "other-ca.pem") + "&sslmode=require", "UnknownIssuer"),
        (without_authority.into(), "UnknownIssuer"),
        (url.replace("localhost", "127.0.0.1"), "not valid for name"),
        (format!("{without_authority}&sslmode=disable"), "no encryption"),
        (url.replace("test-password", "wrong-password"), "password authentication failed"),
    ] {
        let error = check(&wrong).await.unwrap_err();
        assert!(error.message.contains(cause) && !error.message.contains("-password"), "{wrong}: {error}");
    }
}

#[tokio::test]
async fn replicas_make_the_schema_once_and_refuse_a_newer_format() {
    let _turn = server::turn().await;
    let database = server::new_database().await;
    let (url, client) = (server::url(server::port(), &database), server::connect(&database).await);
    assert_eq!(join_all((0..4).map(|_| check(&url))).await, vec![Ok(()); 4]);
    assert_eq!(number(&client, "SELECT version FROM scission.format").await, 1);
    client.batch_execute("UPDATE scission.format SET version = 2").await.unwrap();
    let error = check(&url).await.unwrap_err();
    assert!(!error.is_transient() && error.message.contains("format version 2"), "{error}");
    assert_unavailable(&Store::at(url)).await;
}

#[tokio::test]
async fn writes_wait_for_the_disk_whatever_the_databases_default() {
    let _turn = server::turn().await;
    let database = server::new_database().await;
    let (url, client) = (server::url(server::port(), &database), server::connect(&database).await);
    check(&url).await.unwrap();
    let trap = format!(
        "ALTER DATABASE {database} SET synchronous_commit = off;
         ALTER TABLE scission.entries ADD setting text DEFAULT current_setting('synchronous_commit')"
    );
    client.batch_execute(&trap).await.unwrap();
    Store::at(url).put("a/k", "x", "").await;
    assert_eq!(number(&client, "SELECT count(*) FROM scission.entries WHERE setting = 'on'").await, 1);
}

#[tokio::test]
async fn a_namespace_that_is_stuck_leaves_connections_for_the_others() {
    let _turn = server::turn().await;
    let (store, client) = store_and_client().await;
    store.put("a/k", "x", "").await;
    store.call("a/f", "").await;
    client.batch_execute("BEGIN; SELECT FROM scission.key_usage, scission.queue_usage FOR UPDATE").await.unwrap();
    let stuck = join_all((0..60).map(async |number| match number % 3 {
        0 => drop(store.put("a/k", "x", "").await),
        1 => drop(store.call("a/f", "").await),
        _ => store.clear(&key("a/j")).await.unwrap(),
    }));
    let others = async {
        store.put("b/k", "x", "served").await;
        store.ended("b/f", "", Verdict::Succeeded).await;
        assert_eq!(store.value("b/k", "x").await.unwrap(), "served");
        client.batch_execute("COMMIT").await.unwrap();
    };
    tokio::join!(stuck, others);
}

#[tokio::test]
async fn expired_keys_are_deleted_and_then_no_query_is_sent() {
    let _turn = server::turn().await;
    let (store, client) = store_and_client().await;
    store.listen().await;
    let expires = Some(now() + Duration::from_millis(300));
    store.write(&key("a/k"), Write { expires, ..put("brief", "") }).await.unwrap();
    eventually("the key is deleted", async || number(&client, "SELECT count(*) FROM scission.entries").await == 0)
        .await;
    let busy = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
                AND backend_type = 'client backend' AND state_change > now() - interval '0.8 s'";
    eventually("the engine is idle", async || number(&client, busy).await == 0).await;
}
