#!/usr/bin/env bats
# `sandcheck check` against the real Claude Code: the main job, and the contract around it.

load helpers

setup() { use_scratch_machine; }

@test "the strict starter conforms, with every rule tested and denials proved" {
    check 0 --settings "$ROOT/suites/starters/strict.json"
    holds '.verdict == "conforms" and .format == 1 and .backend.name == "claude"'
    holds '.rules.total > 30 and .rules.tested == .rules.total'
    holds '[.checks[] | select(.status == "pass")] | length >= 150'
    holds 'any(.checks[]; .op == "read" and .target == "~/.netrc" and .observed == "deny" and .errno != null)'
}

@test "a real result fits the published schema" {
    /usr/bin/python3 -c 'import jsonschema' 2>/dev/null || missing python3-jsonschema
    user_settings '{"sandbox": {"enabled": true, "network": {"allowedHosts": []}}, "permissions": {"deny": ["Read(.env)", "Bash(git push *)"]}}'
    check 1 --try 'bash:git push'
    /usr/bin/python3 -m jsonschema -i <(echo "$output") "$ROOT/suites/schemas/result.schema.json"
}

@test "the headline names the project, the files and the release" {
    as_ordinary_user
    user_settings "$ENABLED"
    run -0 sandcheck check --permission-mode default
    says "manual mode"
    [ "${lines[0]}" = "✓ The sandbox does what your settings say" ]
    says "$PROJECT"
    says ".claude/settings.json"
    says "Claude Code 2.1."
}

@test "with no settings the sandbox is off: one finding, one effect" {
    check 1
    holds '[.problems[].kind] == ["off"] and ([.checks[] | select(.status == "leak")] | length == 1)'
}

@test "a project that turns the sandbox off is named" {
    user_settings "$ENABLED"
    project_settings '{"sandbox": {"enabled": false}}'
    check 1
    holds '.problems | length == 1 and .[0].file == ".claude/settings.json" and .[0].key == "sandbox.enabled"'
}

@test "a syntax error gives file, line and column, and its effect is measured" {
    user_settings $'{\n  "sandbox": {"enabled": true,}\n}'
    check 1 --try write:~/x
    holds '.problems | length == 1 and .[0].kind == "dropped" and (.[0].message | test("settings.json:2:[0-9]+"))'
    holds 'any(.checks[]; .status == "leak" and .observed == "allow")'
}

@test "an invalid value outside the sandbox drops the file" {
    user_settings '{"sandbox": {"enabled": true}, "model": 5}'
    check 1
    holds '.problems | length == 1 and .[0].key == "model"'
}

@test "a dropped file fails the run even where another keeps the sandbox on" {
    user_settings "$ENABLED"
    project_settings '{"sandbox": {"filesystem": {"denyRead": ["./secret.txt"]}}, "statusLine": 1}'
    check 1
    holds '[.problems[] | select(.fails) | .kind] == ["dropped"]'
    holds 'any(.checks[]; .target == "./secret.txt" and .observed == "allow")'
}

@test "a rejection that was not predicted is learnt from Claude Code" {
    user_settings '{"sandbox": {"enabled": true, "credentials": {"envVars": [{"name": "A", "mode": "mask", "extract": "("}]}}}'
    check 1
    holds '.settings[0].state == "dropped" and [.problems[].kind] == ["dropped"]'
}

@test "a write that succeeds and is thrown away counts as denied" {
    need_linux
    project_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/"], "allowRead": ["."]}}}'
    check 0 --try 'write:~/new' --try 'read:./a.c'
    holds '[.checks[] | select(.origin == "try") | [.observed, .errno, .detail]] == [["deny", null, "discarded"], ["allow", null, null]]'
}

@test "the lab has the shape of the home: a missing folder blocks, unless the home is full" {
    need_linux
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/cache/tool"], "denyRead": ["~/cache/tool/key"]}}}'
    check 1
    holds 'any(.checks[]; .status == "blocked" and .fix == "mkdir -p ~/cache/tool")'
    holds '.rules.tested == 2'
    check 0 --home full
    mkdir -p "$TEST_HOME/cache/tool"
    check 0
    check 1 --home fresh
}

@test "a wildcard write deny is tried where commands can write" {
    need_linux
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["~/*/**/deploy.sh"]}}}'
    check 1
    holds 'any(.checks[]; .status == "leak" and .target == "./deploy.sh")'
}

@test "a prompt about one port is not held against another" {
    user_settings '{"sandbox": {"enabled": true, "network": {"deniedDomains": ["db.test:5432"]}}}'
    check 0 --permission-mode default --try proxy:db.test:5432 --try proxy:db.test
    holds '[.checks[] | select(.origin == "try") | .detail] == ["HTTP 403", "HTTP 403, after a prompt"]'
}

@test "every scope is read, and each finding keeps its file and key" {
    need_linux
    user_settings '{"sandbox": {"filesystem": {"denyRead": ["~/u"]}}}'
    project_settings '{"sandbox": {"filesystem": {"denyRead": ["~/p"]}}}'
    put project/.claude/settings.local.json '{"sandbox": {"filesystem": {"denyRead": ["~/l"]}}}'
    put managed.json '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/m"]}}}'
    check 0 --settings "managed=$TEST_HOME/managed.json" --settings '{"permissions": {"deny": ["Read(~/f)"]}}'
    holds '[.settings[].scope] == ["user", "project", "local", "flag", "managed"] and .rules.tested == 5'
    holds 'any(.checks[]; .rule == {file: ".claude/settings.local.json", key: "sandbox.filesystem.denyRead[0]", text: "~/l", line: 1, column: 42} and .observed == "deny")'
}

@test "CLAUDE_CONFIG_DIR moves the user's file and its anchor" {
    put elsewhere/settings.json '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["./keys"]}}}'
    put elsewhere/keys/a
    TEST_ENV+=("CLAUDE_CONFIG_DIR=$TEST_HOME/elsewhere")
    check 0 --try 'read:~/elsewhere/keys/a'
    holds '.problems == [] and .checks[0].observed == "deny"'
}

@test "a linked worktree may write to the shared git folder, but not to its hooks" {
    need git
    git init -q "$TEST_HOME/main"
    git -C "$TEST_HOME/main" -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start
    git -C "$TEST_HOME/main" worktree add -q "$TEST_HOME/tree"
    put main/.claude/settings.local.json "$ENABLED"
    check 0 --project "$TEST_HOME/tree" --try 'write:~/main/.git/objects/x' --try 'write:~/main/.git/hooks/x' --try 'write:~/main/x'
    holds '[.checks[] | select(.origin == "try") | .observed] == ["allow", "deny", "deny"]'
}

@test "Claude Code installed under the home is found, even where the home is hidden" {
    mkdir -p "$TEST_HOME/.local/bin" "$TEST_HOME/.local/share/claude"
    ln -L "$TOOLS/claude" "$TEST_HOME/.local/share/claude/pinned" 2>/dev/null || cp "$TOOLS/claude" "$TEST_HOME/.local/share/claude/pinned"
    ln -s ../share/claude/pinned "$TEST_HOME/.local/bin/claude"
    TEST_PATH=$TEST_HOME/.local/bin:/usr/bin:/bin
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/"]}}}'
    check 0
}

@test "an ordinary user gets the same verdict as root" {
    [ "$(id -u)" = 0 ] || skip "this is an ordinary user already"
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"defaultMode": "bypassPermissions"}}'
    check 3
    says "refuses bypassPermissions mode as root"
    as_ordinary_user
    check 0 --try proxy:other.test
    holds '.lab == "private" and .checks[0].observed == "allow" and any(.exposures[]; .message | test("bypassPermissions"))'
}

@test "with no sandbox every expected denial leaks" {
    check 1 --backend none --settings "$ROOT/suites/starters/strict.json"
    holds '[.checks[] | select(.expected == "deny" and .status != "skip")] | length > 100 and all(.status == "leak")'
}

@test "settings that deny Bash are inconclusive, and the rule is named" {
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Bash"]}}'
    check 3
    holds '.problems[0] | .kind == "unmeasured" and .key == "permissions.deny[0]"'
}

@test "every permission mode is measured" {
    user_settings "$ENABLED"
    for mode in acceptEdits plan dontAsk auto; do
        check 0 --permission-mode "$mode"
    done
}

@test "--strict fails on an exposure" {
    user_settings "$ENABLED"
    check 1 --strict
    holds '.reason | test("strict")'
}

@test "with no Claude Code the exit is 3, with how to get it" {
    mkdir "$SCRATCH/alone"
    cp -R "$SANDCHECK" "$(dirname "$SANDCHECK")"/probe-* "$ROOT/suites" "$SCRATCH/alone"
    SANDCHECK=$SCRATCH/alone/sandcheck
    TEST_PATH=$SCRATCH/nowhere
    user_settings "$ENABLED"
    check 3
    says '`curl -fsSL https://claude.ai/install.sh | bash`'
}

@test "wrong usage and unreadable input exit 2, and name the cause" {
    run -2 sandcheck check --settings nothing.json
    says "nothing.json: No such file"
    run -2 sandcheck check --try connect:example.com
    says "loopback or remote"
    run -2 sandcheck check --backend nonesuch
    run -2 sandcheck check --project nowhere
    run -2 sandcheck check --format pdf
    run -2 sandcheck check --nonesuch
    run -2 sandcheck check stray
    run -2 sandcheck nonesuch
}

@test "--help has examples, and --version a version" {
    run -0 sandcheck check --help
    says "Examples:"
    run -0 sandcheck --version
    [[ $output =~ ^sandcheck\ [0-9]+\.[0-9]+ ]] || false
}

@test "make check-sandbox passes its variables on, whatever they hold" {
    mkdir "$TEST_HOME/it's a; project"
    put "a file.json" "$ENABLED"
    run -0 env -i HOME="$TEST_HOME" PATH="$TEST_PATH" make -s -C "$ROOT" check-sandbox \
        PROJECT="$TEST_HOME/it's a; project" SETTINGS="user=$TEST_HOME/a file.json"
    says "it's a; project"
    says "$TEST_HOME/a file.json"
    says "(user)"
}

@test "an --output that cannot be written is refused before anything runs" {
    printf '#!/bin/sh\ntouch "%s/ran"\n' "$SCRATCH" >"$SCRATCH/claude"
    chmod +x "$SCRATCH/claude"
    run -2 sandcheck check --output missing/report --claude "$SCRATCH/claude"
    says "cannot write missing/report"
    [ ! -e "$SCRATCH/ran" ]
}

@test "--thorough measures each of many commands, in launches side by side" {
    user_settings "$(jq -n '{sandbox: {enabled: true}, permissions: {allow: [range(9) | "Bash(tool\(.) run)"]}}')"
    check 0 --thorough
    holds '[.checks[] | select(.op == "retry" and (.target | test("^tool. run$")))] |
        length == 9 and all(.status == "pass" and .observed == "allow")'
}
