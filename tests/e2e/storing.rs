//! `commit_files` stores what Git would, and loses no byte that it wasn't asked to change.

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, Repo};

struct Editor {
    owner: Repo,
    relay: Mcp,
}

impl Editor {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let owner = Repo::shop();
        // One at a time, so that attributes which come last leave the files before them as they are.
        for (name, content) in files {
            owner.write(name, content);
            owner.git(&["add", "--", name]);
        }
        owner.advance("More", &[]);
        Self { relay: owner.relay(), owner }
    }

    fn send(&mut self, changes: Value) -> Result<Value, Value> {
        let commit =
            json!({"baseCommit": self.owner.id(BRANCH), "message": "Edit", "changes": changes});
        self.relay.try_call("commit_files", commit)
    }

    fn stored(&self, path: &str) -> Vec<u8> {
        self.owner.try_git(&["cat-file", "blob", &format!("{BRANCH}:{path}")]).ok().bytes
    }

    #[track_caller]
    fn stores(&mut self, change: Value, expected: &[u8]) {
        self.send(json!([change])).unwrap();
        assert_eq!(self.stored(change["path"].as_str().unwrap()), expected);
    }

    #[track_caller]
    fn refuses(&mut self, change: Value, words: &str) {
        let refusal = self.send(json!([change])).unwrap_err();
        assert!(
            refusal["code"] == "invalid_input"
                && refusal["message"].as_str().unwrap().contains(words),
            "{refusal}"
        );
    }
}

#[test]
fn crlf_script_becomes_lf_by_its_attributes_by_asking_or_by_being_sent_so() {
    let script: &[u8] = b"a\r\nb\r\n";
    let mut editor = Editor::with(&[
        ("a.sh", script),
        ("b", script),
        ("c", script),
        ("d", script),
        (".gitattributes", b"*.sh eol=lf\n"),
    ]);
    editor.stores(json!({"path": "a.sh", "oldText": "b", "newText": "c"}), b"a\nc\n");
    editor.stores(json!({"path": "b", "content": "a\nc\n"}), b"a\r\nc\r\n");
    editor.stores(json!({"path": "b", "content": "a\nc\n"}), b"a\nc\n");
    editor.stores(json!({"path": "c", "lineEnds": "lf"}), b"a\nb\n");
    editor.stores(
        json!({"path": "c", "oldText": "b", "newText": "c", "lineEnds": "crlf"}),
        b"a\r\nc\r\n",
    );
    editor.refuses(
        json!({"path": "d", "oldText": "a\nb", "newText": "a\nb"}),
        "leave every file as it is",
    );
    editor.stores(json!({"path": "d", "oldText": "a\r\nb\r\n", "newText": "a\nb\n"}), b"a\nb\n");
}

#[test]
fn byte_order_mark_is_kept() {
    let mut editor = Editor::with(&[("a.ps1", "\u{feff}olá\r\n".as_bytes())]);
    editor.stores(json!({"path": "a.ps1", "content": "você\n"}), "\u{feff}você\r\n".as_bytes());
    editor.stores(json!({"path": "a.ps1", "content": "\u{feff}eu\n"}), "\u{feff}eu\r\n".as_bytes());
}

#[test]
fn file_in_another_encoding_takes_only_edits_that_leave_the_rest_intact() {
    let mut editor = Editor::with(&[("menu", b"caf\xe9\ntea\n"), ("wide", b"\xff\xfea\0b\0")]);
    editor.refuses(json!({"path": "menu", "oldText": "tea", "newText": "thé"}), "not UTF-8");
    editor.refuses(json!({"path": "menu", "oldText": "caf\u{fffd}", "newText": "x"}), "not UTF-8");
    editor.refuses(json!({"path": "menu", "content": "caf\u{fffd}\nmilk\n"}), "not UTF-8");
    editor.refuses(json!({"path": "wide", "oldText": "b", "newText": "c"}), "UTF-16");
    editor.refuses(json!({"path": "wide", "content": "ac"}), "UTF-16");
    editor.stores(json!({"path": "menu", "oldText": "tea", "newText": "milk"}), b"caf\xe9\nmilk\n");
    editor
        .send(json!([{"path": "menu", "delete": true}, {"path": "menu", "content": "café\n"}]))
        .unwrap();
    assert_eq!(editor.stored("menu"), "café\n".as_bytes());
}

#[test]
fn what_a_checkout_could_not_reproduce_is_refused() {
    let mut editor = Editor::with(&[(
        ".gitattributes",
        b"*.jp working-tree-encoding=SHIFT-JIS\n*.fr working-tree-encoding=ISO-8859-1\n*.dos working-tree-encoding=CP437\n*.key filter=crypt\n*.nb filter=unset\n",
    )]);
    editor.owner.git(&["config", "filter.crypt.clean", "false"]);
    editor.stores(json!({"path": "a.jp", "content": "価格\n"}), "価格\n".as_bytes());
    editor.refuses(json!({"path": "a.jp", "content": "🙂\n"}), "SHIFT-JIS");
    editor.stores(json!({"path": "a.fr", "content": "thé\n"}), "thé\n".as_bytes());
    editor.refuses(json!({"path": "a.fr", "content": "5 €\n"}), "ISO-8859-1");
    editor.refuses(json!({"path": "a.dos", "content": "日本\n"}), "CP437");
    editor.refuses(json!({"path": "a.key", "content": "plain\n"}), "the filter crypt");
    editor.stores(json!({"path": "a.nb", "content": "plain\n"}), b"plain\n");
}

#[test]
fn composed_and_decomposed_names_are_one_file() {
    let composed = "caf\u{e9}/r\u{e9}sum\u{e9}";
    let decomposed = "cafe\u{301}/re\u{301}sume\u{301}";
    for (stored, typed) in [(composed, decomposed), (decomposed, composed)] {
        let mut editor = Editor::with(&[(stored, b"one\n")]);
        let folder = typed.split('/').next().unwrap();
        assert_eq!(editor.relay.call("read_file", json!({"path": typed}))["content"], "one\n");
        assert_eq!(
            editor.relay.call("get_log", json!({"path": typed}))["commits"][0]["subject"],
            "More"
        );
        let changes = json!([
            {"path": typed, "oldText": "one", "newText": "two"},
            {"path": format!("{folder}/\u{f1}"), "content": "new\n"},
            {"path": format!("{folder}/n\u{303}"), "oldText": "new", "newText": "newer"},
        ]);
        editor.send(changes).unwrap();
        assert_eq!(editor.stored(stored), b"two\n");
        assert_eq!(
            editor.relay.call("list_files", json!({"path": folder}))["files"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
        assert_eq!(
            editor.relay.call("read_file", json!({"path": format!("{folder}/n\u{303}")}))["content"],
            "newer\n"
        );
    }
}
