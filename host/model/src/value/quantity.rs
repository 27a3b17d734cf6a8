//! CPU and memory amounts, spelled as Kubernetes spells them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const MIB: u64 = 1024 * 1024;
/// The largest memory that a 32-bit module can address.
pub const MAX_WASI_MEMORY_MIB: u64 = 4096;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an amount such as 128Mi or 500m")]
pub enum Quantity {
    Number(serde_json::Number),
    Text(String),
}

impl Quantity {
    pub fn mebibytes(amount: u64) -> Self {
        Self::Text(format!("{amount}Mi"))
    }

    pub fn millicores(amount: u64) -> Self {
        Self::Text(format!("{amount}m"))
    }

    fn value(&self) -> Option<f64> {
        let text = match self {
            Self::Number(number) => return number.as_f64(),
            Self::Text(text) => text,
        };
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let scale = match &text[digits.len()..] {
            "" => 1.0,
            "m" => 1e-3,
            "k" => 1e3,
            "M" => 1e6,
            "G" => 1e9,
            "T" => 1e12,
            "Ki" => 1024f64,
            "Mi" => 1024f64.powi(2),
            "Gi" => 1024f64.powi(3),
            "Ti" => 1024f64.powi(4),
            _ => return None,
        };
        Some(digits.parse::<f64>().ok()? * scale)
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "x-kubernetes-int-or-string": true })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResourceList {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
}

impl ResourceList {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn or(&self, other: &Self) -> Self {
        Self { cpu: self.cpu.clone().or(other.cpu.clone()), memory: self.memory.clone().or(other.memory.clone()) }
    }

    fn memory_bytes(&self, field: &str) -> Result<Option<u64>> {
        let parse = |quantity: &Quantity| {
            let bytes = quantity.value().filter(|bytes| *bytes >= MIB as f64).map(|bytes| bytes as u64);
            bytes.ok_or_else(|| Error::invalid(format_args!("{field} must be at least 1Mi, such as 128Mi")))
        };
        self.memory.as_ref().map(parse).transpose()
    }

    fn millicores(&self, field: &str) -> Result<Option<u32>> {
        let parse = |quantity: &Quantity| {
            let millicores = quantity.value().map(|cores| (cores * 1000.0).round());
            let millicores = millicores.filter(|m| *m >= 1.0).map(|m| m as u32);
            millicores.ok_or_else(|| Error::invalid(format_args!("{field} must be at least 1m, such as 500m or 2")))
        };
        self.cpu.as_ref().map(parse).transpose()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resources {
    pub limits: ResourceList,
    /// What Kubernetes reserves for a container. WASI functions ignore it.
    #[serde(skip_serializing_if = "ResourceList::is_empty")]
    pub requests: ResourceList,
}

impl Resources {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns these amounts, with any that are unset taken from `other`.
    pub fn or(&self, other: &Self) -> Self {
        Self { limits: self.limits.or(&other.limits), requests: self.requests.or(&other.requests) }
    }

    pub fn memory_bytes(&self) -> Result<Option<u64>> {
        self.limits.memory_bytes("resources.limits.memory (--maxmemory)")
    }

    pub fn millicores(&self) -> Result<Option<u32>> {
        self.limits.millicores("resources.limits.cpu (--maxcpu)")
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let min_memory = self.requests.memory_bytes("resources.requests.memory (--minmemory)")?;
        let min_cpu = self.requests.millicores("resources.requests.cpu (--mincpu)")?;
        let (max_memory, max_cpu) = (self.memory_bytes()?, self.millicores()?);
        if max_memory.is_some_and(|max| min_memory > Some(max)) || max_cpu.is_some_and(|max| min_cpu > Some(max)) {
            return Err(Error::invalid(
                "resources.requests (--minmemory, --mincpu) must be within resources.limits (--maxmemory, --maxcpu)",
            ));
        }
        Ok(())
    }

    pub fn validate_for_wasi(&self) -> Result<()> {
        if self.memory_bytes()? > Some(MAX_WASI_MEMORY_MIB * MIB) {
            return Err(Error::invalid(format_args!(
                "resources.limits.memory (--maxmemory) must be from 1Mi to {MAX_WASI_MEMORY_MIB}Mi, such as 128Mi"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn limits(value: serde_json::Value) -> Resources {
        serde_json::from_value(json!({ "limits": value })).unwrap()
    }

    #[test]
    fn kubernetes_spellings_are_read() {
        assert_eq!(limits(json!({"memory": "1.5Gi"})).memory_bytes(), Ok(Some(1536 * MIB)));
        assert_eq!(limits(json!({"memory": "200M"})).memory_bytes(), Ok(Some(200_000_000)));
        assert_eq!(limits(json!({"cpu": "250m"})).millicores(), Ok(Some(250)));
        assert_eq!(limits(json!({"cpu": 0.5})).millicores(), Ok(Some(500)));
    }

    #[test]
    fn amounts_that_cannot_be_meant_are_refused() {
        for memory in [json!(128), json!("128MB"), json!("-1Gi"), json!("NaN"), json!("8Gi")] {
            assert!(limits(json!({ "memory": memory })).validate_for_wasi().is_err(), "{memory}");
        }
    }
}
