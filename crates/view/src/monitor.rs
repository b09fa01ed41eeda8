//! The page that shows a live run.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, OnceLock};

use mimetic_core::{Error, ErrorKind, Image, Result, Vec3};
use mimetic_export::played;
use mimetic_live::{Live, Shot, Shown};
use mimetic_rig::Puppet;
use serde_json::{Value, json};

use crate::cache::locked;
use crate::http::{self, Request, Response, not_found};
use crate::model::Model;
use crate::page;

/// The footage is thinned until it has at most so many pixels along a side.
const PICTURE_SIDE: usize = 640;

pub struct Monitor {
    pub address: String,
    listener: TcpListener,
    /// The actor's and the character's.
    models: [OnceLock<Model>; 2],
    /// The frame that the page was last told of, which all its panes then show.
    told: Mutex<Option<Arc<Shown>>>,
}

fn picture(shot: &Shot) -> Response {
    let grey = || shot.grey(false).level(0).map(|level| [(255.0 * level) as u8; 3]);
    let whole: &Image<[u8; 3]> = &shot.colour().cloned().unwrap_or_else(grey);
    let step = whole.width.max(whole.height).div_ceil(PICTURE_SIDE);
    let small = Image::from_fn(whole.width / step, whole.height / step, |x, y| {
        let [red, green, blue] = whole.at(step * x, step * y);
        [red, green, blue, u8::MAX]
    });
    Response::packet(&json!({ "width": small.width, "height": small.height }), &[small.pixels.as_flattened()])
}

impl Monitor {
    /// With a `port` of 0, any free one is taken.
    pub fn new(port: u16) -> Result<Self> {
        let (address, listener) = http::listen(port)?;
        Ok(Self { address, listener, models: Default::default(), told: Mutex::default() })
    }

    /// Until the program ends.
    pub fn serve(self, live: &Live) {
        http::serve(&self.listener, &|request| self.route(live, request));
    }

    fn model(&self, Live { actor, exporter, board, .. }: &Live, is_character: bool) -> Result<&Model> {
        if !is_character {
            return Ok(self.models[0].get_or_init(|| match &actor.likeness {
                Some((scene, document)) => Model::new(scene, document.as_ref(), &actor.anatomy),
                None => Model::new(&Puppet::of(actor.rig.clone()).scene, None, &actor.anatomy),
            }));
        }
        let (file, framing) = exporter.character.as_ref().zip(board.framing.get()).ok_or_else(not_found)?;
        let anatomy = framing.as_ref().unwrap_or(&file.anatomy);
        Ok(self.models[1].get_or_init(|| Model::new(&file.puppet.scene, file.original.as_ref(), anatomy)))
    }

    fn face(&self, live: &Live, shown: &Shown, is_character: bool) -> Result<Response> {
        let vertices: Vec<Vec3> = match live.exporter.puppet().filter(|_| is_character) {
            Some(puppet) => played(puppet, &shown.played.controls, 1)?.posed(0),
            None => live.actor.rig.posed(&Vec::from_iter(shown.played.muscles.iter().map(|curve| curve.values[0]))),
        };
        let model = self.model(live, is_character)?;
        Ok(model.posed(&model.turned(vertices, shown.head.cast()), &[], &json!({})))
    }

    fn route(&self, live: &Live, request: &Request) -> Result<Response> {
        let is_character = request.optional::<String>("of")?.as_deref() == Some("character");
        let shown = || {
            locked(&self.told).clone().ok_or_else(|| Error::new("no frame has come yet").of_kind(ErrorKind::NotFound))
        };
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/api/neutral") => {
                live.board.take_neutral();
                Ok(Response::json(&json!({})))
            }
            ("GET", "/api/now") => {
                let (shown, tally) = (live.board.shown(), live.board.tally());
                locked(&self.told).clone_from(&shown);
                let frame = shown.as_deref().map(|Shown { moment, timecode, has_face, played, .. }| {
                    json!({
                        "timecode": timecode.to_string(), "has_face": has_face, "camera": moment.shots.iter().position(Option::is_some),
                        "curves": played.arkit.iter().map(|curve| json!([curve.name, curve.values[0]])).collect::<Value>(),
                    })
                });
                Ok(Response::json(&json!({
                    "subject": live.request.subject, "has_character": live.exporter.character.is_some(), "frame": frame,
                    "sent": tally.sent, "dropped": tally.dropped, "delay": tally.delay(0.95),
                })))
            }
            ("GET", "/api/mesh") => Ok(self.model(live, is_character)?.mesh()),
            ("GET", "/api/texture") => {
                self.model(live, is_character)?.picture(request.get("group")?).ok_or_else(not_found)
            }
            ("GET", "/api/face") => self.face(live, &*shown()?, is_character),
            ("GET", "/api/picture") => shown()?.moment.shots.iter().flatten().next().map(picture).ok_or_else(not_found),
            ("GET", path) => page::file(if path == "/" { "/live.html" } else { path }),
            _ => Err(not_found()),
        }
    }
}
