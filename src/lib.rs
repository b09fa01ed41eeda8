//! Mimetic solves video of a face into muscle curves, and plays them on any character.
//!
//! A [`Solver`] turns a take into a [`Solved`], which holds the curves. An [`Export`] says how those go to an animator.
//! A [`Rig`] can be posed, and solved against [`Points`] of your own. Whatever goes wrong is an [`Error`], with a
//! [kind](ErrorKind) to match on.
//!
//! ```no_run
//! use mimetic::{Export, Solver};
//!
//! let solver = Solver { rig: Some("actor.glb".into()), out: Some("out".into()), ..Solver::default() };
//! let solved = solver.solve("shoot/T001")?;
//! println!("{} frames of {:?}", solved.curves()?.rows.len(), solved.muscles());
//! solved.export("T001.fbx", &Export { character: Some("hero.glb".into()), ..Export::default() })?;
//! # Ok::<(), mimetic::Error>(())
//! ```
//!
//! # A loss of your own
//!
//! Implement [`Loss`], describe it with a [`LossType`], and add that to a [`Registry`]. Put the registry in a
//! [`Config`], or hand it to [`run`]: the result is the whole `mimetic` command, whose configurations can name your
//! loss. [`check_derivatives`] tests it.
//!
//! ```no_run
#![doc = include_str!("../samples/custom_loss.rs")]
//! ```

#![warn(missing_docs)]

pub use mimetic_api::{
    Config, Convergence, Curves, Error, ErrorKind, Export, Exported, Frame, Keys, Loss, LossType, MatchBy, Names,
    OnProgress, Points, Progress, Rate, Registry, Residuals, Result, Rig, Selection, Session, Setup, Solved, Solver,
    Space, Take, Termination, Timecode, TrackedPoint, Variable, Verdict, check_derivatives,
};
pub use mimetic_cli::run;

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
