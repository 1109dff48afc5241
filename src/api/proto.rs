//! The messages and the client that are generated from `proto/`.
#![allow(missing_docs, clippy::pedantic, clippy::large_enum_variant)]

tonic::include_proto!("vtranslate.v1");

/// The API and its imports, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
