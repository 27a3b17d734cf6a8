//! Wraps axum's extractors, so that they reject a request in our error format.

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use scission_model::{Error, from_json_strictly};
use serde::de::DeserializeOwned;

use crate::{ApiError, ApiResult};

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|rejection| Error::invalid(rejection.body_text()))?.0))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| Error::invalid(rejection.body_text()))?.0))
    }
}

/// A JSON body, whatever its declared type. It is parsed only once the caller is authorized.
pub struct JsonBody(Bytes);

impl JsonBody {
    pub fn value(&self) -> Result<serde_json::Value, Error> {
        serde_json::from_slice(&self.0).map_err(|error| Error::invalid(format_args!("the body is not JSON: {error}")))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        from_json_strictly(self.value()?)
    }
}

impl<S: Send + Sync> FromRequest<S> for JsonBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> ApiResult<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Error::over_limit("the body is larger than 2 MiB; upload large files to /v1/archive")
            }
            _ => Error::invalid(rejection.body_text()),
        })?;
        Ok(Self(bytes))
    }
}
