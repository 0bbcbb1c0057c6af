#!/usr/bin/env bats
# What sandcheck must not open, and what it says about all that it did not see.
# shellcheck disable=SC2016,SC2088 # the text of shell files, and paths as reports show them

load helpers
load repository
load staging

setup() {
    use_scratch_machine
    user_settings "$ENABLED"
    put .ssh/id_ed25519 'export MY_TOKEN=real-value'
    KEY=$TEST_HOME/.ssh/id_ed25519
}

DENIED='{"sandbox": {"enabled": true, "credentials": {"envVars": [{"name": "MY_TOKEN", "mode": "deny"}]}}}'

# Only sandcheck itself is traced: a lab has a canary under the same name.
trace_opens() {
    need strace
    LAUNCHER=(strace -qq -y -o "$SCRATCH/trace" -e 'trace=/^open')
}

# never_opened FILE: under any name, since strace shows where each descriptor leads.
never_opened() {
    grep -q 'secrets.json>$' "$SCRATCH/trace"
    run -1 grep -F "<$1>" "$SCRATCH/trace"
}

@test "a denied variable comes back in the branch for shells with no prompt" {
    user_settings "$DENIED"
    put .bashrc 'if [ -n "$PS1" ]; then :; else export MY_TOKEN=x; fi'
    TEST_ENV+=(SHELL=/bin/bash)
    check 1
    holds '[.checks[] | select(.status == "leak") | .target] == ["MY_TOKEN"]'
}

@test "a secret that a command's shell sources stays closed, and a denied variable unproved" {
    user_settings "$DENIED"
    put .env 'export MY_TOKEN=real-value'
    put .bashrc '. ~/.env'
    TEST_ENV+=(SHELL=/bin/bash)
    trace_opens
    check 3
    holds '.problems | length == 1 and (.[0] | .kind == "unmeasured" and (.fix | contains("Read(~/.env)")))'
    never_opened "$TEST_HOME/.env"
    project_settings '{"permissions": {"deny": ["Read(~/.env)"]}}'
    check 0
}

@test "the system's start-up files are searched, but not what a package installs" {
    local etc=$SCRATCH/root/etc package=$SCRATCH/Cellar/tool.sh
    mkdir -p "$etc"/{profile.d,zsh,fish} "$SCRATCH/Cellar"
    echo "127.0.0.1 localhost" >"$etc/hosts"
    echo 'for i in $(run-parts --list /etc/profile.d); do . $i; done' >"$etc/profile"
    echo "alias ship='SHIP_TOKEN=abc ship'" | tee "$etc"/{profile.d/team.sh,zsh/zshrc,bashrc} "$package"
    echo "export TEAM=\$HOME/team; . $package" >"$etc/profile.d/no-secrets.sh"
    echo 'DB_PASSWORD=summer; export DB_PASSWORD' >"$etc/profile.d/db.sh"
    echo 'PROXY_PASSWORD=sum$mer' >"$etc/environment"
    echo 'set -gx NPM_TOKEN abc' >"$etc/fish/config.fish"
    echo 'if moved; then ZDOTDIR=$HOME/shell; fi' >"$etc/zsh/zshenv"
    put .profile '. $TEAM/tools.sh'
    put team/tools.sh 'export GH_TOKEN=abc'
    put shell/.zshrc 'export GH_TOKEN=abc'
    put .zshrc 'export GH_TOKEN=abc'
    TEST_ENV+=(SHELL=/bin/bash)
    stage "$(over etc)"
    check 0
    holds '[.exposures[] | select(.kind == "secret") | .target] | sort == ["/etc/bashrc",
        "/etc/environment", "/etc/fish/config.fish", "/etc/profile.d/db.sh", "/etc/profile.d/team.sh",
        "/etc/zsh/zshrc", "SHIP_TOKEN in /etc/profile.d/team.sh", "~/.ssh/id_ed25519",
        "~/.zshrc", "~/shell/.zshrc", "~/team/tools.sh"]'
    printf '%s\n' 'https_proxy=http://me:summer@proxy.test' 'TEAM=$HOME/team' >"$etc/environment"
    put .profile '. /etc/environment; . $TEAM/tools.sh'
    check 0
    holds '[.exposures[] | select(.kind == "secret") | .target] | contains(["/etc/environment", "~/team/tools.sh"])'
}

@test "a list that only a shell can expand takes the tick away, in a system's file too" {
    local etc=$SCRATCH/root/etc
    mkdir -p "$etc/profile.d"
    echo "127.0.0.1 localhost" >"$etc/hosts"
    cat >"$etc/profile" <<'END'
for i in $(run-parts --list --regex '^[a-zA-Z0-9_][a-zA-Z0-9._-]*\.sh$' /etc/profile.d); do . $i; done
END
    echo 'umask 022' >"$etc/profile.d/team.sh"
    TEST_ENV+=(SHELL=/bin/bash)
    stage "$(over etc)"
    local unread='[.exposures[] | select(.message | contains("cannot follow")) | .target]'
    check 0
    holds "$unread == []"
    echo 'for f in $(ls /opt/team/*.sh); do . $f; done' | tee -a "$etc/profile" >"$etc/profile.d/team.sh"
    check 0
    holds "$unread | sort == [\"/etc/profile\", \"/etc/profile.d/team.sh\"]"
}

@test "a secret behind .mcp.json stays closed, and the report has no tick" {
    ln -s "$KEY" "$PROJECT/.mcp.json"
    trace_opens
    check 0
    holds '[.exposures[] | select(.kind == "unseen") | .target] == ["./.mcp.json"]'
    never_opened "$KEY"
}

@test "a secret behind a settings file stays closed, and the error names both" {
    mkdir "$PROJECT/.claude"
    ln -s "$KEY" "$PROJECT/.claude/settings.json"
    trace_opens
    run -2 sandcheck check
    says '.claude/settings.json: it leads to ~/.ssh/id_ed25519, a secret'
    never_opened "$KEY"
    rm "$PROJECT/.claude/settings.json"
    put project/secrets/policy.json "$ENABLED"
    check 0 --settings secrets/policy.json
}

@test "diff --base: a secret behind a hook's script stays closed, and only a new link is a change" {
    need git
    project_settings '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./hook.sh; sh .envrc"}]}]}}'
    put project/hook.sh true
    put project/.envrc true
    commit_all
    ln -sf "$KEY" "$PROJECT/hook.sh"
    trace_opens
    since_head 3
    says hook.sh
    never_opened "$KEY"
    commit_all
    since_head 0
    never_opened "$KEY"
    put project/.envrc false
    since_head 1
}

@test "a search that stopped is on the first screen, with no tick, until it is accepted" {
    local name
    name=$(printf 'x%.0s' {1..200})
    user_settings '{"sandbox": {"enabled": true, "allowUnsandboxedCommands": false, "failIfUnavailable": true}}'
    rm -r "$TEST_HOME/.ssh"
    (cd "$PROJECT" && for _ in {1..21}; do mkdir "$name" && cd "$name" || exit; done)
    run -0 sandcheck check --permission-mode default
    [[ ${lines[0]} == '! '* ]] || false
    says 'UNSEEN'
    says 'The search for secrets stopped'
    put expect.json '{"accept": [{"finding": "search of ./", "reason": "Generated."}]}'
    check 0 --expect "$TEST_HOME/expect.json"
    holds '[.exposures[] | select(.kind == "unseen") | .accepted] == ["Generated."]'
}

@test "the block on reads spares the grants of local settings that git does not track" {
    user_settings '{"sandbox": {"enabled": true}, "permissions": {"blockReadsOutsideWorkingDirectories": true}}'
    put tool/old
    put project/.claude/settings.local.json '{"sandbox": {"filesystem": {"allowWrite": ["~/tool"]}}}'
    local is_voided='any(.problems[]; .kind == "overridden")'
    check 0 --try read:~/tool/old
    holds "$is_voided"' and any(.checks[]; .origin == "try" and .observed == "deny")'
    git -C "$TEST_HOME/project" init -q
    check 0 --try write:~/tool/old
    holds "($is_voided | not)"' and any(.checks[]; .origin == "try" and .observed == "allow")'
    git -C "$TEST_HOME/project" add -f .claude/settings.local.json
    exits explain 0
    holds "$is_voided"
}
