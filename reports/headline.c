/* The headline of findings.h. */
#include "reports/findings.h"
#include "reports/terminal.h"

enum { OBJECT_COLUMNS = 44 };

static size_t count_findings(ReportFindings findings, Harm harm)
{
    size_t count = 0;
    EACH (finding, findings)
        count += finding->harm == harm;
    return count;
}

static size_t count_rules(ReportFindings findings, Harm harm)
{
    DistinctTexts rules = {0};
    EACH (finding, findings)
        if (finding->harm == harm)
            EACH (rule, finding->rules.texts)
                distinct_add(&rules, rule);
    return rules.texts.count;
}

static const char *tell_secrets(ReportFindings findings)
{
    DistinctTexts named = {0};
    size_t unnamed = 0;
    EACH (finding, findings) {
        if (finding->harm != HARM_OPEN_SECRET)
            continue;
        unnamed += finding->objects.texts.count ? finding->unnamed : 1;
        EACH (object, finding->objects.texts)
            distinct_add(&named, object);
    }
    return text_format("Claude can read %s",
                       phrase_count(named.texts.count + unnamed, "secret on this machine",
                                    "secrets on this machine"));
}

static bool scrub_confines(ReportFindings findings)
{
    EACH (finding, findings)
        if (finding->problem && finding->problem->kind == PROBLEM_WORK &&
            text_ends(finding->problem->rule.key, SCRUB_VARIABLE))
            return true;
    return false;
}

static const char *tell_no_sandbox(const FindingRecord *problem, ReportFindings all)
{
    if (problem->kind == PROBLEM_OFF && scrub_confines(all))
        return "the sandbox is only partly on: commands reach every host and most of your home";
    if (problem->kind == PROBLEM_OFF)
        return "the sandbox is off: commands can read, change and reach all that you can";
    if (problem->kind == PROBLEM_CANNOT_START)
        return problem->rule.text ? text_format("the sandbox cannot start with the rule %s",
                                                literal(problem->rule.text))
                                  : "the sandbox cannot start on this machine";
    return text_format("Claude Code ignores every setting in %s",
                       problem->rule.file ? literal(problem->rule.file) : "one of your files");
}

static const char *tell_check(const ReportFinding *finding)
{
    return phrase_pair(finding->clause, " ",
                       terminal_list(finding->objects.texts, 0, OBJECT_COLUMNS));
}

/* The finding as a clause. */
static const char *tell(const ReportFinding *finding, ReportFindings all)
{
    const Harm harm = finding->harm;
    const size_t rules = count_rules(all, harm);
    switch (harm) {
    case HARM_NO_SANDBOX: return tell_no_sandbox(finding->problem, all);
    case HARM_LEAK:
        if (!finding->problem)
            return text_format("despite your settings, %s", tell_check(finding));
        return finding->effects.texts.count
                   ? text_format("a rule does not work, so %s", finding->effects.texts.items[0])
                   : "a rule does not protect what it was written for";
    case HARM_OPEN_SECRET: return tell_secrets(all);
    case HARM_UNSEEN: return "part of this machine was not looked at";
    case HARM_LEAK_OF_NEW_FILES:
        return text_format("%s not cover new files",
                           phrase_count(rules ? rules : 1, "deny rule does", "deny rules do"));
    case HARM_WAY_OUT:
        return text_format(
            "the sandbox has %s out",
            phrase_count(count_findings(all, harm) + count_findings(all, HARM_SMALL_WAY_OUT), "way",
                         "ways"));
    case HARM_BROKEN_WORK:
        if (!finding->problem && finding != all.items[0] && finding->rules.texts.count)
            return text_format("%s not work", phrase_count(finding->rules.texts.count,
                                                           "allow rule does", "allow rules do"));
        return finding->problem ? "some everyday work will fail in the sandbox"
                                : tell_check(finding);
    default: return NULL;
    }
}

static const ReportFinding *first_deciding(ReportFindings findings)
{
    EACH (finding, findings)
        if (finding->decides && finding->tone == TONE_BAD)
            return finding;
    return NULL;
}

static Headline of_conforming(Headline plain, const GroupedFindings *findings)
{
    const ReportFindings ranked = findings->ranked;
    const char *worst = ranked.count ? tell(ranked.items[0], ranked) : NULL;
    if (worst)
        return (Headline){"!", text_format("Your rules hold, but %s", worst), TONE_WARN};
    if (findings->accepted.count)
        plain.sentence = text_format(
            "%s, apart from %s", plain.sentence,
            phrase_count(findings->accepted.count, "accepted finding", "accepted findings"));
    return plain;
}

Headline headline_of(const Result *result, const GroupedFindings *findings)
{
    Headline headline = result_headline(result);
    const ReportFindings ranked = findings->ranked;
    if (result->command == COMMAND_SUITE)
        return headline;
    if (result->verdict == RESULT_CONFORMS)
        return of_conforming(headline, findings);
    if (result->verdict == RESULT_INCONCLUSIVE || !ranked.count)
        return headline;
    const ReportFinding *worst = ranked.items[0], *deciding = first_deciding(ranked);
    if (result->command == COMMAND_JVM && deciding && deciding->harm == HARM_BROKEN_WORK) {
        headline.sentence = "Java cannot reach an allowed host from inside the sandbox";
        return headline;
    }
    /* What is merely open is told first if it is worse, but the reason for failing is told too. */
    const char *first = tell(worst, ranked);
    const char *second = deciding && deciding != worst ? tell(deciding, ranked) : NULL;
    if (first || second)
        headline.sentence = phrase_capitalised(phrase_pair(first, ", and ", second));
    return headline;
}

Headline results_headline(Results results, const char *plural)
{
    const Headline plain = results_plain_headline(results, plural);
    if (results.count == 1 || results_verdict(results) != RESULT_CONFORMS)
        return plain;
    const char *sentence = plain.sentence;
    size_t with_secrets = 0, with_more = 0;
    EACH (result, results) {
        bool has_secret = false;
        EACH (exposure, result->exposures)
            has_secret |= exposure->kind == EXPOSURE_SECRET && !exposure->accepted;
        with_secrets += has_secret;
        const void *mark = pool_mark();
        const GroupedFindings findings = findings_group(result);
        with_more += headline_of(result, &findings).tone == TONE_WARN;
        pool_release_between(mark, pool_mark());
    }
    if (!with_more)
        return plain;
    return (Headline){
        "!",
        with_secrets ? text_format("%s, but Claude can read secrets in %zu", sentence, with_secrets)
                     : text_format("%s, but there are findings in %zu", sentence, with_more),
        TONE_WARN};
}
