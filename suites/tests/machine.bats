#!/usr/bin/env bats
# The verdict depends on the machine: its files, programs and variables. Those kinds that need
# files of several owners are among the differential test's oddities.

load helpers
load backends

setup() {
    need_linux
    use_scratch_machine
}

# denying RULE...: user settings with these permission rules.
denying() {
    user_settings "$(jq -n '{sandbox: {enabled: true}, permissions: {deny: $ARGS.positional}}' --args "$@")"
}

leaks() { holds "[.checks[] | select(.status == \"leak\")] | $1"; }

@test "a pattern is tried on its real matches, and a second rule hides no leak" {
    denying 'Read(./**/*.pem)' 'Read(*.key)' 'Edit(.env)' 'Edit(**/.env)'
    put $'project/cl\xe9.pem'
    put 'project/[id]/a b.pem'
    put project/api/server.key
    check 1
    leaks 'any(.rule.text == "Read(./**/*.pem)" and (.cause | test("not UTF-8")))'
    leaks 'any(.target == "./api/server.key") and any(.rule.text == "Edit(**/.env)")'
    holds 'any(.checks[]; .target == "./[id]/a b.pem" and .status == "pass" and .observed == "deny")'
}

@test "thousands of real matches stop the sandbox, also behind a link" {
    denying 'Read(./.env)' 'Read(./**/*.bin)'
    mkdir "$TEST_HOME/data"
    (cd "$TEST_HOME/data" && seq -f %g.bin 3500 | xargs touch)
    ln -s ../data "$PROJECT/data"
    check 1
    holds '.problems | any(.kind == "cannot-start" and .text == "Read(./**/*.bin)" and (.message | test("3500")))'
}

@test "a denied variable comes back through a file that the shell's start-up sources" {
    need zsh
    user_settings '{"sandbox": {"enabled": true, "credentials": {"envVars":
        [{"name": "A_TOKEN", "mode": "deny"}, {"name": "B_TOKEN", "mode": "deny"}]}}}'
    put .zshenv ". ~/.tokens; touch $SCRATCH/ran"
    put .tokens 'export A_TOKEN=real-value'
    put .zshrc 'export B_TOKEN=real-value'
    TEST_ENV+=("SHELL=$(command -v zsh)")
    check 1 --lab plain
    leaks 'map(.target) == ["A_TOKEN"] and (.[0].cause | test("~/.tokens"))'
    holds 'tostring | test("real-value") | not'
    [ ! -e "$SCRATCH/ran" ]
}

@test "a program that may export a denied variable is not run, and leaves the rule unproved" {
    need zsh
    user_settings '{"sandbox": {"enabled": true, "credentials": {"envVars": [{"name": "A_TOKEN", "mode": "deny"}]}}}'
    put .zshenv "eval \"\$(/opt/homebrew/bin/brew shellenv)\"; source <(vault-env; touch $SCRATCH/ran)"
    TEST_ENV+=("SHELL=$(command -v zsh)")
    check 3
    holds '.problems | length == 1 and (.[0].message | test("~/.zshenv, which runs the output of vault-env[.]"))'
    [ ! -e "$SCRATCH/ran" ]
}

@test "TMPDIR is carried into the lab" {
    local long
    long=$SCRATCH/$(printf 'x%.0s' {1..70})
    mkdir "$long"
    user_settings "$ENABLED"
    TEST_ENV+=("TMPDIR=$long")
    check 1
    holds '.lab == "private" and (.problems | any(.kind == "cannot-start" and (.message | test("TMPDIR is too long"))))'
}

@test "Claude Code judges the type of a key that we do not know, and never sees its text" {
    user_settings '{"sandbox": {"enabled": true}, "awaySummaryEnabled": "false", "futureHelper": "touch ran"}'
    check 1
    holds '.problems | any(.kind == "dropped" and .key == "awaySummaryEnabled")'
}

@test "a release that the managed settings forbid does not conform" {
    check 1 --settings 'managed={"sandbox": {"enabled": true}, "requiredMinimumVersion": "99.0.0"}'
    holds '.problems | any(.kind == "cannot-start" and .key == "requiredMinimumVersion")'
}

@test "a missing ripgrep stops the sandbox" {
    user_settings '{"sandbox": {"enabled": true, "ripgrep": {"command": "/no/such/rg"}}}'
    check 1
    holds '.problems | any(.kind == "cannot-start" and .key == "sandbox.ripgrep")'
}

@test "no program that the project puts on PATH is run" {
    user_settings "$ENABLED"
    for name in bwrap socat claude git bash sh; do
        put "project/bin/$name" "#!/bin/sh"$'\n'"touch $SCRATCH/ran"
        chmod +x "$PROJECT/bin/$name"
    done
    TEST_PATH=$PROJECT/bin:bin:$TEST_PATH
    check 0 --lab plain
    [ ! -e "$SCRATCH/ran" ]
}

@test "started in a subfolder, the denies of the repository's settings protect nothing" {
    user_settings "$ENABLED"
    project_settings '{"permissions": {"deny": ["Read(./**/.env)"]}}'
    git init -q "$PROJECT"
    put project/app/.env
    check 1 --project app
    holds '.problems | any(.fails and (.message | test("does not load ~/project/.claude/settings.json")))'
    holds '.settings | map(.scope) == ["user"]'
}

@test "root has a way out through the kernel's settings, unless they are read-only" {
    need_linux
    user_settings "$ENABLED"
    local expected=false
    [ "$(id -u)" != 0 ] || [ ! -w /proc/sys/kernel/core_pattern ] || expected=true
    check 0
    holds "any(.exposures[]; .target == \"/proc/sys\") == $expected"
    as_ordinary_user
    check 0
    holds 'all(.exposures[]; .target != "/proc/sys")'
}

@test "a probe that is given the port of its target does not take itself for an answer" {
    need_linux
    need python3
    local loopback_up='import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))'
    # shellcheck disable=SC2016 # for the shell in the new network namespace
    run -1 unshare --map-root-user --net sh -ec 'python3 -c "$1"
        echo 40000 40000 >/proc/sys/net/ipv4/ip_local_port_range
        "$0" udp 127.0.0.1:40000' "${SANDCHECK%/*}/probe-net" "$loopback_up"
    says ECONNREFUSED
}
