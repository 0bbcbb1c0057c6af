/* When Claude Code starts: what has opened or broken since it last did. */
#include <sys/stat.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/path.h"
#include "base/redact.h"
#include "commands/plugin/plugin.h"
#include "drafts/replace.h"
#include "policy/paths.h"
#include "reports/clean.h"
#include "reports/findings.h"
#include "reports/pages.h"
#include "reports/terminal.h"
#include "result/read.h"
#include "result/write.h"
#include "run/result.h"
#include "snapshot/plugins.h"

enum { NEWS_COLUMNS = 300 };

static void add_program(Buffer *state, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        buffer_format(state, "%s %lld %lld\n", file_real_path(path), (long long)status.st_size,
                      (long long)status.st_mtime);
}

/* On Linux a grant starts to count when its path appears. */
static void add_granted(Buffer *state, const Request *request)
{
    const Setup *setup = setup_without_backend(request, NULL);
    const Policy *policy =
        policy_build(setup->settings, AS_WRITTEN, snapshot_links(setup->snapshot));
    EACH (rule, policy->paths->all)
        if (rule->effect == EFFECT_GRANT && !rule->record)
            buffer_add(state, machine_has(&request->machine, rule->pattern.base) ? "+" : "-");
}

/* Of all that a check depends on, and that can be looked at in no time. */
static const char *fingerprint_of(const Request *request)
{
    static const char *const programs[] = {"bwrap", "socat", "sandbox-exec"};
    const LaunchOptions *launch = &request->launch;
    Buffer state = {0};
    buffer_format(&state, "%s %s\n", launch->permission_mode ? launch->permission_mode : "",
                  text_join(launch->added_folders, " "));
    add_program(&state, backend_find_program(request->options.program ? request->options.program
                                                                      : "claude"));
    for (size_t i = 0; i < COUNT(programs); i++)
        add_program(&state, file_find_program(programs[i], request->machine.own_path));
    add_granted(&state, request);
    /* What else Claude Code saves there, such as a theme, changes the file and no rule. */
    EACH (file, request->files) {
        json_t *root = json_copy(file->document.root);
        json_object_del(root, "model");
        json_object_del(root, "theme");
        buffer_format(&state, "%s\n%s\n", file->label,
                      root ? json_dumps(root, JSON_SORT_KEYS) : buffer_text(&file->content));
    }
    return digest_text(buffer_text(&state));
}

static bool remember(const char *path, const json_t *value)
{
    const char *error;
    Buffer content = {0};
    buffer_add(&content, json_show(value));
    return folder_create(path_parent(path)) && replace_file(path, &content, &error);
}

static const char *headline_text(const Result *result)
{
    const GroupedFindings findings = findings_group(result);
    return text_format("sandcheck: %s. Run `sandcheck` to see why.",
                       phrase_plain(headline_of(result, &findings).sentence));
}

/* Such a state is told at every start. */
static bool has_no_sandbox(const Result *result)
{
    EACH (problem, result->problems)
        if (problem->kind == PROBLEM_OFF || problem->kind == PROBLEM_CANNOT_START ||
            problem->kind == PROBLEM_DROPPED)
            return true;
    return false;
}

static const Result *cleaned(const Result *result)
{
    return clean_results((Results){.items = &result, .count = 1}, CLEAN_CONTROLS).items[0];
}

/* A project that is new to the plugin has only its failures told. */
static const char *find_news(const Result *before, const Result *after)
{
    if (after->verdict == RESULT_INCONCLUSIVE &&
        !(before && before->verdict == RESULT_INCONCLUSIVE))
        return headline_text(after);
    if (!before)
        return after->verdict == RESULT_FAILS ? headline_text(after) : NULL;
    const Strings news = changes_news(before, after);
    if (!news.count)
        return NULL;
    const char *first = phrase_plain(terminal_shorten(news.items[0], NEWS_COLUMNS));
    const char *second =
        news.count > 1 ? phrase_plain(terminal_shorten(news.items[1], NEWS_COLUMNS)) : NULL;
    return text_format("sandcheck: new since the last start: %s%s Run `sandcheck` for the rest.",
                       phrase_pair(first, " ", second),
                       news.count > 2 ? text_format(" And %zu more.", news.count - 2) : "");
}

PluginAnswer plugin_greet(const Request *request)
{
    const char *stem = plugins_own_path(
        &request->machine, text_format("projects/%s", digest_text(request->machine.project)));
    const char *state_path = text_format("%s.json", stem),
               *result_path = text_format("%s.result.json", stem);
    const char *fingerprint = fingerprint_of(request);
    const json_t *state = json_load_file(state_path, 0, NULL);
    if (text_equals(json_text(state, "fingerprint"), fingerprint))
        return (PluginAnswer){.for_person = json_text(state, "alarm")};

    const json_t *stored = json_load_file(result_path, 0, NULL);
    const Result *before = stored ? cleaned(result_from_json(stored)) : NULL;
    const Result *measured = run_result(run_check(request)), *after = cleaned(measured);
    const char *alarm = has_no_sandbox(after) ? headline_text(after) : NULL;
    /* The next start is compared with the last sandbox that could be checked. */
    if (!alarm && (after->verdict != RESULT_INCONCLUSIVE || !before))
        remember(result_path, redact_json(result_to_json(measured)));
    json_t *fresh = json_pack("{ss}", "fingerprint", fingerprint);
    json_set_text(fresh, "alarm", alarm);
    remember(state_path, fresh);
    return (PluginAnswer){.for_person = alarm ? alarm : find_news(before, after)};
}
