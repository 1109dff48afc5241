//! Help, completions, colour and wrong usage.

use std::process::{Command, Stdio};

use crate::support::cli::{command, run, vtranslate};

#[test]
fn wrong_usage_exits_2_and_names_the_way_out() {
    for (arguments, hint) in [
        ("", "Usage:"),
        ("translat", "translate"),
        ("translate -", "--tenant"),
        ("translate --tenant blue -", "like team-a/blue"),
        ("translate --tenant a/b", "<FILE>"),
        ("translate --tenant a/b missing.yaml", "cannot read missing.yaml"),
        ("translate --tenant a/b --rules - -", "only one input can be `-`"),
        ("translate --tenant a/b --rules r --server localhost:1 -", "cannot be used with"),
        ("translate --tenant a/b --diff -o json -", "cannot be used with"),
        ("translate --tenant a/b --dns-ip 10.96.0.10 -", "--kubernetes-ip"),
        ("budget --tenant a/b --server https://localhost:1 -", "https needs --tls-ca"),
        ("budget --tenant a/b -o xml -", "yaml, json"),
        ("check --tenant a/b --token-file t -", "--server"),
        ("audit", "<FILE>"),
        ("audit -o yaml -", "table, json, html"),
        ("audit --drain node-9 examples/audit/host.yaml", "no Node \"node-9\""),
        ("rules check proto", "cannot read proto"),
    ] {
        let ran = vtranslate(arguments, "");
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(hint), "{arguments}: {ran:?}");
    }
}

#[test]
fn every_command_has_help_with_examples() {
    for name in ["", "serve", "translate", "budget", "check", "audit", "rules", "completions"] {
        assert!(vtranslate(&format!("{name} --help"), "").output().contains("Examples:\n  "), "{name}");
    }
    assert_eq!(vtranslate("--version", "").output(), format!("vtranslate {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn completions_complete_flags() {
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(vtranslate(&format!("completions {shell}"), "").output().contains("diff-rules"), "{shell}");
    }
    let script = vtranslate("completions bash", "").output().to_owned()
        + "\nCOMP_WORDS=(vtranslate translate --diff-r); COMP_CWORD=2; _vtranslate vtranslate --diff-r translate"
        + "\necho $COMPREPLY";
    assert_eq!(run(&mut Command::new("bash"), script).output(), "--diff-rules\n");
}

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let is_coloured = |variables: &[(&str, &str)]| {
        run(command("rules check -").envs(variables.iter().copied()), "").stderr.contains('\u{1b}')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = command("rules schema").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((ran.status.code(), ran.stderr), (Some(0), vec![]));
}
