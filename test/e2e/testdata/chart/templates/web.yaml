{{- range $name := concat (list "web") (until (int .Values.extras)) }}
{{- $name = ternary "web" (printf "extra-%v" $name) (eq (toString $name) "web") }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  replicas: {{ ternary 1 0 (eq $name "web") }}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      containers:
        - {name: app, image: "{{ $.Values.image }}", readinessProbe: {httpGet: {port: 8080}}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec:
  type: {{ $.Values.serviceType }}
  {{- if eq $.Values.serviceType "ClusterIP" }}
  clusterIP: None
  {{- end }}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data: {word: {{ $.Values.vaultWord }}}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {word: {{ .Values.vaultWord }}}
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  {{- with .Values.claimPolicy }}
  annotations: {helm.sh/resource-policy: {{ . }}}
  {{- end }}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
