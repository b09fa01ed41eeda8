//! Learns a map from two rigs of one head, measures it, and draws it.

use std::path::{Path, PathBuf};

use mimetic_core::{Curve, Error, Result};
use mimetic_export::{Foreign, Input, Performance};
use mimetic_files::Gate;
use mimetic_retarget::{Learned, Match, Options, SameHead, learn};
use mimetic_review::{Canvas, Portrait, side_by_side, stacked, write_label};
use mimetic_rig::{Anatomy, Atlas};
use mimetic_shoot::RigFile;
use mimetic_store::CURVES;

use crate::rigs::save_picture;

const EXAMPLES_PER_MUSCLE: usize = 30;
const UNSEEN_POSES: usize = 300;
const MOST_TEST_FRAMES: usize = 2000;
const PICTURED: usize = 6;
const PANEL: [usize; 2] = [320, 384];

/// How a map does on frames that it was not fitted to.
pub struct Trial {
    pub of: String,
    pub frames: usize,
    /// The mean and the RMS miss over the face and the frames, in millimetres: under the map, with the
    /// controls fitted afresh to each frame, and for a still face.
    pub misses: [[f64; 2]; 3],
}

/// A result's curves, given its folder.
pub fn muscle_table(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(CURVES) } else { path.to_owned() }
}

pub fn learn_same_head(
    rig: &RigFile,
    character: &RigFile,
    atlas: &Atlas,
    options: Options,
    overdrive: f64,
    test: Option<&Path>,
    picture: Option<(&Path, &Gate)>,
) -> Result<(Learned, Vec<Trial>)> {
    let muscles = rig.puppet.rig.muscles();
    let pair =
        SameHead::new(&rig.puppet.rig, &character.puppet, atlas).map_err(|error| error.at(character.path.display()))?;
    let mut sets = vec![("unseen random poses".to_owned(), pair.expressions(UNSEEN_POSES, 1))];
    if let Some(path) = test {
        // Only poses are compared, so any rate will do for a file that states none.
        let foreign = |rate| Performance::open(&Input::Path(path.to_owned()), Foreign { rate, percent: false }, atlas);
        let Performance { muscles: own, activations, .. } = foreign(None).or_else(|_| foreign("60".parse().ok()))?;
        let matched = Match::new(&own, muscles);
        if matched.0.iter().all(Vec::is_empty) {
            return Err(Error::in_file(path, "it has none of the rig's muscles")
                .remedy("give a solved take, or a Live Link Face recording"));
        }
        let curves = matched.apply(&activations.curves, activations.frames, muscles);
        let pose = |frame: usize| curves.iter().map(|curve| curve.values[frame].clamp(0.0, 1.0)).collect();
        let frames = (0..activations.frames).step_by(activations.frames.div_ceil(MOST_TEST_FRAMES));
        sets.push((format!("unseen frames of {}", path.display()), frames.map(pose).collect()));
    }
    // A face at rest must stay at rest, so there is no bias.
    let learned = learn(
        &pair.examples(&pair.expressions((EXAMPLES_PER_MUSCLE * muscles.len()).max(200), 0), overdrive),
        Options { with_bias: false, ..options },
    )?;

    let mut trials = Vec::new();
    for (of, poses) in &sets {
        let measure = |controls: Vec<Curve>| {
            let misses = pair.misses(&pair.playback(controls, poses.len())?, poses);
            let [mean, square] =
                [0, 1].map(|kind| misses.iter().map(|miss| miss[kind]).sum::<f64>() / misses.len() as f64);
            Ok([mean, square.sqrt()])
        };
        let (mapped, fitted) = (pair.mapped(&learned.map, poses, atlas)?, pair.examples(poses, overdrive).controls);
        trials.push(Trial {
            of: of.clone(),
            frames: poses.len(),
            misses: [measure(mapped)?, measure(fitted)?, measure(Vec::new())?],
        });
    }
    if let (Some((path, gate)), Some((_, poses))) = (picture, sets.last()) {
        let playback = pair.playback(pair.mapped(&learned.map, poses, atlas)?, poses.len())?;
        let (misses, motion) =
            (pair.misses(&playback, poses), pair.misses(&pair.playback(Vec::new(), poses.len())?, poses));
        let framing =
            Anatomy { centre: rig.anatomy.centre - pair.shift, size: rig.anatomy.size, ..character.anatomy.clone() };
        let portraits = [
            Portrait::turned(&rig.puppet.rig.mesh, &rig.anatomy, PANEL, 0.0),
            Portrait::turned(&character.puppet.rig.mesh, &framing, PANEL, 0.0),
        ];
        // The biggest pose of each stretch, whether or not it went well.
        let frames: Vec<usize> = (0..poses.len()).collect();
        let column = |stretch: &[usize]| {
            let frame = stretch.iter().copied().max_by(|&a, &b| motion[a][1].total_cmp(&motion[b][1])).unwrap_or(0);
            let mut panels =
                [portraits[0].draw(&rig.puppet.rig.posed(&poses[frame])), portraits[1].draw(&playback.posed(frame))];
            write_label(&mut panels[0], &format!("muscle rig: moves {:.2} mm RMS", motion[frame][1].sqrt()));
            write_label(&mut panels[1], &format!("character: misses by {:.2} mm RMS", misses[frame][1].sqrt()));
            stacked(&panels)
        };
        let columns: Vec<Canvas> = frames.chunks(frames.len().div_ceil(PICTURED)).map(column).collect();
        save_picture(gate, path, || side_by_side(&columns))?;
    }
    Ok((Learned { map: learned.map.with_rests(&character.puppet.scene), ..learned }, trials))
}
