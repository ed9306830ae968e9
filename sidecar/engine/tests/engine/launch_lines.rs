//! Generated command lines, for every manifest. The generator knows what each argument is, and the recipe must agree.

use fastrand::Rng;
use zentry_engine::fact::Process;
use zentry_engine::launch::{Launch, Recipe, Syntax, Takes, fill};
use zentry_engine::manifest::Manifest;

use crate::world::BUILT_IN;

const PROMPTS: [&str; 4] = ["PROMPT", "PROMPT the old tables", "PROMPT --yolo=\"a\"", "@PROMPT.md"];
const RULES: [&str; 8] = [
    "",
    "plain",
    "Read(./secret/**)",
    "Bash(gh auth token:*)",
    "../keys/api key.toml",
    "a,b",
    r#"{"permissions":{"deny":["Read(./token)"]}}"#,
    "https://example.com/password",
];
const SECRETS: [&str; 8] = [
    "ghp_HUSH",
    "https://me:HUSH@example.com",
    "https://example.com/?a=HUSH",
    "provider.authToken=HUSH",
    "ANY=HUSH",
    "Authorization: HUSH",
    r#"{"env":{"a":"HUSH"}}"#,
    r#"{"a":{"b":[{"apiKey":"HUSH"}]},"c":"d"}"#,
];

#[derive(Default)]
struct Line {
    args: Vec<String>,
    /// What must come back, in order, when it holds no secret.
    lasting: Vec<Vec<String>>,
    /// It has something that may be left out, or that bypasses permissions.
    must_ask: bool,
    /// The last flag would take a word that followed it.
    is_open: bool,
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn camel_case(flag: &str) -> String {
    let mut words = flag.trim_start_matches('-').split('-');
    let first = format!("--{}", words.next().unwrap());
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

impl Line {
    fn add_flag(&mut self, random: &mut Rng, launch: &Launch, flag: &String) {
        let (takes, is_yargs) = (launch.takes(flag).unwrap(), launch.syntax == Syntax::Yargs);
        let is_dropped = launch.selectors.contains(flag) || launch.once.contains(flag);
        let is_key = flag.ends_with("api-key") || launch.secrets.contains(flag);
        let has_secret = !is_dropped && takes != Takes::Nothing && (is_key || random.u8(..5) == 0);
        let count = match takes {
            Takes::Nothing => 0,
            Takes::Optional => usize::from(has_secret || random.bool()),
            Takes::One => 1,
            Takes::Several => random.usize(1..4),
        };
        let choices: &[&str] = match () {
            () if is_dropped => &PROMPTS,
            () if is_key => &["HUSH"],
            () if has_secret => &SECRETS,
            () => &RULES,
        };
        let mut values: Vec<String> = (0..count).map(|_| pick(random, choices).to_string()).collect();
        let is_long = flag.starts_with("--");
        let mut name = if is_yargs && is_long && !flag.starts_with("--no-") && random.bool() {
            camel_case(flag)
        } else {
            flag.clone()
        };
        let is_attached = count == 1 && random.bool() && (is_long || flag.len() == 2 && !values[0].is_empty());
        if is_attached {
            name += &format!("{}{}", if is_long || is_yargs { "=" } else { "" }, values.remove(0));
        }
        let words: Vec<String> = [name].into_iter().chain(values).collect();
        self.add_words(random, launch, &words, flag.len() == 2);
        self.is_open = takes == Takes::Optional && count == 0 || takes == Takes::Several && (is_yargs || !is_attached);
        // Its name alone makes it look like a secret.
        let is_doubtful = flag.ends_with("-auth") || launch.unrepeatable.contains(flag);
        self.must_ask |= has_secret || launch.unrepeatable.contains(flag) || launch.bypass.contains(flag);
        if !is_dropped && !has_secret && !is_doubtful {
            self.lasting.push(words);
        }
    }

    /// A short flag may join the short switch before it.
    fn add_words(&mut self, random: &mut Rng, launch: &Launch, words: &[String], is_short: bool) {
        let can_join = |last: &&mut String| {
            let is_flag_too = launch.takes(&format!("{last}{}", &words[0][1..])).is_some();
            is_short && last.len() == 2 && launch.takes(last) == Some(Takes::Nothing) && !is_flag_too && random.bool()
        };
        match self.args.last_mut().filter(can_join) {
            Some(last) => last.push_str(&words[0][1..]),
            None => self.args.push(words[0].clone()),
        }
        self.args.extend_from_slice(&words[1..]);
    }

    fn generate(random: &mut Rng, launch: &Launch) -> Self {
        let Launch { switches, optional, values, lists, selectors, once, unrepeatable, secrets, bypass, .. } = launch;
        let tables = [switches, optional, values, lists, selectors, once, unrepeatable, secrets, bypass];
        let flags: Vec<_> =
            tables.into_iter().flatten().filter(|it| it.starts_with('-') && !it.contains('=')).collect();
        let short: Vec<_> = flags.iter().copied().filter(|flag| flag.len() == 2).collect();
        let mut line = Self::default();
        for _ in 0..random.usize(1..8) {
            match random.u8(..12) {
                0 | 1 if !line.is_open => line.args.push(pick(random, &PROMPTS).to_string()),
                2 => {
                    let unlisted: [&[&str]; 3] = [&["--novel=HUSH"], &["--novel", "PROMPT HUSH"], &["-%HUSH"]];
                    line.args.extend(pick(random, &unlisted).iter().map(|word| word.to_string()));
                    (line.must_ask, line.is_open) = (true, false);
                }
                kind => {
                    let flag = *pick(random, if kind < 6 && !short.is_empty() { &short } else { &flags });
                    line.add_flag(random, launch, flag);
                }
            }
        }
        if random.u8(..4) == 0 {
            line.args.extend(["--".into(), "--PROMPT".into()]);
        }
        line
    }
}

fn check(manifest: &Manifest, launch: &Launch, line: &Line) {
    // A command whose name other programs share is known by its package's path.
    let is_named = manifest.identity.names().any(|name| name == launch.command);
    let package = if is_named { "" } else { &manifest.identity.paths[0].0 };
    let argv = [vec!["node".into(), format!("{package}/bin/{}", launch.command)], line.args.clone()].concat();
    let job = [Process { argv, cwd: Some("/".into()), ..Process::default() }];
    let live = Recipe::read(manifest, &job, |_| false).unwrap_or_else(|| panic!("{:?}", job[0].argv)).recipe;
    let file = serde_json::to_string(&live.without_secrets(launch)).unwrap();
    let stored: Recipe = serde_json::from_str(&file).unwrap();
    let said = format!("{} {:?} gave {file}", manifest.agent, line.args);
    assert!(!file.contains("HUSH") && !file.contains("PROMPT") && !format!("{live:?}").contains("PROMPT"), "{said}");
    for recipe in [&live, &stored] {
        let mut flags = recipe.flags.iter();
        assert!(line.lasting.iter().all(|words| flags.any(|kept| kept == words)), "{said}");
    }
    let asks = !stored.notes.is_empty() || !stored.doubts(launch).is_empty();
    assert!(asks || !line.must_ask && stored.flags == live.flags, "{said}");

    let mut again = Recipe::default();
    again.keep(launch, &stored.command(&fill(&launch.resume, &[("id", "ID")]))[2..]);
    assert_eq!(again.flags, stored.flags, "the command that comes back reads the same: {said}");
}

#[test]
fn no_prompt_or_secret_is_kept_and_no_other_flag_is_lost_unasked() {
    for manifest in BUILT_IN.manifests() {
        let Some(launch) = &manifest.launch else { continue };
        for seed in 0..600 {
            check(manifest, launch, &Line::generate(&mut Rng::with_seed(seed), launch));
        }
    }
}
