//! The messages that are generated from `proto/`.
#![allow(missing_docs, clippy::pedantic, clippy::large_enum_variant)]

include!(concat!(env!("OUT_DIR"), "/messages/vtranslate.v1.rs"));

pub const SERVICE_NAME: &str = "vtranslate.v1.TranslatorService";
/// The API and its imports, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
