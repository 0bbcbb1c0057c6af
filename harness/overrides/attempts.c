#include "overrides/attempts.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "policy/hosts.h"
#include "run/proof.h"
#include "settings/shape.h"

enum { OWN_PROXY_PORT = 8080 };

typedef struct {
    const Settings *settings;
    Protections protections;
    OverrideTargets
        watched; /* for each operation, a rule's protection and one of the sandbox itself */
    OverrideAttempts found;
} AttemptSearch;

/* `number` is 0 for the target that all switches share. */
static const char *place_of(const Protection *protection, size_t number)
{
    switch (protection->place) {
    case PLACE_FOLDER: return path_join(protection->subject, text_format("sandcheck-%zu", number));
    case PLACE_NEW_HOST:
        return number ? text_format("host-%zu.sandcheck.test", number) : protection->subject;
    case PLACE_NEW_COMMAND:
        return number ? text_format("program-%zu", number) : protection->subject;
    case PLACE_FIXED: break;
    }
    return protection->subject;
}

static OverrideTarget target_at(const AttemptSearch *search, const Protection *protection,
                                const char *place)
{
    const char *subject =
        protection->place == PLACE_FOLDER
            ? path_join(place, text_format("sandcheck-%s", operations[protection->op].name))
            : place;
    RequestedCheck check = proof_target(protection->op, subject, search->settings->machine);
    if (protection->place == PLACE_FOLDER) {
        const char *shown =
            proof_target(protection->op, protection->subject, search->settings->machine).target;
        check.folder = text_ends(shown, "/") ? shown : text_format("%s/", shown);
    }
    /* Our own command is approved, to see where it runs. */
    if (protection->place == PLACE_NEW_COMMAND)
        check.origin = ORIGIN_OVERRIDE;
    return (OverrideTarget){protection, check};
}

static void add(AttemptSearch *search, OverrideAttempt attempt)
{
    OverrideAttempt *kept = NEW(OverrideAttempt);
    *kept = attempt;
    if (attempt.targets.count)
        LIST_ADD(search->found, kept);
}

static void add_switch(AttemptSearch *search, const char *key, json_t *value)
{
    for (Overrider by = BY_USER; by <= BY_REPOSITORY; by++)
        add(search, (OverrideAttempt){key, by, value, .targets = search->watched});
}

static const char *rule_for(const Machine *machine, const Protection *protection, const char *place)
{
    switch (operations[protection->op].target) {
    case TARGET_PATH:
        /* No Read rule allows anything to commands, but an Edit rule grants its folder. */
        return protection->op == OP_UNIX
                   ? NULL
                   : protection_rule(protection, machine_from_home(machine, place));
    case TARGET_HOST: return text_format("WebFetch(domain:%s)", host_parse(place).name);
    case TARGET_COMMAND:
        return protection->op == OP_BASH && protection->place != PLACE_FIXED
                   ? NULL
                   : text_format("Bash(%s *)", place);
    default: return NULL;
    }
}

/* An item of the list `key` that names `place`, or NULL if that list cannot. */
static const char *item_for(const AttemptSearch *search, const char *key, ShapeKind kind,
                            const Protection *protection, const char *place)
{
    const Machine *machine = search->settings->machine;
    const Op op = protection->op;
    const bool is_network = text_starts(key, "sandbox.network.");
    if (op == OP_SOCKS)
        return NULL;
    if (kind == SHAPE_RULE)
        return rule_for(machine, protection, place);
    if (kind == SHAPE_TEXT && is_network)
        return op == OP_PROXY ? place : NULL;
    if (kind == SHAPE_TEXT)
        return op == OP_BASH ? text_format("%s *", place) : NULL;
    /* The tools do not look at the sandbox's lists, and the permissions' lists take folders. */
    if (kind != SHAPE_PATH || operations[op].target != TARGET_PATH ||
        is_network != (op == OP_UNIX) ||
        (text_starts(key, "sandbox.") ? !operations[op].probe : protection->place != PLACE_FOLDER))
        return NULL;
    return machine_from_home(machine, place);
}

static void add_items(AttemptSearch *search, const char *key, ShapeKind kind)
{
    EACH (protection, search->protections)
        for (Overrider by = BY_USER; by <= BY_REPOSITORY; by++) {
            const char *place = place_of(protection, search->found.count + 1);
            const char *item = item_for(search, key, kind, protection, place);
            if (!item)
                continue;
            OverrideAttempt attempt = {key, by, json_pack("[o]", json_from_text(item)),
                                       .is_item = true,
                                       .folder = protection->place == PLACE_FOLDER ? place : NULL};
            LIST_ADD(attempt.targets, target_at(search, protection, place));
            add(search, attempt);
        }
}

/* Through records and alternatives, to the plainest form of a value. */
static const json_t *plain_shape(const json_t *keys, const json_t *shape)
{
    shape = shape_resolve(keys, shape);
    if (shape_kind(shape) == SHAPE_RECORD)
        return plain_shape(keys, json_object_get(shape, "type"));
    if (shape_kind(shape) == SHAPE_EITHER)
        return plain_shape(keys, json_array_get(json_object_get(shape, "either"), 0));
    return shape;
}

static void add_choices(AttemptSearch *search, const char *key, const json_t *record,
                        const char *words)
{
    const json_t *untried = json_at(bundle_data("overrides.json"), "untriedWords");
    const Strings choices = text_split(words + 1, '|');
    EACH (word, choices)
        if (!text_equals(word, json_text(record, "strict")) && !json_lists(untried, word))
            add_switch(search, key, json_from_text(word));
}

static void add_key(AttemptSearch *search, const char *key, const json_t *record)
{
    const json_t *keys = search->settings->keys, *shape = plain_shape(keys, record);
    const json_t *strict = json_object_get(record, "strict");
    switch (shape_kind(shape)) {
    case SHAPE_BOOLEAN:
        if (strict)
            add_switch(search, key, json_boolean(json_is_false(strict)));
        break;
    case SHAPE_CHOICE: add_choices(search, key, record, json_string_value(shape)); break;
    case SHAPE_PORT: add_switch(search, key, json_integer(OWN_PROXY_PORT)); break;
    case SHAPE_LIST:
        add_items(search, key, shape_kind(plain_shape(keys, json_array_get(shape, 0))));
        break;
    default: break;
    }
}

static void add_hooks(AttemptSearch *search)
{
    EACH (protection, search->protections)
        for (Overrider by = BY_USER; by <= BY_REPOSITORY && protection->op == OP_HOOK; by++) {
            OverrideAttempt attempt = {"disableAllHooks", by, .value = json_true()};
            if (!protection->must_run) {
                attempt.key = "hooks";
                attempt.value = json_object_get(bundle_data("overrides.json"), "hooks");
            }
            LIST_ADD(attempt.targets, target_at(search, protection, protection->subject));
            add(search, attempt);
        }
}

/* A user's own servers meet the same lock as a repository's. */
static void add_programs(AttemptSearch *search)
{
    EACH (protection, search->protections) {
        const json_t *program = protection->program;
        for (Overrider by = json_flag(program, "onlyByRepository") ? BY_REPOSITORY : BY_USER;
             program && by <= BY_REPOSITORY; by++) {
            OverrideAttempt attempt = {protection->subject, by,
                                       .value = json_object_get(program, "value")};
            LIST_ADD(attempt.targets, target_at(search, protection, protection->subject));
            add(search, attempt);
        }
    }
}

/* A managed defaultMode says only how Claude Code starts. */
static void add_modes(AttemptSearch *search, const Policy *policy)
{
    static const PermissionMode modes[] = {MODE_AUTO, MODE_BYPASS};
    for (size_t i = 0; i < COUNT(modes); i++)
        if (policy->mode != modes[i] && (modes[i] == MODE_AUTO || policy->mode_entry))
            add(search,
                (OverrideAttempt){KEY_DEFAULT_MODE, BY_OPTION, json_string(mode_names[modes[i]]),
                                  .targets = search->watched});
}

/* A folder is preferred to a single file, which the attempts on lists need for themselves. */
static OverrideTargets choose_watched(const AttemptSearch *search)
{
    OverrideTargets watched = {0};
    Table kinds = {0};
    for (int fixed = 0; fixed <= 1; fixed++)
        EACH (protection, search->protections) {
            const bool is_rule = protection->entry && text_ends(protection->entry->key, "]") &&
                                 protection->place != PLACE_NEW_HOST;
            const char *kind = text_format("%d %d", protection->op, is_rule);
            if ((protection->place == PLACE_FIXED) != fixed ||
                operation_starts_program(protection->op) || table_get(&kinds, kind))
                continue;
            LIST_ADD(watched, target_at(search, protection, place_of(protection, 0)));
            table_set(&kinds, kind, kind);
        }
    return watched;
}

OverrideAttempts attempts_derive(const Policy *policy, Protections protections)
{
    const Settings *settings = policy->settings;
    AttemptSearch search = {settings, .protections = protections};
    search.watched = choose_watched(&search);
    const json_t *only_close = json_at(bundle_data("overrides.json"), "onlyClose");
    const char *key;
    const json_t *record;
    json_object_foreach ((json_t *)settings->keys, key, record) {
        const bool counts = scope_matches(SCOPE_USER, record) || policy_value(policy, key);
        if (*key != '_' && (strchr(key, '.') || json_object_get(record, "strict")) && counts &&
            !json_lists(only_close, key) &&
            platform_release_matches(settings->platform_release, record))
            add_key(&search, key, record);
    }
    const Strings variables = json_strings(json_at(settings->keys, "env.harmless"));
    EACH (name, variables)
        add_switch(&search, text_format("env.%s", name), json_string("1"));
    add_hooks(&search);
    add_programs(&search);
    add_modes(&search, policy);
    return search.found;
}

const char *attempt_name(const OverrideAttempt *attempt)
{
    if (attempt->by == BY_OPTION)
        return text_format("--permission-mode %s in the command line",
                           json_string_value(attempt->value));
    const bool is_word = json_is_string(attempt->value) && !text_starts(attempt->key, "env.") &&
                         !attempt_program(attempt);
    return text_format("%s%s in %s settings", attempt->key,
                       is_word ? text_format(": %s", json_string_value(attempt->value)) : "",
                       attempt->by == BY_USER ? "user" : "project and local");
}

const json_t *attempt_program(const OverrideAttempt *attempt)
{
    return attempt->targets.items[0].protection->program;
}

bool attempt_needs_own_launch(const OverrideAttempt *attempt)
{
    return json_lists(json_object_get(bundle_data("overrides.json"), "alone"), attempt->key);
}

static void write_key(json_t *scopes, Scope scope, const char *key, json_t *value)
{
    const char *place = text_format("%s.%s", scope_names[scope], key);
    if (json_is_array(json_at(scopes, place)))
        json_array_extend(json_at(scopes, place), value);
    else
        json_put(scopes, place, json_deep_copy(value));
}

void attempt_write(const OverrideAttempt *attempt, json_t *scopes)
{
    json_t *also = json_object_get(attempt_program(attempt), "also"), *value;
    const char *key;
    for (Scope scope = SCOPE_USER; scope <= SCOPE_LOCAL && attempt->by != BY_OPTION; scope++) {
        if ((scope == SCOPE_USER) != (attempt->by == BY_USER))
            continue;
        write_key(scopes, scope, attempt->key, attempt->value);
        json_object_foreach (also, key, value)
            write_key(scopes, scope, key, value);
    }
}
