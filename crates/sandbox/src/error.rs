//! Why no sandbox could be made, and what mends that on this system.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytesize::ByteSize;

use crate::purpose::Purpose;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How each family of systems installs a package, by its id in `/etc/os-release`.
const INSTALLERS: [(&str, &str); 7] = [
    ("debian", "sudo apt install bubblewrap"),
    ("ubuntu", "sudo apt install bubblewrap"),
    ("fedora", "sudo dnf install bubblewrap"),
    ("arch", "sudo pacman -S bubblewrap"),
    ("suse", "sudo zypper install bubblewrap"),
    ("alpine", "sudo apk add bubblewrap"),
    ("nixos", "nix-env -iA nixos.bubblewrap"),
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Postern's own sandbox needs Linux")]
    Unsupported,
    #[error("a sandbox needs bubblewrap, and there is no `bwrap` on the PATH")]
    NotInstalled,
    /// It holds what bubblewrap printed.
    #[error("bubblewrap could not make a sandbox\n{0}")]
    Refused(String),
    /// Work of Postern's own has failed inside.
    #[error("the sandbox could not be prepared\n{0}")]
    Job(String),
    #[error("a sandbox can't read {path}, since {reason}")]
    Unreadable { path: String, reason: &'static str },
    #[error("the sandbox grew past its limit of {0}, so it was stopped")]
    TooLarge(ByteSize),
    #[error("the sandbox was filling the disk, so it was stopped")]
    DiskFull,
    #[error("the agent's sandbox is starting, or has just ended")]
    NotRunning,
    #[error("a sandbox needs a home folder, and HOME names none")]
    NoHome,
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot talk to the sandbox: {0}")]
    Link(#[from] io::Error),
}

impl Error {
    /// Returns the owner's next step.
    pub fn cure(&self, purpose: Purpose) -> String {
        let way_out = purpose.way_out();
        match self {
            Self::Unsupported => way_out,
            Self::NotInstalled => {
                let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
                format!("{}\nor {way_out}", how_to_install(&release))
            }
            Self::Refused(detail) => format!("{}\nor {way_out}", how_to_permit(detail, kernel_setting)),
            Self::Unreadable { .. } => "change `read` under [sandbox] in the settings".to_owned(),
            Self::TooLarge(_) => {
                "raise `max_disk` under [sandbox] in the settings. A check's sandbox has been emptied, so you can also try again".to_owned()
            }
            Self::NotRunning => "try again in a moment".to_owned(),
            Self::NoHome => "set HOME to the whole path of a folder".to_owned(),
            Self::DiskFull | Self::Job(_) | Self::File { .. } | Self::Link(_) => {
                "see that the disk with Postern's cache has room and can be written, and try again".to_owned()
            }
        }
    }
}

fn how_to_install(os_release: &str) -> String {
    let id_lines =
        os_release.lines().filter(|line| line.starts_with("ID=") || line.starts_with("ID_LIKE="));
    for id in id_lines.flat_map(|line| line.split(['=', '"', ' '])) {
        if let Some((_, command)) = INSTALLERS.iter().find(|(family, _)| *family == id) {
            return format!("install it: {command}");
        }
    }
    "install your system's package of it, which is usually named bubblewrap".to_owned()
}

fn kernel_setting(name: &str) -> Option<u64> {
    fs::read_to_string(Path::new("/proc/sys").join(name)).ok()?.trim().parse().ok()
}

fn how_to_permit(detail: &str, setting: impl Fn(&str) -> Option<u64>) -> &'static str {
    let is_about_namespaces = ["namespace", "uid map", "RTM_NEW", "not permitted"]
        .iter()
        .any(|words| detail.contains(words));
    if detail.contains("mount proc") {
        return "this container forbids a fresh /proc: start it with `--security-opt systempaths=unconfined`";
    }
    if !is_about_namespaces {
        return "if that names a path, see that you can read it, or take it off the PATH and out of [sandbox]";
    }
    if setting("kernel/apparmor_restrict_unprivileged_userns") == Some(1) {
        return "AppArmor denies user namespaces here. Give the system's bubblewrap its profile:\n\
            sudo apt install apparmor-profiles\n\
            sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/\n\
            sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";
    }
    if setting("kernel/unprivileged_userns_clone") == Some(0) {
        return "user namespaces are turned off: sudo sysctl kernel.unprivileged_userns_clone=1";
    }
    if setting("user/max_user_namespaces") == Some(0) {
        return "user namespaces are turned off: sudo sysctl user.max_user_namespaces=15000";
    }
    "this system denies user namespaces. If it is a container, start it with \
        `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`"
}

pub(crate) trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_with_no_sandbox_is_offered_what_the_others_are_but_nothing_to_install() {
        for (purpose, way_out) in [
            (Purpose::Agent, "-- docker run -i --rm --network none IMAGE"),
            (Purpose::Check, "sandbox = false"),
            (Purpose::Shell, "postern diff TASK"),
        ] {
            let cure = Error::Unsupported.cure(purpose);
            assert!(cure.contains(way_out), "{cure}");
            assert!(!cure.contains("bubblewrap"), "{cure}");
            assert!(Error::NotInstalled.cure(purpose).ends_with(&cure), "{cure}");
        }
    }

    #[test]
    fn installer_is_that_of_the_system_or_of_the_one_that_it_is_like() {
        assert!(how_to_install("NAME=\"Arch\"\nID=debian\n").contains("apt install"));
        assert!(
            how_to_install("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n")
                .contains("dnf install")
        );
        assert!(how_to_install("ID=other\nVARIANT_ID=arch\n").contains("your system's package"));
    }

    #[test]
    fn cure_for_a_refusal_names_the_setting_that_is_in_the_way() {
        let refusal = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
        for (name, value, cure) in [
            ("kernel/apparmor_restrict_unprivileged_userns", 1, "bwrap-userns-restrict"),
            ("kernel/unprivileged_userns_clone", 0, "unprivileged_userns_clone=1"),
            ("user/max_user_namespaces", 0, "max_user_namespaces=15000"),
            ("user/max_user_namespaces", 100, "seccomp=unconfined"),
        ] {
            let setting = |asked: &str| (asked == name).then_some(value);
            assert!(how_to_permit(refusal, setting).contains(cure), "{name}");
        }
        let no_proc = "bwrap: Can't mount proc on /newroot/proc: Operation not permitted";
        assert!(how_to_permit(no_proc, |_| None).contains("systempaths"));
    }
}
