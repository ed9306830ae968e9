//! Programs that show a terminal whose processes are somewhere else.

use super::program::{is_shell, plain_name};
use crate::fact::Process;

struct Kind {
    names: &'static [&'static str],
    /// One of these must come before the command, if there are any.
    verbs: &'static [&'static str],
    /// The letters of the short flags that take a value.
    value_flags: &'static str,
    /// Words between the verb and the command: a host or a container.
    places: usize,
}

const KINDS: [Kind; 7] = [
    Kind { names: &["ssh"], verbs: &[], value_flags: "BbcDEeFIiJLlmOoPpQRSWw", places: 1 },
    Kind { names: &["autossh"], verbs: &[], value_flags: "BbcDEeFIiJLlMmOoPpQRSWw", places: 1 },
    Kind {
        names: &["docker", "podman", "nerdctl", "docker-compose"],
        verbs: &["exec", "run"],
        value_flags: "acehlmpuvw",
        places: 1,
    },
    Kind { names: &["kubectl", "oc"], verbs: &["--"], value_flags: "", places: 0 },
    Kind { names: &["tmux"], verbs: &["new", "new-session"], value_flags: "ceFfnstxy", places: 0 },
    Kind { names: &["screen"], verbs: &[], value_flags: "SrRxctp", places: 0 },
    // These do not keep their command in argv.
    Kind { names: &["mosh-client", "et", "dtach", "abduco"], verbs: &[], value_flags: "", places: usize::MAX },
];

/// Any other long flag is assumed to take a value. Missing a command is safer than taking a container's name for one.
const LONG_SWITCHES: &str = "-- --rm --interactive --tty --no-tty --detach --privileged --init --read-only --quiet --build --no-deps --service-ports";

/// Words that run the word after them.
const PREFIXES: [&str; 9] = ["exec", "env", "sudo", "nohup", "command", "npx", "bunx", "uvx", "time"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Gateway {
    /// Empty when not even the gateway can be seen.
    pub program: String,
    /// Each command that it was told to run, from the program's name on.
    pub(super) commands: Vec<Vec<String>>,
}

impl Gateway {
    pub fn of(process: &Process) -> Option<Self> {
        let program = plain_name(process.argv.first()?);
        let kind = KINDS.iter().find(|kind| kind.names.contains(&program.as_str()))?;
        let mut args = process.argv[1..].iter().map(String::as_str);
        if !kind.verbs.is_empty() {
            args.find(|arg| kind.verbs.contains(arg));
        }
        let mut places = kind.places;
        while let Some(arg) = args.next() {
            if value_follows(arg, kind.value_flags) {
                args.next();
            } else if !arg.starts_with('-') && places == 0 {
                let line = std::iter::once(arg).chain(args).collect::<Vec<_>>().join(" ");
                return Some(Self { program, commands: commands_in(&line) });
            } else if !arg.starts_with('-') {
                places -= 1;
            }
        }
        Some(Self { program, commands: Vec::new() })
    }
}

/// Short flags come in clusters, where the first that takes a value ends the cluster: `-vp 22`, `-vp22`.
fn value_follows(arg: &str, letters: &str) -> bool {
    if arg.starts_with("--") {
        return !arg.contains('=') && !LONG_SWITCHES.split(' ').any(|switch| switch == arg);
    }
    arg.starts_with('-') && arg.find(|letter| letters.contains(letter)) == Some(arg.len() - 1)
}

fn commands_in(line: &str) -> Vec<Vec<String>> {
    line.split([';', '&', '|', '\n']).map(without_prefixes).filter(|command| !command.is_empty()).collect()
}

fn without_prefixes(command: &str) -> Vec<String> {
    let mut words = command.split([' ', '\t', '"', '\'']).filter(|word| !word.is_empty()).peekable();
    let leads_in = |word: &&str| {
        word.starts_with('-') || word.contains('=') || PREFIXES.contains(word) || is_shell(&plain_name(word))
    };
    let mut prefix = "";
    while let Some(word) = words.next_if(leads_in) {
        if !word.starts_with('-') {
            prefix = word;
        } else if prefix == "sudo" && (word == "--user" || !word.starts_with("--") && value_follows(word, "Dgu")) {
            words.next();
        }
    }
    words.map(str::to_owned).collect()
}
