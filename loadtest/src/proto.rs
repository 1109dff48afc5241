//! The messages and the service that are generated from `proto/`.
#![allow(clippy::pedantic, clippy::large_enum_variant)]

tonic::include_proto!("vtranslate.v1");
