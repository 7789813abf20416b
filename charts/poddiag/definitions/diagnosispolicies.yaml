---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: diagnosispolicies.poddiag.dev
spec:
  group: poddiag.dev
  names:
    categories:
    - poddiag
    kind: DiagnosisPolicy
    plural: diagnosispolicies
    shortNames:
    - dpol
    singular: diagnosispolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Teaches poddiag what the failures of some pods mean, and which to keep quiet
          about.
        properties:
          spec:
            description: What the selected pods' failures mean.
            properties:
              causes:
                description: How to treat causes, built in or your own.
                items:
                  properties:
                    mute:
                      description: Do not report this cause.
                      type: boolean
                    name:
                      description: The cause.
                      maxLength: 63
                      type: string
                    remedy:
                      description: What to do, in place of poddiag's advice.
                      maxLength: 1024
                      nullable: true
                      type: string
                    runbookURL:
                      description: Where to read more.
                      maxLength: 2048
                      nullable: true
                      type: string
                    severity:
                      description: Critical, Warning or Info, in place of what poddiag would choose.
                      maxLength: 16
                      nullable: true
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
              exitCodes:
                description: What exit codes mean.
                items:
                  properties:
                    cause:
                      description: A built-in cause, or a CamelCase name of your own.
                      maxLength: 63
                      type: string
                    code:
                      description: The exit code, from 1 to 255.
                      format: int32
                      type: integer
                  required:
                  - cause
                  - code
                  type: object
                maxItems: 255
                type: array
              logPatterns:
                description: >-
                  What lines in a failed run's log or termination message mean. The first rule
                  that matches wins.
                items:
                  properties:
                    cause:
                      description: A built-in cause, or a CamelCase name of your own.
                      maxLength: 63
                      type: string
                    pattern:
                      description: A regular expression, tried on each line.
                      maxLength: 512
                      type: string
                  required:
                  - cause
                  - pattern
                  type: object
                maxItems: 50
                type: array
              mute:
                description: Report nothing about these pods.
                type: boolean
              muteReason:
                description: Why it is muted. The diagnoses and notices that the muting ends say so.
                maxLength: 256
                nullable: true
                type: string
              muteUntil:
                description: >-
                  When the muting ends, such as 2027-01-31T09:00:00Z. If no cause is muted by
                  name, it mutes all until then.
                maxLength: 64
                nullable: true
                type: string
              mutedChecks:
                description: The ids of checks that are not run for these pods. `poddiag checks` lists them.
                items:
                  maxLength: 63
                  type: string
                maxItems: 200
                type: array
              namespaces:
                description: >-
                  The namespaces that it applies to instead of its own, or "*" for all. Only for
                  a policy in the operator's namespace.
                items:
                  maxLength: 63
                  type: string
                maxItems: 500
                type: array
              redact:
                description: Regular expressions for more text to mask.
                items:
                  maxLength: 512
                  type: string
                maxItems: 50
                type: array
              runbookURL:
                description: The runbook for any cause that has none of its own.
                maxLength: 2048
                nullable: true
                type: string
              selector:
                description: The pods that it applies to, by their labels. Absent or empty means all.
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the policy is in force.
            nullable: true
            properties:
              conditions:
                description: Ready, and Stalled while the policy has a fault.
                items:
                  description: A standard Kubernetes condition.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      default: ""
                      description: Why, for people.
                      maxLength: 1024
                      type: string
                    reason:
                      default: ""
                      description: Why, in one CamelCase word.
                      maxLength: 128
                      type: string
                    status:
                      description: True, False or Unknown.
                      maxLength: 16
                      type: string
                    type:
                      description: What the condition is about.
                      maxLength: 64
                      type: string
                  required:
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: 0
                description: >-
                  The generation that the conditions are about; -1 until the operator has read
                  the policy.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: DiagnosisPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
