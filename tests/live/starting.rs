//! `zentry`, `zentry setup`, the layouts and the demo.

use zentry_test_support::{again_if_zellij_drops_the_client, checkout, sandbox, until};

#[test]
fn every_tab_has_the_sidebar_and_swap_layouts_keep_it() {
    let sandbox = sandbox!();
    let config = sandbox.read(".config/zellij/config.kdl");
    let client = sandbox.terminal(&["sh", "-c", "zentry 2> ~/said"]);
    client.expect_sidebar("No agents yet");
    assert!(sandbox.read("said").contains("permissions"));
    client.in_mode("C-t", "n");
    client.expect("Tab #2");
    client.expect_sidebar("No agents yet");

    for panes in 3..=5 {
        client.press(&["M-n"]);
        until("the pane", || sandbox.json(&["status", "--all"]), |status| status["agents"][panes - 1].is_object());
    }
    for layout in ["HORIZONTAL", "STACKED", "HALF-STACKED"] {
        client.press(&["M-]"]);
        client.expect(layout);
        client.expect_sidebar("No agents yet");
    }
    sandbox.attach_by(&["sh", "-c", "zentry 2> ~/said"], "AGENTS").expect_sidebar("No agents yet");
    assert_eq!(sandbox.read("said"), "", "the grant is told once");
    assert_eq!(sandbox.read(".config/zellij/config.kdl"), config);
}

#[test]
fn the_users_own_layout_keeps_its_bars_and_panes() {
    let sandbox = sandbox!();
    let config = sandbox.read(".config/zellij/config.kdl");
    sandbox.write(".config/zellij/config.kdl", config + "default_layout \"mine\"\n");
    let layout = r#"layout { // mine
        pane_template name="note" command="sh"
        tab name="first" split_direction="vertical" {
            note { args "-c" "echo left pane; read -r _"; }
            note { args "-c" "echo right pane; read -r _"; }
        }
        tab name="second" { pane; pane size=1 borderless=true { plugin location="compact-bar"; }; }
    }"#;
    sandbox.write(".config/zellij/layouts/mine.kdl", layout.replace('\n', "\r\n"));
    sandbox.write(".config/zentry/config.toml", "[sidebar]\nside = 'Right'\nwidth = 34\n");
    let client = sandbox.terminal(&["zentry"]);
    let (left, right, sidebar) = (client.find("left pane"), client.find("right pane"), client.find("No agents yet"));
    assert!(left.1 == right.1 && left.0 < right.0, "{left:?} {right:?}");
    assert_eq!(sidebar.0, 140 - 34 + 1);
    client.press(&["M-l", "M-l"]);
    client.expect("second");
    client.expect("No agents yet");
}

#[test]
fn tabs_from_any_template_have_the_sidebar_and_no_further_shell() {
    let single =
        r#"tab_template name="single" { pane size=1 borderless=true { plugin location="compact-bar"; }; pane; }"#;
    let bar = r#"pane size=1 borderless=true { plugin location="compact-bar"; }"#;
    for layout in [
        format!("{single}\nsingle name=\"notes\""),
        format!("default_tab_template {{ {bar}; children; }}"),
        format!("default_tab_template {{ {bar}; pane split_direction=\"vertical\" {{ pane; children; }}; }}\ntab"),
    ] {
        let sandbox = sandbox!();
        sandbox.write(".config/zellij/layouts/default.kdl", format!("layout {{\n{layout}\n}}"));
        let client = sandbox.attach("work");
        assert_eq!(client.expect("ready$").matches("ready$").count(), 1, "{layout}");
        client.enter("echo in-the-first-tab");
        client.in_mode("C-t", "n");
        client.expect_gone("in-the-first-tab");
        client.expect_sidebar("No agents yet");
        client.expect("ready$");
        let shells = || sandbox.json(&["status", "--all"])["agents"].as_array().map(Vec::len);
        until("one shell in each tab", shells, |count| *count == Some(2));
    }
}

#[test]
fn columns_keep_their_shares_of_the_width_beside_the_sidebar() {
    let sandbox = sandbox!();
    let column = |name: &str, size: &str| {
        format!("pane name=\"column\" command=\"sh\" {size} {{ args \"-c\" \"echo in-{name}; read -r _\"; }}\n")
    };
    let five: String = ["a", "b", "c", "d", "e"].map(|name| column(name, "")).concat();
    let uneven = column("wide", "size=\"80%\"") + &column("narrow", "size=\"20%\"");
    sandbox.tabs(&[five, uneven].map(|columns| format!("pane split_direction=\"vertical\" {{\n{columns}}}")));
    let client = sandbox.attach("work");
    let is_at = |text: &str, percent: usize| client.find(text).0.abs_diff(28 + (140 - 28) * percent / 100) <= 3;
    assert!(is_at("in-b", 20) && is_at("in-e", 80), "{}", client.screen());
    client.go_to_tab(2);
    assert!(is_at("in-narrow", 80), "{}", client.screen());
}

#[test]
fn columns_under_another_pane_all_get_room() {
    let sandbox = sandbox!();
    let row = format!("pane split_direction=\"vertical\" {{ {} }}", "pane; ".repeat(5));
    sandbox.write(".config/zellij/layouts/default.kdl", format!("layout {{ pane; {row}; }}"));
    let shells = |session: &str| {
        let status = sandbox.json(&["status", "--all"]);
        status["agents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|pane| pane["session"] == session && pane["tab"] == 1)
            .count()
    };
    let _client = sandbox.attach("work");
    until("six shells", || shells("work"), |count| *count == 6);

    assert!(sandbox.zentry(&["setup"]).status.success());
    sandbox.terminal(&["zellij", "--session", "plain"]).expect_sidebar("AGENTS");
    until("six shells", || shells("plain"), |count| *count == 6);
}

#[test]
fn the_welcome_screen_starts_beside_the_sidebar() {
    let sandbox = sandbox!();
    sandbox
        .write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + "default_layout \"welcome\"\n");
    let client = sandbox.terminal(&["zentry"]);
    client.expect_sidebar("No agents yet");
    client.expect("Session: _");
}

#[test]
fn inside_zellij_it_floats_and_moves_no_pane() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&[format!("pane split_direction=\"vertical\" {{\npane focus=true\n{}\n}}", agent.pane())]);
    let client = sandbox.terminal(&["zellij", "--session", "plain"]);
    client.expect("ready$");
    let before = client.find("inside alpha");
    client.enter("zentry");
    client.expect("○ claude");
    client.expect("To dock it");
    assert_eq!(client.find("inside alpha"), before);
    assert_eq!(sandbox.json(&["sidecar", "status"])["sessions"].as_array().unwrap().len(), 1);

    client.in_mode("C-p", "e");
    client.expect_gone("PIN [ ]");
    client.expect("○ claude");
}

#[test]
fn attaching_to_a_session_with_no_sidebar_floats_one() {
    let sandbox = sandbox!();
    let plain = sandbox.terminal(&["zellij", "--session", "plain"]);
    plain.expect("ready$");
    plain.in_mode("C-o", "d");
    until("the client detach", || plain.is_open(), |open| !open);
    let client = sandbox.attach_by(&["zentry", "-s", "plain"], "To dock it");
    client.press(&["Escape"]);
    client.expect_gone("To dock it");
}

#[test]
fn inside_zellij_another_session_is_switched_to_and_not_nested() {
    again_if_zellij_drops_the_client(|| {
        let sandbox = sandbox!();
        let client = sandbox.attach("work");
        client.expect("ready$");
        client.enter("zentry");
        client.expect("has the sidebar already");
        client.enter("zentry -s other");
        assert_eq!(client.expect("Zellij (other)").matches("Zellij (").count(), 1);
        client.expect_sidebar("No agents yet");
    });
}

#[test]
fn after_setup_plain_zellij_has_the_sidebar_and_starts_the_sidecar() {
    let sandbox = sandbox!();
    assert!(sandbox.zentry(&["setup"]).status.success());
    assert_eq!(sandbox.sidecar_pid(), None);
    sandbox.terminal(&["zellij"]).expect_sidebar("No agents yet");
}

#[test]
fn the_shipped_layouts_work_in_new_tabs_too() {
    for name in ["left", "right", "compact"] {
        let sandbox = sandbox!();
        let agent = sandbox.stand_in("alpha");
        assert!(sandbox.zentry(&["setup"]).status.success());
        let layout = checkout().join(format!("layouts/{name}.kdl"));
        let client = sandbox.terminal(&["zellij", "--new-session-with-layout", layout.to_str().unwrap()]);
        client.expect("ready$");
        client.enter("claude alpha");
        agent.be(&sandbox, "blocked make");
        client.in_mode("C-t", "n");
        client.expect_gone("inside alpha");
        let (column, _) = client.find(" ◆ ");
        assert_eq!(column > 70, name == "right");
    }
}

#[test]
fn a_denied_permission_gets_a_message() {
    let sandbox = sandbox!();
    assert!(sandbox.zentry(&["setup"]).status.success());
    std::fs::remove_dir_all(sandbox.path(zentry_test_support::ZELLIJ_CACHE)).unwrap();
    let client = sandbox.terminal(&["zellij"]);
    client.click("(y/n)");
    client.press(&["n"]);
    client.expect_sidebar("Zentry was denied");
}

#[test]
fn the_demo_plays_recordings_and_leaves_nothing() {
    let sandbox = sandbox!();
    let client = sandbox.terminal(&["zentry", "demo"]);
    client.expect("This is a DEMO");
    client.expect_sidebar("◐ claude");
    client.expect_sidebar("◆ ");
    client.press(&["C-q"]);
    until("the demo end", || client.is_open(), |open| !open);
    assert!(
        [".local", ".cache/zellij/permissions.kdl", ".config/zentry"]
            .iter()
            .all(|folder| !sandbox.path(folder).exists())
    );
}

#[test]
fn the_demo_keeps_away_from_real_alerts_and_history_and_ends_with_its_terminal() {
    let sandbox = sandbox!();
    sandbox.write(".config/zentry/config.toml", "[alerts]\non_attention = ['tell-my-phone']\n[sidebar]\nwidth = 30\n");
    let line = r#"{"type":"user","sessionId":"own","cwd":"/","message":{"role":"user","content":"my real work"}}"#;
    sandbox.write("own/projects/shop/own.jsonl", format!("{line}\n"));
    let home = format!("CLAUDE_CONFIG_DIR={}", sandbox.path("own").display());
    let client = sandbox.terminal(&["env", &home, "zentry", "demo"]);
    client.expect("This is a DEMO");
    client.press(&["M-n"]);
    let look = "cat ~/.config/zentry/config.toml; zentry history; echo at $HOME";
    sandbox.write("look", format!("({look}) >{} 2>&1", sandbox.path("seen").display()));
    client.enter(&format!("sh {}", sandbox.path("look").display()));
    let seen = until("its folder", || sandbox.read("seen"), |seen| seen.contains("at /tmp/zentry-demo-"));
    assert!(seen.contains("width = 30") && !seen.contains("tell-my-phone") && !seen.contains("my real work"), "{seen}");
    client.tmux("kill-window", &[]);
    let folder = seen.rsplit_once("at ").unwrap().1.trim();
    until("the folder removed", || std::path::Path::new(folder).exists(), |exists| !exists);
}

#[test]
fn the_only_sidebar_of_a_session_that_is_made_in_the_background_gets_its_permissions() {
    let sandbox = sandbox!();
    assert!(sandbox.zentry(&["setup"]).status.success());
    sandbox.agents();
    let mut create = sandbox.command("zellij");
    assert!(create.args(["attach", "--create-background", "work"]).status().unwrap().success());
    // An instance can report nothing without them.
    until("its report", || sandbox.read(".local/state/zentry/sidecar.log"), |log| log.contains(": Hidden"));
}
