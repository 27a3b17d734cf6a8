//! Putting a user's container into the chart's pod template, whose second container is a placeholder for it.

use scission_model::{ContainerImage, FunctionVariable};
use serde_json::{Value, json};

/// Escapes `$` as `$$`, because Kubernetes would otherwise expand `$(NAME)`.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

/// Adds variables that name a key of a secret or config map. They replace any of the environment's with their names.
pub(super) fn add_references(template: &mut Value, references: &[FunctionVariable]) {
    let Some(Value::Array(variables)) = template.pointer_mut("/spec/containers/1/env") else { return };
    variables.retain(|variable| !references.iter().any(|reference| variable["name"] == reference.name));
    variables.extend(references.iter().map(|reference| json!(reference)));
}

pub(crate) fn fill_container(template: &mut Value, container: &ContainerImage) {
    let pod = &mut template["spec"];
    let mut secrets = pod["imagePullSecrets"].as_array().cloned().unwrap_or_default();
    secrets.extend(container.pull_secrets.iter().map(|name| json!({ "name": name })));
    secrets.dedup();
    pod["imagePullSecrets"] = secrets.into();

    let Some(user) = pod.pointer_mut("/containers/1") else { return };
    user["image"] = container.image.as_str().into();
    for (field, words) in [("command", &container.command), ("args", &container.args)] {
        if !words.is_empty() {
            user[field] = words.iter().map(|word| literal(word)).collect();
        }
    }
    let variables = container.variables.iter();
    user["env"] =
        variables.map(|variable| json!({ "name": variable.name, "value": literal(&variable.value) })).collect();

    let (own, defaults) = (json!(container.resources), &mut user["resources"]);
    for resource in ["cpu", "memory"] {
        let (limit, request) = (&own["limits"][resource], &own["requests"][resource]);
        // If the function sets either amount, both of the operator's defaults are dropped, since they might conflict.
        if !limit.is_null() || !request.is_null() {
            for (bound, amount) in [("limits", limit), ("requests", request)] {
                defaults[bound][resource] = amount.clone();
                defaults[bound]
                    .as_object_mut()
                    .into_iter()
                    .for_each(|amounts| amounts.retain(|_, amount| !amount.is_null()));
            }
        }
    }
}
