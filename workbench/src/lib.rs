//! The rule workbench's side of the engine and the sidebar. The page asks in JSON, and `page/types.d.ts` names the shapes.

mod draft;
mod marks;
mod recording;
mod sidebar;
mod view;

use draft::{Compiled, Draft};
use recording::Recording;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;
use zentry_engine::manifest::Catalog;
use zentry_engine::user_file::{self, Fault};
use zentry_engine::{LOOK_INTERVAL, cast};

#[wasm_bindgen]
#[derive(Default)]
pub struct Bench {
    built_in: Catalog,
    recording: Recording,
    /// The latest sound draft, and the agent that it was tried on: moving in time should not compile it again.
    compiled: Option<(Draft, Option<String>, Compiled)>,
}

#[wasm_bindgen]
impl Bench {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self { built_in: Catalog::built_in(), ..Self::default() }
    }

    /// The built-in manifests, and the limits.
    pub fn about(&self) -> String {
        let text_of = |source: zentry_engine::manifest::Source| {
            Some(json!({"agent": source.name.strip_suffix(".toml")?, "text": String::from_utf8_lossy(&source.bytes)}))
        };
        answer(Ok(json!({
            "manifests": Catalog::built_in_sources().into_iter().filter_map(text_of).collect::<Vec<_>>(),
            "example": include_str!("../../manifests/example.toml.txt"),
            "largestRecording": cast::MAX_SIZE,
            "largestText": user_file::MAX_SIZE,
            "step": LOOK_INTERVAL,
        })))
    }

    /// A manifest's file as text, however it was saved.
    pub fn decode(&self, bytes: &[u8]) -> String {
        answer(user_file::decode(bytes).map(Value::from))
    }

    pub fn load(&mut self, bytes: &[u8]) -> String {
        answer(Recording::parse(bytes, &self.built_in).map(|recording| {
            self.recording = recording;
            json!({"end": self.recording.end, "agent": self.recording.agent, "isBlank": self.recording.is_blank()})
        }))
    }

    pub fn view(&mut self, question: &str) -> String {
        let question = serde_json::from_str(question).map_err(|error| Fault::new(error.to_string()));
        answer(question.and_then(|question: view::Question| {
            let shown = self.recording.agent.clone().filter(|_| question.is_about_the_recording());
            let compiled = self.compile(&question.draft, shown)?;
            let shipped = self.built_in.get(&compiled.manifest.agent).ok();
            Ok(view::of(question, &self.recording, &compiled, shipped))
        }))
    }
}

impl Bench {
    fn compile(&mut self, draft: &Draft, shown: Option<String>) -> Result<Compiled, Fault> {
        if let Some((known, agent, compiled)) = &self.compiled
            && (known, agent) == (draft, &shown)
        {
            return Ok(compiled.clone());
        }
        let compiled = draft.compile(&self.built_in, shown.as_deref())?;
        self.compiled = Some((draft.clone(), shown, compiled.clone()));
        Ok(compiled)
    }
}

fn answer(outcome: Result<Value, Fault>) -> String {
    match outcome {
        Ok(value) => json!({"value": value}),
        Err(Fault { line, cause }) => json!({"fault": {"line": line, "cause": cause}}),
    }
    .to_string()
}
