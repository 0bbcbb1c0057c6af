# Shared by the bats tests. Every test gets a scratch home and project, and a cleared environment.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SANDCHECK=${SANDCHECK:-$ROOT/build/sandcheck}
TOOLS=$ROOT/.tools/bin
ENABLED='{"sandbox": {"enabled": true}}'

# missing WHAT: skips, except in CI, where everything must work.
missing() {
    if [ -n "${CI:-}" ]; then
        echo "missing in CI: $1" >&2
        return 1
    fi
    skip "needs $1 (make setup test)"
}

# need PROGRAM: on PATH, or pinned.
need() {
    command -v "$1" >/dev/null || [ -x "$TOOLS/$1" ] || missing "$1"
}

need_linux() {
    [ "$(uname -s)" = Linux ] || skip "Linux only"
}

# Call from setup(). A test may then change TEST_PATH, and add NAME=value to TEST_ENV.
use_scratch_machine() {
    [ -x "$TOOLS/claude" ] || missing "the pinned Claude Code"
    SCRATCH=$(cd "$BATS_TEST_TMPDIR" && pwd -P)
    TEST_HOME=$SCRATCH/home
    PROJECT=$TEST_HOME/project
    TEST_PATH=$TOOLS:$PATH
    TEST_ENV=(USER=tester)
    LAUNCHER=(env)
    mkdir -p "$PROJECT"
}

# Every later sandcheck is started by LAUNCHER, such as (env strace -f).
sandcheck() {
    (cd "$PROJECT" && exec "${LAUNCHER[@]}" "$(command -v env)" -i HOME="$TEST_HOME" PATH="$TEST_PATH" \
        ${ASAN_OPTIONS:+ASAN_OPTIONS="$ASAN_OPTIONS"} "${TEST_ENV[@]}" "$SANDCHECK" "$@")
}

# For root, whom some releases refuse and who has a way out: later runs have another user id, and the same files.
as_ordinary_user() {
    [ "$(id -u)" != 0 ] || LAUNCHER=(unshare --user --map-user=1000 --map-group=1000)
}

# put PATH [TEXT]: a file below the scratch home.
put() {
    mkdir -p "$(dirname "$TEST_HOME/$1")"
    printf '%s\n' "${2-real content}" >"$TEST_HOME/$1"
}

user_settings() { put .claude/settings.json "$1"; }
project_settings() { put project/.claude/settings.json "$1"; }

# exits COMMAND EXIT [OPTION]...: the command must exit so. Its JSON is left in $output.
exits() {
    run --separate-stderr sandcheck "$1" --format json "${@:3}"
    [ "$status" = "$2" ] || {
        echo "exit $status, not $2: $stderr"
        jq -c 'if has("checks") then .problems[]?, (.checks[] | select(.status | IN("pass", "skip") | not)) else . end' \
            <<<"$output" | head -40 | cut -c -4000
        return 1
    }
}

# On busy cores, a traced launch or a dozen JVMs outlast the default time. A later --timeout wins.
check() { exits check "$1" --timeout 300 "${@:2}"; }
suite() { exits suite "$1" --timeout 300 "${@:2}"; }
jvm() { exits jvm "$1" --timeout 300 "${@:2}"; }

# holds [JQ-OPTION]... FILTER: the filter must give answers for the JSON in $output, and all must be
# true. `jq -e` looks only at the last answer, and in jq 1.6 accepts an empty input.
holds() {
    local answers
    answers=$(jq -c "$@" <<<"$output") || answers=false
    [[ -n $answers && ! $'\n'$answers$'\n' =~ $'\n'(false|null)$'\n' ]] || {
        echo "not true: $*"
        jq -c '(.problems, .exposures)[]?, (.checks[]? | select(.origin == "try" or (.status | IN("pass", "skip") | not)))' <<<"$output" | head -30
        return 1
    }
}

# says TEXT: $output or $stderr must hold it.
says() {
    [[ "$output ${stderr:-}" == *"$1"* ]] || {
        echo "no \"$1\" in: $output ${stderr:-}" | head -40
        return 1
    }
}
