#include <string.h>

#include "base/bundle.h"
#include "base/escape.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/fail.h"
#include "cli/options.h"
#include "cli/output.h"
#include "judge/causes.h"
#include "policy/credentials.h"
#include "policy/exclusions.h"
#include "remedy/remedies.h"
#include "reports/page.h"
#include "result/write.h"
#include "run/result.h"

static const char help[] = "Usage: sandcheck explain [OP:TARGET] [--platform linux|macos|wsl2] "
                           "[--release VERSION] [OPTION]...\n"
                           "\n"
                           "Says what the settings mean for one operation, and which rule decides. "
                           "Without one, lists the\n"
                           "merged settings with each value's source. It runs nothing, and so "
                           "proves nothing. The release\n"
                           "is the newest known, unless you name one. The format is text or json.\n"
                           "\n"
                           "Examples:\n"
                           "  sandcheck explain\n"
                           "  sandcheck explain read:~/.ssh/id_rsa\n"
                           "  sandcheck explain 'bash:git -C . push' --release 2.1.218\n"
                           "  sandcheck explain write:./certs/a.pem --platform macos\n";

enum { OPTION_PLATFORM = FIRST_OWN_OPTION, OPTION_RELEASE };

typedef struct {
    Platform platform;
    const char *release;
} ExplainOptions;

static void take(void *context, int option, const char *value)
{
    ExplainOptions *choices = context;
    if (option == OPTION_PLATFORM)
        choices->platform =
            (Platform)options_choose("--platform", value, platform_names, PLATFORM_COUNT);
    else if (!release_parse(choices->release = value))
        fail(EXIT_USAGE, "--release \"%s\": give a version such as 2.1.358", value);
}

static json_t *with_position(json_t *object, int line, int column)
{
    if (line)
        json_object_update(object, json_pack("{si si}", "line", line, "column", column));
    return object;
}

static json_t *entry_object(const Entry *entry)
{
    json_t *object = json_object();
    json_set_text(object, "file", entry->file ? entry->file->label : NULL);
    json_set_text(object, "scope", entry->file ? scope_names[entry->file->scope] : NULL);
    json_set_text(object, "key", entry->key);
    json_set_text(object, "text", entry->text);
    return with_position(object, entry->line, entry->column);
}

static const char *why_void(const Settings *settings, const Entry *entry)
{
    const Entry *winner = settings_value(settings, entry->name, AS_WRITTEN);
    if (entry->ignored || text_ends(entry->key, "]") || winner == entry || !entry->file)
        return entry->ignored;
    return text_format("%s overrides it.", entry_place(winner));
}

/* Of one check, or else of all the settings. */
typedef struct {
    const Plan *plan;
    const Check *check;
    const char *stays_inside; /* why an exclusion does not free its command; or NULL */
    const json_t *shortfall;  /* its record in suites/shortfalls, or NULL */
    Entries entries;
    FindingRecords problems;
} Explanation;

static bool runs(const Decision *decision)
{
    return decision->verdict == VERDICT_ALLOW || decision->verdict == VERDICT_ASK;
}

static bool runs_a_command(const Check *check)
{
    const Decision *decision = &check->prediction.decision;
    return operations[check->op].target == TARGET_COMMAND && decision->verdict != VERDICT_DENY &&
           !decision->place_is_unknown;
}

static const json_t *find_shortfall(const JudgeContext *judging, const Plan *plan,
                                    const Check *check)
{
    const json_t *shortfall = causes_find_shortfall(
        judging, check, runs(&check->prediction.decision) ? STATUS_BLOCKED : STATUS_LEAK);
    /* The policy itself knows what a lone scrub does, so nothing falls short of it. */
    if (json_flag(shortfall, "vague") ||
        (credentials_lone_scrub(plan->policy) && text_starts(json_text(shortfall, "id"), "scrub-")))
        return NULL;
    return shortfall;
}

static Explanation explain(const Plan *plan)
{
    const JudgeContext judging =
        judge_context(plan->policy, backend_claude.name, plan->settings->platform_release);
    Explanation explanation = {plan, .check = plan->checks.count ? plan->checks.items[0] : NULL};
    if (explanation.check)
        explanation.shortfall = find_shortfall(&judging, plan, explanation.check);
    if (explanation.check && runs_a_command(explanation.check) &&
        !explanation.check->prediction.decision.unconfined)
        explanation.stays_inside =
            exclusions_explain(plan->policy, explanation.check->subject).obstacle;
    EACH (entry, plan->settings->entries) {
        bool matters = text_starts(entry->name, "sandbox.") ||
                       text_starts(entry->name, "permissions.") ||
                       text_equals(entry->name, "env." SCRUB_VARIABLE);
        if (matters && !entry->mended && !explanation.check)
            LIST_ADD(explanation.entries, entry);
    }
    const Remedies remedies =
        remedies_propose(&judging, plan, &(Assessment){.problems = plan->problems});
    EACH (problem, plan->problems) {
        FindingRecord *record = record_of_problem(problem);
        record->fix = remedies_sentence_for(&remedies, problem, problem->fix);
        LIST_ADD(explanation.problems, record);
    }
    return explanation;
}

static json_t *settings_to_json(const Explanation *explanation)
{
    json_t *values = json_array();
    EACH (entry, explanation->entries) {
        json_t *object = entry_object(entry);
        json_object_set(object, "value", (json_t *)entry->value);
        json_set_text(object, "ignored", why_void(explanation->plan->settings, entry));
        json_array_append_new(values, object);
    }
    return json_pack("{so}", "settings", values);
}

static json_t *check_to_json(const Check *check, const json_t *shortfall)
{
    const Decision *decision = &check->prediction.decision;
    json_t *object =
        json_pack("{ss so ss? so}", "op", operations[check->op].name, "target",
                  json_from_text(check->target), "expected", verdict_names[decision->verdict],
                  "rule", decision->entry ? entry_object(decision->entry) : json_null());
    json_set_text(object, "reason", decision->reason);
    if (decision->by_classifier)
        json_object_set_new(object, "classifier", json_true());
    if (runs_a_command(check))
        json_object_set_new(object, "confined", json_boolean(!decision->unconfined));
    json_set_text(object, "shortfall", json_text(shortfall, "cause"));
    json_set_text(object, "known", json_text(shortfall, "id"));
    json_set_text(object, "fix", json_text(shortfall, "fix"));
    return object;
}

static json_t *to_json(const Explanation *explanation)
{
    const Plan *plan = explanation->plan;
    json_t *object = explanation->check ? check_to_json(explanation->check, explanation->shortfall)
                                        : settings_to_json(explanation);
    json_t *problems = json_array();
    EACH (problem, explanation->problems)
        json_array_append_new(problems, with_position(finding_record_to_json(problem),
                                                      problem->rule.line, problem->rule.column));
    json_object_update(object, json_pack("{si ss sb so}", "format", RESULT_FORMAT, "platform",
                                         platform_names[plan->settings->platform_release.platform],
                                         "enabled", plan->policy->enabled, "problems", problems));
    json_set_text(object, "exclusion", explanation->stays_inside);
    json_set_text(object, "mode", mode_names[plan->policy->mode]);
    if (credentials_lone_scrub(plan->policy))
        json_object_set_new(object, "confinedByScrub", json_true());
    return object;
}

static const char *source_of(RuleReference rule)
{
    return phrase_pair(rule.file, ", ", rule.key);
}

static void add_fact(Page *page, const char *label, const char *text)
{
    rows_add(&page->facts, label, escape_text(text_or_empty(text)));
}

static void tell_check(Page *page, const Check *check, const json_t *shortfall)
{
    const Decision *decision = &check->prediction.decision;
    page->headline.sentence = escape_text(
        text_format("%s  %s:%s%s", decision->verdict ? verdict_names[decision->verdict] : "unknown",
                    operations[check->op].name, check->target,
                    !runs_a_command(check) ? ""
                    : decision->unconfined ? "  (unconfined)"
                                           : "  (confined)"));
    add_fact(page, "why", decision->reason);
    if (decision->entry)
        add_fact(
            page, "rule",
            phrase_pair(decision->entry->text, "   ", source_of(rule_reference(decision->entry))));
    add_fact(page, "but", json_text(shortfall, "cause"));
    add_fact(page, "fix", json_text(shortfall, "fix"));
}

static void tell_settings(Page *page, const Explanation *explanation)
{
    const Policy *policy = explanation->plan->policy;
    page->headline.sentence = credentials_lone_scrub(policy)
                                  ? "The sandbox is only partly on, through " SCRUB_VARIABLE "."
                              : policy->enabled ? "The sandbox is on."
                                                : "The sandbox is off.";
    add_fact(page, NULL, text_format("The permission mode is %s.", mode_names[policy->mode]));
    PageSection values = {.layout = LAYOUT_FLUSH};
    EACH (entry, explanation->entries) {
        const SettingsFile *file = entry->file;
        const char *ignored = why_void(explanation->plan->settings, entry);
        const char *line =
            text_format("%s = %s   %s%s", entry->key, json_dumps(entry->value, JSON_ENCODE_ANY),
                        file ? text_format("(%s: %s)", scope_names[file->scope], file->label) : "",
                        ignored ? text_format("   ignored: %s", ignored) : "");
        LIST_ADD(values.items, (PageItem){.title = escape_text(line)});
    }
    page_add_items(page, values);
}

static Page page_of(const Explanation *explanation)
{
    Page page = {.size = PAGE_WHOLE};
    if (explanation->check)
        tell_check(&page, explanation->check, explanation->shortfall);
    else
        tell_settings(&page, explanation);
    add_fact(&page, "inside", explanation->stays_inside);
    PageItems items = {0};
    EACH (problem, explanation->problems) {
        const char *told = phrase_pair(source_of(problem->rule), ": ",
                                       phrase_pair(problem->message, " ", problem->fix));
        if (!explanation->check || problem->fails || problem->kind == PROBLEM_UNMEASURED)
            LIST_ADD(items, (PageItem){"problem", .tone = problem->fails ? TONE_BAD : TONE_WARN,
                                       .title = escape_text(told)});
    }
    page_add_items(&page, (PageSection){.items = items});
    return page;
}

int command_explain(int argc, char **argv)
{
    static const struct option own[] = {{"platform", required_argument, NULL, OPTION_PLATFORM},
                                        {"release", required_argument, NULL, OPTION_RELEASE},
                                        {0}};
    ExplainOptions choices = {.platform = machine_host_platform()};
    const Options *options =
        options_parse(&(Command){"explain", help, own, take, &choices, 1,
                                 .platform = &choices.platform, .works_in_sandbox = true},
                      argc, argv);
    bool as_json = options_choose("--format", options->format, (const char *[]){"text", "json"}, 2);
    Request request = options->request;
    request.expectations = (Expectations){0};
    request.only_requested = true;
    EACH (operand, options->operands) {
        RequestedCheck requested = {.origin = ORIGIN_TRY};
        const char *error = requested_check_parse(operand, &requested);
        if (error)
            fail(EXIT_USAGE, "\"%s\": %s", operand, error);
        if (operations[requested.op].target == TARGET_PATH && !strchr("/~", *requested.target) &&
            !text_equals(options->folder, request.machine.project))
            requested.target = text_format(
                "%s%s",
                machine_abbreviate(&request.machine, path_join(options->folder, requested.target)),
                text_ends(requested.target, "/") ? "/" : "");
        LIST_ADD(request.expectations.requested_checks, requested);
    }
    const Setup *setup = setup_without_backend(&request, choices.release);
    const Explanation explanation = explain(setup_plan(setup, setup->files));
    FILE *out = output_open(options->output);
    if (as_json) {
        json_write(out, to_json(&explanation));
    } else {
        const Page page = page_of(&explanation);
        page_write(out, &page);
    }
    output_close(out, options->output);
    return EXIT_CONFORMS;
}
