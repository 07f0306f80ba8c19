//! The service's file. `scripts/tests/reach` has systemd and a parser of property lists read it.

use std::fs;
use std::os::unix::fs::symlink;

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
      systemctl --user enable $TOP/home/.config/systemd/user/postern.service
      systemctl --user start postern
      loginctl enable-linger    # so that it runs while you are logged out
    Read its log:
      journalctl --user --unit postern --follow
    --- stderr
    warning: the service will take up runs, and share nothing: no repository has been saved
    hint: run `postern share --save` once in each that you want to share
    --- exit 0
    ");
    let unit = world.path().join(UNIT);
    let text = fs::read_to_string(&unit).unwrap();
    let written_at = unit.metadata().unwrap().modified().unwrap();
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
    symlink(world.path().join(UNIT), &link).unwrap();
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

#[test]
fn unit_outside_systemds_own_folder_is_enabled_by_its_path_and_leaves_no_link() {
    let world = World::new();
    let config = world.path().join("elsewhere");
    let world = world.with("XDG_CONFIG_HOME", &config);
    let unit = config.join("systemd/user/postern.service");
    let installed = service(&world, "install").ok();
    assert!(installed.stdout.contains(&format!("enable {}\n", unit.display())), "{installed}");

    let link = world.path().join(UNIT);
    let wanted_link = link.with_file_name("default.target.wants/postern.service");
    fs::create_dir_all(wanted_link.parent().unwrap()).unwrap();
    symlink(&unit, &link).unwrap();
    symlink(&unit, &wanted_link).unwrap();
    service(&world, "remove").ok();
    assert!(!link.is_symlink());
    assert!(!wanted_link.is_symlink());
}

#[test]
fn service_gets_gits_configuration_the_certificates_and_the_proxy() {
    let world = World::new()
        .with("GIT_CONFIG_GLOBAL", "/etc/gitconfig-mine")
        .with("SSL_CERT_FILE", "roots.pem")
        .with("HTTPS_PROXY", "http://127.0.0.1:3128")
        .with("no_proxy", "localhost");
    service(&world, "install").ok();
    let text = fs::read_to_string(world.path().join(UNIT)).unwrap();
    for line in [
        "\"GIT_CONFIG_GLOBAL=/etc/gitconfig-mine\"",
        "\"SSL_CERT_FILE=/",
        "\"HTTPS_PROXY=http://127.0.0.1:3128\"",
        "\"no_proxy=localhost\"",
    ] {
        assert!(text.contains(line), "{line} is not in:\n{text}");
    }
}

#[test]
fn proxys_login_is_neither_written_nor_printed() {
    for proxy in ["http://me:hunter2@127.0.0.1:3128", "me:hunter2@127.0.0.1:3128"] {
        let world = World::new().with("https_proxy", proxy);
        let installed = service(&world, "install").ok();
        assert!(installed.stderr.contains("won't get https_proxy"), "{installed}");
        assert!(!installed.to_string().contains("hunter2"), "{installed}");
        assert!(!fs::read_to_string(world.path().join(UNIT)).unwrap().contains("hunter2"));
    }
}

#[test]
fn launchd_is_told_not_to_throttle_the_service() {
    let world = World::new();
    world.postern(&["service", "install", "--manager", "launchd"]).ok();
    let file = world.path().join("home/Library/LaunchAgents/local.postern.plist");
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains("<key>ProcessType</key><string>Interactive</string>"), "{text}");
}

#[test]
fn launchds_restart_waits_until_the_old_job_has_gone() {
    // As with the real one, the job is still there for a while after `bootout`.
    const LAUNCHCTL: &str = "sleep() { looks_left=$((looks_left - 1)); }
        launchctl() {
            case $1 in
                bootout) looks_left=2 ;;
                print) test $looks_left != 0 ;;
                bootstrap) test $looks_left = 0 && echo started ;;
            esac
        }";
    let world = World::new();
    let install = ["service", "install", "--manager", "launchd"];
    world.postern(&install).ok();
    let world = world.with("POSTERN_LOG", "error");
    let printed = world.postern(&install).ok().stdout;
    let (_, after_heading) = printed.split_once("Start it again:").unwrap();
    let (restart, _) = after_heading.split_once("Read its log:").unwrap();

    let mut shell = world.command("sh", &["-c", &format!("{LAUNCHCTL}{restart}")]);
    assert_eq!(world.run(&mut shell, b"").ok().stdout, "started\n");
}
