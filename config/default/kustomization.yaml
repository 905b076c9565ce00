apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: linkfleet-system
resources:
  - ../crd
  - ../rbac
  - ../manager
images:
  - name: linkfleet
    newName: localhost/linkfleet
    newTag: dev
# Workers run the operator's image.
replacements:
  - source: {kind: Deployment, fieldPath: "spec.template.spec.containers.[name=operator].image"}
    targets:
      - select: {kind: Deployment}
        fieldPaths: ["spec.template.spec.containers.[name=operator].args.0"]
        options: {delimiter: "=", index: 1}
