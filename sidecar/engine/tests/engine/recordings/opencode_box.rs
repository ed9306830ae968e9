//! What opencode draws beside and over its input box.

use zentry_engine::input::{InputBox, Styled, input_box};

use crate::world::BUILT_IN;

fn box_in(agent: &str, dump: &str) -> InputBox {
    input_box(BUILT_IN.get(agent).unwrap(), &Styled::parse(dump))
}

#[test]
fn opencodes_sidebar_is_no_draft_and_its_menus_take_no_prompt() {
    let row = |held: &str, beside: &str| format!("  ┃  {held:100}{beside}\n");
    let screen = |draft: &str| {
        let rows =
            [row("", ""), row(draft, ""), row("", "~/projects/a-long-name/"), row("Build · Mock 1", "shop:main")];
        rows.concat() + "  ╹▀▀▀▀▀▀▀▀"
    };
    assert_eq!(box_in("opencode", &screen("")), InputBox::Empty);
    assert_eq!(box_in("opencode", &screen("fix it")), InputBox::Draft("fix it".into()));
    assert_eq!(box_in("opencode", &format!("      Select model          esc\n\n{}", screen(""))), InputBox::Absent);
}
