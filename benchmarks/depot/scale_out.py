"""Two workers share one batch; and what a capture costs the database, the broker and each process."""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import psycopg2
import redis
from psycopg2.extensions import cursor as Cursor

from benchmarks.depot import material
from benchmarks.depot.running import cpu_seconds, launched, supervisor_of, uploading
from tests.launched import COMMAND, wait_for
from wheeltapper import servers
from wheeltapper.processes import Process

SETTLE = 11  # seconds; an idle PostgreSQL connection reports its transactions within ten

METERS = {
    "statements": "SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE '%FOR KEY SHARE OF x'",
    "foreign-key checks": "SELECT sum(calls) FROM pg_stat_statements WHERE query LIKE '%FOR KEY SHARE OF x'",
    "transactions": "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()",
    "WAL bytes": "SELECT pg_current_wal_insert_lsn() - '0/0'",
    "table and index bytes": "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables",
    "bytes of originals": "SELECT sum(bytes) FROM captures_original",
}
SHARES = """
    SELECT worker, count(*), sum(cardinality(inspections)), sum(token) FROM jobs_job
    WHERE batch_id = (SELECT max(id) FROM captures_batch) GROUP BY worker ORDER BY worker
"""
REPEATS = """
    SELECT count(DISTINCT capture.id), count(*), sum(frames)
    FROM captures_capture capture JOIN inspections_inspection ON capture_id = capture.id
    WHERE batch_id = (SELECT max(id) FROM captures_batch)
"""
BUSY = "SELECT count(*) FROM jobs_job WHERE state IN ('waiting', 'running')"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    material.add_arguments(parser, 960)


def run(args: argparse.Namespace, scratch: Path) -> None:
    train, home = material.prepare(args, scratch), scratch / "home"
    _count_statements(home)
    threads = str(max(1, len(os.sched_getaffinity(0)) // 2))
    with launched(scratch, OMP_NUM_THREADS=threads) as depot, closing(_connect(home)) as connection:
        sql, supervisor = connection.cursor(), supervisor_of(depot, train)
        sql.execute("CREATE EXTENSION pg_stat_statements; SET pg_stat_statements.track = none")
        # One transaction for all of our own looking, so that it is not counted.
        sql.execute("BEGIN")
        shared = {"DATABASE_URL": servers.database_url(home), "REDIS_URL": servers.redis_url(home)}
        command = [*COMMAND, "service", "inspect", "--name", "second"]
        with Process("second", command, scratch / "second.log", env=depot.options["env"] | shared) as second:
            with _paused(depot.part("--queues=inspect")):  # so that the second, too, loads the model
                supervisor.inspect(train.spare[4:8])
            parts = {"PostgreSQL": "/postgres -D", "Redis": "-server", "web": "gunicorn", "sweep": "workers.sweep"}
            pids = {name: depot.part(word).pid for name, word in parts.items()}
            pids |= {"first worker": depot.part("--queues=inspect").pid, "second worker": second.pid}
            broker = redis.Redis(unix_socket_path=str(home / "redis" / "socket"))

            before, started = _settled(sql, broker, pids), time.perf_counter()
            with uploading(supervisor, train) as sender:
                sender.wait()
            wait_for(lambda: not _value(sql, BUSY), 3600)
            seconds = time.perf_counter() - started
            after = _settled(sql, broker, pids)
        print(f"{args.pictures} frames in {seconds:.0f} s; cores: {len(os.sched_getaffinity(0))}")
        sql.execute(SHARES)
        for worker, jobs, captures, claims in sql.fetchall():
            print(f"  {worker}: {captures} captures in {jobs} jobs, claimed {claims} times")
        sql.execute(REPEATS)
        print("  {} captures, {} inspections, {} frames scored".format(*sql.fetchone()))
    print("A capture's cost, with its share of what the depot would have spent idle:")
    for name in before:
        print(f"  {name:24}{(after[name] - before[name]) / args.pictures:12.2f}")


@contextmanager
def _paused(worker: psutil.Process) -> Iterator[None]:
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


def _connect(home: Path) -> psycopg2.extensions.connection:
    connection = psycopg2.connect(servers.database_url(home))
    connection.autocommit = True
    return connection


def _count_statements(home: Path) -> None:
    (home / "logs").mkdir(parents=True)
    with servers.postgres(home), closing(_connect(home)) as connection:
        connection.cursor().execute("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")


def _value(sql: Cursor, query: str) -> float:
    sql.execute(query)
    return float(sql.fetchone()[0] or 0)


def _settled(sql: Cursor, broker: redis.Redis, pids: dict[str, int]) -> dict[str, float]:
    time.sleep(SETTLE)
    sql.execute("SELECT pg_stat_clear_snapshot()")
    return {
        **{name: _value(sql, query) for name, query in METERS.items()},
        "broker commands": broker.info("stats")["total_commands_processed"],
        **{f"CPU ms, {name}": 1000 * cpu_seconds(pid) for name, pid in pids.items()},
    }
