//! `cargo xtask dist`: a release that runs wherever it is unpacked, with no toolchain.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{
    bundle,
    image::TAR,
    licences,
    shell::{Run, command, sha256, target},
};

/// Where each shell looks for completions, below an installation prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/scission"),
    ("fish", "share/fish/vendor_completions.d/scission.fish"),
    ("zsh", "share/zsh/site-functions/_scission"),
];

pub fn build_binary() -> Result<PathBuf> {
    command("cargo build --locked --release").run()?;
    Ok(target()?.join("release/scission"))
}

/// Writes the release's directory, its tarball and the tarball's checksum. Returns the tarball's path.
pub fn write(binary: &Path, output: &Path) -> Result<PathBuf> {
    let name = format!("scission-{}-{}", env!("CARGO_PKG_VERSION"), command("rustc --print host-tuple").read()?);
    let root = output.join(&name);
    let _ = fs::remove_dir_all(&root);
    let place = |file: &str| {
        let path = root.join(file);
        fs::create_dir_all(path.parent().context("a file has a directory")?)?;
        anyhow::Ok(path)
    };
    fs::copy(binary, place("bin/scission")?)?;
    let bundles = bundle::make(None)?;
    for zip in bundle::NAMES.map(|name| format!("{name}.zip")) {
        fs::copy(bundles.join(&zip), place(&format!("share/scission/bundles/{zip}"))?)?;
    }
    for (shell, file) in COMPLETIONS {
        fs::write(place(file)?, Command::new(binary).args(["completion", shell]).read()? + "\n")?;
    }
    fs::write(place("THIRD-PARTY-LICENSES")?, licences::of_all_that_ships()?)?;
    let own = command("git ls-files LICENSE README.md ARCHITECTURE.md CONTRIBUTING.md clients docs examples").read()?;
    for file in own.lines().chain(["runtimes/js/scission-state.d.ts"]) {
        fs::copy(file, place(file)?)?;
    }

    let tarball = output.join(format!("{name}.tar.gz"));
    command(TAR).args(["--gzip", "--file"]).arg(&tarball).arg("--directory").arg(output).arg(&name).run()?;
    fs::write(tarball.with_added_extension("sha256"), format!("{}  {name}.tar.gz\n", sha256(&tarball)?))?;
    Ok(tarball)
}
