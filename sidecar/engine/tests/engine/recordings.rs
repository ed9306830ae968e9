//! Real agents' recordings.

mod endings;
mod opencode_box;
mod signed_in;

use std::path::{Path, PathBuf};

use zentry_engine::cast::{Cast, CastEvent};
use zentry_engine::replay::replay;
use zentry_wire::State;
use zentry_wire::status::Screen;

use crate::world::BUILT_IN;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/recordings")
}

/// Each with its agent's name.
pub fn files(start: &str, end: &str) -> Vec<(String, PathBuf)> {
    let list = |folder: &Path| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let all = list(&folder()).flat_map(|agent| list(&agent).map(move |path| (name(&agent), path)));
    let found: Vec<_> = all.filter(|(_, path)| name(path).starts_with(start) && name(path).ends_with(end)).collect();
    assert!(!found.is_empty());
    found
}

fn load(agent: &str, scenario: &str) -> Cast {
    Cast::parse(&std::fs::read(folder().join(format!("{agent}/{scenario}.cast"))).unwrap()).unwrap()
}

fn states(agent: &str, cast: &Cast) -> Vec<State> {
    let changes = replay(cast, BUILT_IN.get(agent).unwrap().clone(), None).changes;
    changes.into_iter().filter_map(|change| change.state).skip_while(|state| *state != State::Idle).collect()
}

pub fn screen_when_idle(agent: &str) -> Screen {
    screen_when(State::Idle, agent, "turn")
}

pub fn screen_when(state: State, agent: &str, scenario: &str) -> Screen {
    let (cast, manifest) = (load(agent, scenario), BUILT_IN.get(agent).unwrap());
    let changes = replay(&cast, manifest.clone(), None).changes;
    let first = changes.iter().find(|change| change.state == Some(state)).unwrap();
    replay(&cast, manifest.clone(), Some(first.at + 1000)).screen
}

#[test]
fn a_recorded_turn_is_done_exactly_once() {
    for (agent, _) in files("turn.", "cast") {
        assert_eq!(states(&agent, &load(&agent, "turn")), [State::Idle, State::Working, State::Done], "{agent}");
    }
}

#[track_caller]
fn expect_same_with_title(agent: &str, title: &str) {
    for scenario in ["turn", "approve"] {
        let cast = load(agent, scenario);
        let retitle = |(at, event): &(u64, CastEvent)| {
            [(*at, event.clone()), (*at, CastEvent::Output(format!("\x1b]0;{title}\x07")))]
        };
        let retitled = Cast { events: cast.events.iter().flat_map(retitle).collect(), ..cast.clone() };
        assert_eq!(states(agent, &retitled), states(agent, &cast), "{agent} {scenario}");
    }
}

#[test]
fn a_title_frozen_on_a_spinner_does_not_keep_claude_working() {
    expect_same_with_title("claude", "◐ Fix it");
}

#[test]
fn a_turn_is_followed_with_no_title() {
    expect_same_with_title("claude", "");
    expect_same_with_title("codex", "");
}

#[test]
fn an_answer_that_quotes_a_dialog_does_not_block() {
    for (agent, _) in files("decoy.", "cast") {
        assert!(!states(&agent, &load(&agent, "decoy")).contains(&State::Blocked), "{agent}");
    }
}

#[test]
fn dialogs_block_in_narrow_panes_and_before_the_first_prompt() {
    for (agent, path) in [files("dialogs-40", "cast"), files("trust", "cast")].concat() {
        let cast = Cast::parse(&std::fs::read(&path).unwrap()).unwrap();
        let changes = replay(&cast, BUILT_IN.get(&agent).unwrap().clone(), None).changes;
        assert!(changes.iter().any(|change| change.state == Some(State::Blocked)), "{path:?}");
    }
}

#[test]
fn a_title_frozen_on_a_spinner_does_not_keep_codex_working() {
    expect_same_with_title("codex", "⠋ shop");
}
