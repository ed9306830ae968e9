use std::fs;

use zentry_test_support::{Sandbox, checkout, sandbox};

use crate::{follow, package, shell};

/// Every command that `--help` leads to.
fn verbs(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let help = shell(sandbox, &format!("zentry help {}", words.trim_start_matches("zentry")));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let own = names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{words} {name}"));
    own.flat_map(|verb| verbs(sandbox, &verb).into_iter().chain([verb])).collect()
}

#[test]
fn the_unpacked_archive_runs_the_sidebar_and_has_its_papers() {
    let sandbox = sandbox!();
    package(&sandbox);
    follow(&sandbox, "From an archive");

    let agent = sandbox.stand_in("cart");
    sandbox.tabs(&[agent.pane()]);
    let client = sandbox.terminal(&["env", "-u", "ZENTRY_PLUGIN", "zentry"]);
    client.expect_sidebar("○ claude");
    agent.tell("blocked rm -rf build");
    client.expect_sidebar("◆ claude");
    assert_eq!(fs::read_link(sandbox.path(".local/share/zentry/zentry")).unwrap(), sandbox.path(".local/bin/zentry"));
    let plugin = fs::read(sandbox.path(".local/share/zentry/zentry.wasm")).unwrap();
    assert!(plugin == fs::read(checkout().join("plugin/prebuilt/zentry.wasm")).unwrap(), "it is not the embedded one");

    let page = shell(&sandbox, "MANWIDTH=200 man --warnings -M ~/.local/share/man zentry 2> ~/warnings");
    assert_eq!(sandbox.read("warnings"), "");
    let verbs = verbs(&sandbox, "zentry");
    assert!(verbs.contains(&"zentry rules replay".into()) && page.contains("--screen-at"), "{verbs:?}");
    for verb in verbs {
        assert!(page.lines().any(|line| line.trim() == verb), "the page lacks {verb}");
    }

    let complete = r#". ~/.local/share/bash-completion/completions/zentry
        COMP_WORDS=(zentry rules rep) COMP_CWORD=2; _zentry zentry rep rules; echo "${COMPREPLY[@]}""#;
    assert_eq!(shell(&sandbox, complete), "replay\n");
    assert!(sandbox.read(".local/share/zsh/site-functions/_zentry").starts_with("#compdef zentry"));
    assert!(sandbox.read(".local/share/fish/vendor_completions.d/zentry.fish").contains("complete -c zentry"));

    let paper = |name: &str| sandbox.read(&format!(".local/share/doc/zentry/{name}"));
    assert!(paper("LICENSE-MIT").contains("MIT") && paper("LICENSE-APACHE").contains("Apache"));
    let notices = paper("THIRD-PARTY-NOTICES");
    let names = |name: &str| notices.contains(&format!("\n{name} "));
    assert!(names("regex") && names("zellij-tile") && !names("insta") && notices.contains("Boost Software License"));
}
