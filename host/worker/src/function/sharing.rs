//! Whether a function's instances are shared. Its loader says what it can do, and its spec says what the user wants.

use scission_model::{Error, FunctionSpec, Result};
use scission_sandbox::Abilities;

#[derive(Clone, Copy)]
pub struct Sharing {
    /// How many requests an instance takes at once.
    pub requests: u32,
    pub accepts_websockets: bool,
}

impl Sharing {
    /// A program that does not export `scission:concurrent` has no abilities.
    pub fn of(spec: &FunctionSpec, abilities: Option<Abilities>) -> Result<Self> {
        let Abilities { default_requests, serial_reason, websockets } = abilities.unwrap_or_else(|| Abilities {
            default_requests: 1,
            serial_reason: Some("its loader or module does not export scission:concurrent".into()),
            websockets: false,
        });
        let requests = match (spec.requests_per_instance, serial_reason) {
            (Some(2..), Some(reason)) => {
                return Err(Error::invalid(format_args!(
                    "this function takes one request at a time in each instance: {reason}; set --requests-per-instance 1"
                )));
            }
            (Some(requests), _) => requests,
            (None, None) if !spec.once_only => default_requests.max(1),
            (None, _) => 1,
        };
        Ok(Self { requests, accepts_websockets: websockets })
    }
}
