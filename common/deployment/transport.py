"""What the two ends of a node's connection agree on, beyond Flower's Fleet API."""

from common import protocol

ROSTER_PATH = "/v1/fedmoji/roster"

# The most that either end reads of one request or response: a message, and Flower's envelope.
MAX_BYTES = protocol.MAX_BYTES + 2**16

# The server holds a request open until it has something to say, or for this many seconds. A node so
# gets its message at once without polling, and the server sees a dead node's connection close at once.
HOLD_PULL = 20.0
HOLD_HEARTBEAT = 5.0

# Flower's shortest. It gives up on a silent node after twice this.
HEARTBEAT_INTERVAL = 10.0
