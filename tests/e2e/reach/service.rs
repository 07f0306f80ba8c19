//! The service's file. `scripts/interop/run reach` has systemd and a parser of property lists read it.

use std::fs;

use crate::support::{Output, POSTERN, World};

const UNIT: &str = "home/.config/systemd/user/postern.service";

fn service(world: &World, action: &str) -> Output {
    world.postern(&["service", action, "--manager", "systemd"])
}

#[test]
fn install_says_how_to_start_it_and_changes_nothing_when_run_again() {
    let world = World::new().with("PATH", "/100% \"mine\"\\bin").with("GITHUB_TOKEN", "secret");
    insta::assert_snapshot!(service(&world, "install"), @r"
    --- stdout
    Wrote $TOP/home/.config/systemd/user/postern.service.
    Start it, now and after each restart:
      systemctl --user daemon-reload
      systemctl --user enable --now postern
      loginctl enable-linger    # so that it runs while you are logged out
    Read its log:
      journalctl --user --unit postern --follow
    --- stderr
    warning: the service will take up runs, and share nothing: no repository has been saved
    hint: run `postern share --save` once in each that you want to share
    --- exit 0
    ");
    let unit = world.path().join(UNIT);
    let (text, written_at) =
        (fs::read_to_string(&unit).unwrap(), unit.metadata().unwrap().modified().unwrap());
    let program = fs::canonicalize(POSTERN).unwrap();
    assert!(
        text.contains(&format!("ExecStart=\"{}\" share --all --with-runs\n", program.display())),
        "{text}"
    );
    assert!(text.contains(r#"Environment="PATH=/100%% \"mine\"\\bin""#), "{text}");
    assert!(!text.contains("secret"));
    assert!(service(&world, "install").ok().stdout.contains("is up to date"));
    assert_eq!(unit.metadata().unwrap().modified().unwrap(), written_at);
    assert!(
        service(&world.with("PATH", "/other"), "install").ok().stdout.contains("restart postern")
    );
}

#[test]
fn remove_takes_the_file_and_its_link_and_can_be_repeated() {
    let world = World::new();
    service(&world, "install").ok();
    let link = world.path().join(UNIT).with_file_name("default.target.wants/postern.service");
    fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(world.path().join(UNIT), &link).unwrap();
    assert!(service(&world, "remove").ok().stdout.contains("systemctl --user stop postern"));
    assert!(!link.is_symlink() && !world.path().join(UNIT).exists());
    assert!(service(&world, "remove").ok().stdout.contains("no service to remove"));
}

#[test]
fn unit_of_the_users_own_is_left_alone() {
    let world = World::new();
    fs::create_dir_all(world.path().join(UNIT).parent().unwrap()).unwrap();
    fs::write(world.path().join(UNIT), "[Service]\n").unwrap();
    for action in ["install", "remove"] {
        service(&world, action).fails(1, "was not written by Postern");
    }
    assert_eq!(fs::read_to_string(world.path().join(UNIT)).unwrap(), "[Service]\n");
}
