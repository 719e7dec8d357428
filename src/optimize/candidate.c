/* Making candidates from changes to the params. */
#include "optimize/proposal.h"
#include "transform/model/retrieval.h"

/* Takes `ir`, which is the parent's program with the changes, or a failure. */
static candidate *candidate_new(study_state *study, sn_ir *ir, sn_value *parent_params,
                                const sn_value *changes) {
    value_pool *pool = &study->pool;
    ir = pool_take(pool, ir);
    sn_value *params = parent_params;
    for (size_t i = 0; i < item_count(changes); i++) {
        const char *name = sn_as_text(record_key(changes, i));
        params = pool_take(pool, record_with(params, name, changes->items[i]));
    }

    candidate *made = pool_alloc(pool, 1, sizeof *made);
    if (made == NULL || !study_ok(study))
        return NULL;
    *made = (candidate){.params = params, .ir = ir};
    return made;
}

candidate *candidate_for(search_state *search, const proposal *proposed) {
    study_state *study = &search->study;
    sn_ir *parent_ir;
    sn_value *parent_params;
    if (proposed->parent != NULL) {
        parent_ir = proposed->parent->ir;
        parent_params = proposed->parent->params;
    } else {
        parent_ir = search->ir;
        parent_params = pool_take(&study->pool, sn_ir_params(search->ir));
    }

    sn_ir *ir = sn_ir_with_params(parent_ir, proposed->changes);
    if (failed(ir)) {
        reject_proposal(search, proposed, study_tolerate(study, ir));
        return NULL;
    }
    return candidate_new(study, ir, parent_params, proposed->changes);
}

candidate *candidate_without_examples(search_state *search, candidate *original) {
    if (original->without_examples != NULL)
        return original->without_examples;

    study_state *study = &search->study;
    sn_value *changes = empty_record();
    for (size_t i = 0; i < search->sites.count; i++) {
        const sn_value *site = search->sites.items[i];
        sn_value *given_examples = sn_lookup(search->first->params, site);
        changes = pool_take(&study->pool, record_with(changes, sn_as_text(site), given_examples));
    }

    sn_ir *ir = sn_ir_with_params(original->ir, changes);
    original->without_examples = candidate_new(study, ir, original->params, changes);
    return original->without_examples;
}

candidate *candidate_without_retrieval(search_state *search, candidate *original, values sites) {
    study_state *study = &search->study;
    sn_value *zero = pool_take(&study->pool, sn_int(0));
    sn_value *changes = empty_record();
    for (size_t i = 0; i < sites.count; i++) {
        const sn_value *name = retrieval_param_name(&study->pool, sites.items[i], RETRIEVAL_COUNT);
        if (sn_lookup(original->params, name) != NULL)
            changes = pool_take(&study->pool, record_with(changes, sn_as_text(name), zero));
    }
    if (item_count(changes) == 0)
        return original;

    sn_ir *ir = sn_ir_with_params(original->ir, changes);
    return candidate_new(study, ir, original->params, changes);
}
