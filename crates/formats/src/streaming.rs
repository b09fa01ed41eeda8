//! One frame of a face as datagrams: Live Link Face's, and those of the Virtual Motion Capture protocol.

use mimetic_core::{Clock, Control, Curve, Curves, HEAD_JOINT, Pose, Vec3d, joint_control, joint_values};
use nalgebra::UnitQuaternion;
use rosc::{OscBundle, OscMessage, OscPacket, OscType};

use crate::live_link::{FULL_GAZE, SHAPES, columns};

const LIVE_LINK_VERSION: u8 = 6;
/// Unreal lists these pairs the other way round from the app's CSV.
const EXCHANGED: [[&str; 2]; 2] = [["jawRight", "jawLeft"], ["mouthRight", "mouthLeft"]];
/// A bundle of no more bytes is not split on its way.
const MOST_BUNDLE_BYTES: usize = 1400;
/// Metres from each bone's parent, on an average adult, in Unity's axes. VMC cannot leave a bone where it is.
const BONES: [(&str, [f32; 3]); 3] =
    [("Head", [0.0, 0.07, 0.01]), ("LeftEye", [-0.03, 0.06, 0.07]), ("RightEye", [0.03, 0.06, 0.07])];

pub struct Sent<'a> {
    pub subject: &'a str,
    /// Of which this is the first frame.
    pub clock: Clock,
    /// With a value for each of ARKit's shapes, in the order of [`SHAPES`].
    pub arkit: &'a [Curve],
    /// A character's own controls.
    pub controls: &'a [Curve],
    /// About left, up and forward.
    pub head: UnitQuaternion<f64>,
}

impl Sent<'_> {
    /// `device` tells Unreal one sender from another. Other receivers count on its having 36 letters.
    pub fn live_link(&self, device: &str) -> Vec<u8> {
        let turn = |(at, value): (usize, f64)| {
            let (name, control) = joint_control(HEAD_JOINT, at);
            Curve::new(&name, control, vec![value])
        };
        let head = joint_values(&Pose::from_parts(Vec3d::zeros().into(), self.head)).into_iter().enumerate().map(turn);
        let curves = Curves { clock: self.clock, frames: 1, curves: self.arkit.iter().cloned().chain(head).collect() };
        let mut values: Vec<f32> = columns(&curves).iter().map(|column| column[0] as f32).collect();
        for [right, left] in EXCHANGED.map(|pair| pair.map(index_of)) {
            values.swap(right, left);
        }
        let mut packet = vec![LIVE_LINK_VERSION];
        for text in [device, self.subject] {
            packet.extend((text.len() as u32).to_be_bytes().iter().chain(text.as_bytes()));
        }
        let (rate, [frames, seconds]) = (self.clock.rate, self.clock.rate.ratio());
        // The second number is the part of a frame.
        packet.extend([self.clock.start.count(rate) as u32, 0, frames, seconds].map(u32::to_be_bytes).as_flattened());
        packet.push(values.len() as u8);
        packet.extend(values.into_iter().flat_map(f32::to_be_bytes));
        packet
    }

    fn eye(&self, [left, right, down, up]: [&str; 4]) -> UnitQuaternion<f64> {
        let angle = |towards, away| {
            FULL_GAZE * (self.arkit[index_of(towards)].values[0] - self.arkit[index_of(away)].values[0])
        };
        UnitQuaternion::from_euler_angles(angle(down, up), angle(left, right), 0.0)
    }

    /// Bundles of OSC messages. The frame is so many `seconds` from the first.
    pub fn vmc(&self, seconds: f64) -> Vec<Vec<u8>> {
        let message = |address: &str, args: Vec<OscType>| OscMessage { addr: address.to_owned(), args };
        let mut messages = vec![
            message("/VMC/Ext/OK", vec![1.into()]),
            message("/VMC/Ext/T", vec![(seconds as f32).into()]),
            // The protocol has no place for these, and tells receivers to pass over addresses that they do not know.
            message("/Mimetic/Frame", vec![self.subject.into(), self.clock.start.to_string().into()]),
        ];
        let turns = [
            self.head,
            self.eye(["eyeLookOutLeft", "eyeLookInLeft", "eyeLookDownLeft", "eyeLookUpLeft"]),
            self.eye(["eyeLookInRight", "eyeLookOutRight", "eyeLookDownRight", "eyeLookUpRight"]),
        ];
        for ((bone, place), turn) in BONES.into_iter().zip(turns) {
            // Unity's X is to the character's right.
            let numbers = place.into_iter().chain([turn.i, -turn.j, -turn.k, turn.w].map(|part| part as f32));
            messages.push(message(
                "/VMC/Ext/Bone/Pos",
                [bone.into()].into_iter().chain(numbers.map(OscType::Float)).collect(),
            ));
        }
        let is_own = |curve: &&Curve| {
            curve.control == Control::Shape && SHAPES.iter().all(|shape| !shape.eq_ignore_ascii_case(&curve.name))
        };
        for Curve { name, values, .. } in self.arkit.iter().chain(self.controls.iter().filter(is_own)) {
            messages.push(message("/VMC/Ext/Blend/Val", vec![name.as_str().into(), (values[0] as f32).into()]));
        }
        messages.push(message("/VMC/Ext/Blend/Apply", Vec::new()));
        bundled(messages)
    }
}

fn index_of(shape: &str) -> usize {
    SHAPES.iter().position(|other| *other == shape).expect("it is one of ARKit's")
}

fn bundled(messages: Vec<OscMessage>) -> Vec<Vec<u8>> {
    let encoded = |packet: &OscPacket| rosc::encoder::encode(packet).expect("a vector takes any bytes");
    let bundle = |content| encoded(&OscPacket::Bundle(OscBundle { timetag: (0, 1).into(), content }));
    let (mut bundles, mut content, mut room) = (Vec::new(), Vec::new(), 0);
    for message in messages.into_iter().map(OscPacket::Message) {
        let bytes = 4 + encoded(&message).len();
        if bytes > room {
            bundles.extend((!content.is_empty()).then(|| bundle(std::mem::take(&mut content))));
            room = MOST_BUNDLE_BYTES;
        }
        room = room.saturating_sub(bytes);
        content.push(message);
    }
    bundles.into_iter().chain([bundle(content)]).collect()
}
