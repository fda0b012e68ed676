"""Speed and memory of reading.

    python -m benchmarks.reading FULL_TEXT.parquet [--rows 10000000] [--messages 1000000]

FULL_TEXT is a Parquet table with a `text` column. The emoji scanner is timed on it. Its texts also fill synthetic
tables and chats, which are read at a tenth of the given size and at the full size, each in a process of its own.
"""

import argparse
import csv
import json
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import emoji
import pyarrow as pa
import pyarrow.parquet as pq

from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.readers.scanner import scan

USERS = 100_000
CHARACTERS = 60  # of each text, counted from its end, where emoji mostly are: about a chat message
Row = tuple[str, datetime, str]


def cpu_seconds(work: Callable[[str], object], texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        work(text)
    return time.process_time() - start


def rows(texts: list[str], count: int, users: int) -> Iterator[Row]:
    for number, text in enumerate(islice(cycle(texts), count)):
        yield f"user {number % users}", datetime(2020, 1, 13) + timedelta(seconds=11 * number), text


def write_csv(path: Path, texts: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("user", "time", "text"))
        writer.writerows(rows(texts, count, USERS))


def write_parquet(path: Path, texts: list[str], count: int) -> None:
    schema = pa.schema({"user": pa.string(), "time": pa.timestamp("s", "UTC"), "text": pa.string()})
    remaining = rows(texts, count, USERS)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, 500_000)):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))


def write_whatsapp(path: Path, texts: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{at:%m/%d/%y, %I:%M\u202f%p} - {user}: {text}\n" for user, at, text in rows(texts, count, 2))


def write_telegram(path: Path, texts: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"name": "Synthetic", "type": "private_group", "id": 1, "messages": [')
        for number, (user, at, text) in enumerate(rows(texts, count, 2)):
            message = {"id": number, "type": "message", "date_unixtime": str(int(at.timestamp())), "from": user}
            message |= {"from_id": user, "text": text, "text_entities": [{"type": "plain", "text": text}]}
            file.write("," * bool(number) + json.dumps(message, ensure_ascii=False, indent=1))
        file.write("]}")


def measure(path: Path, as_frame: bool) -> tuple[int, float, float]:
    source = pq.read_table(path).to_pandas() if as_frame else path
    start = time.process_time()
    reading = read(source, ReadOptions())
    reading.phones()
    seconds = time.process_time() - start
    return len(reading.messages), seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("full_text", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--messages", type=int, default=1_000_000)
    arguments = parser.parse_args()

    # Started while this process is small, since Linux hands the peak memory on to a child.
    context = get_context("forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(int).result()

    texts = pq.read_table(arguments.full_text, columns=["text"])["text"].drop_null().to_pylist()
    ours, theirs = cpu_seconds(scan, texts), cpu_seconds(emoji.emoji_list, texts)
    print(f"{len(texts):,} texts: scanner {ours:.2f} s, emoji.emoji_list {theirs:.2f} s, {theirs / ours:.0f} times")
    for unit in ("\u200d", "👨\u200d"):
        times = ", ".join(f"{size:,}: {cpu_seconds(scan, [unit * size]):.3f} s" for size in (10**5, 10**6))
        print(f"runs of {unit!a}: {times}")

    short = [text[-CHARACTERS:] for text in texts]
    cases = (
        ("CSV", write_csv, arguments.rows),
        ("Parquet", write_parquet, arguments.rows),
        ("pandas frame", write_parquet, arguments.rows),
        ("WhatsApp", write_whatsapp, arguments.messages),
        ("Telegram", write_telegram, arguments.messages),
    )
    print("| Synthetic input | Messages | File, MB | CPU seconds | Peak memory, MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for name, write, full in cases:
            for count in (full // 10, full):
                write(path, short, count)
                with ProcessPoolExecutor(1, context) as pool:
                    found, seconds, peak = pool.submit(measure, path, name == "pandas frame").result()
                size = path.stat().st_size / 1e6
                print(f"| {name} | {found:,} | {size:,.0f} | {seconds:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
