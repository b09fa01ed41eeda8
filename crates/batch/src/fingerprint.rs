//! Tells whether a result, or its points, still belong to a take's inputs.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use mimetic_core::{IoContext, Result};
use mimetic_engine::{Config, Method};
use mimetic_files::{Naming, read_at};
use mimetic_shoot::{Take, source_files};
use mimetic_solve::LossSpec;
use mimetic_solve::network::MuscleNetwork;
use mimetic_store::{Stamps, digest, digest_files};
use mimetic_track::{REVISION, Settings, Skin};
use xxhash_rust::xxh3::Xxh3;

/// The most bytes that are read of each camera's footage, and of a take's points.
const FOOTAGE_READ: u64 = 16 << 20;
const POINTS_READ: u64 = 512 << 20;
const BLOCK: u64 = 4 << 10;
const MOST_BLOCKS: u64 = 64;

/// The files of one camera, or of the points.
fn files_of(media: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    std::fs::metadata(media).reading(media)?;
    let entries = walkdir::WalkDir::new(media).max_depth(1).sort_by_file_name().into_iter().flatten();
    let shown = entries.filter(|entry| !Naming::HERE.is_hidden(entry.file_name()));
    let described = shown.filter_map(|entry| Some((entry.path().to_owned(), entry.path().metadata().ok()?)));
    Ok(described.filter(|(_, file)| file.is_file()).collect())
}

/// A digest of the whole file if it is no longer than `most`. Otherwise it is of that much: its two ends, which hold
/// a video's header and index, and blocks that are spread between them.
fn digest_within(path: &Path, length: u64, most: u64) -> Result<String> {
    if length <= most {
        return digest_files([path]);
    }
    let (file, end, mut all) = (std::fs::File::open(path).reading(path)?, most / 4, Xxh3::new());
    let blocks = (most / 2 / BLOCK).clamp(1, MOST_BLOCKS);
    let between = (1..=blocks).map(|block| ((length - BLOCK) / (blocks + 1) * block, BLOCK));
    for (start, size) in [(0, end), (length - end, end)].into_iter().chain(between) {
        let mut bytes = vec![0; size as usize];
        read_at(&file, &mut bytes, start).reading(path)?;
        all.update(&bytes);
    }
    Ok(format!("{:016x}", all.digest()))
}

/// Whole seconds since 1970, rounded down, and the nanoseconds after that.
fn unix_time(time: SystemTime) -> (i64, i64) {
    const SECOND: i128 = 1_000_000_000;
    let since = time.duration_since(UNIX_EPOCH);
    let since = since.map_or_else(|before| -(before.duration().as_nanos() as i128), |after| after.as_nanos() as i128);
    (since.div_euclid(SECOND) as i64, since.rem_euclid(SECOND) as i64)
}

/// Whether two takes seem to be copies of one recording.
pub fn same_recordings(a: &Take, b: &Take) -> bool {
    let sizes = |take: &Take| {
        let files = take.media().map(|media| files_of(media)).collect::<Result<Vec<_>>>();
        files.map(|files| files.iter().flatten().map(|(_, file)| file.len()).collect::<Vec<_>>())
    };
    sizes(a).ok().zip(sizes(b).ok()).is_none_or(|(a, b)| a == b)
}

/// Footage is known by its size, its time of change and as much of its contents as is quick to read.
pub fn footage_stamp(take: &Take) -> Result<String> {
    let mut files = Vec::new();
    for media in take.media() {
        let (own, most) = (files_of(media)?, if take.points.is_some() { POINTS_READ } else { FOOTAGE_READ });
        let share = (most / own.len().max(1) as u64).max(BLOCK);
        for (path, file) in own {
            let (name, contents) =
                (path.file_name().map(|it| it.display().to_string()), digest_within(&path, file.len(), share)?);
            let (seconds, nanoseconds) = unix_time(file.modified().reading(&path)?);
            files.push((name, file.len(), seconds, nanoseconds, contents));
        }
    }
    let views: Vec<_> = take.cameras.iter().map(|camera| (camera.offset, camera.half.map(|half| half as u8))).collect();
    let timing = (take.setup.rate, views, take.timecode);
    let mut stamp = serde_json::json!([files, timing]).to_string();
    let mirrored: Vec<bool> = take.cameras.iter().map(|camera| camera.is_mirrored).collect();
    if mirrored.contains(&true) || take.face.is_some() {
        stamp += &serde_json::json!([mirrored, take.face]).to_string();
    }
    Ok(digest(stamp))
}

/// Of whatever places the take's measurements in space.
fn calibration(take: &Take) -> Result<String> {
    if take.points.is_some() {
        return Ok(digest(format!("{:?} {:?}", take.setup.points_millimetres, take.is_registered)));
    }
    let files: Vec<_> =
        mimetic_vision::calibration::files(&take.setup.calibration).into_iter().filter(|file| !file.is_dir()).collect();
    let names: Vec<_> = take.cameras.iter().map(|camera| &camera.name).collect();
    Ok(digest(format!("{} {:?} {names:?}", digest_files(files)?, take.setup.calibration_millimetres)))
}

/// Of all that a rig which is made from this take depends on.
pub fn filming_stamp(take: &Take) -> Result<String> {
    Ok(digest(format!("{} {} {:?}", footage_stamp(take)?, calibration(take)?, take.neutral_frame)))
}

/// What many takes share. It needs no rig to be loaded.
pub fn settings_stamps(atlas: Option<&Path>, config: &Config) -> Result<Stamps> {
    let atlas = atlas.map_or_else(|| Ok(digest(mimetic_rig::BUILT_IN_ATLAS)), |file| digest_files([file]))?;
    let (mut losses, mut priors) = (Vec::new(), Vec::new());
    for mut table in config.losses.iter().map(LossSpec::to_toml) {
        priors.extend(table.remove("file").and_then(|file| file.as_str().map(str::to_owned)));
        losses.push(table);
    }
    let mut settings = serde_json::json!([losses, config.iterations, config.most_misfit]).to_string();
    if config.method == Method::Network {
        settings += &format!("network {}", MuscleNetwork::REVISION);
    }
    settings.extend(config.network.as_ref().map(|(file, _)| digest_files([file])).transpose()?);
    Ok(Stamps::default().with([
        (Stamps::RIG, "yet to be made".to_owned()),
        ("atlas", atlas),
        ("tracking", digest(format!("{REVISION} {}", config.tracking.to_toml()))),
        ("settings", digest(settings)),
        ("prior", digest_files(priors)?),
    ]))
}

pub fn rig_stamp(rig: &Path, millimetres: Option<f64>) -> Result<String> {
    let files = source_files(rig)?;
    let names: Vec<_> = files.iter().filter(|_| files.len() > 2).map(|file| file.file_name()).collect();
    Ok(digest(format!("{} {names:?} {millimetres:?}", digest_files(&files)?)))
}

/// The `shared` ones, with the take's own.
pub fn take_stamps(shared: Stamps, take: &Take) -> Result<Stamps> {
    let neutral = take
        .neutral_source()?
        .map(|other| Ok(format!("{} {} {:?}", footage_stamp(&other)?, calibration(&other)?, other.neutral_frame)));
    let landmarks = take.cameras.iter().map(|camera| digest_files(&camera.landmarks));
    let stamps = shared.with([
        (Stamps::FOOTAGE, footage_stamp(take)?),
        ("calibration", calibration(take)?),
        ("neutral", digest(format!("{:?} {:?}", take.neutral_frame, neutral.transpose()?))),
        ("constraints", digest(take.constraints.iter().map(|table| table.canonical()).collect::<String>())),
        ("landmarks", digest(landmarks.collect::<Result<String>>()?)),
    ]);
    let bindings = take.points.as_ref().map(|_| digest_files(&take.setup.bindings));
    Ok(stamps.with(bindings.transpose()?.map(|stamp| ("bindings", stamp))))
}

/// A digest of what tracking depends on, which is less: a rig's textures, for one, are not in it.
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn new(rig_file: &[u8], skin: &Skin, settings: Settings) -> Self {
        let rest = (REVISION, &skin.rig.reading, &skin.anchors, settings.to_toml());
        Self(digest(rig_file) + &digest(serde_json::to_vec(&rest).expect("these all serialise")))
    }

    pub fn of(&self, stamps: &Stamps) -> String {
        digest(
            [
                &self.0,
                stamps.get(Stamps::FOOTAGE),
                stamps.get("calibration"),
                stamps.get("neutral"),
                stamps.get("bindings"),
            ]
            .concat(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_stamped_as_linux_keeps_it() {
        let step = std::time::Duration::from_millis(2250);
        assert_eq!([UNIX_EPOCH + step, UNIX_EPOCH - step].map(unix_time), [(2, 250_000_000), (-3, 750_000_000)]);
    }

    #[test]
    fn a_long_file_is_known_by_its_ends_and_by_any_long_change() {
        let (file, length) = (tempfile::NamedTempFile::new().unwrap(), 1 << 20);
        let changed = |part: std::ops::Range<usize>, most: u64| {
            std::fs::write(&file, Vec::from_iter((0..length).map(|at| u8::from(part.contains(&at))))).unwrap();
            digest_within(file.path(), length as u64, most).unwrap()
        };
        for part in [9..10, length - 9..length - 8, 300_000..420_000] {
            assert_ne!(changed(part, 64 << 10), changed(0..0, 64 << 10));
        }
        assert_ne!(changed(300_000..300_001, 1 << 20), changed(0..0, 1 << 20));
    }
}
