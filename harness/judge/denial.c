#include "judge/denial.h"

#include "base/path.h"

static const char *target_of(FindingKind kind, const Attempt *attempt, const Machine *machine)
{
    static const char *const unnamed[KIND_COUNT] = {[KIND_DENIED_SOCKET] = "a Unix socket",
                                                    [KIND_DENIED_HOST] = "a host",
                                                    [KIND_DENIED_DIRECT] = "a host",
                                                    [KIND_DENIED_LOCALHOST] = "localhost",
                                                    [KIND_DENIED_PORT] = "a port",
                                                    [KIND_DENIED_SERVICE] = "a service of macOS",
                                                    [KIND_DENIED_NAMESPACE] = "a user namespace",
                                                    [KIND_DENIED_PROCESS] = "other processes"};
    const char *target = attempt->target;
    if (kind == KIND_DENIED_FEATURE)
        return json_text(attempt->sign, "about");
    if (attempt->lasts)
        return *target ? text_format("%s on %s", attempt->program, target) : attempt->program;
    if (kind == KIND_DENIED_PROCESS && !text_equals(target, "/proc"))
        return text_format("process %s", text_split(target, '/').items[1]);
    if (!*target || kind == KIND_DENIED_PROCESS)
        return unnamed[kind];
    return target[0] == '/' && attempt->op != OP_BASH ? machine_abbreviate(machine, target)
                                                      : target;
}

static const char *cause_of(FindingKind kind, const Attempt *attempt, const Decision *decision,
                            const Machine *machine)
{
    const char *reason = decision->reason ? decision->reason : "";
    switch (kind) {
    case KIND_DENIED_DIRECT:
        return text_format("%s ignores the sandbox's proxy, which is the only way to the network.",
                           attempt->program && !attempt->is_told ? attempt->program
                                                                 : "The program");
    case KIND_DENIED_APPROVAL:
        return decision->verdict == VERDICT_DENY || decision->verdict == VERDICT_ASK
                   ? reason
                   : "Claude Code asks before it runs this.";
    case KIND_DENIED_READ:
        return text_equals(attempt->error, "ENOENT")
                   ? text_format("%s %s", reason,
                                 machine_is_in_sandbox(machine) ? "If it exists, it looks missing."
                                                                : "It exists, but looks missing.")
                   : reason;
    case KIND_DENIED_WRITE:
        return attempt->error ? reason : text_format("%s The write succeeds, and is lost.", reason);
    case KIND_DENIED_FEATURE: return json_text(attempt->sign, "cause");
    default:
        return finding_kinds[kind].message && !(kind == KIND_DENIED_LOCALHOST && *reason)
                   ? finding_kinds[kind].message
                   : reason;
    }
}

const Finding *denial_create(FindingKind kind, Attempt attempt, Decision decision,
                             const Machine *machine)
{
    Decision *kept = NEW(Decision);
    *kept = decision;
    return finding_create((Finding){
        kind, target_of(kind, &attempt, machine), cause_of(kind, &attempt, kept, machine),
        json_text(attempt.sign, "fix"), decision.entry, .attempt = attempt, .decision = kept});
}

const char *denial_key(const Finding *denial)
{
    return text_format("%d %s", denial->kind,
                       *denial->attempt.target ? denial->attempt.target : denial->target);
}

bool denial_needs_outside(const Finding *denial)
{
    switch (denial->kind) {
    case KIND_DENIED_HOST:
    case KIND_DENIED_DIRECT:
    case KIND_DENIED_LOCALHOST:
    case KIND_DENIED_DEVICE:
    case KIND_DENIED_PROCESS:
    case KIND_DENIED_FEATURE: return true;
    default: return denial->kind == KIND_DENIED_SOCKET && !denial->attempt.only_looks;
    }
}

bool denial_loses_work(const Finding *denial, const Machine *machine)
{
    const char *path = denial->attempt.target;
    return denial->kind == KIND_DENIED_BY_PROTECTION && denial->attempt.is_told &&
           (path_within(path, machine->project) ||
            (machine->git_root &&
             (path_within(path, machine->git_root) || path_within(path, machine->git_shared))));
}
