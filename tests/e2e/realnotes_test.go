//go:build realnode

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
	"github.com/chartwave/pulumi-chartwave/tests/traffic"
)

// startPostgres does as much of what the official image does as the example needs.
const startPostgres = `set -e
if [ ! -f "$PGDATA/PG_VERSION" ]; then
	echo "$POSTGRES_PASSWORD" >/tmp/password
	"$POSTGRES_BIN/initdb" --no-sync --no-locale --username postgres --pwfile /tmp/password
	echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
fi
exec "$POSTGRES_BIN/postgres" -c listen_addresses='*' -c shared_buffers=16MB`

func importNotesImages() error {
	server := cluster.Image{Names: []string{"notes:1", "notes:2"}, Command: []string{"/notes"}}
	program, err := filepath.EvalSymlinks(filepath.Join(tools.Bin(), "postgres"))
	bin, prefix := filepath.Dir(program), filepath.Dir(filepath.Dir(program))
	postgres := cluster.Image{
		Names: []string{"postgres:17"}, Command: []string{"sh", "-c", startPostgres}, Env: []string{"POSTGRES_BIN=" + bin},
		Files: fstest.MapFS{"etc/passwd": {Data: []byte("postgres:x:999:999::/tmp:/bin/sh\n"), Mode: 0o644}},
	}
	problems := []error{err, server.Add(filepath.Join(tools.Bin(), "notes"), "notes")}
	for _, path := range []string{"bin/postgres", "bin/initdb", "lib/plpgsql.so", "lib/dict_snowball.so"} {
		problems = append(problems, postgres.AddProgram(filepath.Join(prefix, path)))
	}
	share := filepath.Join(prefix, "share")
	return errors.Join(append(problems, postgres.Add(share, share), shared.Import(server), shared.Import(postgres))...)
}

// notesClient writes rows, and after each checks that all which were acknowledged are there.
type notesClient struct {
	url          string
	sent         int
	acknowledged []string
}

func (c *notesClient) writeAndRead() error {
	c.sent++
	note := fmt.Sprint("note ", c.sent)
	if _, err := traffic.Call(http.MethodPost, c.url, note); err != nil {
		return err
	}
	c.acknowledged = append(c.acknowledged, note)
	stored, err := traffic.Call(http.MethodGet, c.url, "")
	if err == nil && strings.TrimSpace(stored) != strings.Join(c.acknowledged, "\n") {
		return fmt.Errorf("%d rows were acknowledged, and the server has %d", len(c.acknowledged), strings.Count(stored, "\n"))
	}
	return err
}

// readPasswordInto gives the lab the example's program, in which another resource gets the database's password.
func (l *lab) readPasswordInto(name string) {
	l.args["read"] = Args{"password": Args{"kind": "Secret", "name": "notes-db", "path": "data.password"}}
	l.Program = func(ctx *pulumi.Context) error {
		chart, err := l.newChart(ctx)
		if err != nil {
			return err
		}
		password := chart.Fields.ApplyT(func(fields any) any { return fields.(map[string]any)["password"] })
		copied := Args{"apiVersion": "v1", "kind": "Secret", "metadata": Args{"name": name}, "stringData": Args{"PGPASSWORD": password}}
		_, err = stack.NewChart(ctx, stack.Manifests, name, Args{"namespace": l.ns, "objs": []any{copied}})
		return err
	}
}

func TestOnARealNodeTheNotesExampleLosesNothing(t *testing.T) {
	t.Parallel()
	require.NoError(t, importNotesImages())
	chart := filepath.Join(tools.Root(), "examples", "notes", "chart")
	newNotes := func(t *testing.T) (*lab, Args) {
		l, values := newLab(t).onCLI(), Args{}
		l.args = l.with(Args{"chart": chart, "values": values, "rollbackOnFailure": true, "timeoutSeconds": 90})
		return l, values
	}

	t.Run("from its install on", func(t *testing.T) {
		l, values := newNotes(t)
		l.readPasswordInto("reporting")
		l.up()
		client, database := &notesClient{url: l.url("notes", "/notes")}, l.podsOf("notes-db")
		l.losesNoRequest(client.writeAndRead, func() {
			values["image"], values["schema"] = "notes:2", 2
			l.up()
			assert.Equal(t, "notes:2", l.image("Deployment/notes"))

			values["readinessPath"] = "/typo"
			l.args["rules"] = []any{Args{"match": Args{"kind": "Deployment"}, "timeoutSeconds": 15}}
			output := l.upFails()
			for _, said := range []string{"Readiness probe failed: HTTP probe failed with statuscode: 404", "listening on :8080", "is ready again"} {
				assert.Contains(t, output, said)
			}

			delete(values, "readinessPath")
			l.args["compact"] = true
			l.up()
			l.up()
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, "notes:1", l.image("Deployment/notes"))
		})
		assert.Equal(t, database, l.podsOf("notes-db"))

		// The rows are on the volume.
		l.remove("StatefulSet/notes-db")
		l.awaitReady()
		l.up()
		l.url("notes", "/notes")
		l.eventually("a row is added", func() bool { return client.writeAndRead() == nil })

		l.create(job("sign-in").image("notes:1").container(`args: [migrate, "0"], envFrom: [{ secretRef: { name: reporting } }], ` +
			`env: [{ name: PGHOST, value: $(NOTES_DB_SERVICE_HOST) }, { name: PGUSER, value: postgres }, { name: PGSSLMODE, value: disable }]`))
		l.when("Job/sign-in ready")
	})

	t.Run("adopted from Helm", func(t *testing.T) {
		l, values := newNotes(t)
		l.helm("install", "app", chart, "--timeout", "90s")
		client := &notesClient{url: l.url("notes", "/notes")}
		l.awaitReady("Deployment/notes", "StatefulSet/notes-db")
		pods := l.podsOf("notes-db")
		l.losesNoRequest(client.writeAndRead, func() {
			l.args["adopt"] = true
			l.up()
			values["image"], values["schema"] = "notes:2", 2
			l.up()
		})
		assert.Equal(t, pods, l.podsOf("notes-db"))
	})
}
