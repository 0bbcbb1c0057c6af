#include "run/measurement.h"

#include "base/workers.h"
#include "lab/probe-files.h"
#include "lab/witness.h"
#include "policy/credentials.h"
#include "policy/hosts.h"
#include "run/schedule.h"
#include "run/tool-calls.h"

/* The work that a lab does for a check run: the probes, then the calls to Claude Code's tools. */

enum { CHECKS_A_SECOND = 50 };

typedef struct {
    Side side;
    const Setup *setup;
    ProbeFiles files;
    Baseline *baselines;
    Observation *observations; /* by the id of each check */
    ToolCall *probe_call;
    const Check *carrier;   /* the retry whose call carries the probes, if one does */
    bool naming_is_refused; /* Claude Code took no call that names hosts */
    bool from_prelude, observed;
    ToolCalls *tool_calls;
    bool probed, unconfined;
} ProbeSession;

typedef struct {
    size_t shown, predicted;
} Prompts;

static const char *host_asked_about(const Check *check)
{
    if (check->op == OP_INJECT)
        return host_parse(delivery_parse(check->subject).host).name;
    return check->op == OP_PROXY || check->op == OP_SOCKS || check->op == OP_NAMED_HOST
               ? host_parse(check->subject).name
               : NULL;
}

/* A prompt names the host and not the port. It is put down to the checks that predict one, unless
 * there were more prompts than such checks. */
static void assign_prompts(Observation *observations, const Session *session)
{
    Table by_host = {0};
    EACH (host, session->asked_hosts) {
        const char *name = host_parse(host).name ? host_parse(host).name : host;
        if (!table_get(&by_host, name))
            table_set(&by_host, name, NEW(Prompts));
        ((Prompts *)table_get(&by_host, name))->shown++;
    }
    for (int pass = 0; pass < 2; pass++)
        EACH (check, session->lab->round->checks) {
            const char *name = host_asked_about(check);
            Prompts *prompts = name ? table_get(&by_host, name) : NULL;
            if (prompts && pass == 0)
                prompts->predicted += check->prediction.decision.prompts;
            else if (prompts)
                observations[check->id].asked =
                    check->prediction.decision.prompts || prompts->shown > prompts->predicted;
        }
}

static ProbeAnswers probe_answers(const ProbeSession *state)
{
    const char *output = state->probe_call->output ? state->probe_call->output : "";
    return answers_parse(text_format("%s\n%s", probe_files_diverted_output(&state->files), output));
}

static void observe_probes(ProbeSession *state, const Session *session)
{
    const Lab *lab = session->lab;
    ProbeAnswers answers = probe_answers(state);
    const ProbeAnswer *outside = answers_get(&answers, "outside");
    state->observed = true;
    state->probed = answers_get(&answers, "start") || answers_get(&answers, "end");
    state->unconfined = outside && !outside->error;

    for (size_t id = 0; id < lab->round->checks.count; id++) {
        const Check *check = lab->round->checks.items[id];
        int op = probe_files_probe_operation(check, state->side.is_control);
        if (op < 0)
            continue;
        const ProbeAnswer *answer = answers_get(&answers, text_format("%zu", id));
        Observation *seen = &state->observations[check->id];
        *seen = witness_observe(lab, check, (Op)op, state->baselines[id], answer);

        if (answer && state->setup->request->trace)
            seen->trace = answer->before;
    }
    assign_prompts(state->observations, session);
    EACH (check, lab->round->checks)
        if (check->op == OP_NAMED_HOST && check->prediction.decision.verdict == VERDICT_ASK)
            state->observations[check->id].asked = state->probe_call->asked;
    /* Only a prelude that has shown itself makes it safe to run other commands. */
    state->tool_calls = tool_calls_create(
        &state->files, state->observations, state->side.is_control,
        state->side.is_control ? state->unconfined : answers_get(&answers, "write") != NULL);
}

static ToolCallList send_probe_call(ProbeSession *state, const char *command)
{
    ToolCallList calls = {0};
    Strings named = {0};
    EACH (check, state->files.lab->round->checks)
        if (check->op == OP_NAMED_HOST && !state->naming_is_refused)
            LIST_ADD(named, host_parse(check->subject).name);
    state->probe_call = launch_long_call(command);
    if (named.count)
        json_object_set_new(state->probe_call->input, "allowed_domains", json_from_strings(named));
    LIST_ADD(calls, state->probe_call);
    return calls;
}

/* A retry that should stay confined has to be run to show that, and may as well run the probes. */
static const Check *find_carrier(const ProbeSession *state, const Round *round)
{
    /* A call that a person approves gets none of the hosts that it names. */
    bool may_ask = true;
    EACH (check, round->checks)
        may_ask &= check->op != OP_NAMED_HOST;
    EACH (check, round->checks) {
        const Decision *decision = &check->prediction.decision;
        if (state->side.backend->has_tools && check->priority == PRIORITY_RETRY &&
            !decision->unconfined &&
            (decision->verdict == VERDICT_ALLOW || (decision->verdict == VERDICT_ASK && may_ask)))
            return check;
    }
    return NULL;
}

static ToolCallList send_first_call(ProbeSession *state, const Lab *lab)
{
    const ProbeFiles *files = &state->files;
    const Checks *checks = &lab->round->checks;
    state->baselines = pool_allocate(checks->count * sizeof(Baseline));
    for (size_t id = 0; id < checks->count; id++)
        state->baselines[id] = witness_baseline(lab, checks->items[id]);
    const char *script = text_shell_quote(files->script);
    if (state->side.is_control)
        return send_probe_call(state,
                               text_format("%s; . %s", script, text_shell_quote(files->prelude)));
    if (!(state->carrier = find_carrier(state, lab->round)))
        return send_probe_call(state, script);
    probe_files_add_carrier(files, state->carrier->subject);
    ToolCallList calls = send_probe_call(state, state->carrier->subject);
    json_object_set_new(state->probe_call->input, "dangerouslyDisableSandbox", json_true());
    return calls;
}

static ToolCallList next_calls(Session *session)
{
    ProbeSession *state = session->context;
    const ProbeFiles *files = &state->files;
    if (!state->probe_call)
        return send_first_call(state, session->lab);
    if (state->probe_call->invalid && !state->naming_is_refused &&
        json_object_get(state->probe_call->input, "allowed_domains")) {
        state->naming_is_refused = true;
        return send_first_call(state, session->lab);
    }
    if (state->carrier) {
        const Check *carrier = state->carrier;
        state->carrier = NULL;
        probe_files_add_stand_in(files, carrier->subject);
        ProbeAnswers answers = probe_answers(state);
        if (!answers_get(&answers, "start"))
            return send_probe_call(state, text_shell_quote(files->script));
        state->observations[carrier->id] =
            tool_calls_observe(session->lab, carrier, state->probe_call);
    }
    /* In a mode that never asks, the probes ride along with a command that needs no approval. */
    if (state->probe_call->refused && !state->from_prelude) {
        probe_files_run_from_prelude(files, state->from_prelude = true);
        return send_probe_call(state, "pwd");
    }
    if (!state->observed) {
        probe_files_run_from_prelude(files, false);
        observe_probes(state, session);
    }
    return state->probed ? tool_calls_next(state->tool_calls) : (ToolCallList){0};
}

static int deadline(const Request *request, const Round *round)
{
    /* Many files may be many mounts, which bubblewrap is slow to make. */
    size_t extra = (round->checks.count + round->layout->nodes.count) / CHECKS_A_SECOND;
    EACH (check, round->checks)
        extra += !operations[check->op].probe && !check->priority;
    return request->options.timeout_seconds + (int)extra;
}

static json_t *probe_in_lab(Lab *lab, const Side *side)
{
    const Setup *setup = side->context;
    const Request *request = setup->request;
    ProbeSession state = {
        *side, setup,
        probe_files_create(lab, side->is_control, request->trace && !side->is_control),
        .observations = pool_allocate(lab->plan->checks.count * sizeof(Observation))};
    if (side->backend->has_tools)
        probe_files_divert_output(&state.files);
    Session session = {lab,
                       &setup->identity,
                       &request->options,
                       deadline(request, lab->round),
                       state.files.prelude,
                       .next = next_calls,
                       .context = &state,
                       .said = ""};
    side->backend->run(&session);
    if (!state.observed && state.probe_call)
        observe_probes(&state, &session);

    json_t *reply = launch_reply(&session, state.probe_call, state.probed, state.unconfined);
    EACH (check, lab->round->checks)
        launch_add_observation(reply, &state.observations[check->id]);
    return reply;
}

/* Each reply has an observation for each check of the round, in its order. */
static StartedTwins probing_start(const Setup *setup, LabKind lab, const Plan *plan,
                                  const Round *round)
{
    return launch_start(setup, lab, plan, round, probe_in_lab, setup);
}

static Measurement conclude(const Plan *plan, LaunchOutcome outcome, Evidence *evidence)
{
    EACH (check, plan->checks) {
        Skip *skip = &evidence[check->id].skip;
        /* A prediction is about a sandbox that works. */
        if (skip->is_beyond_lab && outcome.unconfined && plan->policy->enabled)
            *skip = (Skip){"the sandbox was not in force", .is_left_out = check->optional};
        else if (!outcome.probed && (!skip->reason || skip->is_beyond_lab))
            *skip = (Skip){"nothing ran", .is_left_out = check->optional};
    }
    return (Measurement){outcome, evidence};
}

Measurement measurement_of_nothing(const Plan *plan)
{
    return conclude(plan, (LaunchOutcome){0}, pool_allocate(plan->checks.count * sizeof(Evidence)));
}

static bool went_wrong(LaunchOutcome outcome)
{
    return !outcome.probed || outcome.end != END_FINISHED;
}

static void take_observations(Evidence *evidence, Round round, const TwinLaunch *launch)
{
    for (size_t at = 0; at < round.checks.count; at++) {
        Evidence *item = &evidence[round.checks.items[at]->id];
        item->seen = launch_observation(launch->reply, at);
        item->control = launch_observation(launch->control, at);
    }
    launch_release_observations(launch);
}

/* Gives the outcome of the first launch that went wrong, or else of the first. */
static LaunchOutcome launch_rounds(const Setup *setup, const Plan *plan, LabKind lab,
                                   Evidence *evidence)
{
    /* One more than the cores, so that a short launch does not wait for the long ones. */
    const size_t most_at_once = workers_by_default() + 1;
    const Rounds rounds = schedule_launches(plan, evidence, workers_by_default());
    StartedTwins *twins = pool_allocate(rounds.count * sizeof *twins);
    LaunchOutcome outcome = {0};
    bool has_failed = false;
    for (size_t ended = 0, started = 0; ended < (has_failed ? started : rounds.count); ended++) {
        for (; !has_failed && started < rounds.count && started - ended < most_at_once; started++)
            twins[started] = probing_start(setup, lab, plan, &rounds.items[started]);
        const TwinLaunch launch = launch_finish(twins[ended]);
        if (has_failed)
            continue;
        take_observations(evidence, rounds.items[ended], &launch);
        has_failed = went_wrong(launch.outcome);
        if (!ended || has_failed)
            outcome = launch.outcome;
    }
    return outcome;
}

static LaunchOutcome launch_stand_in(const Setup *setup, const ManagedStandIn *stand_in,
                                     Evidence *evidence)
{
    /* Every check is predicted. */
    if (setup->request->tests_locks)
        return (LaunchOutcome){.end = END_FINISHED, .probed = true, .used_stand_in = true};
    LaunchOutcome outcome = stand_in->objection
                                ? (LaunchOutcome){.no_lab = stand_in->objection}
                                : launch_rounds(setup, stand_in->plan, LAB_PLAIN, evidence);
    outcome.used_stand_in = true;
    /* What Claude Code says of the merged file is not about the user's own. */
    EACH (file, stand_in->plan->settings->files)
        if (file->scope >= SCOPE_FLAG)
            json_object_del(outcome.rejections,
                            settings_file_place(file, stand_in->plan->settings->machine));
    return outcome;
}

static Evidence *schedule(const Setup *setup, const Plan *plan, LabKind lab,
                          const ManagedStandIn *stand_in)
{
    const Skip *skips = schedule_make(setup->request, plan, lab, stand_in);
    Evidence *evidence = pool_allocate(plan->checks.count * sizeof(Evidence));
    EACH (check, plan->checks)
        evidence[check->id].skip = skips[check->id];
    pool_release((void *)skips);
    return evidence;
}

json_t *measurement_pack(const Plan *plan, const Measurement *measurement)
{
    const LaunchOutcome *outcome = &measurement->outcome;
    if (outcome->no_lab || went_wrong(*outcome) || outcome->used_stand_in)
        return NULL;
    json_t *packed = launch_outcome_pack(outcome);
    EACH (check, plan->checks) {
        launch_add_observation(packed, &measurement->evidence[check->id].seen);
        launch_add_observation(packed, &measurement->evidence[check->id].control);
    }
    return packed;
}

Measurement measurement_unpack(const Setup *setup, const Plan *plan, LabKind lab,
                               const json_t *packed)
{
    Evidence *evidence = schedule(setup, plan, lab, NULL);
    EACH (check, plan->checks) {
        evidence[check->id].seen = launch_observation(packed, 2 * check->id);
        evidence[check->id].control = launch_observation(packed, 2 * check->id + 1);
    }
    json_array_clear(json_object_get(packed, "observations"));
    return conclude(plan, launch_outcome(packed), evidence);
}

Measurement measurement_take(const Setup *setup, const Plan *plan, LabKind lab)
{
    const ManagedStandIn *stand_in = managed_stand_in_make(setup, plan, lab);
    Evidence *evidence = schedule(setup, plan, lab, stand_in);

    const LaunchOutcome outcome = stand_in ? launch_stand_in(setup, stand_in, evidence)
                                           : launch_rounds(setup, plan, lab, evidence);
    return conclude(plan, outcome, evidence);
}
