//! The schema of `take.toml`, and the take that a loose video is.

use std::path::{Path, PathBuf};

use mimetic_capture::{Filming, Footage, MOST_CAMERAS, Recording};
use mimetic_core::document::Node;
use mimetic_core::{Camera, Error, IoContext, Result, Timecode};
use mimetic_engine::{Brief, Slate, Table};
use mimetic_files::resolved;
use mimetic_formats::landmarks::Sightings;
use mimetic_media::{Half, is_video};

use crate::layers::Assignment;
use crate::paths::{SESSION_FILE, TAKE_FILE, is_loose, settings_file};
use crate::setup::{KEYS, Overrides, SessionFile, Setup};

pub const MOST_FACES: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Take {
    /// Its take.toml, or the loose video that it is.
    pub file: PathBuf,
    pub neutral_frame: Option<usize>,
    /// Which face to follow, counted from 1 from the picture's left, if not the largest.
    pub face: Option<usize>,
    /// Its own choices, over those of the sessions that it is in.
    pub setup: Setup,
    /// From 1 to 16, or none where it has `points`.
    pub cameras: Vec<TakeCamera>,
    /// Another system's markers, or its folder of meshes or clouds.
    pub points: Option<PathBuf>,
    /// Whether those meshes' vertices keep their identity, if the take says.
    pub is_registered: Option<bool>,
    /// Of those points' first frame.
    pub timecode: Option<Timecode>,
    pub constraints: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
pub struct TakeCamera {
    pub name: Option<String>,
    pub media: PathBuf,
    pub half: Option<Half>,
    /// How many frames into this recording the cameras' shared moment is.
    pub offset: Option<i64>,
    pub is_mirrored: bool,
    /// A table of where another tracker saw the face in this recording.
    pub landmarks: Option<PathBuf>,
}

impl Take {
    /// The take that `neutral_take` names, if it does.
    pub fn neutral_source(&self) -> Result<Option<Self>> {
        let Some(other) = self.setup.neutral_take.as_deref().map(Self::read).transpose()? else { return Ok(None) };
        if other.neutral_frame.is_none() {
            return Err(Error::in_file(
                &self.file,
                format!("`neutral_take` names {}, which has no `neutral_frame`", other.file.display()),
            )
            .remedy("name a take that has one"));
        }
        Ok(Some(other))
    }

    pub(crate) fn filming(&self) -> Result<Filming<'_>> {
        if self.points.is_some() {
            return Err(Error::in_file(&self.file, "this needs footage, and the take has only `points`")
                .remedy("give a take with cameras"));
        }
        let recording = |camera: &TakeCamera| {
            let TakeCamera { name, media, half, offset, is_mirrored, .. } = camera.clone();
            Recording { name, media, half, offset, is_mirrored }
        };
        Ok(Filming {
            place: &self.file,
            recordings: self.cameras.iter().map(recording).collect(),
            calibration: &self.setup.calibration,
            calibration_millimetres: self.setup.calibration_millimetres,
            rate: self.setup.rate,
        })
    }

    pub fn footage(&self) -> Result<Footage> {
        Footage::open(&self.filming()?)
    }

    /// Its footage, with all that tracking needs to know of it.
    pub fn brief(&self) -> Result<Brief> {
        let alone = |take: &Self| {
            Ok::<_, Error>(Brief {
                footage: take.footage()?,
                file: take.file.clone(),
                name: take.name(),
                calibration: take.calibration_name(),
                neutral_frame: take.neutral_frame,
                neutral_take: None,
                face: take.face.map(|face| face - 1),
            })
        };
        let own = alone(self)?;
        Ok(Brief { neutral_take: self.neutral_source()?.as_ref().map(alone).transpose()?.map(Box::new), ..own })
    }

    /// With the landmarks of each camera that has a file of them.
    pub fn slate(&self) -> Result<Slate> {
        let files =
            self.cameras.iter().enumerate().filter_map(|(view, camera)| Some((view, camera.landmarks.clone()?)));
        let landmarks = files.map(|(view, file)| Ok(Table { view, sightings: Sightings::read(&file)?, file }));
        let landmarks = landmarks.collect::<Result<_>>()?;
        Ok(Slate { file: self.file.clone(), constraints: self.constraints.clone(), landmarks })
    }

    /// The first two cameras of its footage, for work that needs a pair.
    pub fn stereo<'a>(&self, footage: &'a Footage) -> Result<&'a [Camera; 2]> {
        footage.stereo().ok_or_else(|| {
            Error::in_file(&self.file, "this needs two cameras, and the take has one")
                .remedy("give a take of a calibrated pair")
        })
    }

    /// Its recordings, or its points.
    pub fn media(&self) -> impl Iterator<Item = &PathBuf> {
        self.cameras.iter().map(|camera| &camera.media).chain(&self.points)
    }

    /// All that it is read from. A folder stands for the files in it.
    pub fn files(&self) -> Vec<PathBuf> {
        let sessions = SessionFile::around(self.file.parent().unwrap_or(&self.file)).unwrap_or_default();
        let landmarks = self.cameras.iter().flat_map(|camera| &camera.landmarks);
        let mut files: Vec<PathBuf> =
            self.media().chain(landmarks).chain(&self.setup.bindings).chain([&self.file]).cloned().collect();
        files.extend(self.is_loose().then(|| settings_file(&self.file)).filter(|file| file.exists()));
        files.extend(sessions.iter().map(|session| session.folder.join(SESSION_FILE)));
        files.extend(mimetic_vision::calibration::files(&self.setup.calibration));
        files
    }

    pub fn is_loose(&self) -> bool {
        is_video(&self.file)
    }

    /// With what the flags say of loose videos.
    pub fn overridden(mut self, flags: &Overrides) -> Self {
        if self.is_loose() {
            (self.cameras[0].is_mirrored, self.face) = (flags.is_mirrored, flags.face);
        }
        self
    }

    /// Its folder's, or a loose video's stem.
    pub fn name(&self) -> String {
        let name = if self.is_loose() { self.file.file_stem() } else { self.file.parent().and_then(Path::file_name) };
        name.unwrap_or_default().display().to_string()
    }

    /// As messages give it.
    pub fn calibration_name(&self) -> String {
        self.setup.calibration.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ")
    }

    /// What an editor may know its recordings by.
    pub fn clip_names(&self) -> Vec<String> {
        self.media().filter_map(|media| media.file_stem()).map(|stem| stem.display().to_string()).collect()
    }

    /// From its folder, or from a loose video.
    pub fn read(folder: &Path) -> Result<Self> {
        if is_loose(folder) {
            folder.metadata().reading(folder)?;
            let cameras = vec![TakeCamera { media: folder.to_owned(), ..TakeCamera::default() }];
            let beside = Some(settings_file(folder)).filter(|file| file.exists());
            let root = beside.map_or(Ok(Node::empty_table("", "")), |file| Node::read(&file))?;
            root.allow(&["set", "constraint"])?;
            let sets = root.get("set").map_or(&[][..], Node::items).iter();
            let sets = sets.map(|item| Assignment::written(item, folder.parent().unwrap_or(folder)));
            let setup = Setup { sets: sets.collect::<Result<_>>()?, ..Setup::default() };
            let constraints = root.tables("constraint")?.to_vec();
            return Ok(Self { file: folder.to_owned(), cameras, setup, constraints, ..Self::default() });
        }
        let file = folder.join(TAKE_FILE);
        let root = Node::read(&file)?;
        root.allow(
            &[&["neutral_frame", "face", "camera", "points", "registered", "timecode", "constraint"][..], &KEYS]
                .concat(),
        )?;
        let mut setup = Setup::of(folder, Some(&root))?;
        // A day's neutral take is one of that day's takes.
        setup.neutral_take = setup.neutral_take.filter(|other| resolved(other).ok() != resolved(folder).ok());
        let path = |node: &Node| node.path(folder);
        let camera = |table: &Node| {
            table.allow(&["name", "media", "half", "offset", "mirrored", "landmarks"])?;
            let offset = table.optional("offset", |node| match node.number_within(-1e6, 1e6)? {
                frames if frames.fract() == 0.0 => Ok(frames as i64),
                _ => Err(node
                    .error("`offset` is not a whole number of frames")
                    .remedy("the cameras must expose together; round it")),
            })?;
            Ok(TakeCamera {
                name: table.optional("name", Node::text)?.map(str::to_owned),
                half: table.optional("half", |node| Ok(Half::ALL[node.choice("half", &Half::NAMES)?]))?,
                media: path(table.require("media")?)?,
                offset,
                is_mirrored: table.optional("mirrored", Node::flag)?.unwrap_or(setup.is_mirrored),
                landmarks: table.optional("landmarks", path)?,
            })
        };
        let cameras: Vec<TakeCamera> = root.tables("camera")?.iter().map(camera).collect::<Result<_>>()?;
        let points = root.optional("points", path)?;
        if points.is_some() && !cameras.is_empty() {
            return Err(root.error("it has both `points` and cameras").remedy("keep one or the other"));
        } else if points.is_none() && !(1..=MOST_CAMERAS).contains(&cameras.len()) {
            return Err(root
                .error(format!("a take needs 1 to {MOST_CAMERAS} cameras, and this has {}", cameras.len()))
                .remedy("give a [[camera]] table for each, in the calibration's order; or another system's `points`"));
        } else if let Some(key) = root.get("registered").or(root.get("timecode")).filter(|_| points.is_none()) {
            return Err(key.error(format!("`{}` is only for `points`", key.key)).remedy("remove it"));
        }
        if cameras.len() > 1 && setup.calibration.is_empty() {
            return Err(root
                .error("`calibration` is missing")
                .remedy("add a line `calibration = ...` here, or in session.toml"));
        }
        Ok(Self {
            neutral_frame: root.optional("neutral_frame", |node| node.whole_within(0, 10_000_000))?,
            face: root.optional("face", |node| node.whole_within(1, MOST_FACES))?,
            setup,
            cameras,
            points,
            is_registered: root.optional("registered", Node::flag)?,
            timecode: root
                .optional("timecode", |node| node.text()?.parse().map_err(|error: Error| error.at(&node.place)))?,
            constraints: root.tables("constraint")?.to_vec(),
            file,
        })
    }
}
