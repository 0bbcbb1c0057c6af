#include <stdlib.h>

#include "base/escape.h"
#include "base/files.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/fail.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/own-path.h"
#include "commands/doctor/launch-test.h"
#include "host/host.h"
#include "reports/page.h"
#include "settings/scopes.h"

enum { TIMEOUT_SECONDS = 30, LINES_OF_MESSAGE = 4, LINES_OF_FIX = 9 };

static const char help[] =
    "Usage: sandcheck doctor [--claude PATH] [--format NAME] [--output FILE] [--verbose]\n"
    "\n"
    "Tries what the sandbox needs from this machine, and gives the remedy for what is missing.\n"
    "Exits 0 if the machine is healthy, 1 if not, and 2 on wrong usage.\n"
    "\n"
    "  --claude PATH  the Claude Code to try (default: the one on PATH)\n"
    "  --format NAME  text (the default) or json\n"
    "  --output FILE  write there, and not to standard output\n"
    "  --verbose      show everything, and not only what fits one screen\n"
    "\n"
    "Examples:\n"
    "  sandcheck doctor\n"
    "  sandcheck doctor --claude ~/.local/bin/claude --format json\n";

typedef struct {
    const char *claude, *output;
    bool as_json, verbose;
} DoctorOptions;

static void take(void *context, int option, const char *value)
{
    DoctorOptions *options = context;
    switch (option) {
    case 'c': options->claude = value; break;
    case 'o': options->output = value; break;
    case 'v': options->verbose = true; break;
    default:
        options->as_json = options_choose("--format", value, (const char *[]){"text", "json"}, 2);
    }
}

static DoctorOptions parse_choices(int argc, char **argv)
{
    static const struct option table[] = {{"claude", required_argument, NULL, 'c'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {0}};
    DoctorOptions options = {0};
    arguments_parse(&(ArgumentSyntax){"doctor", table, take, &options, .help = help}, argc, argv);
    return options;
}

static Request usual_request(const char *claude)
{
    Strings environment = machine_host_environment();
    /* A container starts in /, which cannot be a project. */
    const char *project = text_equals(file_real_path("."), "/") ? "/tmp" : ".";
    Request request = {.backend = &backend_claude,
                       .options = {.program = claude, .timeout_seconds = TIMEOUT_SECONDS},
                       .only_requested = true};
    const char *error;
    fail_unless(machine_describe(&request.machine, "", machine_host_platform(), project,
                                 environment, &error) &&
                    scopes_read(&request.files, &request.machine, &request.launch, &error),
                EXIT_USAGE, &error);
    own_path_restrict(&request.machine);
    return request;
}

static Diagnoses examine(const Request *request)
{
    const Setup *usual = setup_create(request);
    const Plan *plan = setup_empty_plan(usual, usual->files);
    Diagnoses diagnoses = host_examine(plan->settings);
    launch_test_examine(&diagnoses, plan, usual);
    return diagnoses;
}

/* No fault is not enough: the sandbox must have been seen to refuse something. */
static bool is_healthy(Diagnoses diagnoses)
{
    bool proved = false;
    EACH (diagnosis, diagnoses)
        proved |= text_equals(diagnosis.subject, "sandbox") && diagnosis.health == HEALTH_OK;
    return proved && diagnoses_join_faults(diagnoses).health == HEALTH_OK;
}

static void print_json(FILE *out, Diagnoses diagnoses)
{
    json_t *findings = json_array();
    EACH (diagnosis, diagnoses)
        json_array_append_new(findings, json_pack("{ss ss so so}", "subject", diagnosis.subject,
                                                  "status", health_names[diagnosis.health],
                                                  "message", json_from_text(diagnosis.message),
                                                  "fix", json_from_text(diagnosis.fix)));
    json_t *report =
        json_pack("{si sb ss so}", "format", RESULT_FORMAT, "healthy", is_healthy(diagnoses),
                  "platform", platform_names[machine_host_platform()], "findings", findings);
    json_write(out, report);
}

static Headline headline_of_machine(Diagnoses diagnoses)
{
    Strings faults = {0};
    EACH (diagnosis, diagnoses)
        if (diagnosis.health == HEALTH_FAULT && !strings_have(faults, diagnosis.subject))
            LIST_ADD(faults, diagnosis.subject);
    if (is_healthy(diagnoses))
        return (Headline){"✓", "The sandbox works on this machine", TONE_GOOD};
    if (machine_host_is_in_sandbox())
        return (Headline){"?", "This is inside a sandbox, so it says little about your machine",
                          TONE_WARN};
    return (Headline){"✗",
                      phrase_pair("The sandbox is not in working order on this machine", ": see ",
                                  text_join(faults, ", ")),
                      TONE_BAD};
}

static Page page_of(Diagnoses diagnoses, bool verbose)
{
    static const struct {
        Health health;
        Tone tone;
    } order[] = {{HEALTH_FAULT, TONE_BAD},
                 {HEALTH_WARNING, TONE_WARN},
                 {HEALTH_UNTESTED, TONE_QUIET},
                 {HEALTH_OK, TONE_GOOD}};
    Page page = {verbose ? PAGE_WHOLE : PAGE_SCREEN, headline_of_machine(diagnoses),
                 .next = is_healthy(diagnoses)
                             ? (NextStep){.command = "sandcheck check"}
                             : (NextStep){"Make the fixes above first.", "sandcheck doctor"}};
    const Omission *omitted = page_omit(&page, 0, "more test", "more tests");
    PageItems items = {0};
    for (size_t i = 0; i < COUNT(order); i++)
        EACH (diagnosis, diagnoses) {
            if (diagnosis.health != order[i].health)
                continue;
            PageItem item = {
                health_names[diagnosis.health], .tone = order[i].tone,
                .title = diagnosis.subject,     .aside = escape_text(diagnosis.message),
                .lines = LINES_OF_MESSAGE,      .rank = items.count + 1,
                .counted_as = omitted};
            if (diagnosis.fix)
                rows_put(&item.rows,
                         (PageRow){"fix", escape_text(diagnosis.fix), ROW_ADVICE, LINES_OF_FIX});
            LIST_ADD(items, item);
        }
    page_add_items(&page, (PageSection){.items = items, .layout = LAYOUT_TABLE});
    return page;
}

int command_doctor(int argc, char **argv)
{
    DoctorOptions choices = parse_choices(argc, argv);
    Request request = usual_request(choices.claude);
    Inputs inputs = {0};
    inputs_add_request(&inputs, &request);
    inputs_require_apart(inputs, choices.output);
    Diagnoses diagnoses = examine(&request);
    FILE *out = output_open(choices.output);
    const Page page = page_of(diagnoses, choices.verbose);
    if (choices.as_json)
        print_json(out, diagnoses);
    else
        page_write(out, &page);
    output_close(out, choices.output);
    return is_healthy(diagnoses) ? EXIT_CONFORMS : EXIT_FAILS;
}
