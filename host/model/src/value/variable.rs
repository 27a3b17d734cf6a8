//! Environment variables, which functions, environments and containers all have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    pub name: String,
    #[serde(default)]
    pub value: String,
}

impl Variable {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { name, value } = self;
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(Error::invalid(format_args!(
                "variable {name:?} needs a name without `=`, and cannot contain a NUL character"
            )));
        }
        Ok(())
    }

    /// Applies the changes to the list. A variable that is already there keeps its position.
    pub fn set_all(list: &mut Vec<Self>, changes: impl IntoIterator<Item = Self>) {
        for change in changes {
            match list.iter_mut().find(|variable| variable.name == change.name) {
                Some(variable) => *variable = change,
                None => list.push(change),
            }
        }
    }
}
