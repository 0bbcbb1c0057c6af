#!/usr/bin/env bats
# The starter settings pass the check that docs/init.md gives. full/toolchains.bats runs the real tools.

load helpers

setup() { use_scratch_machine; }

# starts NAME [OPTION]...: all that fix asks for is folders, and docs/init.md names them.
starts() {
    local options=(--settings "user=$ROOT/suites/starters/$1.json" "${@:2}") step
    run --separate-stderr sandcheck fix --format json "${options[@]}"
    holds '.files == [] and .after.verdict == "conforms" and (.steps | length == 1)'
    step=$(jq -r '.steps[0]' <<<"$output")
    grep -qF "\`$step\`" "$ROOT/docs/init.md"
    HOME=$TEST_HOME sh -c "$step"
    check 0 "${options[@]}" --home full --strict
    holds '.problems == [] and any(.checks[]; .origin == "profile") and all(.notes[]; contains("did not occur") | not)'
}

@test "strict conforms with no step, in any scope and on any home, and exposes nothing" {
    as_ordinary_user
    check 0 --settings "$ROOT/suites/starters/strict.json"
    holds '.problems == [] and .exposures == []'
    check 0 --settings "user=$ROOT/suites/starters/strict.json" --home full --strict --profile git
}

@test "jvm conforms with Gradle's and Maven's profiles, which accept the two files that builds read" {
    need_linux
    starts jvm --profile gradle --profile maven
    holds '[.exposures[] | select(.accepted) | .target] | sort == ["~/.gradle/gradle.properties", "~/.m2/settings.xml"]'
}

@test "node conforms with npm's profile" {
    need_linux
    starts node --profile npm
}

@test "python conforms with pip's profile" {
    need_linux
    starts python --profile pip
}

@test "rust conforms with Cargo's profile" {
    need_linux
    starts rust --profile cargo
}

@test "go conforms with Go's profile" {
    need_linux
    starts go --profile go
}
