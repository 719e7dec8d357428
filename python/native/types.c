/* The functions of _core on types. A type is never freed, so a borrowed one will do as a result. */
#include "types.h"
#include "binding.h"

static sn_value *type_new(sn_value *tag, sn_value *detail) {
    return sn_type_new((sn_type_tag)sn_as_int(tag), detail);
}

/* Returns the type of a value or, if the value is feedback, the type that it is about. */
static sn_type *primal_type_of(sn_value *value) {
    sn_type *type = sn_type_of(value);
    if (sn_type_tag_of(type) == SN_TYPE_FEEDBACK)
        return sn_type_detail(type);
    return type;
}

PyObject *python_type_tag(PyObject *module, PyObject *object) {
    (void)module;
    sn_value *value = value_from_python(object, CONVERT_SIMPLIFIED);
    PyObject *tag = NULL;
    if (sn_failed(value))
        raise_failure(value);
    else
        tag = PyLong_FromLong(sn_type_tag_of(primal_type_of(value)));
    sn_release(value);
    return tag;
}

static sn_value *type_detail(sn_value *value) {
    sn_value *detail = sn_type_detail(primal_type_of(value));
    if (detail == NULL)
        return sn_none();
    return sn_retain(detail);
}

const binding type_bindings[] = {
    {BIND(type_new), .conversions = {[1] = CONVERT_EXACT /* detail */}},
    {BIND_AS("type_of", sn_type_of)},
    {BIND_AS("unify", sn_type_unify)},
    {BIND(type_detail)},
    {0},
};
