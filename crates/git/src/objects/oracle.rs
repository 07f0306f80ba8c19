//! Whatever is worked out in this process must agree with the `git` program, on random repositories.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::process::Stdio;

use bstr::ByteSlice;
use gix_object::Kind;
use gix_object::tree::EntryKind;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::{AncestryOrder, ObjectStore, Objects};
use crate::entry::{Change, Entry};
use crate::error::Error;
use crate::names::Id;
use crate::program::Git;

/// Names that sort differently as files and as folders, and that take each other's place.
const PATHS: [&str; 8] = ["a", "a.b", "a/b", "a/b/c", "a-b", "a0", "d/e", "d/f/g"];

struct Repository {
    folder: TempDir,
    objects: Objects,
}

/// The same folder serves as the overlay, which may have loose objects. No miss is then passed on to Git.
fn open(folder: &TempDir) -> Objects {
    let store = ObjectStore::private(folder.path(), gix_hash::Kind::Sha1);
    Objects::new(store.with_overlay(&folder.path().join("objects")))
}

impl Repository {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Git::create_private(folder.path(), gix_hash::Kind::Sha1).unwrap();
        let objects = open(&folder);
        Self { folder, objects }
    }

    fn git(&self, arguments: &str, input: &[u8]) -> String {
        #[expect(
            clippy::disallowed_methods,
            reason = "the oracle must not share the code that it checks"
        )]
        let mut git = std::process::Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_DIR", self.folder.path());
        let git = git.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut git = git.spawn().unwrap();
        git.stdin.take().unwrap().write_all(input).unwrap();
        git.wait_with_output().unwrap().stdout.to_str_lossy().into_owned()
    }

    fn ids(&self, arguments: &str) -> BTreeSet<Id> {
        self.git(arguments, b"").lines().map(|line| line[..40].parse().unwrap()).collect()
    }

    fn store(&self, kind: &str, data: &[u8]) -> Id {
        self.git(&format!("hash-object -w --literally --stdin -t {kind}"), data).parse().unwrap()
    }

    /// Makes the commits, each at the `date` for its place in the list, and returns their ids.
    fn with_history(
        history: &[Planned],
        date: impl Fn(usize, &Planned) -> usize,
    ) -> (Self, Vec<Id>) {
        let repository = Self::new();
        let mut stream = String::new();
        for (place, commit) in history.iter().enumerate() {
            let mark = place + 1;
            let date = date(place, commit);
            stream += &format!("commit refs/heads/{mark:02}\nmark :{mark}\n");
            stream += &format!("committer A <a@example.invalid> {date} +0000\ndata 2\n{mark:02}\n");
            let parents = commit.parents.iter().filter_map(|parent| parent.checked_rem(place));
            for (word, parent) in
                ["from", "merge", "merge"].iter().zip(BTreeSet::from_iter(parents))
            {
                stream += &format!("{word} :{}\n", parent + 1);
            }
            for &(path, version) in &commit.edits {
                let mode = ["", "100644", "100644", "100755", "120000"][version];
                stream += &match version {
                    0 => format!("D {}\n", PATHS[path]),
                    _ => format!("M {mode} inline {}\ndata 1\n{version}\n", PATHS[path]),
                };
            }
        }
        repository.git("-c fastimport.unpackLimit=0 fast-import --quiet", stream.as_bytes());
        let listing = repository.git("for-each-ref --format=%(objectname)", b"");
        (repository, listing.lines().map(|line| line.parse().unwrap()).collect())
    }
}

#[derive(Clone, Debug)]
struct Planned {
    parents: Vec<usize>,
    /// Each is a place in [`PATHS`], and a version of that file. Version 0 deletes it.
    edits: Vec<(usize, usize)>,
    any_date: usize,
}

fn history() -> impl Strategy<Value = Vec<Planned>> {
    use prop::collection::vec;
    let commit = (vec(0..100usize, 0..4), vec((0..PATHS.len(), 0..5usize), 0..4), 0..6usize);
    vec(commit.prop_map(|(parents, edits, any_date)| Planned { parents, edits, any_date }), 12..24)
}

/// A few pairs that are spread over the history.
fn pairs(ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
    (1..=5).map(move |step| (ids[ids.len() - step], ids[step * 7 % ids.len()]))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn new_commits_are_gits_and_come_after_their_parents(history in history(), per_second in 1..30usize) {
        let (repository, ids) = Repository::with_history(&history, |place, _| place / per_second);
        for (tip, known) in pairs(&ids) {
            let nodes = repository.objects.commits([tip], [known, ids[2]]).unwrap();
            let mut expected = repository.ids(&format!("rev-list {tip} ^{known} ^{}", ids[2]));
            for node in nodes {
                prop_assert!(expected.remove(&node.id));
                prop_assert!(!node.parents.iter().any(|parent| expected.contains(parent)));
            }
            prop_assert_eq!(expected, BTreeSet::new());
        }
    }

    #[test]
    fn wrong_clocks_hide_no_new_commit_and_change_no_ancestry(history in history()) {
        let (repository, ids) = Repository::with_history(&history, |_, commit| commit.any_date);
        for (one, other) in pairs(&ids) {
            let [ours, theirs] = [one, other].map(|tip| repository.ids(&format!("rev-list {tip}")));
            let new = repository.objects.commits([one], [other]).unwrap();
            prop_assert!(new.iter().map(|node| node.id).collect::<BTreeSet<_>>().is_superset(&(&ours - &theirs)));
            prop_assert_eq!(repository.objects.contains(one, other).unwrap(), ours.contains(&other));
            for order in [AncestryOrder::default(), AncestryOrder::of(&new)] {
                let bases = BTreeSet::from_iter(repository.objects.merge_bases(one, other, &order).unwrap());
                prop_assert_eq!(bases, repository.ids(&format!("merge-base --all {one} {other}")));
            }
        }
    }

    #[test]
    fn changes_are_gits_and_making_them_gives_the_other_tree(history in history()) {
        let (repository, ids) = Repository::with_history(&history, |place, _| place);
        let objects = &repository.objects;
        for (old, new) in pairs(&ids) {
            let parse = |line: &str| {
                let fields: Vec<_> = line[1..].split([' ', '\t']).map(str::as_bytes).collect();
                let [old, new] = [0, 1].map(|side| Entry::parse(fields[side], fields[side + 2]).unwrap());
                Change { path: fields[5].into(), old, new }
            };
            let listing = repository.git(&format!("diff-tree -r --no-renames {old} {new}"), b"");
            let changes = objects.changes(old, new).unwrap();
            prop_assert_eq!(&changes, &listing.lines().map(parse).collect::<Vec<_>>());
            let [old, new] = [old, new].map(|commit| objects.commit(commit).unwrap().tree);
            let paths: String = objects.files(new, b"").map(|file| format!("{}\n", file.unwrap().path)).collect();
            prop_assert_eq!(paths, repository.git(&format!("ls-tree -r --name-only {new}"), b""));
            prop_assert_eq!(objects.edit(old, &changes).unwrap(), Some(new));
        }
    }

    #[test]
    fn commits_introduce_all_that_their_ancestors_lack_and_nothing_foreign(history in history()) {
        let (repository, ids) = Repository::with_history(&history, |place, _| place);
        for (tip, known) in pairs(&ids) {
            let [all, had] = [tip, known].map(|tip| repository.ids(&format!("rev-list --objects {tip}")));
            let new = repository.objects.commits([tip], [known]).unwrap();
            let introduced = BTreeSet::from_iter(repository.objects.introduced_by(&new).unwrap());
            prop_assert!(introduced.is_superset(&(&all - &had)));
            prop_assert!(introduced.is_subset(&all));
        }
    }
}

#[test]
fn a_file_never_silently_replaces_a_folder_nor_a_folder_a_file() {
    let objects = Repository::new();
    let objects = &objects.objects;
    let file =
        Some(Entry { kind: EntryKind::Blob, id: objects.add(Kind::Blob, b"x".into()).unwrap() });
    let add = |tree, paths: &[&str]| {
        let changes: Vec<_> = paths
            .iter()
            .map(|path| Change { path: (*path).into(), old: None, new: file })
            .collect();
        objects.edit(tree, &changes).unwrap()
    };
    let tree = add(Id::empty_tree(objects.hash()), &["folder/file"]).unwrap();
    for clash in
        [&["folder"][..], &["folder/file/inner"], &["new", "new/inner"], &["new/inner", "new"]]
    {
        assert_eq!(add(tree, clash), None, "{clash:?}");
    }
}

#[test]
fn an_old_tree_that_is_out_of_order_is_read_and_mended() {
    let repository = Repository::new();
    let blob = repository.store("blob", b"x");
    let entry = |start: &str| [start.as_bytes(), b"\0", blob.as_bytes()].concat();
    let tree = repository.store("tree", &["100664 z", "100644 b", "100644 a"].map(entry).concat());
    let removal =
        Change { path: "b".into(), old: repository.objects.leaf(tree, b"b").unwrap(), new: None };
    let mended = repository.store("tree", &["100644 a", "100644 z"].map(entry).concat());
    assert_eq!(repository.objects.edit(tree, &[removal]).unwrap(), Some(mended));
}

#[test]
fn trees_that_stand_for_billions_of_paths_are_refused() {
    let repository = Repository::new();
    let mut tree = Id::empty_tree(gix_hash::Kind::Sha1);
    for _ in 0..10 {
        let entry = |name| [format!("40000 {name:0200}\0").as_bytes(), tree.as_bytes()].concat();
        tree = repository.objects.add(Kind::Tree, (0..10).flat_map(entry).collect()).unwrap();
    }
    let objects = &repository.objects;
    let empty = Id::empty_tree(gix_hash::Kind::Sha1);
    assert!(matches!(objects.files(tree, b"").next(), Some(Err(Error::TooMuch { .. }))));
    assert!(matches!(objects.differ().changes(empty, tree), Err(Error::TooMuch { .. })));
}

#[test]
fn objects_of_any_size_are_read_whether_loose_or_packed() {
    let repository = Repository::new();
    let contents = [vec![], vec![b'a'; 100], vec![b'b'; 5 << 20], vec![b'b'; (5 << 20) + 1]];
    let ids = contents.each_ref().map(|content| repository.store("blob", content));
    let read_all = || {
        let objects = open(&repository.folder);
        ids.map(|id| {
            (objects.header(id).unwrap().unwrap().size as usize, objects.read(id).unwrap())
        })
    };
    let expected = contents.map(|content| (content.len(), content));
    assert!(read_all() == expected);
    let list: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let pack = repository.folder.path().join("objects/pack/pack");
    repository.git(&format!("pack-objects -q {}", pack.display()), list.as_bytes());
    repository.git("prune-packed -q", b"");
    assert!(read_all() == expected);
}

#[test]
fn a_parent_line_further_down_is_no_parent() {
    let repository = Repository::new();
    let tree = repository.store("tree", b"");
    let person = "A <a@example.invalid> 1 +0000";
    let text = format!("tree {tree}\nauthor {person}\ncommitter {person}\nparent {tree}\n\nText\n");
    assert_eq!(
        repository.objects.commit(repository.store("commit", text.as_bytes())).unwrap().parents,
        []
    );
}

#[test]
fn a_log_entry_is_what_git_prints() {
    let repository = Repository::new();
    let tree = repository.store("tree", b"");
    let git = repository.objects.git();
    let people = [
        "A B <a@b> 1700000000 +0000",
        "A  <> 9000 -0130",
        " É <a b> 4000000000 +1400",
        "<a> 5 +9999",
        "A",
    ];
    let endings: [&[u8]; 6] = [
        b"\nOne\n",
        b"\n\n \n  Two \r\nlines\t\n \n\n  Body\n\nMore\n\n",
        b"\n",
        b"\nNo newline\x0c",
        b"encoding ISO-8859-1\n\nCaf\xe9\n",
        b"\nCaf\xe9\0hidden\n",
    ];
    let mut shorts = HashSet::new();
    for (person, ending) in people.iter().flat_map(|person| endings.map(|ending| (person, ending)))
    {
        let text =
            [format!("tree {tree}\nauthor {person}\ncommitter {person}\n").as_bytes(), ending]
                .concat();
        let id = repository.store("commit", &text);
        let entry = repository.objects.log_entry(id, git.log_style().unwrap()).unwrap();
        assert_eq!(entry, git.log(id, 0..1, None).unwrap()[0], "{:?}", text.as_bstr());
        shorts.insert(entry.short);
    }
    assert_eq!(shorts.len(), people.len() * endings.len());
}
