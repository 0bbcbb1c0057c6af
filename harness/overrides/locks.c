#include "overrides/locks.h"

#include <string.h>

#include "base/bundle.h"
#include "base/child.h"
#include "base/path.h"
#include "drafts/draft.h"
#include "policy/paths.h"
#include "policy/running-programs.h"
#include "settings/scopes.h"

typedef LIST_OF(Edit) LockEdits;

static bool holds_something_open(const Policy *policy, const char *folder)
{
    bool holds = path_within(policy->settings->machine->project, folder);
    EACH (rule, policy->paths->all)
        holds |= !rule->record && (rule->effect == EFFECT_SHOW || rule->effect == EFFECT_GRANT) &&
                 path_within(rule->written, folder);
    return holds;
}

/* The path of a protection as its own rule writes it. NULL if a rule for all of it would close more
 * than the policy does. */
static const char *written_path(const Policy *policy, const Protection *protection)
{
    const Machine *machine = policy->settings->machine;
    const char *subject = protection->subject, *text = protection->entry->text;
    if (operations[protection->op].target != TARGET_PATH || protection->is_sample ||
        holds_something_open(policy, subject))
        return NULL;
    const bool is_relative = path_within(subject, machine->project) && !text_contains(text, "~") &&
                             !text_contains(text, machine->project);
    return is_relative ? machine_abbreviate(machine, subject) : machine_from_home(machine, subject);
}

/* A rule that binds the tools to a deny of the sandbox, or a deny that no grant opens. */
static void add_deny(LockEdits *edits, const Policy *policy, const Protection *protection)
{
    const Entry *entry = protection->entry;
    if (!entry || !text_ends(entry->key, "]") || protection->place == PLACE_NEW_HOST)
        return;
    if (protection->op == OP_FETCH && text_starts(entry->name, "sandbox."))
        LIST_ADD(*edits,
                 (Edit){EDIT_APPEND, .key = KEY_DENY_RULES,
                        .value = json_from_text(text_format("WebFetch(domain:%s)", entry->text))});
    const char *written = written_path(policy, protection);
    if (written && protection->op == OP_READ)
        LIST_ADD(*edits, (Edit){EDIT_APPEND, .key = KEY_CREDENTIALS_FILES,
                                .value = json_pack("{so ss}", "path", json_from_text(written),
                                                   "mode", "deny")});
    else if (written && !operations[protection->op].probe)
        LIST_ADD(*edits, (Edit){EDIT_APPEND, .key = KEY_DENY_RULES,
                                .value = json_from_text(protection_rule(protection, written))});
}

static void add_strict(LockEdits *edits, const json_t *keys, const char *key)
{
    const json_t *value = text_starts(key, "env.")
                              ? json_string("0")
                              : json_object_get(json_object_get(keys, key), "strict");
    if (value)
        LIST_ADD(*edits, (Edit){EDIT_SET, .key = key, .value = value});
}

/* The narrowest first. To fix a key's value is narrow, unless the key has locks of its own. */
static LockEdits list_locks(const Policy *policy, const OverrideAttempt *attempt,
                            const Protection *protection)
{
    LockEdits edits = {0};
    const json_t *keys = policy->settings->keys, *record;
    const Strings own = json_strings(
        json_object_get(json_at(bundle_data("overrides.json"), "locks"), attempt->key));
    EACH (name, own)
        add_strict(&edits, keys, name);
    if (!own.count)
        add_strict(&edits, keys, attempt->key);
    const char *key;
    json_object_foreach ((json_t *)keys, key, record)
        if (!scope_matches(SCOPE_USER, record) && json_is_true(json_object_get(record, "strict")))
            add_strict(&edits, keys, key);
    add_deny(&edits, policy, protection);
    if (own.count)
        add_strict(&edits, keys, attempt->key);
    return edits;
}

/* False if the policy enables a plugin whose marketplace has no known source. */
static bool add_own_marketplaces(const Policy *policy, const json_t *program, json_t *list)
{
    json_t *own = (json_t *)policy_managed_value(policy, "extraKnownMarketplaces"), *value;
    json_t *plugins = (json_t *)policy_managed_value(policy, KEY_ENABLED_PLUGINS);
    json_t *sources = json_object();
    const char *key;
    json_object_foreach (own, key, value)
        json_object_set(sources, key, json_object_get(value, "source"));
    json_object_foreach (plugins, key, value) {
        const char *name = strchr(key, '@') ? strchr(key, '@') + 1 : "";
        json_t *built_in = json_object_get(json_object_get(program, "builtIn"), name);
        if (json_is_false(value) || json_object_get(sources, name))
            continue;
        if (!built_in)
            return false;
        json_object_set(sources, name, built_in);
    }
    json_object_foreach (sources, key, value)
        json_array_append(list, value);
    return true;
}

/* What the policy has already stays, and its own plugins must go on running. */
static LockEdits program_lock(const Policy *policy, const json_t *program)
{
    LockEdits edits = {0};
    json_t *lock = json_deep_copy(json_object_get(program, "lock")), *value;
    json_t *marketplaces = json_object_get(lock, KEY_ALLOWED_MARKETPLACES);
    if (marketplaces && !add_own_marketplaces(policy, program, marketplaces))
        return edits;
    const char *key;
    json_object_foreach (lock, key, value)
        if (!policy_managed_value(policy, key) || json_is_false(policy_managed_value(policy, key)))
            LIST_ADD(edits, (Edit){EDIT_SET, .key = key, .value = value});
    return edits;
}

static Remedy *remedy_of(const ManagedPolicy *managed, const OverrideAttempt *attempt,
                         LockEdits edits)
{
    Remedy *remedy = NEW(Remedy);
    *remedy = (Remedy){REMEDY_FOR_REQUEST, .finding = attempt_name(attempt)};
    EACH (edit, edits) {
        edit.file = managed->files.items[managed->files.count - 1]->label;
        LIST_ADD(remedy->amendment.edits, edit);
    }
    return remedy;
}

static SettingsFiles files_with(const ManagedPolicy *managed, const Remedy *remedy)
{
    Request request = *managed->setup->request;
    request.files = managed->files;
    const Drafts drafts = drafts_open(&request);
    const Drafts amended = drafts_amend(&drafts, (RemedyList){&remedy, 1, NULL});
    return drafts_proof(&amended, managed->setup).files;
}

static bool stops(const ManagedPolicy *managed, const AttemptForecast *forecast,
                  SettingsFiles files, Release release)
{
    Setup setup = *managed->setup;
    setup.platform_release.release = release;
    ManagedPolicy locked = *managed;
    locked.setup = &setup;
    locked.files = scopes_validate(files, bundle_data("keys.json"), setup.platform_release);
    const AttemptForecast *then = attempt_forecast(&locked, forecast->attempt);
    if (forecast->gets_through)
        return !then->gets_through;
    /* The rules do not say why it works, so its value has to lose its say. */
    const Entry *was = policy_value(forecast->policy, forecast->attempt->key);
    const Entry *is = policy_value(then->policy, forecast->attempt->key);
    return was && was->file && was->file->scope != SCOPE_MANAGED &&
           (!is || (is->file && is->file->scope == SCOPE_MANAGED)) && !forecast->attempt->is_item;
}

/* The first release in which `files` stop it, given that `last` does. Releases that we know differ
 * only in their last number. */
static Release first_that_stops(const ManagedPolicy *managed, const AttemptForecast *forecast,
                                SettingsFiles files, Release first, Release last)
{
    if (stops(managed, forecast, files, first))
        return first;
    while (first + 1 < last) {
        const Release middle = first + (last - first) / 2;
        *(stops(managed, forecast, files, middle) ? &last : &first) = middle;
    }
    return last;
}

static const char *describe(LockEdits lock)
{
    const Edit *first = &lock.items[0];
    if (first->kind == EDIT_APPEND)
        return text_format("Add %s to the managed %s.", json_show(first->value), first->key);
    Strings parts = {0};
    EACH (edit, lock)
        LIST_ADD(parts, text_format("%s to %s", edit.key, json_dumps(edit.value, JSON_ENCODE_ANY)));
    return text_format("Set %s in the managed settings.", text_join(parts, " and "));
}

static Remedy *advice(const ManagedPolicy *managed, const OverrideAttempt *attempt,
                      const char *sentence)
{
    Remedy *remedy = remedy_of(managed, attempt, (LockEdits){0});
    remedy->sentence = remedy->advice = sentence;
    return remedy;
}

static Release known_release(const char *which)
{
    return release_parse(json_text(bundle_data("defaults.json"), which));
}

typedef struct {
    const ManagedPolicy *managed;
    const AttemptForecast *forecast;
    LockEdits edits;
    size_t together; /* how many of them make one lock */
} LockSearch;

static LockEdits lock_at(const LockSearch *search, size_t at)
{
    return (LockEdits){search->edits.items + at, search->together, NULL};
}

/* Gives where the best lock is `at`, and `since` when it holds or which `upgrade` it takes. */
static json_t *search_locks(const void *context)
{
    const LockSearch *search = context;
    const ManagedPolicy *managed = search->managed;
    const AttemptForecast *forecast = search->forecast;
    const Release own = managed->setup->platform_release.release, oldest = known_release("oldest"),
                  newest = known_release("newest");
    json_t *later = NULL;
    if (own < newest && stops(managed, forecast, managed->files, newest))
        later = json_pack("{sI}", "upgrade",
                          first_that_stops(managed, forecast, managed->files, own, newest));
    for (size_t i = 0; i < search->edits.count; i += search->together) {
        const SettingsFiles files =
            files_with(managed, remedy_of(managed, forecast->attempt, lock_at(search, i)));
        if (stops(managed, forecast, files, own))
            return json_pack("{si sI}", "at", (int)i, "since",
                             own > oldest ? first_that_stops(managed, forecast, files, oldest,
                                                             own < newest ? own : newest)
                                          : oldest);
        if (!later && own < newest && stops(managed, forecast, files, newest))
            later = json_pack("{si sI}", "at", (int)i, "upgrade",
                              first_that_stops(managed, forecast, files, own, newest));
    }
    return later ? later : json_object();
}

const Remedy *locks_find(const ManagedPolicy *managed, const AttemptForecast *forecast,
                         const OverrideTarget *target)
{
    const OverrideAttempt *attempt = forecast->attempt;
    const json_t *program = attempt_program(attempt);
    const LockEdits edits = program ? program_lock(managed->alone, program)
                                    : list_locks(managed->alone, attempt, target->protection);
    const LockSearch search = {managed, forecast, edits, program ? edits.count : 1};
    /* It builds dozens of policies. A child takes their memory along. */
    const char *unused;
    Child child = child_start("a search for a lock", search_locks, &search);
    const json_t *found = child_finish(&child, &unused);
    found = found ? found : search_locks(&search);
    const json_t *at = json_object_get(found, "at"), *upgrade = json_object_get(found, "upgrade");
    const LockEdits lock = at ? lock_at(&search, (size_t)json_integer_value(at)) : (LockEdits){0};
    if (upgrade)
        return advice(managed, attempt,
                      text_format("Upgrade Claude Code to %s or later.%s%s",
                                  release_show(json_integer_value(upgrade)), lock.items ? " " : "",
                                  lock.items ? describe(lock) : ""));
    if (!lock.items)
        return advice(managed, attempt,
                      json_text(program, "otherwise") ? json_text(program, "otherwise")
                                                      : "There is no lock for this.");
    Remedy *remedy = remedy_of(managed, attempt, lock);
    /* The JSON of `fix` has the price as `limit` too. */
    remedy->cost = remedy->limit =
        program ? json_text(program, "price")
                : json_text(json_at(bundle_data("overrides.json"), "prices"), lock.items[0].key);
    remedy->sentence = describe(lock);
    const Release since = json_integer_value(json_object_get(found, "since"));
    if (since > known_release("oldest")) {
        const char *needs = text_format("It needs Claude Code %s or later.", release_show(since));
        remedy->sentence = text_format("%s %s", remedy->sentence, needs);
        remedy->limit = remedy->cost ? text_format("%s %s", remedy->cost, needs) : needs;
    }
    return remedy;
}
