//! Launches through zsh, the shell of macOS, as people set it up.

use zentry_test_support::sandbox;

use crate::scripted::{expect_launches, session};

#[test]
fn an_agent_is_launched_once_whatever_the_line_editor_of_zsh_does() {
    let sandbox = sandbox!();
    let config = sandbox.read(".config/zellij/config.kdl");
    sandbox.write(".config/zellij/config.kdl", config + "default_shell \"zsh\"\n");
    let history = "PS1='ready$ ' HISTFILE=~/.zsh_history HISTSIZE=99 SAVEHIST=99; setopt inc_append_history";
    sandbox.write(".zshrc", history);
    let _client = session(&sandbox, &[]);
    let command_mode = "bindkey -v; zle-line-init() { zle -K vicmd }; zle -N zle-line-init";
    let set_ups = [
        command_mode,
        "setopt correct_all; autoload -Uz url-quote-magic; zle -N self-insert url-quote-magic",
        "read -k 1 'answer?Update? '",
        // Again, now that the history has launches in it.
        command_mode,
    ];
    for (count, set_up) in (1..).zip(set_ups) {
        sandbox.write(".zshrc", format!("{history}\n{set_up}\n"));
        let started = sandbox.json(&["agent", "start", "claude"]);
        assert_eq!(started["state"], "idle", "{set_up}: {started}");
        expect_launches(&sandbox, count);
    }
    assert!(sandbox.read(".zsh_history").contains("agent launch"));
    assert_eq!(sandbox.read("heard"), "");
}
