//! The one TOML reader. Every value remembers where it was written, so any error can say.

use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use crate::{Error, Rate, Result, text};

/// A value, with the file and line or the flag that gave it.
#[derive(Debug, Clone)]
pub struct Node {
    /// In lower case.
    pub key: String,
    /// The key as it was typed.
    pub spelling: String,
    pub place: String,
    value: Value,
}

#[derive(Debug, Clone)]
enum Value {
    Text(String),
    Number(f64),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<Node>),
}

impl Node {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?, &path.display().to_string())
    }

    pub fn parse(source: &str, file: &str) -> Result<Self> {
        let place = |offset: usize| {
            let breaks = source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            format!("{file}:{}", breaks + 1)
        };
        let table = DeTable::parse(source).map_err(|error| {
            Error::new(format!("not valid TOML: {}", error.message()))
                .at(place(error.span().map_or(0, |span| span.start)))
                .remedy("write `key = value`, with text in straight quotes, paths with `/` and decimals with a point")
        })?;
        Self::convert("", file.to_owned(), &DeValue::Table(table.into_inner()), &place)
    }

    /// A value from the command line, where text needs no quotes.
    pub fn from_argument(key: &str, value: &str, place: &str) -> Self {
        let typed = DeValue::parse(value)
            .ok()
            .and_then(|value| Self::convert(key, place.to_owned(), value.get_ref(), &|_| place.to_owned()).ok());
        typed.unwrap_or_else(|| Self {
            key: key.to_lowercase(),
            spelling: key.to_owned(),
            place: place.to_owned(),
            value: Value::Text(value.to_owned()),
        })
    }

    /// This node with other text as its value.
    pub fn with_text(&self, text: &str) -> Self {
        Self { value: Value::Text(text.to_owned()), ..self.clone() }
    }

    pub fn empty_table(key: &str, place: &str) -> Self {
        Self { key: key.to_owned(), spelling: key.to_owned(), place: place.to_owned(), value: Value::Table(Vec::new()) }
    }

    fn convert(key: &str, place: String, value: &DeValue, locate: &dyn Fn(usize) -> String) -> Result<Self> {
        let value = match value {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Integer(number) => {
                Value::Number(i64::from_str_radix(number.as_str(), number.radix()).map_or(f64::NAN, |n| n as f64))
            }
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| Self::convert(key, locate(item.span().start), item.get_ref(), locate))
                    .collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let mut entries: Vec<Node> = Vec::new();
                for (name, item) in table {
                    let entry = Self::convert(name.get_ref(), locate(name.span().start), item.get_ref(), locate)?;
                    if entries.iter().any(|other| other.key == entry.key) {
                        let cause = format!("`{}` is given twice, in different letter case", entry.key);
                        return Err(entry.error(cause).remedy("keep one spelling"));
                    }
                    entries.push(entry);
                }
                Value::Table(entries)
            }
        };
        Ok(Self { key: key.to_lowercase(), spelling: key.to_owned(), place, value })
    }

    /// The value as text that comments, spacing and the order of keys do not change.
    pub fn canonical(&self) -> String {
        match &self.value {
            Value::Text(text) => format!("{text:?}"),
            Value::Number(number) => number.to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => format!("[{}]", items.iter().map(Self::canonical).collect::<Vec<_>>().join(",")),
            Value::Table(entries) => {
                let mut entries: Vec<_> = entries.iter().map(|at| format!("{}={}", at.key, at.canonical())).collect();
                entries.sort();
                format!("{{{}}}", entries.join(","))
            }
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).at(&self.place)
    }

    fn expected(&self, what: &str) -> Error {
        let found = match &self.value {
            Value::Text(text) => format!("the text \"{text}\""),
            Value::Number(number) => number.to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::List(_) => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        };
        self.error(format!("`{}` cannot be {found}", self.key)).remedy(format!("give {what}"))
    }

    pub fn entries(&self) -> Result<&[Node]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.expected(&format!("a table, headed [{}]", self.key))),
        }
    }

    /// Refuses any key outside `keys`.
    pub fn allow(&self, keys: &[&str]) -> Result<()> {
        match self.entries()?.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) => Err(text::unknown("key", &entry.key, keys).at(&entry.place)),
            None => Ok(()),
        }
    }

    /// Refuses a file that a later release wrote.
    pub fn check_format_version(&self, known: usize) -> Result<()> {
        match self.get("format_version") {
            Some(node) if node.whole_within(1, 1_000_000)? > known => {
                Err(node.error(format!("this Mimetic reads up to format version {known}")).remedy("upgrade Mimetic"))
            }
            _ => Ok(()),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().ok()?.iter().find(|entry| entry.key == key)
    }

    /// Reads `key` with `read`, if it is there.
    pub fn optional<'a, T>(&'a self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn require(&self, key: &str) -> Result<&Node> {
        self.get(key)
            .ok_or_else(|| self.error(format!("`{key}` is missing")).remedy(format!("add a line `{key} = ...`")))
    }

    /// Adds `entry` to a table, in place of any with the same key.
    pub fn set(&mut self, entry: Node) {
        if let Value::Table(entries) = &mut self.value {
            entries.retain(|other| other.key != entry.key);
            entries.push(entry);
        }
    }

    /// The tables headed `[[key]]`.
    pub fn tables(&self, key: &str) -> Result<&[Node]> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Node { value: Value::List(items), .. }) if items.iter().all(|item| item.entries().is_ok()) => {
                Ok(items)
            }
            Some(other) => Err(other.expected(&format!("tables headed [[{key}]], with double brackets"))),
        }
    }

    /// A list's items, or the value itself as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        self.items().iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    /// A path, which is relative to `folder`.
    pub fn path(&self, folder: &Path) -> Result<PathBuf> {
        Ok(folder.join(self.text()?.replace('\\', "/")))
    }

    /// The position of this text among `valid`.
    pub fn choice<S: AsRef<str>>(&self, what: &str, valid: &[S]) -> Result<usize> {
        text::choose(what, self.text()?, valid).map_err(|error| error.at(&self.place))
    }

    /// A frame rate, as a number or as text such as "30000/1001".
    pub fn rate(&self) -> Result<Rate> {
        let rate = if let Ok(text) = self.text() { text.parse() } else { Rate::from_fps(self.number()?) };
        rate.map_err(|error| error.at(&self.place))
    }

    pub fn flag(&self) -> Result<bool> {
        match self.value {
            Value::Flag(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn number(&self) -> Result<f64> {
        match self.value {
            Value::Number(number) if number.is_finite() => Ok(number),
            _ => Err(self.expected("a number, with no quotes and a point for decimals")),
        }
    }

    pub fn number_within(&self, least: f64, most: f64) -> Result<f64> {
        let number = self.number()?;
        if (least..=most).contains(&number) {
            return Ok(number);
        }
        Err(self.expected(&format!("a number from {least} to {most}")))
    }

    /// A list of exactly `N` numbers.
    pub fn numbers<const N: usize>(&self) -> Result<[f64; N]> {
        let numbers: Vec<f64> = self.items().iter().map(|item| item.number_within(-1e6, 1e6)).collect::<Result<_>>()?;
        numbers.try_into().map_err(|_| {
            self.error(format!("`{}` needs {N} numbers here", self.key)).remedy(format!("write them like {:?}", [0; N]))
        })
    }

    /// The lower, then the upper.
    pub fn limits(&self) -> Result<[f64; 2]> {
        let limits = self.numbers()?;
        if limits[0] >= limits[1] {
            return Err(self.error(format!("`{}` does not rise", self.key)).remedy("put the lower number first"));
        }
        Ok(limits)
    }

    pub fn whole_within(&self, least: usize, most: usize) -> Result<usize> {
        let number = self.number()?;
        if number.fract() == 0.0 && (least as f64..=most as f64).contains(&number) {
            return Ok(number as usize);
        }
        Err(self.expected(&format!("a whole number from {least} to {most}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_names_its_line_and_the_nearest_key() {
        let root = Node::parse("# note\r\n[[loss]]\r\nwieght = 1\r\n", "a.toml").unwrap();
        let error = root.tables("loss").unwrap()[0].allow(&["type", "weight"]).unwrap_err().to_string();
        assert!(error.starts_with("a.toml:3: unknown key `wieght`"), "{error}");
        assert!(error.contains("did you mean `weight`?"), "{error}");
    }

    #[test]
    fn keys_match_in_any_case_but_only_once() {
        assert_eq!(Node::parse("FPS = 1_000", "a").unwrap().require("fps").unwrap().number(), Ok(1000.0));
        assert!(Node::parse("fps = 1\nFPS = 2", "a").unwrap_err().cause().contains("twice"));
    }

    #[test]
    fn numbers_must_be_finite() {
        for source in ["x = nan", "x = inf", "x = \"1,5\""] {
            assert!(Node::parse(source, "a").unwrap().require("x").unwrap().number().is_err());
        }
    }
}
