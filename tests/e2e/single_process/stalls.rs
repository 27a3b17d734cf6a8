//! A volume, a bucket or a disk that gives no service, and a shutdown that comes in the middle of work.

use std::{fs, process::Command, time::Duration};

use crate::support::{FILES, Gate, HELLO, Minio, Outcome, Server, SmallDisk, Tenant, at_once, eventually, request};

/// Opening a named pipe that has no writer blocks, as any call on a dead network file system does.
#[test]
fn a_stalled_volume_stalls_only_its_function() {
    let volume = tempfile::tempdir().unwrap();
    Outcome::of(Command::new("mkfifo").arg(volume.path().join("pipe"))).succeeded();
    let mut t = Tenant::on(Server::start(&format!("--volume a/data={}", volume.path().display())));
    t.namespace = "a".into();
    t.deploy("stalled", FILES, "--volume data:/data --fntimeout 1");
    t.deploy("other", FILES, "--volume data:/data");
    // There are more of these than the function has threads, and than the server has.
    assert_eq!(at_once(100, |_| t.get("/stalled?path=/data/pipe").status), [504; 100]);
    assert_eq!(t.get("/other?path=/data/file&text=written").ok(), "written");
    assert_eq!(t.get("/other?path=/data").ok(), "file,pipe");
    let moving = "const fs = require('fs'); module.exports = () => {
        fs.renameSync('/data/file', '/data/moved');
        return { status: 200, body: fs.readFileSync('/data/moved', 'utf8') };
    }";
    t.deploy("moving", moving, "--volume data:/data");
    assert_eq!(t.get("/moving").ok(), "written");

    t.server().process.terminate();
    eventually("the server stops", || t.server_mut().process.child.try_wait().unwrap().is_some());
}

#[test]
fn fetching_a_function_does_not_count_against_its_time_limit() {
    let minio = Minio::start("127.0.0.1");
    let t = Tenant::on(Server::start_with(&format!("--storage s3://{}", Minio::BUCKET), minio.variables()));
    t.deploy("f", HELLO, "--fntimeout 1");
    t.server_mut().restart(|data| fs::remove_dir_all(data.join("cache/packages")).unwrap());
    minio.signal("STOP");
    let answers = at_once(4, |index| {
        if index == 0 {
            std::thread::sleep(Duration::from_secs(2));
            minio.signal("CONT");
        }
        t.get("/f").text
    });
    assert_eq!(answers, ["hello"; 4]);
}

#[test]
fn a_shutdown_waits_for_work_that_follows_a_response() {
    let (t, gate) = (Tenant::on(Server::start("")), Gate::start());
    let source = "export default { fetch(request, env, context) {
        context.waitUntil(fetch(process.env.GATE).then(() => fetch(process.env.LATER)));
        return new Response('accepted');
    } }";
    let later = Gate::start();
    t.deploy("f", source, &format!("{} {}", gate.flags(), later.flags().replace("GATE=", "LATER=")));
    assert_eq!(t.get("/f").ok(), "accepted");
    // A quiet stream whose caller has left is not waited for.
    let quiet = "export default { fetch: () => new Response(new ReadableStream({ start: () => void setInterval(() => {}, 1000) })) }";
    t.deploy("quiet", quiet, "--fntimeout 600");
    drop(ureq::get(t.url("/quiet")).call().unwrap());
    eventually("the work has begun", || gate.held() == 1);
    t.server().process.terminate();
    eventually("the server stops listening", || request("GET", &t.router(), &[], ()).is_err());
    gate.open();
    eventually("the work goes on", || {
        t.server_mut().process.assert_alive();
        later.held() == 1
    });
    eventually("the server says what it waits for", || t.server().process.output().contains("that 1 requests left"));
    later.open();
    eventually("the server stops", || t.server_mut().process.child.try_wait().unwrap().is_some());
}

#[test]
fn a_function_reads_its_secrets_on_a_full_disk() {
    let disk = SmallDisk::start("size=64m,nr_inodes=500", "cache/code");
    let (data, run) = (&disk.data, |line: &str| disk.run(line).succeeded().stdout);
    disk.write("f.js", FILES);
    run("secret create --name db --from-literal password=swordfish");
    run("fn create --code f.js --secret db:db --onceonly");
    run("secret update --name db --from-literal password=changed");

    // The new value is not in a file yet.
    assert!(fs::write(data.join("ballast"), vec![0; 64 << 20]).is_err());
    assert_eq!(run("fn test --name f --query path=/secrets/db/password"), "changed");
    // With no inodes left either, not even a directory can be made. The server frees some as it tidies up.
    let mut directories = (0..).map(|index| fs::create_dir(data.join(index.to_string())));
    eventually("an instance starts with no /tmp", || {
        assert!(directories.by_ref().take(500).any(|made| made.is_err()));
        assert_eq!(run("fn test --name f --query path=/secrets/db/password"), "changed");
        run("fn log --name f").contains("this instance has no /tmp, because the server's disk is full")
    });
}
