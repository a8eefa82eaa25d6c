"""A Numba type for many floats at once, so that solver code reads like scalar code.

`wide(dtype)` gives a record with one value per lane in each field. `put` and `take` move one lane in and
out, and `lanes(record)` shows the fields as vectors, with arithmetic and comparisons. LLVM fits those to
whatever registers the CPU has.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from neatscope.engines.compiled.jit import intrinsic


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Lanes({element}, {width})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


class _LaneRecord(types.Record):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        return np.dtype((np.void, self.size))


register_model(Lanes)(_LanesModel)
register_model(_LaneRecord)(models.RecordModel)


def wide(dtype: np.dtype[Any], width: int) -> np.dtype[Any]:
    """`dtype` with each number replaced by `width` of them."""
    if dtype.names is None:
        return np.dtype((dtype, (width,)))
    return np.dtype([(name, wide(dtype[name], width)) for name in dtype.names], align=True)


def _as_lanes(kind: Any) -> Any:
    if isinstance(kind, types.NestedArray):
        return Lanes(kind.dtype, kind.shape[0])
    fields = [(name, {"type": _as_lanes(field.type), "offset": field.offset}) for name, field in kind.fields.items()]
    return _LaneRecord(fields, kind.size, aligned=False)


@intrinsic
def lanes(typing: Any, record: Any) -> Any:
    """The same memory as a wide record, with fields that read and write whole vectors."""
    return _as_lanes(record)(record), lambda context, builder, signature, args: args[0]


def _numbers(narrow: Any, broad: Any, start: int = 0, broad_start: int = 0) -> Iterator[tuple[Any, int, int]]:
    """Each number of a record: its type, its offset, and its offset in the wide record."""
    for name, field in narrow.fields.items():
        offsets = start + field.offset, broad_start + broad.offset(name)
        if isinstance(field.type, types.Record):
            yield from _numbers(field.type, broad.typeof(name), *offsets)
        else:
            yield field.type, *offsets


def _lane_copy(into_lane: bool) -> Callable[..., Any]:
    def copy(typing: Any, broad: Any, lane: Any, narrow: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            for kind, offset, broad_offset in _numbers(narrow, broad):
                number = context.get_data_type(kind)
                single = cgutils.get_record_member(builder, args[2], offset, number)
                in_lane = builder.gep(cgutils.get_record_member(builder, args[0], broad_offset, number), [args[1]])
                source, target = (single, in_lane) if into_lane else (in_lane, single)
                builder.store(builder.load(source), target)

        return types.none(broad, types.intp, narrow), generate

    return intrinsic(copy)


put = _lane_copy(into_lane=True)  # put(wide_record, lane, record)
take = _lane_copy(into_lane=False)  # take(wide_record, lane, record)


@intrinsic
def clear(typing: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)

    return types.none(record), generate


@intrinsic
def add_into(typing: Any, totals: Any, terms: Any) -> Any:
    """`totals += terms` in a few instructions, for two array fields of one length. The terms may be less precise."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        places = []
        for kind, array in zip(signature.args, args, strict=True):
            vector = ir.VectorType(context.get_data_type(kind.dtype), kind.shape[0])
            places.append(builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.as_pointer()))
        before, term = (builder.load(place, align=1) for place in places)
        term = term if terms.dtype == totals.dtype else builder.fpext(term, before.type)
        builder.store(builder.fadd(before, term), places[0], align=1)

    return types.none(totals, terms), generate


def common_type(*kinds: Any) -> Any:
    """Lanes if any operand is, else the first operand's type: literals never widen a float32."""
    return next((kind for kind in kinds if isinstance(kind, Lanes)), kinds[0])


def convert(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """`value` as a `target`, repeating a scalar in every lane."""
    if isinstance(kind, Lanes):
        return value
    if not isinstance(target, Lanes):
        return context.cast(builder, value, kind, target)
    empty = context.get_value_type(target)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, target.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), target.width)(None))


def call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """Calls the LLVM intrinsic `name`, for scalars or vectors."""
    kind = args[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    signature = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), args)


def _is_product(value: Any) -> bool:
    return getattr(value, "opname", None) == "fmul"


# Products are fused here, where the source decides. Left to the optimiser, two copies of a loop could round
# differently, and a world's result would depend on which one its neighbours made it take.
def _add(builder: Any, left: Any, right: Any) -> Any:
    for product, addend in ((right, left), (left, right)):
        if _is_product(product):
            return call_llvm(builder, "fmuladd", *product.operands, addend)
    return builder.fadd(left, right)


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    if _is_product(right):
        return call_llvm(builder, "fmuladd", builder.fneg(right.operands[0]), right.operands[1], left)
    if _is_product(left):
        return call_llvm(builder, "fmuladd", *left.operands, builder.fneg(right))
    return builder.fsub(left, right)


def _define(operation: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    def result(*kinds: Any) -> Any:
        kind = common_type(*kinds)
        if not isinstance(kind, Lanes):
            return None
        return Lanes(types.boolean, kind.width) if compares else kind

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = common_type(*signature.args)
        return emit(builder, *(convert(context, builder, *arg, kind) for arg in zip(args, signature.args, strict=True)))

    if operation in (operator.neg, abs):
        type_callable(operation)(lambda context: lambda value: result(value))
        lower_builtin(operation, Lanes)(lower)
    else:
        type_callable(operation)(lambda context: lambda left, right: result(left, right))
        for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
            lower_builtin(operation, *operands)(lower)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


for _names, _emit in {
    ("add", "iadd"): _add,
    ("sub", "isub"): _subtract,
    ("mul", "imul"): ir.IRBuilder.fmul,
    ("truediv",): ir.IRBuilder.fdiv,
    ("and_", "iand"): ir.IRBuilder.and_,
    ("or_", "ior"): ir.IRBuilder.or_,
    ("neg",): ir.IRBuilder.fneg,
}.items():
    for _name in _names:
        _define(getattr(operator, _name), _emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), compares=True)
_define(abs, lambda builder, value: call_llvm(builder, "fabs", value))
