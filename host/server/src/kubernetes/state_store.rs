//! Opens the engine of a state pod: a file on its volume, or the database that the chart's Secret names.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use scission_state::Engine;

use super::flags::Pod;
use crate::state::open_state;

/// The chart mounts the volume at this file's directory.
const FILE: &str = "/state/state.redb";

pub async fn open(pod: &Pod) -> Result<Arc<dyn Engine>> {
    let url = pod.state_database.as_deref().map(|url| database_url(url, pod.state_database_ca.as_deref()));
    open_state(url.as_deref(), Path::new(FILE), pod.settings.state_limits()).await
}

fn database_url(from_secret: &str, authorities: Option<&str>) -> String {
    // A Secret that was made from a file usually ends with a newline.
    let url = from_secret.trim();
    let separator = if url.contains('?') { '&' } else { '?' };
    authorities.map_or_else(|| url.into(), |file| format!("{url}{separator}sslrootcert={file}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_charts_authority_joins_the_urls_own_parameters() {
        assert_eq!(database_url("postgres://db/a\n", None), "postgres://db/a");
        assert_eq!(database_url("postgres://db/a\n", Some("/ca")), "postgres://db/a?sslrootcert=/ca");
        assert_eq!(database_url("postgres://db/a?user=u", Some("/ca")), "postgres://db/a?user=u&sslrootcert=/ca");
    }
}
