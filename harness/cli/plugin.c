#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/child.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "commands/plugin/plugin.h"
#include "settings/scopes.h"

static const char help[] = "Usage: sandcheck plugin install|uninstall [--claude PATH]\n"
                           "\n"
                           "Adds sandcheck to Claude Code as a plugin, or removes it. It needs no "
                           "network. The plugin tells\n"
                           "Claude and you why the sandbox stopped a command, and what is newly "
                           "open when Claude Code starts.\n"
                           "It never runs a command again, edits settings or blocks a call. "
                           "Install it again after an upgrade.\n";

enum { LARGEST_EVENT = 32 << 20, LONGEST_ARGUMENTS = 1 << 20, CHECK_SECONDS = 15 };

typedef LIST_OF(char *) Arguments;

static void add_option(Arguments *arguments, const char *name, const char *value)
{
    LIST_ADD(*arguments, text_format("%s=%s", name, value));
}

/* Linux shows how the Claude Code that calls us was started. */
static void add_launch(Arguments *arguments, long claude)
{
    const char *program = file_real_path(text_format("/proc/%ld/exe", claude));
    if (program && !text_starts(path_name(program), "node"))
        add_option(arguments, "--claude", program);
    Buffer line;
    file_read(text_format("/proc/%ld/cmdline", claude), LONGEST_ARGUMENTS, &line);
    const char *before = "", *end = buffer_text(&line) + line.length;
    for (const char *word = buffer_text(&line); word < end; word += strlen(before = word) + 1) {
        static const char *const passed[] = {"--settings", "--permission-mode", "--add-dir"};
        for (size_t i = 0; i < COUNT(passed); i++)
            if (text_equals(before, passed[i]) || text_starts(text_after(word, passed[i]), "="))
                add_option(arguments, passed[i],
                           text_equals(before, passed[i]) ? word : strchr(word, '=') + 1);
        if (text_equals(word, "--dangerously-skip-permissions"))
            add_option(arguments, "--permission-mode", mode_names[MODE_BYPASS]);
    }
}

/* As in "claude-code_2-1-358_harness"; NULL if it does not say. */
static const char *calling_version(void)
{
    const char *version = text_after(getenv("AI_AGENT"), "claude-code_");
    version = version ? text_replace(text_slice(version, strcspn(version, "_")), "-", ".") : NULL;
    return release_parse(version) ? version : NULL;
}

static const Request *request_of_session(const json_t *event)
{
    const char *project = getenv("CLAUDE_PROJECT_DIR"), *claude = getenv("CLAUDE_PID");
    Arguments arguments = {0};
    LIST_ADD(arguments, "plugin");
    project = project ? project : json_text(event, "cwd");
    if (!project || chdir(project) != 0)
        child_fail("there is no project");
    add_launch(&arguments, claude ? strtol(claude, NULL, 10) : 0);
    const Strings own_variables =
        json_strings(json_object_get(bundle_data("why.json"), "hookVariables"));
    EACH (name, own_variables)
        unsetenv(name);
    const int count = (int)arguments.count;
    LIST_ADD(arguments, NULL);
    return &options_parse(&(Command){"plugin", help, .timeout_seconds = CHECK_SECONDS}, count,
                          arguments.items)
                ->request;
}

static PluginAnswer answer_call(const json_t *event)
{
    const char *failure = json_text(event, "error"),
               *command = json_text(json_object_get(event, "tool_input"), "command");
    const json_t *response = json_object_get(event, "tool_response");
    const char *parts[] = {failure, json_text(response, "stdout"), json_text(response, "stderr")};
    if (!command || json_flag(event, "is_interrupt"))
        return (PluginAnswer){0};
    Buffer output = {0};
    for (size_t i = 0; i < COUNT(parts); i++)
        buffer_format(&output, "%s\n", parts[i] ? parts[i] : "");
    /* Nearly every call ends here, before any settings are read. */
    const Excerpts excerpts = excerpts_of(buffer_text(&output));
    if (!excerpts.count)
        return (PluginAnswer){0};
    const char *version = calling_version(), *folder = json_text(event, "cwd");
    const Request *request = request_of_session(event);
    return plugin_advise(
        diagnoser_create(request, version),
        (CommandOutput){command, text_starts(folder, "/") ? folder : request->machine.project,
                        excerpts, !failure},
        json_is_true(json_at(event, "tool_input.dangerouslyDisableSandbox")));
}

static json_t *answer_event(const void *context)
{
    const Buffer *input = context;
    const json_t *event = json_loadb(buffer_text(input), input->length, JSON_ALLOW_NUL, NULL);
    const char *name = json_text(event, "hook_event_name");
    PluginAnswer answer = {0};
    if (text_equals(name, "SessionStart"))
        answer = plugin_greet(request_of_session(event));
    else if (text_starts(name, "PostToolUse"))
        answer = answer_call(event);
    json_t *reply = json_object();
    json_set_text(reply, "systemMessage",
                  answer.for_person ? escape_text(answer.for_person) : NULL);
    if (answer.for_model)
        json_object_set_new(reply, "hookSpecificOutput",
                            json_pack("{ss so}", "hookEventName", name, "additionalContext",
                                      json_from_text(answer.for_model)));
    return reply;
}

/* Any other status would be shown to the user, and 2 to the model. So the work is done in a child,
 * which may fail in any way. */
static int run_hook(void)
{
    Buffer input = {0};
    char chunk[65536];
    for (ssize_t length; (length = read(STDIN_FILENO, chunk, sizeof chunk)) > 0;)
        if (input.length < LARGEST_EVENT)
            buffer_add_bytes(&input, chunk, (size_t)length);
    const char *error;
    Child child = child_start("the hook", answer_event, &input);
    const json_t *reply = child_finish(&child, &error);
    if (json_object_size(reply))
        json_write(stdout, reply);
    return EXIT_SUCCESS;
}

int command_plugin(int argc, char **argv)
{
    static const char *const actions[] = {"install", "uninstall"};
    if (argc == 2 && text_equals(argv[1], "hook"))
        return run_hook();
    const char *error;
    fail_unless(bundle_load(&error), EXIT_INCONCLUSIVE, &error);
    const Options *options = options_parse(
        &(Command){"plugin", help, .most_operands = 1, .only_options = "claude"}, argc, argv);
    if (!options->operands.count)
        fail(EXIT_USAGE, "say `sandcheck plugin install` or `sandcheck plugin uninstall`");
    Request request = options->request;
    if (options_choose("plugin", options->operands.items[0], actions, COUNT(actions))) {
        fail_unless(plugin_uninstall(&request, &error), EXIT_USAGE, &error);
        puts("The plugin is removed.");
        return EXIT_SUCCESS;
    }
    progress_show("Installing the plugin");
    fail_unless(plugin_install(&request, &error), EXIT_USAGE, &error);
    /* The next start is compared with the settings as Claude Code has just saved them. */
    fail_unless(scopes_read(&request.files, &request.machine, &request.launch, &error), EXIT_USAGE,
                &error);
    const char *news = plugin_greet(&request).for_person;
    progress_clear();
    puts("The plugin is installed. It works from the next start of Claude Code.");
    if (news)
        escape_print_line(stdout, news);
    return EXIT_SUCCESS;
}
