//! VRM Animation: expressions, a gaze and a head, which any avatar can play.

use std::path::Path;

use mimetic_core::{Error, Result};
use mimetic_formats::gltf::{AvatarMotion, Document};
use mimetic_retarget::{gaze_by_atlas, preset_curves};

use super::{Refusal, Writer, refuse_capture_space};
use crate::deliver::Delivery;
use crate::options::{ExportOptions, Names};

pub struct Vrma;

impl Writer for Vrma {
    fn ending(&self) -> &'static str {
        ".vrma"
    }

    fn write(&self, delivery: &Delivery, path: &Path, notes: &mut Vec<String>) -> Result<()> {
        let Delivery { exporter, performance, driven, .. } = delivery;
        let (muscles, curves, frames) =
            (&performance.muscles, &performance.activations.curves, performance.activations.frames);
        let mut expressions = driven.expressions.clone();
        if expressions.is_empty() {
            expressions = preset_curves(muscles, curves, frames);
            notes.extend(
                exporter
                    .character
                    .iter()
                    .map(|_| ".vrma has the usual presets, and none of this character's own controls".to_owned()),
            );
        }
        if expressions.is_empty() {
            return Err(Error::new("no curve stands for any of VRM's expressions")
                .remedy("give curves of the jaw, the lips or the lids"));
        }
        notes.extend(
            driven
                .are_controls_edited
                .then(|| ".vrma holds expressions, so poses and the edits of controls do not reach it".to_owned()),
        );
        expressions.retain(|curve| !exporter.options.skip_still || curve.values.iter().any(|value| *value != 0.0));
        let turns = performance.neck_turns(&exporter.atlas)?.filter(|_| !exporter.options.still_head);
        let ([neck, head], gaze) = (
            turns.unwrap_or_default(),
            driven.gaze.clone().unwrap_or_else(|| gaze_by_atlas(muscles, curves, frames, &exporter.atlas)),
        );
        let motion = AvatarMotion { expressions: delivery.timed(expressions), gaze, neck, head };
        let glb = Document::of_avatar_motion(&motion, delivery.export()).and_then(Document::into_glb);
        let glb = glb.map_err(|error| error.at(path.display()))?;
        delivery.gate.write(path, |out| out.write_all(&glb))
    }

    fn refusal(&self, options: &ExportOptions) -> Option<Refusal> {
        let is_other =
            options.names != Names::Muscles || options.map.is_some() || options.strain || options.correctives;
        let remedy = "leave out --names, --map, --strain and --correctives";
        refuse_capture_space(options)
            .or(is_other.then_some(("holds an avatar's expressions, and no other curves", remedy)))
    }
}
