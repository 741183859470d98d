"""Long runs in shards. Each is a process with a log, so a run can be resumed and survives a crash.

A log has a line of JSON for each case. The source of a case that fails is saved beside it.
"""

import faulthandler
import gc
import json
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

_SECONDS_TO_A_HANG = 300
_INTERRUPTED = 130


def run_shards(folder, work, shards, jobs):
    """`work(shard)` gives each case as (key, source, a function that returns its record)."""
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for line in pool.map(lambda shard: _supervise(folder, work, shard), shards):
                print(line, flush=True)
        finally:
            pool.shutdown(cancel_futures=True)


def records(folder, shard="*"):
    """By key, so that a case that two shards met counts once."""
    found = {}
    for log in sorted(folder.glob(f"shard-{shard}.jsonl")):
        found |= {each["key"]: each for each in map(json.loads, log.read_text().splitlines())}
    return found


def _supervise(folder, work, shard):
    done, current = folder / f"shard-{shard}.done", folder / f"shard-{shard}.current"
    while not done.exists():
        current.unlink(missing_ok=True)
        process = multiprocessing.get_context("spawn").Process(
            target=_work_through, args=(folder, work, shard), daemon=True
        )
        process.start()
        process.join()
        if process.exitcode == 0:
            done.touch()
        elif process.exitcode == _INTERRUPTED or not current.exists():
            raise SystemExit(f"shard {shard} stopped with status {process.exitcode}")
        else:
            case = json.loads(current.read_text())
            text = f"the process hung or died, with status {process.exitcode}"
            failure = {"method": "unknown", "kind": "crash", "name": "death", "text": text}
            _log(folder, shard, case | {"failures": [failure]})
    logged = records(folder, shard).values()
    failed = sum(bool(each.get("failures")) for each in logged)
    seconds = sum(each.get("seconds", 0) for each in logged)
    return f"shard {shard}: {len(logged)} cases, {failed} failed, {seconds:.0f} s of CPU"


def _work_through(folder, work, shard):
    seen, current = records(folder), folder / f"shard-{shard}.current"
    gc.freeze()  # The libraries' objects need not be walked again and again.
    gc.set_threshold(50_000)
    began = time.process_time()
    try:
        for key, source, attempt in work(shard):
            if key not in seen:
                current.write_text(json.dumps({"key": key, "source": source}))
                faulthandler.dump_traceback_later(_SECONDS_TO_A_HANG, exit=True)
                record = attempt() or {}
                current.unlink()
                before, began = began, time.process_time()
                _log(folder, shard, {"key": key, "seconds": round(began - before, 4), **record})
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None


def _log(folder, shard, record):
    if record.get("failures"):
        path = folder / f"failure-{record['key']}.py"
        path.write_text(record.pop("source"), encoding="utf-8")
        for failure in record["failures"]:
            print(f"{path}: {failure['method']}: {failure['text']}", flush=True)
    with (folder / f"shard-{shard}.jsonl").open("a") as log:
        log.write(json.dumps(record) + "\n")
