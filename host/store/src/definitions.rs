//! The CustomResourceDefinitions, generated from the resources' types.

use schemars::{JsonSchema, generate::SchemaSettings};
use scission_model::{
    API_VERSION, CanarySpec, EnvironmentSpec, FunctionSpec, MqTriggerSpec, Name, PackageSpec, RevisionSpec, RouteSpec,
    Spec, TimerSpec,
};
use serde_json::{Map, Value, json};

const READY: (&str, &str) = ("Ready", ".status.conditions[0].status");
const REASON: (&str, &str) = ("Reason", ".status.conditions[0].reason");
const ENVIRONMENT: (&str, &str) = ("Env", ".spec.environment.name");

pub fn definitions() -> Vec<Value> {
    let anything = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    vec![
        typed::<EnvironmentSpec>(
            "senv",
            &[("Runtime", ".spec.runtime.image"), ("Builder", ".spec.builder.image"), READY, REASON],
        ),
        typed::<PackageSpec>("spkg", &[ENVIRONMENT, ("Build", ".status.buildstatus"), READY]),
        typed::<FunctionSpec>("sfn", &[ENVIRONMENT, ("Serving", ".status.serving"), READY, REASON]),
        typed::<RouteSpec>(
            "sht",
            &[
                ("URL", ".spec.relativeurl"),
                ("Prefix", ".spec.prefix"),
                ("Function", ".spec.functionref.name"),
                READY,
                REASON,
            ],
        ),
        typed::<TimerSpec>(
            "stt",
            &[("Cron", ".spec.cron"), ("Function", ".spec.functionref.name"), ("Next", ".status.nextRun"), READY],
        ),
        typed::<MqTriggerSpec>(
            "smqt",
            &[
                ("Type", ".spec.messageQueueType"),
                ("Topic", ".spec.topic"),
                ("Function", ".spec.functionref.name"),
                READY,
                REASON,
            ],
        ),
        typed::<CanarySpec>(
            "scanary",
            &[
                ("Route", ".spec.trigger"),
                ("Old", ".spec.oldfunction"),
                ("New", ".spec.newfunction"),
                ("Weight", ".status.weight"),
                ("Status", ".status.status"),
            ],
        ),
        // Only poolmgr writes these.
        definition::<RevisionSpec>("srev", anything.clone(), anything, &[("Function", ".spec.function")]),
    ]
}

fn typed<S: Spec<Status: JsonSchema> + JsonSchema>(short_name: &str, columns: &[(&str, &str)]) -> Value {
    definition::<S>(short_name, schema::<S>(), schema::<S::Status>(), columns)
}

fn definition<S: Spec>(short_name: &str, spec: Value, status: Value, columns: &[(&str, &str)]) -> Value {
    let (group, version) = API_VERSION.split_once('/').unwrap_or_default();
    let columns = columns.iter().map(|(name, path)| json!({ "name": name, "type": "string", "jsonPath": path }));
    let age = json!({ "name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp" });
    let metadata = json!({ "type": "object", "properties": { "name": schema::<Name>() } });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{}.{group}", S::PLURAL) },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": { "kind": S::KIND, "plural": S::PLURAL, "shortNames": [short_name], "categories": ["scission"] },
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": { "status": {} },
                "additionalPrinterColumns": columns.chain([age]).collect::<Vec<_>>(),
                "schema": { "openAPIV3Schema": {
                    "type": "object",
                    "required": ["spec"],
                    "properties": { "metadata": metadata, "spec": spec, "status": status },
                } },
            }],
        },
    })
}

fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    make_structural(&mut schema);
    schema
}

/// Kubernetes takes a subset of JSON Schema, in which every value has one plain type.
fn make_structural(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    // `anyOf` marks an optional value. Kubernetes drops nulls by itself, so only the first choice is needed.
    if let Some(Value::Array(choices)) = fields.remove("anyOf") {
        fields.extend(choices.into_iter().find_map(|choice| choice.as_object().cloned()).unwrap_or_default());
    }
    if let Some(Value::Array(types)) = fields.get("type") {
        fields.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = fields.remove("oneOf") {
        let values =
            |choice: &Value| choice["enum"].as_array().cloned().unwrap_or_else(|| vec![choice["const"].clone()]);
        fields.extend([("type".into(), "string".into()), ("enum".into(), choices.iter().flat_map(values).collect())]);
    }
    if let Some(Value::Array(values)) = fields.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if fields.remove("format").is_some_and(|format| format == "uint32") {
        fields.insert("maximum".into(), u32::MAX.into());
    }
    fields.retain(|name, _| !matches!(name.as_str(), "$schema" | "title" | "default"));
    fields.get_mut("items").into_iter().for_each(make_structural);
    fields.get_mut("additionalProperties").into_iter().for_each(make_structural);
    fields
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(make_structural);
}
