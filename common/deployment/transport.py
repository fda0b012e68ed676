"""What the two ends of a node's connection agree on, beyond Flower's Fleet API."""

from fedmoji.common import protocol

ROSTER_PATH = "/v1/fedmoji/roster"
HEARTBEAT_PATH = "/v1/fleet/send-node-heartbeat"
PULL_PATH = "/v1/fleet/pull-messages"
PUSH_PATH = "/v1/fleet/push-messages"

# The most that either end reads of one request or response.
MAX_ENVELOPE = 2**16  # of all that Flower puts around a message, and of a call that carries none
MAX_MESSAGE = protocol.MAX_BYTES + MAX_ENVELOPE
MAX_DOCUMENT = 2**22  # of the roster, and of the files that people exchange

# The server holds a request open until it has something to say, or for this many seconds. A node so
# gets its message at once without polling, and the server sees a dead node's connection close at once.
HOLD_PULL = 20.0
HOLD_HEARTBEAT = 5.0

# The server gives up on a silent node after twice this.
HEARTBEAT_INTERVAL = 10.0
