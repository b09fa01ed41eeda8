//! What is asked of an export, and the ways in which that sends each take out.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, Result};
use mimetic_files::Gate;
use mimetic_shoot::{Cut, SESSION_FILE, Selection, Setup, Source, Take, file_name, load_atlas};
use mimetic_store::Manifest;

use crate::input::Input;
use crate::options::ExportOptions;
use crate::order::Order;
use crate::performance::Performance;
use crate::whence::find_take;
use crate::writers::Format;

const PLACEHOLDERS: [&str; 3] = ["{shot}", "{actor}", "{take}"];

pub struct ExportRequest<'a> {
    /// A file, or with `formats` or no extension a folder. Either may hold placeholders.
    pub output: &'a Path,
    pub formats: &'a [Format],
    pub selection: Selection,
    /// Where the takes are now, if they have moved.
    pub footage: Option<&'a Path>,
    /// Whether to start from the session's character, map and edits, although a format is given.
    pub session: bool,
    pub gate: &'a Gate,
    /// Puts the flags over a session's choices, or over the defaults.
    pub flags: &'a dyn Fn(ExportOptions) -> ExportOptions,
}

fn setup_of(input: &Input, footage: Option<&Path>) -> Result<(Setup, Vec<Order>)> {
    let setup = Take::read(&find_take(&input.solved()?, footage)?)?.setup;
    Order::all(&setup).map(|orders| (setup, orders))
}

/// What a result's session now gives its take.
pub fn session_options(input: &Input, footage: Option<&Path>) -> Result<ExportOptions> {
    setup_of(input, footage).map(|(setup, _)| ExportOptions::of(&setup))
}

/// One way in which a take is to be exported.
pub struct Way {
    pub options: ExportOptions,
    pub formats: Vec<Format>,
    name: Option<String>,
    /// The kinds of file that the session has for it, and that it leaves out.
    pub passed_over: Vec<&'static str>,
}

struct Chosen {
    /// With the flags over them.
    options: ExportOptions,
    /// The kinds of file that the session has for this format, and that are left out.
    passed_over: Vec<&'static str>,
}

impl Input {
    /// What selects need to know of it.
    pub(crate) fn source(&self, name: &str, options: &ExportOptions) -> Result<Source> {
        if !self.is_curve_file() {
            let Manifest { clips, actor, tracking, .. } = self.solved()?.manifest;
            return Ok(Source { name: name.to_owned(), clips, actor, whole: tracking.whole() });
        }
        let whole = Performance::open(self, options.foreign, &load_atlas(options.atlas.as_deref())?)?.whole();
        Ok(Source { name: name.to_owned(), clips: Vec::new(), actor: None, whole })
    }

    /// The one part of it that a selection means, or none for all of it.
    pub fn cut(&self, name: &str, selection: &Selection, options: &ExportOptions) -> Result<Option<Cut>> {
        if selection.is_everything() {
            return Ok(None);
        }
        match &selection.find(&[self.source(name, options)?], options.rate)?.cuts[..] {
            [(_, cut)] => Ok(Some(cut.clone())),
            cuts => Err(Error::new(format!("{} of the selects are in it, and one is wanted", cuts.len()))
                .at(name)
                .remedy("give its frames, or export to files")),
        }
    }
}

impl ExportRequest<'_> {
    /// Which of a session's characters, maps and edits an export takes when the command names the format.
    fn choose(&self, setup: &Setup, orders: &[Order], format: Option<Format>) -> Result<Chosen> {
        let orders = || orders.iter().filter(|order| format.is_some_and(|format| order.formats.contains(&format)));
        let mut offered: Vec<ExportOptions> = orders().map(|order| (self.flags)(order.files(setup))).collect();
        offered.dedup();
        offered.extend(offered.is_empty().then(|| (self.flags)(ExportOptions::of(setup))));
        let plain = (self.flags)(ExportOptions::default());
        // `--format glb` picks out the table that was written for .glb.
        let picks_table = !self.formats.is_empty()
            && orders().any(|order| order.has_own_rig())
            && (plain.character.is_none() && plain.map.is_none());
        let options = match &offered[..] {
            [only] if self.session || picks_table => only.clone(),
            _ if self.session => {
                let cause = "the session's [[export]] tables give this format different characters, maps or edits";
                return Err(Error::in_file(self.output, cause).remedy("name no format, to write each of them"));
            }
            _ => plain,
        };
        let files = |of: &ExportOptions| [&of.character, &of.map, &of.edits, &of.poses].map(Option::is_some);
        let is_left_out = |at: &usize| !files(&options)[*at] && offered.iter().any(|theirs| files(theirs)[*at]);
        let passed_over = (0..4).filter(is_left_out).map(|at| ["character", "map", "edits", "poses"][at]).collect();
        Ok(Chosen { options, passed_over })
    }

    fn names_a_format(&self) -> bool {
        !self.formats.is_empty()
            || (self.output.extension().is_some() && !self.output.is_dir())
            || Format::of(self.output).is_ok()
    }

    /// One for each set of the session's files that the named formats take.
    fn named_ways(&self, input: &Input) -> Result<Vec<Way>> {
        let (setup, orders) = setup_of(input, self.footage)
            .or_else(|error| if self.session { Err(error) } else { Ok(Default::default()) })?;
        let mut ways: Vec<Way> = Vec::new();
        for format in self.formats.iter().copied().map(Some).chain(self.formats.is_empty().then_some(None)) {
            let Chosen { options, passed_over } =
                self.choose(&setup, &orders, format.or(Format::of(self.output).ok()))?;
            let at = ways.iter().take_while(|way| way.options != options).count();
            ways.extend((at == ways.len()).then(|| Way {
                options,
                formats: Vec::new(),
                name: None,
                passed_over: Vec::new(),
            }));
            ways[at].formats.extend(format);
            ways[at].passed_over.extend(passed_over);
        }
        // They share one sound and one plate.
        ways[1..].iter_mut().for_each(|way| (way.options.sound, way.options.plate) = (false, false));
        Ok(ways)
    }

    pub(crate) fn ways(&self, input: &Input) -> Result<Vec<Way>> {
        if self.names_a_format() {
            return self.named_ways(input);
        }
        let way = |options, formats: &[Format], name| Way {
            options: (self.flags)(options),
            formats: formats.to_vec(),
            name,
            passed_over: Vec::new(),
        };
        let remedy = format!("end -o with a format's extension, add --format, or give {SESSION_FILE} an [[export]]");
        let unordered = || Error::in_file(self.output, "no format is named").remedy(&remedy);
        let (setup, orders) = if input.is_curve_file() { Default::default() } else { setup_of(input, self.footage)? };
        let ways = orders.iter().map(|order| way(order.options(&setup), &order.formats, order.name.clone()));
        Some(ways.collect::<Vec<_>>()).filter(|ways| !ways.is_empty()).ok_or_else(unordered)
    }

    /// The file, or for a folder the files' path with no extension.
    pub(crate) fn path(&self, way: &Way, take: &str, input: &Input, shot: Option<&str>) -> PathBuf {
        let filled = |pattern: &str| {
            let actor = pattern.contains("{actor}").then(|| input.solved().ok()?.manifest.actor).flatten();
            let values = [shot.unwrap_or("{take}"), &file_name(actor.as_deref().unwrap_or("actor")), take];
            PLACEHOLDERS.iter().zip(values).fold(pattern.to_owned(), |text, (key, value)| text.replace(key, value))
        };
        let pattern = self.output.to_str().filter(|text| PLACEHOLDERS.iter().any(|key| text.contains(key)));
        let output = pattern.map_or(self.output.to_owned(), |pattern| filled(pattern).into());
        let names_each = pattern.is_some_and(|text| text.contains("{take}") || text.contains("{shot}"));
        match &way.name {
            Some(name) => output.join(filled(name)),
            None if way.formats.is_empty() || names_each => output,
            None => output.join(filled("{shot}")),
        }
    }
}
