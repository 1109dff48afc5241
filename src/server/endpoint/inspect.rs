//! Walks a request's wire format before prost decodes it.
//!
//! prost would report a bad request as `INTERNAL` and without its field, and two bytes on the wire can decode to
//! hundreds in memory. This pass allocates nothing, names the field, and estimates the memory.

use prost::{
    DecodeError, Message as _,
    encoding::{WireType, decode_key, decode_varint},
};
use prost_types::{
    DescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
};

use crate::{
    error::{Error, Reason, Result},
    object::{Step, Trail},
    server::{method::Method, proto::DESCRIPTORS},
};

/// prost's limit, as that of most protobuf runtimes.
const MAX_MESSAGE_DEPTH: usize = 100;
/// What one JSON value adds to a tree, and what an object or array adds besides, with the slack of growing vectors.
const TREE_BYTES_PER_VALUE: usize = 64;
const TREE_BYTES_PER_CONTAINER: usize = 160;
/// How much smaller a scheduling snapshot is than the trees of the same text.
const TREE_TO_SKIMMED_RATIO: usize = 4;

/// The API's messages, as far as the wire format needs them.
#[derive(Debug)]
pub struct Schema {
    messages: Vec<Message>,
    /// Indexed by [`Method`].
    requests: [Option<usize>; Method::ALL.len()],
}

#[derive(Debug)]
struct Message {
    /// Roughly what one takes in memory, with all that a handler makes of it but for text.
    weight: usize,
    fields: Vec<Field>,
}

#[derive(Debug)]
struct Field {
    number: u32,
    content: Content,
    naming: Naming,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Content {
    Scalar(WireType),
    Text,
    Json,
    Message(usize),
    /// Objects that are read for a few fields, and never made into trees.
    Skimmed(usize),
}

/// What a field adds to a path. Within a Struct, paths are those of the JSON that it stands for.
#[derive(Debug)]
enum Naming {
    Name(String),
    NameAndIndex(String),
    Index,
    MapKey,
    Nothing,
}

impl Schema {
    pub fn of_api() -> Result<Self, DecodeError> {
        let files = FileDescriptorSet::decode(DESCRIPTORS)?.file;
        let mut named = Vec::new();
        for file in &files {
            for message in &file.message_type {
                let name = format!(".{}.{}", file.package(), message.name());
                named.extend(message.nested_type.iter().map(|nested| (format!("{name}.{}", nested.name()), nested)));
                named.push((name, message));
            }
        }
        let index_of = |wanted: &str| named.iter().position(|(name, _)| name == wanted);
        let rpcs = files.iter().flat_map(|file| &file.service).flat_map(|service| &service.method);
        let request_of = |method: Method| index_of(rpcs.clone().find(|rpc| rpc.name() == method.name())?.input_type());
        let messages = named.iter().map(|(_, message)| Message::new(message, index_of)).collect();
        Ok(Self { messages, requests: Method::ALL.map(request_of) })
    }

    /// Refuses what prost would, and otherwise gives the bytes that the decoded and parsed request will take.
    pub fn inspect(&self, method: Method, wire: &[u8]) -> Result<usize> {
        let request = self.requests.get(method as usize).copied().flatten();
        request.map_or(Ok(0), |request| self.weigh(request, wire, Trail::root(""), 0))
    }

    fn weigh(&self, message: usize, mut wire: &[u8], at: Trail<'_>, depth: usize) -> Result<usize> {
        let Some(message) = self.messages.get(message) else { return Ok(0) };
        if depth >= MAX_MESSAGE_DEPTH {
            return Err(unreadable(at, "is nested too deeply for a Struct, which holds 32 levels; send it as `json`"));
        }
        let mut weight = message.weight;
        // No request has more fields than this, and those beyond would only lose their index in a path.
        let mut occurrences = [0_usize; 16];
        while !wire.is_empty() {
            let (number, wire_type, bytes) = next_field(&mut wire).ok_or_else(|| malformed(at))?;
            let Some(field) = message.fields.iter().find(|field| field.number == number) else { continue };
            let index = occurrences.get_mut(number as usize).map_or(0, |seen| std::mem::replace(seen, *seen + 1));
            let weigh = |at| self.weigh_field(field.content, wire_type, bytes, at, depth);
            weight += match &field.naming {
                Naming::Name(name) => weigh(at.step(Step::Key(name))),
                Naming::NameAndIndex(name) => {
                    let list = at.step(Step::Key(name));
                    self.weigh_field(field.content, wire_type, bytes, list.step(Step::Index(index)), depth)
                }
                Naming::Index => weigh(at.step(Step::Index(index))),
                Naming::MapKey => weigh(map_key(bytes).map_or(at, |key| at.step(Step::Key(key)))),
                Naming::Nothing => weigh(at),
            }?;
        }
        Ok(weight)
    }

    fn weigh_field(
        &self,
        content: Content,
        found: WireType,
        bytes: &[u8],
        at: Trail<'_>,
        depth: usize,
    ) -> Result<usize> {
        match (content, found) {
            (Content::Scalar(expected), _) if found == expected => Ok(0),
            (Content::Text, WireType::LengthDelimited) => match str::from_utf8(bytes) {
                Ok(text) => Ok(text.len()),
                Err(_) => Err(unreadable(at, "holds text that is not UTF-8; send UTF-8")),
            },
            (Content::Json, WireType::LengthDelimited) => Ok(tree_weight(bytes)),
            (Content::Message(message), WireType::LengthDelimited) => self.weigh(message, bytes, at, depth + 1),
            (Content::Skimmed(message), WireType::LengthDelimited) => {
                let trees = first_field(bytes).map_or(0, tree_weight);
                Ok(self.weigh(message, bytes, at, depth + 1)?.saturating_sub(trees - trees / TREE_TO_SKIMMED_RATIO))
            }
            _ => Err(malformed(at)),
        }
    }
}

impl Message {
    fn new(message: &DescriptorProto, index_of: impl Fn(&str) -> Option<usize>) -> Self {
        let fields = message.field.iter().map(|field| Field {
            number: field.number().unsigned_abs(),
            content: match field.r#type() {
                Type::String => Content::Text,
                // `Object.json` is the API's only field of bytes.
                Type::Bytes => Content::Json,
                Type::Message if field.name() == "host" => {
                    index_of(field.type_name()).map_or(Content::Json, Content::Skimmed)
                }
                Type::Message => index_of(field.type_name()).map_or(Content::Json, Content::Message),
                Type::Double | Type::Fixed64 | Type::Sfixed64 => Content::Scalar(WireType::SixtyFourBit),
                Type::Float | Type::Fixed32 | Type::Sfixed32 => Content::Scalar(WireType::ThirtyTwoBit),
                _ => Content::Scalar(WireType::Varint),
            },
            naming: match (message.name(), field.label()) {
                ("Struct", _) => Naming::MapKey,
                ("ListValue", _) => Naming::Index,
                ("Object" | "FieldsEntry" | "Value", _) => Naming::Nothing,
                (_, Label::Repeated) => Naming::NameAndIndex(field.name().to_owned()),
                _ => Naming::Name(field.name().to_owned()),
            },
        });
        let weight = match message.name() {
            // A B-tree's node has room for eleven entries.
            "Struct" => 640,
            "Value" | "FieldsEntry" => 64,
            "TranslateObjectRequest" => 1024,
            _ => 256,
        };
        Self { weight, fields: fields.collect() }
    }
}

/// Takes one field off `wire`: its number, its wire type and its value's bytes.
fn next_field<'w>(wire: &mut &'w [u8]) -> Option<(u32, WireType, &'w [u8])> {
    let (number, wire_type) = decode_key(wire).ok()?;
    let length = match wire_type {
        WireType::Varint => decode_varint(wire).map(|_| 0).ok()?,
        WireType::ThirtyTwoBit => 4,
        WireType::SixtyFourBit => 8,
        WireType::LengthDelimited => decode_varint(wire).ok()?.try_into().ok()?,
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, wire_type, wire.split_off(..length)?))
}

/// Field 1 is a map entry's key, and an `Object`'s JSON.
fn first_field(mut message: &[u8]) -> Option<&[u8]> {
    std::iter::from_fn(|| next_field(&mut message)).find(|(number, ..)| *number == 1).map(|(.., bytes)| bytes)
}

fn map_key(entry: &[u8]) -> Option<&str> {
    str::from_utf8(first_field(entry)?).ok()
}

/// Counts punctuation, also that within strings: a quick guess on the high side.
fn tree_weight(json: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, json).count();
    count(b',') * TREE_BYTES_PER_VALUE + (count(b'}') + count(b']')) * TREE_BYTES_PER_CONTAINER
}

#[cold]
fn malformed(at: Trail<'_>) -> Error {
    unreadable(at, "is not the protobuf message that this RPC takes; generate the client from the server's proto")
}

#[cold]
fn unreadable(at: Trail<'_>, message: &str) -> Error {
    Error::new(Reason::UnreadableObject, at, message)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;
    use crate::server::proto::{self, object::Form};

    fn json(text: &'static str) -> proto::Object {
        proto::Object { form: Some(Form::Json(text.into())) }
    }

    fn batch_with_every_kind_of_field() -> Vec<u8> {
        let values = vec![1.5.into(), true.into(), "text".into(), prost_types::value::Kind::NullValue(0).into()];
        let fields = [("list".to_owned(), prost_types::Value::from(values))].into();
        let request = proto::TranslateObjectRequest {
            object: Some(proto::Object { form: Some(Form::Value(prost_types::Struct { fields })) }),
            related: vec![json("{}")],
            direction: 2,
            explain: true,
            looked_up: vec![proto::ObjectRef { name: "web".into(), ..Default::default() }],
            ..Default::default()
        };
        proto::BatchTranslateObjectsRequest { requests: vec![request], ..Default::default() }.encode_to_vec()
    }

    #[test]
    fn whatever_passes_can_be_decoded() {
        let (schema, intact) = (Schema::of_api().unwrap(), batch_with_every_kind_of_field());
        schema.inspect(Method::BatchTranslateObjects, &intact).unwrap();
        let config = ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() };
        proptest!(config, |(changes in vec(any::<(Index, u8)>(), 1..4))| {
            let mut wire = intact.clone();
            for (index, byte) in changes {
                *index.get_mut(&mut wire) = byte;
            }
            let decodes = proto::BatchTranslateObjectsRequest::decode(&*wire).is_ok();
            prop_assert!(decodes || schema.inspect(Method::BatchTranslateObjects, &wire).is_err());
        });
    }

    #[test]
    fn json_weighs_by_its_values_and_less_as_a_snapshot() {
        let schema = Schema::of_api().unwrap();
        let weigh = |related, host| {
            let request = proto::CheckSchedulingRequest { related, host, ..Default::default() };
            schema.inspect(Method::CheckScheduling, &request.encode_to_vec()).unwrap()
        };
        let (empty, dense) = (weigh(vec![json("")], vec![]), json("[0,0,0]"));
        let tree = 2 * TREE_BYTES_PER_VALUE + TREE_BYTES_PER_CONTAINER;
        assert_eq!(weigh(vec![dense.clone()], vec![]) - empty, tree);
        assert_eq!(weigh(vec![], vec![dense]) - empty, tree / TREE_TO_SKIMMED_RATIO);
    }
}
