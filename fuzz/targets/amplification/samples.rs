//! The valid objects that the search starts from: its own, the seeds of other targets, and the tests' cases.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use serde_json::{Value, json};
use vtranslate::internals::{RuleFlags, Rules, Tenant, TenantId, yaml};

/// These are rich in lists that meet, so each is chosen more often than a case of the tests.
const WEIGHT_OF_OWN: usize = 20;

pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let own = cases(&root.join("targets/amplification/samples.yaml"));
    let own = own.iter().cycle().take(own.len() * WEIGHT_OF_OWN).cloned();
    let seeds = files(&root.join("seeds/reconcile")).map(|file| seed(&file));
    own.chain(seeds).chain(files(&root.join("../tests/cases")).flat_map(|file| cases(&file))).collect()
});

#[derive(Clone)]
pub struct Sample {
    name: String,
    pub tenant: Arc<Tenant>,
    /// `object`, `related`, `host` and the nodes to `drain`, and the merge patches `edit` and `hostEdit`.
    pub objects: Value,
}

impl Sample {
    fn new(case: &Value) -> Self {
        let rules = merged(&json!({"version": 1}), case.get("rules").unwrap_or(&json!({}))).to_string();
        let rules = Rules::parse(rules.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap();
        let or = |key, default| case.get(key).cloned().unwrap_or(default);
        Self {
            name: case["name"].to_string(),
            tenant: rules.tenant(&TenantId::new("a", "team-a").unwrap()).unwrap(),
            objects: json!({
                "object": merged(&json!({"metadata": {"namespace": "shop", "uid": "virtual-uid"}}), &case["object"]),
                "related": or("related", json!([])),
                "host": or("host", json!([])),
                "drain": or("drain", json!([])),
                "edit": or("edit", json!({})),
                "hostEdit": or("hostEdit", json!({})),
            }),
        }
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn files(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut files: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.into_iter()
}

fn cases(file: &Path) -> Vec<Sample> {
    let cases = yaml::read(&fs::read(file).unwrap()).unwrap().documents[0].to_json();
    cases.as_array().unwrap().iter().map(Sample::new).collect()
}

fn seed(file: &Path) -> Sample {
    let text = fs::read_to_string(file).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let name = file.file_name().unwrap().to_str();
    Sample::new(&json!({"name": name, "object": lines[0], "edit": lines[1], "related": lines[2]["items"]}))
}

/// `target` with a JSON merge patch applied.
pub fn merged(target: &Value, patch: &Value) -> Value {
    let Some(changes) = patch.as_object() else { return patch.clone() };
    let mut result = target.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        match change {
            Value::Null => result.swap_remove(key),
            _ => result.insert(key.clone(), merged(&target[key], change)),
        };
    }
    result.into()
}
