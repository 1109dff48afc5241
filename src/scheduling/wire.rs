//! Typed structs from the fields of a tree.
//!
//! A snapshot's trees live one at a time, so what is read from them borrows from the request instead: see [`Keep`].

use std::{collections::BTreeMap, ops::Deref};

use crate::{
    error::Result,
    object::{Map, Step, Text, View},
};

/// The longest name of an object.
pub const LONGEST_NAME: usize = 253;

/// A string that was read, which is a slice of the request unless it has escapes.
pub type Str<'a> = Text<'a>;

/// Turns a string of a tree that lives for `'n` into one that lives for `'a`.
pub trait Keep<'n, 'a>: Fn(&'n str) -> Str<'a> {}

impl<'n, 'a, F: Fn(&'n str) -> Str<'a>> Keep<'n, 'a> for F {}

/// What a place in a tree can be read as. An empty place gives the type's default, and a wrong type names its field.
pub trait Read<'a>: Sized {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self>;
}

/// Declares structs whose fields are each read from a path.
macro_rules! fields {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<$a:lifetime> {
            $($(#[$field_attribute:meta])* $path:literal $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Debug, Default)]
        $visibility struct $name<$a> {
            $($(#[$field_attribute])* pub $field: $type,)*
        }

        impl<$a> $crate::scheduling::wire::Read<$a> for $name<$a> {
            fn read<'n>(
                view: &$crate::object::View<'_, 'n>,
                keep: &impl $crate::scheduling::wire::Keep<'n, $a>,
            ) -> $crate::error::Result<Self> {
                if view.node().is_none() {
                    return Ok(Self::default());
                }
                Ok(Self { $($field: $crate::scheduling::wire::Read::read(&view.at($path)?, keep)?,)* })
            }
        }
    )*};
}
pub(crate) use fields;

impl<'a> Read<'a> for Str<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        view.text("").map(keep)
    }
}

/// The name of another object. No object has a longer one, so the rest is cut off and costs nothing from then on.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Name<'a>(pub Str<'a>);

impl Deref for Name<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> Read<'a> for Name<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        Ok(Self(keep(shortened(view.text("")?))))
    }
}

impl<'a> Read<'a> for bool {
    fn read<'n>(view: &View<'_, 'n>, _: &impl Keep<'n, 'a>) -> Result<Self> {
        view.flag("").map(Option::unwrap_or_default)
    }
}

impl<'a> Read<'a> for i32 {
    fn read<'n>(view: &View<'_, 'n>, _: &impl Keep<'n, 'a>) -> Result<Self> {
        let number = view.integer("").ok().and_then(|number| number.unwrap_or(0).try_into().ok());
        number.ok_or_else(|| view.invalid("", "must be a 32-bit integer"))
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        view.node().map(|_| T::read(view, keep)).transpose()
    }
}

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let mut items = Self::with_capacity(view.list("")?.len());
        for item in view.items("")? {
            items.push(T::read(&item, keep)?);
        }
        Ok(items)
    }
}

impl<'a, T: Read<'a>> Read<'a> for Box<[T]> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        Vec::read(view, keep).map(Vec::into_boxed_slice)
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

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the entries whose keys it lacks, and says whether there were any. Of two with one key the first counts.
    pub fn fill<'m>(&mut self, more: impl IntoIterator<Item = &'m (Str<'a>, V)>) -> bool
    where
        'a: 'm,
        V: Clone + 'm,
    {
        let before = self.0.len();
        let mut entries = std::mem::take(&mut self.0).into_vec();
        entries.extend(more.into_iter().cloned());
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        entries.dedup_by(|(later, _), (earlier, _)| later == earlier);
        self.0 = entries.into();
        self.0.len() > before
    }
}

impl Labels<'_> {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).map(AsRef::as_ref)
    }
}

impl<'a, V> From<BTreeMap<Str<'a>, V>> for Entries<'a, V> {
    fn from(sorted: BTreeMap<Str<'a>, V>) -> Self {
        Self(sorted.into_iter().collect())
    }
}

impl<'a, V: Read<'a>> Read<'a> for Entries<'a, V> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let map = view.map("")?;
        let mut entries = Vec::with_capacity(map.map_or(0, Map::len));
        for (key, value) in map.into_iter().flat_map(Map::iter) {
            entries.push((keep(key), V::read(&View::new(value, view.trail().step(Step::Key(key))), keep)?));
        }
        Ok(Self(entries.into()))
    }
}

/// The start of a caller's text, for a message: errors travel in headers.
pub fn shortened(text: &str) -> &str {
    text.get(..text.floor_char_boundary(LONGEST_NAME)).unwrap_or_default()
}
