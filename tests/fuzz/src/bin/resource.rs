//! JSON, as each kind's spec and as a bundle's manifest: what is accepted reads back the same once it is stored.
#![no_main]

use scission_model::{
    CanarySpec, EnvironmentSpec, FunctionSpec, Manifest, MqTriggerSpec, Name, PackageSpec, RouteSpec, SecretSpec, Spec,
    TimerSpec, from_json_strictly,
};
use serde_json::{Value, json};

fn check<S: Spec>(value: &Value) {
    if let Some(spec) = from_json_strictly::<S>(value.clone()).ok().filter(|spec| spec.validate(&Name::least()).is_ok())
    {
        assert_eq!(from_json_strictly(json!(spec)), Ok(spec));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Manifest::parse(bytes).map(|manifest| manifest.answers_to(&manifest.file_extensions.concat()));
    let Ok(value) = serde_json::from_slice(bytes) else { return };
    check::<EnvironmentSpec>(&value);
    check::<PackageSpec>(&value);
    check::<FunctionSpec>(&value);
    check::<RouteSpec>(&value);
    check::<TimerSpec>(&value);
    check::<MqTriggerSpec>(&value);
    check::<CanarySpec>(&value);
    check::<SecretSpec>(&value);
});
