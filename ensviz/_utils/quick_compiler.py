"""Compile functions that create no arrays in about half of numba's usual time.

numba optimises every function and makes machine code of it, and then does both again inside each
caller, so most of its work is thrown away. Here an inner function is only tidied, and the kernel
that calls it is optimised once, as a whole. The arithmetic is the same. `compiled` defines those
two kinds of function: Python calls a kernel, and only compiled code calls an inner function.

This relies on parts of numba that are not public. Where they are missing, numba's own way is used.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler
from numba.core.targetconfig import ConfigStack

# These passes of numba's look for comprehensions and array expressions, which create arrays.
_NEEDLESS_PASSES = ("InlineClosureLikes", "NopythonRewrites")
# numba's function that unpacks Python's arguments. It is long, and takes no time to speak of.
_WRAPPER_PREFIX = "_ZN7cpython"

_HOOKS = "_optimize_functions", "_optimize_final_module", "_get_module_for_linking"
_IS_POSSIBLE = all(hasattr(codegen.JITCodeLibrary, name) for name in _HOOKS)
_IS_POSSIBLE &= hasattr(codegen.JITCPUCodegen, "_pass_builder")  # from numba 0.62


class _Library(codegen.JITCodeLibrary):
    """The code of one function, which is given only the cheapest optimisations as it arrives."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(ll_module, self._codegen._pass_builder())


class _InnerLibrary(_Library):
    """The code of a function that only compiled code calls, and that needs no machine code."""

    _for_callers: Any = None

    def _optimize_final_module(self) -> None:
        for function in _defined(self._final_module):
            function.linkage = "linkonce_odr"  # several callers may each bring a copy
        self._for_callers = self._final_module.clone()
        for function in _defined(self._final_module):
            function.linkage = "available_externally"  # which lets the next pass remove it
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(self._final_module, self._codegen._pass_builder())

    def _get_module_for_linking(self) -> Any:
        self._ensure_finalized()
        return self._for_callers


class _KernelLibrary(_Library):
    """The code of a kernel, together with every function that it calls."""

    def add_ir_module(self, ir_module: Any) -> None:
        for function in _defined(ir_module):
            if not function.linkage:  # the kernel itself, and its wrapper
                function.attributes.add("noinline")
            if function.name.startswith(_WRAPPER_PREFIX):
                function.attributes.add("optnone")
        super().add_ir_module(ir_module)

    def _optimize_final_module(self) -> None:
        for function in _defined(self._final_module):
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = True
        # Our loops are short, so unrolling them only makes more code.
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class QuickCompiler(compiler.Compiler):
    """Pass this as numba's `pipeline_class`, both for kernels and for their inner functions."""

    def define_pipelines(self) -> Any:
        """Choose the kind of library for this function, and return the passes to run on it."""
        pipelines, flags = super().define_pipelines(), self.state.flags
        # Code that counts references to arrays needs numba's own passes to remove the counting.
        if flags.nrt or not _IS_POSSIBLE:
            return pipelines
        kind = _InnerLibrary if flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        # numba compiles a function again for each set of flags that its callers have.
        seen_by_callees = ConfigStack().top()
        seen_by_callees.release_gil, seen_by_callees.no_compile = False, True
        seen_by_callees.no_cpython_wrapper = True
        for each in pipelines:
            each.passes[:] = [one for one in each.passes if one[0].__name__ not in _NEEDLESS_PASSES]
        return pipelines


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]
