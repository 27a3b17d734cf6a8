//! Decides which part of a request's path the function sees, and passes a template's variables as headers.

use http::{HeaderName, HeaderValue, Uri, request::Parts};
use scission_model::{Fault, PathPattern, RouteSpec};

use crate::{headers, request::function_uri};

/// The parts of a request's path that a route's pattern left open.
pub(crate) struct Captures<'p> {
    /// The path after the route's prefix, still percent-encoded.
    pub rest: &'p str,
    /// The values of a template's variables, decoded.
    pub values: Vec<String>,
}

pub(crate) enum PathRewrite {
    /// The function sees the whole path.
    KeepPrefix,
    /// The function sees the path after the route's prefix, and gets the prefix in a header. `usual` is that header for
    /// a URL that spells the prefix as the route does, which saves such a request an allocation.
    StripPrefix { usual: Option<HeaderValue> },
    /// The function sees `/`, and gets one header for each variable whose name is valid in a header's.
    Root { variables: Vec<Option<HeaderName>> },
}

impl PathRewrite {
    pub fn compile(spec: &RouteSpec, pattern: &PathPattern) -> Self {
        match pattern {
            PathPattern::Prefix(_) if spec.keep_prefix => Self::KeepPrefix,
            PathPattern::Prefix(segments) => {
                Self::StripPrefix { usual: format!("/{}", segments.join("/")).try_into().ok() }
            }
            PathPattern::Template(template) => {
                Self::Root { variables: template.variables().iter().map(|name| headers::variable_name(name)).collect() }
            }
            PathPattern::Exact(_) => Self::Root { variables: Vec::new() },
        }
    }

    pub fn apply(&self, head: &mut Parts, uri: &Uri, captures: &Captures<'_>) -> Result<(), Fault> {
        let path = match self {
            Self::KeepPrefix => uri.path(),
            Self::StripPrefix { usual } => {
                let prefix = uri.path().strip_suffix(captures.rest).unwrap_or_default().trim_end_matches('/');
                let value = match usual {
                    _ if prefix.is_empty() => None,
                    Some(usual) if usual.as_bytes() == prefix.as_bytes() => Some(usual.clone()),
                    _ => HeaderValue::from_str(prefix).ok(),
                };
                if let Some(value) = value {
                    head.headers.insert(headers::PREFIX, value);
                }
                captures.rest
            }
            Self::Root { variables } => {
                for (name, value) in variables.iter().zip(&captures.values) {
                    if let (Some(name), Some(value)) = (name, headers::variable_value(value)) {
                        head.headers.insert(name.clone(), value);
                    }
                }
                "/"
            }
        };
        head.uri = function_uri(path, uri.query())?;
        Ok(())
    }
}
