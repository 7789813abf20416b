apiVersion: v2
name: poddiag
description: A Kubernetes operator that says why a pod failed
type: application
version: 0.2.0
appVersion: 0.2.0
# The -0 admits vendors' versions, such as v1.29.4-eks-036c24b.
kubeVersion: ">=1.29.0-0"
keywords: [operator, crashloopbackoff, diagnosis]
annotations:
  artifacthub.io/license: Apache-2.0
