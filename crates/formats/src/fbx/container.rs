//! The records of a binary FBX, and the sections that every file has.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};

use fbxcel::low::FbxVersion;
use fbxcel::low::v7400::AttributeValue as Value;
use fbxcel::writer::v7400::binary::{self, FbxFooter, Writer};
use mimetic_core::{Clock, Rate};

use crate::Export;

const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
// Autodesk's reader checks that the identifier, the time of creation and the footer agree.
const FILE_ID: u128 = 0x28b32aeb_b624ccc2_bfc8b02a_a92bfcf1;
const CREATED: &str = "1970-01-01 10:00:00:000";
const FOOTER_ID: u128 = 0xfabcab09_d0c8d466_b176fb83_1cf7267e;

pub(super) struct Record {
    name: &'static str,
    values: Vec<Value>,
    children: Vec<Record>,
}

/// `record!("Name", value, ...; children)`
macro_rules! record {
    ($name:expr $(, $value:expr)* $(; $children:expr)?) => {
        $crate::fbx::container::Record::new($name, vec![$($value.into()),*])$(.with($children))?
    };
}
pub(super) use record;

impl Record {
    pub fn new(name: &'static str, values: Vec<Value>) -> Self {
        Self { name, values, children: Vec::new() }
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Record>) -> Self {
        self.children.extend(children);
        self
    }

    /// A property of one or three numbers.
    pub fn numbers(name: &str, kind: &str, flags: &str, numbers: &[f64]) -> Self {
        let mut property = record!("P", name, kind, "", flags);
        property.values.extend(numbers.iter().map(|&number| Value::F64(number)));
        property
    }

    fn write(&self, writer: &mut Writer<Cursor<Vec<u8>>>) -> binary::Result<()> {
        let mut out = writer.new_node(self.name)?;
        for value in &self.values {
            match value {
                Value::Bool(value) => out.append_bool(*value),
                Value::I16(value) => out.append_i16(*value),
                Value::I32(value) => out.append_i32(*value),
                Value::I64(value) => out.append_i64(*value),
                Value::F32(value) => out.append_f32(*value),
                Value::F64(value) => out.append_f64(*value),
                Value::ArrBool(values) => out.append_arr_bool_from_iter(None, values.iter().copied()),
                Value::ArrI32(values) => out.append_arr_i32_from_iter(None, values.iter().copied()),
                Value::ArrI64(values) => out.append_arr_i64_from_iter(None, values.iter().copied()),
                Value::ArrF32(values) => out.append_arr_f32_from_iter(None, values.iter().copied()),
                Value::ArrF64(values) => out.append_arr_f64_from_iter(None, values.iter().copied()),
                Value::String(text) => out.append_string_direct(text),
                Value::Binary(bytes) => out.append_binary_direct(bytes),
            }?;
        }
        self.children.iter().try_for_each(|child| child.write(writer))?;
        writer.close_node()
    }
}

/// A file being built: one take of objects and their connections.
pub(super) struct File<'a> {
    pub export: Export<'a>,
    pub clock: Clock,
    pub layer: i64,
    frames: usize,
    objects: Vec<Record>,
    connections: Vec<Record>,
}

impl<'a> File<'a> {
    pub const SCENE: i64 = 0;

    pub fn new(export: Export<'a>, clock: Clock, frames: usize) -> Self {
        let mut file = Self { export, clock, layer: 0, frames, objects: Vec::new(), connections: Vec::new() };
        let span = ["LocalStart", "LocalStop", "ReferenceStart", "ReferenceStop"]
            .into_iter()
            .zip([file.ticks(0), file.end()].repeat(2));
        let span = record!("Properties70"; span.map(|(name, time)| record!("P", name, "KTime", "Time", "", time)));
        let stack = file.add(["AnimationStack", "AnimStack", ""], export.name, [span]);
        file.layer = file.add(["AnimationLayer", "AnimLayer", ""], "BaseLayer", [record!("Properties70")]);
        file.connect(file.layer, stack);
        file
    }

    pub fn ticks(&self, frame: usize) -> i64 {
        ((self.clock.first + frame) as f64 * (TICKS_PER_SECOND / self.clock.rate.fps())).round() as i64
    }

    fn end(&self) -> i64 {
        self.ticks(self.frames - 1)
    }

    /// Adds an object of a record name, class and subclass, and gives its number.
    pub fn add(
        &mut self,
        [kind, class, subclass]: [&'static str; 3],
        name: &str,
        children: impl IntoIterator<Item = Record>,
    ) -> i64 {
        let id = 1000 + self.objects.len() as i64;
        self.objects.push(
            record!(kind, id, format!("{}\0\x01{class}", name.replace(char::is_control, " ")), subclass; children),
        );
        id
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.connections.push(record!("C", "OO", child, parent));
    }

    pub fn connect_to_property(&mut self, child: i64, parent: i64, property: &str) {
        self.connections.push(record!("C", "OP", child, parent, property));
    }

    fn settings(&self) -> Record {
        let axes = [
            ("UpAxis", 1),
            ("UpAxisSign", 1),
            ("FrontAxis", 2),
            ("FrontAxisSign", 1),
            ("CoordAxis", 0),
            ("CoordAxisSign", 1),
        ];
        let properties =
            record!("Properties70"; axes.map(|(name, value)| record!("P", name, "int", "Integer", "", value))).with([
                record!("P", "UnitScaleFactor", "double", "Number", "", 1.0),
                record!("P", "OriginalUnitScaleFactor", "double", "Number", "", 1.0),
                record!("P", "TimeMode", "enum", "", "", time_mode(self.clock)),
                record!("P", "TimeSpanStart", "KTime", "Time", "", self.ticks(0)),
                record!("P", "TimeSpanStop", "KTime", "Time", "", self.end()),
                record!("P", "CustomFrameRate", "double", "Number", "", self.clock.rate.fps()),
            ]);
        record!("GlobalSettings"; [record!("Version", 1000), properties])
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
        self.objects.iter().for_each(|object| *counts.entry(object.name).or_default() += 1);
        let kinds = counts.iter().map(|(&kind, &count)| record!("ObjectType", kind; [record!("Count", count)]));
        let stamp = ["Version", "Year", "Month", "Day", "Hour", "Minute", "Second", "Millisecond"]
            .into_iter()
            .zip([1000, 1970, 1, 1, 10, 0, 0, 0]);
        let (name, start, end) = (self.export.name, self.ticks(0), self.end());
        let active = record!("Properties70"; [record!("P", "ActiveAnimStackName", "KString", "", "", name)]);
        let take = [
            record!("FileName", format!("{name}.tak")),
            record!("LocalTime", start, end),
            record!("ReferenceTime", start, end),
        ];
        let sections = [
            record!("FBXHeaderExtension"; [
                record!("FBXHeaderVersion", 1003),
                record!("FBXVersion", 7400),
                record!("EncryptionType", 0),
                record!("CreationTimeStamp"; stamp.map(|(name, value)| record!(name, value))),
                record!("Creator", "Mimetic"),
            ]),
            record!("FileId", FILE_ID.to_be_bytes().to_vec()),
            record!("CreationTime", CREATED),
            record!("Creator", "Mimetic"),
            self.settings(),
            record!("Documents"; [record!("Count", 1), record!("Document", 1i64, "Scene", "Scene"; [active, record!("RootNode", Self::SCENE)])]),
            record!("References"),
            record!("Definitions"; [record!("Version", 100), record!("Count", counts.values().sum::<i32>())])
                .with(kinds),
            record!("Objects"; self.objects),
            record!("Connections"; self.connections),
            record!("Takes"; [record!("Current", name), record!("Take", name; take)]),
        ];
        let bytes = || {
            let mut writer = Writer::new(Cursor::new(Vec::new()), FbxVersion::V7_4)?;
            sections.iter().try_for_each(|section| section.write(&mut writer))?;
            writer.finalize(&FbxFooter { unknown1: Some(&FOOTER_ID.to_be_bytes()), ..FbxFooter::default() })
        };
        out.write_all(bytes().map_err(|error| io::Error::other(error.to_string()))?.get_ref())
    }
}

fn time_mode(Clock { rate, start, .. }: Clock) -> i32 {
    const CUSTOM: i32 = 14;
    let modes = [
        (120.0, 1),
        (100.0, 2),
        (60.0, 3),
        (50.0, 4),
        (48.0, 5),
        (30.0, 6),
        (29.97, if start.is_drop_frame() { 8 } else { 9 }),
        (25.0, 10),
        (24.0, 11),
        (23.976, 13),
        (96.0, 15),
        (72.0, 16),
        (59.94, 17),
    ];
    modes.into_iter().find(|(fps, _)| Rate::from_fps(*fps) == Ok(rate)).map_or(CUSTOM, |(_, mode)| mode)
}
