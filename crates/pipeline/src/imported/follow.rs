//! Binds imported points to the rig, and carries every frame of them over to it.

use mimetic_core::{Anchor, Error, HeadFrame, MorphMesh, Result, Vec3, median, rigid_fit};
use mimetic_engine::{Memory, Misfit, Part, Provenance, Sink, Tracking, check_neutral_frame};
use mimetic_formats::markers::seen;
use mimetic_track::markers::{Binder, Binding, Bindings, Seen, stand_ins};
use mimetic_track::{Cloud, ScanTracker, Skin, Tracked};
use rayon::prelude::*;

use super::bindings::Held;
use super::{BINDINGS_PICTURE, Imported, Source};
use crate::Actor;
use crate::take::Take;

/// Bindings are refined on so many frames, spread over the take.
const SAMPLED: usize = 120;
/// Frames that are read together, and between checkpoints.
const AT_ONCE: usize = 8;
const SAVE_EVERY: usize = 25 * AT_ONCE;
/// The default losses suit points that the rig follows to about this many millimetres.
const USUAL_RESIDUAL: f64 = 0.25;
const COARSEST: f64 = 5.0;

enum Way<'a> {
    /// With the marker or vertex that each binding is for, unless that is ignored, and how many a frame has.
    Bound(Bindings<'a>, Vec<Option<usize>>, usize),
    Raw(ScanTracker<'a>),
}

pub struct Follower<'a> {
    imported: &'a Imported,
    unit: f64,
    way: Way<'a>,
    head: HeadFrame,
    anchors: Vec<Anchor>,
    provenance: Provenance,
    /// The neutral, in words.
    pub source: String,
    pub misfit: Misfit,
    warnings: Vec<String>,
}

fn scaled(mut mesh: MorphMesh, unit: f64) -> MorphMesh {
    mesh.vertices.iter_mut().for_each(|vertex| *vertex *= unit as f32);
    mesh
}

impl Imported {
    /// The frame that is at rest, or taken to be, in millimetres, and the millimetres in the file's unit.
    fn at_rest(&self, take: &Take) -> Result<(usize, MorphMesh, f64)> {
        check_neutral_frame(&take.file, take.neutral_frame, self.frames)?;
        let frame = take.neutral_frame.unwrap_or_else(|| self.first_full_frame());
        let missing = || {
            Error::in_file(&self.path, format!("neutral frame {frame} has no file"))
                .remedy("count `neutral_frame` from 0, at the first file")
        };
        let mut mesh = self.raw(frame)?.ok_or_else(missing)?;
        self.fill_gaps(frame, &mut mesh.vertices);
        let unit = self.unit(&mesh);
        Ok((frame, scaled(mesh, unit), unit))
    }

    /// These of a frame's `count` markers or vertices, in millimetres.
    fn seen(&self, frame: usize, chosen: &[Option<usize>], count: usize, unit: f64) -> Result<Option<Seen>> {
        let Some(mesh) = self.raw(frame)? else { return Ok(None) };
        if let (Source::Sequence(sequence), true) = (&self.source, mesh.vertices.len() != count) {
            let cause = format!("it has {} vertices, and the neutral has {count}", mesh.vertices.len());
            return Err(Error::in_file(sequence.file(frame).unwrap_or(&self.path), cause)
                .remedy("export it again; for raw scans, give the take `registered = false`"));
        }
        Ok(Some(chosen.iter().map(|at| Some(seen(mesh.vertices[(*at)?])? * unit as f32)).collect()))
    }

    /// Whether a sequence's vertices keep their identity. Clouds of one size need not.
    fn is_registered(&self, neutral: &MorphMesh, rig: &MorphMesh) -> Result<bool> {
        let is_alike = |mesh: MorphMesh| mesh.vertices.len() == neutral.vertices.len();
        let ends = [self.raw(0)?, self.raw(self.frames / 2)?, self.raw(self.frames - 1)?];
        Ok((!neutral.triangles.is_empty() || neutral.vertices.len() == rig.vertices.len())
            && ends.into_iter().flatten().all(is_alike))
    }
}

/// The RMS distance of the markers from where they first were, once each frame is laid rigidly on that one.
fn motion(frames: impl Iterator<Item = Seen>) -> f64 {
    let (mut first, mut sum, mut count) = (None::<Seen>, 0.0, 0);
    for frame in frames {
        let first = first.get_or_insert_with(|| frame.clone());
        let pairs = || frame.iter().zip(&*first).filter_map(|(now, then)| now.zip(*then));
        let (pose, _) = rigid_fit(pairs());
        sum += pairs()
            .map(|(now, then)| f64::from((pose.rotation * now + pose.translation.vector - then).norm_squared()))
            .sum::<f64>();
        count += pairs().count();
    }
    (sum / count.max(1) as f64).sqrt()
}

impl<'a> Follower<'a> {
    pub fn new(take: &Take, imported: &'a Imported, skin: &'a Skin<'a>, actor: &Actor) -> Result<Self> {
        let (frame, own, unit) = imported.at_rest(take)?;
        let (mut neutral, mut source, mut warnings) =
            (own.clone(), format!("neutral frame {frame}"), imported.warnings.clone());
        if let Some(other) = take.neutral_source()? {
            let theirs = Imported::open(&other)?
                .filter(|theirs| theirs.names().is_empty() == imported.names().is_empty())
                .ok_or_else(|| {
                    Error::in_file(&take.file, "its `neutral_take` was captured in another way")
                        .remedy("name a take of the same kind, or none with neutral_take = \"\"")
                })?;
            let (frame, mesh, _) = theirs.at_rest(&other)?;
            let place = |name: &String| {
                theirs
                    .names()
                    .iter()
                    .position(|other| other.eq_ignore_ascii_case(name))
                    .map_or(Vec3::repeat(f32::NAN), |at| mesh.vertices[at])
            };
            let vertices: Vec<Vec3> = imported.names().iter().map(place).collect();
            neutral = if vertices.is_empty() { mesh } else { MorphMesh { vertices, ..mesh } };
            source = format!("neutral frame {frame} of {}", other.name());
        } else if take.neutral_frame.is_none() {
            source = format!("frame {frame}");
            warnings.push(format!("The take has no `neutral_frame`, so frame {frame} was taken to be at rest."));
        }
        let no_face = || {
            Error::in_file(
                &imported.path,
                format!("no face that fits the rig was found in {source}, read in units of {unit} mm"),
            )
            .remedy("check `points_units` and `neutral_frame`, and that the rig is this actor's")
        };
        let (names, muscles, mut misfit) = (imported.names(), skin.rig.muscles().len(), Misfit::default());
        let is_raw = names.is_empty()
            && !take.is_registered.map_or_else(|| imported.is_registered(&neutral, &skin.rig.mesh), Ok)?;
        if is_raw {
            let tracker = ScanTracker::new(skin, &Cloud::of(&neutral)).ok_or_else(no_face)?;
            misfit.millimetres = tracker.misfit();
            let (head, provenance) =
                (tracker.head(), Provenance { coarseness: 1.0, scale: 1.0, ..Provenance::default() });
            return Ok(Self {
                imported,
                unit,
                way: Way::Raw(tracker),
                head,
                anchors: skin.anchors.clone(),
                provenance,
                source,
                misfit,
                warnings,
            });
        }

        let (chosen, held, start): (Vec<Option<usize>>, _, _) = if names.is_empty() {
            let (vertices, pose) = stand_ins(skin, &neutral).ok_or_else(no_face)?;
            let (chosen, bindings) = vertices.into_iter().map(|(vertex, binding)| (Some(vertex), binding)).unzip();
            (chosen, Held { bindings, ..Held::default() }, Some(pose))
        } else {
            let held = Held::read(take.setup.bindings.as_deref(), names, actor)?;
            ((0..names.len()).map(|at| Some(at).filter(|at| !held.ignored.contains(at))).collect(), held, None)
        };
        warnings.extend(held.warning.clone());
        let count = neutral.vertices.len();
        let read = |frame: usize| imported.seen(frame, &chosen, count, unit);
        let frames: Vec<usize> = (0..imported.frames).step_by(imported.frames.div_ceil(SAMPLED)).collect();
        let frames: Vec<Seen> = frames
            .into_par_iter()
            .map(read)
            .collect::<Vec<_>>()
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?;
        let at_rest: Seen =
            chosen.iter().map(|at| Some(neutral.vertices[(*at)?]).filter(|point| point.norm().is_finite())).collect();
        let bindings = Binder::new(skin)?
            .bind(&at_rest, &frames, &held.bindings, held.scale, start)
            .map_err(|error| error.at(imported.path.display()))?;
        let head = bindings.head(&at_rest).ok_or_else(no_face)?;
        if let Some((file, (marker, distance))) =
            take.setup.bindings.as_ref().filter(|_| !names.is_empty()).zip(bindings.misplaced())
        {
            return Err(Error::in_file(
                file,
                format!("`{}` is placed {distance:.0} mm from where it is seen", names[marker]),
            )
            .remedy("correct its place, or remove it to have it bound afresh"));
        }
        warnings.extend(bindings.is_guessed.then(|| format!("The markers cover only a part of the face, so they may be bound to the wrong part. Look at {BINDINGS_PICTURE}, and place four of them in a `bindings` file.")));
        warnings.extend((2 * bindings.idle.len() > muscles).then(|| {
            format!("The markers do not show {} of the {muscles} muscles, which stay at rest.", bindings.idle.len())
        }));

        let named = |is_wanted: &dyn Fn(usize) -> bool| {
            (0..names.len()).filter(|&at| is_wanted(at)).map(|at| names[at].clone()).collect::<Vec<_>>()
        };
        let strays = named(&|at| bindings.markers[at].is_none() && chosen[at].is_some());
        warnings.extend(
            (!strays.is_empty()).then(|| {
                format!("These markers are unseen or not on the face, and are left out: {}.", strays.join(", "))
            }),
        );
        let bound: Vec<Option<usize>> =
            chosen.iter().zip(&bindings.markers).map(|(at, binding)| binding.and(*at)).collect();
        let moving = (imported.first_full_frame()..imported.frames)
            .filter(|_| !names.is_empty())
            .filter_map(|frame| imported.seen(frame, &bound, count, unit).ok()?);
        let offset = |(name, binding): (&String, &Option<Binding>)| Some((name.clone(), binding.as_ref()?.offset));
        let provenance = Provenance {
            coarseness: (median(bindings.residuals(&frames)).unwrap_or(0.0) / USUAL_RESIDUAL).clamp(1.0, COARSEST),
            scale: bindings.scale,
            markers: names.iter().zip(&bindings.markers).filter_map(offset).collect(),
            ignored: named(&|at| bound[at].is_none()),
            idle: bindings.idle.clone(),
            motion: motion(moving) / bindings.scale,
        };
        let anchors = bindings.markers.iter().flatten().map(|binding| binding.anchor).collect();
        Ok(Self {
            imported,
            unit,
            way: Way::Bound(bindings, chosen, count),
            head,
            anchors,
            provenance,
            source,
            misfit,
            warnings,
        })
    }
}

impl mimetic_engine::Source for Follower<'_> {
    fn tracking(&self) -> Tracking {
        Tracking {
            misfit: self.misfit,
            imported: Some(self.provenance.clone()),
            reference: self.source.clone(),
            warnings: self.warnings.clone(),
            ..Tracking::new((self.imported.clock, self.imported.frames), self.head, self.anchors.clone())
        }
    }

    fn frames_between_saves(&self) -> usize {
        SAVE_EVERY
    }

    fn track(&self, Part { frames, memory }: Part, sink: Sink) -> Result<()> {
        let mut last = if let Some(Memory::Points(state)) = memory { Some(state) } else { None };
        for first in frames.clone().step_by(AT_ONCE) {
            let read = |frame: usize| match &self.way {
                Way::Bound(_, chosen, count) => Ok((self.imported.seen(frame, chosen, *count, self.unit)?, None)),
                Way::Raw(_) => Ok((None, self.imported.raw(frame)?.map(|mesh| Cloud::of(&scaled(mesh, self.unit))))),
            };
            let batch: Vec<Result<_>> = (first..frames.end.min(first + AT_ONCE)).into_par_iter().map(read).collect();
            for (frame, read) in (first..).zip(batch) {
                let (seen, cloud) = read?;
                let tracked: Tracked = match &self.way {
                    Way::Bound(bindings, ..) => bindings.track(&self.head, seen.as_ref(), last.as_ref()),
                    Way::Raw(tracker) => tracker.track(frame, cloud.as_ref(), last.as_ref()),
                };
                let mut state = tracked.state.clone();
                // As it is stored.
                state.values_mut().for_each(|value| *value = f64::from(*value as f32));
                sink(tracked, Memory::Points(last.insert(state).clone()))?;
            }
        }
        Ok(())
    }
}
