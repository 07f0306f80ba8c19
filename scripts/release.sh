#!/usr/bin/env bash
# Builds Postern's packages for this system in target/dist: an archive, a wheel and, where there is dpkg, a Debian package.
# Then it installs each one elsewhere, and takes tasks to a merge with it. It publishes nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
dist=target/dist
# Cargo.toml names this folder too, for cargo-deb.
files=target/package-files

tool_folder() {
    scripts/python -m postern_dev.tools --only "$1"
}

rm -rf "$dist" "$files"
cargo build --release --locked
binary=target/release/postern

"$binary" man "$files/man/man1"
mkdir "$files/completions"
"$binary" completions bash >"$files/completions/postern.bash"
"$binary" completions zsh >"$files/completions/_postern"
"$binary" completions fish >"$files/completions/postern.fish"

name=postern-$("$binary" --version | cut -d' ' -f2)-$(rustc --print host-tuple)
mkdir -p "$dist/$name"
cp -R "$binary" "$files"/* README.md CHANGELOG.md LICENSE docs examples "$dist/$name"
tar -czf "$dist/$name.tar.gz" -C "$dist" "$name"
rm -r "${dist:?}/$name"

if command -v dpkg-deb >/dev/null; then
    "$(tool_folder cargo_deb)/bin/cargo-deb" --no-build --output "$dist/" >&2
fi

"$(tool_folder wheel_tools)/bin/maturin" build --release --out "$dist" >&2

scripts/python -m postern_dev.trials.packages >&2
ls "$dist"/*
