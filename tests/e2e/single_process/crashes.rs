//! What was acknowledged is never lost, and what is damaged is never used.

use std::{
    fs,
    io::Write,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use crate::support::{HELLO, Server, SmallDisk, Tenant, answering, assert_contains, eventually, noise};

/// Every third is too large for a literal.
fn source(version: u64) -> String {
    format!("{version} {}", if version.is_multiple_of(3) { ".".repeat(600_000) } else { String::new() })
}

/// One client's functions, each with the last version that was acknowledged, and the last that was sent.
#[derive(Default)]
struct Client([(Option<u64>, u64); 3]);

impl Client {
    fn write(&mut self, t: &Tenant, prefix: &str, index: usize) {
        let ((acknowledged, sent), file) = (&mut self.0[index], format!("{prefix}{index}.toy"));
        *sent += 1;
        t.write(&file, source(*sent));
        if ["update", "create"]
            .iter()
            .any(|verb| t.attempt(&format!("fn {verb} --code {file} --no-wait")).code == Some(0))
        {
            *acknowledged = Some(*sent);
        }
    }

    /// `read` gives a function's code, one way or another.
    fn assert_kept(&self, prefix: &str, read: impl Fn(&str) -> String) {
        for (index, (acknowledged, sent)) in self.0.iter().enumerate() {
            let Some(acknowledged) = *acknowledged else { continue };
            let found = read(&format!("{prefix}{index}"));
            assert!(
                (acknowledged..=*sent).any(|version| source(version) == found),
                "{prefix}{index} lost version {acknowledged}"
            );
        }
    }
}

#[test]
fn fifty_kills_amid_creates_updates_and_collections_lose_nothing() {
    let t = Tenant::on(Server::start_with("", vec![("SCISSION_BUNDLES", String::new())]));
    t.add_toy_environment("");
    let (mut random, mut clients) = (fastrand::Rng::with_seed(9), [("a", Client::default()), ("b", Client::default())]);
    for _ in 0..50 {
        let is_dead = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let (t, is_alive) = (&t, || !is_dead.load(SeqCst));
            for (prefix, client) in &mut clients {
                let mut random = random.fork();
                scope.spawn(move || {
                    (0..).take_while(|_| is_alive()).for_each(|_| client.write(t, prefix, random.usize(..3)))
                });
            }
            scope.spawn(move || (0..).take_while(|_| is_alive()).for_each(|_| drop(t.attempt("storage gc --grace 0"))));
            std::thread::sleep(Duration::from_millis(random.u64(..400)));
            t.server_mut().process.kill();
            is_dead.store(true, SeqCst);
        });
        t.server_mut().restart(|_| {});
        for (prefix, client) in &clients {
            client.assert_kept(prefix, |name| t.run(&format!("pkg getsrc --name {}", t.package_of(name))));
        }
    }
    eventually("every build has resumed and ended", || t.run("fn list").matches("Ready").count() == 6);
    for (prefix, client) in &clients {
        assert!(client.0.iter().all(|(acknowledged, _)| acknowledged.is_some()));
        client.assert_kept(prefix, |name| t.run(&format!("fn test --name {name}")));
    }
}

#[test]
fn a_damaged_package_program_or_builders_cache_is_made_again() {
    let t = Tenant::new();
    t.add_toy_environment("");
    t.write("a.toy", "toy").publish("f", "--code a.toy");
    t.server_mut().restart(|data| {
        let files = ["packages", "programs", "builds"]
            .map(|cache| walkdir::WalkDir::new(data.join("cache").join(cache).join(&t.namespace)).min_depth(2));
        let damaged = files.into_iter().flatten().map(|file| {
            let path = file.unwrap().into_path();
            fs::write(&path, "?".repeat(path.metadata().unwrap().len() as usize)).unwrap();
        });
        assert_eq!(damaged.count(), 4);
    });
    assert_eq!(t.get("/f").ok(), "TOY");
    t.write("a.toy", "again").run("fn update --name f --code a.toy");
    assert_eq!(t.get("/f").ok(), "AGAIN");
    assert_contains(&t.server().process.output(), "is damaged, and will be made again");
}

#[test]
fn a_full_disk_fails_the_write_and_loses_nothing() {
    let disk = SmallDisk::start("size=16m", "cache");
    let (data, run) = (&disk.data, |line: &str| disk.run(line));
    let write = |name: &str, content: Vec<u8>| disk.write(name, content);
    write("kept.js", HELLO.into());
    run("fn create --code kept.js").succeeded();

    let doomed: Vec<_> = (0..4).map(|index| format!("doomed{index}")).collect();
    for name in &doomed {
        write("doomed.js", answering(name).into());
        run(&format!("fn create --name {name} --code doomed.js")).succeeded();
    }

    let fill = || {
        let mut ballast = fs::File::options().create(true).append(true).open(data.join("ballast")).unwrap();
        assert!(ballast.write_all(&vec![0; 16 << 20]).is_err());
    };
    fill();
    write("kept.js", (answering("new") + &" ".repeat(600_000)).into());
    run("fn update --code kept.js").failed_with("No space left");
    write("large", noise(900_000, 1));
    run("secret create --name s --from-file large").failed_with("No space left");
    assert_eq!(run("fn test --name kept").succeeded().stdout, "hello");

    // These use up the pages that are free inside the database, so that a deletion needs new ones.
    write("value", noise(2000, 2));
    let create = |index: u32| run(&format!("secret create --name filler{index} --from-file value")).code;
    assert!((0..2000).any(|index| create(index) != Some(0)));
    for name in &doomed {
        fill();
        run(&format!("fn delete --name {name}")).succeeded();
    }
    eventually("their archives are collected", || {
        fill();
        run("storage gc --grace 0").succeeded();
        fs::read_dir(data.join("storage/scission-archives-v1/default")).unwrap().count() == 1
    });

    fs::remove_file(data.join("ballast")).unwrap();
    run("secret create --name s --from-file large").succeeded();
    run("fn update --code kept.js").succeeded();
    assert_eq!(run("fn test --name kept").succeeded().stdout, "new");
}
