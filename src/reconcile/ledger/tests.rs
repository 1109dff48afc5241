use foldhash::HashSet;

use super::{entries::kept, *};

const ROOTS: [Place; 5] = [Place::FIELDS, Place::LABELS, Place::ANNOTATIONS, Place::HOST_ANNOTATIONS, Place::ISOLATION];
const KEY_BYTES: &[u8] = b"-./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

fn keys_of_up_to(length: usize) -> Vec<String> {
    let longer = |keys: &Vec<String>| {
        Some(
            keys.iter()
                .flat_map(|key| KEY_BYTES.iter().map(move |&byte| format!("{key}{}", char::from(byte))))
                .collect(),
        )
    };
    std::iter::successors(Some(vec![String::new()]), |keys| longer(keys).filter(|_| keys[0].len() < length))
        .flatten()
        .collect()
}

/// How many of the hashes repeat an earlier one, in each format.
fn collisions(hashes: impl Iterator<Item = [u64; 2]>) -> [usize; 2] {
    let (mut seen, mut repeated) = ([HashSet::default(), HashSet::default()], [0, 0]);
    for both in hashes {
        for format in 0..2 {
            repeated[format] += usize::from(!seen[format].insert(kept(both[format])));
        }
    }
    repeated
}

fn places(keys: &[String]) -> impl Iterator<Item = [u64; 2]> {
    keys.iter().flat_map(|key| ROOTS.map(|root| root.child(key))).map(|place| [place.first, place.second])
}

#[test]
fn no_two_keys_of_up_to_three_bytes_share_a_place() {
    let [first, second] = collisions(places(&keys_of_up_to(3)));
    assert!(first > 0 && second == 0, "{first} {second}");
}

/// XXH3 has other code for 4 to 8, 9 to 16, and more bytes.
#[test]
fn nor_do_longer_keys_that_differ_in_the_low_bits_of_two_bytes() {
    let mut keys = HashSet::default();
    for length in 4..=17 {
        for (a, b, bits) in (0..length).flat_map(|a| (0..a).flat_map(move |b| (0..64).map(move |bits| (a, b, bits)))) {
            let mut key = vec![b'p'; length];
            (key[a], key[b]) = (b'p' + bits / 8, b'p' + bits % 8);
            keys.insert(String::from_utf8(key).unwrap());
        }
    }
    let [first, second] = collisions(places(&Vec::from_iter(keys)));
    assert!(first > 0 && second == 0, "{first} {second}");
}

#[test]
fn no_two_short_values_of_any_types_share_a_hash() {
    let texts = (10..100).flat_map(|tens| (0..=127).map(move |last| format!("{tens}{}", char::from(last))));
    let texts = keys_of_up_to(2).into_iter().chain(texts).map(Node::from);
    let others = [Node::Null, true.into(), false.into(), Node::List(vec![]), Node::Map(crate::object::Map::default())];
    let values: Vec<_> = texts.chain((0..1000).map(Node::from)).chain(others).collect();
    let place = Place::of_field(&["spec", "port"]);
    let [first, second] =
        collisions(values.iter().map(|value| [first_format::value(place, value), second_format::value(place, value)]));
    assert!(first > 0 && second == 0, "{first} {second}");
}
