#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/secret-text.h"
#include "cli/fail.h"
#include "cli/inputs.h"
#include "cli/own-path.h"
#include "cli/targets.h"
#include "host/host.h"
#include "reports/report.h"

enum { DEFAULT_TIMEOUT_SECONDS = 30, LONGEST_TIMEOUT_SECONDS = 86400 };

typedef enum {
    OPTION_PROJECT = 256,
    OPTION_SETTINGS,
    OPTION_MODE,
    OPTION_ADD_DIR,
    OPTION_BACKEND,
    OPTION_CLAUDE,
    OPTION_SRT,
    OPTION_SRT_SETTINGS,
    OPTION_EXEC,
    OPTION_LAB,
    OPTION_HOME,
    OPTION_THOROUGH,
    OPTION_TRY,
    OPTION_EXPECT,
    OPTION_PROFILE,
    OPTION_STRICT,
    OPTION_TRACE,
    OPTION_TIMEOUT,
    OPTION_TRUST_MANAGED,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_VERBOSE,
} SharedOption;

static const struct {
    SharedOption code;
    const char *name, *value, *help;
} shared[] = {
    {OPTION_PROJECT, "project", "DIR", "where Claude Code starts (default: here)"},
    {OPTION_SETTINGS, "settings", "[SCOPE=]FILE",
     "a file or JSON for user, project, local, managed or flag (default)"},
    {OPTION_MODE, "permission-mode", "MODE",
     "as for Claude Code; say default if you run claude -p"},
    {OPTION_ADD_DIR, "add-dir", "DIR", "as for Claude Code"},
    {OPTION_BACKEND, "backend", "NAME",
     "claude (default), srt, bwrap, seatbelt, exec or none; may be repeated"},
    {OPTION_CLAUDE, "claude", "PATH", "the Claude Code to run; repeat to compare releases"},
    {OPTION_SRT, "srt", "PATH", "the sandbox-runtime to run"},
    {OPTION_SRT_SETTINGS, "srt-settings", "FILE",
     "check srt's own settings file, and not Claude Code's"},
    {OPTION_EXEC, "exec", "WRAPPER", "the command that the backend exec puts before the probes"},
    {OPTION_LAB, "lab", "NAME", "private (default where it works) or plain"},
    {OPTION_HOME, "home", "NAME", "the lab's home: mirror (default), fresh or full"},
    {OPTION_THOROUGH, "thorough", NULL, "measure every tool call, not only the most telling"},
    {OPTION_TRY, "try", "OP:TARGET", "add a check, such as read:~/.netrc or proxy:example.com"},
    {OPTION_EXPECT, "expect", "FILE", "your own must and must-not checks, and accepted findings"},
    {OPTION_PROFILE, "profile", "NAME",
     "what a tool needs: git, npm, pnpm, uv, cargo, go, gradle and more"},
    {OPTION_STRICT, "strict", NULL, "also fail on a problem, exposure or skip; implies --thorough"},
    {OPTION_TRACE, "trace", NULL, "show the system calls behind each result (needs strace)"},
    {OPTION_TIMEOUT, "timeout", "SECONDS",
     "how long a launch may take (default: 30, more for large plans)"},
    {OPTION_TRUST_MANAGED, "trust-managed", NULL,
     "let the plain lab run what managed settings name"},
    {OPTION_FORMAT, "format", "NAME", "the report's format (default: text)"},
    {OPTION_OUTPUT, "output", "FILE", "write the report there"},
    {OPTION_VERBOSE, "verbose", NULL, "show everything, and not only what fits one screen"},
};

/* What is collected on the way to Options. */
typedef struct {
    const Command *command;
    Options *options;
    const char *project;
    TargetOptions choices;
} Parsing;

static bool is_offered(const Command *command, SharedOption option)
{
    if (command->only_options)
        return strings_have(text_split(command->only_options, ' '),
                            shared[option - OPTION_PROJECT].name);
    switch (option) {
    case OPTION_PROJECT:
    case OPTION_SETTINGS:
    case OPTION_MODE:
    case OPTION_ADD_DIR:
    case OPTION_HOME:
    case OPTION_THOROUGH:
    case OPTION_EXPECT:
    case OPTION_PROFILE: return !command->brings_machines;
    case OPTION_TRY:
        return !command->brings_machines && !command->compares && !command->ignores_tries;
    case OPTION_SRT_SETTINGS:
    case OPTION_STRICT: return !command->brings_machines && !command->compares;
    case OPTION_TRACE: return !command->compares;
    default: return true;
    }
}

static const char *help_line(const char *name, const char *value, const char *help)
{
    return text_format("  %-25s %s\n", text_format("--%s %s", name, value ? value : ""), help);
}

static const char *full_help(const Command *command)
{
    Buffer help = {0};
    buffer_add(&help, text_format("%s\nOptions:\n", command->help));
    for (size_t i = 0; i < COUNT(shared); i++)
        if (is_offered(command, shared[i].code))
            buffer_add(&help, help_line(shared[i].name, shared[i].value, shared[i].help));
    buffer_add(&help, help_line("help", NULL, "show this"));
    return buffer_text(&help);
}

static void take_settings(LaunchOptions *launch, const char *value)
{
    size_t length = strcspn(value, "=");
    int scope =
        value[length] ? text_index(scope_names, SCOPE_COUNT, text_slice(value, length)) : -1;
    const char *candidate = scope < 0 ? value : value + length + 1;
    scope = scope < 0 ? SCOPE_FLAG : scope;
    if (launch->candidates[scope])
        fail(EXIT_USAGE, "--settings names the %s scope twice", scope_names[scope]);
    /* A shell does not expand "~" after "scope=". */
    if (text_starts(candidate, "~/") && getenv("HOME"))
        candidate = text_format("%s%s", getenv("HOME"), candidate + 1);
    launch->candidates[scope] = candidate;
}

static void take_requested(Request *request, const char *value)
{
    RequestedCheck requested = {.origin = ORIGIN_TRY};
    const char *error = requested_check_parse(value, &requested);
    if (error)
        fail(EXIT_USAGE, "--try \"%s\": %s", value, error);
    LIST_ADD(request->expectations.requested_checks, requested);
}

static int parse_timeout(const char *value)
{
    char *end;
    long seconds = strtol(value, &end, 10);
    if (*end || seconds < 1 || seconds > LONGEST_TIMEOUT_SECONDS)
        fail(EXIT_USAGE, "--timeout \"%s\": give whole seconds, from 1 to %d", value,
             LONGEST_TIMEOUT_SECONDS);
    return (int)seconds;
}

const ReportFormat *options_find_format(const char *name)
{
    const char *error;
    const ReportFormat *format = report_find_format(name, &error);
    fail_unless(format, EXIT_USAGE, &error);
    return format;
}

void options_require_no_sandbox(const char *command)
{
    if (machine_host_is_in_sandbox())
        fail(EXIT_INCONCLUSIVE,
             "this is inside a sandbox, where only `explain`, `doctor` and `why --log` work. The "
             "user can "
             "type `!sandcheck %s` in Claude Code, or run it in a terminal",
             command);
}

static void take_shared(Parsing *parsing, SharedOption option, const char *value)
{
    const char *error;
    Request *request = &parsing->options->request;
    switch (option) {
    case OPTION_PROJECT: LIST_ADD(parsing->options->projects, parsing->project = value); break;
    case OPTION_SETTINGS: take_settings(&request->launch, value); break;
    case OPTION_MODE:
        request->launch.permission_mode = mode_names[options_choose(
            "--permission-mode", text_equals(value, "manual") ? "default" : value, mode_names,
            COUNT(mode_names))];
        break;
    case OPTION_ADD_DIR: LIST_ADD(request->launch.added_folders, value); break;
    case OPTION_BACKEND: LIST_ADD(parsing->choices.backends, value); break;
    case OPTION_CLAUDE: LIST_ADD(parsing->choices.claudes, value); break;
    case OPTION_SRT: LIST_ADD(parsing->choices.srts, value); break;
    case OPTION_SRT_SETTINGS: parsing->choices.srt_settings = value; break;
    case OPTION_EXEC: request->options.wrapper = text_trim(value); break;
    case OPTION_LAB:
        request->lab = (LabKind)options_choose("--lab", value, lab_names, COUNT(lab_names));
        request->lab_is_chosen = true;
        break;
    case OPTION_HOME:
        request->layout.home =
            (HomeShape)options_choose("--home", value, home_shape_names, COUNT(home_shape_names));
        break;
    case OPTION_THOROUGH: request->thorough = true; break;
    case OPTION_TRY: take_requested(request, value); break;
    case OPTION_EXPECT:
        fail_unless(parsing->command->compares ||
                        expectations_read(&request->expectations, value, &error),
                    EXIT_USAGE, &error);
        LIST_ADD(parsing->options->expectation_files, value);
        break;
    case OPTION_PROFILE:
        fail_unless(expectations_add_profile(&request->expectations, value, &error), EXIT_USAGE,
                    &error);
        break;
    case OPTION_STRICT: request->strict = request->thorough = true; break;
    case OPTION_TRACE:
        if (!file_find_program("strace", getenv("PATH")))
            fail(EXIT_INCONCLUSIVE, "--trace needs strace on PATH. %s",
                 install_advice_for("strace"));
        request->trace = parsing->options->verbose = true;
        break;
    case OPTION_TIMEOUT: request->options.timeout_seconds = parse_timeout(value); break;
    case OPTION_TRUST_MANAGED: request->options.trust_managed = true; break;
    case OPTION_FORMAT: options_find_format(parsing->options->format = value); break;
    case OPTION_OUTPUT: parsing->options->output = value; break;
    case OPTION_VERBOSE: parsing->options->verbose = true; break;
    }
}

/* Inline settings and a wrapper's command may hold secrets, so no report repeats them. */
static void remember(Options *options, SharedOption option, const char *value)
{
    if (option == OPTION_FORMAT || option == OPTION_OUTPUT || option == OPTION_VERBOSE ||
        option == OPTION_TRACE)
        return;
    if (option == OPTION_EXEC || (option == OPTION_SETTINGS && strchr(value, '{')))
        options->is_repeatable = false;
    for (size_t i = 0; i < COUNT(shared); i++)
        if (shared[i].code == option)
            LIST_ADD(options->given, text_format("--%s", shared[i].name));
    if (value)
        LIST_ADD(options->given, value);
}

static void take(void *context, int option, const char *value)
{
    Parsing *parsing = context;
    if (option >= FIRST_OWN_OPTION) {
        parsing->command->take(parsing->command->context, option, value);
        return;
    }
    take_shared(parsing, (SharedOption)option, value);
    remember(parsing->options, (SharedOption)option, value);
}

static const struct option *all_options(const Command *command)
{
    LIST_OF(struct option) all = {0};
    for (size_t i = 0; i < COUNT(shared); i++)
        if (is_offered(command, shared[i].code))
            LIST_ADD(all, (struct option){shared[i].name, shared[i].value != NULL, NULL,
                                          (int)shared[i].code});
    for (const struct option *own = command->own; own && own->name; own++)
        LIST_ADD(all, *own);
    LIST_ADD(all, (struct option){0});
    return all.items;
}

/* The shell turns `--project ~/code/a*` into one value and some operands, with any file there. */
static void take_more_projects(Parsing *parsing)
{
    Options *options = parsing->options;
    if (options->operands.count && !options->projects.count)
        fail(EXIT_USAGE, "unexpected \"%s\"; see `sandcheck %s --help`", options->operands.items[0],
             parsing->command->name);
    if (!options->operands.count)
        return;
    Strings all = options->projects;
    EACH (operand, options->operands)
        LIST_ADD(all, operand);
    options->projects = options->operands = (Strings){0};
    options->is_repeatable = false;
    struct stat status;
    EACH (path, all)
        if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
            LIST_ADD(options->projects, parsing->project = path);
}

static void describe_machine(Options *options, Platform platform, const char *project)
{
    Machine *machine = &options->request.machine;
    const char *error;
    fail_unless(
        machine_describe(machine, "", platform, project, machine_host_environment(), &error),
        EXIT_USAGE, &error);
    options->folder = machine->project;
    project = options->projects.count ? machine->project : machine_session_project(machine);
    if (!text_equals(project, machine->project))
        fail_unless(machine_describe(machine, "", platform, project, machine->environment, &error),
                    EXIT_USAGE, &error);
    own_path_restrict(machine);
}

/* A sandbox can hide the settings that make it. */
static void require_settings_in_sight(const Request *request)
{
    const Machine *machine = &request->machine;
    bool is_given = false, is_on = machine_variable(machine, SCRUB_VARIABLE) != NULL;
    EACH (file, request->files) {
        is_given |= request->launch.candidates[file->scope] != NULL;
        is_on |= json_is_true(json_at(file->document.root, KEY_SANDBOX_ENABLED));
    }
    if (machine_is_in_sandbox(machine) && !is_given &&
        !(is_on && machine_has(machine, machine->config)))
        fail(EXIT_INCONCLUSIVE,
             "this is inside a sandbox whose settings cannot be seen from here. The user can type "
             "`!sandcheck …` in Claude Code, or run it in a terminal");
}

Options *options_parse(const Command *command, int argc, char **argv)
{
    Options *options = NEW(Options);
    *options = (Options){.format = "text",
                         .is_repeatable = true,
                         .request.options.timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    Request *request = &options->request;
    if (command->timeout_seconds)
        request->options.timeout_seconds = command->timeout_seconds;
    Parsing parsing = {command, options, .project = "."};
    options->operands = arguments_parse(
        &(ArgumentSyntax){command->name, all_options(command), take, &parsing, full_help(command),
                          command->takes_projects ? (size_t)argc : command->most_operands},
        argc, argv);
    if (command->takes_projects)
        take_more_projects(&parsing);

    if (!command->works_in_sandbox)
        options_require_no_sandbox(argc > 1 ? text_format("%s …", command->name) : command->name);
    const Strings environment = machine_host_environment();
    Platform platform = command->platform ? *command->platform : machine_host_platform();
    const bool has_several = options->projects.count > 1;
    if (has_several && (!command->takes_projects || parsing.choices.srt_settings))
        fail(EXIT_USAGE, "%s takes one --project",
             command->compares         ? "diff --base"
             : command->takes_projects ? "--srt-settings"
                                       : command->name);
    if (!command->brings_machines && !(has_several && command->takes_projects)) {
        describe_machine(options, platform, parsing.project);
        targets_read_settings(request, &parsing.choices);
        if (!parsing.choices.srt_settings)
            require_settings_in_sight(request);
    } else if (parsing.choices.srt_settings) {
        fail(EXIT_USAGE, "`sandcheck %s` brings its own settings, and takes no --srt-settings",
             command->name);
    }
    if (command->brings_machines)
        own_path_restrict_here();
    /* A command that `why` runs can print one of these with nothing around it. */
    EACH (assignment, environment)
        secret_text_remember(assignment);
    EACH (file, request->files)
        secret_text_remember(buffer_text(&file->content));
    options->targets = targets_list(request, &parsing.choices);
    *request = *options->targets.items[0];
    Inputs inputs = {0};
    EACH (file, options->expectation_files)
        LIST_ADD(inputs.files, file);
    EACH (target, options->targets)
        inputs_add_request(&inputs, target);
    inputs_require_apart(inputs, options->output);
    return options;
}

void options_record(const Options *options, Result *result)
{
    result->has_options = options->is_repeatable;
    result->options = options->is_repeatable ? options->given : (Strings){0};
}
