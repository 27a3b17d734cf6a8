//! The REST API under `/v2/`, and the reconciler that admits routes.

mod actions;
mod admission;
mod claims;
mod endpoints;
mod quotas;
mod rebuilds;
mod resources;
mod routes;
mod state;
mod tokens;

pub use claims::Claims;
pub use endpoints::openapi;
pub use quotas::Quotas;
pub use routes::start_admitting_routes;
pub use state::Controller;
pub use tokens::Tokens;
