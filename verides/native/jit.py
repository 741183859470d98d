"""LLVM's text to machine code in this process."""

import ctypes
import itertools
import math
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import llvmlite.binding as llvm

LOCK = threading.RLock()
"""Held while anything is compiled."""
_serial = itertools.count()


class Library:
    """Machine code, which stays loaded for as long as this object lives."""

    def __init__(self, text: str, exports: Iterable[str], imports: Mapping[str, int]) -> None:
        with LOCK:
            machine, jit = _toolchain()
            builder = llvm.JITLibraryBuilder().add_object_img(_object(text, machine))
            for name, address in imports.items():
                builder.import_symbol(name, address)
            for name in exports:
                builder.export_symbol(name)
            self._loaded = builder.add_current_process().link(jit, f"verides.{next(_serial)}")

    def __getitem__(self, name: str) -> int:
        return int(self._loaded[name])


def c_function(name: str) -> int:
    """The address of a function of the interpreter, or of the C library that `math` uses."""
    library = ctypes.pythonapi if name.startswith("Py") else _c_library()
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(getattr(math, "__file__", None))


@cache
def _toolchain() -> tuple[Any, Any]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=1,
        reloc="pic",
        codemodel="small",
    )
    return machine, llvm.create_lljit_compiler(machine, use_jit_link=True)


def _object(text: str, machine: Any) -> bytes:
    # A context of its own takes the module's types and constants with it when it goes.
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_new_gvn_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_tail_call_elimination_pass()
        passes.run(module, builder)
        return bytes(machine.emit_object(module))
