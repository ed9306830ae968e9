use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::Command;
use crate::diff::Diff;
use crate::syntax::Highlighter;
use crate::terminal::Review;
use crate::{Agent, ChangedFile, Changes, Delivery, Drafts, Since};

const PATCH: &str = "\
diff --git a/src/cart.rs b/src/cart.rs
index 1111111..2222222 100644
--- a/src/cart.rs
+++ b/src/cart.rs
@@ -10,4 +10,5 @@ impl Cart {
 fn total(&self) -> u32 {
-    let sum = self.prices.sum();
+    let sum = self.amounts.sum();
+    log(\"total\");
     sum
 }
diff --git a/notes.md b/notes.md
deleted file mode 100644
--- a/notes.md
+++ /dev/null
@@ -1,2 +0,0 @@
--- a rule
-```
";

#[derive(Default)]
struct Calls {
    patch: String,
    is_refusing: bool,
    loaded: Vec<Since>,
    marks: usize,
    prompts: Vec<String>,
}

#[derive(Clone)]
struct FakeAgent(Rc<RefCell<Calls>>);

impl Agent for FakeAgent {
    fn changes(&mut self, since: Since) -> Result<Changes> {
        self.0.borrow_mut().loaded.push(since);
        Ok(Changes { since, patch: self.0.borrow().patch.clone(), ..Changes::default() })
    }

    fn mark_reviewed(&mut self) -> Result<()> {
        self.0.borrow_mut().marks += 1;
        Ok(())
    }

    fn prompt(&mut self, text: &str) -> Result<Delivery> {
        ensure!(!self.0.borrow().is_refusing, "the pane is locked");
        self.0.borrow_mut().prompts.push(text.into());
        Ok(Delivery::Queued)
    }
}

struct Scene {
    review: Review<'static>,
    calls: Rc<RefCell<Calls>>,
    size: (u16, u16),
}

fn drafts(folder: &Path, agent: &str, others: &[&str]) -> Drafts {
    let other_agents = others.iter().map(|it| it.to_string()).collect();
    Drafts { file: folder.join("comments/shop.json"), agent: agent.into(), other_agents }
}

impl Scene {
    fn new(patch: &str, folder: &Path) -> Self {
        Self::with(Changes { patch: patch.into(), ..Changes::default() }, drafts(folder, "a", &[]))
    }

    fn with(changes: Changes, drafts: Drafts) -> Self {
        let calls = Rc::new(RefCell::new(Calls { patch: changes.patch.clone(), ..Calls::default() }));
        let agent = Box::leak(Box::new(FakeAgent(calls.clone())));
        let mut scene = Self { review: Review::open("bot cart", &changes, agent, drafts), calls, size: (80, 24) };
        scene.buffer();
        scene
    }

    fn buffer(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| self.review.page.draw(frame)).unwrap().buffer.clone()
    }

    fn screen(&mut self) -> String {
        let buffer = self.buffer();
        let line = |cells: &[Cell]| {
            let (mut line, mut at) = (String::new(), 0);
            while let Some(cell) = cells.get(at) {
                line += cell.symbol();
                at += cell.symbol().width().max(1);
            }
            line.trim_end().to_owned()
        };
        let lines = buffer.content.chunks(self.size.0.into()).map(line);
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The text of the cells that pass a test, with a space between runs.
    fn cells(&mut self, is_wanted: impl Fn(&Cell) -> bool) -> String {
        let text: String =
            self.buffer().content.iter().map(|it| if is_wanted(it) { it.symbol() } else { " " }).collect();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn cursor_line(&mut self) -> String {
        let screen = self.screen();
        screen.lines().find_map(|line| line.split_once('▶')).unwrap_or_else(|| panic!("{screen}")).1.trim().into()
    }

    fn send(&mut self, event: Event) {
        if let Some(command) = self.review.page.handle(&event) {
            let outcome = self.review.perform(command);
            self.review.report(outcome);
        }
        self.buffer();
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                _ => KeyCode::Char(key),
            };
            self.send(Event::Key(code.into()));
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) {
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
    }

    #[track_caller]
    fn shows(&mut self, text: &str) {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
    }
}

fn new_file(path: &str, lines: &[&str]) -> String {
    let added: String = lines.iter().map(|line| format!("+{line}\n")).collect();
    format!("diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{added}", lines.len())
}

#[test]
fn the_page_fits_fifty_columns() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    scene.size = (50, 24);
    let expected = " bot cart  2 files +2 −3             since review
▶src/cart.rs +2 −1 ───────────────────────────────
 @@ -10,4 +10,5 @@ impl Cart {
  10   fn total(&self) -> u32 {
  11 -     let sum = self.prices.sum();
  11 +     let sum = self.amounts.sum();
  12 +     log(\"total\");
  13       sum
  14   }
 notes.md −2 ─────────────────────────────────────
 @@ -1,2 +0,0 @@
   1 - -- a rule
   2 - ```
 ? keys  q close  c comment  m reviewed  f files";
    assert_eq!(scene.screen(), expected);
}

#[test]
fn changed_words_stand_out_and_code_takes_the_terminals_own_colours() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    let is_marked = |colour| move |cell: &Cell| cell.fg == colour && cell.modifier.contains(Modifier::REVERSED);
    assert_eq!(scene.cells(is_marked(Color::Red)), "- prices - -");
    assert_eq!(scene.cells(is_marked(Color::Green)), "+ amounts +");

    let (diff, lines) = scene.review.page.uncoloured();
    let mut highlighter = Highlighter::new();
    scene.review.page.set_colours(&diff, lines.into_iter().map(|at| (at, highlighter.spans(&diff, at))).collect());
    assert_eq!(scene.cells(|cell| cell.fg == Color::Yellow), "\"total\"");
    assert!(scene.cells(|cell| cell.fg == Color::Magenta).starts_with("fn "));
    assert_eq!(
        scene.cells(|cell| matches!(cell.fg, Color::Rgb(..) | Color::Indexed(_)) || cell.bg != Color::Reset),
        ""
    );
    assert!(scene.review.page.uncoloured().1.is_empty());
}

#[test]
fn only_what_is_on_screen_is_coloured() {
    let folder = tempfile::tempdir().unwrap();
    let scene = Scene::new(&new_file("big.rs", &["let a = 1;"; 10_000]), folder.path());
    assert_eq!(scene.review.page.uncoloured().1.len(), 21);
}

#[test]
fn tabs_wide_and_control_characters_stay_text_and_long_lines_wrap() {
    let folder = tempfile::tempdir().unwrap();
    let wide = "漢".repeat(30);
    let lines = ["a\tb", "\x1b]0;title\x07 \u{202e}x\r", &wide];
    let mut scene = Scene::new(&new_file("odd.txt", &lines), folder.path());
    scene.size = (50, 24);
    scene.shows("1 + a   b\n");
    scene.shows("2 + ␛]0;title␇ \u{fffd}x␍\n");
    scene.shows(&format!("3 + {}\n   ↪ + {}\n", "漢".repeat(21), "漢".repeat(9)));
    scene.keys("jjjcwhy\nS\n");
    assert!(scene.calls.borrow().prompts[0].contains("+␛]0;title␇ \u{fffd}x␍\n"));
}

#[test]
fn odd_names_renames_and_files_without_text_are_all_listed() {
    let patch = "diff --git \"a/t\\tb \\303\\251\" \"b/t\\tb \\303\\251\"\nBinary files a and b differ\n\
                 diff --git a/a b/c b/a b/c\nold mode 100644\nnew mode 100755\n\
                 diff --git a/old b/new name\nrename from old\nrename to new name\n\
                 diff --git a/link b/link\n@@ -1 +0,0 @@\n-text\r\ndiff --git a/link b/link\n@@ -0,0 +1 @@\n+target\n";
    let diff = Diff::parse(patch, &[ChangedFile { path: "huge.bin".into(), status: "added".into() }]);
    let files: Vec<_> = diff.files.iter().map(|file| (&*file.path, file.lines.len())).collect();
    assert_eq!(files, [("huge.bin", 0), ("t\tb é", 1), ("a b/c", 2), ("new name", 0), ("link", 4)]);
}

#[test]
fn comments_on_a_range_a_removed_line_and_a_file_go_as_one_prompt() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    scene.keys("jjjvjjcKeep the name.\n").shows("log(\"total\");\n   ┃ 11-12: Keep the name.\n");
    scene.keys("Gc").send(Event::Paste("Why?\rSay\x1b so.".into()));
    scene.keys("\ngcSplit it.\nS").shows("Enter send this to the agent");
    assert!(scene.calls.borrow().prompts.is_empty());
    scene.keys("\n").shows("Queued 3 comments");
    let expected = "Please address these review comments on your changes.

1. notes.md:2 (removed, numbered as before)
````diff
-```
````
Why?
Say so.

2. src/cart.rs
Split it.

3. src/cart.rs:11-12
```diff
-    let sum = self.prices.sum();
+    let sum = self.amounts.sum();
+    log(\"total\");
```
Keep the name.";
    assert_eq!(scene.calls.borrow().prompts, [expected]);
    assert!(!Scene::new(PATCH, folder.path()).screen().contains('┃'));
}

#[test]
fn unsent_comments_survive_a_refusal_and_a_restart_in_a_private_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    scene.calls.borrow_mut().is_refusing = true;
    scene.keys("jjcToo long.\nS\n").shows("Not sent, and the comments are kept: the pane is locked");
    Scene::new(PATCH, folder.path()).shows("-> u32 {\n   ┃ Too long.");
    assert_eq!(folder.path().join("comments").metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let changes = Changes { patch: PATCH.into(), ..Changes::default() };
    assert!(!Scene::with(changes.clone(), drafts(folder.path(), "b", &["a"])).screen().contains("Too long."));
    Scene::with(changes, drafts(folder.path(), "a, restarted", &[])).shows("Too long.");
}

#[test]
fn the_first_format_opens_and_a_file_that_cannot_be_read_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let file = drafts(folder.path(), "a", &[]).file;
    fs::create_dir(file.parent().unwrap()).unwrap();
    let first = r#"{"version":1,"comments":[{"agent":"a","id":"1","path":"src/cart.rs","side":"new","first":13,
        "last":13,"quote":["     sum"],"before":"    log(\"total\");","after":"}","text":"Stored."}]}"#;
    fs::write(&file, first).unwrap();
    Scene::new(PATCH, folder.path()).shows("sum\n   ┃ Stored.");
    for (stored, cause) in [("{\"version\":2,\"comments\":7}", "a newer Zentry"), ("{\"vers", "unsent comments in")] {
        fs::write(&file, stored).unwrap();
        let mut scene = Scene::new(PATCH, folder.path());
        scene.keys("cMy words\n").shows(cause);
        scene.shows("Comment on src/cart.rs\n My words");
        assert_eq!(fs::read_to_string(&file).unwrap(), stored);
    }
}

#[test]
fn a_comment_is_edited_deleted_and_brought_back() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    scene.keys("jjcOne\njc two\n").shows("┃ One two\n");
    assert!(!scene.keys("jx").screen().contains("One"));
    scene.keys("u").shows("┃ One two\n");
    assert!(!scene.keys("GcSlip\x1b").screen().contains("Slip"));
    scene.keys("u").shows("┃ Slip\n");
}

#[test]
fn a_comment_follows_its_line_and_never_moves_to_one_that_only_looks_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(&new_file("a.c", &["one() {", "}", "two() {", "}"]), folder.path());
    scene.keys("jjjcHere.\n");
    scene.calls.borrow_mut().patch = new_file("a.c", &["new() {", "}", "one() {", "}", "two() {", "}"]);
    scene.keys("r").shows("4 + }\n   ┃ Here.");
    scene.calls.borrow_mut().patch = new_file("a.c", &["new() {", "}"]);
    scene.keys("r").shows("not shown here:\n   ┃ a.c:2\n   ┃ Here.");
}

#[test]
fn search_and_jumps_move_the_cursor() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    assert_eq!(scene.keys("/total\n").cursor_line(), "10   fn total(&self) -> u32 {");
    assert_eq!(scene.cells(|cell| cell.fg == Color::Yellow), "total total");
    assert_eq!(scene.keys("n").cursor_line(), "12 +     log(\"total\");");
    assert_eq!(scene.keys("nN").cursor_line(), "12 +     log(\"total\");");
    assert_eq!(scene.keys("/rule\x1b").cursor_line(), "12 +     log(\"total\");");
    scene.keys("/Total").shows("Not found: Total");
    assert_eq!(scene.keys("\x1b]").cursor_line(), "@@ -1,2 +0,0 @@");
    assert!(scene.keys("g\t").cursor_line().starts_with("notes.md"));
    assert!(scene.keys("fk\n").cursor_line().starts_with("src/cart.rs"));
}

#[test]
fn the_mouse_chooses_files_lines_and_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = Scene::new(PATCH, folder.path());
    scene.size = (120, 24);
    scene.shows(" notes.md                  −2│");
    scene.mouse(MouseEventKind::Down(MouseButton::Left), 3, 2);
    assert!(scene.cursor_line().starts_with("notes.md"));
    scene.mouse(MouseEventKind::Down(MouseButton::Left), 50, 5);
    scene.mouse(MouseEventKind::Drag(MouseButton::Left), 50, 7);
    scene.keys("c").shows("Comment on src/cart.rs:11-13");
    scene.keys("\x1b").mouse(MouseEventKind::Down(MouseButton::Left), 117, 0);
    scene.shows("4 since base");
    scene.keys("m").shows("Marked as reviewed.");
    assert_eq!((&scene.calls.borrow().loaded[..], scene.calls.borrow().marks), (&[Since::Base, Since::Review][..], 1));
}

#[test]
fn the_editor_gets_its_own_arguments_then_the_line_and_the_path_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (root, name) = (folder.path(), "$(touch x) a.rs");
    fs::write(root.join(name), "").unwrap();
    fs::write(root.join("code"), "printf '%s|' \"$@\" > arguments").unwrap();
    fs::copy(root.join("code"), root.join("vim")).unwrap();
    let changes = Changes { patch: new_file(name, &["a", "b"]), root: Some(root.into()), ..Changes::default() };
    let file = root.join(name).display().to_string();
    for (editor, expected) in
        [("sh ./vim -u 'my rc'", format!("-u|my rc|+2|{file}|")), ("sh ./code -w", format!("-w|--goto|{file}:2|"))]
    {
        let mut scene = Scene::with(changes.clone(), drafts(root, "a", &[]));
        let command = scene.keys("G").review.page.handle(&Event::Key(KeyCode::Char('e').into()));
        assert_eq!(command, Some(Command::Edit { path: name.into(), line: 2 }));
        scene.review.edit(editor, name, 2).unwrap();
        assert_eq!(fs::read_to_string(root.join("arguments")).unwrap(), expected);
    }
    assert!(!root.join("x").exists());
}

#[test]
fn no_size_and_no_order_of_keys_breaks_the_page() {
    let keys: Vec<char> = "jjjkkGg b][\tfvvcc\n\n\x1bxuS/n漢?r".chars().collect();
    let mut seed = 7_usize;
    let mut next = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (seed >> 33) % below
    };
    for patch in [PATCH, ""] {
        let folder = tempfile::tempdir().unwrap();
        let mut scene = Scene::new(patch, folder.path());
        for _ in 0..100 {
            scene.size = ([0, 1, 5, 12, 50, 101][next(6)], [0, 1, 2, 3, 8][next(5)]);
            scene.keys(&(0..6).map(|_| keys[next(keys.len())]).collect::<String>());
            scene.mouse(MouseEventKind::Down(MouseButton::Left), next(50) as u16, next(8) as u16);
        }
        scene.size = (80, 24);
        scene.keys("\x1b\x1b").shows("q close");
    }
}
