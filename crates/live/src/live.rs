use std::sync::{Arc, Mutex, Once, OnceLock};

use mimetic_core::{Error, ErrorKind, Result};
use mimetic_engine::{Actor, Config, Solver};
use mimetic_export::{ExportOptions, Exporter, Names, Puppeteer};
use mimetic_rigging::Stock;
use mimetic_shoot::{SUPPLIERS, built_in_head, load_actor, load_atlas, standing_in};
use mimetic_solve::Registry;
use mimetic_track::Spotter;

use crate::event::Listener;
use crate::output::Output;
use crate::record::Recorder;
use crate::reel::Reel;
use crate::seating::Seating;
use crate::shift::{Desk, Shifts};
use crate::slot::Slot;
use crate::source::{Input, Sink};
use crate::{Board, Event, Moment, Request, Sketch, locked};

/// Unreal drops a packet with a longer name.
const MOST_SUBJECT_BYTES: usize = 200;
/// Seconds of footage that may wait to be recorded, and so be lost to a kill.
const UNRECORDED: f64 = 0.5;
/// While they pile up, only one of so many is solved.
const SOLVED_ANYWAY: usize = 5;
const BEHIND: &str = "Recording cannot keep up, so the take will have gaps. Use smaller pictures, or fewer a second.";

/// A lone camera follows half of the points, and no fewer than these. It loses little by that.
const FEWEST_POINTS: usize = 400;

/// All that a run needs but its pictures.
pub struct Live {
    pub actor: Actor,
    pub exporter: Exporter,
    pub board: Board,
    pub request: Request,
    input: Input,
    config: Config,
    stock: Option<(Stock, Sketch)>,
}

impl Live {
    /// Refuses what cannot work. No camera is opened yet.
    pub fn new(request: Request, registry: &Registry, sketch: Sketch) -> Result<Self> {
        if !(1..=MOST_SUBJECT_BYTES).contains(&request.subject.len()) || request.subject.contains(char::is_control) {
            let remedy = format!("give a name of 1 to {MOST_SUBJECT_BYTES} letters");
            return Err(Error::new("that is no subject's name").at("--subject").remedy(remedy));
        }
        request.record.as_deref().map_or(Ok(()), Recorder::check)?;
        let input = Input::named(&request)?;
        let (setup, mut config) = (&input.take.setup, input.take.setup.load_config(registry)?);
        if input.has_one_view() {
            config.tracking.points = (config.tracking.points / 2).max(FEWEST_POINTS);
        }
        let (actor, stock) = match &setup.rig {
            Some(rig) => (load_actor(rig, setup.atlas.as_deref(), setup.millimetres)?, None),
            None => {
                let atlas = load_atlas(setup.atlas.as_deref())?;
                let stock = built_in_head(&atlas)?;
                (standing_in(&stock, atlas), Some((stock, sketch)))
            }
        };
        let exporter =
            Exporter::new(ExportOptions { names: Names::Arkit, atlas: setup.atlas.clone(), ..request.drive.clone() })?;
        Ok(Self { actor, exporter, board: Board::default(), request, input, config, stock })
    }

    /// Until a file ends, or the [`Board`] is told to stop. A camera or a stream is waited for whenever it is away.
    pub fn run(&self, listener: Listener) -> Result<()> {
        let Self { actor, board, request, input, .. } = self;
        let (solver, opened) =
            rayon::join(|| Solver::new(actor, &self.config, SUPPLIERS), || input.open(request, listener));
        let (solver, (stage, source)) = (solver?, opened?);
        let names = (stage.name.as_str(), stage.setup.actor.as_deref());
        let mut puppeteer = Puppeteer::new(&self.exporter, &actor.rig, names, source.span(&stage))?;
        board.framing.get_or_init(|| puppeteer.framing.take());
        actor.warnings.iter().chain(&stage.warnings).for_each(|text| listener(Event::Warning(text.clone())));
        puppeteer.notes.drain(..).for_each(|text| listener(Event::Note(format!("note: {text}"))));

        let (slot, clock) = (&Slot::new(request.every_frame), &OnceLock::new());
        let spotters = stage.mirrored.iter().map(|is_mirrored| Spotter::new(stage.face, *is_mirrored)).collect();
        // Frames that wait for it leave it every core.
        let threads = rayon::current_num_threads().div_ceil(if request.every_frame { 1 } else { 2 });
        let aside = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let stock = self.stock.as_ref().map(|(stock, sketch)| (stock, *sketch));
        let shifts = Shifts {
            seating: Seating { solver: &solver, stage: &stage, stock, marks: OnceLock::new() },
            desk: Mutex::new(Desk::new(Output::new(request, actor, puppeteer, board), spotters)),
            aside: aside.map_err(|error| Error::new(error).of_kind(ErrorKind::Tool))?,
            fault: OnceLock::new(),
            slot,
            board,
            clock,
            listener,
        };
        let reel = &Reel::new((UNRECORDED * stage.rate.fps()) as usize + 1);
        let recorder = request.record.as_deref().map(|folder| Recorder { folder, stage: &stage, board, listener });
        recorder.as_ref().map_or(Ok(()), Recorder::begin)?;
        std::thread::scope(|scope| {
            let recording = scope.spawn(move || recorder.map_or(Ok(()), |recorder| recorder.record(reel, clock)));
            let working = scope.spawn(|| shifts.run());
            let (behind, named) = (Once::new(), stage.neutral_frame);
            let give = |moment: Moment| {
                if board.is_stopping() {
                    return false;
                }
                let moment = Arc::new(moment);
                if named == Some(moment.frame) && moment.is_cue == (moment.frame == 0) {
                    *locked(&board.named_neutral) = Some(moment.clone());
                }
                if request.record.is_some() && !moment.is_cue && reel.add(&moment, request.every_frame) {
                    behind.call_once(|| listener(Event::Warning(BEHIND.to_owned())));
                }
                // Footage cannot be shot again, so the solver gives way to the recorder.
                let gives_way =
                    !request.every_frame && reel.is_filling() && !moment.frame.is_multiple_of(SOLVED_ANYWAY);
                moment.is_stale || gives_way || slot.put(moment)
            };
            // Ctrl+C ends the decoders too, which is no fault of the source's.
            let listener = &|event: Event| _ = (!board.is_stopping()).then(|| listener(event));
            let played = source.play(&stage, Sink { give: &give, slot, clock, listener });
            let played = if board.is_stopping() { Ok(()) } else { played };
            reel.close();
            slot.close();
            _ = working.join();
            let recorded = recording.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            shifts.fault.get().cloned().map_or(played.and(recorded), Err)
        })
    }
}
