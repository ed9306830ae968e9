//! The shell command that an agent runs as its hook.

/// Silent and successful even with no zentry, and the same on every machine.
///
/// Some agents use the user's shell, which may be fish: hence `sh -c`. Some expand variables themselves and refuse
/// an unset one, so it sets none and nests no braces.
pub fn for_agent(agent: &str) -> String {
    let link = "${XDG_DATA_HOME:-$HOME/.local/share}/zentry/zentry";
    format!("{}\"{link}\" hook {agent}' >/dev/null 2>&1 || true", mark(agent))
}

/// How the command starts, which tells it from one that the user wrote.
pub fn mark(agent: &str) -> String {
    format!("sh -c 'zentry hook {agent} || ")
}

/// Whether the name can stand in the command with no quoting.
pub fn can_name(agent: &str) -> bool {
    agent.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
