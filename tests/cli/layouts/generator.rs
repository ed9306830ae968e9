//! Random layouts, with every kind of template. Zellij rejects some of them.

use fastrand::Rng;

pub struct Generator {
    rng: Rng,
    pane_templates: Vec<String>,
    tab_templates: Vec<String>,
    /// Tells the panes apart.
    count: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), pane_templates: Vec::new(), tab_templates: Vec::new(), count: 0 }
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn maybe(&mut self, odds: u8, text: &str) -> String {
        if self.one_in(odds) { text.into() } else { String::new() }
    }

    fn direction(&mut self) -> &'static str {
        ["", "", "", " split_direction=\"vertical\"", " split_direction=\"Vertical\""][self.rng.usize(..5)]
    }

    fn leaf(&mut self) -> String {
        self.count += 1;
        let number = self.count;
        match self.rng.u8(..9) {
            0 => "pane\n".into(),
            1 => format!("pane command=\"job{number}\" {{ args \"a \\\"b\\\"\" r#\"c\\d\"#; }}\n"),
            2 => format!("pane {{ name \"p{number}\"; size \"30%\"; cwd \"sub\"; }}\n"),
            3 => format!("pane name=\"p{number}\" size=5 focus=true\n"),
            4 => format!("pane name=\"p{number}\" contents_file=\"notes.txt\"\n"),
            5 | 6 if !self.pane_templates.is_empty() => format!("{} name=\"p{number}\"\n", self.pane_template()),
            _ => format!("pane name=\"p{number}\" // a comment\n"),
        }
    }

    fn pane_template(&mut self) -> String {
        self.rng.choice(&self.pane_templates).unwrap().clone()
    }

    /// With `has_slot`, one of them is or holds `children`.
    fn panes(&mut self, depth: u8, has_slot: bool) -> String {
        let count = self.rng.usize(1..=3);
        let slot = has_slot.then(|| self.rng.usize(..count));
        let pane = |index| match self.rng.u8(..8) {
            0..=4 if slot == Some(index) => "children\n".into(),
            _ if slot == Some(index) => self.split(depth.saturating_sub(1), true),
            0 | 1 if depth > 0 => self.split(depth - 1, false),
            2 if depth > 0 => "pane stacked=true { pane; pane expanded=true; }\n".into(),
            3 if depth > 0 && self.pane_templates.len() > 1 => {
                format!("frame {{\n{}}}\n", self.panes(depth - 1, false))
            }
            _ => self.leaf(),
        };
        (0..count).map(pane).collect()
    }

    fn split(&mut self, depth: u8, has_slot: bool) -> String {
        let size = self.maybe(4, " size=\"60%\"");
        format!("pane{}{size} {{\n{}}}\n", self.direction(), self.panes(depth, has_slot))
    }

    fn bar(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => "pane size=1 borderless=true { plugin location=\"tab-bar\" { format \"{x}\"; }; }\n".into(),
            1 if !self.pane_templates.is_empty() => "bar\n".into(),
            _ => String::new(),
        }
    }

    fn body(&mut self, has_slot: bool) -> String {
        let floating = self.maybe(5, "floating_panes { pane name=\"float\"; }\n");
        let (top, bottom) = (self.bar(), self.bar());
        match self.rng.u8(..12) {
            0 => format!("{top}{floating}"),
            1 => format!("{floating}{top}{}{bottom}", self.panes(2, has_slot)),
            _ => format!("{top}{}{bottom}{floating}", self.panes(2, has_slot)),
        }
    }

    fn template(&mut self, head: &str) -> String {
        let has_slot = !self.one_in(5);
        format!("{head}{} {{\n{}}}\n", self.direction(), self.body(has_slot))
    }

    fn tab_head(&mut self) -> String {
        let named = self.rng.choice(&self.tab_templates).cloned();
        let head = named.filter(|_| self.rng.bool()).unwrap_or("tab".into());
        format!("{head}{}", self.direction())
    }

    fn tab(&mut self, number: usize) -> String {
        let extra = [self.maybe(4, " cwd=\"/srv\""), self.maybe(5, " hide_floating_panes=true")].concat();
        let body = if self.one_in(3) { String::new() } else { format!(" {{\n{}}}", self.body(false)) };
        format!("{} name=\"t{number}\"{extra}{body}\n", self.tab_head())
    }

    fn swap(&mut self) -> String {
        let limit = ["", " max_panes=4", " min_panes=5", " exact_panes=3"][self.rng.usize(..4)];
        let panes = match self.pane_templates.len() > 1 && self.rng.bool() {
            true => "frame { children; }\n".into(),
            false => self.split(1, true),
        };
        format!("swap_tiled_layout {{\n{}{limit} {{\n{}{panes}}}\n}}\n", self.tab_head(), self.bar())
    }

    /// A layout, and its file of swap layouts.
    pub fn files(mut self) -> (String, String) {
        let (mut parts, mut swaps) = (Vec::new(), String::new());
        if self.rng.bool() {
            parts.push("pane_template name=\"bar\" size=2 { plugin location=\"status-bar\"; }\n".into());
            self.pane_templates.push("bar".into());
            parts.push(format!("pane_template name=\"frame\"{} {{\n{}}}\n", self.direction(), self.panes(1, true)));
            self.pane_templates.push("frame".into());
            swaps = self.maybe(3, "pane_template name=\"bar\" size=1 { plugin location=\"compact-bar\"; }\n");
        }
        for number in 0..self.rng.u8(..3) {
            parts.push(self.template(&format!("tab_template name=\"kind{number}\"")));
            self.tab_templates.push(format!("kind{number}"));
        }
        if self.rng.bool() {
            parts.push(self.template("default_tab_template"));
        }
        if self.one_in(4) {
            parts.push(format!("new_tab_template{} {{\n{}}}\n", self.direction(), self.body(false)));
        }
        let has_swaps = self.rng.bool();
        if has_swaps {
            parts.push(self.swap());
            swaps += &self.swap();
        }
        let mut head = if has_swaps { String::new() } else { self.maybe(2, " cwd=\"/home\"") };
        match self.rng.u8(..6) {
            0 => head += self.direction(),
            1 | 2 => {
                head += self.direction();
                parts.push(self.body(false));
            }
            _ => parts.extend((0..self.rng.usize(1..=3)).map(|number| self.tab(number))),
        }
        (format!("layout{head} {{\n{}}}\n", parts.concat()), swaps)
    }
}
