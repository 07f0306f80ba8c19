"""Reaching a share as the manual describes: behind nginx, over its own TLS, through `ssh -R`, and with curl alone."""

import os
import re

import pytest

from postern_dev import openssh
from postern_dev.harness import BRANCH, PROJECT, Repo, World, free_port, postern

from .nginx import start_nginx

pytestmark = pytest.mark.needs("curl", "jq", "openssl")
with_and_without_lfs = pytest.mark.parametrize(
    "has_lfs", [pytest.param(False, id="plain"), pytest.param(True, id="lfs", marks=pytest.mark.needs("git-lfs"))]
)


def from_manual(language: str, containing: str) -> str:
    """Returns a code block of the manual, so that what it shows is what is run."""
    blocks: set[str] = set()
    for page in (PROJECT / "docs").glob("*.md"):
        blocks.update(re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL))
    matching = [block for block in blocks if containing in block]
    assert len(matching) == 1, f"the manual has one block of {language} with {containing!r} in it"
    return matching[0]


def repository(world: World, has_lfs: bool) -> Repo:
    if has_lfs:
        world.run("git", "lfs", "install", "--skip-repo")
    owner = world.repository({".gitattributes": "*.bin filter=lfs -text\n"})
    owner.configure("[limits]\nreply = '1 MiB'\n")
    return owner


@pytest.fixture
def certificate(world):
    """The world's Git and curl trust it. Its key is key.pem, beside it."""
    command = from_manual("sh", "openssl req")
    world.run("sh", "-c", command.replace("laptop.example.com", "postern.example.com,IP:127.0.0.1"))
    path = world.top / "cert.pem"
    world.env |= {"GIT_SSL_CAINFO": str(path), "CURL_CA_BUNDLE": str(path)}
    return path


@pytest.fixture
def tls_flags(certificate):
    return ["--tls-cert", str(certificate), "--tls-key", str(certificate.with_name("key.pem"))]


def round_trip(owner: Repo, git_url: str, mcp_url: str, token: str) -> None:
    """A clone, a push too large for Git to send in one piece, a held push, and the manual's download script."""
    world = owner.world
    agent = world.clone(git_url)
    commit = agent.commit("Work", {"noise.txt": os.urandom(2_000_000).hex(), "model.bin": "weights"})
    agent.git("push", "-q")
    assert (world.clone(git_url).path / "model.bin").read_text() == "weights"

    agent.commit("Guarded", {".envrc": "x\n"})
    assert b"is held" in agent.attempt("push").stderr
    assert owner.id(BRANCH) == commit

    folder = world.folder()
    script = from_manual("sh", "nextOffset")
    world.run("env", f"MCP_URL={mcp_url}", f"POSTERN_TOKEN={token}", "sh", "-ec", script, cwd=folder)
    assert Repo(world, folder / "shop").id() == commit


@pytest.mark.needs("nginx")
@with_and_without_lfs
def test_round_trip_through_nginx(world, certificate, has_lfs):
    owner = repository(world, has_lfs)
    port = free_port()
    # Git and curl each have a setting that resolves the public name to loopback. Git LFS has none.
    public_name = "127.0.0.1" if has_lfs else "postern.example.com"
    resolution = f"postern.example.com:{port}:127.0.0.1"
    world.run("git", "config", "--global", "http.curloptResolve", resolution)
    (world.top / ".curlrc").write_text(f"resolve = {resolution}\n")

    share = owner.share("--public-url", f"https://{public_name}:{port}")
    tls = f"ssl_certificate {certificate}; ssl_certificate_key {certificate.with_name('key.pem')};"
    location = from_manual("nginx", "proxy_pass").replace("127.0.0.1:7878", share.address)
    start_nginx(world, port, f"listen 127.0.0.1:{port} ssl; {tls} {location}")
    round_trip(owner, share.git_url, share.mcp_url, share.token)


@with_and_without_lfs
def test_round_trip_over_posterns_own_tls(world, tls_flags, has_lfs):
    owner = repository(world, has_lfs)
    share = owner.share(*tls_flags)
    round_trip(owner, share.git_url, share.mcp_url, share.token)


@pytest.mark.needs("ssh", "sshd")
@with_and_without_lfs
def test_round_trip_through_a_port_that_ssh_forwards(world, has_lfs):
    owner = repository(world, has_lfs)
    share = owner.share()
    far_address = openssh.start(world).forward(share.address)
    git_url = share.git_url.replace(share.address, far_address)
    mcp_url = share.mcp_url.replace(share.address, far_address)
    round_trip(owner, git_url, mcp_url, share.token)


def test_unknown_certificate_is_refused_with_a_cure_that_works(world, certificate, tls_flags):
    share = repository(world, has_lfs=False).share(*tls_flags)
    listing = [postern(), "mcp", "list", "--url", share.mcp_url, "-H", f"Authorization: Bearer {share.token}"]
    assert b"SSL_CERT_FILE" in world.attempt(*listing).stderr
    assert b"get_head" in world.run("env", f"SSL_CERT_FILE={certificate}", *listing)
