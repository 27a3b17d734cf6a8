//! A program that misbehaves as it is told: by its query string as a function, or by its command as a builder.

use std::{
    env,
    fs::{self, File},
    hint::black_box,
    io::{self, Seek, SeekFrom, Write},
    thread::sleep,
    time::Duration,
};

use wasip2::{
    filesystem::{
        preopens,
        types::{DescriptorFlags, OpenFlags, PathFlags},
    },
    http::{
        outgoing_handler,
        types::{Fields, OutgoingRequest, Scheme},
    },
};

const MIB: usize = 1 << 20;

fn main() -> io::Result<()> {
    let order = env::var("QUERY_STRING").unwrap_or_else(|_| env::args().collect::<Vec<_>>().join("="));
    let (verb, argument) = order.split_once('=').unwrap_or((&order, ""));
    let output = env::var("DEPLOY_PKG").unwrap_or("/tmp".into());
    let mut forever = 0u64..;
    match verb {
        "spin" => spin(),
        "sleep" => sleep(Duration::from_secs(1 << 30)),
        "poll" => {
            let timer = wasip2::clocks::monotonic_clock::subscribe_duration(1_000_000);
            forever.for_each(|_| _ = timer.ready());
        }
        "recurse" => eprintln!("{}", recurse(black_box(0))),
        "memory" => forever.for_each(|_| std::mem::forget(black_box(vec![1u8; MIB]))),
        "handles" => forever.for_each(|_| std::mem::forget(Fields::new())),
        "files" => open_files(),
        "hoard" => {
            for _ in 0..2000 {
                std::mem::forget(Fields::from_list(&[("a".into(), vec![b'a'; 120_000])]));
            }
            spin();
        }
        "flood" => (0..40_000).for_each(|line| eprintln!("line {line:060}")),
        "fill" => fill(File::create("/tmp/large")?)?,
        "fill-nameless" => {
            fill(File::create("/tmp/gone").and_then(|file| fs::remove_file("/tmp/gone").map(|()| file))?)?
        }
        "fill-sparsely" => {
            let mut file = File::create("/tmp/sparse")?;
            forever
                .try_for_each(|index| file.seek(SeekFrom::Start(index * 4096)).and_then(|_| file.write_all(b"x")))?;
        }
        "litter" => forever.try_for_each(|index| fs::write(format!("/tmp/{index}"), ""))?,
        "nest" => {
            fs::create_dir("/tmp/a")?;
            forever.try_for_each(|_| {
                fs::create_dir("/tmp/b")
                    .and_then(|()| fs::rename("/tmp/a", "/tmp/b/a"))
                    .and_then(|()| fs::rename("/tmp/b", "/tmp/a"))
            })?;
        }
        "churn" => (0..40).try_for_each(|_| fs::write("/tmp/reused", vec![1; MIB]))?,
        "link" => {
            #[allow(deprecated, reason = "WASI's own call is not stable")]
            fs::soft_link(argument, format!("{output}/link"))?;
            eprintln!("through the link: {:?}", fs::read_to_string(format!("{output}/link")));
        }
        "read" => eprintln!("read: {:?}", fs::read_to_string(argument)),
        "call" => call(argument),
        _ => {}
    }
    println!("Content-Type: text/plain\n\nunharmed");
    Ok(())
}

fn spin() -> ! {
    loop {
        black_box(());
    }
}

/// It keeps nothing in its own memory, so it is the host's stack that fills.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}

/// Through WASI 0.2, as the adapter for preview 1 has a lower limit of its own.
fn open_files() {
    let (directory, _) =
        preopens::get_directories().into_iter().find(|(_, path)| path == "/tmp").expect("there is a /tmp");
    while let Ok(file) = directory.open_at(PathFlags::empty(), "same", OpenFlags::CREATE, DescriptorFlags::WRITE) {
        std::mem::forget(file);
    }
}

fn fill(mut file: File) -> io::Result<()> {
    loop {
        file.write_all(&[1; 1 << 16])?;
    }
}

fn call(authority: &str) {
    let request = OutgoingRequest::new(Fields::new());
    let _ = (
        request.set_scheme(Some(&Scheme::Http)),
        request.set_authority(Some(authority)),
        request.set_path_with_query(Some("/")),
    );
    if let Ok(pending) = outgoing_handler::handle(request, None) {
        pending.subscribe().block();
    }
}
