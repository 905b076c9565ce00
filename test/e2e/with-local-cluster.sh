#!/usr/bin/env bash
# Runs a command beside a new three-node cluster that has the image of
# `make image` and an S3 store, and removes them afterwards.
#
#   with-local-cluster.sh COMMAND...
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
readonly cluster=$root/test/e2e/local-cluster.sh control_ip=10.200.0.1
export PATH=$root/.toolchain/e2e/bin:$PATH

((EUID == 0)) || {
	echo "The local cluster needs root. Run this as root, or set E2E_KUBECONFIG to use another cluster." >&2
	exit 1
}
for program in containerd busybox iptables conntrack ip jq openssl curl; do
	command -v "$program" >/dev/null || {
		echo "$program is missing. On Debian: apt-get install containerd containernetworking-plugins iptables conntrack busybox-static iproute2 jq openssl curl" >&2
		exit 1
	}
done

work=$(mktemp -d)
store_pid=
clean_up() {
	[[ -z $store_pid ]] || kill -KILL "$store_pid" || true
	"$cluster" down "$work/cluster"
	rm -rf --one-file-system "$work"
}
trap clean_up EXIT

# This fills the model cache, from which the suite serves the pods a mirror of the hub.
"$root/bin/linkfleet" model export --out "$work/model" >/dev/null

"$cluster" up "$work/cluster" 3
"$cluster" import-image "$work/cluster" "$root/dist/linkfleet.tar"
"$cluster" import-image "$work/cluster" "$root/dist/simulated.tar"

AWS_SECRET_ACCESS_KEY=$(openssl rand -hex 16)
export AWS_ACCESS_KEY_ID=linkfleet AWS_SECRET_ACCESS_KEY AWS_REGION=us-east-1 AWS_ENDPOINT_URL=http://$control_ip:8333
export AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
mkdir "$work/store"
"$cluster" exec "$work/cluster" weed server -s3 -dir "$work/store" -ip "$control_ip" \
	-volume.max 40 -master.volumeSizeLimitMB 512 >"$work/store.log" 2>&1 &
store_pid=$!
disown
"$cluster" exec "$work/cluster" curl --fail --silent --show-error --output /dev/null --retry 60 --retry-delay 1 --retry-all-errors \
	--aws-sigv4 "aws:amz:$AWS_REGION:s3" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
	--header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --request PUT "$AWS_ENDPOINT_URL/linkfleet" 2>"$work/bucket.log" || {
	tail -n 20 "$work/store.log" "$work/bucket.log" >&2
	exit 1
}

E2E_KUBECONFIG=$work/cluster/pki/admin.conf E2E_LOCAL_CLUSTER=$work/cluster E2E_LOCAL_IP=$control_ip \
	"$cluster" exec "$work/cluster" "$@"
