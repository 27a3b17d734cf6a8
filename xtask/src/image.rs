//! The container image: the binary, its C libraries, the trusted roots, and the built-in
//! environments' bundles and compiled code. It is written as an OCI archive that Docker can load too.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    bundle,
    shell::{Run, command, files_in, sha256, target},
};

pub const DEFAULT_NAME: &str = concat!("localhost/scission:", env!("CARGO_PKG_VERSION"));
const ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";
/// These options make the same files give the same image.
pub const TAR: &str = "tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w";

/// The sources that shape native code without being in its fingerprint.
const CODE_INPUTS: &str = "host/rewrite/src host/sandbox/src/engine/compile.rs";

/// Where the built-in environments' native code comes from.
#[derive(Clone, Copy)]
pub enum NativeCode {
    Fresh,
    /// What is unchanged since the last run is reused. It is signed with a well-known key, so this is only for tests.
    Cached,
}

pub fn write_rootfs(binary: &Path, root: &Path, native_code: NativeCode) -> Result<()> {
    let install = |from: &Path, to: &str| {
        let to = root.join(to.trim_start_matches('/'));
        fs::create_dir_all(to.parent().unwrap_or(root))?;
        fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))
    };
    install(binary, "/usr/bin/scission")?;
    let bundles = bundle::make(None)?;
    for zip in bundle::NAMES.map(|name| format!("{name}.zip")) {
        install(&bundles.join(&zip), &format!("/usr/share/scission/bundles/{zip}"))?;
    }
    install(ROOTS.as_ref(), ROOTS)?;
    for library in command("ldd").arg(binary).read()?.split_whitespace().filter(|word| word.starts_with('/')) {
        install(library.as_ref(), library)?;
    }
    let mut precompile = Command::new(binary);
    precompile.env("SCISSION_BUNDLES", root.join("usr/share/scission/bundles")).args(["internal", "precompile"]);
    let code = root.join("usr/share/scission/code");
    match native_code {
        NativeCode::Fresh => precompile.arg(code).run(),
        NativeCode::Cached => command("cp -R").arg(refresh_code_cache(precompile)?).arg(code).run(),
    }
}

/// Compiles what the cache lacks, deletes what is no longer used, and returns the cache's directory.
fn refresh_code_cache(mut precompile: Command) -> Result<PathBuf> {
    let cache = target()?.join("image-code");
    // File times come from a coarser clock.
    let began = SystemTime::now() - Duration::from_secs(1);
    // Code that was signed under another secret fails its check, and is compiled again.
    precompile.arg(&cache).arg("--secret").arg(bundle::hash_of(CODE_INPUTS)?).run()?;
    for file in files_in(&cache)?.iter().filter(|file| file.extension() == Some("cwasm".as_ref())) {
        // Loading code updates its file's time.
        if file.metadata()?.modified()? < began {
            fs::remove_file(file)?;
            let _ = fs::remove_file(file.with_extension("sig"));
        }
    }
    Ok(cache)
}

/// Returns the archive's path. The one image has all the names.
pub fn write_archive(binary: &Path, names: &[&str], native_code: NativeCode) -> Result<PathBuf> {
    let (archive, settings) =
        (target()?.join("scission-image.tar"), json!({ "User": "65532:65532", "Entrypoint": ["/usr/bin/scission"] }));
    assemble(&archive, names, settings, |root| write_rootfs(binary, root, native_code)).map(|()| archive)
}

/// Writes an image of one layer, which `fill` makes.
pub fn assemble(archive: &Path, names: &[&str], settings: Value, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let work = tempfile::tempdir_in(target()?)?;
    let (root, layout, draft) = (work.path().join("root"), work.path().join("layout"), work.path().join("draft"));
    fs::create_dir_all(layout.join("blobs/sha256"))?;
    let store_draft = |media_type: &str| -> Result<Value> {
        let (size, sum) = (draft.metadata()?.len(), sha256(&draft)?);
        fs::rename(&draft, layout.join("blobs/sha256").join(&sum))?;
        Ok(
            json!({ "mediaType": format!("application/vnd.oci.image.{media_type}"), "digest": format!("sha256:{sum}"), "size": size }),
        )
    };
    let store_json = |media_type: &str, value: Value| {
        fs::write(&draft, value.to_string()).map_err(Into::into).and_then(|()| store_draft(media_type))
    };

    fill(&root)?;
    command(TAR).arg("--file").arg(&draft).arg("--directory").arg(&root).arg(".").run()?;
    let layer = store_draft("layer.v1.tar")?;
    let config = json!({
        "architecture": std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"),
        "os": "linux",
        "config": settings,
        "rootfs": { "type": "layers", "diff_ids": [layer["digest"]] },
    });
    let config = store_json("config.v1+json", config)?;
    let manifest = json!({ "schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config, "layers": [layer] });
    let manifest = store_json("manifest.v1+json", manifest)?;

    let named = |name: &&str| {
        let mut named = manifest.clone();
        named["annotations"] =
            json!({ "io.containerd.image.name": name, "org.opencontainers.image.ref.name": name.rsplit(':').next() });
        named
    };
    let path_of = |blob: &Value| format!("blobs/{}", blob["digest"].as_str().unwrap_or_default().replace(':', "/"));
    for (file, content) in [
        ("oci-layout", json!({ "imageLayoutVersion": "1.0.0" })),
        ("index.json", json!({ "schemaVersion": 2, "manifests": names.iter().map(named).collect::<Vec<_>>() })),
        ("manifest.json", json!([{ "Config": path_of(&config), "RepoTags": names, "Layers": [path_of(&layer)] }])),
    ] {
        fs::write(layout.join(file), content.to_string())?;
    }
    command(TAR)
        .arg("--file")
        .arg(archive)
        .arg("--directory")
        .arg(&layout)
        .args(["oci-layout", "index.json", "manifest.json", "blobs"])
        .run()
}
