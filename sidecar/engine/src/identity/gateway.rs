//! Programs that show a terminal whose processes are somewhere else.

use super::program::{is_shell, plain_name};
use crate::fact::Process;

struct Kind {
    names: &'static [&'static str],
    /// One of these must come before the command, if there are any.
    verbs: &'static [&'static str],
    /// Flags whose value is the next argument.
    value_flags: &'static str,
    /// Words between the verb and the command: a host or a container.
    places: usize,
}

const KINDS: [Kind; 6] = [
    Kind {
        names: &["ssh", "autossh"],
        verbs: &[],
        value_flags: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w",
        places: 1,
    },
    Kind {
        names: &["docker", "podman", "nerdctl", "docker-compose"],
        verbs: &["exec", "run"],
        value_flags: "-e --env --env-file -u --user -w --workdir -v --volume --mount --name -p --publish --network \
                      -h --hostname --platform -l --label --entrypoint -m --memory --cpus --add-host --cap-add",
        places: 1,
    },
    Kind { names: &["kubectl", "oc"], verbs: &["--"], value_flags: "", places: 0 },
    Kind { names: &["tmux"], verbs: &["new", "new-session"], value_flags: "-c -e -F -f -n -s -t -x -y", places: 0 },
    Kind { names: &["screen"], verbs: &[], value_flags: "-S -r -R -x -c -t -p", places: 0 },
    // These do not keep their command in argv.
    Kind { names: &["mosh-client", "et", "dtach", "abduco"], verbs: &[], value_flags: "", places: usize::MAX },
];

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
            if kind.value_flags.split_whitespace().any(|flag| flag == arg) {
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

fn commands_in(line: &str) -> Vec<Vec<String>> {
    let leads_in = |word: &&str| {
        word.starts_with('-') || word.contains('=') || PREFIXES.contains(word) || is_shell(&plain_name(word))
    };
    let words = |command: &str| -> Vec<String> {
        let words = command.split([' ', '\t', '"', '\'']).filter(|word| !word.is_empty());
        words.skip_while(leads_in).map(str::to_owned).collect()
    };
    line.split([';', '&', '|', '\n']).map(words).filter(|command| !command.is_empty()).collect()
}
