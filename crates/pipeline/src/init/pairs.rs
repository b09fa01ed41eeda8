//! Finds which recordings in a folder of footage make a take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mimetic_core::text;

/// What the two cameras are commonly called, in a calibration's usual order.
const CAMERAS: [[&str; 2]; 11] = [
    ["top", "bottom"],
    ["top", "bot"],
    ["upper", "lower"],
    ["up", "down"],
    ["left", "right"],
    ["first", "second"],
    ["cam0", "cam1"],
    ["cam1", "cam2"],
    ["l", "r"],
    ["a", "b"],
    ["t", "b"],
];

/// Paths are below the session's folder.
#[derive(Debug)]
pub struct Pair {
    /// The take's folder, which may not exist yet.
    pub folder: PathBuf,
    /// Two recordings, or one file of markers.
    pub media: Vec<PathBuf>,
    /// Whether the names showed which camera is which.
    pub is_ordered: bool,
}

/// A camera's name as it is compared: `Cam_A` is `a`, and `camera 1` is `cam1`.
fn camera_word(word: &str) -> String {
    let word = text::plain(word);
    match word.strip_prefix("camera").or(word.strip_prefix("cam")) {
        Some(rest) if rest.parse::<u32>().is_ok() => format!("cam{}", rest.parse::<u32>().unwrap_or(0)),
        Some(rest) => rest.to_owned(),
        None => word,
    }
}

/// What is left of a name without this camera's, if that is in it.
fn without(name: &str, camera: &str) -> Option<String> {
    let is_break = |c: char| !c.is_alphanumeric();
    let words: Vec<&str> = name.split_inclusive(is_break).collect();
    let runs = (1..=words.len().min(3))
        .rev()
        .flat_map(|length| (0..=words.len() - length).rev().map(move |at| at..at + length));
    let run = runs.into_iter().find(|run| camera_word(&words[run.clone()].concat()) == camera_word(camera))?;
    Some([&words[..run.start], &words[run.end..]].concat().concat().trim_matches(is_break).to_owned())
}

/// The folder that holds a recording's take, and the take's name there.
fn take_of(recording: &Path, camera: &str) -> Option<(PathBuf, String)> {
    let (folder, stem) = (recording.parent()?, recording.file_stem()?.to_str()?);
    let own = without(stem, camera);
    match without(folder.file_name().unwrap_or_default().to_str()?, camera) {
        Some(rest) if rest.is_empty() => Some((folder.parent()?.to_owned(), own.unwrap_or(stem.to_owned()))),
        _ => Some((folder.to_owned(), own?)),
    }
}

/// Gives the takes, and the recordings that are left over. `cameras` are the user's names for them.
pub fn find(mut recordings: Vec<PathBuf>, cameras: Option<[&str; 2]>) -> (Vec<Pair>, Vec<PathBuf>) {
    let mut named: Vec<((PathBuf, String), [PathBuf; 2])> = Vec::new();
    for names in cameras.map_or(CAMERAS.to_vec(), |cameras| vec![cameras]) {
        let mut takes: BTreeMap<(PathBuf, String), [Vec<PathBuf>; 2]> = BTreeMap::new();
        for (view, recording) in (0..2).flat_map(|view| recordings.iter().map(move |recording| (view, recording))) {
            if let Some(take) = take_of(recording, names[view]) {
                takes.entry(take).or_default()[view].push(recording.clone());
            }
        }
        for (take, [first, second]) in takes {
            if let ([first], [second]) = (&first[..], &second[..])
                && first != second
                && [first, second].iter().all(|recording| recordings.contains(recording))
            {
                recordings.retain(|other| other != first && other != second);
                named.push((take, [first.clone(), second.clone()]));
            }
        }
    }
    // Where takes share folders, each needs one of its own for its take.toml.
    let shares = |holder: &PathBuf| {
        named.iter().filter(|((other, _), _)| other == holder).count() > 1 || holder.as_os_str().is_empty()
    };
    let is_flat = named.iter().any(|((holder, name), _)| shares(holder) && !name.is_empty());
    let pair = |((holder, name), media): ((PathBuf, String), [PathBuf; 2])| {
        let is_own = !is_flat || name.is_empty() || holder.ends_with(&name);
        Pair { folder: if is_own { holder } else { holder.join(name) }, media: media.into(), is_ordered: true }
    };
    let mut pairs: Vec<Pair> = named.into_iter().map(pair).collect();
    let mut left = Vec::new();
    recordings.sort_by(|a, b| (a.parent(), a).cmp(&(b.parent(), b)));
    for together in recordings.chunk_by(|a, b| a.parent() == b.parent()) {
        let folder = together[0].parent().unwrap_or(Path::new("")).to_owned();
        let is_free = pairs
            .iter()
            .all(|pair| pair.folder != folder && pair.media.iter().all(|media| media.parent() != Some(&folder)));
        match together {
            [first, second] if is_free && cameras.is_none() => {
                pairs.push(Pair { folder, media: vec![first.clone(), second.clone()], is_ordered: false });
            }
            _ => left.extend_from_slice(together),
        }
    }
    // If most are left over, takes share folders, and two that are alone in one need not belong together.
    if left.len() > 2 * pairs.len() {
        left.extend(pairs.extract_if(.., |pair| !pair.is_ordered).flat_map(|pair| pair.media));
    }
    pairs.sort_by(|a, b| a.folder.cmp(&b.folder));
    (pairs, left)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_that_recorders_leave_are_paired() {
        for (files, wanted) in [
            ("T1/bottom.mp4 T1/top.mp4 T2/bottom.mp4 T2/top.mp4", "T1=T1/top.mp4 T2=T2/top.mp4"),
            (
                "d/T1_Bottom.mov d/T1_Top.mov d/T2_Bottom.mov d/T2_Top.mov e/T1_Top.mov e/T1_Bottom.mov",
                "d/T1=d/T1_Top.mov d/T2=d/T2_Top.mov e/T1=e/T1_Top.mov",
            ),
            ("cam_A/T1.mp4 cam_A/T2.mp4 cam_B/T1.mp4 cam_B/T2.mp4", "T1=cam_A/T1.mp4 T2=cam_A/T2.mp4"),
            (
                "sc1_a-cam-1.mp4 sc1_a-cam-2.mp4 sc1_b-cam-1.mp4 sc1_b-cam-2.mp4 x.mp4",
                "sc1_a=sc1_a-cam-1.mp4 sc1_b=sc1_b-cam-1.mp4 x.mp4",
            ),
            ("T1/A001_C3_L.mov T1/A001_C3_R.mov", "T1=T1/A001_C3_L.mov"),
            ("T1/GH01.MP4 T1/GH02.MP4 T2/top.mp4", "T1=T1/GH01.MP4 T2/top.mp4"),
        ] {
            let (pairs, left) = find(files.split(' ').map(PathBuf::from).collect(), None);
            let pairs = pairs.iter().map(|pair| format!("{}={}", pair.folder.display(), pair.media[0].display()));
            assert_eq!(
                pairs.chain(left.iter().map(|path| path.display().to_string())).collect::<Vec<_>>().join(" "),
                wanted
            );
        }
    }
}
