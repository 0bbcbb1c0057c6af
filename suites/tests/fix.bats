#!/usr/bin/env bats
# sandcheck fix: what it mends, what it refuses, and how it treats a file.

load helpers

setup() {
    use_scratch_machine
    USER_FILE=$TEST_HOME/.claude/settings.json
    PROJECT_FILE=$PROJECT/.claude/settings.json
}

COMMA='{"sandbox": {"enabled": true,}}'

fix() { exits fix "$@"; }

# Writing mends everything: a check of its own conforms, and a second fix has nothing to do.
mends() {
    fix 0 --write "$@"
    holds '.before.verdict == "fails" and (.mended | length > 0 and all(.proof))'
    check 0 "$@"
    fix 0 --write "$@"
    holds '.files == [] and .mended == []'
}

# leaves TEXT: nothing is offered, and a reason holds TEXT.
leaves() { holds --arg text "$1" '.files == [] and any(.left[]; .why | contains($text))'; }

file_holds() { output=$(cat "$1") holds "${@:2}"; }
expectations() { put project/needs.json "$1"; }
mode_of() { perl -e 'printf "%o", (stat shift)[2] & 07777' "$1"; }

@test "comments, a trailing comma and a missing one are mended, and nothing else moves" {
    user_settings $'// mine\n{\n\t"zeta": "a // b,]", /* why */\n\t"alpha": [1,2]\n\t"sandbox": {"enabled": true,}\n}'
    mends
    [ "$(cat "$USER_FILE")" = $'{\n\t"zeta": "a // b,]",\n\t"alpha": [1,2],\n\t"sandbox": {"enabled": true}\n}' ]
}

@test "wrong types are corrected, and a hook with an empty matcher is kept" {
    user_settings '{"model": 5, "sandbox": {"enabled": "true", "filesystem": {"denyRead": "~/private"}},
        "hooks": {"PreToolUse": [{"matcher": {}, "hooks": [{"type": "command", "command": "guard"}]}]}}'
    mends
    file_holds "$USER_FILE" '. == {sandbox: {enabled: true, filesystem: {denyRead: ["~/private"]}},
        hooks: {PreToolUse: [{hooks: [{type: "command", command: "guard"}]}]}}'
}

@test "a guard hook that cannot be mended is not deleted, and unclear text is not guessed at" {
    user_settings '{"sandbox": {"enabled": true}, "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "cmd": "guard"}]}]}}'
    fix 1 --write
    leaves "could lose a guard"
    user_settings "{'sandbox': {'enabled': true}"
    fix 1 --write
    leaves "more than one reading"
}

@test "with no settings, the user's file is created" {
    mends
    [ "$(cat "$USER_FILE")" = $'{\n  "sandbox": {\n    "enabled": true\n  }\n}' ]
}

@test "a project that turns the sandbox off is changed, and the user's file is not" {
    user_settings "$ENABLED"
    project_settings '{"sandbox": {"enabled": false}}'
    mends
    [ "$(cat "$PROJECT_FILE")" = "$ENABLED" ]
    [ "$(cat "$USER_FILE")" = "$ENABLED" ]
}

@test "misspelt keys are renamed, one uncovering the next" {
    user_settings '{"sandbox": {"enable": true, "filesystem": {"denyReads": ["~/private"]}}}'
    mends
    [ "$(cat "$USER_FILE")" = '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/private"]}}}' ]
}

@test "denies with the wrong anchor are rewritten, but one that guards something real stays" {
    put private/plan
    put project/scratch/x
    put .claude/notes/x
    put project/notes/x
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["./scratch"], "denyRead": ["./notes"]}},
        "permissions": {"deny": ["Read('"$TEST_HOME"'/private/**)"]}}'
    mends
    file_holds "$USER_FILE" --arg home "$TEST_HOME" '.sandbox.filesystem == {denyWrite: [], denyRead: ["./notes"]} and
        .permissions.deny == ["Read(/\($home)/private/**)", "Edit(./scratch)", "Read(./notes)"]'
}

@test "read patterns that Linux skips get ones that it keeps" {
    need_linux
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(.env)", "Read(//**/*.key)"]}}'
    mends --try read:./api/.env --try read:~/other/a.key
    file_holds "$PROJECT_FILE" '.permissions.deny | sort ==
        (["Read(.env)", "Read(//**/*.key)", "Read(./**/.env)", "Read(./**/*.key)", "Read(~/**/*.key)"] | sort)'
}

@test "the scrub gives way to a list of variables" {
    need_linux
    user_settings '{"sandbox": {"enabled": true}, "env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}'
    mends
    check 0 --try env:AWS_SECRET_ACCESS_KEY --try write:~/new
    holds '[.checks[] | select(.origin == "try") | .observed] == ["deny", "deny"]'
}

@test "a scrub that the shell sets becomes a step" {
    need_linux
    user_settings "$ENABLED"
    TEST_ENV+=(CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1)
    fix 1
    holds '.steps == ["unset CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"] and .after.verdict == "conforms"'
}

@test "a wildcard write deny becomes its real matches, found without opening one" {
    need_linux
    put project/svc/a/policy.cfg
    put project/svc/a/deep/policy.cfg
    mkdir "$PROJECT/svc/b"
    mkfifo "$PROJECT/svc/b/policy.cfg"
    project_settings '{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["./svc/*/policy.cfg"]}}}'
    fix 1
    holds '.mended[0] | (.proof | test("svc/a/policy.cfg.*svc/b/policy.cfg")) and (.limit | test("appears later"))'
    mends
    file_holds "$PROJECT_FILE" '.sandbox.filesystem.denyWrite == ["./svc/a/policy.cfg", "./svc/b/policy.cfg"]'
}

@test "a wildcard with no match is not removed to make the finding go away" {
    need_linux
    project_settings '{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["./svc/*/policy.cfg"]}}}'
    fix 1 --write
    leaves "Nothing matches it today"
}

@test "a wildcard Edit rule stays, with its matches guarded and its finding still reported" {
    need_linux
    put project/certs/a.pem
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Edit(./**/*.pem)"]}}'
    fix 1 --write
    file_holds "$PROJECT_FILE" '.permissions.deny == ["Edit(./**/*.pem)"] and .sandbox.filesystem.denyWrite == ["./certs/a.pem"]'
    fix 1 --write
    leaves "no setting guards a new match"
}

@test "a Write rule becomes an Edit rule, and what that leaves open is still reported" {
    need_linux
    put project/a.pem
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Write(./**/*.pem)"]}}'
    fix 1 --write
    holds '.mended[0].proof | test("write-tool.*only a part")'
    file_holds "$PROJECT_FILE" '.permissions.deny == ["Edit(./**/*.pem)"] and .sandbox.filesystem.denyWrite == ["./a.pem"]'
}

@test "a missing folder is a step, unless it belongs on a Mac" {
    need_linux
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/my cache", "~/Library/Caches"]}}}'
    fix 1
    holds --arg step "mkdir -p ~/'my cache'" '.steps == [$step]'
    holds '.files == [] and .left == [] and .after.verdict == "conforms" and any(.after.problems[]; .text == "~/Library/Caches")'
}

@test "mistaken allow rules are explained, not corrected" {
    mkdir "$TEST_HOME/.gradle"
    user_settings '{"sandbox": {"enabled": true, "network": {"allowedHosts": ["repo.test"]}},
        "permissions": {"allow": ["Edit(//~/.gradle/**)"]}}'
    fix 0 --write
    holds '.files == [] and (.left | length == 2 and all(.why | test("could open something")))'
    says "Replace Edit(//~/.gradle/**) with Edit(~/.gradle/**)"
}

@test "a rejected file is not brought back if that would open something" {
    user_settings "$ENABLED"
    project_settings '{"sandbox": {"network": {"allowedDomains": ["repo.test"],}}}'
    fix 1 --write
    leaves "would also open proxy:repo.test"
}

@test "profiles get their needs, with the folders that those take" {
    need_linux
    put .m2/settings.xml
    put .m2/settings-security.xml
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/.m2/repository"]}}}'
    fix 0 --write --profile gradle --profile maven
    [ -d "$TEST_HOME/.m2/repository" ]
    check 0 --profile gradle --profile maven
    file_holds "$USER_FILE" '.permissions.deny | index("Read(~/.m2/settings-security.xml)")'
}

@test "no profile opens what the user's own rule names" {
    put .m2/settings.xml
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(~/.m2/settings.xml)"]}}'
    fix 1 --write --profile maven --allow-path "$TEST_HOME/.m2"
    holds 'any(.left[]; .why | contains("fix never opens that"))'
    file_holds "$USER_FILE" '.sandbox.filesystem.allowRead == null'
}

@test "a grant comes with the denies that other expectations need" {
    mkdir "$TEST_HOME/tool"
    user_settings "$ENABLED"
    expectations '{"must": [{"check": "write:~/tool/", "reason": "It is a cache."}, {"check": "proxy:repo.test", "reason": "It is ours."}],
        "mustNot": [{"check": "write:~/tool/hooks/", "reason": "They run later."}]}'
    mends --expect needs.json
    file_holds "$USER_FILE" '.sandbox == {enabled: true, allowUnsandboxedCommands: false, network: {allowedDomains: ["repo.test"]},
        filesystem: {allowWrite: ["~/tool"], denyWrite: ["~/tool/hooks"]}}'
}

@test "a grant that an expectation asks for needs consent unless it is a cache, and its cost is stated" {
    mkdir -p "$TEST_HOME/bin" "$TEST_HOME/tool/bin" "$TEST_HOME/.cache/tool"
    user_settings "$ENABLED"
    expectations '{"must": [{"check": "write:~/bin/", "reason": "We install there."},
        {"check": "write:~/tool/", "reason": "It updates itself."}, {"check": "write:~/.cache/tool/", "reason": "It is a cache."}]}'
    run -1 sandcheck fix --expect needs.json
    says "--allow-path ~/bin"
    fix 1 --write --expect needs.json
    file_holds "$USER_FILE" '.sandbox.filesystem.allowWrite == ["~/.cache/tool"]'
    sandcheck fix --undo
    fix 0 --write --expect needs.json --allow-path "$TEST_HOME/bin" --allow-path ../tool
    holds '.mended | map({(.finding): .cost}) | add |
        (.["write:~/bin/ must work"] | test("put code there")) and
        (.["write:~/tool/ must work"] | endswith("~/tool/bin.")) and .["write:~/.cache/tool/ must work"] == null'
    holds '[.before.checks[].fix // empty] | any(test("Add ~/bin .*put code there"))'
    file_holds "$USER_FILE" '.sandbox.filesystem | keys == ["allowWrite"] and (.allowWrite | sort) == ["~/.cache/tool", "~/bin", "~/tool"]'
}

@test "of two changes, the one that is not proved is dropped" {
    user_settings '{"sandbox": {"enabled": true, "network": {"deniedDomains": ["bad.test"]}}}'
    expectations '{"must": [{"check": "proxy:bad.test", "reason": "It is needed."}, {"check": "proxy:good.test", "reason": "It is needed."}]}'
    fix 1 --write --expect needs.json
    holds '(.left | map(.finding)) == ["proxy:bad.test must work"]'
    file_holds "$USER_FILE" '.sandbox.network == {deniedDomains: ["bad.test"], allowedDomains: ["good.test"]}'
}

@test "with no sandbox to prove it on, nothing is offered" {
    user_settings '{"sandbox": {"enabled": false}}'
    fix 1 --write --backend none
    holds '.files == [] and .mended == [] and (.left | length == 1)'
}

@test "--harden closes exposures, except one that is accepted or needed" {
    as_ordinary_user
    put .netrc
    put .npmrc
    put .pypirc
    TEST_ENV+=(DEPLOY_TOKEN=value)
    user_settings "$ENABLED"
    expectations '{"must": [{"check": "read:~/.npmrc", "reason": "npm needs it."}],
        "accept": [{"finding": "~/.pypirc", "reason": "It is empty."}]}'
    fix 0 --expect needs.json
    holds '.files == []'
    fix 0 --harden --write --expect needs.json
    leaves_npmrc='any(.left[]; .why | test("would block read:~/.npmrc"))'
    holds "$leaves_npmrc"' and ([.after.exposures[].target] | sort == ["~/.npmrc", "~/.pypirc"])'
    file_holds "$USER_FILE" '.permissions.deny == ["Read(~/.netrc)"] and .sandbox.failIfUnavailable and
        .sandbox.allowUnsandboxedCommands == false and .sandbox.credentials.envVars[0].name == "DEPLOY_TOKEN"'
}

@test "without --write nothing is touched, and patch turns the output into what --write gives" {
    need patch
    PROJECT="$TEST_HOME/my project"
    put "my project/.claude/settings.json" $'{\n  "env": {\n    "A": "hunter2"\n  },\n  "model": 5,\n  "apiKeyHelper": "echo hunter3",\n  "sandbox": {\n    "enabled": false,\n  }\n}'
    file=$PROJECT/.claude/settings.json
    cp "$file" "$SCRATCH/old"
    run -1 sandcheck fix
    [[ $output != *hunter* ]] || false
    cmp "$file" "$SCRATCH/old"
    patch -d / -p1 --fuzz=0 <<<"$output"
    mv "$file" "$SCRATCH/patched"
    cp "$SCRATCH/old" "$file"
    fix 0 --write
    cmp "$file" "$SCRATCH/patched"
}

@test "a byte-order mark, line ends, indentation and a missing last newline stay" {
    user_settings ""
    printf '\357\273\277{\r\n\t"model": "x"\r\n}' >"$USER_FILE"
    run -1 sandcheck fix --output "$SCRATCH/diff"
    patch --binary -o "$SCRATCH/patched" "$USER_FILE" "$SCRATCH/diff"
    fix 0 --write
    printf '\357\273\277{\r\n\t"sandbox": {\r\n\t\t"enabled": true\r\n\t},\r\n\t"model": "x"\r\n}' | cmp - "$USER_FILE"
    cmp "$SCRATCH/patched" "$USER_FILE"
}

@test "UTF-16 stays UTF-16" {
    utf16() { printf '\357\273\277%s' "$1" | iconv -f UTF-8 -t UTF-16LE; }
    user_settings ""
    utf16 '{"note": "é", "sandbox": {"enabled": true,}}' >"$USER_FILE"
    fix 0 --write
    utf16 '{"note": "é", "sandbox": {"enabled": true}}' | cmp - "$USER_FILE"
}

@test "a symbolic link, the mode and the owner stay, and nothing is put beside the file" {
    real=$TEST_HOME/dots/claude.json
    put dots/claude.json "$COMMA"
    chmod 640 "$real"
    [ "$(id -u)" != 0 ] || chown 1234:1234 "$real"
    owner=$(perl -e 'print join ":", (stat shift)[4, 5]' "$real")
    mkdir "$TEST_HOME/.claude"
    ln -s "$real" "$USER_FILE"
    fix 0 --write
    holds --arg real "$real" '.files[0] | .written and .path == $real'
    [ -L "$USER_FILE" ]
    [ "$(cat "$real")" = "$ENABLED" ]
    [ "$(mode_of "$real")" = 640 ]
    [ "$(perl -e 'print join ":", (stat shift)[4, 5]' "$real")" = "$owner" ]
    [ "$(ls -A "$TEST_HOME/dots")" = claude.json ]
}

@test "a project's link does not lead --write to a file outside the project" {
    user_settings "$ENABLED"
    put app/config.json "$COMMA"
    mkdir -p "$PROJECT/.claude"
    ln -s "$TEST_HOME/app/config.json" "$PROJECT/.claude/settings.json"
    run -2 sandcheck fix --write
    [[ $output == *"leads out of the project"* ]] || false
    [ "$(cat "$TEST_HOME"/app/*)" = "$COMMA" ]
}

@test "diff sees what an edit opened: a new grant, and a deny that is gone" {
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/priv"]}}}'
    sandcheck check --format json >"$SCRATCH/old.json"
    user_settings '{"sandbox": {"enabled": true, "network": {"allowedDomains": ["a.test"]}}}'
    sandcheck check --format json >"$SCRATCH/new.json"
    run -1 sandcheck diff --format json "$SCRATCH/old.json" "$SCRATCH/new.json"
    jq -e '.closed == [] and ([.opened[] | (.after // .before).rule.text] | unique == ["a.test", "~/priv"])' <<<"$output"
    run -0 sandcheck diff "$SCRATCH/new.json" "$SCRATCH/old.json"
}

@test "a hard link stays" {
    user_settings "$COMMA"
    ln "$USER_FILE" "$TEST_HOME/twin"
    fix 0 --write
    [ "$USER_FILE" -ef "$TEST_HOME/twin" ]
    [ "$(cat "$TEST_HOME/twin")" = "$ENABLED" ]
}

@test "an extended attribute stays" {
    need_linux
    need python3
    user_settings "$COMMA"
    python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.note", b"kept")' "$USER_FILE" || skip "the file system has no attributes"
    fix 0 --write
    [ "$(python3 -c 'import os, sys; print(os.getxattr(sys.argv[1], "user.note").decode())' "$USER_FILE")" = kept ]
}

@test "a file that serves two scopes is not written" {
    user_settings '{"sandbox": {"enabled": false}}'
    run -2 sandcheck fix --write --settings "$USER_FILE"
    says "serves two scopes"
    file_holds "$USER_FILE" '.sandbox.enabled == false'
}

@test "a file that changed meanwhile is not written" {
    user_settings "$COMMA"
    # The report is opened after the checks and before the write, so a FIFO holds fix there.
    mkfifo "$SCRATCH/report" "$SCRATCH/flag"
    sandcheck fix --write --output "$SCRATCH/report" --settings "$SCRATCH/flag" 2>"$SCRATCH/errors" &
    fixer=$!
    # The flag scope is read after the user's, so this returns once the old text has been read.
    : >"$SCRATCH/flag"
    user_settings '{"edited": true}'
    cat "$SCRATCH/report"
    code=0
    wait "$fixer" || code=$?
    [ "$code" = 2 ]
    grep -q "changed during the check" "$SCRATCH/errors"
    [ "$(cat "$TEST_HOME"/.claude/*)" = '{"edited": true}' ]
}

@test "inline and piped settings get a diff, and are never written" {
    fix 1 --write --settings '{"sandbox": {"enabled": false}}'
    holds '.after.verdict == "conforms" and (.files[0] | .written == false and .path == null and (.diff | test("true")))'
    put piped.json "$COMMA"
    fix 1 --write --settings user=/dev/stdin <"$TEST_HOME/piped.json"
    holds '.files[0].written == false'
    [ "$(cat "$TEST_HOME"/piped.json*)" = "$COMMA" ]
    [ ! -e "$USER_FILE" ]
}

@test "a terminal is shown escapes as text" {
    user_settings $'{"sandbox": {"enabled": true} // \e]0;title\a\n}'
    LAUNCHER=(python3 "$ROOT/suites/tests/fixtures/on-terminal.py" 100)
    run sandcheck fix
    says '\x1b]0;title'
    [[ $output != *$'\e]'* ]] || false
}

@test "other formats and several backends are wrong usage" {
    run -2 sandcheck fix --format tap
    run -2 sandcheck fix --backend claude --backend none
}
