"""Named tuples that kernels pass on by reference.

numba passes a tuple as all of its arrays' pointers and shapes, which makes hundreds of arguments in
each call. The time to compile grows faster than their number.
"""

import hashlib
from typing import Any, TypeVar

import numba
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

Class = TypeVar("Class", bound=type)


def by_reference(cls: Class) -> Class:
    """Mark a named tuple whose fields kernels only read by name. Python sees no difference."""

    @extending.typeof_impl.register(cls)
    def _type_of(value: Any, context: object) -> "_Reference":
        return _Reference(types.BaseTuple.from_types([*map(numba.typeof, value)], cls))

    return cls


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        digest = hashlib.sha256(target.name.encode()).hexdigest()[:16]
        super().__init__(f"{target.instance_class.__name__}_{digest}")

    @property
    def key(self) -> object:
        return self.target


@extending.register_model(_Reference)
class _Pointer(extending.models.PrimitiveModel):
    def __init__(self, models: Any, reference: _Reference) -> None:
        super().__init__(models, reference, models[reference.target].get_value_type().as_pointer())


@extending.unbox(_Reference)  # type: ignore[untyped-decorator]
def _from_python(reference: _Reference, value: object, c: Any) -> Any:
    """Keep the tuple on the stack of the call from Python, which outlasts every use."""
    if c.context.enable_nrt:
        raise TypeError(f"Only a kernel can take {reference}, as its arrays are not counted.")
    native = c.unbox(reference.target, value)
    with c.builder.goto_entry_block():
        pointer = c.builder.alloca(native.value.type)
    c.builder.store(native.value, pointer)
    return extending.NativeValue(pointer, native.is_error, native.cleanup)


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> object:  # type: ignore[override]
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@extending.lower_getattr_generic(_Reference)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    path = (context.get_constant(types.int32, i) for i in (0, reference.target.fields.index(name)))
    return builder.load(builder.gep(pointer, [*path], inbounds=True))
