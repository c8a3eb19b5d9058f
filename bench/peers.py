"""The peers, as workers of the benchmark. worker.go describes the jobs and the replies."""

import collections
import glob
import importlib.metadata
import json
import os
import sys
import time
import traceback

DELETED = "_hoodie_is_deleted"


class Peer:
    """Runs each step of a job with the method that its action names."""

    def prepare(self, job):
        self.inputs = [self.hold(step["Input"]) if step["Input"] else None for step in job["Steps"]]
        return {"Pid": self.pid(), "Version": self.version()}

    def run(self, job):
        self.table = None
        reply = {"Seconds": []}
        for step, rows in zip(job["Steps"], self.inputs):
            action = getattr(self, step["Action"])
            start = time.perf_counter()
            reply["Scanned"] = action(job) if rows is None else action(job, rows)
            reply["Seconds"].append(time.perf_counter() - start)
        return reply


def condition(query):
    return f"{query['Field']} <= {query['AtMost']}" if query["Field"] else None


def require_work(done):
    if not done:
        raise RuntimeError("the service found nothing to do")


class ArrowPeer(Peer):
    """A peer in this process, whose batches method runs a job's query."""

    def __init__(self):
        # Spark's driver loads this file too, and needs none of the native packages.
        self.pyarrow = importlib.import_module("pyarrow")
        self.parquet = importlib.import_module("pyarrow.parquet")
        self.library = importlib.import_module(self.package)

    def pid(self):
        return os.getpid()

    def version(self):
        return importlib.metadata.version(self.package)

    def hold(self, path):
        return self.parquet.read_table(path)

    def scan(self, job):
        return sum(batch.num_rows for batch in self.batches(job))

    def result(self, job):
        # Files can differ in nullability and in kind of string, and a stream has one schema.
        files = []
        for batch in map(self.pyarrow.record_batch, self.batches(job)):
            if not files or not batch.schema.equals(files[-1].schema):
                path = f"{job['Export']}-{len(files)}.arrows"
                files.append(Stream(path, batch.schema, self.pyarrow.ipc.new_stream(path, batch.schema)))
            files[-1].writer.write_batch(batch)
        for file in files:
            file.writer.close()
        return {"Files": [file.path for file in files]}


Stream = collections.namedtuple("Stream", "path schema writer")


class DeltaRS(ArrowPeer):
    package = "deltalake"

    def __init__(self):
        super().__init__()
        self.snappy = self.library.WriterProperties(compression="SNAPPY")

    def open(self, job):
        """Keeps the table open through a series of commits, as we do."""
        if self.table is None:
            self.table = self.library.DeltaTable(job["Table"])
        return self.table

    def load(self, job, rows):
        self.library.write_deltalake(
            job["Table"], rows, partition_by=job["Partition"], mode="append", writer_properties=self.snappy
        )

    def upsert(self, job, rows):
        # The partition column and an input that is not streamed let the merge skip files.
        match = " and ".join(f"t.{name} = s.{name}" for name in job["Key"] + (job["Partition"] or []))
        merge = self.open(job).merge(
            rows, match, source_alias="s", target_alias="t", streamed_exec=False, writer_properties=self.snappy
        )
        if DELETED in rows.column_names:
            merge = merge.when_matched_delete(f"s.{DELETED}").when_matched_update_all(except_cols=[DELETED])
            merge.when_not_matched_insert_all(f"not s.{DELETED}", except_cols=[DELETED]).execute()
        else:
            merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def cluster(self, job):
        require_work(self.open(job).optimize.compact(writer_properties=self.snappy)["numFilesRemoved"])

    def batches(self, job):
        # This is the datafusion engine of to_pyarrow_table, without the cost of keeping every batch.
        return self.library.DeltaTable(job["Table"]).scan(job["Query"]["Columns"], condition(job["Query"]))


class HudiRS(ArrowPeer):
    package = "hudi"

    def batches(self, job):
        query = job["Query"]
        filters = [(query["Field"], "<=", str(query["AtMost"]))] if query["Field"] else None
        options = self.library.HudiReadOptions(filters=filters, projection=query["Columns"])
        if job["Since"]:
            options = options.with_query_type(self.library.HudiQueryType.Incremental).with_start_timestamp(job["Since"])
        return self.library.HudiTable(job["Table"]).read(options)


class Spark(Peer):
    OPTIONS = {
        "hoodie.metadata.enable": "false",
        "hoodie.embed.timeline.server": "false",
        "hoodie.parquet.compression.codec": "snappy",
    }

    def __init__(self, session, release):
        self.spark, self.jvm, self.release = session, session._jvm, release

    def pid(self):
        return self.spark.sparkContext._gateway.proc.pid  # spark-submit execs the JVM

    def version(self):
        java = self.jvm.java.lang.System.getProperty("java.version")
        return f"{self.release} (Spark {self.spark.version}, Java {java})"

    def hold(self, path):
        frame = self.spark.read.parquet(path).cache()
        frame.count()
        return frame

    def load(self, job, rows):
        self.write(job, rows, "bulk_insert")

    def upsert(self, job, rows):
        self.write(job, rows, "upsert")

    def write(self, job, rows, operation):
        options = {
            "hoodie.table.name": job["Data"],
            "hoodie.datasource.write.operation": operation,
            "hoodie.datasource.write.table.type": "MERGE_ON_READ" if job["MergeOnRead"] else "COPY_ON_WRITE",
            "hoodie.datasource.write.recordkey.field": ",".join(job["Key"]),
            "hoodie.datasource.write.partitionpath.field": ",".join(job["Partition"] or []),
            "hoodie.datasource.write.precombine.field": ",".join(job["Ordering"]),
            "hoodie.compact.inline": job["Services"],
        }
        rows.write.format("hudi").options(**self.OPTIONS, **options).mode("append").save(job["Table"])

    def compact(self, job):
        self.call("run_compaction", job)

    def cluster(self, job):
        self.call("run_clustering", job)

    def call(self, procedure, job):
        options = ",".join(f"{key}={value}" for key, value in self.OPTIONS.items())
        arguments = f"op => 'scheduleandexecute', path => '{job['Table']}', options => '{options}'"
        require_work(self.spark.sql(f"call {procedure}({arguments})").collect())

    def frame(self, job):
        options = dict(self.OPTIONS)
        if job["Since"]:
            options.update({"hoodie.datasource.query.type": "incremental", "hoodie.datasource.read.begin.instanttime": job["Since"]})
        frame = self.spark.read.format("hudi").options(**options).load(job["Table"])
        return frame.where(condition(job["Query"]) or "true").select(*job["Query"]["Columns"])

    def scan(self, job):
        # Counting the DataFrame itself would read no column.
        return self.frame(job)._jdf.queryExecution().toRdd().count()

    def result(self, job):
        self.frame(job).write.options(**{"compression": "none", "parquet.enable.dictionary": False}).parquet(job["Export"])
        return {"Files": glob.glob(os.path.join(glob.escape(job["Export"]), "*.parquet"))}


def serve(peer):
    # Replies move to a private descriptor, so that nothing printed can corrupt them.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for request in map(json.loads, sys.stdin):
        try:
            reply = getattr(peer, request["Method"])(request["Job"])
        except Exception:
            reply = {"Error": traceback.format_exc(limit=-1)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve({"delta-rs": DeltaRS, "hudi-rs": HudiRS}[sys.argv[1]]())
