#include "tests/bench-work.h"

#include <unistd.h>

#include "base/bundle.h"
#include "base/files.h"
#include "base/path.h"
#include "tests/timing.h"

enum { CALLS = 20, MEGABYTE = 1 << 20, GIGABYTE = 1 << 30 };

/* In each line, $sandcheck is the program, and $session has Claude Code run its arguments. */
static Timed in_shell(const char *line)
{
    const char *script =
        text_format("sandcheck=%s session=%s; %s", text_shell_quote(bundle_path("sandcheck")),
                    text_shell_quote(bundle_path("suites/tests/toolchains/claude.py")), line);
    /* Postgres refuses root. */
    const char *const words[] = {
        "/usr/bin/unshare", "--map-user=1000", "--map-group=1000", "/bin/sh", "-c", script};
    Strings argv = {0};
    for (size_t i = getuid() ? 3 : 0; i < COUNT(words); i++)
        LIST_ADD(argv, words[i]);
    LIST_ADD(argv, NULL);
    return (Timed){.argv = argv.items};
}

static void show(const Workload *workload, size_t repeats, const char *measure, const char *first,
                 const char *second, const char *target)
{
    timing_print(measure, timing_compare(workload, in_shell(first), in_shell(second), repeats),
                 target);
}

static void use_sandbox(const Workload *workload)
{
    folder_create(path_join(workload->home, ".claude"));
    file_write_text(
        path_join(workload->home, ".claude/settings.json"),
        "{\"sandbox\": {\"enabled\": true, \"autoAllowBashIfSandboxed\": true},"
        " \"permissions\": {\"defaultMode\": \"default\", \"deny\": [\"Read(./.env)\"]}}",
        0644);
}

void bench_tools(Workload workload, size_t repeats)
{
    static const char *const names[] = {"pnpm", "uv",       "cmake",     "pytest",
                                        "vite", "postgres", "playwright"};
    const char *tools = text_shell_quote(file_real_path(bundle_path("tools")));
    const char *path = text_format(
        "t=%s; export NODE_PATH=$t/node-tools/node_modules; "
        "PATH=$t/bin:$t/node/bin:$t/postgresql/bin:$t/uv/bin:$NODE_PATH/.bin:/usr/bin:/bin",
        tools);
    use_sandbox(&workload);
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *source = bundle_path(text_format("suites/tests/toolchains/work/%s", names[i]));
        workload.project = path_join(workload.home, names[i]);
        folder_create(workload.project);
        timing_run(
            &workload,
            in_shell(text_format("cp -R %s/. . && echo A=b >.env", text_shell_quote(source))).argv);
        /* A server has no run that ends. */
        const char *script = text_equals(names[i], "vite") ? "mended.sh" : "run.sh";
        show(&workload, repeats, text_format("why, on %s / one sandboxed run of it", names[i]),
             text_format("%s; exec \"$sandcheck\" why -- sh run.sh", path),
             text_format("%s; exec \"$session\" 'sh %s'", path, script), "at most 10");
    }
    workload.project = path_join(workload.home, "large");
    workload_add_files(path_join(workload.project, "files"), 200000);
    timing_run(&workload, in_shell("git init -q && git add . && git -c user.name=bench -c "
                                   "user.email=bench@example.test -c gc.auto=0 commit -qm all")
                              .argv);
    show(&workload, repeats, "why, on git status with 200,000 files / one sandboxed run of it",
         "exec \"$sandcheck\" why -- git status", "exec \"$session\" 'git status'", "at most 4");
}

static const char *session_of(int calls)
{
    static const char *const commands[] = {"'ls -la'", "'cat ~/.claude/settings.json'", "'ls none'",
                                           "'mkdir ~/.cache/tool'", "'seq 300'"};
    Buffer line = {0};
    buffer_add(&line, "exec \"$session\"");
    for (int i = 0; i < calls; i++)
        buffer_format(&line, " %s", commands[(size_t)i % COUNT(commands)]);
    return buffer_text(&line);
}

void bench_plugin(Workload workload, size_t repeats)
{
    const Workload other = workload_with_only_the_sandbox(&workload);
    use_sandbox(&other);
    use_sandbox(&workload);
    timing_run(&workload, in_shell("exec \"$sandcheck\" plugin install").argv);
    const char *without = text_format("HOME=%s; ", text_shell_quote(other.home));
    show(&workload, repeats, "20 calls, of which 4 are denied, with the plugin / without",
         session_of(CALLS), text_format("%s%s", without, session_of(CALLS)), "at most 1.15");
    show(&workload, repeats, "a start with nothing changed, with the plugin / without",
         session_of(0), text_format("%s%s", without, session_of(0)), "at most 1.1");
    static const int megabytes[] = {100, 1};
    const char *lines[COUNT(megabytes)];
    for (size_t i = 0; i < COUNT(megabytes); i++) {
        timing_run(
            &workload,
            in_shell(text_format("seq -f \"mkdir: $HOME/%%.0f: Read-only file system\" 9999999 | "
                                 "head -c %d >log-%zu",
                                 megabytes[i] * MEGABYTE, i))
                .argv);
        lines[i] = text_format("exec \"$sandcheck\" why --log log-%zu -- make", i);
    }
    show(&workload, repeats, "why --log, 100 MB / 1 MB", lines[0], lines[1], "at most 100");
    show(&workload, repeats, "why --log, 1 MB / bare", lines[1], session_of(1), "at most 1");
}

void bench_history(Workload workload, size_t repeats)
{
    use_sandbox(&workload);
    timing_run(&workload, in_shell(session_of(10 * CALLS)).argv);
    const char *projects = path_join(workload.home, ".claude/projects");
    const char *folder = path_join(projects, folder_list(projects).items[0]);
    const Strings names = folder_list(folder);
    Buffer real = {0};
    EACH (name, names)
        if (text_ends(name, ".jsonl"))
            file_read(path_join(folder, name), GIGABYTE, &real);
    /* A call that is recorded twice counts once, so each copy has its own. */
    for (size_t i = 0; real.length && i < GIGABYTE / real.length; i++) {
        const char *copy =
            text_replace(buffer_text(&real), "toolu_call", text_format("toolu_%zu_", i));
        file_write_text(text_format("%s/copy-%zu.jsonl", folder, i), copy, 0600);
        pool_release((void *)copy);
    }
    show(&workload, repeats, "history, 1 GB of transcripts / jq .type on them",
         "exec \"$sandcheck\" history", "exec jq .type ~/.claude/projects/*/*.jsonl",
         "at most 0.2");
}

void bench_init(Workload workload, size_t repeats)
{
    static const char *const markers[][2] = {{"CMake", "CMakeLists.txt"}, {"npm", "package.json"}};
    const char *fresh =
        "rm -rf ~/.claude .claude .git/info/exclude; exec \"$sandcheck\" init --yes";
    timing_run(&workload, in_shell("git init -q && echo A=b >.env").argv);
    for (size_t i = 0; i < COUNT(markers); i++) {
        file_write_text(path_join(workload.project, markers[i][1]), "{}", 0644);
        timing_print(text_format("init --yes, with %s / bare", markers[i][0]),
                     timing_compare(&workload, in_shell(fresh), (Timed){0}, repeats), "at most 8");
    }
    const char *packages = path_join(workload.project, "node_modules");
    workload_add_files(packages, 100000);
    timing_print("  the same with 100,000 files in node_modules",
                 timing_compare(&workload, in_shell(fresh), (Timed){0}, repeats), "at most 8");
    const Workload other = workload_with_only_the_sandbox(&workload);
    use_sandbox(&other);
    timing_run(&workload, in_shell("exec \"$sandcheck\" init --yes --unattended").argv);
    show(&workload, repeats, "  20 calls there, with its settings / with only the sandbox",
         session_of(CALLS),
         text_format("HOME=%s; %s", text_shell_quote(other.home), session_of(CALLS)), "");
}
