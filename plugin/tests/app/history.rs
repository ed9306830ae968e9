use zentry_plugin::host::{Input, Key};
use zentry_wire::plugin::{History, Intent, Past, PluginCommand, Role, Search};

use crate::pane::Pane;

#[test]
fn a_search_says_that_it_runs_and_then_previews_the_selected_match() {
    let mut pane = Pane::new(Role::Switcher, (50, 24), Vec::new());
    pane.send(Input::PluginCommand(PluginCommand::Start(Intent::History)));
    pane.press(Key::Char('k'));
    let search = Search { query: "k".into(), ..Search::default() };
    let running = History { search, searching: true, ..History::default() };
    pane.send(Input::PluginCommand(PluginCommand::History(running.clone())));
    assert!(pane.text().contains("Searching prompts"), "{}", pane.text());
    let rows = ["the basket", "a cookie"].map(|said| Past { snippet: Some(said.into()), ..Past::default() }).to_vec();
    pane.send(Input::PluginCommand(PluginCommand::History(History { rows, total: 2, searching: false, ..running })));
    assert!(pane.text().contains("▏ the basket") && !pane.text().contains("cookie"), "{}", pane.text());
    pane.press(Key::Down);
    assert!(pane.text().contains("▏ a cookie"), "{}", pane.text());
}
