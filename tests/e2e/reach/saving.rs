//! `share --save` and `--forget`: the settings, and the user's list.

use std::fs;
use std::io::{BufRead, BufReader};

use crate::support::{POSTERN, Repo, Running, World, marked_forms};

const SETTINGS: &str = ".git/postern/config.toml";
const LIST: &str = "home/.config/postern/repositories.toml";

fn list(world: &World) -> String {
    let text = fs::read_to_string(world.path().join(LIST)).unwrap();
    text.replace(world.path().to_str().unwrap(), "$TOP")
}

#[test]
fn saving_stores_the_flags_and_keeps_every_comment() {
    let owner = Repo::shop();
    owner.configure(
        "# Mine\n[share] # of the shop\nwrite = [\n  'agent/*', # the usual\n  'old/*', # for now\n]\n\n\
         # Strict\n[policy.rules]\nsecrets = 'refuse'\n",
    );
    let flags = ["--save", "--write", "agent/*", "--write", "bots/*", "--read", "main", "--review"];
    owner.share(&flags).stop();
    let saved = owner.read(SETTINGS);
    insta::assert_snapshot!(saved, @r#"
    # Mine
    [share] # of the shop
    write = [
      'agent/*', # the usual
      "bots/*", # for now
    ]
    read = ["main"]
    listen = "127.0.0.1:0"

    # Strict
    [policy.rules]
    secrets = 'refuse'

    [policy]
    review = true
    "#);
    assert_eq!(list(&owner.world), "version = 1\n\n[repositories]\nshop = \"$TOP/shop\"\n");
    let before = list(&owner.world);
    assert!(!owner.share(&["--save"]).stop().contains("weaker"));
    assert_eq!((owner.read(SETTINGS), list(&owner.world)), (saved, before));
}

#[test]
fn settings_in_any_layout_or_encoding_are_saved_into() {
    let layouts = [
        "# kept",
        "[policy] # kept",
        "# kept\r\n[policy]\r\nreview = false\r\n[share]\r\n",
        "policy.max_deleted_files = 9 # kept\nshare.read = []\n",
        "policy = { max_deleted_files = 9 } # kept\nshare = {}\n",
        "[policy] # kept\nrules.ci = 'land'\n[[check]]\nname = 'a'\nrun = 'b'\n",
        "policy.rules.ci = 'land' # kept\n",
    ];
    let owner = Repo::shop();
    for settings in
        layouts.map(|layout| layout.as_bytes().to_vec()).into_iter().chain(marked_forms(layouts[2]))
    {
        owner.write(SETTINGS, &settings);
        owner.share(&["--save", "--review", "--read", "main"]).stop();
        let saved = owner.read(SETTINGS);
        assert!(saved.contains("# kept"), "{saved}");
        assert!(
            [0, saved.matches('\n').count()].contains(&saved.matches("\r\n").count()),
            "{saved:?}"
        );
        assert!(!owner.share(&[]).stop().contains("weaker"), "{saved}");
    }
}

#[test]
fn flags_that_cannot_start_a_share_are_not_saved() {
    let owner = Repo::shop();
    owner
        .postern(&["share", "--save", "--listen", "127.0.0.1:0", "--read", "none"])
        .fails(2, "no local branch");
    assert!(!owner.path.join(SETTINGS).exists());
    assert!(!owner.world.path().join(LIST).exists());
}

#[test]
fn names_that_clash_are_told_apart_for_good() {
    let world = World::new();
    let owners = ["a/shop", "b/shop", "c/b/shop", "d/Shop"]
        .map(|path| Repo::init(&world, path, &[]).stocked());
    for (owner, name) in owners.iter().zip(["shop", "b-shop", "b-shop-2", "d-Shop"]) {
        assert!(owner.share(&["--save"]).url("").ends_with(&format!("/{name}.git")));
    }
    owners[0].postern(&["share", "--forget"]).ok();
    let alone = owners[1].share(&[]);
    assert!(alone.url("").ends_with("/b-shop.git"));
    assert_eq!(alone.agent().id("HEAD"), owners[1].id("HEAD"));
}

#[test]
fn banner_gives_the_saved_name() {
    let world = World::new();
    let [first, _] = ["a/shop", "work/shop"].map(|path| Repo::init(&world, path, &[]).stocked());
    first.share(&["--save"]).stop();
    let words = ["share", "--save", "--repo=work/shop", "--listen=127.0.0.1:0"];
    let mut server = Running(world.command(POSTERN, &words).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.starts_with("Sharing work-shop on "), "{line}");
}

#[test]
fn worktrees_of_one_repository_are_saved_once() {
    let owner = Repo::shop();
    owner.git(&["worktree", "add", "-q", "../side"]);
    let side = Repo::at(&owner.world, owner.world.path().join("side"), "Owner");
    for worktree in [&owner, &side] {
        worktree.share(&["--save"]).stop();
    }
    assert_eq!(list(&owner.world).matches("$TOP").count(), 1);
}

#[test]
fn saves_at_the_same_moment_are_all_kept() {
    let world = World::new();
    let owners =
        Vec::from_iter((0..6).map(|n| Repo::init(&world, &format!("{n}/shop"), &[]).stocked()));
    std::thread::scope(|scope| {
        owners.iter().for_each(|owner| drop(scope.spawn(|| owner.share(&["--save"]).stop())))
    });
    assert_eq!(list(&world).matches("$TOP").count(), 6);
}

#[test]
fn forgetting_needs_no_repository_and_keeps_the_lists_comments() {
    let world = World::new();
    fs::create_dir_all(world.path().join(LIST).parent().unwrap()).unwrap();
    fs::write(
        world.path().join(LIST),
        "[repositories]\n# Work\n\"my.shop\" = '/gone' # old\nblog = '/blog'\n",
    )
    .unwrap();
    world.postern(&["share", "--forget", "my.shoq"]).fails(1, "did you mean my.shop?");
    world.postern(&["share", "--forget", "my.shop"]).ok();
    assert_eq!(list(&world), "[repositories]\n# Work\n# old\nblog = '/blog'\n");
}

#[test]
fn list_that_is_mistyped_or_newer_is_refused_and_left_alone() {
    let owner = Repo::shop();
    fs::create_dir_all(owner.world.path().join(LIST).parent().unwrap()).unwrap();
    for (text, words) in [
        ("version = 2\n", "for a newer Postern"),
        ("[repositorys]\n", "did you mean `repositories`?"),
        ("[repositories]\n'a {b}' = '/x'\n", "write it as `a--b`"),
        ("listen = '127.0.0.1:1'\n", "it belongs under [share]"),
    ] {
        fs::write(owner.world.path().join(LIST), text).unwrap();
        owner.postern(&["share", "--all"]).fails(2, words);
        owner.postern(&["share", "--save", "--listen", "127.0.0.1:0"]).fails(2, words);
        assert_eq!(list(&owner.world), text);
    }
    owner.share(&[]).agent();
}

#[test]
fn list_of_version_1_opens() {
    let owner = Repo::init(&World::new(), "home/shop", &[]).stocked();
    owner.write(
        "../.config/postern/repositories.toml",
        include_str!("../stored/v1/repositories.toml"),
    );
    let all = owner.postern(&["status", "--all", "--json"]).json();
    assert_eq!(all["repositories"][0]["name"], "b-shop");
    assert_eq!(all["repositories"][1]["held"], serde_json::json!([]));
}
