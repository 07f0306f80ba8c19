//! The version managers and package caches that Postern knows, as data.
//!
//! A place starts with `/`, `~` or a variable, and the first that exists is taken. A part is a path in that folder, unless
//! it is written as a place. The empty part is all of the folder.

pub struct Manager {
    pub name: &'static str,
    pub places: &'static [&'static str],
    pub parts: &'static [&'static str],
    /// Where it may keep credentials, which are hidden even inside a part. `*` stands for any one name.
    pub credentials: &'static [&'static str],
    /// The variables by which the owner chooses a version.
    pub variables: &'static [&'static str],
}

pub struct Cache {
    pub name: &'static str,
    pub places: &'static [&'static str],
    pub parts: &'static [&'static str],
    pub usage: CacheUse,
}

/// What a program does with its cache when it has nothing to download.
#[derive(PartialEq)]
pub enum CacheUse {
    Reads,
    Writes,
}

/// The parts that have a folder for each version, which may be a link to anywhere.
pub const FOLDERS_OF_VERSIONS: [&str; 2] = ["toolchains", "versions"];
/// The files that only choose a version.
pub const VERSION_FILES: [&str; 6] = [
    ".nvmrc",
    ".python-version",
    ".ruby-version",
    ".tool-versions",
    "rust-toolchain",
    "rust-toolchain.toml",
];

pub const MANAGERS: [Manager; 12] = [
    Manager {
        name: "rustup",
        places: &["$RUSTUP_HOME", "~/.rustup"],
        parts: &["toolchains", "settings.toml"],
        credentials: &[],
        variables: &["RUSTUP_TOOLCHAIN"],
    },
    Manager {
        name: "Cargo",
        places: &["$CARGO_HOME", "~/.cargo"],
        parts: &["bin"],
        credentials: &["credentials", "credentials.toml", "config", "config.toml"],
        variables: &[],
    },
    Manager {
        name: "pyenv",
        places: &["$PYENV_ROOT", "~/.pyenv"],
        parts: &["bin", "libexec", "plugins", "pyenv.d", "shims", "version", "versions"],
        credentials: &["versions/*/pip.conf", "versions/*/envs/*/pip.conf"],
        variables: &["PYENV_VERSION"],
    },
    Manager {
        name: "rbenv",
        places: &["$RBENV_ROOT", "~/.rbenv"],
        parts: &["bin", "libexec", "plugins", "rbenv.d", "shims", "version", "versions"],
        credentials: &["versions/*/etc"],
        variables: &["RBENV_VERSION"],
    },
    Manager {
        name: "uv",
        places: &["$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python", "~/.local/share/uv/python"],
        parts: &[""],
        credentials: &["*/pip.conf"],
        variables: &["UV_PYTHON"],
    },
    Manager {
        name: "nvm",
        places: &["$NVM_DIR", "~/.nvm"],
        parts: &["alias", "nvm-exec", "nvm.sh", "versions"],
        credentials: &["versions/node/*/etc"],
        variables: &[],
    },
    Manager {
        name: "Volta",
        places: &["$VOLTA_HOME", "~/.volta"],
        parts: &["bin", "layout.v3", "layout.v4", "tools"],
        credentials: &["tools/image/node/*/etc"],
        variables: &[],
    },
    Manager {
        name: "mise",
        places: &["$MISE_DATA_DIR", "$XDG_DATA_HOME/mise", "~/.local/share/mise"],
        parts: &["installs", "plugins", "shims", "~/.tool-versions"],
        credentials: &["installs/node/*/etc", "installs/python/*/pip.conf"],
        variables: &["MISE_ENV"],
    },
    Manager {
        name: "asdf",
        places: &["$ASDF_DATA_DIR", "~/.asdf"],
        parts: &["bin", "installs", "lib", "plugins", "shims", "~/.tool-versions"],
        credentials: &["installs/nodejs/*/etc", "installs/python/*/pip.conf"],
        variables: &[],
    },
    Manager {
        name: "SDKMAN",
        places: &["$SDKMAN_DIR", "~/.sdkman"],
        parts: &["candidates"],
        credentials: &["candidates/maven/*/conf/settings.xml"],
        variables: &[],
    },
    Manager {
        name: "Java",
        places: &["$JAVA_HOME"],
        parts: &[""],
        credentials: &[],
        variables: &[],
    },
    Manager {
        name: "Homebrew",
        places: &["$HOMEBREW_PREFIX", "/home/linuxbrew/.linuxbrew"],
        parts: &["Cellar", "bin", "include", "lib", "opt", "share"],
        credentials: &[],
        variables: &[],
    },
];

pub const CACHES: [Cache; 6] = [
    Cache {
        name: "Cargo",
        places: &["$CARGO_HOME", "~/.cargo"],
        parts: &["registry", "git"],
        usage: CacheUse::Reads,
    },
    Cache {
        name: "Go",
        places: &["$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"],
        parts: &[""],
        usage: CacheUse::Reads,
    },
    Cache { name: "Maven", places: &["~/.m2"], parts: &["repository"], usage: CacheUse::Reads },
    Cache {
        name: "Corepack",
        places: &["$COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack", "~/.cache/node/corepack"],
        parts: &[""],
        usage: CacheUse::Reads,
    },
    Cache {
        name: "npm",
        places: &["$npm_config_cache", "~/.npm"],
        parts: &["_cacache"],
        usage: CacheUse::Writes,
    },
    Cache {
        name: "uv",
        places: &["$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "~/.cache/uv"],
        parts: &[""],
        usage: CacheUse::Writes,
    },
];
