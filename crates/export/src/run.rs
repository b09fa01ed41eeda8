//! Takes one performance through an exporter, and out through each format's writer.

use mimetic_core::{Curves, Error, Result};
use mimetic_files::Gate;
use mimetic_rig::Rig;
use mimetic_shoot::Cut;

use crate::deliver::{Delivery, Style};
use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::fault::Fault;
use crate::flesh::Stretch;
use crate::job::ExportJob;
use crate::performance::Performance;
use crate::writers::Format;

impl Exporter {
    /// Fails where an export of this performance would, and writes nothing.
    pub fn rehearse(&self, mut performance: Performance, actor: &Rig, formats: &[Format]) -> Result<()> {
        formats.iter().try_for_each(|format| format.check(&self.options))?;
        let filmed = performance.activations.clock;
        let (driven, timing) = self.drive(&mut performance, None, Some(actor)).map_err(Fault::into_error)?;
        formats.iter().try_for_each(|format| format.writer().prepare(self, &performance, &driven))?;
        self.try_flesh(Stretch { take: &performance.name, filmed, timing }, actor)
    }

    /// What the user should know, whatever the format.
    fn notes(&self, performance: &Performance, driven: &Driven, take: &str, cut: Option<&Cut>) -> Vec<String> {
        let mut notes = [performance.warnings.clone(), driven.notes.clone()].concat();
        let solved = performance.solved.as_ref().map(|solved| (solved.tracking().range(), solved.tracking().whole().1));
        if let Some((part, frames)) = solved.filter(|(part, frames)| part.len() < *frames && cut.is_none()) {
            notes.push(format!("only frames {}..{} of {take}'s {frames} are solved", part.start, part.end - 1));
        }
        if self.options.head_pose && performance.head.is_empty() {
            notes.push("it has no head pose to export".to_owned());
        }
        notes
    }

    /// The curves that a file would hold, and what the user should know.
    pub fn retarget(&self, mut performance: Performance, cut: Option<&Cut>) -> Result<(Curves, Vec<String>)> {
        let filmed = performance.activations.clock;
        let (driven, timing) = self.drive(&mut performance, cut, None).map_err(Fault::into_error)?;
        let mut notes = self.notes(&performance, &driven, &performance.name, cut);
        let (performance, driven, origin, gate) = (&performance, &driven, &self.origin, &Gate::default());
        let delivery = Delivery { exporter: self, performance, driven, filmed, timing, origin, gate, wobble: None };
        let curves = delivery.curves(Style::plain("this"), &mut notes)?;
        Ok((delivery.timed(curves), notes))
    }

    /// Gives what the user should know.
    pub(crate) fn export(
        &self,
        mut performance: Performance,
        job: &ExportJob,
        gate: &Gate,
    ) -> Result<Vec<String>, Fault> {
        let motion = self.options.flesh.motion_of(&job.take);
        let filmed = performance.activations.clock;
        let (driven, timing) = self.drive(&mut performance, job.cut.as_ref(), None)?;
        let (performance, driven) = (&performance, &driven);
        let mut formats = job.outputs.iter().map(|(_, format)| format);
        formats.try_for_each(|format| format.writer().prepare(self, performance, driven)).map_err(Fault::Setup)?;
        let origin = self.origin.with_take(performance, (job.input.path(), job.shot()), filmed, timing);
        let origin = &origin.map_err(Fault::Take)?.with_head_motion(motion.as_deref()).map_err(Fault::Setup)?;
        let mut notes = self.notes(performance, driven, &job.take, job.cut.as_ref());
        let mut delivery = Delivery { exporter: self, performance, driven, filmed, timing, origin, gate, wobble: None };
        if self.flesh.is_some() {
            notes.extend(without_flesh(&delivery, job)?);
            delivery.add_flesh(&job.take, &mut notes)?;
        }
        for (path, format) in &job.outputs {
            if self.options.tolerance.is_some() && !format.writer().has_keys() {
                notes.push(format!("{} holds every frame, so --reduce leaves it whole", format.ending()));
            }
            let mut write = || format.writer().write(&delivery, path, &mut notes);
            match format.origin_beside(path) {
                Some(beside) => origin.around(gate, &beside, write),
                None => write(),
            }
            .map_err(Fault::Take)?;
        }
        delivery.write_media(job, &mut notes).map_err(Fault::Take)?;
        Ok(notes)
    }
}

/// A note for each of a job's files that has no mesh to put flesh on. It is a fault if none has one.
fn without_flesh(delivery: &Delivery, job: &ExportJob) -> Result<Vec<String>, Fault> {
    let bare = job.outputs.iter().filter(|(_, format)| !format.writer().holds_mesh(delivery));
    let notes =
        Vec::from_iter(bare.map(|(_, format)| format!("{} holds no mesh, so it has no flesh", format.ending())));
    if notes.len() == job.outputs.len() {
        return Err(Fault::Setup(Error::new("flesh is shapes on a mesh, and this export has no mesh").remedy(
            "write .pc2, .glb, .fbx or .usda of a solved take or with --character, without --animation-only",
        )));
    }
    Ok(notes)
}
