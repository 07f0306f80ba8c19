//! The kinds of repository that an owner may have, and the start-up checks.

use serde_json::json;

use crate::support::{BRANCH, Repo, World, base64, unbase64};

/// Every way out and in, with the branch checked out, and the owner's decisions.
fn assert_works(owner: &Repo) {
    owner.git(&["switch", "-q", BRANCH]);
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Patch", &[("a", "patch\n")]).unwrap();
    agent.commit("Bundle", &[("b", "bundle\n")]);
    let head = relay.call("apply_bundle", json!({"bundleData": base64(agent.bundle("HEAD~1"))}))["newHead"].clone();
    assert_eq!(head, agent.id("HEAD"));
    relay.call("commit_files", json!({"baseCommit": head, "message": "Files", "changes": [{"path": "c", "content": "files\n"}]}));
    agent.write(
        ".git/new",
        unbase64(&relay.call("get_bundle", json!({"have": [head]}))["bundleData"]),
    );
    agent.git(&["pull", "-q", ".git/new", BRANCH]);
    assert_eq!(relay.send(&agent, "Held", &[(".envrc", "held\n")]).unwrap_err()["code"], "held");

    let share = owner.share(&[]);
    let pusher = share.agent();
    pusher.commit("Push", &[("d", "push\n")]);
    pusher.git(&["push", "-q"]);
    owner.postern(&["accept"]).ok();
    owner.postern(&["undo", "1"]).ok();
    pusher.git(&["pull", "-q"]);
    assert_eq!(
        ["b", "c", "d", ".envrc"].map(|name| owner.read(name)),
        ["bundle\n", "files\n", "push\n", "held\n"]
    );
    assert_eq!(
        (owner.status(), owner.id("HEAD"), owner.path.join("a").exists()),
        (String::new(), pusher.id("HEAD"), false)
    );
    owner.git(&["fsck", "--strict"]);
}

#[test]
fn sha256() {
    assert_works(&Repo::init(&World::new(), "shop", &["--object-format=sha256"]).stocked());
}

/// Git before 2.45 has no reftable, and there this checks packed refs.
#[test]
fn reftable() {
    let owner =
        Repo::init(&World::new().with("GIT_DEFAULT_REF_FORMAT", "reftable"), "shop", &[]).stocked();
    owner.git(&["pack-refs", "--all"]);
    assert_works(&owner);
}

/// Git before 2.54 can't keep refs elsewhere, and there this checks an ordinary repository.
#[test]
fn refs_that_are_kept_in_another_folder() {
    let world = World::new();
    let elsewhere = format!("files://{}", world.folder().display());
    let mut owner =
        Repo::init(&world.clone().with("GIT_REFERENCE_BACKEND", elsewhere), "shop", &[]);
    owner.world = owner.world.without("GIT_REFERENCE_BACKEND");
    assert_works(&owner.stocked());
}

#[test]
fn awkward_folder_name() {
    assert_works(&Repo::init(&World::new(), "-my shop: \"é\" $x\n\\{a}", &[]).stocked());
}

#[test]
fn separate_git_directory() {
    assert_works(&Repo::init(&World::new(), "shop", &["--separate-git-dir=elsewhere"]).stocked());
}

#[test]
fn linked_worktree() {
    let main = Repo::shop();
    main.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    assert_works(&Repo { path: main.world.path().join("linked"), ..main.clone() });
    assert_eq!((main.log().len(), main.status()), (5, String::new()));
}

#[test]
fn shallow_clone() {
    let upstream = Repo::shop();
    upstream.git(&["clone", "-q", "--depth=1", "--no-local", ".", "../shallow"]);
    let owner = Repo { path: upstream.world.path().join("shallow"), ..upstream.clone() };
    owner.git(&["branch", BRANCH]);
    assert_works(&owner);
    let share = owner.share(&[]);
    owner.git(&["fetch", "-q", "--unshallow"]);
    assert!(share.agent().git(&["log", "--format=%s"]).ends_with("Start"));
}

#[test]
fn no_identity_and_a_hostile_environment() {
    let world = World::new();
    let owner = Repo::init(&world, "shop", &[]).stocked();
    assert_works(&Repo { world: world.clone(), ..owner.clone() });
    assert_eq!(owner.git(&["log", "-1", "--format=%an"]), "Postern");
    let astray = world
        .with("GIT_DIR", "nowhere")
        .with("GIT_INDEX_FILE", "nowhere")
        .with("GIT_OBJECT_DIRECTORY", "nowhere");
    assert_eq!(Repo { world: astray, ..owner.clone() }.relay().head(), owner.id(BRANCH));
}

#[test]
fn partial_clone_is_refused_with_a_cure_that_works() {
    let upstream = Repo::shop();
    upstream.commit("Change", &[("README.md", "changed\n")]);
    upstream.git(&["config", "uploadpack.allowFilter", "true"]);
    upstream.git(&["clone", "-q", "--filter=blob:none", "--no-local", ".", "../partial"]);
    let owner = Repo { path: upstream.world.path().join("partial"), ..upstream.clone() };
    let refusal =
        owner.postern(&["share", "--listen=127.0.0.1:0"]).fails(2, "partial clone").stderr;
    for command in refusal.lines().filter_map(|line| line.strip_prefix("  git ")) {
        owner.git(&command.split(' ').collect::<Vec<_>>());
    }
    assert_eq!(owner.share(&[]).agent().git(&["show", "HEAD~1:README.md"]), "# Shop");
}

#[test]
fn stdio_refuses_to_start_with_the_cure() {
    let owner = Repo::shop();
    let start = |path, branch| owner.world.postern(&["--repo", path, "--branch", branch]);
    insta::assert_snapshot!(start("nowhere", BRANCH), @r"
    --- stderr
    error: there is no folder at nowhere
    hint: give --repo the folder of a Git checkout
    --- exit 2
    ");
    insta::assert_snapshot!(start("shop", "agent/missing"), @r"
    --- stderr
    error: there is no local branch named agent/missing
    hint: check the name, or make it: git branch agent/missing
    --- exit 2
    ");
    insta::assert_snapshot!(start("shop", "main"), @r"
    --- stderr
    error: main is protected, so agents can't be given it to write
    hint: give them a branch of their own, and merge it yourself: git branch agent/work main
    --- exit 2
    ");
    start("home", BRANCH).fails(2, "not in a Git work tree");
    start("shop/.git", BRANCH).fails(2, "not in a Git work tree");
    start("shop", "a..b").fails(2, "not a branch name");
    Repo::init(&owner.world, "empty", &[])
        .postern(&["share", "--listen=127.0.0.1:0"])
        .fails(2, "no commit to share yet");
}

#[test]
fn large_submissions_pile_up_no_packs_and_cost_the_owner_no_object() {
    let owner = Repo::shop();
    let dangling = owner.run("git", &["hash-object", "-w", "--stdin"], b"only copy").ok().stdout;
    let mut relay = owner.relay();
    for turn in 0..30 {
        let changes: Vec<_> = (0..100)
            .map(|n| json!({"path": format!("many/{n}"), "content": format!("{turn} {n}")}))
            .collect();
        let call = json!({"baseCommit": relay.head(), "message": "Many", "changes": changes});
        relay.call("commit_files", call);
    }
    let files = std::fs::read_dir(owner.path.join(".git/objects/pack")).unwrap();
    assert!(
        files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "pack").count()
            < 10
    );
    assert_eq!(owner.git(&["cat-file", "blob", dangling.trim()]), "only copy");
}

#[test]
fn submodule_can_be_had_as_the_start_up_hint_says() {
    let owner = Repo::shop();
    let library = Repo::init(&owner.world, "library", &[]).stocked();
    owner.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../library",
        "vendor",
    ]);
    owner.advance("Add the library", &[]);
    let share = owner.share(&[]);
    let its_share = library.share(&[]);
    let agent = share.agent();
    agent.git(&["config", "submodule.vendor.url", &its_share.url(&its_share.token)]);
    agent.git(&["submodule", "update"]);
    assert_eq!(agent.read("vendor/README.md"), "# Shop\n");
}
