#include "commands/why/command-run.h"

#include <stdlib.h>
#include <string.h>

#include "backends/claude-phrases.h"
#include "commands/why/command-lab.h"
#include "evidence/messages.h"
#include "evidence/trace.h"

/* Of files and sockets, a trace knows better than the output. */
static bool is_beyond_trace(const Attempt *told)
{
    return told->op == OP_PROXY || told->op == OP_BASH ||
           (operations[told->op].writes && told->sign);
}

static const char *without_colours(const char *text)
{
    Buffer plain = {0};
    for (const char *code; (code = strstr(text, "\033["));) {
        const char *end = code + 2 + strspn(code + 2, "0123456789;");
        buffer_format(&plain, "%.*s", (int)((*end == 'm' ? code : end) - text), text);
        text = end + (*end == 'm');
    }
    buffer_format(&plain, "%s", text);
    return buffer_text(&plain);
}

static void take_output(CommandRun *run, const Question *question, const char *output)
{
    const Attempts told = messages_read(excerpts_of(output), question->options->command,
                                        question->machine->project, question->plan->policy);
    Attempts attempts = {0};
    /* They come first, so that a denial still shows that the command complained of it. */
    EACH (attempt, told) {
        bool is_confirmed = !run->options.is_traced || is_beyond_trace(&attempt);
        EACH (traced, run->attempts)
            if (!is_confirmed && traced.error && text_equals(traced.target, attempt.target) &&
                operations[traced.op].writes) {
                attempt = traced;
                attempt.is_told = is_confirmed = true;
            }
        if (is_confirmed)
            LIST_ADD(attempts, attempt);
    }
    EACH (attempt, run->attempts)
        LIST_ADD(attempts, attempt);
    run->attempts = attempts;

    const PlatformRelease release = question->plan->settings->platform_release;
    const char *violations = claude_find(release, output, SAYS_VIOLATIONS_FOLLOW).start;
    if (violations)
        output = text_slice(output, (size_t)(violations - output));
    const bool has_status_line = claude_says(release, output, SAYS_COMMAND_RAN);
    run->output = claude_says(release, output, SAYS_NO_OUTPUT)
                      ? ""
                      : text_trim(has_status_line ? output + strcspn(output, "\n") : output);
}

/* Older releases name a host only in their prompt, and without its port. */
static void take_asked_hosts(CommandRun *run, Strings hosts)
{
    EACH (host, hosts) {
        bool is_known = false;
        EACH (attempt, run->attempts)
            is_known |=
                attempt.op == OP_PROXY && text_starts(text_after(attempt.target, host), ":");
        if (!is_known)
            LIST_ADD(run->attempts, (Attempt){OP_PROXY, .target = host});
    }
}

static void take_watched(CommandRun *run)
{
    EACH (path, run->watched.lost_files)
        LIST_ADD(run->attempts, (Attempt){OP_CREATE, .target = path});
    const bool serves = run->watched.stop == STOP_SERVES;
    EACH (process, run->watched.lasting)
        if (serves || !process.was_used)
            LIST_ADD(run->attempts,
                     (Attempt){serves ? OP_BIND : OP_BASH, process.address ? process.address : "",
                               .program = process.program, .lasts = true});
}

static void unpack(CommandRun *run, const Question *question, const json_t *reply)
{
    const char *status = json_text(reply, "status");
    run->outcome = launch_outcome(reply);
    run->asked = json_flag(reply, "asked");
    run->classified = json_flag(reply, "classified");
    run->refused = run->outcome.bash_refused;
    run->watched = watched_from_json(json_object_get(reply, "watched"));
    if (run->outcome.end == END_TIMED_OUT)
        run->watched.stop = STOP_TIME;
    run->status = *status && !run->watched.stop ? (int)strtol(status, NULL, 10) : -1;
    if (json_flag(reply, "full") && run->status)
        run->watched.stop = STOP_DISK;
    run->attempts = trace_parse(json_text(reply, "trace"), question->machine->project);
    run->own_mounts = json_strings(json_object_get(reply, "mounts"));
    run->unused = json_strings(json_object_get(reply, "unused"));
    run->with_code = json_strings(json_object_get(reply, "withCode"));
    run->passed_hosts = json_strings(json_object_get(reply, "passed"));
    if (run->options.is_control)
        return;
    take_output(run, question, without_colours(json_text(reply, "output")));
    take_asked_hosts(run, json_strings(json_object_get(reply, "prompted")));
    take_watched(run);
}

CommandRun *command_run_start(const Question *question, CommandRunOptions options)
{
    CommandRun *run = NEW(CommandRun);
    options.is_online &= !options.is_control && !options.has_stand_ins;
    options.is_traced &= question->strace != NULL;
    Proof proof = drafts_proof(options.drafts, question->setup);
    proof.only_targets = true;
    *run = (CommandRun){options, options.is_control ? question->plan : proof_plan(proof).plan,
                        .status = -1};
    run->lab = child_start("a lab", command_lab_work, &(CommandJob){question, run});
    return run;
}

const CommandRun *command_run_finish(const Question *question, CommandRun *run)
{
    json_t *reply = child_finish(&run->lab, &run->outcome.no_lab);
    if (reply)
        unpack(run, question, reply);
    json_object_del(reply, "trace");
    return run;
}

bool command_run_is_sound(const CommandRun *run)
{
    return !run->outcome.no_lab && !launch_gave_up(&run->outcome) &&
           run->watched.stop != STOP_DISK && (run->outcome.probed || run->refused) &&
           !run->outcome.unconfined;
}

bool command_run_succeeds(const CommandRun *run)
{
    return run->status == 0 || run->watched.stop == STOP_SERVES ||
           run->watched.stop == STOP_WATCHES;
}
