//! Every saved repository at once: `share --all`, `status --all` and `review --all`.

use std::fs::{self, File};

use serde_json::Value;

use super::Server;
use crate::support::{BRANCH, DATABASE, Page, Repo, World, exchange, wait_until};

struct Saved {
    owner: Repo,
    token: String,
}

fn save(world: &World, name: &str, flags: &[&str]) -> Saved {
    let owner = Repo::init(world, name, &[]).stocked();
    let share = owner.share(&[&["--save"], flags].concat());
    let token = share.token.clone();
    share.stop();
    Saved { owner, token }
}

fn share_all(world: &World) -> Server {
    Server::start(world, &["share", "--all", "--listen", "127.0.0.1:0", "--json"])
}

fn names(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

impl Saved {
    fn name(&self) -> &str {
        self.owner.path.file_name().unwrap().to_str().unwrap()
    }

    fn status(&self, all: &Server) -> u16 {
        all.get(&format!("/{}.git/info/refs?service=git-upload-pack", self.name()), &self.token)
            .status
    }

    /// Whether a new commit lands.
    fn push(&self, all: &Server, text: &str) -> bool {
        let agent = Repo::at(&self.owner.world, self.owner.world.folder(), "Agent");
        let url = format!("http://agent:{}@{}/{}.git", self.token, all.address(), self.name());
        agent.git(&["clone", "-q", &url, "."]);
        let commit = agent.commit(text, &[("a.txt", text)]);
        agent.try_git(&["push"]);
        self.owner.id(BRANCH) == commit
    }
}

#[test]
fn each_repository_has_its_own_tokens_settings_and_journal() {
    let world = World::new();
    let shop = save(&world, "shop", &["--review"]);
    let blog = save(&world, "blog", &[]);
    let all = share_all(&world);
    assert_eq!(names(&all.printed["repositories"]), ["blog", "shop"]);
    assert_eq!([shop.push(&all, "Sell"), blog.push(&all, "Write")], [false, true]);
    assert_eq!([shop.owner.states(), blog.owner.states()], [["held"], ["landed"]]);
    assert_eq!(all.call(&blog.token, "get_head")["repoName"], "blog");
    assert_eq!(all.get("/shop.git/task", &blog.token).status, 401);
    let said = all.stop();
    assert!(said.contains("shop:    1  held") && said.contains("blog:    1  landed"), "{said}");
}

#[test]
fn repository_that_is_missing_broken_or_busy_is_reported_and_stops_no_other() {
    let world = World::new();
    let [sound, busy, gone, mistyped, no_tokens, recloned, hollow] =
        ["sound", "busy", "gone", "mistyped", "no-tokens", "recloned", "sound/hollow"]
            .map(|name| save(&world, name, &[]));
    let lock = File::open(busy.owner.path.join(".git/postern/lock")).unwrap();
    lock.lock().unwrap();
    fs::remove_dir_all(&gone.owner.path).unwrap();
    mistyped.owner.configure("[polcy]\n");
    no_tokens.owner.damage_database();
    fs::remove_dir_all(recloned.owner.path.join(".git/postern")).unwrap();
    fs::remove_dir_all(hollow.owner.path.join(".git")).unwrap();

    let all = share_all(&world);
    assert_eq!(names(&all.printed["repositories"]), ["busy", "sound"]);
    assert_eq!(
        names(&all.printed["unavailable"]),
        ["gone", "hollow", "mistyped", "no-tokens", "recloned"]
    );
    assert!(sound.push(&all, "Work"));
    let status = world.postern(&["status", "--all"]).ok().stdout;
    assert!(status.contains("It is busy") && status.contains("It can't be read"), "{status}");
    lock.unlock().unwrap();
    assert!(busy.push(&all, "Work"));
    let said = all.stop();
    for words in [
        "busy: it is busy",
        "--forget gone",
        "--forget hollow",
        "`polcy`",
        "is damaged",
        "has no saved settings",
    ] {
        assert!(said.contains(words), "{words}: {said}");
    }
}

#[test]
fn repository_that_hangs_as_it_opens_holds_up_neither_the_start_nor_the_stop() {
    let world = World::new();
    let sound = save(&world, "sound", &[]);
    let hung = save(&world, "hung", &[]);
    hung.owner.run("sh", &["-c", "rm $0 && mkfifo $0", ".git/postern/config.toml"], b"").ok();
    let all = share_all(&world);
    wait_until(|| sound.status(&all) == 200);
    assert!(all.stop().contains("hung: it is slow to open"));
}

#[test]
fn repository_that_hangs_while_it_is_served_holds_up_no_other() {
    let world = World::new();
    let sound = save(&world, "sound", &[]);
    let hung = save(&world, "hung", &[]);
    let all = share_all(&world);
    let locked_file = world.path().join("locked.sqlite");
    let locked = rusqlite::Connection::open(&locked_file).unwrap();
    locked.execute_batch("CREATE TABLE filling (text); BEGIN EXCLUSIVE").unwrap();
    fs::rename(locked_file, hung.owner.path.join(DATABASE)).unwrap();
    for _ in 0..10 {
        assert_eq!(all.call(&sound.token, "get_head")["repoName"], "sound");
    }
    assert_eq!(all.get("/mcp", &hung.token).status, 503);
    assert!(sound.push(&all, "Work"));
    all.stop();
}

#[test]
fn running_check_does_not_keep_new_settings_from_applying() {
    let world = World::new();
    let shop = save(&world, "shop", &[]);
    let top = world.path().display();
    shop.owner.configure(&format!(
        "[[check]]\nsandbox = false\nname = 'slow'\nauto = true\nrun = 'touch {top}/checking; sleep 600'\n"
    ));
    let all = share_all(&world);
    assert!(shop.push(&all, "First"));
    let bearer = format!("Bearer {}", shop.token);
    let form = "application/x-www-form-urlencoded";
    exchange(
        all.address(),
        "POST /shop.git/task",
        &[("Authorization", &bearer), ("Content-Type", form)],
        b"ready=true",
    );
    world.await_file("checking");
    shop.owner.postern(&["share", "--save", "--read", "main"]).ok();
    shop.owner.postern(&["share", "--save", "--review"]).ok();
    assert!(!shop.push(&all, "Second"));
    all.stop();
}

#[test]
fn repository_that_comes_back_is_served_and_one_whose_settings_break_is_not() {
    let world = World::new();
    let away = save(&world, "away", &[]);
    let edited = save(&world, "edited", &[]);
    fs::rename(&away.owner.path, world.path().join("unmounted")).unwrap();
    let all = share_all(&world);
    fs::rename(world.path().join("unmounted"), &away.owner.path).unwrap();
    edited.owner.configure("[policy]\nreveiw = true\n");
    all.await_words("edited: it is not being shared");
    assert_eq!(edited.status(&all), 401);
    wait_until(|| away.status(&all) == 200);
}

#[test]
fn saving_and_forgetting_take_effect_on_the_running_share() {
    let world = World::new();
    let shop = save(&world, "shop", &[]);
    let all = share_all(&world);
    let owner = Repo::init(&world, "blog", &[]).stocked();
    let printed = owner.postern(&["share", "--save", "--json"]).json();
    assert_eq!(printed["gitUrl"], format!("http://{}/blog.git", all.address()));
    let blog = Saved { owner, token: printed["token"].as_str().unwrap().to_owned() };
    assert!(blog.push(&all, "First"));
    blog.owner.postern(&["share", "--save", "--review"]).ok();
    assert!(!blog.push(&all, "Second"));
    world.postern(&["share", "--forget", "blog"]).ok();
    all.await_words("no longer shared");
    assert_eq!([blog.status(&all), shop.status(&all)], [401, 200]);
}

#[test]
fn address_of_all_can_be_saved() {
    let world = World::new();
    save(&world, "shop", &[]);
    let flags =
        ["--save", "--listen", "127.0.0.1:0", "--public-url", "https://postern.example.invalid"];
    Server::start(&world, &[&["share", "--all", "--json"], &flags[..]].concat()).stop();
    let all = Server::start(&world, &["share", "--all", "--json"]);
    assert_eq!(
        all.printed["repositories"][0]["gitUrl"],
        "https://postern.example.invalid/shop.git"
    );
}

#[test]
fn all_needs_a_saved_repository_and_takes_no_flag_that_is_for_one() {
    let world = World::new();
    for command in ["share", "status", "review"] {
        world.postern(&[command, "--all"]).fails(2, "postern share --save");
        world.postern(&[command, "--all", "--repo", "."]).fails(2, "give only one");
    }
    world.postern(&["share", "--all", "--review"]).fails(2, "cannot be used with");
}

#[test]
fn status_and_the_page_cover_every_repository() {
    let world = World::new();
    let [shop, blog, gone] = ["shop", "blog", "gone"].map(|name| save(&world, name, &["--review"]));
    blog.owner.postern(&["task", "add", "fix", "Mend the feed"]).ok();
    fs::remove_dir_all(&gone.owner.path).unwrap();
    shop.push(&share_all(&world), "Sell more");

    let status = world.postern(&["status", "--all", "--json"]).json();
    let [blogs, gones, shops] = &status["repositories"].as_array().unwrap()[..] else {
        panic!("{status}")
    };
    assert_eq!(blogs["tasks"][0]["title"], "Mend the feed");
    assert!(gones["error"].as_str().unwrap().contains("there is no repository"));
    assert_eq!(shops["held"][0]["subject"], "Sell more");

    let page = Page::start(&shop.owner, &["--all", "--no-open"]);
    let inbox = page.get("inbox");
    for words in
        ["Sell more", "Mend the feed", "there is no repository", "in/shop/changes?number=1"]
    {
        assert!(inbox.contains(words), "{words}: {inbox}");
    }
    assert!(!page.get("in/blog/inbox").contains("Sell more"));
    page.post_to("in/blog/close?branch=agent/fix");
    assert_eq!(blog.owner.postern(&["task", "show", "fix", "--json"]).json()["state"], "closed");
}
