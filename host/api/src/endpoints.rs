//! An endpoint is routed and described in one place, so the OpenAPI document lists what is served.

use axum::{
    Router,
    handler::Handler,
    http::{Method, StatusCode},
    routing::{MethodFilter, any, on},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use scission_model::{Error, Name};
use serde_json::{Map, Value, json};

type Describe = fn(&mut SchemaGenerator) -> Schema;
/// A media type, and its schema.
type Content = (&'static str, Describe);

const BYTES: Content = ("application/octet-stream", |_| json_schema!({}));
const USUAL_METHODS: [Method; 5] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];

#[derive(Clone)]
pub struct Operation {
    method: Method,
    path: String,
    summary: String,
    /// The one variable of the path that is not a name, if there is one.
    variable: Option<(&'static str, Describe)>,
    query: Option<Describe>,
    body: Option<Content>,
    status: StatusCode,
    answers: Vec<Content>,
}

fn json<T: JsonSchema>() -> Content {
    ("application/json", SchemaGenerator::subschema_for::<T>)
}

impl Operation {
    pub fn new(method: Method, path: impl Into<String>, summary: impl Into<String>) -> Self {
        let (path, summary) = (path.into(), summary.into());
        Self {
            method,
            path,
            summary,
            variable: None,
            query: None,
            body: None,
            status: StatusCode::OK,
            answers: Vec::new(),
        }
    }

    pub fn variable<T: JsonSchema>(self, name: &'static str) -> Self {
        Self { variable: Some((name, SchemaGenerator::subschema_for::<T>)), ..self }
    }

    /// Each of the type's fields is a parameter.
    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(json::<T>()), ..self }
    }

    pub fn takes_bytes(self) -> Self {
        Self { body: Some(BYTES), ..self }
    }

    pub fn gives<T: JsonSchema>(self) -> Self {
        self.answering(json::<T>())
    }

    pub fn gives_bytes(self) -> Self {
        self.answering(BYTES)
    }

    pub fn gives_lines(self) -> Self {
        self.answering(("application/x-ndjson", BYTES.1))
    }

    pub fn creates(self) -> Self {
        Self { status: StatusCode::CREATED, ..self }
    }

    fn answering(mut self, content: Content) -> Self {
        self.answers.push(content);
        self
    }

    fn parameters(&self, generator: &mut SchemaGenerator) -> Vec<Value> {
        let variables = self.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let mut schema = |variable: &str| match self.variable {
            Some((name, describe)) if name == variable => describe(generator),
            _ => generator.subschema_for::<Name>(),
        };
        let mut parameters: Vec<_> = variables
            .map(|variable| json!({ "name": variable, "in": "path", "required": true, "schema": schema(variable) }))
            .collect();
        let query = self.query.map(|describe| describe(generator).to_value()).unwrap_or_default();
        let fields = query["properties"].as_object().into_iter().flatten();
        parameters.extend(fields.map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })));
        parameters
    }

    fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        let mut described = json!({ "summary": self.summary, "parameters": self.parameters(generator) });
        if let Some(body) = self.body {
            described["requestBody"] = json!({ "required": true, "content": content(&[body], generator) });
        }
        described["responses"] = json!({
            self.status.as_str(): { "description": self.status.canonical_reason(), "content": content(&self.answers, generator) },
            "default": { "$ref": "#/components/responses/Refusal" },
        });
        described
    }
}

fn content(kinds: &[Content], generator: &mut SchemaGenerator) -> Map<String, Value> {
    kinds.iter().map(|(media, describe)| (media.to_string(), json!({ "schema": describe(generator) }))).collect()
}

pub struct Endpoints<S> {
    pub router: Router<S>,
    pub operations: Vec<Operation>,
}

impl<S: Clone + Send + Sync + 'static> Default for Endpoints<S> {
    fn default() -> Self {
        Self { router: Router::new(), operations: Vec::new() }
    }
}

impl<S: Clone + Send + Sync + 'static> Endpoints<S> {
    pub fn with<T: 'static>(mut self, operation: Operation, handler: impl Handler<T, S>) -> Self {
        let filter = MethodFilter::try_from(operation.method.clone()).expect("operations have standard methods");
        self.router = self.router.route(&operation.path, on(filter, handler));
        self.operations.push(operation);
        self
    }

    /// Routes every method, at the operation's path and at every path below it.
    pub fn with_all_below<T: 'static>(mut self, operation: Operation, handler: impl Handler<T, S>) -> Self {
        for ending in ["", "/", "/{*subpath}"] {
            self.router = self.router.route(&format!("{}{ending}", operation.path), any(handler.clone()));
        }
        self.operations.extend(USUAL_METHODS.map(|method| Operation { method, ..operation.clone() }));
        self
    }
}

pub fn openapi(operations: &[Operation]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    for operation in operations {
        paths[&operation.path][operation.method.as_str().to_lowercase()] = operation.describe(&mut generator);
    }
    let refusal = json!({ "description": "Why the request was refused, or failed", "content": content(&[json::<Error>()], &mut generator) });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Scission", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": { "Refusal": refusal },
            "schemas": generator.take_definitions(true),
        },
    })
}
