use zentry_test_support::{sandbox, until};

#[test]
fn a_program_of_ones_own_reports_its_state() {
    let sandbox = sandbox!();
    assert!(sandbox.command("mkfifo").arg(sandbox.path("gate")).status().unwrap().success());
    let steps = "zentry report working\nread -r _ < ~/gate\nsh -c 'zentry report Blocked --name deploy --message \"Ship it?\"'\nread -r _ < ~/gate";
    sandbox.script("deploy", &format!("{steps}\nzentry report \"$1\""));
    sandbox.tabs(&["pane", "pane"]);
    let client = sandbox.attach("work");
    for (last_word, ending) in [("done", "● deploy"), ("working", "✗ deploy")] {
        client.expect("ready$");
        client.enter(&format!("clear; deploy {last_word}"));
        client.expect_sidebar("◐ deploy");
        client.go_to_tab(2);
        sandbox.expect("deploy", "watched", false);
        std::fs::write(sandbox.path("gate"), "\n").unwrap();
        client.expect_sidebar("Ship it?");
        std::fs::write(sandbox.path("gate"), "\n").unwrap();
        client.click(ending);
        sandbox.expect_agents(0);
    }
    assert_eq!(sandbox.json(&["report", "done"])["error"]["code"], "target_not_found");
}

#[test]
fn hooks_are_installed_and_removed_from_the_settings_page() {
    let sandbox = sandbox!();
    let settings = "{\n  // mine\n  \"theme\": \"dark\"\n}\n";
    sandbox.write(".claude/settings.json", settings);
    let client = sandbox.attach("work");
    sandbox.expect_keys("work", &["Shift F5"]);
    client.press_after_leader("a");
    client.click("Settings");
    client.click("Hooks: claude         ○ off");
    client.expect("Add Zentry's hooks to ~/.claude/settings.json?");
    assert_eq!(sandbox.read(".claude/settings.json"), settings);
    client.click("y edit the file");
    until("the hooks", || sandbox.read(".claude/settings.json"), |saved| saved.contains("hook claude"));
    client.click("Hooks: claude         ● on");
    client.click("y edit the file");
    until("the old file", || sandbox.read(".claude/settings.json"), |saved| saved == settings);
}
