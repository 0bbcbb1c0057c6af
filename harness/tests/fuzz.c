/* libFuzzer's entry for the parsers that we wrote. FUZZ_TARGET chooses one; `make fuzz` runs each.
 * Beyond crashes, each target checks what must hold of any input. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/files.h"
#include "base/path.h"
#include "base/redact.h"
#include "base/scratch.h"
#include "commands/diff/build-files.h"
#include "commands/diff/source-text.h"
#include "commands/plugin/plugin.h"
#include "evidence/trace.h"
#include "lab/servers.h"
#include "lab/witness.h"
#include "plan/check.h"
#include "plan/samples.h"
#include "policy/commands.h"
#include "policy/hosts.h"
#include "policy/pattern.h"
#include "policy/shell.h"
#include "reports/report.h"
#include "result/compare.h"
#include "result/read.h"
#include "result/write.h"
#include "run/transcripts.h"
#include "settings/disarm.h"
#include "settings/merge.h"
#include "settings/mistakes.h"
#include "settings/scopes.h"
#include "settings/shape.h"
#include "snapshot/git.h"
#include "snapshot/imports.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-text.h"
#include "snapshot/toolchains.h"
#include "survey/planning.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const Machine machine = {.root = "/nonexistent",
                                .home = "/home/u",
                                .project = "/home/u/project",
                                .config = "/home/u/.claude",
                                .temp = "/tmp/claude-1000",
                                .own_temp = "/tmp/claude-1000"};
static const json_t *keys;
static const char *scratch_home; /* for the parsers that read files */

typedef struct {
    const char *bytes;
    size_t length;
    const char *first, *second; /* the text before and after the first newline */
} Input;

static void fuzz_paths(Input input)
{
    const char *joined = path_join("/a/b", input.first);
    assert(joined[0] == '/' && !strstr(joined, "//") && !strstr(joined, "/../") &&
           !text_ends(joined, "/.."));
    assert(text_equals(path_join("/", joined), joined) && path_within(joined, path_parent(joined)));
    const char *absolute = machine_expand(&machine, input.first);
    assert(text_equals(machine_expand(&machine, machine_abbreviate(&machine, absolute)), absolute));
}

static void fuzz_wildcards(Input input)
{
    Pattern pattern = pattern_from_rule(input.first, "/anchor", true, &machine);
    PatternIndex index = {.ignore_case = input.length % 2};
    index_add(&index, &pattern, &pattern);
    Strings paths = samples_of_pattern(&pattern, "x", &machine);
    LIST_ADD(paths, machine_expand(&machine, input.second));
    EACH (path, paths) {
        Candidates found = {0};
        index_search(&index, path, &found);
        /* The index must never hide a rule that matches. */
        assert(found.count || pattern_match(&pattern, path, index.ignore_case) < 0);
        samples_near_miss(&pattern, path);
    }
}

static void fuzz_rules(Input input)
{
    static const char *const names[] = {"permissions.deny", "sandbox.filesystem.denyRead",
                                        "sandbox.network.allowedDomains",
                                        "sandbox.excludedCommands"};
    SettingsFile file = {.scope = SCOPE_USER};
    for (size_t i = 0; i < COUNT(names); i++)
        mistakes_find(&(Settings){.machine = &machine},
                      &(Entry){&file, names[i], names[i], json_from_text(input.first), .text = ""});
    mistakes_mend_rejected("permissions.deny[0]", json_from_text(input.first));
    requested_check_parse(input.first, &(RequestedCheck){0});
    commands_sample(input.first);
    const char *secret = samples_of_secret(
        &(Entry){.value = json_pack("{so}", "extract", json_from_text(input.first))}, "NONCE");
    assert(!secret || strstr(secret, "NONCE"));
}

static void fuzz_commands(Input input)
{
    const char *text = text_slice(input.bytes, input.length);
    Strings programs = {0};
    shell_parse(text);
    if (!shell_runs_only_programs(text, &programs))
        return;
    EACH (program, programs)
        assert(!strchr(text_starts(program, "./") ? program + 2 : program, '/') &&
               !text_equals(path_name(program), ".."));
}

static void fuzz_hosts(Input input)
{
    Host host = host_parse(input.first);
    if (!host.name)
        return;
    assert(!strpbrk(host.name, " \t\r\n/@") && host.port >= 0 && host.port <= UINT16_MAX);
    assert(text_equals(host_parse(host_show(host)).name, host.name));
    host_matches(host.name, input.second);
}

static void fuzz_answers(Input input)
{
    const char *text = text_slice(input.bytes, input.length);
    ProbeAnswers answers = answers_parse(text);
    assert(!answers_get(&answers, "1") || (strstr(text, "1 ") && strchr(text, ';')));
}

static void fuzz_socks(Input input)
{
    const char *target;
    const unsigned char *bytes = (const unsigned char *)input.bytes;
    assert(socks_parse_greeting(bytes, input.length) <= input.length);
    assert(socks_parse_request(bytes, input.length, &target) <= input.length);
}

static const char *keep_path(const void *unused, const char *path)
{
    (void)unused;
    return path;
}

static void fuzz_settings(Input input)
{
    Document document = document_parse(input.bytes, input.length);
    assert(document.root || document.error || document.refusal);
    if (!document.root)
        return;
    assert(!document.outline || json_equal(json_node_parse(document.outline), document.root));
    for (int scope = SCOPE_FLAG; scope < SCOPE_COUNT; scope++)
        schema_validate(keys, document.root, (Scope)scope,
                        (PlatformRelease){PLATFORM_LINUX, release_parse("2.1.358")});
    const json_t *copy = disarm_settings(keys, document.root,
                                         &(Disarming){keep_path, .proxy_port = 1}, &(Strings){0});
    assert(!json_is_string(json_object_get(copy, "apiKeyHelper")) &&
           !json_at(copy, "env.LD_PRELOAD"));
}

/* The machine has a root of its own, so that no input leads to a real file. */
static const Snapshot *snapshot_with(const char *name, Input input)
{
    const char *error, *path = path_join(scratch_home, name);
    /* Some filesystems wait for the disk when a file is written over. */
    unlink(path);
    assert(file_write(path, input.bytes, input.length, 0600));
    Machine *described = NEW(Machine);
    assert(machine_describe(described, path_parent(scratch_home), PLATFORM_LINUX, "/home/project",
                            text_split("HOME=/home SHELL=/bin/bash", ' '), &error));
    return snapshot_take(described);
}

static void ignore_source(ShellState *shell, const char *path)
{
    assert(shell && path);
}

static void fuzz_startup(Input input)
{
    const Snapshot *snapshot = snapshot_with(".bashrc", input);
    ShellState shell = {.source = ignore_source};
    const ShellFacts facts = shell_text_scan(&shell, text_slice(input.bytes, input.length));
    EACH (name, facts.names)
        assert(*name && !name[strspn(name, SHELL_NAME_LETTERS)]);
    shell = (ShellState){.source = ignore_source, .is_interactive = true};
    shell_text_scan(&shell, text_slice(input.bytes, input.length));
    const Strings imports = imports_find(text_slice(input.bytes, input.length));
    EACH (import, imports)
        assert(*import);
    const Strings scripts = scripts_of_command(snapshot, text_slice(input.bytes, input.length),
                                               snapshot->machine->project);
    EACH (script, scripts)
        assert(script[0] == '/');
}

static void fuzz_git_text(Input input)
{
    snapshot_with("project/.gitignore", input);
    const Snapshot *snapshot = snapshot_with("project/.git/config", input);
    const GitConfig *config = git_config(snapshot);
    EACH (setting, config->settings)
        assert(git_setting(snapshot, setting->key));
    git_ignores(snapshot, path_join(snapshot->machine->project, "a/b.c"), input.length % 2);
}

static void fuzz_git_index(Input input)
{
    const Snapshot *snapshot = snapshot_with("project/.git/index", input);
    const TrackedFiles files = git_tracked(snapshot, snapshot->machine->project);
    EACH (file, files)
        assert(strlen(file.name) <= input.length * input.length);
}

static void fuzz_toolchains(Input input)
{
    const char *name, *text = text_slice(input.bytes, input.length);
    json_t *record;
    json_object_foreach ((json_t *)bundle_data("toolchains.json"), name, record) {
        const JsonItems sources = json_items(json_object_get(record, "sources"));
        EACH (source, sources)
            toolchain_text_values(source, json_object_get(record, "comment"), text);
    }
    const char *host = toolchain_text_host(input.first);
    assert(!host || !strpbrk(host, "@/ *"));
}

static void fuzz_trace(Input input)
{
    const Attempts attempts = trace_parse(text_slice(input.bytes, input.length), "/p");
    EACH (attempt, attempts)
        assert(operations[attempt.op].target != TARGET_PATH || attempt.target[0] == '/' ||
               attempt.op == OP_UNIX);
}

static void fuzz_results(Input input)
{
    static const char *const formats[] = {"text",     "json", "tap",  "junit",
                                          "markdown", "html", "sarif"};
    const char *error;
    Results results = {0}, again = {0};
    const json_t *json = json_loadb(input.bytes, input.length, 0, NULL);
    if (!json || !results_from_json(&results, json, &error))
        return;
    assert(results_from_json(&again, results_to_json(results), &error));
    assert(results_verdict(again) == results_verdict(results));
    FILE *out = fopen("/dev/null", "w");
    for (size_t i = 0; i < COUNT(formats); i++)
        report_write(out, report_find_format(formats[i], &error), results, input.length % 2);
    const Comparison comparison = results_compare(results.items[0], again.items[0], PAIR_BY_TARGET);
    assert(!comparison_group(&comparison, DIFF_OPENED).count);
    assert(fclose(out) == 0);
}

/* From the text of settings to the checks that they lead to. */
static void fuzz_plan(Input input)
{
    const Snapshot *snapshot = snapshot_with(
        input.length % 2 ? ".claude/settings.json" : "project/.claude/settings.json", input);
    const PlatformRelease release = {PLATFORM_LINUX, release_parse("2.1.358")};
    const LaunchOptions launch = {0};
    SettingsFiles files;
    const char *error;
    if (scopes_read(&files, snapshot->machine, &launch, &error)) {
        files = scopes_validate(files, keys, release);
        const Plan *plan = plan_create(settings_merge(snapshot->machine, &launch, files, release),
                                       snapshot, (PlanRequest){.probes = "/nonexistent"});
        EACH (check, plan->checks)
            assert(check->target && check->subject);
    }
    unlink(path_join(scratch_home, ".claude/settings.json"));
    unlink(path_join(scratch_home, "project/.claude/settings.json"));
}

static void fuzz_redact(Input input)
{
    const char *text = text_slice(input.bytes, input.length), *shown = redact_text(text);
    assert(shown == text || strstr(shown, REDACTED));
    assert(text_equals(redact_text(shown), shown));
    /* Nothing that comes before it makes the scanner lose its way. */
    assert(!strstr(redact_text(text_format("%s\n; TOKEN=planted.value", text)), "=planted.value") ||
           strstr(text, "=planted.value"));
}

/* From any output to denials and their remedies, on both platforms. */
static void fuzz_log(Input input)
{
    Request request = {
        *snapshot_with("project/log", input)->machine,
        .launch.candidates = {
            [SCOPE_USER] = "{\"sandbox\":{\"enabled\":true,\"excludedCommands\":[\"git *\"]}}"}};
    request.machine.platform = input.length % 2 ? PLATFORM_MACOS : PLATFORM_LINUX;
    const char *error;
    assert(scopes_read(&request.files, &request.machine, &request.launch, &error));
    const Diagnoser *diagnoser = diagnoser_create(&request, NULL);
    ExcerptReader *reader = excerpts_start();
    excerpts_add(reader, input.bytes, input.length);
    const CommandOutput told = {input.first, request.machine.project,
                                .output = excerpts_finish(reader)};
    const Findings denials = diagnosis_denials(diagnoser, told);
    EACH (denial, denials)
        assert(denial->target && denial->message &&
               diagnosis_remedy(diagnoser, denial, input.first)->sentence);
    plugin_advise(diagnoser, told, false);
}

/* What the gate reads of a checkout: scripts, programs, Makefiles and skills. */
static void fuzz_source(Input input)
{
    const char *text = text_slice(input.bytes, input.length);
    const JsonItems languages = json_items(json_object_get(bundle_data("edits.json"), "languages"));
    EACH (language, languages)
        source_references(text, language);
    assert(makefile_used_rules(text, text_split(input.first, ' ')).text);
    makefile_includes(text);
    config_values(text, json_pack("[s]", "*"));
    const ShellLines lines = source_shell_lines(text);
    EACH (line, lines)
        assert(line.command && line.line > 0);
    const Snapshot *snapshot = snapshot_with("project/hook.sh", input);
    const char *project = snapshot->machine->project;
    const NamedCode code = scripts_named_by(snapshot, text, (Strings){&project, 1, NULL},
                                            path_join(project, "hook.sh"));
    EACH (script, code.scripts)
        assert(script[0] == '/');
}

static bool check_call(void *context, const RecordedCall *call)
{
    (void)context;
    assert(text_equals(text_as_utf8(call->subject), call->subject) && call->time && call->tool);
    return false;
}

static void fuzz_transcript(Input input)
{
    transcripts_read_text((TranscriptQuery){&machine, .take = check_call}, input.bytes,
                          input.length);
}

static void remove_scratch(void)
{
    folder_remove(path_parent(scratch_home));
}

/* What is made here outlives each input. */
static void prepare(void)
{
    static const char *const folders[] = {".claude", "project/.claude", "project/.git/objects",
                                          "project/.git/refs"};
    pool_open();
    const void *mark = pool_mark();
    const char *error, *scratch = scratch_create(NULL, NULL, &error);
    assert(scratch && atexit(remove_scratch) == 0);
    scratch_home = path_join(file_real_path(scratch), "home");
    for (size_t i = 0; i < COUNT(folders); i++)
        assert(folder_create(path_join(scratch_home, folders[i])));
    assert(
        file_write_text(path_join(scratch_home, "project/.git/HEAD"), "ref: refs/heads/a\n", 0600));
    shape_of_file(keys = bundle_data("keys.json"));
    redact_text("");
    pool_keep_since(mark);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const struct {
        const char *name;
        void (*run)(Input);
    } targets[] = {{"paths", fuzz_paths},
                   {"wildcards", fuzz_wildcards},
                   {"rules", fuzz_rules},
                   {"commands", fuzz_commands},
                   {"hosts", fuzz_hosts},
                   {"answers", fuzz_answers},
                   {"socks", fuzz_socks},
                   {"settings", fuzz_settings},
                   {"startup", fuzz_startup},
                   {"git-text", fuzz_git_text},
                   {"git-index", fuzz_git_index},
                   {"toolchains", fuzz_toolchains},
                   {"trace", fuzz_trace},
                   {"results", fuzz_results},
                   {"plan", fuzz_plan},
                   {"redact", fuzz_redact},
                   {"log", fuzz_log},
                   {"source", fuzz_source},
                   {"transcript", fuzz_transcript}};
    if (!keys)
        prepare();
    char *first = text_slice((const char *)bytes, length), *newline = strchr(first, '\n');
    if (newline)
        *newline = '\0';
    for (size_t i = 0; i < COUNT(targets); i++)
        if (text_equals(targets[i].name, getenv("FUZZ_TARGET"))) {
            targets[i].run((Input){(const char *)bytes, length, first, newline ? newline + 1 : ""});
            pool_close();
            return 0;
        }
    abort();
}
