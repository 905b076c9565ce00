apiVersion: v2
name: linkfleet
description: An operator that runs sharded fleets for multilingual entity linking
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.31.0-0"
keywords: [entity-linking, nlp, operator]
