//! The Go modules in tests/go/testdata that use real libraries. Those come from Debian, so no module proxy is needed.

use std::{
    collections::BTreeMap,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    go::go,
    shell::{Run, command, target},
    tools,
};

const PROJECTS: [&str; 4] = ["drivers", "echo", "gin", "websockets"];
/// Debian calls each of these `golang-NAME-dev`.
const LIBRARIES: &str = "github-gin-contrib-sse github-gin-gonic-gin github-go-playground-locales \
    github-go-playground-universal-translator github-go-playground-validator-v10 github-go-sql-driver-mysql \
    github-gorilla-websocket github-klauspost-compress nhooyr-websocket \
    github-jackc-chunkreader-v2 github-jackc-pgconn github-jackc-pgio github-jackc-pgpassfile github-jackc-pgproto3-v2 \
    github-jackc-pgservicefile github-jackc-pgtype github-jackc-pgx-v4 github-jackc-puddle github-joho-godotenv \
    github-labstack-echo github-labstack-gommon github-leodido-go-urn github-lib-pq github-mattn-go-colorable \
    github-mattn-go-isatty github-pelletier-go-toml.v2 github-ugorji-go-codec github-valyala-bytebufferpool \
    github-valyala-fasttemplate golang-x-crypto golang-x-net golang-x-sys golang-x-text google-protobuf gopkg-redis.v5 \
    gopkg-yaml.v2";

/// Returns a directory that has a copy of each project, with what it imports in its `vendor`.
pub fn prepare() -> Result<PathBuf> {
    let root = tools::cache()?.join("tools/go-libraries");
    let listing = root.join("libraries.txt");
    if !fs::read_to_string(&listing).is_ok_and(|unpacked| unpacked == LIBRARIES) {
        let packages: Vec<_> = LIBRARIES.split_whitespace().map(|name| format!("golang-{name}-dev")).collect();
        let packages: Vec<_> = packages.iter().map(String::as_str).collect();
        tools::unpack_from_debian(&packages, &root).context("the tests of Go's libraries need Debian's packages")?;
        fs::write(listing, LIBRARIES)?;
    }
    let copies = target()?.join("go-projects");
    let _ = fs::remove_dir_all(&copies);
    fs::create_dir_all(&copies)?;
    for name in PROJECTS {
        command(&format!("cp -R tests/go/testdata/{name}")).arg(&copies).run()?;
        vendor(&copies.join(name), &root.join("usr/share/gocode"))?;
    }
    Ok(copies)
}

/// A GOPATH has no modules or versions, so all the packages of one site count as one module.
fn vendor(project: &Path, gopath: &Path) -> Result<()> {
    let imported = go("list -deps")?.env("GO111MODULE", "off").env("GOPATH", gopath).current_dir(project).read()?;
    let mut sites = BTreeMap::<_, Vec<_>>::new();
    for package in imported.lines() {
        let (from, to) = (gopath.join("src").join(package), project.join("vendor").join(package));
        let Some((site, _)) = package.split_once('/').filter(|_| from.is_dir()) else { continue };
        sites.entry(site).or_default().push(package);
        fs::create_dir_all(&to)?;
        for file in fs::read_dir(from)?.flatten().filter(|file| file.path().is_file()) {
            fs::copy(file.path(), to.join(file.file_name()))?;
        }
    }
    let (mut go_mod, mut listing) = (fs::read_to_string(project.join("go.mod"))?, String::new());
    for (site, packages) in sites {
        writeln!(go_mod, "require {site} v0.0.0")?;
        writeln!(listing, "# {site} v0.0.0\n## explicit; go 1.21\n{}", packages.join("\n"))?;
    }
    fs::write(project.join("go.mod"), go_mod)?;
    Ok(fs::write(project.join("vendor/modules.txt"), listing)?)
}
