//! What a route or a timer calls: one function, or several by weight.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{function::FunctionSpec, object::Spec},
    value::name::{Key, Name},
};

const MAX_WEIGHTED: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionReference {
    #[serde(rename = "type", default)]
    kind: ReferenceType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    /// Each function's weight. Its share of the requests is its weight divided by the sum of the weights.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, u16>")]
    functionweights: BTreeMap<Name, u16>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ReferenceType {
    #[default]
    Name,
    FunctionWeights,
}

impl FunctionReference {
    pub fn to(name: &Name) -> Self {
        Self { kind: ReferenceType::Name, name: Some(name.clone()), functionweights: BTreeMap::new() }
    }

    pub fn weighted(functionweights: BTreeMap<Name, u16>) -> Self {
        Self { kind: ReferenceType::FunctionWeights, name: None, functionweights }
    }

    fn weights(&self) -> impl Iterator<Item = (&Name, u32)> {
        let several = self.functionweights.iter().map(|(name, weight)| (name, u32::from(*weight)));
        self.name.iter().map(|name| (name, 1)).chain(several)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.weights().map(|(name, _)| name)
    }

    /// Returns the percentage of the requests that a function gets. It is 0 only for none, and 100 only for all.
    pub fn percentage(&self, function: &Name) -> u16 {
        let own = self.weights().find(|(name, _)| *name == function).map_or(0, |(_, weight)| weight);
        match self.weights().map(|(_, weight)| weight).sum::<u32>() {
            _ if own == 0 => 0,
            all if all == own => 100,
            all => (own * 100 / all).max(1) as u16,
        }
    }

    /// Picks a function by weight. `draw(n)` must return a random number below `n`. It is not called when the reference
    /// names a single function.
    pub fn choose(&self, draw: impl FnOnce(u32) -> u32) -> Option<&Name> {
        if self.name.is_some() {
            return self.name.as_ref();
        }
        let (drawn, mut sum) = (draw(self.weights().map(|(_, weight)| weight).sum::<u32>().max(1)), 0);
        let chosen = self.weights().find(|(_, weight)| {
            sum += weight;
            drawn < sum
        });
        chosen.map(|(name, _)| name)
    }

    pub(crate) fn terms(&self, namespace: &Name) -> Vec<String> {
        self.names().map(|name| FunctionSpec::term(&Key::new(namespace, name))).collect()
    }

    pub fn validate(&self) -> Result<()> {
        match (&self.kind, &self.name, self.functionweights.len()) {
            (ReferenceType::Name, Some(_), 0) => Ok(()),
            (ReferenceType::FunctionWeights, None, 1..=MAX_WEIGHTED)
                if self.weights().any(|(_, weight)| weight > 0) =>
            {
                Ok(())
            }
            _ => Err(Error::invalid(format_args!(
                "functionref needs a `name`; or else `type: function-weights`, with up to {MAX_WEIGHTED} `functionweights` that are not all 0"
            ))),
        }
    }
}

impl fmt::Display for FunctionReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let weighted = self.functionweights.iter().map(|(name, weight)| format!("{name}:{weight}"));
        f.pad(&self.name.iter().map(Name::to_string).chain(weighted).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_gets_exactly_its_share_of_the_draws() {
        let weights = [("a", 3), ("b", 0), ("c", 1)].map(|(name, weight)| (name.parse().unwrap(), weight));
        let reference = FunctionReference::weighted(weights.into());
        let chosen = [0, 1, 2, 3].map(|drawn| reference.choose(|sum| drawn % sum).unwrap().to_string());
        assert_eq!(chosen, ["a", "a", "a", "c"]);
    }
}
