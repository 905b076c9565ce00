---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
  name: entityindexes.linkfleet.dev
spec:
  group: linkfleet.dev
  names:
    categories:
    - linkfleet
    kind: EntityIndex
    listKind: EntityIndexList
    plural: entityindexes
    shortNames:
    - eidx
    singular: entityindex
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.currentRevision
      name: Revision
      type: string
    - jsonPath: .status.entities
      name: Entities
      type: integer
    - jsonPath: .status.shards
      name: Shards
      type: integer
    - description: Ready replicas of the least-replicated shard
      jsonPath: .status.readyReplicas
      name: Replicas
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: EntityIndex builds an index of a knowledge base and serves its
          shards.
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
          spec:
            description: spec says what to index and how to serve it.
            properties:
              allowDowntime:
                description: |-
                  allowDowntime lets an upgrade stop the only replica of the shards, or of
                  a Linker's encoders, if there are no GPUs for a second.
                type: boolean
              autoscaling:
                description: |-
                  autoscaling sets that number by the load of the busiest shard. It reaches
                  zero only while every Linker of the index has.
                properties:
                  maxReplicas:
                    description: maxReplicas bounds the cost.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  minReplicas:
                    default: 1
                    description: minReplicas may be 0 for encoders and shards, which
                      then stop when no request comes.
                    format: int32
                    minimum: 0
                    type: integer
                  scaleDownSeconds:
                    default: 180
                    description: scaleDownSeconds is how long the load must stay lower
                      before pods are removed.
                    format: int32
                    maximum: 86400
                    minimum: 10
                    type: integer
                  targetGPUUtilization:
                    default: 70
                    description: |-
                      targetGPUUtilization is the percentage of its time that a pod should be
                      busy. On a CPU or a MIG slice, the pod's own meter stands in for the GPU's.
                    format: int32
                    maximum: 95
                    minimum: 10
                    type: integer
                required:
                - maxReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas must not exceed maxReplicas
                  rule: self.minReplicas <= self.maxReplicas
              build:
                default: {}
                description: build sizes the Jobs that make the index.
                properties:
                  onCPU:
                    description: onCPU encodes the entities on CPUs even if the shards
                      have GPUs, so that a build needs no spare card.
                    type: boolean
                  parallelism:
                    default: 4
                    description: parallelism is the most shards to encode at once.
                    format: int32
                    maximum: 256
                    minimum: 1
                    type: integer
                  resources:
                    description: |-
                      resources override the requests and limits of each build pod. The default request is one CPU and 2Gi,
                      or more for a pod that encodes a large shard.
                    properties:
                      limits:
                        description: limits caps each pod. A CPU limit also sets its
                          number of threads.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is in cores.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is in bytes. It holds the
                              files that a pod downloads.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is in bytes.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                        type: object
                      requests:
                        description: requests is what the scheduler reserves for each
                          pod.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is in cores.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is in bytes. It holds the
                              files that a pod downloads.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is in bytes.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be an amount such as 2, 500m or 4Gi
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                        type: object
                    type: object
                type: object
              gpu:
                description: gpu puts each shard on a GPU. Without it they run on
                  CPUs.
                properties:
                  allocation:
                    description: 'allocation is how the cluster hands out GPUs: by
                      NVIDIA''s DevicePlugin, the default, or its DRA driver.'
                    enum:
                    - DevicePlugin
                    - DRA
                    type: string
                  mig:
                    description: mig asks for a slice of this profile, such as 3g.20gb,
                      instead of a whole card.
                    maxLength: 16
                    pattern: ^[1-7]g\.[0-9]+gb$
                    type: string
                  product:
                    description: product is words that the card's name must hold,
                      such as A100 or "A100 80GB". Empty means any.
                    maxLength: 64
                    pattern: ^[-A-Za-z0-9 ]*$
                    type: string
                  withEncoder:
                    description: |-
                      withEncoder also runs an encoder on each shard's device. A Linker with no
                      gpu of its own then uses those, and has none. It is meant for a single Linker.
                    type: boolean
                type: object
              model:
                description: |-
                  model is a preset, small or base, or the location of a model folder.
                  The default is small.
                maxLength: 1024
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be small, base, or a model folder at an s3://, gs://,
                    azblob:// or pvc:// location
                  rule: self.matches('^(small|base|(s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    && !self.matches('/[.][.]([/?]|$)')
              replicas:
                description: replicas is the number of pods for each shard. The default
                  is 1.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              resources:
                description: |-
                  resources override the requests and limits of each shard pod. The default request is a quarter of a CPU
                  and the memory that the index's manifest states.
                properties:
                  limits:
                    description: limits caps each pod. A CPU limit also sets its number
                      of threads.
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cpu is in cores.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                      ephemeral-storage:
                        anyOf:
                        - type: integer
                        - type: string
                        description: ephemeral-storage is in bytes. It holds the files
                          that a pod downloads.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memory is in bytes.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                    type: object
                  requests:
                    description: requests is what the scheduler reserves for each
                      pod.
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cpu is in cores.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                      ephemeral-storage:
                        anyOf:
                        - type: integer
                        - type: string
                        description: ephemeral-storage is in bytes. It holds the files
                          that a pod downloads.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memory is in bytes.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be an amount such as 2, 500m or 4Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$'')'
                    type: object
                type: object
              revisionHistoryLimit:
                default: 2
                description: |-
                  revisionHistoryLimit is how many unused revisions are kept to roll back
                  to. The files of older ones are deleted, if the operator wrote them.
                format: int32
                maximum: 20
                minimum: 0
                type: integer
              secretRef:
                description: |-
                  secretRef names a Secret whose keys become the environment of every pod
                  that reads or writes this index, such as AWS_ACCESS_KEY_ID.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              shards:
                description: |-
                  shards is the number of parts to cut the index into. By default it is
                  derived from the size of the knowledge base and of the GPUs.
                format: int32
                maximum: 256
                minimum: 1
                type: integer
              source:
                description: source is where the entities come from.
                properties:
                  columns:
                    description: columns name the fields of columns, or JSON fields,
                      that have other headings.
                    items:
                      description: Column says which field of an entity a column holds.
                      properties:
                        field:
                          description: |-
                            field is id, label, aliases, description, lang, popularity, types, url,
                            sitelinks or ignore. A name may have a language, as in label_de.
                          maxLength: 32
                          pattern: ^[a-z]+(_[-a-zA-Z0-9]+)?$
                          type: string
                        heading:
                          description: heading is the column's own.
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - field
                      - heading
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  index:
                    description: |-
                      index is a folder made by `linkfleet index build`. It must not change
                      while it is served.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                        or pvc://claim/path; credentials belong in secretRef
                      rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    - message: must not contain a '..' segment
                      rule: '!self.matches(''/[.][.]([/?]|$)'')'
                  kb:
                    description: 'kb is a knowledge base: a file, or a folder of files.'
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                        or pvc://claim/path; credentials belong in secretRef
                      rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    - message: must not contain a '..' segment
                      rule: '!self.matches(''/[.][.]([/?]|$)'')'
                  links:
                    description: |-
                      links are linked documents or Wikipedia dumps, whose link texts become
                      names and priors.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                        or pvc://claim/path; credentials belong in secretRef
                      rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    - message: must not contain a '..' segment
                      rule: '!self.matches(''/[.][.]([/?]|$)'')'
                  morphology:
                    description: morphology is a table of prefixes and suffixes, added
                      to those built in.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                        or pvc://claim/path; credentials belong in secretRef
                      rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    - message: must not contain a '..' segment
                      rule: '!self.matches(''/[.][.]([/?]|$)'')'
                  queryLog:
                    description: queryLog is a table of query, entity and count.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                        or pvc://claim/path; credentials belong in secretRef
                      rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                    - message: must not contain a '..' segment
                      rule: '!self.matches(''/[.][.]([/?]|$)'')'
                  sheet:
                    description: sheet is the one sheet of workbooks to read. The
                      default is every visible one.
                    maxLength: 128
                    type: string
                  version:
                    description: |-
                      version is any text. Stores are not watched, so change it to have the
                      same location read again.
                    maxLength: 128
                    type: string
                  wikidata:
                    description: wikidata chooses what is taken from a Wikidata dump.
                    properties:
                      classes:
                        description: classes keep only their instances, such as Q5,
                          and those of their subclasses.
                        items:
                          pattern: ^Q[0-9]{1,12}$
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: set
                      excludeClasses:
                        description: excludeClasses leave their instances out.
                        items:
                          pattern: ^Q[0-9]{1,12}$
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: set
                      languages:
                        description: languages are those whose names are kept. Empty
                          means all.
                        items:
                          maxLength: 20
                          pattern: ^[a-z]+(-[a-z0-9]+)*$
                          type: string
                        maxItems: 512
                        type: array
                        x-kubernetes-list-type: set
                      minSitelinks:
                        description: minSitelinks is the fewest Wikipedias that must
                          have an article on an item.
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of kb and index
                  rule: has(self.kb) != has(self.index)
                - message: columns, sheet, wikidata, links, queryLog and morphology
                    are read with kb; for an index built already, pass them to linkfleet
                    index build
                  rule: has(self.kb) || !(has(self.columns) || has(self.sheet) ||
                    has(self.wikidata) || has(self.links) || has(self.queryLog) ||
                    has(self.morphology))
              storage:
                description: storage is the folder that gets one subfolder for each
                  revision.
                maxLength: 1024
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                    or pvc://claim/path; credentials belong in secretRef
                  rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                - message: must not contain a '..' segment
                  rule: '!self.matches(''/[.][.]([/?]|$)'')'
            required:
            - source
            type: object
            x-kubernetes-validations:
            - message: source.kb needs storage, the place to write the index to
              rule: '!has(self.source.kb) || has(self.storage)'
            - message: 'source.index is served where it is, with its own model and
                shards: remove model, shards and storage'
              rule: '!has(self.source.index) || !(has(self.model) || has(self.shards)
                || has(self.storage))'
            - message: replicas and autoscaling exclude each other; remove one
              rule: '!(has(self.replicas) && has(self.autoscaling))'
          status:
            default:
              observedGeneration: -1
            description: status lists the revisions and their state.
            properties:
              conditions:
                description: conditions are Ready, Available and, when it holds, Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentRevision:
                description: currentRevision is the revision that Linkers serve or
                  move to.
                maxLength: 32
                type: string
              desiredReplicas:
                description: desiredReplicas is the autoscaler's choice of pods for
                  each shard.
                format: int32
                type: integer
              entities:
                description: entities is the number of entities in the current revision.
                format: int64
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              readyReplicas:
                description: |-
                  readyReplicas counts the ready pods of the current revision's
                  least-replicated shard.
                format: int32
                type: integer
              revisions:
                description: |-
                  revisions are the one that the spec asks for, the current one, any
                  that a Linker pins, and those kept to roll back to, oldest first.
                items:
                  description: IndexRevision is one immutable index.
                  properties:
                    base:
                      description: base is the location of the revision whose vectors
                        its build reuses.
                      maxLength: 1100
                      type: string
                    buildMemoryBytes:
                      description: buildMemoryBytes is the memory that encoding a
                        shard needs. It is set only during the build.
                      format: int64
                      type: integer
                    cardBytes:
                      description: cardBytes is the GPU memory that its shards were
                        cut to fit.
                      format: int64
                      type: integer
                    deleting:
                      description: deleting is set once its files are to go. It cannot
                        be pinned any more.
                      type: boolean
                    digest:
                      description: digest identifies the index's content.
                      maxLength: 128
                      type: string
                    encoderGPUBytes:
                      description: encoderGPUBytes is the GPU memory that an encoder
                        needs.
                      format: int64
                      type: integer
                    encoderMemoryBytes:
                      description: encoderMemoryBytes is the memory that an encoder
                        needs.
                      format: int64
                      type: integer
                    entities:
                      description: entities is the number of entities.
                      format: int64
                      type: integer
                    failure:
                      description: failure says why its shards could not start. They
                        are tried again when the spec changes.
                      maxLength: 1024
                      type: string
                    inputs:
                      description: inputs is what the revision is made from.
                      properties:
                        gpu:
                          description: gpu puts each shard on a GPU. Without it they
                            run on CPUs.
                          properties:
                            allocation:
                              description: 'allocation is how the cluster hands out
                                GPUs: by NVIDIA''s DevicePlugin, the default, or its
                                DRA driver.'
                              enum:
                              - DevicePlugin
                              - DRA
                              type: string
                            mig:
                              description: mig asks for a slice of this profile, such
                                as 3g.20gb, instead of a whole card.
                              maxLength: 16
                              pattern: ^[1-7]g\.[0-9]+gb$
                              type: string
                            product:
                              description: product is words that the card's name must
                                hold, such as A100 or "A100 80GB". Empty means any.
                              maxLength: 64
                              pattern: ^[-A-Za-z0-9 ]*$
                              type: string
                            withEncoder:
                              description: |-
                                withEncoder also runs an encoder on each shard's device. A Linker with no
                                gpu of its own then uses those, and has none. It is meant for a single Linker.
                              type: boolean
                          type: object
                        model:
                          description: |-
                            model is a preset, small or base, or the location of a model folder.
                            The default is small.
                          maxLength: 1024
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: must be small, base, or a model folder at an
                              s3://, gs://, azblob:// or pvc:// location
                            rule: self.matches('^(small|base|(s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              && !self.matches('/[.][.]([/?]|$)')
                        shards:
                          description: |-
                            shards is the number of parts to cut the index into. By default it is
                            derived from the size of the knowledge base and of the GPUs.
                          format: int32
                          maximum: 256
                          minimum: 1
                          type: integer
                        source:
                          description: source is where the entities come from.
                          properties:
                            columns:
                              description: columns name the fields of columns, or
                                JSON fields, that have other headings.
                              items:
                                description: Column says which field of an entity
                                  a column holds.
                                properties:
                                  field:
                                    description: |-
                                      field is id, label, aliases, description, lang, popularity, types, url,
                                      sitelinks or ignore. A name may have a language, as in label_de.
                                    maxLength: 32
                                    pattern: ^[a-z]+(_[-a-zA-Z0-9]+)?$
                                    type: string
                                  heading:
                                    description: heading is the column's own.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                required:
                                - field
                                - heading
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            index:
                              description: |-
                                index is a folder made by `linkfleet index build`. It must not change
                                while it is served.
                              maxLength: 1024
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: must be s3://bucket/path, gs://bucket/path,
                                  azblob://container/path or pvc://claim/path; credentials
                                  belong in secretRef
                                rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              - message: must not contain a '..' segment
                                rule: '!self.matches(''/[.][.]([/?]|$)'')'
                            kb:
                              description: 'kb is a knowledge base: a file, or a folder
                                of files.'
                              maxLength: 1024
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: must be s3://bucket/path, gs://bucket/path,
                                  azblob://container/path or pvc://claim/path; credentials
                                  belong in secretRef
                                rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              - message: must not contain a '..' segment
                                rule: '!self.matches(''/[.][.]([/?]|$)'')'
                            links:
                              description: |-
                                links are linked documents or Wikipedia dumps, whose link texts become
                                names and priors.
                              maxLength: 1024
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: must be s3://bucket/path, gs://bucket/path,
                                  azblob://container/path or pvc://claim/path; credentials
                                  belong in secretRef
                                rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              - message: must not contain a '..' segment
                                rule: '!self.matches(''/[.][.]([/?]|$)'')'
                            morphology:
                              description: morphology is a table of prefixes and suffixes,
                                added to those built in.
                              maxLength: 1024
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: must be s3://bucket/path, gs://bucket/path,
                                  azblob://container/path or pvc://claim/path; credentials
                                  belong in secretRef
                                rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              - message: must not contain a '..' segment
                                rule: '!self.matches(''/[.][.]([/?]|$)'')'
                            queryLog:
                              description: queryLog is a table of query, entity and
                                count.
                              maxLength: 1024
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: must be s3://bucket/path, gs://bucket/path,
                                  azblob://container/path or pvc://claim/path; credentials
                                  belong in secretRef
                                rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                              - message: must not contain a '..' segment
                                rule: '!self.matches(''/[.][.]([/?]|$)'')'
                            sheet:
                              description: sheet is the one sheet of workbooks to
                                read. The default is every visible one.
                              maxLength: 128
                              type: string
                            version:
                              description: |-
                                version is any text. Stores are not watched, so change it to have the
                                same location read again.
                              maxLength: 128
                              type: string
                            wikidata:
                              description: wikidata chooses what is taken from a Wikidata
                                dump.
                              properties:
                                classes:
                                  description: classes keep only their instances,
                                    such as Q5, and those of their subclasses.
                                  items:
                                    pattern: ^Q[0-9]{1,12}$
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: set
                                excludeClasses:
                                  description: excludeClasses leave their instances
                                    out.
                                  items:
                                    pattern: ^Q[0-9]{1,12}$
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: set
                                languages:
                                  description: languages are those whose names are
                                    kept. Empty means all.
                                  items:
                                    maxLength: 20
                                    pattern: ^[a-z]+(-[a-z0-9]+)*$
                                    type: string
                                  maxItems: 512
                                  type: array
                                  x-kubernetes-list-type: set
                                minSitelinks:
                                  description: minSitelinks is the fewest Wikipedias
                                    that must have an article on an item.
                                  format: int32
                                  minimum: 0
                                  type: integer
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of kb and index
                            rule: has(self.kb) != has(self.index)
                          - message: columns, sheet, wikidata, links, queryLog and
                              morphology are read with kb; for an index built already,
                              pass them to linkfleet index build
                            rule: has(self.kb) || !(has(self.columns) || has(self.sheet)
                              || has(self.wikidata) || has(self.links) || has(self.queryLog)
                              || has(self.morphology))
                        storage:
                          description: storage is the folder that gets one subfolder
                            for each revision.
                          maxLength: 1024
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                              or pvc://claim/path; credentials belong in secretRef
                            rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                          - message: must not contain a '..' segment
                            rule: '!self.matches(''/[.][.]([/?]|$)'')'
                      required:
                      - source
                      type: object
                    location:
                      description: location is the index's folder.
                      maxLength: 1100
                      type: string
                    modelDigest:
                      description: modelDigest identifies its model.
                      maxLength: 128
                      type: string
                    name:
                      description: |-
                        name is the generation that asked for the revision, and a part that is
                        particular to the EntityIndex.
                      maxLength: 32
                      type: string
                    pins:
                      description: |-
                        pins are the Linkers' claims on the revision. Its shards stay for as
                        long as those do, and a Linker sends no traffic before it is listed.
                      items:
                        description: Pin is a Linker's claim on an index revision.
                        properties:
                          linker:
                            description: linker is the Linker's name.
                            maxLength: 36
                            type: string
                          trafficPercent:
                            description: trafficPercent is the share of its requests
                              that the revision should have pods for.
                            format: int32
                            type: integer
                        required:
                        - linker
                        type: object
                      maxItems: 4096
                      type: array
                      x-kubernetes-list-map-keys:
                      - linker
                      x-kubernetes-list-type: map
                    readyReplicas:
                      description: readyReplicas counts the ready pods of its least-replicated
                        shard.
                      format: int32
                      type: integer
                    replicas:
                      description: replicas is the number of pods that each of its
                        shards is allotted.
                      format: int32
                      type: integer
                    retiredAt:
                      description: retiredAt is when it went out of use. The history
                        keeps the latest.
                      format: date-time
                      type: string
                    routerMemoryBytes:
                      description: routerMemoryBytes is the memory that a router needs.
                      format: int64
                      type: integer
                    secretRef:
                      description: |-
                        secretRef holds the credentials for its store. It follows the spec until
                        the spec asks for another revision, which may be in another store.
                      properties:
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    shardGPUBytes:
                      description: shardGPUBytes is the GPU memory that the largest
                        shard needs.
                      format: int64
                      type: integer
                    shardMemoryBytes:
                      description: shardMemoryBytes is the memory that the largest
                        shard needs.
                      format: int64
                      type: integer
                    shards:
                      description: shards is the number of shards.
                      format: int32
                      type: integer
                  required:
                  - inputs
                  - location
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              shards:
                description: shards is the number of shards of the current revision.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name starts the names of Services, so it must begin with a
            letter and have at most 36 lower-case letters, digits and hyphens
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,34}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
