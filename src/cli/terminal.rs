//! Results on standard output, remarks on standard error, and colour where a terminal wants it.

use std::{
    fmt::Display,
    io::{self, Write},
};

use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use serde_json::Value;

use super::outcome::Failure;
use crate::yaml;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// The formats of `-o`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

impl Format {
    pub fn render(self, value: &Value) -> String {
        match self {
            Self::Yaml => yaml::write(value),
            Self::Json => format!("{value:#}\n"),
        }
    }
}

/// Objects as one YAML stream.
pub fn documents(objects: &[Value]) -> String {
    objects.iter().map(yaml::write).collect::<Vec<_>>().join("---\n")
}

/// How much a remark matters.
#[derive(Debug, Clone, Copy)]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// One line on standard error.
pub fn say(level: Level, message: impl Display) {
    let (style, word) = match level {
        Level::Note => (CYAN, "note:"),
        Level::Warning => (YELLOW, "warning:"),
        Level::Error => (RED, "error:"),
    };
    // There is nowhere left to report this failure.
    let _ = anstream::stderr().write_all(format!("{} {}\n", paint(style.bold(), word), inert(message)).as_bytes());
}

/// `text` with its control characters spelt out, so that a name in a manifest cannot drive the terminal.
pub fn inert(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().chars() {
        let turns_the_line = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if turns_the_line || (c.is_control() && c != '\t') { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// [`inert`] text in a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// Prints data, byte for byte.
pub fn print(data: &str) -> Result<(), Failure> {
    write(io::stdout().lock(), data)
}

/// Prints painted text, without its colours if standard output is no terminal or `NO_COLOR` is set.
pub fn print_painted(text: &str) -> Result<(), Failure> {
    write(anstream::stdout().lock(), text)
}

/// Prints JSON as it is made, so that a long list is never in memory as text.
pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    written(serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from))?;
    write(out, "\n")
}

fn write(mut out: impl Write, text: &str) -> Result<(), Failure> {
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

fn written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        // `| head` has seen enough, and the exit status should still tell how the rest went.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(Failure::Output),
    }
}

/// Lines with aligned columns, whose last is not padded.
pub fn table<const COLUMNS: usize>(indent: &str, rows: &[[(Style, String); COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.1.chars().count()).max();
    let widths: [usize; COLUMNS] = std::array::from_fn(|at| width(at).filter(|_| at + 1 < COLUMNS).unwrap_or(0));
    let mut lines = String::new();
    for row in rows {
        let pad = |((style, text), width): (&(Style, String), usize)| {
            paint(*style, text) + &" ".repeat(width.saturating_sub(text.chars().count()))
        };
        lines.extend([indent, &row.iter().zip(widths).map(pad).collect::<Vec<_>>().join("  "), "\n"]);
    }
    lines
}
