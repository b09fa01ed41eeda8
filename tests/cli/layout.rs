//! The crates stand in rows, and nothing imports upwards or in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// From the top down.
const ROWS: &[&[&str]] = &[
    &["wheel"],
    &["cli", "python"],
    &["api"],
    &["view"],
    &["batch", "authoring", "live"],
    &["export"],
    &["store", "shoot"],
    &["engine", "review"],
    &["retarget", "sample", "train"],
    &["capture", "track", "rigging"],
    &["solve", "vision", "detect", "media", "formats", "flesh"],
    &["rig", "learn", "render", "files"],
    &["core"],
];

type Imports = BTreeMap<String, BTreeSet<String>>;

fn crates() -> impl Iterator<Item = (String, PathBuf)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("crates")).unwrap();
    folders.map(|entry| entry.unwrap().path()).map(|path| (path.file_name().unwrap().display().to_string(), path))
}

/// Of any kind, and for any system.
fn dependencies(manifest: &toml::Table) -> BTreeSet<String> {
    let tables = manifest.iter().filter_map(|(key, value)| Some((key, value.as_table()?)));
    let own = |(key, table): (&String, &toml::Table)| match key.ends_with("dependencies") {
        true => table.keys().filter_map(|name| Some(name.strip_prefix("mimetic-")?.to_owned())).collect(),
        false => dependencies(table),
    };
    tables.flat_map(own).collect()
}

fn faults(name: &str, manifest: &str) -> Vec<String> {
    let row =
        |name: &str| ROWS.iter().position(|row| row.contains(&name)).unwrap_or_else(|| panic!("{name} has no row"));
    let is_wrong = |used: &String| row(used) <= row(name) || (["cli", "python"].contains(&name) && used != "api");
    dependencies(&manifest.parse().unwrap())
        .into_iter()
        .filter(is_wrong)
        .map(|used| format!("{name} imports {used}"))
        .collect()
}

#[test]
fn a_crate_imports_only_from_the_rows_below_its_own() {
    let manifest = |folder: &Path| fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    let found: Vec<String> = crates().flat_map(|(name, folder)| faults(&name, &manifest(&folder))).collect();
    assert!(found.is_empty(), "{found:#?}");

    assert_eq!(faults("store", "dependencies = { mimetic-core = '1', mimetic-shoot = '1' }"), ["store imports shoot"]);
    assert_eq!(faults("rig", "[target.x.dev-dependencies]\nmimetic-solve = '1'"), ["rig imports solve"]);
    assert_eq!(faults("cli", "dependencies = { mimetic-api = '1', mimetic-core = '1' }"), ["cli imports core"]);
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that follows `prefix`, as in `crate::a::b` or `crate::{a::b, C}`.
fn named_after<'a>(source: &'a str, prefix: &str) -> Vec<&'a str> {
    let first = |path: &'a str| match path.strip_prefix('{') {
        Some(list) => list[..list.find(';').unwrap()].split(',').filter_map(|item| words(item).next()).collect(),
        None => Vec::from_iter(words(path).next()),
    };
    source.match_indices(prefix).flat_map(|(at, _)| first(&source[at + prefix.len()..])).collect()
}

/// For each top-level module, the others that its code names, directly or by what the crate exports from them.
fn imports_of(files: &[(PathBuf, String)]) -> Imports {
    let top = |file: &Path| Path::new(file.iter().next().unwrap()).file_stem().unwrap().display().to_string();
    let mut homes: BTreeMap<String, String> = files.iter().map(|(file, _)| (top(file), top(file))).collect();
    let (_, root) = files.iter().find(|(file, _)| file == Path::new("lib.rs")).unwrap();
    for export in root.split("\npub use ").skip(1).map(|rest| &rest[..rest.find(';').unwrap()]) {
        if let Some(module) = words(export).next().and_then(|first| homes.get(first)).cloned() {
            words(export).skip(1).for_each(|name| _ = homes.entry(name.to_owned()).or_insert(module.clone()));
        }
    }
    let mut imports = Imports::new();
    for (file, source) in files.iter().filter(|(file, _)| !["lib", "tests"].contains(&top(file).as_str())) {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let mut names = named_after(&code, "crate::");
        if file.iter().count() == 1 || file.with_extension("") == Path::new(&top(file)).join("mod") {
            names.extend(named_after(&code, "super::"));
        }
        let others = names.into_iter().filter_map(|name| homes.get(name)).filter(|home| **home != top(file));
        imports.entry(top(file)).or_default().extend(others.filter(|_| !file.ends_with("tests.rs")).cloned());
    }
    imports
}

/// The modules that are on a circle, or between two.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, _| before.values().any(|used| used.contains(module)));
        imports.values_mut().for_each(|used| used.retain(|other| before.contains_key(other)));
        imports.retain(|_, used| !used.is_empty());
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let in_crate = |(name, folder): (String, PathBuf)| {
        let root = folder.join("src");
        let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
        let read = |path: PathBuf| (path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap());
        let files: Vec<_> = paths.filter(|path| path.extension() == Some("rs".as_ref())).map(read).collect();
        Some((name, circles(imports_of(&files)))).filter(|(_, circles)| !circles.is_empty())
    };
    let found: Vec<_> = crates().filter_map(in_crate).collect();
    assert!(found.is_empty(), "{found:?}");

    let sample = |back: &str| {
        let files = [("lib.rs", "mod a;\npub use a::{A, Z};"), ("a.rs", "use crate::b::B;"), ("b/deep.rs", back)];
        circles(imports_of(&files.map(|(file, source)| (file.into(), source.to_owned())))).len()
    };
    assert_eq!([sample("use crate::{Other, Z};"), sample("crate::a::f()"), sample("// crate::A")], [2, 2, 0]);
}
