---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
  name: gpunodes.linkfleet.dev
spec:
  group: linkfleet.dev
  names:
    kind: GPUNode
    listKind: GPUNodeList
    plural: gpunodes
    singular: gpunode
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.cards[0].product
      name: Product
      type: string
    - jsonPath: .status.summary
      name: Summary
      type: string
    - jsonPath: .status.reportedAt
      name: Reported
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: GPUNode is what the agent on the Node of the same name sees through
          NVML.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: status is the agent's report.
            properties:
              cards:
                description: cards are in NVML's order.
                items:
                  description: Card is one GPU.
                  properties:
                    freeBytes:
                      description: freeBytes is the memory that no process holds.
                      format: int64
                      type: integer
                    health:
                      description: health follows its Xid events and ECC errors.
                      enum:
                      - Healthy
                      - Unhealthy
                      - Unknown
                      type: string
                    memoryBytes:
                      description: memoryBytes is all its memory.
                      format: int64
                      type: integer
                    mig:
                      description: mig is set if the card is handed out only in slices.
                      type: boolean
                    pod:
                      description: pod is the namespace/name that the kubelet has
                        given it to.
                      type: string
                    product:
                      description: product is NVML's name for it.
                      type: string
                    reason:
                      description: reason says why it is not Healthy.
                      type: string
                    slices:
                      description: slices are its MIG devices.
                      items:
                        description: Slice is a MIG device.
                        properties:
                          freeBytes:
                            description: freeBytes is the memory that no process holds.
                            format: int64
                            type: integer
                          memoryBytes:
                            description: memoryBytes is all its memory.
                            format: int64
                            type: integer
                          pod:
                            description: pod is the namespace/name that the kubelet
                              has given it to.
                            type: string
                          profile:
                            description: profile is such as 3g.20gb.
                            type: string
                          uuid:
                            description: uuid is NVML's.
                            type: string
                        required:
                        - profile
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    utilization:
                      description: utilization is the percentage of time in which
                        any kernel ran. MIG has none.
                      format: int32
                      type: integer
                    uuid:
                      description: uuid is NVML's.
                      type: string
                  required:
                  - health
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              reportedAt:
                description: reportedAt is when the cards were read.
                format: date-time
                type: string
              summary:
                description: summary counts the cards by health, or says why there
                  are none.
                maxLength: 512
                type: string
            required:
            - reportedAt
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
