//! The manual's pages, and the fenced blocks in them.

use std::{fs, path::Path};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug)]
pub struct Block {
    /// The heading above it, with its `#` signs.
    pub heading: String,
    pub language: String,
    pub text: String,
}

/// `page` is a path from the repository's root.
pub fn read(page: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

pub fn blocks(page: &str) -> Vec<Block> {
    let (text, mut heading, mut blocks) = (read(page), "", Vec::new());
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(language) = line.trim_start().strip_prefix("```") {
            let inside = lines.by_ref().take_while(|line| line.trim() != "```");
            let text = inside.flat_map(|line| [line, "\n"]).collect();
            blocks.push(Block { heading: heading.into(), language: language.into(), text });
        } else if line.starts_with('#') {
            heading = line;
        }
    }
    blocks
}

/// The `sh` block under the heading that starts with these words.
pub fn script(page: &str, heading: &str) -> String {
    let found = blocks(page).into_iter().find(|block| block.language == "sh" && block.heading.starts_with(heading));
    found.unwrap_or_else(|| panic!("{page} has no script under {heading}")).text
}
