{{- $kept := (lookup "v1" "Secret" .Release.Namespace "scission-keys").data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: scission-keys
data:
  {{- range list "platform-token" "signing-key" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- with .Values.storage.volume }}
{{- if and (eq $.Values.storage.type "volume") (not .existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: scission-archives
  annotations:
    # Functions outlive an uninstall, so their code must too.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ quote .size }} } }
  {{- with .storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
{{- $volume := (.Values.state).volume | default dict }}
{{- if and (eq (include "scission.stateType" .) "embedded") (not $volume.existingClaim) }}
{{- /* A claim's class cannot change, so an existing claim does not follow storage's. */}}
{{- $own := lookup "v1" "PersistentVolumeClaim" .Release.Namespace "scission-state" }}
{{- $inherited := empty $own | ternary (.Values.storage.volume).storageClassName ($own.spec).storageClassName }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: scission-state
  annotations:
    # Functions outlive an uninstall, so their keys and queued calls must too.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ $volume.size | default "10Gi" | quote }} } }
  {{- with $volume.storageClassName | default $inherited }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
