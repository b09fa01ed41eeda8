use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault that a user can act on: where it is, what it is, and what to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    place: Option<String>,
    cause: String,
    remedy: Option<String>,
}

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { place: None, cause: cause.to_string(), remedy: None }
    }

    pub fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(cause).at(path.display())
    }

    /// Names the place, unless a more exact one is known already.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    pub fn remedy(mut self, remedy: impl fmt::Display) -> Self {
        self.remedy = Some(remedy.to_string());
        self
    }

    /// With `to` in place of `from` in the remedy.
    pub fn reworded(self, from: &str, to: &str) -> Self {
        Self { remedy: self.remedy.map(|remedy| remedy.replace(from, to)), ..self }
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.remedy.as_deref()
    }

    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}", self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "\n  help: {remedy}"))
    }
}

impl std::error::Error for Error {}

/// Gives an I/O error its file and a remedy.
pub trait IoContext<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::in_file(path, "no such file or folder")
                .remedy("check the path; a path inside a file is relative to that file"),
            _ => Error::in_file(path, format!("cannot be read: {error}"))
                .remedy("check that it is a whole file and that you may read it"),
        })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::in_file(path, format!("cannot be written: {error}"))
                .remedy("check the folder's permissions and the free space on its disk")
        })
    }
}
