use zentry_test_support::{again_if_zellij_drops_the_client, sandbox, until};

#[test]
fn a_click_moves_only_the_client_that_clicked_and_one_sidecar_serves_all() {
    again_if_zellij_drops_the_client(|| {
        let sandbox = sandbox!();
        let (here, there) = (sandbox.stand_in("here"), sandbox.stand_in("there"));
        sandbox.tabs(&["pane".into(), there.pane()]);
        let visitor = sandbox.attach("other");
        sandbox.tabs(&["pane".into(), here.pane()]);
        let (first, second) = (sandbox.attach("work"), sandbox.attach("work"));
        let sidecar = sandbox.sidecar_pid();
        here.be(&sandbox, "blocked make here");
        there.be(&sandbox, "blocked make there");
        second.expect_sidebar("shop @other");
        visitor.expect_sidebar("shop @work");

        second.click("make here");
        second.expect("inside here");
        first.enter("echo first stays");
        assert!(!first.screen().contains("inside here"));

        first.click("make there");
        first.expect("inside there");
        first.expect_sidebar("shop @work");
        assert!(second.screen().contains("inside here"));
        second.expect_sidebar("shop @other");
        visitor.enter("echo visitor stays");
        assert!(!visitor.screen().contains("inside there"));

        assert_eq!(sandbox.sidecar_pid(), sidecar);
        assert_eq!(sandbox.log().matches("started as process").count(), 1);
    });
}

#[test]
fn done_clears_when_the_pane_is_seen_and_never_shows_on_a_watched_one() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    assert_eq!(agent.finish_turn(&sandbox)["attention"], true);
    client.go_to_tab(2);
    assert_eq!(agent.expect(&sandbox, "idle")["attention"], false);
    agent.be(&sandbox, "working");
    agent.be(&sandbox, "idle");
    assert_eq!(sandbox.log().matches("needs attention").count(), 1);
}

#[test]
fn the_wheel_scrolls_and_a_row_has_a_menu() {
    let sandbox = sandbox!();
    let agents: Vec<_> = (10..22).map(|number| sandbox.stand_in(&format!("a{number}"))).collect();
    let stack =
        format!("pane stacked=true {{\n{}\n}}", agents.iter().map(|agent| agent.pane()).collect::<Vec<_>>().join("\n"));
    sandbox.tabs(&["pane".into(), stack]);
    let client = sandbox.attach("work");
    sandbox.expect_agents(12);
    client.tmux("resize-window", &["-y", "13"]);
    client.expect_sidebar("↓ 5 more");
    client.mouse(65, 5, 5);
    client.expect_sidebar("↑ 2 more");
    client.click("⋮");
    client.click("Mark unread");
    client.expect_sidebar("! claude");
    assert_eq!(sandbox.agents().iter().filter(|agent| agent["attention"] == true).count(), 1);
}

#[test]
fn manifests_reload_live_and_a_broken_one_costs_only_itself() {
    let sandbox = sandbox!();
    sandbox.script("myagent-cli", "echo 'Do you want to PROCEED?'; read -r _");
    sandbox.tabs(&["pane", "pane command=\"myagent-cli\""]);
    let client = sandbox.attach("work");
    assert!(sandbox.read(".config/zentry/manifests/example.toml.txt").contains("[identity]"));
    client.expect_sidebar("No agents yet");

    sandbox.write(".config/zentry/manifests/broken.toml", "agent = 'x'\n\n[[rule]]\nstate = 'asleep'\n");
    let manifest = "agent = 'myagent'\n[identity]\ndistinct = ['myagent-cli']\n[[rule]]\nstate = 'blocked'\nall = ['want to proceed']\n";
    sandbox.write(".config/zentry/manifests/myagent.toml", manifest);
    client.expect_sidebar("◆ myagent");
    client.expect_sidebar("skipped");
    let warning = sandbox.json(&["status"])["warnings"][0].to_string();
    assert!(warning.contains("broken.toml:4: `asleep` is not a state"), "{warning}");

    sandbox.remove_folder(".config/zentry/manifests");
    client.expect_sidebar("No agents yet");
    until("no warning", || sandbox.json(&["status"]), |status| status["warnings"][0].is_null());
}
