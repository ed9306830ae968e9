//! Zellij draws a loading screen over a plugin whenever a client attaches. Under load, that can come after the frame
//! that should replace it, and the pane stays blank until it is drawn again.

use zentry_wire::Millis;

/// By this long after a frame, the loading screen has come if it ever will.
const WIPED_WITHIN: Millis = 1000;

#[derive(Debug, Default)]
pub struct Repaint {
    is_requested: bool,
    /// When Zellij last took a frame that the plugin had not asked it to, as it does after loading.
    unrequested: Option<Millis>,
}

impl Repaint {
    pub fn on_render(&mut self, now: Millis) {
        if !std::mem::take(&mut self.is_requested) {
            self.unrequested = Some(now);
        }
    }

    /// Whether to ask Zellij for a render.
    pub fn request(&mut self, now: Millis, has_changed: bool) -> bool {
        let may_be_wiped = self.unrequested.take_if(|at| now.abs_diff(*at) >= WIPED_WITHIN).is_some();
        self.is_requested = has_changed || may_be_wiped;
        self.is_requested
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unchanged_frame_is_drawn_once_more_only_after_a_render_that_zellij_began() {
        let mut repaint = Repaint::default();
        repaint.on_render(0);
        let inputs = [(100, false), (200, true), (1000, false), (2500, false), (3000, true), (9000, false)];
        let drawn = inputs.map(|(now, has_changed)| {
            let is_requested = repaint.request(now, has_changed);
            if is_requested {
                repaint.on_render(now);
            }
            is_requested
        });
        assert_eq!(drawn, [false, true, true, false, true, false]);
    }
}
