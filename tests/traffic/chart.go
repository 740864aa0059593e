package traffic

// Template is a chart's one template: a web server behind the Service "web". A pod takes a second to start, and goes on
// answering for three after it is told to stop, as a server must until kube-proxy has heard.
const Template = `{{- $app := .Values.app | default "web" }}
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: {{ $app }}{{ with .Values.tier }}, tier: {{ . }}{{ end }}}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Values.name | default "web" }}}
spec:
  replicas: 2
  selector: {matchLabels: {app: {{ $app }}}}
  template:
    metadata: {labels: {app: {{ $app }}{{ with .Values.tier }}, tier: {{ . }}{{ end }}}}
    spec:
      terminationGracePeriodSeconds: 3
      containers:
        - name: web
          image: localhost/box:{{ .Values.tag | default 1 }}
          command: [sh, -c, '{{ if .Values.crash }}exit 1; {{ end }}sleep 1; echo ok >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: {{ .Values.probe | default "/" }}, port: http}, periodSeconds: 1, timeoutSeconds: 5}
`

// Change is an upgrade of that chart from its default values.
type Change struct {
	Name   string
	Values map[string]any
	// Fails says that its new pods never turn ready.
	Fails bool
}

// Changes are those that the tests and the benchmark make.
var Changes = []Change{
	{Name: "a new image", Values: map[string]any{"tag": 2}},
	{Name: "a bad image", Values: map[string]any{"tag": "missing"}, Fails: true},
	{Name: "a crash", Values: map[string]any{"crash": true}, Fails: true},
	{Name: "a renamed Deployment", Values: map[string]any{"name": "front", "app": "front"}},
	{Name: "a changed selector", Values: map[string]any{"app": "front"}},
	{Name: "a changed Service selector", Values: map[string]any{"tier": "front"}},
	{Name: "a changed selector and a bad image", Values: map[string]any{"app": "front", "tag": "missing"}, Fails: true},
}
