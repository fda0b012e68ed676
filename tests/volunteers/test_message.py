"""The published test vectors, against the product and against docs/message.md followed with plain libraries."""

import hashlib
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import msgpack
import numpy as np
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fedmoji.common.version import VERSION

ROOT = Path(__file__).parents[2]
VECTORS = json.loads((ROOT / "docs" / "message-vectors.json").read_text("utf-8"))

# The second time, when all is loaded, nothing may touch a file, a socket or a thread.
PRODUCT = """
import json, sys
from fedmoji.client.deployment.sharing import with_values
from fedmoji.client.ledger import Ledger
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.reporter import Reporter
from fedmoji.client.work import Direct
from fedmoji.common import vocabulary
from fedmoji.common.protocol import Ask
from fedmoji.common.roster import Card, Roster
from fedmoji.common.capacity import Capacity

given, events = json.load(sys.stdin), []
vocabulary.DIGEST = bytes(32)

def message():
    cards = [Card(**{key: bytes.fromhex(each[key]) for key in ("signing", "sealing")}) for each in given["helpers"]]
    phone = with_values(read(given["export"].encode(), ReadOptions(me=given["me"])).phones(), given["shares"])
    reporter = Reporter(Roster(cards), Ledger.in_memory(), Direct([phone], {}, Capacity(phones=1, emoji=1000)))
    return reporter.report(Ask.decode(bytes.fromhex(given["ask"])))

message()
sys.addaudithook(lambda event, arguments: events.append(event) if ":memory:" not in arguments else None)
sent = message().hex()
heavy = {"torch", "flwr", "pandas", "pyarrow", "resource"} & sys.modules.keys()
print(json.dumps([sent, sorted(set(events)), sorted(heavy)]))
"""


def opened(report):
    """The seeds, and the vector under their masks."""
    suite, seeds = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM), []
    vector = np.frombuffer(report["vector"], "<u8").copy()
    for at, helper in enumerate(VECTORS["helpers"]):
        key = X25519PrivateKey.from_private_bytes(bytes.fromhex(helper["release_secret"]))
        seeds.append(suite.decrypt(report["seeds"][80 * at :][:80], key, info=bytes.fromhex(VECTORS["context"])))
        stream = Cipher(algorithms.AES(seeds[-1]), modes.CTR(bytes(16))).encryptor()
        vector -= np.frombuffer(stream.update(bytes(8 * len(vector))), "<u8")
    return [each.hex() for each in seeds], vector.view("<i8").tolist()


def test_the_vectors_follow_from_the_description():
    ask, report = (msgpack.unpackb(bytes.fromhex(VECTORS[name])) for name in ("ask", "report"))
    request = ask["request"]
    plan = hashlib.sha256(msgpack.packb(request["plan"])).digest()
    assert plan.hex() == VECTORS["plan_digest"]
    assert hashlib.sha256(b"release" + msgpack.packb(request)).hexdigest() == VECTORS["context"]
    assert hashlib.sha256(ask["query"]).digest() == request["query"]
    for key, helper in zip(request["keys"], VECTORS["helpers"], strict=True):
        statement = b"fedmoji release key" + plan + request["index"].to_bytes(4) + key["public"] + key["commitment"]
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(helper["signing"])).verify(key["signature"], statement)
    assert report["vector"].hex() == VECTORS["masked"]
    assert opened(report) == (VECTORS["seeds"], VECTORS["vector"])
    assert VECTORS["vector"][0] == round(0.48 * 2**28)
    assert np.linalg.norm(VECTORS["vector"]) <= 2**28 + 10


def test_the_product_makes_that_message_from_bytes_with_no_file_socket_or_thread():
    environment = {"PYTHONPATH": str(ROOT / "src")}
    done = subprocess.run(
        [sys.executable, "-P", "-c", PRODUCT],
        input=json.dumps(VECTORS),
        capture_output=True,
        text=True,
        env=environment,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    sent, events, heavy = json.loads(done.stdout)
    version, kind, report = msgpack.unpackb(bytes.fromhex(sent))
    assert (version, kind, opened(msgpack.unpackb(report))[1]) == (VERSION, "Report", VECTORS["vector"])
    assert ([each for each in events if each.startswith(("open", "os.", "socket", "_thread"))], heavy) == ([], [])


def test_both_wheels_have_one_version_and_the_phones_needs_nothing_more():
    whole, phone = (
        tomllib.loads((ROOT / name).read_text())["project"] for name in ("pyproject.toml", "phone/pyproject.toml")
    )
    assert whole["version"] == VERSION
    assert [each for each in phone["dependencies"] if each not in whole["dependencies"]] == ["typer-slim>=0.20,<0.22"]
