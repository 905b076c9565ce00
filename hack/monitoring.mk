# The chart's alert rules and dashboard.

# conda-forge's Prometheus lacks promtool. Without one on PATH, Debian's package is unpacked, which needs no root.
PROMTOOL_DIR ?= .toolchain/promtool
PROMTOOL ?= $(or $(shell command -v promtool),$(PROMTOOL_DIR)/usr/bin/promtool)
PROMTOOL_APT = apt-get -qq -o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD" -o Debug::NoLocking=1

$(PROMTOOL_DIR)/usr/bin/promtool:
	@command -v apt-get >/dev/null || { echo 'Install promtool, which comes with Prometheus, or set PROMTOOL to its path.' >&2; exit 1; }
	mkdir -p $(PROMTOOL_DIR)/lists/partial
	cd $(PROMTOOL_DIR) && $(PROMTOOL_APT) update && { $(PROMTOOL_APT) download promtool 2>/dev/null || $(PROMTOOL_APT) download prometheus; }
	cd $(PROMTOOL_DIR) && dpkg-deb --extract ./*.deb . && rm -r lists ./*.deb

.PHONY: check-monitoring
check-monitoring: toolchain $(PROMTOOL) ## Check the alert rules and the dashboard with promtool, and against the real metrics
	PROMTOOL='$(abspath $(PROMTOOL))' go test -vet=off -count=1 ./test/monitoring
