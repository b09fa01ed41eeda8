use std::ops::Range;
use std::path::{Path, PathBuf};

use mimetic_api::tools::{Comparison, Solved, find_performances, find_version, list_versions};
use mimetic_api::{Error, Result};
use serde_json::{Value, json};

use crate::console::Voice;
use crate::failure::{Failure, Outcome};
use crate::shoot_arguments::{Compare, version};

/// The rest are in the JSON.
const MOST_RANGES: usize = 6;

/// A take's name, and the two results to compare if it has two.
type Pair = (String, Result<Option<[PathBuf; 2]>>);

fn versions_of(result: &Path, numbers: &[usize]) -> Result<Option<[PathBuf; 2]>> {
    let folder = |number: &usize| find_version(result, *number).map(|version| version.folder);
    Ok(match numbers {
        [first, second] => Some([folder(first)?, folder(second)?]),
        [first] => Some([folder(first)?, result.to_owned()]),
        _ => {
            let versions = list_versions(result);
            let present = versions.iter().position(|version| version.is_current).unwrap_or(0);
            versions.get(present.checked_sub(1).unwrap_or(1)).map(|other| [other.folder.clone(), result.to_owned()])
        }
    })
}

fn pairs(Compare { first, others, voice, .. }: &Compare) -> Result<Vec<Pair>> {
    let takes = find_performances(std::slice::from_ref(first))?;
    let numbers: Option<Vec<usize>> =
        others.iter().map(|other| version(other.to_str()?).ok().filter(|_| !other.exists())).collect();
    if let Some(numbers) = numbers {
        return Ok(takes.into_iter().map(|(name, result)| (name, versions_of(&result, &numbers))).collect());
    }
    if others.len() > 1 {
        return Err(Error::new("three things cannot be compared")
            .remedy("give two results, or one and its versions, as in v1 v2"));
    }
    let seconds = find_performances(others)?;
    if let ([(name, first)], [(_, second)]) = (&takes[..], &seconds[..]) {
        return Ok(vec![(name.clone(), Ok(Some([first.clone(), second.clone()])))]);
    }
    for (own, rest, folder) in [(&takes, &seconds, first), (&seconds, &takes, &others[0])] {
        let alone = own.iter().filter(|(name, _)| rest.iter().all(|(other, _)| other != name));
        alone.for_each(|(name, _)| voice.warn(format_args!("{name} is only in {}", folder.display())));
    }
    let pair = |(name, first): (String, PathBuf)| {
        let second = seconds.iter().find(|(other, _)| *other == name)?.1.clone();
        Some((name, Ok(Some([first, second]))))
    };
    Some(takes.into_iter().filter_map(pair).collect::<Vec<_>>()).filter(|pairs| !pairs.is_empty()).ok_or_else(|| {
        Error::new("they have no take in common").remedy("give two folders of one session, or two takes")
    })
}

fn report(take: &str, comparison: &Comparison, tolerance: f64, voice: Voice) {
    let Comparison { versions, clock, frames, changed, differences, peaks, fit_errors, notes } = comparison;
    let ends = |range: &Range<usize>| [range.start, range.end - 1];
    let muscles = differences.iter().map(|difference| {
        let ranges = difference.ranges.iter().map(ends).map(|ends| json!({ "frames": ends, "timecodes": ends.map(|end| clock.timecode(end)) }));
        json!({ "muscle": difference.muscle, "largest": difference.largest, "at": difference.at, "ranges": ranges.collect::<Value>() })
    });
    let fields = json!({
        "take": take, "status": "compared", "versions": versions, "frames": ends(frames), "changed": changed, "notes": notes,
        "differ_most": peaks, "fit_errors": fit_errors, "fits_better": comparison.better().map(|at| ["first", "second"][at]),
        "muscles": muscles.collect::<Value>(),
    });
    voice.event("take", fields);

    let cause = if changed.is_empty() { String::new() } else { format!(" (changed: {})", changed.join(", ")) };
    let finding = match differences.len() {
        0 => "no muscle differs".to_owned(),
        1 => "1 muscle differs".to_owned(),
        count => format!("{count} muscles differ"),
    };
    voice.show(format_args!(
        "{take}: from version {} to {}{cause}, {finding} by more than {tolerance}",
        versions[0], versions[1]
    ));
    let called = match versions[0] == versions[1] {
        true => ["the first", "the second"].map(str::to_owned),
        false => versions.map(|number| format!("version {number}")),
    };
    let most = peaks.iter().map(usize::to_string).reduce(|list, frame| format!("{list}, {frame}"));
    let most = most.map(|frames| format!("they differ most in frames {frames}"));
    comparison.verdict(&called).iter().chain(&most).chain(notes).for_each(|text| voice.show(format_args!("  {text}")));
    let rows = differences.iter().map(|difference| {
        let mut ranges: Vec<String> =
            difference.ranges.iter().map(ends).map(|[first, last]| format!("{first}..{last}")).collect();
        if ranges.len() > MOST_RANGES {
            let more = ranges.drain(MOST_RANGES..).count();
            ranges.push(format!("and {more} more"));
        }
        let (largest, at) = (format!("{:+.3}", difference.largest), difference.at);
        vec![difference.muscle.clone(), largest, at.to_string(), clock.timecode(at).to_string(), ranges.join(", ")]
    });
    if !differences.is_empty() {
        voice.table(&["muscle", "largest", "at frame", "timecode", "frames that differ"], rows);
    }
}

pub fn run(arguments: &Compare) -> Outcome {
    let (pairs, voice) = (pairs(arguments).map_err(Failure::Take)?, arguments.voice);
    let compare = |(take, pair): &Pair| {
        match pair.clone()? {
            Some([first, second]) => {
                let comparison =
                    Comparison::new([&Solved::open(&first)?, &Solved::open(&second)?], arguments.tolerance)?;
                report(take, &comparison, arguments.tolerance, voice);
            }
            None => {
                voice.show(format_args!("{take}: it has only one version"));
                voice.event("take", json!({ "take": take, "status": "one_version" }));
            }
        }
        Ok(())
    };
    let failures = pairs.iter().filter_map(|pair| compare(pair).err().map(|error| voice.take_failed(&pair.0, &error)));
    super::solve::tally(failures.count(), pairs.len(), 0)
}
