//! Records a Kubernetes Event each time that an object's Ready condition reaches a new result.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType, Recorder};
use scission_model::{API_VERSION, Readiness, Spec, Truth, text::truncate};
use scission_store::Mirror;

use crate::Cluster;

const MAX_NOTE_BYTES: usize = 1024;

pub fn report_events<S: Spec<Status: AsRef<Readiness>>>(cluster: &Cluster, objects: &Mirror<S>) {
    let recorder = Recorder::new(cluster.kube.clone(), "scission.io/reconciler".into());
    objects.listen(move |change| {
        let (Some(old), Some(new)) = (change.old, change.new) else { return };
        let [before, after] = [old, new].map(|object| object.status.as_ref().settled(&object.metadata));
        let Some(ready) = after.filter(|_| before != after) else { return };
        let mut note = ready.message.clone();
        truncate(&mut note, MAX_NOTE_BYTES);
        let event = Event {
            type_: if ready.status == Truth::True { EventType::Normal } else { EventType::Warning },
            reason: ready.reason.clone(),
            note: Some(note),
            action: "Reconcile".into(),
            secondary: None,
        };
        let regarding = ObjectReference {
            api_version: Some(API_VERSION.into()),
            kind: Some(S::KIND.into()),
            namespace: Some(new.namespace().to_string()),
            name: Some(new.name().to_string()),
            uid: Some(new.metadata.uid.clone()),
            resource_version: Some(new.metadata.resource_version.clone()),
            field_path: None,
        };
        let recorder = recorder.clone();
        tokio::spawn(async move {
            recorder
                .publish(&event, &regarding)
                .await
                .inspect_err(|error| tracing::debug!("cannot record an event: {error:#}"))
        });
    });
}
