//! The network that gives skinning weights, and its file.

use std::path::Path;
use std::sync::LazyLock;

use mimetic_core::{IoContext, Result, Vec3};
use mimetic_learn::tensors::{Kind, Tensor};
use mimetic_learn::transformer::{ATTENTION_HEADS, Queries, Sizes, Transformer};
use mimetic_learn::{Matrix, product};
use rand::Rng;

use crate::chart::{Place, freedom, spread};
use crate::layer::Column;
use crate::quadrature::{LATTICE, Net, Quadrature};
use crate::{Layer, Tissue};

/// The chart, the sizes below and the network's layout are all part of this format.
const FILE: Kind =
    Kind { key: "mimetic_flesh", format_version: 1, name: "flesh model", command: "mimetic flesh train" };

pub const WEIGHTS: usize = 16;
const TOKEN_SPACING: f32 = 24.0;
/// A patch's position, its normal and its mass.
const TOKEN_FEATURES: usize = 7;
const FEATURE_SPACING: f32 = 16.0;
/// How far each attention head looks at first.
const SIGHT: [f32; ATTENTION_HEADS] = [13.0, 30.0];

pub static NET: LazyLock<Net> = LazyLock::new(|| Net::lattice(LATTICE));
static TOKENS: LazyLock<Vec<Place>> = LazyLock::new(|| places(TOKEN_SPACING, 0.0));
static FEATURES: LazyLock<Vec<Place>> = LazyLock::new(|| places(FEATURE_SPACING, 4.0));
pub static ON_NET: LazyLock<Queries> = LazyLock::new(|| queries(&NET.places));
/// The share of each of the net's triangles in each token's patch.
static PATCHES: LazyLock<Matrix> = LazyLock::new(|| {
    let middles: Vec<Place> =
        NET.triangles.iter().map(|nodes| nodes.iter().map(|&node| NET.places[node]).sum::<Place>() / 3.0).collect();
    bumps(&middles, &TOKENS, 0.4 * TOKEN_SPACING)
});

fn places(spacing: f32, margin: f32) -> Vec<Place> {
    spread(spacing, margin).into_iter().map(|(place, _)| place).collect()
}

fn log_bumps(rows: &[Place], columns: &[Place], width: f32) -> Matrix {
    Matrix::from_fn(rows.len(), columns.len(), |row, column| {
        -0.5 * ((rows[row] - columns[column]) / width).norm_squared()
    })
}

fn bumps(rows: &[Place], columns: &[Place], width: f32) -> Matrix {
    log_bumps(rows, columns, width).map(|power| if power > -14.0 { power.exp() } else { 0.0 })
}

fn queries(places: &[Place]) -> Queries {
    Queries {
        features: bumps(&FEATURES, places, 0.7 * FEATURE_SPACING),
        nearness: SIGHT.map(|sight| log_bumps(&TOKENS, places, sight)),
    }
}

fn sizes() -> Sizes {
    Sizes { tokens: TOKENS.len(), token_features: TOKEN_FEATURES, query_features: FEATURES.len(), fields: WEIGHTS }
}

/// One head's flesh on the lattice, as the network sees it.
pub struct Specimen {
    pub(crate) columns: Vec<Column>,
    pub(crate) quadrature: Quadrature<3>,
    patches: Matrix,
}

impl Specimen {
    pub fn new(layer: &Layer, tissue: &Tissue) -> Self {
        Self::of(NET.places.iter().map(|place| layer.column(*place, tissue)).collect())
    }

    fn of(columns: Vec<Column>) -> Self {
        let quadrature = Quadrature::new(&NET, &columns);
        let sums = quadrature.sites.as_chunks::<{ Quadrature::EACH }>().0.iter().flat_map(|[lower, upper, bed]| {
            let (mass, at, normal) = (1e3 * (lower.mass + upper.mass), upper.position / 20.0, bed.normal * 2.0);
            [at.x, at.y, at.z, normal.x, normal.y, normal.z, 1.0].map(|value| (value * mass) as f32)
        });
        let mut patches = product(&Matrix::from_iterator(TOKEN_FEATURES, NET.triangles.len(), sums), &*PATCHES);
        let total = (1e3 * quadrature.mass()) as f32;
        for mut patch in patches.column_iter_mut() {
            let mass = patch[TOKEN_FEATURES - 1];
            patch /= mass;
            patch[TOKEN_FEATURES - 1] = 6.0 * (mass / total).ln();
        }
        Self { columns, quadrature, patches }
    }

    /// Another head that might have been: this one, stretched and smoothly bent.
    pub fn varied(&self, strength: f32, random: &mut impl Rng) -> Self {
        let mut vector = || Vec3::from_fn(|_, _| random.random_range(-1.0..1.0));
        let stretch = vector() * 0.15 * strength;
        let waves = [30.0, 30.0, 20.0, 20.0, 14.0, 14.0, 10.0, 10.0]
            .map(|length| (vector() / length, vector() * 0.1 * length * strength, vector().x * 3.2));
        let moved = |column: &Column| {
            let bend: Vec3 =
                waves.iter().map(|(across, along, phase)| along * (across.dot(&column.top) + phase).sin()).sum();
            Column { top: column.top + column.top.component_mul(&stretch) + bend, ..*column }
        };
        Self::of(self.columns.iter().map(moved).collect())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub network: Transformer,
    /// What it was trained with.
    pub tissue: Tissue,
    /// The mean of its first heads' patches, from which a head's are measured.
    typical: Matrix,
}

impl Model {
    /// Its weights start as bumps, spread over the loosest flesh.
    pub fn untrained(heads: &[Specimen], tissue: Tissue, random: &mut impl Rng) -> Self {
        let mut network = Transformer::random(sizes(), random);
        let mut middles: Vec<Place> = Vec::new();
        while middles.len() < WEIGHTS {
            let room = |place: &Place| {
                let nearest = middles.iter().map(|middle| (middle - place).norm()).fold(60.0, f32::min);
                nearest * freedom(*place) * tissue.at(*place).slack.sqrt()
            };
            middles.extend(
                NET.places
                    .iter()
                    .map(|place| (room(place), *place))
                    .max_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|best| best.1),
            );
        }
        *network.base_mut() = bumps(&middles, &FEATURES, 9.0) + &*network.base_mut() * 0.02;
        let typical = heads.iter().map(|head| &head.patches).sum::<Matrix>() / heads.len() as f32;
        Self { network, tissue, typical }
    }

    /// What the encoder is given of a head.
    pub(crate) fn tokens(&self, head: &Specimen) -> Matrix {
        &head.patches - &self.typical
    }

    /// Before they are normalised, a column for each place.
    pub(crate) fn outputs(&self, tokens: &Matrix, places: &[Place]) -> Matrix {
        let run = |places: &[Place]| Vec::from(self.network.run(tokens, &queries(places)).fields().as_slice());
        Matrix::from_vec(WEIGHTS, places.len(), places.chunks(2048).flat_map(run).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let tensor = |name: &str, matrix: &Matrix| -> Tensor {
            (name.to_owned(), vec![matrix.nrows(), matrix.ncols()], matrix.transpose().data.into())
        };
        let parameters = self.network.parameters.iter().map(|(name, matrix)| tensor(name, matrix));
        let tensors: Vec<Tensor> = parameters.chain([tensor("typical", &self.typical)]).collect();
        FILE.to_bytes(serde_json::json!({"tissue": self.tissue.to_toml()}), &tensors)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path).reading(path)?).map_err(|error| error.at(path.display()))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = FILE.parse(bytes)?;
        let stored = |name: &str, rows: usize, columns: usize| {
            file.values(name)
                .filter(|values| values.len() == rows * columns)
                .map(|values| Matrix::from_row_slice(rows, columns, &values))
        };
        let whole = || {
            Some(Self {
                network: Transformer::restored(sizes(), stored)?,
                tissue: Tissue::from_toml(file.description["tissue"].as_str()?).ok()?,
                typical: stored("typical", TOKEN_FEATURES, TOKENS.len())?,
            })
        };
        whole().ok_or_else(|| FILE.invalid())
    }
}
