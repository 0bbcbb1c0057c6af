#!/usr/bin/env bats
# `sandcheck why --log`, on what real tools print in the real sandbox. harness/tests/test-messages.c has more words.
# shellcheck disable=SC2016,SC2088 # for the command's shell, and as reports spell a path

load helpers
load why
load toolchains/projects

setup() {
    need_linux
    use_mock_network
    sandbox_settings '"excludedCommands": ["ls *"]' '"permissions": {"allow": ["Bash"], "deny": ["Read(./.env)"]}'
}

# reads EXIT TEXT [OPTION]... -- COMMAND
reads() { exits why "$1" --log - "${@:3}" <<<"$2"; }

@test "it names the kind and the target in the words of real tools" {
    need_installed python3
    put project/.env
    put .ssh/id_rsa
    mkdir "$TEST_HOME/.cache"
    commit_all "$PROJECT" 2>/dev/null
    local rows=(
        'denied-write ~/.cache/tool|mkdir -p ~/.cache/tool'
        'denied-write ~/out.txt|sh -c "echo >~/out.txt"'
        "denied-write ~/a.db|python3 -c \"open('$TEST_HOME/a.db', 'w')\""
        'denied-read ./.env|sh -c ". ./.env"'
        'denied-read ~/.ssh/id_rsa|sh -c "cat ~/.ssh/id_rsa"'
        'denied-by-protection ./.git/config|git config user.name Other'
        'denied-by-protection ./.git/worktrees/wt|git worktree add -q wt'
        'denied-write ~/.tool|node -e "fs.mkdirSync(os.homedir() + \"/.tool\", {recursive: true})"'
        'denied-by-placeholder ./.bash_profile|git add --ignore-errors .bash_profile'
        'denied-host other.test:443|curl -sS https://other.test/'
        'denied-direct other.test|curl -sS --noproxy other.test http://other.test/'
        'denied-localhost 127.0.0.1:5432|curl -sS http://127.0.0.1:5432/'
        'denied-socket a Unix socket|python3 -c "import socket; socket.socket(socket.AF_UNIX)"'
    ) row printed
    printed=$(in_claude "${rows[@]#*|}" || true)
    for row in "${rows[@]}"; do
        reads 1 "$(LINE="FAILED ${row#*|}" awk '/^(ok|FAILED) / { on = $0 == ENVIRON["LINE"]; next } on' <<<"$printed")" -- "${row#*|}"
        holds --arg wanted "${row%%|*}" '.runs == 0 and any(.denials[]; "\(.kind) \(.target)" == $wanted and .needed and (.proved | not))' ||
            { jq -c '.denials[]' <<<"$output" && false; }
    done
}

@test "what the settings allow, or what is really missing, is not the sandbox" {
    reads 3 "touch: cannot touch 'out/x': Read-only file system" -- touch out/x
    reads 3 "cat: $TEST_HOME/.ssh/id_rsa: No such file or directory" -- sh run.sh
    reads 3 "mkdir: $TEST_HOME/.cache/x: Permission denied" --platform macos -- make
    reads 1 "mkdir: $TEST_HOME/.cache/x: Operation not permitted" --platform macos -- make
    reads 3 "ls: cannot open directory '$TEST_HOME/x': Read-only file system" -- ls "$TEST_HOME/x"
    holds '.reason | contains("outside the sandbox")'
}

@test "it says why a call to an excluded program stayed inside" {
    reads 1 "sh: 1: cannot create $TEST_HOME/list: Read-only file system" -- 'ls >~/list'
    holds '.denials[0] | .kind == "denied-exclusion" and (.cause | contains("redirection"))'
    exits explain 0 'bash:cd src && ls'
    holds '.confined and (.exclusion | contains("it uses cd"))'
}

@test "a denial is found behind any amount of other output" {
    {
        seq -f "cat: missing-%.0f: No such file or directory" 20000
        printf '\033[31mtouch: cannot touch %s: Read-only file system\033[0m\r\n' "$TEST_HOME/x"
        seq -f "cat: other-%.0f: No such file or directory" 20000
        head -c 3000000 /dev/zero
    } >"$SCRATCH/log"
    exits why 1 --log "$SCRATCH/log" -- make
    needs '~/x'
}

@test "it runs and writes nothing, and wrong usage gets exit 2" {
    reads 3 '' -- touch made
    [ ! -e "$PROJECT/made" ]
    local options
    for options in '--log missing -- true' '--log - --write -- true' '--platform macos -- true' '--last -- true'; do
        read -ra words <<<"$options"
        run sandcheck why "${words[@]}" </dev/null
        [ "$status" = 2 ]
    done
}

@test "inside the sandbox explain and --log work, and the others say where they are" {
    works "$SANDCHECK explain write:~/x"
    says "deny  write:~/x"
    fails "touch ~/x 2>&1 | $SANDCHECK why --log - -- make" "$SANDCHECK check" "$SANDCHECK why -- true" "$SANDCHECK history"
    says "create ~/x"
    [ "$(grep -c 'inside a sandbox.*`!sandcheck ' <<<"$output")" = 3 ]
}

@test "inside the sandbox the project is where Claude Code started, and hidden settings give no answer" {
    put project/.env
    mkdir "$PROJECT/sub"
    works 'cd sub' "$SANDCHECK explain read:../.env" "$SANDCHECK explain write:../README"
    says "deny  read:./.env"
    says "allow  write:./README"
    sandbox_settings '"filesystem": {"denyRead": ["~/"], "allowRead": ["~/project"]}' '"permissions": {"allow": ["Bash"]}'
    fails "$SANDCHECK explain write:/opt/x"
    says "cannot be seen from here"
}

@test "a file is told from a folder, and its name is taken from where the program stands" {
    put work/old
    local words
    for words in "Error: EROFS: read-only file system, open '$TEST_HOME/work/j'" \
        "java.io.FileNotFoundException: $TEST_HOME/work/j (Read-only file system)" \
        "Error: unable to open database \"$TEST_HOME/work/j\": unable to open database file"; do
        reads 1 "$words" -- make
        holds '.denials[0] | .op == "create" and .target == "~/work/j"'
    done
    reads 1 'tar: README: Cannot open: Read-only file system' -- tar xf x.tar -C "$TEST_HOME/work"
    holds '.denials[0] | .op == "create" and .target == "~/work/README"'
    reads 3 'Author identity unknown' -- git commit
    put .gitconfig
    sandbox_settings '"filesystem": {"denyRead": ["~/"], "allowRead": ["~/project"]}'
    reads 1 'Author identity unknown' -- git commit
    holds '.denials[0].target == "~/.gitconfig"'
}

@test "a refused connection is the sandbox's doing, unless the command may have started that server" {
    local command
    for command in 'sleep 1 & psql' 'npm run dev & psql' 'psql -U postgres -p 5432 & wait'; do
        reads 1 'Error: connect ECONNREFUSED 127.0.0.1:5432' -- "$command"
    done
    for command in 'postgres -D data & psql' './serve --port 5432 | cat & psql' 'pg_ctl -D data start; psql'; do
        reads 3 'Error: connect ECONNREFUSED 127.0.0.1:5432' -- "$command"
    done
    reads 3 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- 'npm run dev & node get.js'
    reads 3 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- sh -c 'npm run dev & node get.js'
    reads 3 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- '(npm run dev &) ; node get.js'
    reads 3 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- 'npm run dev & wait_for "$(cat port)"'
    reads 1 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- 'tail -f log & node get.js'
    reads 1 'Error: connect ECONNREFUSED 127.0.0.1:3000' -- 'curl localhost:3000/a & curl localhost:3000/b & wait'
}
