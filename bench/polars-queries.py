"""python polars-queries.py QUERY text|parquet OUTPUT INPUT [JOINED]

The workloads as queries for Polars' streaming engine.
"""

import os
import sys

import polars as pl
from polars import col

query, output_format, output, source, *joined = sys.argv[1:]


def fields(*names):
    schema = dict.fromkeys(names, pl.String)
    return pl.scan_csv(source, has_header=False, separator="\t", quote_char=None, schema=schema)


def totals(table, keys, *measures):
    """A row for each group, in the order of the keys. The output has no header, so the measures' names do not matter."""
    return table.group_by(keys).agg(measure.alias(f"_{at}") for at, measure in enumerate(measures)).sort(keys)


def filter_lines():
    def quotable(pattern):
        return f"(?:{pattern}|\"{pattern}\"|'{pattern}')"

    time, verb = quotable(r"\d\d:\d\d"), quotable(r"[A-Z]\w+")
    return fields("line").filter(col("line").str.contains(f"^{time},{verb},"))


def claims(scan=pl.scan_csv):
    return totals(scan(source).drop_nulls("CLAIMS"), "COUNTRY", col("CLAIMS").mean())


def claims_in_parquet():
    return claims(pl.scan_parquet)


def words():
    return totals(fields("line").select(word=col("line").str.split(" ")).explode("word"), "word", pl.len())


def sort():
    return fields("key", "value").sort("key")


def stations():
    table = pl.scan_csv(source, has_header=False, separator=";", schema={"station": pl.String, "reading": pl.Float64})
    reading = col("reading")
    return totals(table, "station", reading.min(), reading.mean(), reading.max())


def pricing():
    price, discount = col("price"), col("discount")
    discounted = price * (1 - discount)
    sums = [amount.sum() for amount in (col("quantity"), price, discounted, discounted * (1 + col("tax")))]
    items = pl.scan_csv(source).filter(col("shipped") <= "1998-09-02")
    return totals(items, ["returned", "status"], *sums, price.mean(), discount.mean(), pl.len())


def join():
    items = pl.scan_csv(source).join(pl.scan_ndjson(joined[0]), left_on="order", right_on="id")
    return totals(items, ["order", "priority"], col("quantity").sum())


def split():
    table = pl.scan_csv(source).drop_nulls("CLAIMS").with_columns(col("COUNTRY").str.to_lowercase())
    return totals(table, "COUNTRY", col("CLAIMS").sum())


def weblog():
    request = r'^\S+ \S+ \S+ \[(?<hour>[^:]+:\d\d)[^\]]*\] "\w+ \S+ [^"]*" (?<status>\d{3}) (?<bytes>\d+|-)'
    requests = fields("line").select(col("line").str.extract_groups(request)).unnest("line").drop_nulls("hour")
    return totals(requests, ["hour", "status"], pl.len(), col("bytes").cast(pl.Int64, strict=False).sum())


def sessions():
    at = col("at").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ").dt.epoch("ms")
    clicks = pl.scan_ndjson(source).select(who=col("user").struct.field("id"), ms=at)
    return totals(clicks, "who", 1 + (col("ms").sort().diff() > 1_800_000).sum(), pl.len())


def clean():
    items = pl.scan_csv(source).filter(col("quantity") < 50)
    return items.select(
        "order",
        "item",
        col("shipped").str.slice(0, 7),
        col("mode").str.to_lowercase(),
        (col("price") * 100).round().cast(pl.Int64),
        (col("received").str.to_date() - col("shipped").str.to_date()).dt.total_days(),
    )


def to_parquet():
    return pl.scan_csv(source)


def wide():
    return totals(pl.scan_csv(source), "product", col("narrative").str.len_chars().sum())


def json():
    events = pl.scan_ndjson(source).select(col("user").struct.field("country"), "cents")
    return totals(events, "country", col("cents").sum())


def distinct():
    return totals(fields("key", "value"), "key", col("value").str.len_chars().sum())


def objects():
    is_counted = (col("GYEAR") >= 1980) & (col("POSTATE") != "")
    return totals(pl.scan_csv(source), "NCLASS", col("CLAIMS").filter(is_counted).sum())


def one_key():
    lengths = col("key").str.len_chars() + 1 + col("value").str.len_chars()
    return fields("key", "value").select(pl.lit("all"), lengths.cast(pl.Int64).sum())


os.mkdir(output)
result = globals()[query]()
if output_format == "parquet":
    result.sink_parquet(f"{output}/part-0", compression="snappy")
else:
    result.sink_csv(f"{output}/part-0", separator="\t", include_header=False, quote_style="never")
