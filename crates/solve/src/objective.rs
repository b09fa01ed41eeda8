use mimetic_core::Result;
use mimetic_rig::Region;

use crate::leeway::Leeway;
use crate::subject::each;
use crate::{Kernel, Loss, LossSpec, Setup, Subject};

/// The weighted sum to minimise.
#[derive(Default)]
pub struct Objective {
    pub(crate) terms: Vec<Term>,
    pub(crate) leeway: Option<Leeway>,
    /// The unknowns that keep the values that they start with.
    pub(crate) held: Vec<usize>,
    /// Whether each frame of the take has no measurements. Of the configured terms, only those over time act there, or
    /// the others would put the face to rest.
    pub bridged: Vec<bool>,
    /// The regions that have anchors, by name.
    pub regions: Vec<(String, Vec<usize>)>,
    /// Of the terms that the configuration gave, which come first.
    pub names: Vec<String>,
}

pub(crate) struct Term {
    pub loss: Box<dyn Loss>,
    pub weight: f64,
    pub kernel: Kernel,
    pub scale: f64,
    pub points: usize,
    /// Whether it ties the rig to what was measured.
    on_points: bool,
    /// Whether it draws muscles towards rest.
    restrains: bool,
}

impl Objective {
    pub fn new(specs: &[LossSpec], subject: Subject) -> Result<Self> {
        let (mut terms, mut names) = (Vec::new(), Vec::new());
        for spec in specs {
            let term = subject.term(spec)?;
            let lacks_marks = spec.kind.is_for_marks && !subject.has_marks;
            if term.weight > 0.0 && (term.points > 0 || !spec.kind.on_landmarks) && !lacks_marks {
                terms.push(term);
                names.push(spec.name.clone());
            }
        }
        let points = |region: &Region| {
            subject.skin_points().filter(|&point| region.holds(&subject.anchors[point])).collect::<Vec<_>>()
        };
        let regions = subject.anatomy.regions.iter().map(|region| (region.name.clone(), points(region)));
        let regions = regions.filter(|(_, points)| !points.is_empty()).collect();
        Ok(Self { terms, names, regions, ..Self::default() })
    }

    /// Keeps the head, and these of a rig's `count` muscles, as each frame starts.
    pub fn holding(self, muscles: impl IntoIterator<Item = usize>, count: usize) -> Self {
        Self { held: muscles.into_iter().chain(count..count + 6).collect(), ..self }
    }

    /// Keeps one muscle as each frame starts, since the tracker measured it by itself.
    pub fn hold(&mut self, muscle: usize) {
        self.held.push(muscle);
    }

    /// Puts at rest whatever the losses take for noise.
    pub(crate) fn quieten(&self, activations: &mut [f64]) {
        self.terms.iter().for_each(|term| term.loss.tidy(activations));
    }

    /// A value that is still as it `began` was held there, or has been tidied before.
    pub(crate) fn tidy(&self, activations: &mut [f64], began: &[f64]) {
        let mut tidied = activations.to_vec();
        self.quieten(&mut tidied);
        let moved = activations.iter_mut().zip(tidied).zip(began).filter(|((value, _), began)| **value != **began);
        moved.for_each(|((value, tidied), _)| *value = tidied);
    }

    /// Adds a loss that no configuration names. Its point residuals are averaged over `points`.
    pub fn with(
        mut self,
        loss: impl Loss + 'static,
        weight: f64,
        (kernel, scale): (Kernel, f64),
        points: usize,
    ) -> Self {
        self.terms.push(Term {
            loss: Box::new(loss),
            weight,
            kernel,
            scale,
            points,
            on_points: false,
            restrains: false,
        });
        self
    }

    /// For points that the rig cannot follow as closely: widens their kernels by `factor`, and makes the losses
    /// that keep muscles at rest `restraint` times heavier.
    pub fn forgive(&mut self, factor: f64, restraint: f64) {
        for term in &mut self.terms {
            term.scale *= if term.on_points { factor } else { 1.0 };
            term.weight *= if term.restrains { restraint } else { 1.0 };
        }
    }

    /// Widens the point losses' kernels by a factor, and makes the other losses heavier to match. Those over time
    /// grow less, or speech would be dulled.
    pub fn coarsen(&mut self, factor: f64) {
        for term in &mut self.terms {
            match (term.on_points, term.loss.span()) {
                (true, _) => term.scale *= factor,
                (false, 1) => term.weight *= factor * factor,
                (false, _) => term.weight *= factor,
            }
        }
    }
}

impl Subject<'_> {
    /// The muscles and the points that a loss acts on.
    pub fn choose(&self, spec: &LossSpec) -> Result<[Vec<usize>; 2]> {
        let mut muscles: Vec<usize> = (0..self.rig.muscles().len()).collect();
        let mut points: Vec<usize> = (0..self.anchors.len()).collect();
        if let Some(list) = spec.table.get("region") {
            let regions: Vec<&Region> = each(list, |name| self.anatomy.region(name))?;
            muscles.retain(|muscle| regions.iter().any(|region| region.muscles.contains(muscle)));
            points = self.points_in(list)?;
            if (spec.kind.on_points && points.is_empty()) || (spec.kind.on_muscles && muscles.is_empty()) {
                return Err(list.error(format!("this rig has nothing in `{}`", list.texts()?.join("`, `"))).remedy(
                    "`mimetic rig inspect` shows the regions, which come from the muscles that the atlas knows",
                ));
            }
        }
        if let Some(list) = spec.table.get("muscles") {
            let named = self.muscles_named(list)?;
            muscles.retain(|muscle| named.contains(muscle));
            if muscles.is_empty() {
                return Err(list
                    .error("none of these muscles is in the loss's `region`")
                    .remedy("remove one of the two keys"));
            }
        }
        points.retain(|point| self.skin_points().contains(point) != spec.kind.on_landmarks);
        Ok([muscles, points])
    }

    fn term(&self, spec: &LossSpec) -> Result<Term> {
        let [muscles, points] = self.choose(spec)?;
        let setup = Setup { subject: *self, prior: spec.prior.as_ref(), muscles, points, numbers: &spec.numbers };
        let loss = (spec.kind.build)(&setup).map_err(|why| spec.table.error(format!("loss `{}`: {why}", spec.name)))?;
        Ok(Term {
            loss,
            weight: spec.weight,
            kernel: spec.kernel,
            scale: spec.scale,
            points: if spec.kind.is_of_one_point { 1 } else { setup.points.len() },
            on_points: spec.kind.on_points,
            restrains: ["rest", "sparsity"].contains(&spec.kind.name),
        })
    }
}
