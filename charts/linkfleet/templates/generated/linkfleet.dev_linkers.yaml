---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
  name: linkers.linkfleet.dev
spec:
  group: linkfleet.dev
  names:
    categories:
    - linkfleet
    kind: Linker
    listKind: LinkerList
    plural: linkers
    singular: linker
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.indexRef.name
      name: Index
      type: string
    - description: The index revision that answers requests
      jsonPath: .status.revisions[?(@.role=="Serving")].indexRevision
      name: Serving
      type: string
    - description: The percentage of requests that a new revision gets
      jsonPath: .status.rollout.trafficPercent
      name: Canary
      type: integer
    - jsonPath: .status.readyReplicas
      name: Encoders
      type: integer
    - jsonPath: .status.readyRouters
      name: Routers
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.url
      name: URL
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Linker serves the linking API for an EntityIndex, at a Service
          of its own name.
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
            description: spec says what to link against, and with how many pods.
            properties:
              api:
                description: api says who may call the Linker, and how.
                properties:
                  allowedOrigins:
                    description: allowedOrigins are the web origins whose pages may
                      call the API, such as https://refine.example.
                    items:
                      maxLength: 270
                      pattern: ^https?://[-a-z0-9.]+(:[0-9]+)?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  openFaces:
                    description: openFaces need no token, for clients that cannot
                      send one. Whoever reaches the Service may use them.
                    items:
                      enum:
                      - spotlight
                      - nif
                      - reconcile
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                  serviceAccounts:
                    description: |-
                      serviceAccounts may call with a token of their own, whose audience is
                      status.audience. Each is namespace/name, or namespace/* for all of a namespace.
                    items:
                      maxLength: 317
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?/([*]|[a-z0-9]([-a-z0-9.]*[a-z0-9])?)$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  tlsSecretRef:
                    description: tlsSecretRef names a Secret of type kubernetes.io/tls.
                      HTTP and gRPC are then served over TLS alone.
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
                type: object
              autoscaling:
                description: autoscaling sets the number of encoders by their GPUs'
                  utilisation and their queued work.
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
              gpu:
                description: gpu puts each encoder on a GPU, where it computes in
                  half precision.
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
                type: object
              indexRef:
                description: indexRef names the EntityIndex to link against.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  revision:
                    description: revision holds the Linker on one of the index's revisions.
                      By default it follows the current one.
                    maxLength: 32
                    type: string
                required:
                - name
                type: object
              ranking:
                description: |-
                  ranking is learnt, the default, or votes: the number of sources that
                  proposed a candidate times its cosine with the mention.
                enum:
                - learnt
                - votes
                type: string
              replicas:
                description: |-
                  replicas is the number of encoders, and what the scale subresource
                  changes. The default is 1; a HorizontalPodAutoscaler needs it to be set.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
              resources:
                description: |-
                  resources override the requests and limits of each encoder pod. The default request is half a CPU and the
                  memory that the index's manifest states.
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
              rollout:
                default: {}
                description: rollout says how a new revision earns the traffic.
                properties:
                  attempt:
                    description: attempt is any text. Change it to try a rejected
                      revision again.
                    maxLength: 64
                    type: string
                  canary:
                    default: {}
                    description: canary moves the traffic in steps.
                    properties:
                      maxErrorPercent:
                        default: 1
                        description: maxErrorPercent is how many percentage points
                          more of its requests the new revision may fail than the
                          old.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      maxLatencyRatio:
                        default: 3
                        description: maxLatencyRatio is how many times the old revision's
                          90th percentile the new one's may be, plus 100 ms.
                        format: int32
                        maximum: 1000
                        minimum: 1
                        type: integer
                      stepSeconds:
                        default: 60
                        description: stepSeconds is how long each step is watched.
                        format: int32
                        maximum: 604800
                        minimum: 1
                        type: integer
                      steps:
                        default:
                        - 10
                        - 50
                        - 100
                        description: steps are the percentages of requests that the
                          new revision gets in turn. An empty list moves all at once.
                        items:
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        maxItems: 20
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: steps must be in rising order
                          rule: self.isSorted()
                    type: object
                  gate:
                    description: gate judges the new revision's links before it gets
                      any traffic.
                    properties:
                      documents:
                        description: |-
                          documents are golden documents: a file or folder of JSON Lines with every
                          name marked. Without them, only the knowledge base's own names are checked.
                        maxLength: 1024
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: must be s3://bucket/path, gs://bucket/path, azblob://container/path
                            or pvc://claim/path; credentials belong in secretRef
                          rule: self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')
                        - message: must not contain a '..' segment
                          rule: '!self.matches(''/[.][.]([/?]|$)'')'
                      maxF1Drop:
                        description: maxF1Drop is how far F1 may fall, on its scale
                          from "0" to "1". The default is "0.01".
                        maxLength: 12
                        type: string
                        x-kubernetes-validations:
                        - message: must be a decimal from 0 to 1, such as "0.4"
                          rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                      minOwnNames:
                        description: |-
                          minOwnNames is the share of a sample of its own names that the new
                          revision must link rightly. The default is "0.7", and "0" passes any index.
                        maxLength: 12
                        type: string
                        x-kubernetes-validations:
                        - message: must be a decimal from 0 to 1, such as "0.4"
                          rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                      secretRef:
                        description: secretRef holds the credentials for them, and
                          must open the index too. The default is the EntityIndex's.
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
                    type: object
                  paused:
                    description: |-
                      paused holds a rollout where it is. A new revision still starts and goes
                      through the gate, and a canary that fails is still rolled back.
                    type: boolean
                type: object
              router:
                default: {}
                description: router sizes the pods that take requests.
                properties:
                  autoscaling:
                    description: autoscaling sets that number by their use of the
                      CPUs that they request, or of one if they request less.
                    properties:
                      maxReplicas:
                        description: maxReplicas bounds the cost.
                        format: int32
                        maximum: 1000
                        minimum: 1
                        type: integer
                      minReplicas:
                        default: 1
                        description: minReplicas may be 0 for encoders and shards,
                          which then stop when no request comes.
                        format: int32
                        minimum: 0
                        type: integer
                      scaleDownSeconds:
                        default: 180
                        description: scaleDownSeconds is how long the load must stay
                          lower before pods are removed.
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
                  replicas:
                    description: replicas is the number of routers. The default is
                      1.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  resources:
                    description: |-
                      resources override the requests and limits of each router pod. The default request is a quarter of a CPU
                      and the memory that the index's manifest states.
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
                x-kubernetes-validations:
                - message: replicas and autoscaling exclude each other; remove one
                  rule: '!(has(self.replicas) && has(self.autoscaling))'
                - message: a router must stay to take the first request; set minReplicas
                    to 1 or more
                  rule: '!has(self.autoscaling) || self.autoscaling.minReplicas >
                    0'
              services:
                description: |-
                  services are sent the names that the local sources are unsure of.
                  There are none by default.
                items:
                  description: OutsideService is a search engine or gazetteer that
                    routers may ask about a name.
                  properties:
                    contact:
                      description: contact is an e-mail or web address, sent in the
                        User-Agent.
                      maxLength: 256
                      pattern: ^[ -~]+$
                      type: string
                    edition:
                      description: edition is the Wikipedia that a MediaWiki at a
                        fixed url mirrors. The default is en.
                      maxLength: 16
                      pattern: ^[a-z]+(-[a-z]+)*$
                      type: string
                    keyRef:
                      description: keyRef holds the API key of places, or a bearer
                        token for any other kind.
                      properties:
                        key:
                          description: key is the value's name in the Secret.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    kind:
                      description: kind is the API that the service speaks.
                      enum:
                      - searxng
                      - mediawiki
                      - wikidata
                      - nominatim
                      - places
                      type: string
                    requestsPerMinute:
                      description: requestsPerMinute is the limit for all the Linker's
                        routers together. The default is 60.
                      format: int32
                      minimum: 1
                      type: integer
                    timeout:
                      description: timeout bounds what the service adds to an answer.
                        The default is 2s.
                      maxLength: 8
                      pattern: ^[1-9][0-9]*(ms|s)$
                      type: string
                    url:
                      description: url is its endpoint. {lang} stands for the Wikipedia
                        edition of a document's language.
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: must be an http:// or https:// address with no password;
                          a key belongs in keyRef
                        rule: self.matches('^https?://[^/?#@[:space:]]+([/?][^[:space:]]*)?$')
                  required:
                  - kind
                  - url
                  type: object
                  x-kubernetes-validations:
                  - message: places needs keyRef, the Secret that holds its API key
                    rule: self.kind != 'places' || has(self.keyRef)
                  - message: 'the policies of Wikimedia and Nominatim ask who is calling:
                      set contact to an e-mail or web address'
                    rule: self.kind in ['searxng', 'places'] || has(self.contact)
                maxItems: 5
                type: array
                x-kubernetes-list-map-keys:
                - kind
                x-kubernetes-list-type: map
              sources:
                description: sources are the ways to find candidates. Empty means
                  the default set.
                items:
                  description: CandidateSource is a way to find the entities that
                    a mention may refer to.
                  enum:
                  - name
                  - word
                  - part
                  - abbreviation
                  - anchor
                  - morphology
                  - translation
                  - transliteration
                  - pivot
                  - dense
                  - document
                  - querylog
                  - search
                  - maps
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              threshold:
                description: |-
                  threshold is the lowest score that is still a link, from "0" to "1". The
                  default is the model's.
                maxLength: 12
                type: string
                x-kubernetes-validations:
                - message: must be a decimal from 0 to 1, such as "0.4"
                  rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
            required:
            - indexRef
            type: object
            x-kubernetes-validations:
            - message: replicas and autoscaling exclude each other; remove one
              rule: '!(has(self.replicas) && has(self.autoscaling))'
          status:
            default:
              observedGeneration: -1
            description: status lists the revisions and their state.
            properties:
              audience:
                description: audience is what the tokens of api.serviceAccounts must
                  be made for.
                maxLength: 256
                type: string
              conditions:
                description: conditions are Ready, Available, RolloutHealthy and,
                  when it holds, Stalled.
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
              desiredReplicas:
                description: desiredReplicas is the autoscaler's choice of encoders.
                format: int32
                type: integer
              desiredRouters:
                description: desiredRouters is its choice of routers.
                format: int32
                type: integer
              history:
                description: history has the last ten revisions that served before,
                  newest first.
                items:
                  description: RevisionInputs are one index revision and one set of
                    settings.
                  properties:
                    gpu:
                      description: gpu puts each encoder on a GPU, where it computes
                        in half precision.
                      properties:
                        allocation:
                          description: 'allocation is how the cluster hands out GPUs:
                            by NVIDIA''s DevicePlugin, the default, or its DRA driver.'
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
                      type: object
                    index:
                      description: index names the EntityIndex.
                      maxLength: 253
                      type: string
                    indexRevision:
                      description: indexRevision names the pinned revision of that
                        EntityIndex.
                      maxLength: 32
                      type: string
                    name:
                      description: name is a hash of the rest. Responses name the
                        revision by it.
                      maxLength: 32
                      type: string
                    ranking:
                      description: |-
                        ranking is learnt, the default, or votes: the number of sources that
                        proposed a candidate times its cosine with the mention.
                      enum:
                      - learnt
                      - votes
                      type: string
                    services:
                      description: |-
                        services are sent the names that the local sources are unsure of.
                        There are none by default.
                      items:
                        description: OutsideService is a search engine or gazetteer
                          that routers may ask about a name.
                        properties:
                          contact:
                            description: contact is an e-mail or web address, sent
                              in the User-Agent.
                            maxLength: 256
                            pattern: ^[ -~]+$
                            type: string
                          edition:
                            description: edition is the Wikipedia that a MediaWiki
                              at a fixed url mirrors. The default is en.
                            maxLength: 16
                            pattern: ^[a-z]+(-[a-z]+)*$
                            type: string
                          keyRef:
                            description: keyRef holds the API key of places, or a
                              bearer token for any other kind.
                            properties:
                              key:
                                description: key is the value's name in the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                minLength: 1
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          kind:
                            description: kind is the API that the service speaks.
                            enum:
                            - searxng
                            - mediawiki
                            - wikidata
                            - nominatim
                            - places
                            type: string
                          requestsPerMinute:
                            description: requestsPerMinute is the limit for all the
                              Linker's routers together. The default is 60.
                            format: int32
                            minimum: 1
                            type: integer
                          timeout:
                            description: timeout bounds what the service adds to an
                              answer. The default is 2s.
                            maxLength: 8
                            pattern: ^[1-9][0-9]*(ms|s)$
                            type: string
                          url:
                            description: url is its endpoint. {lang} stands for the
                              Wikipedia edition of a document's language.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: must be an http:// or https:// address with
                                no password; a key belongs in keyRef
                              rule: self.matches('^https?://[^/?#@[:space:]]+([/?][^[:space:]]*)?$')
                        required:
                        - kind
                        - url
                        type: object
                        x-kubernetes-validations:
                        - message: places needs keyRef, the Secret that holds its
                            API key
                          rule: self.kind != 'places' || has(self.keyRef)
                        - message: 'the policies of Wikimedia and Nominatim ask who
                            is calling: set contact to an e-mail or web address'
                          rule: self.kind in ['searxng', 'places'] || has(self.contact)
                      maxItems: 5
                      type: array
                      x-kubernetes-list-map-keys:
                      - kind
                      x-kubernetes-list-type: map
                    sources:
                      description: sources are the ways to find candidates. Empty
                        means the default set.
                      items:
                        description: CandidateSource is a way to find the entities
                          that a mention may refer to.
                        enum:
                        - name
                        - word
                        - part
                        - abbreviation
                        - anchor
                        - morphology
                        - translation
                        - transliteration
                        - pivot
                        - dense
                        - document
                        - querylog
                        - search
                        - maps
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: set
                    threshold:
                      description: |-
                        threshold is the lowest score that is still a link, from "0" to "1". The
                        default is the model's.
                      maxLength: 12
                      type: string
                      x-kubernetes-validations:
                      - message: must be a decimal from 0 to 1, such as "0.4"
                        rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                  required:
                  - index
                  - indexRevision
                  - name
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              readyReplicas:
                description: readyReplicas counts those that are ready.
                format: int32
                type: integer
              readyRouters:
                description: readyRouters counts the ready routers of the serving
                  revision.
                format: int32
                type: integer
              replicas:
                description: replicas counts the encoders of the serving revision.
                format: int32
                type: integer
              revisions:
                description: |-
                  revisions are those that have pods, oldest first. Each pins an index
                  revision, whose shards the EntityIndex keeps.
                items:
                  description: LinkerRevision is a revision that has pods.
                  properties:
                    encoders:
                      description: encoders is the number of encoders that it is allotted.
                      format: int32
                      type: integer
                    gpu:
                      description: gpu puts each encoder on a GPU, where it computes
                        in half precision.
                      properties:
                        allocation:
                          description: 'allocation is how the cluster hands out GPUs:
                            by NVIDIA''s DevicePlugin, the default, or its DRA driver.'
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
                      type: object
                    index:
                      description: index names the EntityIndex.
                      maxLength: 253
                      type: string
                    indexRevision:
                      description: indexRevision names the pinned revision of that
                        EntityIndex.
                      maxLength: 32
                      type: string
                    name:
                      description: name is a hash of the rest. Responses name the
                        revision by it.
                      maxLength: 32
                      type: string
                    ranking:
                      description: |-
                        ranking is learnt, the default, or votes: the number of sources that
                        proposed a candidate times its cosine with the mention.
                      enum:
                      - learnt
                      - votes
                      type: string
                    role:
                      description: role says whether the revision gets traffic.
                      enum:
                      - Starting
                      - Serving
                      - Draining
                      type: string
                    services:
                      description: |-
                        services are sent the names that the local sources are unsure of.
                        There are none by default.
                      items:
                        description: OutsideService is a search engine or gazetteer
                          that routers may ask about a name.
                        properties:
                          contact:
                            description: contact is an e-mail or web address, sent
                              in the User-Agent.
                            maxLength: 256
                            pattern: ^[ -~]+$
                            type: string
                          edition:
                            description: edition is the Wikipedia that a MediaWiki
                              at a fixed url mirrors. The default is en.
                            maxLength: 16
                            pattern: ^[a-z]+(-[a-z]+)*$
                            type: string
                          keyRef:
                            description: keyRef holds the API key of places, or a
                              bearer token for any other kind.
                            properties:
                              key:
                                description: key is the value's name in the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                minLength: 1
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          kind:
                            description: kind is the API that the service speaks.
                            enum:
                            - searxng
                            - mediawiki
                            - wikidata
                            - nominatim
                            - places
                            type: string
                          requestsPerMinute:
                            description: requestsPerMinute is the limit for all the
                              Linker's routers together. The default is 60.
                            format: int32
                            minimum: 1
                            type: integer
                          timeout:
                            description: timeout bounds what the service adds to an
                              answer. The default is 2s.
                            maxLength: 8
                            pattern: ^[1-9][0-9]*(ms|s)$
                            type: string
                          url:
                            description: url is its endpoint. {lang} stands for the
                              Wikipedia edition of a document's language.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: must be an http:// or https:// address with
                                no password; a key belongs in keyRef
                              rule: self.matches('^https?://[^/?#@[:space:]]+([/?][^[:space:]]*)?$')
                        required:
                        - kind
                        - url
                        type: object
                        x-kubernetes-validations:
                        - message: places needs keyRef, the Secret that holds its
                            API key
                          rule: self.kind != 'places' || has(self.keyRef)
                        - message: 'the policies of Wikimedia and Nominatim ask who
                            is calling: set contact to an e-mail or web address'
                          rule: self.kind in ['searxng', 'places'] || has(self.contact)
                      maxItems: 5
                      type: array
                      x-kubernetes-list-map-keys:
                      - kind
                      x-kubernetes-list-type: map
                    sources:
                      description: sources are the ways to find candidates. Empty
                        means the default set.
                      items:
                        description: CandidateSource is a way to find the entities
                          that a mention may refer to.
                        enum:
                        - name
                        - word
                        - part
                        - abbreviation
                        - anchor
                        - morphology
                        - translation
                        - transliteration
                        - pivot
                        - dense
                        - document
                        - querylog
                        - search
                        - maps
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: set
                    threshold:
                      description: |-
                        threshold is the lowest score that is still a link, from "0" to "1". The
                        default is the model's.
                      maxLength: 12
                      type: string
                      x-kubernetes-validations:
                      - message: must be a decimal from 0 to 1, such as "0.4"
                        rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                  required:
                  - index
                  - indexRevision
                  - name
                  - role
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rollout:
                description: rollout is how far the latest new revision has come.
                properties:
                  gate:
                    description: gate is what the gate measured.
                    properties:
                      changed:
                        description: changed counts the mentions that the two link
                          differently.
                        format: int32
                        type: integer
                      changes:
                        description: changes are some of them, those that became wrong
                          first.
                        items:
                          description: ChangedMention is a span that two revisions
                            link differently.
                          properties:
                            document:
                              description: document is its id or, if it has none,
                                its file and number.
                              type: string
                            end:
                              description: end is exclusive.
                              format: int32
                              type: integer
                            golden:
                              description: golden is the right entity, if any.
                              type: string
                            new:
                              description: new is the new revision's entity, if any.
                              type: string
                            old:
                              description: old is the serving revision's entity, if
                                any.
                              type: string
                            start:
                              description: start is in code points.
                              format: int32
                              type: integer
                          required:
                          - document
                          - end
                          - start
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      newF1:
                        description: newF1 is the new revision's.
                        maxLength: 12
                        type: string
                        x-kubernetes-validations:
                        - message: must be a decimal from 0 to 1, such as "0.4"
                          rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                      oldF1:
                        description: oldF1 is the serving revision's F1 on the golden
                          documents.
                        maxLength: 12
                        type: string
                        x-kubernetes-validations:
                        - message: must be a decimal from 0 to 1, such as "0.4"
                          rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                      ownNames:
                        description: |-
                          ownNames is the share of a sample of its own names that the new revision links rightly.
                          An index without names has none.
                        maxLength: 12
                        type: string
                        x-kubernetes-validations:
                        - message: must be a decimal from 0 to 1, such as "0.4"
                          rule: self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')
                    type: object
                  indexRevision:
                    description: indexRevision names the revision of the EntityIndex
                      in it.
                    maxLength: 32
                    type: string
                  message:
                    description: message is why it was rejected, with the figures.
                    maxLength: 1024
                    type: string
                  phase:
                    description: phase is the stage that it is in.
                    enum:
                    - Starting
                    - Gating
                    - Canary
                    - Complete
                    - Rejected
                    type: string
                  plannedPercent:
                    description: plannedPercent is the share of the requests that
                      it is getting pods for.
                    format: int32
                    type: integer
                  reason:
                    description: reason is why it was rejected, in a word.
                    maxLength: 64
                    type: string
                  revision:
                    description: revision names the Linker's revision that is rolled
                      out.
                    maxLength: 32
                    type: string
                  step:
                    description: step counts the canary steps that it has passed.
                    format: int32
                    type: integer
                  trafficPercent:
                    description: trafficPercent is the share that it gets.
                    format: int32
                    type: integer
                  trial:
                    description: trial is a hash of what it is judged by. When that
                      changes, an unfinished or rejected rollout starts again.
                    maxLength: 32
                    type: string
                  watchedSince:
                    description: watchedSince is when it began to get the present
                      step's share.
                    format: date-time
                    type: string
                required:
                - indexRevision
                - phase
                - revision
                - trial
                type: object
              selector:
                description: selector matches those encoders, for autoscalers.
                maxLength: 256
                type: string
              url:
                description: url is the HTTP address inside the cluster.
                maxLength: 256
                type: string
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
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
