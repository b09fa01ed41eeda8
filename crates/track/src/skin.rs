mod eyelid;
mod incisor;

pub(crate) use eyelid::{BLINK, Eyelid};
pub(crate) use incisor::{Incisor, JAW};
use mimetic_core::{Anchor, Error, Result, Topology, Vec3};
use mimetic_rig::{Anatomy, Basis, Rig};

use crate::exposure::{exposed_face, loose_parts, within_margin};
use crate::eyeball::{Eyeball, find_eyeballs};
use crate::options::SkinOptions;
use crate::{Options, Settings, anchors, slack};

/// How much of a face a [`Skin`] covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    /// What a helmet's cameras see.
    Front,
    /// Out to the ears and under the chin.
    Whole,
}

/// The part of a rig that helmet cameras can see, and the anchors on it. It depends on no take.
#[derive(Debug, Clone)]
pub struct Skin<'a> {
    pub rig: &'a Rig,
    pub anatomy: &'a Anatomy,
    /// Of every stage that works on it.
    pub options: &'a Options,
    /// On the rig's vertices. The first `coarse` of them cover the face evenly too.
    pub anchors: Vec<Anchor>,
    pub(crate) coarse: usize,
    pub(crate) coarse_neighbours: slack::Neighbours,
    /// The same anchors, on this mesh's vertices.
    pub(crate) local_anchors: Vec<Anchor>,
    /// The rig's number for each of this mesh's vertices.
    pub(crate) source: Vec<u32>,
    pub(crate) vertices: Basis,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) neighbours: Vec<Vec<u32>>,
    /// Whether each vertex is on a part that slides under the skin, such as an eyeball.
    pub(crate) loose: Vec<bool>,
    pub(crate) eyeballs: Vec<Eyeball>,
    pub(crate) eyelids: Vec<Eyelid>,
    pub(crate) incisor: Option<Incisor>,
}

impl<'a> Skin<'a> {
    /// With the default options.
    pub fn new(rig: &'a Rig, anatomy: &'a Anatomy, settings: &Settings) -> Result<Self> {
        Self::with_options(rig, anatomy, settings.points, Cover::Front, &Options::DEFAULT)
    }

    /// All of the face, for measuring its form, with the default options.
    pub fn whole(rig: &'a Rig, anatomy: &'a Anatomy, points: usize) -> Result<Self> {
        Self::with_options(rig, anatomy, points, Cover::Whole, &Options::DEFAULT)
    }

    /// The same skin and anchors, moved by another rig of the same mesh.
    pub fn moved_by(&self, rig: &'a Rig) -> Self {
        Self {
            rig,
            vertices: Basis::new(rig, &self.source.iter().copied().map(Anchor::on_vertex).collect::<Vec<_>>()),
            ..self.clone()
        }
        .with_eyelids()
    }

    fn with_eyelids(self) -> Self {
        Self { eyelids: eyelid::find_eyelids(&self), ..self }
    }

    /// Those that are on the skin itself, and not on the eyeballs.
    pub(crate) fn fixed_anchors(&self) -> impl Iterator<Item = Anchor> + '_ {
        self.anchors.iter().copied().filter(|anchor| !self.is_loose(anchor))
    }

    pub(crate) fn is_loose(&self, anchor: &Anchor) -> bool {
        self.source.binary_search(&anchor.vertices[0]).is_ok_and(|at| self.loose[at])
    }

    /// With about so many anchors.
    pub fn with_options(
        rig: &'a Rig,
        anatomy: &'a Anatomy,
        points: usize,
        cover: Cover,
        options: &'a Options,
    ) -> Result<Self> {
        let SkinOptions { face_sizes_mm: [least, most], least_coarse_anchors, tile_mm } = options.skin;
        let across = anatomy.size.x.max(anatomy.size.y);
        if !(least..most).contains(&across) {
            return Err(Error::new(format!(
                "the part of the rig that moves is {across:.1} mm across, which is no face"
            ))
            .remedy("export the actor's head at life size; glTF is in metres"));
        }
        let mesh = &rig.mesh;
        let topology = Topology::new(&mesh.vertices, &mesh.triangles);
        let face = exposed_face(rig, anatomy, cover == Cover::Whole, &options.exposure);
        let kept = within_margin(&face, &mesh.vertices, &topology, &options.exposure);
        let loose = loose_parts(rig, &face, &topology, &options.exposure);
        let (anchors, coarse) = anchors::spread(rig, &face, &loose, points, &options.anchors);
        if coarse < least_coarse_anchors {
            return Err(Error::new("too little of the rig's face can be seen from the front")
                .remedy("check that its triangles face outwards; `mimetic rig inspect` shows which way it looks"));
        }

        let mut renumbered = vec![None; mesh.vertices.len()];
        (0..).zip(&kept).for_each(|(index, &vertex)| renumbered[vertex as usize] = Some(index));
        let local =
            |[a, b, c]: [u32; 3]| Some([renumbered[a as usize]?, renumbered[b as usize]?, renumbered[c as usize]?]);
        let local_neighbours = |&vertex: &u32| {
            topology.neighbours[vertex as usize].iter().filter_map(|&other| renumbered[other as usize]).collect()
        };
        let mut triangles = mesh.triangles.clone();
        // Drawing neighbours one after another keeps their pixels in cache.
        triangles.sort_by_cached_key(|triangle| {
            let place = anatomy.local(&mesh.vertices[triangle[0] as usize]);
            ((place.y / tile_mm).floor() as i32, (place.x / tile_mm).floor() as i32)
        });
        let skin = Self {
            rig,
            anatomy,
            options,
            local_anchors: anchors
                .iter()
                .filter_map(|anchor| Some(Anchor { vertices: local(anchor.vertices)?, ..*anchor }))
                .collect(),
            coarse_neighbours: slack::neighbours(rig, anatomy, &anchors, coarse, &options.slack),
            anchors,
            coarse,
            vertices: Basis::new(rig, &kept.iter().copied().map(Anchor::on_vertex).collect::<Vec<_>>()),
            triangles: triangles.into_iter().filter_map(local).collect(),
            neighbours: kept.iter().map(local_neighbours).collect(),
            loose: kept.iter().map(|&vertex| loose[vertex as usize]).collect(),
            eyeballs: find_eyeballs(rig, anatomy, &topology, &loose, &options.eyeballs),
            eyelids: Vec::new(),
            incisor: None,
            source: kept,
        };
        Ok(Self { incisor: Incisor::find(&skin, &loose), ..skin }.with_eyelids())
    }
}

/// The unit normal of the triangle that an anchor lies on.
pub(crate) fn anchor_normal(anchor: &Anchor, vertices: &[Vec3]) -> Vec3 {
    let [a, b, c] = anchor.vertices.map(|vertex| vertices[vertex as usize]);
    (b - a).cross(&(c - a)).try_normalize(1e-12).unwrap_or_default()
}
