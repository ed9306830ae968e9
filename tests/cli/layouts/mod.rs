//! Zentry's layout has the panes of the user's own, and the sidebar. Zellij's parser is the judge.

mod generator;
mod judge;

use zentry_test_support::sandbox;

use generator::Generator;
use judge::Judge;

const OWN: &str = ".config/zellij/layouts/mine.kdl";
const SWAPS: &str = ".config/zellij/layouts/mine.swap.kdl";
const GENERATED: &str = ".config/zellij/layouts/zentry.kdl";

#[test]
fn any_layout_that_zellij_accepts_keeps_its_panes_and_gains_the_sidebar() {
    let seeds = std::env::var("ZENTRY_TEST_LAYOUTS").map_or(80, |count| count.parse().unwrap());
    let sandbox = sandbox!();
    let judge = Judge::new(&sandbox);
    sandbox.write(".config/zellij/config.kdl", "default_layout \"mine\"\n");
    sandbox.write(".config/zellij/layouts/notes.txt", "what the pane shows first");
    let mut accepted = 0;
    for seed in 0..seeds {
        let (layout, swaps) = Generator::new(seed).files();
        sandbox.write(OWN, &layout);
        sandbox.write(SWAPS, &swaps);
        let Some(expected) = judge.read(OWN) else { continue };
        accepted += 1;
        // So narrow a sidebar leaves every column its size.
        let side = ["left", "right"][seed as usize % 2];
        sandbox.write(".config/zentry/config.toml", format!("sidebar = {{ width = 4, side = '{side}' }}"));
        let setup = sandbox.zentry(&["setup"]);
        let case = format!("seed {seed}:\n{layout}\n{swaps}\n{}", sandbox.read(GENERATED));
        assert!(setup.status.success(), "{case}\n{}", String::from_utf8_lossy(&setup.stderr));
        let tabs = judge.read(GENERATED).unwrap_or_else(|| panic!("rejected, {case}"));
        let tabs: Vec<_> =
            tabs.into_iter().map(|tab| tab.without_sidebar().unwrap_or_else(|| panic!("{case}"))).collect();
        assert!(tabs == expected, "{case}\n{tabs:#?}\nshould be\n{expected:#?}");
    }
    assert!(accepted * 3 > seeds, "Zellij accepted only {accepted} of {seeds}");
}

#[test]
fn every_layout_built_into_zellij_keeps_its_panes() {
    for name in ["default", "compact", "classic", "strider", "disable-status-bar"] {
        let sandbox = sandbox!();
        let judge = Judge::new(&sandbox);
        sandbox.write(".config/zellij/config.kdl", format!("default_layout \"{name}\"\n"));
        assert!(sandbox.zentry(&["setup"]).status.success(), "{name}");
        let tabs: Option<Vec<_>> =
            judge.read(GENERATED).unwrap().into_iter().map(|tab| tab.without_sidebar()).collect();
        assert_eq!(tabs.unwrap(), judge.read_named(name).unwrap(), "{name}");
    }
}
