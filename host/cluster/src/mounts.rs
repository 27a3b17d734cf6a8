//! Adding a function's volumes, secrets, config maps and state token to a pod template.

use scission_model::{
    CONFIG_MAPS_PATH, CONTAINER_STATE_TOKEN_PATH, FunctionSpec, Key, Name, SECRETS_PATH, Volume, state_token_file,
};
use serde_json::{Value, json};

use crate::labels::STATE_TOKEN_ANNOTATION;

fn mount(template: &mut Value, container: usize, mut source: Value, path: String, is_read_only: bool) {
    let Some(volumes) = template["spec"]["volumes"].as_array_mut() else { return };
    let name = format!("own-{}", volumes.len());
    source["name"] = name.as_str().into();
    volumes.push(source);
    if let Some(Value::Array(mounts)) = template.pointer_mut(&format!("/spec/containers/{container}/volumeMounts")) {
        mounts.push(json!({ "name": name, "mountPath": path, "readOnly": is_read_only }));
    }
}

pub(crate) fn mount_volumes(
    template: &mut Value,
    container: usize,
    volumes: &[Volume],
    path: impl Fn(&Volume) -> String,
) {
    for volume in volumes {
        let source = json!({ "persistentVolumeClaim": { "claimName": volume.name, "readOnly": volume.read_only } });
        mount(template, container, source, path(volume), volume.read_only);
    }
}

/// Mounts the function's volumes, secrets and config maps in the user's container, which is the pod's second.
pub(crate) fn mount_all(template: &mut Value, function: &FunctionSpec, namespace: &Name) {
    mount_volumes(template, 1, &function.volumes, |volume| volume.mount_path.clone());
    for used in &function.secrets {
        let path = format!("{SECRETS_PATH}/{}", used.directory(namespace));
        mount(template, 1, json!({ "secret": { "secretName": used.name } }), path, true);
    }
    for used in &function.configmaps {
        let path = format!("{CONFIG_MAPS_PATH}/{}", used.directory(namespace));
        mount(template, 1, json!({ "configMap": { "name": used.name } }), path, true);
    }
}

/// Has Kubernetes write the file from an annotation, so that the file is there before the user's container starts.
pub(crate) fn mount_state_token(template: &mut Value, keyspace: &Key) {
    let (directory, file) = CONTAINER_STATE_TOKEN_PATH.rsplit_once('/').unwrap_or_default();
    template["metadata"]["annotations"][STATE_TOKEN_ANNOTATION] = state_token_file(keyspace).into();
    let field = format!("metadata.annotations['{STATE_TOKEN_ANNOTATION}']");
    let source = json!({ "downwardAPI": { "items": [{ "path": file, "fieldRef": { "fieldPath": field } }] } });
    mount(template, 1, source, directory.into(), true);
}
