#!/usr/bin/env bats
# init, fix, why and the plugin, where a policy or the machine limits what they can change.
# shellcheck disable=SC2016,SC2088 # for the command's shell, and as settings spell a path

load ../helpers
load ../toolchains/projects
load ../init
load ../staging

setup() {
    need_linux
    use_mock_network
    USER_FILE=$TEST_HOME/.claude/settings.json
    LOCAL_FILE=$PROJECT/.claude/settings.local.json
}

# policy JSON: an installed managed policy that the user cannot write.
policy() {
    mkdir -p "$SCRATCH/root/etc/claude-code"
    echo "127.0.0.1 localhost" >"$SCRATCH/root/etc/hosts"
    echo "$1" >"$SCRATCH/root/etc/claude-code/managed-settings.json"
    stage "$(over etc); mount -o remount,bind,ro /etc"
}

@test "a fault of a managed policy is reported, and the rest is set up" {
    put .netrc
    policy '{"sandbox": {"filesystem": {"denyRead": ["~/papers"]}}, "permissions": {"deny": ["Write(./notes)"]}}'
    put project/notes
    put papers/plan
    init 1 --yes --no-plugin
    holds '.applied and any(.left[].why; contains("cannot write that file") and contains("managed-settings.json"))'
    jq -e '.sandbox.enabled and (.permissions.deny | contains(["Read(~/.netrc", "Read(~/papers"]))' "$USER_FILE"
}

@test "a policy from a server is never changed, and its gaps are closed in the user's own file" {
    local rules='"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/papers"]}}, "permissions": {"deny": ["Read(notes)"]}'
    put papers/plan
    put project/deep/notes
    put .claude/remote-settings.json "{$rules}"
    run -1 sandcheck check
    says "Next: sandcheck fix --harden --write"
    exits fix 0 --harden --write
    holds '[.files[].file] == ["~/.claude/settings.json"]'
    check 0

    rm "$USER_FILE"
    put .claude/remote-settings.json "{$rules, \"allowManagedPermissionRulesOnly\": true}"
    run -1 sandcheck check
    [[ $output != *Next:* ]] || false
    run -1 sandcheck init --yes --no-plugin
    [[ $output != *✓* ]] || false
    says "cannot write that file"
}

@test "a policy that leaves the sandbox off by silence is not advised to change" {
    policy '{"sandbox": {"network": {"allowedDomains": ["a.test"]}}}'
    run -1 sandcheck check
    says "Next: sandcheck"
    exits fix 0 --write
    holds '[.files[].file] == ["~/.claude/settings.json"]'
}

@test "why runs under a policy from a server, although /etc is read-only" {
    put .claude/remote-settings.json '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}'
    mkdir -p "$SCRATCH/root/etc"
    echo "127.0.0.1 localhost" >"$SCRATCH/root/etc/hosts"
    stage "$(over etc); mount -o remount,bind,ro /etc"
    exits why 0 --timeout 300 -- true
}

@test "no Next line leads to an init that cannot write" {
    policy '{"sandbox": {"enabled": false}}'
    run -1 sandcheck check
    [[ $output != *Next:* ]] || false
    run -1 sandcheck init --yes
    says "managed-settings.json"
    [[ $output != *Next:* ]] || false
    [ ! -e "$USER_FILE" ]

    user_settings '{}'
    stage "mount --bind -o ro '$USER_FILE' '$USER_FILE'"
    run -2 sandcheck init
    says "init has to change ~/.claude/settings.json, and cannot write it"
    run -1 sandcheck check
    [[ $output != *"Next: sandcheck init"* ]] || false
}

@test "a placeholder that a killed Claude Code left does not stop it" {
    mkdir "$PROJECT/.claude"
    touch "$LOCAL_FILE" "$PROJECT/.mcp.json"
    chmod 444 "$LOCAL_FILE" "$PROJECT/.mcp.json"
    stage :
    init 0 --yes --no-plugin
    holds '.notes == []'
    jq -e '.permissions.deny != []' "$LOCAL_FILE"
    [ ! -e "$PROJECT/.mcp.json" ]
}

@test "what only the user can mend is named, and no Next line leads to init for it" {
    need claude-2.1.309
    user_settings "$ENABLED"
    project_settings "{\"env\": {\"PATH\": \"$PROJECT/bin:/usr/bin:/bin\"}}"
    put project/bin/bwrap '#!/bin/sh'
    chmod +x "$PROJECT/bin/bwrap"
    run -1 sandcheck check --claude "$TOOLS/claude-2.1.309"
    [[ $output != *"Next: sandcheck init"* ]] || false
    run -1 sandcheck init --yes --no-plugin --claude "$TOOLS/claude-2.1.309"
    says "Remove env.PATH"
}

@test "under the lock on rules, init shows no tick, --unattended fails, and the advice ends" {
    put .netrc
    put .claude/remote-settings.json '{"allowManagedPermissionRulesOnly": true, "sandbox": {"autoAllowBashIfSandboxed": false}}'
    run -1 sandcheck init --yes --no-plugin --unattended
    says "wait for a person"
    [[ $output != *✓* && $output != *COST* ]] || false
    run -0 sandcheck check
    [[ $output != *Next:* ]] || false
}

@test "why leaves a host to the administrator under the lock, but not under a closed list" {
    put .claude/remote-settings.json '{"sandbox": {"enabled": true, "network": {"allowManagedDomainsOnly": true}}}'
    local log='curl: (56) CONNECT tunnel failed, response 403'
    run -1 sandcheck why --log - -- curl https://other.test/ <<<"$log"
    says "Ask your administrator"
    put .claude/remote-settings.json '{"sandbox": {"enabled": true, "network": {"strictAllowlist": true}}}'
    run -1 sandcheck why --log - -- curl https://other.test/ <<<"$log"
    says "Add other.test"
}

@test "the plugin is not installed where its hooks are off, or where it would replace a linked or read-only file" {
    user_settings '{"disableAllHooks": true}'
    run -2 sandcheck plugin install
    says "disableAllHooks"
    user_settings '{}'
    put .claude/remote-settings.json '{"disableAllHooks": true, "enabledPlugins": {"sandcheck@sandcheck": true}}'
    run -2 sandcheck plugin install
    says "disableAllHooks"
    rm "$TEST_HOME/.claude/remote-settings.json"
    ln "$USER_FILE" "$TEST_HOME/kept.json"
    init 0 --yes
    holds '(.pluginInstalled | not) and any(.notes[]; contains("hard link"))'
    [ "$USER_FILE" -ef "$TEST_HOME/kept.json" ]
    rm "$TEST_HOME/kept.json"
    chmod 444 "$USER_FILE"
    stage :
    run -2 sandcheck plugin install
    says "read-only"
}

@test "stores are covered where a variable has moved them" {
    put moved/.claude.json '{}'
    TEST_ENV+=(CLAUDE_CONFIG_DIR="$TEST_HOME/moved" GNUPGHOME="$TEST_HOME/keys")
    init 0 --yes --no-plugin
    jq -e '.permissions.deny | contains(["~/moved/.claude.json", "~/moved/backups", "~/moved/.credentials.json", "~/keys"])' \
        "$TEST_HOME/moved/settings.json"
}

@test "a git folder above the project is opened for that project only, and reported from another" {
    git_project
    local top=$PROJECT
    PROJECT=$top/web
    mkdir "$PROJECT"
    user_settings '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}'
    exits why 0 --write --timeout 300 -- git -c user.name=T -c user.email=t@example.test commit --allow-empty -m x
    jq -e '.sandbox.filesystem == null' "$USER_FILE"
    jq -e '.sandbox.filesystem.allowWrite == ["~/project/.git"]' "$PROJECT/.claude/settings.local.json"
    scratch_git -C "$PROJECT" check-ignore -q .claude/settings.local.json
    cp "$PROJECT/.claude/settings.local.json" "$SCRATCH/grant.json"
    PROJECT=$TEST_HOME/other
    mkdir "$PROJECT"
    check 0 --settings "$SCRATCH/grant.json"
    holds 'any(.exposures[]; .target == "~/project/.git" and (.message | contains("another repository")))'
}

@test "in a git folder that Claude Code does not guard, worktrees are shut, and the rest is reported" {
    git_project
    scratch_git clone -q --bare "$PROJECT" "$TEST_HOME/repo/.bare"
    scratch_git -C "$TEST_HOME/repo/.bare" worktree add -q ../one
    scratch_git -C "$TEST_HOME/repo/.bare" worktree add -q ../two
    PROJECT=$TEST_HOME/repo/one
    user_settings '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}'
    run -0 sandcheck why --write --timeout 300 -- git commit --allow-empty -m x
    says "does not guard this git folder"
    put repo/one/point.sh 'echo . >>"$HOME/repo/.bare/$1"'
    works 'git commit --allow-empty -m y'
    fails 'sh point.sh worktrees/one/commondir'
    fails 'sh point.sh worktrees/two/commondir'
    check 0
    holds 'any(.exposures[]; .target == "~/repo/.bare" and (.message | contains("does not guard")))'
    works 'sh point.sh commondir' true
    [ -s "$TEST_HOME/repo/.bare/commondir" ]
}

@test "a git folder that Claude Code guards keeps no pointer, and is not reported" {
    git_project
    local top=$PROJECT
    put project/web/point.sh 'echo . >../.git/commondir'
    PROJECT=$top/web
    user_settings '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true, "filesystem": {"allowWrite": ["~/project/.git"]}}}'
    works 'sh point.sh' true
    [ ! -e "$top/.git/commondir" ]
    check 0
    holds 'all(.exposures[]; .message | contains("does not guard") | not)'
}

@test "a missing file that git includes is protected, and git still works" {
    git_project
    scratch_git -C "$PROJECT" config include.path ../team.gitconfig
    init 0 --yes --no-plugin --unattended
    put project/new.txt
    works 'git add .' 'git commit -qm next'
    fails 'sh -c "echo x >>team.gitconfig"'
    [ "$(scratch_git -C "$PROJECT" show --name-only --format=)" = new.txt ]
    exits fix 0 --undo
    [ ! -e "$PROJECT/team.gitconfig" ]
}

@test "a placeholder where git reads its configuration is reported, and fix ends that" {
    git_project
    user_settings '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}, "permissions": {"deny": ["Edit(./team.inc)"]}}'
    local name
    for name in .gitconfig team.inc; do
        scratch_git -C "$PROJECT" config include.path "../$name"
        fails 'git status'
        check 0
        holds --arg name "$name" 'any(.problems[]; .message | contains("Every git command will fail") and contains($name))'
        exits fix 0 --write
        works 'git status'
    done
}

@test "a worktree with its own configuration commits after why has opened its repository" {
    git_project
    scratch_git -C "$PROJECT" config extensions.worktreeConfig true
    scratch_git -C "$PROJECT" worktree add -q ../tree
    user_settings '{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}'
    PROJECT=$TEST_HOME/tree
    works 'git commit --allow-empty -m top'
    check 0
    holds 'all(.problems[]; .message | contains("Every git command") | not)'
    rm -f "$TEST_HOME/project/.git/worktrees/tree/config.worktree"
    mkdir "$PROJECT/web"
    PROJECT=$PROJECT/web
    exits why 0 --write --timeout 300 -- git commit --allow-empty -m x
    works 'git commit --allow-empty -m y'
    fails 'sh -c "echo x >>$HOME/project/.git/worktrees/tree/config.worktree"'
}

@test "a token in a saved rule, another tool's servers and the trash are hidden" {
    put project/.claude/settings.local.json '{"permissions": {"allow": ["Bash(GH_TOKEN=hush0123456789abcdef gh pr list)"]}}'
    put .cursor/mcp.json hush
    put .local/share/Trash/files/.env hush
    user_settings '{"sandbox": {"enabled": true}}'
    check 0
    holds 'any(.exposures[]; .target == "./.claude/settings.local.json" and .kind == "secret") and (tostring | contains("hush") | not)'
    init 0 --yes --no-plugin --unattended
    put project/peek.sh 'cat .claude/settings.local.json; echo looked'
    works 'sh peek.sh'
    [[ $output == *looked* && $output != *hush* ]] || false
    nothing_reaches "$TEST_HOME/.cursor/mcp.json" "$TEST_HOME/.local/share/Trash/files/.env"
}

@test "a grant above another repository is still reported once its hooks are denied" {
    as_ordinary_user
    scratch_git init -q "$TEST_HOME/work/other"
    user_settings '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["~/work"]}}}'
    exits fix 0 --harden --write
    holds '[.after.exposures[].target] == ["~/work/other/.git"]'
}

@test "git still sees a skill that is written after init" {
    git_project
    init 0 --yes --no-plugin
    put project/.claude/skills/mine/SKILL.md
    scratch_git -C "$PROJECT" status --porcelain -uall | grep -F .claude/skills/mine/SKILL.md
}

@test "with no private lab, init finishes, and says that the command was not tried" {
    init 3 --yes --lab plain -- true </dev/null
    holds '.applied and .pluginInstalled and any(.notes[]; contains("not tried"))'
    run -3 sandcheck init --yes --lab plain -- true </dev/null
    [[ $output != *✓* ]] || false
}

@test "a token in the settings, Claude Code's own stores and a later worktree's secret are hidden" {
    git_project
    user_settings '{"env": {"GITHUB_TOKEN": "abc"}}'
    put .claude.json '{}'
    put .claude.json.backup
    put .claude-work/.claude.json
    put .claude-work/projects/a/b.jsonl
    init 0 --yes --no-plugin
    jq -e '.permissions.deny | index("Read(~/.claude/settings.json)")' "$USER_FILE"
    put project/.vscode/tasks.json
    scratch_git -C "$PROJECT" add .vscode
    mkdir -p "$PROJECT/.claude/worktrees/one"
    nothing_reaches "$TEST_HOME/.claude.json.backup" "$PROJECT/.claude/worktrees/one/.env" \
        "$TEST_HOME"/{.claude/history.jsonl,.claude-work/.claude.json}
    jq -e '.sandbox.filesystem.denyRead | index("~/.claude-work/projects")' "$USER_FILE"
}

@test "below the top of a repository Claude can commit, and cannot change the hooks" {
    git_project
    mkdir "$PROJECT/web"
    PROJECT=$PROJECT/web
    init 0 --yes --no-plugin --unattended
    in_claude 'git -c user.name=T -c user.email=t@example.test commit --allow-empty -m one'
    run ! in_claude 'sh -c "touch ../.git/hooks/pre-commit"'
    says "Read-only file system"
}

@test "an account file that is a link already gets no tick" {
    as_ordinary_user
    put dotfiles/claude.json '{}'
    ln -sf dotfiles/claude.json "$TEST_HOME/.claude.json"
    run -0 sandcheck init --yes --no-plugin
    says "! The sandbox is set up, but"
    says "each time"
}
