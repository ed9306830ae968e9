use zentry_engine::cast::{Cast, MAX_SIZE, Recorder};
use zentry_engine::player::Player;
use zentry_engine::replay::replay;
use zentry_wire::status::Screen;

use crate::world::BUILT_IN;

const HEADER: &str = "{\"version\": 2, \"width\": 80, \"height\": 24}\n";

#[test]
fn a_malformed_cast_is_refused_with_its_line() {
    let headers = ["hello", "[]", r#"{"version":3}"#, &HEADER.replace("80", "0"), &HEADER.replace("80", "70000")];
    for header in headers {
        assert_eq!(Cast::parse(header.as_bytes()).unwrap_err().line, Some(1), "{header}");
    }
    for event in [r#"[1,"o""#, r#"[-1,"o",""]"#, r#"[1e300,"o",""]"#, r#"[1,"o",7]"#, r#"[1,"r","0x0"]"#, "\0"] {
        assert_eq!(Cast::parse(format!("{HEADER}\n{event}").as_bytes()).unwrap_err().line, Some(3), "{event}");
    }
    assert!(Cast::parse(b"").unwrap_err().cause.contains("empty"));
    assert!(Cast::parse(&vec![0; MAX_SIZE + 1]).unwrap_err().cause.contains("64 MiB"));
}

#[test]
fn a_recorded_screen_replays_as_it_was() {
    let mut recorder = Recorder::default();
    let screens = ["one\n\n  two".into(), "模".repeat(90), format!("{}\nx", "─".repeat(200)), ["row"; 60].join("\n")];
    let mut file = String::new();
    for (at, text) in (0..).step_by(300).zip(screens) {
        let screen = Screen { title: "a; b".into(), text };
        file += &recorder.frame(at, &screen);
        let cast = Cast::parse(file.as_bytes()).unwrap();
        assert_eq!(replay(&cast, BUILT_IN.get("claude").unwrap().clone(), None).screen, screen);
    }
}

#[test]
fn random_output_and_resizes_keep_within_the_terminal() {
    let pieces = ["模", "x", "\u{301}", "\r\n", "\t", "\x08", "\x1b7", "\x1b8", "\x1bM", "\x1b[?1049h", "\x1b[?1049l"];
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = HEADER.replace("80", "6").replace("24", "4");
        for _ in 0..100 {
            let (a, b) = (random.u8(2..9), random.u8(2..9));
            let (kind, data) = match random.u8(..10) {
                0 => ("r", format!("{a}x{b}")),
                1..4 => {
                    ("o", format!("\x1b[{a};{b}{}", random.choice("HrLMPX@JKST".chars().collect::<Vec<_>>()).unwrap()))
                }
                _ => ("o", random.choice(pieces).unwrap().into()),
            };
            file += &format!("{}\n", serde_json::json!([0, kind, data]));
        }
        let cast = Cast::parse(file.as_bytes()).unwrap();
        let mut player = Player::new(cast.size);
        cast.events.iter().for_each(|(_, event)| player.feed(event));
        assert!(player.dump().text.lines().count() <= 8, "seed {seed}");
    }
}
