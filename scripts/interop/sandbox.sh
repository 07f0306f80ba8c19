#!/usr/bin/env bash
# Checks in the sandbox, on real toolchains. Name some cases, as in `mise go`, to run only those. Started by ./run.
# Needs bubblewrap, and a rustup and a pyenv on the PATH. Everything is downloaded here, so the cases need no network.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
tools=$INTEROP_TOOLS/sandbox
[ -x "$tools/managers/bin/mise" ] || micromamba create -q -y -p "$tools/managers" -c conda-forge uv=0.12.21 mise=2026.4.3
[ -x "$tools/go/bin/go" ] || micromamba create -q -y -p "$tools/go" -c conda-forge go-nocgo=1.26.3
[ -x "$tools/python/bin/python3" ] || micromamba create -q -y -p "$tools/python" -c conda-forge python=3.12

if [ ! -e "$tools/packages/complete" ]; then
    rm -rf "$tools/packages"
    mkdir -p "$tools/packages"
    (
        cd "$tools/packages"
        "$tools/python/bin/python3" -m pip download --quiet --disable-pip-version-check --dest wheels \
            pytest==8.4.2 flit-core==3.12.0 pyflakes==3.4.0 colorama==0.4.6
        npm pack --silent is-number@7.0.0 >/dev/null
        mkdir -p crate/src
        touch crate/src/lib.rs
        printf '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.15"\n[workspace]\n' >crate/Cargo.toml
        CARGO_HOME=$PWD/cargo "$(rustup which cargo)" fetch --quiet --manifest-path crate/Cargo.toml
        touch complete
    )
fi

PYTHONPATH="$here/.." python3 "$here/sandbox/toolchains.py" "$@"
