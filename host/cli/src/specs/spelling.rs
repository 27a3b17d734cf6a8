//! Fission reads its specs with Go's JSON decoder, which ignores the case of a field's name, so real specs have both
//! `concurrency` and `Concurrency`. This gives each field the one spelling that the rest of the code knows.

use serde_json::Value;

/// The fields of Fission's kinds, separated by white space.
const FIELDS: &str = "
    apiVersion kind metadata spec status name namespace labels annotations uid creationTimestamp resourceVersion
    include exclude rootdir
    version runtime builder image command container podspec poolsize resources limits requests keeparchive
    terminationGracePeriod imagepullsecret allowAccessToExternalNetwork allowedFunctionsPerContainer
    functionendpointport loadendpointpath loadendpointport
    environment source deployment buildcmd type literal url checksum sum oci
    package packageref functionName secrets configmaps mountPath env envFrom value valueFrom functionTimeout idletimeout
    concurrency requestsPerPod onceOnly retainPods streaming tool state invocation versioning provisionedConcurrency
    secretRef configMapRef secretKeyRef configMapKeyRef key optional
    protocol idleTimeoutSeconds maxDurationSeconds description inputSchema toolName
    InvokeStrategy StrategyType ExecutionStrategy ExecutorType MinScale MaxScale TargetCPUPercent SpecializationTimeout
    hpaMetrics hpaBehavior containers imagePullSecrets args ports containerPort
    relativeurl prefix keepPrefix method methods host functionref functionweights alias createingress ingressconfig
    routeConfig corsConfig invocationMode cron subpath
    allowOrigins allowMethods allowHeaders exposeHeaders allowCredentials
    keyspace defaultTTL maxValueBytes maxKeys backend sticky
    retry maxAttempts backoffBase backoffCap jitter maxAge onSuccess onFailure function
    messageQueueType mqtkind topic respTopic errorTopic maxRetries contentType secret
    pollingInterval cooldownPeriod minReplicaCount maxReplicaCount";

/// Mappings whose keys are data, not fields.
const OPAQUE: [&str; 6] = ["inputSchema", "labels", "annotations", "functionweights", "limits", "requests"];

/// Respells the fields of a document, if it was written for Fission.
pub(super) fn respell(document: &mut Value) {
    let text_of = |name: &str| document.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str();
    let is_fissions = match text_of("apiVersion") {
        Some(version) => version.starts_with("fission.io/"),
        None => matches!(text_of("kind"), Some("ArchiveUploadSpec" | "DeploymentConfig")),
    };
    if is_fissions {
        respell_fields(document, "");
    }
}

fn respell_fields(value: &mut Value, parent: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| respell_fields(item, parent)),
        Value::Object(fields) if !OPAQUE.contains(&parent) => {
            for written in fields.keys().cloned().collect::<Vec<_>>() {
                let known = match FIELDS.split_whitespace().find(|known| known.eq_ignore_ascii_case(&written)) {
                    Some("resourceVersion") if parent == "packageref" => "resourceversion",
                    known => known.unwrap_or(written.as_str()),
                };
                // A field that is there in two spellings keeps both, so that one is reported as unknown.
                if !fields.contains_key(known)
                    && let Some(inner) = fields.remove(&written)
                {
                    fields.insert(known.to_owned(), inner);
                }
                // The keys of a trigger's `spec.metadata` are its broker's settings.
                if let Some(inner) = fields.get_mut(known).filter(|_| (parent, known) != ("spec", "metadata")) {
                    respell_fields(inner, known);
                }
            }
        }
        _ => {}
    }
}
