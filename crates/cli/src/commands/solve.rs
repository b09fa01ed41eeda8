use std::time::Instant;

use mimetic_core::Error;
use mimetic_pipeline::{Actor, Config, Progress, Session, Solver, find_takes, write_index};
use mimetic_solve::Registry;

use crate::arguments::Solve;
use crate::console::{note, progress_bar, show_table};
use crate::failure::{Failure, Outcome};

pub fn run(arguments: &Solve, registry: &Registry) -> Outcome {
    let config = Config::load(arguments.config.as_deref(), &arguments.sets, registry).map_err(Failure::Usage)?;
    let Session { jobs, strays } = find_takes(&arguments.inputs, &arguments.output).map_err(Failure::Usage)?;
    let actor = Actor::load(&arguments.rig, arguments.atlas.as_deref(), arguments.units).map_err(Failure::Usage)?;
    let solver = Solver::new(&actor, &config).map_err(Failure::Usage)?;

    strays.iter().for_each(|folder| {
        note(format_args!("warning: {} holds video but no take.toml, so it is not solved", folder.display()))
    });
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for (index, job) in jobs.iter().enumerate() {
        let (label, started) = (format!("[{}/{}] {}", index + 1, jobs.len(), job.name), Instant::now());
        let bar = progress_bar(&label, 1);
        let outcome = solver.solve(job, &|Progress { stage, done, frames }| {
            bar.set_message(stage);
            bar.set_length(frames as u64);
            bar.set_position(done as u64);
        });
        drop(bar);
        let mut row = vec![job.name.clone()];
        match outcome {
            Ok(summary) => {
                note(format_args!("{label}: {}", job.result.display()));
                summary.warnings.iter().for_each(|warning| note(format_args!("  warning: {warning}")));
                row.push(summary.frames.to_string());
                row.extend(summary.fit_error.map(|error| format!("{error:.3}")));
                row.push(format!("{:.1}", summary.frames as f64 / started.elapsed().as_secs_f64()));
                let source = if summary.reused_points { " from stored points" } else { "" };
                row.push(format!("solved{source}{}", if summary.warnings.is_empty() { "" } else { ", with warnings" }));
            }
            Err(error) => {
                note(format_args!("{label}: error: {error}"));
                row.extend(["-"; 4].map(str::to_owned));
                row.push(format!("failed: {}", error.to_string().lines().next().unwrap_or_default()));
                failures.push((job.name.clone(), error.to_string()));
            }
        }
        rows.push(row);
    }
    show_table(&["take", "frames", "fit error mm", "worst frame mm", "frames/s", "status"], rows);
    let failed = failures.len();
    match write_index(&arguments.output, &jobs, failures) {
        Ok(Some(page)) if jobs.len() > 1 => note(format_args!("Worst takes first: {}", page.display())),
        Ok(_) => {}
        // The takes are solved all the same.
        Err(error) => note(format_args!("warning: {error}")),
    }
    match failed {
        0 => Ok(()),
        _ => Err(Failure::Take(Error::new(format!("{failed} of {} takes failed", jobs.len())))),
    }
}
