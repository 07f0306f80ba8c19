"""A real nginx on loopback."""

from postern_dev.harness import World, await_port


def start_nginx(world: World, port: int, server: str) -> None:
    """`server` is the inside of a `server` block that listens on this port."""
    folder = world.folder()
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary_folders = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(f"""
        daemon off;
        master_process off;
        pid {folder}/pid;
        events {{}}
        http {{ access_log off; {temporary_folders} server {{ {server} }} }}
    """)
    world.start("nginx", "-e", "stderr", "-c", folder / "nginx.conf")
    await_port(port)
