"""Replacing the groups in one column of an Arrow table, and dropping what is not in its cells."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..checks import Ints
from ..compression import inner_suffix, packed
from ..errors import InputError
from .frames import plain
from .layout import find_column

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_PANDAS_COLUMN_KEYS = ("name", "field_name", "pandas_type", "numpy_type", "metadata")


def pandas_layout(schema: pa.Schema) -> dict[str, Any] | None:
    """The part of pandas' metadata that restores the index and the types. `attrs` is not in it."""
    try:
        stored, names = schema.pandas_metadata, set(schema.names)
        return {
            "index_columns": stored["index_columns"],
            "column_indexes": stored.get("column_indexes", []),
            "columns": [
                {key: column[key] for key in _PANDAS_COLUMN_KEYS}
                for column in stored["columns"]
                if column["field_name"] in names
            ],
        }
    except (KeyError, TypeError, ValueError):  # none, or not as pandas writes it
        return None


def _bare(field: pa.Field) -> pa.Field:
    """A field without metadata at any depth, nor view types, whose rows Arrow cannot pick."""
    kind = field.type
    if kind in (pa.string_view(), pa.binary_view()):
        kind = pa.large_string() if kind == pa.string_view() else pa.large_binary()
    elif pa.types.is_dictionary(kind):
        kind = pa.dictionary(
            kind.index_type, _bare(pa.field("", kind.value_type)).type, kind.ordered
        )
    elif pa.types.is_struct(kind):
        kind = pa.struct([_bare(child) for child in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(_bare(kind.key_field), _bare(kind.item_field))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_bare(kind.value_field))
    elif pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_bare(kind.value_field), getattr(kind, "list_size", -1))
    # Without these two keys, pandas' periods and intervals would come back as bare numbers.
    stored = field.metadata or {}
    of_pandas = stored.get(b"ARROW:extension:name", b"").startswith(b"pandas.")
    kept = {k: v for k, v in stored.items() if of_pandas and k.startswith(b"ARROW:extension:")}
    return pa.field(field.name, kind, field.nullable, kept or None)


def _sorted_categories(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories are often listed as they were first met, in an order of the rows now hidden."""
    if not pa.types.is_dictionary(values.type) or values.type.ordered or len(values) == 0:
        return values
    whole = values.unify_dictionaries().combine_chunks()
    order = pc.sort_indices(plain(pa.chunked_array([whole.dictionary])))
    indices = pc.sort_indices(order).take(whole.indices).cast(values.type.index_type)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, whole.dictionary.take(order))])


def published_table(table: pa.Table) -> pa.Table:
    """The table's cells, names and types, and nothing else that was stored with them."""
    fields = [_bare(field) for field in table.schema]
    columns = [
        _sorted_categories(values if values.type == field.type else values.cast(field.type))
        for values, field in zip(table.columns, fields, strict=True)
    ]
    layout = pandas_layout(table.schema)
    metadata = {"pandas": json.dumps(layout)} if layout else None
    return pa.table(columns, pa.schema(fields, metadata)).combine_chunks()


def _with_groups(
    table: pa.Table, name: str, names: Sequence[str], codes: Ints, for_text: bool
) -> pa.Table:
    position = find_column(table.column_names, name)
    field = table.field(position)
    categorical = pa.types.is_dictionary(field.type)
    kind = field.type.value_type if categorical else field.type
    values = pa.array(names, pa.string())
    as_text = for_text or isinstance(kind, pa.BaseExtensionType)
    try:
        if not as_text:
            values = (values.cast(pa.int64()) if pa.types.is_duration(kind) else values).cast(kind)
    except pa.ArrowException:
        raise InputError(f"column {name!r} holds {field.type}, unlike the groups {names}") from None
    if len(codes) != len(table):
        raise InputError(f"{len(codes):,} groups were drawn for {len(table):,} rows")
    if categorical:
        # The old dictionary would not do: its order can show which group the first row had.
        indices = pa.array(codes).cast(field.type.index_type)
        column = pa.DictionaryArray.from_arrays(indices, values)
    else:
        column = values.take(codes)
    if layout := pandas_layout(table.schema):
        for entry in layout["columns"]:
            if entry["field_name"] == field.name and categorical:
                entry["metadata"] = {"num_categories": len(names), "ordered": False}
            elif entry["field_name"] == field.name and as_text:
                entry.update(pandas_type="unicode", numpy_type="object", metadata=None)
        table = table.replace_schema_metadata({"pandas": json.dumps(layout)})
    return table.set_column(position, field.with_type(column.type), column)


def _without_categories(table: pa.Table) -> pa.Table:
    """Text has no categories, and older versions of Arrow cannot convert polars' to pandas."""
    columns = [
        c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in table.columns
    ]
    return pa.table(columns, table.column_names)


def rewrite_table(
    table: pa.Table, name: str, names: Sequence[str], codes: Ints, target: Path, final: Path
) -> None:
    """Write the table to `target` with `names[code]` in each row, in the column's own type.

    The copy's `final` name settles whether it is text or Parquet, and its compression.
    """
    suffix = inner_suffix(final)
    table = _with_groups(table, name, names, codes, suffix in TEXT_SUFFIXES)
    try:
        with packed(target, final) as stream:
            if suffix in TEXT_SUFFIXES:
                frame = _without_categories(table).to_pandas(
                    ignore_metadata=True, integer_object_nulls=True
                )
                text = frame.to_csv(index=False, sep="\t" if suffix == ".tsv" else ",")
                stream.write(text.encode())
            else:
                pq.write_table(table, stream)
    except pa.ArrowException as error:
        raise InputError(f"the table cannot be written as {final}: {error}") from error
