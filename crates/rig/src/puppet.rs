use mimetic_core::{Bone, Control, Curve, Curves, Error, InBetween, MorphMesh, Playback, Result, Scene, text};

use crate::bake::bake;
use crate::controls::{Target, locate, playback, summed};
use crate::plan::{Channel, Kind, Plan};
use crate::rig::STILL;
use crate::sides::{on_the_other_side, twin};
use crate::{Atlas, Declared, Muscle, Rig, Role, Setting, name_muscles};

/// A rig with the file that it came from, whose own shapes and joints an export must animate.
#[derive(Debug, Clone)]
pub struct Puppet {
    pub scene: Scene,
    pub rig: Rig,
    pub in_betweens: Vec<InBetween>,
    pub left_out: Vec<String>,
    /// The muscles that were given to the other shape of their pair, which acts on their side.
    swapped: Vec<usize>,
    /// Those that act on the other side, and have no such twin.
    astray: Vec<usize>,
    /// Each of the file's correctives, with the rig's shape that gives its weight.
    correctives: Vec<(usize, usize)>,
    plan: Plan,
}

impl Rig {
    pub fn new(mesh: MorphMesh, atlas: &Atlas) -> Result<Self> {
        Ok(Puppet::new(mesh.into(), &Declared::default(), atlas)?.rig)
    }
}

impl Puppet {
    pub fn new(scene: Scene, declared: &Declared, atlas: &Atlas) -> Result<Self> {
        let puppet = Self::character(scene, declared, atlas)?;
        puppet.check_moves().map(|()| puppet)
    }

    /// Refuses one that neither its shapes nor its declared joints move.
    pub fn check_moves(&self) -> Result<()> {
        if self.rig.mesh.shapes.iter().all(|shape| shape.offsets.is_empty()) {
            return Err(Error::new("the rig has no morph targets that move it")
                .remedy("export it with its blendshapes (in Blender, tick Shape Keys), or declare its joints"));
        }
        Ok(())
    }

    /// It need have no muscles, since its joints may yet be found to move its face.
    pub fn character(mut scene: Scene, declared: &Declared, atlas: &Atlas) -> Result<Self> {
        let mut taken = std::collections::HashSet::new();
        scene.mesh.shapes.iter_mut().for_each(|shape| shape.name = text::unique(&shape.name, &mut taken));
        let plan = Plan::new(&scene, declared, atlas)?;
        let (mut rig, correctives) = bake(&scene, &plan, atlas)?;
        let mut opposed = on_the_other_side(&rig, atlas);
        opposed.retain(|&muscle| !plan.channels[muscle].declared && plan.channels[muscle].settings.len() == 1);
        let (swapped, astray): (Vec<usize>, Vec<usize>) =
            opposed.iter().partition(|&&muscle| twin(&rig, muscle).is_some_and(|twin| opposed.contains(&twin)));
        if !swapped.is_empty() {
            let wanted = |muscle: usize| {
                &plan.channels[twin(&rig, muscle).filter(|_| swapped.contains(&muscle)).unwrap_or(muscle)].wanted
            };
            let named = name_muscles(&(0..plan.channels.len()).map(wanted).collect::<Vec<_>>(), atlas);
            for (muscle, named) in rig.reading.muscles.iter_mut().zip(named) {
                *muscle = Muscle { source: muscle.source.clone(), controls: muscle.controls.clone(), ..named };
            }
        }
        declared.mark(&mut rig, atlas)?;
        let left_out = scene.mesh.shapes.iter().zip(&plan.kinds).filter(|(_, kind)| **kind == Kind::LeftOut);
        let left_out = left_out.map(|(shape, _)| shape.name.clone()).collect();
        Ok(Self { in_betweens: plan.in_betweens(), left_out, swapped, astray, scene, rig, correctives, plan })
    }

    /// A rig of just these vertices, which rise. Each of its muscles has a name for the atlas, and moves some controls.
    pub fn sampled(&self, vertices: &[u32], muscles: Vec<(String, Vec<Setting>)>, atlas: &Atlas) -> Result<Rig> {
        let channels = muscles.into_iter().map(|(wanted, settings)| Channel { wanted, settings, declared: true });
        Ok(bake(&self.scene.only(vertices), &self.plan.with_channels(channels.collect(), atlas), atlas)?.0)
    }

    /// Whether the rig's TOML says what a muscle is.
    pub fn is_declared(&self, muscle: usize) -> bool {
        self.plan.channels.get(muscle).is_some_and(|channel| channel.declared)
    }

    /// A rig whose file is no longer at hand, so that its muscles are its controls.
    pub fn of(mut rig: Rig) -> Self {
        rig.reading.muscles.iter_mut().for_each(|muscle| muscle.controls.clear());
        let roles = &rig.reading.roles;
        let between = |(shape, role): (usize, &Role)| match role {
            Role::InBetween(factor) => Some(InBetween {
                shape,
                of: roles.iter().position(|other| *other == Role::Primary(factor.muscle))?,
                at: factor.at,
            }),
            _ => None,
        };
        let correctives = (0..roles.len()).filter(|&shape| matches!(roles[shape], Role::Corrective(_)));
        Self {
            scene: rig.mesh.clone().into(),
            in_betweens: roles.iter().enumerate().filter_map(between).collect(),
            left_out: Vec::new(),
            swapped: Vec::new(),
            astray: Vec::new(),
            correctives: correctives.map(|shape| (shape, shape)).collect(),
            plan: Plan::default(),
            rig,
        }
    }

    /// The muscles that move no vertex.
    pub fn idle(&self) -> Vec<usize> {
        let moves = |muscle: usize| {
            let is_own = |shape: usize| self.rig.drivers(shape).eq([muscle]);
            self.rig.mesh.shapes.iter().enumerate().any(|(at, shape)| is_own(at) && shape.peak() > STILL)
        };
        (0..self.rig.muscles().len()).filter(|&muscle| !moves(muscle)).collect()
    }

    /// A note, if there are any of these muscles, with the file's names for them.
    pub fn listing(&self, cause: &str, muscles: &[usize]) -> Option<String> {
        let names: Vec<&str> = muscles.iter().map(|&muscle| self.rig.muscles()[muscle].source.as_str()).collect();
        (!names.is_empty()).then(|| format!("{cause}: {}", names.join(", ")))
    }

    /// What the user should know of shapes that are not on the side that they are named for.
    pub fn side_notes(&self) -> Vec<String> {
        let swapped = "these shapes act on the other side than their names say, so left and right were swapped back; \
            a `muscle` in the rig's TOML overrules that";
        let astray =
            "these shapes act on the other side than their names say; give each its `muscle` in the rig's TOML";
        self.listing(swapped, &self.swapped).into_iter().chain(self.listing(astray, &self.astray)).collect()
    }

    /// The curves of a file's own controls, given a curve for each of its `muscles`.
    pub fn controls(muscles: &[Muscle], activations: &[Curve]) -> Vec<Curve> {
        let settings: Vec<_> = muscles.iter().map(Muscle::settings).collect();
        summed(settings.iter().zip(activations).flat_map(|(settings, curve)| {
            settings.iter().map(|setting| {
                (&setting.name[..], setting.control, curve.values.iter().map(|value| value * setting.at).collect())
            })
        }))
    }

    /// The file's own name for a control, which may have been typed in another case or with no namespace.
    pub fn control_name(&self, name: &str, control: Control) -> Result<String> {
        Ok(match locate(&self.scene, name, control)? {
            Target::Shape(shape) => self.scene.mesh.shapes[shape].name.clone(),
            Target::Joint(joint, channel) => mimetic_core::joint_control(&self.scene.joints[joint].name, channel).0,
            Target::Elsewhere => name.to_owned(),
        })
    }

    /// Each muscle's activation, as the file's `controls` give it.
    pub fn activations(&self, controls: &[Curve], frames: usize) -> Vec<Vec<f64>> {
        let find = |name: &str| controls.iter().find(|curve| curve.name == name);
        let activation = |muscle: &Muscle| {
            let driver = muscle.settings().iter().find_map(|setting| Some((find(&setting.name)?, setting.at)));
            (0..frames).map(|frame| driver.map_or(0.0, |(curve, at)| (curve.values[frame] / at).max(0.0))).collect()
        };
        self.rig.muscles().iter().map(activation).collect()
    }

    /// The weights of those correctives that `controls` do not give themselves.
    pub fn correctives(&self, controls: &[Curve], frames: usize) -> Vec<Curve> {
        let find = |name: &str| controls.iter().find(|curve| curve.name == name);
        let activations = self.activations(controls, frames);
        let curve = |&(shape, baked): &(usize, usize)| {
            let activation = |muscle: usize, frame: usize| activations[muscle][frame].min(1.0);
            let values = (0..frames).map(|frame| self.rig.weight(baked, |muscle| activation(muscle, frame))).collect();
            Curve::new(&self.scene.mesh.shapes[shape].name, Control::Shape, values)
        };
        self.correctives.iter().map(curve).filter(|curve| find(&curve.name).is_none()).collect()
    }

    /// The weight at rest of the shape with this name, if that is part of the file's look.
    pub fn rest_weight(&self, name: &str) -> Option<f64> {
        let shape = self.scene.mesh.shapes.iter().position(|shape| shape.name == name)?;
        Some(self.scene.rest_weight(shape)).filter(|weight| *weight != 0.0)
    }

    /// Whether a curve only keeps its shape at such a weight.
    pub fn holds(&self, curve: &Curve) -> bool {
        self.rest_weight(&curve.source).is_some_and(|weight| curve.values.iter().all(|value| *value == weight))
    }

    /// The scene in motion, where a shape that nothing moves keeps its weights at rest. `head` is the bone that carries all of it, if that moves.
    pub fn playback(&self, controls: &Curves, head: Option<Bone>) -> Result<Playback<'_>> {
        let mut all = controls.curves.clone();
        all.retain(|curve| !self.holds(curve));
        let mut correctives = self.correctives(&all, controls.frames);
        correctives.retain(|curve| curve.values.iter().any(|value| *value != 0.0));
        all.extend(correctives);
        let is_driven = |shape: usize| {
            let whole = self.in_betweens.iter().find(|between| between.shape == shape).map(|between| between.of);
            let shapes = || whole.into_iter().chain([shape]).map(|shape| &self.scene.mesh.shapes[shape].name);
            all.iter().any(|curve| {
                self.control_name(&curve.name, curve.control).is_ok_and(|name| shapes().any(|own| *own == name))
            })
        };
        let resting = (0..self.scene.mesh.shapes.len()).filter(|&shape| self.scene.rest_weight(shape) != 0.0);
        let held = resting.filter(|&shape| !is_driven(shape)).collect();
        Ok(Playback {
            clock: controls.clock,
            held,
            ..playback(&self.scene, &self.in_betweens, &all, controls.frames, head)?
        })
    }
}

#[cfg(test)]
mod tests {
    use mimetic_core::document::Node;
    use mimetic_core::{Clock, Joint, Shape, Vec3};

    use super::*;

    /// A chin 100 mm from its hinge, and a brow.
    fn puppet(toml: &str) -> Result<Puppet> {
        let shape = |name: &str, chin: Vec3, brow: Vec3| Shape::from_dense(name, [chin, brow]);
        let (none, up) = (Vec3::zeros(), Vec3::y());
        let shapes = vec![
            shape("brow", none, up * 4.0),
            shape("pout", Vec3::z() * 10.0, none),
            shape("half", Vec3::new(1.0, 0.0, 5.0), none),
            shape("crease", none, Vec3::x()),
            shape("old_test", up, up),
        ];
        let mut scene =
            Scene::from(MorphMesh { vertices: vec![Vec3::z() * 100.0, up * 80.0], triangles: vec![], shapes });
        scene.joints.push(Joint { name: "rig:Jaw".into(), weights: vec![(0, 1.0)], ..Joint::default() });
        Puppet::new(scene, &Declared::parse(&Node::parse(toml, "rig.toml")?, "".as_ref())?, &Atlas::built_in())
    }

    const DECLARED: &str = "leave_out = 'OLD_*'
        shape = [{name = 'brow', muscle = 'browInnerUp', negative = 'browDown', range = [-0.5, 1]}]
        in_between = [{name = 'half', of = 'pout', at = 0.5}]
        corrective = [{name = 'crease', of = ['browDown', 'pout']}]
        joint = [{name = 'jaw', muscle = 'jawOpen', rotate = [30, 0, 0]}]";

    #[test]
    fn declarations_become_muscles() {
        let puppet = puppet(DECLARED).unwrap();
        let names: Vec<&str> = puppet.rig.muscles().iter().map(|muscle| muscle.name.as_str()).collect();
        assert_eq!(names, ["frontalis_medialis", "corrugator_supercilii", "pout", "mandible_depression"]);
        assert_eq!(puppet.rig.posed(&[0.0, 1.0, 0.5, 0.0]), [Vec3::new(1.0, 0.0, 105.0), Vec3::new(0.5, 78.0, 0.0)]);
        let (sine, cosine) = 10f32.to_radians().sin_cos();
        assert!(
            (puppet.rig.posed(&[0.0, 0.0, 0.0, 1.0 / 3.0])[0] - Vec3::new(0.0, -sine, cosine) * 100.0).norm() < 0.07
        );
    }

    #[test]
    fn the_files_own_controls_play_what_the_rig_solved() {
        let puppet = puppet(DECLARED).unwrap();
        for activations in [[0.0, 1.0, 1.0, 1.0], [0.3, 0.0, 0.7, 0.0], [0.0, 0.4, 0.0, 0.6]] {
            let curves = Puppet::controls(
                puppet.rig.muscles(),
                &activations.map(|value| Curve::new("", Control::Shape, vec![value])),
            );
            assert_eq!((&curves[2].name[..], curves[2].values[0]), ("rig:Jaw.rotateX", 30.0 * activations[3]));
            let clock = Clock::new("24".parse().unwrap(), Default::default());
            let played = puppet.playback(&Curves { clock, frames: 1, curves }, None).unwrap().posed(0);
            assert!(
                played.iter().zip(puppet.rig.posed(&activations)).all(|(a, b)| (a - b).norm() < 0.07),
                "{activations:?}"
            );
        }
    }

    #[test]
    fn a_wrong_declaration_is_refused_with_its_line() {
        for (from, to, said) in [
            ("OLD_*", "older", "rig.toml:1: unknown shape `older`"),
            ("'browInnerUp'", "'frontalis_medalis'", "did you mean `frontalis_medialis`"),
            ("[-0.5, 1]", "[0.5, 1]", "rig.toml:2: `range` does not hold 0"),
            ("of = 'pout'", "of = 'half'", "rig.toml:3: there is no room"),
            ("'browDown', 'pout'", "'browDown', 'put'", "rig.toml:4: unknown primary shape or muscle `put`"),
            ("'crease'", "'brow'", "declared twice"),
            ("'jaw',", "'chin',", "rig.toml:5: unknown joint `chin`"),
        ] {
            let error = puppet(&DECLARED.replace(from, to)).unwrap_err().to_string();
            assert!(error.contains(said), "{error}");
        }
    }
}
