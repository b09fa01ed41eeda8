use std::sync::Arc;
use std::time::Duration;

use mimetic_api::Registry;
use mimetic_api::tools::{Device, ExportOptions, Live, LiveEvent, LiveRequest, Monitor, Overrides, sketch};

use crate::commands::view::announce;
use crate::console::{note, show};
use crate::drive_arguments::Drive;
use crate::failure::{Failure, Outcome};
use crate::live_arguments::Streaming;

const TALLY_EVERY: Duration = Duration::from_secs(60);
/// The status that a shell gives a program that Ctrl+C has ended.
const INTERRUPTED: i32 = 130;

fn list() -> mimetic_api::Result<()> {
    let cameras = Device::all()?;
    cameras.iter().enumerate().for_each(|(number, camera)| show(format_args!("camera:{number}  {}", camera.name)));
    if cameras.is_empty() {
        show("No camera was found.");
    }
    Ok(())
}

fn request(arguments: &Streaming, registry: &Registry) -> LiveRequest {
    let own = arguments.clone();
    let drive = Drive {
        character: own.character,
        match_by: own.match_by,
        map: own.map,
        edits: own.edits,
        poses: own.poses,
        ..Drive::default()
    };
    LiveRequest {
        inputs: own.inputs,
        calibration: own.calibration,
        size: own.size,
        rate: own.fps,
        overrides: Overrides {
            rig: own.rig,
            atlas: own.atlas,
            config: own.config,
            sets: own.sets,
            is_mirrored: own.mirrored,
            face: own.face.map(usize::from),
            ..Overrides::default()
        },
        drive: drive.export(registry).over(ExportOptions::default()),
        destinations: own.send,
        subject: own.subject,
        record: own.record,
        every_frame: own.every_frame,
    }
}

/// Its threads wait for what may never come, and end with the program.
fn beside(live: &Arc<Live>, work: impl FnOnce(&Live) + Send + 'static) {
    let live = live.clone();
    std::thread::spawn(move || work(&live));
}

/// A shell stops such a job as soon as it reads the terminal.
fn is_in_background() -> bool {
    #[cfg(unix)]
    return rustix::termios::tcgetpgrp(std::io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp());
    #[cfg(not(unix))]
    false
}

/// It ends the program at once if nothing has been sent, or if it is pressed again.
fn stop_on_ctrl_c(live: &Arc<Live>) {
    let live = live.clone();
    // A program that has this command within it may have a handler of its own.
    _ = ctrlc::set_handler(move || match live.board.is_stopping() || live.board.tally().sent == 0 {
        true => std::process::exit(INTERRUPTED),
        false => live.board.stop(),
    });
}

pub fn run(arguments: &Streaming, registry: &Registry) -> Outcome {
    if arguments.list {
        return list().map_err(Failure::Usage);
    }
    let live = Arc::new(Live::new(request(arguments, registry), registry, sketch).map_err(Failure::Usage)?);
    if arguments.view {
        let monitor = Monitor::new(arguments.port.unwrap_or(0)).map_err(Failure::Usage)?;
        announce(&monitor.address, arguments.no_browser);
        beside(&live, |live| monitor.serve(live));
    }
    stop_on_ctrl_c(&live);
    note("Enter takes the present face as neutral. Ctrl+C stops.");
    if !is_in_background() {
        beside(&live, |live| std::io::stdin().lines().map_while(Result::ok).for_each(|_| live.board.take_neutral()));
    }
    beside(&live, |live| {
        loop {
            std::thread::sleep(TALLY_EVERY);
            note(live.board.tally());
        }
    });
    let outcome = live.run(&|event| match event {
        LiveEvent::Note(text) => note(text),
        LiveEvent::Warning(text) => note(format_args!("warning: {text}")),
        LiveEvent::Solved(_) => {}
    });
    match live.board.tally() {
        tally if tally.sent == 0 => outcome.map_err(Failure::Usage),
        tally => {
            show(tally);
            outcome.map_err(Failure::Take)
        }
    }
}
