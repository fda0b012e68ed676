"""Limits on input, each well above what real exports need. docs/data.md lists them."""

LINE = 5_000_000  # characters in a line, a cell, a message, an XML tag or one JSON record
NESTING = 64  # levels of JSON or XML
TITLE_ROWS = 50  # rows in which a table's header is looked for
FILES = 1_000_000  # in a folder or a zip, media included

UNPACKED = 8 * 10**9  # bytes out of one zip, with the zips in it
# Chats shrink some 5 to 30 times, and the most that a zip can do is about 1,000.
RATIO = 200
ANY_RATIO_BELOW = 20 * 10**6
ZIP_DEPTH = 2
INNER_FILE = 250 * 10**6  # bytes of a zip, workbook or Parquet file inside a zip, which is held in memory
