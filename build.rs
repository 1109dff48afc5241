//! Compiles the API with protox, so that building needs no `protoc`.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

use heck::ToSnakeCase;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let api = protox::compile(["vtranslate/v1/translator.proto"], ["proto"])?;
    fs::write(out.join("descriptors.bin"), prost::Message::encode_to_vec(&api))?;

    let plain = || tonic_prost_build::configure().bytes(".").build_client(false).build_server(false);
    let server = plain().build_server(true).codec_path("crate::server::codec::MeteredCodec");
    let server = server.server_mod_attribute(".", "#[allow(clippy::pedantic, clippy::mixed_attributes_style)]");
    for (name, generator) in [
        ("messages", plain()),
        ("server", server.extern_path(".vtranslate.v1", "crate::api::proto")),
        // For the tests, which see the binary from outside.
        ("client", plain().build_client(true)),
    ] {
        fs::create_dir_all(out.join(name))?;
        generator.out_dir(out.join(name)).compile_fds(api.clone())?;
    }

    // The table from which `src/server/service.rs` makes its handlers.
    let mut rpcs = String::new();
    for rpc in api.file.iter().flat_map(|file| &file.service).flat_map(|service| &service.method) {
        write!(rpcs, "{}({}) ", rpc.name().to_snake_case(), rpc.input_type().trim_start_matches(".vtranslate.v1."))?;
    }
    Ok(fs::write(out.join("rpcs.rs"), format!("serve! {{ {rpcs}}}"))?)
}
