//! An instance that is replaced takes nothing new, finishes its requests, and closes its WebSockets with 1001.

use crate::support::{
    Gate, Tenant, eventually,
    probe::{self, instance_of},
};

/// Makes a change while the probe has requests and a WebSocket open. `change` returns once it has taken effect.
fn assert_drains(t: &Tenant, flags: &str, change: impl FnOnce()) {
    let gate = Gate::start();
    let mut socket = probe::deploy_and_connect(t, &format!("{flags} {}", gate.flags()));
    let old = socket.ask("instance");
    let meanwhile = || {
        change();
        assert_ne!(instance_of(&t.get("/f")), old);
        assert_ne!(probe::connect(t).ask("instance"), old);
        assert_eq!(socket.close_code(), 1001);
    };
    let call = |index| match index {
        0 => probe::finish_stream(probe::begin_stream(t, "streaming", "hold")),
        _ => t.get("/f?do=hold").json(),
    };
    gate.hold(3, call, meanwhile).iter().for_each(|answer| assert_eq!(answer["instance"], old, "{answer}"));
}

#[test]
fn an_update_drains_the_old_instance() {
    let t = Tenant::new();
    assert_drains(&t, "-e VERSION=old", || {
        t.run("fn update --name f -e VERSION=new");
        assert_eq!(t.get("/f").json()["version"], "new");
    });
}

#[test]
fn a_changed_secret_drains_the_old_instance() {
    let t = Tenant::new();
    t.store("secret", "db", "password=hunter2");
    assert_drains(&t, "--secret db:db", || {
        t.store("secret", "db", "password=hunter3");
        eventually("the change arrives", || t.get("/f?do=secret").json()["secret"] == "hunter3");
    });
}

#[test]
fn a_websocket_that_is_never_quiet_does_not_keep_old_code_running() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "--fntimeout 2");
    t.run("fn update --name f -e VERSION=new");
    assert_eq!(probe::chat_until_closed(&mut socket), 1001);
}

#[test]
fn deleting_a_function_closes_its_websockets() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "");
    t.run("fn delete --name f");
    assert_eq!(socket.close_code(), 1001);
}
