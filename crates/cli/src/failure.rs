use std::process::ExitCode;

use mimetic_core::Error;

/// Why a command did not finish, which decides its exit status.
pub enum Failure {
    /// Bad flags, rig or configuration: nothing was solved.
    Usage(Error),
    /// A fault within a take or a result.
    Take(Error),
}

pub type Outcome = Result<(), Failure>;

impl Failure {
    pub fn report(self) -> ExitCode {
        let (error, status) = match self {
            Self::Usage(error) => (error, 2),
            Self::Take(error) => (error, 1),
        };
        crate::console::note(format_args!("error: {error}"));
        ExitCode::from(status)
    }
}
