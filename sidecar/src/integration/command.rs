//! The shell command that an agent runs as its hook.

const IN_POSIX_SHELL: &str = "sh -c '";
const LINK: &str = "${XDG_DATA_HOME:-$HOME/.local/share}/zentry/zentry";

/// The command is silent and succeeds even without zentry, and is the same on every machine.
///
/// Some agents expand variables themselves, and refuse an unset one. So it sets none and nests no `${…}`.
pub fn for_agent(agent: &str, user_shell: bool) -> String {
    let command = format!("{}\"{LINK}\" hook {agent}; }} >/dev/null 2>&1 || true", mark(agent));
    if user_shell { format!("{IN_POSIX_SHELL}{command}'") } else { command }
}

/// Passes its input on unchanged, even without zentry.
pub fn tap(agent: &str) -> String {
    format!("{{ zentry status-line {agent} || \"{LINK}\" status-line {agent} || cat; }} 2>/dev/null")
}

/// How the command starts, which tells it from one that the user wrote.
pub fn mark(agent: &str) -> String {
    format!("{{ zentry hook {agent} || ")
}

pub fn has_mark(command: &str, mark: &str) -> bool {
    command.trim_start_matches(IN_POSIX_SHELL).starts_with(mark)
}

/// Whether the name can stand in the command with no quoting.
pub fn can_name(agent: &str) -> bool {
    agent.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
