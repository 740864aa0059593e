{{- define "notes.databaseEnv" -}}
- {name: PGHOST, value: $(NOTES_DB_SERVICE_HOST)}
- {name: PGUSER, value: postgres}
- {name: PGSSLMODE, value: disable}
- name: PGPASSWORD
  valueFrom: {secretKeyRef: {name: notes-db, key: password}}
{{- end }}
