"""What is JAX's own in reinterpreting its functions. test_interpreters.py has what is shared."""

import math
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sennit as sn
import sennit.numpy as snp
from jax import lax
from jax.extend import source_info_util
from jax.extend.core import JaxprEqn, Primitive
from jax.interpreters import mlir
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from sennit import handlers
from sennit.interpreter import Dispatcher, HandlerResult, Interpreter, reinterpret

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
near = partial(pytest.approx, rel=1e-5)


def changing(change):
    """Makes a handler that applies `change(ctx, first operand)`, and keeps its equation."""

    def handler(interpreter, ctx, eqn, invals):
        return handlers.default_primitive_handler(interpreter, change(ctx, invals[0]), eqn, invals)

    return handler


counting = changing(lambda count, _: count + 1)
summing = changing(lambda total, x: total + x.sum())
listing = changing(lambda seen, x: [*seen, x])


def through(function, **table):
    return reinterpret(function, Interpreter(Dispatcher(table)))


def plain(tree):
    return jax.tree.map(lambda leaf: np.asarray(leaf).tolist(), tree)


def equations(function, *args):
    """The equations of a function, by the names of their primitives."""
    return {eqn.primitive.name: eqn for eqn in jax.make_jaxpr(function)(*args).eqns}


def sines(xs):
    return lax.scan(lambda total, x: (total + jnp.sin(x), 2 * x), 0.0, xs)


def count_to(limit):
    return lax.while_loop(lambda n: n < limit, lambda n: n + 1 + 0 * jnp.sin(n), 0.0)


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


# ---- Whose function it is ----


def test_jax_is_imported_only_on_need():
    code = """if True:
        import sys, sennit.numpy as snp
        from sennit.handlers import *
        from sennit.interpreter import *

        def count(interpreter, ctx, eqn, invals):
            return default_primitive_handler(interpreter, ctx + 1, eqn, invals)

        def imports_jax(x):
            import jax
            return jax.numpy.sin(x)

        interpreter = Interpreter(Dispatcher({"sin": count}))
        print(reinterpret(snp.sin, interpreter)(0, snp.ones(1))[1], "jax" in sys.modules)
        print(reinterpret(imports_jax, interpreter)(0, 1.0)[1])
    """
    assert python(code) == "1 False\n1"


def test_the_class_of_equations_can_be_imported():
    assert sn.interpreter.JaxprEqn is JaxprEqn


@pytest.mark.parametrize("argument", [2.0, np.array([2.0])], ids=["python", "numpy"])
@pytest.mark.parametrize(
    ("function", "array_class"),
    [
        (lambda x: jnp.sin(x * 2), jax.Array),
        (jax.jit(lambda x: jnp.sin(x * 2)), jax.Array),
        (lambda x: jnp.sin(np.square(x)), jax.Array),
        (lambda x: snp.sin(snp.asarray(x) * 2), sn.Array),
    ],
)
def test_a_function_shows_its_library_by_what_it_does(function, array_class, argument):
    for _ in range(2):  # JAX takes a shorter way through a call that it has seen before.
        out, count = through(function, sin=counting)(0, argument)
        assert isinstance(out, array_class)
        assert (float(np.sum(np.asarray(out))), count) == (near(math.sin(4)), 1)


def test_a_function_of_sennits_runs_once_beside_jax():
    calls = []
    through(lambda x: (calls.append(x), snp.sin(x)), sin=counting)(0, 1.0)
    assert calls == [1.0]


def test_python_values_among_arguments_and_results_stay_so():
    def function(x, times, *, label):
        return [jnp.sin(x) for _ in range(times)], label, None, jnp.array(1)

    (outs, label, nothing, one), count = through(function, sin=counting)(0, 1.0, 2, label="a")
    assert (len(outs), label, nothing, count) == (2, "a", None, 2)
    assert isinstance(one, jax.Array)


@pytest.mark.parametrize("argument", [1.0, jnp.array(1.0)], ids=["python", "jax"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: snp.sin(float(jnp.sin(x))),
        lambda x: (snp.sin(math.sin(1)), jnp.sin(x))[0],
    ],
)
def test_a_function_that_mixes_the_libraries_gets_a_warning(function, argument):
    with pytest.warns(UserWarning, match="mixes sennit with JAX, and no handler sees .* sin"):
        out, count = through(function, sin=counting)(0, argument)
    assert (float(out), count) == (near(math.sin(math.sin(1))), 1)


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (lambda x: jnp.sin(snp.cos(x)), snp.ones(2)),
        (lambda x: snp.sin(jnp.cos(x)), jnp.ones(2)),
        (lambda x: sn.concat("a", jnp.cos(x)), jnp.ones(2)),
    ],
)
def test_one_librarys_traced_value_is_refused_by_the_other(function, argument):
    with pytest.raises(TypeError, match="mixes sennit with JAX"):
        through(function, sin=counting)(0, argument)


def test_a_mistake_in_a_function_is_jaxs_own_error():
    for argument in (jnp.ones(2), np.ones(2)):
        with pytest.raises(jax.errors.TracerBoolConversionError):
            through(lambda x: x if jnp.sin(x).sum() > 0 else -x)(0, argument)
        with pytest.raises(TypeError, match="incompatible shapes"):
            through(lambda x: jnp.sin(x) + jnp.ones(3))(0, argument)


def test_a_context_may_be_registered_with_sennit_alone():
    @sn.tree_util.register_dataclass
    @dataclass(frozen=True)
    class Tally:
        count: int = 0

    count = changing(lambda ctx, _: replace(ctx, count=ctx.count + 1))
    assert through(sines, sin=count)(Tally(), jnp.ones(3))[1] == Tally(3)


def test_a_context_that_is_no_tree_cannot_be_carried():
    @dataclass(frozen=True)
    class Tally:
        count: int = 0

    count = changing(lambda ctx, _: replace(ctx, count=ctx.count + 1))
    assert through(jax.jit(jnp.sin), sin=count)(Tally(), jnp.ones(3))[1] == Tally(1)
    with pytest.raises(TypeError, match="context is no array.*register"):
        through(sines, sin=count)(Tally(), jnp.ones(3))
    with pytest.raises(TypeError, match="the Tally holds traced values; register it"):
        through(jax.jit(jnp.sin), sin=count)(Tally(jnp.int32(0)), jnp.ones(3))


# ---- Transforms of the result ----


def test_the_result_works_under_jit_vmap_and_grad():
    def function(scale, xs):
        inner = jax.jit(lambda x: lax.cond(x > 1, lambda: jnp.sin(scale * x), lambda: x))
        return lax.scan(lambda total, x: (total + jax.checkpoint(inner)(x), None), 0.0, xs)[0]

    run, xs = partial(through(function, sin=summing), 0.0), jnp.array([1.0, 2.0, 3.0])
    assert plain(jax.jit(run)(2.0, xs)) == near((1 + math.sin(4) + math.sin(6), 10))
    assert plain(jax.vmap(run, (0, None))(xs, xs)[1]) == [5, 10, 15]
    slope, _ = jax.grad(run, has_aux=True)(2.0, xs)
    assert slope == near(float(jax.grad(function)(2.0, xs)))
    assert jax.grad(lambda scale: run(scale, xs)[1])(2.0) == 5


def test_jit_finds_a_named_argument_after_the_context():
    run = through(lambda ctx, times: [jnp.sin(ctx) for _ in range(times)], sin=counting)
    assert jax.jit(run, static_argnames="times")(0, 1.0, 3)[1] == 3


def test_a_function_may_close_over_traced_values():
    def outer(scale):
        scaled = changing(lambda total, x: total + scale * x)
        (out, _), total = through(lambda: jax.jit(sines)(scale * jnp.ones(2)), sin=scaled)(0.0)
        return out + total

    assert jax.jit(jax.grad(outer))(3.0) == near(2 * math.cos(3) + 12)


def test_a_transformed_function_can_be_reinterpreted():
    slope = jax.grad(lambda xs: jax.checkpoint(sines)(xs)[0])
    out, count = through(slope, cos=counting)(0, jnp.zeros(3))
    assert (plain(out), count) == ([1, 1, 1], 3)
    (_, inner), outer = through(through(sines, sin=counting), sin=counting)(10, 0, jnp.zeros(3))
    assert (inner, outer) == (3, 13)


def test_a_batched_loop_stops_each_row_by_itself():
    limits = jnp.array([[2.0, 0.0], [4.0, 1.0]])
    out, count = through(jax.vmap(jax.vmap(count_to)), sin=counting)(0, limits)
    assert (plain(out), count) == (plain(limits), 4)
    out, counts = jax.vmap(partial(through(count_to, sin=counting), 0))(limits[1])
    assert plain((out, counts)) == ([4, 1], [4, 1])


# ---- What the new program keeps ----


def test_a_jit_keeps_its_name_shardings_and_donation():
    mesh = jax.make_mesh((4,), ("i",), axis_types=(AxisType.Auto,))
    split = NamedSharding(mesh, P("i"))

    @partial(jax.jit, in_shardings=split, out_shardings=split, donate_argnums=0)
    def layer(x):
        return jnp.sin(x)

    run = through(layer, sin=summing)
    params = equations(run, 0.0, jnp.ones(4))["jit"].params
    assert (params["name"], params["donated_invars"]) == ("layer", (False, True))
    assert (params["in_shardings"][1], params["out_shardings"][0]) == (split, split)

    x = jax.device_put(jnp.ones(4), split)
    out, total = run(jnp.float32(1), x)
    assert (out.sharding, total, x.is_deleted()) == (split, 5, True)


def test_an_operand_that_the_context_holds_is_not_donated():
    def hold(interpreter, seen, eqn, invals):
        return handlers.default_jit_handler(interpreter, [*seen, invals[0]], eqn, invals)

    _, seen = through(jax.jit(lambda x: x + 1, donate_argnums=0), jit=hold)([], jnp.ones(2))
    assert plain(seen) == [[1, 1]]


@pytest.mark.parametrize("key", ["checkpoint", "remat2"])
def test_a_checkpoint_keeps_its_policy(key):
    def entering(interpreter, count, eqn, invals):
        return handlers.default_checkpoint_handler(interpreter, count + 10, eqn, invals)

    policy = jax.checkpoint_policies.dots_saveable
    layer = jax.checkpoint(lambda x: jnp.sin(x), policy=policy, prevent_cse=False)
    run = through(layer, sin=counting, **{key: entering})
    params = equations(run, 0, 1.0)["remat2"].params
    assert (params["policy"], params["prevent_cse"]) == (policy, False)
    assert plain(run(jnp.int32(0), 1.0)) == near((math.sin(1), 11))


def test_a_branch_for_another_platform_is_not_compiled():
    nowhere = Primitive("has_no_lowering")
    nowhere.def_abstract_eval(lambda x: x)

    def function(x):
        return lax.platform_dependent(x, tpu=nowhere.bind, default=jnp.sin)

    assert jax.jit(through(function, sin=counting))(0, 1.0)[1] == 1


def test_lines_and_names_are_kept():
    def function(x):
        with jax.named_scope("outer"):
            return lax.scan(lambda y, _: (jax.named_scope("inner")(jnp.sin)(y), None), x, length=2)

    def places(traced):
        scan = equations(traced, 1.0)["scan"]
        (sine,) = [eqn for eqn in scan.params["jaxpr"].eqns if eqn.primitive is lax.sin_p]
        sources = (scan.source_info, sine.source_info)
        return [(str(each.name_stack), source_info_util.summarize(each)) for each in sources]

    assert places(partial(through(function, sin=counting), 0)) == places(function)


def test_effects_happen_once_and_in_order():
    events = []

    def note(value):
        jax.debug.callback(lambda x: events.append(int(x)), value, ordered=True)

    def body(n):
        note(n)
        lax.cond(n > 0, lambda: jax.jit(jnp.sin)(n), lambda: n)
        return n + 1

    noting = changing(lambda count, x: (note(x + 10), count + 1)[1])
    run = through(lambda: lax.while_loop(lambda n: n < 3, body, 0.0), sin=noting)
    assert jax.jit(run)(0)[1] == 2
    jax.effects_barrier()
    assert events == [0, 1, 11, 2, 12]


def test_random_keys_go_through_loops_and_contexts():
    def draws(key):
        def step(key, _):
            key, used = jax.random.split(key)
            return key, jax.random.normal(used)

        return lax.scan(step, key, length=3)[1]

    key = jax.random.key(0)
    out, (last_key,) = through(draws, random_bits=listing)([], key)
    assert plain(out) == plain(draws(key))
    assert jax.random.normal(last_key) == out[-1]


def test_a_handler_outside_control_flow_sees_concrete_values():
    assert through(jnp.sin, sin=changing(lambda _, x: float(x)))(None, jnp.array(2.0))[1] == 2


# ---- The types of leaves ----


@pytest.mark.parametrize("start", [0, 0.0, np.float32(0), jnp.zeros(())])
def test_a_number_takes_the_dtype_of_what_is_added_to_it(start):
    _, total = through(sines, sin=summing)(start, jnp.array([0.5, 0.25]))
    assert (total.dtype, total) == (jnp.float32, 0.75)


def test_a_sum_that_starts_as_a_number_is_not_rounded_at_each_step():
    def halves_and_singles(xs):
        return lax.map(lambda x: (jnp.sin(x.astype(jnp.bfloat16)), jnp.sin(x)), xs)

    assert through(halves_and_singles, sin=summing)(0.0, jnp.ones(300))[1] == 600


def test_weak_types_are_kept():
    def function(x):
        return lax.fori_loop(0, 2, lambda _, y: jnp.sin(y), 1.0) * x

    x = jnp.ones(2, jnp.float16)
    out, count = through(function, sin=counting)(0, x)
    assert (out.dtype, count.weak_type) == (function(x).dtype, True)


def test_branches_agree_on_the_dtype_of_a_number():
    run = through(lambda x: lax.cond(x > 0, jnp.sin, jnp.cos, x), sin=summing)
    assert plain([run(0, jnp.array(x))[1] for x in (0.5, -0.5)]) == [0.5, 0]


@pytest.mark.parametrize("wrong", [np.ones(7, np.float32), np.ones(2, np.float16), 1.0, "text"])
def test_a_handlers_result_must_have_the_equations_type(wrong):
    run = through(lambda x: jnp.sin(x), sin=lambda _, ctx, *__: HandlerResult(ctx, [wrong]))
    with pytest.raises(TypeError, match=r"sin must give float32\[2\], not .*test_jax.py") as raised:
        run(None, jnp.ones(2))
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
@pytest.mark.parametrize("number", [1, 1.0])
def test_a_python_number_from_a_handler_takes_the_equations_dtype(number, dtype):
    run = through(lambda x: jnp.sin(x), sin=lambda _, ctx, *__: HandlerResult(ctx, [number]))
    result, _ = run(None, jnp.zeros((), dtype))
    assert (result.dtype, result) == (dtype, 1)


def test_a_handler_may_not_give_a_float_for_an_int():
    run = through(jnp.argmax, argmax=lambda _, ctx, *__: HandlerResult(ctx, [1.5]))
    with pytest.raises(TypeError, match=r"argmax must give int32\[\], not .*float32"):
        run(None, jnp.ones(2))


def test_a_leaf_may_not_change_its_own_dtype():
    with pytest.raises(TypeError, match=r"carry .*context\['n'\] is both int32.* and float32"):
        through(sines, sin=changing(lambda _, x: {"n": x}))({"n": jnp.int32(0)}, jnp.ones(2))


# ---- What is not entered ----


def test_custom_derivatives_keep_their_rules():
    flipped = jax.custom_vjp(lambda x: x)
    flipped.defvjp(lambda x: (x, None), lambda _, slope: (-slope,))
    table = {"sin": counting, "jit": handlers.default_jit_handler}
    run = through(lambda x: jax.nn.relu(x) + 3 * flipped(jnp.sin(x)), **table)
    assert jax.grad(partial(run, 0), has_aux=True)(0.0) == (-3, 1)


def sine_in_custom_vjp(x):
    sine = jax.custom_vjp(jnp.sin)
    sine.defvjp(lambda y: (y, None), lambda _, slope: (slope,))
    return sine(x)


def sine_in_users_primitive(x):
    holder = Primitive("holder")
    holder.def_abstract_eval(lambda y, **_: y)
    holder.def_impl(lambda y, **_: y)
    mlir.register_lowering(holder, lambda _, y, **__: [y])
    return holder.bind(x, programs=(jax.make_jaxpr(jnp.sin)(x),))


@pytest.mark.parametrize(
    "function",
    [
        sine_in_custom_vjp,
        sine_in_users_primitive,
        lambda x: lax.custom_linear_solve(lambda y: y, x, lambda _, y: jnp.sin(y)),
        lambda x: lax.reduce(x, 0.0, lambda a, b: a + lax.sin(b), (0,)),
        lambda x: x.at[0].apply(jnp.sin),
    ],
)
def test_a_sub_program_that_cannot_be_entered_gets_a_warning(function):
    with pytest.warns(UserWarning, match="cannot be entered, so no handler sees the sin") as caught:
        out, count = through(jax.jit(function), sin=counting)(0, jnp.ones(2))
    assert [warning.filename for warning in caught] == [__file__]
    assert (plain(out), count) == (plain(function(jnp.ones(2))), 0)


def test_a_handler_for_a_custom_derivative_keeps_it_or_opens_it():
    def opening(interpreter, ctx, eqn, invals):
        outvals, ctx = interpreter(eqn.params["call_jaxpr"], ctx, *invals)
        return HandlerResult(ctx, outvals)

    for handler, expected in ((handlers.default_primitive_handler, (0, 0)), (opening, (0.5, 1))):
        run = through(jax.nn.relu, max=counting, custom_jvp_call=handler)
        assert jax.grad(partial(run, 0), has_aux=True)(0.0) == expected


def test_the_sum_in_a_scatter_is_no_hidden_equation():
    assert through(lambda x: x.at[0].add(1), add=counting)(0, jnp.ones(2))[1] == 0


def test_a_users_primitive_may_be_keyed_by_its_name():
    double, unused = Primitive("double"), Primitive("unused")
    double.def_abstract_eval(lambda x: x)
    double.def_impl(lambda x: 2 * x)
    run = through(double.bind, double=counting, **{unused.name: counting})
    assert plain(run(0, jnp.ones(2))) == ([2, 2], 1)


# ---- Shards ----


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"])
def mesh(request):
    mesh = jax.make_mesh((2, 2), ("i", "j"), axis_types=(request.param,) * 2)
    with jax.set_mesh(mesh):
        yield mesh


def sharded(function, **options):
    return jax.shard_map(function, in_specs=P(("i", "j")), out_specs=P(("i", "j")), **options)


def eight_numbers():
    return jax.device_put(np.arange(8, dtype=np.float32), P(("i", "j")))


def test_a_leaf_that_differs_between_shards_has_a_row_for_each(mesh):
    def note(ctx, x):
        overall = lax.psum(x.sum(), ("i", "j"))
        return [ctx[0] + 1, ctx[1] + overall, *ctx[2:], x.sum()]

    def function(x):
        return sharded(jnp.sin)(sharded(lambda y: y + 0 * jnp.sin(y))(x))

    run = through(function, sin=changing(note), shard_map=handlers.default_shard_map_handler)
    out, ctx = jax.jit(run)([0, 100.0], eight_numbers())
    assert plain(out) == near([math.sin(x) for x in range(8)])
    assert plain(ctx) == [2, 156, [1, 5, 9, 13], [1, 5, 9, 13]]


def test_shards_may_hold_loops_and_branches_and_be_differentiated(mesh):
    def on_shard(xs):
        return lax.map(lambda x: lax.cond(x > 0, jnp.sin, lambda y: y, x), xs)

    run = through(sharded(on_shard), sin=summing)
    assert plain(jax.jit(run)(0.0, eight_numbers())[1]) == [1, 5, 9, 13]
    slope = jax.jit(jax.grad(lambda x: run(0.0, x)[1].sum()))(eight_numbers())
    assert plain(slope) == [0, 1, 1, 1, 1, 1, 1, 1]


def test_an_initializer_in_a_shard_may_use_zeros_like(mesh):
    scan = partial(
        handlers.default_scan_handler,
        initializer=lambda _, sentinel: jax.tree.map(jnp.zeros_like, sentinel),
        updater=partial(jax.tree.map, jnp.add),
    )
    run = through(sharded(partial(lax.map, jnp.sin)), sin=listing, scan=scan)
    assert plain(jax.jit(run)([], eight_numbers())[1]) == [[1, 5, 9, 13]]


def test_a_leaf_may_become_split_in_a_loop_or_a_branch(mesh):
    def function(x):
        x = lax.cond(x.sum() > 0, jnp.sin, jnp.cos, 0 * x + 1)
        return lax.fori_loop(0, 2, lambda _, y: 0 * jnp.sin(y) + 1, 0 * x + 1)

    run = jax.jit(through(function, sin=changing(jnp.add)))
    assert plain(run(jnp.zeros(8), eight_numbers())[1]) == [3] * 8


def test_a_counter_goes_through_shards_in_a_loop(mesh):
    run = through(lambda x: lax.fori_loop(0, 3, lambda _, y: sharded(jnp.sin)(y), x), sin=counting)
    assert run(0, eight_numbers())[1] == 3


def test_without_jaxs_check_a_leaf_has_rows_if_it_comes_from_a_shard(mesh):
    def note(ctx, x):
        return [ctx[0] + 1, ctx[1] + x, lax.axis_index("j")]

    run = through(sharded(partial(lax.map, jnp.sin), check_vma=False), sin=changing(note))
    assert plain(jax.jit(run)([0, 0.0], eight_numbers())[1]) == [2, [1, 5, 9, 13], [0, 1, 0, 1]]


@pytest.mark.parametrize("check_vma", [True, False])
def test_the_shards_contexts_may_be_reduced(mesh, check_vma):
    add_up = partial(
        handlers.default_shard_map_handler, reduce_ctx=lambda x: lax.psum(x, ("i", "j"))
    )
    run = through(sharded(jnp.sin, check_vma=check_vma), sin=summing, shard_map=add_up)
    assert plain(jax.jit(run)(0.0, eight_numbers())[1]) == 28


def test_a_context_may_be_split_and_joined_by_specs(mesh):
    def specs(ctx):
        return {"count": P(), "rows": P(("i", "j"))}

    by_specs = partial(
        handlers.default_shard_map_handler, declare_ctx_in_specs=specs, declare_ctx_out_specs=specs
    )
    note = changing(lambda ctx, x: {"count": ctx["count"] + 1, "rows": [ctx["rows"][0] + x, x]})
    run = jax.jit(through(sharded(jnp.sin), sin=note, shard_map=by_specs))
    _, ctx = run({"count": 0, "rows": [np.arange(8.0)]}, eight_numbers())
    assert plain(ctx) == {"count": 1, "rows": [list(range(0, 16, 2)), list(range(8))]}
    with pytest.raises(ValueError, match=r"no PartitionSpec for context\['more'\]"):
        run({"count": 0, "rows": [np.arange(8.0)], "more": np.ones(1)}, eight_numbers())
