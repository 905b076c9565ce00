# The API, as real clients and a real browser use it.

CLIENTS := .toolchain/clients

.PHONY: test-clients
test-clients: bin/linkfleet $(CLIENTS)/installed ## Test the API with Python clients, schemathesis and Chromium: [RUN=expression]
	@command -v chromium >/dev/null || { apt-get update && apt-get install --yes --no-install-recommends chromium; } || \
		{ echo 'The playground test needs chromium on PATH; install it, and run this again.' >&2; exit 1; }
	$(CLIENTS)/bin/python -B -m pytest -p no:cacheprovider -k '$(RUN)' test/clients

$(CLIENTS)/installed: test/clients/requirements.txt
	$(or $(PYTHON),python3) -m venv --clear $(CLIENTS)
	$(CLIENTS)/bin/python -m pip install --quiet --no-compile --requirement $<
	touch $@
