//! Colours and emphasis, as `ESC [ … m` sets them.

use std::fmt;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Colour {
    #[default]
    Default,
    /// By its code as a foreground.
    Named(u8),
    Indexed(u8),
    Rgb([u8; 3]),
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Style {
    foreground: Colour,
    background: Colour,
    /// Bit n stands for code n.
    emphasis: u16,
}

impl Style {
    /// What an erased cell keeps.
    pub fn backdrop(self) -> Self {
        Self { background: self.background, ..Self::default() }
    }

    pub fn apply<'a>(&mut self, mut params: impl Iterator<Item = &'a [u16]>) {
        while let Some(param) = params.next() {
            match *param {
                [0] => *self = Self::default(),
                [4, 0] => self.emphasis &= !(1 << 4),
                [4, _] | [21] => self.emphasis |= 1 << 4,
                [6] => self.emphasis |= 1 << 5,
                [code @ 1..=9] => self.emphasis |= 1 << code,
                [22] => self.emphasis &= !(1 << 1 | 1 << 2),
                [code @ 23..=29] => self.emphasis &= !(1 << (code - 20)),
                [code @ (30..=37 | 90..=97)] => self.foreground = Colour::Named(code as u8),
                [code @ (40..=47 | 100..=107)] => self.background = Colour::Named(code as u8 - 10),
                [39] => self.foreground = Colour::Default,
                [49] => self.background = Colour::Default,
                [38, ref parts @ ..] => self.foreground = colour(parts, &mut params).unwrap_or(self.foreground),
                [48, ref parts @ ..] => self.background = colour(parts, &mut params).unwrap_or(self.background),
                [58, ref parts @ ..] => _ = colour(parts, &mut params),
                _ => {}
            }
        }
    }
}

/// Its numbers follow after colons, as `parts`, or else after semicolons.
fn colour<'a>(parts: &[u16], params: &mut impl Iterator<Item = &'a [u16]>) -> Option<Colour> {
    let byte = |number: u16| u8::try_from(number).ok();
    let mut next = || byte(*params.next()?.first()?);
    match *parts {
        [5, index] => byte(index).map(Colour::Indexed),
        [2, red, green, blue] | [2, _, red, green, blue, ..] => {
            Some(Colour::Rgb([byte(red)?, byte(green)?, byte(blue)?]))
        }
        [] => match next()? {
            5 => next().map(Colour::Indexed),
            2 => Some(Colour::Rgb([next()?, next()?, next()?])),
            _ => None,
        },
        _ => None,
    }
}

/// The sequence that sets it, whatever was set before.
impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\x1b[0")?;
        (1..=9).filter(|code| self.emphasis & 1 << code != 0).try_for_each(|code| write!(f, ";{code}"))?;
        for (colour, offset) in [(self.foreground, 0), (self.background, 10)] {
            match colour {
                Colour::Default => {}
                Colour::Named(code) => write!(f, ";{}", code + offset)?,
                Colour::Indexed(index) => write!(f, ";{};5;{index}", 38 + offset)?,
                Colour::Rgb([red, green, blue]) => write!(f, ";{};2;{red};{green};{blue}", 38 + offset)?,
            }
        }
        f.write_str("m")
    }
}
