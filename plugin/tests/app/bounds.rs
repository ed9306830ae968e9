use unicode_width::UnicodeWidthStr;
use zentry_plugin::host::{Input, Key};
use zentry_wire::plugin::{Context, Intent, PluginCommand, Role, Update};

use crate::pane::{Pane, crowd, fleet};

const ROLES: [Role; 3] = [Role::Sidebar, Role::Floating, Role::Switcher];

#[track_caller]
fn check(pane: &mut Pane) {
    let (lines, (columns, rows)) = (pane.lines(), pane.size);
    let fits = |line: &String| line.width() <= columns && !line.contains(char::is_control);
    assert!(lines.len() <= rows && lines.iter().all(fits), "at {columns}x{rows}: {lines:#?}");
}

#[test]
fn every_page_fits_every_size() {
    let inputs = [Input::Timer, Input::Key(Key::Tab), Input::Key(Key::Right), Input::Key(Key::Right)];
    for (role, rows) in ROLES.into_iter().flat_map(|role| [(role, fleet()), (role, Vec::new())]) {
        let mut pane = Pane::new(role, (80, 24), rows);
        for input in inputs.iter().cloned().chain([Input::StartFailed("⚠️ 模块 is missing".into())]) {
            pane.send(input);
            for size in (0..=60).flat_map(|columns| [0, 1, 2, 3, 4, 5, 8, 14, 30].map(|rows| (columns, rows))) {
                pane.size = size;
                check(&mut pane);
            }
        }
    }
}

#[test]
fn wide_text_is_whole_where_it_has_room() {
    let text = Pane::new(Role::Sidebar, (28, 30), fleet()).text();
    assert!(text.contains("1 模块组织（已定）") && text.contains("⚠ CI"), "{text}");
}

#[test]
fn random_inputs_never_panic_or_overflow() {
    let named = [Key::Enter, Key::Esc, Key::Tab, Key::Backspace, Key::Up, Key::Down, Key::Left, Key::Right];
    let far = [Key::PageUp, Key::PageDown, Key::Home, Key::End, Key::Chord("Alt x".into())];
    let typed = "a ?+-模".chars().map(Key::Char).chain("ezruwjk".chars().map(Key::Ctrl));
    let keys: Vec<Key> = named.into_iter().chain(far).chain(typed).collect();
    for seed in 0..90 {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pane = Pane::new(ROLES[seed as usize % 3], (28, 20), fleet());
        for _ in 0..150 {
            let id = format!("p{}", random.u8(..8));
            let input = match random.u8(..14) {
                0 => {
                    pane.size = (random.usize(..100), random.usize(..30));
                    Input::Timer
                }
                1..4 => {
                    let column = pane.size.0.saturating_sub(random.choice([2, 2, 20, 200]).unwrap());
                    Input::Click { line: random.usize(..=pane.size.1), column, right: random.bool() }
                }
                4 => Input::Wheel(random.choice([-3, 3, isize::MIN, isize::MAX]).unwrap()),
                5 => Input::Paste("⚠️\x1b[2J\n模\u{3000}İ 👨‍👩‍👧".repeat(random.usize(..30))),
                6 => {
                    let rows = random.choice([fleet(), crowd(30), Vec::new()]).unwrap();
                    let warnings = vec!["a.toml:3: 模块 is not a state".into(); random.usize(..3)];
                    let context = Some(Context { session: "work".into(), warnings, ..Default::default() });
                    let mut update = Update { rows, context, ..Default::default() };
                    (update.reset, update.gone) = (random.bool(), vec![id]);
                    Input::PluginCommand(PluginCommand::Update(update))
                }
                7 if random.bool() => Input::PluginCommand(PluginCommand::Start(Intent::Rename(id))),
                7 => Input::PluginCommand(PluginCommand::Say("模块 ".repeat(random.usize(..40)))),
                _ => Input::Key(random.choice(&keys).unwrap().clone()),
            };
            pane.send(input);
            check(&mut pane);
        }
    }
}
