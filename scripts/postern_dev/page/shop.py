"""An invented shop, with a task in each state."""

import struct
import zlib

from postern_dev.harness import Json, Repo, World, wait_until
from postern_dev.page import puppet
from postern_dev.page.puppet import Puppet, command, plan, words

PRICES = """\
//! Prices, in whole cents.

use crate::basket::{Basket, Item};
use crate::tax::Rate;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Cents(pub i64);

impl Cents {
    pub const ZERO: Self = Self(0);

    /// As a customer reads it: `12.50`.
    pub fn display(self) -> String {
        format!("{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

/// The price of one line of the basket, with its discount.
pub fn line_price(item: &Item) -> Cents {
    let full = item.unit_price.0 * item.quantity;
    Cents(full * (100 - item.discount) / 100)
}

pub fn total(basket: &Basket, rate: Rate) -> Cents {
    let net: i64 = basket.items().map(|item| line_price(item).0).sum();
    let tax = net * rate.basis_points() / 10_000;
    Cents(net + tax)
}

pub fn is_free(basket: &Basket) -> bool {
    basket.items().all(|item| line_price(item) == Cents::ZERO)
}

pub fn dearest(basket: &Basket) -> Option<&Item> {
    basket.items().max_by_key(|item| item.unit_price.0)
}
"""
ROUNDED = (
    PRICES.replace("use crate::tax", "use crate::rounding::half_up;\nuse crate::tax")
    .replace("Cents(full * (100 - item.discount) / 100)", "Cents(half_up(full * (100 - item.discount), 100))")
    .replace("net * rate.basis_points() / 10_000", "half_up(net * rate.basis_points(), 10_000)")
)
ROUNDING = """\
//! Rounding, as the tax office asks for it.

/// Divides, and takes a half away from zero, so that a refund mirrors its sale.
pub fn half_up(amount: i64, divisor: i64) -> i64 {
    (amount + amount.signum() * divisor / 2) / divisor
}
"""
TESTS = """\
use shop::rounding::half_up;

#[test]
fn half_a_cent_goes_up() {
    assert_eq!(half_up(1250, 100), 13);
}
"""
WORKFLOW = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: cargo test\n"
GUIDE = "# Prices\n\nEvery price is in whole cents.\n\nDiscounts apply to each line.\nTax applies to the total.\n"
SETTINGS = """\
[[check]]
name = "tests"
run = "sh test.sh"
"""
RUN_SETTINGS = '[run]\nagent = "scout"\nmax_tokens = 5_000_000\n'
TEST_SCRIPT = r"""
echo 'running 3 tests'
printf 'test prices::total ... \033[32mok\033[0m\n'
if [ -e src/search.rs ]; then printf 'test search::accents ... \033[1;31mFAILED\033[0m\n'; exit 1; fi
printf 'test result: \033[32mok\033[0m. 3 passed; 0 failed\n'
"""


def picture(colour: tuple[int, int, int], size: int = 96) -> bytes:
    """A PNG of a disc."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    def pixel(x: int, y: int) -> bytes:
        return bytes([*colour, 255 * ((2 * x - size) ** 2 + (2 * y - size) ** 2 < (size - 16) ** 2)])

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(size)) for y in range(size))
    header = b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


def hand_out(owner: Repo, name: str, title: str, body: str = "") -> Repo:
    """Makes a task while a share is running, and returns its agent's clone."""
    (owner.world.top / "body.md").write_text(body)
    task = owner.add_task(name, title, "--body-file", str(owner.world.top / "body.md"))
    return owner.world.clone(task["gitUrl"].replace("://", f"://agent:{task['token']}@"))


def stock(world: World) -> Repo:
    owner = world.repository(
        {
            "src/prices.rs": PRICES,
            "src/lib.rs": "pub mod basket;\npub mod prices;\npub mod tax;\n",
            "docs/money.md": GUIDE,
            "test.sh": TEST_SCRIPT,
            "Cargo.lock": "version = 4\n",
            "static/logo.png": picture((200, 90, 60)),
            ".github/workflows/test.yml": WORKFLOW,
        }
    )
    owner.configure(SETTINGS + puppet.SETTINGS + RUN_SETTINGS)
    owner.share("--read", "main")

    done = hand_out(owner, "receipts", "Send receipts by email")
    done.commit("Send receipts", {"src/receipts.rs": "pub fn send() {}\n"})
    done.git("push")
    owner.postern("merge", "receipts", "--squash", "--force")

    description = (
        "Totals are a cent short on about one order in ten, since `i64` division rounds down.\n\n"
        "- Round **half up**, on each line and on the tax\n- Add a test\n- Leave stored orders as they are"
    )
    agent = hand_out(owner, "rounding", "Round prices half up", description)
    modules = "pub mod basket;\npub mod prices;\npub mod rounding;\npub mod tax;\n"
    agent.commit("Round half up", {"src/prices.rs": ROUNDED, "src/rounding.rs": ROUNDING, "src/lib.rs": modules})
    agent.git("push")
    owner.postern(
        "comment", "rounding", "--at", "src/prices.rs:22", "What does this do to a refund? `full` is negative."
    )
    agent.git("mv", "docs/money.md", "docs/prices.md")
    agent.commit(
        "Test and describe the rounding",
        {
            "tests/rounding.rs": TESTS,
            "docs/prices.md": GUIDE.replace("whole cents.", "whole cents, rounded half up."),
            "Cargo.lock": "version = 4\n\n[[package]]\nname = 'shop'\n",
            "static/logo.png": picture((15, 118, 110)),
        },
    )
    answer = "A half goes away from zero, so a refund mirrors its sale: `half_up(-1250, 100)` is `-13`."
    asked = owner.task("rounding")["comments"][0]["id"]
    agent.git("push", "-o", "ready", "-o", f"comment={answer}", "-o", f"reply-to={asked}")
    owner.postern("check", "rounding")

    held = hand_out(owner, "cache", "Cache dependencies in CI")
    cached = WORKFLOW.replace(
        "      - run", "      - uses: actions/cache@v4\n        with:\n          path: target\n      - run"
    )
    held.commit("Cache the build folder", {".github/workflows/test.yml": cached, "docs/ci.md": "Builds are cached.\n"})
    held.attempt("push")

    asking = hand_out(owner, "basket", "Keep the basket between visits")
    asking.commit("Store the basket", {"src/basket.rs": "pub struct Basket;\n"})
    asking.git("push", "-o", "comment=Should a saved basket expire? I would say after **30 days**.")

    failing = hand_out(owner, "search", "Ignore accents in search")
    failing.commit("Fold accents", {"src/search.rs": "pub fn fold() {}\n"})
    failing.git("push")
    owner.try_postern("check", "search")

    hand_out(owner, "wishes", "Add a wish list")
    put_agents_to_work(owner)
    return owner


def put_agents_to_work(owner: Repo) -> None:
    """One is in its second turn, one waits for that one, and one has spent its budget."""

    def run_of(name: str) -> Json:
        return dict(owner.task(name)["run"])

    spender = Puppet(owner, tokens=5_100_000)
    spender.report(words("I will try each of the image libraries in turn."), command("cargo add image"))
    owner.postern("run", "thumbnails", "Make thumbnails of product photos", "--detach")
    wait_until(lambda: run_of("thumbnails")["problem"], "the budget is spent")

    exporter = Puppet(owner, tokens=190_000)
    steps = ["Read how orders are stored", "Write the exporter", "Quote fields as RFC 4180 asks", "Add tests"]
    exporter.report(
        plan([], steps), words("I'll start with how orders are stored."), command("rg -n 'struct Order' src")
    )
    exporter.run("echo 'pub fn export() {}' >src/export.rs && git add src && git commit -qm 'Export orders'")
    exporter.end_turn("Orders are exported, one line each.")
    owner.postern("run", "export", "Export orders as CSV", "--detach")
    wait_until(lambda: run_of("export")["state"] == "waiting", "the first turn has ended")
    owner.postern("comment", "export", "A customer's name can have a comma in it. Please quote the fields.")
    exporter.report(
        words("You're right: `Smith, Jr.` would shift every later column. I'll quote each field that needs it."),
        plan(steps[:2], steps[2:]),
        command("sed -n 1,60p src/export.rs"),
        words("The `csv` crate does this already, so I'll see whether I can fetch it."),
    )
    exporter.run("curl -sS https://crates.example.com/csv")
    exporter.report(
        words("That host is refused here. Quoting is a few lines, so I'll write it by hand."),
        command("cargo test export::quotes_commas_and_line_breaks"),
    )
    wait_until(lambda: run_of("export")["blocked"], "a host is refused")
    owner.postern("run", "invoices", "Attach the export to invoices", "--after", "export", "--detach")
