#!/usr/bin/env bats
# The default text on the real program: it fits, names real files, and its last line works.

load helpers

setup() {
    need claude
    need jq
    use_scratch_machine
}

fits() {
    [ "$(wc -l <<<"$output")" -le 40 ]
    [ "$(jq -Rs 'split("\n") | map(length) | max' <<<"$output")" -le 100 ]
}

@test "check names real files and lines, and its next command mends what it promised" {
    as_ordinary_user
    need_linux
    put project/api/.env
    for n in $(seq 45); do put "project/keys/$n/id_rsa"; done
    put project/mine.json $'{"sandbox": {"enabled": true},\n"permissions": {"deny": [\n"Read(.env)"]}}'
    run -1 sandcheck check --settings project=mine.json --format json
    holds '.options == ["--settings", "project=mine.json"]'
    holds '[.checks[] | select(.status == "leak") | [.real, .mend]] | unique == [[false, "edit"], [true, "edit"]]'
    holds 'all(.checks[].rule // empty, .problems[], .exposures[], .untested[]; .file == null or (.line > 0 and .column > 0))'
    echo "$output" >"$SCRATCH/result.json"
    run -1 sandcheck report "$SCRATCH/result.json"
    fits
    [ "${lines[0]}" = "✗ Despite your settings, commands can read ./api/.env" ]
    says "mine.json:3  Read(.env)"
    says "Claude can read 45 secrets"
    says "fix mends all 6 findings (1 without --harden)."
    [ "${lines[${#lines[@]} - 1]}" = "Next: sandcheck fix --harden --write --settings project=mine.json" ]
    run -1 "$SANDCHECK" report "$SCRATCH/result.json"
    says "$PROJECT/mine.json:3"

    run -1 sandcheck fix --harden --verbose --settings project=mine.json
    grep -E '^\+ *"Read\(\./\*\*/\.env\)"' <<<"$output"
    run -0 sandcheck fix --harden --write --settings project=mine.json
    fits
    says "✓ The sandbox does what your settings say"
    says "--verbose also shows the diff"
}

@test "inline settings are not repeated in a report" {
    run -0 sandcheck check --settings '{"sandbox": {"enabled": true}, "env": {"A": "hunter2"}}'
    [[ $output != *hunter2* ]] || false
    says "options that you gave"
}

# follow_next: from a check on, runs each TO DO and each Next line, and lists the latter in $FOLLOWED.
follow_next() {
    local next=check joined
    FOLLOWED=
    for _ in 1 2 3 4 5 6; do
        # shellcheck disable=SC2086 # The line is a command with its options.
        run --separate-stderr sandcheck $next
        [ "$status" != 2 ]
        joined=${output//$'\\\n'/}
        HOME=$TEST_HOME sh -ec "$(sed -n 's/^TO DO *//p' <<<"$joined")"
        next=$(sed -n 's/^Next: sandcheck //p' <<<"$joined")
        [ -n "$next" ] || return 0
        FOLLOWED+="$next; "
    done
    echo "no end: $FOLLOWED"
    return 1
}

manual_settings() {
    user_settings "$(jq -n "{sandbox: {enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false},
        permissions: {defaultMode: \"default\"}} | $1")"
}

@test "the Next lines end when only changes by hand are left" {
    need_linux
    manual_settings '.permissions.deny = ["Read(//**/.pgpass)", "Write(**/deploy/**)"]'
    follow_next
    [ "$FOLLOWED" = "fix --write; check; " ]
    says "fix cannot make these changes for you"
}

@test "the Next lines reach a step that is too long for the screen" {
    need_linux
    manual_settings '.sandbox.filesystem.allowWrite = [range(30) | "~/caches/of-a-tool-with-a-long-name-\(.)"]'
    follow_next
    [ "$FOLLOWED" = "fix --write; check; " ]
    [ "$status" = 0 ]
    [ -d "$TEST_HOME/caches/of-a-tool-with-a-long-name-29" ]
}

@test "no Next line leads to settings that fix cannot write" {
    need_linux
    local settings='{"sandbox": {"enabled": false}}'
    run -1 sandcheck check --settings "$settings"
    says "fix cannot write these settings"
    [[ $output != *Next:* ]] || false
    run -1 sandcheck fix --settings "$settings"
    says "apply the diff yourself"
    [[ $output != *Next:* ]] || false
}

@test "a change that failed its proof does not lead back to check" {
    manual_settings .
    project_settings '{"sandbox": {"network": {"allowedDomains": ["new.test",]}}}'
    run -1 sandcheck fix --write
    says "It would also open"
    [[ $output != *Next:* ]] || false
}
