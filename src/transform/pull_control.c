/* pullback through control flow.
 *
 * Each sub-program's backward pass is built beside its forward pass. What the former closes over
 * are the residuals: they become more outputs of the one and more inputs of the other. So no
 * forward equation runs twice. */
#include "transform/tape.h"

/* One sub-program, with both of its builders still open. */
typedef struct {
    opened forward;
    values out;
    sn_builder *b;
    values given;            /* the backward inputs for feedback */
    values feedback;         /* its outputs */
    values residuals, taken; /* forward values, and the backward inputs that stand for them */
} part;

/* Whether a sub-program's backward pass gives feedback on this operand. Branches all give the
 * same; a loop's test and body give only what they take. */
static bool gives(const activity *a, const sn_eqn *eqn, size_t sub, size_t operand) {
    bool foreign = operand >= eqn->own_count &&
                   (operand < extras_start(eqn, sub) || operand >= extras_start(eqn, sub + 1));
    return !(foreign && is_repeated(eqn)) && operand_is_active(a, eqn, operand);
}

static part build_part(sn_builder *b, const tape *outer, const sn_eqn *eqn, size_t sub, values in) {
    part p = {open_sub(b, eqn, sub, in), .b = builder_child(b)};
    tape t = {subs_of(outer->a, eqn)[sub], outer->options};
    const code *c = t.a->c;
    p.out = pull_forward(p.forward.b, &t, p.forward.in);
    values given = zeros_for(b, p.out);
    for (size_t i = 0; i < given.count; i++) {
        size_t result = result_of_output(eqn, sub, i);
        bool heard = sub < body_index(eqn) ? !i : result_is_active(outer->a, eqn, result);
        if (heard)
            values_push(b->pool, &p.given,
                        given.items[i] = add_input(p.b, feedback_on(p.out.items[i])));
    }
    values all = pull_backward(p.b, &t, given), by_operand = zeros_for(b, in);
    for (size_t i = carry_count(eqn); eqn->prim->control >= CONTROL_SCAN && i < eqn->own_count; i++)
        values_set(by_operand, i, zero_for(values_get(p.forward.args, i)));
    for (size_t i = 0; i < c->input_count; i++)
        values_set(by_operand, operand_of_input(eqn, sub, i), values_get(all, i));
    for (size_t i = 0; i < by_operand.count; i++)
        if (gives(outer->a, eqn, sub, i))
            values_push(b->pool, &p.feedback, by_operand.items[i]);
    p.residuals = captures_to_inputs(p.b, p.forward.b, &p.taken);
    return p;
}

/* Every branch gives the residuals of all, with zeros for the others'. */
static void end_branch(sn_builder *b, part *parts, size_t count, size_t sub) {
    part *p = &parts[sub];
    for (size_t i = 0; i < count; i++) {
        values others = parts[i].residuals;
        p->out = values_concat(b->pool, p->out, i == sub ? others : zeros_for(b, others));
        for (size_t j = 0; j < others.count; j++)
            values_push(b->pool, &p->given,
                        i == sub ? values_get(p->taken, j)
                                 : add_input(p->b, sn_type_of(others.items[j])));
    }
}

/* A body's first residual tells the backward pass how many steps there were. A test's tells which
 * way it went. */
static void end_step(sn_builder *b, part *p, size_t carried, bool is_test) {
    p->out = values_concat(b->pool, p->out,
                           values_concat(b->pool,
                                         VALUES(is_test ? values_get(p->out, 0) : sn_bool(true)),
                                         p->residuals));
    values rows =
        values_concat(b->pool, values_concat(b->pool, VALUES(add_input(p->b, TYPE_BOOL)), p->taken),
                      values_slice(p->given, carried, p->given.count));
    p->given = values_concat(b->pool, values_slice(p->given, 0, carried), rows);
}

static size_t active_carries(const activity *a, const sn_eqn *eqn) {
    size_t count = 0;
    for (size_t i = 0; i < carry_count(eqn); i++)
        count += result_is_active(a, eqn, i);
    return count;
}

void save_control(sn_builder *b, const tape *t, const sn_eqn *eqn, step *s) {
    size_t count = sub_count(eqn);
    part *parts = pool_alloc(b->pool, count, sizeof *parts);
    if (!parts)
        return;
    for (size_t i = 0; i < count; i++)
        parts[i] = build_part(b, t, eqn, i, s->in);
    for (size_t i = 0; i < count; i++) {
        bool is_test = i < body_index(eqn);
        is_repeated(eqn) ? end_step(b, &parts[i], is_test ? 1 : active_carries(t->a, eqn), is_test)
                         : end_branch(b, parts, count, i);
    }
    values subs = {0};
    for (size_t i = 0; i < count; i++) {
        order_inputs(parts[i].b, parts[i].given);
        values_push(b->pool, &s->backward,
                    builder_end(parts[i].b, (signature){0}, parts[i].feedback));
        values_push(b->pool, &subs, builder_end(parts[i].forward.b, (signature){0}, parts[i].out));
    }
    sn_eqn like = *eqn; /* a custom function without the rule is its body */
    like.prim = is_host(eqn->prim) ? &call_prim : eqn->prim;
    values all =
        emit_control(b, &like, values_slice(s->in, 0, eqn->own_count), subs, carry_count(eqn));
    /* The body's results and residuals come first, and then those of a loop's test. */
    size_t results = verdict_count(eqn) + parts[body_index(eqn)].forward.c->output_count;
    size_t tested = verdict_count(eqn) + parts[body_index(eqn)].out.count,
           rest = tested + eqn->out_count - results;
    s->out = values_concat(b->pool, values_slice(all, 0, results), values_slice(all, tested, rest));
    s->saved = values_concat(b->pool, values_slice(all, results, tested),
                             values_slice(all, rest, all.count));
}

/* ---- Backward ---- */

static values inlined(sn_builder *b, sn_ir *ir, values args) {
    return build_failure(b) ? (values){0}
                            : walk(b, code_of(ir), values_concat(b->pool, args, extras_of(b, ir)),
                                   copy_equation, NULL);
}

static sn_value *emit_steer(derivation *d, sn_value *way, bool loop) {
    sn_value *params = builder_take(
        d->b, sn_build("{s:v, s:b}", "about", type_primal(sn_type_of(way)), "loop", loop));
    return emit1(d->b, &steer_prim, values_concat(d->b->pool, VALUES(way), d->given), params);
}

static values heard_feedback(derivation *d, const activity *a, size_t from, size_t to) {
    values heard = {0};
    for (size_t i = from; i < to; i++)
        if (result_is_active(a, d->eqn, i))
            values_push(d->b->pool, &heard, values_get(d->given, i));
    return heard;
}

/* A failed attempt, and a test that never ran, have no residuals and pass no feedback. */
static values pull_if(sn_builder *b, sn_value *ran, sn_ir *backward, values in) {
    sn_builder *nothing = builder_child(b);
    values zeros = {0};
    for (size_t i = 0; i < in.count; i++)
        add_input(nothing, sn_type_of(in.items[i]));
    for (size_t i = 0; !failed(backward) && i < code_of(backward)->output_count; i++)
        values_push(b->pool, &zeros,
                    zero_for(atom_type(code_of(backward), code_of(backward)->outputs[i])));
    sn_ir *first = builder_end(nothing, (signature){0}, zeros);
    return emit(b, &switch_prim, values_concat(b->pool, VALUES(ran), in),
                builder_take(b, sn_build("{s:(vv)}", "branches", first, backward)));
}

static void pull_branches(derivation *d, const activity *a, const step *s) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    values in = values_concat(b->pool, heard_feedback(d, a, verdict_count(eqn), eqn->out_count),
                              s->saved),
           feedback;
    if (eqn->prim->control == CONTROL_SWITCH) {
        feedback = emit_control(b, eqn, values_concat(b->pool, VALUES(values_get(d->in, 0)), in),
                                s->backward, 0);
        if (is_steered(a, eqn->in[0]))
            values_set(d->derived, 0, emit_steer(d, values_get(d->in, 0), false));
    } else {
        feedback = verdict_count(eqn)
                       ? pull_if(b, values_get(d->out, 0), values_get(s->backward, 0), in)
                       : inlined(b, values_get(s->backward, 0), in);
    }
    for (size_t i = 0, next = 0; i < d->derived.count; i++)
        if (d->wanted[i])
            d->derived.items[i] = values_get(feedback, next++);
}

/* The note on a loop's result goes to its last test, and from there to the state that it ended in.
 */
static void pull_test(derivation *d, const activity *a, sn_ir *backward, values saved) {
    sn_builder *b = d->b;
    const activity *test = subs_of(a, d->eqn)[0];
    if (!is_steered(test, test->c->outputs[0]))
        return;
    values last = {0};
    for (size_t i = 0; i < saved.count; i++)
        values_push(b->pool, &last, emit1(b, &last_row_prim, VALUES(saved.items[i]), NULL));
    values feedback =
        pull_if(b, emit1(b, &count_rows_prim, VALUES(values_get(saved, 0)), NULL), backward,
                values_concat(b->pool, VALUES(emit_steer(d, values_get(last, 0), true)), last));
    for (size_t i = 0, next = 0; i < d->derived.count; i++) {
        if (!gives(a, d->eqn, 0, i))
            continue;
        sn_value *each = values_get(feedback, next++);
        if (i >= d->eqn->own_count)
            d->derived.items[i] = each;
        else
            values_set(d->given, i,
                       emit_join(b, VALUES(values_get(d->given, i), each),
                                 sn_type_of(values_get(d->out, i)), d->options->distinct));
    }
}

static void pull_steps(derivation *d, const activity *a, const step *s) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    size_t body = body_index(eqn), carries = carry_count(eqn), carried = active_carries(a, eqn);
    sn_ir *backward = values_get(s->backward, body);
    values heard = heard_feedback(d, a, carries, code_of(sub_of(eqn, body))->output_count);
    size_t residuals = code_of(backward)->arg_count - carried - heard.count;
    if (body)
        pull_test(d, a, values_get(s->backward, 0),
                  values_slice(s->saved, residuals, s->saved.count));
    values in = values_concat(b->pool, heard_feedback(d, a, 0, carries),
                              values_concat(b->pool, values_slice(s->saved, 0, residuals), heard));
    bool is_map = eqn->prim->control == CONTROL_MAP, reverse = !is_map && !flag_of(eqn, "reverse");
    values feedback =
        is_map ? emit_control(b, eqn, in, s->backward, 0)
               : emit(b, &scan_prim, in,
                      builder_take(b, sn_build("{s:v, s:i, s:b}", "body", backward, "carries",
                                               (int64_t)carried, "reverse", reverse)));
    for (size_t i = 0, next = 0; i < d->derived.count; i++) {
        if (!gives(a, eqn, body, i))
            continue;
        sn_type *about = sn_type_of(values_get(d->in, i));
        sn_value *each = values_get(feedback, next++);
        d->derived.items[i] = i < eqn->own_count
                                  ? retyped(b, each, about)
                                  : emit_join_rows(b, each, about, reverse, d->options->distinct);
    }
}

void pull_control(derivation *d, const activity *a, const step *s) {
    is_repeated(d->eqn) ? pull_steps(d, a, s) : pull_branches(d, a, s);
}
