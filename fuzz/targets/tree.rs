//! The JSON tree, its paths and its merge patches. Input: a path, a JSON text and another, one to a line.
#![no_main]

use serde_json::Value;
use vtranslate::internals::{Edit, Node, Path, Trail, patch};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut lines = data.splitn(3, |&byte| byte == b'\n');
    let (path, first, second) = (lines.next().unwrap_or(b""), lines.next().unwrap_or(b""), lines.next().unwrap_or(b""));
    let Ok(tree) = Node::parse(first, "object") else { return };

    // What goes in comes out. serde_json refuses some text that the tree keeps raw, such as 1e999.
    let Ok(expected) = serde_json::from_slice::<Value>(first) else { return };
    assert_eq!(serde_json::from_slice::<Value>(&tree.to_json()).unwrap(), expected);

    if let Some(path) = str::from_utf8(path).ok().and_then(|path| path.parse::<Path>().ok()) {
        let mut copy = tree.clone();
        let mut edit = Edit::new(&mut copy, Trail::root("object"));
        let _ = edit.view().get(path.as_str());
        if edit.set(path.as_str(), "planted").is_ok() && !path.as_str().contains('[') {
            assert_eq!(edit.view().text(path.as_str()), Ok("planted"));
            assert!(edit.remove(path.as_str()).unwrap().is_some());
            assert_eq!(edit.view().get(path.as_str()), Ok(None));
        }
    }

    if let Ok(other) = Node::parse(second, "current")
        && let Some(difference) = patch::diff(&tree, &other)
    {
        assert_eq!(patch::diff(&patch::apply(&tree, &difference), &other), None);
    }
});
