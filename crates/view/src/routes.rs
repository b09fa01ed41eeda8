//! What each address gives. No address is a file's.

use bytemuck::cast_slice;
use mimetic_core::{Error, IoContext, Result};
use mimetic_export::{Viewfinder, footage_of};
use mimetic_store::Stamps;
use serde_json::json;

use crate::cache::{Cache, locked};
use crate::changes::Changes;
use crate::describe;
use crate::desk::{Desk, Opened, Viewer};
use crate::faces::{Colouring, Spread};
use crate::http::{Request, Response, not_found};
use crate::page;
use crate::reel::Reel;

/// The least and the most pixels along a side of the footage.
const PICTURE_SIDE: [usize; 2] = [64, 1400];
const MOST_SOUND_SECONDS: f64 = 30.0;

pub struct App<'a> {
    desk: Desk<'a>,
    changes: Changes,
    reels: Cache<Reel>,
    spreads: Cache<Spread>,
}

impl<'a> App<'a> {
    /// Refuses a character, edits or poses that cannot be read.
    pub fn new(viewer: Viewer<'a>) -> Result<Self> {
        let desk = Desk::new(viewer)?;
        let first = desk.takes()?.1.iter().find_map(|entry| desk.open(&entry.name, None).ok());
        first.map(|opened| desk.exporter(&opened)).transpose()?;
        Ok(Self { desk, changes: Changes::default(), reels: Cache::new(2), spreads: Cache::new(2) })
    }

    pub fn route(&self, request: &Request) -> Result<Response> {
        let Self { desk, changes, .. } = self;
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/api/change") => {
                let asked = serde_json::from_slice(&request.body)
                    .map_err(|error| Error::new(format!("that is no change: {error}")))?;
                changes.make(desk, asked).map(|said| Response::json(&said))
            }
            ("GET", "/api/session") => {
                let (key, takes) = desk.takes()?;
                let opened = request.optional::<String>("take")?.and_then(|take| desk.open(&take, None).ok());
                Ok(Response::json(&json!({
                    "name": describe::name_of(&desk.folder), "key": key, "takes": takes.iter().map(describe::entry).collect::<Vec<_>>(),
                    "revision": opened.map(|opened| desk.revision(&opened)), "undo": changes.last(), "progress": *locked(&changes.progress),
                })))
            }
            ("GET", path) => match path.strip_prefix("/api/") {
                Some(part) => self.of_take(
                    part,
                    &*desk.open(&request.get::<String>("take")?, request.optional("version")?)?,
                    request,
                ),
                None => page::file(path),
            },
            _ => Err(not_found()),
        }
    }

    fn of_take(&self, part: &str, opened: &Opened, request: &Request) -> Result<Response> {
        let (desk, solved, frame) =
            (&self.desk, &opened.gauge.solved, opened.own(request.optional("frame")?.unwrap_or(0)));
        let is_character = request.optional::<String>("of")?.as_deref() == Some("character");
        let model = || match is_character {
            true => desk.preview(opened, frame).and_then(|(exporter, preview)| desk.character(&exporter, &preview)),
            false => desk.actor(opened),
        };
        let said = |value| Ok(Response::json(&value));
        match part {
            "take" => said(desk.take(opened)?),
            "notes" => said(desk.notes(opened, frame)?),
            "errors" => said(json!(opened.gauge.errors(solved.tracking().range())?)),
            "comparison" => said(describe::comparison([
                solved,
                &desk.open(&opened.name, Some(request.get("other")?))?.gauge.solved,
            ])?),
            "movers" if is_character => said(desk.controls_at(opened, request.get("vertex")?)?),
            "movers" => said(desk.muscles_at(opened, request.get("vertex")?)),
            "curves" => {
                // A fault in the edits is told by the notes.
                let edited = desk.exporter(opened).and_then(|(_, exporter)| exporter.edited(&opened.performance));
                let curves = edited.as_ref().unwrap_or(&opened.performance.activations.curves);
                let values: Vec<f32> =
                    curves.iter().flat_map(|curve| &curve.values).map(|value| *value as f32).collect();
                Ok(Response::packet(
                    &json!(curves.iter().map(|curve| &curve.name).collect::<Vec<_>>()),
                    &[cast_slice(&values)],
                ))
            }
            "mesh" => Ok(model()?.mesh()),
            "texture" => model()?.picture(request.get("group")?).ok_or_else(not_found),
            "face" if is_character => {
                let moved =
                    request.optional::<String>("moved")?.map(|text| serde_json::from_str(&text).map_err(Error::new));
                desk.characters_face(opened, frame, &moved.transpose()?.unwrap_or_default())
            }
            "face" => {
                let muscle = request.optional::<String>("muscle")?;
                let colouring = match request.optional::<String>("colour")?.as_deref() {
                    Some("error") => Colouring::Error,
                    Some("pull") => {
                        Colouring::Pull(solved.muscle_names().iter().position(|name| Some(*name) == muscle.as_deref()))
                    }
                    _ => Colouring::Plain,
                };
                desk.actors_face(opened, frame, colouring, &self.spreads)
            }
            "picture" => self.picture(opened, frame, request),
            "sound" => self.sound(opened, request.get("from")?, request.get("seconds")?),
            _ => Err(not_found()),
        }
    }

    fn reel(&self, Opened { name, gauge, .. }: &Opened) -> Result<std::sync::Arc<Reel>> {
        let (solved, tracking) = (&gauge.solved, gauge.solved.tracking());
        let key = format!(
            "{name} {} {:?} {}",
            solved.manifest.inputs.get(Stamps::FOOTAGE),
            tracking.starts,
            tracking.guidance.is_some()
        );
        self.reels.get(key, || footage_of(solved, self.desk.viewer.footage).map(Reel::new))
    }

    /// Red, green, blue and alpha, which cost less to send on loopback than to compress.
    fn picture(&self, opened: &Opened, frame: usize, request: &Request) -> Result<Response> {
        let (Opened { gauge, anatomy, grid, .. }, tracking) = (opened, opened.gauge.solved.tracking());
        let view = Some(request.get("camera")?).filter(|view| *view < tracking.cameras.len()).ok_or_else(not_found)?;
        let side = |key: &str| request.get::<usize>(key).map(|pixels| pixels.clamp(PICTURE_SIDE[0], PICTURE_SIDE[1]));
        let viewfinder = Viewfinder {
            gauge,
            anatomy,
            view,
            size: [side("width")?, side("height")?],
            grid: request.get::<bool>("grid")?.then_some(grid),
        };
        let planes = self.reel(opened)?.planes(&gauge.solved, view, tracking.clock.first + frame)?;
        let canvas = viewfinder.draw(frame, &planes).map(|[red, green, blue]| [red, green, blue, 255]);
        let header = json!({ "width": canvas.width, "height": canvas.height, "is_dropped": planes.is_empty() });
        Ok(Response::packet(&header, &[canvas.pixels.as_flattened()]))
    }

    /// Nothing, if it has none.
    fn sound(&self, opened: &Opened, from: u32, seconds: u32) -> Result<Response> {
        let (reel, (_, exporter)) = (self.reel(opened).ok(), self.desk.exporter(opened)?);
        let seconds = f64::from(from)..f64::from(from) + f64::from(seconds).clamp(1.0, MOST_SOUND_SECONDS);
        let Some(sound) = exporter.sound(&opened.gauge.solved, reel.as_ref().map(|reel| &reel.footage), seconds) else {
            return Ok(Response::new("audio/wav", []));
        };
        let folder = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let file = folder.path().join("sound.wav");
        sound.write_wave(&file, 0.0)?;
        Ok(Response::new("audio/wav", std::fs::read(&file).reading(&file)?))
    }
}
