//! Runs the `console` blocks of the README and the manual, and follows their links.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::server::Server;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SERVE: &str = "cargo run --release -- serve";

fn pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

/// Each command of a page with the lines that it should print.
fn transcript(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for line in page.split("```console\n").skip(1).flat_map(|rest| rest.split("```").next().unwrap().lines()) {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
            (None, Some((command, _))) if command.ends_with(['\\', '|']) => command.extend(["\n", line]),
            (None, last) => last.unwrap().1.push(line),
        }
    }
    commands
}

/// A line `...` stands for any lines.
fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => {
            printed.first().is_some_and(|it| it.trim_end() == line.trim_end()) && matches(rest, &printed[1..])
        }
    }
}

#[test]
fn commands_print_what_the_docs_show() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_vtranslate")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut count = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let (mut server, mut functions) = (Server::start(), String::new());
        for (command, expected) in transcript(&text) {
            count += 1;
            if let Some(flags) = command.strip_prefix(SERVE) {
                server = Server::spawn(Server::command().args(flags.split_whitespace()).current_dir(ROOT));
            } else if command.split(' ').next().unwrap().ends_with("()") {
                functions.extend([&command, "\n"]);
            } else {
                let script = format!("exec 2>&1\n{functions}{command}")
                    .replace("localhost:50051", &server.address)
                    .replace("localhost:9464", &server.metrics_address);
                let output = Command::new("bash")
                    .args(["-c", &script])
                    .envs([("PATH", path.as_str()), ("KUBECONFIG", "/dev/null")])
                    .current_dir(ROOT)
                    .output();
                let printed = String::from_utf8(output.unwrap().stdout).unwrap();
                let lines: Vec<_> = printed.lines().collect();
                assert!(matches(&expected, &lines), "{}:\n$ {command}\n{printed}", page.display());
            }
        }
    }
    assert!(count > 5, "the docs' commands were not found");
}

#[test]
fn links_lead_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.exists() && (section.is_empty() || has_section()), "{}: {link}", page.display());
        }
    }
}
