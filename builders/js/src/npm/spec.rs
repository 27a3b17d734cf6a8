//! What a dependency asks for: the text after its name in package.json.

use nodejs_semver::Range;

use super::{manifest::Manifest, tree};

pub enum Spec {
    /// `package` differs from the dependency's name in an alias.
    Registry { package: String, wanted: Wanted },
    /// A directory or tarball, by its location in the uploaded package.
    Local(String),
}

pub enum Wanted {
    Any,
    Range(Range),
    Tag(String),
}

/// Returns whether a name is valid. It must be, because it becomes part of a path and of a URL.
pub fn is_package_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !matches!(part, "." | ".." | "node_modules")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~!*'()".contains(&byte))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name),
    }
}

impl Spec {
    /// `dependent` is the location of the package that asks.
    pub fn parse(name: &str, text: &str, dependent: &str) -> Result<Self, String> {
        let text = text.trim();
        let (package, wanted) = match text.strip_prefix("npm:") {
            Some(alias) => alias.rsplit_once('@').filter(|(package, _)| !package.is_empty()).unwrap_or((alias, "")),
            None => (name, text.strip_prefix("workspace:").map_or(text, |_| "*")),
        };
        if let Some(bad) = [name, package].into_iter().find(|name| !is_package_name(name)) {
            return Err(format!("{bad:?} is not a valid name for a package"));
        }
        let path = text.strip_prefix("file:").or(text.strip_prefix("link:"));
        if let Some(path) = path.or(text.starts_with(['.', '/']).then_some(text)) {
            return tree::join(dependent, path).map(Self::Local).ok_or_else(|| {
                format!("{name} is {text}, which is outside the uploaded package; move it inside, and upload it too")
            });
        }
        let is_tag = wanted.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let wanted = match Range::parse(wanted) {
            _ if matches!(wanted, "" | "*") => Wanted::Any,
            _ if wanted.contains([':', '/']) => {
                return Err(format!(
                    "{name} is {text}, but builds reach only npm registries, not git or other URLs; give a version, or upload the package and name it with file:"
                ));
            }
            Ok(range) => Wanted::Range(range),
            Err(_) if is_tag => Wanted::Tag(wanted.into()),
            Err(_) => return Err(format!("{name} is {text:?}, which is neither a range of versions nor a tag")),
        };
        Ok(Self::Registry { package: package.into(), wanted })
    }

    /// Returns whether the package installed under `name` satisfies this spec. Tags move, so any version satisfies a
    /// tag.
    pub fn is_met_by(&self, name: &str, installed: &Manifest) -> bool {
        let Self::Registry { package, wanted } = self else { return true };
        let is_in_range = match wanted {
            Wanted::Range(range) => installed.version().is_some_and(|version| range.satisfies(&version)),
            Wanted::Any | Wanted::Tag(_) => true,
        };
        is_in_range && installed.text("name").unwrap_or(name) == package
    }
}
