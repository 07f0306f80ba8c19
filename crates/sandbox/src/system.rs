//! What every sandbox gets of the system: its programs, and the few files in `/etc` that they need.
//!
//! The rest of `/etc` stays out, since it holds the credentials of package managers and, for root, every key. So do `/run`
//! and `/tmp`, where even a read-only mount would let a sandbox connect to the owner's sockets.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files;
use crate::layout::{Layout, Mount};

pub const HOST_NAME: &str = "sandbox";

/// What any program needs in order to start.
const CORE: [&str; 10] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/gnu/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];
const SHOWN: [&str; 14] = [
    "/sys/devices/system/cpu",
    "/etc/ca-certificates/extracted",
    "/etc/crypto-policies",
    "/etc/fonts",
    "/etc/localtime",
    "/etc/maven/logging",
    "/etc/os-release",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/R",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/terminfo",
];
/// Small texts, which are quicker to copy than to mount.
const COPIED: [&str; 8] = [
    "/etc/debian_version",
    "/etc/maven/m2.conf",
    "/etc/mime.types",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
];
/// How the names of some more folders in `/etc` start. The rest is a version.
const LANGUAGE_SETTINGS: [&str; 2] = ["java", "php"];
/// Where programs that are installed under `/usr` keep settings, and so credentials.
const HIDDEN: [&str; 2] = ["/usr/etc/npmrc", "/usr/local/etc"];

/// Each mount slows the start, so what runs only the system's own tools gets no more than this.
pub fn core_layout() -> Layout {
    let mut layout = Layout::default();
    layout.mount("/proc", Mount::Processes);
    layout.mount("/dev", Mount::Devices);
    layout.mount("/tmp", Mount::EmptyFolder);
    for path in CORE {
        layout.show(Path::new(path));
    }
    layout
}

pub fn layout() -> Layout {
    let mut layout = core_layout();
    layout.mount("/var/tmp", Mount::EmptyFolder);
    for path in SHOWN {
        layout.show(Path::new(path));
    }
    for path in files::children(Path::new("/etc")) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if LANGUAGE_SETTINGS.iter().any(|start| name.starts_with(start)) {
            layout.show(&path);
        }
    }
    for path in HIDDEN {
        layout.hide(Path::new(path));
    }
    layout
}

/// Returns the files that are written into a sandbox, by their paths. The accounts are added inside.
pub fn own_files() -> Vec<(PathBuf, String)> {
    let mut files = vec![
        ("/etc/hosts".into(), format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n")),
        ("/etc/nsswitch.conf".into(), "passwd: files\ngroup: files\nhosts: files\n".to_owned()),
    ];
    for path in COPIED {
        if let Ok(text) = fs::read_to_string(path) {
            files.push((path.into(), text));
        }
    }
    files
}
