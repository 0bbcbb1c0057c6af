/* What the user's own CLAUDE.md and rules import. */
#include "snapshot/imports.h"
#include "tests/planned-exposures.h"

static void the_users_instructions_import_what_rules_deny(void **state)
{
    (void)state;
    put_files("~/s/a ~/s/b ~/s/c ~/s/quoted ~/s/fenced ~/s/mail ./notes.md");
    temporary_shell("cd; mkdir -p .claude/rules 'my notes'; ln -s ../../s/c .claude/rules/c.md\n"
                    "echo '@../s/b @../.claude/CLAUDE.md' >'my notes/a.md'\n"
                    "cat >.claude/CLAUDE.md <<'END'\n"
                    "See @~/s/a#top, `x @~/s/quoted`, me@~/s/mail and @~/my\\ notes/a.md\n"
                    "```\n@~/s/fenced\n```\n"
                    "@~/project/notes.md @~/project/later.md @~/project/alice @~/s/missing\n"
                    "END");
    const Plan *plan = plan_for((PlannedMachine){
        .user = "{'permissions': {'deny': ['Read(~/s/**)', 'Read(~/.claude/**)']}}"});
    assert_string_equal(exposed(plan, "link to these"),
                        "~/s/a (from ~/.claude/CLAUDE.md) ~/s/b (from ~/my notes/a.md) "
                        "~/s/c (from ~/.claude/rules/c.md)");
    assert_string_equal(exposed(plan, "can import"), "./later.md ./notes.md");
    assert_string_equal(exposed(plan_for((PlannedMachine){0}), "import"), "");
}

/* As Claude Code 2.1.358 reads them. */
static void an_import_may_stand_in_any_markup(void **state)
{
    (void)state;
    static const char *const loaded[] = {"See @F.",
                                         "(see @F), and",
                                         "**@F**",
                                         "_@F_",
                                         "[@F](x)",
                                         ">@F",
                                         "**Notes:**@F",
                                         "`a`@F`b`",
                                         "<b>@F</b>",
                                         "a\\*@F",
                                         "`` a ` b `` @F",
                                         "a `b\nc` @F `d`",
                                         "\\`a @F `",
                                         "a\r\n@F\r\n",
                                         "```sh``` is\n@F",
                                         "````\n```\n````\n@F",
                                         "> ```\n\n@F",
                                         "\xef\xbb\xbf@F",
                                         "- ```\n  a\n  ```\n@F\n```\n```"};
    static const char *const ignored[] = {"(@F)",   "\"@F\"",       "me@F",
                                          "\\@F",   "``@F``",       "@F,x",
                                          "a `@F`", "~~~\n@F\n~~~", "```\n~~~\n@F\n```"};
    for (size_t i = 0; i < COUNT(loaded); i++)
        if (!strings_have(imports_find(loaded[i]), "F"))
            fail_msg("missed: %s", loaded[i]);
    for (size_t i = 0; i < COUNT(ignored); i++)
        if (strings_have(imports_find(ignored[i]), "F"))
            fail_msg("taken for an import: %s", ignored[i]);
}

static void rules_are_read_at_any_depth_and_through_links(void **state)
{
    (void)state;
    put_files("~/s/a ~/s/b");
    temporary_shell("cd; mkdir -p .claude/rules/a/b/c/d team; echo @~/s/b >team/b.md\n"
                    "echo @~/s/a >.claude/rules/a/b/c/d/a.md\n"
                    "ln -s ~/team .claude/rules/team; ln -s ~/.claude/rules team/back");
    assert_string_equal(
        exposed(plan_for((PlannedMachine){.user = "{'permissions': {'deny': ['Read(~/s/**)']}}"}),
                "link to these"),
        "~/s/a (from ~/.claude/rules/a/b/c/d/a.md) ~/s/b (from ~/.claude/rules/team/b.md)");
}

static void a_writable_folder_of_rules_is_reported_as_a_whole(void **state)
{
    (void)state;
    put_files("./rules/a.md ./rules/more/b.md");
    temporary_shell("mkdir -p ~/.claude/rules\n"
                    "ln -s $PWD/rules $PWD/later $PWD/later.md ~/.claude/rules");
    assert_string_equal(
        exposed(plan_for((PlannedMachine){.user = "{'permissions': {'deny': ['Read(~/s/**)']}}"}),
                "can import"),
        "./later ./later.md ./rules");
}

static void a_limit_on_sourced_and_imported_files_is_reported(void **state)
{
    (void)state;
    const PlannedMachine denying = {.user = "{'permissions': {'deny': ['Read(~/s/**)']}}"};
    temporary_shell("cd; mkdir -p .claude/rules; echo '. ~/big.sh' >.zshrc\n"
                    "echo @~/big.md >.claude/CLAUDE.md; truncate -s 100M big.sh big.md");
    assert_string_equal(exposed(plan_for(denying), "is larger than"), "~/big.md ~/big.sh");
    temporary_shell("cd; mkdir many; echo 'for f in ~/many/*; do . $f; done' >.zshrc\n"
                    "for n in $(seq 1000 2010); do echo >many/$n; echo >.claude/rules/$n.md; done");
    const Plan *plan = plan_for(denying);
    assert_string_equal(exposed(plan, "more than 1000 files"), "~/.claude/rules/1998.md");
    assert_true(text_starts(exposed(plan, "too many files"), "~/many/199"));
}

int main(void)
{
    pool_open();
    const struct CMUnitTest tests[] = {
        TEMPORARY_MACHINE_TEST(the_users_instructions_import_what_rules_deny),
        cmocka_unit_test(an_import_may_stand_in_any_markup),
        TEMPORARY_MACHINE_TEST(rules_are_read_at_any_depth_and_through_links),
        TEMPORARY_MACHINE_TEST(a_writable_folder_of_rules_is_reported_as_a_whole),
        TEMPORARY_MACHINE_TEST(a_limit_on_sourced_and_imported_files_is_reported),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pool_close();
    return failed;
}
