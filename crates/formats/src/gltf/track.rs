//! One animation, as its channels are gathered.

use mimetic_core::{Clock, Result};
use serde_json::{Value, json};

use super::Document;
use super::document::FLOAT;
use crate::Export;

pub struct Tracks {
    clock: Clock,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Tracks {
    pub fn new(clock: Clock) -> Self {
        Self { clock, channels: Vec::new(), samplers: Vec::new() }
    }

    /// `output` is the accessor of the values at `frames`.
    pub fn add(
        &mut self,
        document: &mut Document,
        (node, path): (usize, &str),
        frames: &[usize],
        output: usize,
    ) -> Result<()> {
        let time = |&frame: &usize| ((self.clock.first + frame) as f64 / self.clock.rate.fps()) as f32;
        let times: Vec<f32> = frames.iter().map(time).collect();
        let input = document.add(&times, FLOAT, "SCALAR")?;
        let accessor = &mut document.json["accessors"][input];
        (accessor["min"], accessor["max"]) = (json!([times[0]]), json!([times[times.len() - 1]]));
        self.channels.push(json!({"sampler": self.samplers.len(), "target": {"node": node, "path": path}}));
        self.samplers.push(json!({"input": input, "output": output, "interpolation": "LINEAR"}));
        Ok(())
    }

    /// It takes the place of any animation that the document had.
    pub fn finish(self, document: &mut Document, export: Export) {
        let Self { clock, channels, samplers } = self;
        let extras = json!({"rate": clock.rate.to_string(), "start_timecode": clock.start.to_string(), "origin": export.origin_json()});
        let animation = json!({"name": export.name, "channels": channels, "samplers": samplers, "extras": extras});
        document.json["animations"] = if channels.is_empty() { json!([]) } else { json!([animation]) };
    }
}
