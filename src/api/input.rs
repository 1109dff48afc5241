//! A request's objects as JSON text, which the trees borrow from.

use bytes::Bytes;

use super::structs;
use crate::{
    allowance::Allowance,
    api::proto::{self, object},
    error::Result,
    object::{Node, Object, Text},
    scheduling::Source,
};

/// One `Object` of a request.
#[derive(Debug)]
pub struct Input {
    json: Bytes,
    form: Form,
    origin: Text<'static>,
}

impl Input {
    /// `origin` is the object's place in the request, such as `current`.
    pub fn new(object: proto::Object, origin: impl Into<Text<'static>>) -> Result<Self> {
        let origin = origin.into();
        let (json, form) = match object.form {
            None => (Bytes::new(), Form::Json),
            Some(object::Form::Json(json)) => (json, Form::Json),
            Some(object::Form::Value(value)) => (structs::to_json(&value, &origin)?.into(), Form::Value),
        };
        Ok(Self { json, form, origin })
    }

    /// A field that must be set: an absent one is refused when it is parsed, as an empty one is.
    pub fn required(object: Option<proto::Object>, origin: &'static str) -> Result<Self> {
        Self::new(object.unwrap_or_default(), origin)
    }

    /// The entries of the repeated field `field`.
    pub fn repeated(objects: Vec<proto::Object>, field: &str) -> Result<Vec<Self>> {
        objects.into_iter().enumerate().map(|(index, object)| Self::new(object, format!("{field}[{index}]"))).collect()
    }

    /// The object.
    pub fn parse(&self) -> Result<Object<'_>> {
        Object::parse(&self.json, &*self.origin)
    }

    /// Its text, for a snapshot's own reader.
    pub fn unparsed(&self) -> Source<'_> {
        Source { json: &self.json, origin: &self.origin }
    }

    /// The objects of a repeated field, where a List stands for its items.
    pub fn parse_repeated(inputs: &[Self]) -> Result<Vec<Object<'_>>> {
        let mut objects = Vec::with_capacity(inputs.len());
        for input in inputs {
            objects.extend(Object::parse_all(&input.json, &*input.origin)?);
        }
        Ok(objects)
    }

    /// The form that it came in.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Room for a translation of this object, so that writing one seldom reallocates.
    pub fn output_capacity(&self) -> usize {
        self.json.len() + 4096
    }
}

/// How an object travels. An answer takes the form of its request's main object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// JSON text.
    Json,
    /// A `google.protobuf.Struct`.
    Value,
}

impl Form {
    /// `tree` in this form. `field` is its place in the response, and `capacity` a guess at its size as JSON.
    pub fn encode(self, tree: &Node<'_>, field: &str, capacity: usize, allowance: &Allowance) -> Result<proto::Object> {
        /// What a byte of JSON costs to write and send, and to make into a Struct as well.
        const PRICES: (usize, usize) = (3, 28);
        let json = tree.to_json_with_capacity(capacity);
        let form = match self {
            Self::Json => allowance.spend(json.len() * PRICES.0, field).map(|()| object::Form::Json(json.into()))?,
            Self::Value => {
                allowance.spend(json.len() * PRICES.1, field)?;
                object::Form::Value(structs::from_tree(tree, field)?)
            }
        };
        Ok(proto::Object { form: Some(form) })
    }
}
