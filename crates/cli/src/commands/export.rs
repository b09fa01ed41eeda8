use mimetic_api::tools::{ExportPlan, Fault, Ran, failed_takes};
use mimetic_api::{Config, Error, Keys, MatchBy, Names, Registry, Space};
use serde_json::json;

use crate::arguments::{self, Export};
use crate::console::{Voice, described, note, progress_bar};
use crate::drive_arguments::{self, Drive};
use crate::failure::{Failure, Outcome};

impl Drive {
    pub fn export(&self, registry: &Registry) -> mimetic_api::Export<'static> {
        mimetic_api::Export {
            character: self.character.clone(),
            match_by: self.match_by.map(|by| match by {
                drive_arguments::MatchBy::Performance => MatchBy::Performance,
                drive_arguments::MatchBy::Names => MatchBy::Names,
            }),
            config: Config {
                file: self.config.clone(),
                toml: None,
                sets: self.sets.clone(),
                registry: registry.clone(),
            },
            still_head: self.still_head,
            unit_mm: self.units,
            map: self.map.clone(),
            edits: self.edits.clone(),
            poses: self.poses.clone(),
            accept_edits: self.accept_edits,
            atlas: self.atlas.clone(),
            session: self.session,
            ..Default::default()
        }
    }
}

fn options(arguments: &Export, registry: &Registry) -> mimetic_api::Export<'static> {
    mimetic_api::Export {
        formats: arguments.format.iter().map(|format| format.ending().to_owned()).collect(),
        names: arguments.names.map(|names| match names {
            arguments::Names::Muscles => Names::Muscles,
            arguments::Names::Source => Names::Source,
            arguments::Names::Arkit => Names::Arkit,
            arguments::Names::Metahuman => Names::Metahuman,
        }),
        space: arguments.space.map(|space| match space {
            arguments::Space::Head => Space::Head,
            arguments::Space::Capture => Space::Capture,
        }),
        rate: arguments.fps,
        selection: arguments.select.selection(),
        start_frame: arguments.select.start_frame,
        reduce: arguments.reduce,
        keys: arguments.keys.map(|keys| match keys {
            arguments::Keys::Spline => Keys::Spline,
            arguments::Keys::Linear => Keys::Linear,
        }),
        skip_still: arguments.skip_still,
        head_pose: arguments.head_pose,
        correctives: arguments.correctives,
        strain: arguments.strain,
        tracks: arguments.tracks,
        camera: arguments.camera.clone(),
        landmarks: arguments.landmarks.clone(),
        animation_only: arguments.animation_only,
        sound: arguments.sound,
        sound_from: arguments.sound_from.clone(),
        plate: arguments.plate,
        footage: arguments.footage.clone(),
        flesh: arguments.fleshing.flesh.clone(),
        flesh_config: arguments.fleshing.flesh_config.clone(),
        head_motion: arguments.fleshing.head_motion.clone(),
        head_node: arguments.fleshing.head_node.clone(),
        head_offset: arguments.fleshing.head_offset,
        source_rate: arguments.source_fps,
        percent: arguments.percent,
        force: arguments.force,
        ..arguments.drive.export(registry)
    }
}

pub fn run(arguments: &Export, registry: &Registry) -> Outcome {
    let (voice, takes) = (arguments.voice, mimetic_api::Export::find(&arguments.inputs).map_err(Failure::Take)?);
    let plan =
        options(arguments, registry).plan(&takes, &arguments.inputs, &arguments.output).map_err(Failure::Usage)?;
    let (ExportPlan { exporters, jobs, failures, findings, .. }, mut names) = (&plan, plan.names.clone());

    let (bar, count, mut said) = (progress_bar("exporting", jobs.len()), jobs.len() + failures.len(), Vec::new());
    let mut faults: Vec<(&str, Fault)> =
        failures.iter().map(|(name, error)| (name.as_str(), Fault::Take(error.clone()))).collect();
    for job in jobs {
        let (name, Ran { notes: outcome, stale, aliases }) = (job.shot().unwrap_or(&job.take), plan.run(job));
        names.extend(aliases);
        bar.suspend(|| match outcome {
            Ok(notes) => {
                job.files().for_each(|path| voice.show(path.display()));
                let files: Vec<_> = job.files().map(|path| path.to_string_lossy()).collect();
                let fields = json!({
                    "take": job.take, "shot": job.shot(), "status": "exported", "files": files, "notes": notes,
                    "warnings": stale.as_slice(),
                });
                voice.event("take", fields);
                // Two hundred takes need not repeat one list of muscles.
                for (kind, text) in
                    notes.into_iter().map(|text| ("note", text)).chain(stale.map(|text| ("warning", text)))
                {
                    if !said.contains(&text) {
                        note(format_args!("{name}: {kind}: {text}"));
                        said.push(text);
                    }
                }
            }
            Err(fault) => faults.push((name, fault)),
        });
        bar.inc(1);
    }
    drop(bar);
    exporters.idle_edits(&names).iter().for_each(note);
    arguments.inputs.iter().flat_map(|input| failed_takes(input)).for_each(|text| voice.warn(text));
    voice.tell(findings);
    let failed = faults.len();
    let outcome = conclude(faults, count, voice);
    voice.event("done", json!({ "takes": count, "failed": failed }));
    outcome.and(super::solve::tally(0, count, findings.errors.len()))
}

/// Reports each take's fault. It is the user's set-up that is wrong if it suited no take.
pub fn conclude(mut faults: Vec<(&str, Fault)>, takes: usize, voice: Voice) -> Outcome {
    let is_setup = faults.len() == takes && faults.iter().all(|(_, fault)| matches!(fault, Fault::Setup(_)));
    let error = match (faults.len(), takes) {
        (0, _) => return Ok(()),
        (_, 1) => {
            let (name, fault) = faults.remove(0);
            let error = fault.into_error();
            voice.event("take", json!({ "take": name, "status": "failed", "error": described(&error) }));
            error
        }
        (failed, _) => {
            faults.into_iter().for_each(|(name, fault)| voice.take_failed(name, &fault.into_error()));
            Error::new(format!("{failed} of {takes} takes failed"))
        }
    };
    Err(if is_setup { Failure::Usage(error) } else { Failure::Take(error) })
}
