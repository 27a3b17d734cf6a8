//! The paths that routes match: literal, with variables, or by prefix. All of them match the
//! path after percent-decoding.

use std::fmt::Write;

use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};

const MAX_PATH_BYTES: usize = 2048;
/// Bounds the memory of one route's compiled expression.
const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub enum PathPattern {
    Exact(Vec<String>),
    Template(Template),
    Prefix(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct Template {
    leading: Vec<String>,
    variables: Vec<String>,
    regex: Regex,
}

impl PathPattern {
    pub fn url(url: &str) -> Result<Self> {
        let path = rooted(url)?;
        let pattern = if path.contains(['{', '}']) {
            Template::parse(&path).map(Self::Template)
        } else {
            literal(&path).map(|path| Self::Exact(segments(&path)))
        };
        pattern.map_err(|error| error.about(format_args!("URL {url:?}")))
    }

    pub fn prefix(prefix: &str) -> Result<Self> {
        let about = |error: Error| error.about(format_args!("prefix {prefix:?}"));
        if prefix.contains(['{', '}']) {
            return Err(about(Error::invalid("a prefix has no variables; use a URL such as /a/{b}/{rest:.*}")));
        }
        let path = literal(&rooted(prefix)?).map_err(about)?;
        Ok(Self::Prefix(segments(path.trim_end_matches('/'))))
    }

    /// Returns the whole segments that every matching path starts with.
    pub fn literal_segments(&self) -> &[String] {
        match self {
            Self::Exact(segments) | Self::Prefix(segments) => segments,
            Self::Template(template) => &template.leading,
        }
    }

    /// Returns a string that is the same for two patterns that differ only in their variables' names.
    pub fn shape(&self) -> String {
        match self {
            Self::Exact(segments) => format!("exact {segments:?}"),
            Self::Prefix(segments) => format!("prefix {segments:?}"),
            Self::Template(template) => format!("template {}", template.regex),
        }
    }
}

impl Template {
    fn parse(path: &str) -> Result<Self> {
        let mut expression = String::from("^");
        let mut variables: Vec<String> = Vec::new();
        let mut rest = path;
        while let Some(open) = rest.find('{') {
            expression += &regex::escape(&literal(&rest[..open])?);
            let close = open + closing_brace(&rest[open..])?;
            let inside = &rest[open + 1..close];
            let (name, pattern) = inside.split_once(':').unwrap_or((inside, "[^/]+"));
            // The name becomes part of a header's name.
            if name.is_empty() || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b)) {
                return Err(Error::invalid(format_args!(
                    "{name:?} is not a variable name; use letters, digits, _ and -"
                )));
            }
            if variables.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                return Err(Error::invalid(format_args!("the variable {name} appears twice")));
            }
            // The pattern is first compiled alone, so that a stray parenthesis cannot escape the variable's group.
            compile(pattern)?;
            let _ = write!(expression, "(?P<v{}>{pattern})", variables.len());
            variables.push(name.into());
            rest = &rest[close + 1..];
        }
        expression += &regex::escape(&literal(rest)?);
        expression.push('$');

        let start = path.split('{').next().unwrap_or_default();
        let whole_segments = start.rsplit_once('/').map_or("", |(whole, _)| whole);
        Ok(Self { leading: segments(&literal(whole_segments)?), variables, regex: compile(&expression)? })
    }

    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// Returns a template that ignores case, and in which `.` matches a newline too.
    pub fn loosened(&self) -> Result<Self> {
        Ok(Self { regex: compile(&format!("(?is){}", self.regex))?, ..self.clone() })
    }

    /// Returns a loosened template in which each variable also takes any one segment.
    pub fn widened(&self) -> Result<Self> {
        let widen = |expression: String, index| {
            let group = format!("(?P<v{index}>");
            expression.replacen(&group, &format!("{group}[^/]+|"), 1)
        };
        Self { regex: compile(&(0..self.variables.len()).fold(self.regex.to_string(), widen))?, ..self.clone() }
            .loosened()
    }

    /// Returns the variables' values, in order, if the decoded path matches.
    pub fn capture<'p>(&self, path: &'p str) -> Option<Vec<&'p str>> {
        let captures = self.regex.captures(path)?;
        let value = |index| captures.name(&format!("v{index}")).map_or("", |found| found.as_str());
        Some((0..self.variables.len()).map(value).collect())
    }
}

fn rooted(path: &str) -> Result<String> {
    if path.len() > MAX_PATH_BYTES {
        return Err(Error::invalid(format_args!("a route's path may have at most {MAX_PATH_BYTES} bytes")));
    }
    if path.starts_with("http://") || path.starts_with("https://") {
        return Err(Error::invalid(format_args!(
            "{path:?} is not a path; give the path alone, and the host with --host"
        )));
    }
    Ok(if path.starts_with('/') { path.into() } else { format!("/{path}") })
}

fn literal(text: &str) -> Result<String> {
    if let Some(bad) = text.chars().find(|c| c.is_control() || "?#}".contains(*c)) {
        return Err(Error::invalid(format_args!("a path cannot hold {bad:?} here")));
    }
    let decoded = percent_decode_str(text).decode_utf8_lossy();
    if decoded.split('/').any(|segment| segment == "..") {
        return Err(Error::invalid("a path cannot hold a .. segment"));
    }
    Ok(decoded.into_owned())
}

fn segments(rooted: &str) -> Vec<String> {
    rooted.split('/').skip(1).map(Into::into).collect()
}

fn closing_brace(text: &str) -> Result<usize> {
    let mut depth = 0;
    for (index, byte) in text.bytes().enumerate() {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        if depth == 0 {
            return Ok(index);
        }
    }
    Err(Error::invalid("a { is never closed"))
}

fn compile(expression: &str) -> Result<Regex> {
    let regex = RegexBuilder::new(expression).size_limit(MAX_REGEX_BYTES).build();
    regex.map_err(|error| Error::invalid(format_args!("bad regular expression: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(url: &str) -> Template {
        match PathPattern::url(url).unwrap() {
            PathPattern::Template(template) => template,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn variables_capture_segments_or_their_expression() {
        let template = template("/a/v{major:[0-9]{1,2}}/{name}/{rest:(x|y).*}");
        assert_eq!(template.leading, ["a"]);
        assert_eq!(template.capture("/a/v12/bob/x/z"), Some(vec!["12", "bob", "x/z"]));
        assert_eq!(template.capture("/a/v123/bob/x"), None);
    }

    #[test]
    fn bad_urls_are_refused() {
        for url in ["/{", "/a}", "/{}", "/{a}/{A}", "/{a:(}", "/{a:x)|(.*}", "/a/../b", "/a?b", "http://h/a"] {
            assert!(PathPattern::url(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_template_never_matches_outside_its_leading_segments() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut path =
            |pieces: &[&str]| -> String { (0..rng.usize(1..7)).map(|_| *rng.choice(pieces).unwrap()).collect() };
        for _ in 0..500 {
            let url = path(&["/", "/a", "b", "{x}", "{y:.*}", "{z:a|/b}", "{", "é"]);
            let Ok(PathPattern::Template(template)) = PathPattern::url(&url) else { continue };
            for _ in 0..20 {
                let request = format!("/{}", path(&["/", "a", "b", "é"]));
                if template.capture(&request).is_some() {
                    assert!(segments(&request).starts_with(&template.leading), "{url} {request}");
                }
            }
        }
    }
}
