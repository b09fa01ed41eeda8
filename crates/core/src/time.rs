use std::fmt;
use std::str::FromStr;

use num_rational::Ratio;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Frames a second, exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rate(Ratio<u32>);

impl Rate {
    /// Takes 29.97 and its kin to mean the broadcast rates, 30000/1001 and so on.
    pub fn from_fps(fps: f64) -> Result<Self> {
        if !(1.0..=1000.0).contains(&fps) {
            return Err(Error::new(format!("{fps} is not a frame rate")).remedy("give a rate from 1 to 1000"));
        }
        let nominal = fps.round();
        let broadcast = nominal * 1000.0 / 1001.0;
        Ok(Self(if (fps - broadcast).abs() < nominal * 2e-4 {
            Ratio::new(nominal as u32 * 1000, 1001)
        } else {
            Ratio::new((fps * 1000.0).round() as u32, 1000)
        }))
    }

    pub fn fps(self) -> f64 {
        f64::from(*self.0.numer()) / f64::from(*self.0.denom())
    }

    /// So many frames in so many seconds.
    pub fn ratio(self) -> [u32; 2] {
        [*self.0.numer(), *self.0.denom()]
    }

    /// The rate of timecode that counts to `base` and keeps step with this one's.
    pub fn counting_to(self, base: i64) -> Result<Self> {
        Self::from_fps(base as f64 * self.fps() / self.nominal() as f64)
    }

    /// The frames that timecode counts to in a second.
    pub fn nominal(self) -> i64 {
        self.fps().round() as i64
    }

    /// The labels that drop-frame timecode skips in nine minutes of ten.
    fn dropped_labels(self) -> i64 {
        if self.nominal() % 30 == 0 { self.nominal() / 15 } else { 0 }
    }
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
        match (frames.trim().parse::<f64>(), seconds.trim().parse::<f64>()) {
            (Ok(frames), Ok(seconds)) => Self::from_fps(frames / seconds),
            _ => {
                Err(Error::new(format!("`{text}` is not a frame rate")).remedy("write it like 60, 29.97 or 30000/1001"))
            }
        }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A frame's label: `HH:MM:SS:FF`, with `;` for drop-frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timecode {
    fields: [u16; 4],
    drop_frame: bool,
}

impl Timecode {
    /// Hours, minutes, seconds and frames.
    pub fn fields(self) -> [u16; 4] {
        self.fields
    }

    pub fn is_drop_frame(self) -> bool {
        self.drop_frame
    }

    /// The same digits, in the one count or the other.
    pub fn counted(self, drop_frame: bool) -> Self {
        Self { drop_frame, ..self }
    }

    /// The label at another rate that is nearest in hours, minutes and seconds. `base` is what the frames
    /// count to now.
    pub fn at_rate(self, base: f64, rate: Rate) -> Self {
        let drop_frame = self.drop_frame && rate.dropped_labels() > 0 && rate.fps() < rate.nominal() as f64;
        let [hours, minutes, seconds, frames] = self.fields;
        let frames = (f64::from(frames) * rate.nominal() as f64 / base).round() as i64;
        let skipped = if drop_frame && seconds == 0 && minutes % 10 != 0 { rate.dropped_labels() } else { 0 };
        Self { fields: [hours, minutes, seconds, 0], drop_frame }.plus(frames.max(skipped), rate)
    }

    /// Frame periods since midnight.
    pub fn count(self, rate: Rate) -> i64 {
        let [hours, minutes, seconds, frames] = self.fields.map(i64::from);
        let minutes = hours * 60 + minutes;
        let skipped = if self.drop_frame { rate.dropped_labels() * (minutes - minutes / 10) } else { 0 };
        (minutes * 60 + seconds) * rate.nominal() + frames - skipped
    }

    fn day_length(self, rate: Rate) -> i64 {
        Self { fields: [24, 0, 0, 0], ..self }.count(rate)
    }

    pub fn plus(self, periods: i64, rate: Rate) -> Self {
        let mut label = (self.count(rate) + periods).rem_euclid(self.day_length(rate));
        let nominal = rate.nominal();
        if self.drop_frame {
            let dropped = rate.dropped_labels();
            let (minute, ten_minutes) = (nominal * 60 - dropped, nominal * 600 - 9 * dropped);
            let short_minutes = label / ten_minutes * 9 + (label % ten_minutes - dropped).max(0) / minute;
            label += dropped * short_minutes;
        }
        let seconds = label / nominal;
        let fields = [seconds / 3600, seconds / 60 % 60, seconds % 60, label % nominal];
        Self { fields: fields.map(|field| field as u16), ..self }
    }

    /// Frame periods from `other` to this, the short way round midnight.
    pub fn since(self, other: Self, rate: Rate) -> i64 {
        let day = self.day_length(rate);
        (self.count(rate) - other.count(rate) + day / 2).rem_euclid(day) - day / 2
    }
}

impl FromStr for Timecode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fields: Option<Vec<u16>> = text.trim().split([':', ';']).map(|field| field.parse().ok()).collect();
        match fields.as_deref() {
            Some(&[hours @ 0..24, minutes @ 0..60, seconds @ 0..60, frames]) => {
                Ok(Self { fields: [hours, minutes, seconds, frames], drop_frame: text.contains(';') })
            }
            _ => Err(Error::new(format!("`{text}` is not a timecode"))
                .remedy("write HH:MM:SS:FF, with `;` before the frames for drop-frame")),
        }
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [hours, minutes, seconds, frames] = self.fields;
        let separator = if self.drop_frame { ';' } else { ':' };
        write!(f, "{hours:02}:{minutes:02}:{seconds:02}{separator}{frames:02}")
    }
}

macro_rules! stored_as_text {
    ($($kind:ty),*) => {$(
        impl TryFrom<String> for $kind {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }

        impl From<$kind> for String {
            fn from(value: $kind) -> Self {
                value.to_string()
            }
        }
    )*};
}
stored_as_text!(Rate, Timecode);

/// Ties a take's frame numbers to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    pub rate: Rate,
    /// The timecode of frame 0.
    pub start: Timecode,
    /// The number by which users know that frame: more than 0 in a part of a take, or in a shot.
    pub first: usize,
}

impl Clock {
    pub fn new(rate: Rate, start: Timecode) -> Self {
        Self { rate, start, first: 0 }
    }

    /// The clock of a part that begins so many frames in.
    pub fn skip(self, frames: usize) -> Self {
        Self { start: self.timecode(frames), first: self.first + frames, ..self }
    }

    /// The clock of the take that this is a part of.
    pub fn whole(self) -> Self {
        Self::new(self.rate, self.start.plus(-(self.first as i64), self.rate))
    }

    /// Seconds of real time since midnight, as a sound recorder counts them.
    pub fn seconds(&self) -> f64 {
        self.start.count(self.rate) as f64 / self.rate.fps()
    }

    /// A clock at another rate that reads the same hours, minutes and seconds at frame 0, and how many of its
    /// frames its own frame 0 comes after this one's.
    fn counted_at(&self, rate: Rate) -> (Self, f64) {
        let base = self.rate.nominal() as f64;
        let exact = f64::from(self.start.fields[3]) * rate.nominal() as f64 / base;
        (Self::new(rate, self.start.at_rate(base, rate)), exact.round() - exact)
    }

    /// Where a label that counts at `rate` falls, in this clock's frames. It may be between two.
    pub fn place(&self, label: Timecode, rate: Rate) -> Result<f64> {
        let (other, lead) = self.counted_at(rate);
        Ok((other.frame(label)? as f64 + lead) * self.rate.fps() / rate.fps())
    }

    /// The nearest label at `rate`: the inverse of [`Self::place`].
    pub fn label(&self, place: f64, rate: Rate) -> Timecode {
        let (other, lead) = self.counted_at(rate);
        other.start.plus((place * rate.fps() / self.rate.fps() - lead + 1e-6).round() as i64, rate)
    }

    pub fn timecode(&self, frame: usize) -> Timecode {
        self.start.plus(frame as i64, self.rate)
    }

    /// The frame with this label, however its separator was typed. It may be before frame 0.
    pub fn frame(&self, timecode: Timecode) -> Result<i64> {
        let label = Timecode { drop_frame: self.start.drop_frame, ..timecode };
        if label.plus(0, self.rate) != label {
            return Err(Error::new(format!("no frame is labelled {label} at {} frames a second", self.rate))
                .remedy("copy a timecode from curves.csv"));
        }
        Ok(label.since(self.start, self.rate))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn after(start: &str, periods: i64, rate: &str) -> String {
        start.parse::<Timecode>().unwrap().plus(periods, rate.parse().unwrap()).to_string()
    }

    #[test]
    fn drop_frame_skips_labels_except_every_tenth_minute() {
        assert_eq!(after("01:00:59;29", 1, "29.97"), "01:01:00;02");
        assert_eq!(after("01:09:59;29", 1, "29.97"), "01:10:00;00");
        assert_eq!(after("01:00:59;59", 1, "59.94"), "01:01:00;04");
        assert_eq!(after("01:00:59:29", 1, "29.97"), "01:01:00:00");
        assert_eq!(after("23:59:59:24", 2, "25"), "00:00:00:01");
    }

    #[test]
    fn a_typed_label_finds_its_frame_unless_it_is_skipped() {
        let clock = Clock::new("29.97".parse().unwrap(), "01:00:59;28".parse().unwrap());
        let frame = |label: &str| clock.frame(label.parse().unwrap()).ok();
        assert_eq!(["01:01:00:02", "01:01:00;00", "01:01:01;30"].map(frame), [Some(2), None, None]);
    }

    #[test]
    fn a_label_keeps_its_clock_time_at_another_rate() {
        let at = |label: &str, base, rate: &str| {
            label.parse::<Timecode>().unwrap().at_rate(base, rate.parse().unwrap()).to_string()
        };
        assert_eq!(at("10:00:07:30", 60.0, "24"), "10:00:07:12");
        assert_eq!(at("10:00:59:59", 60.0, "24"), "10:01:00:00");
        assert_eq!(at("01:01:00;02", 30.0, "59.94"), "01:01:00;04");
        assert_eq!(at("01:01:00;04", 60.0, "23.976"), "01:01:00:02");
    }

    #[test]
    fn a_film_label_finds_its_place_in_a_broadcast_take() {
        let film: Rate = "23.976".parse().unwrap();
        for (start, label, place) in [
            ("10:00:00:00", "10:00:01:01", 62.5),
            ("10:00:00:07", "10:00:00:03", 0.5),
            ("10:00:00:00", "10:10:00:00", 36_000.0),
            // The four labels that the take skips at the minute are no frames of the film's.
            ("10:00:59;00", "10:01:01:00", 120.0),
            ("23:59:59:30", "00:00:00:12", 60.0),
        ] {
            let clock = Clock::new("59.94".parse().unwrap(), start.parse().unwrap());
            assert!((clock.place(label.parse().unwrap(), film).unwrap() - place).abs() < 1e-6, "{label}");
            assert_eq!(clock.label(place, film).to_string(), label);
        }
    }

    #[test]
    fn broadcast_rates_are_exact() {
        for (typed, exact) in [("23.98", "24000/1001"), ("59.94", "60000/1001"), ("60", "60"), ("12.5", "25/2")] {
            assert_eq!(typed.parse::<Rate>().unwrap().to_string(), exact);
        }
        assert!("0/0".parse::<Rate>().is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn since_undoes_plus(start in 0i64..5_000_000, step in -900_000i64..900_000, rate in "29\\.97|59\\.94") {
            let rate: Rate = rate.parse().unwrap();
            let first = "00:00:00;00".parse::<Timecode>().unwrap().plus(start, rate);
            let second: Timecode = first.plus(step, rate).to_string().parse().unwrap();
            prop_assert_eq!(second.since(first, rate), step);
        }
    }
}
