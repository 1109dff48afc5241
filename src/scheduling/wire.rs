//! Reading a few fields straight from JSON text, borrowing their strings.
//!
//! A snapshot holds many thousands of objects of which little is read, so it skips the object tree. The rules are the
//! tree's: `null` reads as absent, and a wrong type or a duplicate key in a field that is read is an error with its path.

use std::{fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};
use serde_json::error::Category;
use serde_path_to_error::Segment;

use crate::{
    error::{Error, Reason, Result},
    object::{Step, Text, Trail},
    selector::Fault,
};

/// The longest name of an object.
pub const LONGEST_NAME: usize = 253;

/// Declares structs that read the named keys of a JSON object and skip the rest.
///
/// `#[derive(Deserialize)]` would refuse a `null`, and take a list for an object.
macro_rules! fields {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<$a:lifetime> {
            $($(#[$field_attribute:meta])* $key:literal $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Debug, Default)]
        $visibility struct $name<$a> {
            $($(#[$field_attribute])* pub $field: $type,)*
        }

        impl<$a> $crate::scheduling::wire::FromEntries<$a> for $name<$a> {
            fn from_entries<A: serde::de::MapAccess<$a>>(mut entries: A) -> Result<Self, A::Error> {
                $(let mut $field: Option<Option<$type>> = None;)*
                while let Some(key) = entries.next_key::<$crate::scheduling::wire::Str<$a>>()? {
                    match &*key {
                        $($key if $field.is_none() => $field = Some(entries.next_value()?),)*
                        $($key)|* => return Err($crate::scheduling::wire::duplicate(&key)),
                        _ => _ = entries.next_value::<serde::de::IgnoredAny>()?,
                    }
                }
                Ok(Self { $($field: $field.flatten().unwrap_or_default(),)* })
            }
        }

        impl<'de: $a, $a> serde::Deserialize<'de> for $name<$a> {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::scheduling::wire::object::<$name<'de>, D>(deserializer)
            }
        }
    )*};
}
pub(super) use fields;

/// What a JSON object can be read as.
pub trait FromEntries<'de>: Sized {
    fn from_entries<A: MapAccess<'de>>(entries: A) -> Result<Self, A::Error>;
}

pub fn object<'de, T: FromEntries<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct ObjectVisitor<T>(PhantomData<T>);

    impl<'de, T: FromEntries<'de>> Visitor<'de> for ObjectVisitor<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
            T::from_entries(entries)
        }
    }

    deserializer.deserialize_map(ObjectVisitor(PhantomData))
}

#[cold]
pub fn duplicate<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("has the duplicate key {:?}; keep one", shortened(key)))
}

/// An error about one field of the object that was just read. [`read`] moves the field's name into the path.
#[cold]
pub fn fault_below<E: de::Error>((field, message): Fault) -> E {
    E::custom(format_args!(".{field}: {message}"))
}

/// The start of a caller's text, for a message: errors travel in headers.
pub fn shortened(text: &str) -> &str {
    text.get(..text.floor_char_boundary(LONGEST_NAME)).unwrap_or_default()
}

/// A string that is a slice of the JSON text unless it has escapes.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Str<'a>(pub Text<'a>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> From<&'a str> for Str<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.into())
    }
}

impl PartialEq<&str> for Str<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Str<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct StrVisitor;

        impl<'de> Visitor<'de> for StrVisitor {
            type Value = Str<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Str<'de>, E> {
                Ok(text.into())
            }

            fn visit_str<E>(self, text: &str) -> Result<Str<'de>, E> {
                Ok(Str(text.to_owned().into()))
            }
        }

        deserializer.deserialize_str(StrVisitor)
    }
}

/// An object with keys of the user's choice, sorted by key.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entries<'a, V>(Box<[(Str<'a>, V)]>);

/// Labels, or a node selector.
pub type Labels<'a> = Entries<'a, Str<'a>>;

impl<'a, V> Entries<'a, V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        // Comparing for equality starts with the length, and beats a search among the usual few.
        if self.0.len() <= 16 {
            return self.0.iter().find(|(other, _)| *other == key).map(|(_, value)| value);
        }
        self.0.get(self.0.binary_search_by(|(other, _)| (**other).cmp(key)).ok()?).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &(Str<'a>, V)> {
        self.0.iter()
    }
}

impl Labels<'_> {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).map(Deref::deref)
    }
}

impl<'a, V> From<std::collections::BTreeMap<Str<'a>, V>> for Entries<'a, V> {
    fn from(sorted: std::collections::BTreeMap<Str<'a>, V>) -> Self {
        Self(sorted.into_iter().collect())
    }
}

impl<'de: 'a, 'a, V: Deserialize<'de> + Default> FromEntries<'de> for Entries<'a, V> {
    fn from_entries<A: MapAccess<'de>>(mut access: A) -> Result<Self, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = access.next_entry::<Str<'a>, Option<V>>()? {
            entries.push((key, value.unwrap_or_default()));
        }
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            if let Some([twice, _]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err(duplicate(&twice.0));
            }
        }
        Ok(Self(entries.into()))
    }
}

impl<'de: 'a, 'a, V: Deserialize<'de> + Default> Deserialize<'de> for Entries<'a, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        object(deserializer)
    }
}

/// Reads `json`, which lies at `origin`. An error names its field, and then `subject` unless that is empty.
///
/// Tracking the path costs time, so bulk readers come here only once something has failed.
pub fn read<'a, T: Deserialize<'a>>(json: &'a str, origin: &str, subject: &str) -> Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        let path: Vec<_> = error.path().iter().collect();
        refusal(error.inner(), field_at(Trail::root(origin), &path), subject)
    })?;
    deserializer.end().map_err(|error| refusal(&error, origin.to_owned(), subject))?;
    Ok(value)
}

fn field_at(trail: Trail<'_>, path: &[&Segment]) -> String {
    match path.split_first() {
        Some((Segment::Seq { index }, rest)) => field_at(trail.step(Step::Index(*index)), rest),
        Some((Segment::Map { key }, rest)) => field_at(trail.step(Step::Key(key)), rest),
        _ => trail.to_string(),
    }
}

fn refusal(error: &serde_json::Error, field: String, subject: &str) -> Error {
    if error.classify() != Category::Data {
        return Error::new(Reason::UnreadableObject, field, format!("not JSON: {error}"));
    }
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let (below, message) = message.split_once(": ").filter(|_| message.starts_with('.')).unwrap_or(("", message));
    // Serde's own messages quote the value, and speak of Rust's types.
    let message = match message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid ")) {
        Some((_, "a sequence")) => "must be a list".to_owned(),
        Some((_, "i32")) => "must be a 32-bit integer".to_owned(),
        Some((_, wanted)) => format!("must be {wanted}"),
        None => message.to_owned(),
    };
    Error::invalid(field + below, if subject.is_empty() { message } else { format!("{message} (in {subject})") })
}
