{{- define "scission.labels" -}}
app.kubernetes.io/name: scission
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "scission.storageLocation" -}}
{{- if eq .Values.storage.type "volume" }}/archives
{{- else if eq .Values.storage.type "s3" }}{{ required "storage.s3.url is required" .Values.storage.s3.url }}
{{- else if ne .Values.storage.type "none" }}{{ fail "storage.type must be volume, s3 or none" }}
{{- end }}
{{- end }}

{{/*
Gives embedded, postgres or none. By default it asks for a volume only where one is likely to be provisioned, so that
Helm never waits for its claim. Once the claim exists, a change to `storage` does not turn state off.
*/}}
{{- define "scission.stateType" -}}
{{- $state := .Values.state | default dict }}
{{- if $state.type }}
  {{- if not (has $state.type (list "embedded" "postgres" "none")) }}
    {{- fail "state.type must be embedded, postgres or none" }}
  {{- end }}
  {{- $state.type }}
{{- else if ($state.postgres).secretName }}postgres
{{- else if or ($state.volume).existingClaim ($state.volume).storageClassName }}embedded
{{- else if lookup "v1" "PersistentVolumeClaim" .Release.Namespace "scission-state" }}embedded
{{- else if or (ne .Values.storage.type "volume") .Values.storage.volume.existingClaim }}none
{{- else if include "scission.storageIsProvisioned" . }}embedded
{{- else }}none
{{- end }}
{{- end }}

{{/* Gives some text unless the cluster shows that storage's claim depends on a volume that was made by hand. */}}
{{- define "scission.storageIsProvisioned" -}}
{{- $claim := lookup "v1" "PersistentVolumeClaim" .Release.Namespace "scission-archives" }}
{{- if $claim }}
  {{- /* Kubernetes annotates each claim that it gives to a provisioner. */}}
  {{- dig "metadata" "annotations" "volume.kubernetes.io/storage-provisioner" "" $claim }}
{{- else if lookup "v1" "Namespace" "" "kube-public" }}
  {{- $wanted := .Values.storage.volume.storageClassName }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- $isDefault := eq (dig "metadata" "annotations" "storageclass.kubernetes.io/is-default-class" "" .) "true" }}
    {{- $isUsed := empty $wanted | ternary $isDefault (eq .metadata.name (toString $wanted)) }}
    {{- if and $isUsed (ne .provisioner "kubernetes.io/no-provisioner") }}{{ .provisioner }}{{ end }}
  {{- end }}
{{- else }}
  {{- /* Every cluster has that namespace, so the chart is being rendered without one. */}}assumed
{{- end }}
{{- end }}

{{/* The settings that every pod has. With only our own containers, a pod meets the restricted Pod Security level. */}}
{{- define "scission.pod" -}}
securityContext:
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
enableServiceLinks: false
# This lets a request in flight finish, which may take a minute.
terminationGracePeriodSeconds: 70
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
{{- end }}

{{- define "scission.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Renders our container, given (list $ ROLE). It ends with `args`, so that the caller can append more. */}}
{{- define "scission.container" -}}
{{- $ := index . 0 }}{{ $role := index . 1 }}{{ $containers := $.Values.containers | default dict -}}
name: {{ $role }}
{{ include "scission.image" $ }}
resources: {{ toJson (index $.Values $role | default $containers.sidecar | default dict).resources }}
ports:
  - { name: api, containerPort: 8880 }
  {{- if eq $role "router" }}
  - { name: routes, containerPort: 8888 }
  {{- end }}
{{- /* A sidecar has no probes: poolmgr calls it as soon as it runs, which is sooner than a probe would report. */}}
{{- if ne $role "sidecar" }}
startupProbe: { httpGet: { path: /healthz, port: api }, periodSeconds: 1, failureThreshold: 330 }
readinessProbe: { httpGet: { path: /readyz, port: api }, periodSeconds: 2, timeoutSeconds: 5 }
{{- end }}
livenessProbe: { httpGet: { path: /healthz, port: api }, periodSeconds: 10, timeoutSeconds: 10 }
args:
  - internal
  - pod
  - {{ $role }}
  {{- with $.Values.logFormat }}
  - {{ printf "--log-format=%s" . | quote }}
  {{- end }}
  {{- with include "scission.storageLocation" $ }}
  - {{ printf "--storage=%s" . | quote }}
  {{- end }}
  {{- if and (has $role (list "controller" "router" "worker" "sidecar")) (eq (include "scission.stateType" $) "none") }}
  - --no-state
  {{- end }}
  {{- range $flag, $value := $.Values.limits }}
  - {{ printf "--%s=%d" $flag (int64 $value) | quote }}
  {{- end }}
  {{- if kindIs "slice" $.Values.privateHosts }}
  - {{ printf "--private-hosts=%s" (join "," $.Values.privateHosts) | quote }}
  {{- end }}
  {{- if eq $role "router" }}
  {{- range $.Values.trustedProxies }}
  - {{ printf "--trusted-proxies=%s" . | quote }}
  {{- end }}
  {{- end }}
  {{- range $.Values.grantHosts }}
  - {{ printf "--grant-hosts=%s" . | quote }}
  {{- end }}
  {{- if has $role (list "controller" "buildmgr" "poolmgr") }}
  {{- if $containers.enabled }}
  - --containers
  {{- end }}
  {{- range $containers.except }}
  - {{ printf "--containers-except=%s" . | quote }}
  {{- end }}
  {{- end }}
{{- end }}

{{/*
Renders the template of pods in tenants' namespaces, given (list $ ROLE). Their one token is valid only for Scission,
and is mounted only in our container. Where there is a user's container, it is the second.
*/}}
{{- define "scission.tenantPod" -}}
{{- $ := index . 0 }}{{ $role := index . 1 }}{{ $containers := $.Values.containers | default dict }}
{{- $shared := get (dict "sidecar" "/userfunc" "build-fetcher" "/packages") $role }}
{{- $values := eq $role "sidecar" | ternary $containers (index $.Values (eq $role "worker" | ternary "worker" "builder")) -}}
spec:
  {{- include "scission.pod" $ | nindent 2 }}
  serviceAccountName: scission-worker
  automountServiceAccountToken: false
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  {{- if and $shared $containers.runtimeClassName }}
  runtimeClassName: {{ quote $containers.runtimeClassName }}
  {{- end }}
  {{- if eq $role "build-fetcher" }}
  initContainers:
    - name: install-agent
      {{- include "scission.image" $ | nindent 6 }}
      resources: {{ toJson ($containers.sidecar).resources }}
      args: [internal, install-agent, /.scission]
      volumeMounts: [{ name: agent, mountPath: /.scission }]
  {{- end }}
  containers:
    - env:
        - { name: SCISSION_PLATFORM_NAMESPACE, value: {{ quote $.Release.Namespace }} }
      volumeMounts:
        - { name: work, mountPath: /var/lib/scission }
        - { name: token, mountPath: /var/run/scission, readOnly: true }
        {{- if eq $role "worker" }}
        - { name: private, mountPath: /var/lib/scission/private }
        {{- else if $shared }}
        - { name: shared, mountPath: {{ $shared }} }
        {{- end }}
      {{- include "scission.container" . | nindent 6 }}
    {{- if $shared }}
    - name: user
      {{- with $containers.pullPolicy }}
      imagePullPolicy: {{ . }}
      {{- end }}
      securityContext: {{ toJson $containers.securityContext }}
      resources: {{ toJson $values.resources }}
      volumeMounts:
        - { name: shared, mountPath: {{ $shared }} }
      {{- if eq $role "build-fetcher" }}
        - { name: agent, mountPath: /.scission, readOnly: true }
      command: [/.scission/loader, --library-path, /.scission, /.scission/scission, internal, pod, build-agent]
      {{- else }}
      # The container is stopped only once its requests have ended.
      lifecycle: { preStop: { httpGet: { path: /drained, port: 8880 } } }
      {{- end }}
    {{- end }}
  volumes:
    - { name: work, emptyDir: { sizeLimit: {{ toJson $values.disk }} } }
    {{- if eq $role "worker" }}
    - { name: private, emptyDir: { medium: Memory } }
    {{- else if $shared }}
    - { name: shared, emptyDir: { sizeLimit: {{ toJson $values.disk }} } }
    {{- end }}
    {{- if eq $role "build-fetcher" }}
    - { name: agent, emptyDir: {} }
    {{- end }}
    - name: token
      projected:
        sources:
          - serviceAccountToken: { path: token, audience: scission, expirationSeconds: 3600 }
{{- end }}
