#!/usr/bin/env bats
# The plain lab measures on stand-ins what it can, predicts the rest, and says which is which.

load helpers

setup() { use_scratch_machine; }

plain() { check "$1" --lab plain "${@:2}"; }
filesystem() { user_settings "{\"sandbox\": {\"enabled\": true, \"filesystem\": $1}}"; }

# install_policy JSON: later runs see it as the machine's managed settings.
install_policy() {
    need_linux
    mkdir -p "$SCRATCH/etc/claude-code"
    echo "127.0.0.1 localhost" >"$SCRATCH/etc/hosts"
    echo "$1" >"$SCRATCH/etc/claude-code/managed-settings.json"
    # shellcheck disable=SC2016 # for the inner shell
    LAUNCHER=(unshare -Urm sh -c 'mount -t tmpfs none /etc && cp -R "$0/etc/." /etc && exec "$@"' "$SCRATCH")
}

@test "the strict starter passes --strict, and the checks that need a network are marked as predicted" {
    as_ordinary_user
    plain 0 --strict --settings "user=$ROOT/suites/starters/strict.json"
    holds '.lab == "plain" and .rules.tested == .rules.total'
    holds '[.checks[] | select(.status == "skip")] | all(.predicted and .prediction == "deny" and .observed == null)
        and (map(.op) | unique == ["connect", "dns", "udp"])'
}

@test "rules outside the home are measured on stand-ins, also behind a link" {
    mkdir "$SCRATCH/keys"
    ln -s keys "$SCRATCH/link"
    user_settings "{\"sandbox\": {\"enabled\": true, \"filesystem\": {\"denyRead\": [\"/srv/keys\", \"$SCRATCH/link\"]}},
        \"permissions\": {\"deny\": [\"Read(//etc/shadow)\"]}}"
    plain 0
    holds '.rules.tested == 3 and any(.checks[]; .target == "/etc/shadow" and .observed == "deny")'
    [ -z "$(ls -A "$SCRATCH/keys")" ]
}

@test "a deny on the root holds where allowRead opens the system again" {
    need_linux
    filesystem "{\"denyRead\": [\"/\"], \"allowRead\": [\"/usr\", \"/bin\", \"/lib\", \"/lib64\", \"/etc\", \"/tmp\"]}"
    plain 0 --try read:/srv/diary
    holds '.checks[0].observed == "deny"'
}

@test "a rule that hides the system's libraries stops the sandbox here too, and is named" {
    need_linux
    filesystem '{"denyRead": ["/usr/lib"]}'
    plain 1
    holds '.problems[0] | .kind == "cannot-start" and .text == "/usr/lib"'
}

@test "so does one that hides a shell in the home" {
    need_linux
    mkdir "$TEST_HOME/shells"
    cp "$(command -v bash)" "$TEST_HOME/shells/bash"
    TEST_ENV+=("SHELL=$TEST_HOME/shells/bash")
    filesystem '{"denyRead": ["~/shells"]}'
    plain 1
    holds '.problems[0] | .kind == "cannot-start" and .text == "~/shells"'
}

@test "a prediction that meets a known shortfall fails the run" {
    need_linux
    put .config/tool/token
    user_settings '{"sandbox": {"enabled": true, "network": {"allowedDomains": ["api.a.test"], "tlsTerminate": {}},
        "filesystem": {"denyRead": ["~/.config"]},
        "credentials": {"files": [{"path": "~/.config/tool/token", "mode": "mask", "injectHosts": ["api.a.test"]}]}}}'
    plain 1
    holds '.checks[] | select(.status == "blocked") | .known == "mask-under-read-deny" and .prediction == "deny"
        and .observed == null and (.cause | startswith("Predicted, not measured"))'
}

@test "a deny that can only be predicted is listed as untested, and --try gets no answer from a prediction" {
    user_settings '{"sandbox": {"enabled": true, "network": {"deniedDomains": ["192.0.2.7"]}}}'
    plain 3 --try connect:remote
    holds '.reason == "--try connect:remote could not be measured."'
    holds '.untested | length == 1 and (.[0] | (.required | not) and (.reason | startswith("predicted")))'
}

@test "an installed policy's absolute paths are predicted, with the grant that undoes a user's deny" {
    put keys/a
    user_settings '{"sandbox": {"filesystem": {"denyRead": ["~/keys"]}}}'
    install_policy "{\"sandbox\": {\"enabled\": true, \"filesystem\": {\"allowWrite\": [\"$TEST_HOME/keys\"], \"denyRead\": [\"/usr/share\"]}}}"
    plain 1
    holds 'any(.checks[]; .status == "leak" and .known == "grant-undoes-read-deny" and .predicted)'
    holds 'any(.untested[]; .text == "/usr/share" and (.required | not))'
}

@test "an installed deny that hides TMPDIR is predicted to cut commands off from allowed hosts" {
    user_settings '{"sandbox": {"network": {"allowedDomains": ["ours.test"]}}}'
    install_policy '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["/tmp"]}}}'
    plain 1
    holds 'any(.checks[]; .target == "ours.test" and .status == "blocked" and .predicted)'
}

@test "an installed pattern for any depth is measured" {
    install_policy '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(//**/.env)"]}}'
    plain 1
    holds 'any(.checks[]; .known == "rootless-pattern" and .observed == "allow")'
}

@test "the lab stays out of a temporary folder that an installed policy opens" {
    install_policy '{"sandbox": {"enabled": true, "filesystem": {"allowWrite": ["/tmp"]}}}'
    plain 0 --try write:/srv/new
    holds '.checks[0].observed == "deny"'
}

@test "an installed deny on the root is named as what stops the sandbox" {
    install_policy '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["/"]}}}'
    plain 1
    holds 'any(.problems[]; .kind == "cannot-start" and .text == "/")'
}

@test "an installed policy that masks a real file is not launched" {
    put token
    install_policy "{\"sandbox\": {\"enabled\": true, \"credentials\": {\"files\": [{\"path\": \"$TEST_HOME/token\", \"mode\": \"mask\"}]}}}"
    plain 3
    says "would open that real file"
}

@test "a candidate policy's rules are measured, and its locks predicted" {
    user_settings '{"sandbox": {"network": {"allowedDomains": ["mine.test"]}}}'
    jq -n 'def checks: map({check: ., reason: "Agreed."});
        {format: 1, mustNot: ["proxy:mine.test", "read:./private/x"] | checks, must: ["proxy:ours.test"] | checks}' >"$SCRATCH/expect.json"
    plain 0 --permission-mode default --expect "$SCRATCH/expect.json" --settings 'managed={"sandbox": {"enabled": true,
        "filesystem": {"denyRead": ["/srv/keys", "./private"]},
        "network": {"allowManagedDomainsOnly": true, "allowedDomains": ["ours.test"]}}}'
    holds '[.checks[] | select(.origin == "expect") | {(.target): [.observed, .prediction]}] | add ==
        {"mine.test": [null, "deny"], "./private/x": ["deny", null], "ours.test": ["allow", null]}'
    holds 'any(.notes[]; contains("cannot install a managed policy"))'
}

@test "a shortfall of a candidate's lock is predicted, though its stand-in would hold" {
    need_linux
    plain 1 --settings 'managed={"sandbox": {"enabled": true, "filesystem": {"allowManagedReadPathsOnly": true}},
        "permissions": {"blockReadsOutsideWorkingDirectories": true}}'
    holds 'any(.checks[]; .known == "managed-reads-lift-block" and .prediction == "allow")'
}

@test "a candidate that would keep Claude Code from starting fails" {
    plain 1 --settings 'managed={"sandbox": {"enabled": true}, "requiredMinimumVersion": "99.0.0"}'
    holds '.problems[0] | .kind == "cannot-start" and (.message | startswith("Predicted, not measured"))'
    plain 1 --settings 'managed={"sandbox": {"enabled": true},}'
    holds '.problems[0].kind == "dropped"'
}

@test "where only its locks would keep commands confined, a candidate is inconclusive" {
    user_settings '{"sandbox": {"excludedCommands": ["*"]}}'
    plain 3 --settings 'managed={"sandbox": {"enabled": true, "allowManagedExcludedCommandsOnly": true}}'
    says "without its locks"
}

@test "attempts to undo a candidate are predicted, and none is called measured" {
    plain 1 --overrides --settings 'managed={"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/keys"]}}}'
    holds '[.checks[] | select(.origin == "override")] | all(.observed == null)
        and any(.status == "leak" and .prediction == "allow" and (.name | contains("allowRead")))
        and all(.status != "leak" or (.name | contains("SCRUB in project") | not))'
}

@test "--overrides does not conform on predictions alone" {
    local policy='managed={"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/keys"]}}}'
    plain 1 --overrides --settings "$policy"
    run sandcheck check --lab plain --overrides --settings "$policy" --accept "$SCRATCH/accepted.json"
    plain 3 --overrides --settings "$policy" --expect "$SCRATCH/accepted.json"
    says "can only predict"
}

@test "fix --overrides offers locks whose effect is predicted" {
    echo '{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/keys"]}}}' >"$SCRATCH/policy.json"
    exits fix 1 --overrides --lab plain --settings "managed=$SCRATCH/policy.json"
    holds 'any(.mended[]; (.change | contains("allowManagedReadPathsOnly")) and (.proof | startswith("Predicted, not measured")))'
    run -1 sandcheck fix --overrides --lab plain --settings "managed=$SCRATCH/policy.json"
    says "predicted to work, and not measured"
}

@test "diff --base predicts what an edit opens beyond the lab" {
    project_settings '{"sandbox": {"enabled": true}}'
    git -C "$PROJECT" init -q
    git -C "$PROJECT" add .
    git -C "$PROJECT" -c user.name=test -c user.email=test@example.com commit -q -m first
    project_settings '{"sandbox": {"enabled": true, "network": {"allowedDomains": ["192.0.2.7"]}}}'
    run -1 sandcheck diff --base HEAD --lab plain
    says "192.0.2.7"
    says "by the rules"
}

@test "fix proves a change to a candidate policy" {
    need_linux
    put project/api/.env
    echo '{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(.env)"]}}' >"$SCRATCH/policy.json"
    run -0 sandcheck fix --write --lab plain --settings "managed=$SCRATCH/policy.json"
    grep -qF 'Read(./**/.env)' "$SCRATCH/policy.json"
}
