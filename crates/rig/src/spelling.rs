//! Finds the atlas's entry for a name, however a rig or a tracker spells it.

use std::collections::{HashMap, HashSet};

use crate::Side;
use crate::names::{pieces, side_of, side_word};

/// What MetaHuman, Daz and Rocketbox put before a name, without any digits.
const KNOWN_PREFIXES: [&str; 6] = ["ctrlexpressions", "ectrl", "facsbs", "facsctrl", "facsjnt", "ak"];
/// Any other prefix is one where it stands before so many muscles' names, or before most of the names.
const LEAST_FAMILY: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Meaning {
    pub entry: usize,
    /// Which of a pair it is.
    pub side: Option<Side>,
    /// Whether it is one of several shapes that share the muscle's work.
    pub is_part: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Spellings {
    meanings: HashMap<String, Meaning>,
    /// Those that hold a word for a side.
    sided: HashSet<String>,
    /// The entries whose names may take a side.
    paired: HashSet<usize>,
}

/// What is left of a name without its case, its punctuation, or the padding in `AU01`.
fn spelling(name: &str) -> String {
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    letters.replacen("au0", "au", 1)
}

/// The same for `AK_09_` and `AK_10_`.
fn family(prefix: &[&str]) -> String {
    spelling(&prefix.concat()).replace(|c: char| c.is_ascii_digit(), "")
}

fn is_known(prefix: &[&str]) -> bool {
    // Character Creator numbers ARKit's shapes from A01.
    KNOWN_PREFIXES.contains(&family(prefix).as_str()) || (family(prefix) == "a" && prefix.concat().len() == 3)
}

impl Spellings {
    /// Gives what the name means already, if that is another entry.
    pub fn claim(&mut self, name: &str, meaning: Meaning) -> Option<usize> {
        self.sided.extend(side_of(name).map(|_| spelling(name)));
        Some(self.meanings.entry(spelling(name)).or_insert(meaning).entry).filter(|entry| *entry != meaning.entry)
    }

    /// Lets every name so far of these entries take a side, even with no mark between the two.
    pub fn pair(&mut self, entries: HashSet<usize>) {
        let mut plain: Vec<(String, Meaning)> = self.meanings.clone().into_iter().collect();
        plain.retain(|(_, meaning)| meaning.side.is_none() && entries.contains(&meaning.entry));
        plain.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, meaning) in plain {
            for (side, word) in [(Side::Left, "l"), (Side::Left, "left"), (Side::Right, "r"), (Side::Right, "right")] {
                for sided in [format!("{name}{word}"), format!("{word}{name}")] {
                    if !self.meanings.contains_key(&sided) {
                        self.sided.insert(sided.clone());
                        self.meanings.insert(sided, Meaning { side: Some(side), ..meaning });
                    }
                }
            }
        }
        self.paired = entries;
    }

    /// A word for a side is never taken as letters of another: `Cheek_Raise_R` is no `cheekRaiser`.
    fn bare(&self, words: &[&str]) -> Option<Meaning> {
        // Daz marks the shapes that it subdivides.
        let words = words.strip_suffix(&["div2"]).unwrap_or(words);
        // Rocketbox spells out each FACS unit after its number: `AU_12_L_LipCornerPuller`.
        if let ["AU", number, described @ ..] = words
            && let Some(found) = self.bare(described)
            && self.meanings.get(&spelling(&format!("AU{number}"))).is_none_or(|unit| unit.entry == found.entry)
        {
            return Some(found);
        }
        let whole = spelling(&words.concat());
        let (sides, stem): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| side_word(word).is_some());
        match sides[..] {
            [side] if !self.sided.contains(&whole) => {
                let found = self.meanings.get(&spelling(&stem.concat()))?;
                (found.side.is_none() && self.paired.contains(&found.entry))
                    .then_some(Meaning { side: side_word(side), ..*found })
            }
            _ => self.meanings.get(&whole).copied(),
        }
    }

    /// With the length of the shortest prefix that hides it. A prefix holds no side, and is no shape of its own, as
    /// the first part of a corrective's name is.
    fn behind_prefix(&self, words: &[&str], others: &HashSet<String>) -> Option<(Meaning, usize)> {
        let is_prefix = |prefix: &[&str]| {
            prefix.last().is_none_or(|word| side_word(word).is_none())
                && self.bare(prefix).is_none()
                && (is_known(prefix) || !others.contains(&spelling(&prefix.concat())))
        };
        let lengths = (0..words.len().min(8)).take_while(|&length| length == 0 || is_prefix(&words[..length]));
        lengths.into_iter().find_map(|length| Some((self.bare(&words[length..])?, length)))
    }

    pub fn find(&self, name: &str) -> Option<Meaning> {
        let words = pieces(name);
        let (meaning, prefix) = self.behind_prefix(&words, &HashSet::new())?;
        (prefix == 0 || is_known(&words[..prefix])).then_some(meaning)
    }

    /// What each name means among the others, and how many muscles are named with the same prefix as it.
    pub fn find_all(&self, names: &[&str]) -> Vec<Option<(Meaning, usize)>> {
        let all: HashSet<String> = names.iter().map(|name| spelling(name)).collect();
        let find = |name: &&str| {
            // In one letter case, only `nosewrinklel` shows that `nosewrinkler` has a side.
            let stem = name.strip_suffix(['r', 'R']).filter(|stem| all.contains(&spelling(&format!("{stem}l"))));
            let marked = stem.map_or((*name).to_owned(), |stem| format!("{stem}_R"));
            let words = pieces(&marked);
            let (meaning, prefix) = self.behind_prefix(&words, &all)?;
            Some((meaning, family(&words[..prefix]), prefix == 0 || is_known(&words[..prefix])))
        };
        let found: Vec<Option<(Meaning, String, bool)>> = names.iter().map(find).collect();
        let mut families: HashMap<&str, Vec<usize>> = HashMap::new();
        for (meaning, family, _) in found.iter().flatten() {
            families.entry(family).or_default().push(meaning.entry);
        }
        let judged = |found: &Option<(Meaning, String, bool)>| {
            let (meaning, family, is_sure) = found.as_ref()?;
            let members = &families[family.as_str()];
            let muscles = members.iter().collect::<HashSet<_>>().len();
            let is_shared = muscles >= LEAST_FAMILY || (muscles > 1 && 2 * members.len() > names.len());
            (*is_sure || is_shared).then_some((*meaning, muscles))
        };
        found.iter().map(judged).collect()
    }
}
