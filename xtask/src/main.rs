//! The project's chores: `cargo xtask bundle | wheels | test | lint | bench | fuzz | dist | image`.

mod bench;
mod bundle;
mod cluster;
mod dist;
mod fuzz;
mod go;
mod go_jumps;
mod go_library;
mod go_projects;
mod image;
mod licences;
mod lint;
mod phase;
mod python;
mod shell;
mod test;
mod test_images;
mod tools;

use anyhow::{Result, bail};

use crate::{image::NativeCode, test::Suite};

const USAGE: &str = "usage: cargo xtask COMMAND
  bundle [python | go]       build those environments, and install them for servers on this machine
  wheels                     build the python environment with all its native packages, as it is released
  test                       run every quick test in one process, and a chosen few on a cluster
  test full                  run all the tests, with upgrades and the release's tarball
  test FILTER                run the tests in one process whose names hold FILTER
  test kubernetes [FILTER]   run the tests on a cluster
  test containers            run the tests of containers, on a cluster
  lint                       run the formatters, linters and type checkers
  bench [PART]               measure Scission beside its peers
  fuzz SECONDS [TARGET]      run each fuzz target for so long
  dist                       write a release in dist/
  image [NAME:TAG]           assemble the container image
  rootfs DIRECTORY           write the image's files";

fn main() -> Result<()> {
    std::env::set_current_dir(shell::repository())?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    phase::print_summary();
    result
}

fn run(arguments: &[&str]) -> Result<()> {
    if matches!(arguments, ["dist" | "image" | "rootfs", ..]) {
        bundle::add_all_wheels()?;
    }
    match *arguments {
        ["wheels"] => bundle::add_all_wheels().map(|directory| println!("{}", directory.display())),
        ["bundle", ref name @ ..] if name.len() < 2 => {
            bundle::make(name.first().copied()).map(|directory| println!("{}", directory.display()))
        }
        ["test"] => test::everywhere(Suite::Quick),
        ["test", "full"] => test::everywhere(Suite::Full),
        ["test", "kubernetes"] => test::on_kubernetes(Suite::Full),
        ["test", "containers"] => test::on_kubernetes(Suite::Matching("containers::")),
        ["test", "kubernetes", filter] => test::on_kubernetes(Suite::Matching(filter)),
        ["test", filter] => test::in_one_process(Suite::Matching(filter)),
        ["dist"] => {
            dist::write(&dist::build_binary()?, "dist".as_ref()).map(|tarball| println!("{}", tarball.display()))
        }
        ["image"] => write_image(image::DEFAULT_NAME),
        ["image", name] => write_image(name),
        ["rootfs", directory] => image::write_rootfs(&dist::build_binary()?, directory.as_ref(), NativeCode::Fresh),
        ["bench-in-cluster", binary] => bench::kubernetes::measure(binary),
        ["fuzz", seconds, ref only @ ..] if only.len() < 2 => fuzz::run(seconds, only.first().copied()),
        ["lint"] => lint::run(),
        ["bench"] => bench::run(None),
        ["bench", part] => bench::run(Some(part)),
        _ => bail!(USAGE),
    }
}

fn write_image(name: &str) -> Result<()> {
    image::write_archive(&dist::build_binary()?, &[name], NativeCode::Fresh)
        .map(|archive| println!("{}", archive.display()))
}
