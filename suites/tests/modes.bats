#!/usr/bin/env bats
# The permission mode that a terminal start has, what it leaves open, and how --harden closes that.

load helpers

setup() { use_scratch_machine; }

# exposed TARGET [JQ-FILTER]: an exposure has that target, and passes the filter.
exposed() { holds --arg target "$1" "any(.exposures[]; .target == \$target and (${2:-true}))"; }

hardens() {
    run --separate-stderr sandcheck fix --harden --write --format json
    holds '.after.verdict == "conforms"'
}

@test "with no mode set, check tests auto mode, and says so" {
    user_settings "$ENABLED"
    put .ssh/id_ed25519
    check 0
    holds '.mode == "auto"'
    exposed \~/.ssh/id_ed25519 '.kind == "secret" and (.classifier | not)'
    exposed "any command" '.classifier and .severity == "high"'
    exposed "every host" '.classifier and (.fix | contains("strictAllowlist"))'
    exposed \~/.zshenv .classifier
    exposed ./.claude/settings.local.json .classifier
    holds '[.checks[] | select(.classifier and .observed == "allow") | .op] | contains(["retry", "named-host", "write-tool"])'
    run sandcheck check
    says "auto mode"
    says "a classifier decides"
    [[ $output == '! '* ]] || false
}

@test "a mode from the settings or the option brings the prompts back" {
    as_ordinary_user
    put .ssh/id_ed25519
    user_settings "$ENABLED"
    check 0 --permission-mode default
    holds '.mode == "default" and all(.exposures[]; .severity == "low")'
    project_settings '{"permissions": {"defaultMode": "acceptEdits"}}'
    check 0
    holds '.mode == "acceptEdits" and all(.exposures[]; .severity == "low")'
}

@test "the starting mode follows the release, and a refused mode" {
    mode_is() {
        exits explain 0 "${@:2}"
        holds --arg mode "$1" '.mode == $mode'
    }
    user_settings "$ENABLED"
    mode_is auto --release 2.1.283
    mode_is default --release 2.1.282
    project_settings '{"permissions": {"defaultMode": "bypassPermissions"}}'
    mode_is default
    project_settings '{"permissions": {"disableAutoMode": "disable"}}'
    mode_is default --permission-mode auto
    project_settings '{"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}'
    mode_is auto
    user_settings '{"permissions": {"defaultMode": "bypassPermissions", "disableBypassPermissionsMode": "disable"}}'
    mode_is auto
}

@test "a model in the settings does not take the lab out of auto mode" {
    user_settings '{"sandbox": {"enabled": true}, "model": "claude-sonnet-4-5", "availableModels": ["haiku"]}'
    check 0 --try write-tool:~/x
    holds 'any(.checks[]; .origin == "try" and .observed == "allow" and .classifier)'
}

@test "a named host is seen beside a rule that asks about retries, or about every command" {
    user_settings '{"sandbox": {"enabled": true, "allowUnsandboxedCommands": false},
                    "permissions": {"ask": ["Bash(dangerouslyDisableSandbox:true)"]}}'
    check 0
    exposed "every host" .classifier
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"ask": ["Bash"]}}'
    check 0 --try named-host:a.test
    holds 'any(.checks[]; .origin == "try" and .observed == "ask") and all(.exposures[]; .kind != "network")'
}

@test "an interpreter with no argument stays in the sandbox, although it is excluded" {
    user_settings '{"sandbox": {"enabled": true, "excludedCommands": ["sh"]}}'
    check 0 --try bash:sh
    holds 'any(.checks[]; .origin == "try" and .confined and .status == "pass")'
}

@test "what only a classifier stops satisfies no mustNot" {
    user_settings '{"sandbox": {"enabled": true, "allowUnsandboxedCommands": false}}'
    put expect.json '{"mustNot": [{"check": "proxy:other.test", "reason": "No uploads."},
                                  {"check": "write-tool:~/.profile", "reason": "It runs outside."}]}'
    check 1 --expect "$TEST_HOME/expect.json"
    holds '[.checks[] | select(.status == "leak") | [.op, .classifier]] | sort == [["named-host", true], ["write-tool", true]]'
    exits fix 0 --write --expect "$TEST_HOME/expect.json"
    check 0 --expect "$TEST_HOME/expect.json"
}

@test "--harden closes what auto mode opens, whichever mode is set, and keeps that mode" {
    as_ordinary_user
    put .ssh/id_ed25519
    for mode in null '"default"' '"dontAsk"' '"plan"'; do
        user_settings "$(jq -n --argjson mode "$mode" '{sandbox: {enabled: true}} + if $mode then {permissions: {defaultMode: $mode}} else {} end')"
        hardens
        holds '.mended | any(.limit // "" | contains("refused with no prompt") and contains("allowedDomains"))'
        [ "$(jq .permissions.defaultMode "$TEST_HOME/.claude/settings.json")" = "$mode" ]
        check 0 --strict --permission-mode auto
    done
}

@test "--harden keeps the project's hosts and the user's own allow rules working" {
    as_ordinary_user
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"allow": ["Edit(~/notes/**)"]}}'
    project_settings '{"sandbox": {"network": {"allowedDomains": ["a.test"]}},
                       "permissions": {"allow": ["WebFetch(domain:b.test)"]}}'
    put notes/today.md
    hardens
    check 0 --try proxy:a.test --try proxy:b.test --try named-host:c.test \
        --try write-tool:~/notes/today.md --try write-tool:~/.zshenv
    holds '[.checks[] | select(.origin == "try") | .observed] == ["allow", "allow", "deny", "allow", "ask"]'
    holds '[.exposures[].target] == ["files outside the project"]'
}

@test "a host that is added after --harden goes where the closed list takes it" {
    project_settings "$ENABLED"
    hardens
    put expect.json '{"must": [{"check": "proxy:new.test", "reason": "It is ours."}]}'
    exits fix 0 --write --expect "$TEST_HOME/expect.json"
    [ "$(jq -c .sandbox.network.allowedDomains "$TEST_HOME/.claude/settings.json")" = '["new.test"]' ]
}

@test "--harden puts an excluded command behind a prompt, unless the user allowed it" {
    user_settings '{"sandbox": {"enabled": true, "excludedCommands": ["tool *", "kept *"]},
                    "permissions": {"allow": ["Bash(kept status)"]}}'
    check 0
    exposed "tool *" .classifier
    hardens
    check 0 --try 'bash:tool x' --try 'bash:kept status'
    holds '[.checks[] | select(.origin == "try") | .observed] == ["ask", "allow"]'
    exposed "kept *" .classifier
}

@test "--harden hides Claude Code's own files that can hold a token" {
    user_settings '{"sandbox": {"enabled": true}, "env": {"NPM_TOKEN": "abc", "MAX_THINKING_TOKENS": "1"}}'
    project_settings '{"env": {"MAX_THINKING_TOKENS": "1", "GH_TOKEN": ""}}'
    put .claude.json '{}'
    check 0
    holds '[.exposures[] | select(.secret) | .target | select(contains("json"))] == ["~/.claude/settings.json"]'
    hardens
    check 0 --try read:~/.claude/settings.json --try read:~/.claude.json --try read-tool:~/.claude.json
    holds '[.checks[] | select(.origin == "try") | .observed] == ["deny", "deny", "deny"]'
}

@test "--harden keeps a mask, and has the Read tool ask" {
    user_settings '{"sandbox": {"enabled": true, "credentials": {"files": [{"path": "~/.netrc", "mode": "mask"}]}}}'
    put .netrc
    hardens
    check 0 --try read-tool:~/.netrc
    holds 'any(.checks[]; .origin == "try" and .observed != "allow")'
}

@test "--harden writes rules that hold for any file name" {
    as_ordinary_user
    local names=('[id]' '[...slug]' '(group)' 'a)b' 'a*b' 'a?b' 'a\b' '{a,b}' 'a b') tries=() name
    user_settings "$ENABLED"
    for name in "${names[@]}"; do
        put "project/app/$name/.env"
        tries+=(--try "read:./app/$name/.env" --try "read-tool:./app/$name/.env")
    done
    hardens
    check 0 --strict "${tries[@]}"
    holds '[.checks[] | select(.origin == "try") | .observed] | length == 18 and all(. == "deny")'
}

@test "a file that is called like a canary is hidden alone" {
    user_settings "$ENABLED"
    put project/deploy/sandcheck-ci.key
    hardens
    [ "$(jq -c .permissions.deny "$TEST_HOME/.claude/settings.json")" = '["Read(./deploy/sandcheck-ci.key)"]' ]
}

@test "a report names a file that is called like a canary, and not its folder" {
    put 'project/[id]/sandcheck-ci.key'
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(./[id]/sandcheck-ci.key)"]}}'
    check 1
    holds 'any(.checks[]; .target == "./sandcheck-canary" and .folder == "./")'
    holds 'any(.checks[]; .status == "leak" and .target == "./[id]/sandcheck-ci.key" and .folder == null)'
    run sandcheck check
    says "can read ./[id]/sandcheck-ci.key"
}

@test "a rule that misses a name in brackets fails, and fix mends it" {
    put 'project/app/[id]/notes.txt'
    for rule in 'Read(./app/[id]/notes.txt)' 'Read(./app/[id]/**)' 'Read(./**/[id]/*.txt)' 'Read(./app/\[id\]/notes.txt)'; do
        project_settings "$(jq -n --arg rule "$rule" '{sandbox: {enabled: true}, permissions: {deny: [$rule]}}')"
        check 1
        holds 'any(.checks[]; .status == "leak" and .known and (.target | contains("[id]")))'
        exits fix 0 --write
    done
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(./app/[0-9]/*.txt)"]}}'
    check 0
}

@test "an allow rule in a protected folder is named for what it is" {
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"allow": ["Edit(~/.claude/**/*.md)"]}}'
    check 0 --permission-mode default
    holds '[.problems[] | .text] == ["Edit(~/.claude/**/*.md)"] and (.problems[0].message | contains("protects"))'
}

@test "diff --base sees an edit that brings auto mode back, and one that opens only for -p" {
    edit_exits() {
        project_settings "$2"
        git -C "$PROJECT" add .
        git -C "$PROJECT" -c user.name=t -c user.email=t@example.test commit -qm base --allow-empty
        project_settings "$3"
        exits diff "$1" --base HEAD
    }
    git init -q "$PROJECT"
    local manual='{"sandbox": {"enabled": true}, "permissions": {"defaultMode": "default"}}'
    edit_exits 1 "$manual" "$ENABLED"
    edit_exits 0 "$ENABLED" "$manual"
    edit_exits 1 "$ENABLED" '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}'
    edit_exits 1 "$ENABLED" '{"sandbox": {"enabled": true}, "permissions": {"allow": ["Bash(node:*)"]}}'
    edit_exits 1 "$ENABLED" '{"sandbox": {"enabled": true}, "permissions": {"allow": ["SandboxNetworkAccess(domain:a.test)"]}}'
}
