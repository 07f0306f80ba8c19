#!/usr/bin/env bash
# Usage: fuzz.sh [SECONDS [TARGET]...]. Fuzzes Postern's own parsers with libFuzzer, by default each for 180 seconds.
# The targets are in fuzz/examples. An input that fails is saved in target/fuzz; make it a test.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/target/fuzz
host=$(rustc -vV | sed -n 's/^host: //p')

coverage=(-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares})
# Starting from the lock file keeps the versions that Postern itself is built with.
cp Cargo.lock fuzz/
RUSTFLAGS="--cfg fuzzing ${coverage[*]}" cargo build --quiet --examples --manifest-path fuzz/Cargo.toml --target "$host" --target-dir "$out"

all=(series packs answer period query script)
seconds=${1:-180} targets=("${@:2}")
mkdir -p "${all[@]/#/$out/}"
cp examples/*.toml "$out/script"
printf '# Done\n- **#1** (merged), [a](https://x.test/acme/shop/pull/2) <b>\n\n|a|\n|-|\n|![c](d)|' >"$out/answer/seed"
printf '3rd of May 2026 to 2026-W33' >"$out/period/seed"
printf 'is:pr -label:"a b",c sort:updated-asc word' >"$out/query/seed"
printf 'git@example.invalid:acme/shop.git' >"$out/query/remote"
seeds=$(mktemp -d)
trap 'rm -rf "$seeds"' EXIT
cd "$seeds"
git() { env -i PATH="$PATH" git -c user.name='Añil, B' -c user.email=a@example.invalid "$@"; }
git init -q -b main
printf 'a\nb\nc\nd\n' | tee text >moved
{ printf '\0' && seq 500; } >binary
git add . && git commit -qm Start
printf 'a\nB\nc\nd' >text && chmod +x text && echo more >>binary && git mv moved 'é "q"' && printf '\0' >new
git add . && git commit -qm '[tag] Súbject' -m 'Body.' && git commit -q --allow-empty -m Empty
for flag in --stat --no-stat --cover-letter --from='C <c@example.invalid>' --base=HEAD~2; do
    git format-patch --stdout --always "$flag" HEAD~2 >"$out/series/seed${flag%%=*}"
done
git bundle create -q "$out/packs/bundle" HEAD~2..HEAD
order="$(git rev-parse HEAD~2) $(git rev-parse HEAD) refs/heads/agent/work"
{
    printf '%04x%s\0report-status0000' $((${#order} + 18)) "$order"
    echo HEAD | git pack-objects -q --revs --stdout --delta-base-offset
} >"$out/packs/push"

for target in "${targets[@]:-${all[@]}}"; do
    "$out/$host/debug/examples/$target" -max_total_time="$seconds" -timeout=10 -artifact_prefix="$out/" "$out/$target" 2>&1 | tail -n 12
done
