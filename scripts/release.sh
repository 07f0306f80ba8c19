#!/usr/bin/env bash
# Builds target/dist/postern-VERSION-TARGET.tar.gz: the binary, shell completions, man pages and the docs.
# Then it unpacks the archive elsewhere, and has that copy do a round trip.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
binary=$PWD/target/release/postern
name=postern-$("$binary" --version | cut -d' ' -f2)-$(rustc -vV | sed -n 's/^host: //p')
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/completions" target/dist
cp -R "$binary" README.md CHANGELOG.md LICENSE docs examples "$stage/$name"
"$binary" man "$stage/$name/man/man1"
"$binary" completions bash >"$stage/$name/completions/postern.bash"
"$binary" completions zsh >"$stage/$name/completions/_postern"
"$binary" completions fish >"$stage/$name/completions/postern.fish"
tar -czf "target/dist/$name.tar.gz" -C "$stage" "$name"

rm -r "${stage:?}/$name"
tar -xzf "target/dist/$name.tar.gz" -C "$stage"
(cd scripts && POSTERN=$stage/$name/postern python3 -m postern_dev.trials.round_trip >&2)
echo "target/dist/$name.tar.gz"
