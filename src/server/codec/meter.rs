//! Two bytes on the wire can decode to hundreds in memory, so prost reads from a buffer that charges for each read.

use bytes::{Buf, Bytes};

use super::unreadable;
use crate::{
    api::{Rpc, proto::object::Form},
    server::{limits::Ticket, refusal::Refusal},
};

/// For each tag, length and number. A member of a Struct has eight, and the smallest item of a list two.
const BYTES_PER_VARINT: usize = 96;
/// An empty message takes as much room as a full one.
const BYTES_PER_ZERO: usize = 512;
const LONGEST_VARINT: usize = 10;
/// What one JSON value adds to a tree, and what an object or array adds besides, with the slack of growing vectors.
const TREE_BYTES_PER_VALUE: usize = 64;
const TREE_BYTES_PER_CONTAINER: usize = 160;
/// How much smaller a scheduling snapshot is than the trees of the same text.
const TREE_TO_SKIMMED_RATIO: usize = 4;

/// Leaves `ticket` holding the wire's bytes and an estimate of the request, decoded and parsed.
pub fn decode<Q: Rpc>(wire: &Bytes, ticket: &Ticket) -> Result<Q, Refusal> {
    let hold = |decoded: usize| ticket.hold(wire.len() + decoded.max(wire.len()));
    let mut meter = Meter { rest: wire.clone(), decoded: 0, trees: 0, paid: wire.len(), hold, refusal: None };
    let request = Q::decode(&mut meter);
    meter.refusal.map_or(Ok(()), Err)?;
    let request = request.map_err(|error| unreadable::explain(&error, wire, wire.len() - meter.rest.len()))?;
    let skimmed = request.skimmed().iter().map(|object| match &object.form {
        Some(Form::Json(json)) => tree_bytes(json),
        _ => 0,
    });
    let skimmed: usize = skimmed.sum();
    hold(meter.decoded + meter.trees - skimmed + skimmed / TREE_TO_SKIMMED_RATIO)?;
    Ok(request)
}

struct Meter<F> {
    rest: Bytes,
    decoded: usize,
    /// JSON stays in the wire's buffer, and takes this much only when a handler parses it.
    trees: usize,
    paid: usize,
    hold: F,
    refusal: Option<Refusal>,
}

impl<F: Fn(usize) -> Result<(), Refusal>> Buf for Meter<F> {
    fn remaining(&self) -> usize {
        self.rest.len()
    }

    fn chunk(&self) -> &[u8] {
        &self.rest
    }

    fn advance(&mut self, bytes: usize) {
        self.decoded += match self.rest.first() {
            Some(0) if bytes == 1 => BYTES_PER_ZERO,
            // Text, as a varint would end with this byte.
            Some(..0x80) if bytes > 1 => bytes,
            _ => BYTES_PER_VARINT + bytes,
        };
        self.rest.advance(bytes);
        // A refusal ends the input. prost may count on the last varint's bytes to stay.
        if self.decoded > self.paid && self.rest.len() > LONGEST_VARINT {
            self.paid = self.decoded + self.decoded / 16 + (16 << 10);
            self.refusal = (self.hold)(self.paid).inspect_err(|_| self.rest.clear()).err();
        }
    }

    /// `Object.json` is the API's only field of bytes.
    fn copy_to_bytes(&mut self, bytes: usize) -> Bytes {
        let json = self.rest.split_to(bytes);
        self.trees += tree_bytes(&json);
        json
    }
}

/// Counts punctuation, also that within strings: a quick guess on the high side.
fn tree_bytes(json: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, json).count();
    count(b',') * TREE_BYTES_PER_VALUE + (count(b'}') + count(b']')) * TREE_BYTES_PER_CONTAINER
}

#[cfg(test)]
mod tests {
    use std::{sync::Arc, time::Instant};

    use prost::Message;

    use super::*;
    use crate::{
        api::proto::{CheckSchedulingRequest, Object},
        server::{config::LimitsConfig, limits::Shares},
    };

    #[test]
    fn json_weighs_by_its_values_and_less_as_a_snapshot() {
        let shares = Arc::new(Shares::new(LimitsConfig::parse(&[])));
        let ticket = shares.admit("a", Instant::now).unwrap();
        let weigh = |related, host| {
            let wire = CheckSchedulingRequest { related, host, ..Default::default() }.encode_to_vec();
            decode::<CheckSchedulingRequest>(&wire.into(), &ticket).map(|_| shares.total().bytes).unwrap()
        };
        let json = |text: &'static str| vec![Object { form: Some(Form::Json(text.into())) }];
        let (flat, tree) = (weigh(json("1234567"), vec![]), 2 * TREE_BYTES_PER_VALUE + TREE_BYTES_PER_CONTAINER);
        assert_eq!(weigh(json("[0,0,0]"), vec![]) - flat, tree);
        assert_eq!(weigh(vec![], json("[0,0,0]")) - flat, tree / TREE_TO_SKIMMED_RATIO);
    }
}
