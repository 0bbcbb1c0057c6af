#!/usr/bin/env bats
# ~/.claude.json, which Claude Code replaces while commands run.
# shellcheck disable=SC2016,SC2088 # for the command's shell, and as settings spell a path

load ../helpers
load ../toolchains/projects
load ../init
load ../staging

DENIED='{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}, "permissions": {"deny": ["Read(~/.claude.json)"]}}'

setup() {
    need_linux
    use_mock_network
    ACCOUNT=$TEST_HOME/.claude.json
    put .claude.json '{"kept": "hush"}'
}

# A command reads the file after it was saved anew, in the way that Claude Code saves it.
read_after_saving() {
    rm -f "$PROJECT/started" "$PROJECT/saved"
    put project/peek.sh 'touch started; until [ -e saved ]; do sleep 0.05; done; cat ~/.claude.json; echo looked'
    timeout 120 sh -c 'until [ -e "$0/started" ]; do sleep 0.05; done
        cp "$1" "$1.new" && mv "$1.new" "$1"; touch "$0/saved"' "$PROJECT" "$(realpath "$ACCOUNT")" 3>&- &
    run in_claude 'sh peek.sh'
    wait $!
    says looked
}

@test "the warning is true, and fix ends the leak" {
    user_settings "$DENIED"
    read_after_saving
    says hush
    check 1 --strict
    run -0 sandcheck fix --write
    says "behind a link"
    read_after_saving
    [[ $output != *hush* ]] || false
    check 0
    holds '.problems == []'
}

@test "init leaves a clean tick, and undo brings the file back with what it has gained" {
    as_ordinary_user
    init 0 --yes
    check 0 --strict
    init 0 --yes
    holds '.files == [] and .undoRecord == null'
    echo '{"kept": "later"}' >"$ACCOUNT"
    exits fix 0 --undo
    [ ! -L "$ACCOUNT" ]
    [ ! -e "$TEST_HOME/.claude-account" ]
    grep -q later "$ACCOUNT"
}

@test "init covers a file that Claude Code has not made yet" {
    as_ordinary_user
    rm "$ACCOUNT"
    init 0 --yes --no-plugin
    exits fix 0 --undo
    [ ! -L "$ACCOUNT" ]
    init 0 --yes
    [ -f "$TEST_HOME/.claude-account/claude.json" ]
    check 0 --strict
}

@test "settings that have lost the folder's rule get it back, and nothing moves" {
    user_settings "$DENIED"
    exits fix 0 --write
    user_settings "$DENIED"
    exits fix 0 --write
    grep -qF 'Read(~/.claude-account)' "$TEST_HOME/.claude/settings.json"
    [ "$(readlink "$ACCOUNT")" = .claude-account/claude.json ]
    grep -q hush "$ACCOUNT"
}

@test "the printed steps do the same as --write" {
    user_settings "$DENIED"
    exits fix 0
    HOME=$TEST_HOME sh -ec "$(jq -r '.steps[]' <<<"$output")"
    [ "$(readlink "$ACCOUNT")" = .claude-account/claude.json ]
    grep -q hush "$ACCOUNT"
}

@test "a file that has taken the link's place is moved too, and the older one is kept" {
    user_settings "$DENIED"
    exits fix 0 --write
    rm "$ACCOUNT"
    put .claude.json '{"kept": "newer"}'
    exits fix 0 --write
    grep -q newer "$ACCOUNT"
    [ -L "$ACCOUNT" ]
    grep -q hush "$TEST_HOME/.claude-account/claude.json"
}

@test "it stays where it is: behind the user's own link, for a candidate, and as a mount" {
    echo "$DENIED" >"$SCRATCH/candidate.json"
    exits fix 0 --write --settings "user=$SCRATCH/candidate.json"
    [ ! -L "$ACCOUNT" ]

    user_settings "$DENIED"
    mv "$ACCOUNT" "$TEST_HOME/dotfile"
    ln -s dotfile "$ACCOUNT"
    exits fix 0 --write
    holds '.files == [] and any(.after.problems[]; .text == "Read(~/.claude.json)")'

    mv "$TEST_HOME/dotfile" "$ACCOUNT"
    stage "mount --bind '$ACCOUNT' '$ACCOUNT'"
    exits fix 0 --write
    holds '.files == [] and .after.problems == []'
}
