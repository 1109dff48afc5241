//! Random objects from an API server's own schema, so that a new release's fields are tried without being listed.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::control_plane::ControlPlane;

pub struct Generator {
    schemas: Map<String, Value>,
    /// `values.yaml`.
    values: Value,
}

impl Generator {
    pub fn new<'v>(plane: &ControlPlane, api_versions: impl Iterator<Item = &'v str>) -> Self {
        let mut schemas = Map::new();
        for api_version in api_versions.collect::<std::collections::BTreeSet<_>>() {
            let root = if api_version == "v1" { "api" } else { "apis" };
            let mut document = plane.call("GET", &format!("/openapi/v3/{root}/{api_version}"), None).unwrap();
            schemas.append(document["components"]["schemas"].as_object_mut().unwrap());
        }
        Self { schemas, values: serde_saphyr::from_str(include_str!("values.yaml")).unwrap() }
    }

    /// A value of the type with this name, such as `core.v1.Pod`. It is seldom valid as a whole: see [`mend`].
    pub fn generate(&self, random: &mut Rng, name: &str) -> Value {
        self.value(random, &json!({"$ref": format!("io.k8s.api.{name}")}), "")
    }

    fn listed(&self, owner: &str, field: &str) -> Option<&Vec<Value>> {
        self.values[format!("{owner}.{field}")].as_array().or(self.values[field].as_array())
    }

    fn value(&self, random: &mut Rng, schema: &Value, type_name: &str) -> Value {
        if let Some(name) = type_of(schema) {
            return self.value(random, &self.schemas[name], name.rsplit('.').next().unwrap());
        }
        let kind = schema["type"].as_str().unwrap_or_default();
        if let Some(values) = self.values[type_name]
            .as_array()
            .or(schema["enum"].as_array())
            .or(self.values[format!("({kind})")].as_array())
        {
            return random.choice(values).unwrap().clone();
        }
        match schema["properties"].as_object() {
            Some(fields) => self.object(random, fields, &schema["required"], type_name),
            None if kind == "array" => {
                (0..random.usize(1..3)).map(|_| self.value(random, &schema["items"], "")).collect()
            }
            None if schema["additionalProperties"]["$ref"].is_string() => {
                json!({"a": self.value(random, &schema["additionalProperties"], "")})
            }
            None => random.choice(self.values["(map)"].as_array().unwrap()).unwrap().clone(),
        }
    }

    fn object(&self, random: &mut Rng, fields: &Map<String, Value>, required: &Value, type_name: &str) -> Value {
        let is_source = |schema: &Value| type_of(schema).is_some_and(|name| name.ends_with("VolumeSource"));
        let mut sources: Vec<_> = fields.keys().filter(|field| is_source(&fields[*field])).collect();
        if random.usize(..3) > 0 {
            sources.retain(|field| is_among(field, &self.values["(usual sources)"]));
        }
        let (source, mut object) = (random.choice(sources), Map::new());
        for (field, schema) in fields {
            let is_among = |list: &Value| is_among(field, list);
            let value = match self.listed(type_name, field) {
                // A volume has exactly one.
                _ if is_source(schema) && source == Some(field) => self.value(random, schema, ""),
                _ if is_source(schema) => Value::Null,
                Some(values) => random.choice(values).unwrap().clone(),
                None if is_among(required)
                    || is_among(&self.values["(always)"])
                    || (is_among(&self.values["(often)"]) && random.bool())
                    || random.usize(..fields.len().clamp(3, 12)) < 2 =>
                {
                    self.value(random, schema, "")
                }
                None => Value::Null,
            };
            if !value.is_null() {
                object.insert(field.clone(), value);
            }
        }
        object.into()
    }
}

fn type_of(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str())?.rsplit('/').next()
}

fn is_among(field: &str, list: &Value) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|it| it == field))
}

/// Takes out of `object` what an API server's `refusal` complains of. Tells whether there was anything to take.
pub fn mend(object: &mut Value, refusal: &Value) -> bool {
    let causes = refusal["details"]["causes"].as_array().into_iter().flatten();
    let mut faults: Vec<_> = causes.filter_map(|cause| nearest(object, cause["field"].as_str()?)).collect();
    faults.sort_unstable();
    faults.dedup();
    // From the end, so that an item's index holds until its turn.
    for fault in faults.iter().rev() {
        let (parent, step) = fault.rsplit_once('/').unwrap();
        match object.pointer_mut(parent) {
            Some(Value::Array(items)) => drop(items.remove(step.parse().unwrap())),
            Some(Value::Object(fields)) => drop(fields.remove(step)),
            _ => {}
        }
    }
    !faults.is_empty()
}

/// The pointer to as much of a path like `spec.ports[0].name` as exists, unless that is all of the spec.
fn nearest(object: &Value, path: &str) -> Option<String> {
    let mut pointer = String::new();
    for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        // Some refusals spell a field as Go does.
        let here = object.pointer(&pointer)?.as_object();
        let key = here.and_then(|fields| fields.keys().find(|key| key.eq_ignore_ascii_case(step)));
        let longer = format!("{pointer}/{}", key.map_or(step, String::as_str));
        if object.pointer(&longer).is_none() {
            break;
        }
        pointer = longer;
    }
    (!matches!(&*pointer, "" | "/spec" | "/metadata")).then_some(pointer)
}
