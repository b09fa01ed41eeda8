//! What a shape's name says about it, given the rig's other names.

use crate::Side;

/// A name as words, in lower case.
pub fn words(name: &str) -> Vec<String> {
    name.split(['_', '+', ' ', '.', '-']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn side_word(word: &str) -> Option<Side> {
    match word.to_lowercase().as_str() {
        "l" | "left" => Some(Side::Left),
        "r" | "right" => Some(Side::Right),
        _ => None,
    }
}

/// The side that a name ends or starts with, and the rest of it.
pub fn side_of(name: &str) -> Option<(Side, Vec<String>)> {
    let spaced = name.strip_suffix("Left").map(|stem| format!("{stem}_L"));
    let spaced = spaced.or_else(|| name.strip_suffix("Right").map(|stem| format!("{stem}_R")));
    let mut words = words(spaced.as_deref().unwrap_or(name));
    let position = [words.len().checked_sub(1)?, 0].into_iter().find(|&index| side_word(&words[index]).is_some())?;
    Some((side_word(&words.remove(position))?, words))
}

/// One input of a derived shape: a primary shape, at full strength or at a percentage.
pub type Term = (usize, Option<u32>);

/// `_1` and `_02` number a rig's variants, so only plain numbers from 5 to 100 are percentages.
fn percentage(word: &str) -> Option<u32> {
    word.parse().ok().filter(|value| (5..=100).contains(value) && !word.starts_with(['0', '+']))
}

/// Splits `name` into the names of `primaries`: one with a percentage for an in-between, several
/// for a corrective.
pub fn terms(name: &[String], primaries: &[(usize, Vec<String>)]) -> Option<Vec<Term>> {
    let shared_side = name.last().filter(|word| side_word(word).is_some());
    split(name, primaries, shared_side, &mut vec![false; name.len() + 1]).filter(|terms| match terms[..] {
        [(_, percent)] => percent.is_some_and(|percent| percent < 100),
        _ => terms.iter().enumerate().all(|(index, term)| terms[..index].iter().all(|other| other.0 != term.0)),
    })
}

fn split(
    rest: &[String],
    primaries: &[(usize, Vec<String>)],
    shared_side: Option<&String>,
    dead_ends: &mut [bool],
) -> Option<Vec<Term>> {
    if rest.is_empty() {
        return Some(Vec::new());
    }
    if dead_ends[rest.len()] {
        return None;
    }
    let find = |words: &[String]| primaries.iter().find(|(_, other)| other == words).map(|(shape, _)| *shape);
    for length in (1..=rest.len()).rev() {
        let (head, tail) = rest.split_at(length);
        // In `cheekSquint_mouthSmile_L` and `eyeBlink_50_L`, the last word is every term's side.
        let sided = || shared_side.and_then(|side| find(&[head, std::slice::from_ref(side)].concat()));
        let Some(shape) = find(head).or_else(sided) else { continue };
        let percent = tail.first().and_then(|word| percentage(word));
        let mut tail = &tail[usize::from(percent.is_some())..];
        if tail.len() == 1 && shared_side.is_some() && find(head).is_none() {
            tail = &[];
        }
        if let Some(mut terms) = split(tail, primaries, shared_side, dead_ends) {
            terms.insert(0, (shape, percent));
            return Some(terms);
        }
    }
    dead_ends[rest.len()] = true;
    None
}
