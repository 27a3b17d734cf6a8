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

{{/* What every pod has. It meets the restricted Pod Security level. */}}
{{- define "scission.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
enableServiceLinks: false
# A request may take a minute.
terminationGracePeriodSeconds: 70
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
{{- end }}

{{/* Takes (list $ ROLE). It ends with `args`, so that more can follow. */}}
{{- define "scission.container" -}}
{{- $ := index . 0 }}{{ $role := index . 1 -}}
name: {{ $role }}
image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
resources: {{ toJson (index $.Values $role).resources }}
ports:
  - { name: api, containerPort: 8880 }
  {{- if eq $role "router" }}
  - { name: routes, containerPort: 8888 }
  {{- end }}
startupProbe: { httpGet: { path: /healthz, port: api }, periodSeconds: 1, failureThreshold: 330 }
readinessProbe: { httpGet: { path: /readyz, port: api }, periodSeconds: 2, timeoutSeconds: 5 }
livenessProbe: { httpGet: { path: /healthz, port: api }, periodSeconds: 10, timeoutSeconds: 10 }
args:
  - internal
  - pod
  - {{ $role }}
  {{- with include "scission.storageLocation" $ }}
  - {{ printf "--storage=%s" . | quote }}
  {{- end }}
  {{- range $flag, $value := $.Values.limits }}
  - {{ printf "--%s=%d" $flag (int64 $value) | quote }}
  {{- end }}
  {{- range $.Values.grantHosts }}
  - {{ printf "--grant-hosts=%s" . | quote }}
  {{- end }}
{{- end }}

{{/* Takes (list $ ROLE): the template of pods in tenants' namespaces. Their one token is good only for Scission. */}}
{{- define "scission.tenantPod" -}}
{{- $ := index . 0 }}{{ $role := index . 1 }}{{ $values := index $.Values $role -}}
spec:
  {{- include "scission.pod" $ | nindent 2 }}
  serviceAccountName: scission-worker
  automountServiceAccountToken: false
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  containers:
    - env:
        - { name: SCISSION_PLATFORM_NAMESPACE, value: {{ quote $.Release.Namespace }} }
      volumeMounts:
        - { name: work, mountPath: /var/lib/scission }
        - { name: token, mountPath: /var/run/scission, readOnly: true }
      {{- include "scission.container" . | nindent 6 }}
  volumes:
    - { name: work, emptyDir: { sizeLimit: {{ quote $values.disk }} } }
    - name: token
      projected:
        sources:
          - serviceAccountToken: { path: token, audience: scission, expirationSeconds: 3600 }
{{- end }}
