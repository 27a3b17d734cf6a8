//! What instances are charged, and what is kept for namespaces that have little.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::{GATED, Gate, HELLO, Server, Tenant, eventually};

const MIB: u64 = 1 << 20;

#[test]
fn an_instance_is_charged_for_the_pages_of_its_snapshot_that_it_writes() {
    let t = Tenant::on(Server::start(""));
    let source = "const table = new Uint8Array(60 << 20).fill(1);
    module.exports = ({ request }) => ({ status: 200, body: String(request.query.write ? table.fill(2)[0] : table.indexOf(0)) })";
    t.deploy("f", source, "");
    let charged = || t.server().metric("scission_instance_memory_bytes") / MIB;
    assert_eq!(t.get("/f").ok(), "-1");
    eventually("reading has cost next to nothing", || t.server().metric("scission_instances ") == 1 && charged() < 5);
    assert_eq!(t.get("/f?write=1").ok(), "2");
    eventually("writing is charged in full", || (60..65).contains(&charged()));
    t.run("fn delete --name f");
    eventually("all is given back", || t.server().metric("scission_instance_memory_bytes") == 0);
}

#[test]
fn a_burst_of_python_fits_where_whole_snapshots_would_not() {
    let (t, gate) = (Tenant::on(Server::start("--instance-memory-mib 512")), Gate::start());
    let source =
        "import os, urllib.request\ndef main():\n    urllib.request.urlopen(os.environ['GATE'])\n    return 'ok'";
    t.write("f.py", source).publish("f", &format!("--code f.py {}", gate.flags()));
    assert_eq!(gate.hold(30, |_| t.get("/f").status, || {}), [200; 30]);
}

#[test]
fn one_namespace_cannot_take_the_last_of_the_memory_or_of_the_slots() {
    let hungry = "module.exports = async ({ request }) => {
        globalThis.held ??= new Uint8Array(50 << 20);
        if (request.query.hold) await fetch(process.env.GATE);
        return { status: 200 };
    }";
    for (flags, source, most) in [("--instance-memory-mib 256", hungry, 4), ("--max-instances 32", GATED, 30)] {
        let (greedy, gate) = (Tenant::on(Server::start(flags)), Gate::start());
        let modest = greedy.neighbour();
        greedy.deploy("f", source, &gate.flags());
        let meanwhile = || {
            assert_eq!(greedy.get("/f").status, 429, "{flags}");
            modest.deploy("f", HELLO, "");
            assert_eq!(modest.get("/f").ok(), "hello", "{flags}");
        };
        assert_eq!(gate.hold(most, |_| greedy.get("/f?hold=1").status, meanwhile), vec![200; most]);
    }
}

#[test]
fn instances_that_write_more_of_their_snapshot_than_there_is_room_for_are_stopped() {
    let (t, gate, later) = (Tenant::on(Server::start("--namespace-memory-mib 128")), Gate::start(), Gate::start());
    let source = "const table = new Uint8Array(50 << 20).fill(1);
    module.exports = async () => {
        await fetch(process.env.GATE);
        table.fill(2);
        await fetch(process.env.LATER);
        return { status: 200 };
    }";
    t.deploy("f", source, &format!("{} {}", gate.flags(), later.flags().replace("GATE=", "LATER=")));
    let refused = AtomicUsize::new(0);
    let call = |_| {
        let status = t.get("/f").status;
        if status == 429 && refused.fetch_add(1, SeqCst) == 2 {
            later.open();
        }
        status
    };
    let statuses = gate.hold(5, call, || {});
    assert!(statuses.contains(&200) && refused.into_inner() >= 3, "{statuses:?}");
}
