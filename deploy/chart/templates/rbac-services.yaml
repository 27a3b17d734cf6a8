{{- $read := list "get" "list" "watch" }}
{{- $kinds := list "environments" "packages" "functions" "httptriggers" "timetriggers" "messagequeuetriggers" "canaryconfigs" }}
{{- $readAll := list "scission.io" (append $kinds "revisions") $read }}
{{- $reviews := list "authentication.k8s.io" (list "tokenreviews") (list "create") }}
{{- $events := list "events.k8s.io" (list "events") (list "create" "patch") }}
{{- $pods := list "" (list "pods") (list "list" "watch") }}
{{- $accounts := list "" (list "serviceaccounts") (list "create") }}
{{- $deployments := list "apps" (list "deployments") (list "list" "watch" "create" "patch" "delete") }}
{{- $policies := list "networking.k8s.io" (list "networkpolicies") (list "create" "patch") (list "scission") }}
{{- /* Each rule lists an API group, resources, verbs and optional names. Only poolmgr and state can read Secrets. */}}
{{- $rules := dict
  "controller" (list $readAll $reviews $events $pods $accounts
    (list "scission.io" $kinds (list "create" "patch" "delete"))
    (list "scission.io" (list "httptriggers/status" "packages/status" "timetriggers/status" "messagequeuetriggers/status" "canaryconfigs/status") (list "patch"))
    (list "" (list "namespaces") (list "list" "watch")))
  "storage" (list $readAll $reviews (list "scission.io" (list "packages") (list "delete")))
  "buildmgr" (list $readAll $events $pods $accounts $deployments $policies
    (list "scission.io" (list "packages/status") (list "patch"))
    (list "" (list "services") (list "create" "patch" "delete")))
  "poolmgr" (list $readAll $events $accounts $deployments $policies
    (list "scission.io" (list "environments/status" "functions/status" "httptriggers/status") (list "patch"))
    (list "scission.io" (list "revisions") (list "create" "delete"))
    (list "" (list "pods") (list "list" "watch" "patch" "delete"))
    (list "" (list "secrets" "configmaps") $read)
    (list "" (list "pods/log") (list "get")))
  "router" (list $pods (list "scission.io" (list "functions" "httptriggers" "revisions") (list "list" "watch"))
    (list "scission.io" (list "timetriggers") $read)
    (list "scission.io" (list "timetriggers/status") (list "patch")))
  "compiler" (list $reviews)
}}
{{- $leaders := list "controller" "buildmgr" "poolmgr" }}
{{- if ne (include "scission.stateType" .) "none" }}
{{- $leaders = append $leaders "state" }}
{{- $_ := set $rules "state" (list $readAll $events $pods
    (list "scission.io" (list "messagequeuetriggers/status") (list "patch"))
    (list "" (list "secrets") $read))
}}
{{- end }}
{{- range $role, $ruleList := $rules }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scission-{{ $role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scission-{{ $role }}
rules:
  {{- range $ruleList }}
  - apiGroups: [{{ index . 0 | quote }}]
    resources: {{ index . 1 | toJson }}
    verbs: {{ index . 2 | toJson }}
    {{- if gt (len .) 3 }}
    resourceNames: {{ index . 3 | toJson }}
    {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: scission-{{ $role }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scission-{{ $role }} }
subjects:
  - { kind: ServiceAccount, name: scission-{{ $role }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scission-leases
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scission-leases
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: scission-leases }
subjects:
  {{- range $leaders }}
  - { kind: ServiceAccount, name: scission-{{ . }}, namespace: {{ quote $.Release.Namespace }} }
  {{- end }}
