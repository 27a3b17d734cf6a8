//! The project's chores: `cargo xtask bundle | test | lint | bench | fuzz | dist | image`.

mod bench;
mod bundle;
mod cluster;
mod dist;
mod fuzz;
mod go;
mod image;
mod licences;
mod lint;
mod python;
mod shell;
mod test;
mod test_images;
mod tools;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask COMMAND
  bundle [python | go]       make those environments, where servers on this machine find them
  test                       run all the tests
  test FILTER                run those in one process whose names hold FILTER
  test kubernetes [FILTER]   run those on a cluster
  test containers            run those of containers, on a cluster
  lint                       run the formatters, linters and type checkers
  bench [PART]               measure Scission beside its peers
  fuzz SECONDS [TARGET]      run each fuzz target for so long
  dist                       write a release in dist/
  image [NAME:TAG]           assemble the container image
  rootfs DIRECTORY           write the image's files";

fn main() -> Result<()> {
    std::env::set_current_dir(shell::repository())?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bundle", ref name @ ..] if name.len() < 2 => {
            bundle::make(name.first().copied()).map(|directory| println!("{}", directory.display()))
        }
        ["test"] => test::everything(),
        ["test", "kubernetes"] => test::on_kubernetes(None),
        ["test", "containers"] => test::on_kubernetes(Some("containers::")),
        ["test", "kubernetes", filter] => test::on_kubernetes(Some(filter)),
        ["test", filter] => test::in_one_process(Some(filter)),
        ["dist"] => {
            dist::write(&dist::build_binary()?, "dist".as_ref()).map(|tarball| println!("{}", tarball.display()))
        }
        ["image"] => write_image(image::DEFAULT_NAME),
        ["image", name] => write_image(name),
        ["rootfs", directory] => image::write_rootfs(&dist::build_binary()?, directory.as_ref()),
        ["bench-in-cluster", binary] => bench::kubernetes::measure(binary),
        ["fuzz", seconds, ref only @ ..] if only.len() < 2 => fuzz::run(seconds, only.first().copied()),
        ["lint"] => lint::run(),
        ["bench"] => bench::run(None),
        ["bench", part] => bench::run(Some(part)),
        _ => bail!(USAGE),
    }
}

fn write_image(name: &str) -> Result<()> {
    image::write_archive(&dist::build_binary()?, &[name]).map(|archive| println!("{}", archive.display()))
}
