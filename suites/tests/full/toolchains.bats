#!/usr/bin/env bats
# Real toolchains under the real Claude Code, against mock registries. Only `make test-full` runs these.

load ../helpers
load ../toolchains/projects

setup() {
    need_linux
    use_mock_network
    as_ordinary_user
}

# With ~/.claude.json in a denied folder, as check advises.
use_starter() {
    user_settings "$(jq '.permissions.deny += ["Read(~/.account)"]' "$ROOT/suites/starters/$1.json")"
    put .account/claude.json '{}'
    ln -sf .account/claude.json "$TEST_HOME/.claude.json"
}

allow_host() {
    user_settings "$(jq --arg host "$1" '.sandbox.network.allowedDomains += [$host]' "$TEST_HOME/.claude/settings.json")"
}

fix_for() {
    run --separate-stderr sandcheck fix --format json --timeout 300 --write "$@"
    holds '.after.verdict == "conforms"'
    take_steps
}

# warns TOOLCHAIN TEXT: a plain check has one warning for it, which holds the text.
warns() {
    run --separate-stderr sandcheck check --format json --timeout 300
    holds --arg name "$1" --arg text "$2" \
        '[.problems[] | select(.kind == "work" and .text == $name) | "\(.message) \(.fix)"] | length == 1 and (.[0] | contains($text))'
}

warns_of_nothing() {
    check 0 "$@"
    holds '.problems == []'
}

# hidden FILE...: a command for `works`. Claude Code would refuse a plain cat before the sandbox is tried.
hidden() {
    # shellcheck disable=SC2016 # for the script
    put hidden.sh 'for file; do if grep -q . "$file"; then exit 1; fi; done'
    echo "sh ../hidden.sh $*"
}

@test "strict: git clones, commits and pushes, with examples and test keys in the repository" {
    git_project
    use_starter strict
    warns git "may not reach git.corp.test. Run sandcheck fix --profile git --write."
    fails 'git fetch'
    says 403
    fix_for --profile git
    warns_of_nothing --profile git --strict
    works 'git add . && git commit -m second && git push origin main' 'echo more >>new.txt; git stash && git stash pop' \
        'git clone https://git.corp.test/app.git copy && git -C copy pull' "$(hidden .env)"
    [ "$(scratch_git -C "$HOSTS/git.corp.test/app.git" show main:new.txt main:.env.example)" = $'real content\nPORT=1' ]
}

@test "node: npm installs, reinstalls and tests, git commits, and the secrets stay hidden" {
    npm_project
    put .npmrc //npm.corp.test/:_authToken=secret
    put project/.env
    put project/packages/api/.env.local
    put project/.git/info/exclude $'.env\n.env.local'
    use_starter node
    fix_for --profile npm
    warns npm "If you trust this project's choice, add npm.corp.test"
    allow_host npm.corp.test
    works 'npm install' 'npm ci && npm test' 'git add . && git commit -m lock' \
        "$(hidden .env packages/api/.env.local ../.npmrc)"
    says "hello from npm"
    warns_of_nothing --profile npm --strict
}

@test "python: pip installs into a virtual environment, which can be deleted again" {
    pip_project
    use_starter strict
    warns_of_nothing
    use_starter python
    fix_for --profile pip
    works 'python3 -m venv .venv' '.venv/bin/pip install -r requirements.txt && .venv/bin/python -m greet' 'rm -r .venv'
    says "hello from pip"
    warns_of_nothing --profile pip --strict
}

@test "rust: Cargo fails where a plain check says so, and builds with the starter" {
    cargo_project
    use_starter strict
    warns cargo "may not write ~/.cargo/registry. Run sandcheck fix --profile cargo --write."
    fails 'cargo build'
    says "Read-only file system"
    use_starter rust
    fix_for --profile cargo
    works 'cargo run'
    says "hello from cargo"
    warns_of_nothing --profile cargo --strict
}

@test "go: Go fails where a plain check says so, and builds with the starter" {
    go_project
    use_starter strict
    warns go "may not write ~/.cache/go-build. Run sandcheck fix --profile go --write."
    fails 'go build'
    says "read-only file system"
    use_starter go
    fix_for --profile go
    works 'go mod tidy && go build && ./app'
    says "hello from go"
    warns_of_nothing --profile go --strict
}

@test "jvm: Maven compiles with the starter and the script" {
    maven_project
    use_starter jvm
    fix_for --profile maven --profile gradle
    warns maven "does not use the sandbox's proxy"
    fails 'mvn -B -q compile'
    says maven.corp.test
    as_tester sh "$ROOT/suites/jvm/recipe.txt"
    works './with-proxy mvn -B -q -U compile'
    [ -f "$PROJECT/target/classes/App.class" ]
    [ -f "$TEST_HOME/.m2/repository/test/corp/greet/1.0/greet-1.0.jar" ]
    warns_of_nothing --profile maven --strict
}

@test "jvm: Gradle builds with the starter and the script" {
    gradle_project
    use_starter jvm
    fix_for --profile maven --profile gradle
    as_tester sh "$ROOT/suites/jvm/recipe.txt"
    warns gradle "may not reach maven.corp.test"
    allow_host maven.corp.test
    works './with-proxy gradle build'
    [ -f "$PROJECT/build/libs/app.jar" ]
    grep -q 'greet-1.0.jar$' "$SCRATCH/requests"
    warns_of_nothing --profile gradle --strict
}

@test "a profile's host only warns, and its password is shown nowhere" {
    put .npmrc registry=https://tester:hunter2@npm.corp.test/
    mkdir -p "$TEST_HOME/.npm/_cacache"
    use_starter node
    check 0 --profile npm
    holds 'any(.problems[]; .text == "npm" and (.message | contains("npm.corp.test"))) and (tostring | test("hunter2") | not)'
}

@test "a warning that its check does not bear out is dropped" {
    put project/package.json '{}'
    user_settings "$ENABLED"
    warns npm "may not write ~/.npm/_cacache"
    check 1 --backend none
    holds 'all(.problems[]; .text != "npm")'
}

@test "a plain check does not open the home's tool configuration" {
    need strace
    put project/package.json '{}'
    put project/package-lock.json '{}'
    put project/pom.xml
    put project/requirements.txt
    put .m2/settings.xml
    put .config/pip/pip.conf
    put project/.npmrc
    put .npmrc
    user_settings "$ENABLED"
    # Without -f: the lab's processes open canaries of the same names.
    LAUNCHER=(strace -qq -e trace=openat -o "$SCRATCH/calls")
    warns npm "may not write ~/.npm/_cacache"
    grep -q 'project/requirements.txt"' "$SCRATCH/calls"
    run ! grep -E 'npmrc|settings.xml|pip.conf' "$SCRATCH/calls"
}
