#include "snapshot/instructions.h"

#include "base/path.h"
#include "snapshot/imports.h"

enum { MOST_FILES = 1000 };

/* A linked folder is followed once. A command may create what a broken link leads to. */
static void add_rules(const Snapshot *snapshot, const char *folder, Table *seen,
                      InstructionFiles *files)
{
    const char *real = snapshot_follow(snapshot, folder);
    if (table_get(seen, real) || files->count > MOST_FILES)
        return;
    table_set(seen, real, real);
    LIST_ADD(*files, (InstructionFile){folder, .is_folder = true});
    const Listing *listing = snapshot_listing(snapshot, real, NULL);
    EACH (name, *listing) {
        const char *path = path_join(folder, name.name);
        const FileKind kind =
            name.kind == FILE_LINK ? snapshot_target(snapshot, path)->kind : name.kind;
        if (kind != FILE_FOLDER && text_ends(path, ".md"))
            LIST_ADD(*files, (InstructionFile){.path = path});
        else if (kind == FILE_FOLDER || kind == FILE_MISSING)
            add_rules(snapshot, path, seen, files);
    }
}

InstructionFiles instructions_of_user(const Snapshot *snapshot, const Policy *policy)
{
    const Machine *machine = policy->settings->machine;
    InstructionFiles files = {0};
    const char *first = path_join(machine->config, "CLAUDE.md"),
               *rules = path_join(machine->config, "rules");
    if (snapshot_file(snapshot, first)->kind != FILE_MISSING)
        LIST_ADD(files, (InstructionFile){.path = first});
    if (snapshot_file(snapshot, rules)->kind != FILE_MISSING)
        add_rules(snapshot, rules, &(Table){0}, &files);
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
        const Strings imports = imports_find(buffer_text(&text));
        EACH (written, imports) {
            const char *import = machine_expand_from(machine, path_parent(real), written);
            if (!table_get(&imported, import))
                LIST_ADD(files, (InstructionFile){import, .named_in = path});
            table_set(&imported, import, import);
        }
    }
    return files;
}
