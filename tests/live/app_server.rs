//! The binding that asks Codex's daemon, which users opt in to.

use zentry_test_support::real::{calls, prompt, start};
use zentry_test_support::{sandbox, until};

/// As `docs/conversations.md` gives it.
const MANIFEST: &str = r#"
agent = "codex"

[[binding]]
method = "app-server"
socket = "app-server-control/app-server-control.sock"
server = "codex_tui"
locks = "thread-writer-locks"
"#;

#[test]
fn the_daemon_tells_which_thread_each_of_two_codexes_has_before_any_prompt() {
    let mut sandbox = sandbox!();
    sandbox.write(".config/zentry/manifests/codex.toml", MANIFEST);
    let (sandbox, _client) = start(&mut sandbox, &["codex", "codex"]);
    let bound = [2, 3].map(|tab| {
        let target = format!("work:{tab}");
        let evidence = || sandbox.json(&["explain", &target])["binding_evidence"].to_string();
        until("the daemon's answer", evidence, |evidence| evidence.contains("its daemon says"));
        (tab, sandbox.expect(&target, "binding", "inferred")["conversation"].clone())
    });
    for (tab, conversation) in bound {
        let words = format!("this is tab {tab}");
        prompt(sandbox, tab, &words);
        let served = until("the call", || calls(sandbox, |call| call["prompt"] == *words), |calls| !calls.is_empty());
        assert_eq!(served[0]["session"], conversation);
    }
}
