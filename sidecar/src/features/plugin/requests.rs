//! Calls whose results the switcher shows.

use serde_json::Value;
use zentry_host::ActionOutcome;
use zentry_wire::Error;
use zentry_wire::plugin::{Draft, PluginCommand};

use super::{Ui, drafts, feeds};
use crate::runtime::failed;

/// In bytes. Zellij ends an instance that needs over 16 MB, and takes a millisecond for each kilobyte.
const LARGEST_RESULT: usize = 500_000;
const LONGEST_ANSWER: usize = 40_000;

pub async fn serve(ui: &Ui, ticket: u32, call: Value, draft: Option<Draft>) {
    let is_start = call["method"] == "start";
    let result = ui.handle.call_json(&ui.call, call).await;
    // Such as that its worktree's set-up command waits for approval.
    let note = result.as_ref().ok().filter(|_| is_start).and_then(|started| started["notes"][0].as_str());
    note.into_iter().for_each(|note| ui.conclude(ActionOutcome::Refused(zentry_engine::text::path(note))));
    let result = result.and_then(bounded);
    if let (Err(error), Some(draft)) = (&result, draft) {
        drafts::give_back(&ui.handle, draft).await;
        if !feeds::is_open(ui) {
            ui.conclude(ActionOutcome::Refused(format!("{}. The switcher has kept your text.", error.message)));
        }
    }
    ui.send(PluginCommand::Response { ticket, result });
}

/// Only an answer is cut, since any other text may be edited and sent back.
fn bounded(mut result: Value) -> Result<String, Error> {
    if let Some(Value::String(answer)) = result.get_mut("answer")
        && answer.len() > LONGEST_ANSWER
    {
        answer.replace_range(
            answer.floor_char_boundary(LONGEST_ANSWER)..,
            "…\n\n`zentry agent result` prints all of it.",
        );
    }
    let too_large = || failed("it is too large to show here; use the command line");
    Some(result.to_string()).filter(|json| json.len() <= LARGEST_RESULT).ok_or_else(too_large)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_answer_is_cut_and_says_so_and_no_other_text_is() {
        let long = "模".repeat(LONGEST_ANSWER);
        let cut: Value = serde_json::from_str(&bounded(json!({"answer": long, "brief": long})).unwrap()).unwrap();
        assert!(cut["answer"].as_str().is_some_and(|it| it.len() < LONGEST_ANSWER + 50 && it.ends_with("all of it.")));
        assert_eq!(cut["brief"], long);
        assert!(bounded(json!([long, long, long, long, long])).is_err());
    }
}
