#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/consent.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/saving.h"
#include "cli/why.h"
#include "commands/why/report.h"
#include "drafts/save.h"
#include "drafts/steps.h"
#include "policy/shell.h"
#include "run/transcripts.h"

static const char help[] =
    "Usage: sandcheck why [--write] [--online] [--in-place] [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "       sandcheck why --log FILE [--platform NAME] -- COMMAND [ARGUMENT]...\n"
    "       sandcheck why --last [--write]\n"
    "\n"
    "Runs your command under the real Claude Code, on a copy of your files that is thrown away.\n"
    "Says what was denied, by which rule, and the smallest change that makes the command work.\n"
    "Exits 0 if it works (or does after --write), 1 if the sandbox or a prompt stops it, 2 on\n"
    "wrong usage, and 3 if it fails anyway or the cause is unknown. The formats are text and "
    "json.\n"
    "Each run may take 120 seconds, unless you give --timeout.\n"
    "\n"
    "  --write                   make the change; it never opens a secret or excludes a command\n"
    "  --online                  let the command reach the hosts that your settings allow\n"
    "  --allow-host NAME         agree to add this host, if the command needs it; may be repeated\n"
    "  --allow-path PATH         agree to open this place, which is no cache; may be repeated\n"
    "  --disk-limit MEGABYTES    how much one run may write, into memory (default: 2048)\n"
    "  --log FILE                run nothing, and read what the command printed; - is standard "
    "input\n"
    "  --platform NAME           with --log: linux, macos or wsl2 (default: this machine's)\n"
    "  --last                    take this project's newest failed command from the transcripts\n"
    "  --in-place                run on your real files, whose changes stay, and ask nothing\n"
    "\n"
    "Examples:\n"
    "  sandcheck why -- npm test\n"
    "  sandcheck why --write --online -- cargo build\n"
    "  sandcheck why -- 'make && make check'\n";

enum {
    OPTION_WRITE = FIRST_OWN_OPTION,
    OPTION_ONLINE,
    OPTION_IN_PLACE,
    OPTION_ALLOW_HOST,
    OPTION_ALLOW_PATH,
    OPTION_DISK_LIMIT,
    OPTION_LOG,
    OPTION_PLATFORM,
    OPTION_LAST,
};
enum {
    DEFAULT_SECONDS = 120,
    DEFAULT_MEGABYTES = 2048,
    FEWEST_MEGABYTES = 8,
    MOST_MEGABYTES = 1 << 20,
    LONGEST_COMMAND = 16384,
    DAYS_FOR_LAST = 30,
};

static void tell_denial(const Finding *denial)
{
    if (!isatty(STDERR_FILENO))
        return;
    progress_clear();
    fprintf(stderr, "Denied: %s\n", phrase_plain(why_report_title(denial)));
}

static long parse_megabytes(const char *value)
{
    char *end;
    const long megabytes = strtol(value, &end, 10);
    if (*end || megabytes < FEWEST_MEGABYTES || megabytes > MOST_MEGABYTES)
        fail(EXIT_USAGE, "--disk-limit \"%s\": give whole megabytes, from %d to %d", value,
             FEWEST_MEGABYTES, MOST_MEGABYTES);
    return megabytes;
}

typedef struct {
    WhyOptions why;
    const char *log;
    Platform platform;
    bool takes_last;
} WhyChoices;

static void take(void *context, int option, const char *value)
{
    WhyChoices *choices = context;
    WhyOptions *why = &choices->why;
    choices->takes_last |= option == OPTION_LAST;
    if (option == OPTION_LOG)
        choices->log = value;
    if (option == OPTION_PLATFORM)
        choices->platform =
            (Platform)options_choose("--platform", value, platform_names, PLATFORM_COUNT);
    why->will_write |= option == OPTION_WRITE;
    why->is_online |= option == OPTION_ONLINE;
    why->is_in_place |= option == OPTION_IN_PLACE;
    if (option == OPTION_DISK_LIMIT)
        why->megabytes = parse_megabytes(value);
    if (option == OPTION_ALLOW_HOST)
        consent_take_host(value);
    if (option == OPTION_ALLOW_PATH)
        consent_take_path(value);
}

/* As a person would type it, since permission rules match the text. */
const char *why_shell_line(Strings words)
{
    Strings quoted = {0};
    EACH (word, words) {
        const char *plain = text_replace(word, "=", "-");
        LIST_ADD(quoted,
                 text_equals(text_shell_quote(plain), plain) ? word : text_shell_quote(word));
    }
    return text_join(quoted, " ");
}

/* Claude Code refuses such a call before any sandbox starts. */
static bool has_control_character(const char *text)
{
    static const unsigned controls[][2] = {{0x00, 0x08}, {0x0b, 0x1f}, {0x7f, 0x9f}};
    unsigned point;
    for (size_t length; *text && (length = utf8_decode(text, &point)); text += length)
        if (utf8_is_among(point, controls, COUNT(controls)))
            return true;
    return false;
}

const char *why_command_of(Strings operands)
{
    if (!operands.count || !*text_trim(operands.items[0]))
        fail(EXIT_USAGE, "name the command, as in `sandcheck why -- npm test`");
    const bool is_line = operands.count == 1 && !file_real_path(operands.items[0]);
    const char *command = is_line ? operands.items[0] : why_shell_line(operands);
    if (strlen(command) > LONGEST_COMMAND || !text_equals(text_as_utf8(command), command))
        fail(EXIT_USAGE, "the command must be UTF-8 text of at most %d bytes", LONGEST_COMMAND);
    if (has_control_character(command))
        fail(EXIT_USAGE, "Claude Code runs no command that holds a control character: %s", command);
    return command;
}

/* The command's script, and each file that it names, are inputs. */
static void require_output_apart(const Options *options, const char *command, const char *log)
{
    Strings words = {0};
    if (log)
        LIST_ADD(words, log);
    EACH (operand, options->operands)
        LIST_ADD(words, operand);
    const CommandLine line = shell_parse(command);
    EACH (part, line.parts) {
        EACH (word, part.words)
            LIST_ADD(words, word);
        EACH (input, part.inputs)
            LIST_ADD(words, input);
    }
    Inputs inputs = {0};
    EACH (word, words) {
        const char *path = file_real_path(machine_expand(&options->request.machine, word));
        if (path)
            LIST_ADD(inputs.files, path);
    }
    inputs_require_apart(inputs, options->output);
}

static const char *line_that_writes(int argc, char **argv)
{
    const Strings words = {(const char **)argv + 1, (size_t)argc - 1, 0};
    return text_format("sandcheck why --write %s", why_shell_line(words));
}

/* Whether all of the change is now on the disk. */
static bool apply(const WhyAnswer *answer, const Request *request, WhyReport *report)
{
    report->undo_record = saving_apply(answer->drafts, request);
    bool is_complete = true;
    EACH (draft, answer->drafts->files)
        is_complete &= !draft_is_changed(&draft) || save_path(&draft);
    why_report_note_applied(report, is_complete);
    return is_complete;
}

static Excerpts read_log(const char *path)
{
    const int file = text_equals(path, "-") ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    ExcerptReader *reader = excerpts_start();
    char chunk[65536];
    ssize_t length = -1;
    while (file >= 0 && (length = read(file, chunk, sizeof chunk)) > 0)
        excerpts_add(reader, chunk, (size_t)length);
    if (length < 0)
        fail(EXIT_USAGE, "--log %s: %s", path, strerror(errno));
    return excerpts_finish(reader);
}

static bool keep_newest_failure(void *context, const RecordedCall *call)
{
    const RecordedCall **newest = context;
    if (text_equals(call->tool, "Bash") && !call->was_refused &&
        (call->has_failed || call->has_violations ||
         diagnosis_may_be_denied((CommandOutput){call->subject, .output = call->output})) &&
        call->confinement != CONFINEMENT_OUTSIDE && !(call->is_retry && !call->confinement) &&
        (!*newest || strcmp(call->time, (*newest)->time) >= 0))
        *newest = call;
    return *newest == call;
}

static const RecordedCall *find_last_failure(const Machine *machine)
{
    const RecordedCall *newest = NULL;
    const char *project = machine->project;
    transcripts_read((TranscriptQuery){machine,
                                       time(NULL) - DAYS_FOR_LAST * 86400L,
                                       {&project, 1, NULL},
                                       keep_newest_failure,
                                       (void *)&newest});
    if (!newest)
        fail(EXIT_INCONCLUSIVE,
             "no sandboxed command of this project has failed in the last %d days", DAYS_FOR_LAST);
    return newest;
}

/* Claude's shell keeps its folder from one call to the next. */
static const char *command_from_project(const RecordedCall *call, const Machine *machine)
{
    return text_equals(call->folder, machine->project)
               ? call->subject
               : text_format("cd %s && %s", text_shell_quote(call->folder), call->subject);
}

/* Claude chose that command, so a person sees all of it first. NULL if it is not to be run. */
static const char *agree_to_run(const RecordedCall *call, const Machine *machine)
{
    const char *command = command_from_project(call, machine);
    return !has_control_character(command) && strlen(command) < LONGEST_COMMAND - 1 &&
                   consent_ask(
                       text_format("The last command that failed: %s  Run it again?", command))
               ? command
               : NULL;
}

static const WhyAnswer *find_answer(const Options *options, WhyChoices *choices)
{
    const Request *request = &options->request;
    WhyOptions *why = &choices->why;
    const RecordedCall *last = choices->takes_last ? find_last_failure(&request->machine) : NULL;
    why->command = last ? agree_to_run(last, &request->machine) : why_command_of(options->operands);
    require_output_apart(options, why->command ? why->command : "", choices->log);
    if (last && !why->command) {
        why->command = command_from_project(last, &request->machine);
        const WhyAnswer *told = answer_from_output(
            request, why, (CommandOutput){last->subject, last->folder, .output = last->output},
            release_parse(last->version) ? last->version : NULL);
        const Setup *setup = why->will_write ? setup_create(request) : NULL;
        consent_start(&request->machine, false, why->will_write);
        return setup && setup->lab == LAB_PLAIN ? answer_with_canary_proof(told, setup) : told;
    }
    if (choices->log)
        return answer_from_output(
            request, why,
            (CommandOutput){why->command, options->folder, .output = read_log(choices->log)}, NULL);
    consent_start(&request->machine, why->is_online, why->will_write);
    const char *error;
    progress_show("Reading your settings");
    const WhyAnswer *answer = answer_find(request, why, &error);
    progress_clear();
    fail_unless(answer, EXIT_USAGE, &error);
    return answer;
}

static void require_sound_choices(const Options *options, const WhyChoices *choices)
{
    const WhyOptions *why = &choices->why;
    if (!choices->log)
        options_require_no_sandbox("why -- COMMAND");
    if (!text_equals(options->format, "json") && !text_equals(options->format, "text"))
        fail(EXIT_USAGE, "why has the formats text and json, not %s", options->format);
    if (options->targets.count > 1 || options->request.backend != &backend_claude)
        fail(EXIT_USAGE, "why runs the command under one Claude Code, and no other backend");
    if (choices->log &&
        (why->will_write || why->is_online || why->is_in_place || choices->takes_last))
        fail(EXIT_USAGE,
             "--log runs nothing, and so takes no --write, --online, --in-place or --last");
    if (!choices->log && choices->platform != machine_host_platform())
        fail(EXIT_USAGE, "--platform needs --log, since a command runs only on this machine");
    if (choices->takes_last && options->operands.count)
        fail(EXIT_USAGE, "--last finds the command itself, and takes none");
}

static bool agree_to_real_run(const char *command)
{
    progress_clear();
    return consent_ask(text_format("There is no private lab here. Run %s once in the sandbox, on "
                                   "your real files? What it changes stays changed.",
                                   command));
}

static const WhyOptions usual_options = {.megabytes = DEFAULT_MEGABYTES,
                                         .agrees_to_real_run = agree_to_real_run,
                                         .agrees_to_host = consent_to_host,
                                         .agrees_to_grant = consent_to_grant,
                                         .tell = progress_show,
                                         .tell_denial = tell_denial};

ExitCode why_mend(const Request *planned, const char *command, bool is_online, WhyReport *report,
                  const char **error)
{
    Request *request = NEW(Request);
    *request = *planned;
    request->options.timeout_seconds += DEFAULT_SECONDS;
    WhyOptions *why = NEW(WhyOptions);
    *why = usual_options;
    why->command = command;
    why->is_online = is_online;
    why->will_write = true;
    const char *obstacle;
    const WhyAnswer *answer = answer_find(request, why, &obstacle);
    progress_clear();
    if (!answer) {
        *error = obstacle;
        return EXIT_INCONCLUSIVE;
    }
    *report = why_report_create(answer);
    return answer_exit_code(answer, answer_has_change(answer) && apply(answer, request, report));
}

int command_why(int argc, char **argv)
{
    static const struct option own[] = {{"write", no_argument, NULL, OPTION_WRITE},
                                        {"online", no_argument, NULL, OPTION_ONLINE},
                                        {"in-place", no_argument, NULL, OPTION_IN_PLACE},
                                        {"allow-host", required_argument, NULL, OPTION_ALLOW_HOST},
                                        {"allow-path", required_argument, NULL, OPTION_ALLOW_PATH},
                                        {"disk-limit", required_argument, NULL, OPTION_DISK_LIMIT},
                                        {"log", required_argument, NULL, OPTION_LOG},
                                        {"platform", required_argument, NULL, OPTION_PLATFORM},
                                        {"last", no_argument, NULL, OPTION_LAST},
                                        {0}};
    WhyChoices choices = {usual_options, .platform = machine_host_platform()};
    const Options *options =
        options_parse(&(Command){"why", help, own, take, &choices, (size_t)argc, &choices.platform,
                                 .timeout_seconds = DEFAULT_SECONDS, .ignores_tries = true,
                                 .works_in_sandbox = true},
                      argc, argv);
    require_sound_choices(options, &choices);
    const WhyAnswer *answer = find_answer(options, &choices);
    const bool will_write = choices.why.will_write;
    WhyReport report = why_report_create(answer);
    FILE *out = output_open(options->output);
    const bool is_written =
        will_write && answer_has_change(answer) && apply(answer, &options->request, &report);
    if (text_equals(options->format, "json")) {
        json_write(out, why_report_to_json(&report));
    } else {
        const Page page = why_report_page(&report, options->verbose,
                                          will_write ? NULL : line_that_writes(argc, argv));
        page_write(out, &page);
    }
    saving_finish_report(out, options);
    return (int)answer_exit_code(answer, is_written);
}
