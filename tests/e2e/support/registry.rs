//! A package registry on loopback. A test publishes made-up npm packages in it, and can make its requests fail.

use std::{
    collections::{HashMap, VecDeque},
    io::Write,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::http::{Asked, Loopback, respond};

#[derive(Clone)]
pub enum Fault {
    Status(u16),
    Cut,
    WrongBytes,
    RedirectTo(String),
}

#[derive(Default)]
struct State {
    /// Each package's npm metadata, by the path of its URL.
    listings: HashMap<String, Value>,
    files: HashMap<String, Vec<u8>>,
    faults: HashMap<String, VecDeque<Fault>>,
    asked: Vec<Asked>,
}

pub struct Registry {
    pub url: String,
    state: Arc<Mutex<State>>,
}

pub fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        // The name is set by hand, because the tar crate refuses names that contain `..`.
        let path = format!("package/{name}");
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

impl Registry {
    pub fn start() -> Self {
        Self::start_at("127.0.0.1")
    }

    pub fn start_at(address: &str) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Loopback::start_at(address, move |asked, stream| {
            let mut state = shared.lock().unwrap();
            state.asked.push(asked.clone());
            let path = asked.path.replace("%2f", "/").replace("%21", "!");
            let listing = state.listings.get(&path).map(|listing| listing.to_string().into_bytes());
            let content = listing.or_else(|| state.files.get(&path).cloned());
            match (state.faults.get_mut(&path).and_then(VecDeque::pop_front), content) {
                (Some(Fault::Status(status)), _) => respond(stream, status, "Retry-After: 0\r\n", b""),
                (Some(Fault::RedirectTo(url)), _) => respond(stream, 302, &format!("Location: {url}\r\n"), b""),
                (Some(Fault::Cut), _) => _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\npart"),
                (Some(Fault::WrongBytes), _) => respond(stream, 200, "", &tarball(&[("index.js", "tampered")])),
                (None, Some(content)) if content.starts_with(b"{") => {
                    respond(stream, 200, "Content-Type: application/json\r\n", &content)
                }
                (None, Some(content)) => respond(stream, 200, "", &content),
                (None, None) => respond(stream, 404, "", b""),
            }
        });
        Self { url: format!("http://{}/", server.authority), state }
    }

    /// Publishes `NAME@VERSION` as `latest`. Unless `files` has an index.js, the package exports that label,
    /// followed in brackets by what each of its dependencies exports. Returns the package's entry for a lockfile.
    pub fn publish(&self, label: &str, mut manifest: Value, files: &[(&str, &str)]) -> Value {
        let (name, version) = label.rsplit_once('@').unwrap();
        (manifest["name"], manifest["version"]) = (name.into(), version.into());
        let needs = ["dependencies", "peerDependencies"].map(|field| manifest[field].as_object());
        let required: String =
            needs.into_iter().flatten().flatten().map(|(name, _)| format!("require({name:?}),")).collect();
        let index = format!("const all = [{required}]; module.exports = {label:?} + (all.length ? `[${{all}}]` : '');");
        let bytes = tarball(&[&[("package.json", &*manifest.to_string()), ("index.js", &index)], files].concat());

        let path = format!("{name}/-/{}-{version}.tgz", name.rsplit('/').next().unwrap());
        let (url, integrity) =
            (format!("{}{path}", self.url), format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes))));
        let entry = json!({ "version": version, "resolved": url, "integrity": integrity, "dependencies": manifest["dependencies"] });
        manifest["dist"] = json!({ "tarball": url, "integrity": integrity });
        let mut state = self.state.lock().unwrap();
        state.files.insert(format!("/{path}"), bytes);
        let listing = state.listings.entry(format!("/{name}")).or_default();
        (listing["versions"][version], listing["dist-tags"]["latest"]) = (manifest, version.into());
        entry
    }

    /// Publishes packages whose manifests have nothing but dependencies.
    pub fn publish_all(&self, packages: &[(&str, Value)]) {
        for (label, dependencies) in packages {
            self.publish(label, json!({ "dependencies": dependencies }), &[]);
        }
    }

    pub fn serve(&self, path: &str, content: Vec<u8>) {
        self.state.lock().unwrap().files.insert(path.into(), content);
    }

    /// Moves a published version's tarball to `path`, and its listing below `base`.
    pub fn relocate(&self, label: &str, base: &str, path: &str) {
        let (name, version) = label.rsplit_once('@').unwrap();
        let mut state = self.state.lock().unwrap();
        let mut listing = state.listings.remove(&format!("/{name}")).unwrap();
        let url = &mut listing["versions"][version]["dist"]["tarball"];
        let bytes = state.files.remove(&url.as_str().unwrap().replace(&self.url, "/")).unwrap();
        *url = format!("{}{path}", self.url).into();
        state.files.insert(format!("/{path}"), bytes);
        state.listings.insert(format!("/{base}/{name}"), listing);
    }

    pub fn tag(&self, name: &str, tag: &str, version: &str) {
        self.state.lock().unwrap().listings.get_mut(&format!("/{name}")).unwrap()["dist-tags"][tag] = version.into();
    }

    /// Makes the next requests for `path` fail with these faults, one each and in order.
    pub fn inject(&self, path: &str, faults: &[Fault]) {
        self.state.lock().unwrap().faults.insert(path.into(), faults.iter().cloned().collect());
    }

    /// Returns the requests that have arrived since this was last called.
    pub fn take_requests(&self) -> Vec<Asked> {
        std::mem::take(&mut self.state.lock().unwrap().asked)
    }
}
