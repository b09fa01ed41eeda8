//! Changes to a user's TOML that keep the rest of it as it was typed, comments and all.

use std::path::{Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{Error, Result, text};
use mimetic_files::Edit;
use toml_edit::{Array, DocumentMut, Item, Table};

/// A file of the user's, as it was and as it is to be.
pub struct Rewrite {
    edit: Edit,
    pub path: PathBuf,
    pub before: String,
    pub text: String,
}

fn comments_of(table: &Table) -> String {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().to_owned()
}

impl Rewrite {
    /// A file that is not there, or is blank, begins with `header`.
    pub fn begin(path: &Path, header: &str) -> Result<Self> {
        let edit = Edit::begin(path)?;
        let before = if edit.is_new() { String::new() } else { text::read(path)? };
        let text = if before.trim().is_empty() { header.to_owned() } else { before.clone() };
        Ok(Self { edit, path: path.to_owned(), before, text })
    }

    pub fn root(&self) -> Result<Node> {
        Node::parse(&self.text, &self.path.display().to_string())
    }

    /// Keys are read in any letter case, but must be spelled one way in a file.
    fn spelling(&self, key: &str) -> Result<String> {
        Ok(self.root()?.get(key).map_or(key.to_owned(), |node| node.spelling.clone()))
    }

    fn change(&mut self, key: &str, change: impl FnOnce(&mut DocumentMut, &str) -> Option<()>) -> Result<()> {
        let key = self.spelling(key)?;
        let mut document: DocumentMut = self.text.parse().map_err(|error| Error::in_file(&self.path, error))?;
        change(&mut document, &key).ok_or_else(|| {
            Error::in_file(&self.path, format!("its `{key}` is not as expected")).remedy("change it in the file itself")
        })?;
        self.text = document.to_string();
        Ok(())
    }

    /// Adds a table headed `[[key]]`.
    pub fn append(&mut self, key: &str, body: &str) -> Result<()> {
        let (spelling, earlier) = (self.spelling(key)?, self.text.trim_end());
        self.text = format!("{earlier}{}[[{spelling}]]\n{body}", if earlier.is_empty() { "" } else { "\n\n" });
        let listed = format!("write its `{key}` as tables headed [[{key}]], so that one can be added");
        self.root().map(drop).map_err(|error| error.remedy(listed))
    }

    /// Takes out one of those tables. The comments above it stay, since they may be about more than it.
    pub fn remove(&mut self, key: &str, index: usize) -> Result<()> {
        self.change(key, |document, key| {
            let tables = document.get_mut(key)?.as_array_of_tables_mut()?;
            let comments = Some(comments_of(tables.get(index)?)).filter(|own| own.contains('#')).unwrap_or_default();
            tables.remove(index);
            match tables.get_mut(index) {
                Some(next) => {
                    let both = comments + &comments_of(next);
                    next.decor_mut().set_prefix(both);
                }
                None => document.set_trailing(comments + document.trailing().as_str().unwrap_or_default()),
            }
            Some(())
        })
    }

    /// Puts `KEY=VALUE` in the list `set`, in place of any other value for that key.
    pub fn assign(&mut self, setting: &str, value: f64) -> Result<()> {
        let assignment = format!("{setting}={value}");
        self.change("set", |document, key| {
            let listed = document.entry(key).or_insert(Item::Value(Array::new().into())).as_value_mut()?;
            if let Some(only) = listed.as_str().map(str::to_owned) {
                let decor = listed.decor().clone();
                *listed = Array::from_iter([only]).into();
                *listed.decor_mut() = decor;
            }
            let list = listed.as_array_mut()?;
            let is_same = |item: &toml_edit::Value| item.as_str().is_some_and(|text| assigns(text, setting));
            match (0..list.len()).rfind(|&at| list.get(at).is_some_and(is_same)) {
                Some(at) => _ = list.replace(at, assignment),
                None => list.push(assignment),
            }
            Some(())
        })
    }

    /// Refuses if the file has changed since this began. Gives what it wrote.
    pub fn save(self) -> Result<String> {
        let plain = self.text.replace("\r\n", "\n");
        let text = if self.before.contains("\r\n") { plain.replace('\n', "\r\n") } else { plain };
        self.edit.save(&text).map(|()| text)
    }
}

/// Whether a `KEY=VALUE` is for this setting.
pub fn assigns(assignment: &str, setting: &str) -> bool {
    assignment.split_once('=').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case(setting))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(before: &str, change: impl FnOnce(&mut Rewrite) -> Result<()>) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, before).unwrap();
        let mut rewrite = Rewrite::begin(file.path(), "").unwrap();
        change(&mut rewrite).and_then(|()| rewrite.save()).unwrap();
        std::fs::read_to_string(&file).unwrap()
    }

    #[test]
    fn comments_spelling_and_line_ends_stay() {
        let before = "# mine\r\nSET = 'a.b=1' # why\r\n\r\n# first\r\n[[Edit]]\r\ngain = 2\r\n\r\n[[Edit]]\r\ngain = 3 # loud\r\n";
        assert_eq!(
            rewritten(before, |own| own.append("edit", "mute = true\n")),
            format!("{before}\r\n[[Edit]]\r\nmute = true\r\n")
        );
        assert_eq!(rewritten(before, |own| own.remove("edit", 0)), before.replace("[[Edit]]\r\ngain = 2\r\n", ""));
        assert_eq!(rewritten(before, |own| own.assign("A.b", 2.0)), before.replace("'a.b=1'", "[\"A.b=2\"]"));
        assert_eq!(
            rewritten(before, |own| own.assign("c.d", 0.5)),
            before.replace("'a.b=1'", "[\"a.b=1\", \"c.d=0.5\"]")
        );
        assert_eq!(rewritten("[[camera]]\n", |own| own.assign("c.d", 1.0)), "set = [\"c.d=1\"]\n[[camera]]\n");
    }
}
