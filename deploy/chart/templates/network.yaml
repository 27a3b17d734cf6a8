{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scission-internal
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: scission } }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8880 }]
      from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: scission } }
        {{- range .Values.networkPolicy.monitoring }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scission-from-tenants
spec:
  podSelector: { matchExpressions: [{ key: scission.io/role, operator: In, values: [compiler, poolmgr, router, state] }] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8880 }]
      from:
        - namespaceSelector: {}
          podSelector: { matchLabels: { app.kubernetes.io/managed-by: scission } }
{{- /* These ports are open to all: the API server proxies the CLI, and no policy can name its address portably. */}}
{{- range $role, $port := dict "controller" 8880 "storage" 8880 "router" 8888 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scission-{{ $role }}
spec:
  podSelector: { matchLabels: { scission.io/role: {{ $role }} } }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: {{ $port }} }]
{{- end }}
{{- end }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: scission-router
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls: {{ toJson .tls }}
  rules:
    {{- range .hosts | default (list "") }}
    - host: {{ quote . }}
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: scission-router, port: { name: routes } } } }
    {{- end }}
{{- end }}
{{- end }}
