//! An agent that changes its conversation from inside.

use super::*;
use crate::binding::Exchange;
use crate::witness::Source as Witness;

fn answer(id: &str) -> String {
    format!("All that can be said of {id} is in the conversation called {id}.")
}

fn observed(id: &str, started: Millis) -> Observation {
    let (latest_prompt, latest_answer) = (Some(format!("ask {id}")), Some(answer(id)));
    Observation { latest_prompt, latest_answer, turn_started: Some(started), ..Observation::default() }
}

fn old_lead(id: &str) -> RecentConversation {
    RecentConversation { exchange: Exchange::of(&observed(id, 10)), ..lead(id, "long ago", 10) }
}

fn showing(id: &str) -> String {
    format!("> ask {id}\n{}\nready", answer(id))
}

fn exact(id: &str, at: Millis) -> Claim {
    Claim { id: id.into(), certainty: Certainty::Exact, evidence: "test".into(), at }
}

impl World {
    /// Pane 1 shows the conversation `a`, and is bound to it by this trace.
    fn in_a(update: ConversationUpdate) -> Self {
        let mut world = Self::new();
        world.trace(1, update);
        world.read("a", observed("a", 10));
        world.show(1, &showing("a"));
        world.wait(20_000);
        world
    }

    fn launched() -> Self {
        Self::in_a(ConversationUpdate::Claim(exact("a", START)))
    }

    fn read(&mut self, id: &str, observation: Observation) {
        self.trace(1, ConversationUpdate::Transcript { id: id.into(), read: Ok(Box::new(observation)) });
    }

    fn pick(&mut self, then: &str) {
        self.show(1, "Choose a chat");
        self.wait(1000);
        self.show(1, then);
    }

    fn turn(&mut self, lasting: Millis, then: &str) {
        self.show(1, "busy");
        self.wait(lasting);
        self.show(1, then);
        self.wait(5000);
    }

    fn first(&self) -> Option<String> {
        self.entry(1).conversation
    }
}

#[test]
fn a_picker_ends_even_an_exact_binding_at_once_and_binds_what_it_opened() {
    let mut world = World::launched();
    world.pick(&showing("b"));
    assert_eq!(world.first(), None);
    assert_eq!(world.search(&[old_lead("a"), old_lead("b"), old_lead("c")]), bound("b", ""));
    assert_eq!(world.entry(1).binding, Some(Certainty::Inferred));
}

#[test]
fn a_picker_that_is_closed_keeps_the_binding_and_one_that_loads_late_does_not() {
    let mut world = World::launched();
    world.pick("loading");
    world.show(1, &showing("a"));
    assert_eq!(world.search(&[old_lead("b")]), bound("a", ""));
    assert_eq!(world.entry(1).binding, Some(Certainty::Exact));
    world.show(1, &showing("unlisted"));
    world.wait(60_000);
    assert_eq!(world.first(), None);
    assert!(world.engine.memory().panes.iter().all(|pane| pane.agent.as_ref().unwrap().conversation.is_none()));
}

#[test]
fn a_fork_and_its_parent_cannot_be_told_apart_after_a_picker() {
    let mut world = World::launched();
    world.pick(&showing("a"));
    assert_eq!(world.search(&[RecentConversation { id: "fork".into(), ..old_lead("a") }]), bound("", ""));
}

#[test]
fn scrolling_keeps_the_binding_and_another_conversation_on_screen_does_not() {
    let mut world = World::launched();
    world.show(1, "some earlier answer\nready");
    assert_eq!(world.search(&[old_lead("b")]), bound("a", ""));
    world.show(1, &showing("b"));
    assert_eq!(world.search(&[old_lead("b")]), bound("", ""));
}

#[test]
fn a_turn_too_quick_to_see_moves_the_binding_to_an_old_conversation() {
    let mut world = World::launched();
    world.show(1, &showing("b"));
    let resumed = RecentConversation { turn_started: Some(world.now - 100), ..old_lead("b") };
    assert_eq!(world.search(&[resumed]), bound("b", ""));
}

#[test]
fn a_turn_that_the_transcript_lacks_ends_any_binding_until_one_that_it_has() {
    let by_hook = || {
        let mut world = World::launched();
        world.hook(FIRST, START + 1, HookEvent { binds: true, conversation: Some("a".into()), ..Default::default() });
        world
    };
    for mut world in [World::launched(), by_hook(), World::in_a(ConversationUpdate::Standing(Some(exact("a", START))))]
    {
        world.turn(2000, &showing("elsewhere"));
        assert_eq!(world.first(), None);
        world.show(1, "busy");
        world.read("a", observed("later", world.now));
        assert_eq!(world.first().as_deref(), Some("a"));
    }
}

#[test]
fn a_recorded_turn_and_a_shell_command_keep_the_binding() {
    let mut world = World::launched();
    world.turn(2000, &format!("{}\n! make\nready", showing("a")));
    world.show(1, "busy");
    world.read("a", observed("drawn otherwise", world.now));
    world.turn(2000, "ready");
    assert_eq!(world.first().as_deref(), Some("a"));
}

#[test]
fn a_printed_switch_binds_the_id_that_it_names_but_not_in_the_middle_of_an_answer() {
    let mut world = World::launched();
    world.show(1, "busy\nSwitched to quoted\nready");
    world.show(1, "Switched to quoted\nready");
    assert_eq!(world.first().as_deref(), Some("a"));
    world.show(1, "Switched to b\nready");
    assert_eq!(world.first().as_deref(), Some("b"));
    world.wait(100);
    world.show(1, "Switched\nready");
    assert_eq!(world.first(), None);
}

#[test]
fn a_printed_switch_spares_what_a_hook_has_just_bound_and_outdates_an_earlier_turn() {
    let mut world = World::launched();
    world.hook(FIRST, world.now, HookEvent { binds: true, conversation: Some("b".into()), ..Default::default() });
    world.wait(200);
    world.show(1, "Switched\nready");
    assert_eq!(world.first().as_deref(), Some("b"));

    let mut world = World::new();
    let turn = lead("left", "fix it", world.now);
    world.show(1, "busy");
    world.wait(900);
    world.show(1, "Switched\nready");
    assert_eq!(world.search(&[turn]), bound("", ""));
}

#[test]
fn a_copy_that_an_agent_makes_without_switching_takes_nothing() {
    let mut world = World::launched();
    world.show(1, &format!("{}\nCopied", showing("a")));
    let copy = RecentConversation { id: "copy".into(), created: Some(world.now), ..old_lead("a") };
    assert_eq!(world.search(&[copy]), bound("a", ""));
}

#[test]
fn a_title_that_catches_up_with_a_printed_switch_keeps_the_binding() {
    let mut world = World::launched();
    world.survey(["bot: Old words", ""], None);
    world.show(1, "Switched to b\nready");
    world.wait(30_000);
    world.survey(["bot: New words", ""], None);
    assert_eq!(world.first().as_deref(), Some("b"));
}

#[test]
fn a_new_title_ends_the_binding_unless_a_turn_too_quick_to_be_seen_gave_it() {
    for (turn_to_title, expected) in [(300, bound("a", "")), (5000, bound("", ""))] {
        let mut world = World::new();
        world.claim(1, "a", START);
        let turn = lead("a", "say hello", world.now);
        world.survey(["bot: say hello", ""], None);
        world.show(1, "> say hello\nHello\nready");
        world.wait(turn_to_title);
        world.survey(["bot: A greeting", ""], None);
        assert_eq!(world.search(&[turn]), expected);
    }
}

#[test]
fn a_conversation_that_starts_elsewhere_while_the_user_types_takes_nothing() {
    let mut world = World::launched();
    world.show(1, &format!("{} > a draft", showing("a")));
    assert_eq!(
        world.search(&[RecentConversation {
            id: "new".into(),
            created: Some(world.now),
            ..RecentConversation::default()
        }]),
        bound("a", "")
    );
}

#[test]
fn a_status_file_that_has_missed_one_turn_loses_to_the_next_at_once() {
    let mut world = World::new();
    let state_report = Some(StateReport { verdict: Verdict::Idle, at: world.now, detail: None });
    world.tell([Fact::StateReport { pane: key(1), process: process(1), source: Witness::StatusFile, state_report }]);
    world.wait(1000);
    world.turn(2000, "ready again");
    assert_eq!(world.entry(1).state, Some(State::Idle));
    world.show(1, "busy");
    assert_eq!(world.entry(1).state, Some(State::Working));
}

#[test]
fn a_claim_that_a_status_file_has_outdated_does_not_return_when_that_falls_silent() {
    let mut world = World::launched();
    world.trace(1, ConversationUpdate::Standing(Some(exact("b", world.now))));
    world.trace(1, ConversationUpdate::Standing(None));
    assert_eq!(world.first(), None);
}
