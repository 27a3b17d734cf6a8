//! The links in a registry's listing. A listing also holds text that publishers chose, so only a link in the place
//! that the kind of registry defines counts, and a mention anywhere else does not.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use url::Url;

/// The place that stands for the anchors of an HTML page. Any other is a path in JSON, in which `*` matches any key.
const HTML: &str = "html";

/// Skips whole attributes, so that `href=` inside another attribute's value is not taken for a link.
static ANCHOR: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let value = r#""[^"]*"|'[^']*'|[^\s"'>]+"#;
    Regex::new(&format!(r"(?i)<a(?:\s+[a-z-]+(?:\s*=\s*(?:{value}))?)*?\s+href\s*=\s*({value})"))
});

/// Returns whether the listing that was found at `base` links to `file` in one of these places.
pub fn links_to(listing: &[u8], base: &Url, places: &[String], file: &Url) -> bool {
    let is_file = |link: &str| base.join(link.split('#').next().unwrap_or(link)).is_ok_and(|url| url == *file);
    if let Ok(json) = serde_json::from_slice::<Value>(listing) {
        return places.iter().filter_map(|place| place.strip_prefix('/')).any(|path| has_link(&json, path, &is_file));
    }
    let Ok(anchor) = ANCHOR.as_ref() else { return false };
    let page = String::from_utf8_lossy(listing);
    places.iter().any(|place| place == HTML)
        && anchor.captures_iter(&page).any(|found| is_file(&unescaped(found[1].trim_matches(['"', '\'']))))
}

fn has_link(value: &Value, path: &str, is_file: &dyn Fn(&str) -> bool) -> bool {
    match (path.split_once('/').unwrap_or((path, "")), value) {
        (("", _), _) => value.as_str().is_some_and(is_file),
        (("*", rest), Value::Array(items)) => items.iter().any(|item| has_link(item, rest, is_file)),
        (("*", rest), Value::Object(fields)) => fields.values().any(|item| has_link(item, rest, is_file)),
        ((key, rest), _) => has_link(&value[key], rest, is_file),
    }
}

/// Decodes the character references that templates write for the characters of a URL.
fn unescaped(link: &str) -> String {
    let references = [("&#43;", "+"), ("&#x2F;", "/"), ("&#x3D;", "="), ("&amp;", "&")];
    references.into_iter().fold(link.to_owned(), |link, (reference, character)| link.replace(reference, character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_in_its_place_counts() {
        let base: Url = "https://r.example/simple/a/".parse().unwrap();
        let file: Url = "https://r.example/+f/a?b=c&d".parse().unwrap();
        let places = [HTML.to_owned(), "/files/*/url".to_owned()];
        let is_linked = |listing: &str| links_to(listing.as_bytes(), &base, &places, &file);
        assert!(is_linked(r#"<A data-yanked rel="x" HREF='../../+f/a?b=c&amp;d#md5=0'>a</A>"#));
        assert!(is_linked(r#"{ "files": [{}, { "url": "https://r.example/+f/a?b=c&d" }] }"#));
        assert!(!is_linked(r#"<a data-yanked=" href='/+f/a?b=c&d'" href="/other">href="/+f/a?b=c&d"</a>"#));
        assert!(!is_linked(r#"{ "url": "/+f/a?b=c&d", "readme": "<a href='/+f/a?b=c&d'>" }"#));
        assert!(!is_linked(r#"<a href="/+f/a?b=c">"#));
        assert!(!links_to(br#"<a href="/+f/a?b=c&d">"#, &base, &places[1..], &file));
    }
}
