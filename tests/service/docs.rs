//! Runs the manual's `console` blocks, follows its links, and sees that some test runs each of its other commands.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::{
    manual::{self, ROOT},
    server::Server,
};

const SERVE: &str = "cargo run --release -- serve";
const TEST: &str = "cargo test --features unstable-internals --test service";

/// The `sh` blocks: the page, words of the heading, and the test that finds the block by those words.
const RUN_ELSEWHERE: &[(&str, &str, &str)] = &[
    ("README.md", "# vtranslate", "tests/cluster/audit/manual.rs"),
    ("clients/go-syncer/README.md", "# The reference syncer", "tests/e2e/manual_test.go"),
    ("clients/go-syncer/README.md", "## Deploying it", "tests/e2e/manifest_test.go"),
    ("clients/go/README.md", "## A first call", "tests/e2e/manual_test.go"),
    ("clients/python/README.md", "# vtranslate for Python", "clients/python/tests/test_packaging.py"),
    ("docs/audit.md", "# Audit a fleet", "tests/cluster/audit/manual.rs"),
    ("docs/audit.md", "### As an RPC", "tests/cluster/audit/manual.rs"),
    ("docs/helm.md", "# The Helm chart", "tests/cluster/chart.rs"),
    ("docs/helm.md", "## Rules", "tests/cluster/chart.rs"),
    ("docs/helm.md", "## Going back", "tests/cluster/chart.rs"),
    ("docs/helm.md", "## The generated certificate", "tests/cluster/chart/certificate.rs"),
    ("docs/helm.md", "## Upgrading from", "tests/cluster/chart/certificate.rs"),
    ("docs/helm.md", "### Rendered manifests without autoscaling", "tests/cluster/chart/replicas.rs"),
    ("docs/installing.md", "## Install the command", "tests/install/test_installing.py"),
    ("docs/installing.md", "### The checksums", "tests/install/test_installing.py"),
    ("docs/installing.md", "### The crate", "tests/install/test_installing.py"),
    ("docs/installing.md", "### The Python client", "tests/install/test_installing.py"),
    ("docs/installing.md", "### The Go modules", "tests/install/test_installing.py"),
    ("docs/installing.md", "### The Helm chart", "tests/cluster/chart.rs"),
    ("docs/scheduling.md", "# Scheduling", "tests/cluster/audit/manual.rs"),
    ("docs/vcluster-plugin.md", "## Set it up", "tests/vcluster/manual_test.go"),
    ("docs/vcluster-plugin.md", "## Observe first", "tests/vcluster/observe_test.go"),
    ("docs/vcluster-plugin.md", "## Remove the plugin", "tests/vcluster/move_test.go"),
];

/// By their paths from the repository's root.
fn pages() -> Vec<String> {
    let entries = |folder: &str| fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|it| it.unwrap().path());
    let readmes = entries("clients").map(|client| client.join("README.md"));
    let ledger = Path::new(ROOT).join("src/reconcile/ledger/README.md");
    let paths = entries("").chain(entries("docs")).chain(readmes).chain([ledger]);
    let is_page = |path: &PathBuf| path.extension().is_some_and(|it| it == "md") && path.exists();
    paths.filter(is_page).map(|path| path.strip_prefix(ROOT).unwrap().display().to_string()).collect()
}

/// Each command of a page with the lines that it should print.
fn transcript(page: &str) -> Vec<(String, Vec<String>)> {
    let mut commands: Vec<(String, Vec<String>)> = Vec::new();
    let blocks = manual::blocks(page);
    for line in blocks.iter().filter(|block| block.language == "console").flat_map(|block| block.text.lines()) {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
            (None, Some((command, _))) if command.ends_with(['\\', '|']) => command.extend(["\n", line]),
            (None, last) => last.unwrap().1.push(line.to_owned()),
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
    let these_tests = format!("'{}' --color never", env::current_exe().unwrap().display());
    let mut count = 0;
    for page in pages() {
        // Functions and variables, for the page's later commands.
        let (mut server, mut definitions) = (Server::start(), String::new());
        for (command, expected) in transcript(&page) {
            count += 1;
            let first_word = command.split(' ').next().unwrap();
            if let Some(flags) = command.strip_prefix(SERVE) {
                server = Server::spawn(Server::command().args(flags.split_whitespace()).current_dir(ROOT));
            } else if first_word.ends_with("()") || first_word.contains("=$(") {
                definitions.extend([&command, "\n"]);
            } else {
                let script = format!("exec 2>&1\n{definitions}{command}")
                    .replace(TEST, &these_tests)
                    .replace("localhost:50051", &server.address)
                    .replace("localhost:9464", &server.metrics_address);
                let output = Command::new("bash")
                    .args(["-c", &script])
                    .envs([("PATH", path.as_str()), ("KUBECONFIG", "/dev/null")])
                    .current_dir(ROOT)
                    .output();
                let printed = String::from_utf8(output.unwrap().stdout).unwrap();
                let expected: Vec<_> = expected.iter().map(String::as_str).collect();
                let lines: Vec<_> = printed.lines().collect();
                assert!(matches(&expected, &lines), "{page}:\n$ {command}\n{printed}");
            }
        }
    }
    assert!(count > 5, "the docs' commands were not found");
}

#[test]
fn no_shell_block_escapes_every_test() {
    let mut unclaimed = RUN_ELSEWHERE.to_vec();
    for page in pages() {
        for block in manual::blocks(&page) {
            let place = format!("{page}, {}", block.heading);
            match block.language.as_str() {
                "console" | "go" | "json" | "mermaid" | "python" | "text" | "yaml" => {}
                // These run the tests themselves, or measure for many minutes.
                "sh" if block.text.lines().all(|line| line.starts_with("make ")) => {
                    let script = block.text.replace("make ", "make --dry-run ");
                    let output = Command::new("bash").args(["-ec", &script]).current_dir(ROOT).output().unwrap();
                    assert!(output.status.success(), "{place}: {}", String::from_utf8_lossy(&output.stderr));
                }
                "sh" => {
                    let row = unclaimed.iter().position(|row| row.0 == page && block.heading.contains(row.1));
                    let row =
                        row.unwrap_or_else(|| panic!("{place}: run it in a test, and add a row to RUN_ELSEWHERE"));
                    let (_, heading, test) = unclaimed.remove(row);
                    assert!(manual::read(test).contains(&format!("\"{heading}\"")), "{place}: {test} does not take it");
                }
                other => panic!("{place}: a block of {other:?} may hold commands; mark it console, sh or text"),
            }
        }
    }
    assert_eq!(unclaimed, [], "these blocks are gone");
}

#[test]
fn links_lead_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages() {
        let (text, page) = (manual::read(&page), Path::new(ROOT).join(page));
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
