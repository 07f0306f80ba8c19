"""Postern's own memory during a 1 GB clone, a 200 MB push and 1 GB of LFS each way, and small input that inflates under a cap.

Linux only. It needs git-lfs.
"""

import base64
import hashlib
import os
import struct
import time
import zlib

from postern_dev.harness import BRANCH, Json, Repo, Stdio, World, check, peak_megabytes, scratch, wait_until

MEGABYTE = 10**6
GIBIBYTE = 1 << 30


def add_noise(repo: Repo, name: str, files: int) -> None:
    for n in range(files):
        (repo.path / f"{name}{n}").write_bytes(os.urandom(10 * MEGABYTE))
    repo.git("-c", "core.compression=0", "add", ".")
    repo.commit(name, {})


def transfers(world: World) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    add_noise(owner, "large", 100)
    owner.git("-c", "core.compression=0", "repack", "-adq", "--window=0")
    owner.git("branch", "-f", BRANCH)
    share = owner.share()
    agent = world.clone(share.git_url)
    check(
        agent.id() == owner.id() and peak_megabytes(share.process) < 64,
        f"1 GB clone: {peak_megabytes(share.process):.0f} MB",
    )
    add_noise(agent, "more", 20)
    agent.git("-c", "core.compression=0", "-c", "pack.window=0", "push", "-q")
    check(
        agent.id() == owner.id(BRANCH) and peak_megabytes(share.process) < 64,
        f"200 MB push: {peak_megabytes(share.process):.0f} MB",
    )


def large_file(world: World) -> None:
    """The first upload is killed halfway."""
    world.run("git", "lfs", "install", "--skip-repo")
    owner = world.repository({".gitattributes": "*.bin filter=lfs -text\n"})
    share = owner.share()
    state = owner.path / ".git"
    agent = world.clone(share.git_url)
    world.run("sh", "-c", f"head -c {1000 * MEGABYTE} /dev/urandom >model.bin && git add .", cwd=agent.path)
    agent.commit("Train", {})
    pushing = world.start("git", "-c", "lfs.transfer.maxretries=1", "push", cwd=agent.path)
    wait_until(lambda: any(path.stat().st_blocks > MEGABYTE for path in state.rglob("partial-*")), "the upload begins")
    share.process.kill()
    is_untouched = pushing.wait() != 0 and not any(path.is_file() for path in state.glob("lfs/**/*"))
    share = owner.share()
    check(is_untouched and not any(state.rglob("partial-*")), "a kill during an upload leaves nothing")
    agent.git("push", "-q", share.git_url, BRANCH)
    world.run("cmp", agent.path / "model.bin", world.clone(share.git_url).path / "model.bin")
    check(peak_megabytes(share.process) < 64, f"1 GB of LFS each way: {peak_megabytes(share.process):.0f} MB")


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zeros(size: int) -> bytes:
    """A zlib stream of `size` zero bytes."""
    deflater = zlib.compressobj()
    first, block = (deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * ((size >> 20) - 1) + b"\3\0" + struct.pack(">HH", size % 65521, 1)


def entry(kind: int, size: int, rest: bytes) -> bytes:
    return (bytes([kind << 4 | size]) if size < 16 else bytes([128 | kind << 4 | size & 15]) + varint(size >> 4)) + rest


def bundle(head: str, *entries: bytes) -> Json:
    pack = b"PACK" + struct.pack(">II", 2, len(entries)) + b"".join(entries)
    data = f"# v2 git bundle\n{head} HEAD\n\n".encode() + pack + hashlib.sha1(pack).digest()
    return {"bundleData": base64.b64encode(data).decode()}


def patch(head: str, diff: str) -> Json:
    mail = f"From {head[::-1]} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.invalid>\nDate: Thu, 1 Jan 2026 00:00:00 +0000\n"
    return {
        "expectedHead": head,
        "patchContent": f"{mail}Subject: [PATCH] Grow\n\n---\n a | Bin\n 1 file changed\n\n{diff}\n-- \n2.39.5\n",
    }


def binary_diff(method: str, size: int, deflated: bytes) -> str:
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    lines = ""
    for start in range(0, len(deflated), 52):
        chunk = deflated[start : start + 52]
        lines += letters[len(chunk) - 1] + base64.b85encode(chunk, pad=True).decode() + "\n"
    return (
        f"diff --git a/a b/a\nnew file mode 100644\nindex 0000000..1111111\nGIT binary patch\n{method} {size}\n{lines}"
    )


def bombs(world: World) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    head = owner.id()
    base = bytes(1 << 16)

    def delta(size: int, salt: int) -> bytes:
        orders = varint(len(base)) + varint(size + 2) + b"\x80" * (size >> 16) + b"\2" + struct.pack(">H", salt)
        return entry(7, len(orders), hashlib.sha1(b"blob 65536\0" + base).digest() + zlib.compress(orders))

    blob = entry(3, len(base), zlib.compress(base))
    cases = [
        ("a blob of 4 GiB", "apply_bundle", bundle(head, entry(3, 4 * GIBIBYTE, zeros(4 * GIBIBYTE)))),
        ("a delta to 4 GiB", "apply_bundle", bundle(head, blob, delta(4 * GIBIBYTE, 0))),
        (
            "1,000 deltas to 100 MiB each",
            "apply_bundle",
            bundle(head, blob, *(delta(100 << 20, n) for n in range(1000))),
        ),
        (
            "a binary patch of 4 GiB",
            "apply_patch_series",
            patch(head, binary_diff("literal", 4 * GIBIBYTE, zeros(4 * GIBIBYTE))),
        ),
        (
            "the same, said to be 1 KiB",
            "apply_patch_series",
            patch(head, binary_diff("literal", 1024, zeros(4 * GIBIBYTE))),
        ),
    ]
    relay = Stdio(world.start("prlimit", f"--data={GIBIBYTE // 2}", *owner.relay_command()))
    for name, tool, arguments in cases:
        started = time.monotonic()
        code = relay.call(tool, arguments).get("code")
        check(
            code == ("damaged" if "said to be" in name else "too_large"),
            f"{name}, under a cap of 512 MiB: {code} in {time.monotonic() - started:.2f} s",
        )


def main() -> None:
    for trial in (bombs, transfers, large_file):
        with scratch() as world:
            trial(world)


if __name__ == "__main__":
    main()
