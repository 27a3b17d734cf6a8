//! The native addons that have a built-in replacement. The package's own JavaScript runs unchanged, and gets the
//! replacement when it asks for its binary.

pub struct Addon {
    name: &'static str,
    /// Older versions hash differently, or expect more of their binary.
    oldest: [u32; 3],
    /// The module of the library that stands in for the binary, and for the package that would find it.
    pub id: &'static str,
}

const ADDONS: [Addon; 2] = [
    Addon { name: "bcrypt", oldest: [5, 0, 0], id: "node:addons/bcrypt" },
    Addon { name: "argon2", oldest: [0, 28, 7], id: "node:addons/argon2" },
];
const BINARY_FINDERS: [&str; 3] = ["node-gyp-build", "node-pre-gyp", "@mapbox/node-pre-gyp"];
const BUILD_TOOLS: [&str; 2] = ["node-addon-api", "cross-env"];

/// Returns the replacement for this version of a package.
pub fn built_in(name: &str, version: &str) -> Option<&'static Addon> {
    let numbers: Vec<u32> = version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect();
    ADDONS.iter().find(|addon| addon.name == name && numbers[..] >= addon.oldest[..])
}

/// Returns the replacement for an addon that a package uses only if it is there, and is much slower without.
pub fn accelerator(package: &str, specifier: &str) -> Option<&'static str> {
    (package == "ws" && specifier == "bufferutil").then_some("node:addons/bufferutil")
}

/// Returns whether an addon that imports this is after its binary.
pub fn leads_to_binary(specifier: &str) -> bool {
    BINARY_FINDERS.contains(&specifier) || specifier.ends_with(".node")
}

/// Returns whether a dependency of an addon only builds or finds its binary.
pub fn is_for_binary(dependency: &str) -> bool {
    BINARY_FINDERS.contains(&dependency) || BUILD_TOOLS.contains(&dependency)
}

/// The end of an error message that starts with the name of a native package, or of a file in it.
pub fn refusal(package: &str) -> String {
    let fix = match ADDONS.iter().find(|addon| package.contains(addon.name)) {
        Some(Addon { name, oldest: [major, minor, patch], .. }) => {
            format!("use the package {name}, version {major}.{minor}.{patch} or later, whose native part is built in")
        }
        None => "use a package that is plain JavaScript".into(),
    };
    format!("is a native addon, which cannot run in WebAssembly; {fix}")
}
