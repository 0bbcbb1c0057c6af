#include "snapshot/instructions.h"

#include <string.h>

#include "base/path.h"

enum { MOST_FILES = 1000 };

/* Each @PATH that starts a word, except in code. */
static Strings find_imports(const char *text)
{
    Strings imports = {0};
    bool is_fenced = false;
    const Strings lines = text_split(text, '\n');
    EACH (line, lines) {
        is_fenced ^= text_starts(line + strspn(line, " "), "```");
        bool is_quoted = false;
        for (const char *at = line; *at && !is_fenced; at++) {
            is_quoted ^= *at == '`' && (is_quoted || strchr(at + 1, '`'));
            if (*at != '@' || is_quoted || (at > line && !strchr(" \t", at[-1])))
                continue;
            size_t length = 0;
            for (const char *path = at + 1; !strchr(" \t\r#", path[length]); length++)
                length += text_starts(path + length, "\\ ");
            if (length)
                LIST_ADD(imports, text_replace(text_slice(at + 1, length), "\\ ", " "));
        }
    }
    return imports;
}

/* A linked folder is followed once. */
static void add_rules(const Snapshot *snapshot, const char *folder, Table *seen,
                      InstructionFiles *files)
{
    const char *real = snapshot_follow(snapshot, folder);
    if (table_get(seen, real))
        return;
    table_set(seen, real, real);
    const Listing *listing = snapshot_listing(snapshot, real, NULL);
    EACH (name, *listing) {
        const char *path = path_join(folder, name.name);
        const FileKind kind =
            name.kind == FILE_LINK ? snapshot_target(snapshot, path)->kind : name.kind;
        if (kind == FILE_FOLDER)
            add_rules(snapshot, path, seen, files);
        else if (kind == FILE_REGULAR && text_ends(path, ".md"))
            LIST_ADD(*files, (InstructionFile){.path = path});
    }
}

InstructionFiles instructions_of_user(const Snapshot *snapshot, const Policy *policy)
{
    const Machine *machine = policy->settings->machine;
    InstructionFiles files = {0};
    const char *first = path_join(machine->config, "CLAUDE.md");
    if (snapshot_target(snapshot, first)->kind == FILE_REGULAR)
        LIST_ADD(files, (InstructionFile){.path = first});
    add_rules(snapshot, path_join(machine->config, "rules"), &(Table){0}, &files);
    Table imported = {0};
    for (size_t i = 0; i < files.count; i++) {
        if (i == MOST_FILES) {
            files.items[i].why_unread =
                text_format("your instructions have more than %d files", MOST_FILES);
            break;
        }
        const char *path = files.items[i].path, *real = snapshot_follow(snapshot, path);
        /* A rule on the whole configuration folder is not meant to stop the instructions in it. */
        files.items[i].is_denied =
            !(path_within(real, machine->config) && text_ends(real, ".md")) &&
            policy_decide(policy, OP_READ_TOOL, real).verdict == VERDICT_DENY;
        if (files.items[i].is_denied)
            continue;
        if (snapshot_target(snapshot, path)->size > SNAPSHOT_LARGEST_TEXT)
            files.items[i].why_unread = snapshot_why_unread(snapshot, path);
        const Buffer text = snapshot_read(snapshot, path, SNAPSHOT_LARGEST_TEXT);
        const Strings imports = find_imports(buffer_text(&text));
        EACH (written, imports) {
            const char *import = machine_expand_from(machine, path_parent(real), written);
            if (!table_get(&imported, import))
                LIST_ADD(files, (InstructionFile){import, .named_in = path});
            table_set(&imported, import, import);
        }
    }
    return files;
}
