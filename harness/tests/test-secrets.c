/* Which files and variables of a machine are secrets, and who reaches them. */
#include <unistd.h>

#include "settings/secret-guard.h"
#include "snapshot/sparse-walk.h"
#include "tests/planned-exposures.h"

/* A name that the pattern matches, and that no other number gives. */
static const char *fill_wildcards(const char *pattern, size_t number)
{
    pattern = text_replace(text_replace(pattern, "[0-9]", "0"), "[sS]", "s");
    return text_replace(pattern, "*", text_format("x%zu", number));
}

static void every_place_and_name_in_the_data_is_found(void **state)
{
    (void)state;
    const SecretKinds *kinds = secret_kinds_load();
    assert_true(kinds->files.count >= 120);
    const JsonItems records = json_items(json_object_get(kinds->data, "files"));
    Strings paths = {0}, variables = {0};
    EACH (record, records) {
        assert_non_null(json_text(record, "name"));
        const Strings places = json_strings(json_object_get(record, "at"));
        const Strings names = json_strings(json_object_get(record, "named"));
        const size_t first = paths.count;
        /* The system's own folders are not this test's to fill. */
        if (places.count && places.items[0][0] == '/')
            continue;
        EACH (place, places) {
            const char *plain = fill_wildcards(place, paths.count);
            const int length = (int)strcspn(plain, "/") - 1;
            if (*place == '$')
                LIST_ADD(variables,
                         text_format("%.*s=~/.cache/%.*s", length, plain + 1, length, plain + 1));
            LIST_ADD(paths, text_format("%s%s",
                                        *place == '$'   ? ".cache"
                                        : *place == '.' ? "project"
                                                        : ".",
                                        *place == '$' ? text_format("/%s", plain + 1) : plain + 1));
        }
        EACH (name, names)
            LIST_ADD(paths, text_format("project/%zu/%s", paths.count, fill_wildcards(name, 0)));
        assert_true(paths.count > first);
    }
    EACH (path, paths) {
        const char *file = path_join(temporary_home, path);
        if (!folder_create(path_parent(file)) || !file_write_text(file, "text", 0600))
            fail_msg("%s is in the way of another place", path);
    }
    const Plan *plan = plan_for((PlannedMachine){.variables = text_join(variables, " ")});
    Table found = {0};
    EACH (file, plan->secret_files)
        table_set(&found, file.path, file.kind);
    EACH (path, paths)
        if (!table_get(&found, path_join(temporary_home, path)))
            fail_msg("%s was not found", path);
}

static void finds_secrets_at_any_depth_and_in_other_projects(void **state)
{
    (void)state;
    put_files("./a/b/c/d/e/f/g/.env.production ./build/server.key ~/src/org/api/.env "
              "~/backup/.aws/credentials ~/.config/app/credentials.json ~/../added/x.tfstate");
    const char *added = path_join(temporary_home, "../added");
    assert_string_equal(
        readable((PlannedMachine){
            .user = text_format("{'permissions': {'additionalDirectories': ['%s']}}", added)}),
        text_format("./a/b/c/d/e/f/g/.env.production ./build/server.key %s/x.tfstate "
                    "~/.config/app/credentials.json ~/backup/.aws/credentials ~/src/org/api/.env",
                    added));
}

static void what_only_looks_like_a_secret_is_none(void **state)
{
    (void)state;
    put_files(
        "./.env.example ./a/.env.sample ./.env.template ./secrets.example.yml ./id_rsa.pub "
        "./tls/ca.pem ./tls/fullchain.pem ./tls/cert.pem ./tls/public.key ./tls/a.crt "
        "./node_modules/x/test/key.pem ./.venv/lib/site-packages/certifi/a.pem "
        "./vendor/x/.env ./pkg/testdata/server.key ./android/debug.keystore ./.env/pyvenv.cfg "
        "./secrets/.gitkeep ./src/secrets.py ./README.md ~/other/node_modules/y/.env "
        "~/go/pkg/mod/x/a.key ~/.nvm/versions/node/v1/a.key ~/.cache/x/.env ~/.ssh/config "
        "~/.ssh/known_hosts ~/.ssh/id_rsa.pub ~/.ssh/authorized_keys");
    temporary_shell(": >~/.netrc; ln -s nowhere ~/.pgpass; mkfifo ~/.my.cnf;"
                    "dd if=/dev/zero of=slides.key bs=1024 count=100");
    if (getuid())
        temporary_shell("echo text >~/.pypirc; chmod 0 ~/.pypirc");
    assert_int_equal(plan_for((PlannedMachine){0})->secret_files.count, 0);
}

static void a_tracked_file_of_a_kind_that_is_often_harmless_is_none(void **state)
{
    (void)state;
    put_files("./.npmrc ./.envrc ./.env ./a/.envrc ~/other/.npmrc ~/other/prod.tfvars");
    temporary_shell(
        "git init -q; git add .npmrc .envrc .env; cd ~/other; git init -q; git add .npmrc");
    assert_string_equal(readable((PlannedMachine){0}), "./.env ./a/.envrc ~/other/prod.tfvars");
}

static void committed_samples_are_no_secrets(void **state)
{
    (void)state;
    put_files("./a/tests/keys/rsa.key ./chart/templates/secrets.yaml ./tests/.env ./tls/a.key "
              "./build/resources/test/a.p12 ~/test/app/b.key");
    temporary_shell("git init -q; git add a chart tls; cd ~/test/app; git init -q; git add .");
    assert_string_equal(readable((PlannedMachine){0}), "./tests/.env ./tls/a.key ~/test/app/b.key");
}

static void committed_data_that_only_has_the_name_is_no_secret(void **state)
{
    (void)state;
    put_files("./suites/secrets.json ./src/ui/credentials.yml ./secrets.json ./config/secrets.yml "
              "./a/.secrets ./b/secrets.json ./src/.env ./new/secrets.json");
    temporary_shell("chmod 644 */secrets.* src/ui/*; chmod 600 b/*;"
                    "git init -q; git add suites src secrets.json config a b");
    assert_string_equal(readable((PlannedMachine){0}),
                        "./a/.secrets ./b/secrets.json ./config/secrets.yml ./new/secrets.json "
                        "./secrets.json ./src/.env");
}

static bool is_guarded(const char *path, GuardedSecrets guarded)
{
    const Machine *machine =
        machine_with_variables(temporary_snapshot("project", PLATFORM_LINUX)->machine,
                               text_split("KUBECONFIG=~/k/one:~/k/two", ' '));
    Buffer content;
    return !secret_guard_read(machine, machine_expand(machine, path), guarded, 99, &content);
}

static void no_name_opens_a_secret(void **state)
{
    (void)state;
    put_files("~/dots/ssh/work ~/dots/ssh/config ~/dots/npm ~/.netrc ~/k/two ./.env ./plain "
              "~/.secrets/settings.json");
    temporary_shell("ln -s dots/ssh ~/.ssh; ln -s dots/npm ~/.npmrc; ln -s ~/.ssh/work a;"
                    "ln -s a b; ln -s .env c; ln ~/.netrc d; ln -s ~/k/two e; ln -s ~/.npmrc f;"
                    "ln -s ~/.netrc .npmrc; ln -s plain x; ln -s ~/.ssh/config y;"
                    "ln -s ~/.secrets/settings.json z");
    const Strings secrets = text_split("a b c d e f .npmrc", ' '),
                  others = text_split("plain x y z", ' ');
    EACH (path, secrets)
        assert_true(is_guarded(path, GUARD_OTHER_SECRETS));
    EACH (path, others)
        assert_false(is_guarded(path, GUARD_EVERY_SECRET));
    assert_true(is_guarded(".env", GUARD_EVERY_SECRET));
    assert_true(is_guarded("~/.npmrc", GUARD_EVERY_SECRET));
    assert_false(is_guarded("~/.npmrc", GUARD_OTHER_SECRETS));
}

static void a_file_that_was_not_opened_is_reported(void **state)
{
    (void)state;
    put_files("~/.netrc ./.env");
    temporary_shell("git init -q");
    assert_string_equal(exposed(plan_for((PlannedMachine){0}), "did not open"), "");
    temporary_shell("ln -s ~/.netrc .mcp.json; git config include.path ../.env");
    assert_string_equal(exposed(plan_for((PlannedMachine){0}), "did not open"),
                        "./.env ./.mcp.json");
    temporary_shell(
        "mkdir -p .claude/skills/p/.claude-plugin; cd .claude/skills/p;"
        "echo '{\"name\": \"p\"}' >.claude-plugin/plugin.json; ln -s ~/.netrc .mcp.json");
    assert_true(text_starts(exposed(plan_for((PlannedMachine){0}), "did not open"),
                            "./.claude/skills/p/.mcp.json "));
}

static void git_takes_hooks_from_the_variables_of_the_settings(void **state)
{
    (void)state;
    temporary_shell("git init -q; mkdir own set; git config core.hooksPath own");
    const Plan *plan = plan_for((PlannedMachine){
        .user = "{'env': {'GIT_CONFIG_COUNT': '1', 'GIT_CONFIG_KEY_0': 'core.hooksPath', "
                "'GIT_CONFIG_VALUE_0': 'set'}}"});
    assert_string_equal(exposed(plan, "git's hooks"), "./own ./set");
}

static void a_monorepo_and_a_crowded_store_are_searched_to_the_end(void **state)
{
    (void)state;
    temporary_shell("for p in $(seq 210); do seq -f p$p/%g 100; done | xargs mkdir -p;"
                    "echo text >p99/99/.env; mkdir secrets; cd secrets;"
                    "for i in $(seq 300); do echo text >$i; done");
    const Plan *plan = plan_for((PlannedMachine){0});
    assert_int_equal(plan->secret_files.count, 301);
    assert_string_equal(exposed(plan, "stopped"), "");
}

static void an_absolute_place_is_searched(void **state)
{
    (void)state;
    put_files("~/../run/db");
    const Places *places =
        places_create(temporary_snapshot("project", PLATFORM_LINUX), (Strings){0});
    assert_string_equal(text_join(places_find(places, path_join(temporary_home, "../run/*")), " "),
                        path_join(temporary_home, "../run/db"));
}

static void an_address_with_a_password_is_a_secret_under_any_name(void **state)
{
    (void)state;
    const Plan *plan = plan_for((PlannedMachine){
        .variables = "PIP_INDEX_URL=https://me:word@a.test/x API=https://a.test:1/@me:x "
                     "REMOTE=ssh://git@a.test:22"});
    assert_string_equal(exposed(plan, "inherit"), "PIP_INDEX_URL");
}

static void follows_variables_and_links(void **state)
{
    (void)state;
    put_files("~/x/gh/hosts.yml ~/k/one ~/k/two ~/n ~/c/credentials.toml ~/dots/aws ~/dots/pg");
    temporary_shell("mkdir ~/.aws; ln -s ../dots/aws ~/.aws/credentials; ln -s dots/pg ~/.pgpass");
    assert_string_equal(
        readable((PlannedMachine){
            .user = text_format("{'env': {'NETRC': '%s/n'}}", temporary_home),
            .variables = "XDG_CONFIG_HOME=~/x KUBECONFIG=~/k/one:~/k/two CARGO_HOME=~/c"}),
        "~/.pgpass ~/c/credentials.toml ~/dots/aws ~/k/one ~/k/two ~/n ~/x/gh/hosts.yml");
}

static void many_of_one_kind_are_counted(void **state)
{
    (void)state;
    temporary_shell("for i in $(seq 120); do echo text >$i.env; done; echo text >z.tfstate");
    const Plan *plan = plan_for((PlannedMachine){0});
    const char *targets = exposed(plan, "can read credentials");
    assert_int_equal(plan->secret_files.count, 121);
    assert_true(text_ends(targets, "./z.tfstate 70 more of the kind \"dotenv file\""));
    assert_int_equal(plan->rounds.count, 1);
}

static bool note_name(void *seen, const char *folder, ListedName name)
{
    (void)folder;
    LIST_ADD(*(Strings *)seen, name.name);
    return true;
}

static void a_data_set_does_not_use_up_the_walk(void **state)
{
    (void)state;
    temporary_shell(
        "mkdir -p ~/data ~/src/a/b/c/d; touch ~/src/a/b/c/d/deep; cd ~/data; mkdir $(seq 100)");
    Strings seen = {0};
    const Strings left_out =
        sparse_walk(temporary_snapshot("project", PLATFORM_LINUX), temporary_home,
                    (SparseWalkLimits){500, 1 << 20}, note_name, &seen);
    assert_true(strings_have(seen, "deep"));
    assert_true(left_out.count > 50);
    EACH (folder, left_out)
        assert_true(path_within(folder, path_join(temporary_home, "data")));
}

static void folders_that_are_listed_side_by_side_keep_their_own_names(void **state)
{
    (void)state;
    enum { FOLDERS = 600 };
    temporary_shell("mkdir $(seq 600); for i in $(seq 600); do : >$i/b$i; : >$i/a; done");
    Strings folders = {0};
    for (int i = 1; i <= FOLDERS; i++)
        LIST_ADD(folders, text_format("%s/project/%d", temporary_home, i));
    const Listing **all = listing_read_all(folders, SIZE_MAX);
    for (int i = 0; i < FOLDERS; i++) {
        assert_int_equal(all[i]->count, 2);
        assert_string_equal(all[i]->items[1].name, text_format("b%d", i + 1));
    }
    const Listing **some = listing_read_all(folders, 100);
    assert_non_null(some[49]);
    assert_null(some[FOLDERS - 1]);
}

static void a_backup_of_a_secret_is_one(void **state)
{
    (void)state;
    temporary_shell("for name in .env~ .env.example~ main.c.orig ~/.netrc.bak ~/.vimrc.old; do\n"
                    "echo text >$name; done");
    assert_string_equal(readable((PlannedMachine){0}), "./.env~ ~/.netrc.bak");
}

static void only_a_real_token_makes_a_settings_file_a_secret(void **state)
{
    (void)state;
    const char *harmless = "{'permissions': {'allow': ['Bash(PGPASSWORD=postgres psql *)', "
                           "'Bash(GH_TOKEN=$(pass gh) gh *)', 'Bash(git show 0123456789abcdef)']}}";
    temporary_shell("echo '{\"env\": {\"GH_TOKEN\": \"${GH_TOKEN}\"}}' >.mcp.json");
    assert_string_equal(readable((PlannedMachine){.user = harmless}), "");
    temporary_shell("echo '{\"Authorization\": \"Bearer a1b2c3d4e5f6g7h8\"}' >.mcp.json");
    assert_string_equal(readable((PlannedMachine){.user = harmless}), "./.mcp.json");
}

static void variables_come_from_the_caller_the_settings_and_the_shell(void **state)
{
    (void)state;
    temporary_shell("echo 'export SHELL_API_KEY=x EDITOR=vi' >~/.bashrc");
    const Plan *plan = plan_for((PlannedMachine){
        .user = "{'env': {'DB_PASSWORD': 'x', 'BLANK_SECRET': '', 'MAX_THINKING_TOKENS': '9'}}",
        .variables = "SHELL=/bin/bash DEPLOY_TOKEN=x TF_VAR_db_password=x EMPTY_TOKEN= "
                     "NEXT_PUBLIC_MAPS_API_KEY=x DB_SECRET_NAME=x GIT_ASKPASS=x SSH_AUTH_SOCK=x"});
    assert_string_equal(exposed(plan, "inherit"),
                        "DB_PASSWORD DEPLOY_TOKEN SHELL_API_KEY TF_VAR_db_password");
}

static void a_token_in_a_remote_address_is_a_secret(void **state)
{
    (void)state;
    temporary_shell("git init -q; git remote add a https://dev@example.test/a");
    assert_string_equal(exposed(plan_for((PlannedMachine){0}), "git's configuration."), "");
    temporary_shell("git remote add b https://dev:word@example.test/b");
    assert_string_equal(exposed(plan_for((PlannedMachine){0}), "git's configuration."),
                        "./.git/config");
}

static void the_read_tool_reaches_what_commands_cannot(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"", "./.env"},
        {"'defaultMode': 'acceptEdits'", "./.env"},
        {"'defaultMode': 'bypassPermissions'", "./.env ~/.ssh/work"},
        {"'allow': ['Read']", "./.env ~/.ssh/work"},
        {"'allow': ['Read(~/**)'], 'ask': ['Read(./.env)']", "~/.ssh/work"},
        {"'defaultMode': 'bypassPermissions', 'deny': ['Read(./.env)', 'Read(~/.ssh)']", ""},
    };
    put_files("./.env ~/.ssh/work");
    for (size_t i = 0; i < COUNT(rows); i++) {
        const Plan *plan = plan_for(
            (PlannedMachine){.user = text_format("{'permissions': {%s}}", rows[i][0]),
                             .project = "{'sandbox': {'filesystem': {'denyRead': ['./.env']}}}"});
        assert_string_equal(exposed(plan, "with no prompt."), rows[i][1]);
    }
}

static void two_leading_stars_miss_the_home(void **state)
{
    (void)state;
    const char *rules = "{'permissions': {'deny': ['Read(**/Documents/**)', 'Read(**/*.ledger)', "
                        "'Read(**/node_modules/**)', 'Read(**/absent)', 'Read(~/shut)']}}";
    put_files("./Documents/a ./a.ledger ~/other/node_modules/x/a.ledger ~/shut/a.ledger");
    assert_string_equal(exposed(plan_for((PlannedMachine){.user = rules}), "**/"), "");
    put_files("~/Documents/tax/a ~/other/b.ledger ~/other/Documents");
    assert_string_equal(exposed(plan_for((PlannedMachine){.user = rules}), "**/"),
                        "~/Documents ~/other/b.ledger");
    assert_string_equal(exposed(plan_for((PlannedMachine){.project = rules}), "**/"), "");
}

int main(void)
{
    pool_open();
    const struct CMUnitTest tests[] = {
        TEMPORARY_MACHINE_TEST(every_place_and_name_in_the_data_is_found),
        TEMPORARY_MACHINE_TEST(finds_secrets_at_any_depth_and_in_other_projects),
        TEMPORARY_MACHINE_TEST(what_only_looks_like_a_secret_is_none),
        TEMPORARY_MACHINE_TEST(a_tracked_file_of_a_kind_that_is_often_harmless_is_none),
        TEMPORARY_MACHINE_TEST(committed_samples_are_no_secrets),
        TEMPORARY_MACHINE_TEST(committed_data_that_only_has_the_name_is_no_secret),
        TEMPORARY_MACHINE_TEST(no_name_opens_a_secret),
        TEMPORARY_MACHINE_TEST(a_file_that_was_not_opened_is_reported),
        TEMPORARY_MACHINE_TEST(git_takes_hooks_from_the_variables_of_the_settings),
        TEMPORARY_MACHINE_TEST(a_monorepo_and_a_crowded_store_are_searched_to_the_end),
        TEMPORARY_MACHINE_TEST(an_absolute_place_is_searched),
        TEMPORARY_MACHINE_TEST(an_address_with_a_password_is_a_secret_under_any_name),
        TEMPORARY_MACHINE_TEST(follows_variables_and_links),
        TEMPORARY_MACHINE_TEST(many_of_one_kind_are_counted),
        TEMPORARY_MACHINE_TEST(a_data_set_does_not_use_up_the_walk),
        TEMPORARY_MACHINE_TEST(folders_that_are_listed_side_by_side_keep_their_own_names),
        TEMPORARY_MACHINE_TEST(a_backup_of_a_secret_is_one),
        TEMPORARY_MACHINE_TEST(only_a_real_token_makes_a_settings_file_a_secret),
        TEMPORARY_MACHINE_TEST(variables_come_from_the_caller_the_settings_and_the_shell),
        TEMPORARY_MACHINE_TEST(a_token_in_a_remote_address_is_a_secret),
        TEMPORARY_MACHINE_TEST(the_read_tool_reaches_what_commands_cannot),
        TEMPORARY_MACHINE_TEST(two_leading_stars_miss_the_home),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pool_close();
    return failed;
}
