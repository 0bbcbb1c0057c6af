#!/usr/bin/env bats
# Advice is tested like a verdict: fix applies it, and a check then finds it mended and nothing new.

load helpers

setup() {
    use_scratch_machine
    need_linux
    USER_FILE=$TEST_HOME/.claude/settings.json
    PROJECT_FILE=$PROJECT/.claude/settings.json
}

file_holds() { output=$(cat "$1") holds "${@:2}"; }
in_project() { (cd "$PROJECT" && env -i HOME="$TEST_HOME" PATH="$PATH" "$@"); }

commit_all() {
    in_project git init -q
    in_project git add -A
    in_project git -c user.name=t -c user.email=t@example.test commit -qm first
}

# follow EXIT [OPTION]...: applies the edits and the steps, which one launch must prove. A check then
# exits so, and has no problem that is new. The JSON of fix is left in $FIXED, and the check's in $output.
follow() {
    run --separate-stderr sandcheck fix --format json --write "${@:2}"
    FIXED=$output
    holds '.runs == 2 and (.mended | length > 0)'
    HOME=$TEST_HOME sh -ec "$(jq -r '.steps[]' <<<"$FIXED")"
    local option options=()
    for option in "${@:2}"; do
        [ "$option" = --harden ] || options+=("$option")
    done
    check "$1" "${options[@]}"
    holds --argjson old "$(jq '[.before.problems[].message]' <<<"$FIXED")" \
        '[.problems[] | select(.kind != "everyday") | .message] - $old == []'
}

# advised TEXT: the first report gave this advice, and fix made that very change.
advised() {
    local output=$FIXED
    holds --arg text "$1" '[.mended[].change] as $changes
        | [.before | (.checks, .problems, .exposures)[].fix // empty | select(contains($text))]
        | length > 0 and all(. as $advice | any($changes[]; . as $change | $advice | startswith($change)))'
}

@test "a granted file is created as a file, and a granted folder as a folder" {
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/.toolrc", "~/.config/t/state.json", "~/cache"],
        "denyWrite": ["./out/locked"]}}}'
    follow 0 --try write:./out/other
    advised "touch ~/.toolrc"
    advised "mkdir -p ~/cache"
    [ -d "$PROJECT/out" ]
    [ -f "$TEST_HOME/.toolrc" ]
    [ "$(cat "$TEST_HOME/.config/t/state.json")" = "{}" ]
}

@test "a relative deny in the user's file follows the project, and keeps no wildcard that Linux skips" {
    put project/app/local.key
    put project/app/db.secret
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["**/local.key"], "denyRead": ["**/*.secret"]}}}'
    follow 0
    advised "Add Edit(./app/local.key) to permissions.deny"
    advised "Add Read(./**/*.secret) to permissions.deny"
    holds '.problems == []'
    file_holds "$USER_FILE" '.sandbox.filesystem == {denyWrite: [], denyRead: []}'
}

@test "a bare name among the credentials is advised as the object to write" {
    TEST_ENV+=(NPM_TOKEN=value)
    user_settings '{"sandbox": {"enabled": true, "credentials": {"envVars": ["NPM_TOKEN"], "files": ["~/key"]}}}'
    follow 0 --try env:NPM_TOKEN
    advised '"name": "NPM_TOKEN"'
    holds '.problems == [] and any(.checks[]; .origin == "try" and .observed == "deny")'
}

@test "a Write pattern is advised with its real matches, and with what no setting can do" {
    put project/a.lock
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Write(./**/*.lock)", "Read(.env)"]}}'
    follow 1 --try write:./a.lock
    advised "Add ./a.lock to sandbox.filesystem.denyWrite"
    advised "On Linux no setting guards a match that appears later"
    advised "Add Read(./**/.env)"
    holds '.problems == [] and any(.checks[]; .origin == "try" and .observed == "deny")
        and all(.checks[] | select(.status == "leak"); .known == "write-deny-wildcard" and (.target | test("a.lock$") | not))'
}

@test "a hidden home is closed to the Read tool without locking it out of the project" {
    put project/source.c
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/"], "allowRead": ["~/project"]}},
        "permissions": {"deny": ["Edit(~/)"]}}'
    run --separate-stderr sandcheck check --format json
    holds 'any(.exposures[]; .target == "~/" and (.fix | startswith("Set permissions.blockReadsOutsideWorkingDirectories to true")))'
    holds 'all((.problems, .exposures)[].fix; test("~/\\*\\*|Read\\(~/\\)") | not)'
    user_settings "$(jq '.permissions = {blockReadsOutsideWorkingDirectories: true}' "$USER_FILE")"
    check 0 --try read-tool:./source.c --try read-tool:~/notes
    holds '[.checks[] | select(.origin == "try") | .observed] == ["allow", "deny"] and all(.exposures[]; .target != "~/")'
}

@test "a pattern is not widened to thousands of files or to installed packages" {
    mkdir -p "$PROJECT/dist"
    perl -e 'open my $file, ">", "$ARGV[0]/$_.map" for 1 .. 3200' "$PROJECT/dist"
    put project/src/deep/app.map
    put project/api/.env
    put project/node_modules/kit/.env
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(*.map)", "Read(.env)"]}}'
    follow 1 --try read:./src/deep/app.map --try read:./api/.env
    advised "has 3201 matches"
    advised "Matches in ./dist stay readable"
    advised "./node_modules/kit/.env (it belongs to an installed package)"
    holds '.problems == [] and [.checks[] | select(.origin == "try") | .observed] == ["deny", "deny"]'
    file_holds "$PROJECT_FILE" '.permissions.deny[2:] | sort == ["Read(./api/**/.env)", "Read(./src/**/*.map)"]'
}

@test "a misspelt key is not corrected if its pattern would stop the sandbox, and the rest is mended" {
    mkdir -p "$PROJECT/dist"
    perl -e 'open my $file, ">", "$ARGV[0]/$_.map" for 1 .. 3200' "$PROJECT/dist"
    project_settings '{"sandbox": {"enabled": true, "filesystem": {"denyReads": ["./**/*.map"], "denyWrites": ["./out"]}}}'
    follow 1
    advised "Rename sandbox.filesystem.denyWrites to denyWrite"
    output=$FIXED
    holds '.left | length == 1 and (.[0].why | test("no command starts"))'
}

@test "a key that its scope ignores is moved, and a retry that breaks an expectation is closed" {
    put project/needs.json '{"mustNot": [{"check": "read:~/private", "reason": "It is private."}]}'
    project_settings '{"sandbox": {"enabled": true, "network": {"strictAllowlist": true}}, "permissions": {"allow": ["Bash(make *)"]}}'
    check 1 --expect needs.json
    holds 'any(.problems[]; .fix == "Remove sandbox.network.strictAllowlist from .claude/settings.json. Set sandbox.network.strictAllowlist to true in ~/.claude/settings.json.")'
    follow 0 --expect needs.json
    advised "Set sandbox.allowUnsandboxedCommands to false"
    advised "Add Read(~/private)"
}

@test "the advice for a grant through a link works, and is left to the user" {
    mkdir "$TEST_HOME/real"
    ln -s real "$TEST_HOME/link"
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/link"]}}}'
    exits fix 1
    holds '.files == [] and any(.before.checks[]; .fix == "Add ~/real to sandbox.filesystem.allowWrite in ~/.claude/settings.json.")'
    user_settings "$(jq '.sandbox.filesystem.allowWrite += ["~/real"]' "$USER_FILE")"
    check 0
}

@test "--harden goes from no settings to safe ones, and spares what git and npm need" {
    as_ordinary_user
    need git
    put project/.gitignore $'.env\nnode_modules'
    put project/.env.example
    put project/deploy/terraform.tfstate
    commit_all
    for file in project/.env project/api/.env project/node_modules/kit/.env .netrc .npmrc .kube/config other/.env; do
        put "$file"
    done
    for number in $(seq 60); do
        put "project/services/$number/.env"
    done
    TEST_ENV+=(DEPLOY_TOKEN=value)
    follow 0 --harden --try read-tool:./api/.env --try read-tool:~/.netrc --try read:./services/60/.env \
        --try read:./.env.example --try read:./node_modules/kit/.env --try read:./deploy/terraform.tfstate
    holds '[.checks[] | select(.origin == "try") | .observed] == ["deny", "deny", "deny", "allow", "allow", "allow"]'
    holds '[.exposures[] | [.target, (.fix | test("git tracks it"))]] == [["./deploy/terraform.tfstate", true]]'
    exits fix 0 --harden
    holds '.files == [] and .runs == 1'
}

@test "a scrub that a project sets in vain gives way to a list of variables" {
    project_settings '{"sandbox": {"enabled": true, "excludedCommands": ["docker *"]}, "env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}'
    follow 0 --try env:AWS_SECRET_ACCESS_KEY
    advised "sandbox.credentials.envVars"
    holds 'any(.checks[]; .origin == "try" and .observed == "deny")'
    output=$FIXED
    holds '.left == [] and all(.before.checks[] | select(.status == "leak"); .known == "project-scrub-ignored" and .mend == "edit")'
}

@test "a granted folder is created although a wildcard cannot guard it, and the advice says so" {
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/.tool"], "denyWrite": ["~/.tool/*token*"]}}}'
    follow 1
    [ -d "$TEST_HOME/.tool" ]
    holds '[.checks[] | select(.status == "leak" or .status == "blocked").known] | unique == ["write-deny-wildcard"]'
    output=$FIXED
    holds '.mended[0].limit | contains("~/.tool/*token* cannot guard new files")'
}

@test "a deny that hides the shell gets the folders to open, and they are left to the user" {
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["/"]}}}'
    exits fix 1 --write
    holds '.files == [] and (.left[0].fix | test("^Add /usr, /bin.* to sandbox.filesystem.allowRead"))'
    user_settings "$(jq --argjson fixed "$output" '.sandbox.filesystem.allowRead = [$fixed.left[0].fix | scan(" (/[a-z0-9]+)")[]]' "$USER_FILE")"
    run --separate-stderr sandcheck check --format json --try read:~/notes
    holds 'all(.problems[]; .kind != "cannot-start") and any(.checks[]; .origin == "try" and .observed == "deny")'
}

@test "after --harden, git adds all and nothing of ours, and the report points to why" {
    need git
    put project/source.c
    commit_all
    exits fix 1 --harden
    run -0 sandcheck fix --harden --write --permission-mode default
    says "sandcheck why"
    says "sandbox.autoAllowBashIfSandboxed"
    [ -z "$(in_project git status --porcelain)" ]
    check 0
    holds '.problems == []'
}

@test "a pattern is not widened over an allowRead that Linux skips, and its other matches are hidden" {
    put project/certs/dev.pem
    put project/lib/certifi/cacert.pem
    project_settings '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/"], "allowRead": ["/**/certifi/cacert.pem"]}},
        "permissions": {"deny": ["Read(//**/*.pem)", "Read(//**/*.key)"]}}'
    follow 1 --try read:./certs/dev.pem --try read:./lib/certifi/cacert.pem
    advised "Linux skips that allowRead"
    holds '[.checks[] | select(.origin == "try") | .observed] == ["deny", "allow"]'
}

@test "the matches of a wildcard are guarded, but not the folder that git has to write" {
    need git
    put project/source.c
    commit_all
    project_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Edit(//**/.git/**)"]}}'
    exits fix 1
    holds '.files == [] and any(.left[]; .why | contains("./.git (git cannot work without it)"))'
}

@test "a scrub that keeps excluded commands inside is left to the user, and its worst leak is told first" {
    need git
    put project/source.c
    commit_all
    put .ssh/id_ed25519
    user_settings '{"sandbox": {"enabled": true, "excludedCommands": ["docker *"]}, "env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}'
    exits fix 1
    holds 'any(.steps[]; contains("info/exclude"))'
    holds '.files == [] and (.left[0] | (.why | contains("excludedCommands")) and (.fix | contains("credentials.envVars")))'
    holds 'all(.before.checks[] | select(.known == "scrub-widens"); .mend == "manual")'
    run -1 sandcheck check
    [[ ${lines[0]} == *"can read ~/.ssh/id_ed25519"* ]] || false
}

@test "a relative grant in the user's file is not tied to one project" {
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["."]}}}'
    check 0
    holds '[.problems[].fix] | length == 1 and (.[0] | contains("Move the rule"))'
}

@test "a corrected write grant is not advised in a form that the next check fails" {
    # shellcheck disable=SC2016 # $HOME is the mistake.
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["$HOME/logs/*.txt"]}},
        "permissions": {"allow": ["Write(~/state/*)", "Write(~/notes/**)", "Write(src/*.c)", "Write(~/.claude/plans/*)"]}}'
    check 0
    output=$(jq '[.problems[] | {key: .text, value: .fix}] | from_entries' <<<"$output")
    holds '.["Write(~/state/*)"] | endswith("create and open the whole folder with Edit(~/state/**).")'
    # shellcheck disable=SC2016
    holds '.["$HOME/logs/*.txt"] | endswith("name each path that you need.")'
    holds '.["Write(~/notes/**)"] | contains("with Edit(~/notes/**)") and contains("Also create ~/notes")'
    holds '.["Write(src/*.c)"] | contains("with Edit(src/*.c)")'
    holds '.["Write(~/.claude/plans/*)"] | startswith("Remove it.")'

    mkdir "$TEST_HOME"/{logs,state,notes}
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/logs"]}},
        "permissions": {"allow": ["Edit(~/state/**)", "Edit(~/notes/**)", "Edit(src/*.c)"]}}'
    check 0
    holds '.problems == []'
}

@test "advice to widen an exclusion says what that opens, and a misspelt grant key is corrected" {
    user_settings '{"sandbox": {"enabled": true, "excludedCommands": ["make"], "filesystem": {"allowwrite": ["~/out/*"]}}}'
    check 0 --permission-mode default
    holds 'any(.problems[]; .text == "make" and (.fix | contains("run outside the sandbox")))'
    holds 'any(.problems[]; .text == "allowwrite" and (.fix | contains("allowWrite") and contains("whole folder with ~/out.")))'
}

@test "a pattern from the root is not promised to be mended whole" {
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(//**/.pgpass)"]}}'
    follow 0
    holds 'any(.exposures[]; .text == "Read(//**/.pgpass)")'
    output=$FIXED holds 'any(.before.checks[]; .status == "leak" and .mend == "part")'
}

@test "a second fix changes no file while the scrub is still set" {
    TEST_ENV+=(CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1)
    user_settings "$ENABLED"
    exits fix 1 --write
    holds '.files | length == 1'
    exits fix 1 --write
    holds '.files == [] and .steps == ["unset CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"]'
}
