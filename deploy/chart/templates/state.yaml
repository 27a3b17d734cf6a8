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
