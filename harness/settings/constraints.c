#include "settings/constraints.h"

#include "settings/shape.h"

static bool matches(ConstraintChecker *checker, const char *pattern, const char *text)
{
    regex_t *regex = table_get(&checker->regex_by_pattern, pattern);
    if (!regex) {
        regex = NEW(regex_t);
        if (regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
            return false; /* keys_check() refuses such data */
        table_set(&checker->regex_by_pattern, pattern, regex);
        LIST_ADD(checker->regexes, regex);
    }
    return text && regexec(regex, text, 0, NULL, 0) == 0;
}

static bool is_unbalanced(const char *text)
{
    int open = 0;
    for (; text && *text; text++) {
        open += (*text == '(') - (*text == ')');
        text += *text == '\\' && text[1];
    }
    return open != 0;
}

static bool has_fields(const json_t *keys, const json_t *fields, const json_t *object)
{
    const char *name;
    const json_t *shape;
    json_object_foreach ((json_t *)fields, name, shape) {
        const json_t *value = json_object_get(object, name);
        if (!value || !shape_fits(keys, shape, value))
            return false;
    }
    return true;
}

static bool rejects(ConstraintChecker *checker, const json_t *test, const json_t *value)
{
    const char *match = json_text(test, "match"), *unless = json_text(test, "unless");
    const char *text = json_string_value(value);
    return platform_release_matches(checker->platform_release, test) &&
           (!match || matches(checker, match, text)) &&
           !(unless && matches(checker, unless, text)) &&
           (!json_flag(test, "unbalanced") || is_unbalanced(text)) &&
           has_fields(checker->keys, json_object_get(test, "with"), value) &&
           !json_object_get(value, json_text(test, "without"));
}

const char *constraints_violation(ConstraintChecker *checker, const json_t *record,
                                  const json_t *value)
{
    const json_t *min = json_object_get(record, "min"), *max = json_object_get(record, "max");
    const json_t *above = json_object_get(record, "above");
    const double size = json_is_number(value)
                            ? json_number_value(value)
                            : (double)(json_array_size(value) + json_string_length(value));
    if (min && size < json_number_value(min))
        return json_is_number(value) ? text_format("must be at least %s", json_show(min))
                                     : "must not be empty";
    if (above && size <= json_number_value(above))
        return text_format("must be more than %s", json_show(above));
    if (max && size > json_number_value(max))
        return text_format("must be at most %s", json_show(max));
    size_t index;
    const json_t *test;
    json_array_foreach (json_object_get(record, "reject"), index, test)
        if (rejects(checker, test, value))
            return json_text(test, "why");
    return NULL;
}

void constraints_close(ConstraintChecker *checker)
{
    EACH (regex, checker->regexes)
        regfree(regex);
}

enum { SEARCH_DEPTH = 5 };

static bool is_guard_event(const json_t *keys, const char *name)
{
    return json_object_get(json_object_get(json_object_get(keys, "_guards"), "events"), name);
}

static bool is_event(const json_t *keys, const char *name)
{
    return json_object_get(json_object_get(json_object_get(keys, "hooks"), "names"), name);
}

static bool is_filled(const json_t *value)
{
    return !json_is_null(value) && !(json_is_array(value) && json_array_size(value) == 0);
}

typedef struct {
    const char *name; /* "" for an item of a list */
    const json_t *value;
} InnerValue;
typedef LIST_OF(InnerValue) InnerValues;

static InnerValues values_inside(const json_t *value)
{
    InnerValues inside = {0};
    LIST_RESERVE(inside, json_array_size(value));
    size_t index;
    const char *name;
    const json_t *inner;
    json_array_foreach (value, index, inner)
        LIST_ADD(inside, (InnerValue){"", inner});
    json_object_foreach ((json_t *)value, name, inner)
        LIST_ADD(inside, (InnerValue){name, inner});
    return inside;
}

/* A matcher outside any event may have been meant for a guard event. */
static bool holds_guard(const json_t *keys, const char *name, const json_t *value, bool in_event,
                        int depth)
{
    if (is_guard_event(keys, name))
        return is_filled(value);
    in_event = in_event || is_event(keys, name);
    if (!in_event && json_array_size(json_object_get(value, "hooks")))
        return true;
    if (depth == SEARCH_DEPTH)
        return false;
    const InnerValues inside = values_inside(value);
    bool holds = false;
    EACH (inner, inside)
        holds = holds || holds_guard(keys, inner.name, inner.value, in_event, depth + 1);
    pool_release(inside.items);
    return holds;
}

static const char *misplaced_in_hooks(const json_t *keys, const json_t *hooks)
{
    size_t index;
    const char *name;
    const json_t *value;
    json_array_foreach (hooks, index, value)
        if (json_is_object(value))
            return "hooks";
    if (json_array_size(json_object_get(hooks, "hooks")))
        return "hooks";
    json_object_foreach ((json_t *)hooks, name, value)
        if (!(is_guard_event(keys, name) && json_is_array(value)) &&
            holds_guard(keys, name, value, json_is_array(value), 0))
            return text_format("hooks.%s", name);
    return NULL;
}

const char *guards_misplaced(const json_t *keys, const json_t *root)
{
    const json_t *value, *unsearched = json_at(keys, "_guards.unsearched");
    const char *name;
    json_object_foreach ((json_t *)root, name, value)
        if (!shape_fits(keys, unsearched, json_string(name)) &&
            holds_guard(keys, name, value, false, 0))
            return name;
    return misplaced_in_hooks(keys, json_object_get(root, "hooks"));
}

bool guards_concern(const json_t *keys, const char *name, const json_t *value)
{
    if (is_guard_event(keys, name) || text_equals(name, "hooks"))
        return true;
    const InnerValues inside = values_inside(value);
    EACH (inner, inside)
        if (guards_concern(keys, inner.name, inner.value))
            return true;
    return false;
}
