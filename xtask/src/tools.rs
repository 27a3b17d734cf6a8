//! Programs and packages that only the chores need. They are kept outside the checkout.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::shell::{Run, command, files_in, target};

pub const CARGO_DENY: (&str, &str) = ("cargo-deny", "cargo-deny");
pub const HELM: (&str, &str) = ("helm", "kubernetes-helm");
pub const MINIO: (&str, &str) = ("minio", "minio-server");
pub const MONGODB: (&str, &str) = ("mongod", "mongodb");
pub const MYSQL: (&str, &str) = ("mysqld", "mysql-server");
/// The version of Node that the JavaScript loader follows.
pub const NODE: (&str, &str) = ("node", "nodejs=22");
pub const ORAS: (&str, &str) = ("oras", "oras");
pub const POSTGRES: (&str, &str) = ("pg_ctl", "postgresql");
pub const PYTHON: (&str, &str) = ("python3.14", "python=3.14");
pub const RABBITMQ: (&str, &str) = ("rabbitmq-server", "rabbitmq-server");
pub const REDIS: (&str, &str) = ("redis-server", "redis-server");
pub const SHELLCHECK: (&str, &str) = ("shellcheck", "shellcheck");

pub fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no home directory; set XDG_CACHE_HOME")?.join("scission"))
}

/// A PATH that has these programs. Each that is not installed comes from its conda-forge package.
pub fn path_with(programs: &[(&str, &str)]) -> Result<OsString> {
    let mut path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    for (program, package) in programs {
        if path.iter().any(|directory| directory.join(program).is_file()) {
            continue;
        }
        let prefix = install(program, package).with_context(|| format!("put {program} on the PATH"))?;
        path.push(prefix.join("bin"));
    }
    Ok(env::join_paths(path)?)
}

/// The prefix of a conda-forge package that has this program.
pub fn install(program: &str, package: &str) -> Result<PathBuf> {
    let prefix = cache()?.join("tools").join(package.replace('=', "-"));
    if !prefix.join("bin").join(program).is_file() {
        eprintln!("Installing {package} in {}", prefix.display());
        let mut create = command("micromamba create --yes --quiet --channel conda-forge --prefix");
        create.arg(&prefix).arg(package).run().context("install micromamba")?;
    }
    Ok(prefix)
}

/// As `path_with`, with NATS and RabbitMQ too.
pub fn path_with_brokers(programs: &[(&str, &str)]) -> Result<OsString> {
    let path = path_with(&[programs, &[RABBITMQ]].concat())?;
    let nats = debian_program("nats-server", "usr/sbin")?;
    Ok(env::join_paths(env::split_paths(&path).chain(nats.parent().map(Path::to_owned)))?)
}

/// The Distribution registry.
pub fn oci_registry() -> Result<PathBuf> {
    debian_program("docker-registry", "usr/bin")
}

/// The browser. Unless it is installed, it is unpacked from Debian's package, with the libraries that this machine lacks.
pub fn chromium() -> Result<PathBuf> {
    const SCRIPT: &str = r#"#!/bin/sh
usr=${0%/bin/chromium}
libraries=$usr/lib/$(uname -m)-linux-gnu
export LD_LIBRARY_PATH="$usr/lib/chromium:$libraries:$libraries/pulseaudio:${usr%/usr}${libraries#"$usr"}"
exec "$usr/lib/chromium/chromium" "$@"
"#;
    let path = env::var_os("PATH").unwrap_or_default();
    if let Some(installed) =
        env::split_paths(&path).map(|directory| directory.join("chromium")).find(|file| file.is_file())
    {
        return Ok(installed);
    }
    let root = cache()?.join("tools/chromium");
    if !root.exists() {
        eprintln!("Installing chromium in {}", root.display());
        let plan = || command("apt-get install --simulate --no-install-recommends chromium").read();
        let plan = plan().or_else(|_| command("apt-get update -qq").run().and_then(|()| plan()));
        let plan = plan.context("put chromium on the PATH")?;
        let lacking = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next());
        unpack_from_debian(&lacking.collect::<Vec<_>>(), &root).context("put chromium on the PATH")?;
    }
    // This replaces Debian's script, which looks in /usr.
    let script = root.join("usr/bin/chromium");
    fs::write(&script, SCRIPT)?;
    Ok(script)
}

/// A program that does not come from conda-forge. Unless it is installed, it is unpacked from Debian's package.
fn debian_program(name: &str, directory: &str) -> Result<PathBuf> {
    let root = cache()?.join("tools").join(name);
    let unpacked = root.join(directory).join(name);
    let installed = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|directory| directory.join(name))
        .collect::<Vec<_>>();
    if let Some(found) = installed.into_iter().chain([unpacked.clone()]).find(|path| path.is_file()) {
        return Ok(found);
    }
    unpack_from_debian(&[name], &root).with_context(|| format!("put {name} on the PATH")).map(|()| unpacked)
}

/// Creates `root` only once every package has been unpacked.
pub fn unpack_from_debian(packages: &[&str], root: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let download = || command("apt-get download -qq").args(packages).current_dir(&work).run();
    download().or_else(|_| command("apt-get update -qq").run().and_then(|()| download()))?;
    let partial = root.with_extension("partial");
    fs::create_dir_all(&partial)?;
    files_in(work.path())?.iter().try_for_each(|package| command("dpkg --extract").arg(package).arg(&partial).run())?;
    let _ = fs::remove_dir_all(root);
    Ok(fs::rename(partial, root)?)
}

/// Copies an npm project into the target directory, and installs its packages there.
pub fn npm_project(source: &str) -> Result<PathBuf> {
    let copy = target()?.join("npm").join(source.replace('/', "-"));
    let lockfile = |directory: &Path| fs::read(directory.join("package-lock.json")).ok();
    let is_installed =
        copy.join("node_modules/.package-lock.json").exists() && lockfile(&copy) == lockfile(source.as_ref());
    fs::create_dir_all(&copy)?;
    for entry in fs::read_dir(&copy)?.flatten().filter(|entry| !is_installed || entry.file_name() != "node_modules") {
        command("rm -rf").arg(entry.path()).run()?;
    }
    command("cp -R").arg(format!("{source}/.")).arg(&copy).run()?;
    if !is_installed {
        command("npm ci --ignore-scripts --no-audit --loglevel=error").current_dir(&copy).run()?;
    }
    Ok(copy)
}
