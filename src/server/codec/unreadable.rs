//! Names the field at which prost gave up.

use std::{collections::HashSet, iter, sync::LazyLock};

use prost::{
    DecodeError, Message,
    encoding::{DecodeContext, decode_key, decode_varint, skip_field},
};
use prost_types::{FileDescriptorSet, field_descriptor_proto::Label};

use crate::{
    api::{TOO_DEEP, proto::DESCRIPTORS},
    error::{Error, Reason},
};

/// The repeated fields, as `Message.field`.
static LISTS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap_or_default().file;
    let lists = files.iter().flat_map(|file| &file.message_type).flat_map(|message| {
        let fields = message.field.iter().filter(|field| field.label() == Label::Repeated);
        fields.map(|field| format!("{}.{}", message.name(), field.name()))
    });
    lists.collect()
});

/// prost names the fields that it was in, innermost first. Its place in the `wire` adds their indexes and keys.
pub fn explain(error: &DecodeError, wire: &[u8], read: usize) -> Error {
    let (text, mut path) = (error.to_string(), Vec::new());
    let mut wire = wire.get(..read).unwrap_or_default();
    // A field that is longer than its message is that message's fault.
    let steps = text.split(": ").skip(1 + usize::from(text.ends_with("buffer underflow"))).collect::<Vec<_>>();
    for (step, field) in steps.into_iter().rev().skip(1).filter_map(|step| Some((step, step.split_once('.')?.1))) {
        let index = enter_last_field(&mut wire);
        // Within an Object, paths are those of the JSON that it stands for.
        path.push(match step {
            "Object.form" | "Value.kind" => String::new(),
            "ListValue.values" => format!("[{index}]"),
            "Struct.fields" => {
                let mut key = String::new();
                _ = key.merge(wire);
                enter_last_field(&mut wire);
                format!(".{key}")
            }
            _ if LISTS.contains(step) => format!(".{field}[{index}]"),
            _ => format!(".{field}"),
        });
    }
    let message = match text {
        _ if text.ends_with("recursion limit reached") => TOO_DEEP,
        _ if text.ends_with("not UTF-8 encoded") => "holds text that is not UTF-8; send UTF-8",
        _ => "is not the protobuf message that this RPC takes; generate the client from the server's proto",
    };
    Error::new(Reason::UnreadableObject, path.concat().trim_matches('.'), message)
}

/// Narrows a message that is cut off to the content of its last field, and tells how many like it came before.
fn enter_last_field<'w>(message: &mut &'w [u8]) -> usize {
    let fields = |mut rest: &'w [u8]| {
        iter::from_fn(move || {
            let ((number, wire_type), content) = (decode_key(&mut rest).ok()?, rest);
            skip_field(wire_type, number, &mut rest, DecodeContext::default()).unwrap_or_else(|_| rest = &[]);
            Some((number, content))
        })
    };
    let (whole, (last, content)) = (*message, fields(message).last().unwrap_or_default());
    *message = content;
    _ = decode_varint(message);
    fields(whole).filter(|(number, _)| *number == last).skip(1).count()
}
