/* What the scan of a shell's start-up files finds. */
#include "snapshot/startup.h"
#include "tests/planned-exposures.h"

static void note_source(ShellState *shell, const char *path)
{
    LIST_ADD(*(Strings *)shell->context, text_format("%s%s", shell->exports_all ? "+" : "", path));
}

static ShellFacts scan(const char *text, Strings *sourced)
{
    ShellState shell = {note_source, .context = sourced};
    shell_text_define(&shell, "HOME", "/h");
    shell_text_define(&shell, "0", "/d/env");
    return shell_text_scan(&shell, text);
}

/* Whether a bash that is not interactive has T after it has read `text`. */
static bool bash_exports(const char *text)
{
    assert_true(file_write_text(path_join(temporary_home, "rc"), text, 0600));
    return *temporary_shell("BASH_ENV=~/rc bash -c 'printenv T' </dev/null 2>/dev/null || :");
}

static void assert_counts(const char *text, bool counts)
{
    if (bash_exports(text) != counts)
        fail_msg("bash disagrees about: %s", text);
    if (strings_have(scan(text, &(Strings){0}).names, "T") != counts)
        fail_msg("the scan is wrong about: %s", text);
}

static void a_name_counts_wherever_it_is_set(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "if [ -n \"$PS1\" ]; then :; else export T=1; fi",
        "cat >/dev/null <<E\ndon't\nE\nexport T=1",
        "cat >/dev/null <<-'E'\n[ -z \"$PS1\" ] && return\nE\nexport T=1",
        "if type -t ls >/dev/null; then export T=1; fi",
        "case $- in *i*) ;; *) export T=1;; esac",
        "[[ $- == *i* ]] && return\nexport T=1",
        "[ -n \"$PS1\" ] && return\nexport T=1",
        "PS1=x\n[ -z \"$PS1\" ] && return\nexport T=1",
        "f() {\n[ -z \"$PS1\" ] && return\n}\nf; export T=1",
        "function f {\n[ -z \"$PS1\" ] && return\n}\nf; export T=1",
        "if false; then\n[ -z \"$PS1\" ] && return\nfi\nexport T=1",
        "(\n[ -z \"$PS1\" ] && return\n)\nexport T=1",
        "if [ -z \"$PS1\" ]; then export T=1; return; fi",
        "[ -f /none ] && return\nexport T=1",
        "eval 'export T=1'",
        "set -a; : ${T:=1}",
        "read T <<<1; export T",
        "printf -v T 1; declare -x T",
        "for n in T; do export $n=1; done",
        "export \\\nT=1",
        "echo 'a\nb' >/dev/null; export T=1",
        "trap 'export T=1' DEBUG",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_counts(texts[i], true);
}

static void nothing_counts_after_the_early_return(void **state)
{
    (void)state;
    static const char *const returns[] = {
        "# If not running interactively, don't\ncase $- in\n *i*) ;;\n *) return;;\nesac",
        "[ -z \"$PS1\" ] && return",
        "[ -z \"${PS1-}\" ] && return 0",
        "test -n \"$PS1\" || return",
        "[[ $- != *i* ]] && return",
        "[[ $- == *i* ]] || return",
        "[[ -o interactive ]] || return",
        "[ -t 0 ] || return",
        "if [[ $- != *i* ]] ; then\n\t# Shell is non-interactive.\n\treturn\nfi",
        "if ! [[ $- =~ i ]]; then return; fi",
        "f() { :; }\nfor a in b; do :; done\n: <<E\nif\nE\n[ -z \"$PS1\" ] && return",
    };
    for (size_t i = 0; i < COUNT(returns); i++)
        assert_counts(text_format("%s\nexport T=1", returns[i]), false);
}

static void using_a_variable_does_not_set_it(void **state)
{
    (void)state;
    assert_counts("# export T=1\n: $T ${T:-x} # T\nexport T=$T T= AT=1 T_2=1\nunset T", false);
}

static void only_plain_exports_can_be_exposures(void **state)
{
    (void)state;
    const ShellFacts facts = scan("export A=a B=$(x)\nC=${C:-c}; export C\nlocal token=$1\n"
                                  "typeset -gx D=d\nset -a\nE=e\nset +a\nF=$G H=yes I=~/key",
                                  &(Strings){0});
    assert_string_equal(text_join(facts.exports, " "), "A B C D E");
    assert_string_equal(text_join(facts.literals, " "), "A C D E");
    const ShellFacts phrases =
        scan("A='Bearer abc' B='no way' C='on&on' D=https://h.test/abc E_URL=redis://h.test",
             &(Strings){0});
    assert_string_equal(text_join(phrases.literals, " "), "A B C D");
}

/* Each definition with a secret, as NAME or NAME:VARIABLE, in a file that may be a library. */
static const char *defined_in(const char *text)
{
    ShellState shell = {note_source, .is_interactive = true, .may_be_library = true};
    const ShellFacts facts = shell_text_scan(&shell, text);
    Strings found = {0};
    EACH (defined, facts.defined) {
        const char *shown =
            defined.variable ? text_format("%s:%s", defined.name, defined.variable) : defined.name;
        if (!strings_have(found, shown))
            LIST_ADD(found, shown);
    }
    return text_join(found, " ");
}

static void a_definition_spells_a_secret_out_in_many_ways(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"alias db='psql postgres://app:summer@db.test/app'", "db"},
        {"alias db='mysql --password=summer' m='mysql -psummer'", "db m"},
        {"api() { curl -H 'Authorization: Bearer a1b2c3d4e5f6g7h8' \"$@\"; }", "api"},
        {"db() {\n PGPASSWORD=summer psql\n}", "db:PGPASSWORD"},
        {"db() { PGPASSWORD='Xk$fm' psql; }", "db:PGPASSWORD"},
        {"alias db=\"PGPASSWORD='Xk\\$fm' psql\"", "db:PGPASSWORD"},
        {"alias g='cd ~/work &&\n GH_TOKEN=abc gh'\nalias l=ls", "g:GH_TOKEN"},
        {"alias g=\"GH_TOKEN=$(pass gh) gh\"", "g:GH_TOKEN"},
        {"[ -z \"$PS1\" ] && return\nalias g='GH_TOKEN=abc gh'", "g:GH_TOKEN"},
        {"case $- in *i*) ;; *) return;; esac\nalias g='GH_TOKEN=abc gh'", ""},
        {"alias g='GH_TOKEN=$(pass gh) gh' h=\"GH_TOKEN=\\$T gh\"", ""},
        {"db() { PGPASSWORD=\"$1\" psql \"postgres://app:$2@db.test\"; local token=word; }", ""},
        {"_db() { _arguments '--password=[the password]'; echo use --token TOKEN; }", ""},
        {"alias a='curl -u admin:summer h' b='sshpass -p summer ssh h' c='mysql -p123456'",
         "a b c"},
        {"alias a='psql postgres://app:S3CRET@db' b='psql \"host=db password=summer\"'",
         "a b b:host"},
        {"alias db='PGPASSWORD=@dmin psql'", "db:PGPASSWORD"},
        {"alias k='kubectl describe secret default-token-x7k2p9'", ""},
        {"up() { cd .. }\nexport GH_TOKEN=abc", ""},
        {"alias t='DATABASE_URL=redis://localhost:6379 ALLOW_EMPTY_PASSWORD=yes t'", ""},
        {"alias s='gpg --default-key 3B4FE6ACC0B21F32 -s' p='gcloud x --secret=my-password'", ""},
        {"alias a='psql postgres://app:summer@[::1]:5432' b='x --url=pg://u:summer@[::1]:1'",
         "a b"},
        {"alias a='curl -u admin:summer http://[::1]:8080'", "a"},
        {"db() { mysql --password=summer \"${all[@]:1}\"; }", "db"},
        {"_db() { args+=( '(-p)--password=[the password]:password:' ); }", ""},
        {"alias a='tool --secret a1b2c3d4e5f6g7h8' b='tool --secret=a1b2c3d4e5f6g7h8'", "a b"},
        {"alias a='x --dsn=host=[::1]:5432,password=summer12'", "a"},
        {"alias a='x --secret=prod-db-password-v2' b='x --secret auth0ClientSecret2024'", ""},
        {"alias d='docker build --secret id=npmrc,src=.npmrc .'", "d:id"},
        {"alias m='DB_URL=postgres://app:summer@db.test migrate'", "m m:DB_URL"},
        {"on() {\n https_proxy=http://me:summer@proxy.test\n}", "on"},
        {"on() {\n _all=(ftp://me:summer@a.test)\n}", "on"},
        {"m() {\n DB_URL=postgres://app:$1@db.test:5432 migrate\n}", ""},
        {"_db() {\n 'url:such as pg://user:password@host'\n}", ""},
        {"dev() { DEBUG=app:* DB=postgres://app:summer@db.test node; }", "dev dev:DB"},
        {"db() { PATH=/a:/b mysql --password=summer; }", "db"},
        {"on() { export https_proxy=http://me:%21summer@proxy.test; }", "on"},
        {"on() {\n usage='usage: on http://user:password@host:port'\n}", ""},
        {"on() {\n text='see https://h.test, then use --password yours'\n}", ""},
        {"_db() {\n _all=('url:such as pg://user:password@host')\n}", ""},
        {"api() {\n # curl -u me:summer\n :\n}", ""},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        if (!text_equals(defined_in(rows[i][0]), rows[i][1]))
            fail_msg("%s gives \"%s\"", rows[i][0], defined_in(rows[i][0]));
}

/* A "+" marks a file all of whose variables are exported. */
static void every_way_to_source_is_followed(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"D=\"$HOME/d\"; [[ -f $D/a ]] && source ${D}/a", "/h/d/a"},
        {". \"${XDG_CONFIG_HOME:-$HOME/.config}/a\"; \\. ${HOME:-/x}/b", "/h/.config/a /h/b"},
        {"for f in ~/z/*.zsh(N) ~/.{a,b}; do\n builtin source \"$f\"\ndone", "~/z/*.zsh ~/.a ~/.b"},
        {"source ${0:A:h}/a; . \"$(dirname \"${BASH_SOURCE[0]}\")/b\"", "/d/a /d/b"},
        {"set -a; . /a; set +a; . /b; set -o allexport; . /c; set +o allexport; . /d",
         "+/a /b +/c /d"},
        {"for f (/z/*(N) /b) source $f", "/z/* /b"},
        {"setopt ALL_EXPORT; . /a; unsetopt allexport; . /b", "+/a /b"},
        {"export $(cat /a | xargs); eval \"$(</b)\"; eval \"$(/bin/tool init)\"", "+/a /b"},
        {"use() {\n [ -f \"$1\" ] && . \"$1\"\n}\nuse /a\nuse $HOME/b", "/a /h/b"},
        {"if x; then D=/a; else D=/b; fi; . $D; case $O in l*) . /c;; esac", "/b /a /c"},
        {"A=(/a '/b c'); A+=(/d); for f in \"${A[@]}\"; do . $f; done", "/d /a /b c"},
        {"A=(\n /a # one\n /b\n)\nfor f in ${${(M)A:#*/a}:#x}; do . $f; done", "/a /b"},
        {"emulate sh -c '. /a'; . ${BASH_SOURCE%/*}/b; find . /c", "/a /d/b"},
        {". $UNKNOWN/a; . $(tool --prefix)/b; . `pwd`/c; . ${a", ""},
        {"f() { f; f; f; }; f; A=$A$A; A={a,b}{a,b}{a,b}; . /a", "/a"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Strings sourced = {0};
        scan(rows[i][0], &sourced);
        assert_string_equal(text_join(sourced, " "), rows[i][1]);
    }
}

static const Plan *plan_with(const char *variables, const char *rule)
{
    return plan_for((PlannedMachine){
        .user = text_format("{'permissions': {'deny': [%s]}, 'sandbox': {'credentials': "
                            "{'envVars': [{'name': 'T', 'mode': 'deny'}]}}}",
                            rule),
        .variables = variables});
}

static const char *exports(const char *variables)
{
    const Plan *plan = plan_with(variables, "");
    const StartupFiles files = startup_with_sources(startup_files(plan->snapshot, plan->policy));
    Strings names = {0};
    EACH (file, files)
        EACH (name, file->facts.exports)
            if (path_within(file->path, temporary_home))
                LIST_ADD(names, name);
    return text_join(names, " ");
}

static void the_files_depend_on_the_shell(void **state)
{
    (void)state;
    temporary_shell(
        "mkdir ~/bin; touch ~/bin/zsh; chmod +x ~/bin/zsh; cd\n"
        "echo 'export RC=1' >.bashrc; echo 'export BE=1' >be\n"
        "echo 'export Z=1; . \"$HOME/more\"' >.zshenv; echo 'export M=1; . ~/.zshenv' >more");
    assert_string_equal(exports("SHELL=/usr/bin/fish PATH=~/bin"), "Z M");
    assert_string_equal(exports("SHELL=/bin/bash"), "RC");
    assert_string_equal(exports("SHELL=/bin/bash SHLVL=1 BASH_ENV=~/be"), "BE");
    temporary_shell("cd; printf '[ -z \"$PS1\" ] && return\\nexport P=1' | tee .zshenv >.bashrc");
    assert_string_equal(exports("SHELL=/usr/bin/fish PATH=~/bin PS1=x"), "P");
    assert_string_equal(exports("SHELL=/usr/bin/fish PATH=~/bin"), "");
    assert_string_equal(exports("SHELL=/bin/bash PS1=x"), "");
}

static void sourced_files_share_one_shell(void **state)
{
    (void)state;
    temporary_shell("cd; mkdir env.d; echo A=1 >env.d/a.sh; echo 'B=1; D=~/d' >env.d/b.sh\n"
                    "echo 'export C=1' >d; echo 'export N=1' >env.d/notes\n"
                    "echo 'set -a; for f in ~/env.d/*.sh; do . $f; done; set +a; . $D' >.bashrc");
    assert_string_equal(exports("SHELL=/bin/bash SHLVL=1 BASH_ENV=$HOME/.bashrc"), "A B D C");
}

static bool is_in_doubt(const char *text, const char *rule)
{
    assert_true(file_write_text(path_join(temporary_home, "rc"), text, 0600));
    EACH (problem, plan_with("SHELL=/bin/bash SHLVL=1 BASH_ENV=~/rc", rule)->problems)
        if (problem->kind == KIND_UNMEASURED)
            return true;
    return false;
}

static void what_cannot_be_followed_leaves_a_denied_variable_in_doubt(void **state)
{
    (void)state;
    put_files("~/.env ./.env ~/.cargo/env");
    static const char *const doubtful[] = {
        ". ~/.env",
        "export $(grep -v '#' .env | xargs)",
        "while read line; do export \"$line\"; done <~/list",
        "S=$(tool env); eval \"$S\"",
        ". \"$(tool --prefix)/env\"",
        "load() { for f in $(ls); do . ~/$f; done; }\nload",
    };
    static const char *const clear[] = {
        ". ~/.cargo/env; . ~/missing.env; . $UNSET/x",
        "P=$(brew --prefix); . $P/x; eval \"$(brew shellenv)\"; export A=$(tool)",
        "[ -z \"$PS1\" ] && return\n. ~/.env",
        "S=\"$('/c/bin/conda' 'shell.bash' 'hook' 2> /dev/null)\"; eval \"$S\"",
        "P=$(brew --prefix); for f in \"${P}/etc/\"*; do . $f; done",
    };
    for (size_t i = 0; i < COUNT(doubtful); i++)
        assert_true(is_in_doubt(doubtful[i], ""));
    for (size_t i = 0; i < COUNT(clear); i++)
        assert_false(is_in_doubt(clear[i], ""));
    assert_false(is_in_doubt(". ~/.env", "'Read(~/.env)'"));
}

int main(void)
{
    pool_open();
    const struct CMUnitTest tests[] = {
        TEMPORARY_MACHINE_TEST(a_name_counts_wherever_it_is_set),
        TEMPORARY_MACHINE_TEST(nothing_counts_after_the_early_return),
        TEMPORARY_MACHINE_TEST(using_a_variable_does_not_set_it),
        cmocka_unit_test(only_plain_exports_can_be_exposures),
        cmocka_unit_test(a_definition_spells_a_secret_out_in_many_ways),
        cmocka_unit_test(every_way_to_source_is_followed),
        TEMPORARY_MACHINE_TEST(the_files_depend_on_the_shell),
        TEMPORARY_MACHINE_TEST(sourced_files_share_one_shell),
        TEMPORARY_MACHINE_TEST(what_cannot_be_followed_leaves_a_denied_variable_in_doubt),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pool_close();
    return failed;
}
