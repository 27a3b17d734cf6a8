//! The flags that give a function a keyspace.

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{Name, Period, StateSpec};

use crate::{
    commands::common::{OrNothing, value_or_nothing},
    output::Usage,
};

#[derive(Args, Default)]
#[command(next_help_heading = "State (each of these turns it on; '' restores a default)")]
pub struct KeyspaceFlags {
    /// Give the function a keyspace of keys and values; --state=false takes it away, and keeps the keys
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    state: Option<bool>,
    /// The keyspace; functions of one namespace that name the same one share it [default: the function's name]
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "NAME")]
    state_keyspace: Option<OrNothing<Name>>,
    /// How long a key lasts if its write does not say, such as 90s or 7d; 0 is for ever [default: 0]
    #[arg(long, value_parser = value_or_nothing::<Period>, value_name = "DURATION")]
    state_ttl: Option<OrNothing<Period>>,
    /// The size limit of a value, up to 8388608 [default: 262144]
    #[arg(long, value_parser = value_or_nothing::<u32>, value_name = "BYTES")]
    state_max_value_bytes: Option<OrNothing<u32>>,
    /// The maximum number of keys [default: 10000]
    #[arg(long, value_parser = value_or_nothing::<u32>, value_name = "KEYS")]
    state_max_keys: Option<OrNothing<u32>>,
}

impl KeyspaceFlags {
    fn has_settings(&self) -> bool {
        self.state_keyspace.is_some()
            || self.state_ttl.is_some()
            || self.state_max_value_bytes.or(self.state_max_keys).is_some()
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.state != Some(false) || !self.has_settings(),
            Usage("the other --state flags turn state on; leave out either them or --state=false")
        );
        Ok(())
    }

    pub fn apply(&self, state: &mut Option<StateSpec>) {
        let is_on = self.state.unwrap_or(state.is_some() || self.has_settings());
        let earlier = state.take().unwrap_or_default();
        // As in Fission, a limit of 0 stands for the default.
        let limit = |flag: Option<Option<u32>>, earlier| flag.unwrap_or(earlier).filter(|limit| *limit > 0);
        *state = is_on.then(|| StateSpec {
            keyspace: self.state_keyspace.clone().unwrap_or(earlier.keyspace),
            default_ttl: self.state_ttl.unwrap_or(earlier.default_ttl).filter(|ttl| !ttl.is_zero()),
            max_value_bytes: limit(self.state_max_value_bytes, earlier.max_value_bytes),
            max_keys: limit(self.state_max_keys, earlier.max_keys),
        });
    }
}
