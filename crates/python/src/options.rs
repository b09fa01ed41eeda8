//! Keyword arguments, which are the command's flags with `_` for `-`.

use std::str::FromStr;

use mimetic_api::tools::millimetres;
use mimetic_api::{Config, Error, Export, Selection, Solver};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::Raise;

/// Each is taken out as it is read. `None` is the same as leaving one out.
pub struct Options<'py>(pub Bound<'py, PyDict>);

impl<'py> Options<'py> {
    fn take<T: FromPyObjectOwned<'py>>(&self, key: &str) -> PyResult<Option<T>> {
        let value = self.0.call_method1("pop", (key, None::<bool>))?;
        let extracted = (!value.is_none()).then(|| value.extract::<T>().map_err(Into::<PyErr>::into)).transpose();
        extracted.map_err(|error| Error::new(error.value(value.py())).at(key)).or_raise(value.py())
    }

    fn flag(&self, key: &str) -> PyResult<bool> {
        Ok(self.take(key)?.unwrap_or(false))
    }

    /// From a number or its text.
    fn parsed<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, Error>) -> PyResult<Option<T>> {
        let text = self.take::<Bound<PyAny>>(key)?.map(|value| value.to_string());
        text.map(|text| parse(&text).map_err(|error| error.at(key))).transpose().or_raise(self.0.py())
    }

    fn finish<T>(self, made: T) -> PyResult<T> {
        match self.0.keys().iter().next() {
            Some(key) => Err(PyTypeError::new_err(format!("unexpected keyword argument '{key}'"))),
            None => Ok(made),
        }
    }

    fn selection(&self) -> PyResult<Selection> {
        Ok(Selection {
            frames: self.take("frames")?,
            selects: self.take("selects")?,
            rate: self.parsed("selects_fps", FromStr::from_str)?,
            handles: self.take("handles")?.unwrap_or(0),
        })
    }

    fn config(&self) -> PyResult<Config> {
        let (file, toml, sets) = self.take("config")?.unwrap_or_default();
        Ok(Config { file, toml, sets, ..Config::default() })
    }

    pub fn solver(self) -> PyResult<Solver<'static>> {
        let solver = Solver {
            rig: self.take("rig")?,
            unit_mm: self.parsed("units", millimetres)?,
            atlas: self.take("atlas")?,
            config: self.config()?,
            out: self.take("out")?,
            force: self.flag("force")?,
            mirrored: self.flag("mirrored")?,
            face: self.take("face")?,
            only: self.take("only")?.unwrap_or_default(),
            selection: self.selection()?,
            progress: None,
        };
        self.finish(solver)
    }

    pub fn export(self) -> PyResult<Export<'static>> {
        let export = Export {
            character: self.take("character")?,
            match_by: self.parsed("match", FromStr::from_str)?,
            config: self.config()?,
            still_head: self.flag("still_head")?,
            unit_mm: self.parsed("units", millimetres)?,
            map: self.take("map")?,
            edits: self.take("edits")?,
            poses: self.take("poses")?,
            accept_edits: self.flag("accept_edits")?,
            atlas: self.take("atlas")?,
            session: self.flag("session")?,
            formats: self.take("format")?.unwrap_or_default(),
            names: self.parsed("names", FromStr::from_str)?,
            space: self.parsed("space", FromStr::from_str)?,
            rate: self.parsed("fps", FromStr::from_str)?,
            selection: self.selection()?,
            start_frame: self.take("start_frame")?,
            reduce: self.take("reduce")?,
            keys: self.parsed("keys", FromStr::from_str)?,
            skip_still: self.flag("skip_still")?,
            head_pose: self.flag("head_pose")?,
            correctives: self.flag("correctives")?,
            strain: self.flag("strain")?,
            tracks: self.flag("tracks")?,
            camera: self.take("camera")?,
            landmarks: self.take("landmarks")?,
            animation_only: self.flag("animation_only")?,
            sound: self.flag("sound")?,
            sound_from: self.take("sound_from")?,
            plate: self.flag("plate")?,
            footage: self.take("footage")?,
            flesh: self.take("flesh")?,
            flesh_config: self.take("flesh_config")?,
            head_motion: self.take("head_motion")?,
            head_node: self.take("head_node")?,
            head_offset: self.take("head_offset")?,
            source_rate: self.parsed("source_fps", FromStr::from_str)?,
            percent: self.flag("percent")?,
            force: self.flag("force")?,
            progress: None,
        };
        self.finish(export)
    }
}
