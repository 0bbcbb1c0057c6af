/* What steers code outside the sandbox without being code: variables, and files of rules or
 * commands. */
#include <string.h>

#include "base/bundle.h"
#include "base/path.h"
#include "commands/diff/follower.h"
#include "commands/diff/unprobed.h"
#include "commands/diff/untested.h"
#include "snapshot/scripts.h"
#include "snapshot/shell-words.h"

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !strchr(SHELL_NAME_LETTERS, at[-1])) &&
            !strspn(at + strlen(word), SHELL_NAME_LETTERS))
            return true;
    return false;
}

static void doubt_variables(Follower *follower, const char *text, const char *reader)
{
    EACH (variable, follower->variables)
        if (has_word(text, text_after(variable->name, "env.")) &&
            follower_is_first(follower, KEY_OF("variable", variable->name))) {
            const ChangeCause cause = {rule_reference(variable),
                                       .finding = text_format("unfollowed %s", variable->name)};
            LIST_ADD(follower->changes,
                     unprobed_doubt(cause, variable->name,
                                    text_format("Outside the sandbox, %s names this variable. "
                                                "sandcheck cannot tell what the change does there.",
                                                reader)));
        }
}

/* A guard also names the files that it protects, such as package.json. Its own lie near it. */
static bool may_be_own_data(const Follower *follower, const char *path, const char *script,
                            const char *text)
{
    const char *folder = script ? path_parent(script) : NULL;
    const char *name = path_name(path);
    if (text_ends(name, ".md") || text_starts(name, "settings."))
        return false;
    return text_contains(text_after(path, follower->top), "/.claude/") ||
           (text_ends(name, ".txt") && !text_starts(name, "requirements") &&
            !text_equals(name, "CMakeLists.txt") && has_word(text, name)) ||
           (folder && path_within(path, folder) &&
            !path_within(follower->revisions->snapshot->machine->project, folder));
}

static void doubt_data(Follower *follower, const char *text, const char *file, const char *effect)
{
    const Strings paths = follower_files_matching(follower, UNKNOWN_PART);
    EACH (path, paths) {
        FileVersions versions;
        if (may_be_own_data(follower, path, file, text) &&
            !follower_looks_like_code(follower, path) &&
            (has_word(text, path_name(path)) ||
             text_contains(text, text_format("%s/*", path_name(path_parent(path))))) &&
            versions_may_differ(follower->revisions, path) &&
            follower_read(follower, path, &versions) && versions_differ(versions))
            follower_doubt(follower, path, untested_label(follower->revisions, path),
                           text_format("This file has changed: %s.", effect));
    }
}

void follow_inputs(Follower *follower, const char *text, const char *file)
{
    const char *reader =
        file ? untested_label(follower->revisions, file) : follower->command.starter;
    doubt_variables(follower, text, reader);
    bool computes = false;
    const Strings signs = json_strings(json_at(bundle_data("edits.json"), "computedCommands"));
    EACH (sign, signs)
        computes |= text_contains(text, sign);
    if (follower->command.guards)
        doubt_data(follower, text, file,
                   text_format("%s names it, and may now refuse less", reader));
    else if (computes)
        doubt_data(follower, text, file,
                   text_format("%s may take a command from it, outside the sandbox", reader));
}
