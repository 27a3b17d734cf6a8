//! The REST API under `/v2/`, and the reconciler that admits routes.

mod actions;
mod admission;
mod canaries;
mod claims;
mod endpoints;
mod keys;
mod mcp;
mod older_clients;
mod queues;
mod quotas;
mod rebuilds;
mod resources;
mod routes;
mod state;
mod state_backup;
mod tokens;

pub use canaries::start_running_canaries;
pub use claims::Claims;
pub use endpoints::openapi;
pub use keys::start_clearing_keyspaces;
pub use quotas::Quotas;
pub use routes::start_admitting_routes;
pub use state::Controller;
pub use state_backup::state_backup_routes;
pub use tokens::Tokens;
