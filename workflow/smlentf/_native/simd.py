"""Vector operations on the rows of a matrix, for use inside kernels.

Our rows are a few hundred numbers long. On those, a loop that the compiler vectorises spends most
of its time on overlap checks and leftovers. These work on whole 64-byte vectors and check nothing,
so the matrices must be C-contiguous, of one type, and made wide enough by `padded`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from smlentf._native.jit import helper
from smlentf.core.arrays import Array

intrinsic: Any = extending.intrinsic  # Callers leave out the first argument.
_BYTES = 64
_FAST = ("contract", "reassoc", "nsz")


def padded(matrix: Array, dtype: type) -> Array:
    """An aligned copy whose rows end in zeros up to a whole number of vectors."""
    rows, columns = matrix.shape
    size = np.dtype(dtype).itemsize
    width = columns + -columns % (_BYTES // size)
    spare: Array = np.zeros(rows * width + _BYTES // size, dtype)
    start = -spare.ctypes.data % _BYTES // size
    out = spare[start : start + rows * width].reshape(rows, width)
    out[:, :columns] = matrix
    return out


def _row(context: Any, builder: Any, kind: Any, matrix: Any, index: Any, lanes: int = 0) -> Any:
    """A pointer to the first vector of a row."""
    array = context.make_array(kind)(context, builder, matrix)
    first = builder.gep(array.data, [builder.mul(index, builder.extract_value(array.shape, 1))])
    lanes = lanes or 8 * _BYTES // kind.dtype.bitwidth
    vector = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    return builder.bitcast(first, vector.as_pointer())


def _vectors(builder: Any, count: Any, vector: Any) -> Any:
    """A loop over the vectors that hold the first `count` numbers."""
    end = builder.udiv(builder.add(count, count.type(vector.count - 1)), count.type(vector.count))
    return cgutils.for_range(builder, end)


@intrinsic
def add_rows(
    typing: Any, out: Any, i: Any, weights: Any, source: Any, rows: Any, count: Any
) -> Any:
    """out[i, :count] += weights @ source[rows, :count], for tuples of weights and of rows.

    Stores are the bottleneck, so several rows at once cost little more than one. Unlike the
    other operations, it takes a source of integers.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to = _row(context, builder, out, values[0], values[1])
        vector = to.type.pointee
        first_lane = ir.VectorType(ir.IntType(32), vector.count)(None)
        terms = []
        for weight, row in zip(*(cgutils.unpack_tuple(builder, values[at]) for at in (2, 4))):
            one = builder.insert_element(vector(ir.Undefined), weight, ir.IntType(32)(0))
            terms.append(
                (
                    builder.shuffle_vector(one, one, first_lane),
                    _row(context, builder, source, values[3], row, vector.count),
                )
            )
        with _vectors(builder, values[5], vector) as loop:
            place = builder.gep(to, [loop.index])
            total = builder.load(place, align=4)
            for weight, row in terms:
                term = builder.load(builder.gep(row, [loop.index]), align=4)
                if isinstance(source.dtype, types.Integer):
                    term = builder.sitofp(term, vector)
                total = builder.fadd(total, builder.fmul(weight, term, flags=_FAST), flags=_FAST)
            builder.store(total, place, align=4)

    tuples = (types.UniTuple(kind, len(weights)) for kind in (out.dtype, types.intp))
    return types.void(out, types.intp, next(tuples), source, next(tuples), types.intp), generate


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
        halves = (
            ir.VectorType(ir.IntType(32), lanes)(list(range(at, at + lanes))) for at in (0, lanes)
        )
        total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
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
            right = builder.load(builder.gep(shared, [loop.index]), align=4)
            for start, total in zip(starts, sums):
                left = builder.load(builder.gep(start, [loop.index]), align=4)
                term = builder.fmul(left, right, flags=_FAST)
                builder.store(builder.fadd(builder.load(total), term, flags=_FAST), total)
        totals = [_sum_of_lanes(builder, builder.load(total)) for total in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    result, indices = (types.UniTuple(kind, len(rows)) for kind in (a.dtype, types.intp))
    return result(a, indices, b, types.intp, types.intp), generate


@helper
def dot_rows(a: Array, i: int, b: Array, j: int, count: int) -> Any:
    return dot_each(a, (i,), b, j, count)[0]
