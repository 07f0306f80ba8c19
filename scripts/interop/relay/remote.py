"""Reaching a share as the guides describe: behind nginx, over its own TLS, through `ssh -R`, and with curl alone."""

import os
import re

import openssh
from harness import BRANCH, PROJECT, Repo, World, await_port, check, free_port, postern, require, scratch


def from_guide(page: str, language: str, containing: str) -> str:
    """A code block of the manual, so that what it shows is what is run."""
    blocks = re.findall(f"```{language}\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.DOTALL)
    return str(next(block for block in blocks if containing in block))


def nginx(world: World, server: str, port: int) -> None:
    folder = world.folder()
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {temporary} server {{ {server} }} }}"
    (folder / "nginx.conf").write_text(config)
    world.start("nginx", "-e", "stderr", "-c", folder / "nginx.conf")
    await_port(port)


def round_trip(name: str, owner: Repo, git_url: str, mcp_url: str, token: str) -> None:
    """A clone, a push too large for Git to send in one piece, a file that may be in LFS, a held push, and the guide's download script."""
    world = owner.world
    agent = world.clone(git_url)
    commit = agent.commit(f"Through {name}", {"noise.txt": os.urandom(2_000_000).hex(), "model.bin": name})
    agent.git("push", "-q")
    require((world.clone(git_url).path / "model.bin").read_text() == name, f"model.bin through {name}")
    agent.commit("Guarded", {".envrc": name})
    held = world.attempt("git", "push", cwd=agent.path)
    folder = world.folder()
    script = from_guide("relay.md", "sh", "nextOffset")
    world.run("env", f"MCP_URL={mcp_url}", f"POSTERN_TOKEN={token}", "sh", "-ec", script, cwd=folder)
    check(
        owner.id(BRANCH) == commit == Repo(world, folder / "shop").id() and b"is held" in held.stderr,
        f"round trip through {name}",
    )


def through_ssh(owner: Repo) -> None:
    share = owner.share()
    far_address = openssh.start(owner.world).forward(share.address)
    git_url, mcp_url = (url.replace(share.address, far_address) for url in (share.git_url, share.mcp_url))
    round_trip("ssh -R", owner, git_url, mcp_url, share.token)


def by_each_way(public_name: str, has_lfs: bool) -> None:
    with scratch() as world:
        if has_lfs:
            world.run("git", "lfs", "install", "--skip-repo")
        owner = world.repository({".gitattributes": "*.bin filter=lfs -text\n"})
        owner.write({".git/postern/config.toml": "[limits]\nreply = '1 MiB'\n"})
        certificate, key = str(world.top / "cert.pem"), str(world.top / "key.pem")
        making = from_guide("remote.md", "sh", "openssl req")
        world.run("sh", "-c", making.replace("laptop.example.com", "postern.example.com,IP:127.0.0.1"))
        world.env |= {"GIT_SSL_CAINFO": certificate, "CURL_CA_BUNDLE": certificate}

        # The public name is resolved by each client's own setting, to loopback.
        port = free_port()
        resolution = f"postern.example.com:{port}:127.0.0.1"
        world.run("git", "config", "--global", "http.curloptResolve", resolution)
        (world.top / ".curlrc").write_text(f"resolve = {resolution}\n")
        share = owner.share("--public-url", f"https://{public_name}:{port}")
        location = from_guide("remote.md", "nginx", "proxy_pass").replace("127.0.0.1:7878", share.address)
        nginx(
            world,
            f"listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key}; {location}",
            port,
        )
        round_trip("nginx", owner, share.git_url, share.mcp_url, share.token)

        share = owner.share("--tls-cert", certificate, "--tls-key", key)
        round_trip("Postern's own TLS", owner, share.git_url, share.mcp_url, share.token)
        listing = [postern(), "mcp", "list", "--url", share.mcp_url, "-H", f"Authorization: Bearer {share.token}"]
        check(b"SSL_CERT_FILE" in world.attempt(*listing).stderr, "an unknown certificate is refused, with the cure")
        check(b"get_head" in world.run("env", f"SSL_CERT_FILE={certificate}", *listing), "and then trusted")
        through_ssh(owner)


def main() -> None:
    by_each_way("postern.example.com", has_lfs=False)
    # Git LFS has no setting that resolves a name to loopback.
    print("-- again, with Git LFS")
    by_each_way("127.0.0.1", has_lfs=True)


if __name__ == "__main__":
    main()
