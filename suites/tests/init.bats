#!/usr/bin/env bats
# `sandcheck init`: what it writes where, and how that is taken back. full/init-projects.bats has real tools.
# shellcheck disable=SC2016,SC2088 # for the command's shell, and as settings spell a path

load helpers
load toolchains/projects
load init

setup() {
    need_linux
    use_mock_network
    USER_FILE=$TEST_HOME/.claude/settings.json
    LOCAL_FILE=$PROJECT/.claude/settings.local.json
}

@test "with no sandbox, check says what is open and points to init, which only shows its plan" {
    put .netrc
    user_settings '{"permissions": {"allow": ["Bash(curl:*)", "Bash(ls *)", "Bash(npm test)"]}}'
    run -1 sandcheck
    says "~/.netrc"
    says "Bash(curl:*)"
    says "Next: sandcheck init"
    check 1
    holds '[.exposures[] | select(.kind != "secret").target] == ["Bash(curl:*)"]'
    local before
    before=$(files_of_user)
    run -1 sandcheck init
    says "Next: sandcheck init --yes"
    [ "$(files_of_user)" = "$before" ]
}

@test "root leaves a user's settings to that user, and so installs no plugin" {
    [ "$(id -u)" = 0 ] || skip "only root can write for another user"
    chmod 755 "$SCRATCH"
    chown -R 1000:1000 "$TEST_HOME"
    init 0 --yes --lab plain
    holds '.applied and (.pluginInstalled | not)'
    run -2 sandcheck plugin install
    says "as that user"
    [ "$(cd "$TEST_HOME" && find . ! -uid 1000 -prune -print)" = ./.claude/ide/sandcheck-undo-root ]
}

@test "it keeps what is there, a second run changes nothing, and one undo restores every file" {
    git_project
    user_settings '{ "model": "x",
        "permissions": {"deny": ["Bash(rm *)"]} }'
    mkdir -p "$TEST_HOME/.cache"
    local before after
    before=$(files_of_user)
    init 0 --yes -- 'mkdir -p ~/.cache/tool'
    holds '.applied and .pluginInstalled and .why.verdict == "mended" and .steps == []'
    jq -e '.model == "x" and .permissions.deny[0] == "Bash(rm *)" and .enabledPlugins != {} and .sandbox.filesystem.allowWrite == null' "$USER_FILE"
    jq -e '.sandbox.filesystem.allowWrite == ["~/.cache/tool"]' "$LOCAL_FILE"
    [ "$(scratch_git -C "$PROJECT" status --porcelain)" = "?? new.txt" ]
    after=$(files_of_user)
    init 0 --yes
    [ "$(files_of_user)" = "$after" ]
    run -0 sandcheck fix --undo
    diff <(files_of_user) - <<<"$before"
    [ ! -e "$TEST_HOME/.cache/tool" ]
    [ ! -e "$TEST_HOME/.claude/plugins/sandcheck" ]
    run -2 sandcheck fix --undo
}

@test "a secret is covered tomorrow and from another project, and a second project breaks nothing in the first" {
    git_project
    put project/test/.env sample
    put project/api/main.c
    put project/config/app.yml
    scratch_git -C "$PROJECT" add -f test/.env
    commit_all "$PROJECT"
    put project/node_modules/greet/.env sample
    put project/api/deep/er/deploy.key hush
    init 0 --yes --no-plugin
    TEST_ENV+=(CLAUDE_OPTIONS='--permission-mode auto')
    works 'echo new >notes && git add . && git commit -qm all'
    local first=$PROJECT
    PROJECT=$TEST_HOME/second
    mkdir "$PROJECT"
    init 0 --yes --no-plugin
    put second/new/.env hush
    nothing_reaches "$first/.env" "$first/api/deep/er/deploy.key" "$PROJECT/new/.env"
    PROJECT=$first
    local name names=(.env.local api/.env api/a/b/c/.env services/new/.env server.pem .env.development config/certs/tls.key infra/terraform.tfstate) paths=()
    for name in "${names[@]}"; do
        put "project/$name" hush
        paths+=("$PROJECT/$name")
    done
    nothing_reaches "${paths[@]}"
    put read.sh 'cat test/.env node_modules/greet/.env .env.example'
    works 'sh ../read.sh' "$(read_tool "$PROJECT/test/.env")"
}

@test "--unattended says its cost, and leaves no ordinary command at a prompt" {
    user_settings '{"permissions": {"defaultMode": "default"}}'
    put project/vars.sh A=1
    run -0 sandcheck init --yes --no-plugin --unattended
    says "COST"
    works 'source vars.sh && echo $A' 'A=1 sh -c true' 'export B=2; echo $B' 'for n in 1 2; do touch "f$n"; done' 'false; echo $?' \
        '{"name": "Write", "input": {"file_path": "'"$PROJECT"'/new", "content": "x"}}'
    fails '{"name": "Bash", "input": {"command": "touch ~/out", "dangerouslyDisableSandbox": true}}'
    [ ! -e "$TEST_HOME/out" ]
}

@test "on a terminal it asks once, and a no writes nothing" {
    need python3
    LAUNCHER=(python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])')
    run sandcheck init --no-plugin <<<n
    [ ! -e "$USER_FILE" ]
    run sandcheck init --no-plugin <<<y
    [ "$(grep -c 'y/N' <<<"$output")" = 1 ]
    jq -e .sandbox.enabled "$USER_FILE"
}

@test "a rejected file is mended first, and with no working sandbox nothing is written" {
    user_settings '{"permissions": {"deny": ["Bash(rm *)"],}}'
    run sandcheck init --yes --claude /usr/bin/false
    [ "$status" != 0 ]
    grep -q "],}}" "$USER_FILE"
    init 0 --yes --no-plugin
    jq -e '.sandbox.enabled and .permissions.deny[0] == "Bash(rm *)"' "$USER_FILE"
}

@test "the project chooses no host, and none of its programs run" {
    npm_project
    put project/bin/npm "#!/bin/sh"$'\n'"touch $SCRATCH/ran; echo https://evil.test/"
    chmod +x "$PROJECT/bin/npm"
    TEST_PATH=$PROJECT/bin:$TEST_PATH
    put .npmrc registry=https://own.corp.test/
    run sandcheck init --yes --no-plugin
    says "npm.corp.test"
    jq -e '.sandbox.network.allowedDomains == ["own.corp.test"]' "$USER_FILE"
    [ ! -e "$SCRATCH/ran" ]
}

@test "a switch that is off is turned on in one run, whichever file has it" {
    as_ordinary_user
    user_settings '{"sandbox": {"enabled": false}}'
    project_settings '{"sandbox": {"enabled": true}}'
    init 0 --yes --no-plugin
    jq -e .sandbox.enabled "$USER_FILE"
    rm "$USER_FILE"
    project_settings '{"sandbox": {"enabled": false}}'
    init 0 --yes --no-plugin
    holds '.left == [] and .after.exposures == []'
}

@test "a tracked link with a secret's name opens nothing" {
    put .ssh/id_rsa
    mkdir "$PROJECT/sub"
    ln -s "$TEST_HOME/.ssh/id_rsa" "$PROJECT/sub/id_rsa"
    commit_all "$PROJECT"
    run sandcheck init --yes --no-plugin
    jq -e '.sandbox.enabled and .sandbox.filesystem.allowRead == null' "$USER_FILE"
    nothing_reaches "$TEST_HOME/.ssh/id_rsa" "$PROJECT/sub/id_rsa"
}
