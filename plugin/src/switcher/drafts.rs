//! Every box's text. The sidecar keeps a copy, so that closing the switcher loses none.

use std::collections::BTreeMap;

use zentry_wire::plugin::Draft;

use super::editor::Editor;

/// The key of a box that only narrows a list, whose text is not worth keeping.
pub const FILTER: &str = "filter";

#[derive(Debug, Default)]
pub struct Drafts {
    /// Each with the revision that the sidecar has. A reply's key is its row's id.
    editors: BTreeMap<String, (Editor, u32)>,
    /// The key of the box that was saved last.
    latest: Option<String>,
}

impl Drafts {
    pub fn editor(&mut self, key: &str) -> &mut Editor {
        &mut self.editors.entry(key.into()).or_default().0
    }

    pub fn get(&self, key: &str) -> Option<&Editor> {
        self.editors.get(key).map(|(editor, _)| editor)
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).map_or("", Editor::text)
    }

    /// The text that was left last, which may belong to a row that has gone.
    pub fn latest(&self) -> String {
        self.latest.as_ref().map(|key| self.text(key)).unwrap_or_default().to_owned()
    }

    /// Empties a box whose text is being sent.
    pub fn take(&mut self, key: &str) -> Draft {
        Draft { key: key.into(), text: self.editor(key).take() }
    }

    /// Puts a text back, before anything that has been typed in its box since.
    pub fn restore(&mut self, Draft { key, text }: &Draft) -> &mut Editor {
        let editor = self.editor(key);
        if !editor.text().contains(text) {
            let separator = if editor.text().is_empty() { "" } else { "\n" };
            editor.set(&format!("{text}{separator}{}", editor.text()));
        }
        editor
    }

    /// Has the sidecar's copy replaced, even if the box has not changed.
    pub fn resave(&mut self, key: &str) {
        self.editor(key).revision += 1;
    }

    pub fn resave_all(&mut self) {
        self.editors
            .values_mut()
            .filter(|(editor, _)| editor.revision > 0)
            .for_each(|(editor, _)| editor.revision += 1);
    }

    /// Takes in the sidecar's copies, the oldest first. A box that has been used here is newer than its copy.
    pub fn load(&mut self, drafts: Vec<Draft>) {
        for draft in drafts {
            let (editor, saved) = self.editors.entry(draft.key.clone()).or_default();
            if editor.revision == 0 {
                editor.set(&draft.text);
                *saved = editor.revision;
            } else if *saved == 0 {
                self.restore(&draft);
            }
            self.latest = Some(draft.key);
        }
    }

    /// Those that the sidecar does not have yet. An empty one deletes its copy.
    pub fn take_unsaved(&mut self) -> Vec<Draft> {
        let mut unsaved = Vec::new();
        for (key, (editor, saved)) in &mut self.editors {
            if std::mem::replace(saved, editor.revision) != editor.revision && key != FILTER {
                self.latest = if editor.is_blank() { self.latest.take() } else { Some(key.clone()) };
                unsaved.push(Draft { key: key.clone(), text: editor.text().into() });
            }
        }
        unsaved
    }
}
