//! What `kubectl get` or an API server returns for many objects.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{
    Edit, MAX_OBJECT_BYTES, Node, Text, Trail, check_depth, check_not_blank, check_size, reader,
    skip::{past, space},
    utf8,
};
use crate::error::{Error, Reason, Result};

/// A group of 253 bytes and a version of 63. Each item of a typed list gets a copy.
const LONGEST_TYPE: usize = 253 + 1 + 63;

/// Hands `take` the object in `json` with its origin, or each item if it is a List.
///
/// The limits of size and depth hold for each item, and only one is a tree at a time.
pub fn each_item<'a>(
    json: &'a [u8],
    origin: Text<'a>,
    mut take: impl FnMut(Node<'a>, Text<'a>) -> Result<()>,
) -> Result<()> {
    check_not_blank(json, &origin)?;
    let Some(list) = List::parse(json, &origin)? else { return take(Node::parse(json, &origin)?, origin) };
    let Some(mut rest) = list.items.and_then(|items| past(b'[', items)) else { return Ok(()) };
    let mut index = 0;
    while past(b']', rest).is_none() {
        let origin = format!("{origin}.items[{index}]");
        let (mut tree, after) = first_item(space(rest), &origin)?;
        list.complete(&mut Edit::new(&mut tree, Trail::root(&origin)))?;
        take(tree, origin.into())?;
        (rest, index) = (past(b',', after).unwrap_or(after), index + 1);
    }
    Ok(())
}

/// The item that the well-formed `json` starts with, and the text after it.
fn first_item<'a>(json: &'a str, origin: &str) -> Result<(Node<'a>, &'a str)> {
    let allowed = json.get(..json.floor_char_boundary(MAX_OBJECT_BYTES)).unwrap_or(json);
    if let Some((tree @ Node::Map(_), after)) = reader::leading(allowed) {
        return Ok((tree, json.get(allowed.len() - after.len()..).unwrap_or_default()));
    }
    let item = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(json)).map_or(json, RawValue::get);
    Node::parse(item.as_bytes(), origin)?;
    Err(Error::invalid(origin, "must be an object"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    #[serde(borrow, default)]
    api_version: Text<'a>,
    #[serde(borrow)]
    kind: Text<'a>,
    /// As text. Go writes an empty list as `null`.
    #[serde(borrow, default, deserialize_with = "text_of_value")]
    items: Option<&'a str>,
}

fn text_of_value<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Option<&'a str>, D::Error> {
    <&RawValue>::deserialize(deserializer).map(|value| Some(value.get()))
}

impl<'a> List<'a> {
    fn parse(json: &'a [u8], origin: &str) -> Result<Option<Self>> {
        let is_large = json.len() > MAX_OBJECT_BYTES;
        if !is_large && memchr::memmem::find(json, b"List\"").is_none() {
            return Ok(None);
        }
        let json = utf8(json, origin)?;
        let list = match serde_json::from_str::<Self>(json) {
            Ok(list) if list.kind.ends_with("List") && past(b'{', json).is_some() => list,
            // A List that was cut off must not be called too large.
            Err(error) if is_large && !error.is_data() => {
                return Err(Error::new(Reason::UnreadableObject, origin, format!("not JSON: {error}")));
            }
            _ => return Ok(None),
        };
        let has_items = list.items.is_some_and(|items| items == "null" || items.starts_with('['));
        // A custom kind's name may end in `List` too.
        if !has_items && list.kind != "List" {
            return Ok(None);
        }
        if !has_items && list.items.is_some() {
            return Err(Error::invalid(Trail::root(origin).along("items"), "must be a list"));
        }
        list.check_envelope(json, origin)?;
        Ok(Some(list))
    }

    /// What is around the items has an object's limits.
    fn check_envelope(&self, json: &str, origin: &str) -> Result<()> {
        for (field, text) in [("apiVersion", &self.api_version), ("kind", &self.kind)] {
            if text.len() > LONGEST_TYPE {
                let message = format!("is longer than {LONGEST_TYPE} bytes; shorten it");
                return Err(Error::invalid(Trail::root(origin).along(field), message));
            }
        }
        let (start, length) =
            self.items.map_or((0, 0), |items| (items.as_ptr().addr() - json.as_ptr().addr(), items.len()));
        check_size(json.len() - length, origin)?;
        let around = [json.get(..start), json.get(start + length..)].map(Option::unwrap_or_default);
        check_depth(&around.concat(), origin)
    }

    /// The items of a typed list, such as a `PodList`, do not repeat their kind.
    fn complete(&self, item: &mut Edit<'_, 'a>) -> Result<()> {
        let kind = self.kind.strip_suffix("List").unwrap_or_default();
        if !kind.is_empty() && item.view().text("kind")?.is_empty() {
            item.set("kind", kind.to_owned())?;
            item.set("apiVersion", self.api_version.clone())?;
        }
        Ok(())
    }
}
