# sandcheck. Works with GNU Make 3.81, which macOS ships.
BUILD ?= build
CFLAGS ?= -O2 -g
VERSION := 0.1.0
# V=1 shows the commands.
QUIET = $(if $(V),,@)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_DARWIN_C_SOURCE -DSANDCHECK_VERSION='"$(VERSION)"' \
	-Iharness -I. -I$(BUILD)
# Asked for when first used, so that `make setup all` finds what setup has just installed.
PACKAGES := jansson libevent libevent_openssl openssl
PACKAGE_CFLAGS = $(shell pkg-config --cflags $(PACKAGES))
PACKAGE_LIBS = $(shell pkg-config --libs $(PACKAGES)) -pthread $(if $(filter Darwin,$(shell uname -s)),-liconv)

LIBRARY_SOURCES := $(filter-out harness/tests/% harness/cli/main.c,$(wildcard harness/*/*.c harness/commands/*/*.c reports/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/objects/%.o)
PROBES := $(patsubst probes/%.c,$(BUILD)/%,$(wildcard probes/probe-*.c))
UNIT_TESTS := $(patsubst harness/tests/%.c,$(BUILD)/%,$(wildcard harness/tests/test-*.c))
TEST_TOOLS := $(BUILD)/property

.PHONY: all setup check-sandbox check-jvm test test-full unit-test cli-test lint bench clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/sandcheck $(PROBES) $(BUILD)/suites $(BUILD)/tools

setup:
	ci/setup.sh $(if $(filter test test-%,$(MAKECMDGOALS)),test,base) $(if $(filter lint,$(MAKECMDGOALS)),lint)

# With -j too, nothing is compiled before setup has installed what it needs.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

# Through the environment, so that no character of a path means anything to the shell.
export PROJECT SETTINGS BACKEND
RUN_OPTIONS = $${PROJECT:+--project "$$PROJECT"} $${SETTINGS:+--settings "$$SETTINGS"} \
	$${BACKEND:+--backend "$$BACKEND"} $(ARGS)

check-sandbox: all
	@$(BUILD)/sandcheck check $(RUN_OPTIONS)

check-jvm: all
	@$(BUILD)/sandcheck jvm $(RUN_OPTIONS)

# The slowest files start first, so that no core is idle at the end.
SLOW_TESTS := $(patsubst %,suites/tests/%.bats,suite fix init settings)
# Left out of test, so that it stays under five minutes on two cores.
LONGER_TESTS := $(patsubst %,suites/tests/%.bats,jvm modes remedies install faults redaction \
	differential doctor plain-predictions starters property own-path fix-write expectations \
	history plugin backends safety teams hardened placeholders unseen-policy)
QUICK_TESTS := $(SLOW_TESTS) $(filter-out $(SLOW_TESTS) $(LONGER_TESTS),$(wildcard suites/tests/*.bats))
TESTS ?= $(QUICK_TESTS)
RUN_TESTS = SANDCHECK="$(abspath $(BUILD))/sandcheck" ci/run-tests.sh $(BUILD)/logs/$@

# test-full holds Claude Code and srt to every scenario, and test to a sample of them. It also runs
# the longer files, and those of suites/tests/full/.
test-full: export SUITE_SAMPLE := 1
test-full: TESTS := $(TESTS) $(wildcard suites/tests/full/*.bats) $(LONGER_TESTS)
test test-full: all $(TEST_TOOLS) $(UNIT_TESTS)
	$(QUIET)$(RUN_TESTS) $(TESTS) $(UNIT_TESTS)

unit-test: $(UNIT_TESTS)
	$(QUIET)$(RUN_TESTS) $(UNIT_TESTS)

cli-test: all $(TEST_TOOLS)
	$(QUIET)$(RUN_TESTS) $(TESTS)

bench: all $(BUILD)/bench
	@$(BUILD)/bench $(ARGS)

lint: $(LIBRARY_OBJECTS)
	COMPILE_FLAGS='$(subst ',,$(LANGUAGE)) $(PACKAGE_CFLAGS)' WARNINGS='$(WARNINGS)' ci/lint.sh

$(BUILD)/objects/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(LANGUAGE) $(WARNINGS) $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libsandcheck.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(QUIET)$(AR) qcs $@ $^

$(BUILD)/sandcheck: $(BUILD)/objects/harness/cli/main.o $(BUILD)/libsandcheck.a
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -o $@

$(BUILD)/probe-%: $(BUILD)/objects/probes/probe-%.o $(BUILD)/objects/probes/batch.o
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/probe-net: $(BUILD)/objects/probes/sockets.o $(BUILD)/objects/probes/proxy.o

$(BUILD)/test-%: $(BUILD)/objects/harness/tests/test-%.o $(BUILD)/libsandcheck.a | $(BUILD)/suites
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) $(shell pkg-config --libs cmocka) -o $@

# The HTML report's style and script, and the shapes of secrets, as the bytes of C arrays.
$(BUILD)/objects/reports/html.o: $(BUILD)/embedded/page.css.inc $(BUILD)/embedded/page.js.inc
$(BUILD)/objects/harness/base/secret-text.o: $(BUILD)/embedded/redaction.json.inc
EMBED = mkdir -p $(@D) && od -An -v -tu1 $< | sed -E 's/0*([0-9]+)/\1,/g' >$@
$(BUILD)/embedded/%.inc: reports/%
	$(QUIET)$(EMBED)
$(BUILD)/embedded/%.inc: suites/%
	$(QUIET)$(EMBED)

$(BUILD)/property $(BUILD)/bench: $(BUILD)/%: $(BUILD)/objects/harness/tests/%.o $(BUILD)/libsandcheck.a
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS) -o $@

$(BUILD)/bench: $(patsubst %,$(BUILD)/objects/harness/tests/%.o,workload bare-run timing bench-work)

# The program finds its data and the pinned programs beside itself.
$(BUILD)/suites:
	@mkdir -p $(@D)
	@ln -sfn "$(CURDIR)/suites" $@

$(BUILD)/tools:
	@mkdir -p $(@D) .tools
	@ln -sfn "$(CURDIR)/.tools" $@

clean:
	rm -rf $(BUILD) dist

-include $(wildcard ci/*.mk)
-include $(wildcard $(BUILD)/objects/*/*.d $(BUILD)/objects/*/*/*.d $(BUILD)/objects/*/*/*/*.d)
