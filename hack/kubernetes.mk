# The operator's generated files, the image and the end-to-end suite.

IMAGE ?= localhost/linkfleet:dev

# controller-gen has a module of its own, to keep its dependencies out of go.mod.
CONTROLLER_GEN = go -C hack/tools tool -n controller-gen

.PHONY: generate-kubernetes
generate-kubernetes: toolchain ## Regenerate deep copies, CRDs, RBAC and the field reference
	$$($(CONTROLLER_GEN)) object crd rbac:roleName=linkfleet-operator paths='{./api/v1,./controllers}' \
		output:crd:dir=config/crd/bases output:rbac:dir=config/rbac
	rm -rf charts/linkfleet/templates/generated
	install -D -m 644 -t charts/linkfleet/templates/generated config/crd/bases/*.yaml config/rbac/{role,user_roles}.yaml
	for page in docs/resources/*.md; do go run ./hack/fields config/crd/bases/linkfleet.dev_$$(basename $$page .md)*.yaml $$page; done

.PHONY: image
image: build ## Write the OCI image to dist/linkfleet.tar, with no Docker daemon: [IMAGE=name:tag]
	go run ./hack/image -name '$(IMAGE)' -out dist/linkfleet.tar bin/linkfleet bin/linkfleet-operator bin/linkfleet-agent

.PHONY: e2e
E2E_TEST = go test -v -vet=off -count=1 -timeout 90m -run '$(value RUN)' ./test/e2e
ifdef E2E_KUBECONFIG
e2e: bin/linkfleet bin/kubectl-linkfleet
	$(E2E_TEST)
else
# The local cluster's network has no way out, so the test is compiled before it is entered.
e2e: image ## Run the end-to-end suite on a local cluster, or on E2E_KUBECONFIG's: [RUN=regexp]
	@hack/toolchain.sh e2e test/e2e/environment.yml
	go build -o dist/simulated/linkfleet ./test/e2e/cpuworker
	go run ./hack/image -name localhost/linkfleet:simulated -out dist/simulated.tar dist/simulated/linkfleet
	go test -vet=off -c -o /dev/null ./test/e2e
	E2E_IMAGE='$(IMAGE)' test/e2e/with-local-cluster.sh $(E2E_TEST)
endif
