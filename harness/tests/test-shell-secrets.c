/* The secrets that a shell's start-up files spell out, and who reaches them. */
#include "tests/planned-exposures.h"

static void an_alias_or_function_of_the_users_shell_carries_its_secret(void **state)
{
    (void)state;
    temporary_shell("cat >~/.bashrc <<'END'\n"
                    "export TOP_TOKEN=abc\n"
                    "alias ship='cd x && env ONE_TOKEN=abc ./ship' ask='ASKED_TOKEN=$(pass x) y'\n"
                    "two() { TWO_TOKEN=abc EDITOR=vi z; }\n"
                    "function three {\n export THREE_TOKEN=abc GIVEN_TOKEN=$1 EMPTY_TOKEN=\n}\n"
                    "LATER_TOKEN=abc\n"
                    "END\n"
                    "echo 'alias z=\"OTHER_SHELL_TOKEN=abc z\"' >~/.zshrc");
    const Plan *plan = plan_for((PlannedMachine){
        .user = "{'permissions': {'deny': ['Read(~/.bashrc)']}}", .variables = "SHELL=/bin/bash"});
    assert_string_equal(exposed(plan, "alias or function"),
                        "ONE_TOKEN in ~/.bashrc THREE_TOKEN in ~/.bashrc TWO_TOKEN in ~/.bashrc");
}

static void a_shell_file_that_spells_a_secret_out_is_one(void **state)
{
    (void)state;
    temporary_shell("cd; echo 'export GH_TOKEN=abc' >.zshrc; echo 'export EDITOR=vi' >.bashrc\n"
                    "echo 'export GH_TOKEN=$(pass gh)' >.profile");
    assert_string_equal(readable((PlannedMachine){0}), "~/.zshrc");
    temporary_shell(
        "echo 'https_proxy=http://me:summer@proxy.test; export https_proxy' >~/.profile");
    assert_string_equal(readable((PlannedMachine){0}), "~/.profile ~/.zshrc");
}

static void what_a_terminal_sources_is_searched_too(void **state)
{
    (void)state;
    temporary_shell("cd; mkdir -p lib/custom .config/fish/conf.d\n"
                    "echo 'for f in ~/.{extra,zsh_secrets,no_secrets}; do . $f; done\n"
                    "L=~/lib; source $L/main.sh' >.zshrc\n"
                    "echo 'export DB_PASSWORD=hunter2' >.extra; echo anything >.zsh_secrets\n"
                    "echo 'parse() { local token=word; export A_TOKEN=none; }; END_TOKEN=done\n"
                    "for f ($L/custom/*.zsh); do source $f; done' >lib/main.sh\n"
                    "echo 'GH_TOKEN=a1b2c3d4e5f6g7h8' >lib/custom/work.zsh; cd .config/fish\n"
                    "echo 'set -gx GH_TOKEN (pass gh); set -e A_TOKEN B_TOKEN; set -gx EDITOR vi' "
                    ">config.fish\n"
                    "echo 'set -gx NPM_TOKEN abc' >conf.d/npm.fish\n"
                    "echo 'SETUVAR --export HF_TOKEN:abc' >fish_variables");
    assert_string_equal(readable((PlannedMachine){0}),
                        "~/.config/fish/conf.d/npm.fish ~/.config/fish/fish_variables ~/.extra "
                        "~/.zsh_secrets ~/lib/custom/work.zsh");
}

static void an_alias_in_a_sourced_file_carries_its_secret(void **state)
{
    (void)state;
    temporary_shell("cd; echo '. ~/.bash_aliases' >.bash_profile; echo '. ~/.aliases' >.zshenv\n"
                    "echo 'alias a=\"ONE_TOKEN=abc a\"' >.bash_aliases\n"
                    "echo 'alias b=\"TWO_TOKEN=abc b\"' >.aliases");
    assert_string_equal(
        exposed(plan_for((PlannedMachine){.variables = "SHELL=/bin/bash"}), "alias or function"),
        "ONE_TOKEN in ~/.bash_aliases");
}

static void the_zshrc_of_the_home_counts_whatever_zdotdir_is(void **state)
{
    (void)state;
    temporary_shell("cd; mkdir z; echo 'ZDOTDIR=$HOME/z' >.zshenv\n"
                    "echo 'alias a=\"ONE_TOKEN=abc a\"' | tee .zshrc >z/.zprofile");
    assert_string_equal(readable((PlannedMachine){0}), "~/.zshrc ~/z/.zprofile");
}

static void a_sourced_file_may_lie_outside_the_home(void **state)
{
    (void)state;
    const char *file = path_join(path_parent(temporary_home), "bash_completion.sh");
    temporary_shell(
        text_format("echo '. %s' >~/.profile; echo 'alias a=\"ONE_TOKEN=abc a\"' >%s", file, file));
    assert_string_equal(
        exposed(plan_for((PlannedMachine){.variables = "SHELL=/bin/bash"}), "alias or function"),
        text_format("ONE_TOKEN in %s", file));
}

static void no_rule_hides_the_secret_of_an_alias(void **state)
{
    (void)state;
    temporary_shell("cd; echo '. ~/.extra; . ~/work.env.sh' >.bashrc\n"
                    "echo 'alias a=\"ONE_TOKEN=abc a\"' | tee .extra >work.env.sh");
    static const char *const denies[] = {
        "{'permissions': {'deny': ['Read(~/.extra)', 'Read(~/work.env.sh)']}}",
        "{'sandbox': {'filesystem': {'denyRead': ['~/']}}}"};
    /* The other file stays closed, for its name, so only the file is named. */
    for (size_t i = 0; i < COUNT(denies); i++)
        assert_string_equal(
            exposed(plan_for((PlannedMachine){.user = denies[i], .variables = "SHELL=/bin/bash"}),
                    "alias or function"),
            "ONE_TOKEN in ~/.extra aliases in ~/work.env.sh");
}

static const char *closed_files(const char *settings)
{
    return exposed(plan_for((PlannedMachine){.user = settings, .variables = "SHELL=/bin/bash"}),
                   "does not open");
}

static void a_denied_file_that_stays_closed_may_hold_an_alias(void **state)
{
    (void)state;
    const char *hidden_home = "{'sandbox': {'filesystem': {'denyRead': ['~/']}}}";
    put_files("~/.my_secrets ~/.env ~/work.env.sh ~/.cargo/env ~/.zsh_secrets");
    temporary_shell("cd; touch .no_secrets; echo '. ~/.zsh_secrets' >.zshrc\n"
                    "echo 'for f in ~/{.my_secrets,.env,work.env.sh,.cargo/env,.no_secrets,"
                    ".gone_secrets}; do . $f; done' >.bashrc");
    assert_string_equal(closed_files(hidden_home),
                        "aliases in ~/.env aliases in ~/.my_secrets aliases in ~/work.env.sh");
    assert_string_equal(closed_files("{'permissions': {'deny': ['Read(~/.my_secrets)']}}"),
                        "aliases in ~/.my_secrets");
    assert_string_equal(closed_files(NULL), "");
    /* That is the advice. */
    temporary_shell("cd; { echo 'case $- in *i*) ;; *) return;; esac'; cat .bashrc; } >new\n"
                    "mv new .bashrc");
    assert_string_equal(closed_files(hidden_home), "");
}

/* The text alone does not tell whether the shell calls a function as it starts. */
static void a_file_counts_as_sourced_in_any_function(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"f() {\n . ~/.my_secrets\n}", "aliases in ~/.my_secrets"},
        {"f_Linux() {\n . ~/.my_secrets\n}\nf_$(uname)", "aliases in ~/.my_secrets"},
        {"f() {\n awk \"\n { print 1}\"\n}\n. ~/.my_secrets", "aliases in ~/.my_secrets"},
        {"[[ -o interactive ]] || return\nf() {\n . ~/.my_secrets\n}", ""},
        {"f() {\n . ~/.my_secrets\n}\n[ -d ~ ] && f", "aliases in ~/.my_secrets"},
        {"g() { f; }\nf() {\n . ~/.my_secrets\n}\ng", "aliases in ~/.my_secrets"},
        {"f() {\n . ~/.my_secrets\n}\n. ~/.my_secrets", "aliases in ~/.my_secrets"},
        {"f() {\n . ~/.my_secrets\n}\ng() {\n . ~/.my_secrets\n}\ng", "aliases in ~/.my_secrets"},
        {"if x; then\n f() { :; }\n . ~/.my_secrets\nfi", "aliases in ~/.my_secrets"},
        {"f() {\n g() { :; }\n . ~/.my_secrets\n}\nf", "aliases in ~/.my_secrets"},
        {"f() ( cd )\ng() ( cd; )\nh() echo\n. ~/.my_secrets", "aliases in ~/.my_secrets"},
        {"echo \"call f()\"\nA=()\n. ~/.my_secrets", "aliases in ~/.my_secrets"},
        {"f() ( cd )\nif x; then . ~/.my_secrets; fi", "aliases in ~/.my_secrets"},
        {"f ()\n{\n if x; then . ~/.my_secrets; fi\n}", "aliases in ~/.my_secrets"},
        {"function {\n . ~/.my_secrets\n}", "aliases in ~/.my_secrets"},
        {"function () {\n . ~/.my_secrets\n}", "aliases in ~/.my_secrets"}};
    put_files("~/.my_secrets");
    for (size_t i = 0; i < COUNT(rows); i++) {
        temporary_shell(text_format("echo '%s' >~/.bashrc", rows[i][0]));
        if (!text_equals(closed_files("{'permissions': {'deny': ['Read(~/.my_secrets)']}}"),
                         rows[i][1]))
            fail_msg("%s", rows[i][0]);
    }
}

static void a_sourced_secret_counts_where_no_search_finds_it(void **state)
{
    (void)state;
    put_files("~/.cache/tool/.env ~/.cache/secrets/github");
    temporary_shell("echo '. ~/.cache/tool/.env; . ~/.cache/secrets/github' >~/.zshrc");
    assert_string_equal(readable((PlannedMachine){0}),
                        "~/.cache/secrets/github ~/.cache/tool/.env");
}

static void a_shell_file_is_searched_by_shape_and_says_what_it_cannot_follow(void **state)
{
    (void)state;
    const PlannedMachine bash = {.variables = "SHELL=/bin/bash"};
    temporary_shell("cd; echo 'case $- in *i*) ;; *) return;; esac\n. ~/.a; . ~/.b' >.bashrc\n"
                    "echo '. ~/.b; for f in $(ls ~/d); do . $f; done' >.bash_profile\n"
                    "echo 'alias a=\"psql postgres://me:word@db.test\"' | tee .a >.b");
    const Plan *plan = plan_for(bash);
    assert_string_equal(exposed(plan, "alias or function"), "a in ~/.b");
    assert_string_equal(exposed(plan, "cannot follow"), "~/.bash_profile");
    assert_string_equal(readable(bash), "~/.a ~/.b");
    temporary_shell(
        "cd; mkdir hosts; mv .b hosts/b.sh; cp .a .bash_env; rm .bashrc\n"
        "echo '. ~/hosts/$(hostname).sh; . /opt/$(uname)/x; . ~/.bash_env' >.bash_profile");
    plan = plan_for(bash);
    assert_string_equal(exposed(plan, "alias or function"), "a in ~/.bash_env a in ~/hosts/b.sh");
    assert_string_equal(exposed(plan, "cannot follow"), "");
    /* A deny on the other file would hide its alias from the next check. */
    assert_string_equal(readable(bash), "~/hosts/b.sh");
    assert_string_equal(exposed(plan, "this shell file"), "~/.bash_env");
    temporary_shell("echo 'for f in $(find .); do . $HOME/hosts/$f; done' >~/.bash_profile");
    assert_string_equal(exposed(plan_for(bash), "cannot follow"), "~/.bash_profile");
    temporary_shell("echo '. ~/hosts/$(cat list)' >~/.bash_profile");
    assert_string_equal(exposed(plan_for(bash), "cannot follow"), "~/.bash_profile");
}

static void a_sourced_file_says_when_a_program_lists_what_it_sources(void **state)
{
    (void)state;
    static const struct {
        const char *text, *reported;
    } rows[] = {
        {"for f in $(find ~/d -name '*.sh'); do . $f; done", "~/init.sh"},
        {"for f in `ls ~/d`; do source \"$HOME/d/${f}\"; done", "~/init.sh"},
        {"while IFS= read -r f; do . \"$f\"; done < <(find ~/d)", "~/init.sh"},
        {"f=~/old; while read f; do\n . $f\ndone <~/list", "~/init.sh"},
        {"for f in $(ls ~/d); do echo $f; done; for f in ~/d/*; do . $f; done", ""},
        {"for p in $plugins; do . $FRAMEWORK/plugins/$p; done", ""},
        {"reload() { for f in $(ls ~/d); do . $f; done; }", ""},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        temporary_shell(text_format(
            "cd; echo '. ~/init.sh' >.bash_profile; cat >init.sh <<'END'\n%s\nEND", rows[i].text));
        const Plan *plan = plan_for((PlannedMachine){.variables = "SHELL=/bin/bash"});
        assert_string_equal(exposed(plan, "cannot follow"), rows[i].reported);
    }
}

static void a_variable_keeps_its_paths_where_it_may_be_read_anew(void **state)
{
    (void)state;
    temporary_shell("cd; mkdir d; echo 'export ONE_TOKEN=abc' >d/a; echo '. ~/b' >.bash_profile\n"
                    "echo 'D=~/d; n=a; if asked; then read D; fi; . $D/$n' >b");
    assert_string_equal(readable((PlannedMachine){.variables = "SHELL=/bin/bash"}), "~/d/a");
}

int main(void)
{
    pool_open();
    const struct CMUnitTest tests[] = {
        TEMPORARY_MACHINE_TEST(an_alias_or_function_of_the_users_shell_carries_its_secret),
        TEMPORARY_MACHINE_TEST(a_shell_file_that_spells_a_secret_out_is_one),
        TEMPORARY_MACHINE_TEST(what_a_terminal_sources_is_searched_too),
        TEMPORARY_MACHINE_TEST(an_alias_in_a_sourced_file_carries_its_secret),
        TEMPORARY_MACHINE_TEST(the_zshrc_of_the_home_counts_whatever_zdotdir_is),
        TEMPORARY_MACHINE_TEST(a_sourced_file_may_lie_outside_the_home),
        TEMPORARY_MACHINE_TEST(a_sourced_file_says_when_a_program_lists_what_it_sources),
        TEMPORARY_MACHINE_TEST(a_variable_keeps_its_paths_where_it_may_be_read_anew),
        TEMPORARY_MACHINE_TEST(no_rule_hides_the_secret_of_an_alias),
        TEMPORARY_MACHINE_TEST(a_denied_file_that_stays_closed_may_hold_an_alias),
        TEMPORARY_MACHINE_TEST(a_file_counts_as_sourced_in_any_function),
        TEMPORARY_MACHINE_TEST(a_sourced_secret_counts_where_no_search_finds_it),
        TEMPORARY_MACHINE_TEST(a_shell_file_is_searched_by_shape_and_says_what_it_cannot_follow),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pool_close();
    return failed;
}
