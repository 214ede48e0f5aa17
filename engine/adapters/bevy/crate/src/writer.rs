//! Writes records, and gives numbers to the texts and source lines that they refer to.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    iter, mem,
    panic::Location,
    path::{Component, Path, PathBuf},
};

use crate::{output::Output, records::Tag, text::start_of};

const TEXT_BYTES: usize = 1000;
/// After so many, texts are written again when they are used.
const MOST_KNOWN_TEXTS: usize = 100_000;
const MOST_SOURCE_BYTES: u64 = 2 << 20;

pub struct Writer {
    pub output: Output,
    texts: HashSet<u64>,
    /// For each file, the numbers of its lines.
    places: HashMap<String, HashMap<u32, usize>>,
    place_count: usize,
    /// By name, and whether each is one of the game's own.
    files: HashMap<String, bool>,
    /// The `src` folders that those lie in.
    roots: BTreeSet<PathBuf>,
    /// Of systems whose files have not been looked for, each without its crate.
    modules: BTreeSet<PathBuf>,
}

impl Writer {
    pub fn new(output: Output) -> Self {
        Self {
            output,
            texts: HashSet::new(),
            places: HashMap::new(),
            place_count: 0,
            files: HashMap::new(),
            roots: BTreeSet::new(),
            modules: BTreeSet::new(),
        }
    }

    pub fn text(&mut self, text: &str) -> u64 {
        if text.is_empty() {
            return 0;
        }
        if self.texts.len() >= MOST_KNOWN_TEXTS {
            self.forget_texts();
        }
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let number = hasher.finish().max(1);
        if self.texts.insert(number) {
            self.output.record(Tag::Text, &(number, start_of(text, TEXT_BYTES), text.len() > TEXT_BYTES));
        }
        number
    }

    pub fn forget_texts(&mut self) {
        self.texts.clear();
    }

    pub fn place(&mut self, location: Option<&Location>) -> usize {
        let Some((file, line)) = location.map(|one| (one.file(), one.line())) else { return 0 };
        if let Some(number) = self.places.get(file).and_then(|lines| lines.get(&line)) {
            return *number;
        }
        self.declare_source(Path::new(file));
        self.place_count += 1;
        self.places.entry(file.into()).or_default().insert(line, self.place_count);
        self.output.declare(Tag::Place, &(self.place_count, name_of(Path::new(file)), line));
        self.place_count
    }

    pub fn note_system(&mut self, path: &str) {
        let function: PathBuf = path.split('<').take(1).flat_map(|one| one.split("::")).skip(1).collect();
        self.modules.extend(function.parent().map(Path::to_path_buf));
    }

    /// A system may change nothing for a long time, so no place tells of its file. Its module does.
    pub fn declare_sources_of_systems(&mut self) {
        if self.roots.is_empty() && !self.modules.is_empty() {
            self.declare_source_of_program();
        }
        for module in mem::take(&mut self.modules) {
            for root in self.roots.clone() {
                let inner = module.ancestors().filter(|one| one.file_name().is_some());
                let files = inner.flat_map(|one| [one.with_extension("rs"), one.join("mod.rs")]);
                let mut files = files.chain(["lib.rs", "main.rs"].map(PathBuf::from));
                files.any(|file| self.declare_source(&root.join(file)));
            }
        }
    }

    /// Until the game has marked something, only Cargo's rules for the names of programs tell of a file.
    fn declare_source_of_program(&mut self) {
        let Ok(program) = env::current_exe() else { return };
        let Some((manifest, _)) = source_of(Path::new("Cargo.toml")) else { return };
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        let package = manifest
            .split_once("[package]")
            .and_then(|(_, rest)| rest.lines().find_map(|line| line.strip_prefix("name")?.split('"').nth(1)));
        let file = match program.parent() {
            Some(folder) if folder.ends_with("examples") => format!("examples/{name}.rs"),
            _ if package == Some(&name) => "src/main.rs".into(),
            _ => format!("src/bin/{name}.rs"),
        };
        self.declare_source(Path::new(&file));
    }

    /// Returns whether it is one of the game's own files.
    fn declare_source(&mut self, file: &Path) -> bool {
        *self.files.entry(name_of(file)).or_insert_with_key(|name| {
            let Some((text, is_newer)) = source_of(file) else { return false };
            self.output.declare(Tag::Source, &(name, text, is_newer));
            self.roots.extend(file.ancestors().find(|one| one.ends_with("src")).map(Path::to_path_buf));
            true
        })
    }
}

/// The folders above a crate would tell of the machine, and nothing of the game.
fn name_of(file: &Path) -> String {
    let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
    let in_crate = parts.iter().rposition(|part| part == "src").unwrap_or(parts.len() - 1);
    let first = if file.has_root() { in_crate.saturating_sub(1).max(1) } else { 0 };
    parts[first..].join("/")
}

/// The text of one of the game's own files, and whether it has changed since the game was built.
fn source_of(file: &Path) -> Option<(String, bool)> {
    let is_library =
        |part: Component| matches!(part.as_os_str().to_str(), Some(".cargo" | "rustlib" | "rustc"));
    if file.components().any(is_library) {
        return None;
    }
    // Cargo names a file from the root of its workspace, which lies above one of these.
    let program = env::current_exe().ok()?;
    let starts = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).into_iter();
    let starts: Vec<_> = starts.chain(iter::once(program.clone())).chain(env::current_dir()).collect();
    let path = starts
        .iter()
        .flat_map(|start| start.ancestors())
        .map(|folder| folder.join(file))
        .find(|one| one.is_file())?;
    let found = path.metadata().ok().filter(|found| found.len() <= MOST_SOURCE_BYTES)?;
    let is_newer = found.modified().ok() > program.metadata().and_then(|built| built.modified()).ok();
    Some((fs::read_to_string(path).ok()?, is_newer))
}
