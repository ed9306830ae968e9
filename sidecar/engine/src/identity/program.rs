//! What a process is called, once interpreters and packaging are looked through.

use crate::fact::{Process, ProcessTree};
use crate::manifest::Identity;
use crate::text::file_name;

const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "fish", "ksh", "nu", "tcsh", "elvish"];
const INTERPRETERS: [&str; 6] = ["node", "nodejs", "bun", "deno", "python", "xonsh"];
/// Interpreter flags whose value is the next argument.
const VALUE_FLAGS: [&str; 8] = ["-r", "--require", "--import", "--loader", "-W", "-X", "--rcfile", "--init-file"];
/// After these comes code, not a script.
const CODE_FLAGS: [&str; 5] = ["-c", "-e", "--eval", "-p", "--print"];
const EXTENSIONS: [&str; 7] = [".exe", ".js", ".cjs", ".mjs", ".ts", ".py", ".sh"];

pub fn is_shell(name: &str) -> bool {
    SHELLS.contains(&name)
}

/// `/nix/store/…/.claude-wrapped` and `claude.exe` are both `claude`.
pub(crate) fn plain_name(path: &str) -> String {
    let name = file_name(path).to_lowercase();
    let mut name = name.trim_start_matches('-').trim_end_matches('_');
    name = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name);
    if let Some(hidden) = name.strip_prefix('.') {
        // The kernel cuts a short name at 15 bytes, so the suffix may be incomplete.
        let is_suffix =
            |tail: &str| tail.len() > 2 && ["-wrapped", "-unwrapped"].iter().any(|suffix| suffix.starts_with(tail));
        name = hidden.trim_start_matches('.').trim_end_matches("-wrapped");
        name = name.rfind('-').filter(|at| is_suffix(&name[*at..])).map_or(name, |at| &name[..at]);
    }
    name.to_owned()
}

/// The script that it interprets, if any.
pub fn script_of(process: &Process) -> Option<&str> {
    Program::of(process).script
}

pub(crate) struct Program<'a> {
    process: &'a Process,
    pub script: Option<&'a str>,
    /// The arguments of the program itself, without its interpreter's.
    pub args: &'a [String],
    names: Vec<String>,
}

impl<'a> Program<'a> {
    pub fn of(process: &'a Process) -> Self {
        let own = [process.argv.first().map(String::as_str), process.exe.as_deref(), Some(process.name.as_str())];
        let mut names: Vec<String> = own.into_iter().flatten().map(plain_name).collect();
        let args = process.argv.get(1..).unwrap_or_default();
        let interprets = names.iter().any(|name| {
            is_shell(name) || INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        });
        let Some(at) = interprets.then(|| script_index(args)).flatten() else {
            return Self { process, script: None, args, names };
        };
        // `python -m aider.main` runs the package `aider`.
        let is_module = at > 0 && args[at - 1] == "-m";
        let script = if is_module { args[at].split('.').next().unwrap_or_default() } else { &args[at] };
        // Somebody's own `claude.py` or `pi.js` is not the agent: an installed command has no extension.
        if !EXTENSIONS.iter().any(|extension| script.ends_with(extension)) {
            names.push(plain_name(script));
        }
        Self { process, script: Some(script), args: &args[at + 1..], names }
    }

    /// If the process is this agent, returns the evidence for that.
    pub fn matches(&self, identity: &Identity) -> Option<String> {
        if let Some(name) = identity.names().find(|name| self.names.iter().any(|own| own == name)) {
            return Some(format!("runs `{name}`"));
        }
        let paths = [self.script, self.process.exe.as_deref(), self.process.argv.first().map(String::as_str)];
        let paths: Vec<String> = paths.into_iter().flatten().map(|path| format!("/{}", path.to_lowercase())).collect();
        let part = identity.paths.iter().find(|part| paths.iter().any(|path| path.contains(&part.0)))?;
        Some(format!("runs from a path with `{}`", part.0))
    }

    pub fn is_skipped(&self, identity: &Identity) -> bool {
        // A launcher that keeps the agent's name has no script, so what looks like one is an argument.
        let script_is_agent = self
            .script
            .is_some_and(|script| script.contains(['/', '.']) || identity.names().any(|name| name == script));
        let args = if script_is_agent { self.args } else { self.process.argv.get(1..).unwrap_or_default() };
        has_skip_arg(args.iter().map(String::as_str), identity)
    }

    /// A shell with no script that has the terminal to itself, as it does at its prompt.
    pub fn is_idle_shell(&self, tree: &ProcessTree) -> bool {
        self.process.id.pid == tree.foreground && self.is_interactive_shell()
    }

    pub fn is_interactive_shell(&self) -> bool {
        let runs_code = self.args.iter().any(|arg| is_code_flag(arg));
        self.script.is_none() && !runs_code && self.names.iter().any(|name| is_shell(name))
    }
}

/// A flag counts anywhere. A word counts only as the first one: later it is part of a prompt, or a flag's value.
pub(super) fn has_skip_arg<'a>(args: impl Iterator<Item = &'a str>, identity: &Identity) -> bool {
    let (mut after_flag, mut seen_word) = (false, false);
    for arg in args.take_while(|arg| *arg != "--") {
        let is_flag = arg.starts_with('-');
        let key = if is_flag { arg.split('=').next().unwrap_or(arg) } else { arg };
        if (is_flag || !after_flag && !seen_word) && identity.skip_args.iter().any(|skip| skip == key) {
            return true;
        }
        seen_word |= !is_flag && !after_flag;
        after_flag = is_flag && !arg.contains('=');
    }
    false
}

/// This includes clusters such as `-lc`, which shells accept.
fn is_code_flag(arg: &str) -> bool {
    CODE_FLAGS.contains(&arg) || arg.starts_with('-') && !arg.starts_with("--") && arg.ends_with('c')
}

fn script_index(args: &[String]) -> Option<usize> {
    let mut index = 0;
    while let Some(arg) = args.get(index) {
        // `bash -e script` sets an option; for node the same flag brings code, which has no slash up front.
        let shell_option = arg == "-e" && args.get(index + 1).is_some_and(|next| next.starts_with('/'));
        match arg.as_str() {
            flag if is_code_flag(flag) && !shell_option => return None,
            flag if VALUE_FLAGS.contains(&flag) => index += 2,
            flag if flag.starts_with('-') => index += 1,
            _ => return Some(index),
        }
    }
    None
}
