//! The small images that the container tests and the benchmark run, all made of tests/containers.

use std::{fs, path::PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::{
    go::go,
    image,
    shell::{Run, target},
};

/// The name after `localhost/`, the user, and where the program is; the first place is the entry point.
const IMAGES: [(&str, &str, &[&str]); 6] = [
    ("test/app:1", "0", &["app"]),
    ("test/app:2", "1000", &["app"]),
    ("test/runtime:1", "1000", &["runtime"]),
    // A name that means a built-in environment, unless --container is given.
    ("fission/node-env:1", "0", &["runtime"]),
    ("test/fission-builder:1", "0", &["usr/local/bin/build", "builder"]),
    ("test/plain-builder:1", "1000", &["usr/local/bin/build"]),
];

/// Returns the archives' paths.
pub fn write() -> Result<Vec<PathBuf>> {
    let directory = target()?.join("test-images");
    let program = directory.join("program");
    go("build -trimpath -ldflags=-s -o")?.arg(&program).current_dir("tests/containers").run()?;
    let write = |(name, user, places): (&str, &str, &[&str])| {
        let archive = directory.join(name.replace(['/', ':'], "-") + ".tar");
        let version = format!("VERSION={}", name.rsplit(':').next().unwrap_or_default());
        let settings =
            json!({ "User": user, "Entrypoint": [format!("/{}", places[0])], "Env": ["PATH=/usr/local/bin", version] });
        let fill = |root: &std::path::Path| {
            fs::create_dir_all(root.join("usr/local/bin"))?;
            places.iter().try_for_each(|place| Ok(fs::copy(&program, root.join(place)).map(drop)?))
        };
        image::assemble(&archive, &[&format!("localhost/{name}")], settings, fill).map(|()| archive)
    };
    IMAGES.into_iter().map(write).collect()
}
