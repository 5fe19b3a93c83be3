"""Vector operations on the rows of a matrix, for use inside kernels.

Our rows are a few hundred numbers long. On those, a loop that the compiler vectorises spends most
of its time on overlap checks and leftovers. These work on whole 64-byte vectors and check nothing,
so the matrices must be C-contiguous, of one type, and made wide enough by `padded`.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from smlentf.core.arrays import Array
from smlentf.method.native.jit import helper

intrinsic: Any = extending.intrinsic  # Callers leave out the first argument.
_BYTES = 64
_FAST = ("contract", "reassoc", "nsz")


def aligned(*shape: int, dtype: type = np.float32) -> Array:
    """Zeros that start on a cache line, so that no vector lies across two."""
    size, each = math.prod(shape), np.dtype(dtype).itemsize
    spare: Array = np.zeros(size + _BYTES // each, dtype)
    start = -spare.ctypes.data % _BYTES // each
    return spare[start : start + size].reshape(shape)


def padded(matrix: Array, dtype: type) -> Array:
    """An aligned copy whose rows end in zeros up to a whole number of vectors."""
    rows, columns = matrix.shape
    out = aligned(rows, columns + -columns % (_BYTES // np.dtype(dtype).itemsize), dtype=dtype)
    out[:, :columns] = matrix
    return out


def _row(context: Any, builder: Any, kind: Any, matrix: Any, index: Any) -> Any:
    """A pointer to the first vector of a row."""
    array = context.make_array(kind)(context, builder, matrix)
    first = builder.gep(array.data, [builder.mul(index, builder.extract_value(array.shape, 1))])
    vector = ir.VectorType(context.get_value_type(kind.dtype), 8 * _BYTES // kind.dtype.bitwidth)
    return builder.bitcast(first, vector.as_pointer())


def _vectors(builder: Any, count: Any, vector: Any) -> Any:
    """A loop over the vectors that hold the first `count` numbers."""
    end = builder.udiv(builder.add(count, count.type(vector.count - 1)), count.type(vector.count))
    return cgutils.for_range(builder, end)


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    one = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), vector.count)(None))


def _pick(builder: Any, vector: Any, lanes: range) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _at(builder: Any, row: Any, loop: Any) -> Any:
    return builder.load(builder.gep(row, [loop.index]), align=4)


def _plus_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """A 32-bit integer stands for a pair of 16-bit ones, and their two products are added."""
    if not isinstance(total.type.element, ir.IntType):
        return builder.fadd(total, builder.fmul(a, b, flags=_FAST), flags=_FAST)
    count = 2 * total.type.count
    narrow, wide = (ir.VectorType(ir.IntType(bits), count) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, narrow), wide) for each in (a, b)))
    pairs = builder.add(*(_pick(builder, products, range(first, count, 2)) for first in (0, 1)))
    return builder.add(total, pairs)


@intrinsic
def add_rows(
    typing: Any, out: Any, i: Any, weights: Any, source: Any, rows: Any, count: Any
) -> Any:
    """out[i, :count] += weights @ source[rows, :count], for tuples of weights and of rows.

    Stores are the bottleneck, so several rows at once cost little more than one.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to = _row(context, builder, out, values[0], values[1])
        vector = to.type.pointee
        terms = [
            (broadcast(builder, weight, vector), _row(context, builder, source, values[3], row))
            for weight, row in zip(*(cgutils.unpack_tuple(builder, values[at]) for at in (2, 4)))
        ]
        with _vectors(builder, values[5], vector) as loop:
            total = _at(builder, to, loop)
            for weight, row in terms:
                total = _plus_product(builder, total, weight, _at(builder, row, loop))
            builder.store(total, builder.gep(to, [loop.index]), align=4)

    tuples = (types.UniTuple(kind, len(weights)) for kind in (out.dtype, types.intp))
    return types.void(out, types.intp, next(tuples), source, next(tuples), types.intp), generate


@intrinsic
def rotate_rows(typing: Any, matrix: Any, i: Any, c: Any, s: Any, count: Any) -> Any:
    """A Givens rotation of the rows i and i + 1, over their first `count` numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        below = builder.add(values[1], values[1].type(1))
        rows = [_row(context, builder, matrix, values[0], at) for at in (values[1], below)]
        vector = rows[0].type.pointee
        cosine, sine = (broadcast(builder, values[at], vector) for at in (2, 3))
        with _vectors(builder, values[4], vector) as loop:
            upper, lower = (_at(builder, row, loop) for row in rows)
            for row, (a, b) in zip(rows, ((cosine, builder.fneg(sine)), (sine, cosine))):
                turned = _plus_product(builder, builder.fmul(a, upper), b, lower)
                builder.store(turned, builder.gep(row, [loop.index]), align=4)

    return types.void(matrix, types.intp, matrix.dtype, matrix.dtype, types.intp), generate


@helper
def add_row(out: Array, i: int, weight: float, source: Array, j: int, count: int) -> None:
    add_rows(out, i, (weight,), source, (j,), count)


@helper
def combine(
    out: Array, i: int, weights: Array, source: Array, rows: Array, start: int, stop: int
) -> None:
    """out[i] += weights[start:stop] @ source[rows[start:stop]]."""
    width, whole = source.shape[1], stop - (stop - start) % 4
    for at in range(start, whole, 4):
        four = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        add_rows(out, i, four, source, (rows[at], rows[at + 1], rows[at + 2], rows[at + 3]), width)
    for at in range(whole, stop):
        add_rows(out, i, (weights[at],), source, (rows[at],), width)


def _sum_of_lanes(builder: Any, total: Any) -> Any:
    lanes = total.type.count
    while lanes > 1:
        lanes //= 2
        total = builder.fadd(*(_pick(builder, total, range(at, at + lanes)) for at in (0, lanes)))
    return builder.extract_element(total, ir.IntType(32)(0))


@intrinsic
def dot_each(typing: Any, a: Any, rows: Any, b: Any, j: Any, count: Any) -> Any:
    """a[rows, :count] @ b[j, :count], for a tuple of rows, with count rounded up to whole vectors.

    One sum waits on its own additions, so several at once cost little more than one.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shared = _row(context, builder, b, *values[2:4])
        vector = shared.type.pointee
        each = cgutils.unpack_tuple(builder, values[1])
        starts = [_row(context, builder, a, values[0], row) for row in each]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in each]
        with _vectors(builder, values[4], vector) as loop:
            right = _at(builder, shared, loop)
            for start, total in zip(starts, sums):
                left = _at(builder, start, loop)
                builder.store(_plus_product(builder, builder.load(total), left, right), total)
        totals = [_sum_of_lanes(builder, builder.load(total)) for total in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    result, indices = (types.UniTuple(kind, len(rows)) for kind in (a.dtype, types.intp))
    return result(a, indices, b, types.intp, types.intp), generate


@helper
def dot_rows(a: Array, i: int, b: Array, j: int, count: int) -> Any:
    return dot_each(a, (i,), b, j, count)[0]
