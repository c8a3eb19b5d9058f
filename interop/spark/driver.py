"""Runs the requests of a Go spark.Session: a JSON line in, a JSON line out."""

import base64
import contextlib
import datetime
import decimal
import json
import math
import os
import queue
import shutil
import sys
import threading
import traceback

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.sql import SparkSession, types

spark = jvm = None


def timestamp_from_micros(_, micros):
    """Replaces PySpark's conversion, which fails on the first day of year 1: Go's zero time."""
    return None if micros is None else datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=micros)


types.TimestampType.fromInternal = types.TimestampNTZType.fromInternal = timestamp_from_micros


def start(conf):
    global spark, jvm
    os.environ.pop("SPARK_HOME", None)  # the pinned Spark is the one inside PySpark
    builder = SparkSession.builder
    for key, value in conf.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    jvm = spark._jvm


def read(path, options):
    return rows_of(spark.read.format("hudi").options(**(options or {})).load(path))


def write(path, name, avro_schema, rows, options):
    options = {"hoodie.table.name": stored_name(path) or name, **options}
    frame_of(avro_schema, rows).write.format("hudi").options(**options).mode("append").save(path)


def stored_name(path):
    """Returns the name of the table at path, which a write must repeat, or None."""
    file = jvm.org.apache.hadoop.fs.Path(path + "/.hoodie/hoodie.properties")
    storage = file.getFileSystem(spark._jsc.hadoopConfiguration())
    if not storage.exists(file):
        return None
    properties, stream = jvm.java.util.Properties(), storage.open(file)
    try:
        properties.load(stream)
    finally:
        stream.close()
    return properties.get("hoodie.table.name")


def rows_of(frame):
    return [convert(row, frame.schema, scalar_to_json) for row in frame.collect()]


def frame_of(avro_schema, rows):
    schema, _ = spark_type(json.loads(avro_schema), {})
    return spark.createDataFrame([convert(row, schema, scalar_from_json) for row in rows or []], schema)


# By logical type or else by type. Hudi's own mapping differs between releases.
SCALARS = {
    "boolean": types.BooleanType(),
    "int": types.IntegerType(),
    "long": types.LongType(),
    "float": types.FloatType(),
    "double": types.DoubleType(),
    "string": types.StringType(),
    "enum": types.StringType(),
    "bytes": types.BinaryType(),
    "fixed": types.BinaryType(),
    "date": types.DateType(),
    "timestamp-millis": types.TimestampType(),
    "timestamp-micros": types.TimestampType(),
    "local-timestamp-millis": types.TimestampNTZType(),
    "local-timestamp-micros": types.TimestampNTZType(),
}


def spark_type(avro, named):
    """Returns the Spark type of an Avro type, and whether it is nullable. named gathers definitions."""
    if isinstance(avro, list):
        (branch,) = (branch for branch in avro if branch != "null")
        return spark_type(branch, named)[0], "null" in avro
    if isinstance(avro, str):
        return SCALARS[avro] if avro in SCALARS else named[avro.rpartition(".")[2]], False
    if avro["type"] == "record":
        kind = types.StructType([types.StructField(f["name"], *spark_type(f["type"], named)) for f in avro["fields"]])
    elif avro["type"] == "array":
        kind = types.ArrayType(*spark_type(avro["items"], named))
    elif avro["type"] == "map":
        kind = types.MapType(types.StringType(), *spark_type(avro["values"], named))
    elif avro.get("logicalType") == "decimal":
        kind = types.DecimalType(avro["precision"], avro.get("scale", 0))
    else:
        kind = SCALARS.get(avro.get("logicalType"), SCALARS[avro["type"]])
    if "name" in avro:
        named[avro["name"].rpartition(".")[2]] = kind
    return kind, False


def convert(value, kind, scalar):
    """Rebuilds a value of a Spark type, passing each scalar in it through a function."""
    if value is None:
        return None
    if isinstance(kind, types.StructType):
        members = value.asDict() if isinstance(value, types.Row) else value
        if unknown := members.keys() - kind.names:
            raise ValueError(f"the schema has no field {min(unknown)!r}")
        return {f.name: convert(members.get(f.name), f.dataType, scalar) for f in kind.fields}
    if isinstance(kind, types.ArrayType):
        return [convert(element, kind.elementType, scalar) for element in value]
    if isinstance(kind, types.MapType):
        return {scalar(key, kind.keyType): convert(v, kind.valueType, scalar) for key, v in value.items()}
    return scalar(value, kind)


def scalar_to_json(value, kind):
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.datetime):  # naive, and this process is in UTC
        text = value.isoformat(timespec="microseconds").rstrip("0").rstrip(".")
        return text + "Z" if isinstance(kind, types.TimestampType) else text
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value


def parse_timestamp(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))


PARSERS = {
    types.FloatType: float,
    types.DoubleType: float,
    types.DecimalType: lambda value: decimal.Decimal(str(value)),
    types.BinaryType: base64.b64decode,
    types.DateType: datetime.date.fromisoformat,
    types.TimestampType: parse_timestamp,
    types.TimestampNTZType: parse_timestamp,
}


def scalar_from_json(value, kind):
    parse = PARSERS.get(type(kind))
    return parse(value) if parse else value


def root_cause(error):
    # PySpark wraps some Java exceptions in its own, keeping the original as _origin.
    java = error.java_exception if isinstance(error, Py4JJavaError) else getattr(error, "_origin", None)
    if java is None:
        return f"{type(error).__name__}: {error}"
    while java.getCause() is not None:
        java = java.getCause()
    return java.toString()


def answer(request, scope):
    # Set anew each time, since a script may have taken one of these names for a variable.
    scope.update({f.__name__: f for f in (start, read, write, rows_of, frame_of)})
    scope.update(spark=spark, jvm=jvm, args=request["args"], result=None)
    try:
        exec(request["code"], scope)
        return json.dumps({"result": scope["result"]}, allow_nan=False)
    except Exception as error:
        return json.dumps({"error": {"cause": root_cause(error), "trace": traceback.format_exc()}})


def receive(lines, requests, scratch):
    """Queues requests until the input ends, and then ends everything, even in mid-request."""
    try:
        for line in lines:
            requests.put(json.loads(line))
    finally:
        if SparkContext._gateway is not None:
            SparkContext._gateway.proc.kill()
            SparkContext._gateway.proc.wait()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def main():
    # The protocol moves to private descriptors, so that nothing printed can corrupt it.
    lines, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests = queue.Queue()
    threading.Thread(target=receive, args=(lines, requests, sys.argv[1]), daemon=True).start()
    scope = {}
    while True:
        # With nobody left to read the reply, receive is about to clean up.
        with contextlib.suppress(BrokenPipeError):
            print(answer(requests.get(), scope), file=replies, flush=True)


main()
