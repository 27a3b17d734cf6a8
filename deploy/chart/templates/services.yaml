{{- $templates := dict }}
{{- range list "worker" "builder" "sidecar" "build-fetcher" }}
{{- $_ := set $templates (printf "%s.json" .) (include "scission.tenantPod" (list $ .) | fromYaml | toJson) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: scission-pod-templates
data: {{ toJson $templates }}
{{- $stateType := include "scission.stateType" . }}
{{- $roles := list "controller" "storage" "buildmgr" "poolmgr" "router" "compiler" }}
{{- if ne $stateType "none" }}{{ $roles = append $roles "state" }}{{ end }}
{{- range $role := $roles }}
{{- $hasFile := and (eq $role "state") (eq $stateType "embedded") }}
{{- $database := dict }}
{{- $replicas := 1 }}
{{- if and (eq $role "state") (eq $stateType "postgres") }}
{{- /* These defaults are repeated for an upgrade with --reuse-values, which does not read values.yaml. */}}
{{- $database = mergeOverwrite (dict "urlKey" "url" "caKey" "ca.crt" "replicas" 2) ($.Values.state.postgres | default dict) }}
{{- $replicas = int $database.replicas }}
{{- else if not (has $role (list "storage" "state")) }}
{{- $replicas = int (index $.Values $role).replicas }}
{{- end }}
{{- $tenant := get (dict "poolmgr" "worker" "buildmgr" "builder") $role }}
{{- $registries := and (eq $role "buildmgr") ($.Values.registries).secretName }}
{{- $router := eq $role "router" | ternary $.Values.router dict }}
{{- $hasVolume := and (eq $role "storage") (eq $.Values.storage.type "volume") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scission-{{ $role }}
  labels: {{- include "scission.labels" $role | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  selector:
    matchLabels: {{- include "scission.labels" $role | nindent 6 }}
  {{- if eq $role "storage" }}
  # Only one storage pod may run: it may have a volume, and only it knows which archives were recently renewed.
  strategy: { type: Recreate }
  {{- else if $hasFile }}
  # Only one pod can open the file.
  strategy: { type: Recreate }
  {{- else }}
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "scission.labels" $role | nindent 8 }}
        scission.io/role: {{ $role }}
      {{- if $tenant }}
      annotations:
        checksum/template: {{ toJson $templates | sha256sum }}
      {{- end }}
    spec:
      {{- include "scission.pod" $ | nindent 6 }}
      serviceAccountName: scission-{{ $role }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { scission.io/role: {{ $role }} } }
      containers:
        - env:
            - name: SCISSION_PLATFORM_TOKEN
              valueFrom: { secretKeyRef: { name: scission-keys, key: platform-token } }
            {{- if eq $role "compiler" }}
            - name: SCISSION_SIGNING_KEY
              valueFrom: { secretKeyRef: { name: scission-keys, key: signing-key } }
            {{- else if $database }}
            - name: SCISSION_STATE_DATABASE
              valueFrom:
                secretKeyRef:
                  name: {{ required "state.postgres.secretName is required" $database.secretName | quote }}
                  key: {{ quote $database.urlKey }}
            {{- else if $router.caSecretName }}
            - { name: SSL_CERT_DIR, value: /etc/ssl/certs }
            - { name: SSL_CERT_FILE, value: /etc/scission-issuers/ca.crt }
            {{- end }}
            {{- range $router.env }}
            - {{ toJson . }}
            {{- end }}
          {{- if and (eq $role "storage") (eq $.Values.storage.type "s3") $.Values.storage.s3.secretName }}
          envFrom:
            - secretRef: { name: {{ quote $.Values.storage.s3.secretName }} }
          {{- end }}
          volumeMounts:
            - { name: work, mountPath: /var/lib/scission }
            {{- if $tenant }}
            - { name: templates, mountPath: /etc/scission, readOnly: true }
            {{- else if $hasVolume }}
            - { name: archives, mountPath: /archives }
            {{- else if $hasFile }}
            - { name: state, mountPath: /state }
            {{- else if $database.caSecretName }}
            - { name: database-ca, mountPath: /etc/scission-database, readOnly: true }
            {{- else if $router.caSecretName }}
            - { name: issuers-ca, mountPath: /etc/scission-issuers, readOnly: true }
            {{- end }}
            {{- if $registries }}
            - { name: registries, mountPath: /etc/scission-registries, readOnly: true }
            {{- end }}
          {{- include "scission.container" (list $ $role) | nindent 10 }}
            {{- if $tenant }}
            - --max-pods={{ int (index $.Values $tenant).maxPods }}
            - --scale-down-after={{ int (index $.Values $tenant).scaleDownAfterSeconds }}
            {{- if eq $role "poolmgr" }}
            - --poolsize={{ int $.Values.worker.poolsize }}
            {{- end }}
            {{- else if eq $role "controller" }}
            - {{ printf "--router-url=%s" ($.Values.router.url | default (printf "http://scission-router.%s" $.Release.Namespace)) | quote }}
            {{- end }}
            {{- if and (eq $role "storage") $.Values.storage.keepSuperseded }}
            - --keep-superseded
            {{- end }}
            {{- if $database.caSecretName }}
            - --state-database-ca=/etc/scission-database/ca.crt
            {{- end }}
            {{- if $registries }}
            - --registries=/etc/scission-registries/registries.yaml
            {{- end }}
            {{- if eq $role "buildmgr" }}
            {{- range $kind, $url := ($.Values.registries).urls }}
            - {{ printf "--registry=%s=%s" $kind $url | quote }}
            {{- end }}
            {{- end }}
      volumes:
        - { name: work, emptyDir: {} }
        {{- if $registries }}
        - { name: registries, secret: { secretName: {{ quote $registries }} } }
        {{- end }}
        {{- if $tenant }}
        - { name: templates, configMap: { name: scission-pod-templates } }
        {{- else if $hasVolume }}
        - name: archives
          persistentVolumeClaim: { claimName: {{ $.Values.storage.volume.existingClaim | default "scission-archives" | quote }} }
        {{- else if $hasFile }}
        - name: state
          persistentVolumeClaim: { claimName: {{ (($.Values.state).volume).existingClaim | default "scission-state" | quote }} }
        {{- else if $database.caSecretName }}
        - name: database-ca
          secret:
            secretName: {{ quote $database.caSecretName }}
            items: [{ key: {{ quote $database.caKey }}, path: ca.crt }]
        {{- else if $router.caSecretName }}
        - name: issuers-ca
          secret: { secretName: {{ quote $router.caSecretName }}, items: [{ key: ca.crt, path: ca.crt }] }
        {{- end }}
{{- if ne $role "buildmgr" }}
---
apiVersion: v1
kind: Service
metadata:
  name: scission-{{ $role }}
  labels: {{- include "scission.labels" $role | nindent 4 }}
spec:
  selector: {{- include "scission.labels" $role | nindent 4 }}
  {{- if eq $role "router" }}
  type: {{ $.Values.router.serviceType }}
  ports: [{ name: routes, port: 80, targetPort: routes }]
  {{- else }}
  ports: [{ port: 8880, targetPort: api }]
  {{- end }}
{{- end }}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scission-{{ $role }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "scission.labels" $role | nindent 6 }}
{{- end }}
{{- end }}
---
# Functions call other functions through this Service. Unlike the router's own Service, it is never exposed.
apiVersion: v1
kind: Service
metadata:
  name: scission-router-internal
spec:
  selector: {{- include "scission.labels" "router" | nindent 4 }}
  ports: [{ port: 8880, targetPort: api }]
