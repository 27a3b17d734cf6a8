//! A function as a tool of the Model Context Protocol (MCP). The names are those of Fission's `tool`.
//!
//! MCP's clients reject a whole listing if one schema in it is malformed, so the rules here include theirs.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    error::{Error, Result},
    value::name::{Key, Name},
};

const MAX_NAME_LENGTH: usize = 64;
/// Descriptions and schemas go into a model's prompt, and into each revision.
const MAX_DESCRIPTION_BYTES: usize = 16 << 10;
const MAX_SCHEMA_BYTES: usize = 64 << 10;
/// JSON's parser stops at 128 levels, and lists and backups wrap a schema in several more.
const MAX_SCHEMA_DEPTH: usize = 64;

/// Offers the function to MCP clients, as a tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolSpec {
    /// What the tool does, for the model that chooses among tools. It is required.
    pub description: String,
    /// A JSON Schema of the arguments. The default is any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<InputSchema>,
    /// A name that no other tool of the namespace has. The default is `NAMESPACE-FUNCTION`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
}

impl ToolSpec {
    pub fn name(&self, function: &Key) -> String {
        self.tool_name.clone().unwrap_or_else(|| format!("{}-{}", function.namespace, function.name))
    }

    /// Returns the index term of the functions whose tool has this name.
    pub fn name_term(namespace: &Name, tool: &str) -> String {
        format!("tool:{namespace}/{tool}")
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.description.trim().is_empty() {
            return Err(Error::invalid("tool.description (--tool-description) is required; say what the tool does"));
        }
        if self.description.len() > MAX_DESCRIPTION_BYTES {
            return Err(Error::invalid(format_args!(
                "tool.description (--tool-description) must be at most {MAX_DESCRIPTION_BYTES} bytes"
            )));
        }
        let is_name = |name: &str| {
            (1..=MAX_NAME_LENGTH).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        if let Some(name) = self.tool_name.as_ref().filter(|name| !is_name(name)) {
            return Err(Error::invalid(format_args!(
                "tool.toolName (--tool-name) must be 1 to {MAX_NAME_LENGTH} letters, digits, _ and -, not {name:?}"
            )));
        }
        let checked = self.input_schema.iter().try_for_each(InputSchema::validate);
        checked.map_err(|error| error.about("tool.inputSchema (--tool-input-schema)"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct InputSchema(Value);

impl From<Map<String, Value>> for InputSchema {
    fn from(fields: Map<String, Value>) -> Self {
        let mut schema = Value::Object(fields);
        drop_empty_fractions(&mut schema);
        Self(schema)
    }
}

/// Kubernetes stores `1.0` as `1`. Doing the same keeps a spec equal to its stored copy.
fn drop_empty_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_fractions),
        Value::Object(fields) => fields.values_mut().for_each(drop_empty_fractions),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok()) {
                *number = whole.into();
            }
        }
        _ => {}
    }
}

impl Default for InputSchema {
    fn default() -> Self {
        Self(serde_json::json!({ "type": "object" }))
    }
}

impl InputSchema {
    fn validate(&self) -> Result<()> {
        check_nested(&self.0, 0)?;
        if self.0.to_string().len() > MAX_SCHEMA_BYTES {
            return Err(Error::invalid(format_args!("the schema must be at most {MAX_SCHEMA_BYTES} bytes")));
        }
        let is_malformed =
            |field, is_valid: fn(&Value) -> bool| self.0.get(field).is_some_and(|value| !is_valid(value));
        let problem = if self.0["type"] != "object" {
            r#"a tool's arguments are an object, so the schema needs "type": "object""#
        } else if is_malformed("properties", |all| {
            all.as_object().is_some_and(|all| all.values().all(Value::is_object))
        }) {
            r#"`properties` must give each argument a schema, such as {"city": {"type": "string"}}"#
        } else if is_malformed("required", |all| all.as_array().is_some_and(|all| all.iter().all(Value::is_string))) {
            r#"`required` must be a list of names, such as ["city"]"#
        } else if is_malformed("$schema", Value::is_string) {
            "`$schema` must be the URL of a version of JSON Schema"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

fn check_nested(value: &Value, depth: usize) -> Result<()> {
    match value {
        _ if depth > MAX_SCHEMA_DEPTH => {
            Err(Error::invalid(format_args!("the schema must be at most {MAX_SCHEMA_DEPTH} levels deep; use $ref")))
        }
        Value::Object(_) if value["x-mcp-header"].is_string() => {
            Err(Error::invalid("x-mcp-header is not supported; remove it, since the function gets every argument"))
        }
        Value::Object(fields) => fields.values().try_for_each(|field| check_nested(field, depth + 1)),
        Value::Array(items) => items.iter().try_for_each(|item| check_nested(item, depth + 1)),
        _ => Ok(()),
    }
}

impl JsonSchema for InputSchema {
    fn schema_name() -> Cow<'static, str> {
        "InputSchema".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_schema(schema: Value) -> ToolSpec {
        serde_json::from_value(json!({ "description": "Adds", "inputSchema": schema })).unwrap()
    }

    #[test]
    fn a_schema_is_kept_as_kubernetes_would_keep_it() {
        let schema = |least: Value| {
            let number = json!({ "minimum": least, "maximum": 1e300, "multipleOf": 0.5, "default": null });
            json!({ "type": "object", "properties": { "n": number, "any": {} }, "required": [] })
        };
        let tool = with_schema(schema(json!(1.0)));
        tool.validate().unwrap();
        assert_eq!(json!(tool.input_schema), schema(json!(1)));
    }

    #[test]
    fn a_schemas_numbers_survive_being_read() {
        let text = r#"{"maximum":0.9999999999999999,"type":"object"}"#;
        assert_eq!(json!(with_schema(serde_json::from_str(text).unwrap()).input_schema).to_string(), text);
    }

    #[test]
    fn schemas_that_would_break_a_listing_are_refused() {
        let deep = (0..MAX_SCHEMA_DEPTH).fold(json!({}), |inner, _| json!({ "not": inner }));
        for (schema, complaint) in [
            (json!({}), r#"needs "type": "object""#),
            (json!({ "type": "array" }), r#"needs "type": "object""#),
            (json!({ "type": "object", "properties": { "a": "string" } }), "give each argument a schema"),
            (json!({ "type": "object", "properties": null }), "give each argument a schema"),
            (json!({ "type": "object", "required": true }), "a list of names"),
            (json!({ "type": "object", "$schema": 7 }), "must be the URL"),
            (json!({ "type": "object", "properties": { "a": { "x-mcp-header": "A" } } }), "x-mcp-header"),
            (json!({ "type": "object", "not": deep }), "levels deep"),
            (json!({ "type": "object", "title": "x".repeat(MAX_SCHEMA_BYTES) }), "at most 65536 bytes"),
        ] {
            let message = with_schema(schema).validate().unwrap_err().message;
            assert!(message.starts_with("tool.inputSchema") && message.contains(complaint), "{message}");
        }
    }
}
