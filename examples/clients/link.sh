#!/bin/sh
# Links one sentence with curl, which waits and tries again if the server is busy.
curl --fail-with-body --silent --show-error --retry 5 "${LINKFLEET_URL:-http://localhost:8080}/v1/link" \
	--header "Authorization: Bearer ${LINKFLEET_TOKEN:-}" \
	--json '{"documents":[{"text":"Marie Curie was born in Warsaw."}]}'
