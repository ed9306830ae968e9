//! The two chimes: square waves, as an old console would play them.

use std::time::Duration;

use rodio::buffer::SamplesBuffer;
use rodio::source::{Function, SignalGenerator};
use rodio::{ChannelCount, SampleRate, Source};
use strum::IntoStaticStr;

const RATE: SampleRate = SampleRate::new(44_100).unwrap();
/// A square wave at full scale is very loud.
const HEADROOM: f32 = 0.3;
/// Keeps each note from starting with a click.
const ATTACK: Duration = Duration::from_millis(4);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Chime {
    /// Rises: B5, then E6
    Done,
    /// Falls: A5, then D5
    Blocked,
}

impl Chime {
    /// Hertz and milliseconds.
    fn notes(self) -> [(f32, u64); 2] {
        match self {
            Self::Done => [(988.0, 100), (1319.0, 200)],
            Self::Blocked => [(880.0, 150), (587.0, 250)],
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn source(self, volume: f32) -> SamplesBuffer {
        let note = |(pitch, length): (f32, u64)| {
            let length = Duration::from_millis(length);
            let tone = SignalGenerator::new(RATE, pitch, Function::Square).take_duration(length);
            tone.fade_in(ATTACK).linear_gain_ramp(length, 1.0, 0.15, true).amplify(volume * HEADROOM)
        };
        SamplesBuffer::new(ChannelCount::MIN, RATE, self.notes().into_iter().flat_map(note).collect::<Vec<_>>())
    }
}
