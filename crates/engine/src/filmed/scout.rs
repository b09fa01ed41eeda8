//! Looks through a take with the landmark network, before any frame is tracked.

use std::ops::Range;

use mimetic_core::{Error, Image, Picture, Result, vectorised};
use mimetic_detect::{Face, Networks};
use mimetic_rig::Mark;
use mimetic_track::options::SpotterOptions;
use mimetic_track::{Discord, Glimpse, Marks, Seated, Sitter, Sitting, Skin, Spotter, bind};
use rayon::prelude::*;

use super::brief::unusable;
use super::{Brief, Staged, check_neutral_frame};

/// Frames that are looked at to place a rig, and how many are decoded for that at most.
const GLIMPSES: usize = 60;
const DECODED: usize = 900;
/// A longer take is sampled in stretches of so many frames.
const STRETCH: usize = 60;
/// Of the frames that are looked at, every so many are searched for a face that is larger than the one followed.
const CENSUS_EVERY: usize = 10;

/// All of a take's frames, or if they are more than `most`, stretches spread over them.
pub fn stretches(frames: usize, most: usize) -> Vec<Range<usize>> {
    let (count, length) = if frames <= most { (1, frames) } else { ((most / STRETCH).max(2), STRETCH.min(frames / 2)) };
    let start = |stretch: usize| stretch * (frames - length) / (count - 1).max(1);
    (0..count).map(|stretch| start(stretch)..start(stretch) + length).collect()
}

/// Brightness, as video weighs the colours.
pub fn grey(picture: &Image<[u8; 3]>) -> Picture {
    let mut grey = Image::filled(picture.width, picture.height, 0);
    vectorised(
        #[inline(always)]
        || {
            for (grey, &[r, g, b]) in grey.pixels.iter_mut().zip(&picture.pixels) {
                *grey = ((54 * u16::from(r) + 183 * u16::from(g) + 19 * u16::from(b) + 128) >> 8) as u8;
            }
        },
    );
    Picture::Eight(grey)
}

fn unrest_of(take: &Brief, seated: &Seated) -> Option<String> {
    let (frame, parts) = (take.neutral_frame.filter(|_| !seated.unrest.is_empty())?, seated.unrest.join(" and the "));
    Some(format!(
        "Neutral frame {frame} is not at rest: other frames are far calmer in the {parts}. The true rest was estimated from those instead."
    ))
}

/// Refuses a calibration under which the views' marks make no face.
pub fn check_sitting(
    sitting: &Sitting,
    (skin, marks): (&Skin, &Marks),
    calibration: &str,
    names: &[String],
) -> Result<()> {
    let named = |[a, b]: [usize; 2]| format!("`{}` and `{}`", names[a], names[b]);
    let (cause, remedy) = match sitting.discord(skin, marks) {
        None => return Ok(()),
        Some(Discord::Swapped(pair)) => (
            format!("the cameras are swapped: the face fits {calibration} only with {} exchanged", named(pair)),
            "exchange those two cameras' `media`",
        ),
        Some(Discord::OutOfLine(pair)) => (
            format!(
                "the views {} do not line up under {calibration}, so it is another camera rig's, or a camera has moved far",
                named(pair)
            ),
            "give the calibration of these cameras on this day, or calibrate again; check too that the recordings are of one take, in step and not mirrored",
        ),
        Some(Discord::Sized(size)) => (
            format!("by {calibration} the head is {size:.3} times the rig's size, so their units differ"),
            "give `calibration_units`, and check the size of the board's squares",
        ),
    };
    Err(Error::new(cause).remedy(remedy))
}

/// For each frame, the face and the spotter as it was after it.
type Watched = Vec<(Option<Face>, Spotter)>;

pub struct Scout<'a> {
    pub brief: &'a Brief,
    pub networks: &'a Networks,
}

impl Scout<'_> {
    /// One camera's face in each of these frames, which rise within each stretch. Where a larger face mostly shows
    /// beside it, this gives a spotter of that one too.
    fn watch_with(
        &self,
        mut spotter: Spotter,
        view: usize,
        stretches: &[Vec<usize>],
        options: &SpotterOptions,
    ) -> Result<(Watched, Option<Spotter>)> {
        let (mut seen, mut rivals) = (Vec::new(), Vec::new());
        for frames in stretches {
            let span = frames[0]..frames[frames.len() - 1] + 1;
            for (picture, frame) in self.brief.footage.colours(view, span.clone())?.zip(span) {
                if let (picture, Ok(_)) = (picture?, frames.binary_search(&frame)) {
                    let face =
                        picture.as_ref().and_then(|picture| spotter.spot(self.networks, picture, false, options));
                    let census = picture.filter(|_| seen.len() % CENSUS_EVERY == CENSUS_EVERY / 2);
                    rivals.extend(census.map(|picture| spotter.of_larger(self.networks, &picture, options)));
                    seen.push((face, spotter.clone()));
                }
            }
        }
        let is_usual = 2 * rivals.iter().flatten().count() > rivals.len();
        Ok((seen, rivals.into_iter().flatten().next().filter(|_| is_usual)))
    }

    /// The largest face need not be there from the start.
    fn watch(&self, view: usize, stretches: &[Vec<usize>], options: &SpotterOptions) -> Result<Watched> {
        match self.watch_with(
            Spotter::new(self.brief.face, self.brief.footage.mirrored[view]),
            view,
            stretches,
            options,
        )? {
            (_, Some(larger)) => Ok(self.watch_with(larger, view, stretches, options)?.0),
            (seen, None) => Ok(seen),
        }
    }

    /// About `count` frames of these stretches, and any neutral frame.
    fn glimpses(&self, stretches: &[Range<usize>], count: usize, options: &SpotterOptions) -> Result<Vec<Glimpse>> {
        let (Brief { footage, neutral_frame, .. }, all) = (self.brief, stretches.iter().map(Range::len).sum::<usize>());
        let mut wanted: Vec<Vec<usize>> =
            stretches.iter().map(|stretch| stretch.clone().step_by(all.div_ceil(count)).collect()).collect();
        if let Some(frame) = *neutral_frame {
            match stretches.iter().position(|stretch| stretch.contains(&frame)) {
                Some(at) => wanted[at].push(frame),
                None => wanted.push(vec![frame]),
            }
        }
        for frames in &mut wanted {
            frames.sort_unstable();
            frames.dedup();
        }
        wanted.sort();
        let views: Vec<Vec<_>> = (0..footage.cameras.len())
            .into_par_iter()
            .map(|view| self.watch(view, &wanted, options))
            .collect::<Result<_>>()?;
        let glimpse = |(at, &frame): (usize, &usize)| {
            let (faces, spotters) = views.iter().map(|seen| seen[at].clone()).unzip();
            Glimpse { frame, faces, spotters, is_neutral: Some(frame) == *neutral_frame }
        };
        let glimpses = wanted.iter().flatten().enumerate().map(glimpse);
        Ok(glimpses.filter(|glimpse| glimpse.faces.iter().any(Option::is_some)).collect())
    }

    /// About `count` frames that show the face, unless none does.
    pub fn sitting(&self, skin: &Skin, count: usize) -> Result<Option<Sitting>> {
        let options = &skin.options.guided.spotter;
        let Brief { footage, neutral_frame, file, .. } = self.brief;
        check_neutral_frame(file, *neutral_frame, footage.frames)?;
        let mut glimpses = self.glimpses(&stretches(footage.frames, DECODED), count, options)?;
        if glimpses.len() < count.min(footage.frames) / 4 && footage.frames > count {
            // The face is seldom there, so the whole take is searched, a few times a second.
            let often = (4.0 * footage.frames as f64 / footage.clock.rate.fps()) as usize;
            glimpses = self.glimpses(&stretches(footage.frames, usize::MAX), often.max(count), options)?;
            let step = glimpses.len().div_ceil(count).max(1);
            glimpses = (0..)
                .zip(glimpses)
                .filter(|(at, seen)| at % step == 0 || seen.is_neutral)
                .map(|(_, seen)| seen)
                .collect();
        }
        match neutral_frame.filter(|_| glimpses.iter().all(|glimpse| !glimpse.is_neutral)) {
            _ if glimpses.is_empty() => Ok(None),
            Some(frame) => Err(unusable(file, format!("no face was found in neutral frame {frame}"))),
            None => {
                Ok(Some(Sitting { cameras: footage.cameras.clone(), is_calibrated: footage.is_calibrated, glimpses }))
            }
        }
    }

    pub fn check(&self, sitting: &Sitting, skin: &Skin, marks: &Marks) -> Result<()> {
        let Brief { file, calibration, footage, .. } = self.brief;
        check_sitting(sitting, (skin, marks), calibration, &footage.names).map_err(|error| error.at(file.display()))
    }

    /// Fails unless some of `count` frames show a face that suits the calibration. The rig need not be the actor's.
    pub fn glance(&self, skin: &Skin, count: usize) -> Result<()> {
        let sitting = self.sitting(skin, count)?.ok_or_else(|| self.brief.no_face("the take"))?;
        let marks =
            bind(skin, self.networks, None).map(|marks| Marks::new(skin.rig, skin.anatomy, marks, skin.options));
        marks.map_or(Ok(()), |marks| self.check(&sitting, skin, &marks))
    }

    fn seat(&self, skin: &Skin, marks: Vec<Mark>, has_zero: bool) -> Result<Option<(Sitting, Seated)>> {
        let Some(sitting) = self.sitting(skin, GLIMPSES)? else { return Ok(None) };
        let (Skin { rig, anatomy, .. }, marks) = (skin, &Marks::new(skin.rig, skin.anatomy, marks, skin.options));
        self.check(&sitting, skin, marks)?;
        let seated = Sitter { rig, anatomy, marks, modes: &[], keeps_zero: has_zero, options: skin.options }
            .settle(&[&sitting])
            .1
            .remove(0);
        Ok(Some((sitting, seated)))
    }

    /// None if the network sees no face in the footage, or none on the rig.
    pub(super) fn stage(&self, skin: &Skin) -> Result<Option<Staged>> {
        let stated = &skin.rig.reading.marks;
        let own = if stated.is_empty() { bind(skin, self.networks, None) } else { Some(stated.clone()) };
        let Some(mut marks) = own else { return Ok(None) };
        let (mut lender, mut unrest) = (None, None);
        if let Some(brief) = self.brief.neutral_take.as_deref().filter(|_| stated.is_empty()) {
            let (_, seated) =
                Scout { brief, ..*self }.seat(skin, marks, false)?.ok_or_else(|| brief.no_face("the take"))?;
            unrest = unrest_of(brief, &seated).map(|warning| format!("In {}: {warning}", brief.name));
            (marks, lender) = (seated.marks.all, Some(brief.name.clone()));
        }
        let seated = self.seat(skin, marks, lender.is_some() || !stated.is_empty())?;
        Ok(seated.map(|(sitting, seated)| {
            let unrest = if lender.is_some() { unrest } else { unrest_of(self.brief, &seated) };
            Staged { sitting, seated, lender, unrest }
        }))
    }

    /// Every view's picture of a frame, in colour.
    pub fn colours(&self, frame: usize) -> Result<Vec<Option<Image<[u8; 3]>>>> {
        let footage = &self.brief.footage;
        let picture = |view: usize| footage.colours(view, frame..frame + 1)?.next().unwrap_or(Ok(None));
        (0..footage.cameras.len()).into_par_iter().map(picture).collect()
    }

    /// Those of a glimpse that show the face, in grey.
    pub fn pictures(&self, glimpse: &Glimpse) -> Result<Vec<Option<Picture>>> {
        let shown = self.colours(glimpse.frame)?.into_iter().zip(&glimpse.faces);
        Ok(shown.map(|(picture, face)| face.as_ref().and(picture).as_ref().map(grey)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_reach_both_ends_and_never_overlap() {
        assert_eq!(stretches(900, 900), vec![0..900; 1]);
        for frames in [901, 1008, 36_000] {
            let all = stretches(frames, 900);
            assert_eq!((all[0].start, all[14].end, all.len()), (0, frames, 15));
            assert!(all.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }
}
