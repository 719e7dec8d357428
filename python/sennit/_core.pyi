"""The extension module, which python/native builds: the engine's public interface, for Python.

Arguments are converted to the engine's values, and results are converted back. A result that is a
failure is raised. All arguments go by position. include/sennit has the details of each function.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, TypeAlias, TypedDict, TypeVar, final, type_check_only

VERSION: Final[str]

#: Stands for a result that is not there, where None would be a result.
MISSING: Final[object]

# ---- The header's constants, without their prefix SN_ ----

# sn_kind
KIND_NONE: Final[int]
KIND_BOOL: Final[int]
KIND_INT: Final[int]
KIND_FLOAT: Final[int]
KIND_TEXT: Final[int]
KIND_BYTES: Final[int]
KIND_ARRAY: Final[int]
KIND_LIST: Final[int]
KIND_TUPLE: Final[int]
KIND_RECORD: Final[int]
KIND_NODE: Final[int]
KIND_HOST: Final[int]
KIND_ZERO: Final[int]
KIND_FAILURE: Final[int]
KIND_TYPE: Final[int]
KIND_PROGRAM: Final[int]
KIND_TRACER: Final[int]
KIND_HOLE: Final[int]

# sn_fault
FAULT_MEMORY: Final[int]
FAULT_TYPE: Final[int]
FAULT_VALUE: Final[int]
FAULT_KEY: Final[int]
FAULT_INDEX: Final[int]
FAULT_ASSERT: Final[int]
FAULT_ARITHMETIC: Final[int]
FAULT_SYNTAX: Final[int]
FAULT_UNSUPPORTED: Final[int]
FAULT_IO: Final[int]
FAULT_MODEL: Final[int]
FAULT_HOST: Final[int]
FAULT_WITHHELD: Final[int]
FAULT_CONFIG: Final[int]
FAULT_STOPPED: Final[int]
FAULT_CANCELLED: Final[int]

# sn_reason
REASON_OTHER: Final[int]
REASON_TRANSIENT: Final[int]
REASON_ZERO_DIVISION: Final[int]
REASON_NO_ATTRIBUTE: Final[int]
REASON_NO_KEY: Final[int]
REASON_WRONG_TYPE: Final[int]
REASON_BAD_FIELD: Final[int]

# sn_type_tag
TYPE_ANY: Final[int]
TYPE_BOOL: Final[int]
TYPE_INT: Final[int]
TYPE_FLOAT: Final[int]
TYPE_TEXT: Final[int]
TYPE_BYTES: Final[int]
TYPE_ARRAY: Final[int]
TYPE_LIST: Final[int]
TYPE_OPTIONAL: Final[int]
TYPE_FEEDBACK: Final[int]
TYPE_TREE: Final[int]
TYPE_HOST: Final[int]

# sn_rule
RULE_IMPL: Final[int]
RULE_ABSTRACT: Final[int]
RULE_BATCH: Final[int]
RULE_PUSH: Final[int]
RULE_PULL_FWD: Final[int]
RULE_PULL_BWD: Final[int]

# sn_prim_flag
PRIM_CUSTOM: Final[int]
PRIM_KEPT: Final[int]
PRIM_NO_MEMO: Final[int]
PRIM_PURE: Final[int]
PRIM_TOOL: Final[int]
PRIM_ACTS: Final[int]

# sn_request_kind
REQUEST_MODEL: Final[int]
REQUEST_HOST: Final[int]
REQUEST_EQUATION: Final[int]
REQUEST_TICK: Final[int]
REQUEST_DONE: Final[int]
REQUEST_EVENT: Final[int]

# sn_run_flag
RUN_KEEP: Final[int]
RUN_SERIAL: Final[int]
RUN_OWN_MODELS: Final[int]
RUN_CHECKPOINTS: Final[int]
RUN_EQUATIONS: Final[int]
RUN_INNER: Final[int]
RUN_SEQUENTIAL: Final[int]
RUN_ROW_BY_ROW: Final[int]
RUN_REPLAY: Final[int]
RUN_ATTEMPTED: Final[int]
RUN_EVENTS: Final[int]

# ---- Handles ----

class Handle:
    """Holds one value that Python has no type for. Only the extension makes instances."""

    def __buffer__(self, flags: int, /) -> memoryview:
        """Gives the cells of a concrete array, to read."""

@final
class Reference(Handle):
    """Points to a primitive, an equation, a run or a request, and does not keep it alive.

    References to one thing are equal, so they can be the keys of a dict.
    """

# At run time, each of these is a plain Handle. They tell the type checker one from another.
@type_check_only
class Builder(Handle): ...

@type_check_only
class Memo(Handle): ...

@type_check_only
class RuntimeHandle(Handle): ...

@type_check_only
class Session(Handle): ...

@type_check_only
class Job(Session): ...

@type_check_only
class Scope(Handle): ...

@type_check_only
class Shape(Handle): ...

# Each of these is an instance of the class that set_handle_class chose. Later layers define those.
_Array: TypeAlias = Any
_Bytes: TypeAlias = Any
_Program: TypeAlias = Any
_Type: TypeAlias = Any
_Zero: TypeAlias = Any
_Result = TypeVar("_Result")
_SameProgram = TypeVar("_SameProgram", bound=Handle)

#: A reference to an equation, and the value that keeps the equation alive.
_OwnedEquation: TypeAlias = tuple[Reference, Handle]
#: A file, and the number of a line in it.
_Line: TypeAlias = tuple[str, int]

# ---- Setting the module up ----

def set_hooks(
    *,
    simplify: Callable[[Any], object],
    type_of: Callable[[Any], Handle],
    format_field: Callable[[Any, str, str, str], str],
    join_feedback: Callable[[list[Any]], object],
    make_zero: Callable[[Any], object],
    call: Callable[[Any, Builder | None, Any, dict[str, Any]], object],
    describe: Callable[[BaseException], tuple[int, str]],
    exception: Callable[[int, str, object, str, int], BaseException],
    attached_text: Callable[[str, str], str],
    attached_float: Callable[[str], float],
) -> None:
    """Installs the functions that the extension calls about objects that are not plain."""

def set_handle_class(kind: int, subclass: type[Handle], /) -> None:
    """Makes values of a KIND_ come to Python as instances of that class."""

def set_package_folder(folder: str, /) -> None:
    """Says that files whose path starts with `folder` are not the user's."""

# ---- Values ----

def opaque(value: object, /) -> Handle:
    """Wraps an object, so that the engine takes it as one leaf and gives the very object back."""

def equal(left: object, right: object, /) -> bool:
    """Compares two values exactly: 1, 1.0 and True all differ."""

def show(value: object, /) -> str:
    """Writes a value as a program's text does."""

def identity_hash(handle: Handle, /) -> int:
    """Gives a hash that is the same for all handles of the very same value."""

def hole_number(hole: Handle, /) -> int:
    """Gives the number of a program's variable."""

def is_traced(tree: object, /) -> bool:
    """Tells whether a tree holds a traced value."""

def is_program(value: object, /) -> bool:
    """Tells whether a value is a program."""

def zero_of(example: object, /) -> _Zero:
    """Gives the zero of a type, or of a value's type."""

def materialize(tree: object, /) -> Any:
    """Replaces each zero in a tree by a value of its type."""

def array_new(array_type: Handle, numbers: list[Any], /) -> _Array:
    """Makes an array from its cells in row-major order."""

def bytes_new(data: bytes, media_type: str, /) -> _Bytes:
    """Makes a value of bytes with a media type."""

def bytes_data(value: Handle, /) -> bytes:
    """Gives a copy of the bytes in such a value."""

def bytes_media_type(value: Handle, /) -> str:
    """Gives the media type of such a value."""

# ---- Trees ----

def shape(tree: object, /) -> Shape:
    """Gives the tree with holes in place of its leaves."""

def leaves(tree: object, /) -> list[Any]:
    """Lists a tree's leaves. Those of a dict go by its sorted keys."""

def flatten_as(shape: Handle, tree: object, /) -> list[Any]:
    """Lists what a tree has where the shape has its holes."""

def unflatten(shape: Handle, leaves: list[Any], /) -> Any:
    """Fills the holes of a shape."""

def node_new(node_class: object, keys: tuple[Any, ...], children: list[Any], /) -> Handle:
    """Makes a node. When it comes back, `node_class.build(children)` makes the instance."""

# ---- Types. Where one of these takes a value, a type stands for itself. ----

def type_new(tag: int, detail: object, /) -> _Type:
    """Makes a type from a TYPE_ and the detail that the header describes for it."""

def type_of(value: object, /) -> _Type:
    """Gives the type of a value."""

def unify(left: object, right: object, /) -> _Type:
    """Gives a type that both fit, or raises."""

def type_tag(value: object, /) -> int:
    """Gives the TYPE_ of a value. For feedback, it is that of what the feedback is about."""

def type_detail(value: object, /) -> Any:
    """Gives the detail of that same type, or None if it has none."""

# ---- Primitives and memos ----

def prim_find(name: str, /) -> Reference | None:
    """Finds the built-in primitive of that name, or else the host's latest."""

def prim_new(name: str, /) -> Reference:
    """Makes a host primitive, which is never freed."""

def prim_name(prim: Reference, /) -> str:
    """Gives a primitive's name."""

def prim_set_flag(prim: Reference, flag: int, /) -> None:
    """Adds PRIM_ flags to a primitive."""

def prim_set_rule(prim: Reference, role: int, rule: object, /) -> None:
    """Sets the object for one RULE_ of a primitive."""

def prim_set_owner(prim: Reference, weak_reference: object, /) -> None:
    """Has each new equation of a primitive keep alive what a weak reference refers to."""

def prim_compute(prim: Reference, tree: object, params: dict[str, Any], /) -> Any:
    """Applies a built-in primitive at once. It gives MISSING for one that needs a run."""

def prim_as_program(prim: Reference, tree: object, params: dict[str, Any], /) -> _Program:
    """Gives a program of no arguments that applies the primitive."""

def memo_new() -> Memo:
    """Makes an empty table of results."""

def memo_lookup(memo: Memo, prim: Reference, tree: object, params: dict[str, Any], /) -> Any:
    """Gives the result that is stored for an application, or MISSING."""

def memo_store(
    memo: Memo, prim: Reference, tree: object, params: dict[str, Any], result: object, /
) -> None:
    """Stores the result of an application."""

# ---- Tracing ----

def current_user_line() -> _Line | None:
    """Gives the line of the innermost frame whose file is not the package's own."""

def builder_new() -> Builder:
    """Starts a trace."""

def builder_input(builder: Builder, name: str | None, example: object, static: object, /) -> Any:
    """Adds an argument, and gives it as a tree of traced and static values."""

def builder_param(
    builder: Builder, name: str, default: object, range: dict[str, Any] | None, /
) -> Any:
    """Adds a param, and gives it as a traced value."""

def builder_bind(
    builder: Builder,
    prim: Reference,
    tree: object,
    params: dict[str, Any],
    tags: tuple[Any, ...] | None,
    line: _Line | None,
    /,
) -> Any:
    """Records an equation and gives its result. Without a `line`, it takes the user's current."""

def builder_locate(builder: Builder, tags: tuple[Any, ...], line: _Line | None, /) -> None:
    """Sets the tags and the line for builder_declare, or the tags for builder_repeat."""

def builder_declare(
    builder: Builder, prim: Reference, tree: object, params: dict[str, Any], types: object, /
) -> Any:
    """Records an equation whose results have this tree of types, and gives them."""

def builder_repeat(
    builder: Builder, eqn: Reference, operands: list[Any], params: dict[str, Any] | None, /
) -> Any:
    """Records an equation like `eqn`, with other params unless they are None. Gives its result."""

def builder_inline(
    builder: Builder, ir: Handle, args: tuple[Any, ...], tags: tuple[Any, ...], /
) -> Any:
    """Records all the equations of a program, and gives its result."""

def builder_finish(builder: Builder, result: object, /) -> _Program:
    """Ends the trace, even if it raises, and gives the program that returns `result`."""

# ---- Programs and equations. The classes IR and IREqn say what these give. ----

def ir_names(ir: Handle, /) -> tuple[str, ...]: ...
def ir_inputs(ir: Handle, /) -> tuple[Any, ...]: ...
def ir_outputs(ir: Handle, /) -> Any: ...
def ir_params(ir: Handle, /) -> dict[str, Any]: ...
def ir_ranges(ir: Handle, /) -> dict[str, dict[str, Any]]: ...
def ir_with_params(ir: _SameProgram, values: dict[str, Any], /) -> _SameProgram: ...
def ir_flat_inputs(ir: Handle, /) -> Sequence[Any]: ...
def ir_flat_param_names(ir: Handle, /) -> Sequence[str | None]: ...
def ir_extras(ir: Handle, /) -> tuple[Any, ...]: ...
def ir_with_extras(ir: _SameProgram, values: tuple[Any, ...], /) -> _SameProgram: ...
def ir_flat_outputs(ir: Handle, /) -> Sequence[Any]: ...
def ir_size(ir: Handle, /) -> int: ...
def ir_equation(ir: Handle, index: int, /) -> _OwnedEquation: ...
def ir_makes_calls(ir: Handle, /) -> bool: ...
def ir_verify(ir: Handle, /) -> None: ...
def ir_print(ir: Handle, /) -> str: ...
def ir_serialize(ir: Handle, /) -> str: ...
def ir_dot(ir: Handle, /) -> str: ...
def ir_parse(text: str, /) -> _Program: ...
def ir_save(ir: Handle, path: str, /) -> None: ...
def ir_load(path: str, /) -> _Program: ...
def eqn_prim(eqn: Reference, /) -> Reference: ...
def eqn_inputs(eqn: Reference, /) -> Any: ...
def eqn_operands(eqn: Reference, /) -> Sequence[Any]: ...
def eqn_outputs(eqn: Reference, /) -> Any: ...
def eqn_params(eqn: Reference, /) -> dict[str, Any]: ...
def eqn_has_sub_programs(eqn: Reference, /) -> bool: ...
def eqn_tags(eqn: Reference, /) -> Sequence[Any]: ...
def eqn_source(eqn: Reference, /) -> str | None: ...
def eqn_arguments(eqn: Reference, operands: list[Any], /) -> tuple[Any, dict[str, Any]]: ...

# ---- Transforms. _program/transforms.py says what these do. ----

def batch(ir: _SameProgram, axes: object, /) -> _SameProgram: ...
def pushforward(ir: _SameProgram, /) -> _SameProgram: ...
def pullback(
    ir: _SameProgram, wrt: list[str] | None, teacher: str | None, distinct: bool, /
) -> _SameProgram: ...
def vjp(
    ir: _SameProgram, wrt: list[str] | None, teacher: str | None, distinct: bool, /
) -> tuple[_SameProgram, _SameProgram]: ...
def sched(
    ir: _SameProgram, is_chosen: Callable[[Reference, Handle], bool] | None, /
) -> _SameProgram: ...
def dce(ir: _SameProgram, used: object, /) -> _SameProgram: ...
def weighted(ir: _SameProgram, /) -> _SameProgram: ...
def replace_model(ir: _SameProgram, old: str | None, new: str, /) -> _SameProgram: ...
def cost(ir: Handle, args: tuple[Any, ...] | None, /) -> tuple[int, int | None]: ...

# ---- Interpreters ----

@type_check_only
class InterpreterCallbacks(TypedDict, total=False):
    """The functions of an sn_interpreter."""

    #: From a primitive to whether `handle` is to see its equations. By default it sees all.
    wants: Callable[[Reference], bool]
    #: From a context, an equation and its operands to a new context and a list of results. It
    #: gives None to have the equation kept.
    handle: Callable[[Any, _OwnedEquation, list[Any]], tuple[Any, list[Any]] | None]
    push: Callable[[Any], Any]
    pop: Callable[[Any], Any]
    mismatch: Callable[[str], None]
    unbox: Callable[[Any], Any]

@type_check_only
class Threading(TypedDict, total=False):
    """The fields of an sn_threading: how a context goes through one loop or switch."""

    initializer: Callable[[Any, Any], Any] | None
    updater: Callable[[Any, Any], Any] | None
    stacked: bool | list[str]
    combiner: Callable[[list[Any]], Any] | None

def interpret(
    builder: Builder,
    callbacks: InterpreterCallbacks,
    context: object,
    ir: Handle,
    args: tuple[Any, ...],
    /,
) -> tuple[Any, Any]:
    """Records a program through an interpreter, and gives its result and the new context.

    Here and in `interpret_equation`, the active trace must be one that records into `builder`.
    """

def interpret_equation(
    builder: Builder,
    callbacks: InterpreterCallbacks | None,
    context: object,
    eqn: Reference,
    operands: list[Any],
    threading: Threading | None,
    /,
) -> tuple[Any, Sequence[Any]]:
    """Records an equation and enters its sub-programs. It gives the new context and the results.

    An equation without sub-programs needs no callbacks.
    """

def reinterpret(
    ir: _SameProgram, callbacks: InterpreterCallbacks, example_context: object, /
) -> _SameProgram:
    """Gives the program `(context, *args) -> (result, context)`."""

# ---- Runtimes. Where a runtime may be None, that stands for the process's own. ----

def runtime_new(settings: dict[str, Any], /) -> RuntimeHandle:
    """Makes a runtime. docs/runtime.md lists the settings."""

def runtime_stats(runtime: RuntimeHandle | None, /) -> dict[str, Any]:
    """Gives the counts that docs/runtime.md lists."""

def runtime_has_journal(runtime: RuntimeHandle | None, /) -> bool:
    """Tells whether a runtime has a journal."""

def runtime_is_offline(runtime: RuntimeHandle | None, /) -> bool:
    """Tells whether a runtime only replays its journal."""

def runtime_gather_calls(runtime: RuntimeHandle, /) -> None:
    """Has a new runtime's calls listed by `with_ended_calls`."""

def runtime_drain(runtime: RuntimeHandle, milliseconds: int, /) -> bool:
    """Waits for the replies on their way to the journal. It gives False if the time is up first."""

def runtime_close(runtime: RuntimeHandle, /) -> None:
    """Stores the replies received, and waits for no other."""

def tool_recall(
    runtime: RuntimeHandle | None, address: str, name: str, source: str, args: object, flags: int, /
) -> Any:
    """Gives a tool's result from the journal, or MISSING. It raises a failure that is stored."""

def tool_store(
    runtime: RuntimeHandle | None,
    address: str,
    name: str,
    source: str,
    args: object,
    result: object,
    /,
) -> None:
    """Puts a tool's result in the journal."""

def tool_replace(
    runtime: RuntimeHandle | None,
    address: str,
    name: str,
    source: str,
    args: object,
    result: object,
    /,
) -> None:
    """Stores a tool's result in place of those of earlier runs."""

def tool_replace_by_failure(
    runtime: RuntimeHandle | None,
    address: str,
    name: str,
    source: str,
    args: object,
    message: str,
    /,
) -> None:
    """Stores a tool's failure in place of the results of earlier runs."""

def tool_store_failure(
    runtime: RuntimeHandle | None,
    address: str,
    name: str,
    source: str,
    args: object,
    message: str,
    /,
) -> None:
    """Puts a tool's failure in the journal."""

# ---- Sessions, runs and requests ----

@final
class Request:
    """Something that a run asks of Python. A field that its kind does not have is None.

    A REQUEST_TICK has only `kind`. A REQUEST_DONE also has `run`, `failed` and `args`, and needs no
    reply. Nor does a REQUEST_EVENT, which has `args`. Every other request needs exactly one.
    """

    kind: int
    run: Reference  #: Equal to what start_run gave. It is void once the run is done.
    failed: bool  #: Whether `args` is the exception that the run has ended with.
    args: Any  #: The operands, the model request, or the result of the run.
    reference: Reference  #: Stands for the request in `reply` and the like, until the reply.
    prim: Reference
    rule: Any  #: For a REQUEST_HOST, the object that prim_set_rule was given.
    params: dict[str, Any]
    tags: Sequence[Any]  #: Those of its equation, and of the control flow around that.
    flags: int  #: The RUN_ flags that hold for it.
    overlaps: bool  #: Whether it may run beside other requests of its row.
    scope: Scope  #: The parent for the runs that are made on its behalf.

def session_new(runtime: RuntimeHandle | None, /) -> Session:
    """Makes an executor whose model requests go to the runtime."""

def session_close(session: Session, /) -> None:
    """Ends a session's runs and frees it. Replies that come later are dropped."""

def session_descriptor(session: Session, /) -> int:
    """Gives a file descriptor that is readable whenever session_wait would return at once."""

def session_wait(session: Session, milliseconds: int, /) -> None:
    """Waits until there may be a request, a signal comes or the time is up."""

def session_wake(session: Session, /) -> None:
    """Ends a wait. Any thread may call it, once session_descriptor has succeeded."""

def start_run(
    session: Session,
    ir: Handle,
    args: tuple[Any, ...],
    flags: int,
    memo: Memo | None,
    parent: Scope | None,
    /,
) -> Reference:
    """Starts a run. An exception inside one of `args` stands for a row that has failed."""

def cancel_run(session: Session, run: Reference, /) -> None:
    """Makes a run that is not done ask nothing more."""

def next_request(session: Session, /) -> Request | None:
    """Computes until there is a request. It gives None if none can come before a wait."""

def with_ended_calls(
    function: Callable[[Session], _Result], session: Session, /
) -> tuple[_Result, list[tuple[Reference, dict[str, Any], BaseException | None]]]:
    """Gives `function(session)`, and the run, record and error of each call that ended in it."""

def reply(session: Session, request: Reference, result: object, /) -> None:
    """Answers a request. A result that cannot be converted fails the request."""

def reply_error(session: Session, request: Reference, error: BaseException, /) -> None:
    """Fails a request."""

def request_order(request: Reference, /) -> _Bytes:
    """Gives bytes that sort requests by equation and then by row."""

def request_address(request: Reference, /) -> str:
    """Gives a text that names the request's place, and is the same in every run."""

def request_equation(request: Reference, /) -> _OwnedEquation:
    """Gives the equation that made the request."""

# ---- Jobs and studies ----

@type_check_only
class JobOptions(TypedDict):
    """The fields of an sn_job_options."""

    input: str | None
    encoding: str | None
    read: Callable[[], dict[str, Any] | None]
    rewind: Callable[[], None] | None
    count: int
    limit: int | None
    columns: dict[str, str] | None
    output: str | None
    raw_cells: bool
    #: It is given a row's index, the row, whether it failed, and its result or its exception.
    finished: Callable[[int, dict[str, Any], bool, Any], None] | None
    notice: Callable[[str], None]
    feedback: str | None
    dry_run: bool
    flags: int
    memo: Memo | None
    parent: Scope | None

@type_check_only
class StudyHooks(TypedDict):
    """The fields of an sn_study_hooks."""

    #: It is given a job, the runtime for host code, and words for a progress bar. It works until
    #: the job is over, and must not use the job afterwards.
    work: Callable[[Job, RuntimeHandle | None, str], None]
    notice: Callable[[str], None]
    step: Callable[[str], None]
    flags: int

def job_new(runtime: RuntimeHandle | None, ir: Handle, options: JobOptions, /) -> Job:
    """Makes a job, which is driven and closed as a session is."""

def check_files(paths: dict[str, str | None], /) -> None:
    """Raises what sn_check_files finds. The keys are the fields of sn_files."""

def has_stand_ins(ir: Handle, /) -> bool:
    """Tells whether a program has been cheapened."""

def job_cheapen(job: Job, settings: dict[str, Any], hooks: StudyHooks, /) -> None:
    """Does what sn_job_cheapen does. `job_is_over` raises its failure."""

def job_runtime(job: Job, /) -> RuntimeHandle | None:
    """Gives the runtime for the host code of a job's rows."""

def job_progress(job: Job, /) -> dict[str, Any]:
    """Gives the record that sn_job_progress describes."""

def job_is_over(job: Job, /) -> bool:
    """Tells whether the job has finished. It raises the failure that has stopped one."""

def evaluate(
    runtime: RuntimeHandle | None, ir: Handle, settings: dict[str, Any], hooks: StudyHooks, /
) -> dict[str, Any]:
    """Gives the fields of an Evaluation."""

def optimize(
    runtime: RuntimeHandle | None, ir: Handle, settings: dict[str, Any], hooks: StudyHooks, /
) -> dict[str, Any]:
    """Gives the fields of an Optimization."""

def cheapen(
    runtime: RuntimeHandle | None, ir: Handle, settings: dict[str, Any], hooks: StudyHooks, /
) -> dict[str, Any]:
    """Gives the fields of a Cheapening."""

def blame(
    runtime: RuntimeHandle | None, ir: Handle, settings: dict[str, Any], hooks: StudyHooks, /
) -> dict[str, Any]:
    """Gives the fields of a Blame."""

def score(
    settings: Mapping[str, Any], row: Mapping[str, Any], output: object, /
) -> tuple[float, str]:
    """Gives the score and the note of a built-in metric."""

def judge(model: str, criterion: str | None, /) -> _Program:
    """Gives a metric that asks a model."""

def report(journal: str, output: str | None, match: str | None, /) -> str:
    """Gives a page of HTML about a journal, and writes it to any `output`."""
