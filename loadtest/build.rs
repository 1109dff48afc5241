//! Compiles the API's messages, and a service for the echo to fill in.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../proto");
    let descriptors = protox::compile(["vtranslate/v1/translator.proto"], ["../proto"])?;
    tonic_prost_build::configure()
        .bytes(".")
        .build_client(false)
        .generate_default_stubs(true)
        .compile_fds(descriptors)?;
    Ok(())
}
