//! The owner's programs and packages, what `[sandbox]` adds, and what a failed check says that it lacked.

use serde_json::json;

use crate::support::needs;
use crate::tasks::OnTask;

fn with_path(work: &mut OnTask, folders: &str) {
    work.set_variable("PATH", &format!("{folders}:{}", std::env::var("PATH").unwrap()));
}

#[test]
fn programs_on_the_path_work_without_what_lies_beside_them() {
    needs!(Bubblewrap);
    let mut work = OnTask::sandboxed(
        "loose; installed; linked; cargo-tool; grep -rs canary ~ $TOP/opt; true",
        "",
    );
    let owner = &work.owner;
    owner.write_script("../home/scripts/loose", "echo loose");
    owner.write_script("../opt/kit/bin/installed", "cat $(dirname $0)/../lib/words");
    owner.write("../opt/kit/lib/words", "installed\n");
    owner.write_script(
        "../home/.local/share/tools/one/bin/linked",
        "cat ~/.local/share/tools/one/lib/words",
    );
    owner.write("../home/.local/share/tools/one/lib/words", "linked\n");
    owner.write_script("../home/.cargo/bin/cargo-tool", "echo cargo");
    owner
        .run(
            "sh",
            &["-c", "mkdir ~/.local/bin && ln -s ../share/tools/one/bin/linked ~/.local/bin"],
            b"",
        )
        .ok();
    for secret in [
        "home/scripts/token",
        "home/scripts/private/notes",
        "home/.cargo/credentials.toml",
        "home/.local/share/keyrings/login",
        "home/.nvm/versions/node/v22/etc/npmrc",
        "home/diary",
        "opt/kit/etc/token",
        "opt/kit/bin/.env",
    ] {
        owner.write(&format!("../{secret}"), "canary\n");
    }
    with_path(
        &mut work,
        "$TOP/home/scripts:$TOP/opt/kit/bin:$TOP/home/.local/bin:$TOP/home/.cargo/bin:$TOP/home:$TOP",
    );
    assert_eq!(work.printed(), "loose\ninstalled\nlinked\ncargo\n");
}

#[test]
fn link_in_the_owners_checkout_brings_nothing() {
    needs!(Bubblewrap);
    let mut work = OnTask::sandboxed(
        "cat ~/private/tool ~/private/notes deps/notes via/notes; true",
        "[sandbox]\ncopy = ['deps', 'via/notes']",
    );
    work.owner.write_script("../home/private/tool", "canary");
    work.owner.write("../home/private/notes", "canary\n");
    let links = "mkdir bin && ln -s ~/private/tool bin && for name in deps via sbin; do ln -s ~/private $name; done";
    work.owner.run("sh", &["-c", links], b"").ok();
    with_path(&mut work, "$TOP/shop/bin:$TOP/shop/sbin");
    assert!(!work.printed().contains("canary"));
}

#[test]
fn downloaded_packages_are_read_and_never_changed() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed(
        "cat ~/.cargo/registry/src/lib.rs; (echo spoilt >~/.cargo/registry/src/lib.rs) 2>/dev/null; true",
        "",
    );
    work.owner.write("../home/.cargo/registry/src/lib.rs", "crate\n");
    assert_eq!(work.printed(), "crate\n");
    assert_eq!(work.owner.read("../home/.cargo/registry/src/lib.rs"), "crate\n");
}

#[test]
fn copy_keeps_its_changes_until_the_original_changes() {
    needs!(Bubblewrap);
    let run = "cat deps/version local.env; echo changed | tee deps/version >local.env";
    let work = OnTask::sandboxed(run, "[sandbox]\ncopy = ['deps/', 'local.env', 'absent']");
    work.owner.write("deps/version", "1\n");
    work.owner.write("local.env", "A\n");
    assert_eq!(work.printed(), "1\nA\n");
    assert_eq!(work.owner.read("deps/version") + &work.owner.read("local.env"), "1\nA\n");
    assert_eq!(work.printed(), "changed\nchanged\n");
    work.owner.write("deps/version", "2\n");
    assert_eq!(work.printed(), "2\nchanged\n");
    work.set_check("test ! -e deps && test ! -e local.env", "");
    work.check().ok();
}

#[test]
fn copy_never_covers_or_brings_back_a_tracked_file() {
    needs!(Bubblewrap);
    let work =
        OnTask::sandboxed("grep -r . deps data | sort", "[sandbox]\ncopy = ['deps', 'data']");
    work.owner.commit("Add data", &[(".gitignore", "deps\n*.big\n"), ("data/old", "tracked\n")]);
    for file in ["deps/a", "deps/b", "data/set.big", "data/draft"] {
        work.owner.write(file, "owner's\n");
    }
    work.rebase();
    work.agent.git(&["rm", "-q", "data/old"]);
    work.send(&[("deps/a", "task's\n")], &[]);
    assert_eq!(work.printed(), "data/set.big:owner's\ndeps/a:task's\ndeps/b:owner's\n");
}

#[test]
fn read_and_env_come_from_both_files_of_settings() {
    needs!(Bubblewrap);
    let run = "cat ~/sdk/version $TOP/library/version; echo $MINE $OURS $OTHER; ! touch ~/sdk/new 2>/dev/null";
    let mut work =
        OnTask::sandboxed(run, "[sandbox]\nread = ['../library', '~/absent']\nenv = ['OURS']");
    work.owner.write(
        "../home/.config/postern/config.toml",
        "[sandbox]\nread = ['~/sdk']\nenv = ['MINE']",
    );
    work.owner.write("../home/sdk/version", "7\n");
    work.owner.write("../library/version", "8\n");
    for name in ["MINE", "OURS", "OTHER"] {
        work.set_variable(name, &name.to_lowercase());
    }
    assert_eq!(work.printed(), "7\n8\nmine ours\n");
}

#[test]
fn setup_runs_first_and_again_only_when_it_or_a_lock_file_changes() {
    needs!(Bubblewrap);
    let look = "cat 'made [here]' note.txt";
    let setup = "[sandbox]\nsetup = \"echo once >>'made [here]'; echo spoilt >note.txt\"";
    let work = OnTask::sandboxed(look, setup);
    assert_eq!(work.printed(), "once\nharmless\n");
    work.send(&[("code", "c\n")], &[]);
    assert_eq!(work.printed(), "once\nharmless\n");
    work.send(&[("web/package-lock.json", "{}\n")], &[]);
    assert_eq!(work.printed(), "once\nonce\nharmless\n");

    work.set_check("test ! -e 'made [here]'", "");
    work.check().ok();
    work.set_check(look, "[sandbox]\nsetup = 'echo no packages; exit 3'");
    for _ in 0..2 {
        let failure = work.check().fails(1, "no packages");
        assert_eq!(failure.stdout, "tests failed (in the sandbox's setup, exit status: 3)\n");
    }
}

#[test]
fn failure_names_what_was_lacking_and_those_lines_bring_it() {
    needs!(Bubblewrap);
    let run = "cat node_modules/runner; ~/sdk/bin/compile; nowhere; test -n \"$LICENCE_SERVER$FORGE_TOKEN\" && test -d node_modules";
    let mut work = OnTask::sandboxed(run, "show_output = true");
    work.owner.commit("Ignore", &[(".gitignore", "node_modules\n.env\ntarget\nscratch\n")]);
    for file in ["node_modules/runner", ".env", "target/debug", "scratch/notes"] {
        work.owner.write(file, "");
    }
    work.owner.write_script("../home/sdk/bin/compile", "echo compiled");
    work.set_variable("LICENCE_SERVER", "here");
    work.set_variable("FORGE_TOKEN", "private");
    let said = work.check().fails(1, "the program nowhere, which is not on your PATH").stderr;
    let lines = ["copy = [\"node_modules\"]", "read = [\"~/sdk\"]", "env = [\"LICENCE_SERVER\"]"];
    assert!(said.contains(&lines.join("\n  ")), "{said}");
    assert!(work.own(&["task", "show", "fix"]).ok().stdout.contains(lines[2]));
    assert_eq!(
        work.task()["checks"][0]["lacks"][1],
        json!({"what": "the program ~/sdk/bin/compile", "setting": lines[1]})
    );
    let told = work.told().to_string();
    assert!(
        told.contains("not found") && !told.contains("copy =") && !told.contains(work.top()),
        "{told}"
    );

    work.set_check(run, &format!("[sandbox]\n{}", lines.join("\n")));
    assert_eq!(work.check_state(), "not_run");
    assert!(work.printed().starts_with("compiled\n"));
}

#[test]
fn doctor_tries_the_sandbox_and_the_programs_in_it() {
    needs!(Bubblewrap);
    let mut work = OnTask::sandboxed("true", "");
    work.owner.write_script("../home/.cargo/bin/cargo", "echo cargo 9.9");
    work.owner.write_script("../home/.cargo/bin/go", "cat ~/hidden");
    work.owner.write("../home/hidden", "go 1\n");
    work.set_variable("PATH", "$TOP/home/.cargo/bin:/usr/local/bin:/usr/bin:/bin");
    work.check().ok();
    let found = work.own(&["doctor", "--json"]).json();
    let program = |name: &str| {
        found["programs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|program| program["name"] == name)
            .unwrap()
    };
    assert_eq!(found["sandbox"]["ok"], true);
    assert_eq!(program("cargo")["detail"], "cargo 9.9");
    assert_eq!(program("go")["ok"], false);
    assert_eq!(found["toolchains"]["managers"], json!({"Cargo": "~/.cargo"}));
    assert_eq!(found["disk"]["bytes"], work.task()["sandboxBytes"]);
    assert!(work.owner.world.postern(&["doctor"]).ok().stdout.contains("cargo 9.9"));
}

#[test]
fn copied_build_is_never_newer_than_the_tasks_source() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("test note.txt -nt build/out", "[sandbox]\ncopy = ['build']");
    for output in ["first", "the owner has built again"] {
        work.owner.write("build/out", output);
        work.check().ok();
    }
}

#[test]
fn failure_names_settings_that_bring_nothing_and_offers_no_folder_around_a_script() {
    needs!(Bubblewrap);
    let run = "echo \"sh: 1: $HOME/clients/deploy: not found\"; echo 'connect ECONNREFUSED 127.0.0.1:5432 getaddrinfo EAI_AGAIN a.invalid'; false";
    let work = OnTask::sandboxed(run, "[sandbox]\ncopy = ['.vnev']\nenv = ['UNSET']");
    work.owner.write_script("../home/clients/deploy", "");
    work.check()
        .fails(1, ".vnev, which `copy` names")
        .fails(1, "UNSET, which `env` names")
        .fails(1, r#"read = ["~/clients/deploy"]"#)
        .fails(1, r#"allow = ["a.invalid", "localhost:5432"]"#);
}

#[test]
fn virtual_environment_is_offered_and_then_the_python_that_it_links_to() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed(".venv/bin/python", "");
    work.owner.write_script("../home/opt/py/bin/python3", "echo python");
    let link = "mkdir -p .venv/bin && ln -s ~/opt/py/bin/python3 .venv/bin/python";
    work.owner.run("sh", &["-c", link], b"").ok();
    let lines = "copy = [\".venv\"]\n  read = [\"~/opt/py\"]";
    work.check().fails(1, lines);
    work.set_check(".venv/bin/python", &format!("[sandbox]\n{lines}"));
    assert_eq!(work.printed(), "python\n");
}

#[test]
fn versions_that_are_chosen_outside_the_checkout_hold_inside() {
    needs!(Bubblewrap);
    let run = "cat $MISE_GLOBAL_CONFIG_FILE ../.python-version; ~/.rustup/toolchains/own/bin/rustc";
    let work = OnTask::sandboxed(run, "");
    let owner = &work.owner;
    owner.write("../home/.local/share/mise/installs/note", "");
    owner.write("../home/.config/mise/conf.d/go.toml", "[tools]\ngo = '1.30'\nnode = '20'");
    owner.write(
        "../mise.toml",
        "env.A = 'canary'\ntools.node = { version = '22', install_env.B = 'canary' }",
    );
    owner.write("../.python-version", "3.14\n");
    owner.write("../stage1/lib/words", "linked\n");
    owner.write_script("../stage1/bin/rustc", "cat $(dirname $0)/../lib/words");
    let link = "mkdir -p ~/.rustup/toolchains && ln -s $0/stage1 ~/.rustup/toolchains/own";
    owner.run("sh", &["-c", link, work.top()], b"").ok();
    let printed = work.printed();
    for line in ["go = \"1.30\"", "node = \"22\"", "3.14", "linked"] {
        assert!(printed.lines().any(|other| other == line), "{printed}");
    }
    assert!(!printed.contains("canary"), "{printed}");
}
