//! The objects of a command's input: each is a subject in its turn, and context for the others.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    path::PathBuf,
};

use bytes::Bytes;

use super::{
    documents,
    outcome::{Failure, Outcome},
    spelling,
    terminal::{Level, say},
};
use crate::{
    api::proto,
    error::{self, Reason},
    object::{Edit, Node, Object, ObjectRef, Trail, group_of, node, patch},
};

/// One object of the input.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// `file:line`.
    pub source: String,
    /// With the namespace `default` if it names none.
    pub id: ObjectRef,
    /// The uid of its controller, or nothing.
    controller: String,
    json: Bytes,
}

impl Manifest {
    /// `namespace` is for an object that names none.
    pub fn new(source: &str, object: &Object<'_>, namespace: Option<&str>) -> Self {
        let names_none = object.tree.find("metadata.namespace").and_then(Node::as_text).is_none_or(str::is_empty);
        let namespace = namespace.filter(|_| names_none);
        let id =
            ObjectRef::new(&object.api_version, &object.kind, namespace.unwrap_or(&object.namespace), &object.name);
        let owners = object.tree.find("metadata.ownerReferences").and_then(Node::as_list).unwrap_or_default();
        let controller = owners.iter().find(|owner| owner.get("controller") == Some(&true.into()));
        let json = match namespace {
            Some(namespace) => {
                patch::apply(&object.tree, &node!({"metadata": node!({"namespace": namespace})})).to_json()
            }
            None => object.tree.to_json(),
        };
        Self {
            source: source.to_owned(),
            id: ObjectRef { uid: object.uid.to_string(), ..id },
            controller: controller.and_then(|owner| owner.get("uid")?.as_text()).unwrap_or_default().to_owned(),
            json: json.into(),
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.id.kind == kind && group_of(&self.id.api_version) == group
    }

    /// Whether it is as someone wrote it: no cluster has stored it, and no controller has made it.
    pub fn is_handwritten(&self) -> bool {
        self.id.uid.is_empty() && self.controller.is_empty()
    }

    /// Parsed again: trees borrow, and most objects are only ever sent as they are.
    pub fn object(&self) -> Option<Object<'_>> {
        Object::parse(&self.json, "").ok()
    }

    pub fn to_proto(&self) -> proto::Object {
        to_proto(self.json.clone())
    }

    /// The object as it would be created: with a name, and without what a cluster adds as it lives.
    pub fn as_new(&self, keeps_node: bool) -> proto::Object {
        // The service refuses a wrong type, in better words.
        let renewed = self.object().and_then(|object| renew(object, keeps_node).ok());
        renewed.map_or_else(|| self.to_proto(), |tree| to_proto(tree.to_json().into()))
    }

    pub fn with_replicas(&self, replicas: i64) -> Self {
        let scaled =
            self.object().map(|it| patch::apply(&it.tree, &node!({"spec": node!({"replicas": replicas})})).to_json());
        Self { json: scaled.map_or_else(|| self.json.clone(), Bytes::from), ..self.clone() }
    }

    /// A remark about this object on standard error.
    pub fn say(&self, level: Level, message: impl fmt::Display) {
        say(level, format_args!("{}: {self}: {message}", self.source));
    }

    pub fn report<'f>(&self, findings: impl IntoIterator<Item = &'f proto::Finding>) {
        for finding in findings {
            let level = if finding.severity() == proto::Severity::Warning { Level::Warning } else { Level::Note };
            let proto::Finding { code, path, message, .. } = finding;
            let message = in_users_words(message);
            self.say(level, format_args!("{path}{}{message} [{code}]", if path.is_empty() { "" } else { ": " }));
        }
    }

    /// Starts its entry in `-o json`.
    pub fn identity(&self) -> serde_json::Value {
        let ObjectRef { api_version, kind, namespace, name, .. } = &self.id;
        serde_json::json!({"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name})
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.id {
            ObjectRef { kind, name, .. } if name.is_empty() => write!(f, "{kind} without a name"),
            ObjectRef { kind, name, namespace, .. } if namespace == "default" => write!(f, "{kind} {name}"),
            id => id.fmt(f),
        }
    }
}

/// The service speaks of a request's fields, where the user has files and flags.
pub fn in_users_words(message: &str) -> String {
    const WORDS: [(&str, &str); 5] = [
        ("send the one it has in `related`", "add the one it has to the input"),
        ("send it in `related`", "add it to the input"),
        (
            "send that controller (for a custom kind, its Scale)",
            "add that controller (for a custom kind, its Scale) to the input",
        ),
        ("`related`", "the input"),
        ("`host`", "--host"),
    ];
    WORDS.iter().fold(message.into(), |message, (apis, users)| message.replace(apis, users))
}

/// `managedFields` stays: it tells which node ports the tenant chose.
fn renew(mut object: Object<'_>, keeps_node: bool) -> error::Result<Node<'_>> {
    let has_run = object.is("", "Pod") && object.tree.find("status.phase").is_some();
    let is_stored_job = object.is("batch", "Job")
        && !object.uid.is_empty()
        && object.tree.find("spec.manualSelector") != Some(&true.into());
    let mut root = Edit::new(&mut object.tree, Trail::root(""));
    for (path, goes) in [
        ("status", true),
        ("metadata.deletionTimestamp", true),
        ("metadata.deletionGracePeriodSeconds", true),
        ("spec.ephemeralContainers", has_run),
        // It was a scheduler's choice.
        ("spec.nodeName", has_run && !keeps_node),
        // An API server makes these from the Job's name and uid, and refuses any others.
        ("spec.selector", is_stored_job),
        (r#"spec.template.metadata.labels["batch.kubernetes.io/controller-uid"]"#, is_stored_job),
        (r#"spec.template.metadata.labels["batch.kubernetes.io/job-name"]"#, is_stored_job),
        ("spec.template.metadata.labels.controller-uid", is_stored_job),
        ("spec.template.metadata.labels.job-name", is_stored_job),
    ] {
        if goes {
            root.remove(path)?;
        }
    }
    let prefix = root.text("metadata.generateName")?;
    if object.name.is_empty() && !prefix.is_empty() {
        root.set("metadata.name", format!("{prefix}xxxxx"))?;
    }
    Ok(object.tree)
}

pub fn to_proto(json: Bytes) -> proto::Object {
    proto::Object { form: Some(proto::object::Form::Json(json)) }
}

/// An object of a request or of an answer to it, with its keys sorted; `null` if it is absent.
pub fn from_proto(object: Option<&proto::Object>) -> serde_json::Value {
    let Some(proto::object::Form::Json(json)) = object.and_then(|object| object.form.as_ref()) else {
        return serde_json::Value::Null;
    };
    let mut value: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    value.sort_all_objects();
    value
}

/// Findings in `-o json`.
pub fn findings_json(findings: &[proto::Finding]) -> serde_json::Value {
    let entry = |finding: &proto::Finding| {
        let proto::Finding { code, path, message, .. } = finding;
        serde_json::json!({"code": code, "severity": finding.severity().as_str_name(), "path": path, "message": in_users_words(message)})
    };
    findings.iter().map(entry).collect()
}

/// The whole input.
#[derive(Debug, Default)]
pub struct Manifests {
    all: Vec<Manifest>,
    by_kind: HashMap<String, Vec<usize>>,
    by_uid: HashMap<String, usize>,
    namespaces: HashSet<String>,
}

impl Manifests {
    /// The outcome is bad if some of the input could not be read.
    pub fn read(paths: &[PathBuf], namespace: Option<&str>) -> Result<(Self, Outcome), Failure> {
        let (mut manifests, mut spelt) = (Self::default(), Outcome::Fine);
        let read = documents::each_object(paths, |source, object| {
            let manifest = Manifest::new(source, &object, namespace);
            if let Some(fault) = spelling::fault(&object.api_version, &object.kind) {
                manifest.say(Level::Error, format_args!("{fault} [{}]", Reason::UnknownKind.code()));
                spelt = Outcome::Bad;
                return;
            }
            if let Some(newer) = spelling::newer_version(&object.api_version, &object.kind) {
                manifest.say(Level::Warning, format_args!("apiVersion: it is read as {newer}; convert it to that"));
            }
            manifests.push(manifest);
        })?;
        Ok((manifests, read.max(spelt)))
    }

    fn push(&mut self, manifest: Manifest) {
        self.by_kind.entry(manifest.id.kind.clone()).or_default().push(self.all.len());
        if !manifest.id.uid.is_empty() {
            self.by_uid.insert(manifest.id.uid.clone(), self.all.len());
        }
        self.namespaces.insert(manifest.id.namespace.clone());
        self.all.push(manifest);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Manifest> {
        self.all.iter()
    }

    /// The objects of a kind, in any group. An empty namespace or name matches anything.
    pub fn find<'m>(&'m self, kind: &str, namespace: &str, name: &str) -> Vec<&'m Manifest> {
        let of_kind = self.by_kind.get(kind).into_iter().flatten().filter_map(|&index| self.all.get(index));
        let admits = |wanted: &str, value: &str| wanted.is_empty() || wanted == value;
        of_kind.filter(|found| admits(namespace, &found.id.namespace) && admits(name, &found.id.name)).collect()
    }

    pub fn has_any_in(&self, namespace: &str) -> bool {
        self.namespaces.contains(namespace)
    }

    pub fn controller_of(&self, manifest: &Manifest) -> Option<&Manifest> {
        self.all.get(*self.by_uid.get(&manifest.controller)?)
    }
}
