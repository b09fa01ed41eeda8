//! Calibration boards, and finding their corners.

mod charuco;
mod chessboard;
mod corner;

use std::str::FromStr;

use calib_targets_aruco::{Dictionary, builtins};
use mimetic_core::{Error, FileSpace, Picture, Result, text};

use crate::Point;

/// Corners by their numbers, each with its pixel.
pub type Sighting = Vec<(usize, Point)>;

/// A search starts in a picture no longer than this.
const SEARCHED: usize = 1400;

#[derive(Debug, Clone)]
struct Markers {
    /// As a share of a square's side.
    side: f64,
    dictionary: Dictionary,
    is_inverted: bool,
}

#[derive(Debug, Clone)]
pub struct Board {
    /// Inner corners, across and down.
    corners: [usize; 2],
    /// In millimetres.
    square: f64,
    markers: Option<Markers>,
}

fn length(typed: &str) -> Result<f64> {
    let (number, unit) = typed.split_at(typed.find(char::is_alphabetic).unwrap_or(typed.len()));
    let unit = FileSpace::UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
    let millimetres =
        number.trim().replace(',', ".").parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit.1);
    millimetres.filter(|length| (0.5..=1000.0).contains(length)).ok_or_else(|| {
        Error::new(format!("`{typed}` is no length on a board")).remedy("give it with its unit, from 0.5mm to 1m")
    })
}

impl FromStr for Board {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let malformed = |cause: &str| {
            Error::new(cause).remedy("write chessboard:9x6:10mm, which counts inner corners, or charuco:4x5:54mm:40.5mm:DICT_4X4_1000[:inverted], which counts squares")
        };
        let lower = typed.to_lowercase();
        let parts: Vec<&str> = lower.split(':').map(str::trim).collect();
        let corners = |counts: &str, less: usize| {
            let counts: Option<Vec<usize>> =
                counts.split(['x', '×']).map(|count| count.trim().parse::<usize>().ok()?.checked_sub(less)).collect();
            let counts = counts.and_then(|counts| <[usize; 2]>::try_from(counts).ok());
            counts
                .filter(|counts| counts.iter().all(|count| (3..=60).contains(count)))
                .ok_or_else(|| malformed("a board has 3 to 60 inner corners each way"))
        };
        match parts[..] {
            ["chessboard", counts, square] => {
                Ok(Self { corners: corners(counts, 0)?, square: length(square)?, markers: None })
            }
            ["charuco", counts, square, marker, name, ref rest @ ..] if matches!(rest, [] | ["inverted"]) => {
                let (corners, square, names) =
                    (corners(counts, 1)?, length(square)?, builtins::BUILTIN_DICTIONARY_NAMES);
                let name =
                    names[text::choose("dictionary", &format!("dict_{}", name.trim_start_matches("dict_")), names)?];
                let (side, dictionary) =
                    (length(marker)? / square, builtins::builtin_dictionary(name).expect("it is listed"));
                if !(0.3..0.95).contains(&side) {
                    return Err(malformed("a marker's side, which comes second, is 30 to 95% of a square's"));
                } else if dictionary.codes().len() < (corners[0] + 1) * (corners[1] + 1) / 2 {
                    return Err(malformed("that dictionary has too few markers for so many squares"));
                }
                Ok(Self { corners, square, markers: Some(Markers { side, dictionary, is_inverted: !rest.is_empty() }) })
            }
            _ => Err(malformed("this is not a board")),
        }
    }
}

impl Board {
    fn corner_count(&self) -> usize {
        self.corners[0] * self.corners[1]
    }

    /// On the board, in millimetres.
    pub(crate) fn place(&self, corner: usize) -> Point {
        Point::new((corner % self.corners[0]) as f64, (corner / self.corners[0]) as f64) * self.square
    }

    pub(crate) fn middle(&self) -> Point {
        self.place(self.corner_count() - 1) / 2.0
    }

    /// The sighting under each numbering that looks the same. Markers leave only one.
    pub(crate) fn readings(&self, sighting: &Sighting) -> Vec<Sighting> {
        let ([across, down], last) = (self.corners, self.corner_count() - 1);
        let quarter = |corner: usize| corner % across * across + across - 1 - corner / across;
        let turns: [&dyn Fn(usize) -> usize; 4] =
            [&|corner| corner, &|corner| last - corner, &quarter, &|corner| last - quarter(corner)];
        let count = if self.markers.is_some() {
            1
        } else if across == down {
            4
        } else {
            2
        };
        turns[..count]
            .iter()
            .map(|turn| sighting.iter().map(|(corner, pixel)| (turn(*corner), *pixel)).collect())
            .collect()
    }

    /// A chessboard must show whole; of a ChArUco board, six corners will do.
    pub fn find(&self, picture: &Picture) -> Option<Sighting> {
        let mut pyramid = vec![picture.level(0)];
        if self.markers.as_ref().is_some_and(|markers| markers.is_inverted) {
            pyramid[0] = pyramid[0].map(|brightness| 1.0 - brightness);
        }
        while let Some(last) = pyramid.last().filter(|last| last.width.min(last.height) >= 320) {
            pyramid.push(last.halved());
        }
        let first = pyramid.iter().position(|image| image.width.max(image.height) <= SEARCHED).unwrap_or(0);
        let levels = (first..pyramid.len()).chain(first.checked_sub(1));
        match &self.markers {
            None => levels.into_iter().find_map(|level| chessboard::find(&pyramid, level, self.corners)),
            Some(markers) => charuco::find(&pyramid, levels, self.corners, markers),
        }
    }
}
