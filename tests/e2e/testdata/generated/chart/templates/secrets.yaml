{{- $password := randAlphaNum 20 }}
{{- $ca := genCA "ca" 36500 }}
{{- $cert := genSignedCert "web" nil (list "web") 36500 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: generated}
stringData:
  password: {{ $password | quote }}
  htpasswd: {{ htpasswd "admin" $password | quote }}
  hashed: {{ randAlphaNum 20 | sha256sum | quote }}
  tls.crt: {{ $cert.Cert | quote }}
  tls.key: {{ $cert.Key | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData:
  key: |
    {{- range .Values.users }}
    https://{{ $.Values.host }}/{{ . }}:{{ randAlphaNum 16 }}
    {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bundle}
data: {key: {{ $ca.Cert | quote }}}
