apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "poddiag.roleName" . }}:home
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poddiag.labels" . | nindent 4 }}
rules:
  {{- include "poddiag.policyRules" . | nindent 2 }}
  # The replica that holds the Lease is the one that writes. Creation cannot be limited to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "poddiag.name" . | quote }}]
    verbs: [get, update, patch]
  {{- if (.Values.webhooks).receivers }}
  # It lists the incidents that receivers take for open, so that each gets its ending even if its namespace is deleted.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ printf "%s-notices" (include "poddiag.name" .) | quote }}]
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "poddiag.roleName" . }}:home
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "poddiag.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "poddiag.roleName" . }}:home
subjects: {{- include "poddiag.subjects" . | nindent 2 }}
