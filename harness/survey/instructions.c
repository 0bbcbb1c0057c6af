/* Claude Code loads CLAUDE.md and its kin itself, outside the sandbox. */
#include "snapshot/instructions.h"

#include "base/path.h"
#include "catalogue/catalogue.h"
#include "survey/survey.h"

static bool denies_a_read(const Policy *policy)
{
    EACH (rule, policy->permissions)
        if (rule->verdict == VERDICT_DENY && text_equals(rule->tool, "Read"))
            return true;
    return false;
}

static const Amendment *protect(const Machine *machine, const char *path)
{
    Amendment *amendment = NEW(Amendment);
    LIST_ADD(amendment->edits, (Edit){EDIT_APPEND, .key = KEY_DENY_WRITE,
                                      json_from_text(machine_from_home(machine, path))});
    return amendment;
}

/* No rule binds what the user's own files import, as measured on 2.1.358. */
static void add_own_file(Planner *planner, InstructionFile file, Strings *writable)
{
    const Machine *machine = planner->settings->machine;
    const char *real = snapshot_follow(planner->snapshot, file.path);
    const FileKind kind = snapshot_file(planner->snapshot, real)->kind;
    const char *shown = machine_abbreviate(machine, real),
               *from = machine_abbreviate(machine, file.named_in ? file.named_in : file.path);
    if (file.why_unread)
        LIST_ADD(planner->exposures, catalogue_file_unread(machine, file.path, file.why_unread,
                                                           "It may import a denied file."));
    /* Most missing ones are names of people or packages. */
    const bool is_import = kind == FILE_REGULAR || (kind == FILE_MISSING && text_ends(real, ".md"));
    if (file.is_denied && kind == FILE_REGULAR)
        LIST_ADD(planner->exposures,
                 finding_create((Finding){KIND_DENIED_IMPORT,
                                          .target = text_format("%s (from %s)", shown, from)}));
    else if ((is_import || file.is_folder) && !paths_holding(*writable, real) &&
             policy_decide(planner->policy, OP_WRITE,
                           file.is_folder ? path_join(real, CANARY_PREFIX "canary.md") : real)
                     .verdict == VERDICT_ALLOW) {
        LIST_ADD(*writable, real);
        LIST_ADD(planner->exposures,
                 finding_create(
                     (Finding){KIND_WRITABLE_IMPORT, shown, .amendment = protect(machine, real)}));
    }
}

void survey_instructions(Planner *planner)
{
    const Settings *settings = planner->settings;
    if (planner->request.lacks_tools || !denies_a_read(planner->policy))
        return;
    if (platform_release_matches(settings->platform_release,
                                 json_object_get(settings->defaults, "instructionsIgnoreDenies")))
        LIST_ADD(planner->exposures,
                 finding_create((Finding){KIND_INSTRUCTION_FILE, .target = "CLAUDE.md"}));
    if (planner->request.layout.home != HOME_MIRROR)
        return;
    const InstructionFiles files = instructions_of_user(planner->snapshot, planner->policy);
    Strings writable = {0};
    EACH (file, files)
        add_own_file(planner, file, &writable);
}
