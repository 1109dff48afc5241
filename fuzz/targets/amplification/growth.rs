//! Ways to make one place in a request large.

use fastrand::Rng;
use serde_json::Value;

/// Short to keep, but distinct for each number.
fn suffix(mut number: usize) -> String {
    let mut digits = String::new();
    while number > 0 {
        digits.extend(char::from_digit((number % 36) as u32, 36));
        number /= 36;
    }
    digits
}

#[derive(Debug, Clone)]
pub struct Growth {
    /// A JSON pointer.
    at: String,
    /// Which item or entry there is multiplied.
    pick: usize,
    way: Way,
    /// Whether each new item keeps only its first field, so that more of them fit.
    is_sparse: bool,
    /// Whether the place grows in `object` and `current` alike.
    is_mirrored: bool,
    /// Whether the host's copy is made from the grown object.
    pub is_before_copy: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    /// Equal items, short keys, or a text over and over.
    Repeat,
    /// Items with names of their own, keys that share a prefix, or a text of many lines.
    Rename,
    /// Items that differ in every text, one long key, or a text that grows wherever it stands.
    Vary,
}

impl Growth {
    pub fn choose(request: &Value, is_before_copy: bool, rng: &mut Rng) -> Self {
        let mut places = Vec::new();
        find_places(request, "", &mut places);
        let weights: Vec<_> = places.iter().flat_map(|(at, weight)| std::iter::repeat_n(at, *weight)).collect();
        Self {
            at: rng.choice(weights).unwrap().clone(),
            pick: rng.usize(..60),
            way: rng.choice([Way::Repeat, Way::Rename, Way::Vary]).unwrap(),
            is_sparse: rng.u8(..4) == 0,
            is_mirrored: rng.u8(..3) == 0,
            is_before_copy,
        }
    }

    /// Adds about `bytes` of JSON.
    pub fn apply(&self, request: &mut Value, bytes: usize) {
        if let (Way::Vary, Some(Value::String(text))) = (self.way, request.pointer(&self.at).cloned()) {
            let mut count = 0;
            each_text(request, "", &mut |_, each| count += usize::from(*each == text));
            let longer = format!("{text}{}", "a".repeat(bytes / count));
            return each_text(request, "", &mut |_, each| {
                if *each == text {
                    each.clone_from(&longer);
                }
            });
        }
        let twin = [("/object/", "/current/"), ("/current/", "/object/")]
            .into_iter()
            .find(|(side, _)| self.is_mirrored && self.at.contains(side))
            .map(|(side, other)| self.at.replacen(side, other, 1));
        let bytes = if twin.is_some() { bytes / 2 } else { bytes };
        for at in twin.iter().chain([&self.at]) {
            request.pointer_mut(at).into_iter().for_each(|place| self.grow(place, bytes));
        }
    }

    fn grow(&self, place: &mut Value, bytes: usize) {
        match place {
            Value::Array(items) if !items.is_empty() => {
                let item = self.model(&items[self.pick % items.len()]);
                let count = bytes / (item.to_string().len() + 2);
                items.extend((1..=count).map(|number| self.variant(&item, number)));
            }
            Value::Object(entries) => {
                let picked = entries.iter().nth(self.pick % entries.len().max(1));
                let (key, value) = picked.map_or((String::new(), "".into()), |(key, it)| (key.clone(), self.model(it)));
                if self.way == Way::Vary {
                    entries.insert(key + &"a".repeat(bytes), value);
                } else {
                    let prefix = if self.way == Way::Rename { &key } else { "" };
                    let count = bytes / (prefix.len() + value.to_string().len() + 7);
                    entries.extend((1..=count).map(|number| (format!("{prefix}{}", suffix(number)), value.clone())));
                }
            }
            Value::String(text) if self.way == Way::Repeat => *text = text.repeat(1 + bytes / text.len().max(1)),
            Value::String(text) => {
                let separator = ["\n", ",", ".", "/"][self.pick % 4];
                text.extend((1..bytes / 5).map(|number| format!("{separator}{}", suffix(number))));
            }
            Value::Number(number) => *number = [1000, 10_000, i32::MAX][self.pick % 3].into(),
            _ => {}
        }
    }

    fn model(&self, item: &Value) -> Value {
        match item {
            Value::Object(fields) if self.is_sparse => fields.clone().into_iter().take(self.pick % 2).collect(),
            Value::String(_) if self.is_sparse => "".into(),
            _ => item.clone(),
        }
    }

    fn variant(&self, item: &Value, number: usize) -> Value {
        let mut item = item.clone();
        each_text(&mut item, "name", &mut |key, text| {
            let is_renamed = match self.way {
                Way::Repeat => false,
                Way::Rename => matches!(key, "name" | "key" | "uid" | "topologyKey"),
                Way::Vary => !matches!(key, "apiVersion" | "kind" | "group" | "operator" | "effect" | "protocol"),
            };
            if is_renamed {
                text.push_str(&suffix(number));
            }
        });
        if let (Way::Rename | Way::Vary, Some(fields)) = (self.way, item.as_object_mut()) {
            let ports =
                fields.iter_mut().filter(|(key, port)| port.is_number() && key.to_lowercase().ends_with("port"));
            ports.for_each(|(_, port)| *port = number.into());
        }
        item
    }
}

/// Each place that can grow, and how likely it is to matter.
fn find_places(value: &Value, at: &str, places: &mut Vec<(String, usize)>) {
    let weight = match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| find_places(item, &format!("{at}/{index}"), places));
            if items.is_empty() { 0 } else { 12 }
        }
        Value::Object(entries) => {
            for (key, entry) in entries.iter().filter(|(key, _)| !matches!(key.as_str(), "apiVersion" | "kind")) {
                find_places(entry, &format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), places);
            }
            let is_open = ["abels", "annotations", "elector", "ata", "limits"].iter().any(|end| at.ends_with(end));
            if is_open { 8 } else { 1 }
        }
        _ => 1,
    };
    places.push((at.to_owned(), weight));
}

/// Visits each text with the key that it stands under.
fn each_text(value: &mut Value, key: &str, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, key, visit)),
        Value::Object(entries) => entries.iter_mut().for_each(|(key, entry)| each_text(entry, key, visit)),
        _ => {}
    }
}
