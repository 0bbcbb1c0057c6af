#include "run/result.h"

#include <string.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/path.h"
#include "remedy/remedies.h"
#include "run/mend.h"

/* The rule to name: the deciding one, or else the one that this check was made for. */
static const Entry *rule_of(const Check *check)
{
    const Entry *deciding = check->prediction.decision.entry;
    return deciding || !check->tests.count ? deciding : check->tests.items[0];
}

CheckRecord *record_of_judged_check(const JudgedCheck *finding)
{
    const Check *check = finding->check;
    CheckRecord *record = NEW(CheckRecord);
    *record = (CheckRecord){.origin = check->origin,
                            .op = check->op,
                            .target = check->target,
                            .route = check->route,
                            .expected = finding->expected,
                            .observed = finding->observed,
                            .uncertain = finding->uncertain,
                            .confinement = finding->confinement,
                            .by_classifier = finding->by_classifier,
                            .error = finding->error,
                            .detail = finding->detail,
                            .status = finding->status,
                            .predicted = finding->evidence->skip.is_predicted,
                            .prediction = finding->prediction,
                            .rule = rule_reference(rule_of(check)),
                            .cause = finding->cause,
                            .fix = finding->fix,
                            .known = finding->known,
                            .trace = finding->evidence->seen.trace,
                            .subject = check->subject};
    const char *name = check->folder ? strrchr(check->target, '/') : NULL;
    if (name)
        record->folder = text_slice(check->target, (size_t)(name + 1 - check->target));
    return record;
}

FindingRecord *record_of_problem(const Finding *problem)
{
    FindingRecord *record = NEW(FindingRecord);
    *record = (FindingRecord){.kind = finding_kinds[problem->kind].category,
                              .rule = {problem->file ? problem->file->label : NULL, problem->key,
                                       problem->text, problem->line, problem->column},
                              .message = problem->message,
                              .fix = problem->fix,
                              .fails = problem->fails,
                              .severity = problem->severity};
    return record;
}

static FindingRecord *record_of_exposure(const Finding *exposure)
{
    FindingRecord *record = NEW(FindingRecord);
    *record = (FindingRecord){.kind = finding_kinds[exposure->kind].category,
                              .target = exposure->target,
                              .secret = exposure->secret,
                              .severity = exposure->severity,
                              .by_classifier = exposure->by_classifier,
                              .count = (int)exposure->count,
                              .rule = rule_reference(exposure->entry),
                              .message = exposure->message,
                              .fix = exposure->fix};
    return record;
}

static void add_coverage(Result *result, Coverage coverage)
{
    result->has_coverage = true;
    result->rules = (RuleCounts){(int)coverage.rules, (int)(coverage.rules - coverage.gaps.count)};
    EACH (gap, coverage.gaps) {
        UntestedRule *untested = NEW(UntestedRule);
        *untested = (UntestedRule){rule_reference(gap.entry), gap.reason, .required = gap.required};
        LIST_ADD(result->untested, untested);
    }
}

static void note_replaced(Result *result, Strings keys)
{
    Strings replaced = {0};
    EACH (key, keys)
        if (!strings_have(replaced, key))
            LIST_ADD(replaced, key);
    if (replaced.count)
        LIST_ADD(result->notes,
                 text_format("These were left out or replaced by harmless stand-ins, "
                             "so whatever they guard or change was not seen: %s.",
                             text_join(replaced, ", ")));
}

static const char *path_in_repository(const SettingsFile *file, const Machine *machine)
{
    if (!file->source || *machine->root)
        return NULL;
    return path_below(path_join(file_real_path("."), file->source),
                      machine->git_root ? machine->git_root : machine->project);
}

Result *result_start(ResultCommand command, const Setup *setup, const Plan *plan, LabChoice choice,
                     const LaunchOutcome *outcome)
{
    const Request *request = setup->request;
    const Machine *machine = &request->machine;
    Result *result = NEW(Result);
    *result = (Result){.command = command,
                       .backend = {request->backend->name, setup->identity.version,
                                   setup->identity.mechanism, request->backend->caveat},
                       .platform = machine->platform,
                       .lab = choice.lab,
                       .home = request->layout.home,
                       .mode = request->backend->has_tools && command != COMMAND_SUITE
                                   ? mode_names[plan->policy->mode]
                                   : NULL,
                       .project = machine->project,
                       .repository = machine->git_root,
                       .user = {machine_variable(machine, "USER"), machine->home},
                       .has_settings = true};
    result_stamp(result);
    EACH (file, plan->settings->files) {
        SettingsRecord *record = NEW(SettingsRecord);
        *record = (SettingsRecord){
            file->scope, .file = file->label,
            .state = file->validation.dropped ? SETTINGS_DROPPED : SETTINGS_LOADED,
            .path = path_in_repository(file, machine),
            .sha256 = digest_bytes(buffer_text(&file->content), file->content.length)};
        LIST_ADD(result->settings, record);
    }

    EACH (note, setup->notes)
        LIST_ADD(result->notes, note);
    EACH (note, plan->notes)
        LIST_ADD(result->notes, note);
    if (choice.note)
        LIST_ADD(result->notes, choice.note);
    if (outcome->used_stand_in && outcome->probed)
        LIST_ADD(result->notes,
                 "The plain lab cannot install a managed policy. Its rules were passed to Claude "
                 "Code with --settings, and what depends on its locks was predicted.");
    note_replaced(result, outcome->replaced);
    EACH (file, plan->settings->files)
        if (file->is_delivered)
            LIST_ADD(result->notes,
                     text_format("Your organisation's policy was taken from %s.", file->label));
    return result;
}

static TargetPresence presence_of(const Plan *plan, const Check *check)
{
    if (operations[check->op].target != TARGET_PATH)
        return TARGET_NOT_LOOKED_FOR;
    const char *path = check_real_place(check);
    return snapshot_target(plan->snapshot, path)->kind == FILE_MISSING ? TARGET_INVENTED
                                                                       : TARGET_REAL;
}

static void add_records(Result *result, const Plan *plan, const Remedies *remedies,
                        JudgedChecks findings, Findings problems, Findings exposures)
{
    LIST_RESERVE(result->checks, findings.count);
    EACH (finding, findings) {
        CheckRecord *record = record_of_judged_check(finding);
        if (finding->status == STATUS_LEAK || finding->status == STATUS_BLOCKED) {
            record->fix = remedies_sentence_for(remedies, finding, finding->fix);
            record->mend = mend_of_remedy(plan, remedies_find(remedies, finding));
        }
        record->presence = presence_of(plan, finding->check);
        LIST_ADD(result->checks, record);
    }
    EACH (problem, problems) {
        FindingRecord *record = record_of_problem(problem);
        record->fix = remedies_sentence_for(remedies, problem, problem->fix);
        record->mend = mend_of_remedy(plan, remedies_find(remedies, problem));
        LIST_ADD(result->problems, record);
    }
    EACH (exposure, exposures) {
        FindingRecord *record = record_of_exposure(exposure);
        record->fix = remedies_sentence_for(remedies, exposure, exposure->fix);
        record->mend = mend_of_remedy(plan, remedies_find(remedies, exposure));
        LIST_ADD(result->exposures, record);
    }
}

Remedies run_remedies(const Run *run)
{
    const JudgeContext judging = setup_judge_context(run->setup, run->plan);
    return remedies_propose(&judging, run->plan, &run->assessment);
}

bool run_accepts_all_of(const Run *run, const Remedy *remedy)
{
    if (!run->request->expectations.accepted.count)
        return false;
    Result own = {0};
    add_records(&own, run->plan, &(Remedies){0}, remedy->checks, remedy->problems,
                remedy->exposures);
    const Result *marked = result_accept(&own, run->request->expectations.accepted);
    bool all = true;
    EACH (check, marked->checks)
        all &= check->accepted != NULL;
    EACH (problem, marked->problems)
        all &= problem->accepted != NULL;
    EACH (exposure, marked->exposures)
        all &= exposure->accepted != NULL;
    return all;
}

Result *run_result(const Run *run)
{
    const Remedies remedies = run_remedies(run);
    return run_result_with(run, &remedies);
}

Result *run_result_with(const Run *run, const Remedies *remedies)
{
    const Request *request = run->request;
    const Assessment *assessment = &run->assessment;
    Result *result =
        result_start(COMMAND_CHECK, run->setup, run->plan, run->choice, &run->measurement.outcome);
    Findings open = {0};
    EACH (exposure, assessment->exposures)
        if (!exposure->is_latent)
            LIST_ADD(open, exposure);
    add_records(result, run->plan, remedies, assessment->checks, assessment->problems, open);
    if (!request->only_requested)
        add_coverage(result, assessment->coverage);
    return result_decide(result_accept(result, request->expectations.accepted),
                         (VerdictOptions){.strict = request->strict});
}
