//! Curves and joints.

use std::io::{Result, Write};

use mimetic_core::{Clock, Curves, Motion, Pose, Timecode, Vec3d, joint_values};

use super::container::{File, Record, record};
use super::{MILLIMETRES_PER_UNIT, START_TIMECODE, TIMECODE_CURVES};
use crate::Export;
use crate::keys::keys;

const LINEAR: i32 = 24836;
/// Cubic, with tangents that are the user's and broken.
const CUBIC: i32 = 0x8 | 0x400 | 0x800;
const STEPPED: i32 = 2;
/// Both tangents' default weights, packed into a float.
const TANGENT_WEIGHTS: u32 = 218_434_821;

/// One component of a property, such as `d|X`, with its keyed frames, their values, and any slopes for a second.
type Keyed = (String, Vec<usize>, Vec<f64>, Option<Vec<[f64; 2]>>);

impl File<'_> {
    fn keyed(&self, component: &str, values: &[f64], scale: f64) -> Keyed {
        let (frames, slopes) = self.export.keys(values);
        let values = frames.iter().map(|&frame| values[frame] * scale).collect();
        let each_second = |pair: [f64; 2]| pair.map(|slope| slope * scale * self.clock.rate.fps());
        (format!("d|{component}"), frames, values, slopes.map(|slopes| slopes.into_iter().map(each_second).collect()))
    }

    fn animate(&mut self, object: i64, property: &str, components: &[Keyed], interpolation: i32) {
        let defaults = components.iter().map(|(name, _, values, _)| Record::numbers(name, "Number", "A", &values[..1]));
        let node = self.add(["AnimationCurveNode", "AnimCurveNode", ""], property, [record!("Properties70"; defaults)]);
        self.connect(node, self.layer);
        self.connect_to_property(node, object, property);
        for (name, frames, values, slopes) in components {
            // Each run of keys has the slope that leaves a key, and the one that arrives at the next.
            let data =
                |leaving: f64, arriving: f64| [leaving as f32, arriving as f32, f32::from_bits(TANGENT_WEIGHTS), 0.0];
            let (flags, data, runs) = match slopes {
                None => (vec![interpolation], data(0.0, 0.0).to_vec(), vec![frames.len() as i32]),
                Some(slopes) => {
                    let of_key = |key: usize| data(slopes[key][1], slopes.get(key + 1).map_or(0.0, |next| next[0]));
                    (vec![CUBIC; frames.len()], (0..frames.len()).flat_map(of_key).collect(), vec![1; frames.len()])
                }
            };
            let fields = [
                record!("Default", values[0]),
                record!("KeyVer", 4008),
                record!("KeyTime", frames.iter().map(|&frame| self.ticks(frame)).collect::<Vec<i64>>()),
                record!("KeyValueFloat", values.iter().map(|&value| value as f32).collect::<Vec<f32>>()),
                record!("KeyAttrFlags", flags),
                record!("KeyAttrDataFloat", data),
                record!("KeyAttrRefCount", runs),
            ];
            let curve = self.add(["AnimationCurve", "AnimCurve", ""], "", fields);
            self.connect_to_property(curve, node, name);
        }
    }

    pub fn animate_number(&mut self, object: i64, property: &str, values: &[f64], scale: f64) {
        self.animate(object, property, &[self.keyed(property, values, scale)], LINEAR);
    }

    /// Moves a joint from its `rest` within its parent.
    pub fn animate_joint(&mut self, joint: i64, rest: &Pose, motion: &Motion) {
        let place = |frame: usize| rest * nalgebra::Point3::from(Vec3d::from_fn(|axis, _| motion[3 + axis][frame]));
        let axes = || ["X", "Y", "Z"].into_iter().enumerate();
        let along = |axis: usize| (0..motion[0].len()).map(|frame| place(frame)[axis]).collect::<Vec<_>>();
        let turns: Vec<Keyed> = axes().map(|(axis, name)| self.keyed(name, &motion[axis], 1.0)).collect();
        let shifts: Vec<Keyed> =
            axes().map(|(axis, name)| self.keyed(name, &along(axis), 1.0 / MILLIMETRES_PER_UNIT)).collect();
        self.animate(joint, "Lcl Rotation", &turns, LINEAR);
        self.animate(joint, "Lcl Translation", &shifts, LINEAR);
    }

    /// A node that carries the start timecode and the origin.
    pub fn add_model(&mut self, name: &str, subclass: &'static str, parent: i64, mut properties: Vec<Record>) -> i64 {
        properties.push(record!("P", "DefaultAttributeIndex", "int", "Integer", "", 0));
        if parent == Self::SCENE {
            properties.push(record!("P", START_TIMECODE, "KString", "", "U", self.clock.start.to_string()));
            properties.push(record!("P", "origin", "KString", "", "U", self.export.origin_json().to_string()));
        }
        let model = self.add(
            ["Model", "Model", subclass],
            name,
            [record!("Version", 232), record!("Properties70"; properties)],
        );
        self.connect(model, parent);
        model
    }

    /// The rest's turn is the joint's orientation, so that its rotation curves start from zero.
    pub fn add_joint(&mut self, name: &str, parent: i64, rest: &Pose, mut properties: Vec<Record>) -> i64 {
        properties.extend([
            record!("P", "RotationActive", "bool", "", "", 1),
            Record::numbers("PreRotation", "Vector3D", "", &joint_values(rest)[..3]),
            Record::numbers(
                "Lcl Translation",
                "Lcl Translation",
                "A+",
                (rest.translation.vector / MILLIMETRES_PER_UNIT).as_slice(),
            ),
            Record::numbers("Lcl Rotation", "Lcl Rotation", "A+", &[0.0; 3]),
        ]);
        let joint = self.add_model(name, "LimbNode", parent, properties);
        let attribute =
            self.add(["NodeAttribute", "NodeAttribute", "LimbNode"], name, [record!("TypeFlags", "Skeleton")]);
        self.connect(attribute, joint);
        joint
    }
}

/// Unreal counts drop-frame only if the rate is one of two texts. At any other, each frame gets the label that a
/// plain count gives it.
fn for_unreal(clock: Clock) -> (Clock, Option<String>) {
    let name = format!("{:.2}df", clock.rate.fps());
    if clock.start.is_drop_frame() && ["29.97df", "59.94df"].contains(&name.as_str()) {
        return (clock, Some(name));
    }
    (Clock { start: Timecode::default().plus(clock.start.count(clock.rate), clock.rate), ..clock }, None)
}

/// One joint, `root`, with a float property for each curve.
pub fn write_curves(out: &mut dyn Write, curves: &Curves, export: Export) -> Result<()> {
    let ((clock, drop_frame), frames) = (for_unreal(curves.clock), curves.frames);
    let mut file = File::new(export, curves.clock, frames);
    let own = |name: &str, value: f64| Record::numbers(name, "Number", "A+U", &[value]);
    let mut properties: Vec<Record> = curves.curves.iter().map(|curve| own(&curve.name, curve.values[0])).collect();
    properties.extend(TIMECODE_CURVES.iter().zip(clock.start.fields()).map(|(name, field)| own(name, field.into())));
    properties.push(
        drop_frame.map_or(own("TCRate", clock.rate.fps()), |rate| record!("P", "TCRate", "KString", "", "U", rate)),
    );
    let root = file.add_joint("root", File::SCENE, &Pose::identity(), properties);
    // Unreal finds a take's length from its joints' own keys.
    let still = ["X", "Y", "Z"]
        .map(|axis| (format!("d|{axis}"), keys(&[vec![0.0; frames]], Some(0.0)), vec![0.0; frames.min(2)], None));
    file.animate(root, "Lcl Translation", &still, LINEAR);
    curves.curves.iter().for_each(|curve| file.animate_number(root, &curve.name, &curve.values, 1.0));
    for (index, name) in TIMECODE_CURVES.into_iter().enumerate() {
        let values = (0..frames).map(|frame| clock.timecode(frame).fields()[index].into()).collect();
        file.animate(root, name, &[(format!("d|{name}"), (0..frames).collect(), values, None)], STEPPED);
    }
    file.write(out)
}
