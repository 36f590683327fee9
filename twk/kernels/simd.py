"""LLVM intrinsics that numba lacks: vectors of floats that stay in registers, a transpose and a prefetch.

LLVM vectorizes only the innermost loop, so without this type a sum over features would be stored to memory after
every feature. Under `NUMBA_BOUNDSCHECK=1`, vector loads and stores are bounds-checked like other array accesses.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

VECTOR_WIDTH = 16
"""The float32 elements of a vector. Five such accumulators and their operands fit in the AVX2 registers."""
QUAD_WIDTH = 4
"""The float64 elements of a quad, which holds adjacent features of one row."""
TILE_ROWS = 8
CACHE_LINE_BYTES = 64

_PREFETCH_FOR_READ = 0
_PREFETCH_TO_L1 = 3
_PREFETCH_AS_DATA = 1

intrinsic: Callable[..., Any] = extending.intrinsic  # Untyped, because callers omit the typing context.


class _VectorType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        super().__init__(f"{dtype}x{width}")
        self.dtype = dtype
        self.width = width


def _get_llvm_vector(dtype: Any, width: int) -> Any:
    return ir.VectorType(ir.FloatType() if dtype == types.float32 else ir.DoubleType(), width)


register_model(_VectorType)(
    lambda manager, vector: models.PrimitiveModel(manager, vector, _get_llvm_vector(vector.dtype, vector.width))
)


@intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Return `value` in every element of a vector if it is float32, and otherwise of a quad."""
    dtype, width = (value, VECTOR_WIDTH) if value == types.float32 else (types.float64, QUAD_WIDTH)

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(_get_llvm_vector(dtype, width)(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return _shuffle_vectors(builder, vector, vector, [0] * width)

    return _VectorType(dtype, width)(dtype), emit_code


@intrinsic
def load_vector(_: Any, block: Any, row: Any, start: Any) -> Any:
    """Return `block[row, start : start + VECTOR_WIDTH]`, which must lie within a C-contiguous float32 array."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, row_index, column = arguments
        return _load_elements(context, builder, block, array, row_index, column, VECTOR_WIDTH)

    is_valid = _is_block(block) and block.dtype == types.float32
    return (_VectorType(block.dtype, VECTOR_WIDTH)(block, types.intp, types.intp), emit_code) if is_valid else None


@intrinsic
def load_quad(_: Any, X: Any, row: Any, start: Any) -> Any:
    """Return `X[row, start : start + QUAD_WIDTH]` as float64. It must lie within a float array of any layout."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, row_index, column = arguments
        values = _load_elements(context, builder, X, array, row_index, column, QUAD_WIDTH)
        return builder.fpext(values, _get_llvm_vector(types.float64, QUAD_WIDTH))

    return _VectorType(types.float64, QUAD_WIDTH)(X, types.intp, types.intp), emit_code


@intrinsic
def store_vector(_: Any, block: Any, row: Any, start: Any, values: Any) -> Any:
    """Write `values` to `block[row, start:]`, which must be within a C-contiguous array of their dtype."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first_index, second_index, vector = arguments
        pointer = _get_pointer(context, builder, block, array, first_index, second_index, vector.type)
        builder.store(vector, pointer, align=4)

    is_valid = _is_block(block) and isinstance(values, _VectorType) and values.dtype == block.dtype
    return (types.void(block, types.intp, types.intp, values), emit_code) if is_valid else None


@intrinsic
def build_quad(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Return the quad of four numbers."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _build_vector(builder, arguments)

    return _VectorType(types.float64, QUAD_WIDTH)(*[types.float64] * QUAD_WIDTH), emit_code


@intrinsic
def sum_elements(_: Any, values: Any) -> Any:
    """Return the sum of a vector or a quad."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        elements = [builder.extract_element(arguments[0], cgutils.int32_t(index)) for index in range(values.width)]
        return reduce(builder.fadd, elements)

    return values.dtype(values), emit_code


def _define_rounding(values: Any, llvm_name: str) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(arguments[0].type, [arguments[0].type])
        name = f"{llvm_name}.v{values.width}f{values.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)

    return values(values), emit_code


@intrinsic
def round_nearest(_: Any, values: Any) -> Any:
    """Return `np.rint(values)` for a vector or a quad."""
    return _define_rounding(values, "llvm.rint")


@intrinsic
def round_down(_: Any, values: Any) -> Any:
    """Return `np.floor(values)` for a vector or a quad."""
    return _define_rounding(values, "llvm.floor")


@intrinsic
def select_where_less(_: Any, left: Any, right: Any, if_true: Any, if_false: Any) -> Any:
    """Return `np.where(left < right, if_true, if_false)` for vectors of one type."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return (left(left, left, left, left), emit_code) if isinstance(left, _VectorType) else None


@intrinsic
def transpose_tile(_: Any, X: Any, row: Any, feature: Any, frame: Any, block: Any, column: Any) -> Any:
    """Write `TILE_ROWS` by `QUAD_WIDTH` values of X from (`row`, `feature`), transposed, to `block[feature, column]`.

    In the dtype of `frame`, each becomes ``x - frame`` if that is 1-D, and otherwise ``x * frame[0] - frame[1]``, less
    ``frame[2]`` in float32. `frame` and `block` are C-contiguous.
    """
    half = TILE_ROWS // 2

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, first_row, first_feature, frame_values, target, first_column = arguments

        def load_quad_at(array_type: Any, array: Any, row_index: Any) -> Any:
            return _load_elements(context, builder, array_type, array, row_index, first_feature, QUAD_WIDTH)

        # Each vector holds a row of the upper half of the tile, then one of the lower half.
        quads = [load_quad_at(X, rows, builder.add(first_row, cgutils.intp_t(index))) for index in range(TILE_ROWS)]
        vectors = [_shuffle_vectors(builder, quads[i], quads[i + half], range(TILE_ROWS)) for i in range(half)]
        for index, operation in enumerate(_list_frame_operations(builder, frame)):
            quad = load_quad_at(frame, frame_values, cgutils.intp_t(index))
            operand = _shuffle_vectors(builder, quad, quad, [*range(QUAD_WIDTH)] * 2)
            vectors = [operation(builder.fpext(vector, operand.type), operand) for vector in vectors]
        vectors = [builder.fptrunc(vector, _get_llvm_vector(block.dtype, TILE_ROWS)) for vector in vectors]
        for index, vector in enumerate(_transpose_halves(builder, vectors)):
            target_row = builder.add(first_feature, cgutils.intp_t(index))
            pointer = _get_pointer(context, builder, block, target, target_row, first_column, vector.type)
            builder.store(vector, pointer, align=4)

    return types.void(X, types.intp, types.intp, frame, block, types.intp), emit_code


@intrinsic
def load_normalized(_: Any, columns: Any, feature: Any, start: Any, frame: Any) -> Any:
    """Return `columns[feature, start : start + VECTOR_WIDTH]` as float32, normalized as by `transpose_tile`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, feature_index, first_row, frame_values = arguments
        vector = _load_elements(context, builder, columns, array, feature_index, first_row, VECTOR_WIDTH)
        for index, operation in enumerate(_list_frame_operations(builder, frame)):
            term = _load_elements(context, builder, frame, frame_values, cgutils.intp_t(index), feature_index, 1)
            operand = _shuffle_vectors(builder, term, term, [0] * VECTOR_WIDTH)
            vector = operation(builder.fpext(vector, operand.type), operand)
        return builder.fptrunc(vector, _get_llvm_vector(types.float32, VECTOR_WIDTH))

    return _VectorType(types.float32, VECTOR_WIDTH)(columns, types.intp, types.intp, frame), emit_code


@intrinsic(prefer_literal=True)
def prefetch_values(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Prefetch a constant `count` of values from `start` values into the memory of `array`. Any `start` is safe."""
    itemsize = array.dtype.bitwidth // 8

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        flags = [cgutils.int32_t(flag) for flag in (_PREFETCH_FOR_READ, _PREFETCH_TO_L1, _PREFETCH_AS_DATA)]
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for index in map(cgutils.intp_t, range(0, count.literal_value, CACHE_LINE_BYTES // itemsize)):
            address = builder.gep(data, [builder.add(arguments[1], index)])
            builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *flags])

    return (types.void(array, types.intp, count), emit_code) if isinstance(count, types.IntegerLiteral) else None


def _list_frame_operations(builder: Any, frame: Any) -> list[Any]:
    operations = [builder.fsub] if frame.ndim == 1 else [builder.fmul, builder.fsub]
    return operations + [builder.fsub] * (frame.dtype == types.float32)


def _is_block(numba_type: Any) -> bool:
    if not isinstance(numba_type, types.Array):
        return False
    return isinstance(numba_type.dtype, types.Float) and (numba_type.ndim, numba_type.layout) == (2, "C")


def _get_pointer(context: Any, builder: Any, array_type: Any, block: Any, row: Any, start: Any, pointee: Any) -> Any:
    """Return a pointer to `block[row, start]`. A 1-D `block` ignores `row`."""
    array = context.make_array(array_type)(context, builder, block)
    leading = [row] * (array_type.ndim - 1)
    if context.enable_boundscheck:
        width = pointee.count if isinstance(pointee, ir.VectorType) else 1
        for column in (start, builder.add(start, cgutils.intp_t(width - 1))):
            cgutils.get_item_pointer(context, builder, array_type, array, [*leading, column], boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, [*leading, start])
    return builder.bitcast(pointer, pointee.as_pointer())


def _load_elements(context: Any, builder: Any, array_type: Any, array: Any, row: Any, start: Any, width: int) -> Any:
    """Load `array[row, start : start + width]`: at once if the array is row-major, and otherwise one by one."""
    vector_type = _get_llvm_vector(array_type.dtype, width)
    if array_type.layout == "C":
        pointer = _get_pointer(context, builder, array_type, array, row, start, vector_type)
        return builder.load(pointer, align=1, typ=vector_type)
    columns = [builder.add(start, cgutils.intp_t(index)) for index in range(width)]
    pointers = [_get_pointer(context, builder, array_type, array, row, index, vector_type.element) for index in columns]
    return _build_vector(builder, [builder.load(pointer, align=1, typ=vector_type.element) for pointer in pointers])


def _build_vector(builder: Any, elements: Sequence[Any]) -> Any:
    vector = ir.VectorType(elements[0].type, len(elements))(ir.Undefined)
    for index, element in enumerate(elements):
        vector = builder.insert_element(vector, element, cgutils.int32_t(index))
    return vector


def _shuffle_vectors(builder: Any, left: Any, right: Any, indices: Sequence[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(cgutils.int32_t, len(indices))(list(indices)))


def _transpose_halves(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose the 4 by 4 matrix in the lower halves of four vectors, and that in their upper halves."""

    def interleave_vectors(left: Any, right: Any, pattern: tuple[int, ...]) -> Any:
        return _shuffle_vectors(builder, left, right, [*pattern, *(index + QUAD_WIDTH for index in pattern)])

    first, second, third, fourth = vectors
    return [
        interleave_vectors(interleave_vectors(first, second, by_one), interleave_vectors(third, fourth, by_one), by_two)
        for by_one in ((0, 8, 1, 9), (2, 10, 3, 11))
        for by_two in ((0, 1, 8, 9), (2, 3, 10, 11))
    ]


def _register_operator(operation: Callable[..., Any], instruction: str) -> None:
    def infer_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, _VectorType) and left == right else None

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    type_callable(operation)(lambda _: infer_type)
    lower_builtin(operation, _VectorType, _VectorType)(emit_code)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")
