//! From text to documents: scalars, anchors and merge keys, within limits.

use std::{collections::HashMap, sync::Arc};

use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::{Entry, Position, Problem, Value, Yaml, decode, scalar};

/// An object's own limit, and room for a List around it.
const MAX_DEPTH: usize = crate::object::MAX_DEPTH + 2;
/// About what a value takes in memory, apart from its text.
const BYTES_PER_VALUE: usize = 32;

/// What a file holds.
#[derive(Debug, Default)]
pub struct Stream {
    /// The documents that are not empty.
    pub documents: Vec<Yaml>,
    /// Keys written twice in one map. As in kubectl, the later one is kept.
    pub duplicates: Vec<Problem>,
}

/// Reads every document of a file, in any encoding that [`decode`] knows.
pub fn read(bytes: &[u8]) -> Result<Stream, Problem> {
    let decoded = decode(bytes);
    let options = granit_parser::options! { emit_comments: false };
    let mut reader = Reader {
        parser: Parser::new_from_str_with_options(&decoded.text, options),
        text: &decoded.text,
        is_lossy: decoded.is_lossy,
        anchors: HashMap::new(),
        alias_allowance: alias_allowance(decoded.text.len()),
        stream: Stream::default(),
    };
    while let Some((event, at)) = reader.next_event()? {
        if event.is_node() {
            let document = reader.node(event, at, 0)?.yaml;
            reader.stream.documents.extend(Some(document).filter(|document| !document.is_null()));
        }
    }
    Ok(reader.stream)
}

/// How many bytes aliases may add: enough for each entry of a long file to repeat a shared block.
fn alias_allowance(file_bytes: usize) -> usize {
    file_bytes.saturating_mul(64).clamp(2 << 20, 128 << 20)
}

/// A value, with the size and height that it has once its aliases are written out.
#[derive(Clone)]
struct Measured {
    yaml: Yaml,
    bytes: usize,
    height: usize,
}

impl Measured {
    fn new(at: Position, value: Value) -> Self {
        let text_bytes = if let Value::Text(text) = &value { text.len() } else { 0 };
        Self { yaml: Yaml { at, value }, bytes: BYTES_PER_VALUE + text_bytes, height: 0 }
    }

    fn count_in(&mut self, child: Self) -> Yaml {
        self.bytes += child.bytes;
        self.height = self.height.max(child.height + 1);
        child.yaml
    }
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    text: &'t str,
    is_lossy: bool,
    anchors: HashMap<usize, Measured>,
    alias_allowance: usize,
    stream: Stream,
}

impl<'t> Reader<'t> {
    fn next_event(&mut self) -> Result<Option<(Event<'t>, Position)>, Problem> {
        match self.parser.next_event() {
            None => Ok(None),
            Some(Ok((event, span))) => Ok(Some((event, position(&span.start)))),
            Some(Err(error)) => {
                let at = position(error.marker());
                Err(Problem::new(at, format!("not YAML: {}{}", error.info(), likely_cause(self.text, at))))
            }
        }
    }

    /// The start of a collection's next child; `None` at its end.
    fn next_child(&mut self) -> Result<Option<(Event<'t>, Position)>, Problem> {
        Ok(self.next_event()?.filter(|(event, _)| event.is_node()))
    }

    fn node(&mut self, event: Event<'t>, at: Position, depth: usize) -> Result<Measured, Problem> {
        let anchor = event.anchor_id();
        let node = match event {
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at, depth)?,
            Event::Scalar { value, style, tag, .. } => {
                let value = self.scalar(&value, style, tag.as_deref());
                Measured::new(at, value.map_err(|message| Problem::new(at, message))?)
            }
            _ if depth >= MAX_DEPTH => return Err(too_deep(at)),
            Event::SequenceStart { .. } => self.list(at, depth)?,
            _ => self.map(at, depth)?,
        };
        self.anchors.extend(anchor.map(|id| (id, node.clone())));
        Ok(node)
    }

    fn alias(&mut self, id: usize, at: Position, depth: usize) -> Result<Measured, Problem> {
        let node = self.anchors.get(&id).ok_or_else(|| Problem::new(at, "this alias is inside its own anchor"))?;
        self.alias_allowance = self.alias_allowance.checked_sub(node.bytes).ok_or_else(|| {
            Problem::new(at, "aliases would make this file many times its size; nest fewer of them, or write them out")
        })?;
        if depth + node.height > MAX_DEPTH { Err(too_deep(at)) } else { Ok(node.clone()) }
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
        if self.is_lossy && text.contains(char::REPLACEMENT_CHARACTER) {
            return Err("this text is not UTF-8; save the file as UTF-8");
        }
        let tag = tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default());
        match tag.as_deref() {
            None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(text),
            Some("binary") => Err("!!binary is not supported; write the value as a string"),
            Some(tag @ ("null" | "bool" | "int" | "float")) => match (tag, scalar::resolve(text)?) {
                ("int", Value::Number(number)) if !number.is_f64() => Ok(Value::Number(number)),
                ("null", value @ Value::Null)
                | ("bool", value @ Value::Bool(_))
                | ("float", value @ Value::Number(_)) => Ok(value),
                _ => Err("this value is not of the type that its tag names; remove the tag"),
            },
            _ => Ok(Value::Text(text.into())),
        }
    }

    fn list(&mut self, at: Position, depth: usize) -> Result<Measured, Problem> {
        let (mut list, mut items) = (Measured::new(at, Value::Null), Vec::new());
        while let Some((event, at)) = self.next_child()? {
            items.push(list.count_in(self.node(event, at, depth + 1)?));
        }
        list.yaml.value = Value::List(items.into());
        Ok(list)
    }

    fn map(&mut self, at: Position, depth: usize) -> Result<Measured, Problem> {
        let (mut map, mut entries, mut written) = (Measured::new(at, Value::Null), Vec::new(), Vec::new());
        while let Some((event, at)) = self.next_child()? {
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = key_text(&map.count_in(self.node(event, at, depth + 1)?))?;
            let Some((event, value_at)) = self.next_child()? else { break };
            let value = map.count_in(self.node(event, value_at, depth + 1)?);
            if is_merge {
                entries.extend(merged_entries(&value)?);
            } else {
                written.push((Arc::clone(&key), at));
                entries.push(Entry { at, key, value });
            }
        }
        written.sort_unstable();
        for [(key, first), (_, again)] in written.array_windows().filter(|[a, b]| a.0 == b.0) {
            let message = format!("the key {key:?} is also on line {}; keep one", first.line);
            self.stream.duplicates.push(Problem::new(*again, message));
        }
        map.yaml.value = Value::map(entries);
        Ok(map)
    }
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}

/// What pasting leaves behind. The parser often stumbles a line after it.
fn likely_cause(text: &str, at: Position) -> &'static str {
    let cause = |line: &str| match line.trim_start_matches(' ') {
        line if line.contains('\u{a0}') => {
            Some("; there is a no-break space here or just above, which looks like a space")
        }
        line if line.starts_with("```") => Some("; remove the Markdown fence"),
        line if line.starts_with("//") => Some("; a comment starts with #"),
        line if line.contains("{{") => Some("; if this is a template, render it first"),
        _ => None,
    };
    // Above JSON, such a comment starts a plain string that only ends at the first key.
    let heading = text.lines().next().filter(|line| line.starts_with("//"));
    text.lines().skip(at.line.saturating_sub(2)).take(at.line.min(2)).chain(heading).find_map(cause).unwrap_or_default()
}

fn too_deep(at: Position) -> Problem {
    Problem::new(at, crate::object::too_deep())
}

/// A key is resolved like a value and then printed, so `on` is `"true"` and `0x10` is `"16"`.
fn key_text(key: &Yaml) -> Result<Arc<str>, Problem> {
    match &key.value {
        Value::Text(text) => Ok(Arc::clone(text)),
        Value::Bool(flag) => Ok(flag.to_string().into()),
        Value::Number(number) => Ok(number.to_string().into()),
        Value::Map(_) => Err(Problem::new(key.at, "a key cannot be a map; if this is a template, render it first")),
        _ => Err(Problem::new(key.at, format!("a key cannot be {}; put it in quotes", key.type_name()))),
    }
}

/// What `<<` brings in, the strongest last. In kubectl it also overrides the keys written above it.
fn merged_entries(source: &Yaml) -> Result<impl Iterator<Item = Entry>, Problem> {
    let maps = if let Value::List(maps) = &source.value { maps } else { std::slice::from_ref(source) };
    match maps.iter().find(|map| !matches!(map.value, Value::Map(_))) {
        Some(other) => Err(Problem::new(other.at, "<< takes a map or a list of maps")),
        None => Ok(maps.iter().rev().flat_map(Yaml::entries).cloned()),
    }
}
