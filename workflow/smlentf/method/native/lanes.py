"""A register of numbers as one value, for use inside kernels.

They add, subtract, multiply and divide lane by lane, in one instruction each. The compiler does not
vectorise a recursive filter or a transform well by itself. Nothing here checks an index.
A register holds LANES numbers of single precision.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from smlentf.method.native.jit import helper, processor
from smlentf.method.native.simd import broadcast

LANES = 16 if "+avx512f" in processor() else 8
Lanes = Any  # They exist only in compiled code.
intrinsic: Any = extending.intrinsic  # Callers leave out the first argument.
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Type(types.Type):
    def __init__(self, name: str, vector: Any) -> None:
        super().__init__(name)
        self.vector = vector


@extending.register_model(_Type)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


_LANES = _Type("Lanes", _VECTOR)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """From a flat offset of a C-contiguous float32 array on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(builder, values[0], _VECTOR)

    return _LANES(types.float32), generate


def _call(builder: Any, name: str, values: Any) -> Any:
    vector = values[0].type
    kind = ir.FunctionType(vector, [vector] * len(values))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def root(typing: Any, a: Any) -> Any:
    return a(a), lambda context, builder, _, values: _call(builder, "sqrt", values)


@intrinsic
def plus_product(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a + b * c, in one step. Kernels use it to fix the order of a chain of sums."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", [*values[1:], values[0]])

    return _LANES(_LANES, _LANES, _LANES), generate


@intrinsic
def _exponent_and_rest(typing: Any, a: Any) -> Any:
    """a = rest * 2 ** exponent, with the rest within a factor of the root of 2 from 1."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.VectorType(ir.IntType(32), LANES)
        bits, shift = builder.bitcast(values[0], whole), whole([23] * LANES)
        root_half = int(np.float32(0.5**0.5).view(np.int32))
        exponent = builder.ashr(builder.sub(bits, whole([root_half] * LANES)), shift)
        rest = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _VECTOR)
        parts = builder.sitofp(exponent, _VECTOR), rest
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_LANES, 2)(_LANES), generate


@helper
def log(a: Lanes) -> Lanes:
    """Of positive numbers, by the series of 2 atanh."""
    exponent, rest = _exponent_and_rest(a)
    t = (rest - spread(1)) / (rest + spread(1))
    square = t * t
    series = spread(2) + square * (
        spread(2 / 3) + square * (spread(2 / 5) + square * spread(2 / 7))
    )
    return t * series + exponent * spread(np.log(2))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, _, values: emit(builder, *values)

    return apply


larger = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _define(function: Any, instruction: str) -> None:
    @extending.type_callable(function)
    def result(context: Any) -> Any:
        return lambda a, b: a if a == b and isinstance(a, _Type) else None

    @extending.lower_builtin(function, _Type, _Type)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
