//! Objects from files that are too large for memory, as kubectl's JSON for a whole host is.

use std::{io::Read, path::Path};

use encoding_rs::{Decoder, UTF_8};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    documents, files,
    outcome::{Failure, Outcome},
};
use crate::{
    error::Result,
    folders,
    object::{Edit, Map, Node, Trail, leading},
    yaml,
};

/// What is read at once. A smaller file is left to [`documents`].
const CHUNK_BYTES: usize = 1 << 20;
/// Room for an API server's largest object with kubectl's indentation.
const MAX_ITEM_BYTES: usize = 16 << 20;

type Take<'t> = &'t mut dyn FnMut(&mut Edit<'_, '_>) -> Result<()>;

/// Hands `take` every object in a file or folder. Any fault ends it, since a part of a host would mislead.
pub fn each_object(path: &Path, take: Take<'_>) -> Result<(), Failure> {
    let in_folder = !files::is_stdin(path) && path.is_dir();
    for path in if in_folder {
        folders::files_in(path).map_err(|error| files::unreadable(path, &error))?
    } else {
        vec![path.to_owned()]
    } {
        let (name, mut source) = files::open(&path)?;
        let head = chunk(&mut source, &name)?;
        let is_large_json = head.len() == CHUNK_BYTES && yaml::decode(&head).text.trim_start().starts_with(['{', '[']);
        let mut source = head.chain(source);
        if is_large_json {
            let (decoder, text) = (UTF_8.new_decoder(), String::new());
            Window { name: &name, source: &mut source, decoder, text, at: 0, lines_before: 0 }.documents(take)?;
        } else {
            at_once(&files::read_from(name, &mut source)?, in_folder, take)?;
        }
    }
    Ok(())
}

fn chunk(source: &mut dyn Read, name: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::with_capacity(CHUNK_BYTES);
    source
        .take(CHUNK_BYTES as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| files::unreadable(Path::new(name), &error))?;
    Ok(bytes)
}

fn at_once(file: &files::File, in_folder: bool, take: Take<'_>) -> Result<(), Failure> {
    let mut fault = None;
    let outcome = documents::objects_in(file, in_folder, &mut |source, mut object| {
        if fault.is_none() {
            let taken = take(&mut Edit::new(&mut object.tree, Trail::root(&object.origin)));
            fault = taken.err().map(|error| format!("{source}: {}", error.to_string().trim_start_matches('.')));
        }
    });
    let advice =
        || format!("{} was not read whole; save `kubectl get nodes,pods,pdb,namespaces -A -o json`", file.name);
    fault.or_else(|| (outcome == Outcome::Bad).then(advice)).map_or(Ok(()), |fault| Err(Failure::Refused(fault)))
}

/// The part of a file's text that is in memory.
struct Window<'w> {
    name: &'w str,
    source: &'w mut dyn Read,
    decoder: Decoder,
    text: String,
    /// How much of `text` has been used.
    at: usize,
    lines_before: usize,
}

impl Window<'_> {
    /// Objects, Lists and arrays, one after another.
    fn documents(&mut self, take: Take<'_>) -> Result<(), Failure> {
        while self.peek()?.is_some() {
            if self.passes(b'[')? { self.items(&Map::default(), take)? } else { self.object_or_list(take)? }
        }
        Ok(())
    }

    /// kubectl writes a List's `kind` after its `items`, so those are taken for what they seem.
    fn object_or_list(&mut self, take: Take<'_>) -> Result<(), Failure> {
        self.expect(b'{', "expected an object")?;
        let (mut members, mut is_list) = (Map::default(), false);
        self.members(b'}', |window| {
            let key = window.value(|key| Ok(key.as_text().map(str::to_owned)))?;
            let key = key.ok_or_else(|| window.fault("not JSON: expected a key"))?;
            window.expect(b':', "expected `:`")?;
            if key == "items"
                && members.text("kind").is_none_or(|kind| kind.ends_with("List"))
                && window.passes(b'[')?
            {
                is_list = true;
                return window.items(&members, take);
            }
            window.value(|value| Ok(value.to_static())).map(|value| members.insert(key, value))
        })?;
        if is_list {
            return Ok(());
        }
        take(&mut Edit::new(&mut members.into(), Trail::root(""))).map_err(|error| self.fault(error))
    }

    /// The items of a typed list, such as a `PodList`, do not repeat their kind.
    fn items(&mut self, list: &Map<'_>, take: Take<'_>) -> Result<(), Failure> {
        let kind = list.text("kind").and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
        self.members(b']', |window| {
            window.value(|mut tree| {
                let mut item = Edit::new(&mut tree, Trail::root(""));
                if let Some(kind) = kind.filter(|_| item.node().get("kind").is_none()) {
                    item.set("kind", kind.to_owned())?;
                    item.set("apiVersion", list.text("apiVersion").map(str::to_owned))?;
                }
                take(&mut item)
            })
        })
    }

    /// From after an opening bracket to past its `close`.
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Result<(), Failure>) -> Result<(), Failure> {
        while !self.passes(close)? {
            member(self)?;
            if !self.passes(b',')? {
                return self.expect(close, "expected `,` or a closing bracket");
            }
        }
        Ok(())
    }

    /// Hands the next value to `take`, with as much more of the file as that needs.
    fn value<T>(&mut self, take: impl FnOnce(Node<'_>) -> Result<T>) -> Result<T, Failure> {
        self.peek()?;
        loop {
            // A number that ends with the window may go on.
            if let Some((value, after)) = leading(self.rest()).filter(|(_, after)| !after.is_empty()) {
                let (length, taken) =
                    (self.rest().len() - after.len(), take(value).map_err(|error| self.fault(error))?);
                self.at += length;
                return Ok(taken);
            }
            if self.rest().len() > MAX_ITEM_BYTES || !self.fill()? {
                return Err(self.diagnose());
            }
        }
    }

    /// Why no value starts here.
    fn diagnose(&self) -> Failure {
        match <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(self.rest())) {
            Err(error) if !error.is_eof() => self.fault(format_args!("not JSON: {error}, counted from here")),
            Ok(value) if value.get().len() < self.rest().len() => {
                Node::parse(value.get().as_bytes(), "").map_or_else(|error| self.fault(error), |_| self.cut_off())
            }
            _ if self.rest().len() > MAX_ITEM_BYTES => {
                self.fault(format_args!("an object is past the limit of {} MiB; leave it out", MAX_ITEM_BYTES >> 20))
            }
            _ => self.cut_off(),
        }
    }

    fn cut_off(&self) -> Failure {
        self.fault("the JSON is cut off; save it again")
    }

    fn fault(&self, message: impl std::fmt::Display) -> Failure {
        let line = 1 + self.lines_before + self.lines_used();
        Failure::Refused(format!("{}:{line}: {}", self.name, message.to_string().trim_start_matches('.')))
    }

    fn expect(&mut self, punctuation: u8, otherwise: &str) -> Result<(), Failure> {
        match self.peek()? {
            None => Err(self.cut_off()),
            Some(_) if self.passes(punctuation)? => Ok(()),
            Some(_) => Err(self.fault(format_args!("not JSON: {otherwise}"))),
        }
    }

    /// Goes past this byte if it is next.
    fn passes(&mut self, punctuation: u8) -> Result<bool, Failure> {
        let is_next = self.peek()? == Some(punctuation);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    /// Goes to the next byte that is no white space.
    fn peek(&mut self) -> Result<Option<u8>, Failure> {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.fill()? {
                return Ok(self.rest().bytes().next());
            }
        }
    }

    fn rest(&self) -> &str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn lines_used(&self) -> usize {
        memchr::memchr_iter(b'\n', self.text.as_bytes().get(..self.at).unwrap_or_default()).count()
    }

    /// Drops what has been used and reads on. False at the end of the file.
    fn fill(&mut self) -> Result<bool, Failure> {
        self.lines_before += self.lines_used();
        self.text.drain(..std::mem::take(&mut self.at));
        let bytes = chunk(self.source, self.name)?;
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_, _, is_lossy) = self.decoder.decode_to_string(&bytes, &mut self.text, false);
        if is_lossy {
            return Err(self.fault("some bytes after this are not UTF-8; save the file as UTF-8"));
        }
        Ok(!bytes.is_empty())
    }
}
