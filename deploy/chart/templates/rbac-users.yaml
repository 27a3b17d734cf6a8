# The CLI acts with the token of the ServiceAccount that has the role's name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scission-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [scission.io]
    resources: [environments, packages, functions, httptriggers, timetriggers, messagequeuetriggers, canaryconfigs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - { apiGroups: [scission.io], resources: [revisions], verbs: [get, list, watch] }
  # Only Scission's API serves these. The rules show, in `kubectl auth can-i`, what it lets the role's account do.
  - { apiGroups: [scission.io], resources: [functions/state], verbs: [get, list, update, delete] }
  - { apiGroups: [scission.io], resources: [invocations], verbs: [get] }
  - { apiGroups: [scission.io], resources: [deadletters], verbs: [get, list, update, delete] }
  - { apiGroups: [scission.io], resources: [topics], verbs: [get, create] }
  - { apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [scission-editor], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scission-viewer
rules:
  - apiGroups: [scission.io]
    resources: [environments, packages, functions, httptriggers, timetriggers, messagequeuetriggers, canaryconfigs, revisions]
    verbs: [get, list, watch]
  - { apiGroups: [scission.io], resources: [functions/state, invocations, deadletters, topics], verbs: [get, list] }
  - { apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [scission-viewer], verbs: [create] }
---
# Anyone known to the cluster may find the API and send it requests. The API then checks their token.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scission
  namespace: kube-public
data:
  namespace: {{ quote .Release.Namespace }}
{{- $find := dict "resources" (list "configmaps") "resourceNames" (list "scission") "verbs" (list "get") }}
{{- $knock := dict "resources" (list "services/proxy") "resourceNames" (list "scission-controller:8880" "scission-storage:8880") "verbs" (list "get" "create" "update" "patch" "delete") }}
{{- range $namespace, $rule := dict "kube-public" $find .Release.Namespace $knock }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scission-clients
  namespace: {{ quote $namespace }}
rules:
  - {{ set $rule "apiGroups" (list "") | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scission-clients
  namespace: {{ quote $namespace }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: scission-clients }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated" }
{{- end }}
