//! From a solved frame to its packets.

use std::sync::Arc;

use mimetic_core::{Clock, FrameState, Result, Vec3d};
use mimetic_engine::Actor;
use mimetic_export::Puppeteer;
use mimetic_formats::streaming::Sent;
use nalgebra::UnitQuaternion;

use crate::easing::Easing;
use crate::event::Listener;
use crate::receiver::{Protocol, Receiver};
use crate::{Board, Moment, Request, Shown, locked};

pub struct Output<'a> {
    pub easing: Easing,
    puppeteer: Puppeteer<'a>,
    receivers: Vec<Receiver<'a>>,
    actor: &'a Actor,
    subject: &'a str,
    /// The same for every run with this subject, or Unreal would take it for another phone.
    device: String,
    board: &'a Board,
}

impl<'a> Output<'a> {
    pub fn new(request: &'a Request, actor: &'a Actor, puppeteer: Puppeteer<'a>, board: &'a Board) -> Self {
        let mut device = format!("{:032X}", xxhash_rust::xxh3::xxh3_128(request.subject.as_bytes()));
        [20, 16, 12, 8].into_iter().for_each(|at| device.insert(at, '-'));
        let receivers = request.destinations.iter().map(Receiver::new).collect();
        Self { easing: Easing::default(), puppeteer, receivers, actor, subject: &request.subject, device, board }
    }

    /// Leaves the face's activations as they were sent.
    pub fn send(
        &mut self,
        moment: Arc<Moment>,
        clock: Clock,
        face: Option<&mut FrameState>,
        listener: Listener,
    ) -> Result<()> {
        let (muscles, seconds) = (self.actor.rig.muscles().len(), moment.frame as f64 / clock.rate.fps());
        let values = |face: &FrameState| {
            let turn = self.actor.anatomy.axes.map(|axis| axis.cast().dot(&Vec3d::from_column_slice(&face.slip[..3])));
            [&face.activations[..], &turn].concat()
        };
        let (activations, turn) = self.easing.show(seconds, face.as_deref().map(values), muscles + 3).split_at(muscles);
        let activations: Vec<f64> = activations.iter().map(|value| value.clamp(0.0, 1.0)).collect();
        let (played, head) =
            (self.puppeteer.play(moment.frame, &activations)?, UnitQuaternion::new(Vec3d::from_column_slice(turn)));
        let timecode = clock.timecode(moment.frame);
        let clock = Clock::new(clock.rate, timecode);
        let sent = Sent { subject: self.subject, clock, arkit: &played.arkit, controls: &played.controls, head };
        for receiver in &mut self.receivers {
            let packets = match receiver.destination.protocol {
                Protocol::LiveLink => vec![sent.live_link(&self.device)],
                Protocol::Vmc => sent.vmc(seconds),
            };
            receiver.send(&packets).map(listener);
        }
        let has_face = face.map(|face| face.activations = activations).is_some();
        locked(&self.board.tally).add(moment.frame, moment.arrived.elapsed(), has_face);
        *locked(&self.board.shown) = Some(Shown { moment, timecode, has_face, played, head }.into());
        Ok(())
    }
}
