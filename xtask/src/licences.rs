//! The licences of all that a release has of other people's, as those packages give them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::{
    bundle, go, python,
    shell::{Run, command},
    tools,
};

const SHIPPED_CRATES: [&str; 2] = [
    "--package=scission",
    "--target=wasm32-wasip1 --package=scission-js-runtime --package=scission-js-builder --package=scission-go-builder",
];
/// Compilers put these in, and no package has their texts.
const FROM_TOOLCHAINS: [&str; 4] = [
    "LLVM's libc++, libc++abi and compiler-rt (Apache-2.0 WITH LLVM-exception)",
    "Rust's standard library (MIT OR Apache-2.0)",
    "wasi-libc, with parts of musl and cloudlibc (Apache-2.0 WITH LLVM-exception OR Apache-2.0 OR MIT; BSD-2-Clause)",
    "componentize-py's runtime (Apache-2.0 WITH LLVM-exception), with zlib (Zlib) and SQLite (public domain)",
];

#[derive(Default)]
struct Notices {
    packages: BTreeSet<String>,
    /// Each text, with the packages that have it.
    texts: BTreeMap<String, BTreeSet<String>>,
}

fn is_notice(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| name.starts_with(start))
        && !name.ends_with(".PY")
        && !name.ends_with(".PYC")
}

impl Notices {
    fn add_text(&mut self, package: &str, text: &str) {
        self.packages.insert(package.into());
        self.texts.entry(text.trim().replace('\r', "")).or_default().insert(package.into());
    }

    /// Deep enough for the C libraries that crates hold.
    fn add(&mut self, package: &str, root: &Path) -> Result<()> {
        self.packages.insert(package.into());
        let entries = WalkDir::new(root).max_depth(4).into_iter().collect::<Result<Vec<_>, _>>()?;
        for entry in entries.iter().filter(|entry| entry.file_type().is_file() && is_notice(entry.path())) {
            self.add_text(package, &String::from_utf8_lossy(&fs::read(entry.path())?));
        }
        Ok(())
    }

    fn add_crates(&mut self) -> Result<()> {
        let tree =
            |roots| command(&format!("cargo tree --locked --edges=normal,no-proc-macro --prefix=none {roots}")).read();
        let shipped = SHIPPED_CRATES.map(tree).into_iter().collect::<Result<Vec<_>>>()?.join("\n");
        let shipped: BTreeSet<_> = shipped.lines().map(|line| line.trim_end_matches(" (*)")).collect();
        let metadata: Value = serde_json::from_str(&command("cargo metadata --locked --format-version=1").read()?)?;
        for package in metadata["packages"].as_array().into_iter().flatten() {
            let [name, version, licence, manifest] = ["name", "version", "license", "manifest_path"]
                .map(|field| package[field].as_str().unwrap_or_default());
            if shipped.contains(&*format!("{name} v{version}")) {
                self.add(
                    &format!("{name} {version} ({licence})"),
                    Path::new(manifest).parent().context("no directory")?,
                )?;
            }
        }
        Ok(())
    }

    fn add_npm_packages(&mut self) -> Result<()> {
        let project = tools::npm_project("runtimes/js")?;
        let lockfile: Value = serde_json::from_slice(&fs::read(project.join("package-lock.json"))?)?;
        for (path, entry) in lockfile["packages"].as_object().into_iter().flatten() {
            if !path.is_empty() && entry["dev"].is_null() && entry["optional"].is_null() {
                let [version, licence] =
                    ["version", "license"].map(|field| entry[field].as_str().unwrap_or("see its text"));
                self.add(&format!("{} {version} ({licence})", path.replace("node_modules/", "")), &project.join(path))?;
            }
        }
        Ok(())
    }

    /// CLDR's packages all have one licence, and are large, so only the smallest is installed for its text.
    fn add_locale_data(&mut self) -> Result<()> {
        let manifest: Value = serde_json::from_slice(&fs::read("runtimes/js/cldr/package.json")?)?;
        let version = manifest["dependencies"]["cldr-core"].as_str().context("CLDR has no version")?;
        let directory = tempfile::tempdir()?;
        let install = format!("npm install --ignore-scripts --no-audit --silent --prefix . cldr-core@{version}");
        crate::shell::command(&install).current_dir(&directory).run()?;
        self.add(&format!("Unicode CLDR {version} (Unicode-3.0)"), &directory.path().join("node_modules/cldr-core"))
    }

    fn add_python(&mut self) -> Result<()> {
        let interpreter = python::environment("bundles/python/requirements.txt")?.join("bin/python");
        let library =
            Command::new(interpreter).args(["-c", "import sysconfig; print(sysconfig.get_path('stdlib'))"]).read()?;
        self.add("CPython (PSF-2.0)", &PathBuf::from(library).join("LICENSE.txt"))?;
        self.add_python_packages(&mut File::open(bundle::make(Some("python"))?.join("python.zip"))?)
    }

    /// Reads a bundle or a wheel. A bundle holds both installed packages and wheels.
    fn add_python_packages(&mut self, zip: &mut dyn io::Read) -> Result<()> {
        let mut bytes = Vec::new();
        zip.read_to_end(&mut bytes)?;
        let mut zip = ZipArchive::new(io::Cursor::new(bytes))?;
        for index in 0..zip.len() {
            let mut file = zip.by_index(index)?;
            let Some(path) = file.enclosed_name() else { continue };
            let installed = path.iter().find_map(|part| part.to_str()?.strip_suffix(".dist-info"));
            // The libraries that are linked into the loader have their texts at the top, each under its own name.
            let linked = path.strip_prefix("licenses").ok().and_then(|name| name.file_stem()?.to_str());
            let is_licence = is_notice(&path) || path.iter().any(|part| part == "licenses");
            if path.extension() == Some("whl".as_ref()) {
                self.add_python_packages(&mut file)?;
            } else if let Some(package) = installed.or(linked).filter(|_| is_licence && file.is_file()) {
                let mut text = Vec::new();
                io::copy(&mut file, &mut text)?;
                self.add_text(package, &String::from_utf8_lossy(&text));
            }
        }
        Ok(())
    }
}

pub fn of_all_that_ships() -> Result<String> {
    let mut notices = Notices { packages: FROM_TOOLCHAINS.map(Into::into).into(), ..Notices::default() };
    notices.add_crates()?;
    notices.add_npm_packages()?;
    notices.add_locale_data()?;
    notices.add_python()?;
    let root = PathBuf::from(go::go("env GOROOT")?.read()?);
    notices.add("Go (BSD-3-Clause)", &root.join("src/cmd/vendor/golang.org/x/mod/LICENSE"))?;

    let list = |names: &BTreeSet<String>| names.iter().map(|name| format!("- {name}\n")).collect::<String>();
    let mut text = format!("Scission's binary and bundles hold these works of others:\n\n{}", list(&notices.packages));
    for (notice, packages) in &notices.texts {
        write!(text, "\n{}\n{}\n{notice}\n", "=".repeat(80), list(packages))?;
    }
    Ok(text)
}
