//! The command line.

mod budget;
mod check;
mod example_rules;
mod input;
mod kubectl;
mod plugin;
mod remote;
mod rules;
mod translate;
mod usage;

use serde_json::Value;

use crate::support::cli::{Ran, vtranslate};

const SHOP: &str = "examples/rules/samples/shop.yaml";

/// Runs a command for the tenant `team-a/blue`.
fn for_tenant(arguments: &str, stdin: impl AsRef<[u8]>) -> Ran {
    vtranslate(&format!("{arguments} --tenant team-a/blue"), stdin)
}

/// The names of a List's items.
fn names(list: &Value) -> Vec<&str> {
    list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap()).collect()
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}
