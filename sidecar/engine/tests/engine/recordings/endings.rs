//! Ends of turns that show only as a change from one screen to the next.

use zentry_engine::replay::replay;
use zentry_engine::text;
use zentry_engine::tracker::Tracker;
use zentry_wire::State;
use zentry_wire::status::Outcome;

use super::load;
use crate::world::BUILT_IN;

#[test]
fn a_prompt_that_is_put_back_in_the_input_box_was_interrupted() {
    for (agent, scenario) in [("copilot", "narrow-30"), ("qwen", "throttle-44")] {
        let tracker = replay(&load(agent, scenario), BUILT_IN.get(agent).unwrap().clone(), None).tracker;
        assert_eq!(tracker.latest.unwrap().outcome, Some(Outcome::Interrupted), "{agent}");
    }
}

/// The state after these screens, each shown for a second.
fn state_after(agent: &str, screens: &[(&str, &str)]) -> Option<State> {
    let mut tracker = Tracker::new(BUILT_IN.get(agent).unwrap().clone(), None);
    for (now, (title, screen)) in (0..).step_by(1000).zip(screens) {
        tracker.look(now, title, &text::screen(screen));
        tracker.advance(now);
        tracker.advance(now + 999);
    }
    tracker.state
}

#[test]
fn a_prompt_that_is_recalled_during_its_turn_was_not_interrupted() {
    let screen = |draft: &str| format!("  > fix it\n  ◆ Fixed.\n────────\n> {draft}\n────────");
    let (empty, recalled) = (screen(""), screen("fix it"));
    let screens = [("◐ Qwen - shop", &*empty), ("◐ Qwen - shop", &recalled), ("Qwen - shop", &recalled)];
    assert_eq!(state_after("qwen", &screens), Some(State::Done));
}

#[test]
fn codexs_title_spinning_over_a_resumed_conversation_is_no_turn() {
    for ending in ["• Fixed.\n\n  Worked for 1s • 16:14", "■ Conversation interrupted"] {
        let screen = format!("› fix it\n\n{ending}\n\n› Ask Codex to do anything\n\n  ← for agents   ⚠ 1 · f2");
        let screens = [("shop", &*screen), ("⠋ shop", &screen), ("⠙ shop", &screen), ("shop", &screen)];
        assert_eq!(state_after("codex", &screens), Some(State::Idle), "{ending}");
    }
}
