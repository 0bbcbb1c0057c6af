/* Generates configurations from seeds, and compares the policy with the real Claude Code.
 *
 *   property CLAUDE FIRST-SEED COUNT
 *
 * Every disagreement must be a known shortfall, no check may break, and each configuration
 * must have some of its requested checks measured. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "cli/fail.h"
#include "run/run.h"
#include "settings/scopes.h"

#define HOME "/home/user"
#define PROJECT HOME "/project"
#define PICK(choices) ((choices)[below(COUNT(choices))])

/* A child's exit codes. None is 0, so that no other way to end counts as agreement. */
enum { AGREES = 10, AGREES_BUT_FOR_KNOWN, DISAGREES };

static uint64_t state;

/* SplitMix64 */
static size_t below(size_t limit)
{
    uint64_t mixed = state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (size_t)((mixed ^ mixed >> 31) % limit);
}

static const char *const folders[] = {".",          "./src",     "./src/gen", "./secrets",
                                      "~/data",     "~/data/a",  "~/.cache",  "~/.ssh",
                                      "~/my notes", "/srv/share"};
static const char *const files[] = {".env", "id.key", "notes.txt", "conf.d/app.cfg"};
static const char *const tails[] = {"/",          "/**",     "/*.key", "/**/.env",
                                    "/*/app.cfg", "/id.???", "/[i-n]*"};
static const char *const hosts[] = {"a.test", "x.a.test", "y.x.a.test",
                                    "b.test", "B.test",   "a.test:8443"};
static const char *const domains[] = {"a.test", "*.a.test",    "*.x.a.test",
                                      "b.test", "a.test:8443", "*.test"};
static const char *const variables[] = {"GITHUB_TOKEN", "DB_PASSWORD", "PLAIN"};
static const char *const command_rules[] = {"git *",     "git push*", "make:*",
                                            "npm run *", "make test", "git * main"};
static const char *const commands[] = {
    "git push",    "git -C . push",     "make test",      "make",          "npm run build",
    "npm install", "make && git fetch", "CI=1 make test", "git merge main"};

static const char *any_file(void)
{
    const char *folder = PICK(folders);
    return text_format("%s/%s", folder, PICK(files));
}

static const char *any_pattern(void)
{
    size_t kind = below(4);
    const char *folder = PICK(folders);
    return kind == 0 ? any_file() : kind == 1 ? text_format("%s%s", folder, PICK(tails)) : folder;
}

static const char *any_path_rule(const char *tool)
{
    const char *pattern = below(6) ? any_pattern() : PICK(files);
    return text_format("%s(%s%s)", tool, pattern[0] == '/' ? "/" : "", pattern);
}

static json_t *block(json_t *root, const char *dotted)
{
    Strings names = text_split(dotted, '.');
    EACH (name, names) {
        if (!json_object_get(root, name))
            json_object_set_new(root, name, json_object());
        root = json_object_get(root, name);
    }
    return root;
}

static void append(json_t *root, const char *parent, const char *list, json_t *item)
{
    json_t *object = block(root, parent);
    if (!json_object_get(object, list))
        json_object_set_new(object, list, json_array());
    json_array_append_new(json_object_get(object, list), item);
}

static void add_switch(json_t *root)
{
    static const char *const switches[][2] = {
        {"sandbox", "allowUnsandboxedCommands"},
        {"sandbox", "autoAllowBashIfSandboxed"},
        {"sandbox.network", "strictAllowlist"},
        {"sandbox.network", "allowAllUnixSockets"},
        {"sandbox.network", "allowManagedDomainsOnly"},
        {"sandbox.filesystem", "allowManagedReadPathsOnly"},
        {"sandbox.filesystem", "disabled"},
        {"permissions", "blockReadsOutsideWorkingDirectories"},
    };
    const char *const *name = PICK(switches);
    json_object_set_new(block(root, name[0]), name[1], json_boolean(below(3)));
}

static void add_rule(json_t *root)
{
    static const char *const path_lists[] = {"denyRead", "allowRead", "denyWrite", "allowWrite"};
    static const char *const verdicts[] = {"allow", "ask", "deny"};
    const char *verdict = PICK(verdicts), *path_list = PICK(path_lists);
    const char *host_list = below(3) ? "allowedDomains" : "deniedDomains";
    switch (below(14)) {
    case 0: append(root, "permissions", "deny", json_string(any_path_rule("Read"))); break;
    case 1: append(root, "permissions", verdict, json_string(any_path_rule("Edit"))); break;
    case 2:
    case 3: append(root, "sandbox.network", host_list, json_string(PICK(domains))); break;
    case 4:
        append(root, "permissions", verdict, json_sprintf("WebFetch(domain:%s)", PICK(domains)));
        break;
    case 5:
        append(root, "permissions", verdict, json_sprintf("Bash(%s)", PICK(command_rules)));
        break;
    case 6: append(root, "sandbox", "excludedCommands", json_string(PICK(command_rules))); break;
    case 7:
        if (below(2))
            append(root, "sandbox.credentials", "envVars",
                   json_pack("{ss ss}", "name", PICK(variables), "mode", "deny"));
        else
            append(root, "sandbox.credentials", "files",
                   json_pack("{ss ss}", "path", any_file(), "mode", "deny"));
        break;
    case 8: add_switch(root); break;
    case 9: append(root, "permissions", "additionalDirectories", json_string(PICK(folders))); break;
    default: append(root, "sandbox.filesystem", path_list, json_string(any_pattern()));
    }
}

static void put(const Machine *machine, const char *path, const char *text)
{
    path = machine_disk_path(machine, path);
    if (!folder_create(path_parent(path)) || !file_write_text(path, text, 0644))
        abort();
}

static void add_requested(Request *request, const char *op, const char *target)
{
    RequestedCheck requested = {.origin = ORIGIN_TRY};
    if (!requested_check_parse(text_format("%s:%s", op, target), &requested))
        LIST_ADD(request->expectations.requested_checks, requested);
}

static void generate(Request *request, const char *root, Buffer *story)
{
    Strings environment = {0};
    LIST_ADD(environment, "HOME=" HOME);
    LIST_ADD(environment, text_format("PATH=%s", getenv("PATH")));
    folder_create(text_format("%s" PROJECT, root));
    const Machine *machine = &request->machine;
    const char *error;
    fail_unless(machine_describe(&request->machine, root, machine_host_platform(), PROJECT,
                                 environment, &error),
                EXIT_USAGE, &error);
    for (size_t i = below(16); i > 0; i--) {
        const char *file = any_file();
        put(machine, machine_expand(machine, file), "content\n");
        buffer_format(story, "  file %s\n", file);
    }
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        json_t *settings = json_object();
        if (scope == SCOPE_USER)
            json_object_set_new(block(settings, "sandbox"), "enabled", json_true());
        for (size_t i = scope == SCOPE_USER || !below(2) ? below(7) : 0; i > 0; i--)
            add_rule(settings);
        const char *path =
            scope == SCOPE_FLAG ? PROJECT "/flag.json" : scopes_path(machine, (Scope)scope);
        if (!json_object_size(settings))
            continue;
        put(machine, path, json_show(settings));
        request->launch.candidates[SCOPE_FLAG] =
            scope == SCOPE_FLAG ? path : request->launch.candidates[SCOPE_FLAG];
        buffer_format(story, "  %s %s\n", scope_names[scope], json_show(settings));
    }
    for (int i = 0; i < 8; i++) {
        add_requested(request, "read", any_file());
        add_requested(request, i % 2 ? "write" : "append", any_file());
    }
    for (int i = 0; i < 3; i++)
        add_requested(request, i ? "proxy" : "socks", PICK(hosts));
    add_requested(request, "env", PICK(variables));
    add_requested(request, "bash", PICK(commands));
    add_requested(request, "retry", PICK(commands));
    add_requested(request, "read-tool", any_file());
    add_requested(request, "write-tool", any_file());
    static const char *const modes[] = {NULL, NULL, "default", "default", "acceptEdits", "plan"};
    request->launch.permission_mode = PICK(modes);
    if (request->launch.permission_mode)
        buffer_format(story, "  mode %s\n", request->launch.permission_mode);
    fail_unless(scopes_read(&request->files, machine, &request->launch, &error), EXIT_USAGE,
                &error);
}

static int compare(const char *claude, long seed, const char *root)
{
    state = (uint64_t)seed;
    Request request = {.backend = &backend_claude,
                       .options = {.program = claude, .timeout_seconds = 120}};
    Buffer story = {0};
    generate(&request, root, &story);
    const Run *run = run_check(&request);
    int faults = run->assessment.fatal_problem
                     ? printf("seed %ld: %s\n", seed, run->assessment.fatal_problem->message)
                     : 0;
    bool known = false, measured = false;
    EACH (finding, run->assessment.checks) {
        const Check *check = finding->check;
        known |= finding->known != NULL;
        measured |= check->origin == ORIGIN_TRY && finding->status != STATUS_SKIP;
        if (finding->status == STATUS_PASS || finding->status == STATUS_SKIP || finding->known)
            continue;
        faults += printf(
            "seed %ld: %s %s:%s (%s) by %s: %s\n", seed, status_names[finding->status],
            operations[check->op].name, check->target, finding->error ? finding->error : "-",
            check->prediction.decision.entry ? check->prediction.decision.entry->text : "default",
            finding->cause);
    }
    if (!measured)
        faults += printf("seed %ld: no requested check was measured\n", seed);
    if (faults)
        fputs(buffer_text(&story), stdout);
    return faults ? DISAGREES : known ? AGREES_BUT_FOR_KNOWN : AGREES;
}

/* The exit code of compare(), which runs in a child because it may end the process. */
static int compare_in_child(const char *claude, long seed)
{
    char *root =
        text_format("%s/sandcheck-property.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(root)) {
        printf("seed %ld: cannot create %s: %s\n", seed, root, strerror(errno));
        return DISAGREES;
    }
    fflush(stdout);
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        exit(compare(claude, seed, root));
    bool ended = child > 0 && waitpid(child, &status, 0) == child;
    if (!ended)
        printf("seed %ld: cannot run the comparison: %s\n", seed, strerror(errno));
    folder_remove(root);
    return ended && WIFEXITED(status) ? WEXITSTATUS(status) : DISAGREES;
}

/* 0 for anything but a whole number above 0. */
static long parse_positive(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 0 || number > INT32_MAX ? 0 : number;
}

int main(int argc, char **argv)
{
    long first = argc == 4 ? parse_positive(argv[2]) : 0;
    long count = first ? parse_positive(argv[3]) : 0, agreed = 0, known = 0;
    if (!count) {
        fputs("usage: property CLAUDE FIRST-SEED COUNT, with both numbers above 0\n", stderr);
        return 2;
    }
    pool_open();
    for (long seed = first; seed < first + count; seed++) {
        int outcome = compare_in_child(argv[1], seed);
        agreed += outcome == AGREES;
        known += outcome == AGREES_BUT_FOR_KNOWN;
    }
    printf("%ld configurations: %ld agree, %ld agree but for known shortfalls, %ld disagree\n",
           count, agreed, known, count - agreed - known);
    return agreed + known != count;
}
