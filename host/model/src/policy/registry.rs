//! The package registries that builders may read. Only the operator and the built-in bundles name
//! them; a tenant's bundle can ask for a kind, never for an address.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::{Error, Result},
    value::name::Name,
};

/// A kind of registry, as a bundle's manifest describes it. The fields are ignored unless the bundle is built in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RegistryKind {
    pub default_url: Option<String>,
    /// Where the default registry keeps its files.
    pub download_urls: Vec<String>,
    /// The server's environment variables that can name a registry. The first one that is set is used.
    pub variables: Vec<String>,
    /// The characters that separate items, if a variable holds a list. Only the first item is used, and if that is not
    /// a URL, the variable names no registry.
    pub separators: String,
    /// Where a listing links to files: `html` for a page's anchors, or a path in JSON such as `/files/*/url`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    pub kind: Name,
    pub url: String,
    /// Limits the registry to the packages of one scope. Each builder defines what a scope is in its language.
    #[serde(default)]
    pub scope: Option<String>,
    /// The namespaces that use the registry. An empty list means all of them.
    #[serde(default)]
    pub namespaces: Vec<Name>,
    /// Other base URLs to which the registry's listings may point for downloads.
    #[serde(default)]
    pub download_urls: Vec<String>,
    /// Where its listings link to files; see [`RegistryKind::links`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    #[serde(default)]
    token: Option<String>,
    #[serde(default)]
    username: Option<String>,
    #[serde(default)]
    password: Option<String>,
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Registry({})", self.kind)
    }
}

/// Parses a base URL. The text may hold a password, so no error quotes it.
fn parse_base(text: &str) -> Result<Url> {
    let is_base = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    let mut url = Url::parse(text.trim()).ok().filter(is_base).ok_or_else(|| {
        Error::invalid("a registry's URL must start with http:// or https://, and have no query or fragment")
    })?;
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    Ok(url)
}

/// Some servers decode a path before they resolve it.
fn climbs(url: &Url) -> bool {
    percent_decode_str(url.path()).decode_utf8_lossy().split(['/', '\\', ';']).any(|part| part == "..")
}

fn is_below(url: &Url, base: &str) -> bool {
    !climbs(url)
        && Url::parse(base).is_ok_and(|base| url.origin() == base.origin() && url.path().starts_with(base.path()))
}

impl Registry {
    pub fn new(kind: Name, url: &str, download_urls: Vec<String>) -> Result<Self> {
        let (scope, links, token, username, password) = Default::default();
        Self { kind, url: url.into(), scope, namespaces: Vec::new(), download_urls, links, token, username, password }
            .checked()
    }

    /// Validates and normalises the registry. Credentials are moved out of the URL, because builders see the URL.
    pub fn checked(mut self) -> Result<Self> {
        let mut url = parse_base(&self.url)?;
        if !url.username().is_empty() || url.password().is_some() {
            let decoded = |text| Some(percent_decode_str(text).decode_utf8_lossy().into_owned());
            (self.username, self.password) = (decoded(url.username()), url.password().and_then(decoded));
            let _ = (url.set_username(""), url.set_password(None));
        }
        self.url = url.into();
        for download in &mut self.download_urls {
            *download = parse_base(download)?.into();
        }
        self.token = self.token.map(|token| token.trim().into());
        let is_word = |text: &String| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        if !self.token.iter().chain(&self.scope).all(is_word) {
            return Err(Error::invalid("a registry's token and scope must each be one word of ASCII"));
        }
        if self.token.is_some() && self.username.is_some() || self.password.is_some() && self.username.is_none() {
            return Err(Error::invalid("give a registry either a token, or a username and a password"));
        }
        Ok(self)
    }

    /// Adds what all registries of the kind share. A mirror's listings may point to the original registry's files, so
    /// those download URLs stay allowed.
    pub fn complete(&mut self, kind: &RegistryKind) -> Result<()> {
        for download in &kind.download_urls {
            self.download_urls.push(parse_base(download)?.into());
        }
        self.links.extend_from_slice(&kind.links);
        Ok(())
    }

    /// Returns whether a link in this listing could allow the file: the listing must be the registry's own, and the
    /// file on its origin.
    pub fn may_list(&self, listing: &Url, file: &Url) -> bool {
        !self.links.is_empty() && is_below(listing, &self.url) && listing.origin() == file.origin() && !climbs(file)
    }

    /// Chooses a namespace's registries. For each kind and scope, that is the first registry that lists the namespace,
    /// or else the first that is for all namespaces.
    pub fn choose(all: &[Self], namespace: &Name) -> Vec<Self> {
        let own = all.iter().filter(|registry| registry.namespaces.contains(namespace));
        let mut chosen: Vec<Self> = Vec::new();
        for registry in own.chain(all.iter().filter(|registry| registry.namespaces.is_empty())) {
            if !chosen.iter().any(|other| other.kind == registry.kind && other.scope == registry.scope) {
                chosen.push(Self { namespaces: Vec::new(), ..registry.clone() });
            }
        }
        chosen
    }

    /// Returns the registry that best matches a URL: by the longest base URL, and then by scope.
    pub fn serving<'r>(registries: &'r [Self], url: &Url) -> Option<&'r Self> {
        let path = percent_decode_str(url.path()).decode_utf8_lossy().replace(['@', '!'], "").to_lowercase();
        let closeness = |registry: &Self| {
            let bases = [&registry.url].into_iter().chain(&registry.download_urls);
            let longest = bases.filter(|base| is_below(url, base)).map(String::len).max()?;
            // Several scopes may share one URL, each with its own credentials.
            let is_named = |scope: &String| {
                // A scope that starts with @ must match a whole path segment. Any other is a prefix of a name.
                let end = if scope.starts_with('@') { "/" } else { "" };
                path.contains(&format!("/{}{end}", scope.trim_start_matches('@').trim_end_matches(end).to_lowercase()))
            };
            let scope = registry.scope.as_ref().map_or(1, |scope| if is_named(scope) { 1 + scope.len() } else { 0 });
            Some((longest, scope))
        };
        registries
            .iter()
            .rev()
            .filter(|registry| closeness(registry).is_some())
            .max_by_key(|registry| closeness(registry))
    }

    /// Returns the `Authorization` header for a URL. Credentials are sent only to the registry's own origin.
    pub fn authorization(&self, url: &Url) -> Option<String> {
        Url::parse(&self.url).ok().filter(|own| own.origin() == url.origin())?;
        let basic = |username| {
            let pair = format!("{username}:{}", self.password.as_deref().unwrap_or_default());
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        };
        self.token.as_ref().map(|token| format!("Bearer {token}")).or(self.username.as_ref().map(basic))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn registry(url: &str, downloads: &[&str]) -> Registry {
        Registry::new("kind".parse().unwrap(), url, downloads.iter().map(|url| url.to_string()).collect()).unwrap()
    }

    #[test]
    fn only_what_is_below_a_registry_is_served() {
        let registries = [registry("https://r.example/repo", &["https://files.example"])];
        let is_served = |url: &str| Registry::serving(&registries, &url.parse().unwrap()).is_some();
        for url in ["https://r.example/repo/@a%2fb", "https://R.example:443/repo/a..b", "https://files.example/x"] {
            assert!(is_served(url), "{url}");
        }
        for url in [
            "http://r.example/repo/a",
            "https://r.example:8443/repo/a",
            "https://r.example/repository",
            "https://r.example/repo/%2e%2e/admin",
            "https://r.example/repo/..%2fadmin",
            "https://r.example/repo/..;/admin",
            "https://r.example@other.example/repo/a",
        ] {
            assert!(!is_served(url), "{url}");
        }
    }

    #[test]
    fn only_a_registrys_own_listing_allows_a_file_and_only_on_its_origin() {
        let mut registry = registry("https://r.example/simple", &[]);
        let (download_urls, links) = (vec!["https://files.example".into()], vec!["html".into()]);
        registry.complete(&RegistryKind { download_urls, links, ..RegistryKind::default() }).unwrap();
        assert_eq!(registry.download_urls, ["https://files.example/"]);
        for (listing, file, expected) in [
            ("https://r.example/simple/a/", "https://r.example/packages/a", true),
            ("https://r.example/simple/a/", "https://other.example/packages/a", false),
            ("https://r.example/simple/a/", "https://r.example/packages/..%2fadmin", false),
            ("https://r.example/wiki/", "https://r.example/packages/a", false),
            ("https://files.example/a/", "https://files.example/b", false),
        ] {
            assert_eq!(registry.may_list(&listing.parse().unwrap(), &file.parse().unwrap()), expected, "{file}");
        }
    }

    #[test]
    fn scopes_that_share_a_url_keep_their_own_credentials() {
        let scoped =
            |scope: Option<&str>| Registry { scope: scope.map(Into::into), ..registry("https://r.example", &[]) };
        let registries = [scoped(Some("@a")), scoped(None), scoped(Some("@ab"))];
        for (path, scope) in [("@a%2fx", Some("@a")), ("download/@ab/x", Some("@ab")), ("x", None), ("@a-b/x", None)] {
            let url = format!("https://r.example/{path}").parse().unwrap();
            assert_eq!(Registry::serving(&registries, &url).unwrap().scope.as_deref(), scope);
        }
    }

    #[test]
    fn credentials_leave_the_url_and_stay_on_its_origin() {
        let registry = registry("https://me:p%40ss@r.example", &["https://files.example"]);
        assert_eq!(registry.url, "https://r.example/");
        let sent = |url: &str| registry.authorization(&url.parse().unwrap());
        assert_eq!(sent("https://r.example/a").as_deref(), Some("Basic bWU6cEBzcw=="));
        assert_eq!(sent("https://files.example/a"), None);
    }
}
