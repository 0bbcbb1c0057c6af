#include "policy/shortfalls.h"

#include <string.h>

#include "base/bundle.h"
#include "base/path.h"

Strings shortfalls_traits_of_rule(const PathRule *rule)
{
    static const char *const effects[] = {"hide", "show", "guard", "grant", "mask"};
    const Pattern *pattern = &rule->pattern;
    const size_t written_names = pattern->glob.count - (pattern->any_depth ? 1 : 0);
    Strings traits = {0};
    LIST_ADD(traits, effects[rule->effect]);
    LIST_ADD(traits, rule->record ? "default" : "written");
    if (written_names > 1 ||
        (written_names && strpbrk(pattern->glob.items[pattern->glob.count - 1], "*?[")))
        LIST_ADD(traits, "wildcard");
    if (pattern->glob.count && text_equals(pattern->base, "/"))
        LIST_ADD(traits, "rootless");
    if (pattern->any_depth)
        LIST_ADD(traits, "bare-name");
    return traits;
}

static bool befalls(JsonItems records, const PathRule *rule, const char *fate)
{
    if (rule->record || !rule->pattern.glob.count)
        return false;
    Strings traits = shortfalls_traits_of_rule(rule);
    if (rule->pattern.any_depth)
        LIST_ADD(traits, "implied-depth");
    EACH (record, records) {
        bool fits = text_equals(json_text(record, "rule"), fate);
        const Strings needed = json_strings(fits ? json_object_get(record, "traits") : NULL);
        EACH (trait, needed)
            fits = fits && strings_have(traits, trait);
        if (fits)
            return true;
    }
    return false;
}

static Pattern at_top_only(Pattern pattern)
{
    Strings rest = {pattern.glob.items + 1, pattern.glob.count - 1, NULL};
    const char *names = text_join(rest, "/");
    if (strpbrk(names, "*?["))
        return (Pattern){pattern.base, rest, .folder = pattern.folder};
    return (Pattern){path_join(pattern.base, names), .folder = pattern.folder};
}

const Policy *shortfalls_apply(const Policy *policy, Links links)
{
    const JsonItems all = json_items(bundle_records("shortfalls"));
    JsonItems records = {0};
    EACH (record, all)
        if (json_text(record, "rule") &&
            platform_release_matches(policy->settings->platform_release, record))
            LIST_ADD(records, record);
    PathRules *rules = NEW(PathRules);
    *rules = (PathRules){.index.ignore_case = policy->paths->index.ignore_case,
                         .disabled = policy->paths->disabled};
    EACH (written, policy->paths->all) {
        PathRule *rule = NEW(PathRule);
        *rule = *written;
        if (befalls(records, rule, "at-top"))
            rule->pattern = at_top_only(rule->pattern);
        if (rule->voided || befalls(records, rule, "skipped"))
            continue;
        LIST_ADD(rules->all, rule);
        index_add(&rules->index, &rule->pattern, rule);
    }
    Policy *applied = NEW(Policy);
    *applied = *policy;
    applied->links = links;
    applied->paths = rules;
    return applied;
}
